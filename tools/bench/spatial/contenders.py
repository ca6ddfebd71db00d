"""How each spatial contender is built and queried through its fastest documented Python calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from .. import OURS
from ..datasets import Vectors
from .task import Task

LEAF_SIZES = (8, 16, 32, 64)


def unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Call:
    """One way to do a task. Only `run` is timed."""

    run: Callable[[Any], Any]
    ids: Callable[[Any], Sequence[Any]]  # From what `run` returns, the ids for each query.
    argument: Callable[[Vectors], Any] = unchanged  # From a query, or from a batch.
    remark: str = ""


@dataclass
class Tree:
    """One contender's index with one of its `leaf_sizes`."""

    items: Vectors  # Mapped from their file. A tree in memory takes a copy.
    leaf_size: int
    folder: Path
    options: dict[str, Any]  # Further settings, in the library's own words.

    library: ClassVar[str]
    leaf_sizes: ClassVar[tuple[int, ...]] = LEAF_SIZES
    persistent: ClassVar[bool] = False

    def store(self, items: Vectors, threads: int) -> None:
        """Writes the index of a persistent contender to `folder`."""
        raise NotImplementedError

    def calls(self, task: Task) -> list[Call]:
        """The first use opens the index, or builds it in memory."""
        raise NotImplementedError


@dataclass
class Nearstone(Tree):
    handles: dict[int, Any] = field(default_factory=dict)  # By their threads.

    library = "nearstone"
    leaf_sizes = (0,)  # It has no such setting.
    persistent = True

    def store(self, items: Vectors, threads: int) -> None:
        import nearstone

        nearstone.build(self.folder, items, kind="kdtree", threads=threads, **self.options).close()

    def handle(self, threads: int) -> Any:
        import nearstone

        if threads not in self.handles:
            ample = 2**30 + 4 * self.items.nbytes
            index = nearstone.open(self.folder, memory=ample, threads=threads, preload=True)
            self.handles[threads] = index
        return self.handles[threads]

    def calls(self, task: Task) -> list[Call]:
        index = self.handle(task.threads)
        search, box = index.search, index.box
        k, radius, recall = task.k, task.reach, task.recall

        # The arrays are made on demand, so asking for them is part of the timed call.
        def nearest(queries: Vectors) -> Any:
            found = search(queries, k, recall=recall)
            return found, found.ids, found.distances

        def within(queries: Vectors) -> Any:
            found = search(queries, radius=radius)
            return found, found.ids, found.distances

        def inside(corners: tuple[Vectors, Vectors]) -> Any:
            found = box(*corners)
            return found, found.ids

        def ids(result: Any) -> Sequence[Any]:
            found, flat = result[0], np.ma.compressed(result[1])
            return [flat] if task.single else runs_of(flat, found.counts)

        if task.kind == "box":
            return [Call(inside, ids, task.corners)]
        return [Call(nearest if task.kind == "nearest" else within, ids)]


def runs_of(ids: Any, counts: Any) -> list[Any]:
    return np.split(ids, np.cumsum(counts, dtype=np.int64)[:-1])


def second(result: Any) -> Any:
    return result[1]


class Pykdtree(Tree):
    library = "pykdtree.kdtree"

    @cached_property
    def tree(self) -> Any:
        from pykdtree.kdtree import KDTree

        return KDTree(np.array(self.items), self.leaf_size)

    def calls(self, task: Task) -> list[Call]:
        from threadpoolctl import ThreadpoolController

        query, k = self.tree.query, task.k
        openmp = ThreadpoolController().select(user_api="openmp")
        if not openmp.info():
            raise RuntimeError("this build of pykdtree has no OpenMP, so its threads cannot be set")
        openmp.limit(limits=task.threads)
        return [Call(lambda queries: query(queries, k, sqr_dists=True), second, np.atleast_2d)]


class CKdTree(Tree):
    library = "scipy.spatial"

    @cached_property
    def tree(self) -> Any:
        from scipy.spatial import cKDTree

        # Its sliding-midpoint trees answer as fast as its balanced ones, or faster.
        return cKDTree(np.array(self.items), self.leaf_size, balanced_tree=False)

    def calls(self, task: Task) -> list[Call]:
        from scipy.spatial import cKDTree

        tree, query, k, radius, threads = (
            self.tree,
            self.tree.query,
            task.k,
            task.reach,
            task.threads,
        )
        doubles = partial(np.asarray, dtype=np.float64)  # It would convert them in every call.

        def rows(result: Any) -> Any:
            return np.reshape(result[1], (-1, k))

        def ball(queries: Vectors) -> Any:
            return tree.query_ball_point(queries, radius, workers=threads, return_sorted=False)

        def join(queries: Vectors) -> Any:
            pairs = cKDTree(queries).sparse_distance_matrix(tree, radius, output_type="ndarray")
            return pairs, len(queries)

        def group(result: Any) -> list[Any]:
            pairs, count = result
            ids = pairs["j"][np.argsort(pairs["i"])]
            return runs_of(ids, np.bincount(pairs["i"], minlength=count))

        if task.kind == "nearest":
            return [Call(lambda queries: query(queries, k, workers=threads), rows, doubles)]
        return [Call(ball, unchanged, doubles), Call(join, group, doubles, "tree against tree")]


class Nanoflann(Tree):
    library = "pynanoflann"

    @cached_property
    def tree(self) -> Any:
        import pynanoflann

        tree = pynanoflann.KDTree(leaf_size=self.leaf_size)
        tree.fit(np.array(self.items))
        return tree

    def calls(self, task: Task) -> list[Call]:
        nearest, within = self.tree.kneighbors, self.tree.radius_neighbors
        k, radius, threads = task.k, task.reach, task.threads
        if task.kind == "nearest":
            return [Call(lambda queries: nearest(queries, k, threads), second, np.atleast_2d)]
        return [Call(lambda queries: within(queries, radius, n_jobs=threads), second)]


class Rtree(Tree):
    """The leaf size is the capacity of every node."""

    library = "rtree"
    leaf_sizes = (16, 40, 100)
    persistent = True

    def properties(self) -> Any:
        from rtree.index import Property

        dimensions = self.items.shape[1]
        return Property(
            dimension=dimensions,
            leaf_capacity=self.leaf_size,
            index_capacity=self.leaf_size,
            near_minimum_overlap_factor=self.leaf_size // 2,  # It must be below the capacity.
            fill_factor=0.99,
            pagesize=(self.leaf_size + 1) * (16 * dimensions + 12),  # One node fills one page.
        )

    def store(self, items: Vectors, threads: int) -> None:
        from rtree.index import Index

        self.folder.mkdir()
        arrays = (np.arange(len(items)), items, items)
        Index(str(self.folder / "index"), arrays, properties=self.properties()).close()

    @cached_property
    def index(self) -> Any:
        from rtree.index import Index

        properties = self.properties()
        properties.buffering_capacity = len(self.items)  # By default it keeps ten nodes.
        index = Index(str(self.folder / "index"), properties=properties)
        index.count(index.bounds)  # Brings in every node.
        return index

    def calls(self, task: Task) -> list[Call]:
        index, k = self.index, task.k
        if task.single and task.kind == "box":
            return [
                Call(
                    lambda box: list(index.intersection(box)),
                    lambda ids: [ids],
                    lambda centre: np.concatenate(task.corners(centre)).tolist(),
                )
            ]
        if task.single:
            # It also returns those tied with the last.
            return [
                Call(
                    lambda at: list(index.nearest(at, k)), lambda ids: [ids[:k]], np.ndarray.tolist
                )
            ]

        def rows(result: Any) -> list[Any]:
            return runs_of(*result)

        if task.kind == "box":
            return [Call(lambda corners: index.intersection_v(*corners), rows, task.corners)]
        return [Call(lambda at: index.nearest_v(at, at, num_results=k, strict=True), rows)]


IN_MEMORY = ("pykdtree", "cKDTree", "pynanoflann")
ON_DISK = ("rtree",)
CONTENDERS: dict[str, type[Tree]] = {
    OURS: Nearstone,
    "pykdtree": Pykdtree,
    "cKDTree": CKdTree,
    "pynanoflann": Nanoflann,
    "rtree": Rtree,
}
SPLIT_RULES = {
    f"{OURS}, {rule}": rule for rule in ("widest", "median", "mean", "random", "direction")
}


def able(names: Sequence[str], task: Task) -> list[str]:
    """pykdtree has no radius search. One made of bounded k-NN calls is the slowest of all."""
    return [name for name in names if (name, task.kind) != ("pykdtree", "radius")]


def trees_of(name: str, items: Vectors, folder: Path) -> list[Tree]:
    """A contender's tree of each leaf size, or ours with one of `SPLIT_RULES`."""
    rule = SPLIT_RULES.get(name)
    kind, options = (Nearstone, {"split_rule": rule}) if rule else (CONTENDERS[name], {})
    return [kind(items, size, folder / f"{name} {size}", options) for size in kind.leaf_sizes]
