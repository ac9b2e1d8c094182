"""Putting computed tables on their sheets, and noting on Layout what was put there."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.calendar import DATE_HEADING
from demandsheet.core.errors import Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.ingest.schemas import SPECS
from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Cell, Entry, Extent
from demandsheet.workbook.checksum import cell_hashes, checksum, column_checksums, fingerprint, row_checksums
from demandsheet.workbook.comments import comment_moves
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.layout import Written, empty_layout, layout_table, presumed, read_layout
from demandsheet.workbook.notes import COMMENT_GONE, TYPED_OVER, note_on, report_notes, with_notes
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells, has_rows
from demandsheet.workbook.sheets import LAYOUT, NOTES, PLANNED_FROM, SHEETS, Owner
from demandsheet.workbook.upgrade import with_columns
from demandsheet.workbook.user_columns import Filling, around_users_cells, in_place

_COMPARED_WITH_RECORD = ("Forecast", "Plan")  # planning names the very cells that were typed in this column
_TYPED = Topic(
    "results_typed_over",
    "Cells under {headings:some} on {name} had been changed by hand.",
    "They are results, and were written over. Type on Plan, or in a column of your own at the right.",
    warning=True,
)
_TYPED_AND_KEPT = replace(
    _TYPED, code="results_typed_over_and_kept", action=_TYPED.action + " What you typed is kept on the sheet {notes}."
)


class Arrangement:
    """How each table goes onto its sheet, in order. Until `write`, whatever stops it has changed nothing."""

    def __init__(self, book: Draft, inputs: Sequence[Filling], findings: Findings) -> None:
        self._book, self._findings = book, findings
        self._fillings: list[Filling] = []
        self._layout_rows, self._untouched = 0, book.is_as_refreshed
        self._before = read_layout(book)
        self._after = empty_layout() | self._before
        for sheet in PLANNED_FROM:
            self._give(sheet, SHEETS[sheet].headings)
        for filling in inputs:
            self._append(filling)
        self._first_filled = [
            each.sheet for each in inputs if each.sheet in PLANNED_FROM and not has_rows(book, each.sheet)
        ]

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

    def offer_columns(self, names: Collection[str], settings: Settings) -> None:
        """Give the input sheets a column for each of these keys and groups: once, so that the user may delete it."""
        for sheet, spec in SPECS.items():
            scope = spec.with_groups(settings.groups).scope
            if headings := [name for name in scope if name in names and name not in self._after[sheet].headings]:
                self._give(sheet, headings)
                if sheet not in (sheets := [filling.sheet for filling in self._fillings]):
                    self._fillings.append(Filling(sheet))
                at = sheets.index(sheet) if sheet in sheets else -1
                self._fillings[at] = with_columns(self._book, self._fillings[at], headings, settings)

    def write(self, entries: Mapping[str, Mapping[Cell, Entry]]) -> None:
        """The tables, then single cells by their sheet, and last what Layout is to remember of it all."""
        book, fillings = self._book, [*self._notes(), *self._fillings]
        if not book.atomic:  # should the writing stop halfway, a sheet holds either its old table or its new one
            self._write_layout(
                {sheet: _either(self._before.get(sheet, new), new) for sheet, new in self._after.items()}
            )
        for filling in fillings:
            filling.write(book)
        for sheet, cells in entries.items():
            book.put(sheet, cells)
        for sheet in (each for each in PLANNED_FROM if each in book.written or not self._untouched):
            grid = book.after(sheet).grid if sheet in book.written else book.read(sheet)
            self._after[sheet] = self._after[sheet]._replace(fingerprint=fingerprint(grid))
            if grid and sheet in self._first_filled:
                exported = (checksum(cell_hashes(grid)),)
                self._after[sheet] = self._after[sheet]._replace(rows=grid.height - 1, checksums=exported)
        self._write_layout(self._after)

    def _give(self, sheet: str, headings: Iterable[str]) -> None:
        listed = self._after[sheet]
        self._after[sheet] = listed._replace(headings=tuple(dict.fromkeys((*listed.headings, *headings))))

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

    def _write_layout(self, layout: Mapping[str, Written]) -> None:
        table = layout_table({self._book.tab(sheet): written for sheet, written in layout.items()})
        used, between = self._book.extent(LAYOUT), self._layout_rows
        self._book.fill(LAYOUT, table, used._replace(rows=max(used.rows, between)))
        self._layout_rows = len(table) + 1

    def _add_results(self, sheet: str, frame: pd.DataFrame, marked: Mask | None) -> None:
        keys, last = SHEETS[sheet].keys, self._before.get(sheet)
        ours = last and Extent(max(last.rows, 1) + 1, len(last.headings))
        if ours and self._untouched and self._book.extent(sheet) == ours:  # which saves reading it
            filling, only_results = Filling(sheet, frame, ours, marked), True
        else:
            filling, only_results = self._fitted(sheet, frame, marked)
        self._append(filling)
        self._report_typing(filling)
        self._after[sheet] = Written(len(frame), tuple(frame.columns))
        if sheet == "Archive":  # which is read back whole, and so keeps what is typed
            return
        if only_results:
            self._book.only_results.add(sheet)
        hashes = cell_hashes(Grid.from_frame(frame).take(slice(1, None)))
        by_row = row_checksums(hashes, np.flatnonzero(frame.columns.isin(keys)).tolist())
        self._after[sheet] = Written(len(frame), tuple(frame.columns), column_checksums(hashes), by_row)

    def _fitted(self, sheet: str, frame: pd.DataFrame, marked: Mask | None) -> tuple[Filling, bool]:
        """The table around the user's cells, and whether the sheet is known to hold nothing but our results."""
        cells = SheetCells.of(self._book, sheet)
        written = self._before.get(sheet) or presumed(cells, frame.columns)
        if sheet == "Plan":  # whatever is typed under a date there has become an override
            dated = (heading for heading in cells.headings if re.fullmatch(DATE_HEADING, heading))
            written = written._replace(headings=(*written.headings, *dated))
        filling = around_users_cells(cells, written, frame, SHEETS[sheet].keys, marked, sheet == "Plan")
        unedited = bool(written.row_checksums) and not (filling.typed_over or filling.entries)
        return filling, unedited or not cells.used[1:].any()

    def _report_typing(self, filling: Filling) -> None:
        sheet = filling.sheet
        if sheet != "Plan" and (
            typed := [name for name in filling.typed_over if (sheet, name) != _COMPARED_WITH_RECORD]
        ):
            topic = _TYPED_AND_KEPT if any(note.why == TYPED_OVER for note in filling.notes) else _TYPED
            self._findings.note(topic, sheet=sheet, headings=typed, name=sheet, notes=self._book.tab(NOTES))


def _either(old: Written, new: Written) -> Written:
    return new if old == new else Written(max(old.rows, new.rows), tuple(dict.fromkeys(old.headings + new.headings)))
