"""Cuts whatever holds attributes into runs of rows that the native module converts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import Any

from ._cells import as_attribute, by_position, sliced
from ._core import Purpose, Roles
from ._error import RowError, counting_rows, refusal, shown
from ._forms import is_container
from ._numbers import PIECE_ROWS
from ._pieces import Piece, Run, each_id
from ._tables import Table, Tables, batches_of, ids_in, is_table

Block = Iterator[Any] | tuple[Table, Roles]  # A dict for each row, or columns.
Stretch = tuple[Sequence[Any] | None, Run, int]  # Any ids, their attributes, and how many rows.


@dataclass
class Same:
    """A column with one value in every row."""

    value: Any

    def __getitem__(self, rows: slice) -> list[Any]:
        return [self.value] * (rows.stop - rows.start)


def run_in(table: Table, roles: Roles, start: int, stop: int) -> Run:
    return stop - start, [
        (field, as_attribute(sliced(table.columns[column], start, stop)))
        for field, column in roles.attributes
    ]


class AttributeReader:
    """Hands out the attributes of as many rows as the next piece of values has."""

    def __init__(self, source: Any, tables: Tables, purpose: Purpose = Purpose.attributes) -> None:
        self._tables, self._purpose = tables, purpose
        self._blocks = self._blocks_of(source)
        self._block: Block = iter(())
        self._start = 0
        self._is_endless = False
        self.taken = 0

    def take(self, count: int) -> Iterator[Stretch]:
        """Fewer rows only at the end."""
        while count > 0:
            stretch = self._take_from_block(count)
            if stretch[2] > 0:
                count -= stretch[2]
                self.taken += stretch[2]
                yield stretch
                continue
            del stretch
            self._block, self._start = iter(()), 0  # Lets go of a batch before the next is read.
            block = next(self._blocks, None)
            if block is None:
                return
            self._block = block

    def take_exactly(self, ids: Sequence[Any] | None, count: int) -> tuple[Any, list[Run]]:
        """With the ids of those rows, which may come from the attributes' own table."""
        stretches = list(self.take(count))
        if sum(rows for _, _, rows in stretches) < count:
            raise refusal(
                f"there are more rows than the {self.taken} of attributes; give those of each row"
            )
        own = [key for keys, _, _ in stretches for key in keys or ()]
        if own and len(own) < count:
            raise refusal("some tables of attributes have a column of ids, and others do not")
        if own and ids is not None and own != list(ids):
            place = next(place for place, key in enumerate(ids) if key != own[place])
            raise RowError(
                f"the id is {shown(ids[place])}, but that of its attributes is "
                f"{shown(own[place])}; give the rows in the same order, or rename that column",
                place,
            )
        return own or ids, [run for _, run, _ in stretches]

    def finish(self) -> None:
        rows = self.taken
        if not self._is_endless and next(self.take(1), None):
            raise refusal(f"there are attributes for more than the {rows} rows; give only theirs")

    def _take_from_block(self, count: int) -> Stretch:
        if isinstance(self._block, Iterator):
            # Copied on arrival, since a generator may fill one dict again and again.
            dicts = [{**row} if type(row) is dict else row for row in islice(self._block, count)]
            return None, dicts, len(dicts)
        table, roles = self._block
        start = self._start
        self._start = stop = start + count if self._is_endless else min(start + count, table.rows)
        if stop == start:
            return None, [], 0
        return ids_in(table, roles, start, stop), run_in(table, roles, start, stop), stop - start

    def _blocks_of(self, source: Any) -> Iterator[Block]:
        if is_table(source):
            self._tables.note_empty()
            yield from map(self._with_roles, batches_of(source))
        elif names := getattr(getattr(source, "dtype", None), "names", None):
            yield from self._blocks_of({name: source[name] for name in names})
        elif isinstance(source, Mapping):
            yield self._with_roles(self._table_of(source))
        elif is_container(source) and not hasattr(source, "columns"):
            for are_tables, parts in groupby(source, is_table):
                yield from self._blocks_in(parts, are_tables)
        else:
            raise refusal(
                "attributes must be a table, a dict of columns or a dict for each row, but got "
                + shown(source)
            )

    def _blocks_in(self, parts: Iterator[Any], are_tables: bool) -> Iterable[Block]:
        return chain.from_iterable(map(self._blocks_of, parts)) if are_tables else [parts]

    def _with_roles(self, table: Table) -> tuple[Table, Roles]:
        roles = self._tables.roles(table, self._purpose)
        if self._purpose == Purpose.updates and not roles.attributes:
            raise refusal("the table has no attributes to update; to change values, use add")
        return table, roles

    def _table_of(self, given: Mapping[Any, Any]) -> Table:
        columns = {}
        for name, cells in given.items():
            if not isinstance(name, str) or not name:
                raise refusal(f"{shown(name)} cannot name an attribute; use a string")
            if isinstance(cells, Mapping):
                raise refusal(f"{name!r} holds a dict; give a list with a value for each row")
            columns[name] = by_position(cells) if is_container(cells) else Same(cells)
        lengths = {name: len(one) for name, one in columns.items() if not isinstance(one, Same)}
        first, rows = next(iter(lengths.items()), ("", 0))
        for name, length in lengths.items():
            if length != rows:
                raise refusal(f"the column {name!r} has {length} rows, but {first!r} has {rows}")
        self._is_endless = not lengths and self._purpose != Purpose.updates
        return Table(list(columns), list(columns.values()), rows if lengths else 1)


def with_attributes(pieces: Iterator[Piece], source: Any, tables: Tables) -> Iterator[Piece]:
    reader = AttributeReader(source, tables)
    for ids, rows, own in pieces:
        if own is not None:
            raise refusal(
                "the rows have attributes of their own, and are given others; join the two, or "
                "select only the columns of the ids and the values"
            )
        ids, runs = reader.take_exactly(ids, len(rows))
        yield Piece(ids, rows, runs)
    reader.finish()


def updates(
    ids: Any, one_id: bool, attributes: Any, tables: Tables
) -> Iterator[tuple[Sequence[Any], list[Run]]]:
    """Ids with attributes, or tables that hold both, in either argument."""
    attributes = tables.sort_attributes(attributes)
    if ids is None and attributes is None:
        raise refusal("update takes ids and their attributes, or a table with both")
    if ids is None or attributes is None:
        yield from _updates_in(ids if attributes is None else attributes, tables)
    elif one_id:
        rows = [attributes] if isinstance(attributes, Mapping) else attributes
        yield from counting_rows(_updates_by_id([ids], rows, tables), 0)
    else:
        yield from counting_rows(_updates_by_id(ids, attributes, tables), 0)
    tables.finish()


def _updates_in(source: Any, tables: Tables) -> Iterator[tuple[Sequence[Any], list[Run]]]:
    without_ids = "update takes ids and their attributes, or a table with both"
    if not (is_container(source) or isinstance(source, Mapping)):
        raise refusal(without_ids)
    reader = AttributeReader(source, tables, Purpose.updates)
    while stretch := next(reader.take(PIECE_ROWS), None):
        ids, run, _ = stretch
        if ids is None:
            raise refusal(without_ids)
        yield ids, [run]


def _updates_by_id(
    ids: Iterable[Any], attributes: Any, tables: Tables
) -> Iterator[tuple[Sequence[Any], list[Run]]]:
    reader, remaining = AttributeReader(attributes, tables), each_id(ids)
    while taken := list(islice(remaining, PIECE_ROWS)):
        yield reader.take_exactly(taken, len(taken))
    reader.finish()
