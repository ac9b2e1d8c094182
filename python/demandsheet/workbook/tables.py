"""Putting computed tables on their sheets, and telling them later from what the user has added."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from demandsheet.data.demand import Mask
from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import Grid
from demandsheet.planning.cycle.wide import DATE_HEADING
from demandsheet.workbook.book import Book, Extent
from demandsheet.workbook.checksum import checksum
from demandsheet.workbook.kept import Filling, Written, around_users_cells, has_users_cells, in_place
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import LAYOUT, SHEETS, Owner

_SEPARATOR = "|"
_TYPED_IN = ("Sales", "Items", "Orders", "Events", "Budget", "Outcomes")
_UNWATCHED = ("Plan", "Archive", "Checks")  # the first two are read back, and so keep what is typed
_COMPARED_WITH_RECORD = ("Forecast", "Plan")  # planning names the very cells that were typed in this column


def check_sheets(book: Book) -> None:
    missing = [sheet for sheet in SHEETS if not book.has(sheet)]
    if not book.has("Record") and not book.has(LAYOUT) and len(missing) > len(SHEETS) // 2:
        problem = "This is not a planning workbook. Make one from it with: demandsheet plan SALES -o plan.xlsx"
        raise InputError(problem, Place(book.name))
    if missing:
        raise InputError(
            f"The workbook has no sheet named {some(missing)}. If it was renamed, give it that name back. If it was "
            "deleted, add an empty sheet of that name, or go back to an earlier copy. You may hide sheets instead.",
            Place(book.name),
        )


class Arrangement:
    """How each table goes onto its sheet, in order. Only reads, so that whatever stops it has changed nothing."""

    def __init__(self, book: Book, inputs: Sequence[Filling], findings: Findings) -> None:
        self._book, self._fillings, self._findings = book, list(inputs), findings
        self._before = _read_layout(book)
        self._after = dict(self._before)
        for filling in inputs:
            if not _has_rows(book, filling.sheet):
                self._after[filling.sheet] = Written(len(filling.frame), (), (checksum(filling.grid),))

    def add(self, sheet: str, frame: pd.DataFrame, marked: Mask | None = None) -> None:
        check_size(frame, Place(self._book.name, sheet), "Plan fewer items in one workbook, or fewer periods.")
        if SHEETS[sheet].owner is Owner.HIDDEN:
            used = self._book.extent(sheet)
            for earlier in (filling.frame for filling in self._fillings if filling.sheet == sheet):
                used = Extent(max(used.rows, len(earlier) + 1), max(used.columns, earlier.shape[1]))
            self._fillings.append(Filling(sheet, frame, used))
        elif SHEETS[sheet].owner is Owner.USER:
            self._fillings.append(in_place(SheetCells.of(self._book, sheet), frame))
        else:
            self._add_results(sheet, frame, marked)

    def fillings(self) -> list[Filling]:
        fillings = [*self._fillings, _layout_filling(self._book, self._after)]
        if self._book.atomic:
            return fillings
        # Should the writing stop halfway, a sheet holds either its old table or its new one.
        either = {sheet: _either(self._before.get(sheet, new), new) for sheet, new in self._after.items()}
        return [_layout_filling(self._book, either), *fillings]

    def _add_results(self, sheet: str, frame: pd.DataFrame, marked: Mask | None) -> None:
        cells = SheetCells.of(self._book, sheet)
        written = self._before.get(sheet) or _presumed(cells, frame.columns)
        if sheet == "Plan":  # whatever is typed under a date there has become an override
            dated = (heading for heading in cells.headings if re.fullmatch(DATE_HEADING, heading))
            written = written._replace(headings=(*written.headings, *dated))
        self._fillings.append(around_users_cells(cells, written, frame, SHEETS[sheet].keys, marked, sheet == "Plan"))
        if typed := [name for name in _typed_over(cells, written) if (sheet, name) != _COMPARED_WITH_RECORD]:
            action = "They are results, and were written over. Type on Plan, or in a column of your own at the right."
            finding = f"Cells under {some(typed)} on {sheet} had been changed by hand."
            self._findings.add(finding, action, sheet=sheet, warning=True)
        checksums: tuple[str, ...] = ()
        if sheet not in _UNWATCHED:
            rows = Grid.from_frame(frame).take(slice(1, None))
            checksums = tuple(checksum(rows.column(at)) for at in range(rows.width))
        self._after[sheet] = Written(len(frame), tuple(frame.columns), checksums)


def first_edited(book: Book) -> str | None:
    """A sheet with something on it that came neither from a refresh nor from the exports that first filled it."""
    layout = _read_layout(book)
    for sheet, about in SHEETS.items():
        if sheet in _TYPED_IN and _has_rows(book, sheet):
            if sheet not in layout or layout[sheet].checksums != (checksum(SheetCells.of(book, sheet).grid),):
                return sheet
        elif about.owner is Owner.PRODUCT and about.keys:
            cells = SheetCells.of(book, sheet)
            written = layout.get(sheet) or _presumed(cells, ())
            if has_users_cells(cells, written, about.keys) or _typed_over(cells, written):
                return sheet
    return None


def _presumed(cells: SheetCells, coming: Iterable[str]) -> Written:
    """Without a record of the last refresh, every full row under the usual headings is taken for ours."""
    return Written(cells.extent.rows - 1, (*SHEETS[cells.grid.sheet].headings, *coming))


def _has_rows(book: Book, sheet: str) -> bool:
    grid = book.read(sheet)
    return grid is not None and grid.trimmed().height > 1


def _typed_over(cells: SheetCells, written: Written) -> list[str]:
    """The headings of the results that are not as they were written. Rows deleted or inserted hide that."""
    rows = cells.grid.take(slice(1, written.rows + 1))
    changed = [
        heading
        for heading, before in zip(written.headings, written.checksums, strict=False)
        if heading in cells.headings and checksum(rows.column(cells.headings.index(heading))) != before
    ]
    return [] if set(changed) & set(SHEETS[cells.grid.sheet].keys) else changed


def _either(old: Written, new: Written) -> Written:
    checksums = new.checksums if old == new else ()
    return Written(max(old.rows, new.rows), tuple(dict.fromkeys(old.headings + new.headings)), checksums)


def _layout_filling(book: Book, layout: Mapping[str, Written]) -> Filling:
    rows = [
        (sheet, each.rows, _SEPARATOR.join(each.headings), _SEPARATOR.join(each.checksums))
        for sheet, each in layout.items()
    ]
    return Filling(LAYOUT, pd.DataFrame(rows, columns=SHEETS[LAYOUT].headings), book.extent(LAYOUT))


def _read_layout(book: Book) -> dict[str, Written]:
    rows = SheetCells.of(book, LAYOUT).grid.texts()[1:]
    return {
        row[0]: Written(int(row[1]), *(tuple(filter(None, joined.split(_SEPARATOR))) for joined in row[2:]))
        for row in (rows if rows.shape[1] == len(SHEETS[LAYOUT].headings) else ())
        if row[1].isdecimal()
    }
