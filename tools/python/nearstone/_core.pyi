"""The types of the native module."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from os import PathLike
from typing import Any, Literal, NotRequired, Self, TypedDict, Unpack, overload, type_check_only

import numpy as np
from _typeshed import SupportsWrite
from numpy.typing import ArrayLike, NDArray

from . import _settings
from ._cells import Content
from ._forms import Form
from ._index import Id
from ._input import Attributes, Values
from ._pieces import Piece
from ._reports import CompactSummary, Verdict
from ._settings import Columns, Progress, Show, ValueColumns, Where
from ._tables import Tables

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
    attributes: dict[str, str]
    mapping: str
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
    where: Where | None
    progress: Progress | None

@type_check_only
class SearchOptions(NearOptions, ValueColumns, total=False):
    like: Id | None
    show: Show | None

@type_check_only
class PairOptions(NearOptions, total=False):
    other_where: Where | None

@type_check_only
class BoxOptions(TypedDict, total=False):
    where: Where | None
    show: Show | None
    progress: Progress | None

class Settings:
    def __init__(self, **settings: Unpack[_settings.Settings]) -> None: ...
    @property
    def rows(self) -> Form: ...

class OpenOptions:
    def __init__(
        self,
        memory: int | str,
        threads: int,
        direct_io: bool,
        *,
        preload: bool = False,
        writable: bool = False,
        sync: bool = True,
        refresh_interval: float | None = None,
    ) -> None: ...

class Converted:
    def __init__(self, form: Form, /) -> None: ...
    @staticmethod
    def packed(array: NDArray[Any], /) -> Converted: ...
    def add(self, value: object, /) -> bool: ...
    def extend(self, other: Converted, /) -> None: ...
    def __len__(self) -> int: ...

class ArrowCells:
    @property
    def name(self) -> str: ...
    @property
    def content(self) -> Content | Literal["strings"]: ...
    def numbers(self) -> NDArray[Any] | None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    @overload
    def __getitem__(self, row: int, /) -> Any: ...
    @overload
    def __getitem__(self, rows: slice, /) -> ArrowCells: ...

class ArrowStream:
    def __init__(self, source: object, /) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> ArrowCells: ...

def columns_of(records: ArrowCells, /) -> list[ArrowCells]: ...

class Purpose(Enum):
    items = 0
    queries = 1
    updates = 2
    attributes = 3

class ColumnOptions:
    def __init__(self, **options: Any) -> None: ...

class Field: ...

class Roles:
    id: int | None
    id_type: str
    values: list[int]
    form: Form
    attributes: list[tuple[Field, int]]

class Mapper:
    def __init__(self, index: Handle | Settings, pending: str, /) -> None: ...
    def choose(
        self, columns: Sequence[tuple[str, Content]], purpose: Purpose, options: ColumnOptions, /
    ) -> Roles: ...
    def new_mapping(self) -> str: ...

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
    @property
    def attributes(self) -> dict[str, NDArray[Any]]: ...

class BoxResult(Answers):
    @property
    def ids(self) -> NDArray[Any]: ...
    @property
    def vectors(self) -> NDArray[np.float64]: ...
    @property
    def attributes(self) -> dict[str, NDArray[Any]]: ...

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

class WriteSummary:
    @property
    def added(self) -> int: ...
    @property
    def replaced(self) -> int: ...
    @property
    def removed(self) -> int: ...
    @property
    def updated(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def first_new_id(self) -> int | None: ...

class Batch:
    def add(
        self,
        values: Values,
        ids: Id | Iterable[Id] | None = None,
        attributes: Attributes | None = None,
        **columns: Unpack[Columns],
    ) -> None: ...
    def update(
        self,
        ids: Id | Attributes | None = None,
        attributes: Attributes | None = None,
        **columns: Unpack[Columns],
    ) -> None: ...
    def delete(
        self, ids: Id | Iterable[Id] | None = None, *, where: Where | None = None
    ) -> None: ...
    def commit(self) -> WriteSummary: ...
    def discard(self) -> None: ...
    @property
    def summary(self) -> WriteSummary | None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, error_type: type[BaseException] | None, *rest: object) -> None: ...

class Export:
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[NDArray[Any], Any, list[dict[str, Any]]]: ...

class Handle:
    @overload
    def __init__(
        self, folder: str | PathLike[str], options: OpenOptions, lock_later: bool
    ) -> None: ...
    @overload
    def __init__(
        self, folder: str | PathLike[str], settings: Settings, options: OpenOptions, /
    ) -> None: ...
    def add(
        self,
        values: Values,
        ids: Id | Iterable[Id] | None = None,
        attributes: Attributes | None = None,
        *,
        progress: Progress | None = None,
        **columns: Unpack[Columns],
    ) -> WriteSummary: ...
    def update(
        self,
        ids: Id | Attributes | None = None,
        attributes: Attributes | None = None,
        *,
        progress: Progress | None = None,
        **columns: Unpack[Columns],
    ) -> WriteSummary: ...
    def delete(
        self,
        ids: Id | Iterable[Id] | None = None,
        *,
        where: Where | None = None,
        progress: Progress | None = None,
    ) -> WriteSummary: ...
    def batch(self, *, progress: Progress | None = None) -> Batch: ...
    def sync(self) -> None: ...
    def refresh(self) -> bool: ...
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
        **options: Unpack[BoxOptions],
    ) -> BoxResult: ...
    @overload
    def box(
        self,
        min: ArrayLike,
        max: ArrayLike,
        *,
        count: Literal[True],
        **options: Unpack[BoxOptions],
    ) -> int | NDArray[np.int64]: ...
    @overload
    def box(
        self,
        min: ArrayLike,
        max: ArrayLike,
        *,
        receive: Callable[[int, BoxResult], object],
        **options: Unpack[BoxOptions],
    ) -> None: ...
    def count(self, where: Where | None = None) -> int: ...
    @overload
    def join(
        self,
        other: Handle | None = None,
        *,
        k: int | None = None,
        receive: None = None,
        **options: Unpack[PairOptions],
    ) -> Pairs: ...
    @overload
    def join(
        self,
        other: Handle | None = None,
        *,
        k: int | None = None,
        receive: Callable[[Pairs], object],
        **options: Unpack[PairOptions],
    ) -> None: ...
    @overload
    def dedup(
        self, *, against: Handle | None = None, receive: None = None, **options: Unpack[PairOptions]
    ) -> Duplicates: ...
    @overload
    def dedup(
        self,
        *,
        against: Handle | None = None,
        receive: Callable[[Duplicates], object],
        **options: Unpack[PairOptions],
    ) -> None: ...
    def info(self) -> Info: ...
    def stats(self) -> Stats: ...
    def recall(
        self,
        queries: Values | None = None,
        *,
        k: int = ...,
        targets: Sequence[float] = ...,
        where: Where | None = None,
        progress: Progress | None = None,
        **columns: Unpack[ValueColumns],
    ) -> list[RecallMeasurement]: ...
    def dump(self, file: SupportsWrite[str] | None = None) -> bool: ...
    def calibrate(
        self,
        queries: Values | None = None,
        *,
        progress: Progress | None = None,
        **columns: Unpack[ValueColumns],
    ) -> None: ...
    def verify(self, *, progress: Progress | None = None) -> Verdict: ...
    def backup(
        self, folder: str | PathLike[str], *, force: bool = False, progress: Progress | None = None
    ) -> int: ...
    @overload
    def export(self, path: None = None, *, where: Where | None = None) -> Export: ...
    @overload
    def export(
        self,
        path: str | PathLike[str],
        *,
        where: Where | None = None,
        format: str | None = None,
        ids: str | PathLike[str] | None = None,
        attributes_file: str | PathLike[str] | None = None,
        values_only: bool = False,
        round: bool = False,
        force: bool = False,
        progress: Progress | None = None,
    ) -> int: ...
    def close(self) -> None: ...
    def _compact(
        self,
        settings: Settings,
        salvage: bool,
        on_dropped: Callable[[Any], object] | None,
        progress: Progress | None,
    ) -> CompactSummary: ...
    def _no_values(self) -> Any: ...
    def _item(self, id: object, show: Show | None) -> Any: ...
    def __contains__(self, id: object) -> bool: ...
    def __len__(self) -> int: ...

def build(
    folder: str | PathLike[str],
    pieces: Iterable[Piece],
    tables: Tables,
    settings: Settings,
    options: OpenOptions,
    force: bool,
    progress: Progress | None,
) -> int: ...
def compact(
    folder: str | PathLike[str],
    options: OpenOptions,
    settings: Settings,
    salvage: bool,
    on_dropped: Callable[[Any], object] | None,
    progress: Progress | None,
) -> CompactSummary: ...
def verify(
    folder: str | PathLike[str], options: OpenOptions, progress: Progress | None
) -> Verdict: ...
def merge(
    folder: str | PathLike[str],
    sources: Sequence[str | PathLike[str]],
    on_clash: str,
    settings: Settings,
    options: OpenOptions,
    force: bool,
    progress: Progress | None,
) -> int: ...
