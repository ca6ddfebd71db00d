"""The answers of `search`, and their shapes."""

import io

import numpy as np
import pytest

import nearstone
from python_support import brute_force, build_items, clustered, each_kind, hits, refused

ITEMS, QUERIES = clustered(20_000), clustered(200, seed=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "index"
    nearstone.build(path, ITEMS).close()
    return path


@pytest.fixture
def index(folder):
    with nearstone.open(folder) as opened:
        yield opened


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "angular", "dot"]
)
def test_exact_search_agrees_with_brute_force(tmp_path, metric):
    items, p = ITEMS[:3000], 3 if metric == "minkowski" else None
    with nearstone.build(tmp_path / "index", items, metric=metric, p=p) as index:
        found = index.search(QUERIES[:10], k=5, exact=True)
    for query, ids, distances in zip(QUERIES[:10], found.ids, found.distances, strict=True):
        expected = brute_force(items, query, metric, p)
        assert ids.tolist() == np.argsort(expected)[:5].tolist()
        assert distances == pytest.approx(expected[ids], rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"preload": True}, {"memory": "16MiB", "direct_io": True}])
def test_recall_is_as_asked_and_costs_less_than_exact_search(folder, options):
    with nearstone.open(folder, **options) as index:
        found = index.search(QUERIES, recall=0.95).ids
        assert index.stats()["queries"] == len(QUERIES)
        assert index.stats()["distances"] < len(QUERIES) * len(ITEMS) / 10
        true = index.search(QUERIES, exact=True).ids
    assert (found[:, :, None] == true[:, None, :]).any(axis=2).mean() >= 0.93


def test_one_query_gives_flat_arrays_and_a_batch_gives_rows(index):
    one, batch = index.search(QUERIES[0], exact=True), index.search(QUERIES[:3], exact=True)
    assert (one.ids.dtype, one.distances.dtype) == (np.uint64, np.float64)
    assert (one.ids.shape, one.counts.tolist()) == ((10,), [10])
    assert type(batch.ids) is np.ndarray
    assert (batch.ids.shape, batch.counts.tolist()) == ((3, 10), [10, 10, 10])
    assert batch.ids[0].tolist() == one.ids.tolist()
    assert index.search(QUERIES[:0], 4).distances.shape == (0, 4)


def test_short_rows_mask_their_padding(index):
    found = index.search(QUERIES[:20], k=1000, probes=1)
    assert found.counts.max() < 1000
    for array in (found.ids, found.distances):
        assert array.shape == (20, 1000)
        assert array.mask.tolist() == (np.arange(1000) >= found.counts[:, None]).tolist()


def test_radius_results_are_flat_with_offsets(index):
    found = index.search(QUERIES[:5], radius=2.5, exact=True)
    expected = [np.flatnonzero(brute_force(ITEMS, query) <= 2.5) for query in QUERIES[:5]]
    assert found.counts.tolist() == [len(ids) for ids in expected] and found.counts.max() > 10
    for ids, wanted in zip(np.split(found.ids, found.offsets[1:-1]), expected, strict=True):
        assert sorted(ids) == wanted.tolist()


def test_like_leaves_the_item_itself_out(index):
    assert (
        hits(index.search(like=7, k=3, exact=True))
        == hits(index.search(ITEMS[7], k=4, exact=True))[1:]
    )
    with refused("not_found"):
        index.search(like=len(ITEMS))


@each_kind
def test_similarity_stands_for_a_cosine_radius(tmp_path, kind):
    with build_items(
        tmp_path, {1: (1, 0), 2: (4, 3), 3: (0, 1)}, metric="cosine", kind=kind
    ) as index:
        assert index.search([2, 0], similarity=0.75).ids.tolist() == [1, 2]


@each_kind
def test_equal_distances_go_by_id(tmp_path, kind):
    with build_items(
        tmp_path, {40: (1, 0), 10: (0, 1), 30: (-1, 0), 20: (0, -1)}, kind=kind
    ) as index:
        assert hits(index.search([0, 0], k=2)) == [(10, 1), (20, 1)]
        assert hits(index.search([0, 0], k=4)) == [(10, 1), (20, 1), (30, 1), (40, 1)]


@each_kind
def test_many_equal_items_load_and_are_found(tmp_path, kind):
    with nearstone.build(
        tmp_path / "index", np.repeat([[4.0], [9.0]], 50_000, axis=0), kind=kind
    ) as index:
        assert hits(index.search([8], k=3, exact=True)) == [(50_000, 1), (50_001, 1), (50_002, 1)]


@each_kind
def test_a_large_offset_costs_no_precision(tmp_path, kind):
    items = {1: (1000006, 1000008), 2: (1000003, 1000004), 3: (1000000, 1000000)}
    with build_items(tmp_path, items, type="float32", kind=kind) as index:
        assert hits(index.search(items[3], k=3)) == [(3, 0), (2, 5), (1, 10)]
        assert index.search([items[3]] * 100, k=3).distances.tolist() == [[0, 5, 10]] * 100


@each_kind
def test_length_never_affects_a_cosine_distance(tmp_path, kind):
    items = {1: (3e25, 4e25), 2: (4e25, -3e25), 3: (-3e25, -4e25)}
    with build_items(tmp_path, items, metric="cosine", type="float32", kind=kind) as index:
        found = index.search([6e25, 8e25], k=3)
    assert found.ids.tolist() == [1, 2, 3]
    assert found.distances == pytest.approx([0, 1, 2], abs=1e-6)


@pytest.mark.parametrize(("metric", "most"), [("cosine", 1e-6), ("angular", 2e-3)])
@each_kind
def test_parallel_vectors_are_never_at_a_negative_distance(tmp_path, metric, most, kind):
    with build_items(tmp_path, {1: [0.7] * 300}, metric=metric, kind=kind) as index:
        [distance] = index.search([0.3] * 300).distances
    assert 0 <= distance <= most and not np.signbit(distance)


def test_dot_keeps_every_sign(tmp_path):
    with build_items(
        tmp_path, {1: (1, 0), 2: (5, 5), 3: (-2, 0), 4: (-1, 3)}, metric="dot"
    ) as index:
        assert hits(index.search([1, 0], k=4)) == [(2, -5), (1, -1), (4, 1), (3, 2)]


@each_kind
def test_fewer_items_than_k_need_no_padding(tmp_path, kind):
    with build_items(tmp_path, {"five": (0, 0), "six": (0, 2)}, kind=kind) as index:
        assert hits(index.search([0, 0], k=10)) == [("five", 0), ("six", 2)]
        assert index.search([[0, 0], [0, 3]], k=10).ids.tolist() == [
            ["five", "six"],
            ["six", "five"],
        ]


@each_kind
def test_an_index_may_be_empty(tmp_path, kind):
    nearstone.build(tmp_path / "index", [], dimensions=2, kind=kind).close()
    with nearstone.open(tmp_path / "index") as index:
        assert len(index) == 0
        assert hits(index.search([1, 2])) == hits(index.search([1, 2], radius=9)) == []
        assert index.search(np.ones((3, 2))).ids.shape == (3, 0)
        assert index.search([1, 2], radius=9, count=True) == 0
        assert index.box([0, 0], [9, 9]).vectors.shape == (0, 2)


@each_kind
def test_a_radius_is_inclusive(tmp_path, kind):
    with build_items(tmp_path, {1: (6, 8), 2: (0, 0), 3: (6, 8.01)}, kind=kind) as index:
        assert hits(index.search([0, 0], radius=10)) == [(2, 0), (1, 10)]
        assert hits(index.search([0, 0], radius=0)) == [(2, 0)]
        assert hits(index.search([0, 0], radius=10, k=1)) == [(2, 0)]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_bad_query_is_named_by_its_row_in_the_whole_batch(index, order):
    queries = np.array(ITEMS[:9000], order=order)
    queries[8500, 2] = np.nan
    with refused("invalid_value", "row 8500", row=8500):
        index.search(queries, k=1, probes=1)
    with refused("invalid_value"):
        index.search(queries[8500])


def test_a_masked_query_is_refused(index):
    with refused("invalid_value", row=1):
        index.search(np.ma.masked_equal(QUERIES[:3], QUERIES[1, 5]))


def test_a_query_of_another_length_is_refused(index):
    with refused("dimension_mismatch", "24"):
        index.search(QUERIES[0, :23])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"k": -1}, "k is -1"), ({"recall": 1.5}, "recall"), ({"like": 1}, "either")],
)
def test_a_wrong_search_is_explained(index, options, cause):
    with refused("invalid_argument", cause):
        index.search(QUERIES[0], **options)


def test_recall_is_measured_for_each_target(index):
    low, high = index.recall(QUERIES, k=5, targets=[0.5, 0.99])
    assert (low["target"], high["target"]) == (0.5, 0.99)
    assert 0.45 < low["recall"] < high["recall"] <= 1


def test_calibration_makes_recall_hold_for_unusual_queries(tmp_path):
    unusual = np.random.default_rng(3).normal(size=(1000, 24))
    nearstone.build(tmp_path / "index", ITEMS).close()
    with refused("invalid_argument", "100"):
        nearstone.calibrate(tmp_path / "index", unusual[:5])
    nearstone.calibrate(tmp_path / "index", unusual[:500].tolist())
    with nearstone.open(tmp_path / "index") as index:
        assert index.recall(unusual[500:], targets=[0.9])[0]["recall"] >= 0.87


@each_kind
def test_dump_writes_to_a_text_file(tmp_path, kind):
    text = io.StringIO()
    with build_items(tmp_path, {"naïve": (1, 2)}, kind=kind) as index:
        assert index.dump(text) is True
    assert "naïve" in text.getvalue()
