"""Whether a file may be written over."""

from collections.abc import Iterable
from pathlib import Path

from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import some
from demandsheet.data.output import ENDINGS, check_output
from demandsheet.workbook.sheets import SHEETS

UNREADABLE = "something that cannot be read"
FOREIGN = "a workbook that demandsheet did not make"


def work_in(path: Path) -> str:
    """What someone would lose if this file were replaced by a new planning workbook, in words; "" for nothing."""
    from demandsheet.planning.overrides.work import holds_work  # here, since most commands write no workbook
    from demandsheet.workbook.file import FileBook
    from demandsheet.workbook.tables import first_edited

    try:
        book = FileBook(path)
    except InputError:
        return UNREADABLE
    if not book.has("Record"):
        return FOREIGN
    if holds_work(book.read):
        return "overrides, typed cells, notes or past cycles"
    if own := [sheet for sheet in book.sheets if sheet not in SHEETS]:
        return f"sheets of someone's own ({some(own)})"
    edited = first_edited(book) or next(filter(book.comments, book.sheets), None)
    return f"someone's entries on the sheet {edited}" if edited else ""


def check_result_path(
    path: Path | None, inputs: Iterable[object], force: bool, endings: tuple[str, ...] = ENDINGS
) -> None:
    """For a table or a report, which may replace an earlier one but neither an input nor someone's plan."""
    check_output(path, inputs, force, endings)
    if force or path is None or path.suffix.lower() != ".xlsx" or not (path.is_file() and path.stat().st_size):
        return
    if (work := work_in(path)) not in ("", FOREIGN):
        problem = f"This file holds {work}, which would be lost. Choose another name, or add --force."
        raise InputError(problem, Place(str(path)))
