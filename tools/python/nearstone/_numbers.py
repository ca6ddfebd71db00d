"""Brings arrays of numbers into a type and a layout that the library reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Converted
from ._error import RowError
from ._forms import Expectation

Array = NDArray[Any]
Rows = Array | Converted

READABLE_TYPES = ("float32", "float16", "float64", "uint8", "int8")
PACKABLE_TYPES = ("bool", "uint64")
# A converted piece comes on top of the index's `memory`, so it has to stay small.
PIECE_VALUES = 1 << 19
PIECE_ROWS = 1 << 13


def rows_per_piece(dimensions: int) -> int:
    return min(PIECE_ROWS, PIECE_VALUES // max(dimensions, 1)) or 1


def readable(values: Any, expected: Expectation, place: int = 0) -> Array:
    """Copies only if the layout or the type demands it."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise ValueError(f"found values of type {array.dtype}")
        if np.ma.is_masked(values):
            array = np.where(values.mask, np.nan, array)  # The library then names the row.
        name = array.dtype.name
        if name not in READABLE_TYPES and not (expected.form == "bits" and name in PACKABLE_TYPES):
            name = "float64"  # Through it, the library sees whether a value fits the stored type.
        return np.require(array, np.dtype(name), ["C_CONTIGUOUS", "ALIGNED"])
    except (ValueError, TypeError, OverflowError) as error:
        raise RowError(f"vectors must hold real numbers: {error}", place) from None


def in_final_form(array: Array, expected: Expectation) -> Rows:
    """Packs the bits that `readable` left as bool or uint64."""
    if array.dtype == np.bool_:
        return Converted.packed(array)
    if array.dtype != np.uint64:
        return array
    columns = array.shape[-1]
    if columns == expected.dimensions:
        return array.astype(np.float64)
    if expected.dimensions is None and array.size:
        if columns > 1 and array.max() <= 1:
            raise RowError(
                "uint64 that are all 0 or 1 may be bits or packed words; pass "
                f"dimensions={columns} for bits, or dimensions={64 * columns} for words"
            )
        expected.dimensions = 64 * columns
    return Converted.packed(array)
