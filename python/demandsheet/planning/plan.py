"""From a workbook's input sheets to all of its output tables. Nothing here knows how a workbook is stored."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import Outlook, forecast_sales
from demandsheet.ingest.sales.reader import sales_from
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.ingest.schemas import BUDGET, EVENTS, ITEMS, ORDERS
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import SHEET_ROWS, Grid
from demandsheet.planning.backorders import Backorders, project_backorders
from demandsheet.planning.branches.merge import Receipt, merge_returned
from demandsheet.planning.branches.notes import standing_branch_notes
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.cycle.archive import Archive
from demandsheet.planning.cycle.record import ROWS_PER_ITEM, Record, notes_for, record_table
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot
from demandsheet.planning.cycle.tracking import changes_table, tracking_table
from demandsheet.planning.finance.budget import share_budget
from demandsheet.planning.finance.summary import Months, summary_table
from demandsheet.planning.overrides.rules import report_overrides
from demandsheet.planning.overrides.typed import warn_of_typing_on_forecast
from demandsheet.planning.overrides.work import Sheets, Work, gather_work
from demandsheet.planning.plan_tables import accuracy_table, period_table, plan_table, waiting_notes
from demandsheet.portfolio import Portfolio, place_items


@dataclass(frozen=True)
class Plan:
    """`tables` holds each sheet's rows by its name; Overrides and Archive only when they have changed."""

    tables: dict[str, pd.DataFrame]
    settings: Settings
    outlook: Outlook
    record: Record
    overridden: Mask  # item × step: an override decided the quantity
    backorders: Backorders
    portfolio: Portfolio
    replaced: pd.DataFrame | None = None  # the Plan table that this one takes the place of
    retired: pd.DataFrame | None = None  # the Archive's oldest rows, to be saved elsewhere before it is written
    receipts: tuple[Receipt, ...] = ()

    @property
    def quantities(self) -> Floats:
        """Item × step, overrides included."""
        return self.record.snapshot.plan

    def marks(self, sheet: str) -> Mask | None:
        """The cells of that sheet's table that stand out."""
        labels = self.tables["Plan"].shape[1] - self.overridden.shape[1]
        return np.pad(self.overridden, ((0, 0), (labels, 0))) if sheet == "Plan" else None

    def fills(self, atomic: bool) -> Iterator[tuple[str, pd.DataFrame]]:
        """The tables in an order that may stop after any of them with nothing lost or later taken for typed.

        Typed numbers reach Overrides, and the last cycle the Archive, before Plan or Record forgets them. Unless the
        writes are `atomic`, Record knows both the old grid and the new one while Plan changes between them.
        """
        for sheet in ("Overrides", "Archive"):
            if sheet in self.tables:
                yield sheet, self.tables[sheet]
        if not atomic:
            both = self.record if self.replaced is None else replace(self.record, previous=self.replaced)
            yield "Record", record_table(both)
        for sheet in ("Plan", "Record"):
            yield sheet, self.tables[sheet]
        yield from (each for each in self.tables.items() if each[0] not in ("Overrides", "Archive", "Plan", "Record"))


def make_plan(
    sheets: Sheets,
    settings: Settings,
    findings: Findings,
    returned: Sequence[Returned] = (),
    records: Records | None = None,
) -> Plan:
    """`sheets` gives a sheet's cells by its name, or None. `returned` are branch files to merge on the way.

    `records` are those of Sales, where the caller has read them already.
    """
    # Whatever can be at fault is read before the long work starts.
    work = gather_work(sheets, settings, findings)
    if work.record is not None:
        work.record.refuse_branch_file(_place(sheets("Record")))
        warn_of_typing_on_forecast(sheets("Forecast"), work.record, findings)
    receipts = merge_returned(work, returned, findings)
    archive = Archive.read(sheets("Archive"))
    items, orders, events, budget = (
        read_table(sheets(spec.name), spec, settings, findings) for spec in (ITEMS, ORDERS, EVENTS, BUDGET)
    )
    if (cells := sheets("Sales")) is None:
        raise InputError("There is no sheet named Sales. Give the sheet with the sales that name.")
    sales = sales_from(records or read_records(cells, settings, findings), settings, findings)
    _check_size(len(sales.demand), settings, _place(cells))

    outlook = forecast_sales(sales, settings, findings, items, events)
    _check_size(len(outlook.sold), settings, _place(cells))
    report("Planning")
    snapshot, overridden = _overridden(outlook, work, findings)
    record = _next_record(work, outlook, snapshot, findings)
    sold, months = outlook.sold, Months.covering(outlook.sold.calendar, snapshot.calendar, settings.fiscal_start)
    backorders = project_backorders(outlook, snapshot.plan, orders, sheets("Outcomes"), settings, findings)
    portfolio = place_items(sold, outlook.items, settings, findings)
    price = outlook.items["Price"].to_numpy(float)
    budgeted = share_budget(snapshot, sold, price, budget, months, findings)
    tables = {
        "Plan": record.shown,
        "Forecast": period_table(outlook, snapshot, settings.level),
        "Backorders": backorders.table,
        "Accuracy": accuracy_table(outlook),
        "Portfolio": portfolio.table,
        "Summary": summary_table(snapshot, sold, outlook.items, months, findings, budgeted),
        "Record": record_table(record),
    }
    if (overrides := work.overrides.changed_table()) is not None:
        tables["Overrides"] = overrides

    retired = None
    if work.last is not None and snapshot.calendar.start > work.last.calendar.start:
        archive, retired = archive.freeze(work.last).make_room()
        tables["Archive"] = archive.table
    if work.last is not None:
        _report_cycle(work.last, snapshot, findings)
    earlier = [past for past in archive.snapshots() if past.calendar.start < snapshot.calendar.start]
    tables["Tracking"] = tracking_table(earlier, outlook)
    tables["Changes"] = changes_table(earlier[-1] if earlier else None, snapshot, sold, price)
    return Plan(tables, settings, outlook, record, overridden, backorders, portfolio, work.found, retired, receipts)


def _report_cycle(last: Snapshot, current: Snapshot, findings: Findings) -> None:
    if current.cycle > last.cycle:
        told = f"A new cycle has begun, that of {current.cycle}."
        findings.add(told, f"Archive has the forecast and the plan of {last.cycle}.", sheet="Archive")
    elif current.cycle < last.cycle and current.calendar.period == last.calendar.period:
        findings.add(
            f"The plan's first period has moved back from {last.cycle} to {current.cycle}.",
            "If that is not meant, see whether Sales has lost its latest rows, or As of is set. Overrides are kept.",
            sheet="Sales",
            warning=True,
        )


def _place(grid: Grid | None) -> Place:
    return Place(grid.source if grid else "")


def _check_size(count: int, settings: Settings, place: Place) -> None:
    if count * max(settings.horizon, ROWS_PER_ITEM) >= SHEET_ROWS:
        raise InputError(
            f"{count:,} items for {settings.horizon} periods do not fit on a sheet, which has {SHEET_ROWS:,} rows."
            " Shorten the Horizon, plan fewer items in one workbook, or use demandsheet forecast.",
            place,
        )


def _overridden(outlook: Outlook, work: Work, findings: Findings) -> tuple[Snapshot, Mask]:
    forecast, sold = outlook.forecast, outlook.sold
    mean, corrected = forecast.mean.round(DECIMALS), forecast.corrected.round(DECIMALS)
    snapshot = Snapshot(forecast.calendar, sold.items, sold.branches, sold.categories, mean, corrected, corrected)
    if work.last is not None and work.last.calendar.period != snapshot.calendar.period:
        work.overrides.name_period(work.last.calendar.period)
    result = work.standing(snapshot)
    report_overrides(result, work.overrides, findings)
    return replace(snapshot, plan=result.quantities), result.entry >= 0


def _next_record(work: Work, outlook: Outlook, snapshot: Snapshot, findings: Findings) -> Record:
    shown = plan_table(outlook, snapshot, notes_for(snapshot.keys, work.notes))
    waiting = waiting_notes(work.notes, snapshot, findings)
    workbook = str(uuid.uuid4()) if work.record is None else work.record.workbook
    most_sold = np.fmax.reduce(outlook.sold.quantity, axis=1, initial=0).round(DECIMALS)
    record = Record(workbook, snapshot, shown, waiting, most_sold=most_sold)
    if work.record is None:
        return record
    # What branch files have sent is remembered for as long as they can be merged without --late.
    same_cycle = work.record.snapshot.cycle >= snapshot.cycle
    return replace(record, merged=work.record.merged if same_cycle else standing_branch_notes(work.record, work.notes))
