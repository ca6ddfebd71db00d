"""Lays out the hits of a batch as one row for each query, when some rows are short."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def into_rows(
    flat: NDArray[Any], counts: NDArray[np.int64], width: int, padding: object
) -> NDArray[Any]:
    """Short rows are masked, since no id is free to stand for "nothing"."""
    filled = np.arange(width) < counts[:, None]
    if padding is None and flat.dtype.kind in "biu":
        padding = 0
    rows = np.full(filled.shape, padding, flat.dtype)
    rows[filled] = np.asarray(flat)
    mask = ~filled
    mask[filled] = np.ma.getmaskarray(flat)
    return np.ma.MaskedArray(rows, mask)
