"""The types of the native module."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, TypedDict, type_check_only

import numpy as np
from _typeshed import SupportsWrite
from numpy.typing import ArrayLike, NDArray

from . import Progress
from ._index import Id
from ._input import Piece

version: str
default_memory: int

@type_check_only
class Info(TypedDict):
    count: int
    kind: str
    family: str
    metric: str
    dimensions: int
    type: str
    id_type: str
    bytes: int
    buckets: int
    format: int
    simd: str
    direct_io: bool

@type_check_only
class Stats(TypedDict):
    queries: int
    pages_read: int
    bytes_read: int
    distances: int

@type_check_only
class RecallMeasurement(TypedDict):
    target: float
    recall: float
    queries_per_second: float

class Settings:
    def __init__(
        self,
        dimensions: int | None,
        metric: str,
        type: str | None,
        id_type: str | None,
        kind: str | None,
        family: str | None,
        seed: int,
        /,
    ) -> None: ...

class OpenOptions:
    def __init__(
        self, memory: int | str, threads: int, direct_io: bool, preload: bool, /
    ) -> None: ...

class Result:
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def distances(self) -> NDArray[np.float64]: ...
    @property
    def counts(self) -> NDArray[np.int64]: ...
    @property
    def offsets(self) -> NDArray[np.int64]: ...

class Handle:
    def __init__(self, folder: str | PathLike[str], options: OpenOptions, /) -> None: ...
    def search(
        self,
        queries: ArrayLike | Iterable[ArrayLike] | None = None,
        k: int | None = None,
        *,
        radius: float | None = None,
        similarity: float | None = None,
        recall: float | None = None,
        exact: bool = False,
        probes: int | None = None,
        like: Id | None = None,
        progress: Progress | None = None,
    ) -> Result: ...
    def info(self) -> Info: ...
    def stats(self) -> Stats: ...
    def recall(
        self,
        queries: ArrayLike | None = None,
        *,
        k: int = ...,
        targets: Sequence[float] = ...,
        progress: Progress | None = None,
    ) -> list[RecallMeasurement]: ...
    def dump(self, file: SupportsWrite[str] | None = None) -> bool: ...
    def close(self) -> None: ...
    def _vector(self, id: object) -> NDArray[np.float64] | None: ...
    def __contains__(self, id: object) -> bool: ...
    def __len__(self) -> int: ...

def build(
    folder: str | PathLike[str],
    pieces: Iterable[Piece],
    settings: Settings,
    options: OpenOptions,
    force: bool,
    progress: Progress | None,
) -> int: ...
def calibrate(
    folder: str | PathLike[str],
    queries: ArrayLike | None,
    options: OpenOptions,
    progress: Progress | None,
) -> None: ...
