"""Putting computed tables on their sheets, and telling them later from what the user has added."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import Place
from demandsheet.core.findings import Findings, some
from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Book, Extent
from demandsheet.workbook.checksum import cell_hashes, checksum, row_checksums, sheet_checksum
from demandsheet.workbook.comments import comment_moves
from demandsheet.workbook.layout import Written, empty_layout, layout_table, read_layout
from demandsheet.workbook.notes import COMMENT_GONE, TYPED_OVER, note_on, report_notes, with_notes
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import LAYOUT, NOTES, SHEETS, Owner
from demandsheet.workbook.state.wide import DATE_HEADING
from demandsheet.workbook.upgrade import is_ours
from demandsheet.workbook.user_columns import Filling, around_users_cells, has_users_cells, in_place

_NOT_DATA = ("Settings", "Overrides")  # the first is never empty, and planning knows the work on the second
_UNWATCHED = ("Plan", "Archive")  # these are read back, and so keep what is typed
_COMPARED_WITH_RECORD = ("Forecast", "Plan")  # planning names the very cells that were typed in this column


class Arrangement:
    """How each table goes onto its sheet, in order. Only reads, so that whatever stops it has changed nothing."""

    def __init__(self, book: Book, inputs: Sequence[Filling], findings: Findings) -> None:
        self._book, self._findings = book, findings
        self._fillings: list[Filling] = []
        self._before = read_layout(book)
        self._after = dict(self._before)
        for sheet, empty in empty_layout().items():
            listed = self._after.setdefault(sheet, empty)
            if SHEETS[sheet].owner is Owner.USER:
                self._after[sheet] = listed._replace(headings=empty.headings)
        for filling in inputs:
            self._append(filling)
            if SHEETS[filling.sheet].owner is Owner.USER and not _has_rows(book, filling.sheet):
                whole = (sheet_checksum(filling.grid),)
                self._after[filling.sheet] = Written(len(filling.frame), SHEETS[filling.sheet].headings, whole)

    def add(self, sheet: str, frame: pd.DataFrame, marked: Mask | None = None) -> None:
        check_size(frame, Place(self._book.name, sheet), "Plan fewer items in one workbook, or fewer periods.")
        if SHEETS[sheet].owner is Owner.HIDDEN:
            used = self._book.extent(sheet)
            for earlier in (filling.frame for filling in self._fillings if filling.sheet == sheet):
                used = Extent(max(used.rows, len(earlier) + 1), max(used.columns, earlier.shape[1]))
            self._append(Filling(sheet, frame, used))
        elif SHEETS[sheet].owner is Owner.USER:
            self._append(in_place(SheetCells.of(self._book, sheet), frame))
        else:
            self._add_results(sheet, frame, marked)

    def fillings(self) -> list[Filling]:
        fillings = [*self._notes(), *self._fillings, self._layout(self._after)]
        if self._book.atomic:
            return fillings
        # Should the writing stop halfway, a sheet holds either its old table or its new one.
        either = {sheet: _either(self._before.get(sheet, new), new) for sheet, new in self._after.items()}
        return [self._layout(either), *fillings]

    def _append(self, filling: Filling) -> None:
        """Comments follow their rows, or else become notes."""
        sheet = filling.sheet
        if SHEETS[sheet].owner is not Owner.HIDDEN and filling.frame.shape[1] and (texts := self._book.comments(sheet)):
            cells = SheetCells.of(self._book, sheet)
            moves = comment_moves(texts, cells, filling, SHEETS[sheet].keys)
            gone = [cell for cell, move in moves.items() if move.to is None and texts[cell]]
            notes = (*filling.notes, *(note_on(cells, cell, COMMENT_GONE, texts[cell]) for cell in gone))
            filling = replace(filling, notes=notes, comments=moves)
        report_notes(filling.notes, self._book.tab(NOTES), self._findings)
        self._fillings.append(filling)

    def _notes(self) -> list[Filling]:
        if not (notes := [note for filling in self._fillings for note in filling.notes]):
            return []
        cells = SheetCells.of(self._book, NOTES)
        frame = with_notes(cells, notes)
        check_size(frame, Place(self._book.name, NOTES), "Delete the rows that you no longer need.")
        return [in_place(cells, frame)]

    def _layout(self, layout: Mapping[str, Written]) -> Filling:
        table = layout_table({self._book.tab(sheet): written for sheet, written in layout.items()})
        return Filling(LAYOUT, table, self._book.extent(LAYOUT))

    def _add_results(self, sheet: str, frame: pd.DataFrame, marked: Mask | None) -> None:
        cells, keys = SheetCells.of(self._book, sheet), SHEETS[sheet].keys
        written = self._before.get(sheet) or _presumed(cells, frame.columns)
        if sheet == "Plan":  # whatever is typed under a date there has become an override
            dated = (heading for heading in cells.headings if re.fullmatch(DATE_HEADING, heading))
            written = written._replace(headings=(*written.headings, *dated))
        filling = around_users_cells(cells, written, frame, keys, marked, sheet == "Plan")
        self._append(filling)
        self._report_typing(filling)
        self._after[sheet] = Written(len(frame), tuple(frame.columns))
        if sheet not in _UNWATCHED:
            rows = Grid.from_frame(frame).take(slice(1, None))
            columns = [cell_hashes(rows.column(at)) for at in range(rows.width)]
            by_row = row_checksums(np.hstack(columns), np.flatnonzero(frame.columns.isin(keys)).tolist())
            self._after[sheet] = Written(len(frame), tuple(frame.columns), tuple(map(checksum, columns)), by_row)

    def _report_typing(self, filling: Filling) -> None:
        sheet = filling.sheet
        if typed := [name for name in filling.typed_over if (sheet, name) != _COMPARED_WITH_RECORD]:
            action = "They are results, and were written over. Type on Plan, or in a column of your own at the right."
            if any(note.why == TYPED_OVER for note in filling.notes):
                action += f" What you typed is kept on the sheet {self._book.tab(NOTES)}."
            finding = f"Cells under {some(typed)} on {sheet} had been changed by hand."
            self._findings.add(finding, action, sheet=sheet, warning=True)


def first_edited(book: Book) -> str | None:
    """A sheet with something on it that came neither from a refresh nor from the exports that first filled it."""
    layout = read_layout(book)
    for sheet, about in SHEETS.items():
        if not book.has(sheet):
            continue
        if not is_ours(book, sheet, layout):
            return sheet
        if about.owner is Owner.USER and sheet not in _NOT_DATA and _has_rows(book, sheet):
            whole = sheet_checksum(SheetCells.of(book, sheet).grid)
            if sheet not in layout or layout[sheet].checksums != (whole,):
                return sheet
        elif about.owner is Owner.PRODUCT and about.keys:
            cells = SheetCells.of(book, sheet)
            if has_users_cells(cells, layout.get(sheet) or _presumed(cells, ()), about.keys):
                return sheet
    return None


def _presumed(cells: SheetCells, coming: Iterable[str]) -> Written:
    """Without a record of the last refresh, every full row under the usual headings is taken for ours."""
    return Written(cells.extent.rows - 1, (*SHEETS[cells.grid.sheet].headings, *coming))


def _has_rows(book: Book, sheet: str) -> bool:
    grid = book.read(sheet)
    return grid is not None and grid.trimmed().height > 1


def _either(old: Written, new: Written) -> Written:
    return new if old == new else Written(max(old.rows, new.rows), tuple(dict.fromkeys(old.headings + new.headings)))
