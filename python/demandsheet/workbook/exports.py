"""Taking newer exports into the sheets that the user fills."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from demandsheet.data.demand import Ints
from demandsheet.data.errors import InputError, Place
from demandsheet.data.files import Source, open_grid
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import Grid
from demandsheet.data.headings import Names
from demandsheet.data.settings import Settings
from demandsheet.data.specs import SPECS
from demandsheet.data.tables import Table, read_table
from demandsheet.workbook.book import Book
from demandsheet.workbook.formulas import cell_at
from demandsheet.workbook.kept import Filling, in_place, row_identities
from demandsheet.workbook.report import CELL_CHARACTERS, check_size
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import SHEETS

# A blank in an export leaves what the planner typed, but an old count must not pass for a new one.
_COUNT = ("On hand", "Counted on")


@dataclass(frozen=True)
class Taken:
    """An export as its sheet will hold it."""

    filling: Filling
    table: Table | None = None  # as it was read, for an export other than the sales
    rows: Ints | None = None  # the sheet's row for each of the table's
    headings: dict[int, str] = field(default_factory=dict)  # by the sheet's column

    def in_export(self, place: Place) -> Place | None:
        """Where a cell of the sheet came from. A fault must name that, since the sheet is then never written."""
        if self.table is None or self.rows is None or place.sheet != self.filling.sheet:
            return None
        if not re.fullmatch(r"[A-Z]+\d+", place.cell) or (cell := cell_at(place.cell)).row not in self.rows:
            return None
        return self.table.place(int(np.argmax(self.rows == cell.row)), self.headings.get(cell.column, "Item"))


def take_table(book: Book, sheet: str, source: Source, settings: Settings, findings: Findings) -> Taken:
    """Rows that the sheet has already are updated where they stand, so that what was typed beside them stays.

    An export of orders lists all that is open, so orders that it lacks go. Items and events that it lacks stay.
    """
    new = read_table(open_export(source, sheet, settings, findings), SPECS[sheet], settings, findings)
    cells = SheetCells.of(book, sheet)
    old = read_table(cells.grid, SPECS[sheet], settings, Findings())
    if old.cells and old.cells.top > 0:
        raise InputError("The headings must be in row 1. Delete the rows above them.", old.cells.place())
    columns = _sheet_columns(old, new, cells)
    matches = _identities(old).get_indexer(_identities(new))
    first_free = int(np.flatnonzero(cells.used.any(axis=1)).max(initial=0)) + 1
    rows = first_free + np.cumsum(matches < 0) - 1
    rows[matches >= 0] = old.rows[matches[matches >= 0]]
    width = max(cells.extent.columns, *(column + 1 for column in columns.values()))
    values = np.full((max(first_free, rows.max(initial=0) + 1), width), None, dtype=object)
    values[: cells.extent.rows, : cells.extent.columns] = cells.grid.values[cells.grid.codes]
    for heading, column in columns.items():
        given = (new.frame[heading] / 7 if _in_weeks(old, heading) else new.frame[heading]).astype(object).to_numpy()
        known = pd.notna(given) & (given != "")
        if heading in _COUNT and "On hand" in new.columns:
            values[rows, column] = None
        values[rows[known], column] = given[known]
        values[0, column] = values[0, column] or heading

    lacking = np.setdiff1d(old.rows, rows)
    if sheet == "Orders":
        values = _without(values, lacking, cells, list(columns.values()))
    elif len(lacking) and sheet == "Items":
        finding = f"The new export lacks the items in rows {some(lacking + 1)}."
        findings.add(finding, "They keep their earlier figures, stock included.", sheet=sheet, warning=True)
    frame = pd.DataFrame(values[1:], columns=values[0]).infer_objects()
    check_size(frame, Place(book.name, sheet), "Give a shorter list.")
    return Taken(in_place(cells, frame), new, rows, {column: heading for heading, column in columns.items()})


def open_export(source: Source, sheet: str, settings: Settings, findings: Findings) -> Grid:
    grid = open_grid(source, settings, sheet)
    too_long = np.array([isinstance(value, str) and len(value) > CELL_CHARACTERS for value in grid.values])
    if too_long.any():
        finding = f"The export has more text than a cell holds in {grid.addresses(too_long[grid.codes])}."
        findings.add(finding, f"It was cut to {CELL_CHARACTERS:,} characters.", sheet=sheet, warning=True)
    return grid


def _in_weeks(table: Table, heading: str) -> bool:
    """Whether the user's own heading makes this column of days one of weeks."""
    in_weeks = next(column.in_weeks for column in table.spec.columns if column.heading == heading)
    if not (in_weeks and table.cells and heading in table.columns):
        return False
    return table.cells.headings[table.columns[heading]] in Names(in_weeks)


def _identities(table: Table) -> pd.Index:
    keys = table.frame[list(SHEETS[table.spec.name].keys)]
    return row_identities(Grid.from_frame(keys).take(slice(1, None)))


def _sheet_columns(old: Table, new: Table, cells: SheetCells) -> dict[str, int]:
    """Where each heading stands on the sheet. One that the export has and the sheet lacks is added at the right."""
    columns = {heading: int(old.cells.body.column_numbers[at]) for heading, at in old.columns.items() if old.cells}
    first_free = cells.extent.columns if cells.used.any() else 0
    added = [heading for heading in new.frame if heading in new.columns and heading not in columns]
    return columns | {heading: first_free + at for at, heading in enumerate(added)}


def _without(values: np.ndarray, rows: Ints, cells: SheetCells, columns: list[int]) -> np.ndarray:
    typed = cells.grid.filled & ~cells.calculated
    beside = np.zeros_like(typed)
    beside[rows] = typed[rows]
    beside[:, [column for column in columns if column < cells.extent.columns]] = False
    if beside.any():
        raise InputError(
            "This cell belongs to an order that the new export no longer has. Delete its row, or clear the cell.",
            cells.grid.first(beside)[1],
        )
    if cells.formulas:  # closing the gaps would part the formulas from their rows
        values[np.ix_(rows, np.array(columns))] = None
        return values
    return np.delete(values, rows, axis=0)
