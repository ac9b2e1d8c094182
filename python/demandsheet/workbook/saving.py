"""Opening a workbook's file to change it, and saving it without losing anyone's work."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import W_OK, access
from pathlib import Path

from demandsheet.data.atomic import replacing
from demandsheet.data.errors import InputError, Place
from demandsheet.workbook.file import ENDINGS, FileBook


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
def editing(path: Path, source: Path | None = None) -> Iterator[FileBook]:
    """Yield the workbook at `path`, or a copy of `source` to take its place, and save it if the block ends well."""
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"A planning workbook's name ends in {' or '.join(ENDINGS)}.", Place(str(path)))
    check_writable(path)
    opened = _version(path)
    book = FileBook(source or path, path)
    yield book
    with replacing(path) as draft:
        book.write(draft)
        check_writable(path)
        if _version(path) != opened:
            problem = "Someone saved the workbook in the meantime, and their version was kept. Run the command again."
            raise InputError(problem, Place(str(path)))


def _version(path: Path) -> list[int]:
    if not path.exists():
        return []
    status = path.stat()
    return [status.st_mtime_ns, status.st_size, status.st_ino]
