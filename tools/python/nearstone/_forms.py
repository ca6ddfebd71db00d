"""Tells what kind of value the input holds, and tells rows from batches and from pairs with ids."""

from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from ._error import refusal, shown
from ._tables import is_table

# "set" includes weights. The last three leave the choice to the first row; two of them name the
# metric that was asked for.
Form = Literal["vector", "bits", "text", "set", "any", "jaccard", "weighted_jaccard"]

SETS = (set, frozenset, Mapping, KeysView)
STRINGS = (str, bytes, bytearray)


def is_container(value: Any) -> bool:
    """Whether `value` could hold rows."""
    if is_table(value):
        return True
    iterable = isinstance(value, Iterable) or hasattr(value, "__array__")
    return iterable and not isinstance(value, STRINGS + SETS) and getattr(value, "shape", 1) != ()


def is_couple(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2


def is_item(value: Any) -> bool:
    """Whether `value` is `(id, row, attributes)`."""
    if not (_is_triple(value) and isinstance(value[2], Mapping | None)):
        return False
    return _starts_with_id(value[:2]) and value[0] is not None and rank(value[1], of_string=1) == 1


def is_blank(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not value
    return not is_table(value) and getattr(value, "shape", ()) == (0,)


def shaped(value: Any) -> Any:
    """Arrow's arrays and their like have no shape, and give no plain values when iterated."""
    lacks_shape = not hasattr(value, "shape") and hasattr(value, "__array__")
    return np.asarray(value) if lacks_shape else value


def holds_numbers(value: Any) -> bool:
    """Whether `value` is an array of neither strings nor objects."""
    if not (hasattr(value, "__array__") and hasattr(value, "shape")):
        return False
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    # Other libraries' types have no kind. Their columns may hold anything, but tensors do not.
    return len(value.shape) != 1 if kind is None else kind not in "OSTU"


def rank(value: Any, of_string: int = 0) -> int:
    """How deeply `value` is nested, judging by first elements. A vector or a set has rank 1."""
    if isinstance(value, STRINGS):
        return of_string if isinstance(value, str) else 0
    if is_table(value):
        return 2
    if hasattr(value, "shape"):
        if not value.shape or holds_numbers(value) or not hasattr(value, "__array__"):
            return len(value.shape)
    elif hasattr(value, "__array__"):
        return rank(shaped(value), of_string)
    elif not isinstance(value, Sequence):
        return int(isinstance(value, SETS))
    elif _is_triple(value) and value[0] is None and is_container(value[1]):
        return 2  # Rows with attributes, and without ids.
    return 1 + rank(next(iter(value), 0), of_string)


@dataclass
class Expectation:
    """What is known of the rows: from the index, from the settings, or from the first row."""

    form: Form
    dimensions: int | None

    def is_settled(self) -> bool:
        return self.form in ("vector", "bits", "text", "set")

    def description(self) -> str:
        """What may stand in an iterable of vectors or of batches."""
        if self.form in ("vector", "bits"):
            return "a row of numbers or a batch of rows"
        if self.is_settled():
            return "a batch of rows, like those before"
        return "a row of numbers, a text, a set or a dict"

    def is_row(self, value: Any) -> bool:
        """What is no container counts as a row, to be refused as one."""
        if not is_container(value):
            return True
        return self.form != "text" and self._rank(value) == 1

    def is_lone_value(self, value: Any, has_one_id: bool) -> bool:
        """Whether `value` is one row to add, where it could also be many."""
        if not is_container(value):
            fitting = SETS if self.form == "set" else () if self.form == "vector" else str
            return has_one_id or isinstance(value, fitting)
        if not self.is_row(value):
            return False
        # Without an id, an empty list holds no rows, and strings may be texts sent astray.
        if has_one_id or is_blank(value) or self.form == "set":
            return has_one_id
        return not is_container(next(iter(value), 0))

    def is_id_and_row(self, value: Any) -> bool:
        if not _starts_with_id(value):
            return False
        return self.is_row(value[1]) if self.form == "text" else self._rank(value[1]) == 1

    def is_ids_and_rows(self, value: Any) -> bool:
        if not is_couple(value):
            return False
        if all(map(is_blank, value)):
            return True
        ids, rows = value
        if rank(ids) != 1 or self.is_row(rows) or is_item(ids):
            return False
        if not (is_couple(ids) and self.is_id_and_row(rows)):
            return True
        if all(isinstance(part, str) for part in ids + rows):
            raise refusal(
                f"{shown(value)} may be (ids, values) or two (id, value) pairs; use a list for "
                "the ids, or for the pairs"
            )
        return isinstance(ids[1], Integral)

    def is_ids_rows_and_attributes(self, value: Any) -> bool:
        """The ids or the attributes may be None."""
        if not (_is_triple(value) and _holds_attributes(value[2])):
            return False
        return not self.is_row(value[1]) if value[0] is None else self.is_ids_and_rows(value[:2])

    def settle_by_matrix(self, matrix: Any) -> None:
        if not self.is_settled():
            self.form = self._form_of_numbers(np.asarray(matrix[:1]).ravel())

    def settle(self, first: Any, source: Any) -> None:
        """By the first part of `source`, unless that is a batch."""
        if self.is_settled() or is_table(first) or self.is_ids_rows_and_attributes(first):
            return
        # A 2-tuple is (id, value), unless its neighbours show that tuples hold tokens.
        has_id = _starts_with_id(first)
        if has_id and isinstance(first[1], str) and isinstance(source, list | tuple):
            has_id = all(len(part) == 2 for part in source if isinstance(part, tuple))
        has_id = has_id and rank(first[1], of_string=1) > 0
        row = shaped(first[1] if has_id else first)
        if isinstance(row, str):
            self.form = "text"
        elif isinstance(row, SETS) or is_blank(row):
            self.form = "set"
        elif rank(row) == 1 and not isinstance(next(iter(row), 0), str):
            self.form = self._form_of_numbers(row)
        elif rank(row) == 1 and (has_id or _holds_tokens(row, source)):
            self.form = "set"

    def _rank(self, value: Any) -> int:
        """A string is a row wherever it could be a text or hex digits."""
        return rank(value, of_string=self.form not in ("vector", "set"))

    def _form_of_numbers(self, row: Any) -> Form:
        if self.form == "weighted_jaccard":
            return "vector"
        dtype = getattr(getattr(row, "dtype", None), "name", None)
        if self.form == "any":
            of_bools = dtype == "bool" or isinstance(next(iter(row), 0), bool | np.bool_)
            return "bits" if of_bools else "vector"
        if dtype in ("uint8", "uint64") or len(row) == 0:
            return "bits"
        if not all(isinstance(part, Integral | str) and not isinstance(part, bool) for part in row):
            return "bits"
        # No set would repeat a token so.
        return "bits" if len(row) > 2 and set(row) <= {0, 1} else "set"


def _is_triple(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 3


def _holds_attributes(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(first, Mapping | None) for first in value[:1])
    is_structured = bool(getattr(getattr(value, "dtype", None), "names", None))
    return isinstance(value, Mapping | Iterator | None) or is_table(value) or is_structured


def _starts_with_id(value: Any) -> bool:
    return is_couple(value) and rank(value[0]) == 0 and not isinstance(value[0], Iterator)


def _holds_tokens(strings: Any, source: Any) -> bool:
    """Whether the first part of `source`, a run of strings, is a set and not a batch of texts."""
    if hasattr(strings, "shape") and not hasattr(source, "shape"):
        return False
    if not isinstance(source, list | tuple) and any(" " in str(string) for string in strings):
        raise refusal(
            f"{shown(strings)} may be a set of tokens or a batch of texts; "
            "pass type='set' or type='text'"
        )
    return True
