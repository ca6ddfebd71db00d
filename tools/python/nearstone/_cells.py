"""Reads the columns of NumPy, pandas, Arrow and plain Python a slice at a time."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._core import ArrowCells, ArrowStream
from ._error import Error, RowError

Cells = ArrowCells | NDArray[Any] | list[Any]
Content = Literal["nothing", "text", "integers", "reals", "lists", "truths"]

NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})([.,][0-9]{1,30})?([eE][-+]?[0-9]{1,3})?")
SAMPLE_ROWS = 32
CONTENT_OF_KIND: dict[str, Content] = {
    "b": "truths",
    "i": "integers",
    "u": "integers",
    "f": "reals",
}


@cache
def is_arrow_type(kind: type) -> bool:
    """pandas offers Arrow too, but only as a copy of the whole, and only with pyarrow."""
    offers = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return offers and not hasattr(kind, "iloc")


def is_arrow(value: Any) -> bool:
    return is_arrow_type(value.__class__)


def plain(value: Any) -> Any:
    """An attribute's value as a built-in type, or else `value` itself. It may raise ValueError."""
    if isinstance(value, np.datetime64):
        return _in_microseconds(np.array([value])).item()
    if value is np.ma.masked or _is_pandas_null(value):
        return None
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Real | Decimal) and not isinstance(value, np.timedelta64):
        return int(value) if isinstance(value, Integral) else float(value)
    if getattr(value, "shape", None) == () and not isinstance(value, np.generic):
        return value[()] if isinstance(value, np.ndarray) else value.item()
    if hasattr(value, "as_py"):
        return value.as_py()
    holds_others = isinstance(value, Iterable) and not isinstance(value, Mapping | np.generic)
    return list(value) if holds_others and not isinstance(value, bytes | bytearray) else value


def by_position(column: Any) -> Any:
    """A pandas Series goes by its labels, and its array does not."""
    if not hasattr(type(column), "iloc"):
        return (
            column if hasattr(column, "__getitem__") and hasattr(column, "__len__") else [*column]
        )
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def sliced(column: Any, start: int, stop: int) -> Cells:
    part = column[start:stop]
    if isinstance(part, ArrowCells | np.ndarray | list):
        return part
    if is_arrow(part):
        chunks = list(ArrowStream(part))
        return chunks[0] if len(chunks) == 1 else [cell for one in chunks for cell in listed(one)]
    if hasattr(part, "isna"):
        return _from_pandas(part)
    return np.asarray(part) if hasattr(part, "__array__") else list(part)


def listed(cells: Cells) -> list[Any]:
    if isinstance(cells, np.ndarray):
        # As a list, times in nanoseconds would be integers.
        return list(cells) if cells.dtype.kind in "mM" else cells.tolist()
    if isinstance(cells, list):
        return cells
    numbers = cells.numbers()
    return list(each(cells)) if numbers is None else numbers.tolist()


def each(cells: Cells) -> Iterable[Any]:
    """One at a time, since texts and sets may be large."""
    try:
        yield from cells
    except Error as error:
        raise Error(error.code, f"column {getattr(cells, 'name', '')!r}: {error}") from None


def as_numbers(cells: Cells) -> NDArray[Any] | None:
    """A vector or a matrix, if the cells are numbers, or lists of them that are equally long."""
    if isinstance(cells, ArrowCells):
        return cells.numbers()
    try:
        is_typed = isinstance(cells, np.ndarray) and cells.dtype != object
        array = np.asanyarray(cells if is_typed else list(cells))
    except (ValueError, TypeError):
        return None
    return array if array.dtype.kind in "biuf" else None


def as_attribute(cells: Cells) -> Cells:
    """Arrays of the four types that the native module reads, or else a list."""
    if not isinstance(cells, np.ndarray):
        return cells
    kind = cells.dtype.kind
    if cells.ndim != 1 or np.ma.is_masked(cells) or kind not in "biufM":
        return listed(cells)
    if kind == "M":
        try:
            return _in_microseconds(np.asarray(cells))
        except ValueError:
            return listed(cells)  # One by one, the error names the row.
    if kind == "u" and cells.max(initial=0) >= 2**63:
        return listed(cells)
    wide = {"b": np.bool_, "f": np.float64}.get(kind, np.int64)
    return np.require(np.asarray(cells), wide, ["C_CONTIGUOUS", "ALIGNED"])


def content_of(column: Any) -> Content:
    """By its type, or for Python objects by the first that is not missing."""
    if isinstance(column, ArrowCells):
        return _content_of_strings(column) if column.content == "strings" else column.content
    dtype = column.dtype
    if dtype.kind == "U" or dtype.name in ("str", "string"):
        return _content_of_strings(column)
    if dtype.kind != "O" or dtype.name == "category":
        return CONTENT_OF_KIND.get(dtype.kind, "text")
    for cell in column:
        if isinstance(cell, list | tuple | np.ndarray):
            if len(cell):
                return "lists" if isinstance(cell[0], Real | Decimal | np.bool_) else "text"
        elif not is_missing(cell):
            if isinstance(cell, bool | np.bool_):
                return "truths"
            if isinstance(cell, Real | Decimal):
                return "integers" if isinstance(cell, Integral) else "reals"
            return _content_of_strings(column) if isinstance(cell, str) else "text"
    return "nothing"


def spells_number(cell: Any) -> bool:
    """Codes such as 007 do not."""
    return isinstance(cell, str) and NUMBER.fullmatch(cell) is not None


def _content_of_strings(column: Any) -> Content:
    """One bad cell in a CSV file makes strings of a column, which must not leave the vector."""
    sample = [cell for cell in each(sliced(column, 0, SAMPLE_ROWS)) if not is_missing(cell)]
    return "reals" if 2 * sum(map(spells_number, sample)) > len(sample) else "text"


def is_missing(cell: Any) -> bool:
    return cell is None or _is_pandas_null(cell) or (isinstance(cell, float) and cell != cell)


def in_column(name: str, error: RowError) -> RowError:
    return RowError(f"column {name!r}: {error.cause}", error.place)


def _is_pandas_null(value: Any) -> bool:
    return type(value).__name__ in ("NAType", "NaTType")


def _from_pandas(array: Any) -> Cells:
    if hasattr(array, "tz_convert"):
        return np.asarray(array.tz_convert(None) if array.tz else array)
    if array.dtype.kind in "biuf" and not array.isna().any():
        return np.asarray(array)
    if hasattr(array.dtype, "pyarrow_dtype"):
        return sliced(array.__arrow_array__(), 0, len(array))
    # Not through an array of its own choosing, where integers beside nulls would become floats.
    return np.asarray(array.astype(object))


def _in_microseconds(times: NDArray[Any]) -> NDArray[Any]:
    """NumPy would wrap around where coarse units overflow."""
    if times.dtype != "datetime64[ns]" and np.can_cast(times.dtype, "datetime64[us]"):
        years = times[~np.isnat(times)].astype("datetime64[Y]").astype(np.int64) + 1970
        if ((years < 1) | (years > 9999)).any():
            raise ValueError("it lies outside the years 1 to 9999; check its unit")
    return np.require(times, "datetime64[us]", ["C_CONTIGUOUS", "ALIGNED"])
