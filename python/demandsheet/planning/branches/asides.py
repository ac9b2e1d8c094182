"""What a branch has written where no number is read: comments, and cells outside the plan. They become notes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.demand import row_key
from demandsheet.io.grid import Grid, cell_text, column_letter
from demandsheet.planning.cycle.record import NOTES, Record
from demandsheet.planning.overrides.work import Sheets

LONGEST = 2_000  # characters of one note
MOST_ROWS = 200  # a sheet with more changed rows gets one note for all


class Aside(NamedTuple):
    sheet: str
    row: int  # from 0
    column: int
    text: str
    is_comment: bool = False

    @property
    def address(self) -> str:
        return f"{column_letter(self.column)}{self.row + 1}"


def asides_in(grid: Grid | None, cells: Mask) -> list[Aside]:
    if grid is None:
        return []
    return [
        Aside(grid.sheet, int(grid.row_numbers[row]), int(grid.column_numbers[column]), text)
        for row, column in np.argwhere(cells).tolist()
        if (text := cell_text(grid.cell(row, column)))
    ]


def as_notes(asides: Iterable[Aside], sheets: Sheets, record: Record) -> pd.DataFrame:
    """Item, Branch and Note. What stands in the row of one of the branch's items is about that item."""
    planned = set(record.snapshot.keys)

    @cache
    def row_texts(sheet: str, number: int) -> dict[int, str]:
        if (grid := sheets(sheet)) is None or not (row := grid.take(grid.row_numbers == number)).height:
            return {}
        return dict(zip(row.column_numbers.tolist(), map(cell_text, row.rows()[0]), strict=True))

    def under(heading: str, aside: Aside) -> str:
        column = next((at for at, text in row_texts(aside.sheet, 0).items() if text == heading), -1)
        return row_texts(aside.sheet, aside.row).get(column, "")

    by_sheet: dict[str, list[Aside]] = defaultdict(list)
    for aside in asides:
        by_sheet[aside.sheet].append(aside)
    notes: dict[tuple[str, str, int], list[str]] = defaultdict(list)  # by item, title and, for a comment, its number
    for sheet, found in by_sheet.items():
        few = len({aside.row for aside in found}) <= MOST_ROWS
        for number, aside in enumerate(found, 1):
            item = under("Item", aside) if few or aside.is_comment else ""
            if row_key(item, record.branch) in planned:
                title = " ".join(filter(None, (sheet, under("Date", aside))))
                where = row_texts(sheet, 0).get(aside.column) or f"column {column_letter(aside.column)}"
            else:
                item, title, where = "", sheet, aside.address
            title = f"Comment on {title}" if aside.is_comment else title
            notes[item, title, number * aside.is_comment].append(f"{where}: {aside.text}")
    rows = [(item, record.branch, _cut(f"{title}, {'; '.join(texts)}")) for (item, title, _), texts in notes.items()]
    return pd.DataFrame(rows, columns=list(NOTES), dtype=object)


def _cut(note: str) -> str:
    return note if len(note) <= LONGEST else f"{note[:LONGEST]}… (the rest is in the branch's file)"
