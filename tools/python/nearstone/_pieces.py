"""Makes bounded pieces, which the library can read in place, of rows that are all of one sort."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ._cells import Cells
from ._core import Converted, Field
from ._error import Error, RowError, refusal, shown
from ._forms import Expectation, Form, is_couple, shaped
from ._numbers import PIECE_ROWS, Rows, in_final_form, readable, rows_per_piece

# The attributes of some rows: a dict for each, or their number and their columns.
Run = list[Any] | tuple[int, list[tuple[Field, Cells]]]


class Piece(NamedTuple):
    ids: Sequence[Any] | None
    rows: Rows
    attributes: list[Run] | None = None


def slices(array: Any, expected: Expectation) -> Iterator[Piece]:
    """Slices before converting, so that an array on disk is never loaded whole."""
    rows, dimensions = array.shape
    step = rows_per_piece(dimensions)
    # An array without rows still tells the library its type and dimensions.
    for start in range(0, max(rows, 1), step):
        yield Piece(None, in_final_form(readable(array[start : start + step], expected), expected))


def stacked(
    run: Iterator[Any], expected: Expectation, has_id: bool, length: int
) -> Iterator[Piece]:
    """Single vectors of one length."""
    pairs = run if has_id else ((None, row) for row in run)
    # Copied on arrival, since a generator may fill one buffer again and again.
    while piece := [
        (key, readable(row, expected, place).copy())
        for place, (key, row) in enumerate(islice(pairs, rows_per_piece(length)))
    ]:
        ids, rows = zip(*piece, strict=True)
        yield Piece(ids if has_id else None, in_final_form(np.array(rows), expected))


def converted(parts: Iterable[Any], form: Form, has_id: bool) -> Iterator[Piece]:
    """Texts, sets and hex strings."""
    ids: list[Any] = []
    rows = Converted(form)
    for part in parts:
        if has_id and not is_couple(part):
            remedy = "; for tuples of tokens, pass type='set'" if isinstance(part, tuple) else ""
            cause = f"expected (id, value) like the rows before, but got {shown(part)}{remedy}"
            raise RowError(cause, len(rows))
        while not _added(rows, part[1] if has_id else part):
            yield Piece(ids or None, rows)
            ids, rows = [], Converted(form)
        if has_id:
            ids.append(part[0])
    yield Piece(ids or None, rows)


def _added(rows: Converted, value: Any) -> bool:
    try:
        return rows.add(value)
    except Error as error:
        raise RowError(str(error), len(rows)) from None


def each_id(ids: Iterable[Any]) -> Iterator[Any]:
    ids = shaped(ids)
    if isinstance(ids, str | bytes | set | frozenset) or not isinstance(ids, Iterable):
        raise refusal(f"ids must hold one id for each row, in order, but got {shown(ids)}")
    if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
        return iter(ids)
    # Making a NumPy scalar of each would cost about as much as indexing a short vector.
    starts = range(0, len(ids), PIECE_ROWS)
    return chain.from_iterable(ids[start : start + PIECE_ROWS].tolist() for start in starts)


def with_ids(unnamed: Iterator[Piece], ids: Iterable[Any]) -> Iterator[Piece]:
    remaining, used = each_id(ids), 0
    for own, rows, attributes in unnamed:
        if own is not None:
            raise refusal("the rows have ids of their own, in pairs or a column; leave out ids=")
        taken = list(islice(remaining, len(rows)))
        used += len(taken)
        if len(taken) < len(rows):
            raise refusal(f"there are more rows than the {used} ids; give one id for each row")
        yield Piece(taken, rows, attributes)
    if list(islice(remaining, 1)):
        raise refusal(f"there are more ids than the {used} rows; give one id for each row")
