"""Colours, and how a column looks, which follows from its heading."""

import datetime
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

FONT = "Calibri"
NAVY = "#1F3A5F"
BLUE = "#2F6DB5"
PALE_BLUE = "#D6E4F5"
TEAL = "#2A7F78"
AMBER = "#C77700"
PALE_AMBER = "#FFF1CC"
RED = "#B3372F"
PALE_RED = "#FBE4E1"
INK = "#22272E"
GREY = "#667080"
RULE = "#D9DEE5"
PAPER = "#F3F5F8"
WHITE = "#FFFFFF"
SERIES_COLOURS = (NAVY, AMBER, TEAL, RED, BLUE, GREY)

TABLE_STYLE = "TableStyleLight1"
HEADER_HEIGHT = 32
WIDEST = 105

GENERAL = "General"
TEXT = "@"
WHOLE = "#,##0"
UNITS = "#,##0.0"
CENTS = "#,##0.00"
RATIO = "0.00"
STATISTIC = "0.000"
PERCENT = "0%"
FINE_PERCENT = "0.0%"
DATE = "yyyy-mm-dd"

# The first pattern that matches the whole heading, in any case, gives a column of numbers its format.
_NUMBER_FORMATS = (
    (r"\d{4}-\d\d-\d\d|lag \d+|(last|this) cycle|change", UNITS),
    (r"(fiscal )?year|cycle|lag|rank|quantity|branch quantity|value|lead time.*", GENERAL),
    (r".*(p-value|auc).*|importance|threshold", STATISTIC),
    (r"correction|rms|.*(mase|rmsse|\bratio\b|factor).*", RATIO),
    (r".*(skipped|periods)|years in.*|latest rank|compared|overrides|items|count", WHOLE),
    (r"order quantity|on hand|on order|minimum order|pack size", WHOLE),
    (r".*(probability|chance).*|uplift|lift|discount", PERCENT),
    (r".*(mape|share|bias|\bgain\b|growth|percent|%|service level|change on).*", FINE_PERCENT),
    (r"mgr|(.* )?wd|top \d+|.*top 10|recurring|covered", FINE_PERCENT),
    (r"price|cost", CENTS),
    (r".*(revenue|margin|money|value|budget|sales).*", WHOLE),
    (r"forecast|low|high|corrected|plan|actual|reorder point|.*(units|stock).*", UNITS),
)
# Formatted as text, so that 00123 or 1-2 typed there later stays as typed.
_CODES = {"Item", "Branch", "Category", "Replaces", "Similar to", "Note"}
_DATES = {"Counted on", "Start", "End", "Due", "From", "To", "Date"}
_CHANGES = {"uplift", "lift", "percent"}  # always shown as percents, since a bare 2 would be read back as 2%
_WRAPPED = {"Finding", "Action"}
_WIDTHS = {"Item": 14, "Description": 34, "Note": 24, "By": 20, "Reason": 44, "Finding": 80, "Action": 64}


@dataclass(frozen=True)
class Look:
    number_format: str = GENERAL
    align: str = ""  # "", "left" or "right"
    vertical: str = ""  # "", "top" or "center"
    indent: int = 0
    wrap: bool = False
    bold: bool = False
    colour: str = ""
    fill: str = ""

    @property
    def properties(self) -> dict[str, Any]:
        """This look as XlsxWriter's format properties."""
        named = {
            "num_format": self.number_format,
            "align": self.align,
            "valign": self.vertical.replace("center", "vcenter"),
            "indent": self.indent,
            "text_wrap": self.wrap,
            "bold": self.bold,
            "font_color": self.colour,
            "bg_color": self.fill,
        }
        return {name: value for name, value in named.items() if value}


def column_look(heading: str, values: pd.Series) -> Look:
    kind = _kind(heading, values)
    if kind == "M":
        return Look(DATE, "right", "center")
    if kind in "fiu":
        return Look(_known_format(heading) or _fitting_format(values), "right", "center")
    return Look(TEXT if heading in _CODES else GENERAL, "left", "center", 1, wrap=heading in _WRAPPED)


def row_heights(frame: pd.DataFrame) -> list[int]:
    """In points, for a table with wrapped text, since not every program fits rows to it. Else none."""
    lines = [
        frame[name].astype("str").str.len().fillna(0) // _WIDTHS[name] + 1
        for name in _WRAPPED & set(frame.columns.tolist())
    ]
    return (pd.concat(lines, axis=1).max(axis=1).clip(upper=26) * 15 + 5).astype(int).tolist() if lines else []


def header_look(column: Look, fill: str = NAVY) -> Look:
    # On the right, the indent clears the filter button.
    indent = 2 if column.align == "right" else 1
    return Look(TEXT, column.align, "center", indent, wrap=True, bold=True, colour=WHITE, fill=fill)


def marked(look: Look) -> Look:
    """An overridden Plan cell."""
    return replace(look, bold=True, colour="#7A4A00", fill=PALE_AMBER)


def column_width(heading: str, values: pd.Series) -> float:
    """In characters: wide enough for the heading on two lines and for nearly all values."""
    needed = max(len(heading) // 2 + 1, *map(len, heading.split() or [""])) + 6
    if (kind := _kind(heading, values)) == "M":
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


def _kind(heading: str, values: pd.Series) -> str:
    """As NumPy's kinds. A column of mixed cells goes by its first, and one without any by its heading."""
    if heading.lower() in _CHANGES:
        return "f"
    if values.dtype != object or heading in _CODES:
        return values.dtype.kind
    cells = values.to_numpy()
    first = next(iter(cells[pd.notna(cells)]), None)
    if first is None:
        return "M" if heading in _DATES else "f" if _known_format(heading) else "O"
    return "M" if isinstance(first, datetime.date) else "f" if pd.api.types.is_number(first) else "O"


@cache
def _known_format(heading: str) -> str | None:
    return next((known for pattern, known in _NUMBER_FORMATS if re.fullmatch(pattern, heading, re.IGNORECASE)), None)


def _fitting_format(values: pd.Series) -> str:
    if values.dtype == object:
        return GENERAL
    numbers = values.to_numpy(float)
    numbers = numbers[np.isfinite(numbers)]
    if (numbers == np.rint(numbers)).all():
        return WHOLE
    return CENTS if np.abs(numbers).max() >= 10 else STATISTIC
