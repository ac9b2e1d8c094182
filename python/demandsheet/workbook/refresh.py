"""Refreshing a workbook: the one use case behind the Refresh button and the commands `plan` and `refresh`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.data.errors import InputError
from demandsheet.data.files import Source
from demandsheet.data.findings import Findings
from demandsheet.data.grid import Grid
from demandsheet.data.progress import report
from demandsheet.data.settings import Settings
from demandsheet.data.wording import counted
from demandsheet.planning.branches.merge import Returned
from demandsheet.planning.cycle.record import check_format
from demandsheet.planning.plan import Plan, make_plan
from demandsheet.workbook.book import Book
from demandsheet.workbook.dashboard import curves, headlines
from demandsheet.workbook.dashboard.view import View
from demandsheet.workbook.exports import take_sales, take_table
from demandsheet.workbook.kept import Filling
from demandsheet.workbook.retired import keep_retired
from demandsheet.workbook.settings_sheet import book_settings, settings_entries
from demandsheet.workbook.sheets import DASHBOARD, SERIES, VIEW
from demandsheet.workbook.tables import arrange, check_sheets


def refresh_book(
    book: Book,
    given: Mapping[str, Any],
    findings: Findings,
    sales: Source | None = None,
    items: Source | None = None,
    orders: Source | None = None,
    events: Source | None = None,
    returned: Sequence[Returned] = (),
    budget: Source | None = None,
) -> Plan:
    """Recompute the workbook from its sheets, the newer exports, and the `returned` branch files.

    The settings in `given` win over the Settings sheet, and are written to it.
    """
    report("Reading")
    check_format(book.read("Record"))  # first, since a newer workbook may have other sheets and settings
    check_sheets(book)
    settings = book_settings(book, given, findings)
    exports = {"Items": items, "Orders": orders, "Events": events, "Budget": budget}
    taken = [take_table(book, name, file, settings, findings) for name, file in exports.items() if file is not None]
    if sales is not None:
        taken.append(take_sales(book, sales, settings, findings))
    inputs = [export.filling for export in taken]
    grids = {filling.sheet: Grid.from_frame(filling.frame, book.name, filling.sheet) for filling in inputs}
    try:
        plan = make_plan(lambda sheet: grids.get(sheet) or book.read(sheet), settings, findings, returned)
    except InputError as fault:
        place = next(filter(None, (export.in_export(fault.place) for export in taken)), None)
        if place is None:
            raise
        raise InputError(fault.problem, place) from None
    write_plan(book, plan, settings, findings, inputs)
    return plan


def write_plan(book: Book, plan: Plan, settings: Settings, findings: Findings, inputs: Sequence[Filling] = ()) -> None:
    """Write the plan's tables, Checks and the Dashboard. Whatever can stop this does so before the first write."""
    report("Laying out the sheets")
    figures = headlines.item_figures(plan)
    series = curves.series_table(plan, figures, findings)
    view = View()
    headlines.show_headlines(view, plan, figures)
    headlines.show_lists(view, figures)
    curves.show_totals(view, plan)
    curves.show_matrix(view, plan.portfolio.table, settings)
    curves.show_picked(view, series, curves.Window.of(plan), curves.picked_text(book.read(DASHBOARD)))
    changed_settings = settings_entries(book, settings)
    keep_retired(book.path, plan, findings)
    further = {
        "Concentration": plan.portfolio.top_shares,
        "Recurring": plan.portfolio.recurring,
        "Checks": checks_table(findings),
        SERIES: series,
        VIEW: view.frame,
    }
    labels = plan.tables["Plan"].shape[1] - plan.overridden.shape[1]
    marks = {"Plan": np.pad(plan.overridden, ((0, 0), (labels, 0)))}
    for filling in arrange(book, inputs, [*plan.fills(book.atomic), *further.items()], marks):
        filling.write(book)
    book.put(VIEW, view.formulas)
    book.put("Settings", changed_settings)


def checks_table(findings: Findings) -> pd.DataFrame:
    """What needs a look comes first."""
    found = sorted(findings, key=lambda each: not each.warning)
    rows = [(each.sheet, each.cell, each.finding, each.action, "yes" if each.warning else "") for each in found]
    return pd.DataFrame(rows, columns=["Sheet", "Cell", "Finding", "Action", "Needs a look"], dtype="str")


def summarise(plan: Plan) -> str:
    """What a refresh came to, in a sentence or two."""
    sold, ahead = plan.outlook.sold, plan.outlook.forecast.calendar
    words = (
        f"Planned {headlines.scope(sold)} for {counted(ahead.length, ahead.period)} from {ahead.start}: "
        f"{plan.quantities.sum():,.0f} units."
    )
    if overridden := int(plan.overridden.sum()):
        words += f" Overrides decide {counted(overridden, 'cell')}."
    if short := int(plan.backorders.table["Flag"].isin(headlines.SHORTAGES).sum()):
        words += f" Short or at risk: {short:,}."
    return words
