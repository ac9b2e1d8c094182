"""The Notes sheet, which takes whatever of the user's a refresh leaves no place for."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.findings import Findings, Topic
from demandsheet.io.grid import cell_text
from demandsheet.workbook.book import Cell
from demandsheet.workbook.formulas import address
from demandsheet.workbook.sheet_cells import SheetCells, with_rows
from demandsheet.workbook.sheets import NOTES, SHEETS

ROW_GONE = "Its row left the table."
COMMENT_GONE = "A comment whose cell left the table."
TYPED_OVER = "Typed over a result."
EXPORTED_OVER = "An export gave a new value."
_NAMING_CELLS = 4  # name a row, on a sheet without our headings
_MOVED = Topic(
    "moved_to_notes",
    "What you had in {cells:some} on {name} has no place there any more.",
    "It is kept on the sheet {tab}.",
    NOTES,
)


class Note(NamedTuple):
    sheet: str
    row: str  # its key
    heading: str
    text: str
    why: str
    cell: Cell  # where it was


def note_on(cells: SheetCells, cell: Cell, why: str, text: str = "") -> Note:
    """Without a `text`, of what is in the cell."""
    keys = [cells.column(key) for key in SHEETS[cells.grid.sheet].keys]
    naming = [at for at in keys if at is not None] if keys and keys[0] is not None else slice(_NAMING_CELLS)
    row = ", ".join(filter(None, cells.grid.take(slice(cell.row, cell.row + 1)).take(columns=naming).texts().ravel()))
    heading = cells.headings[cell.column] if cell.column < cells.extent.columns else ""
    text = text or cells.formulas.get(cell) or cell_text(cells.value(cell))
    return Note(cells.grid.sheet, row, heading, text, why, cell)


def notes_on(cells: SheetCells, where: Mask, why: str) -> tuple[Note, ...]:
    """Of those cells that hold something. The further cells of an array formula go with its first."""
    held = (cell for cell in map(Cell._make, np.argwhere(where).tolist()) if cells.used[cell])
    return tuple(note_on(cells, cell, why) for cell in held if cells.formulas.get(cell) != "=")


def report_notes(notes: Sequence[Note], tab: str, findings: Findings) -> None:
    """For the notes of one sheet. Typing over a result is reported by its column."""
    if cells := [address(note.cell) for note in notes if note.why != TYPED_OVER]:
        findings.note(_MOVED, cells=cells, name=notes[0].sheet, tab=tab)


def with_notes(cells: SheetCells, notes: Sequence[Note]) -> pd.DataFrame:
    """The whole sheet, with these at its end. One that a refresh wrote earlier today is not repeated."""
    headings, today = SHEETS[NOTES].headings, datetime.date.today()
    frame, columns = cells.with_columns(headings)
    written = {tuple(map(cell_text, row)) for row in frame.iloc[:, columns].to_numpy().tolist()}
    rows = ((today, note.sheet, note.row, note.heading, note.text, note.why) for note in notes)
    new = [dict(zip(columns, row, strict=True)) for row in rows if tuple(map(cell_text, row)) not in written]
    return with_rows(frame, new)
