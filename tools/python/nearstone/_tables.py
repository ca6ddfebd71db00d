"""Reads tables a batch at a time, and finds the roles of their columns as the command line does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from . import _core
from ._cells import Content, by_position, content_of, is_arrow, is_arrow_type, listed, sliced
from ._core import Purpose, Roles
from ._error import refusal
from ._settings import Columns, require_known


@dataclass
class Table:
    """All of a frame in memory, or one batch of a stream. Its columns can be sliced."""

    names: list[str]
    columns: list[Any]
    rows: int


@cache
def _is_table_type(kind: type) -> bool:
    if hasattr(kind, "iloc"):
        return hasattr(kind, "columns")
    # A lone Arrow column can become an array, and has no columns.
    return is_arrow_type(kind) and (hasattr(kind, "columns") or not hasattr(kind, "__array__"))


def is_table(value: Any) -> bool:
    return _is_table_type(value.__class__)


def batches_of(table: Any) -> Iterator[Table]:
    if not is_arrow(table):
        yield _from_pandas(table)
        return
    for batch in _core.ArrowStream(table):
        columns = _core.columns_of(batch)
        yield Table([column.name for column in columns], columns, len(batch))
        del batch, columns  # Or two batches would be held while the next is read.


class Tables:
    """What one call knows of its tables: its options, and the mapping so far."""

    def __init__(
        self, index: _core.Handle | _core.Settings, options: Mapping[str, Any], pending: str = ""
    ) -> None:
        require_known(options, Columns)
        self._index, self._pending = index, pending
        self._options = {name: value for name, value in options.items() if value is not None}
        if "types" in self._options:
            if not isinstance(options["types"], Mapping):
                raise TypeError("types takes a dict such as {'zip': 'string'}")
            self._options["types"] = [
                (name, getattr(kind, "__name__", kind)) for name, kind in options["types"].items()
            ]
        self._mapper: _core.Mapper | None = None
        self._latest: dict[Purpose, tuple[list[tuple[str, Content]], Roles]] = {}
        self._attributes_are_apart = False

    def sort_attributes(self, attributes: Any) -> Any:
        """`attributes=` either names columns, which becomes an option, or is returned as data."""
        names = [attributes] if isinstance(attributes, str) else attributes
        is_list = isinstance(names, list | tuple) or hasattr(type(names), "get_loc")
        if is_list and all(isinstance(name, str) for name in names):
            self._options["attributes"] = list(names)
            return None
        self._attributes_are_apart = attributes is not None
        return attributes

    def roles(self, table: Table, purpose: Purpose) -> Roles:
        has_values = purpose in (Purpose.items, Purpose.queries)
        contents = [content_of(column) if has_values else "text" for column in table.columns]
        facts: list[tuple[str, Content]] = list(zip(table.names, contents, strict=True))
        earlier_facts, earlier = self._latest.get(purpose, ([], None))
        if earlier and facts == earlier_facts:
            return earlier
        options = self._options
        if has_values and self._attributes_are_apart:
            options = {name: options[name] for name in options.keys() - {"id_column", "types"}}
        self._mapper = self._mapper or _core.Mapper(self._index, self._pending)
        roles = self._mapper.choose(facts, purpose, _core.ColumnOptions(**options))
        # Given ids could silently replace rows that were numbered.
        if earlier and purpose == Purpose.items and (roles.id is None) != (earlier.id is None):
            raise refusal("some of the tables have a column of ids, and others do not")
        self._latest[purpose] = facts, roles
        return roles

    def note_empty(self) -> None:
        """A stream without batches is a table all the same."""
        self._mapper = self._mapper or _core.Mapper(self._index, self._pending)

    def finish(self) -> None:
        named = [f"{name}=" for name, value in self._options.items() if value != []]
        if named and not self._mapper:
            raise refusal(
                f"{' and '.join(named)} can name columns only of a table, and there is none"
            )

    def new_mapping(self) -> str:
        return self._mapper.new_mapping() if self._mapper else ""


def ids_in(table: Table, roles: Roles, start: int, stop: int) -> Sequence[Any] | None:
    if roles.id is None:
        return None
    ids = listed(sliced(table.columns[roles.id], start, stop))
    return [_as_id(key, roles.id_type) for key in ids] if roles.id_type else ids


def _as_id(key: Any, id_type: str) -> Any:
    """What cannot be converted without loss is left to be refused."""
    if isinstance(key, float) and key.is_integer() and key < 2**53:
        key = int(key)
    if id_type == "string":
        return str(key) if type(key) is int else key
    is_digits = isinstance(key, str) and key.isascii() and key.isdigit() and len(key) < 100
    return int(key) if is_digits else key


def _from_pandas(frame: Any) -> Table:
    """Labels of rows that have a name count as columns, as they do in Arrow and in CSV."""
    names = [str(name) for name in frame.columns]
    columns = [by_position(column) for _, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in names:
            names.append(str(name))
            columns.append(by_position(frame.index.get_level_values(level).to_series()))
    return Table(names, columns, len(frame))
