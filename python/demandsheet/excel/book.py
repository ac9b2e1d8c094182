"""The back end for a workbook that is open in Excel. The calls for a table do not grow with its rows."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import xlwings as xw

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.excel.cells import frame_to_excel, to_excel
from demandsheet.excel.dialects import dialect_of
from demandsheet.io.grid import Grid, column_letter, is_percent
from demandsheet.workbook import style
from demandsheet.workbook.book import Cell, Entry, Extent, Move
from demandsheet.workbook.file_names import free_name
from demandsheet.workbook.formulas import cell_at
from demandsheet.workbook.looks import column_look, column_width
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheets import HIDDEN, SHEETS, header_fill, new_tab_name, tab_name
from demandsheet.workbook.style import Look

TRUSTED_CELLS = 2_000_000  # a larger used range may be mostly formatting, so its contents are searched for


class LiveBook:
    """A `Book`, through xlwings."""

    atomic = False
    is_as_refreshed = False

    def __init__(self, book: xw.Book) -> None:
        self.book = book
        self.name: str = book.name
        self.dialect = dialect_of(book.app)
        self._sheets = {sheet.name: sheet for sheet in book.sheets}
        self._filled: dict[str, Extent] = {}
        self._moves: dict[str, Mapping[Cell, Move]] = {}

    @cached_property
    def path(self) -> Path | None:
        try:
            path = Path(self.book.fullname)
        except xw.XlwingsError:  # on SharePoint, with no copy on this machine
            return None
        return path if path.is_absolute() else None  # a workbook that was never saved has only a name

    def has(self, sheet: str) -> bool:
        return self.tab(sheet) in self._sheets

    def tab(self, sheet: str) -> str:
        return tab_name(sheet, self._sheets)

    def add_sheet(self, sheet: str, after: str) -> None:
        if self.dialect.has_fixed_sheets(self.book):
            problem = f"The workbook is protected, so the sheet {sheet} cannot be added. Unprotect it, and try again."
            raise InputError(problem, Place(self.name))
        name, active, headings = new_tab_name(sheet, self._sheets), self.book.sheets.active, SHEETS[sheet].headings
        taken = {table.name.casefold() for each in self._sheets.values() for table in each.tables}
        taken |= {each.name.casefold() for each in self.book.names}
        added = self._sheets[name] = self.book.sheets.add(name, after=self.sheet(after))
        table = self._new_table(sheet, pd.DataFrame(columns=headings, dtype=object))
        table.name = free_name(re.sub(r"\W", "_", sheet), lambda name: name.casefold() in taken, "{}_{}")
        self.dialect.dress(added, header_fill(sheet))
        active.activate()
        added.visible = sheet not in HIDDEN

    def settle(self, sheet: str, cells: Grid) -> None:
        """Excel shows each write at once."""

    def sheet(self, name: str) -> xw.Sheet:
        return self._sheets[self.tab(name)]

    def extent(self, sheet: str) -> Extent:
        used = self.sheet(sheet).used_range
        rows, columns = used.row + used.shape[0] - 1, used.column + used.shape[1] - 1
        if rows * columns > TRUSTED_CELLS:
            used, filled = _block(self.sheet(sheet), Cell(0, 0), rows, columns), self.dialect.filled_cells
            rows = bisect_left(range(rows), True, 1, key=lambda row: not filled(used[row:, :]))
            columns = bisect_left(range(columns), True, 1, key=lambda column: not filled(used[:, column:]))
        return Extent(rows, columns)

    def read(self, sheet: str) -> Grid | None:
        return replace(self._grid(self.used(sheet)), sheet=sheet) if self.has(sheet) else None

    def used(self, sheet: str) -> xw.Range:
        return _block(self.sheet(sheet), Cell(0, 0), *self.extent(sheet))

    def read_selected(self, block: xw.Range) -> Grid:
        """Whole rows and columns end where the sheet's contents do."""
        (rows, columns), extent = block.shape, self.extent(block.sheet.name)
        rows = extent.rows if rows == block.sheet.cells.shape[0] else rows
        columns = extent.columns if columns == block.sheet.cells.shape[1] else columns
        return self._grid(block[:rows, :columns])

    def formulas(self, sheet: str) -> dict[Cell, str]:
        block = self.used(sheet)
        if (rows := self.dialect.formulas(block)) is None:
            return {}
        typed = np.array(rows, dtype=object).reshape(block.shape)
        values = np.array(self.dialect.values(block), dtype=object)
        starts = np.vectorize(lambda text: str(text).startswith("="), otypes=[bool])(typed)
        spilled = (typed == "") & ~pd.isna(values) & (values != "")
        found = np.argwhere((starts & (typed != values)) | spilled).tolist()  # text such as '=1+1 is its own value
        return {Cell(row, column): typed[row, column] or "=" for row, column in found}

    def comments(self, sheet: str) -> dict[Cell, str]:
        """What Excel now calls notes. A thread could not be put elsewhere with its authors."""
        return {cell_at(note.location.address): note.text for note in self.sheet(sheet).notes}

    def move_comments(self, sheet: str, moves: Mapping[Cell, Move]) -> None:
        self._moves[sheet] = moves

    def _move_comments(self, sheet: str, moves: Mapping[Cell, Move]) -> None:
        """All are taken off before any is put back, since one may move to where another was."""
        target, texts = self.sheet(sheet), {}
        for note in list(target.notes):
            if (cell := cell_at(note.location.address)) in moves:
                texts[cell] = note.text
                note.delete()
        for cell, move in moves.items():
            if move.to is not None and texts[cell]:
                _block(target, move.to, 1, 1).add_note(texts[cell] + move.postscript)

    def fill(self, sheet: str, frame: pd.DataFrame, replaces: Extent, marked: Mask | None = None) -> None:
        target, size = self.writable(sheet), Extent(max(len(frame), 1) + 1, frame.shape[1])
        cells = np.full((max(size.rows, replaces.rows), max(size.columns, replaces.columns)), "", dtype=object)
        cells[: len(frame) + 1, : size.columns] = frame_to_excel(frame)

        table = next((table for table in target.tables if table.range.address.startswith("$A$1:")), None)
        has_totals = table is not None and table.show_totals
        if table is not None:
            if self.dialect.may_be_filtered(table):  # Excel misplaces an array that is assigned to filtered rows
                table.autofilter.clear()
            if has_totals:
                table.show_totals = False
            table.resize(_block(target, Cell(0, 0), *size))
        self._format(target, frame, replaces, sheet, unmark=marked is not None)

        # One assignment both empties and writes, so that the table is never left without its numbers.
        self.dialect.write(_block(target, Cell(0, 0), *cells.shape), cells.tolist())
        self._filled[sheet] = Extent(len(frame) + 1, size.columns)
        if table is not None:
            self._restore_headings(target, [str(heading) for heading in frame.columns])
            if has_totals:
                table.show_totals = True
        if marked is not None:
            self._mark(target, cells[: len(frame) + 1, : size.columns], marked)
        if moves := self._moves.pop(sheet, None):
            self._move_comments(sheet, moves)

    def put(self, sheet: str, entries: Mapping[Cell, Entry]) -> None:
        filled = self._filled.get(sheet, Extent(0, 0))
        wanted = {cell: entry for cell, entry in entries.items() if not _is_in_place(cell, entry, filled)}
        if not wanted:
            return
        target = self.writable(sheet)
        for run in _runs(wanted):
            block = _block(target, run[0], len(run), 1)
            if entries[run[0]].formula:
                if block.number_format in (style.TEXT, None):  # there a formula would stay text
                    self.dialect.set_number_format(block, style.GENERAL)
                self.dialect.write_formulas(block, [[entries[cell].formula] for cell in run])
            else:
                self.dialect.write(block, [[to_excel(entries[cell].value)] for cell in run])

    def add_table(self, name: str, frame: pd.DataFrame, marked: Mask | None = None) -> xw.Sheet:
        """Put `frame` on a new sheet at the end, called `name`, or `name 2` where that is taken."""
        check_size(frame, Place(self.name), "Select fewer items.")
        name = free_name(name, self.has, "{} {}")
        sheet = self._sheets[name] = self.book.sheets.add(name, after=self.book.sheets[-1])
        self._new_table(name, frame, marked)
        return sheet

    def _new_table(self, sheet: str, frame: pd.DataFrame, marked: Mask | None = None) -> xw.main.Table:
        self.fill(sheet, frame, Extent(0, 0), marked)
        cells = _block(self.sheet(sheet), Cell(0, 0), max(len(frame), 1) + 1, frame.shape[1])
        return self.sheet(sheet).tables.add(cells, table_style_name=style.TABLE_STYLE)

    def _grid(self, block: xw.Range) -> Grid:
        grid = Grid.from_rows(self.dialect.values(block), self.name, block.sheet.name, block.row - 1, block.column - 1)
        return replace(grid, percent_formats=partial(self._percent_formats, block))

    def _percent_formats(self, block: xw.Range, cells: list[tuple[int, int]]) -> list[bool]:
        """Halving, since a block whose cells are all alike gives its format in one call, and any other gives none."""
        first, last = np.min(cells, axis=0).tolist(), np.max(cells, axis=0).tolist()
        shared = _block(block.sheet, Cell(*first), last[0] - first[0] + 1, last[1] - first[1] + 1).number_format
        if isinstance(shared, str) or len(cells) == 1:
            return [is_percent(shared or "")] * len(cells)
        half = len(cells) // 2
        return self._percent_formats(block, cells[:half]) + self._percent_formats(block, cells[half:])

    def writable(self, sheet: str) -> xw.Sheet:
        if self.dialect.is_protected(self.sheet(sheet)):
            raise InputError("This sheet is protected. Unprotect it, and try again.", Place(self.name, sheet))
        return self.sheet(sheet)

    def _format(self, sheet: xw.Sheet, frame: pd.DataFrame, old: Extent, name: str, unmark: bool) -> None:
        looks = [column_look(str(heading), values, name) for heading, values in frame.items()]
        headings = [str(heading) for heading in frame.columns]
        (shown,) = self.dialect.values(_block(sheet, Cell(0, 0), 1, len(headings)))
        # A column of mixed values is the user's, and so is its look.
        ours = [kind != np.dtype(object) or position >= old.columns for position, kind in enumerate(frame.dtypes)]
        for (look, styled), positions in groupby(range(len(looks)), lambda at: (looks[at], ours[at])):
            first, *others = positions
            if styled:
                self._apply(_block(sheet, Cell(1, first), max(len(frame), 1), len(others) + 1), look)
            if shown[first : first + len(others) + 1] != headings[first : first + len(others) + 1]:
                self._apply(
                    _block(sheet, Cell(0, first), 1, len(others) + 1), style.header_look(look, header_fill(name))
                )
            if unmark and styled and look.align == "right":
                stale = _block(sheet, Cell(1, first), max(len(frame), old.rows - 1, 1), len(others) + 1)
                stale.color, stale.font.bold, stale.font.color = None, False, "#000000"
        for position in range(old.columns, len(looks)):
            width = column_width(str(frame.columns[position]), frame.iloc[:, position], name)
            _block(sheet, Cell(0, position), 1, 1).column_width = float(width)

    def _apply(self, block: xw.Range, look: Look) -> None:
        self.dialect.set_number_format(block, look.number_format)
        block.horizontal_alignment = "right" if look.align == "right" else "left"
        if look.wrap:
            block.wrap_text = True
        _emphasise(look, block)

    def _restore_headings(self, sheet: xw.Sheet, headings: list[str]) -> None:
        """When periods move one column to the left, Excel may number a heading that briefly stands twice."""
        header = _block(sheet, Cell(0, 0), 1, len(headings))
        if self.dialect.values(header) != [headings]:
            self.dialect.write(header, [[to_excel(heading) for heading in headings]])

    def _mark(self, sheet: xw.Sheet, cells: np.ndarray, marked: Mask) -> None:
        numbers = np.zeros(cells.shape, dtype=bool)
        numbers[1:][marked] = [isinstance(cell, float) for cell in cells[1:][marked]]
        if numbers.any():
            block = _block(sheet, Cell(0, 0), *cells.shape)
            self.dialect.for_marked(block, cells, numbers, partial(_emphasise, style.marked(Look())))


def _emphasise(look: Look, block: xw.Range) -> None:
    if look.fill:
        block.color, block.font.bold, block.font.color = look.fill, look.bold, look.colour


def _block(sheet: xw.Sheet, corner: Cell, rows: int, columns: int) -> xw.Range:
    """By its address, which takes one call to Excel where two corners take five."""
    left, right = column_letter(corner.column), column_letter(corner.column + columns - 1)
    return sheet.range(f"{left}{corner.row + 1}:{right}{corner.row + rows}")


def _is_in_place(cell: Cell, entry: Entry, filled: Extent) -> bool:
    """The rest of an array formula spills by itself, and a value of the user's within the table came with its frame."""
    in_frame = entry.origin is not None and 0 < cell.row < filled.rows and cell.column < filled.columns
    return entry.formula == "=" or (in_frame and not entry.formula)


def _runs(entries: Mapping[Cell, Entry]) -> Iterator[list[Cell]]:
    """Cells straight below one another that are all formulas or all values, since each run takes one assignment."""
    ordered = enumerate(sorted(entries, key=lambda cell: (cell.column, cell.row)))
    for _, run in groupby(ordered, lambda at: (at[1].column, at[1].row - at[0], bool(entries[at[1]].formula))):
        yield [cell for _, cell in run]
