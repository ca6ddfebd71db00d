"""Brute-force answers to the first queries, and the check of a contender's against them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Dataset, Vectors, save
from .task import Task

CHECKED_QUERIES = 100
DEPTH = 500
RADIUS_HITS = 30
BOX_HITS = 100
BLOCK = 2**16
Distances = NDArray[np.float64]


def distances(query: Vectors, items: Vectors, cube: bool) -> Distances:
    """Euclidean, or with `cube` Chebyshev: a box is a ball under that metric."""
    total = np.zeros(len(items))
    for column, value in zip(items.T, query.astype(np.float64), strict=True):
        gaps = column - value
        total = np.maximum(total, np.abs(gaps)) if cube else total + gaps * gaps
    return total if cube else np.sqrt(total)


def blocks_of(items: Vectors) -> Iterator[Vectors]:
    return (items[start : start + BLOCK] for start in range(0, len(items), BLOCK))


def nearest(queries: Vectors, blocks: Iterable[Vectors], depth: int, cube: bool) -> Distances:
    """For each query, the distances of its nearest items, in order."""
    best = np.full((len(queries), depth), np.inf)
    for block in blocks:
        columns = np.asfortranarray(block, np.float64)
        for query, row in zip(queries, best, strict=True):
            found = distances(query, columns, cube)
            row[:] = np.sort(np.concatenate([row, found[found < row[-1]]]))[:depth]
    return best


class Truth:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.items, self.queries = dataset, dataset.items(), dataset.queries()

    def nearest(self, cube: bool) -> Distances:
        path = self.dataset.folder / f"{'cube' if cube else 'ball'}-{self.dataset.step}.npy"
        if not path.exists():
            save(path, nearest(self.queries[:CHECKED_QUERIES], blocks_of(self.items), DEPTH, cube))
        return np.asarray(np.load(path))

    def radius_task(self) -> Task:
        return Task("radius", reach=float(np.median(self.nearest(False)[:, RADIUS_HITS - 1])))

    def box_task(self) -> Task:
        return Task("box", reach=float(np.median(self.nearest(True)[:, BOX_HITS - 1])))

    def first_wrong(self, task: Task, answers: Sequence[Any]) -> int | None:
        """Compares distances, so that ties may go either way, and allows for rounding."""
        cube, epsilon = task.kind == "box", float(np.finfo(self.items.dtype).eps)
        for number, (true, ids) in enumerate(zip(self.nearest(cube), answers, strict=False)):
            query = self.queries[number]
            if len(np.unique(ids[(ids >= 0) & (ids < len(self.items))])) < len(ids):
                return number
            found = np.sort(distances(query, self.items[ids], cube))
            if task.kind == "nearest":
                slack = 64 * epsilon * true[task.k - 1]
                whole = len(found) == task.k
            else:
                # The corners of a box are rounded to the items' type.
                slack = epsilon * (64 * task.reach + cube * np.abs(query).max())
                none_left = (true[len(found) :] >= task.reach - slack).all()
                whole = bool(none_left and (found <= task.reach + slack).all())
            if not whole or not np.allclose(found[:DEPTH], true[: len(found)], 0, 2 * slack):
                return number
        return None

    def recall(self, answers: Sequence[Any], exact: Sequence[Any]) -> float:
        """An item tied with the last of the exact answer counts as a hit."""
        shares = []
        for query, ids, true in zip(self.queries, answers, exact, strict=False):
            farthest = distances(query, self.items[true], False).max()
            found = distances(query, self.items[np.unique(ids)], False)
            shares.append(np.count_nonzero(found <= farthest) / len(true))
        return float(np.mean(shares))
