"""A sheet's values and formulas, by their place on the sheet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.io.grid import UNCALCULATED, Grid, cell_text
from demandsheet.workbook.book import Book, Cell, Entry, Extent
from demandsheet.workbook.file_names import free_name
from demandsheet.workbook.formulas import address

_MOSTLY_EMPTY = 50  # cells of the sheet for each one in use


@dataclass(frozen=True)
class SheetCells:
    grid: Grid  # from A1, with no row or column left out
    formulas: dict[Cell, str]

    @classmethod
    def of(cls, book: Book, sheet: str) -> "SheetCells":
        grid = book.read(sheet) or Grid.from_rows([])
        formulas = book.formulas(sheet) if book.has(sheet) else {}
        rows, columns = np.nonzero(grid.filled.any(axis=1))[0], np.nonzero(grid.filled.any(axis=0))[0]
        grid = grid.take(rows, columns)
        height = max([*grid.row_numbers[-1:], 0, *(cell.row for cell in formulas)]) + 1
        width = max([*grid.column_numbers[-1:], 0, *(cell.column for cell in formulas)]) + 1
        if height * width > _MOSTLY_EMPTY * max(grid.codes.size, 1_000_000):
            last = address(Cell(int(height) - 1, int(width) - 1))
            problem = f"Stray cells stretch this sheet as far as {last}. Clear those that lie far from its table."
            raise InputError(problem, Place(book.name, sheet))
        codes = np.zeros((height, width), np.int32)
        codes[np.ix_(grid.row_numbers, grid.column_numbers)] = grid.codes
        return cls(Grid.from_codes(codes, grid.values, book.name, sheet), formulas)

    @property
    def extent(self) -> Extent:
        return Extent(self.grid.height, self.grid.width)

    @cached_property
    def headings(self) -> list[str]:
        return [cell_text(self.grid.cell(0, column)) for column in range(self.grid.width)]

    @cached_property
    def calculated(self) -> Mask:
        mask = np.zeros(self.extent, bool)
        for cell in self.formulas:
            mask[cell] = True
        return mask

    @cached_property
    def used(self) -> Mask:
        return self.grid.filled | self.calculated

    def column(self, heading: str) -> int | None:
        """In any letter case."""
        headings = [each.casefold() for each in self.headings]
        return headings.index(heading.casefold()) if heading.casefold() in headings else None

    def value(self, cell: Cell) -> object:
        return self.grid.cell(*cell)

    def entry(self, cell: Cell) -> Entry:
        """The cell as it is, for writing back."""
        value, formula = self.value(cell), self.formulas.get(cell, "")
        return Entry(None if value == UNCALCULATED else value, formula, cell)

    def with_columns(self, headings: Iterable[str]) -> tuple[pd.DataFrame, list[int]]:
        """The sheet as a frame, with those of `headings` that it lacks at the right; and where each of them is."""
        first, *rows = self.grid.rows() if self.used.any() else [[]]
        columns = []
        for heading in headings:
            if (at := self.column(heading)) is None:
                at, first = len(first), [*first, heading]
            columns.append(at)
        values = np.full((len(rows), len(first)), None, dtype=object)
        if rows:
            values[:, : self.grid.width] = rows
        return pd.DataFrame(values, columns=pd.Index(first, dtype=object), dtype=object), columns


def has_rows(book: Book, sheet: str) -> bool:
    grid = book.read(sheet)
    return grid is not None and grid.trimmed().height > 1


def with_rows(frame: pd.DataFrame, rows: Sequence[Mapping[int, object]]) -> pd.DataFrame:
    """Each further row gives its values by the number of their column."""
    added = np.array([[row.get(at) for at in range(frame.shape[1])] for row in rows], dtype=object)
    values = np.vstack([frame.to_numpy(object), added.reshape(len(rows), frame.shape[1])])
    return pd.DataFrame(values, columns=frame.columns, dtype=object)


def table_headings(headings: Iterable[object]) -> list[str]:
    """As a table needs them: text of limited length, none blank, no two alike in any letter case."""
    taken: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = free_name(cell_text(heading)[:250] or f"Column{number}", lambda name: name.casefold() in taken, "{}{}")
        taken[name.casefold()] = name
    return list(taken.values())
