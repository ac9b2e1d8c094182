"""From the sales, the input tables and people's work to all the tables of a plan. Nothing here knows of cells."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import Outlook, forecast_sales
from demandsheet.ingest.sales.reader import Sales
from demandsheet.ingest.tables import Table
from demandsheet.planning.backorders import Backorders, project_backorders
from demandsheet.planning.branches.merge import Receipt
from demandsheet.planning.branches.notes import standing_branch_notes
from demandsheet.planning.columns import with_groups_of, without_unused_keys
from demandsheet.planning.cycle.record import Record
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot
from demandsheet.planning.cycle.tracking import changes_table, tracking_table
from demandsheet.planning.finance.budget import share_budget
from demandsheet.planning.finance.summary import Months, summary_table
from demandsheet.planning.overrides.ledger import scopes_of
from demandsheet.planning.overrides.rules import report_overrides
from demandsheet.planning.overrides.work import Work
from demandsheet.planning.plan_tables import accuracy_table, period_table, place_notes, plan_table
from demandsheet.portfolio import Portfolio, place_items
from demandsheet.risk.records import StockRecords

NEW_CYCLE = Topic(
    "new_cycle", "A new cycle has begun, that of {now}.", "Archive has the forecast and the plan of {last}.", "Archive"
)
MOVED_BACK = Topic(
    "cycle_moved_back",
    "The plan's first period has moved back from {last} to {now}.",
    "If that is not meant, see whether Sales has lost its latest rows, or As of is set. Overrides are kept.",
    "Sales",
    warning=True,
)


@dataclass(frozen=True)
class PlanInputs:
    """All that a plan is made from, already read."""

    sales: Sales
    tables: Mapping[str, Table]  # by the names of their sheets
    work: Work
    archived: Sequence[Snapshot] = ()  # oldest first
    outcomes: StockRecords | None = None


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
    # These come of the workbook, and not of `make_plan`.
    replaced: pd.DataFrame | None = None  # the Plan table that this one takes the place of
    overflow: pd.DataFrame | None = None  # the Archive's oldest rows, to be saved elsewhere before it is written
    receipts: tuple[Receipt, ...] = ()

    @property
    def quantities(self) -> Floats:
        """Item × step, overrides included."""
        return self.record.snapshot.plan

    def marks(self, sheet: str) -> Mask | None:
        """The cells of that sheet's table that stand out."""
        labels = self.tables["Plan"].shape[1] - self.overridden.shape[1]
        return np.pad(self.overridden, ((0, 0), (labels, 0))) if sheet == "Plan" else None


def make_plan(inputs: PlanInputs, settings: Settings, findings: Findings) -> Plan:
    """Forecast, lay the overrides over that, and work out stock, money and the look back at earlier cycles."""
    given, work = inputs.tables, inputs.work
    outlook = forecast_sales(inputs.sales, settings, findings, given["Items"], given["Events"], given["Drivers"])
    report("Planning")
    snapshot, overridden = _overridden(outlook, work, inputs.tables.values(), findings)
    record = _next_record(work, outlook, snapshot, findings)
    sold, months = outlook.sold, Months.covering(outlook.sold.calendar, snapshot.calendar, settings.fiscal_start)
    backorders = project_backorders(outlook, snapshot.plan, given["Orders"], inputs.outcomes, settings, findings)
    portfolio = place_items(sold, outlook.items, settings, findings)
    price = outlook.items["Price"].to_numpy(float)
    budgeted = share_budget(snapshot, sold, price, given["Budget"], months, findings)
    earlier = [past for past in inputs.archived if past.calendar.start < snapshot.calendar.start]
    tables = {
        "Plan": without_unused_keys(record.shown),
        "Forecast": period_table(outlook, snapshot, settings.level),
        "Backorders": backorders.table,
        "Accuracy": accuracy_table(outlook),
        "Portfolio": portfolio.table,
        "Summary": summary_table(snapshot, sold, outlook.items, months, findings, budgeted),
        "Tracking": tracking_table(earlier, outlook),
        "Changes": changes_table(earlier[-1] if earlier else None, snapshot, sold, price),
    }
    if work.last is not None:
        _report_cycle(work.last, snapshot, findings)
    return Plan(tables, settings, outlook, record, overridden, backorders, portfolio)


def _report_cycle(last: Snapshot, current: Snapshot, findings: Findings) -> None:
    if current.cycle > last.cycle:
        findings.note(NEW_CYCLE, last=last.cycle, now=current.cycle)
    elif current.cycle < last.cycle and current.calendar.period == last.calendar.period:
        findings.note(MOVED_BACK, last=last.cycle, now=current.cycle)


def _overridden(outlook: Outlook, work: Work, tables: Iterable[Table], findings: Findings) -> tuple[Snapshot, Mask]:
    forecast, index = outlook.forecast, outlook.sold.index
    # So the Record remembers a group that has left the settings, for as long as anyone's rows name it.
    for scopes in scopes_of(work.overrides.entries), *(table.frame[list(table.spec.scope)] for table in tables):
        index = with_groups_of(scopes, index)
    mean, corrected = forecast.mean.round(DECIMALS), forecast.corrected.round(DECIMALS)
    snapshot = Snapshot(forecast.calendar, index, mean, corrected, corrected)
    if work.last is not None and work.last.calendar.period != snapshot.calendar.period:
        work.overrides.name_period(work.last.calendar.period)
    result = work.standing(snapshot)
    report_overrides(result, work.overrides, findings)
    return replace(snapshot, plan=result.quantities), result.entry >= 0


def _next_record(work: Work, outlook: Outlook, snapshot: Snapshot, findings: Findings) -> Record:
    notes, waiting = place_notes(work.notes, snapshot.index, findings)
    shown = plan_table(outlook, snapshot, notes)
    workbook = str(uuid.uuid4()) if work.record is None else work.record.workbook
    most_sold = np.fmax.reduce(outlook.sold.quantity, axis=1, initial=0).round(DECIMALS)
    record = Record(workbook, snapshot, shown, waiting, most_sold=most_sold)
    if work.record is None:
        return record
    # What branch files have sent is remembered for as long as they can be merged without --late.
    if work.record.snapshot.cycle >= snapshot.cycle:
        return replace(record, sent_numbers=work.record.sent_numbers, sent_notes=work.record.sent_notes)
    return replace(record, sent_notes=standing_branch_notes(work.record, work.notes))
