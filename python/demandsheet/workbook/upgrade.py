"""Giving a workbook of an earlier release the sheets, settings and input columns that it lacks."""

from collections.abc import Mapping
from itertools import pairwise

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import plain
from demandsheet.ingest.schemas import SPECS
from demandsheet.ingest.tables import read_table
from demandsheet.workbook.book import Book, Cell, Entry
from demandsheet.workbook.counts import DATE
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.layout import Written, read_layout
from demandsheet.workbook.settings_sheet import SHEET as SETTINGS
from demandsheet.workbook.settings_sheet import workbook_options
from demandsheet.workbook.sheet_cells import SheetCells, with_rows
from demandsheet.workbook.sheets import FIRST_SHEETS, LAYOUT, SHEETS, Owner
from demandsheet.workbook.user_columns import in_place


def check_sheets(book: Book) -> None:
    """A sheet that the workbook once had may only have been renamed, and would then go stale or count no more."""
    layout = read_layout(book)
    had = [name for name in SHEETS if name in FIRST_SHEETS or (name in layout and name in SPECS)]
    missing = [sheet for sheet in had if not book.has(sheet)]
    if not book.has("Record") and not book.has(LAYOUT) and len(missing) > len(had) // 2:
        problem = "This is not a planning workbook. Make one from it with: demandsheet plan SALES -o plan.xlsx"
        raise InputError(problem, Place(book.name))
    if missing:
        raise InputError(
            f"The workbook has no sheet named {some(missing)}. If it was renamed, give it that name back. If it was "
            "deleted, add an empty sheet of that name, or go back to an earlier copy. You may hide sheets instead.",
            Place(book.name),
        )


def upgrade(book: Draft, settings: Settings, findings: Findings) -> None:
    """After `check_sheets`. This only adds, and does so at once, since the refresh reads the result."""
    layout = read_layout(book)
    for before, sheet in pairwise(SHEETS):
        if not (book.has(sheet) and is_ours(book, sheet, layout)):
            book.add_sheet(sheet, after=before)
            book.commit()
            if book.tab(sheet) != sheet and SHEETS[sheet].owner is not Owner.HIDDEN:
                finding = f"This release has a sheet {sheet}, and so do you."
                findings.add(finding, f"Yours is left alone. Ours is called {book.tab(sheet)}.", sheet=book.tab(sheet))
    _add_settings(book)
    for sheet in SPECS:
        # A column is given once, so that one which the user deletes stays away. But every count needs its date.
        given = set(layout[sheet].headings if sheet in layout else ()) - {DATE}
        if headings := [heading for heading in SHEETS[sheet].headings if heading not in given]:
            _add_columns(book, sheet, headings, settings)


def is_ours(book: Book, sheet: str, layout: Mapping[str, Written]) -> bool:
    """For a sheet that the workbook has. The headings tell where a refresh in Excel stopped before writing Layout."""
    if sheet in FIRST_SHEETS or sheet in layout or book.tab(sheet).casefold() != sheet.casefold():
        return True
    return tuple(SheetCells.of(book, sheet).headings) == SHEETS[sheet].headings


def _add_columns(book: Draft, sheet: str, headings: list[str], settings: Settings) -> None:
    """Those that the sheet has under no name go to the right of all that is on it, so that no cell moves."""
    cells = SheetCells.of(book, sheet)
    if not (headings := [heading for heading in headings if cells.column(heading) is None]):
        return
    table = read_table(cells.grid, SPECS[sheet], settings, Findings())
    if not (headings := [heading for heading in headings if heading not in table.columns]):
        return
    top, stored = table.cells.top if table.cells else 0, book.read(sheet) or cells.grid
    one_table = top == 0 and (cells.grid.filled[0] & ~cells.calculated[0]).all() and not stored.merged
    if one_table or not cells.used.any():
        frame, _ = cells.with_columns(headings if cells.used.any() else SHEETS[sheet].headings)
        in_place(cells, frame).write(book)
    else:  # laid out in the user's own way, which a table over all of it would upset
        book.put(sheet, {Cell(top, at): Entry(heading) for at, heading in enumerate(headings, cells.extent.columns)})
    _settle(book, sheet)


def _add_settings(book: Draft) -> None:
    cells = SheetCells.of(book, SETTINGS)
    listed = set(map(plain, cells.grid.column(cells.column("Setting") or 0).texts()[:, 0]))
    if options := [option for option in workbook_options() if plain(option.label) not in listed]:
        frame, columns = cells.with_columns(SHEETS[SETTINGS].headings)
        rows = ((each.label, None if each.default == () else each.default, each.meaning) for each in options)
        frame = with_rows(frame, [dict(zip(columns, row, strict=True)) for row in rows])
        in_place(cells, frame).write(book)
        _settle(book, SETTINGS)


def _settle(book: Draft, sheet: str) -> None:
    cells = book.after(sheet).grid
    book.commit()
    book.settle(sheet, cells)
