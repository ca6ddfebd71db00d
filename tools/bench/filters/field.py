"""The contenders on one data set with attributes, under the filters of one case."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from ..dense.field import DenseField
from ..dense.host import sweep_path
from ..worker import Worker
from .cases import CASES, Case, Workload
from .host import FilterHost
from .truth import FilteredTruth


@dataclass(kw_only=True)
class FilterField(DenseField):
    workload: Workload
    file_bytes: int  # Of each file to read, roughly.
    case: Case = CASES[0]

    @cached_property
    def truth(self) -> FilteredTruth:
        return FilteredTruth(self.workload, self.case)

    def sweep_file(self, name: str) -> Path:
        return sweep_path(self.folder(name), name, self.case.key)

    def start(self, name: str) -> Worker:
        return Worker(partial(FilterHost, name, self.contenders[name], self.dataset))
