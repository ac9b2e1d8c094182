"""Telling whether someone has changed cells, without keeping a copy of them."""

import math
import numbers
import zlib
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Mask
from demandsheet.io.grid import Grid, cell_text

_TEXT_COMPARED = 255  # characters, since a very long text is cut when it is written
# Results often lie just halfway between two float32s, where the digits after LibreOffice's 15 would decide.
_NUDGE = 1 + math.pi * 1e-10
_PRIME = 65_521
_ROW = np.dtype([("key", "<u4"), ("plain", "<u2"), ("weighted", "<u2")])

Hashes = NDArray[np.uint64]


def cell_hashes(grid: Grid, nudged: bool = True) -> Hashes:
    """0 for a blank. Saving with another program does not change them, though it may round the last digits."""
    values, index = grid.distinct()
    figures = np.array([value if type(value) is float else _as_number(value) for value in values])
    with np.errstate(over="ignore"):
        rounded = (figures * _NUDGE if nudged else figures).astype(np.float32)
        hashes: Hashes = pd.util.hash_array(rounded + 0)  # adding 0 makes 0 of -0
    hashes[~np.isfinite(figures)] = 0  # these are written as blanks
    return hashes[index]


def checksum(hashes: Hashes) -> str:
    """Of a block of cells. Sorting its rows does not change it."""
    sums = hashes.sum(axis=0)
    return f"x{zlib.crc32(sums[sums != 0].tobytes()):08x}"


def sheet_checksum(grid: Grid) -> str:
    """Of a sheet that an export filled, as every format has it."""
    return checksum(cell_hashes(grid, nudged=False))


def row_checksums(hashes: Hashes, keys: list[int]) -> bytes:
    """Eight bytes a row, from which `changed_cells` finds the very cell that was changed."""
    return _row_sums(hashes, keys).tobytes()


def changed_cells(hashes: Hashes, keys: list[int], written: bytes, columns: Mask) -> tuple[Mask, Mask]:
    """The cells that are not as `written`, and the rows that were not written at all.

    One changed cell alters its row's weighted sum by its weight times what it alters the plain sum by. In a row with
    several, those in the `columns` that have changed are given.
    """
    now, before = _row_sums(hashes, keys), np.frombuffer(written, _ROW)
    rows = np.flatnonzero(~np.isin(now.view("<u8"), before.view("<u8")))
    _, first = np.unique(before["key"], return_index=True)
    found = pd.Index(before["key"][first]).get_indexer(now["key"][rows])
    cells, unknown = np.zeros(hashes.shape, bool), np.zeros(len(hashes), bool)
    unknown[rows[found < 0]] = True
    rows, was = rows[found >= 0], before[first[found[found >= 0]]]
    plain, weighted = (now[name][rows].astype(np.int64) - was[name] for name in ("plain", "weighted"))
    alone = (plain[:, None] * np.arange(1, hashes.shape[1] + 1) - weighted[:, None]) % _PRIME == 0
    cells[rows] = np.where(alone.any(axis=1, keepdims=True), alone, True) & columns
    cells[:, keys] = False
    return cells, unknown


def _row_sums(hashes: Hashes, keys: list[int]) -> NDArray[np.void]:
    weights, small = np.arange(1, hashes.shape[1] + 1, dtype=np.uint64), hashes % np.uint64(_PRIME)
    sums = np.zeros(len(hashes), _ROW)
    sums["key"] = (hashes[:, keys] * (2 * weights[keys] + 1)).sum(axis=1) >> 32
    sums["plain"], sums["weighted"] = small.sum(axis=1) % _PRIME, (small * weights).sum(axis=1) % _PRIME
    return sums


def _as_number(value: object) -> float:
    if type(value) is not str:  # asked first, since the other questions are slow
        if isinstance(value, numbers.Real):
            return float(value)
        if isinstance(value, date):
            value = value.isoformat()[:10]
    text = cell_text(value).replace("\r\n", "\n")[:_TEXT_COMPARED]
    return zlib.crc32(text.encode(errors="replace")) if text else math.nan
