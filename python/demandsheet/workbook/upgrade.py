"""Giving a workbook of an earlier release the sheets, settings and input columns that it lacks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.schemas import SPECS
from demandsheet.ingest.tables import read_table
from demandsheet.workbook.book import Book, Cell, Entry
from demandsheet.workbook.counts import DATE
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.layout import Written, read_layout
from demandsheet.workbook.settings_sheet import SHEET as SETTINGS
from demandsheet.workbook.settings_sheet import unlisted_options
from demandsheet.workbook.sheet_cells import SheetCells, with_rows
from demandsheet.workbook.sheets import FIRST_SHEETS, LAYOUT, SHEETS, Owner
from demandsheet.workbook.user_columns import Filling, in_place

_NAME_TAKEN = Topic(
    "sheet_name_taken", "This release has a sheet {name}, and so do you.", "Yours is left alone. Ours is called {tab}."
)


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
                findings.note(_NAME_TAKEN, sheet=book.tab(sheet), name=sheet, tab=book.tab(sheet))
    _add_settings(book)
    for sheet in SPECS:
        # A column is given once, so that one which the user deletes stays away. But every count needs its date.
        given = set(layout[sheet].headings if sheet in layout else ()) - {DATE}
        if headings := [heading for heading in SHEETS[sheet].headings if heading not in given]:
            with_columns(book, Filling(sheet), headings, settings).write(book)
            _settle(book, sheet)


def is_ours(book: Book, sheet: str, layout: Mapping[str, Written]) -> bool:
    """For a sheet that the workbook has. The headings tell where a refresh in Excel stopped before writing Layout."""
    if sheet in FIRST_SHEETS or sheet in layout or book.tab(sheet).casefold() != sheet.casefold():
        return True
    return tuple(SheetCells.of(book, sheet).headings) == SHEETS[sheet].headings


def with_columns(book: Book, filling: Filling, headings: Iterable[str], settings: Settings) -> Filling:
    """`filling`, with those of the headings that its input sheet has under no name.

    They go to the right of all that is on the sheet, so that no cell moves.
    """
    sheet, frame = filling.sheet, filling.frame
    cells = SheetCells.of(book, sheet)
    if not (headings := [heading for heading in headings if cells.column(heading) is None]):
        return filling
    table = read_table(filling.grid if frame.shape[1] else cells.grid, SPECS[sheet], settings, Findings())
    if not (headings := [heading for heading in headings if heading not in table.columns]):
        return filling
    if frame.shape[1] >= cells.extent.columns:
        return replace(filling, frame=frame.assign(**dict.fromkeys(headings)))
    top, stored = table.cells.top if table.cells else 0, book.read(sheet) or cells.grid
    one_table = top == 0 and (cells.grid.filled[0] & ~cells.calculated[0]).all() and not stored.merged
    if not frame.shape[1] and (one_table or not cells.used.any()):
        usual = () if cells.used.any() else SHEETS[sheet].headings
        widened = in_place(cells, cells.with_columns(dict.fromkeys((*usual, *headings)))[0])
        return replace(widened, entries=widened.entries | filling.entries)
    # It is laid out in the user's own way, which a table over all of it would upset.
    entries = {Cell(top, at): Entry(heading) for at, heading in enumerate(headings, cells.extent.columns)}
    return replace(filling, entries=filling.entries | entries)


def _add_settings(book: Draft) -> None:
    if options := unlisted_options(book):
        cells = SheetCells.of(book, SETTINGS)
        frame, columns = cells.with_columns(SHEETS[SETTINGS].headings)
        rows = ((each.label, None if each.default == () else each.default, each.meaning) for each in options)
        frame = with_rows(frame, [dict(zip(columns, row, strict=True)) for row in rows])
        in_place(cells, frame).write(book)
        _settle(book, SETTINGS)


def _settle(book: Draft, sheet: str) -> None:
    if sheet in book.written:
        cells = book.after(sheet).grid
        book.commit()
        book.settle(sheet, cells)
