"""Builds, opens and times one dense contender, inside its own process."""

from __future__ import annotations

import re
import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import CACHE, QUERY_COUNT, Dataset, Vectors
from ..files import write_json
from ..meters import MemoryWatch, clock_calls, device_reads, latency, measure_build, proc_field
from ..worker import release_of, scratch_folder
from .contender import Entry

PASS_SECONDS = 0.5
LEAST_QUERIES = 100
# A few queries in dense spots take most of a radius search's time, so all contenders are timed on
# the same ones, unless that takes so many times a pass's seconds.
RADIUS_QUERIES, OVERTIME = 500, 4


class Host:
    """The calls that a `Worker` forwards."""

    def __init__(self, name: str, entry: Entry, dataset: Dataset, radius: float | None) -> None:
        self.dataset, self.queries = dataset, dataset.queries()
        self.folder = index_folder(entry.index or name, dataset)
        self.contender = entry.on(self.folder, dataset, radius)
        self.stored_sample = np.array(
            dataset.items()[:: max(len(dataset.items()) // QUERY_COUNT, 1)]
        )
        self.on_disk = False

    def memory_growth(self) -> int:
        return self.watch.growth()

    def build(self) -> dict[str, float]:
        """Builds the cached index anew. Its report is written last, and marks it as whole."""
        build_report_path(self.folder).unlink(missing_ok=True)
        for stale in self.folder.parent.glob(f"{self.folder.name}.*sweep.json"):
            stale.unlink()
        report = self.build_in(self.folder)
        write_json(build_report_path(self.folder), report)
        return report

    def time_build(self) -> dict[str, float]:
        """Builds a copy that is thrown away, so the cached index and its sweep stay valid."""
        with scratch_folder() as scratch:
            return self.build_in(scratch / "index")

    def build_in(self, folder: Path) -> dict[str, float]:
        items, contender = np.array(self.dataset.items()), replace(self.contender, folder=folder)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(parents=True, exist_ok=True)
        contender.load_library()
        return measure_build(lambda: contender.build(items), folder)

    def open(self, memory: int | None) -> None:
        """`memory` is set in disk mode only."""
        self.on_disk = memory is not None
        self.contender.load_library()
        self.watch = MemoryWatch()
        self.contender.open(memory)

    def version(self) -> str:
        return release_of(self.contender.library)

    def answers(self, effort: int, variant: int, count: int) -> list[list[int]]:
        return self.answers_to(self.queries[:count], effort, variant)

    def answers_to(self, queries: Iterable[Any], effort: int, variant: int) -> list[list[int]]:
        search, answers = self.contender.single(effort, variant), []
        end = time.process_time() + self.contender.patience
        for query in queries:
            answers.append(np.ravel(self.contender.ids(search(query))).tolist())
            if len(answers) >= LEAST_QUERIES and time.process_time() > end:
                break
        return answers

    def warm_up(self, effort: int, variant: int, seconds: float) -> None:
        """Fills caches by searching for stored items, so the timed queries are still new."""
        clock_calls(self.contender.single(effort, variant), self.stored_sample, seconds)

    def rounds(self, inputs: list[Vectors]) -> Iterable[Vectors]:
        """In disk mode no query comes twice, since a cache would answer it."""
        return inputs if self.on_disk else cycle(inputs)

    def time_single(
        self, effort: int, variant: int, seconds: float = PASS_SECONDS
    ) -> dict[str, float]:
        search, queries = self.contender.single(effort, variant), list(self.queries)
        bytes_before, reads_before = proc_field("io", "read_bytes"), device_reads(self.folder)
        if self.contender.radius is None:
            times = clock_calls(search, self.rounds(queries), seconds)
        else:
            times = np.empty(0)
            while times.sum() < seconds:
                whole = clock_calls(search, queries[:RADIUS_QUERIES], OVERTIME * seconds)
                times = np.append(times, whole)
        return latency(times) | {
            "reads": (device_reads(self.folder) - reads_before) / len(times),
            "bytes": (proc_field("io", "read_bytes") - bytes_before) / len(times),
        }

    def time_batch(
        self, effort: int, variant: int, count: int, seconds: float = PASS_SECONDS
    ) -> float:
        search, queries = self.contender.batch(effort, variant), self.queries[:count]
        return float(len(queries) / clock_calls(search, self.rounds([queries]), seconds).mean())


def as_file_name(name: str) -> str:
    return re.sub(r"\W+", "-", name)


def index_folder(name: str, dataset: Dataset) -> Path:
    return CACHE / "indexes" / dataset.name / as_file_name(name)


def build_report_path(index: Path) -> Path:
    return index.with_suffix(".json")


def sweep_path(index: Path, *parts: str) -> Path:
    """`parts` tell the sweeps of one index apart."""
    return index.with_suffix(".".join(["", *map(as_file_name, parts), "sweep.json"]))
