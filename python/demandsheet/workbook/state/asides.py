"""What a branch has written where no number is read: comments, and cells outside the plan. They become notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask, pick
from demandsheet.core.keys import KEYS
from demandsheet.io.grid import Grid, cell_text, column_letter
from demandsheet.planning.cycle.record import Record
from demandsheet.workbook.state.wide import Sheets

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
    """The keys and Note. What stands in the row of one of the branch's items is about that item."""
    index, asides = record.snapshot.index, list(asides)

    @cache
    def row_texts(sheet: str, number: int) -> dict[int, str]:
        if (grid := sheets(sheet)) is None or not (row := grid.take(grid.row_numbers == number)).height:
            return {}
        return dict(zip(row.column_numbers.tolist(), map(cell_text, row.rows()[0]), strict=True))

    def under(heading: str, aside: Aside) -> str:
        column = next((at for at, text in row_texts(aside.sheet, 0).items() if text == heading), -1)
        return row_texts(aside.sheet, aside.row).get(column, "")

    rows_changed = Counter(sheet for sheet, _ in {(aside.sheet, aside.row) for aside in asides})
    codes = [
        [under(key, aside) if aside.is_comment or rows_changed[aside.sheet] <= MOST_ROWS else "" for key in KEYS]
        for aside in asides
    ]
    named = pd.DataFrame(codes, columns=list(KEYS), dtype=object).assign(Branch=record.branch)
    # Backorders adds an item's channels up, and a note from there goes to the first of them.
    rows = np.where(named["Item"] != "", index.match(named).group, -1).tolist()
    notes: dict[tuple[int, str, int], list[str]] = defaultdict(list)  # by row, title and, for a comment, its number
    for number, (aside, row) in enumerate(zip(asides, rows, strict=True), 1):
        title, where = aside.sheet, aside.address
        if row >= 0:
            title = " ".join(filter(None, (title, under("Date", aside))))
            where = row_texts(aside.sheet, 0).get(aside.column) or f"column {column_letter(aside.column)}"
        title = f"Comment on {title}" if aside.is_comment else title
        notes[row, title, number * aside.is_comment].append(f"{where}: {aside.text}")
    about = np.array([row for row, _, _ in notes], dtype=np.int64)
    texts = [_cut(f"{title}, {'; '.join(parts)}") for (_, title, _), parts in notes.items()]
    columns = {key: pick(index[key], about, "") for key in KEYS} | {"Branch": record.branch, "Note": texts}
    return pd.DataFrame(columns, dtype=object)


def _cut(note: str) -> str:
    return note if len(note) <= LONGEST else f"{note[:LONGEST]}… (the rest is in the branch's file)"
