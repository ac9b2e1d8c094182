"""Where xlwings leaves Windows and macOS different: exact values, local formats, and many cells in one call."""

import re
import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import xlwings as xw
from xlwings.constants import ApplicationInternational, CellType
from xlwings.utils import hex_to_rgb, rgb_to_int

from demandsheet.core.arrays import Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.excel.cells import CellRows, as_rows, from_excel
from demandsheet.io.grid import CellError

ON_MAC = sys.platform == "darwin"
_SHOWN_ERROR = re.compile("#[^#]")  # in any language; a number in too narrow a column shows as ####


class Windows:
    CELLS_PER_WRITE = 5_000_000  # what a 32-bit Excel can still take at once

    def __init__(self, app: xw.App) -> None:
        self.app = app

    def values(self, block: xw.Range) -> CellRows:
        rows = from_excel(block.options("raw").value)
        if any(Decimal in set(map(type, row)) for row in rows):  # currency cells, rounded to four decimals
            for row, exact in zip(rows, as_rows(block.api.Value2), strict=True):
                row[:] = [full if isinstance(cell, Decimal) else cell for cell, full in zip(row, exact, strict=True)]
        return rows

    def write(self, block: xw.Range, rows: CellRows) -> None:
        """Past xlwings' converters, which would take a hundred calls to find the range again."""
        step = max(self.CELLS_PER_WRITE // len(rows[0]), 1)
        for top in range(0, len(rows), step):
            (block if len(rows) <= step else block[top : top + step, :]).raw_value = rows[top : top + step]

    def formulas(self, block: xw.Range) -> CellRows | None:
        """Each cell as it was typed, or None where none has a formula."""
        return None if block.api.HasFormula is False else as_rows(getattr(block.api, self._formula_property(block)))

    def write_formulas(self, block: xw.Range, rows: CellRows) -> None:
        corrections = self.app.api.AutoCorrect  # or a table would copy one formula down its whole column
        before, corrections.AutoFillFormulasInLists = corrections.AutoFillFormulasInLists, False
        try:
            setattr(block.api, self._formula_property(block), rows)
        finally:
            corrections.AutoFillFormulasInLists = before

    def _formula_property(self, block: xw.Range) -> str:
        """Formula would stop a dynamic array from spilling, and Excel 2019 and older have no Formula2."""
        try:
            block.api.Item(1).Formula2  # noqa: B018
        except Exception:
            return "Formula"
        return "Formula2"

    def filled_cells(self, block: xw.Range) -> int:
        return int(self.app.api.WorksheetFunction.CountA(block.api))

    def is_one_area(self, block: xw.Range) -> bool:
        return bool(block.api.Areas.Count == 1)

    def is_protected(self, sheet: xw.Sheet) -> bool:
        return bool(sheet.api.ProtectContents)

    def has_fixed_sheets(self, book: xw.Book) -> bool:
        return bool(book.api.ProtectStructure)

    def dress(self, sheet: xw.Sheet, colour: str) -> None:
        """Colour the active sheet's tab, and freeze its headings."""
        sheet.api.Tab.Color = rgb_to_int(hex_to_rgb(colour))
        window = self.app.api.ActiveWindow
        window.SplitRow, window.FreezePanes = 1, True

    def may_be_filtered(self, table: xw.main.Table) -> bool:
        return bool(table.show_autofilter and table.api.AutoFilter.FilterMode)

    def set_number_format(self, block: xw.Range, number_format: str) -> None:
        """Over COM, Excel reads a format in the user's language: 0.0 is 0,0 and yyyy is JJJJ in Germany."""
        block.api.NumberFormatLocal = re.sub(r"General|[.,ymd]", lambda code: self._codes[code[0]], number_format)

    @cached_property
    def _codes(self) -> dict[str, str]:
        local, index = self.app.api.International, ApplicationInternational
        positions = {
            "General": index.xlGeneralFormatName,
            ".": index.xlDecimalSeparator,
            ",": index.xlThousandsSeparator,
            "y": index.xlYearCode,
            "m": index.xlMonthCode,
            "d": index.xlDayCode,
        }
        return {code: local[position - 1] for code, position in positions.items()}

    def for_marked(self, body: xw.Range, cells: np.ndarray, marked: Mask, action: Callable[[xw.Range], None]) -> None:
        """Act on scattered numbers as one range. For a moment each is a formula for itself, which Excel can find."""
        tagged = cells.copy()
        tagged[marked] = [f"={number!r}" for number in cells[marked]]
        self.write_formulas(body, tagged.tolist())
        try:
            action(xw.Range(impl=type(body.impl)(body.api.SpecialCells(CellType.xlCellTypeFormulas))))
        finally:
            self.write(body, cells.tolist())


class Mac:
    def __init__(self, app: xw.App) -> None:
        self.app = app

    def values(self, block: xw.Range) -> CellRows:
        """An error cell arrives as a blank, or is left out so that the later cells move up. Only its text tells."""
        cells = [cell for row in from_excel(block.options(ndim=2).value) for cell in row]
        height, width = block.shape
        if len(cells) < height * width or None in cells:
            texts = [text for row in as_rows(block.api.string_value.get()) for text in row]
            cells = _with_errors(cells, texts)
        if len(cells) != height * width:
            problem = "Excel did not hand over all cells. Clear those that show an error, or put IFERROR around them."
            raise InputError(problem, Place(sheet=block.sheet.name))
        return [cells[start : start + width] for start in range(0, len(cells), width)]

    def write(self, block: xw.Range, rows: CellRows) -> None:
        block.value = rows

    def formulas(self, block: xw.Range) -> CellRows | None:
        return as_rows(block.formula2)

    def write_formulas(self, block: xw.Range, rows: CellRows) -> None:
        block.formula2 = rows

    def filled_cells(self, block: xw.Range) -> int:
        return int(self.app.api.evaluate(name=f"COUNTA({block.get_address(external=True)})"))

    def is_one_area(self, block: xw.Range) -> bool:
        return not re.search("[,;]", self.app.api.selection.get_address())

    def is_protected(self, sheet: xw.Sheet) -> bool:
        return bool(sheet.api.protect_contents.get())

    def has_fixed_sheets(self, book: xw.Book) -> bool:
        return bool(book.api.protect_structure.get())

    def dress(self, sheet: xw.Sheet, colour: str) -> None:
        sheet.api.sheet_tab.color.set(hex_to_rgb(colour))
        window = self.app.api.active_window
        window.split_row.set(1)
        window.freeze_panes.set(True)

    def may_be_filtered(self, table: xw.main.Table) -> bool:
        return bool(table.show_autofilter)

    def set_number_format(self, block: xw.Range, number_format: str) -> None:
        block.number_format = number_format

    def for_marked(self, body: xw.Range, cells: np.ndarray, marked: Mask, action: Callable[[xw.Range], None]) -> None:
        """Act on each run of marked cells within a row."""
        edges = np.argwhere(np.diff(marked, axis=1, prepend=False, append=False)).tolist()
        for (row, first), (_, stop) in zip(edges[::2], edges[1::2], strict=True):
            action(body[row, first:stop])


def _with_errors(cells: list[Any], texts: list[str]) -> list[Any]:
    """`texts` is what every cell shows. The result is short where the two cannot be matched."""
    if len(cells) == len(texts):
        pairs = zip(cells, texts, strict=True)
        return [CellError(text) if cell is None and text.startswith("#") else cell for cell, text in pairs]
    labels = {cell for cell in cells if isinstance(cell, str)}
    errors = [bool(_SHOWN_ERROR.match(text)) and text not in labels for text in texts]
    if len(cells) + sum(errors) != len(texts):
        return cells
    others = iter(cells)
    return [CellError(text) if error else next(others) for text, error in zip(texts, errors, strict=True)]


Dialect = Windows | Mac


def dialect_of(app: xw.App) -> Dialect:
    return Mac(app) if ON_MAC else Windows(app)
