"""Cuts whatever holds values into bounded pieces that the library can read in place."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._attributes import with_attributes
from ._core import Converted, Purpose
from ._error import Error, RowError, counting_rows, refusal, shown
from ._forms import (
    Expectation,
    Form,
    holds_numbers,
    is_blank,
    is_container,
    is_item,
    rank,
    shaped,
)
from ._numbers import Rows, in_final_form, readable
from ._pieces import Piece, converted, slices, stacked, with_ids
from ._table_pieces import columns_of_vectors, table_pieces, vectors_in
from ._tables import Tables, is_table


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None, /) -> Any: ...


Values = ArrayLike | ArrowTable | Iterable[Any]
Attributes = ArrowTable | Iterable[Any]


def pieces(
    source: Any, expected: Expectation, tables: Tables, ids: Any = None, attributes: Any = None
) -> Iterator[Piece]:
    """The rows of an array, a table or `(ids, values, attributes)`, or an iterable of them."""

    def cut() -> Iterator[Piece]:
        given = tables.sort_attributes(attributes)
        yield from _Cutter(expected, tables, Purpose.items).joined(ids, source, given)
        tables.finish()

    return counting_rows(cut(), 1)


def additions(
    source: Any,
    ids: Any,
    one_id: bool,
    attributes: Any,
    form: Form,
    dimensions: int,
    tables: Tables,
) -> Iterator[Piece]:
    """As `pieces`, but `source` may be one value, `ids` one id, and `attributes` its dict."""
    expected = Expectation(form, dimensions)
    is_lone = expected.is_lone_value(source, one_id)
    if (is_lone or one_id) and isinstance(attributes, Mapping):
        attributes = [attributes]
    rows = [source] if is_lone else source
    return pieces(rows, expected, tables, [ids] if one_id else ids, attributes)


def queries(source: Any, form: Form, dimensions: int, tables: Tables) -> Rows | Iterator[Rows]:
    """One value, or the pieces of a batch."""
    expected = Expectation(form, dimensions)

    def cut() -> Iterator[Piece]:
        yield from _Cutter(expected, tables, Purpose.queries).cut(source)
        tables.finish()

    if not expected.is_row(source) or (form in ("vector", "bits") and rank(source) == 0):
        return map(_rows_alone, counting_rows(cut(), 1))
    tables.finish()
    if form in ("text", "set"):
        one = Converted(form)
        one.add(source)
        return one
    try:
        return in_final_form(readable(source, expected), expected)
    except RowError as error:
        raise Error("invalid_value", error.cause) from None


def whole_queries(source: Any, form: Form, dimensions: int, tables: Tables) -> Rows:
    """Queries as one piece."""
    prepared = queries(source, form, dimensions, tables)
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


@dataclass
class _Cutter:
    expected: Expectation
    tables: Tables
    purpose: Purpose

    def joined(self, ids: Any, values: Any, attributes: Any) -> Iterator[Piece]:
        cut = self.cut(values)
        if ids is not None:
            cut = with_ids(cut, ids)
        return cut if attributes is None else with_attributes(cut, attributes, self.tables)

    def cut(self, source: Any) -> Iterator[Piece]:
        expected = self.expected
        if is_table(source):
            return table_pieces(source, expected, self.tables, self.purpose)
        if expected.is_ids_and_rows(source):
            return self.joined(source[0], source[1], None)
        if expected.is_ids_rows_and_attributes(source):
            return self.joined(*source)
        _refuse_unreadable(source)
        if expected.form in ("vector", "any") and (chunks := columns_of_vectors(source)):
            return chain.from_iterable(vectors_in(chunk, expected) for chunk in chunks)
        source = shaped(source)
        if holds_numbers(source):
            if len(source.shape) != 2 and expected.form not in ("text", "set"):
                raise refusal(
                    f"expected a 2-D array with a value in each row, but got {source.shape}"
                )
            expected.settle_by_matrix(source)
            if expected.form in ("vector", "bits"):
                return slices(source, expected)
            if isinstance(source, np.matrix):  # Its rows are matrices again.
                source = np.asarray(source)
        if not is_container(source):
            remedy = "; for ids and values, pass its items()" if isinstance(source, Mapping) else ""
            raise refusal(
                f"expected rows, as in a list or a 2-D array, but got {shown(source)}{remedy}"
            )
        return self._gather(source)

    def _gather(self, source: Iterable[Any]) -> Iterator[Piece]:
        """The first part says whether the rest are rows, rows with ids, items, or batches."""
        expected, parts = self.expected, iter(source)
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
        if is_item(first):
            yield from self._items(parts)
            return

        expected.settle(first, source)
        has_id = expected.is_id_and_row(first)
        if expected.form == "vector":
            yield from self._vectors(parts)
        elif not expected.is_settled() or not (has_id or expected.is_row(first)):
            yield from self._batches(parts)
        elif expected.form == "bits" and rank(first[1] if has_id else first) == 1:
            yield from self._vectors(parts)
        else:
            yield from converted(parts, expected.form, has_id)

    def _items(self, parts: Iterator[Any]) -> Iterator[Piece]:
        """Each is `(id, value, attributes)`. The attributes wait until their rows are a piece."""
        waiting: deque[Any] = deque()

        def pairs() -> Iterator[tuple[Any, Any]]:
            for part in parts:
                if not (isinstance(part, tuple) and len(part) == 3):
                    cause = f"expected (id, value, attributes) as before, but got {shown(part)}"
                    raise RowError(cause, len(waiting))
                waiting.append({**part[2]} if type(part[2]) is dict else part[2])
                yield part[:2]

        for ids, rows, _ in self._gather(pairs()):
            if len(rows) > len(waiting):
                raise RowError("expected one value between an id and its attributes")
            yield Piece(ids, rows, [[waiting.popleft() for _ in range(len(rows))]])

    def _batch(self, part: Any) -> Iterator[Piece]:
        if not is_container(part):
            raise RowError(f"expected {self.expected.description()}, but got {shown(part)}")
        return self.cut(part)

    def _batches(self, parts: Iterator[Any]) -> Iterator[Piece]:
        for part in parts:
            yield from self._batch(part)
            if self.expected.form == "vector":  # Single vectors may stand between batches.
                yield from self._vectors(parts)

    def _vectors(self, parts: Iterator[Any]) -> Iterator[Piece]:
        def shape(part: Any) -> tuple[bool, int] | None:
            """Whether a single row comes with an id, and its length; None for anything else."""
            has_id = self.expected.is_id_and_row(part)
            row = part[1] if has_id else part
            return (has_id, len(row)) if rank(row) == 1 else None

        # A row of another length starts a piece of its own, so the library's error names it.
        for found, run in groupby(parts, shape):
            if found is None:
                yield from chain.from_iterable(map(self._batch, run))
            else:
                yield from stacked(run, self.expected, *found)


def _refuse_unreadable(source: Any) -> None:
    if hasattr(type(source), "nnz"):
        raise refusal("a sparse matrix cannot be read; pass its rows as sets or dicts")
    for method in ("iter_batches", "to_batches", "collect_batches"):
        if hasattr(type(source), method):
            raise refusal(f"a {type(source).__name__} is no Arrow stream; pass its {method}()")


def _rows_alone(piece: Piece) -> Rows:
    if piece.ids is not None or piece.attributes is not None:
        raise refusal("queries take no (ids, values) pairs; pass the values alone")
    return piece.rows
