"""nearstone: an embedded, persistent similarity-search index."""

from collections.abc import Callable, Iterable
from os import PathLike
from typing import Any, Unpack, cast

from . import _core, _input
from ._core import Batch, BoxResult, Duplicates, Pairs, Result, WriteSummary
from ._error import Error
from ._forms import Expectation
from ._index import Id, Index
from ._input import Attributes, Values
from ._reports import CompactSummary, Footprint, Verdict
from ._settings import (
    BuildOptions,
    Columns,
    Progress,
    Settings,
    ValueColumns,
    native,
    require_known,
)
from ._tables import Tables

__all__ = [
    "Batch",
    "BoxResult",
    "Columns",
    "CompactSummary",
    "Duplicates",
    "Error",
    "Footprint",
    "Index",
    "Pairs",
    "Progress",
    "Result",
    "Settings",
    "Verdict",
    "WriteSummary",
    "build",
    "calibrate",
    "compact",
    "create",
    "merge",
    "open",
    "verify",
]
__version__ = _core.version

Folder = str | PathLike[str]


def build(
    folder: Folder,
    values: Values,
    *,
    ids: Iterable[Id] | None = None,
    attributes: Attributes | None = None,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    sync: bool = True,
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[BuildOptions],
) -> Index:
    """Streams `values` into a new index, and opens it. A failure leaves nothing behind.

    `values` is a 2-D array, a table, or an iterable of rows, of batches or of
    `(ids, values, attributes)`. A row is a vector, bits, a text, a set, or a dict of weights. Rows
    without ids are numbered from 0. `attributes` is a table, a dict of columns or a dict for each
    row; beside a table of values, it names the columns to keep. `force` replaces an index that is
    already there. The handle takes the writer's lock at its first write. The options, such as
    `metric` and `id_column`, are those of `nearstone.Settings` and `nearstone.Columns`.
    """
    require_known(options, BuildOptions, "settings and options for tables")
    columns = {name: value for name, value in options.items() if name in Columns.__annotations__}
    rest = {name: value for name, value in options.items() if name not in columns}
    settings = native(cast(Settings, rest))
    tables = Tables(settings, columns)
    expected = Expectation(settings.rows, options.get("dimensions"))
    pieces = _input.pieces(values, expected, tables, ids, attributes)
    resources = _core.OpenOptions(memory, threads, direct_io, sync=sync)
    replaced = _core.build(folder, pieces, tables, settings, resources, force, progress)
    return _built(folder, resources, replaced)


def create(
    folder: Folder,
    *,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    sync: bool = True,
    **settings: Unpack[Settings],
) -> Index:
    """Makes an empty index, and opens it for writing.

    The settings give `dimensions`, or else a `type` of sets or text. If they leave out the type of
    a vector or of an id, the first rows decide.
    """
    return Index(folder, native(settings), _core.OpenOptions(memory, threads, direct_io, sync=sync))


def open(
    folder: Folder,
    *,
    writable: bool = False,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    preload: bool = False,
    sync: bool = True,
    refresh_interval: float | None = None,
) -> Index:
    """Opens an index for reading, or with `writable` as its one writer.

    A reader sees one committed state until `refresh()`, or for `refresh_interval` seconds.
    `preload` fills the cache now, as far as `memory` allows. With `sync` off, a write may return
    before it is on disk.
    """
    options = _core.OpenOptions(
        memory,
        threads,
        direct_io,
        preload=preload,
        writable=writable,
        sync=sync,
        refresh_interval=refresh_interval,
    )
    return Index(folder, options, lock_later=False)


def calibrate(
    folder: Folder,
    queries: Values | None = None,
    *,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    progress: Progress | None = None,
    **columns: Unpack[ValueColumns],
) -> None:
    """Makes `recall` hold for queries like these (at least 100), or else like the stored items."""
    with open(folder, writable=True, memory=memory, threads=threads, direct_io=direct_io) as index:
        index.calibrate(queries, progress=progress, **columns)


def compact(
    folder: Folder,
    *,
    salvage: bool = False,
    on_dropped: Callable[[Any], object] | None = None,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> CompactSummary:
    """Builds an index anew from its items, with any settings that are given in place of its own.

    `salvage` carries on past damaged items, and hands `on_dropped` each id that is still legible.
    """
    options = _core.OpenOptions(memory, threads, direct_io)
    return _core.compact(folder, options, native(settings), salvage, on_dropped, progress)


def verify(
    folder: Folder,
    *,
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    progress: Progress | None = None,
) -> Verdict:
    """Checks every checksum and that the parts agree, even of an index that will not open."""
    return _core.verify(folder, _core.OpenOptions(memory, threads, direct_io), progress)


def merge(
    folder: Folder,
    sources: Iterable[Folder],
    *,
    on_clash: str = "refuse",
    memory: int | str = _core.default_memory,
    threads: int = 0,
    direct_io: bool = False,
    sync: bool = True,
    force: bool = False,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> Index:
    """Builds one index of the items in the folders `sources`, and opens it as `build` does.

    Where several have the same id, `on_clash` keeps the item of the "first" or of the "last".
    """
    folders = [sources] if isinstance(sources, str | PathLike) else list(sources)
    options = _core.OpenOptions(memory, threads, direct_io, sync=sync)
    replaced = _core.merge(folder, folders, on_clash, native(settings), options, force, progress)
    return _built(folder, options, replaced)


def _built(folder: Folder, options: _core.OpenOptions, replaced: int) -> Index:
    index = Index(folder, options, lock_later=True)
    index.replaced = replaced
    return index
