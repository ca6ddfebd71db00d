"""The contenders on one data set: the turns that they take, and their failures."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from statistics import median
from typing import TypeVar

from . import OURS
from .datasets import Dataset
from .worker import WorkerError

PASSES = 3
Figures = dict[str, float]
Job = TypeVar("Job", bound=Hashable)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@dataclass(kw_only=True)
class Field:
    dataset: Dataset
    chosen_peers: list[str]
    pass_seconds: float
    # Processes and folders that serve several sections, and go when the data set is done.
    kept: ExitStack = field(default_factory=ExitStack)
    # Of the section under way: the reason for each peer that dropped out, and libraries' releases.
    failures: dict[str, str] = field(default_factory=dict)
    versions: set[str] = field(default_factory=set)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A peer that fails drops out, and is named in the report. Our own failure ends the run."""
        try:
            yield
        except WorkerError as error:
            if name.startswith(OURS):
                raise
            note(f"  {name} failed: {error}")
            self.failures[name] = str(error)

    def take_turns(
        self, turns: Collection[tuple[str, Job]], measure: Callable[[str, Job], Figures]
    ) -> dict[tuple[str, Job], Figures]:
        """The medians over the passes, for the contenders that lasted."""
        samples = defaultdict(list)
        for number in range(1, PASSES + 1):
            note(f"  pass {number} of {PASSES}")
            for name, job in turns:
                if name not in self.failures:
                    with self.attempt(name):
                        samples[name, job].append(measure(name, job))
        return {
            (name, job): {key: median(sample[key] for sample in found) for key in found[0]}
            for (name, job), found in samples.items()
            if name not in self.failures
        }
