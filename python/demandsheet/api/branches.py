"""`demandsheet.split` and `demandsheet.merge`."""

import warnings
from collections.abc import Iterable
from pathlib import Path

from demandsheet.api.warning import PlanningWarning, warning_of_findings
from demandsheet.core.findings import Findings
from demandsheet.workbook.branches import Merged, merge_book, split_book
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.preview import preview
from demandsheet.workbook.saving import revising


@warning_of_findings
def split(
    workbook: str | Path,
    output: str | Path,
    *,
    branch_money: str | None = None,
    force: bool = False,
    findings: Findings | None = None,
) -> list[Path]:
    """Write one macro-free workbook per branch into the folder `output`, and return their paths.

    `branch_money` wins over the workbook's setting for these files: none, revenue or margin.
    """
    findings = Findings() if findings is None else findings
    return split_book(FileBook(Path(workbook)), Path(output), findings, force, {"branch_money": branch_money})


@warning_of_findings
def merge(
    workbook: str | Path,
    files: str | Path | Iterable[str | Path],
    *,
    late: bool = False,
    overrule: bool = False,
    dry_run: bool = False,
    findings: Findings | None = None,
) -> Merged:
    """Take the numbers and notes typed in branch files into `workbook`, and refresh it.

    `files` may name folders. The result's `refused` says which files were left out and why; when all are, this raises.
    `late` accepts files of an old cycle, and `overrule` lets a branch's number replace head office's.
    A `dry_run` prints what would change, and writes nothing.
    """
    given = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    paths = [path for each in given for path in _workbooks_in(each)]
    # A pattern such as *.xlsx may take in the workbook itself.
    paths = [path for path in paths if path.resolve() != Path(workbook).resolve()]
    findings = Findings() if findings is None else findings
    with revising(Path(workbook), findings, dry_run) as book:
        merged = merge_book(book, paths, findings, late, overrule)
        if dry_run:
            print(preview(book, merged.plan))
    for fault in merged.refused:
        warnings.warn(f"Not merged: {fault}", PlanningWarning, stacklevel=3)
    return merged


def _workbooks_in(path: Path) -> list[Path]:
    """A folder's workbooks, or a pattern's, which no shell expands on Windows. Excel's lock files are none."""
    if path.is_dir():
        found = [each for each in path.iterdir() if each.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")]
    else:
        found = [path] if path.exists() or "*" not in path.name else list(path.parent.glob(path.name)) or [path]
    return sorted(each for each in found if not each.name.startswith(("~$", "._")))
