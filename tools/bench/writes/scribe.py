"""Times one contender's writes to a copy of its index, inside its own process."""

from __future__ import annotations

import os
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import Vectors
from ..dense.host import Host
from ..field import Figures
from ..meters import clock_calls
from ..worker import scratch_folder
from .contenders import CONTENDERS, Holdings, Ids, Writer
from .stages import Stages

CHECKED_IDS = 1000  # Of those written, and as many of the others.


@dataclass(frozen=True)
class Job:
    operation: str  # A method of Writer.
    batch: int
    sync: bool
    # Rows are indexed after every call, and deleted ones reclaimed after the last.
    thorough: bool = False


def check(held: Holdings, count: int, due: dict[int, Vectors | None]) -> None:
    """`due` has None for an id that must be absent."""
    if held.count != count:
        raise RuntimeError(f"it holds {held.count:,} items, not {count:,}")
    for key, vector in due.items():
        found = held.vectors.get(key)
        if (found is None) != (vector is None):
            raise RuntimeError(f"id {key} is {'missing' if found is None else 'still there'}")
        if found is not None and vector is not None and not np.allclose(found, vector, 1e-5):
            raise RuntimeError(f"id {key} has the wrong vector")
    if not held.indexed:
        raise RuntimeError("its index does not cover its items")


class Scribe(Host):
    """The calls that a `Worker` forwards."""

    contender: Writer

    def __init__(self, name: str, stages: Stages) -> None:
        super().__init__(name, CONTENDERS[name], stages.sample(), None)
        self.stored, self.newcomers = self.dataset.items(), stages.newcomers()

    def time_writes(self, job: Job, seconds: float) -> Figures:
        """Rows a second, with and without the indexing that follows the writes."""
        order = np.random.default_rng(1).permutation(len(self.stored)).astype(np.uint64)
        ids = order[: len(self.newcomers)]
        if job.operation == "insert":
            ids = np.arange(len(order), len(order) + len(ids), dtype=np.uint64)
        with scratch_folder() as scratch:
            writer = self.copy_to(scratch / "index")
            count, figures = self.write(writer, job, ids, seconds)
            self.check_holdings(writer, job, ids[:count], order[-CHECKED_IDS:])
        return figures

    def copy_to(self, folder: Path) -> Writer:
        shutil.copytree(self.folder, folder)
        os.sync()  # Or a contender's first sync would pay for the copy.
        return replace(self.contender, folder=folder)

    def write(self, writer: Writer, job: Job, ids: Ids, seconds: float) -> tuple[int, Figures]:
        deleting, operation = job.operation == "delete", getattr(writer, job.operation)
        spans = [slice(start, start + job.batch) for start in range(0, len(ids), job.batch)]
        calls = [(writer.keys(ids[span]), self.newcomers[span]) for span in spans]

        def add(call: tuple[Any, Vectors]) -> None:
            operation(*call)
            if job.thorough:
                writer.catch_up()

        writer.open_to_write(job.sync)
        if deleting:
            times = clock_calls(operation, [keys for keys, _ in calls], seconds)
        else:
            times = clock_calls(add, calls, seconds)
        start = time.perf_counter()
        if deleting and job.thorough:
            writer.reclaim()
        elif not deleting and not job.thorough:
            writer.catch_up()
        indexing = time.perf_counter() - start
        writer.close()
        total = times.sum() + time.perf_counter() - start
        count = min(len(times) * job.batch, len(ids))
        return count, {"indexed": float(count / total), "bare": float(count / (total - indexing))}

    def check_holdings(self, writer: Writer, job: Job, written: Ids, others: Ids) -> None:
        others = np.setdiff1d(others, written)
        due: dict[int, Vectors | None] = {key: self.stored[key] for key in others.tolist()}
        for row in np.linspace(0, len(written) - 1, CHECKED_IDS, dtype=int):
            due[int(written[row])] = None if job.operation == "delete" else self.newcomers[row]
        change = {"insert": 1, "replace": 0, "delete": -1}[job.operation] * len(written)
        check(writer.holdings(np.array(list(due), np.uint64)), len(self.stored) + change, due)
