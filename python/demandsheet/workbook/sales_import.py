"""Taking a newer export of the sales into the Sales sheet."""

from contextlib import suppress

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import HEAD_ROWS
from demandsheet.ingest.headings import LINE_COUNT
from demandsheet.ingest.ledger.extending import extend_sales
from demandsheet.ingest.opening import Source
from demandsheet.ingest.sales.records import read_records
from demandsheet.io.grid import Grid, cell_text
from demandsheet.workbook.book import Book
from demandsheet.workbook.imports import Taken, open_export
from demandsheet.workbook.report import check_size
from demandsheet.workbook.sheet_cells import SheetCells, table_headings
from demandsheet.workbook.user_columns import Filling


def take_sales(book: Book, source: Source, settings: Settings, findings: Findings, replacing: bool = False) -> Taken:
    """The export replaces what it plainly covers. `replacing` takes it even where it looks faulty."""
    if formulas := book.formulas("Sales"):
        raise InputError(
            "Adding an export rewrites Sales, and this formula would be lost. Move it to a sheet of your own, "
            "or paste the new sales under the old ones and refresh without --sales.",
            SheetCells.of(book, "Sales").grid.place(*min(formulas)),
        )
    old, new = book.read("Sales") or Grid.from_rows([]), open_export(source, "Sales", settings, findings)
    frame = extend_sales(old, new, settings, findings, replacing)
    check_size(frame, Place(book.name, "Sales"), _room_from(frame, settings))
    filling = Filling("Sales", frame.set_axis(table_headings(frame.columns), axis=1), book.extent("Sales"))
    _quote_dropped_words(old, new, filling.grid, settings, findings)
    return Taken(filling)


def _room_from(frame: pd.DataFrame, settings: Settings) -> str:
    """Order lines have been summed as far as the period allows, so a longer one makes room. Totals are wide already."""
    longer = LINE_COUNT in frame and settings.period != "quarter" and len(settings.date) < 2
    return (
        f"{'Set a longer --period, or split' if longer else 'Split'} the items over several workbooks. "
        "demandsheet forecast has no such limit."
    )


def _quote_dropped_words(old: Grid, export: Grid, new: Grid, settings: Settings, findings: Findings) -> None:
    """Titles and notes around the sales, and remarks on the rows that were replaced, are not on the new sheet."""
    values, index = old.distinct()
    kept = {cell_text(value) for value in new.values if isinstance(value, str)}
    dropped = np.array([isinstance(value, str) and cell_text(value) not in kept for value in values])[index]
    if not dropped.any():
        return
    with suppress(InputError):  # the settings may name columns that only the export has
        records = read_records(old, settings, Findings())
        table, exported = records.table, set(export.take(slice(HEAD_ROWS)).texts().ravel()) - {""}
        own = [at for at in records.other_columns if table.headings[at] not in exported]
        figures = np.isin(old.column_numbers, np.delete(table.body.column_numbers, own))
        dropped[np.ix_(np.isin(old.row_numbers, [table.top, *table.body.row_numbers]), figures)] = False
    if dropped.any():
        quoted = (f"{cell_text(old.cell(*at))!r} in {old.address(*at)}" for at in np.argwhere(dropped))
        finding = f"Adding the export rewrote Sales, without {some(quoted, int(dropped.sum()))}."
        findings.add(finding, "Keep such notes on a sheet of your own.", sheet="Sales", warning=True)
