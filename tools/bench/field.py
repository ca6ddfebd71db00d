"""The contenders on one data set: their indexes, their processes and their failures."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from .contenders import CONTENDERS, OURS
from .datasets import Dataset
from .files import read_json
from .truth import Truth
from .worker import Worker, WorkerError, build_report_path, index_folder

PASSES = 3
BuildReport = dict[str, float]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def group_members(*groups: str) -> list[str]:
    return [name for name, entry in CONTENDERS.items() if entry.group in groups]


@dataclass
class Field:
    dataset: Dataset
    chosen_peers: list[str]
    recalls: list[float]
    pass_seconds: float
    reports: dict[str, BuildReport] = field(default_factory=dict)
    # Of the section under way: the reason for each peer that dropped out, and libraries' releases.
    failures: dict[str, str] = field(default_factory=dict)
    versions: set[str] = field(default_factory=set)

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.dataset)

    def built(self, *groups: str) -> dict[str, BuildReport]:
        """The chosen contenders of these groups that have an index, which is built if need be."""
        for name in group_members(*groups):
            if name in (OURS, *self.chosen_peers) and name not in self.reports:
                with self.attempt(name):
                    self.reports[name] = self.cached_report(name) or self.build(name)
        return {name: self.reports[name] for name in group_members(*groups) if name in self.reports}

    def cached_report(self, name: str) -> BuildReport | None:
        """Our index is built in every run, since the code may have changed."""
        path = build_report_path(index_folder(name, self.dataset))
        return None if name == OURS else read_json(path)

    def build(self, name: str, method: str = "build") -> BuildReport:
        note(f"  building {name}")
        with Worker(name, self.dataset) as worker:
            report: BuildReport = worker.call(method)
        return report

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A peer that fails drops out, and is named in the report. Our own failure ends the run."""
        try:
            yield
        except WorkerError as error:
            if name == OURS:
                raise
            note(f"  {name} failed: {error}")
            self.failures[name] = str(error)

    @contextmanager
    def opened(self, name: str, memory: int | None = None) -> Iterator[Worker]:
        """A new process with the index open: in disk mode if `memory` is given."""
        with Worker(name, self.dataset) as worker:
            worker.call("open", memory)
            yield worker
