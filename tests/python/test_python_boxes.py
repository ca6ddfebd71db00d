"""What `box` finds, and what it refuses."""

import numpy as np
import pytest

import nearstone
from python_support import build_items, clustered, each_kind, places, refused


@each_kind
@pytest.mark.parametrize("dimensions", [1, 3])
def test_boxes_agree_with_brute_force(tmp_path, kind, dimensions):
    items, centres = clustered(5000, dimensions), clustered(30, dimensions, seed=2)
    low, high = centres - 0.4, centres + 0.4
    low[::3, 0], high[::4, -1] = -np.inf, np.inf
    inside = ((low[:, None] <= items) & (items <= high[:, None])).all(axis=2)
    with nearstone.build(tmp_path / "index", items, kind=kind) as index:
        found, counts = index.box(low, high), index.box(low, high, count=True)
        one, count = index.box(low[1], high[1]), index.box(low[1], high[1], count=True)
    assert found.ids.tolist() == np.nonzero(inside)[1].tolist()
    assert found.vectors.dtype == np.float64 and np.array_equal(found.vectors, items[found.ids])
    assert counts.dtype == found.counts.dtype == np.int64
    assert counts.tolist() == found.counts.tolist() == inside.sum(axis=1).tolist()
    assert found.offsets.tolist() == [0, *np.cumsum(counts)]
    assert np.array_equal(one.vectors, items[inside[1]])
    assert type(count) is int and [count] == one.counts.tolist() == [counts[1]]


@each_kind
def test_a_box_is_inclusive(tmp_path, kind):
    items = {"1": (2, 2), "2": (4, 3), "3": (4, 6), "4": (4.001, 3)}
    with build_items(tmp_path, items, kind=kind) as index:
        assert index.box((2, 2), (4, 6)).ids.tolist() == ["1", "2", "3"]
        assert index.box(min=(4, 3), max=(4, 3)).ids.tolist() == ["2"]


def test_a_box_may_cross_the_antimeridian(tmp_path):
    items = places(3000)
    latitudes, longitudes = items.T
    inside = (abs(latitudes) <= 20) & ((longitudes >= 170) | (longitudes <= -160))
    with nearstone.build(tmp_path / "index", items, metric="haversine") as index:
        assert index.box([-20, 170], [20, -160]).ids.tolist() == np.flatnonzero(inside).tolist()


@pytest.mark.parametrize(
    ("low", "high", "code"),
    [
        ([1, 1], [0, 2], "invalid_argument"),
        ([0, np.nan], [1, 1], "invalid_value"),
        ([0, 0], [1, 1, 1], "dimension_mismatch"),
        ([0, 0], [[1, 1]], "invalid_argument"),
        ([[0, 0]] * 2, [[1, 1]], "invalid_argument"),
    ],
)
@pytest.mark.parametrize("how", [{}, {"count": True}, {"receive": print}])
def test_what_is_no_box_is_refused(tmp_path, low, high, code, how):
    with build_items(tmp_path, {1: (0, 0)}) as index, refused(code, r"^(?!row \d)"):
        index.box(low, high, **how)


def test_a_bad_box_in_a_batch_is_named_by_its_row(tmp_path):
    with build_items(tmp_path, {1: (0, 0)}) as index, refused("invalid_value", row=1):
        index.box([[0, 0], [0, np.nan]], np.ones((2, 2)))
