"""The keyword arguments that describe an index, and the columns of a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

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


class ValueColumns(TypedDict, total=False):
    id_column: str | None
    columns: str | Sequence[str] | None
    text_column: str | None
    set_column: str | None
    latitude: str | None
    longitude: str | None


class Columns(ValueColumns, total=False):
    types: Mapping[str, str | type] | None


class BuildOptions(Settings, Columns):
    pass


# Text, or a tuple of the text and a value for each `?` in it.
Where = str | tuple[Any, ...]
Show = str | Iterable[str]


def require_known(given: Iterable[str], options: type, what: str = "options for tables") -> None:
    known = options.__annotations__
    for name in given:
        if name not in known:
            raise TypeError(
                f"unexpected keyword argument {name!r}; the {what} are {', '.join(known)}"
            )


def native(settings: Settings) -> _core.Settings:
    require_known(settings, Settings, "settings")
    return _core.Settings(**settings)
