"""Attributes: the forms that they arrive in, what comes back, updates, and what is refused."""

import tracemalloc
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import nearstone
from python_support import attributes_of, contents, refused

POINTS = np.array([[0, 0], [3, 4], [6, 8]], np.float32)
NOON = datetime(2024, 3, 1, 12, 0, 0, 250, UTC)
ROWS = [
    {"year": 2009, "price": 1.5, "new": True, "seen": NOON, "title": "Ü", "tags": ["a", "b"]},
    {},
    {"year": -1, "price": 2.0, "new": False, "seen": NOON, "title": "", "tags": []},
]
COLUMNS = {name: [row.get(name) for row in ROWS] for name in ROWS[0]}
TABLE = pa.table(COLUMNS)


def in_one_dict():
    shared = {}
    for row in ROWS:
        shared.clear()
        shared.update(row)
        yield shared


FORMS = {
    "dicts": lambda: ROWS,
    "other mappings and None": lambda: [MappingProxyType(ROWS[0]), None, ROWS[2]],
    "one dict filled again and again": in_one_dict,
    "lists": lambda: COLUMNS,
    "iterators": lambda: {name: iter(cells) for name, cells in COLUMNS.items()},
    "arrays": lambda: {
        **COLUMNS,
        "year": np.ma.array([2009, 0, -1], ">i2", mask=[0, 1, 0]),
        "price": np.array([1.5, 0, np.nan, 0, 2], np.float32)[::2],
        "seen": np.array(["2024-03-01T12:00:00.000250999", "NaT"], "M8[ns]")[[0, 1, 0]],
    },
    "Arrow": lambda: TABLE,
    "Arrow's columns": lambda: {name: TABLE[name] for name in COLUMNS},
    "Arrow's batches among dicts": lambda: [TABLE[:1], None, *TABLE[2:].to_batches()],
    "Polars": lambda: pl.DataFrame(COLUMNS),
    "Polars' columns": lambda: pl.DataFrame(COLUMNS).to_dict(),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[9, 1, 0]),
    "pandas' columns": lambda: dict(pd.DataFrame(COLUMNS, index=[9, 1, 0]).items()),
    "pandas with NA": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas over Arrow": lambda: TABLE.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.fixture
def index(tmp_path):
    with nearstone.build(tmp_path / "index", POINTS, attributes=ROWS, sync=False) as built:
        yield built


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_attributes_in_build_add_and_update(tmp_path, form):
    with nearstone.build(tmp_path / "index", POINTS, attributes=FORMS[form](), sync=False) as index:
        index.add(POINTS, [3, 4, 5], FORMS[form]())
        index.add(POINTS)
        assert index.update([6, 7, 8], FORMS[form]()).updated == 3
        assert attributes_of(index) == dict(enumerate(ROWS * 3))


@pytest.mark.parametrize(
    "values", [POINTS, ["a b", "c d", "e"], [{"a"}, {1, 2}, {3}], [{"a": 1.0}, {"b": 2.0}, {}]]
)
def test_triples_carry_attributes_and_an_export_gives_them_back(tmp_path, values):
    ids = [0, 1, 2]
    sources = [
        (ids, values, ROWS),
        [(None, values, COLUMNS)],
        iter([(ids[:1], values[:1], TABLE[:1]), (ids[1:], values[1:], ROWS[1:])]),
        zip(ids, values, in_one_dict(), strict=True),
        tuple(zip(ids, values, ROWS, strict=True)),
    ]
    with nearstone.build(tmp_path / "plain", values) as plain:
        expected = contents(plain)
    for source in sources:
        with (
            nearstone.build(tmp_path / "index", source, force=True) as index,
            nearstone.build(tmp_path / "copy", index.export(), force=True) as copy,
        ):
            assert attributes_of(copy) == dict(enumerate(ROWS))
            assert contents(copy) == expected


def test_single_values_of_every_library_are_understood(index):
    midnight = datetime(2024, 3, 1, tzinfo=UTC)
    same = [
        (
            None,
            [float("nan"), np.float32("nan"), np.datetime64("NaT"), pd.NaT, pd.NA, np.ma.masked],
        ),
        (2**63 - 1, [np.uint64(2**63 - 1), np.array(2**63 - 1), pa.scalar(2**63 - 1)]),
        (0.5, [np.float16(0.5), Decimal("0.5")]),
        (True, [np.True_]),
        (midnight, [date(2024, 3, 1), datetime(2024, 3, 1), np.datetime64("2024-03")]),
        (NOON, [NOON.astimezone(timezone(timedelta(hours=-5.5))), pd.Timestamp(NOON)]),
        (datetime(1, 1, 1, tzinfo=UTC), [datetime.min]),
        (["a", "b"], [("a", "b"), {"b", "a"}, np.array(["a", "b"])]),
    ]
    for name, (expected, spellings) in enumerate(same):
        for value in spellings:
            index.add([1, 1], 7, {str(name): value})
            stored = index.get(7, show="*")[1].get(str(name))
            assert stored == expected and type(stored) is type(expected), value


def test_a_dict_is_literal_beside_one_value_and_holds_columns_beside_many(index):
    index.add(POINTS[0], 10, {"tags": ["x"], "id": 1})
    index.add([np.int16(1), 2], None, {"tags": ["y"]})
    index.add(POINTS[:2], [20, 21], {"title": ["x", "y"], "year": 1999, "tags": {"z"}})
    assert index.get([10, 11, 20, 21], show="*")[1] == [
        {"tags": ["x"], "id": 1},
        {"tags": ["y"]},
        {"title": "x", "year": 1999, "tags": ["z"]},
        {"title": "y", "year": 1999, "tags": ["z"]},
    ]


def test_a_column_of_ids_among_the_attributes_gives_them_or_must_agree(tmp_path):
    facts = np.array([(7, 1), (8, 2), (9, 3)], [("ID", "i8"), ("n", "i8")])
    with nearstone.build(tmp_path / "index", POINTS, attributes=facts) as index:
        assert attributes_of(index) == {7: {"n": 1}, 8: {"n": 2}, 9: {"n": 3}}
        assert index.add(POINTS, facts["ID"], facts).replaced == 3
        with refused("invalid_value", "the id is 9, but that of its attributes is 8", row=1):
            index.add(POINTS, [7, 9, 8], facts)


def test_update_changes_only_what_is_given_and_all_or_nothing(index):
    index.update(0, {"YEAR": 2010, "title": None})
    index.update(range(1, 3), {"new": True})
    index.update({"id": [2], "price": [np.nan]})
    with refused("not_found", "99"):
        index.update([0, 99], {"year": 1})
    assert index.get([0, 1, 2], show=["year", "title", "new", "price"])[1] == [
        {"year": 2010, "new": True, "price": 1.5},
        {"new": True},
        {"year": -1, "title": "", "new": True},
    ]
    assert index.get([0, 1, 2]).tolist() == POINTS.tolist()
    for arguments in [(), (0,), ([0, 1],), ([{"year": 1}],)]:
        with refused("invalid_argument", "ids and their attributes"):
            index.update(*arguments)


def test_a_batch_mixes_all_the_changes_and_counts_rows_within_each_call(index):
    with index.batch() as batch:
        batch.delete(where=("year < ?", 0))
        batch.add(POINTS[:2], [5, 6], {"year": [5, 6]})
        batch.update([5, 0], {"year": [50, 0]})
        with refused("invalid_value", "year", row=1):
            batch.update([5, 6], [{"year": 1}, {"year": "one"}])
        with refused("invalid_value", "year", row=1):
            batch.add(POINTS[:2], [8, 9], [{"year": 1}, {"year": "one"}])
    assert (batch.summary.removed, batch.summary.added, batch.summary.updated) == (1, 2, 2)
    years = {key: row.get("year") for key, row in attributes_of(index).items()}
    assert years == {0: 0, 1: None, 5: 50, 6: 6}


def test_info_names_the_attributes_and_their_types(index):
    index.update(1, {"later": None})
    types = ["integer", "real", "boolean", "timestamp", "string", "list", "null"]
    assert index.info()["attributes"] == dict(zip([*COLUMNS, "later"], types, strict=True))


BAD_CELLS = [
    (2**63, "convert it to a string"),
    (float("inf"), "finite"),
    (b"x", "no number, boolean"),
    (timedelta(1), "no number, boolean"),
    (np.timedelta64(1, "s"), "no number, boolean"),
    (1j, "no number, boolean"),
    ({"a": 1}, "no number, boolean"),
    ([1], "only strings"),
    ("\ud800", "surrogate"),
    (np.datetime64(2**62, "D"), "years 1 to 9999"),
    (np.datetime64(2**62, "us"), "years 1 to 9999"),
]


def test_a_bad_cell_is_refused_with_its_row_and_name(index):
    points = np.zeros((9000, 2))
    for cell, cause in BAD_CELLS:
        for attributes in ({"odd": [None] * 8999 + [cell]}, [None] * 8999 + [{"odd": cell}]):
            with refused("invalid_value", f"odd.*{cause}", row=8999):
                index.add(points, attributes=attributes)
    for array in (np.array([0, 0, 2**63], np.uint64), np.array([0, 0, 2**62], "M8[D]")):
        with refused("invalid_value", "odd", row=2):
            index.add(POINTS, attributes={"odd": array})
    assert len(index) == 3 and "odd" not in index.info()["attributes"]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        (ROWS[:2], "more rows than the 2 of attributes"),
        (ROWS * 2, "more than the 3 rows"),
        ({"a": [1, 2, 3, 4]}, "more than the 3 rows"),
        ({"a": [1, 2, 3], "b": [1]}, "'b' has 1 rows, but 'a' has 3"),
        ({0: ROWS[0]}, "cannot name an attribute"),
        (["year"], "only of a table"),
        (5, "must be a table"),
    ],
)
def test_attributes_that_do_not_fit_the_rows_leave_nothing(tmp_path, attributes, cause):
    with refused("invalid_argument", cause):
        nearstone.build(tmp_path / "index", POINTS, attributes=attributes)
    assert not list(tmp_path.iterdir())


def test_rows_and_attributes_stay_in_step_across_pieces(tmp_path):
    count = 20_000
    numbers = np.arange(count)
    # Some are long, so that pieces are cut by their bytes as well.
    notes = ["x" * 2**20 if number % 2500 < 5 else None for number in range(count)]
    frames = pa.table({"n": numbers, "note": notes}).to_batches(3001)
    tracemalloc.start()
    with nearstone.build(tmp_path / "index", numbers[:, None], attributes=frames) as index:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        inside = index.box([0], [count], show="n")
        assert inside.attributes["n"].tolist() == inside.vectors[:, 0].tolist() == numbers.tolist()
        assert index.count("note IS NOT NULL") == 40
    assert peak < 2**22
