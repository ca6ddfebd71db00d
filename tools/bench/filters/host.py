"""Builds, opens and times one contender under filters, inside its own process."""

from __future__ import annotations

import time
from itertools import count, repeat
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Dataset
from ..dense.contender import Entry
from ..dense.host import PASS_SECONDS, Host
from ..field import Figures
from ..meters import clock_calls, latency
from .cases import Case, Workload
from .contenders import Filtering


class FilterHost(Host):
    """The calls that a `Worker` forwards. Searches are under the filters that were last chosen."""

    contender: Filtering

    def __init__(self, name: str, entry: Entry, dataset: Dataset) -> None:
        super().__init__(name, entry, dataset, None)
        self.workload, self.serials = Workload(dataset), count()

    def build_in(self, folder: Path) -> Figures:
        self.contender.attributes = self.workload.attributes
        return super().build_in(folder)

    def choose(self, case: Case, repeated: bool = False) -> None:
        self.case, self.repeated, self.bounds = case, repeated, self.workload.bounds(case).tolist()

    def requests(self) -> list[tuple[Any, Any]]:
        """Unless one is to be repeated, their filters have never been seen."""
        where, queries = self.contender.where, self.workload.queries
        if self.repeated:
            low, high = self.bounds[0]
            one = where(self.case, low, high, None)
            return [(query, one) for query in queries]
        return [
            (query, where(self.case, low, high, next(self.serials)))
            for query, (low, high) in zip(queries, self.bounds, strict=True)
        ]

    def answers(self, effort: int, variant: int, count: int) -> list[list[int]]:
        return self.answers_to(self.requests()[:count], effort, variant)

    def time_single(self, effort: int, variant: int, seconds: float = PASS_SECONDS) -> Figures:
        """`work` is the processor's time for a query, which a busy machine hardly changes."""
        search, times, work = self.contender.single(effort, variant), np.empty(0), 0.0
        search(self.requests()[-1])  # This may load an index, or find matches that are reused.
        while times.sum() < seconds:
            requests, start = self.requests(), time.process_time()
            times = np.append(times, clock_calls(search, requests, seconds - times.sum()))
            work += time.process_time() - start
        return latency(times) | {"work": work / len(times)}

    def time_batch(
        self, effort: int, variant: int, count: int, seconds: float = PASS_SECONDS
    ) -> float:
        search, queries = self.contender.batch(effort, variant), self.workload.queries[:count]
        request = (queries, self.requests()[0][1])
        return float(len(queries) / clock_calls(search, repeat(request), seconds).mean())
