"""Brute-force answers, and recall against them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..datasets import Dataset, save

DEPTH = 100


def distances(metric: str, queries: Any, items: Any) -> NDArray[np.float64]:
    """Every query against every item, in float64. Euclidean distances stay squared."""
    queries, items = np.asarray(queries, np.float64), np.asarray(items, np.float64)
    query_norms, item_norms = (queries**2).sum(axis=1)[:, None], (items**2).sum(axis=1)
    products = queries @ items.T
    if metric == "cosine":
        return np.asarray(1 - products / np.sqrt(query_norms * item_norms))
    return np.asarray(query_norms + item_norms - 2 * products)


class Truth:
    def __init__(self, dataset: Dataset) -> None:
        self.metric, self.items, self.queries = dataset.metric, dataset.items(), dataset.queries()
        path = dataset.folder / "nearest.npy"
        if not path.exists():
            nearest = np.empty((len(self.queries), 0))
            for start in range(0, len(self.items), 10_000):
                block = distances(self.metric, self.queries, self.items[start : start + 10_000])
                nearest = np.partition(np.hstack([nearest, block]), DEPTH - 1)[:, :DEPTH]
            save(path, np.sort(nearest))
        self.nearest = np.load(path)

    def recall(self, answers: Iterable[Any], k: int) -> float:
        """The share of the true k nearest found. An item tied with the k-th counts as a hit."""
        shares = []
        for query, nearest, answer in zip(self.queries, self.nearest, answers, strict=False):
            ids = np.unique(np.ravel(answer).astype(np.int64))
            ids = ids[(ids >= 0) & (ids < len(self.items))]
            found = distances(self.metric, query[None], self.items[ids])
            shares.append(np.count_nonzero(found <= nearest[k - 1] * (1 + 1e-6) + 1e-9) / k)
        return float(np.mean(shares))
