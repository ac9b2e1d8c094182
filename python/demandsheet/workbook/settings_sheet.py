"""The Settings sheet: reading it, and writing the flags into it so that the next refresh gives the same numbers."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.options import Option
from demandsheet.core.periods import PERIODS
from demandsheet.core.settings import Settings
from demandsheet.io.grid import CellError, cell_text
from demandsheet.models.registry import check_model
from demandsheet.workbook.book import Book, Cell, Entry
from demandsheet.workbook.formulas import address
from demandsheet.workbook.sheet_cells import SheetCells

SHEET = "Settings"
RECORD_FACTS = 30  # rows at the top of Record, among which its period stands
_NOT_READ = Topic("setting_not_read", "{label} is never read from a workbook.", "Ignored. Give it as {flag}.", SHEET)
_PASSED = "As of on Settings says {day}, which has passed."
_AS_OF_CLEARED = Topic(
    "as_of_cleared", _PASSED, "It was cleared, so that the new sales count. To keep it, give --as-of.", SHEET
)
_AS_OF_PASSED = Topic(
    "as_of_passed",
    _PASSED,
    "Sales after that day do not count. Clear the cell to plan as of today.",
    SHEET,
    warning=True,
)


def workbook_options() -> list[Option]:
    return [option for option in Settings.declared().values() if option.in_workbook]


def unlisted_options(book: Book) -> list[Option]:
    """Those that have no row on the sheet."""
    listed = {_name(label) for label, _ in _value_cells(book, SheetCells.of(book, SHEET))}
    return [option for option in workbook_options() if option.name not in listed]


def book_settings(book: Book, given: Mapping[str, Any], findings: Findings | None = None) -> Settings:
    """The workbook's settings, with `given` laid over them.

    A blank Period is that of the last plan, so that more history does not change it.
    """
    settings, flags = Settings(), Settings().updated(given)
    flagged = _flagged(given)
    cells = SheetCells.of(book, SHEET)
    seen: dict[str, Any] = {}
    for label, cell in _value_cells(book, cells):
        value, place = cells.value(cell), Place(book.name, SHEET, address(cell))
        option = Settings.declared().get(_name(label))
        if value is None or _name(label) in flagged:
            continue
        if option and not option.in_workbook:
            if findings is not None:
                findings.note(_NOT_READ, cell=place.cell, label=label, flag=option.flag)
            continue
        if isinstance(value, CellError):
            raise InputError(f"{label} holds {value}. Type its value.", place)
        settings = settings.updated({label: value}, place)
        if seen.setdefault(_name(label), getattr(settings, _name(label))) != getattr(settings, _name(label)):
            raise InputError(f"{label} is given twice, with different values. Delete one row.", place)
        if _name(label) == "model":
            check_model(settings.model, place)
    settings = replace(settings, **{name: getattr(flags, name) for name in flagged})
    check_model(settings.model)
    if settings.period is None:
        settings = replace(settings, period=_last_period(book))
    return settings


def without_stale_dates(settings: Settings, given: Mapping[str, Any], new_sales: bool, findings: Findings) -> Settings:
    """As of and Last period describe the sales that they were given with. Kept, they would misplace newer ones."""
    flagged = _flagged(given)
    if new_sales and "last_period" not in flagged:
        settings = replace(settings, last_period=None)
    if "as_of" in flagged or settings.today >= Settings().today:
        return settings
    findings.note(_AS_OF_CLEARED if new_sales else _AS_OF_PASSED, day=settings.as_of)
    return replace(settings, as_of=None) if new_sales else settings


def settings_entries(book: Book, settings: Settings) -> dict[Cell, Entry]:
    """The cells to write so that the sheet says `settings`."""
    cells = SheetCells.of(book, SHEET)
    rows = {_name(label): cell for label, cell in _value_cells(book, cells)}
    entries = {}
    for option in workbook_options():  # `upgrade` has given each its row
        wanted, cell = getattr(settings, option.name), rows[option.name]
        said = _parsed(option, cells.value(cell))
        if wanted != (said or _last_period(book) if option.name == "period" else said):
            entries[cell] = Entry(_as_typed(wanted))
    return entries


def _last_period(book: Book) -> str | None:
    record = book.read("Record")
    facts = record.take(slice(RECORD_FACTS), slice(2)).texts() if record is not None and record.width > 1 else ()
    return next((value for entry, value in facts if entry == "period" and value in PERIODS), None)


def _as_typed(value: object) -> object:
    """A date as text, which reads the same whatever the cell's format."""
    if isinstance(value, datetime.date):
        return value.isoformat()
    return ", ".join(value) if isinstance(value, tuple) else value


def _parsed(option: Option, value: object) -> object:
    try:
        return option.default if value is None else option.parse(value)
    except ValueError:
        return ValueError


def _flagged(given: Mapping[str, Any]) -> set[str]:
    return {_name(label) for label, value in given.items() if value is not None}


def _name(label: str) -> str:
    return "_".join(label.lower().replace("-", " ").split())


def _value_cells(book: Book, cells: SheetCells) -> list[tuple[str, Cell]]:
    """Each setting's label and the cell of its value."""
    labels, values = cells.column("setting"), cells.column("value")
    if labels is None or values is None:
        raise InputError(
            "Row 1 must hold the headings Setting and Value. Put them back.", Place(book.name, SHEET, "A1")
        )
    named = ((cell_text(cells.value(Cell(row, labels))), Cell(row, values)) for row in range(1, cells.extent.rows))
    return [(label, cell) for label, cell in named if label]
