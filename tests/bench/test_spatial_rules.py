"""The spatial suite's arithmetic: its check of answers, its inputs and its verdicts."""

import io

import numpy as np
import pytest

from bench import datasets
from bench.spatial.growth import Cost, judge_pages, thin_boxes
from bench.spatial.host import Host
from bench.spatial.large import as_npy, judge_reads, synthetic
from bench.spatial.task import Task
from bench.spatial.truth import Truth


@pytest.fixture
def grid():
    """Item 30x + y lies at (x, y), and the query on item 310."""
    points = np.indices((30, 30), np.float64).reshape(2, -1).T
    return datasets.Recipe("grid", lambda: (points, points[[310]])).prepare()


@pytest.mark.parametrize(
    ("task", "ids", "right"),
    [
        (Task(k=2), [310, 309], True),
        (Task(k=2), [340, 310], True),
        (Task(k=2), [310, 341], False),
        (Task(k=3), [310, 309, 309], False),
        (Task(k=2), [310, 900], False),
        (Task(k=2), [310], False),
        (Task("radius", reach=1.2), [280, 309, 310, 311, 340], True),
        (Task("radius", reach=1.2), [280, 309, 310, 311], False),
        (Task("radius", reach=1.2), [280, 309, 310, 311, 340, 341], False),
        (Task("box", reach=1.2), [279, 280, 281, 309, 310, 311, 339, 340, 341], True),
        (Task("box", reach=1.2), [280, 309, 310, 311, 340], False),
    ],
)
def test_an_answer_may_differ_from_brute_force_only_in_ties_and_order(grid, task, ids, right):
    assert Truth(grid).first_wrong(task, [np.array(ids)]) == (None if right else 0)


def test_recall_counts_ties_and_ignores_repeats(grid):
    recalls = [Truth(grid).recall([ids], [[310, 309]]) for ids in ([310, 311], [310, 312], [9, 9])]
    assert recalls == [1, 0.5, 0]
    assert Truth(grid).recall([[310, 310]], [[310, 309]]) == 0.5


@pytest.mark.parametrize("peer", ["cKDTree", "pynanoflann"])
def test_each_of_a_peers_calls_finds_all_within_a_radius(grid, tmp_path, peer):
    task, host = Task("radius", reach=9.5, count=1), Host(peer, grid, tmp_path)
    for call in host.trees[0].calls(task):
        (ids,) = call.ids(call.run(call.argument(grid.queries())))
        assert len(ids) == 293 and Truth(grid).first_wrong(task, [np.array(ids)]) is None


def test_a_users_points_keep_their_order_and_precision(tmp_path):
    np.save(tmp_path / "own.npy", 1 + np.arange(1000)[:, None] * 1e-12)
    own = datasets.points_in(tmp_path / "own.npy").prepare()
    items, queries = own.items()[:, 0], own.queries()[:, 0]
    assert (np.diff(items) > 0).all() and (np.diff(queries) < 0).any()
    assert len(np.union1d(items, queries)) == 1000
    assert np.array_equal(own.thinned(300).items()[:, 0], items[::3])


def test_synthetic_points_stream_as_a_npy_file_and_can_be_made_again():
    items = np.arange(200.0).reshape(100, 2)
    points = np.load(io.BytesIO(b"".join(as_npy(synthetic(items, 250), (250, 2)))))
    assert np.array_equal(points, np.vstack(list(synthetic(items, 250))))
    assert len(np.unique(points)) == 500 and np.allclose(points[200:], items[:50], atol=0.1)


def test_a_thin_box_spans_one_axis_and_holds_a_few_points():
    points = np.random.default_rng(1).random((1000, 2))
    lows, highs, hits = thin_boxes(points)
    inside = ((points >= lows[:, None]) & (points <= highs[:, None])).all(axis=2).sum(axis=1)
    assert inside.tolist() == hits == [10] * len(hits)
    assert np.isinf(lows[:2]).tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize(("dimensions", "most"), [(2, 80), (1, 13)])
def test_pages_may_grow_as_their_bound_does_and_no_faster(dimensions, most):
    first = Cost(items=25_600, leaves=256, hits=0, pages=8)
    for pages, met in ((most, True), (most + 1, False)):
        last = Cost(items=2_560_000, leaves=25_600, hits=0, pages=pages)
        assert judge_pages("", dimensions, first, last).met is met


@pytest.mark.parametrize("count", ["pages", "calls", "disk"])
def test_cold_reads_are_judged_by_the_highest_count(count):
    means = {"pages": 5, "calls": 5, "disk": 5}
    assert judge_reads("", means).met
    assert not judge_reads("", means | {count: 5.1}).met
