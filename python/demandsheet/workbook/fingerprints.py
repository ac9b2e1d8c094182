"""Which sheets have been edited since the last refresh, and whether the next one overwrites anyone's work.

A refresh leaves a fingerprint of each sheet behind. One that is missing counts as an edit.
"""

import numbers
import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.io.grid import Grid, cell_text
from demandsheet.workbook.book import Book, Entry
from demandsheet.workbook.dashboard.view import TEXTS, cell_of
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import DASHBOARD, HIDDEN, SHEETS, VIEW, Owner

_CELL = cell_of("Text", TEXTS.index("Fingerprints"))
_TEXT_COMPARED = 16_000  # characters, since a very long text is cut when it is written


def leave_fingerprints(draft: Draft) -> None:
    prints = {}
    for sheet in filter(is_table, SHEETS):
        if _is_input(sheet):
            prints[sheet] = _of_input(draft.after(sheet).grid if sheet in draft.written else draft.read(sheet))
        elif sheet in draft.written:
            prints[sheet] = _of_results(draft.after(sheet))
    draft.put(VIEW, {_CELL: Entry("|".join(f"{sheet}:{found}" for sheet, found in prints.items()))})


def edited_inputs(book: Book) -> list[str]:
    """The sheets that the user fills, and that are not as the last refresh left them."""
    left = _left_behind(book)
    return [sheet for sheet in SHEETS if _is_input(sheet) and left.get(sheet) != _of_input(book.read(sheet))]


def overwrites_work(draft: Draft) -> bool:
    """Whether the writes change what no refresh could bring back: inputs, past cycles, or results that were edited."""
    left = _left_behind(draft)
    for sheet in filter(is_table, draft.written):
        before, after = draft.before(sheet), draft.after(sheet)
        if _is_input(sheet) or sheet == "Archive":
            if before.used.sum() != after.used.sum() or before.formulas != after.formulas:
                return True
            if _of_input(_typed(before)) != _of_input(_typed(after)):
                return True
        elif (
            before.used[1:].any() and left.get(sheet) != (found := _of_results(before)) and found != _of_results(after)
        ):
            return True
    return False


def is_table(sheet: str) -> bool:
    return sheet != DASHBOARD and sheet not in HIDDEN


def cell_hashes(grid: Grid) -> NDArray[np.uint64]:
    """0 for a blank. Saving with another program, which may round a fraction's last digits, changes none."""
    values, index = grid.distinct()
    kinds = pd.Series(map(type, values), dtype=object)
    figures = np.empty(len(values))
    plain, texts = kinds.isin([float, int]).to_numpy(), kinds.isin([str]).to_numpy()
    # By kind, since a sheet may hold a million distinct numbers or codes.
    figures[plain], figures[texts] = values[plain], _of_texts(map(str.strip, values[texts]))
    figures[~plain & ~texts] = [_as_number(value) for value in values[~plain & ~texts]]
    with np.errstate(over="ignore"):
        figures = np.where(figures == np.floor(figures), figures, figures.astype(np.float32)) + 0  # makes 0 of -0
    return np.where(np.isfinite(figures), pd.util.hash_array(figures) | np.uint64(1), np.uint64(0))[index]


def row_hashes(cells: NDArray[np.uint64], columns: NDArray[np.int64]) -> NDArray[np.uint64]:
    """One for each row of `cell_hashes`, whose columns have these numbers. 0 for a blank row."""
    return cells @ (pd.util.hash_array(columns + 1) | np.uint64(1))


def _as_number(value: object) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return float(value)
    return np.nan if value is None else _of_texts([cell_text(value)])[0]


def _of_texts(texts: Iterable[str]) -> list[int]:
    """Numbers far from any that a sheet holds."""
    return [-(2**52) - zlib.crc32(text[:_TEXT_COMPARED].encode("utf-8", "replace")) for text in texts]


def _is_input(sheet: str) -> bool:
    return sheet not in SHEETS or SHEETS[sheet].owner is Owner.USER


def _typed(cells: SheetCells) -> Grid:
    """Without the results of formulas, which are not ours to know."""
    return Grid.from_codes(cells.grid.codes * ~cells.calculated, cells.grid.values) if cells.formulas else cells.grid


def _of_input(grid: Grid | None) -> str:
    """The order of the rows counts: sales without dates have nothing else."""
    rows = row_hashes(cell_hashes(grid), grid.column_numbers) if grid else np.zeros(0, np.uint64)
    return f"{zlib.crc32(rows[rows != 0].tobytes()):08x}"


def _of_results(cells: SheetCells) -> str:
    """Sorting the rows does not change it."""
    rows = row_hashes(cell_hashes(_typed(cells)), cells.grid.column_numbers)
    return f"{zlib.crc32(np.sort(rows[rows != 0]).tobytes()):08x}"


def _left_behind(book: Book) -> dict[str, str]:
    cells = SheetCells.of(book, VIEW)
    text = cell_text(cells.value(_CELL)) if _CELL.row < cells.extent.rows else ""
    return {sheet: found for sheet, _, found in (part.partition(":") for part in text.split("|"))}
