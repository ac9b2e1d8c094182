"""Telling whether someone has changed cells, without keeping a copy of them."""

import math
import numbers
import zlib
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Ints, Mask
from demandsheet.io.grid import Grid, cell_text

_TEXT_COMPARED = 16_000  # characters, since a very long text is cut when it is written
# Results often lie just halfway between two float32s, where the digits after LibreOffice's 15 would decide.
_NUDGE = 1 + math.pi * 1e-10
_PRIME = 65_521
_ROW = np.dtype([("key", "<u4"), ("plain", "<u2"), ("weighted", "<u2")])

Hashes = NDArray[np.uint64]


def cell_hashes(grid: Grid) -> Hashes:
    """0 for a blank. Saving with another program does not change them, though it may round the last digits."""
    values, index = grid.distinct()
    figures = np.array(
        [
            each if type(each) is float else _of_text(each) if type(each) is str else _as_number(each)
            for each in values.tolist()
        ]
    )
    with np.errstate(over="ignore", invalid="ignore"):
        whole = np.rint(figures)  # a long code must count to its last digit
        exact = (np.abs(figures - whole) <= np.abs(whole) * 1e-13) & (np.abs(whole) < 1e15)
        rounded = np.where(exact, whole, (figures * _NUDGE).astype(np.float32)) + 0  # adding 0 makes 0 of -0
    hashes: Hashes = pd.util.hash_array(rounded) | np.uint64(1)
    hashes[~np.isfinite(figures)] = 0  # these are written as blanks
    return hashes[index]


def format_1_hashes(grid: Grid) -> Hashes:
    """What the checksums in a workbook of format 1 were made from."""

    def number(value: object) -> float:
        if isinstance(value, numbers.Real):
            return float(value)
        text = value.isoformat()[:10] if isinstance(value, date) else cell_text(value).replace("\r\n", "\n")[:255]
        return zlib.crc32(text.encode(errors="replace")) if text else math.nan

    values, index = grid.distinct()
    figures = np.array(list(map(number, values)))
    with np.errstate(over="ignore"):
        return np.where(np.isfinite(figures), pd.util.hash_array(figures.astype(np.float32) + 0), np.uint64(0))[index]


def row_hashes(cells: Hashes, columns: Ints) -> Hashes:
    """One for each row of `cell_hashes`, whose columns have these numbers. 0 for a blank row."""
    return cells @ (pd.util.hash_array(columns + 1) | np.uint64(1))


def fingerprint(grid: Grid | None) -> str:
    """Of a whole sheet. The order of its rows counts: sales without dates have nothing else."""
    rows = row_hashes(cell_hashes(grid), grid.column_numbers) if grid else np.zeros(0, np.uint64)
    return f"x{zlib.crc32(rows[rows != 0].tobytes()):08x}"


def checksum(hashes: Hashes) -> str:
    """Of a block of cells. Sorting its rows does not change it."""
    sums = hashes.sum(axis=0)
    return f"x{zlib.crc32(sums[sums != 0].tobytes()):08x}"


def column_checksums(hashes: Hashes) -> tuple[str, ...]:
    return tuple(checksum(hashes[:, [at]]) for at in range(hashes.shape[1]))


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
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, date):
        value = str(value)[:19].removesuffix(" 00:00:00")  # a sheet keeps no zone, and rounds parts of a second
    return _of_text(cell_text(value))


@lru_cache(50_000)  # the same codes stand on most sheets
def _of_text(value: str) -> float:
    """A whole number far from any that a sheet holds."""
    text = cell_text(value).replace("\r\n", "\n")[:_TEXT_COMPARED]
    return -(2.0**49) - zlib.crc32(text.encode("utf-8", "replace")) if text else math.nan
