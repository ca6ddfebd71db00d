"""The dense contenders on one data set, with their cached indexes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from .. import OURS
from ..field import Field, Figures, note
from ..files import read_json
from ..truth import Truth
from ..worker import Worker
from .contender import Entry
from .host import Host, build_report_path, index_folder, sweep_path


@dataclass(kw_only=True)
class DenseField(Field):
    contenders: Mapping[str, Entry]
    recalls: list[float]
    radius: float | None = None  # If set, searches are for all within it.
    reports: dict[str, Figures] = field(default_factory=dict)

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.dataset)

    def folder(self, name: str) -> Path:
        return index_folder(self.contenders[name].index or name, self.dataset)

    def sweep_file(self, name: str) -> Path:
        return sweep_path(self.folder(name))

    def group_members(self, *groups: str) -> list[str]:
        return [name for name, entry in self.contenders.items() if entry.group in groups]

    def built(self, *groups: str) -> dict[str, Figures]:
        """The chosen contenders of these groups that have an index, which is built if need be."""
        for name in self.group_members(*groups):
            if name in (OURS, *self.chosen_peers) and name not in self.reports:
                with self.attempt(name):
                    self.reports[name] = self.cached_report(name) or self.build(name)
        return {
            name: self.reports[name] for name in self.group_members(*groups) if name in self.reports
        }

    def cached_report(self, name: str) -> Figures | None:
        """Our index is built in every run, since the code may have changed."""
        path = build_report_path(self.folder(name))
        return None if name == OURS else read_json(path)

    def build(self, name: str, method: str = "build") -> Figures:
        note(f"  building {name}")
        with self.start(name) as worker:
            report: Figures = worker.call(method)
        return report

    def start(self, name: str) -> Worker:
        entry = self.contenders[name]
        return Worker(partial(Host, name, entry, self.dataset, self.radius), entry.environment)

    @contextmanager
    def opened(self, name: str, memory: int | None = None) -> Iterator[Worker]:
        """A new process with the index open: in disk mode if `memory` is given."""
        with self.start(name) as worker:
            worker.call("open", memory)
            yield worker
