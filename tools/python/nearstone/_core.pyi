"""The types of the native module."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, Literal, NotRequired, TypedDict, Unpack, overload, type_check_only

import numpy as np
from _typeshed import SupportsWrite
from numpy.typing import ArrayLike, NDArray

from . import Progress
from ._forms import Form
from ._index import Id
from ._input import Piece, Values

version: str
default_memory: int

@type_check_only
class Info(TypedDict):
    count: int
    kind: str
    family: NotRequired[str]
    split_rule: NotRequired[str]
    metric: str
    p: NotRequired[float]
    dimensions: int
    shingle: NotRequired[str]
    tables: NotRequired[int]
    hashes: NotRequired[int]
    bin_width: NotRequired[float]
    type: str
    id_type: str
    bytes: int
    buckets: NotRequired[int]
    leaves: NotRequired[int]
    depth: NotRequired[int]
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

@type_check_only
class NearOptions(TypedDict, total=False):
    radius: float | None
    similarity: float | None
    recall: float | None
    exact: bool
    probes: int | None
    progress: Progress | None

@type_check_only
class SearchOptions(NearOptions, total=False):
    like: Id | None

class Settings:
    def __init__(
        self,
        *,
        dimensions: int | None,
        metric: str | None,
        p: float | None,
        type: str | None,
        id_type: str | None,
        kind: str | None,
        family: str | None,
        split_rule: str | None,
        shingle: str | None,
        tables: int | None,
        hashes: int | None,
        bin_width: float | None,
        seed: int,
    ) -> None: ...
    @property
    def rows(self) -> Form: ...

class OpenOptions:
    def __init__(
        self, memory: int | str, threads: int, direct_io: bool, preload: bool, /
    ) -> None: ...

class Converted:
    def __init__(self, form: Form, /) -> None: ...
    @staticmethod
    def packed(array: NDArray[Any], /) -> Converted: ...
    def add(self, value: object, /) -> bool: ...
    def extend(self, other: Converted, /) -> None: ...
    def __len__(self) -> int: ...

class Answers:
    @property
    def counts(self) -> NDArray[np.int64]: ...
    @property
    def offsets(self) -> NDArray[np.int64]: ...

class Result(Answers):
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def distances(self) -> NDArray[np.float64]: ...

class BoxResult(Answers):
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def vectors(self) -> NDArray[np.float64]: ...

class Pairs:
    @property
    def left(self) -> NDArray[Any]: ...
    @property
    def right(self) -> NDArray[Any]: ...
    @property
    def distances(self) -> NDArray[np.float64]: ...
    def __len__(self) -> int: ...

class Duplicates:
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def kept(self) -> NDArray[Any]: ...
    @property
    def distances(self) -> NDArray[np.float64]: ...
    def __len__(self) -> int: ...

class Handle:
    def __init__(self, folder: str | PathLike[str], options: OpenOptions, /) -> None: ...
    @overload
    def search(
        self,
        queries: Values | None = None,
        k: int | None = None,
        *,
        count: Literal[False] = False,
        receive: None = None,
        **options: Unpack[SearchOptions],
    ) -> Result: ...
    @overload
    def search(
        self,
        queries: Values | None = None,
        k: int | None = None,
        *,
        count: Literal[True],
        **options: Unpack[SearchOptions],
    ) -> int | NDArray[np.int64]: ...
    @overload
    def search(
        self,
        queries: Values | None = None,
        k: int | None = None,
        *,
        receive: Callable[[int, Result], object],
        **options: Unpack[SearchOptions],
    ) -> None: ...
    @overload
    def box(
        self,
        min: ArrayLike,
        max: ArrayLike,
        *,
        count: Literal[False] = False,
        receive: None = None,
        progress: Progress | None = None,
    ) -> BoxResult: ...
    @overload
    def box(
        self,
        min: ArrayLike,
        max: ArrayLike,
        *,
        count: Literal[True],
        progress: Progress | None = None,
    ) -> int | NDArray[np.int64]: ...
    @overload
    def box(
        self,
        min: ArrayLike,
        max: ArrayLike,
        *,
        receive: Callable[[int, BoxResult], object],
        progress: Progress | None = None,
    ) -> None: ...
    @overload
    def join(
        self,
        other: Handle | None = None,
        *,
        k: int | None = None,
        receive: None = None,
        **options: Unpack[NearOptions],
    ) -> Pairs: ...
    @overload
    def join(
        self,
        other: Handle | None = None,
        *,
        k: int | None = None,
        receive: Callable[[Pairs], object],
        **options: Unpack[NearOptions],
    ) -> None: ...
    @overload
    def dedup(
        self, *, against: Handle | None = None, receive: None = None, **options: Unpack[NearOptions]
    ) -> Duplicates: ...
    @overload
    def dedup(
        self,
        *,
        against: Handle | None = None,
        receive: Callable[[Duplicates], object],
        **options: Unpack[NearOptions],
    ) -> None: ...
    def info(self) -> Info: ...
    def stats(self) -> Stats: ...
    def recall(
        self,
        queries: Values | None = None,
        *,
        k: int = ...,
        targets: Sequence[float] = ...,
        progress: Progress | None = None,
    ) -> list[RecallMeasurement]: ...
    def dump(self, file: SupportsWrite[str] | None = None) -> bool: ...
    def close(self) -> None: ...
    def _value(self, id: object) -> Any: ...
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
    queries: Values | None,
    options: OpenOptions,
    progress: Progress | None,
) -> None: ...
