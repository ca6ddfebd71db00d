"""What the tests of the Python module share."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import nearstone

each_kind = pytest.mark.parametrize("kind", ["lsh", "kdtree"])


def clustered(count, dimensions=24, seed=1):
    """The centres are the same for every seed, so one seed gives items and another queries."""
    centres = np.random.default_rng(0).normal(size=(30, dimensions))
    random = np.random.default_rng(seed)
    noise = random.normal(scale=0.5, size=(count, dimensions))
    return (centres[random.integers(30, size=count)] + noise).astype(np.float32)


def places(count, seed=1):
    """Latitudes and longitudes, evenly over the sphere."""
    random = np.random.default_rng(seed)
    latitudes = np.degrees(np.arcsin(random.uniform(-1, 1, count)))
    return np.column_stack([latitudes, random.uniform(-180, 180, count)])


def brute_force(items, query, metric="euclidean", p=None):
    """The distance from `query` to each item."""
    items, query = items.astype(np.float64), query.astype(np.float64)
    exponents = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf, "minkowski": p}
    if metric in exponents:
        return np.linalg.norm(items - query, exponents[metric], axis=1)
    if metric == "haversine":
        items, query = np.radians(items), np.radians(query)
        north, east = (np.sin((items - query) / 2) ** 2).T
        chord = north + np.cos(items[:, 0]) * np.cos(query[0]) * east
        return 2 * 6371.0088 * np.arcsin(np.sqrt(chord))
    if metric == "dot":
        return -items @ query
    cosines = items @ query / (np.linalg.norm(items, axis=1) * np.linalg.norm(query))
    return 1 - cosines if metric == "cosine" else np.arccos(cosines)


def jaccard(one, other):
    union = len(one | other)
    return (union - len(one & other)) / union if union else 0


def related_sets(count, seed=1):
    """Families of five sets, each of which swaps up to half of its family's 40 tokens."""
    random = np.random.default_rng(seed)
    families = np.random.default_rng(0).integers(10**9, size=(count // 5, 40))
    rows = np.repeat(families, 5, axis=0)
    swapped = random.random(rows.shape) < random.uniform(0, 0.5, (count, 1))
    rows[swapped] = random.integers(10**9, size=swapped.sum())
    return [set(row) for row in rows.tolist()]


def hits(result):
    return list(zip(result.ids.tolist(), result.distances.tolist(), strict=True))


def build_items(folder, items, **options):
    """An index of a dict from id to value."""
    return nearstone.build(folder / "index", items.items(), **options)


@contextmanager
def refused(code, match=None, row=None):
    with pytest.raises(nearstone.Error, match=match) as caught:
        yield
    assert caught.value.code == code
    assert row is None or caught.value.row == row


def run_script(source, *arguments):
    """The output of a new Python process. The time limit only turns a hang into a failure."""
    done = subprocess.run(
        [sys.executable, "-c", source, *arguments], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def contents(index):
    """A dict from id to value, with vectors as lists."""
    return {
        key: value
        for ids, values, _ in index.export()
        for key, value in zip(ids.tolist(), plain(values), strict=True)
    }


def attributes_of(index):
    """A dict from id to the dict of that item's attributes."""
    return {
        key: row
        for ids, _, rows in index.export()
        for key, row in zip(ids.tolist(), rows, strict=True)
    }


def plain(values):
    return values.tolist() if isinstance(values, np.ndarray) else values
