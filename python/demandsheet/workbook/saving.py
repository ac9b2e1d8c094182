"""Opening a workbook's file to change it, and saving it without losing anyone's work."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import W_OK, access
from pathlib import Path

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.io.atomic import replacing
from demandsheet.workbook.backups import keep_version
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.file import ENDINGS, FileBook
from demandsheet.workbook.fingerprints import overwrites_work


def check_writable(path: Path) -> None:
    """Refuse a workbook that is read-only, or that someone has open and would save over our work."""
    if not path.exists():
        return
    target = path.resolve()
    for lock in target.with_name(f"~${target.name}"), target.with_name(f".~lock.{target.name}#"):
        if lock.exists():
            raise InputError(
                "The workbook is open in a spreadsheet program. Close it, or use the add-in's Refresh button. "
                f"If nobody has it open, delete the leftover file {lock.name} beside it.",
                Place(str(path)),
            )
    if not (access(path, W_OK) and path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)):
        raise InputError("The workbook is read-only. Allow writing to it, or work on a copy.", Place(str(path)))


@contextmanager
def editing(path: Path, source: Path | None = None, keep: Findings | None = None) -> Iterator[FileBook]:
    """Yield the workbook at `path`, or a copy of `source` to take its place, and save it if the block ends well.

    With `keep`, the file that is replaced goes to the backups, and a finding there says where.
    """
    opened = _opened(path)
    book = FileBook(source or path, path)
    yield book
    _save(book, opened, keep)


@contextmanager
def revising(path: Path, findings: Findings, dry_run: bool = False) -> Iterator[Draft]:
    """As `editing`, with a backup if anyone's work is overwritten. A dry run saves nothing, so the file may be open."""
    opened = _opened(path, to_write=not dry_run)
    book = FileBook(path)
    draft = Draft(book, dry_run)
    yield draft
    if not dry_run:
        keep = findings if overwrites_work(draft) else None
        draft.commit()
        _save(book, opened, keep)


def _opened(path: Path, to_write: bool = True) -> list[int]:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"A planning workbook's name ends in {' or '.join(ENDINGS)}.", Place(str(path)))
    if to_write:
        check_writable(path)
    return _version(path)


def _save(book: FileBook, opened: list[int], keep: Findings | None) -> None:
    with replacing(book.path) as draft:
        book.write(draft)
        _check_untouched(book.path, opened)
        if keep is not None and opened:
            keep_version(book.path, keep)
            _check_untouched(book.path, opened)  # a large copy takes time


def _check_untouched(path: Path, opened: list[int]) -> None:
    check_writable(path)
    if _version(path) != opened:
        problem = "Someone saved the workbook in the meantime, and their version was kept. Run the command again."
        raise InputError(problem, Place(str(path)))


def _version(path: Path) -> list[int]:
    if not path.exists():
        return []
    status = path.stat()
    return [status.st_mtime_ns, status.st_size, status.st_ino]
