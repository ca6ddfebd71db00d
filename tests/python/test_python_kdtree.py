"""A kdtree's answers are those of brute force, under every metric and split rule."""

import math

import numpy as np
import pytest

import nearstone
from python_support import brute_force, build_items, clustered, each_kind, hits, places, refused

METRICS = [
    *({"metric": name} for name in ["euclidean", "manhattan", "chebyshev", "cosine", "angular"]),
    {"metric": "minkowski", "p": 0.5},
    {"metric": "minkowski", "p": 3},
    {"metric": "haversine"},
]


@pytest.mark.parametrize("rule", ["widest", "median", "mean", "random", "direction"])
@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: " ".join(map(str, metric.values())))
def test_neighbours_radius_and_count_agree_with_brute_force(tmp_path, metric, rule):
    if metric["metric"] == "haversine":
        items, queries = places(3000), np.vstack([places(17, 2), [[90, 0], [-90, 7], [3, 180]]])
    else:
        items, queries = clustered(3000, 3), clustered(20, 3, seed=2)
    true = np.array([brute_force(items, query, **metric) for query in queries])
    radius = np.sort(true, axis=None)[1000:1002].mean()
    with nearstone.build(tmp_path / "index", items, split_rule=rule, **metric) as index:
        nearest, within = index.search(queries, 7), index.search(queries, radius=radius)
        counts = index.search(queries, radius=radius, count=True)
    assert nearest.ids.tolist() == np.argsort(true)[:, :7].tolist()
    assert nearest.distances == pytest.approx(np.sort(true)[:, :7], rel=1e-6, abs=1e-9)
    assert counts.tolist() == within.counts.tolist() == (true <= radius).sum(axis=1).tolist()
    assert within.ids.tolist() == np.argsort(true)[np.sort(true) <= radius].tolist()


def test_recall_makes_a_kdtree_approximate(tmp_path):
    items, queries = np.split(np.random.default_rng(1).normal(size=(30_200, 16)), [30_000])
    nearstone.build(tmp_path / "index", items).close()
    with nearstone.open(tmp_path / "index") as index:
        true, found = index.search(queries).ids, index.search(queries, recall=0.8).ids
    assert 0.77 <= (found[:, :, None] == true[:, None, :]).any(axis=2).mean() < 1


def test_a_kdtree_has_no_buckets_to_probe(tmp_path):
    with build_items(tmp_path, {1: (0, 0)}) as index, refused("invalid_argument", "probes"):
        index.search([0, 0], probes=2)


def test_a_far_outlier_costs_no_precision(tmp_path):
    grid = {20 * x + y: (x, y) for x in range(20) for y in range(20)}
    with build_items(tmp_path, grid | {999: (1e15, 1e15)}) as index:
        found = index.search([5, 5], radius=1)
    assert hits(found) == [(105, 0), (85, 1), (104, 1), (106, 1), (125, 1)]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_distances_neither_underflow_nor_overflow(tmp_path, unit):
    with build_items(tmp_path, {1: (3 * unit, 4 * unit), 2: (6 * unit, 8 * unit)}) as index:
        found = index.search([0, 0], radius=7 * unit)
    assert hits(found) == [(1, pytest.approx(5 * unit, rel=1e-14, abs=0))]


def test_a_distance_beyond_float64_is_infinite(tmp_path):
    with build_items(tmp_path, {1: [1.5e308]}) as index:
        assert hits(index.search([-1.5e308])) == [(1, math.inf)]
        with refused("invalid_value", "real numbers"):
            index.search([10**400])


@each_kind
@pytest.mark.parametrize(
    ("p", "items", "distances"),
    [
        (200, {1: (1000, 1000), 2: (1002, 0)}, [1002, 1003.4717]),
        (0.5, {1: (1, 1), 2: (3, 0)}, [3, 4]),
    ],
)
def test_minkowski_takes_any_positive_p(tmp_path, kind, p, items, distances):
    with build_items(tmp_path, items, metric="minkowski", p=p, kind=kind) as index:
        found = index.search([0, 0], k=2)
    assert found.ids.tolist() == [2, 1]
    assert found.distances == pytest.approx(distances)


@pytest.mark.parametrize("bad", [(90.5, 0), (0, -180.5)])
def test_a_place_off_the_globe_is_refused(tmp_path, bad):
    with refused("invalid_value", "itude", row=1):
        nearstone.build(tmp_path / "index", [(0, 0), bad], metric="haversine")
    with build_items(tmp_path, {1: (0, 0)}, metric="haversine") as index, refused("invalid_value"):
        index.search(bad)
