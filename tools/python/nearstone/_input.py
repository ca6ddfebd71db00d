"""Cuts whatever holds values into bounded pieces that the library can read in place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._core import Converted
from ._error import Error, RowError, refusal, shown
from ._forms import (
    Expectation,
    Form,
    holds_numbers,
    is_blank,
    is_container,
    is_couple,
    rank,
    shaped,
)
from ._numbers import PIECE_ROWS, Rows, in_final_form, readable, rows_per_piece

Values = ArrayLike | Iterable[Any]
Piece = tuple[Sequence[Any] | None, Rows]  # The ids, if there are any, and their rows.


def pieces(source: Any, expected: Expectation, ids: Iterable[Any] | None = None) -> Iterator[Piece]:
    """The rows of an array, of `(ids, values)`, or of an iterable of rows or of any of these."""
    earlier_rows = 0
    try:
        unnamed = _cut(source, expected)
        for piece in unnamed if ids is None else _with_ids(unnamed, ids):
            yield piece
            earlier_rows += len(piece[1])
    except RowError as error:
        row = earlier_rows + error.place
        raise Error("invalid_value", f"row {row} (counting from 0): {error.cause}", row) from None


def additions(source: Any, ids: Any, one_id: bool, form: Form, dimensions: int) -> Iterator[Piece]:
    """As `pieces`, but `source` may be one value, and `ids` one id."""
    expected = Expectation(form, dimensions)
    if expected.is_lone_value(source, one_id):
        source = [source]
    return pieces(source, expected, [ids] if one_id else ids)


def queries(source: Any, form: Form, dimensions: int) -> Rows | Iterator[Rows]:
    """One value, or the pieces of a batch."""
    expected = Expectation(form, dimensions)
    if not expected.is_row(source) or (form in ("vector", "bits") and rank(source) == 0):
        return map(_without_ids, pieces(source, expected))
    if form in ("text", "set"):
        one = Converted(form)
        one.add(source)
        return one
    try:
        return in_final_form(readable(source, expected), expected)
    except RowError as error:
        raise Error("invalid_value", error.cause) from None


def whole_queries(source: Any, form: Form, dimensions: int) -> Rows:
    """Queries as one piece."""
    prepared = queries(source, form, dimensions)
    if isinstance(prepared, np.ndarray | Converted):
        return prepared
    parts: list[Any] = list(prepared)
    if parts and all(isinstance(part, Converted) for part in parts):
        whole: Converted = parts[0]
        for part in parts[1:]:
            whole.extend(part)
        return whole
    try:
        return np.concatenate(parts)
    except ValueError as error:
        raise refusal(f"the rows do not form a matrix: {error}") from None


def _cut(source: Any, expected: Expectation) -> Iterator[Piece]:
    if expected.is_ids_and_rows(source):
        return _with_ids(_cut(source[1], expected), source[0])
    if hasattr(source, "columns"):
        raise refusal("a table does not say which columns are the value; pass those alone")
    if hasattr(source, "nnz"):
        raise refusal("a sparse matrix cannot be read; pass its rows as sets or dicts")
    source = shaped(source)
    if holds_numbers(source):
        if len(source.shape) != 2 and expected.form not in ("text", "set"):
            raise refusal(f"expected a 2-D array with a value in each row, but got {source.shape}")
        expected.settle_by_matrix(source)
        if expected.form in ("vector", "bits"):
            return _slices(source, expected)
        if isinstance(source, np.matrix):  # Its rows are matrices again.
            source = np.asarray(source)
    if not is_container(source):
        remedy = "; for ids and values, pass its items()" if isinstance(source, Mapping) else ""
        raise refusal(
            f"expected rows, as in a list or a 2-D array, but got {shown(source)}{remedy}"
        )
    return _gather(source, expected)


def _gather(source: Iterable[Any], expected: Expectation) -> Iterator[Piece]:
    """The first part says whether the rest are rows, rows with ids, or batches."""
    parts = iter(source)
    # Empty lists say nothing: they may be empty sets or empty batches.
    blanks = 0
    first: Any = ()
    for part in parts:
        if not is_blank(part):
            first, parts = part, chain([part], parts)
            break
        blanks += 1
    else:
        if blanks == 0:
            return
    parts = chain(repeat((), blanks), parts)

    expected.settle(first, source)
    has_id = expected.is_id_and_row(first)
    if expected.form == "vector":
        yield from _vectors(parts, expected)
    elif not expected.is_settled() or not (has_id or expected.is_row(first)):
        yield from _batches(parts, expected)
    elif expected.form == "bits" and rank(first[1] if has_id else first) == 1:
        yield from _vectors(parts, expected)
    else:
        yield from _converted(parts, expected.form, has_id)


def _batch(part: Any, expected: Expectation) -> Iterator[Piece]:
    if not is_container(part):
        raise RowError(f"expected {expected.description()}, but got {shown(part)}")
    return _cut(part, expected)


def _batches(parts: Iterator[Any], expected: Expectation) -> Iterator[Piece]:
    for part in parts:
        yield from _batch(part, expected)
        if expected.form == "vector":  # Single vectors may stand between batches.
            yield from _vectors(parts, expected)


def _slices(array: Any, expected: Expectation) -> Iterator[Piece]:
    """Slices before converting, so that an array on disk is never loaded whole."""
    rows, dimensions = array.shape
    step = rows_per_piece(dimensions)
    # An array without rows still tells the library its type and dimensions.
    for start in range(0, max(rows, 1), step):
        yield None, in_final_form(readable(array[start : start + step], expected), expected)


def _vectors(parts: Iterator[Any], expected: Expectation) -> Iterator[Piece]:
    def shape(part: Any) -> tuple[bool, int] | None:
        """Whether a single row comes with an id, and its length; None for anything else."""
        has_id = expected.is_id_and_row(part)
        row = part[1] if has_id else part
        return (has_id, len(row)) if rank(row) == 1 else None

    # A row of another length starts a piece of its own, so the library's error names it.
    for found, run in groupby(parts, shape):
        if found is None:
            yield from chain.from_iterable(_batch(part, expected) for part in run)
        else:
            yield from _stack(run, expected, *found)


def _stack(run: Iterator[Any], expected: Expectation, has_id: bool, length: int) -> Iterator[Piece]:
    pairs = run if has_id else ((None, row) for row in run)
    # Copied on arrival, since a generator may fill one buffer again and again.
    while piece := [
        (key, readable(row, expected, place).copy())
        for place, (key, row) in enumerate(islice(pairs, rows_per_piece(length)))
    ]:
        ids, rows = zip(*piece, strict=True)
        yield ids if has_id else None, in_final_form(np.array(rows), expected)


def _converted(parts: Iterator[Any], form: Form, has_id: bool) -> Iterator[Piece]:
    """Texts, sets and hex strings."""
    ids: list[Any] = []
    rows = Converted(form)
    for part in parts:
        if has_id and not is_couple(part):
            remedy = "; for tuples of tokens, pass type='set'" if isinstance(part, tuple) else ""
            cause = f"expected (id, value) like the rows before, but got {shown(part)}{remedy}"
            raise RowError(cause, len(rows))
        while not _added(rows, part[1] if has_id else part):
            yield ids or None, rows
            ids, rows = [], Converted(form)
        if has_id:
            ids.append(part[0])
    yield ids or None, rows


def _added(rows: Converted, value: Any) -> bool:
    try:
        return rows.add(value)
    except Error as error:
        raise RowError(str(error), len(rows)) from None


def _without_ids(piece: Piece) -> Rows:
    ids, rows = piece
    if ids is not None:
        raise refusal("(ids, values) pairs fit neither beside ids= nor among queries")
    return rows


def _each_id(ids: Iterable[Any]) -> Iterator[Any]:
    if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
        return iter(ids)
    # Making a NumPy scalar of each would cost about as much as indexing a short vector.
    starts = range(0, len(ids), PIECE_ROWS)
    return chain.from_iterable(ids[start : start + PIECE_ROWS].tolist() for start in starts)


def _with_ids(unnamed: Iterator[Piece], ids: Iterable[Any]) -> Iterator[Piece]:
    ids = shaped(ids)
    if isinstance(ids, str | bytes | set | frozenset) or not isinstance(ids, Iterable):
        raise refusal(f"ids must hold one id for each row, in order, but got {shown(ids)}")
    remaining, used = _each_id(ids), 0
    for rows in map(_without_ids, unnamed):
        taken = list(islice(remaining, len(rows)))
        used += len(taken)
        if len(taken) < len(rows):
            raise refusal(f"there are more rows than the {used} ids; give one id for each row")
        yield taken, rows
    if list(islice(remaining, 1)):
        raise refusal(f"there are more ids than the {used} rows; give one id for each row")
