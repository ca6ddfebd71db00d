"""Tables of Arrow, pandas and Polars: the roles of their columns, their types, and streaming."""

import json
import os
import subprocess
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nearstone
from python_support import attributes_of, contents, refused, run_script

SHOPS = {"id": [7, 8, 9], "x": [0.0, 3.0, 6.0], "name": ["a", None, "c"], "y": [0, 4, 8]}
each_library = pytest.mark.parametrize("table", [pa.table, pl.DataFrame, pd.DataFrame])


def build(folder, source, **options):
    return nearstone.build(folder / "index", source, force=True, sync=False, **options)


@each_library
def test_columns_find_their_roles_and_later_tables_are_matched_by_name(tmp_path, table):
    with build(tmp_path, table(SHOPS)) as index:
        assert json.loads(index.info()["mapping"]) == {"id": "id", "x": "value", "y": "value"}
        index.add(table({"Y": [1.0], "stars": [5], "X": [2.0], "ID": [1]}))
        index.update(table({"id": [8, 9], "x": [99, 99], "name": ["b", None]}))
        assert contents(index) == {7: [0, 0], 8: [3, 4], 9: [6, 8], 1: [2, 1]}
        assert attributes_of(index) == {7: {"name": "a"}, 8: {"name": "b"}, 9: {}, 1: {"stars": 5}}
        queries = table({"y": [7, 0], "other": [4, -2], "x": [6, 0]})
        assert index.search(queries, k=1).ids.tolist() == [[9], [7]]
        assert index.search(queries, k=1, columns=["y", "other"]).ids.tolist() == [[8], [7]]
        assert index.recall(queries, k=1, targets=[0.9])[0]["recall"] == 1
        with refused("invalid_value", "'y', which is missing"):
            index.add(table({"id": [2], "x": [1], "z": [1]}))
        with refused("invalid_argument", "no attributes to update"):
            index.update(table({"id": [7], "x": [1]}))


@each_library
@pytest.mark.parametrize(
    ("name", "cells", "options", "expected"),
    [
        ("vector", [[1.0, 2.0], [3.0, 4.0]], {}, None),
        ("embedding", [[1, 2], [3, 4]], {"columns": "embedding"}, None),
        ("text", ["one", "a text of more than twelve bytes é"], {}, None),
        ("body", ["one", ""], {"text_column": "body"}, None),
        ("set", [["a", "b"], []], {}, [{"a", "b"}, set()]),
        ("basket", [[1, 2], [3]], {"set_column": "basket"}, [{1, 2}, {3}]),
        ("weights", [{"a": 1.0, "b": 3.0}, {"b": 2.0}], {}, None),
        ("vector", [[True, False], [True, True]], {}, None),
        ("vector", ["8", "c"], {"metric": "hamming"}, [[1, 0, 0, 0], [1, 1, 0, 0]]),
    ],
)
def test_every_sort_of_value_comes_from_a_column(tmp_path, table, name, cells, options, expected):
    rows = table({name: cells, "n": [5, 6]})
    with build(tmp_path, rows, **options) as index:
        assert contents(index) == dict(enumerate(expected or cells))
        assert attributes_of(index) == {0: {"n": 5}, 1: {"n": 6}}
        assert index.search(rows, k=1).ids.tolist() == [[0], [1]]


def test_maps_are_weights_and_columns_of_bits_are_never_taken_as_packed(tmp_path):
    maps = pa.array([{7: 1.5}, {8: 2.0, 9: 1.0}], pa.map_(pa.int32(), pa.float32()))
    with build(tmp_path, pa.table({"weights": maps})[1:]) as index:
        assert contents(index) == {0: {8: 2.0, 9: 1.0}}
    bits = pd.DataFrame({"a": [1, 0], "b": [1, 1]}, dtype=np.uint8)
    with build(tmp_path, bits, metric="hamming") as index:
        assert contents(index) == {0: [True, True], 1: [False, True]}


@pytest.mark.parametrize("element", ["float16", "float32", "float64", "uint8", "int8"])
def test_vectors_keep_their_type_in_every_layout(tmp_path, element):
    matrix = np.arange(12).reshape(4, 3).astype(element)
    kind = pa.from_numpy_dtype(matrix.dtype)
    lists = pa.FixedSizeListArray.from_arrays(matrix.ravel(), 3)
    backwards = pa.ListViewArray.from_arrays([9, 6, 3, 0], [3] * 4, matrix[::-1].ravel())
    sources = [
        pa.table({"vector": lists})[1:],
        pa.table({"vector": lists.cast(pa.large_list(kind))})[1:],
        pa.table({"vector": backwards})[1:],
        pa.table(dict(zip("abc", matrix.T, strict=True)))[1:],
        pd.DataFrame({"vector": list(matrix)})[1:],
        pd.DataFrame(matrix)[1:],
        lists[1:],
        pd.Series(list(matrix))[1:],
    ]
    for source in sources:
        with build(tmp_path, source) as index:
            stored = index.get([0, 1, 2])
            assert stored.dtype == element and np.array_equal(stored, matrix[1:])


def arrow_columns():
    """Each has two values with a null between them, and comes with what they must become."""
    texts, day = ["é", "longer than twelve bytes"], datetime(1969, 12, 31, tzinfo=UTC)
    cases = [(f"int{bits}", [-(2 ** (bits - 1)), 5]) for bits in (8, 16, 32, 64)]
    cases += [(f"uint{bits}", [min(2**bits, 2**63) - 1, 5]) for bits in (8, 16, 32, 64)]
    cases += [(f"float{bits}", [-1.5, 2.0**-24]) for bits in (16, 32, 64)]
    cases += [(kind, texts) for kind in (pa.string(), pa.large_string(), pa.string_view())]
    cases += [(pa.timestamp(unit, "Asia/Tokyo"), [day] * 2) for unit in ("s", "ms", "us", "ns")]
    lists = (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    cases += [(kind(pa.string_view()), [texts, []]) for kind in lists]
    cases += [(pa.list_(pa.string(), 2), [texts, texts[::-1]]), (pa.bool_(), [False, True])]
    cases += [(pa.dictionary(pa.uint8(), pa.string()), texts), (pa.null(), [None] * 2)]
    cases += [(pa.run_end_encoded(pa.int16(), pa.string()), texts)]
    cases = [(kind, cells, cells) for kind, cells in cases]
    cases += [(kind, [date(1969, 12, 31)] * 2, [day] * 2) for kind in (pa.date32(), pa.date64())]
    cases += [(pa.timestamp("ns"), [-86_399_999_999_999] * 2, [day] * 2)]
    for kind in (pa.decimal32, pa.decimal64, pa.decimal128):
        cases += [(kind(9, 2), [Decimal("-0.1"), Decimal("19.99")], [-0.1, 19.99])]
    cases += [(pa.decimal128(30, 0), [2**62 + 1, -1], [2**62 + 1, -1])]
    for kind, (first, last), expected in cases:
        yield pa.array([last] * 9 + [first, None, last], kind), expected


def test_every_type_of_arrow_is_read_at_any_offset(tmp_path):
    arrays, expected = zip(*arrow_columns(), strict=True)
    table = pa.table({f"{place} {array.type}": array for place, array in enumerate(arrays)})
    records = table.to_struct_array().combine_chunks()

    class Records:
        """Its offset lies in the struct, and not in the columns."""

        def __arrow_c_array__(self, _=None):
            return records[9:].__arrow_c_array__()

    for source in (table[9:], Records()):
        with build(tmp_path, np.eye(3), attributes=source) as index:
            first, middle, last = index.get([0, 1, 2], show="*")[1]
        assert middle == {}
        for name, cells in zip(table.column_names, expected, strict=True):
            assert [first.get(name), last.get(name)] == cells, name


def test_categories_are_attributes_and_only_a_named_index_is_a_column(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 3], "size": pd.Categorical([38, None, 40])}, [5, 9, 6])
    for source in (frame, pa.table(frame)):
        with build(tmp_path, source) as index:
            assert contents(index) == {0: [1], 1: [2], 2: [3]}
            assert attributes_of(index) == {0: {"size": 38}, 1: {}, 2: {"size": 40}}
    with build(tmp_path, frame.rename_axis("id")) as index:
        assert contents(index) == {5: [1], 9: [2], 6: [3]}
    colours = pl.DataFrame(
        {"x": [1], "colour": pl.Series(["red"], dtype=pl.Categorical), "no": [None]}
    )
    with build(tmp_path, colours) as index:
        assert attributes_of(index) == {0: {"colour": "red"}}


@each_library
def test_types_convert_columns_now_and_in_later_tables(tmp_path, table):
    cells = {"key": [1], "x": [0.5], "zip": [10115], "day": ["2024-03-01"], "n": [2.0], "on": [1]}
    types = {"key": str, "zip": "string", "day": "timestamp", "n": int, "on": bool}
    with build(tmp_path, table(cells), id_column="key", types=types) as index:
        index.add(table({**cells, "key": ["2"]}))
        expected = {"zip": "10115", "day": datetime(2024, 3, 1, tzinfo=UTC), "n": 2, "on": True}
        assert attributes_of(index) == {"1": expected, "2": expected}
        assert contents(index)["1"] == [0.5] and type(index.get("1", show="n")[1]["n"]) is int
        with refused("invalid_value", "'day'.*'03/04/05' is no timestamp.*the index", row=0):
            index.update("1", table({"day": ["03/04/05"]}))
        with refused("invalid_value", "'2.5' is no integer, as types= asks", row=0):
            index.update(table({"key": ["1"], "n": [2.5]}), types={"n": "integer"})


@each_library
def test_a_choice_of_attributes_and_the_axes_of_places_are_stored(tmp_path, table):
    places = table({"lon": [13.0], "lat": [52.0], "people": [3], "note": ["x"]})
    with build(tmp_path, places, metric="haversine", attributes=["people"]) as index:
        index.add(places)
        assert contents(index) == {0: [52, 13], 1: [52, 13]}
        assert attributes_of(index) == {0: {"people": 3}, 1: {"people": 3}}
        assert (
            index.search(table({"a": [13], "b": [52]}), latitude="b", longitude="a").distances.max()
            == 0
        )
    with build(tmp_path, table(SHOPS), attributes=[], id_type="string") as index:
        assert attributes_of(index) == {"7": {}, "8": {}, "9": {}}


def test_the_first_table_of_an_empty_index_names_its_columns(tmp_path):
    with nearstone.create(tmp_path / "index", dimensions=2) as index:
        with index.batch() as batch:
            batch.add(pa.table({"key": [1], "a": [1], "b": [2]}), id_column="key")
            batch.add(pa.table({"b": [4], "a": [3], "key": [2]}))
        index.add(pa.table({"b": [6], "a": [5], "key": [3]}))
        assert contents(index) == {1: [1, 2], 2: [3, 4], 3: [5, 6]}


def test_an_exported_attribute_is_not_read_back_as_the_coordinate_of_its_name(tmp_path):
    with build(tmp_path, pd.DataFrame({"x": [1.0]})) as index:
        index.update(0, {"x": 9})
        index.export(tmp_path / "items.jsonl")
        index.add(pd.read_json(tmp_path / "items.jsonl", lines=True))
        assert (contents(index), attributes_of(index)) == ({0: [1]}, {0: {"x": 9}})


def test_the_command_line_and_python_share_one_mapping(tmp_path):
    def run(*arguments):
        command = [os.environ["NEARSTONE_COMMAND"], *arguments]
        subprocess.run(command, check=True, capture_output=True)

    frame, file = pd.DataFrame(SHOPS).rename(columns={"id": "key"}), tmp_path / "shops.csv"
    frame.to_csv(file, index=False)
    run("build", tmp_path / "other", file, "--id-column", "key", "--attributes", "name")
    with (
        nearstone.open(tmp_path / "other") as other,
        build(tmp_path, frame, id_column="key", attributes=["name"]) as index,
    ):
        assert index.info()["mapping"] == other.info()["mapping"]
        assert (contents(index), attributes_of(index)) == (contents(other), attributes_of(other))
        frame[["y", "name", "x"]].assign(key=[1, 2, 3]).to_csv(file, index=False)
        run("add", tmp_path / "index", file)
        assert index.refresh() and index.get(2).tolist() == [3, 4]


@each_library
@pytest.mark.parametrize(
    ("last", "options", "cause"),
    [
        ({"x": None}, {"columns": "x"}, "column 'x': the value is missing"),
        ({"x": np.inf}, {"columns": "x"}, "column 'x': the value is inf"),
        ({"v": None}, {"columns": "v"}, "column 'v': expected a list of numbers"),
        ({"v": [1.0, None]}, {"columns": "v"}, "NaN|nan"),
        ({"v": [1.0]}, {"columns": "v"}, "has 1 "),
        ({"text": None}, {}, "column 'text'.*not a text"),
        ({"id": -1}, {}, "-1 is not an id"),
    ],
)
def test_a_bad_cell_names_its_row_over_all_the_tables(tmp_path, table, last, options, cause):
    good = {"id": 1, "x": 1.0, "v": [1.0, 2.0], "text": "a"}
    first = table({name: [cell] * 3 for name, cell in good.items()})
    second = table({name: [cell, last.get(name, cell)] for name, cell in good.items()})
    with pytest.raises(nearstone.Error, match=cause) as caught:
        build(tmp_path, [first, second], attributes=[], **options)
    assert caught.value.row == 4 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (
            {"movieId": [1], "x": [2]},
            {},
            r'columns=\["x"\] to leave it out, or id_column="movieId"',
        ),
        ({"embedding": [[1.0]]}, {}, r'pass columns=\["embedding"\]'),
        ({"x": ["1"]}, {"columns": "x"}, "column 'x': '1' is no number"),
        ({"x": [1], "blob": [b"x"]}, {}, "'blob': Arrow's type binary cannot be read"),
        ({"x": [1], "wait": [timedelta(1)]}, {}, "'wait': Arrow's type duration"),
        ({"x": [1], "more": [{"a": 1}]}, {}, "'more': it is a struct"),
        ({"text": ["a"], "n": pa.array([2**63], pa.uint64())}, {}, "'n': .* lies above"),
        ({"text": ["a"], "v": [[1]]}, {}, "'v': a list holds only strings"),
        ({"text": [b"a"]}, {}, "'text': Arrow's type binary"),
        ({"x": [1], "t": pa.array([2**62], pa.timestamp("s"))}, {}, "years 1 to 9999"),
        ({"x": [1], "id": [1]}, {"ids": [1]}, "ids of their own"),
        ({"x": [1], "a": ["b"]}, {"attributes": [{"c": 1}]}, "attributes of their own"),
        ({"x": [1]}, {"columns": "x", "text_column": "x"}, "only one of"),
        ({"x": [1]}, {"latitude": "x"}, "both latitude= and longitude="),
        ({"x": [1]}, {"types": {"y": "string"}}, "types= names the column 'y'"),
    ],
)
def test_a_table_that_would_be_misread_is_refused_with_a_remedy(tmp_path, columns, options, cause):
    with pytest.raises(nearstone.Error, match=cause):
        build(tmp_path, pa.table(columns), **options)


@each_library
def test_a_bad_cell_that_made_strings_of_a_column_does_not_drop_it_from_the_vector(tmp_path, table):
    cells = {"x": [1, 2, 3], "y": ["1.5", "oops", "2"], "code": ["007", "008", "9"]}
    with refused("invalid_value", "column 'y': 'oops' is no number", row=1):
        build(tmp_path, table(cells))
    with build(tmp_path, table(cells), types={"y": "string"}) as index:
        assert index.info()["attributes"] == {"y": "string", "code": "string"}


def test_options_for_tables_need_a_table(tmp_path):
    with refused("invalid_argument", "id_column= can name columns only of a table"):
        build(tmp_path, np.eye(2), id_column="key")
    with build(tmp_path, np.eye(2)) as index:
        for call in (index.add, index.search):
            with refused("invalid_argument", "only of a table"):
                call([1.0, 2.0], columns="x")
        with refused("invalid_argument", "collect_batches"):
            index.add(pl.LazyFrame({"x": [1]}))


def test_parquet_streams_and_no_batch_is_held_for_long(tmp_path):
    count, path = 30_000, tmp_path / "items.parquet"
    numbers = np.arange(count)
    names = [f"item {number}" for number in numbers]
    pq.write_table(pa.table({"id": numbers * 2, "x": numbers, "name": names}), path)
    with build(tmp_path, pq.ParquetFile(path, pre_buffer=False).iter_batches(9000)) as index:
        inside = index.box([0], [count], show="name")
        assert inside.ids.tolist() == (numbers * 2).tolist()
        assert inside.attributes["name"].tolist() == names

    held, before = [], pa.total_allocated_bytes()
    schema = pa.schema({"x": pa.int64(), "note": pa.string()})

    def batches():
        for number in range(10):
            held.append(pa.total_allocated_bytes() - before)
            yield pa.record_batch([[number], ["x" * 2**20]], schema)

    with build(tmp_path, pa.RecordBatchReader.from_batches(schema, batches())) as index:
        assert len(index) == 10
    assert max(held) < 2**21 + 2**19 and pa.total_allocated_bytes() <= before


def test_a_stream_that_fails_writes_nothing_and_an_empty_one_is_no_error(tmp_path):
    batch = pa.record_batch(SHOPS)

    def batches():
        yield batch
        raise OSError("the disk is gone")

    with build(tmp_path, batch[:1]) as index:
        with refused("io", "the disk is gone"):
            index.add(pa.RecordBatchReader.from_batches(batch.schema, batches()))
        for empty in (
            pa.RecordBatchReader.from_batches(batch.schema, []),
            batch[:0],
            pd.DataFrame(SHOPS)[:0],
        ):
            assert index.add(empty, id_column="id").count == 1
        assert index.search(batch[:0]).ids.size == 0


WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
import nearstone, pandas, polars
rows = {"x": [1.0], "name": ["a"]}
with nearstone.build(sys.argv[1], [pandas.DataFrame(rows), polars.DataFrame(rows)]) as index:
    print(index.count("name = 'a'"))
"""


def test_pandas_and_polars_need_no_pyarrow(tmp_path):
    assert run_script(WITHOUT_PYARROW, tmp_path / "index") == "2"
