"""The handle on a stored index. Queries and writes are inherited, so that they run no Python."""

from collections.abc import Callable, Iterable
from typing import Any, Self, SupportsIndex, Unpack

import numpy as np

from . import _core
from ._error import Error
from ._reports import CompactSummary
from ._settings import Progress, Settings, Show, native

Id = SupportsIndex | str


class Index(_core.Handle):
    """Made by `open`, `create`, `build` or `merge`. Any number of threads may use it at once."""

    __module__ = "nearstone"

    replaced: int = 0
    """After `build` or `merge`, the number of rows that gave way to another with the same id."""

    def get(self, ids: Id | Iterable[Id], /, *, show: Show | None = None) -> Any:
        """The stored value of one id, or None: an array, a text, a set, or a dict of weights.

        For several ids, a matrix with a row for each, or a list of texts, sets or dicts. With
        `show`, a tuple of that and the attributes: a dict, or a list of them.
        """
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            return self._item(ids, show)
        names = show if show is None or isinstance(show, str) else list(show)
        items = [self._required_item(key, names) for key in ids]
        if show is None:
            return self._gathered(items)
        return self._gathered([value for value, _ in items]), [shown for _, shown in items]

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

    def _required_item(self, key: Id, show: Show | None) -> Any:
        item = self._item(key, show)
        if item is None:
            raise Error("not_found", f"no item has the id {key}")
        return item

    def _gathered(self, values: list[Any]) -> Any:
        if not values:
            return self._no_values()
        return np.array(values) if isinstance(values[0], np.ndarray) else values
