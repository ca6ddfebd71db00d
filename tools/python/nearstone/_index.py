"""The handle on a stored index. `search` and `box` are inherited, so that they run no Python."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._error import Error

Id = SupportsIndex | str


class Index(_core.Handle):
    """Made by `open` or `build`. Any number of threads may use it at once."""

    __module__ = "nearstone"

    replaced: int = 0
    """After `build`, the number of rows that gave way to a later row with the same id."""

    @overload
    def get(self, ids: int | np.integer[Any] | str, /) -> NDArray[Any] | None: ...  # type: ignore[overload-overlap]
    @overload
    def get(self, ids: Iterable[Id], /) -> NDArray[Any]: ...
    def get(self, ids: Id | Iterable[Id], /) -> NDArray[Any] | None:
        """The stored vector of one id, or None; for several ids, a matrix with a row for each."""
        if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
            vector = self._vector(ids)
            return None if vector is None else vector.astype(self._row_type.base)
        return np.fromiter(map(self._required_vector, ids), self._row_type)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _row_type(self) -> np.dtype[Any]:
        info = self.info()
        return np.dtype((info["type"], (info["dimensions"],)))

    def _required_vector(self, key: Id) -> NDArray[np.float64]:
        vector = self._vector(key)
        if vector is None:
            raise Error("not_found", f"no item has the id {key}")
        return vector
