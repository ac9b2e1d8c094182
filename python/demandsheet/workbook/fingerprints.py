"""What has been edited since we wrote it, going by the checksums on Layout. One that is missing counts as an edit."""

from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Book
from demandsheet.workbook.checksum import cell_hashes, checksum, fingerprint, format_1_hashes
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.layout import presumed, read_layout
from demandsheet.workbook.sheet_cells import SheetCells, has_rows
from demandsheet.workbook.sheets import PLANNED_FROM, SHEETS, Owner, is_table
from demandsheet.workbook.upgrade import is_ours
from demandsheet.workbook.user_columns import has_users_cells

_NOT_DATA = ("Settings", "Overrides")  # the first is never empty, and planning knows the work on the second


def edited_inputs(book: Book) -> list[str]:
    """The sheets that a plan is made from, and that are not as the last refresh left them."""
    if book.is_as_refreshed:
        return []
    left = {sheet: written.fingerprint for sheet, written in read_layout(book).items()}
    return [sheet for sheet in PLANNED_FROM if not left.get(sheet) or left[sheet] != fingerprint(book.read(sheet))]


def first_edited(book: Book) -> str | None:
    """A sheet with something on it that came neither from a refresh nor from the exports that first filled it."""
    layout = read_layout(book)
    for sheet, about in SHEETS.items():
        if not book.has(sheet):
            continue
        if not is_ours(book, sheet, layout):
            return sheet
        if about.owner is Owner.USER and sheet not in _NOT_DATA and has_rows(book, sheet):
            grid, exported = SheetCells.of(book, sheet).grid, layout[sheet].checksums if sheet in layout else ()
            if not any(exported == (checksum(hashed(grid)),) for hashed in (cell_hashes, format_1_hashes)):
                return sheet
        elif about.owner is Owner.PRODUCT and about.keys:
            cells = SheetCells.of(book, sheet)
            if has_users_cells(cells, layout.get(sheet) or presumed(cells), about.keys):
                return sheet
    return None


def overwrites_work(draft: Draft) -> bool:
    """Whether the writes change what no refresh could bring back: inputs, past cycles, or results that were edited."""
    written = filter(is_table, draft.written)
    kept = (sheet for sheet in written if sheet not in draft.only_results)
    return any(_differ(draft.before(sheet), draft.after(sheet)) for sheet in kept)


def _differ(before: SheetCells, after: SheetCells) -> bool:
    if before.used.sum() != after.used.sum() or before.formulas != after.formulas:
        return True
    return fingerprint(_typed(before)) != fingerprint(_typed(after))


def _typed(cells: SheetCells) -> Grid:
    """Without the results of formulas, which are not ours to know."""
    return Grid.from_codes(cells.grid.codes * ~cells.calculated, cells.grid.values) if cells.formulas else cells.grid
