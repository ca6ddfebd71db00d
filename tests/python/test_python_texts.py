"""Texts: the forms that they arrive in, their distances, and what is refused."""

import sys
import tracemalloc
from collections import Counter

import numpy as np
import pytest

import nearstone
from python_support import build_items, hits, jaccard, refused, related_sets

TEXTS = ["the cat sat on the mat", "le chat est naïf 🐈", ""]


class Series:
    """What pandas' columns have: a shape and a type, rows by iteration, and labels for keys."""

    def __init__(self, rows):
        self.rows, self.shape, self.dtype = rows, (len(rows),), np.dtype(object)

    def __array__(self, *_, **__):
        return np.array(self.rows, object)

    def __iter__(self):
        return iter(self.rows)


class Column:
    """What Arrow's arrays have: a way to become NumPy's, but no shape."""

    def __init__(self, rows):
        self.rows = rows

    def __array__(self, *_, **__):
        return np.array(self.rows, object)


FORMS = {
    "list": lambda: TEXTS,
    "tuple": lambda: tuple(TEXTS),
    "generator": lambda: iter(TEXTS),
    "string array": lambda: np.array(TEXTS),
    "object array": lambda: np.array(TEXTS, object),
    "series": lambda: Series(TEXTS),
    "batches of series": lambda: iter([Series(TEXTS[:2]), Series([]), Series(TEXTS[2:])]),
    "batches of columns": lambda: [Column(TEXTS[:2]), Column(TEXTS[2:])],
    "batches of arrays": lambda: [np.array(TEXTS[:1]), np.array(TEXTS[1:])],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_items_and_results(tmp_path, form):
    with nearstone.build(tmp_path / "index", form()) as index:
        expected = {"type": "text", "metric": "jaccard", "family": "minhash", "shingle": "words:3"}
        assert index.info().items() >= expected.items()
        assert index.get(range(len(index))) == TEXTS
        assert index.search(form(), k=1).ids.tolist() == [[0], [1], [2]]
        assert hits(index.search(TEXTS[1], k=2)) == [(1, 0), (0, 1)]
        assert (index.get(2), index.get(3)) == ("", None)
        assert index.search([], k=2).ids.shape == (0, 2)


@pytest.mark.parametrize("ids", [[7, 3, 5], ["x", "é", "007"]])
def test_ids_come_beside_the_texts_or_paired_with_them(tmp_path, ids):
    pairs = list(zip(ids, TEXTS, strict=True))
    forms = [
        {"values": TEXTS, "ids": ids},
        {"values": (ids, TEXTS)},
        {"values": (np.array(ids), iter(TEXTS))},
        {"values": [(Column(ids), Column(TEXTS))]},
        {"values": pairs},
        {"values": dict(pairs).items()},
        {"values": [pairs[:2], [], pairs[2:]]},
        {"values": iter([([], []), (ids[:2], TEXTS[:2]), (ids[2:], TEXTS[2:])])},
    ]
    for form in forms:
        with nearstone.build(tmp_path / "index", force=True, **form) as index:
            assert (len(index), index.get(ids)) == (3, TEXTS)


def test_lists_of_texts_are_batches_once_the_type_says_so(tmp_path):
    batches = [[], TEXTS[:1], tuple(TEXTS[1:])]
    with refused("invalid_argument", "type='text'"):
        nearstone.build(tmp_path / "index", iter(batches))
    for option in ({"type": "text"}, {"shingle": "chars:4"}):
        with nearstone.build(tmp_path / "index", iter(batches), force=True, **option) as index:
            assert index.get(range(len(index))) == TEXTS


def test_two_pairs_of_strings_are_not_guessed_at(tmp_path):
    with refused("invalid_argument", "use a list"):
        nearstone.build(tmp_path / "index", (("a", "one"), ("b", "two")))
    for values in [((1, "one"), (2, "two")), ((1, 2), ("one", "two"))]:
        with nearstone.build(tmp_path / "index", values, force=True) as index:
            assert index.get([1, 2]) == ["one", "two"]


def test_case_and_unicode_forms_make_no_difference(tmp_path):
    with build_items(tmp_path, {1: "Straße CAFÉ ﬁn", 2: "strasse cafe fin"}) as index:
        assert hits(index.search("strasse cafe\u0301, fin")) == [(1, 0), (2, 1)]


def test_the_shingle_and_the_metric_set_the_distance(tmp_path):
    with build_items(tmp_path, {1: "abcd"}, shingle="chars:2") as index:
        assert (index.info()["shingle"], hits(index.search("abce"))) == ("chars:2", [(1, 0.5)])
    options = {"shingle": "words:1", "metric": "weighted_jaccard", "force": True}
    with build_items(tmp_path, {1: "a a b"}, **options) as index:
        assert hits(index.search("a b c c")) == [(1, pytest.approx(0.6))]


def test_search_among_many_texts_agrees_with_brute_force(tmp_path):
    items, queries = related_sets(3000), related_sets(3000, seed=2)[::30]
    items_text, queries_text = (
        [" ".join(map(str, row)) for row in rows] for rows in (items, queries)
    )
    with nearstone.build(tmp_path / "index", items_text, shingle="words:1") as index:
        found = index.search(queries_text, similarity=0.5)
        assert index.recall(queries_text, k=2, targets=[0.9])[0]["recall"] >= 0.89
    wanted = Counter()
    for number, query in enumerate(queries):
        distances = np.array([jaccard(query, item) for item in items])
        own = slice(*found.offsets[number : number + 2])
        assert found.distances[own] == pytest.approx(distances[found.ids[own]])
        wanted[number] = np.sum(distances <= 0.5)
    assert found.distances.max() <= 0.5
    assert len(found.ids) >= 0.94 * wanted.total() > 50


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (None, "None is not a text"),
        (np.nan, "nan is not a text"),
        (b"bytes", "decode"),
        ("half \ud800", "surrogate"),
        ({"a"}, "not a text"),
        (["a", "b"], "not a text"),
    ],
)
def test_what_is_no_text_is_refused_with_its_row(tmp_path, bad, cause):
    rows = ["some words"] * 9000 + [bad]
    with refused("invalid_value", cause, row=9000):
        nearstone.build(tmp_path / "index", rows)
    assert list(tmp_path.iterdir()) == []
    with nearstone.build(tmp_path / "index", TEXTS) as index:
        for call in (index.search, index.recall):
            with refused("invalid_value", cause, row=9000):
                call(rows)


@pytest.mark.parametrize(
    ("values", "row"),
    [
        ([None, "a"], 0),
        ([b"a"], 0),
        ([(1, "a"), "b"], 1),
        ([[1, 2], "a"], 1),
        ([Series(["a"]), "b"], 1),
    ],
)
def test_a_part_unlike_the_first_is_refused_with_its_row(tmp_path, values, row):
    with refused("invalid_value", "expected", row=row):
        nearstone.build(tmp_path / "index", values)


def test_a_text_index_refuses_other_queries(tmp_path):
    with nearstone.build(tmp_path / "index", TEXTS) as index:
        for query in ({"a"}, b"a", "\ud800", np.ones(3)):
            with refused("invalid_value"):
                index.search(query)
        with refused("invalid_argument", "box"):
            index.box([0], [1])


@pytest.mark.parametrize("letter", ["a", "é"])
def test_a_text_past_the_limit_is_refused(tmp_path, letter):
    with refused("invalid_value", "limit.* 134217728", row=1):
        nearstone.build(tmp_path / "index", ["a", letter * (2**27 // len(letter.encode()) + 1)])


def test_a_text_too_large_for_the_memory_is_refused(tmp_path):
    with refused("memory_too_small", "MiB", row=1):
        nearstone.build(tmp_path / "index", ["a", "word " * 4_000_000], memory="16MiB")


def test_an_index_of_texts_may_be_empty(tmp_path):
    with nearstone.build(tmp_path / "index", [], type="text") as index:
        assert (len(index), hits(index.search("a")), index.get([])) == (0, [], [])


def test_text_is_streamed_and_no_copy_stays_on_the_strings(tmp_path):
    def peak_allocation(values):
        tracemalloc.start()  # It sees Python's allocations, and not the library's.
        nearstone.build(tmp_path / "index", values, force=True).close()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    plain, accented = ([f"{row} " + letter * 50_000 for row in range(300)] for letter in "aé")
    size = sys.getsizeof(accented[0])
    assert peak_allocation(plain) < 1e6
    assert peak_allocation(accented) < 12e6  # Of 30 MB.
    assert peak_allocation(text + text for text in plain) < 12e6
    assert sys.getsizeof(accented[0]) == size


def test_the_list_may_be_emptied_during_a_search(tmp_path):
    def texts():
        return [f"{row} " * 200 for row in range(3000)]

    def overwrite(*_):
        queries.clear()
        litter.extend("x" * size for size in range(400, 1000))  # In the strings' old memory.

    queries, litter = texts(), []
    with nearstone.build(tmp_path / "index", texts()) as index:
        found = index.search(queries, k=1, exact=True, progress=overwrite)
    assert litter and found.ids.ravel().tolist() == list(range(3000))
