"""Refreshing a workbook: the one use case behind the Refresh button and the commands `plan` and `refresh`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.core.wording import counted
from demandsheet.ingest.opening import Source
from demandsheet.io.grid import Grid
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.plan import Plan
from demandsheet.workbook.archive_overflow import keep_overflow
from demandsheet.workbook.book import Book
from demandsheet.workbook.counts import Counts
from demandsheet.workbook.dashboard import curves, headlines
from demandsheet.workbook.dashboard.drawing import draw_dashboard
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.imports import take_table
from demandsheet.workbook.sales_import import take_sales
from demandsheet.workbook.settings_sheet import book_settings, settings_entries, without_stale_dates
from demandsheet.workbook.sheets import DASHBOARD, SERIES, VIEW
from demandsheet.workbook.staleness import old_sales, warn_of_old_sales
from demandsheet.workbook.state.plan import fills, plan_sheets
from demandsheet.workbook.state.record import check_format
from demandsheet.workbook.tables import Arrangement
from demandsheet.workbook.upgrade import check_sheets, upgrade
from demandsheet.workbook.user_columns import Filling


def refresh_book(
    book: Book,
    given: Mapping[str, Any],
    findings: Findings,
    exports: Mapping[str, Source | None] | None = None,
    returned: Sequence[Returned] = (),
    replacing: bool = False,
) -> Plan:
    """Recompute the workbook from its sheets, the newer `exports`, and the `returned` branch files.

    `exports` are by the name of the sheet that each fills: Sales, or one of `SPECS`. `replacing` takes sales that look
    faulty. The settings in `given` win over the Settings sheet, and are written to it.
    """
    report("Reading")
    files = {sheet: file for sheet, file in (exports or {}).items() if file is not None}
    sales = files.pop("Sales", None)
    callers_draft = isinstance(book, Draft)  # which is the caller's to commit
    book = book if isinstance(book, Draft) else Draft(book)
    check_format(book.read("Record"))  # first, since a newer workbook may have other sheets and settings
    check_sheets(book)
    settings = without_stale_dates(book_settings(book, given, findings), given, sales is not None, findings)
    upgrade(book, settings, findings)
    taken = [take_table(book, name, file, settings, findings) for name, file in files.items()]
    records = None
    if sales is not None:
        export, records = take_sales(book, sales, settings, findings, replacing)
        taken.append(export)
    inputs, counts = [export.filling for export in taken], Counts(book, taken, settings)
    grids = {filling.sheet: _as_on_sheet(book, filling) for filling in inputs} | {"Items": counts.grid}
    unread = {"Forecast"} if book.is_as_refreshed else set()  # it is only read for what was typed on it

    def read(sheet: str) -> Grid | None:
        return None if sheet in unread else grids.get(sheet) or book.read(sheet)

    try:
        plan = plan_sheets(read, settings, findings, returned, records)
    except InputError as fault:
        place = next(filter(None, (export.in_export(fault.place) for export in taken)), None)
        if place is None:
            raise
        raise InputError(fault.problem, place) from None
    warn_of_old_sales(plan, findings)
    write_plan(book, plan, settings, findings, counts.fillings(plan.outlook.sold))
    if not callers_draft:
        book.commit()
    return plan


def _as_on_sheet(book: Book, filling: Filling) -> Grid:
    """Events stay in their rows, so the formats that tell a typed 3 from 300% are still the sheet's."""
    old = book.read(filling.sheet) if filling.sheet == "Events" else None
    return replace(filling.grid, source=book.name, percent_formats=old.percent_formats if old else None)


def write_plan(book: Draft, plan: Plan, settings: Settings, findings: Findings, inputs: Sequence[Filling] = ()) -> None:
    """Write the plan's tables, Checks and the Dashboard. Whatever can stop this does so before the first write."""
    report("Laying out the sheets")
    series, view = draw_dashboard(plan, findings, curves.picked_text(book.read(DASHBOARD)))
    changed_settings = settings_entries(book, settings)
    keep_overflow(book.path, plan, findings, book.dry_run)
    further = {
        "Concentration": plan.portfolio.top_shares,
        "Recurring": plan.portfolio.recurring,
        SERIES: series,
        VIEW: view.frame,
    }
    arrangement = Arrangement(book, inputs, findings)
    for sheet, frame in *fills(plan, book.atomic), *further.items():
        arrangement.add(sheet, frame, plan.marks(sheet))
    arrangement.add("Checks", checks_table(findings))  # last, since the others may add to it
    index = plan.outlook.sold.index
    arrangement.offer_columns([name for name in (*index.keys, *index.groups) if index.has(name)], settings)
    arrangement.write({VIEW: view.formulas, "Settings": changed_settings})


def checks_table(findings: Findings) -> pd.DataFrame:
    """What needs a look comes first."""
    found = sorted(findings, key=lambda each: not each.warning)
    rows = [(each.sheet, each.cell, each.finding, each.action, "yes" if each.warning else "") for each in found]
    return pd.DataFrame(rows, columns=["Sheet", "Cell", "Finding", "Action", "Needs a look"], dtype="str")


def summarise(plan: Plan) -> str:
    """What a refresh came to, in a sentence or two."""
    sold, ahead = plan.outlook.sold, plan.outlook.forecast.calendar
    words = (
        f"Planned {headlines.scope(sold.index)} for {counted(ahead.length, ahead.period)} from {ahead.start}: "
        f"{plan.quantities.sum():,.0f} units."
    )
    if overridden := int(plan.overridden.sum()):
        words += f" Overrides decide {counted(overridden, 'cell')}."
    if short := int(plan.backorders.table["Flag"].isin(headlines.SHORTAGES).sum()):
        words += f" Short or at risk: {short:,}."
    return f"{words} {old_sales(plan)}".rstrip()
