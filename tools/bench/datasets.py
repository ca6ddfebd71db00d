"""Keeps data sets in the cache, and takes in users' own files."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files import replacing

Vectors = NDArray[Any]  # Floating-point numbers, or bits packed in bytes.
Split = tuple[Vectors, Vectors]  # Items and queries.

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "nearstone"
QUERY_COUNT = 2000
POINT_QUERY_COUNT = 100_000
LEAST_ITEMS = 1000
KDTREE_DIMENSIONS = 16  # Up to here nearstone takes a kdtree.
HDF5_METRICS = {"euclidean": "euclidean", "angular": "cosine"}


@dataclass(frozen=True)
class Dataset:
    """Stored items and queries that are not among them, as `.npy` files in one folder."""

    name: str
    metric: str
    step: int = 1  # Only every so many-th item counts.
    p: float | None = None  # Of minkowski.

    @property
    def folder(self) -> Path:
        return CACHE / "data" / self.name

    def items(self) -> Vectors:
        vectors: Vectors = np.load(self.folder / "items.npy", mmap_mode="r")
        return vectors[:: self.step]

    def raw_bytes(self) -> int:
        return self.items().nbytes

    def queries(self) -> Vectors:
        vectors: Vectors = np.load(self.folder / "queries.npy")
        return vectors

    def values(self) -> Any:
        """The items, as an index takes them."""
        return np.array(self.items())

    def query_values(self) -> Any:
        return self.queries()

    def has_points(self) -> bool:
        return self.items().dtype.kind == "f" and not self.has_long_vectors()

    def has_long_vectors(self) -> bool:
        return self.items().dtype.kind == "f" and self.items().shape[1] > KDTREE_DIMENSIONS

    def extent(self) -> str:
        count, width = self.items().shape
        return f"{count:,} × {f'{8 * width} bits' if self.items().dtype == np.uint8 else width}"

    def thinned(self, about: int) -> Dataset:
        """With about so many of the items, if it has more."""
        return replace(self, step=self.step * max(round(len(self.items()) / about), 1))


@dataclass(frozen=True)
class Recipe:
    name: str
    make: Callable[[], Split]
    metric: str = "euclidean"

    def prepare(self) -> Dataset:
        """Makes the data set on first use."""
        dataset = Dataset(self.name, self.metric)
        if not (dataset.folder / "queries.npy").exists():
            items, queries = self.make()
            save(dataset.folder / "items.npy", items)
            save(dataset.folder / "queries.npy", queries)
        return dataset


def draw_rows(count: int, queries: int, most: int | None) -> tuple[NDArray[Any], NDArray[Any]]:
    order, queries = np.random.default_rng(1).permutation(count), min(queries, count // 10)
    return order[queries:][:most], order[:queries]


def hold_out(vectors: Vectors, most: int | None = None) -> Split:
    """Shuffles, then splits off the queries."""
    items, queries = draw_rows(len(vectors), QUERY_COUNT, most)
    return vectors[items], vectors[queries]


def hold_out_points(points: Vectors, most: int | None = None) -> Split:
    """The items keep their order: a tree that points into the array is slower on a shuffled one."""
    items, queries = draw_rows(len(points), POINT_QUERY_COUNT, most)
    return points[np.sort(items)], points[queries]


def vectors_in(path: Path, metric: str | None = None) -> Recipe:
    """A user's `.npy` matrix, or an ann-benchmarks HDF5 file, as float32."""
    metric = metric or metric_of(path)
    return Recipe(cached_name(path, metric), partial(read_vectors, path), metric)


def points_in(path: Path) -> Recipe:
    """A user's `.npy` matrix, as float32 if that holds its type and else as float64."""

    def read() -> Split:
        array = np.load(path)
        return hold_out_points(checked(array, LEAST_ITEMS, np.result_type(array, np.float32)))

    if path.suffix != ".npy":
        raise ValueError("expected a .npy matrix")
    return Recipe(cached_name(path, "points"), read)


def codes_in(path: Path) -> Recipe:
    """A user's `.npy` matrix of bits, packed in uint8."""

    def read() -> Split:
        if (array := np.load(path)).dtype != np.uint8:
            raise ValueError(f"expected bits packed in uint8, not {array.dtype}")
        return hold_out(checked(array, LEAST_ITEMS, np.uint8))

    return Recipe(cached_name(path, "hamming"), read, "hamming")


def cached_name(path: Path, use: str) -> str:
    return f"{path.stem}-{use}-{path.stat().st_mtime_ns}"


def read_vectors(path: Path) -> Split:
    if path.suffix == ".npy":
        return hold_out(checked(np.load(path), LEAST_ITEMS))
    import h5py

    with h5py.File(path) as file:
        return checked(file["train"][:], LEAST_ITEMS), checked(file["test"][:QUERY_COUNT], 1)


def checked(array: NDArray[Any], least_rows: int, dtype: Any = np.float32) -> Vectors:
    if array.ndim != 2 or len(array) < least_rows:
        raise ValueError(f"expected a matrix of {least_rows:,} rows or more, not {array.shape}")
    vectors: Vectors = array.astype(dtype)
    if len(faulty := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise ValueError(f"row {faulty[0]} (counting from 0) holds a value that is not finite")
    return vectors


def metric_of(path: Path) -> str:
    """An ann-benchmarks file names its own."""
    if path.suffix == ".npy":
        return "euclidean"
    import h5py

    with h5py.File(path) as file:
        distance = file.attrs["distance"]
    if distance not in HDF5_METRICS:
        raise ValueError(f"its distance is {distance}, not one of {', '.join(HDF5_METRICS)}")
    return HDF5_METRICS[distance]


def save(path: Path, array: NDArray[Any]) -> None:
    with replacing(path) as draft:
        np.save(draft, np.ascontiguousarray(array))
