"""Brute-force answers among the items that each query's filter keeps."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dense.contender import K
from ..sets.corpus import Corpus
from ..sets.truth import TextTruth
from ..truth import BLOCK, Distances, Truth
from .cases import CASES, Case, Workload

QUERIES_AT_ONCE = 50


@lru_cache(maxsize=1)
def unfiltered(workload: Workload) -> Truth:
    kind = TextTruth if isinstance(workload.dataset, Corpus) else Truth
    return kind(workload.dataset, len(workload.queries))


class FilteredTruth(Truth):
    """An item that a filter does not keep is infinitely far.

    With `repeated`, every query has the filter of the first.
    """

    def __init__(self, workload: Workload, case: Case, repeated: bool = False) -> None:
        self.workload, self.case, self.repeated = workload, case, repeated
        self.plain = unfiltered(workload)
        super().__init__(workload.dataset, len(workload.queries))
        self.values, self.bounds = workload.attributes[case.attribute], workload.bounds(case)
        if repeated:
            self.bounds[:] = self.bounds[0]

    def load(self) -> tuple[Any, Any]:
        return self.plain.items, self.plain.queries

    def measure(self, rows: slice, ids: NDArray[Any]) -> Distances:
        return self.plain.measure(rows, ids)

    def keeps(self, rows: slice, ids: Any) -> NDArray[np.bool_]:
        values, bounds = self.values[ids], self.bounds[rows]
        return np.asarray((values >= bounds[:, :1]) & (values < bounds[:, 1:]))

    def between(self, rows: slice, ids: NDArray[Any]) -> Distances:
        return np.where(self.keeps(rows, ids), self.measure(rows, ids), np.inf)

    def faulty_answers(self, answers: Iterable[Any]) -> int:
        """Every filter keeps K items or more, so an answer must have K of them, and no other."""
        return sum(
            not len(answer) == np.isfinite(self.of_answer(query, answer)).sum() == K
            for query, answer in enumerate(answers)
        )

    @cached_property
    def nearest(self) -> Distances:
        of_all = self.cached("filtered", self.nearest_in_every_case)
        return np.asarray(of_all[2 * CASES.index(self.case) + self.repeated])

    def nearest_in_every_case(self) -> Distances:
        """All at once, since the distances cost more than choosing among them."""
        truths = [
            FilteredTruth(self.workload, case, one) for case in CASES for one in (False, True)
        ]
        nearest, ids = np.empty((len(truths), self.query_count, K)), np.arange(self.workload.count)
        for start in range(0, self.query_count, QUERIES_AT_ONCE):
            rows = slice(start, start + QUERIES_AT_ONCE)
            found = np.hstack([self.measure(rows, ids[at : at + BLOCK]) for at in ids[::BLOCK]])
            for truth, lists in zip(truths, nearest, strict=True):
                for query, distances in enumerate(found, start):
                    if query == start or not truth.repeated:
                        kept = np.flatnonzero(truth.keeps(slice(query, query + 1), slice(None)))
                    lists[query] = np.partition(distances[kept], K - 1)[:K]
        return np.sort(nearest)
