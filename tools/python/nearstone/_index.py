"""The handle on a stored index. The queries are inherited, so that they run no Python."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, SupportsIndex

import numpy as np

from . import _core
from ._error import Error

Id = SupportsIndex | str


class Index(_core.Handle):
    """Made by `open` or `build`. Any number of threads may use it at once."""

    __module__ = "nearstone"

    replaced: int = 0
    """After `build`, the number of rows that gave way to a later row with the same id."""

    def get(self, ids: Id | Iterable[Id], /) -> Any:
        """The stored value of one id, or None: an array, a text, a set, or a dict of weights.

        For several ids, a matrix with a row for each, or a list of texts, sets or dicts.
        """
        row_type = self._row_type
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            value = self._value(ids)
            return value if value is None or row_type is None else value.astype(row_type.base)
        values = map(self._required_value, ids)
        return list(values) if row_type is None else np.fromiter(values, row_type)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _row_type(self) -> np.dtype[Any] | None:
        """None for texts and sets."""
        info = self.info()
        element = "bool" if info["type"] == "bits" else info["type"]
        return np.dtype((element, (info["dimensions"],))) if info["dimensions"] else None

    def _required_value(self, key: Id) -> Any:
        value = self._value(key)
        if value is None:
            raise Error("not_found", f"no item has the id {key}")
        return value
