"""What the command line needs to know of a suite."""

from __future__ import annotations

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from .datasets import Dataset, Recipe
from .field import Field
from .report import Finding

SomeField = TypeVar("SomeField", bound=Field)


class Suite(ABC, Generic[SomeField]):
    summary: str
    examples: str
    preface: str
    # A section gives None on a data set that it is not meant for.
    sections: Mapping[str, Callable[[SomeField], Finding | None]]
    recipes: Sequence[Recipe]
    own_files: str  # Names the files that `own_data` takes.
    data: Sequence[str]
    quick_data: Sequence[str]
    peers: Sequence[str]
    quick_peers: Sequence[str]
    # If it has one, `--prepare` runs this in place of the sections.
    prepare_peers: Callable[[SomeField], None] | None = None

    def add_options(self, parser: ArgumentParser) -> None:
        """Those that only this suite has."""

    @abstractmethod
    def own_data(self, path: Path, options: Namespace) -> Recipe: ...

    @abstractmethod
    def field(self, dataset: Dataset, peers: list[str], options: Namespace) -> SomeField: ...
