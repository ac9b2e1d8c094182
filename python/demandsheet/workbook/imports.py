"""Taking newer exports into the sheets that the user fills."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import Names, plain
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.schemas import SPECS
from demandsheet.ingest.tables import Table, read_table
from demandsheet.io.grid import Grid, cell_text
from demandsheet.workbook.book import Book
from demandsheet.workbook.counts import COUNT, DATE, Exported, exported_counts
from demandsheet.workbook.formulas import address, cell_at, is_constant
from demandsheet.workbook.notes import EXPORTED_OVER, ROW_GONE, notes_on
from demandsheet.workbook.report import CELL_CHARACTERS, check_size
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import row_keys_of
from demandsheet.workbook.user_columns import Filling, in_place, row_identities

_ITEMS_LACKING = Topic(
    "items_not_exported",
    "The new export lacks the items in rows {numbers:some}.",
    "They keep their figures, and later sales are taken off their stock.",
    "Items",
)
_CUT = Topic(
    "text_cut",
    "The export has more text than a cell holds in {cells}.",
    "It was cut to {most:,} characters.",
    warning=True,
)
_FORMULAS_STAY = Topic(
    "formulas_stay",
    "The export has other values than your formulas in {cells:some}.",
    "The formulas stay, and count. Clear a cell to let the next export fill it.",
    warning=True,
)


@dataclass(frozen=True)
class Taken:
    """An export as its sheet will hold it."""

    filling: Filling
    table: Table | None = None  # as it was read, for an export other than the sales
    rows: Ints | None = None  # the sheet's row for each of the table's
    headings: dict[int, str] = field(default_factory=dict)  # by the sheet's column
    counts: Exported | None = None

    def in_export(self, place: Place) -> Place | None:
        """Where a cell of the sheet came from. A fault must name that, since the sheet is then never written."""
        if self.table is None or self.rows is None or place.sheet != self.filling.sheet:
            return None
        if not re.fullmatch(r"[A-Z]+\d+", place.cell) or (cell := cell_at(place.cell)).row not in self.rows:
            return None
        return self.table.place(int(np.argmax(self.rows == cell.row)), self.headings.get(cell.column, "Item"))


def take_table(book: Book, sheet: str, source: Source, settings: Settings, findings: Findings) -> Taken:
    """Rows that the sheet has already are updated where they stand, so that what was typed beside them stays.

    An export of orders lists all that is open, so orders that it lacks go. On other sheets, such rows stay.
    """
    new = read_table(open_export(source, sheet, settings, findings), SPECS[sheet], settings, findings)
    cells = SheetCells.of(book, sheet)
    old = read_table(cells.grid, SPECS[sheet], settings, Findings())
    if old.cells and old.cells.top > 0:
        raise InputError("The headings must be in row 1. Delete the rows above them.", old.cells.place())
    columns, counting = _sheet_columns(old, new, cells), COUNT in new.columns
    matches = _identities(old).get_indexer(_identities(new))
    first_free = int(np.flatnonzero(cells.used.any(axis=1)).max(initial=0)) + 1
    rows = first_free + np.cumsum(matches < 0) - 1
    rows[matches >= 0] = old.rows[matches[matches >= 0]]
    width = max(cells.extent.columns, *(column + 1 for column in columns.values()))
    values = np.full((max(first_free, rows.max(initial=0) + 1), width), None, dtype=object)
    on_sheet = np.s_[: cells.extent.rows, : cells.extent.columns]
    values[on_sheet] = cells.grid.values[cells.grid.codes]
    counts = exported_counts(book, new, rows, old) if counting else None
    for heading, column in columns.items():
        given = (new.frame[heading] / 7 if _in_weeks(old, heading) else new.frame[heading]).astype(object).to_numpy()
        known = pd.notna(given) & (given != "")
        if heading == "Uplift":  # as text from 100%, which a number is only by its cell's format
            given = np.array([f"{share * 100:.12g}%" if abs(share) >= 1 else share for share in given], dtype=object)
        if counts and heading in (COUNT, DATE):  # elsewhere a blank leaves what the planner typed
            values[rows[~counts.repeated], column] = None
            known &= ~counts.repeated
        values[rows[known], column] = given[known]
        values[0, column] = values[0, column] or heading

    notes = notes_on(cells, _keep_formulas(values[on_sheet], cells, findings), EXPORTED_OVER)
    lacking = np.setdiff1d(old.rows, rows)
    if sheet == "Orders":
        values, remarks = _without(values, lacking, cells, list(columns.values()))
        notes += notes_on(cells, remarks, ROW_GONE)
    elif len(lacking) and sheet == "Items":
        findings.note(_ITEMS_LACKING, numbers=lacking + 1)
    frame = pd.DataFrame(values[1:], columns=values[0]).infer_objects()
    check_size(frame, Place(book.name, sheet), "Give a shorter list.")
    filling = replace(in_place(cells, frame), notes=notes)
    return Taken(filling, new, rows, {column: heading for heading, column in columns.items()}, counts)


def open_export(source: Source, sheet: str, settings: Settings, findings: Findings) -> Grid:
    grid = open_grid(source, settings, sheet)
    too_long = np.array([isinstance(value, str) and len(value) > CELL_CHARACTERS for value in grid.values])
    if too_long.any():
        findings.note(_CUT, sheet=sheet, cells=grid.addresses(too_long[grid.codes]), most=CELL_CHARACTERS)
    return grid


def _in_weeks(table: Table, heading: str) -> bool:
    """Whether the user's own heading makes this column of days one of weeks."""
    in_weeks = next((column.in_weeks for column in table.spec.columns if column.heading == heading), "")
    if not (in_weeks and table.cells and heading in table.columns):
        return False
    return table.cells.headings[table.columns[heading]] in Names(in_weeks)


def _identities(table: Table) -> pd.Index:
    keys = table.frame[list(row_keys_of(table.spec))]
    return row_identities(Grid.from_frame(keys).take(slice(1, None)))


def _sheet_columns(old: Table, new: Table, cells: SheetCells) -> dict[str, int]:
    """Where each heading stands on the sheet. One that the export has and the sheet lacks is added at the right."""
    ours = {heading: at for heading, at in old.columns.items() if heading not in old.extra_columns}
    columns = {heading: int(old.cells.body.column_numbers[at]) for heading, at in ours.items() if old.cells}
    shown = {plain(heading): at for at, heading in enumerate(cells.headings)}  # a driver may have no numbers yet
    columns |= {heading: shown[plain(heading)] for heading in new.extra_columns if plain(heading) in shown}
    first_free = cells.extent.columns if cells.used.any() else 0
    unused = {each.heading for each in new.spec.columns if each.optional and (new.frame[each.heading] == "").all()}
    wanted = {*new.columns, *[DATE] * (COUNT in new.columns)} - unused
    added = [heading for heading in new.frame if heading in wanted and heading not in columns]
    return columns | {heading: first_free + at for at, heading in enumerate(added)}


def _keep_formulas(values: np.ndarray, cells: SheetCells, findings: Findings) -> Mask:
    """Put back each formula that works its value out from other cells. Give the mere sums, as =12*4, that give way."""
    replaced, kept, ignored = np.zeros(cells.extent, bool), np.zeros(cells.extent, bool), []
    for cell, formula in sorted(cells.formulas.items()):
        if (given := cell_text(values[cell])) != cell_text(cells.value(cell)):
            replaced[cell] = is_constant(formula)
            if not replaced[cell]:
                values[cell], kept[cell] = cells.value(cell), bool(given)
                ignored += [f"{address(cell)} ({given})"] * bool(given)
    if ignored:
        findings.note(_FORMULAS_STAY, sheet=cells.grid.sheet, cell=cells.grid.first(kept)[1].cell, cells=ignored)
    return replaced


def _without(values: np.ndarray, rows: Ints, cells: SheetCells, columns: list[int]) -> tuple[np.ndarray, Mask]:
    """The sheet without these rows, and what the user had on them."""
    gone = np.zeros(cells.extent, bool)
    ours = np.isin(np.arange(cells.extent.columns), columns)
    gone[rows] = ours | ~cells.calculated[rows]
    apart = np.cumsum(~cells.used.any(axis=0)) > 0
    if cells.calculated[:, apart].any():  # a calculation beyond an empty column belongs to no order
        gone[:, apart & ~ours] = False
    remarks = gone & (~ours | cells.calculated)
    if not cells.formulas:
        return np.delete(values, rows, axis=0), remarks
    values[np.nonzero(gone)] = None  # closing the gaps would part the formulas from their rows
    return values, remarks
