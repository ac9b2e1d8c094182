"""Splitting a workbook into one file per branch, and merging those files back. Head office's may be open in Excel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.branches.split import Branch, branch_plan, branches_of
from demandsheet.planning.columns import FURTHER_KEYS, shown_groups
from demandsheet.planning.cycle.record import Record
from demandsheet.planning.plan import Plan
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
from demandsheet.workbook.state.branch_file import issued_record, read_returned
from demandsheet.workbook.state.overrides import HEADINGS
from demandsheet.workbook.state.plan import plan_afresh
from demandsheet.workbook.state.record import office_record, read_record, record_table

BRANCH_SHEETS = ("Plan", "Dashboard", "Backorders", "Forecast", "Summary", "Items", "Checks", "Overrides")
RENAMED = Topic("branch_files_renamed", "Some branch names do not make file names. Find {files:some}.", warning=True)
NO_BRANCH = Topic("no_branch", "Rows of the plan have no branch ({count:,}).", "They are in no file.", warning=True)
REFUSED = Topic("not_merged", "Not merged: {fault}", sheet="Overrides")
BINARY = Topic(
    "binary_branch_file",
    "{file} is in a format whose comments and % signs cannot be read.",
    "Look for them in the file, or save it as .xlsx and merge it again.",
    warning=True,
)
CHANGED = Topic(
    "split_newer",
    "The workbook has changed since its last refresh.",
    "The branch files have the new numbers. Refresh to see them here too.",
    warning=True,
)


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
    if not written.snapshot.index.has("Branch"):
        raise InputError(
            "This plan has no branches. Head a column of Sales with Branch, or name it on Settings, and refresh.",
            Place(book.name),
        )
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Give a folder for the branch files.", Place(str(folder)))
    plan = plan_afresh(book, settings, Findings())  # the findings are on Checks already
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
        findings.note(RENAMED, files=renamed)
    if left_out := len(plan.quantities) - sum(len(branch.rows) for branch in branches):
        findings.note(NO_BRANCH, count=left_out)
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
    for refusal in refused:
        findings.note(REFUSED, fault=refusal)
    return Merged(refresh_book(book, {}, findings, returned=returned), refused)


def _refusal(fault: InputError) -> str:
    return REFUSED.finding.format(fault=fault)


def _read(path: Path, office: Record, settings: Settings, findings: Findings, late: bool) -> Returned:
    file = ReturnedFile(path)
    record = issued_record(file.read, path.name, office, late)
    if file.binary:
        findings.note(BINARY, file=path.name)
    return read_returned(file.read, path.name, record, settings, findings, asides_of(file, record))


def _office_record(book: Book) -> Record:
    return office_record(read_record(book.read("Record")), Place(book.name))


def _check_fresh(plan: Plan, written: Record, book: Book, findings: Findings) -> None:
    now, then = plan.record.snapshot, written.snapshot
    if (now.cycle, now.calendar.period) != (then.cycle, then.calendar.period):
        raise InputError(
            "The sales or the settings have begun a new cycle since the last refresh. Refresh, then split.",
            Place(book.name),
        )
    if now.plan.shape != then.plan.shape or not np.allclose(now.plan, then.plan, rtol=1e-5):
        findings.note(CHANGED)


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
    index = part.record.snapshot.index
    if further := [*filter(index.has, FURTHER_KEYS), *(name for name in shown_groups(index) if name not in HEADINGS)]:
        tables["Overrides"] = pd.DataFrame(columns=[*HEADINGS, *further])
    with editing(path, TEMPLATE, keep=keep) as book:
        tables["Record"] = record_table(replace(part.record, seals=seals_for(tables, book)))
        for sheet, table in tables.items():  # the template has nobody's cells to write around
            book.fill(sheet, table, book.extent(sheet), part.marks(sheet))
        book.put(VIEW, view.formulas)
        book.show_only(*BRANCH_SHEETS)
