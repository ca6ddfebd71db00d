"""The spatial contenders on one data set, and the races between them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import OURS
from ..field import Field, Figures, note
from ..worker import CORES, Worker, WorkerError, scratch_folder
from .contenders import Tree, able, trees_of
from .host import Host
from .task import Task
from .truth import CHECKED_QUERIES, Truth

LEAST_QUERIES = 24


@dataclass(frozen=True)
class Timing:
    setting: str
    memory: int
    rate: float  # Queries a second.
    p99: float | None = None  # Of single queries.


@dataclass(frozen=True)
class Race:
    task: Task
    median_hits: float
    mean_hits: float
    timings: dict[str, Timing]

    def rates(self) -> dict[str, float]:
        return {name: timing.rate for name, timing in self.timings.items()}


@dataclass(kw_only=True)
class SpatialField(Field):
    """`pass_seconds` is what the slowest contender is to take over a task."""

    workers: dict[str, Worker] = field(default_factory=dict)
    # For each tree of a persistent contender, the figures of its latest build.
    stored: dict[str, list[Figures]] = field(default_factory=dict)

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.dataset)

    @cached_property
    def folder(self) -> Path:
        return self.kept.enter_context(scratch_folder())

    def thinned(self, values: int) -> SpatialField:
        """A field on about so many coordinates. It shares only the failures and versions."""
        dataset = self.dataset.thinned(values // self.dataset.items().shape[1])
        return replace(self, dataset=dataset, kept=ExitStack(), workers={}, stored={})

    def entrants(self, peers: Sequence[str]) -> list[str]:
        return [OURS, *(name for name in peers if name in self.chosen_peers)]

    def trees(self, name: str) -> list[Tree]:
        return trees_of(name, self.dataset.items(), self.folder)

    def start(self, name: str) -> Worker:
        return Worker(partial(Host, name, self.dataset, self.folder))

    def store(self, name: str, place: int = 0, threads: int = CORES) -> Figures:
        """In a process of its own, so that what it leaves in memory is not the searches'."""
        with self.start(name) as worker:
            figures: Figures = worker.call("store", place, threads)
        return figures

    def store_all(self, name: str) -> list[Figures]:
        if name not in self.stored:
            places = range(len(self.trees(name)))
            self.stored[name] = [self.store(name, place) for place in places]
        return self.stored[name]

    def worker(self, name: str) -> Worker:
        """It stays open for later sections."""
        if name not in self.workers:
            note(f"  preparing {name}")
            if self.trees(name)[0].persistent:
                self.store_all(name)
            worker = self.kept.enter_context(self.start(name))
            worker.call("open")
            self.workers[name] = worker
        return self.workers[name]

    def ask_all(self, names: Sequence[str], method: str, *arguments: object) -> dict[str, Any]:
        replies = {}
        for name in names:
            if name not in self.failures:
                with self.attempt(name):
                    replies[name] = self.worker(name).call(method, *arguments)
        return replies

    def sized(self, names: Sequence[str], task: Task, least: int = LEAST_QUERIES) -> Task:
        """With as many queries as the slowest answers in a pass, to two figures."""
        slowest = min(self.ask_all(able(names, task), "pace", task, self.pass_seconds / 8).values())
        count = max(int(float(f"{slowest * self.pass_seconds:.2g}")), least)
        return replace(task, count=min(count, len(self.truth.queries)))

    def check(self, names: Sequence[str], task: Task) -> Any:
        """Drops whoever answers wrongly. Returns the first contender's number of hits, by query."""
        replies = self.ask_all(names, "answers", task, CHECKED_QUERIES)
        for name, (answers, _) in replies.items():
            with self.attempt(name):
                wrong = None if task.recall else self.truth.first_wrong(task, answers)
                if wrong is not None:
                    raise WorkerError(f"{task}: brute force has another answer to query {wrong}")
        return replies[names[0]][1]

    def race(self, names: Sequence[str], tasks: Sequence[Task]) -> list[Race]:
        """Tunes each contender for each task, checks its answers, and times it."""
        self.versions.update(self.ask_all(names, "version").values())
        settings, hits = {}, {}
        for task in tasks:
            settings[task] = self.ask_all(able(names, task), "tune", task)
            hits[task] = self.check(able(names, task), task)
        figures = self.take_turns(
            [(name, task) for task in tasks for name in able(names, task)],
            lambda name, task: self.worker(name).call("time", task, self.pass_seconds / 4),
        )
        races = {
            task: Race(task, float(np.median(hits[task])), float(np.mean(hits[task])), {})
            for task in tasks
        }
        for (name, task), found in figures.items():
            races[task].timings[name] = Timing(**settings[task][name] | found)
        return list(races.values())
