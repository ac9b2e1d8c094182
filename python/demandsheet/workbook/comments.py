"""Where a comment belongs once its table has been rewritten: with the same row, under the same heading.

One that has no such place is taken off, and its words go to the Notes sheet.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from demandsheet.core.calendar import DATE_HEADING
from demandsheet.ingest.headings import BRANCH, LATE
from demandsheet.ingest.ledger.entries import numbered, order_columns, pair
from demandsheet.workbook.book import Cell, Move
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.user_columns import Filling, cell_keys, rows_in


def comment_moves(comments: Iterable[Cell], old: SheetCells, new: Filling, keys: Iterable[str]) -> dict[Cell, Move]:
    """For those that move. One whose column has gone, as a past period's has, goes to the start of its row."""
    headings = list(new.frame.columns)
    keys = [key for key in keys if key in old.headings and key in headings]
    rows = _new_lines(old, new) if new.sheet == "Sales" else _new_rows(old, new, keys)
    followed = {entry.origin: cell for cell, entry in new.entries.items() if not entry.formula}
    places: dict[Cell, Move] = {}
    displaced, homeless = [], []
    for cell in sorted(comments):
        heading = old.headings[cell.column] if cell.column < len(old.headings) else ""
        beside = new.sheet == "Sales" and cell.column >= max(len(headings), old.grid.width)
        on_row = cell.row in rows and (beside or (heading and cell.column < new.replaces.columns))
        if not on_row and new.sheet == "Sales" and cell.row <= len(new.frame) and cell.column < len(headings):
            homeless.append(cell)  # the table now has someone else's line there
        elif not on_row or (cell in followed and heading not in headings):
            places[cell] = Move(followed.get(cell, cell))
        elif cell.row and not rows[cell.row]:
            homeless.append(cell)
        elif beside:
            places[cell] = Move(Cell(rows[cell.row], cell.column))
        elif heading in headings or not (re.fullmatch(DATE_HEADING, heading) or new.sheet == "Sales"):
            places[cell] = Move(Cell(rows[cell.row], headings.index(heading) if heading in headings else cell.column))
        else:
            displaced.append(cell)
    taken = {move.to for cell, move in places.items() if move.to != cell}
    homeless += [cell for cell, move in places.items() if move.to == cell and cell in taken]
    taken |= {move.to for move in places.values()}
    labels = [at for at, heading in enumerate(headings) if not re.fullmatch(DATE_HEADING, heading)]
    for cell in displaced:
        if (free := next((to for at in labels if (to := Cell(rows[cell.row], at)) not in taken), None)) is None:
            homeless.append(cell)
            continue
        taken.add(free)
        places[cell] = Move(free, f" (on {old.headings[cell.column]})")
    places |= dict.fromkeys(homeless, Move(None))
    return {cell: move for cell, move in places.items() if move.to != cell}


def _new_rows(old: SheetCells, new: Filling, keys: list[str]) -> dict[int, int]:
    """For the header and each row of the old table, its number in the new one; 0 for a row that has gone."""
    if not keys:
        return {}
    named = old.grid.take(slice(1, new.replaces.rows), [old.headings.index(key) for key in keys])
    named = named.take(named.filled.any(axis=1))
    rows = zip(named.row_numbers.tolist(), rows_in(new.frame[keys], named), strict=True)
    return {0: 0} | dict(rows)


def _new_lines(old: SheetCells, new: Filling) -> dict[int, int]:
    """The same for Sales, whose rows may be alike in all but one cell, and may have been corrected or summed."""
    headings, before = list(new.frame.columns), old.grid.take(slice(1, None))
    shared = [name for name in headings if name in old.headings and not re.fullmatch(DATE_HEADING, name)]
    # The sheet is written with what names a row first: up to its date, or in a wide one its item and branch.
    dated = [at for at, kind in enumerate(new.frame.dtypes) if pd.api.types.is_datetime64_any_dtype(kind)]
    naming = headings[: dated[0] + 1] if dated else [headings[0], *(name for name in headings if name in BRANCH)]
    if not set(naming) <= set(shared):
        return {0: 0}
    naming += [name for name in (*order_columns(new.frame, new.frame), LATE) if name in shared]
    after = new.grid.take(slice(1, None))
    sides = (before, old.headings), (after, headings)
    cells = {
        name: pd.factorize(np.vstack([cell_keys(grid.column(named.index(name))) for grid, named in sides])[:, 0])[0]
        for name in shared
    }
    is_new = np.arange(before.height + after.height) >= before.height
    partners, names = np.full(len(is_new), -1), numbered(*(cells[name] for name in naming))
    pair(partners, ~is_new, is_new, *cells.values())
    left = partners < 0
    alone = np.bincount(names[left] * 2 + is_new[left], minlength=2 * len(names)).reshape(-1, 2).max(axis=1) == 1
    pair(partners, ~is_new & alone[names], is_new, names)
    found = np.where(partners < 0, 0, partners - before.height + 1)[: before.height]
    return {0: 0} | dict(enumerate(found.tolist(), 1))
