"""`plan`, `refresh` and `template`: making a planning workbook, and keeping it up to date."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from demandsheet.api.keywords import showing_settings
from demandsheet.api.warning import warning_of_findings
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import PLANNING
from demandsheet.ingest import sample as made_up
from demandsheet.ingest.opening import Source
from demandsheet.io.atomic import check_folder
from demandsheet.io.output import check_output, is_input
from demandsheet.planning.plan import Plan
from demandsheet.workbook.file import TEMPLATE, FileBook
from demandsheet.workbook.preview import preview
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.replacing import work_in
from demandsheet.workbook.saving import editing, revising

Target = str | os.PathLike[str]

MADE_UP = Topic("made_up", "All figures in this workbook are made up.", "Replace them with your own.", "Sales")


@showing_settings(*PLANNING)
@warning_of_findings
def plan(
    sales: Source,
    output: Target | None = None,
    *,
    items: Source | None = None,
    orders: Source | None = None,
    events: Source | None = None,
    drivers: Source | None = None,
    force: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> Plan:
    """Plan from exports, and write the workbook to `output` if that is given.

    Each export is a DataFrame or the path of a file, and fills the sheet of its name. The result's `tables` holds each
    sheet's rows by its name, with quantities in the units of the sales. `force` allows replacing someone's work, of
    which a backup is kept.

    >>> import pandas as pd
    >>> sales = pd.DataFrame({"Item": "A", "Date": pd.date_range("2024-01-01", periods=12, freq="MS"), "Quantity": 100})
    >>> plan(sales, horizon=2, model="naive", as_of="2025-01-01").tables["Forecast"][["Item", "Date", "Plan"]]
      Item       Date   Plan
    0    A 2025-01-01  100.0
    1    A 2025-02-01  100.0
    """
    findings = Findings() if findings is None else findings
    exports = {"Sales": sales, "Items": items, "Orders": orders, "Events": events, "Drivers": drivers}
    if output is None:
        return refresh_book(FileBook.from_template(), settings, findings, exports)
    with _new_workbook(output, tuple(exports.values()), force, findings) as book:
        return refresh_book(book, settings, findings, exports)


@showing_settings(*PLANNING)
@warning_of_findings
def refresh(
    workbook: Target,
    *,
    sales: Source | None = None,
    items: Source | None = None,
    orders: Source | None = None,
    events: Source | None = None,
    drivers: Source | None = None,
    replace: bool = False,
    dry_run: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> Plan:
    """Recompute a workbook in place, with newer exports if given. Settings given here are written to it.

    The exports and the result are as for `plan`. `replace` takes sales that remove much, or look cut off. A `dry_run`
    prints what would change, and writes nothing. After an `InputError` the file is as it was.
    """
    findings = Findings() if findings is None else findings
    exports = {"Sales": sales, "Items": items, "Orders": orders, "Events": events, "Drivers": drivers}
    with revising(Path(workbook), findings, dry_run) as book:
        result = refresh_book(book, settings, findings, exports, replacing=replace)
        if dry_run:
            print(preview(book, result))
        return result


def template(
    output: Target, *, sample: bool = False, force: bool = False, findings: Findings | None = None
) -> Plan | None:
    """Write an empty planning workbook, or with `sample` one that is planned from made-up data."""
    with _new_workbook(output, (), force, Findings() if findings is None else findings) as book:
        return fill_with_sample(book) if sample else None


def fill_with_sample(book: FileBook) -> Plan:
    findings = Findings()
    findings.note(MADE_UP)
    exports = {"Sales": made_up.sales(), "Items": made_up.items(), "Orders": made_up.orders()}
    return refresh_book(book, {}, findings, exports | {"Events": made_up.events(), "Budget": made_up.budget()})


def _new_workbook(
    output: Target, inputs: tuple[object, ...], force: bool, findings: Findings
) -> AbstractContextManager[FileBook]:
    path = Path(output)
    check_output(path, inputs, force, endings=(".xlsx",))
    check_folder(path)
    work = work_in(path) if path.is_file() and path.stat().st_size else ""
    if work and not force:
        raise InputError(
            f"This file holds {work}, which would be lost. To update a planning workbook, use demandsheet refresh; "
            "else choose another name, or add --force.",
            Place(str(path)),
        )
    return editing(path, TEMPLATE, keep=findings if work or is_input(path, inputs) else None)
