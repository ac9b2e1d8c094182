"""`demandsheet.split` and `demandsheet.merge`."""

from collections.abc import Iterable
from pathlib import Path

from demandsheet.data.findings import Findings
from demandsheet.workbook.branches import Merged, merge_book, split_book
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.saving import editing


def split(
    workbook: str | Path, output: str | Path, *, force: bool = False, findings: Findings | None = None
) -> list[Path]:
    """Write one macro-free workbook per branch into the folder `output`, and return their paths."""
    return split_book(FileBook(Path(workbook)), Path(output), findings or Findings(), force)


def merge(
    workbook: str | Path,
    files: str | Path | Iterable[str | Path],
    *,
    late: bool = False,
    overrule: bool = False,
    findings: Findings | None = None,
) -> Merged:
    """Take the numbers and notes typed in branch files into `workbook`, and refresh it.

    `files` may name folders. The result's `refused` says which files were left out and why; when all are, this raises.
    `late` accepts files of an old cycle, and `overrule` lets a branch's number replace head office's.
    """
    given = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    paths = [path for each in given for path in _workbooks_in(each)]
    # A pattern such as *.xlsx may take in the workbook itself.
    paths = [path for path in paths if path.resolve() != Path(workbook).resolve()]
    with editing(Path(workbook)) as book:
        return merge_book(book, paths, findings or Findings(), late, overrule)


def _workbooks_in(path: Path) -> list[Path]:
    """A folder's workbooks, or a pattern's, which no shell expands on Windows. Excel's lock files are none."""
    if path.is_dir():
        found = [each for each in path.iterdir() if each.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")]
    else:
        found = [path] if path.exists() or "*" not in path.name else list(path.parent.glob(path.name)) or [path]
    return sorted(each for each in found if not each.name.startswith(("~$", "._")))
