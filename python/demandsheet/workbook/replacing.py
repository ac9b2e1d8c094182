"""Whether a file may be written over."""

import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.io.output import WRITTEN_ON, check_output, is_input
from demandsheet.workbook.backups import keep_version
from demandsheet.workbook.sheets import SHEETS

UNREADABLE = "something that cannot be read"
FOREIGN = "a workbook that demandsheet did not make"


def work_in(path: Path) -> str:
    """What someone would lose if this file were replaced by a new planning workbook, in words; "" for nothing."""
    from demandsheet.workbook.file import FileBook  # here, since most commands write no workbook
    from demandsheet.workbook.fingerprints import first_edited
    from demandsheet.workbook.state.work import holds_work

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


def check_result_path(path: Path | None, inputs: Collection[object], force: bool, findings: Findings) -> None:
    """For a table or a report, which replaces an input or someone's plan only by `force`.

    Those, and any workbook that is no earlier result of ours, go to the backups first.
    """
    check_output(path, inputs, force)
    if path is None or not (path.is_file() and path.stat().st_size):
        return
    work = work_in(path) if path.suffix.lower() == ".xlsx" else ""
    if work not in ("", FOREIGN) and not force:
        problem = f"This file holds {work}, which would be lost. Choose another name, or add --force."
        raise InputError(problem, Place(str(path)))
    if is_input(path, inputs) or (work and not (work == FOREIGN and _is_as_we_wrote_it(path))):
        keep_version(path, findings)


def _is_as_we_wrote_it(path: Path) -> bool:
    """Our workbooks all carry one date, and a program that saves them puts its own."""
    with suppress(KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as parts:
        return f">{WRITTEN_ON.isoformat()}Z</dcterms:modified>".encode() in parts.read("docProps/core.xml")
    return False
