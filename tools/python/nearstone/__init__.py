"""nearstone: an embedded, persistent similarity-search index."""

from collections.abc import Callable, Iterable
from os import PathLike

from . import _core, _input
from ._core import BoxResult, Duplicates, Pairs, Result
from ._error import Error
from ._forms import Expectation
from ._index import Id, Index
from ._input import Values

__all__ = [
    "BoxResult",
    "Duplicates",
    "Error",
    "Index",
    "Pairs",
    "Result",
    "build",
    "calibrate",
    "open",
]
__version__ = _core.version

# Takes the stage, the work done and its total (0 while unknown). Returning False cancels.
Progress = Callable[[str, int, int], object]


def build(
    folder: str | PathLike[str],
    values: Values,
    *,
    ids: Iterable[Id] | None = None,
    metric: str | None = None,
    p: float | None = None,
    dimensions: int | None = None,
    type: str | None = None,
    id_type: str | None = None,
    kind: str | None = None,
    family: str | None = None,
    split_rule: str | None = None,
    shingle: str | None = None,
    tables: int | None = None,
    hashes: int | None = None,
    bin_width: float | None = None,
    seed: int = 1,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Index:
    """Streams `values` into a new index, and opens it. A failure leaves nothing behind.

    `values` is a 2-D array, or an iterable of rows, of batches or of `(ids, values)`. A row is a
    vector, bits, a text, a set, or a dict of weights. Rows without ids are numbered from 0.
    `force` replaces an index that is already there.
    """
    settings = _core.Settings(
        dimensions=dimensions,
        metric=metric,
        p=p,
        type=type,
        id_type=id_type,
        kind=kind,
        family=family,
        split_rule=split_rule,
        shingle=shingle,
        tables=tables,
        hashes=hashes,
        bin_width=bin_width,
        seed=seed,
    )
    options = _core.OpenOptions(memory, threads, direct_io, False)
    expected = Expectation(settings.rows, dimensions)
    pieces = _input.pieces(values, expected, ids)
    replaced = _core.build(folder, pieces, settings, options, force, progress)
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
    queries: Values | None = None,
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
