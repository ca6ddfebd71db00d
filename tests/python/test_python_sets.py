"""Sets and weighted sets: the forms that they arrive in, their distances, and what is refused."""

from collections import Counter
from types import MappingProxyType

import numpy as np
import pytest

import nearstone
from python_support import build_items, hits, jaccard, refused, related_sets

WORDS = [set(), {"a", "é", "new york"}, {"a", "b"}]
NUMBERS = [{1, 5, -(2**63)}, {0, 1, 2**63 - 1}, {7, 8, 9}]


@pytest.mark.parametrize(
    "row", [set, frozenset, list, tuple, lambda row: dict.fromkeys(row).keys()]
)
def test_every_form_of_a_set_of_strings_gives_the_same_items(tmp_path, row):
    rows, ids = list(map(row, WORDS)), ["x", "y", "z"]
    forms = [{"values": rows, "ids": ids}, {"values": (ids, rows)}]
    forms += [
        {"values": zip(ids, rows, strict=True)},
        {"values": [rows[:2], [], rows[2:]], "ids": ids},
    ]
    for form in forms:
        with nearstone.build(tmp_path / "index", force=True, **form) as index:
            assert index.info().items() >= {"type": "set", "metric": "jaccard"}.items()
            assert (len(index), index.get(ids)) == (3, WORDS)
            assert index.search(rows, k=1).ids.tolist() == [["x"], ["y"], ["z"]]
            assert hits(index.search(rows[2], k=2)) == [("z", 0), ("y", 0.75)]
            assert hits(index.search(rows[0], k=1)) == [("x", 0)]


@pytest.mark.parametrize("option", [{"metric": "jaccard"}, {"type": "set"}, {"family": "minhash"}])
@pytest.mark.parametrize("form", [list, np.array, lambda rows: list(np.array(rows))])
def test_rows_of_integers_are_sets_if_an_option_says_so(tmp_path, option, form):
    rows = form([sorted(row) for row in NUMBERS])
    with nearstone.build(tmp_path / "index", rows, **option) as index:
        assert index.get(range(3)) == NUMBERS
        assert index.search(rows, k=1).ids.tolist() == [[0], [1], [2]]
        assert hits(index.search(np.array([7, 8], np.uint8), k=1)) == [(2, pytest.approx(1 / 3))]


@pytest.mark.parametrize(
    ("values", "options", "stored"),
    [
        ([[1, 5, 9]], {}, "float64"),
        ([[1, 5, 9]], {"metric": "weighted_jaccard"}, "float32"),
        ([[1, 0, 1]], {"metric": "jaccard"}, "bits"),
        ([[1, 0, 1]], {"type": "set"}, "set"),
        (np.array([[1, 5, 9]], np.uint8), {"metric": "jaccard"}, "bits"),
        ([{1, 5}], {}, "set"),
        ([{1, 5}], {"metric": "weighted_jaccard"}, "weights"),
        ([("a", "b"), ("c", "d")], {}, "text"),
        ([("a", "b"), ("c", "d")], {"type": "set"}, "set"),
        ([("a", "b"), ("c", "d", "e")], {}, "set"),
        (iter([["a", "b"]]), {}, "set"),
    ],
)
def test_the_type_follows_the_values_and_the_options(tmp_path, values, options, stored):
    with nearstone.build(tmp_path / "index", values, **options) as index:
        assert index.info()["type"] == stored


def test_a_number_and_its_digits_are_different_tokens(tmp_path):
    with build_items(tmp_path, {1: {7, "7"}}) as index:
        assert (index.get(1), hits(index.search({np.int16(7)}))) == ({7, "7"}, [(1, 0.5)])


def test_empty_sets_are_equal(tmp_path):
    with build_items(tmp_path, {1: set(), 2: {"x"}, 3: set()}) as index:
        assert hits(index.search(set(), k=3)) == [(1, 0), (3, 0), (2, 1)]


def test_a_distance_is_the_true_one_and_bounds_are_inclusive(tmp_path):
    with build_items(tmp_path, {1: set("pqrs"), 2: set("pqrstuv"), 3: set(range(10))}) as index:
        assert hits(index.search(set("pqr"), radius=0.5)) == [(1, 0.25)]
        assert index.search(range(7), similarity=0.7).ids.tolist() == [3]
        assert index.search([set("pqr"), {0}], radius=0.6, count=True).tolist() == [2, 0]


@pytest.mark.parametrize("mapping", [dict, Counter, MappingProxyType])
def test_mappings_are_weighted_sets(tmp_path, mapping):
    items = {1: mapping({"a": 2, "b": 1}), 2: mapping({"a": 1.0, "b": np.int8(1), "c": 2})}
    with build_items(tmp_path, items) as index:
        assert index.info().items() >= {"type": "weights", "metric": "weighted_jaccard"}.items()
        assert index.get([1, 2]) == [dict(item) for item in items.values()]
        for query in (items[1], ["a", "b", "a"]):
            assert hits(index.search(query, k=2)) == [(1, 0), (2, pytest.approx(0.6))]
        assert index.search([{"a", "b"}, items[2], ["c"]], k=1).ids.tolist() == [[1], [2], [2]]


def test_under_weighted_jaccard_a_token_weighs_one_each_time(tmp_path):
    rows = [["a", "b", "a"], {"c": 0.5}]
    with nearstone.build(tmp_path / "index", rows, metric="weighted_jaccard") as index:
        assert index.get([0, 1]) == [{"a": 2, "b": 1}, {"c": 0.5}]


@pytest.mark.parametrize("metric", ["jaccard", "weighted_jaccard"])
def test_search_among_many_sets_agrees_with_brute_force(tmp_path, metric):
    items, queries = related_sets(3000), related_sets(3000, seed=2)[::30]
    true = np.array([[jaccard(query, item) for item in items] for query in queries])
    nearest = np.sort(true)[:, :3]
    with nearstone.build(tmp_path / "index", iter(items), metric=metric) as index:
        assert index.search(queries, k=3, exact=True).distances == pytest.approx(nearest)
        found = index.search(queries, k=3)
    assert np.take_along_axis(true, found.ids.astype(int), 1) == pytest.approx(found.distances)
    assert np.mean(found.distances <= nearest[:, -1:] + 1e-12) >= 0.94


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "None is not a set"),
        ("text", "not a set"),
        (b"ab", "not a set"),
        ({None}, "None is not a token"),
        ({1.5}, "not a token"),
        ({True}, "not a token"),
        ({b"a"}, "decode"),
        ([["a"]], "not a token"),
        ({"\ud800"}, "surrogate"),
        ({2**63}, r"2\*\*63"),
        ({np.uint64(2**63)}, r"2\*\*63"),
        ({-(10**5000)}, r"2\*\*63"),
        ({"a": 1}, "weight"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_is_no_set_is_refused_with_its_row(tmp_path, bad, cause):
    rows = [{"a"}] * 9000 + [bad]
    with refused("invalid_value", cause, row=9000):
        nearstone.build(tmp_path / "index", rows)
    assert list(tmp_path.iterdir()) == []
    with (
        nearstone.build(tmp_path / "index", WORDS) as index,
        refused("invalid_value", cause, row=9000),
    ):
        index.search(rows)


@pytest.mark.parametrize(
    "bad", [-1, np.nan, np.inf, None, "2", 10**400], ids=lambda bad: f"{bad!s:.5}"
)
def test_a_bad_weight_is_refused_with_its_row(tmp_path, bad):
    with refused("invalid_value", "weight", row=1):
        nearstone.build(tmp_path / "index", [{"a": 1}, {"a": bad}])


def test_an_endless_set_is_refused(tmp_path):
    with refused("invalid_value", "limit.* 134217728", row=1):
        nearstone.build(tmp_path / "index", [["a"], iter(lambda: "x" * 2**20, None)])


def test_a_generator_may_refill_one_set(tmp_path):
    def refilled():
        buffer = set()
        for row in range(9000):
            buffer.clear()
            buffer.add(row)
            yield buffer

    with nearstone.build(tmp_path / "index", refilled()) as index:
        assert index.get(range(9000)) == [{row} for row in range(9000)]
