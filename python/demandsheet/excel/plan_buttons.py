"""The buttons for a planning workbook. Each runs the use case of the command of the same name."""

from pathlib import Path

from demandsheet.api.workbooks import template
from demandsheet.core.errors import InputError, Place
from demandsheet.excel.backup import with_way_back
from demandsheet.excel.book import LiveBook
from demandsheet.excel.click import Click
from demandsheet.workbook.backups import BACKUP
from demandsheet.workbook.branches import merge_book, split_book
from demandsheet.workbook.refresh import refresh_book, summarise
from demandsheet.workbook.sheets import DASHBOARD, SHEETS, Owner
from demandsheet.workbook.state.record import read_record


def new_plan(click: Click) -> str:
    path = click.new_file("Demand plan.xlsx")
    template(path)
    click.app.books.open(path).sheets["Sales"].activate()
    return f"Paste your sales history on this sheet, then press Refresh.\n\nThe workbook is {path}."


def refresh(click: Click) -> str:
    message = _refreshed(click)
    if click.book.book.sheets.active.name == "Sales":
        click.book.sheet("Dashboard").activate()
    return message


def backorders(click: Click) -> str:
    message = _refreshed(click)
    click.book.sheet("Backorders").activate()
    return message


def split(click: Click) -> str:
    folder = _branch_folder(_plan(click))
    files = split_book(click.book, folder, click.findings)
    return _with_warnings(click, f"Wrote {len(files):,} branch workbooks to {folder}.")


def merge(click: Click) -> str:
    """On macOS, where the add-in shows no file dialog, this takes the files in the folder that Split wrote."""
    book = _writable_plan(click)
    files = click.files or sorted(_branch_folder(book).glob("[!~.]*.xlsx"))
    if not files:
        raise InputError(
            "There are no workbooks here. Put the branches' files in it.", Place(str(_branch_folder(book)))
        )
    with with_way_back(click) as draft:
        merged = merge_book(draft, files, click.findings)
    return _with_warnings(click, merged.summary)


def _plan(click: Click) -> LiveBook:
    if not click.is_plan:
        raise InputError(
            "This is not a planning workbook. Start one with New plan, or use Forecast selection.",
            Place(click.book.name),
        )
    return click.book


def _writable_plan(click: Click) -> LiveBook:
    """A protected sheet stops the refresh before its first write, and not halfway."""
    book = _plan(click)
    for name, sheet in SHEETS.items():
        if sheet.owner is not Owner.USER and name != DASHBOARD and book.has(name):
            book.writable(name)
    return book


def _refreshed(click: Click) -> str:
    _writable_plan(click)
    with with_way_back(click) as draft:
        plan = refresh_book(draft, {}, click.findings)
    return _with_warnings(click, summarise(plan))


def _with_warnings(click: Click, summary: str) -> str:
    kept = (found.finding for found in click.findings if found.topic is BACKUP)
    return "\n\n".join([summary, *kept, click.warnings("on the Checks sheet")]).strip()


def _branch_folder(book: LiveBook) -> Path:
    if book.path is None:
        raise InputError("Save the workbook in a folder on this computer first.", Place(book.name))
    record = read_record(book.read("Record"))  # a folder per cycle, so that last cycle's files are never in the way
    return book.path.with_name(f"{book.path.stem} branches {record.snapshot.cycle if record else ''}".strip())
