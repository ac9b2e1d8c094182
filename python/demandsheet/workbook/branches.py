"""Splitting a workbook into one file per branch, and merging those files back. Head office's may be open in Excel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from demandsheet.data.errors import InputError, Place
from demandsheet.data.files import SheetFile
from demandsheet.data.findings import Findings, some
from demandsheet.data.progress import report
from demandsheet.planning.branches.merge import Returned, read_returned
from demandsheet.planning.branches.split import Branch, branch_plan, branches_of
from demandsheet.planning.cycle.record import Record, read_record
from demandsheet.planning.overrides.work import Sheets, holds_work
from demandsheet.planning.plan import Plan, make_plan
from demandsheet.workbook.book import Book
from demandsheet.workbook.dashboard.drawing import draw_dashboard
from demandsheet.workbook.file import TEMPLATE
from demandsheet.workbook.file_names import file_stems
from demandsheet.workbook.refresh import checks_table, refresh_book
from demandsheet.workbook.saving import check_writable, editing
from demandsheet.workbook.settings_sheet import book_settings
from demandsheet.workbook.sheets import SERIES, VIEW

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
    for path in paths:
        _check_replaceable(path, book, force)
    folder.mkdir(parents=True, exist_ok=True)
    for done, (branch, path) in enumerate(zip(branches, paths, strict=True)):
        report("Writing the branch files", done / len(paths))
        _write_branch(plan, branch, path)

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
    for done, path in enumerate(files):
        report("Reading the branch files", done / len(files))
        try:
            file = read_returned(_sheets_of(path), path.name, office, settings, findings, late)
            returned.append(replace(file, overrule=overrule))
        except InputError as fault:
            refused.append(InputError(fault.problem, replace(fault.place, source=str(path))))
        except OSError as fault:
            refused.append(InputError(f"It cannot be opened: {fault.strerror}. Check its name.", Place(str(path))))
    returned = _without_rivals(returned, refused)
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


def _sheets_of(path: Path) -> Sheets:
    file = SheetFile(path)
    return lambda sheet: file.grid(sheet) if file.find(sheet) else None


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


def _check_replaceable(path: Path, book: Book, force: bool) -> None:
    if not path.exists():
        return
    if book.path is not None and book.path.exists() and path.samefile(book.path):
        raise InputError("A branch's file would replace the workbook itself. Choose another folder.", Place(str(path)))
    check_writable(path)
    if not (force or _is_untouched_branch_file(path)):
        raise InputError(
            "This file holds a branch's changes, or is no branch file, and would be replaced."
            " Choose another folder, or add --force.",
            Place(str(path)),
        )


def _is_untouched_branch_file(path: Path) -> bool:
    try:
        sheets = _sheets_of(path)
        record = read_record(sheets("Record"))
    except InputError:
        return False
    return record is not None and bool(record.issue) and not holds_work(sheets)


def _write_branch(plan: Plan, branch: Branch, path: Path) -> None:
    """From the template, never from a copy of head office's file: what is not put in cannot leak."""
    findings = Findings()
    part = branch_plan(plan, branch, findings)
    series, view = draw_dashboard(part, findings)
    tables = part.tables | {"Checks": checks_table(findings), SERIES: series, VIEW: view.frame}
    with editing(path, TEMPLATE) as book:
        for sheet, table in tables.items():  # the template has nobody's cells to write around
            book.fill(sheet, table, book.extent(sheet), part.marks(sheet))
        book.put(VIEW, view.formulas)
        book.show_only(*BRANCH_SHEETS)


def _without_rivals(returned: list[Returned], refused: list[InputError]) -> list[Returned]:
    """Of files for one branch that say different things, none is merged: the order given should not decide."""
    by_branch: dict[str, list[Returned]] = {}
    for file in returned:
        by_branch.setdefault(file.record.branch, []).append(file)
    kept = []
    for branch, files in by_branch.items():
        if all(file.cells.equals(files[0].cells) and file.notes.equals(files[0].notes) for file in files):
            kept.append(files[0])
        else:
            problem = f"These files of branch {branch} differ. Merge only the one that counts."
            refused.append(InputError(problem, Place(some(file.name for file in files))))
    return kept
