"""The fixed shape of the View sheet, which the template's formulas and charts point at."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_rowcol_to_cell

from demandsheet.portfolio.matrix import Role
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.sheets import VIEW

ROWS = 200
TILES = 6
LISTED = 10
NAMED = 8  # items that are labelled in the matrix
PLOTTED_ROLES = (Role.STAR, Role.CASH_COW, Role.PROBLEM_CHILD, Role.DOG)
PICKER_LABEL = "Show item"
PICKER_NAME = "PickedItem"

# The rows of the Text column.
TEXTS = (
    "Subtitle",
    "Total title",
    "Left title",
    "Right title",
    "Picked row",
    "Picked label",
    "Picked facts",
    "Picked stock",
)
LEFT_LIST = ("Left item", "Left verdict", "Left date", "Left units", "Left money")  # each starts with its heading
RIGHT_LIST = ("Right item", "Right units", "Right money")
COLUMNS = (
    "Text",
    *("Tile label", "Tile value", "Tile note"),
    *LEFT_LIST,
    *RIGHT_LIST,
    *("Date", "Total sales", "Total forecast", "Total plan"),
    *("Sales", "Usual", "Forecast", "Low", "High", "Plan"),
    *("Stock date", "Stock", "Safety stock"),
    *(f"{role} {axis}" for role in PLOTTED_ROLES for axis in ("share", "growth")),
    *("Named item", "Named share", "Named growth"),
    *("Divider share", "Divider growth"),
)


def cell_of(column: str, row: int = 0) -> Cell:
    return Cell(row + 1, COLUMNS.index(column))


def reference(column: str, row: int = 0) -> str:
    return f"{VIEW}!{xl_rowcol_to_cell(*cell_of(column, row), row_abs=True, col_abs=True)}"


class View:
    def __init__(self) -> None:
        self._cells = np.full((ROWS, len(COLUMNS)), None, dtype=object)
        self.formulas: dict[Cell, Entry] = {}

    def set(self, column: str, values: Iterable[object], first: int = 0) -> None:
        for row, value in enumerate(values, first):
            if isinstance(value, Entry):
                self.formulas[cell_of(column, row)] = value
            else:
                self._cells[row, COLUMNS.index(column)] = value

    def set_text(self, name: str, value: object) -> None:
        self.set("Text", [value], TEXTS.index(name))

    def set_dates(self, column: str, dates: np.ndarray) -> None:
        """Spare rows repeat the last date. On a date axis they then take no room, so a chart's range can be fixed."""
        self.set(column, np.pad(dates, (0, ROWS - len(dates)), "edge").tolist())

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._cells, columns=COLUMNS, dtype=object)
