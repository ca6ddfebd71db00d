"""Counts what searches read from an index that starts cold, inside a process of its own."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Vectors
from ..meters import device_reads, proc_field
from .task import K

Totals = dict[str, float]


class Reader:
    """The calls that a `Worker` forwards."""

    def __init__(self, folder: Path, memory: str = "1GiB") -> None:
        self.folder, self.memory = folder, memory

    def open(self) -> Any:
        import nearstone

        index = nearstone.open(self.folder, memory=self.memory, threads=1, direct_io=True)
        if not index.info()["direct_io"]:
            raise RuntimeError(f"{self.folder} refuses direct I/O; set XDG_CACHE_HOME elsewhere")
        return index

    def kernel_counts(self) -> Totals:
        return {
            "calls": proc_field("io", "syscr"),
            "disk": device_reads(self.folder),
            "bytes": proc_field("io", "read_bytes"),
        }

    @contextmanager
    def adding_to(self, totals: Totals) -> Iterator[None]:
        # Looking at the counts takes read calls too.
        earlier, before = self.kernel_counts(), self.kernel_counts()
        before["calls"] += before["calls"] - earlier["calls"]
        start = time.perf_counter()
        yield
        totals["seconds"] += time.perf_counter() - start
        for name, count in self.kernel_counts().items():
            totals[name] += count - before[name]

    def nearest(self, handles: list[Vectors]) -> tuple[Totals, Totals]:
        """Each matrix of queries gets a new handle. The means are for an opening and a query."""
        opening: Totals = defaultdict(float)
        searching: Totals = defaultdict(float)
        for queries in handles:
            with self.adding_to(opening):
                index = self.open()
            with index:
                at_first = index.stats()["pages_read"]
                with self.adding_to(searching):
                    for query in queries:
                        index.search(query, K)
                opening["pages"] += at_first
                searching["pages"] += index.stats()["pages_read"] - at_first
        return means(opening, len(handles)), means(searching, sum(map(len, handles)))

    def distances(self, queries: Vectors) -> Any:
        with self.open() as index:
            return np.array(index.search(queries, K).distances)

    def boxes(self, lows: Vectors, highs: Vectors) -> tuple[list[int], list[int], int]:
        """The hits and pages of each box on a new handle, opening included; and the leaves."""
        hits, pages = [], []
        for low, high in zip(lows, highs, strict=True):
            with self.open() as index:
                hits.append(len(index.box(low, high).ids))
                pages.append(index.stats()["pages_read"])
                leaves = index.info()["leaves"]
        return hits, pages, leaves


def means(totals: Totals, count: int) -> Totals:
    return {name: total / count for name, total in totals.items()}
