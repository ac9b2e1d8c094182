"""How a table's columns look: as `SHEETS` declares them, or else as fits their values."""

import datetime
import re

import numpy as np
import pandas as pd

from demandsheet.core.calendar import DATE_HEADING
from demandsheet.workbook import style
from demandsheet.workbook.sheets import SHEETS
from demandsheet.workbook.style import Look

WIDEST = 105
_PERIOD = re.compile(rf"{DATE_HEADING}|Lag \d+")
# A column that its own sheet does not declare, as in a report or among the user's, looks like its namesake elsewhere.
_ANYWHERE = {heading.casefold(): own for sheet in reversed(SHEETS.values()) for heading, own in sheet.formats.items()}
_CHANGES = {"uplift", "percent"}  # always shown as percents, since a bare 2 would be read back as 2%
_WRAPPED = {"Finding", "Action"}
_WIDTHS = {"Item": 14, "Description": 34, "Note": 24, "By": 20, "Reason": 44, "Finding": 80, "Action": 64}


def column_look(heading: str, values: pd.Series, sheet: str = "") -> Look:
    """Numbers and dates stand on the right, and text on the left.

    >>> [column_look(name, pd.Series([0.25])).number_format for name in ("WMAPE", "My factor")]
    ['0.0%', '0.000']
    """
    declared = _declared(heading, sheet)
    if (kind := _kind(heading, values, declared)) == "M":
        return Look(style.DATE, "right", "center")
    if kind in "fiu":
        fits = declared not in (style.WORDS, style.TEXT, style.DATE)
        return Look(declared if fits else _fitting_format(values), "right", "center")
    return Look(declared if declared == style.TEXT else style.GENERAL, "left", "center", 1, wrap=heading in _WRAPPED)


def row_heights(frame: pd.DataFrame) -> list[int]:
    """In points, for a table with wrapped text, since not every program fits rows to it. Else none."""
    lines = [
        frame[name].astype("str").str.len().fillna(0) // _WIDTHS[name] + 1
        for name in _WRAPPED & set(frame.columns.tolist())
    ]
    return (pd.concat(lines, axis=1).max(axis=1).clip(upper=26) * 15 + 5).astype(int).tolist() if lines else []


def column_width(heading: str, values: pd.Series, sheet: str = "") -> float:
    """In characters: wide enough for the heading on two lines and for nearly all values."""
    needed = max(len(heading) // 2 + 1, *map(len, heading.split() or [""])) + 6
    if (kind := _kind(heading, values, _declared(heading, sheet))) == "M":
        needed = max(needed, 14)
    elif values.dtype.kind in "fiu":
        largest = np.fmax.reduce(np.abs(values.to_numpy(float)), initial=0)
        needed = max(needed, len(f"{largest:,.2f}") + 3)
    elif heading not in _WRAPPED:
        sample = values.array[:: len(values) // 500 + 1].tolist()
        longest = max((len(value) for value in sample if isinstance(value, str)), default=8 if kind == "f" else 0)
        needed = max(needed, min(_width_of_text(longest), WIDEST))
    return max(needed, _WIDTHS.get(heading, 10))


def _width_of_text(characters: int) -> int:
    """Widths count digits. A code is about as wide as that, and a sentence is narrower."""
    return min(characters, 12 + int(characters * 0.8)) + 4


def _declared(heading: str, sheet: str) -> str:
    if sheet in SHEETS and heading in SHEETS[sheet].formats:
        return SHEETS[sheet].formats[heading]
    return style.UNITS if _PERIOD.fullmatch(heading) else _ANYWHERE.get(heading.casefold(), style.WORDS)


def _kind(heading: str, values: pd.Series, declared: str) -> str:
    """As NumPy's kinds. A column of mixed cells goes by its first, and one without any by its format."""
    if heading.lower() in _CHANGES:
        return "f"
    if values.dtype != object or declared == style.TEXT:
        return values.dtype.kind
    cells = values.to_numpy()
    first = next(iter(cells[pd.notna(cells)]), None)
    if first is None:
        return "M" if declared == style.DATE else "f" if declared else "O"
    return "M" if isinstance(first, datetime.date) else "f" if pd.api.types.is_number(first) else "O"


def _fitting_format(values: pd.Series) -> str:
    if values.dtype == object:
        return style.GENERAL
    numbers = values.to_numpy(float)
    numbers = numbers[np.isfinite(numbers)]
    if (numbers == np.rint(numbers)).all():
        return style.WHOLE
    return style.CENTS if np.abs(numbers).max() >= 10 else style.STATISTIC
