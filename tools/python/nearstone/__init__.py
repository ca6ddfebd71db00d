"""nearstone: an embedded, persistent similarity-search index."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from . import _core, _input
from ._core import BoxResult, Result
from ._error import Error
from ._index import Id, Index

__all__ = ["BoxResult", "Error", "Index", "Result", "build", "calibrate", "open"]
__version__ = _core.version

# Takes the stage, the work done and its total (0 while unknown). Returning False cancels.
Progress = Callable[[str, int, int], object]


def build(
    folder: str | PathLike[str],
    values: ArrayLike | Iterable[Any],
    *,
    ids: Iterable[Id] | None = None,
    metric: str = "euclidean",
    p: float | None = None,
    dimensions: int | None = None,
    type: str | None = None,
    id_type: str | None = None,
    kind: str | None = None,
    family: str | None = None,
    split_rule: str | None = None,
    seed: int = 1,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Index:
    """Streams `values` into a new index, and opens it. A failure leaves nothing behind.

    `values` is a 2-D array, or an iterable of rows, of arrays or of `(ids, values)`.
    Rows without ids are numbered from 0. `force` replaces an index that is already there.
    """
    settings = _core.Settings(dimensions, metric, p, type, id_type, kind, family, split_rule, seed)
    options = _core.OpenOptions(memory, threads, direct_io, False)
    replaced = _core.build(folder, _input.pieces(values, ids), settings, options, force, progress)
    index = Index(folder, options)
    index.replaced = replaced
    return index


def open(
    folder: str | PathLike[str],
    *,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    preload: bool = False,
) -> Index:
    """Opens an index for reading. `preload` fills the cache now, as far as `memory` allows."""
    return Index(folder, _core.OpenOptions(memory, threads, direct_io, preload))


def calibrate(
    folder: str | PathLike[str],
    queries: ArrayLike | None = None,
    *,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    progress: Progress | None = None,
) -> None:
    """Makes `recall` hold for queries like these (at least 100), in handles opened later.

    Without queries, it holds for queries like the stored items.
    """
    _core.calibrate(folder, queries, _core.OpenOptions(memory, threads, direct_io, False), progress)
