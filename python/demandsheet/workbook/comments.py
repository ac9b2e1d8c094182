"""Where a comment belongs once its table has been rewritten: with the same item, under the same heading."""

import re
from collections.abc import Iterable

from demandsheet.data.errors import InputError, Place
from demandsheet.planning.cycle.wide import DATE_HEADING
from demandsheet.workbook.book import Cell
from demandsheet.workbook.formulas import address
from demandsheet.workbook.kept import Filling, rows_in
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.xlsx.comments import Move


def comment_moves(comments: Iterable[Cell], old: SheetCells, new: Filling, keys: Iterable[str]) -> dict[Cell, Move]:
    """For those that move. One whose column has gone, as a past period's has, goes to the start of its row."""
    headings = list(new.frame.columns)
    rows = _new_rows(old, new, [key for key in keys if key in old.headings and key in headings])
    followed = {entry.origin: cell for cell, entry in new.entries.items() if not entry.formula}
    places: dict[Cell, Move] = {}
    homeless = []
    for cell in sorted(comments):
        heading = old.headings[cell.column] if cell.column < len(old.headings) else ""
        in_table = heading and cell.row in rows and cell.column < new.replaces.columns
        if not in_table or (cell in followed and heading not in headings):
            places[cell] = Move(followed.get(cell, cell))
        elif cell.row and not rows[cell.row]:
            raise _no_place("The new table does not have the row that this comment belongs to.", old, cell)
        elif heading in headings or not re.fullmatch(DATE_HEADING, heading):
            places[cell] = Move(Cell(rows[cell.row], headings.index(heading) if heading in headings else cell.column))
        else:
            homeless.append(cell)
    taken = {move.to for move in places.values()}
    labels = [at for at, heading in enumerate(headings) if not re.fullmatch(DATE_HEADING, heading)]
    for cell in homeless:
        if (free := next((to for at in labels if (to := Cell(rows[cell.row], at)) not in taken), None)) is None:
            raise _no_place("This period leaves the table, and its row has no cell left for the comment.", old, cell)
        taken.add(free)
        places[cell] = Move(free, f" (on {old.headings[cell.column]})")
    moves = {cell: move for cell, move in places.items() if move.to != cell}
    for move in moves.values():
        if move.to in places and move.to not in moves:
            raise _no_place("The table now needs this cell for another comment.", old, move.to)
    return moves


def _new_rows(old: SheetCells, new: Filling, keys: list[str]) -> dict[int, int]:
    """For the header and each row of the old table, its number in the new one; 0 for a row that has gone."""
    if not keys:
        return {}
    named = old.grid.take(slice(1, new.replaces.rows), [old.headings.index(key) for key in keys])
    named = named.take(named.filled.any(axis=1))
    rows = zip(named.row_numbers.tolist(), rows_in(new.frame[keys], named), strict=True)
    return {0: 0} | dict(rows)


def _no_place(problem: str, old: SheetCells, cell: Cell) -> InputError:
    place = Place(old.grid.source, old.grid.sheet, address(cell))
    return InputError(f"{problem} Copy its words to a sheet of your own, and delete it.", place)
