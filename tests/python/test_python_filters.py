"""`where` and `show` on every call that takes them, against brute force."""

import csv
import json
from datetime import date

import numpy as np
import pytest

import nearstone
from python_support import brute_force, clustered, refused

ITEMS = clustered(1500, 8)
QUERIES = clustered(5, 8, seed=2)
YEARS = np.random.default_rng(3).integers(2000, 2020, len(ITEMS))
LANGS = np.random.default_rng(4).choice(["en", "de", "it's"], len(ITEMS))
DAYS = np.datetime64("2024-01-01") + np.arange(len(ITEMS))
RECENT = ("year >= ?", 2015)
FILTERS = [
    ("year < 2003", YEARS < 2003),
    (("year = ? AND lang = ?", np.int32(2001), "it's"), (YEARS == 2001) & (LANGS == "it's")),
    (("lang = ?", "x' OR TRUE OR lang = 'x"), YEARS < 0),
    (
        ("year IN ? AND lang IN ?", np.array([2004, 2005]), {"en"}),
        (YEARS // 2 == 1002) & (LANGS == "en"),
    ),
    (("year IN ?", []), YEARS < 0),
    (("day > ? AND day <= ?", date(2024, 2, 1), DAYS[50]), (DAYS[31] < DAYS) & (DAYS[50] >= DAYS)),
    (("year <= ?", 2000.5), YEARS == 2000),
]


def build(folder, **options):
    facts = {"year": YEARS, "lang": LANGS, "day": DAYS}
    return nearstone.build(folder / "index", ITEMS, attributes=facts, **options)


@pytest.fixture(scope="module", params=["lsh", "kdtree"])
def index(tmp_path_factory, request):
    with build(tmp_path_factory.mktemp("filters"), kind=request.param) as built:
        yield built


def nearest(query, kept, k=10):
    order = np.argsort(brute_force(ITEMS, query))
    return order[kept[order]][:k].tolist()


@pytest.mark.parametrize(("where", "kept"), FILTERS)
def test_searches_counts_boxes_and_exports_keep_to_the_matches(index, where, kept):
    batch = index.search(QUERIES, exact=True, where=where)
    for query, row in zip(QUERIES, batch.ids, strict=True):
        assert index.search(query, exact=True, where=where).ids.tolist() == nearest(query, kept)
        assert np.ma.compressed(row).tolist() == nearest(query, kept)
    others = kept & (np.arange(len(ITEMS)) != 7)
    assert index.search(like=7, exact=True, where=where).ids.tolist() == nearest(ITEMS[7], others)
    within = kept & (brute_force(ITEMS, QUERIES[0]) <= 4)
    assert index.search(QUERIES[0], radius=4, exact=True, count=True, where=where) == within.sum()
    inside = np.flatnonzero(kept & (ITEMS >= -1).all(axis=1)).tolist()
    assert index.box([-1] * 8, [np.inf] * 8, where=where).ids.tolist() == inside
    assert index.box([-1] * 8, [np.inf] * 8, where=where, count=True) == len(inside)
    assert index.count(where) == kept.sum()
    exported = [key for ids, _, _ in index.export(where=where) for key in ids.tolist()]
    assert sorted(exported) == np.flatnonzero(kept).tolist()


def test_joins_and_dedup_filter_each_side(index):
    recent, early = np.flatnonzero(YEARS >= 2015), YEARS < 2003
    pairs = index.join(index, k=1, exact=True, where=RECENT, other_where="year < 2003")
    assert pairs.left.tolist() == recent.tolist()
    assert pairs.right.tolist() == [nearest(ITEMS[key], early, 1)[0] for key in recent]
    dropped = index.dedup(
        radius=1, against=index, exact=True, where=RECENT, other_where="year < 2003"
    )
    assert len(dropped) > 0 and dropped.ids.tolist() == pairs.left[pairs.distances <= 1].tolist()
    within = index.join(radius=1, exact=True, where=RECENT)
    assert (
        len(within)
        == sum((brute_force(ITEMS[recent], ITEMS[key]) <= 1).sum() - 1 for key in recent) / 2
    )
    assert index.dedup(radius=100, where=RECENT).ids.tolist() == recent[1:].tolist()


def test_recall_is_measured_under_the_filter(index):
    assert index.recall(QUERIES, targets=[0.99], where=RECENT)[0]["recall"] > 0.9
    with refused("invalid_argument", "yaer"):
        index.recall(QUERIES, where="yaer > 1")


def test_shown_attributes_have_the_shape_of_the_ids_and_the_callers_spelling(index):
    answers = [
        index.search(QUERIES[0], show=["Year", "*"]),
        index.search(QUERIES, show=("Year", "lang", "day")),
        index.search(np.tile(QUERIES, (2000, 1)).astype(int), k=1, show=["Year", "*"]),
        index.search(QUERIES, radius=2, show=["Year", "*"]),
        index.search(like=3, show=["Year", "*"]),
        index.search(QUERIES[0], where="FALSE", show=["Year", "*"]),
        index.box([-1] * 8, [9] * 8, show=["Year", "*"]),
    ]
    index.search(QUERIES, show=["Year", "*"], receive=lambda _, part: answers.append(part))
    for found in answers:
        assert list(found.attributes) == ["Year", "lang", "day"]
        types = [array.dtype for array in found.attributes.values()]
        assert types == [np.int64, object, "datetime64[us]"]
        for shown, column in zip(found.attributes.values(), (YEARS, LANGS, DAYS), strict=True):
            assert type(shown) is np.ndarray and np.array_equal(shown, column[found.ids])
    assert index.search(QUERIES).attributes == {}


def test_nulls_and_the_padding_of_short_rows_are_masked(tmp_path):
    facts = {
        "n": [1, None, 3],
        "x": [1, 2.5, None],
        "ok": [None, True, False],
        "tags": [["a"], None, []],
    }
    facts["day"] = [None, DAYS[0], None]
    with nearstone.build(tmp_path / "index", [[0], [1], [2]], attributes=facts) as index:
        found = index.search([[0]], where="n IS NULL OR n < 3", show="*")
        assert {name: array.tolist()[0] for name, array in found.attributes.items()} == {
            "n": [1, None, None],
            "x": [1.0, 2.5, None],
            "ok": [None, True, None],
            "tags": [["a"], None, None],
            "day": [None, DAYS[0].astype("M8[us]").item(), None],
        }
        assert "attributes={'n': masked_array" in repr(index.search([0], show="n"))
        assert index.search([0], k=1, show="x").attributes["x"].dtype == np.float64
    with nearstone.build(tmp_path / "bare", [[0]]) as bare:
        assert bare.search([[0]], show="*").attributes == {}


def test_mistakes_in_filters_and_names_are_pointed_at(index):
    mistakes = [
        ("", "empty|blank"),
        ("yaer > 1", "yaer.*year"),
        (("year > ?",), r"\?"),
        (("year > ?", "new"), "year"),
        (("year > ?", 1j), "parameter 1 of the filter"),
        (("year IN ?", range(10**12)), "100,?000"),
        (YEARS > 2000, "not a filter"),
        ((), "not a filter"),
    ]
    for where, cause in mistakes:
        with refused("invalid_argument", cause):
            index.search(QUERIES[0], where=where)
    for show, cause in [("yaer", "yaer.*year"), (True, "takes names")]:
        with refused("invalid_argument", cause):
            index.search(QUERIES[0], show=show)
        with refused("invalid_argument", cause):
            index.get(0, show=show)
    with pytest.raises(TypeError, match="wher"):
        index.search(QUERIES[0], wher="year > 1")
    with pytest.raises(TypeError, match="wher"):
        index.search(like=0, wher="year > 1")


def test_delete_takes_ids_or_a_filter_and_never_neither(tmp_path):
    with build(tmp_path) as index:
        for arguments in ({}, {"where": None}, {"where": ""}, {"ids": 1, "where": "TRUE"}):
            with refused("invalid_argument"):
                index.delete(**arguments)
        assert index.delete(where=RECENT).removed == (YEARS >= 2015).sum()
        assert index.count() == (YEARS < 2015).sum() and index.count(RECENT) == 0


def test_export_writes_the_matches_in_any_format(index, tmp_path):
    kept = np.flatnonzero(YEARS >= 2015)
    assert index.export(tmp_path / "table", format="csv", where=RECENT) == len(kept)
    rows = csv.DictReader((tmp_path / "table").read_text(encoding="utf-8-sig").splitlines())
    assert {int(row["id"]): int(row["year"]) for row in rows} == {key: YEARS[key] for key in kept}

    array, ids, facts = (tmp_path / name for name in ("a.npy", "ids.txt", "facts.jsonl"))
    with pytest.raises(nearstone.Error, match="attributes_file"):
        index.export(array)
    index.export(array, ids=ids, attributes_file=facts, where=RECENT)
    order = np.loadtxt(ids, int)
    assert sorted(order) == kept.tolist() and np.array_equal(np.load(array), ITEMS[order])
    assert [json.loads(line)["lang"] for line in facts.open()] == LANGS[order].tolist()
    index.export(array, values_only=True, force=True)
    assert len(np.load(array)) == len(ITEMS)
    with refused("invalid_argument", "without a path"):
        index.export(format="csv")


def test_an_export_warns_where_it_keeps_text_from_becoming_a_formula(tmp_path):
    with (
        nearstone.build(tmp_path / "index", [[0]], attributes={"note": "=1+1"}) as index,
        pytest.warns(UserWarning, match="1 cell got an apostrophe"),
    ):
        index.export(tmp_path / "a.csv")
