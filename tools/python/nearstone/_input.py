"""Cuts whatever holds vectors into bounded pieces that the library can read in place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._error import Error

Array = NDArray[Any]
Piece = tuple[Sequence[Any] | None, Array]  # The ids, if there are any, and their rows.

READABLE_TYPES = ("float32", "float16", "float64", "uint8", "int8")
# A converted piece comes on top of the index's `memory`, so it has to stay small.
PIECE_VALUES = 1 << 19
PIECE_ROWS = 1 << 13


class _NotNumbersError(Error):
    """Its row counts from the start of the piece that was being made."""


def pieces(source: Any, ids: Iterable[Any] | None = None) -> Iterator[Piece]:
    """The rows of an array, of `(ids, values)`, or of an iterable of rows or of any of these."""
    earlier_rows = 0
    try:
        for piece in _cut(source) if ids is None else _with_ids(_cut(source), ids):
            yield piece
            earlier_rows += len(piece[1])
    except _NotNumbersError as error:
        row = earlier_rows + (error.row or 0)
        raise Error(error.code, f"row {row} (counting from 0): {error}", row) from None


def _cut(source: Any) -> Iterator[Piece]:
    if _is_pair(source) and _rank(source[1]) == 2:
        return _with_ids(_cut(source[1]), source[0])
    if hasattr(source, "columns"):
        raise _refusal("a table does not say which columns are the vector; pass those as an array")
    if hasattr(source, "__array__") and getattr(source, "dtype", None) != np.dtype(object):
        return _slices(source if hasattr(source, "shape") else np.asarray(source))
    if isinstance(source, str | bytes | Mapping) or not isinstance(source, Iterable):
        raise _refusal(f"expected rows of numbers, such as a 2-D array, but got {source!r:.40}")
    return _gather(source)


def queries(source: Any) -> Array | Iterator[Array]:
    """One vector, or the pieces of a batch."""
    if _rank(source) == 1:
        return _readable(source)
    return (_without_ids(piece) for piece in pieces(source))


def whole_queries(source: Any) -> Array:
    """Queries as one array."""
    prepared = queries(source)
    if isinstance(prepared, np.ndarray):
        return prepared
    try:
        return np.concatenate(list(prepared))
    except ValueError as error:
        raise _refusal(f"the rows do not form a matrix: {error}") from None


def _refusal(message: str) -> Error:
    return Error("invalid_argument", message)


def _rank(value: Any) -> int:
    """How deeply `value` is nested, judging by first elements."""
    if isinstance(value, str | bytes):
        return 0
    if hasattr(value, "shape") and (not value.shape or getattr(value, "dtype", 0) != np.dtype("O")):
        return len(value.shape)
    if isinstance(value, Sequence) or hasattr(value, "shape"):
        return 1 + _rank(next(iter(value), 0))
    return 0


def _is_pair(value: Any) -> bool:
    """Whether this is `(id, vector)` or `(ids, vectors)`, and not two rows or two arrays."""
    return isinstance(value, tuple) and [_rank(part) for part in value[:3]] in ([0, 1], [1, 2])


def _rows_per_piece(dimensions: int) -> int:
    return min(PIECE_ROWS, PIECE_VALUES // max(dimensions, 1)) or 1


def _readable(values: Any, row: int | None = None) -> Array:
    """Copies only if the layout or the type demands it."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise ValueError(f"found values of type {array.dtype}")
        if np.ma.is_masked(values):
            array = np.where(values.mask, np.nan, array)  # The library then names the row.
        # Through float64, the library sees whether a value fits the stored type.
        name = array.dtype.name if array.dtype.name in READABLE_TYPES else "float64"
        return np.require(array, np.dtype(name), ["C_CONTIGUOUS", "ALIGNED"])
    except (ValueError, TypeError, OverflowError) as error:
        cause = f"vectors must hold real numbers: {error}"
        raise _NotNumbersError("invalid_value", cause, row) from None


def _slices(array: Any) -> Iterator[Piece]:
    """Slices before converting, so that an array on disk is never loaded whole."""
    if len(array.shape) != 2:
        raise _refusal(f"expected a 2-D array with a vector in each row, but got {array.shape}")
    rows, dimensions = array.shape
    step = _rows_per_piece(dimensions)
    # An array without rows still tells the library its type and dimensions.
    for start in range(0, max(rows, 1), step):
        yield None, _readable(array[start : start + step])


def _row_form(part: Any) -> tuple[bool, int] | None:
    """Whether a single row comes with an id, and its length; None for anything else."""
    has_id = _is_pair(part)
    row = part[1] if has_id else part
    return (has_id, len(row)) if _rank(row) == 1 else None


def _gather(parts: Iterable[Any]) -> Iterator[Piece]:
    # A row of another length starts a piece of its own, so the library's error names it.
    for form, run in groupby(parts, _row_form):
        if form is None:
            yield from chain.from_iterable(map(_cut, run))
        else:
            yield from _stack(run, *form)


def _stack(run: Iterator[Any], has_id: bool, dimensions: int) -> Iterator[Piece]:
    pairs = run if has_id else ((None, row) for row in run)
    # Copied on arrival, since a generator may fill one buffer again and again.
    while piece := [
        (key, _readable(row, place).copy())
        for place, (key, row) in enumerate(islice(pairs, _rows_per_piece(dimensions)))
    ]:
        ids, rows = zip(*piece, strict=True)
        yield ids if has_id else None, np.array(rows)


def _without_ids(piece: Piece) -> Array:
    ids, rows = piece
    if ids is not None:
        raise _refusal("(ids, values) pairs fit neither beside ids= nor among queries")
    return rows


def _each_id(ids: Iterable[Any]) -> Iterator[Any]:
    if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
        return iter(ids)
    # Making a NumPy scalar of each would cost about as much as indexing a short vector.
    starts = range(0, len(ids), PIECE_ROWS)
    return chain.from_iterable(ids[start : start + PIECE_ROWS].tolist() for start in starts)


def _with_ids(unnamed: Iterator[Piece], ids: Iterable[Any]) -> Iterator[Piece]:
    if isinstance(ids, str | bytes | set) or not isinstance(ids, Iterable):
        raise _refusal(f"ids must hold one id for each row, in order, but got {ids!r:.40}")
    remaining, used = _each_id(ids), 0
    for rows in map(_without_ids, unnamed):
        taken = list(islice(remaining, len(rows)))
        used += len(taken)
        if len(taken) < len(rows):
            raise _refusal(f"there are more rows than the {used} ids; give one id for each row")
        yield taken, rows
    if list(islice(remaining, 1)):
        raise _refusal(f"there are more ids than the {used} rows; give one id for each row")
