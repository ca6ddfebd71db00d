"""The handle on a stored index. Queries and writes are inherited, so that they run no Python."""

from collections.abc import Callable, Iterable
from typing import Any, Self, SupportsIndex, Unpack

import numpy as np

from . import _core
from ._error import Error
from ._reports import CompactSummary
from ._settings import Progress, Settings, native

Id = SupportsIndex | str


class Index(_core.Handle):
    """Made by `open`, `create`, `build` or `merge`. Any number of threads may use it at once."""

    __module__ = "nearstone"

    replaced: int = 0
    """After `build` or `merge`, the number of rows that gave way to another with the same id."""

    def get(self, ids: Id | Iterable[Id], /) -> Any:
        """The stored value of one id, or None: an array, a text, a set, or a dict of weights.

        For several ids, a matrix with a row for each, or a list of texts, sets or dicts.
        """
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            return self._value(ids)
        values = list(map(self._required_value, ids))
        if not values:
            return self._no_values()
        return np.array(values) if isinstance(values[0], np.ndarray) else values

    def compact(
        self,
        *,
        salvage: bool = False,
        on_dropped: Callable[[Any], object] | None = None,
        progress: Progress | None = None,
        **settings: Unpack[Settings],
    ) -> CompactSummary:
        """As `nearstone.compact`, through this handle. Searches go on meanwhile."""
        return self._compact(native(settings), salvage, on_dropped, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _required_value(self, key: Id) -> Any:
        value = self._value(key)
        if value is None:
            raise Error("not_found", f"no item has the id {key}")
        return value
