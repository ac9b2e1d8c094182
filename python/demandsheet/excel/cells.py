"""Values on their way from and to a live Excel. What they mean is for `io` and `ingest` to say."""

import datetime
import math
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.io.grid import CellError
from demandsheet.workbook.report import CELL_CHARACTERS

CellRows = list[list[Any]]

# By the numbers that VBA's CVErr takes.
ERRORS = {
    2000: "#NULL!",
    2007: "#DIV/0!",
    2015: "#VALUE!",
    2023: "#REF!",
    2029: "#NAME?",
    2036: "#NUM!",
    2042: "#N/A",
    2043: "#GETTING_DATA",
    2045: "#SPILL!",
    2046: "#CONNECT!",
    2047: "#BLOCKED!",
    2048: "#UNKNOWN!",
    2049: "#FIELD!",
    2050: "#CALC!",
}
ERROR_NUMBERS = {text: number for number, text in ERRORS.items()}
COM_ERROR_BASE = -2146828288  # COM delivers an error value as this integer plus its number
_PLAIN = {float, str, bool, type(None)}


def as_rows(value: Any) -> CellRows:
    """A single value, a flat row or a block, as a block."""
    if not isinstance(value, list | tuple):
        return [[value]]
    return [list(row) for row in value] if value and isinstance(value[0], list | tuple) else [list(value)]


def from_excel(value: Any) -> CellRows:
    """What COM or AppleScript delivered, as the cells of a Grid."""
    return [[cell if type(cell) in _PLAIN else _received(cell) for cell in row] for row in as_rows(value)]


def _received(cell: Any) -> Any:
    if isinstance(cell, datetime.datetime):  # COM calls it UTC, but it is the time that the cell shows
        return datetime.datetime(cell.year, cell.month, cell.day, cell.hour, cell.minute, cell.second)
    if isinstance(cell, int) and 2000 <= cell - COM_ERROR_BASE < 2100:
        return CellError(ERRORS.get(cell - COM_ERROR_BASE, "#UNKNOWN!"))
    return cell


def to_excel(value: Any) -> Any:
    """What to assign to a cell. Excel reads a string as if it were typed, unless an apostrophe leads it."""
    if isinstance(value, str):
        return "'" + value[: CELL_CHARACTERS - 1] if value else ""
    if isinstance(value, CellError):
        return value.text
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, float | int | np.number):
        return float(value) if math.isfinite(value) else ""
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.date):  # COM would shift a time that has no zone by the machine's
        return datetime.datetime(*value.timetuple()[:6], tzinfo=datetime.UTC)
    return "'" + str(value)


def frame_to_excel(frame: pd.DataFrame) -> np.ndarray:
    """The frame under its headings, ready to assign."""
    cells = np.empty((len(frame) + 1, frame.shape[1]), dtype=object)
    for position, (heading, values) in enumerate(frame.items()):
        cells[:, position] = [to_excel(value) for value in (str(heading), *values.tolist())]
    return cells
