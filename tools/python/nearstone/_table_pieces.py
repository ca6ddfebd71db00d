"""Cuts a table into pieces, with the ids, the values and the attributes in its columns."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._attributes import run_in
from ._cells import (
    as_numbers,
    by_position,
    content_of,
    each,
    in_column,
    is_arrow,
    is_missing,
    listed,
    sliced,
    spells_number,
)
from ._core import ArrowStream, Purpose, Roles
from ._error import RowError, shown
from ._forms import Expectation, rank
from ._numbers import PIECE_ROWS, rows_per_piece
from ._pieces import Piece, converted, slices, stacked
from ._tables import Table, Tables, batches_of, ids_in


def table_pieces(
    source: Any, expected: Expectation, tables: Tables, purpose: Purpose
) -> Iterator[Piece]:
    tables.note_empty()
    for table in batches_of(source):
        roles = tables.roles(table, purpose)
        start = 0
        for _, rows, _ in _values(table, roles, expected) if table.rows else ():
            stop = start + len(rows)
            ids = ids_in(table, roles, start, stop) if purpose == Purpose.items else None
            yield Piece(
                ids, rows, [run_in(table, roles, start, stop)] if roles.attributes else None
            )
            start = stop
        del table  # Or two batches would be held while the next is read.


def columns_of_vectors(source: Any) -> list[Any]:
    """The chunks of `source` if it is a column with a vector in each cell, and else none."""
    if is_arrow(source):
        chunks = list(ArrowStream(source))
        return chunks if chunks and chunks[0].content == "lists" else []
    is_column = isinstance(source, np.ndarray) or hasattr(type(source), "iloc")
    if not (is_column and source.ndim == 1 and source.dtype == object and len(source)):
        return []
    column = by_position(source)
    holds_lists = isinstance(column[0], list | np.ndarray) and content_of(column[:1]) == "lists"
    return [column] if holds_lists else []


def vectors_in(column: Any, expected: Expectation) -> Iterator[Piece]:
    """A column with a whole vector in each cell."""
    if not len(column):
        return
    first = next(iter(each(sliced(column, 0, 1))))
    step = rows_per_piece(len(first) if rank(first) == 1 else 1)
    for start in range(0, len(column), step):
        cells = sliced(column, start, start + step)
        matrix = as_numbers(cells)
        if matrix is not None and matrix.ndim == 2:
            _settle(expected, matrix)
            yield from slices(matrix, expected)
            continue
        # Row by row, an error names the one at fault.
        for length, run in groupby(each(cells), lambda row: len(row) if rank(row) == 1 else None):
            yield from _rows_of_length(run, length, expected)


def _rows_of_length(
    run: Iterator[Any], length: int | None, expected: Expectation
) -> Iterator[Piece]:
    if length is None:
        raise RowError(f"expected a list of numbers, but got {shown(next(run))}")
    _settle(expected, np.zeros((1, 1)))
    return stacked(run, expected, False, length)


def _values(table: Table, roles: Roles, expected: Expectation) -> Iterator[Piece]:
    name, column = table.names[roles.values[0]], table.columns[roles.values[0]]
    is_alone = roles.form == "vector" and len(roles.values) == 1
    first = next(iter(each(sliced(column, 0, 1)))) if is_alone else None
    is_hex = isinstance(first, str) and expected.form in ("bits", "jaccard")
    if roles.form == "vector" and not is_hex and not (is_alone and rank(first) > 0):
        yield from _coordinates(table, roles.values, expected)
        return
    try:
        if roles.form == "vector" and not is_hex:
            yield from vectors_in(column, expected)
            return
        expected.form = "bits" if is_hex else roles.form
        starts = range(0, table.rows, PIECE_ROWS)
        parts = (sliced(column, start, start + PIECE_ROWS) for start in starts)
        yield from converted((cell for part in parts for cell in each(part)), expected.form, False)
    except RowError as error:
        raise in_column(name, error) from None


def _coordinates(table: Table, positions: list[int], expected: Expectation) -> Iterator[Piece]:
    step = rows_per_piece(len(positions))
    for start in range(0, table.rows, step):
        columns = [_numbers(table, position, start, start + step) for position in positions]
        matrix = np.array(columns).T
        if not np.isfinite(matrix).all():
            row, place = np.argwhere(~np.isfinite(matrix))[0].tolist()
            fault = "is missing" if np.isnan(matrix[row, place]) else f"is {matrix[row, place]}"
            cause = f"the value {fault}; give a finite number, or leave the row out"
            raise in_column(table.names[positions[place]], RowError(cause, row))
        _settle(expected, matrix)
        # Each column is one bit, and never packed ones.
        is_wide = expected.form == "bits" and matrix.dtype != bool
        yield from slices(matrix.astype(np.float64) if is_wide else matrix, expected)


def _numbers(table: Table, position: int, start: int, stop: int) -> NDArray[Any]:
    cells = sliced(table.columns[position], start, stop)
    numbers = as_numbers(cells)
    if numbers is not None and numbers.ndim == 1:
        return numbers
    objects = listed(cells)
    is_sound = [isinstance(cell, Real | Decimal | np.bool_) or is_missing(cell) for cell in objects]
    if not all(is_sound):
        # Among strings that spell numbers, one that does not is what made strings of them.
        place = min(range(len(objects)), key=lambda i: (is_sound[i], spells_number(objects[i])))
        name = table.names[position]
        cause = (
            f"{shown(objects[place])} is no number; make the column numeric, or make it an "
            f"attribute with types={{{name!r}: 'string'}}"
        )
        raise in_column(name, RowError(cause, place))
    return np.array([np.nan if is_missing(cell) else float(cell) for cell in objects])


def _settle(expected: Expectation, matrix: NDArray[Any]) -> None:
    """The mapping has ruled out sets."""
    if expected.form == "jaccard":
        expected.form = "bits"
    expected.settle_by_matrix(matrix)
