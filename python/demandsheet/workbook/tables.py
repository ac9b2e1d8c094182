"""Putting computed tables on their sheets, and telling them later from what the user has added."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from demandsheet.data.demand import Mask
from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import some
from demandsheet.data.grid import Grid
from demandsheet.planning.cycle.wide import DATE_HEADING
from demandsheet.workbook.book import Book, Extent
from demandsheet.workbook.kept import Filling, Written, around_users_cells, has_users_cells, in_place
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import LAYOUT, SHEETS, Owner

_SEPARATOR = "|"
_TYPED_IN = ("Items", "Orders", "Events", "Budget", "Outcomes")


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


def arrange(
    book: Book, inputs: Sequence[Filling], tables: Iterable[tuple[str, pd.DataFrame]], marks: Mapping[str, Mask]
) -> list[Filling]:
    """How each table goes onto its sheet, in order. Only reads, so that whatever stops it has changed nothing."""
    before = _read_layout(book)
    after, fillings = dict(before), list(inputs)
    for filling in inputs:
        if filling.sheet in _TYPED_IN and not _has_rows(book, filling.sheet):
            after[filling.sheet] = Written(len(filling.frame), (), _checksum(Grid.from_frame(filling.frame)))
    for sheet, frame in tables:
        check_size(frame, Place(book.name, sheet), "Plan fewer items in one workbook, or fewer periods.")
        about = SHEETS[sheet]
        if about.owner is Owner.HIDDEN:
            used = book.extent(sheet)
            for earlier in (filling.frame for filling in fillings if filling.sheet == sheet):
                used = Extent(max(used.rows, len(earlier) + 1), max(used.columns, earlier.shape[1]))
            fillings.append(Filling(sheet, frame, used))
        elif about.owner is Owner.USER:
            fillings.append(in_place(SheetCells.of(book, sheet), frame))
        else:
            cells = SheetCells.of(book, sheet)
            written = before.get(sheet) or _presumed(cells, frame.columns)
            if sheet == "Plan":  # whatever is typed under a date there has become an override
                dated = (heading for heading in cells.headings if re.fullmatch(DATE_HEADING, heading))
                written = written._replace(headings=(*written.headings, *dated))
            fillings.append(around_users_cells(cells, written, frame, about.keys, marks.get(sheet), sheet == "Plan"))
            after[sheet] = Written(len(frame), tuple(frame.columns))
    if not book.atomic:  # should the writing stop halfway, a sheet holds either its old table or its new one
        either = {sheet: _either(before.get(sheet, new), new) for sheet, new in after.items()}
        fillings.insert(0, _layout_filling(book, either))
    return [*fillings, _layout_filling(book, after)]


def first_edited(book: Book) -> str | None:
    """A sheet with something on it that came neither from a refresh nor from the exports that first filled it."""
    layout = _read_layout(book)
    for sheet, about in SHEETS.items():
        if sheet in _TYPED_IN and _has_rows(book, sheet):
            if sheet not in layout or layout[sheet].checksum != _checksum(SheetCells.of(book, sheet).grid):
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


def _checksum(grid: Grid) -> str:
    return f"x{zlib.crc32(chr(31).join(grid.trimmed().texts().ravel()).encode(errors='replace')):08x}"


def _either(old: Written, new: Written) -> Written:
    return Written(max(old.rows, new.rows), tuple(dict.fromkeys(old.headings + new.headings)), old.checksum)


def _layout_filling(book: Book, layout: Mapping[str, Written]) -> Filling:
    rows = [(sheet, each.rows, _SEPARATOR.join(each.headings), each.checksum) for sheet, each in layout.items()]
    return Filling(LAYOUT, pd.DataFrame(rows, columns=SHEETS[LAYOUT].headings), book.extent(LAYOUT))


def _read_layout(book: Book) -> dict[str, Written]:
    rows = SheetCells.of(book, LAYOUT).grid.texts()[1:]
    return {
        row[0]: Written(int(row[1]), tuple(row[2].split(_SEPARATOR)), row[3])
        for row in (rows if rows.shape[1] == len(SHEETS[LAYOUT].headings) else ())
        if row[1].isdecimal()
    }
