"""Brute-force answers under every metric, and recall against them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .datasets import QUERY_COUNT, Dataset, save

DEPTH = 100
BLOCK = 10_000
Distances = NDArray[np.float64]


def jaccard(shared: Any, summed_sizes: Any) -> Distances:
    union = np.asarray(summed_sizes - shared)
    return np.asarray((union - shared) / np.where(union, union, 1))


def distances(metric: str, queries: Any, items: Any, p: float | None = None) -> Distances:
    """Every query against every item, in float64."""
    if metric in ("hamming", "jaccard"):
        queries, items = np.unpackbits(queries, axis=1), np.unpackbits(items, axis=1)
    queries, items = np.asarray(queries, np.float64), np.asarray(items, np.float64)
    if metric in ("manhattan", "chebyshev", "minkowski", "weighted_jaccard"):
        return coordinate_distances(metric, queries, items, p or 1)
    query_norms, item_norms = (queries**2).sum(axis=1)[:, None], (items**2).sum(axis=1)
    products = queries @ items.T
    if metric in ("cosine", "angular"):
        cosines = np.clip(products / np.sqrt(query_norms * item_norms), -1, 1)
        return np.asarray(1 - cosines if metric == "cosine" else np.arccos(cosines))
    if metric == "dot":
        return np.asarray(-products)
    if metric == "jaccard":
        return jaccard(products, query_norms + item_norms)
    squares = np.maximum(query_norms + item_norms - 2 * products, 0)
    return np.asarray(squares if metric == "hamming" else np.sqrt(squares))


def coordinate_distances(metric: str, queries: Any, items: Any, p: float) -> Distances:
    from scipy.spatial.distance import cdist

    if p != 1:
        # cdist calls pow() for each coordinate, which takes many times as long.
        parts = np.array_split(items, len(items) // 500 + 1)
        sums = [[(np.abs(part - query) ** p).sum(axis=1) for query in queries] for part in parts]
        return np.asarray(np.hstack(sums) ** (1 / p))
    gaps = cdist(queries, items, "chebyshev" if metric == "chebyshev" else "cityblock")
    if metric != "weighted_jaccard":
        return np.asarray(gaps)
    totals = queries.sum(axis=1)[:, None] + items.sum(axis=1)
    return jaccard((totals - gaps) / 2, totals)


def widened(bound: Any) -> Any:
    """A bound is inclusive, also for a distance that was rounded another way."""
    return bound + abs(bound) * 5e-7 + 1e-9


class Truth:
    """For the first `most` queries, or with `stored` for so many items, each without itself."""

    def __init__(self, dataset: Dataset, most: int = QUERY_COUNT, stored: bool = False) -> None:
        self.dataset = dataset
        self.items, queries = self.load()
        count = self.items.shape[0]
        self.sample = np.sort(np.random.default_rng(1).permutation(count)[:most])
        self.stored, self.queries = stored, self.items[self.sample] if stored else queries[:most]
        self.query_count: int = self.queries.shape[0]

    def load(self) -> tuple[Any, Any]:
        return np.asarray(self.dataset.items()), self.dataset.queries()

    def measure(self, rows: slice, ids: NDArray[Any]) -> Distances:
        return distances(self.dataset.metric, self.queries[rows], self.items[ids], self.dataset.p)

    def between(self, rows: slice, ids: NDArray[Any]) -> Distances:
        found = self.measure(rows, ids)
        return np.where(self.sample[rows, None] == ids, np.inf, found) if self.stored else found

    def blocks(self) -> Iterator[Distances]:
        ids = np.arange(self.items.shape[0])
        return (self.between(slice(None), ids[start : start + BLOCK]) for start in ids[::BLOCK])

    def cached(self, what: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        data, probes = self.dataset, "stored" if self.stored else "queries"
        name = f"{data.metric}{data.p or ''}-{self.items.shape[0]}-{self.query_count}-{probes}"
        if not (path := data.folder / f"{name}-{what}.npy").exists():
            save(path, compute())
        return np.asarray(np.load(path))

    @cached_property
    def nearest(self) -> Distances:
        def compute() -> Distances:
            nearest = np.empty((self.query_count, 0))
            for block in self.blocks():
                nearest = np.partition(np.hstack([nearest, block]), DEPTH - 1)[:, :DEPTH]
            return np.sort(nearest)

        return self.cached("nearest", compute)

    def radius(self, hits: int, share: float = 0.5) -> float:
        """The least within which that share of the queries has so many items."""
        return float(np.quantile(self.nearest[:, hits - 1], share, method="higher"))

    def counts(self, radius: float) -> NDArray[Any]:
        def compute() -> NDArray[Any]:
            return np.asarray(sum((b <= widened(radius)).sum(axis=1) for b in self.blocks()))

        return self.cached(f"within-{radius:.9g}", compute)

    def of_answer(self, query: int, answer: Any) -> Distances:
        """The true distances, without repeats and padding."""
        ids = np.unique(np.ravel(answer).astype(np.int64))
        ids = ids[(ids >= 0) & (ids < self.items.shape[0])]
        return np.asarray(self.between(slice(query, query + 1), ids)[0])

    def recall(self, answers: Iterable[Any], k: int, radius: float | None = None) -> float:
        """The average share found of the k nearest, or else of all within `radius`.

        An item tied with the k-th counts as a hit. Queries with nothing to find do not count.
        """
        bounds, due = self.nearest[:, k - 1], np.full(self.query_count, k)
        if radius is not None:
            bounds, due = np.full(self.query_count, radius), self.counts(radius)
        shares = [
            np.count_nonzero(self.of_answer(query, answer) <= widened(bounds[query])) / due[query]
            for query, answer in enumerate(answers)
            if due[query]
        ]
        return float(np.mean(shares or 1))

    def false_hits(self, answers: Iterable[tuple[Any, Any]], radius: float | None) -> int:
        """Hits that are repeated, unknown, too far, or not at the distance given with them."""
        false, bound = 0, np.inf if radius is None else widened(radius) + 1e-6
        for query, (ids, given) in enumerate(answers):
            true = self.of_answer(query, ids)
            stated = np.asarray(given)[np.unique(ids, return_index=True)[1]][: len(true)]
            sound = np.isclose(stated, true, rtol=1e-5, atol=1e-6) & (true <= bound)
            false += len(ids) - int(np.count_nonzero(sound))
        return false
