"""The keyword arguments that say what an index holds and how it is laid out."""

from collections.abc import Callable
from typing import TypedDict

from . import _core

# Takes the stage, the work done and its total (0 while unknown). Returning False cancels.
Progress = Callable[[str, int, int], object]


class Settings(TypedDict, total=False):
    metric: str | None
    p: float | None
    dimensions: int | None
    type: str | None
    id_type: str | None
    kind: str | None
    family: str | None
    split_rule: str | None
    shingle: str | None
    tables: int | None
    hashes: int | None
    bin_width: float | None
    seed: int


def native(settings: Settings) -> _core.Settings:
    known = Settings.__annotations__
    for name in settings:
        if name not in known:
            raise TypeError(
                f"unexpected keyword argument {name!r}; the settings are {', '.join(known)}"
            )
    return _core.Settings(**settings)
