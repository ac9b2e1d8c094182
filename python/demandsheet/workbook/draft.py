"""A workbook whose writes wait, so that they can be looked at before they are made, or never made."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Book, Cell, Entry, Extent, Move
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.user_columns import Filling


class Draft:
    """A `Book`. Reads give the workbook as it was, and ask the back end once."""

    def __init__(self, book: Book, dry_run: bool = False) -> None:
        self.book, self.dry_run = book, dry_run
        self.read: Callable[[str], Grid | None] = cache(book.read)
        self.formulas: Callable[[str], dict[Cell, str]] = cache(book.formulas)
        self.only_results: set[str] = set()  # sheets on which a write loses nothing of anyone's
        self._writes: list[Callable[[], None]] = []
        self._edits: dict[str, list[Filling | Mapping[Cell, Entry]]] = {}
        self._after: dict[str, SheetCells] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.book, name)

    @property
    def written(self) -> list[str]:
        return list(self._edits)

    def fill(self, sheet: str, frame: pd.DataFrame, replaces: Extent, marked: Mask | None = None) -> None:
        self._writes.append(partial(self.book.fill, sheet, frame, replaces, marked))
        self._note(sheet, Filling(sheet, frame, replaces))

    def put(self, sheet: str, entries: Mapping[Cell, Entry]) -> None:
        if entries:
            self._writes.append(partial(self.book.put, sheet, entries))
            self._note(sheet, entries)

    def move_comments(self, sheet: str, moves: Mapping[Cell, Move]) -> None:
        self._writes.append(partial(self.book.move_comments, sheet, moves))

    def commit(self) -> None:
        """Make the writes, in their order."""
        writes, self._writes = self._writes, []
        self._edits.clear()
        self._after.clear()
        self.read, self.formulas = cache(self.book.read), cache(self.book.formulas)
        for write in writes:
            write()

    def before(self, sheet: str) -> SheetCells:
        return SheetCells.of(self, sheet)

    def after(self, sheet: str) -> SheetCells:
        """The sheet as it will be."""
        if sheet not in self._after:
            cells = self.before(sheet)
            for edit in self._edits.get(sheet, ()):
                cells = _filled(cells, edit) if isinstance(edit, Filling) else _entered(cells, edit)
            self._after[sheet] = cells
        return self._after[sheet]

    def _note(self, sheet: str, edit: Filling | Mapping[Cell, Entry]) -> None:
        self._edits.setdefault(sheet, []).append(edit)
        self._after.pop(sheet, None)


def _filled(cells: SheetCells, filling: Filling) -> SheetCells:
    new = filling.grid
    grid = _widened(cells.grid, Extent(new.height, new.width), new)
    emptied = np.zeros(grid.codes.shape, bool)
    emptied[: filling.replaces.rows, : filling.replaces.columns] = emptied[: new.height, : new.width] = True
    grid.codes[emptied] = 0
    grid.codes[: new.height, : new.width] = np.where(new.filled, new.codes + len(cells.grid.values), 0)
    return SheetCells(grid, {cell: formula for cell, formula in cells.formulas.items() if not emptied[cell]})


def _entered(cells: SheetCells, entries: Mapping[Cell, Entry]) -> SheetCells:
    rows, columns = np.array(list(entries)).T
    new = Grid.from_rows([[entry.value for entry in entries.values()]])
    grid = _widened(cells.grid, Extent(rows.max() + 1, columns.max() + 1), new)
    grid.codes[rows, columns] = np.where(new.filled, new.codes + len(cells.grid.values), 0)[0]
    formulas = cells.formulas | {cell: entry.formula for cell, entry in entries.items()}
    return SheetCells(grid, {cell: formula for cell, formula in formulas.items() if formula})


def _widened(grid: Grid, extent: Extent, new: Grid) -> Grid:
    """A copy that reaches at least to `extent`, and has the values of `new` after its own."""
    codes = np.pad(grid.codes, ((0, max(extent.rows - grid.height, 0)), (0, max(extent.columns - grid.width, 0))))
    return Grid.from_codes(codes, np.concatenate([grid.values, new.values]), grid.source, grid.sheet)
