"""Planning from a workbook's sheets: reading them for `make_plan`, and adding the tables that remember its result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest.sales.reader import Sales, sales_from
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.ingest.schemas import ITEMS, OVERRIDES, SPECS
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import SHEET_ROWS, Grid
from demandsheet.planning.branches.merge import merge_returned
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.columns import without_unused_keys
from demandsheet.planning.plan import Plan, PlanInputs, make_plan
from demandsheet.risk import records as stock
from demandsheet.risk.options import RiskOptions
from demandsheet.workbook.book import Book
from demandsheet.workbook.layout import read_layout
from demandsheet.workbook.state.archive import Archive
from demandsheet.workbook.state.record import ROWS_PER_ITEM, office_record, record_table
from demandsheet.workbook.state.typed import warn_of_typing_on_forecast
from demandsheet.workbook.state.wide import Sheets
from demandsheet.workbook.state.work import read_work, with_recorded_groups
from demandsheet.workbook.upgrade import is_ours


def plan_sheets(
    sheets: Sheets,
    settings: Settings,
    findings: Findings,
    returned: Sequence[Returned] = (),
    records: Records | None = None,
) -> Plan:
    """`returned` are branch files to merge on the way. `records` are those of Sales, if they have been read already.

    Whatever can be at fault is read before the long work starts.
    """
    work, overrides, found = read_work(sheets, settings, findings)
    if work.record is not None and (cells := sheets("Record")):
        warn_of_typing_on_forecast(sheets("Forecast"), office_record(work.record, Place(cells.source)), findings)
    receipts = merge_returned(work, returned, findings)
    archive, overflow, written = Archive.read(sheets("Archive")), None, {}
    scoped = with_recorded_groups(settings, work.record)
    tables = {
        name: read_table(sheets(name), spec, settings if spec is ITEMS else scoped, findings)
        for name, spec in SPECS.items()
        if spec is not OVERRIDES
    }
    sales = _read_sales(sheets("Sales"), records, settings, findings)
    if work.last is not None and sales.demand.calendar.following(1).start > work.last.calendar.start:
        archive, overflow = archive.freeze(work.last).make_room()
        written["Archive"] = without_unused_keys(archive.table)
    outcomes = _read_outcomes(sheets("Outcomes"), settings, findings)

    plan = make_plan(PlanInputs(sales, tables, work, archive.snapshots(), outcomes), settings, findings)
    written["Record"] = record_table(plan.record)
    if (changed := overrides.changed_table()) is not None:
        written["Overrides"] = changed
    return replace(plan, tables=plan.tables | written, replaced=found, overflow=overflow, receipts=receipts)


def plan_afresh(book: Book, settings: Settings, findings: Findings) -> Plan:
    """The numbers that a refresh would give, for a workbook that is not written, and so not upgraded either."""
    layout = read_layout(book)
    users_own = [sheet for sheet in SPECS if book.has(sheet) and not is_ours(book, sheet, layout)]
    unread = {"Archive", "Forecast", *users_own}  # the first two are long to read, and decide nothing
    return plan_sheets(lambda sheet: None if sheet in unread else book.read(sheet), settings, findings)


def fills(plan: Plan, atomic: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """The tables in an order that may stop after any of them with nothing lost or later taken for typed.

    Typed numbers reach Overrides, and the last cycle the Archive, before Plan or Record forgets them. Unless the
    writes are `atomic`, Record knows both the old grid and the new one while Plan changes between them.
    """
    for sheet in ("Overrides", "Archive"):
        if sheet in plan.tables:
            yield sheet, plan.tables[sheet]
    if not atomic:
        both = plan.record if plan.replaced is None else replace(plan.record, previous=plan.replaced)
        yield "Record", record_table(both)
    for sheet in ("Plan", "Record"):
        yield sheet, plan.tables[sheet]
    yield from (each for each in plan.tables.items() if each[0] not in ("Overrides", "Archive", "Plan", "Record"))


def _read_sales(cells: Grid | None, records: Records | None, settings: Settings, findings: Findings) -> Sales:
    if cells is None:
        raise InputError("There is no sheet named Sales. Give the sheet with the sales that name.")
    sales = sales_from(records or read_records(cells, settings, findings), settings, findings)
    if (count := len(sales.demand)) * max(settings.horizon, ROWS_PER_ITEM) >= SHEET_ROWS:
        raise InputError(
            f"{count:,} items for {settings.horizon} periods do not fit on a sheet, which has {SHEET_ROWS:,} rows."
            " Shorten the Horizon, plan fewer items in one workbook, or use demandsheet forecast.",
            Place(cells.source),
        )
    return sales


def _read_outcomes(cells: Grid | None, settings: Settings, findings: Findings) -> stock.StockRecords | None:
    """A poor history stops no plan."""
    if cells is None or cells.trimmed().height < 2:
        return None
    from demandsheet.planning.outcomes import POOR_HISTORY  # scikit-learn is slow to load

    try:
        return stock.read_stock_records(cells, settings, RiskOptions(), findings)
    except InputError as fault:
        findings.note(POOR_HISTORY, cell=fault.place.cell, problem=fault.problem)
        return None
