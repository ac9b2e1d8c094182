"""`plan`, `refresh` and `template`: making a planning workbook, and keeping it up to date."""

import os
from pathlib import Path
from typing import Any

from demandsheet.data import sample as made_up
from demandsheet.data.errors import InputError, Place
from demandsheet.data.files import Source
from demandsheet.data.findings import Findings
from demandsheet.data.output import check_output
from demandsheet.planning.plan import Plan
from demandsheet.workbook.file import TEMPLATE, FileBook
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.replacing import work_in
from demandsheet.workbook.saving import editing

Target = str | os.PathLike[str]


def plan(
    sales: Source,
    output: Target | None = None,
    *,
    items: Source | None = None,
    orders: Source | None = None,
    events: Source | None = None,
    force: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> Plan:
    """Plan from exports, and write the workbook to `output` if that is given.

    The result's `tables` holds each sheet's rows by its name. `force` allows replacing someone's work.
    """
    findings = Findings() if findings is None else findings
    if output is None:
        return refresh_book(FileBook.from_template(), settings, findings, sales, items, orders, events)
    path = _new_workbook(output, (sales, items, orders, events), force)
    with editing(path, TEMPLATE) as book:
        return refresh_book(book, settings, findings, sales, items, orders, events)


def refresh(
    workbook: Target,
    *,
    sales: Source | None = None,
    items: Source | None = None,
    orders: Source | None = None,
    events: Source | None = None,
    replace: bool = False,
    findings: Findings | None = None,
    **settings: Any,
) -> Plan:
    """Recompute a workbook in place, with newer exports if given. Settings given here are written to it."""
    with editing(Path(workbook)) as book:
        findings = Findings() if findings is None else findings
        return refresh_book(book, settings, findings, sales, items, orders, events, replacing=replace)


def template(output: Target, *, sample: bool = False, force: bool = False) -> Plan | None:
    """Write an empty planning workbook, or with `sample` one that is planned from made-up data."""
    with editing(_new_workbook(output, (), force), TEMPLATE) as book:
        return fill_with_sample(book) if sample else None


def fill_with_sample(book: FileBook) -> Plan:
    findings = Findings()
    findings.add("All figures in this workbook are made up.", "Replace them with your own.", sheet="Sales")
    exports = made_up.sales(), made_up.items(), made_up.orders(), made_up.events()
    return refresh_book(book, {}, findings, *exports, budget=made_up.budget())


def _new_workbook(output: Target, inputs: tuple[object, ...], force: bool) -> Path:
    path = Path(output)
    check_output(path, inputs, force, endings=(".xlsx",))
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.", Place(str(path)))
    if not force and path.is_file() and path.stat().st_size and (work := work_in(path)):
        raise InputError(
            f"This file holds {work}, which would be lost. To update a planning workbook, use demandsheet refresh; "
            "else choose another name, or add --force.",
            Place(str(path)),
        )
    return path
