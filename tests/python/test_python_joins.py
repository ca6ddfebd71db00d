"""`join` and `dedup`, and the options of the classic families."""

import numpy as np
import pytest

import nearstone
from python_support import brute_force, build_items, clustered, each_kind, refused, run_script

ITEMS, OTHERS = clustered(300, 4), clustered(100, 4, seed=2)


def rows(result):
    names = ("left", "right") if isinstance(result, nearstone.Pairs) else ("ids", "kept")
    columns = [getattr(result, name).tolist() for name in (*names, "distances")]
    return list(zip(*columns, strict=True))


def streamed(call, **options):
    parts = []
    assert call(receive=parts.append, **options) is None
    return sorted(row for part in parts for row in rows(part))


def distances_between(left, right):
    return np.array([brute_force(right, row) for row in left])


@pytest.fixture
def other(tmp_path):
    names = [f"{row:03}" for row in range(len(OTHERS))]
    with nearstone.build(tmp_path / "other", OTHERS, ids=names) as index:
        yield index


@each_kind
def test_a_join_by_radius_gives_each_pair_once_in_order(tmp_path, kind):
    true = distances_between(ITEMS, ITEMS)
    expected = sorted((a, true[a, b], b) for a, b in np.argwhere(np.triu(true <= 0.6, 1)))
    with nearstone.build(tmp_path / "index", ITEMS, kind=kind) as index:
        pairs = index.join(radius=0.6)
        assert streamed(index.join, radius=0.6) == sorted(rows(pairs))
    assert (pairs.left.dtype, pairs.right.dtype, len(pairs)) == (
        np.uint64,
        np.uint64,
        len(expected),
    )
    assert rows(pairs) == [(a, b, pytest.approx(distance, 1e-5)) for a, distance, b in expected]


@each_kind
def test_a_join_by_k_gives_each_item_its_neighbours(tmp_path, kind, other):
    with nearstone.build(tmp_path / "index", ITEMS, kind=kind) as index:
        within, across = index.join(k=2), index.join(other, k=2)
        assert streamed(index.join, other=other, k=2) == sorted(rows(across))
    assert within.left.tolist() == across.left.tolist() == np.repeat(range(300), 2).tolist()
    assert (
        within.right.tolist() == distances_between(ITEMS, ITEMS).argsort()[:, 1:3].ravel().tolist()
    )
    nearest = distances_between(ITEMS, OTHERS).argsort()[:, :2]
    assert across.right.tolist() == [f"{row:03}" for row in nearest.ravel()]


@each_kind
def test_equal_items_pair_with_each_other_and_never_with_themselves(tmp_path, kind):
    with build_items(tmp_path, {1: (2, 2), 2: (2, 2), 3: (2, 2), 4: (9, 9)}, kind=kind) as index:
        assert rows(index.join(radius=0.5)) == [(1, 2, 0), (1, 3, 0), (2, 3, 0)]


@pytest.mark.parametrize("radius", [0.1, 0.2])
def test_a_join_of_sets_finds_the_planted_pairs(tmp_path, radius):
    sets = [
        range(start, start + 50) for pair in range(1500) for start in (100 * pair, 100 * pair + 2)
    ]
    with nearstone.build(tmp_path / "index", sets, type="set") as index:
        pairs = index.join(radius=radius)
    assert (pairs.left % 2 == 0).all() and (pairs.right == pairs.left + 1).all()
    assert pairs.distances == pytest.approx(4 / 52)
    assert 0.94 * 1500 <= len(set(pairs.left)) == len(pairs)


@each_kind
def test_no_chain_of_small_steps_drops_a_unique_item(tmp_path, kind):
    with build_items(tmp_path, {"a": [0], "b": [1], "c": [2], "d": [2.5]}, kind=kind) as index:
        expected = [("b", "a", 1), ("d", "c", 0.5)]
        assert rows(index.dedup(radius=1)) == streamed(index.dedup, radius=1) == expected
        assert len(index) == 4


def test_dedup_against_another_index_names_the_nearest_there(tmp_path, other):
    true = distances_between(ITEMS, OTHERS)
    expected = [
        (row, f"{near.argmin():03}", pytest.approx(near.min(), 1e-5))
        for row, near in enumerate(true)
        if near.min() <= 0.6
    ]
    with nearstone.build(tmp_path / "index", ITEMS) as index:
        assert rows(index.dedup(radius=0.6, against=other)) == expected
        assert streamed(index.dedup, radius=0.6, against=other) == expected


def test_many_equal_texts_cost_a_row_each(tmp_path):
    with nearstone.build(tmp_path / "index", ["the same old story"] * 100_000) as index:
        duplicates = index.dedup(similarity=0.9)
    assert duplicates.ids.tolist() == list(range(1, 100_000))
    assert not duplicates.kept.any() and not duplicates.distances.any()


def test_an_empty_index_has_no_pairs(tmp_path):
    with nearstone.build(tmp_path / "index", [], type="set") as index:
        assert rows(index.join(k=1)) == rows(index.dedup(radius=0.5)) == []
        assert repr(index.join(k=1)).startswith("Pairs(left=array([]")


def test_a_wrong_call_is_explained(tmp_path, other):
    with nearstone.build(tmp_path / "index", ITEMS, metric="cosine") as index:
        for call in (index.join, index.dedup):
            with refused("invalid_argument", "radius"):
                call()
        with refused("invalid_argument", "cosine"):
            index.join(other, k=1)
        other.close()
        with refused("invalid_argument", "closed"):
            index.dedup(radius=1, against=other)
        with pytest.raises(TypeError):
            index.join(str(tmp_path / "other"), k=1)


@pytest.mark.parametrize("name", ["join", "dedup"])
def test_a_receiver_or_progress_can_stop_the_call(tmp_path, name):
    with nearstone.build(tmp_path / "index", clustered(20_000, 4)) as index:
        with pytest.raises(ZeroDivisionError):
            getattr(index, name)(radius=0.1, receive=lambda _: 1 / 0)
        with refused("cancelled"):
            getattr(index, name)(radius=0.1, progress=lambda *_: False)


def test_a_join_stops_at_ctrl_c(tmp_path):
    nearstone.build(tmp_path / "index", ["the same old story"] * 100_000).close()
    script = """
import signal, sys, nearstone
index = nearstone.open(sys.argv[1])
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    index.join(radius=0, receive=len)  # Five billion pairs.
except KeyboardInterrupt:
    print(index.get(5))
"""
    assert run_script(script, tmp_path / "index") == "the same old story"


@pytest.mark.parametrize(
    "options",
    [
        {"family": "hyperplane", "metric": "cosine", "tables": 12, "hashes": 9},
        {"family": "pstable", "metric": "euclidean", "tables": 10, "hashes": 5, "bin_width": 8.5},
    ],
)
def test_a_classic_family_keeps_its_overrides_and_its_recall(tmp_path, options):
    items, queries = clustered(3000), clustered(100, seed=2)
    true = [brute_force(items, query, options["metric"]).argsort()[:10] for query in queries]
    with nearstone.build(tmp_path / "index", items, **options) as index:
        assert index.info().items() >= options.items()
        found = index.search(queries, recall=0.9).ids
    assert np.mean([np.isin(*pair).mean() for pair in zip(true, found, strict=True)]) >= 0.89
