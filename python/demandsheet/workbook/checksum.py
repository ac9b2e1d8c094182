"""Telling whether someone has changed cells, without keeping a copy of them."""

import math
import numbers
import zlib
from datetime import date

import numpy as np
import pandas as pd

from demandsheet.data.grid import Grid, cell_text

_TEXT_COMPARED = 255  # characters, since a very long text is cut when it is written


def checksum(grid: Grid) -> str:
    """Sorting the rows does not change it, and nor does saving with another program, which may round last digits."""
    values, index = grid.distinct()
    figures = np.array([value if type(value) is float else _as_number(value) for value in values])
    with np.errstate(over="ignore"):
        hashes = pd.util.hash_array(figures.astype(np.float32) + 0)  # adding 0 makes 0 of -0
    hashes[~np.isfinite(figures)] = 0  # these are written as blanks
    sums = hashes[index].sum(axis=0)
    return f"x{zlib.crc32(sums[sums != 0].tobytes()):08x}"


def _as_number(value: object) -> float:
    if isinstance(value, numbers.Real):
        return float(value)
    text = f"{value:%Y-%m-%d}" if isinstance(value, date) else cell_text(value)[:_TEXT_COMPARED]
    return zlib.crc32(text.encode(errors="replace")) if text else math.nan
