"""Splitting a workbook into one file per branch, and merging those files back. Head office's may be open in Excel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.planning.branches.returned import Returned, issued_record, read_returned
from demandsheet.planning.branches.split import Branch, branch_plan, branches_of
from demandsheet.planning.cycle.record import Record, read_record, record_table
from demandsheet.planning.plan import Plan, make_plan
from demandsheet.workbook.book import Book
from demandsheet.workbook.dashboard.drawing import draw_dashboard
from demandsheet.workbook.file import TEMPLATE
from demandsheet.workbook.file_names import file_stems
from demandsheet.workbook.refresh import checks_table, refresh_book
from demandsheet.workbook.returned import ReturnedFile
from demandsheet.workbook.saving import check_writable, editing
from demandsheet.workbook.seals import asides_of, seals_for
from demandsheet.workbook.settings_sheet import book_settings
from demandsheet.workbook.sheets import SERIES, SHEETS, VIEW

BRANCH_SHEETS = ("Plan", "Dashboard", "Backorders", "Forecast", "Summary", "Items", "Checks", "Overrides")


@dataclass(frozen=True)
class Merged:
    plan: Plan
    refused: list[InputError]  # one for each file that was left out

    @property
    def summary(self) -> str:
        return "\n".join([*(f"Merged {receipt}" for receipt in self.plan.receipts), *map(_refusal, self.refused)])


def split_book(
    book: Book, folder: Path, findings: Findings, force: bool = False, given: Mapping[str, Any] | None = None
) -> list[Path]:
    """Write one workbook per branch into `folder`. The settings in `given` win over those of `book`, which stays."""
    settings, written = book_settings(book, given or {}), _office_record(book)
    if not (written.snapshot.branches != "").any():
        raise InputError(
            "This plan has no branches. Head a column of Sales with Branch, or name it on Settings, and refresh.",
            Place(book.name),
        )
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Give a folder for the branch files.", Place(str(folder)))
    # The findings are on Checks already, and these sheets are long to read and give a branch nothing.
    plan = make_plan(lambda sheet: None if sheet in ("Archive", "Forecast") else book.read(sheet), settings, Findings())
    _check_fresh(plan, written, book, findings)

    branches = branches_of(plan)
    paths = [folder / f"{stem}.xlsx" for stem in file_stems([branch.name for branch in branches])]
    worked_in = [_check_replaceable(path, book, force) for path in paths]
    folder.mkdir(parents=True, exist_ok=True)
    for done, (branch, path) in enumerate(zip(branches, paths, strict=True)):
        report("Writing the branch files", done / len(paths))
        _write_branch(plan, branch, path, findings if worked_in[done] else None)

    renamed = [
        f"{each.name!r} in {path.name}" for each, path in zip(branches, paths, strict=True) if each.name != path.stem
    ]
    if renamed:
        findings.add(f"Some branch names do not make file names. Find {some(renamed)}.", "", warning=True)
    if left_out := len(plan.quantities) - sum(len(branch.rows) for branch in branches):
        findings.add(f"Rows of the plan have no branch ({left_out:,}).", "They are in no file.", warning=True)
    return paths


def merge_book(
    book: Book, files: Sequence[Path], findings: Findings, late: bool = False, overrule: bool = False
) -> Merged:
    """Merge and refresh. One refused file does not stop the others; with none left, `book` is not changed."""
    settings, office = book_settings(book, {}), _office_record(book)
    returned: list[Returned] = []
    refused: list[InputError] = []
    # Of two numbers for one cell the first stands, and the order given should not decide which that is.
    for done, path in enumerate(sorted(files, key=lambda path: (path.name, path))):
        report("Reading the branch files", done / len(files))
        try:
            returned.append(replace(_read(path, office, settings, findings, late), overrule=overrule))
        except InputError as fault:
            refused.append(InputError(fault.problem, replace(fault.place, source=str(path))))
        except OSError as fault:
            refused.append(InputError(f"It cannot be opened: {fault.strerror}. Check its name.", Place(str(path))))
    if not returned:
        others = "".join(f"\n{_refusal(fault)}" for fault in refused[1:])
        if refused:
            raise InputError(refused[0].problem + others, refused[0].place)
        raise InputError("There is nothing to merge. Give the files that the branches sent back.")
    for refusal in map(_refusal, refused):
        findings.add(refusal, "", sheet="Overrides")
    return Merged(refresh_book(book, {}, findings, returned=returned), refused)


def _refusal(fault: InputError) -> str:
    return f"Not merged: {fault}"


def _read(path: Path, office: Record, settings: Settings, findings: Findings, late: bool) -> Returned:
    file = ReturnedFile(path)
    record = issued_record(file.read, path.name, office, late)
    if file.binary:
        action = "Look for them in the file, or save it as .xlsx and merge it again."
        findings.add(f"{path.name} is in a format whose comments and % signs cannot be read.", action, warning=True)
    return read_returned(file.read, path.name, record, settings, findings, asides_of(file, record))


def _office_record(book: Book) -> Record:
    if (record := read_record(book.read("Record"))) is None:
        raise InputError("This workbook has no plan yet. Refresh it first.", Place(book.name))
    record.refuse_branch_file(Place(book.name))
    return record


def _check_fresh(plan: Plan, written: Record, book: Book, findings: Findings) -> None:
    now, then = plan.record.snapshot, written.snapshot
    if (now.cycle, now.calendar.period) != (then.cycle, then.calendar.period):
        raise InputError(
            "The sales or the settings have begun a new cycle since the last refresh. Refresh, then split.",
            Place(book.name),
        )
    if now.plan.shape != then.plan.shape or not np.allclose(now.plan, then.plan, rtol=1e-5):
        findings.add(
            "The workbook has changed since its last refresh.",
            "The branch files have the new numbers. Refresh to see them here too.",
            warning=True,
        )


def _check_replaceable(path: Path, book: Book, force: bool) -> bool:
    """Whether it holds someone's work, which only `force` allows."""
    if not path.exists():
        return False
    if book.path is not None and book.path.exists() and path.samefile(book.path):
        raise InputError("A branch's file would replace the workbook itself. Choose another folder.", Place(str(path)))
    check_writable(path)
    if (worked_in := not _is_untouched_branch_file(path)) and not force:
        raise InputError(
            "This file holds a branch's changes, or is no branch file, and would be replaced."
            " Choose another folder, or add --force.",
            Place(str(path)),
        )
    return worked_in


def _is_untouched_branch_file(path: Path) -> bool:
    findings = Findings()
    try:
        file = ReturnedFile(path)
        if (record := read_record(file.read("Record"))) is None or not record.issue:
            return False
        if not (record.seals or file.as_written):  # format 1, where not every change can be found
            return False
        sent = read_returned(file.read, path.name, record, Settings(), findings, asides_of(file, record))
    except InputError:
        return False
    changed = len(sent.cells) or len(sent.taken_back) or len(sent.notes) or any(found.warning for found in findings)
    return not changed and set(file.names) <= set(SHEETS)


def _write_branch(plan: Plan, branch: Branch, path: Path, keep: Findings | None) -> None:
    """From the template, never from a copy of head office's file: what is not put in cannot leak."""
    findings = Findings()
    part = branch_plan(plan, branch, findings)
    series, view = draw_dashboard(part, findings)
    tables = part.tables | {"Checks": checks_table(findings), SERIES: series, VIEW: view.frame}
    with editing(path, TEMPLATE, keep=keep) as book:
        tables["Record"] = record_table(replace(part.record, seals=seals_for(tables, book)))
        for sheet, table in tables.items():  # the template has nobody's cells to write around
            book.fill(sheet, table, book.extent(sheet), part.marks(sheet))
        book.put(VIEW, view.formulas)
        book.show_only(*BRANCH_SHEETS)
