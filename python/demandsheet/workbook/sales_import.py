"""Taking a newer export of the sales into the Sales sheet."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import HEAD_ROWS
from demandsheet.ingest.headings import LINE_COUNT
from demandsheet.ingest.ledger.extending import extend_sales
from demandsheet.ingest.ledger.reading import old_sales, written_sales
from demandsheet.ingest.opening import Source
from demandsheet.ingest.sales.records import Records
from demandsheet.io.grid import Grid, cell_text
from demandsheet.workbook.book import Book
from demandsheet.workbook.imports import Taken, open_export
from demandsheet.workbook.notes import Note, notes_on
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells, table_headings
from demandsheet.workbook.user_columns import Filling

REWRITTEN = "Adding an export rewrote Sales."


def take_sales(
    book: Book, source: Source, settings: Settings, findings: Findings, replacing: bool = False
) -> tuple[Taken, Records]:
    """The sheet as it will be, and the sales that it then holds.

    The export replaces what it plainly covers. `replacing` takes it even where it looks faulty.
    """
    if formulas := book.formulas("Sales"):
        raise InputError(
            "Adding an export rewrites Sales, and this formula would be lost. Move it to a sheet of your own, "
            "or paste the new sales under the old ones and refresh without --sales.",
            SheetCells.of(book, "Sales").grid.place(*min(formulas)),
        )
    grid, new = book.read("Sales") or Grid.from_rows([]), open_export(source, "Sales", settings, findings)
    old = old_sales(grid, settings)
    frame = extend_sales(old, new, settings, findings, replacing)
    check_size(frame, Place(book.name, "Sales"), _room_from(frame, settings))
    filling = Filling("Sales", frame.set_axis(table_headings(frame.columns), axis=1), book.extent("Sales"))
    records = written_sales(frame.columns, replace(filling.grid, source=book.name), settings, findings)
    if notes := _dropped_words(book, grid, old.records if old else None, new, filling.grid):
        filling = replace(filling, notes=notes)
    return Taken(filling), records


def _room_from(frame: pd.DataFrame, settings: Settings) -> str:
    """Order lines have been summed as far as the period allows, so a longer one makes room. Totals are wide already."""
    longer = LINE_COUNT in frame and settings.period != "quarter" and len(settings.date) < 2
    return (
        f"{'Set a longer --period, or split' if longer else 'Split'} the items over several workbooks. "
        "demandsheet forecast has no such limit."
    )


def _dropped_words(book: Book, old: Grid, records: Records | None, export: Grid, new: Grid) -> tuple[Note, ...]:
    """Titles and notes around the sales, and remarks on the rows that were replaced, are not on the new sheet."""
    values, index = old.distinct()
    kept = {cell_text(value) for value in new.values if isinstance(value, str)}
    dropped = np.array([isinstance(value, str) and cell_text(value) not in kept for value in values])[index]
    if records is not None and dropped.any():
        table, exported = records.table, set(export.take(slice(HEAD_ROWS)).texts().ravel()) - {""}
        own = [at for at in records.other_columns if table.headings[at] not in exported]
        figures = np.isin(old.column_numbers, np.delete(table.body.column_numbers, own))
        dropped[np.ix_(np.isin(old.row_numbers, np.append(table.body.row_numbers, table.top)), figures)] = False
    if not dropped.any():
        return ()
    cells, (rows, columns) = SheetCells.of(book, "Sales"), np.nonzero(dropped)
    where = np.zeros(cells.extent, bool)
    where[old.row_numbers[rows], old.column_numbers[columns]] = True
    return notes_on(cells, where, REWRITTEN)
