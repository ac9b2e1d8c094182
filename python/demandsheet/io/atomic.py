"""Writing a file so that, whatever happens, it is either the old one or the whole new one."""

import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from demandsheet.core.errors import InputError, Place

STALE_SECONDS = 3_600  # nobody is still writing a draft that has not been touched for so long
_UNCHANGED = "Nothing was changed."
_DRAFTS = f".demandsheet-{'[0-9a-f]' * 12}.tmp"


def check_folder(path: Path) -> None:
    """Refuse a file whose folder does not exist."""
    if not path.resolve().parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.", Place(str(path)))


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place once the block has ended without an error.

    It gets the owner and permissions of the file `like`, or else of the one that it replaces.
    """
    target = path.resolve()  # through a link, so that the link stays one
    check_folder(path)
    if target.is_dir():
        raise InputError("This is a folder. Give the name of a file.", Place(str(path)))
    draft, model = target.with_name(f".demandsheet-{secrets.token_hex(6)}.tmp"), like or target
    _clear_stale_drafts(target.parent)
    try:
        with writing(path):
            draft.touch(mode=0o600 if model.exists() else 0o666, exist_ok=False)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if model.exists():
                copy_access(model, draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the system's faults name `path`, unless they come from writing another file on the way."""
    try:
        yield
    except OSError as fault:
        reason = fault.strerror or str(fault)
        if reason.endswith(_UNCHANGED):
            raise
        raise OSError(fault.errno, f"Could not write {path}: {reason}. {_UNCHANGED}") from fault


def copy_access(model: Path, path: Path) -> None:
    """Give `path` the owner, group and permissions of the file `model`, as far as the system allows, and none wider."""
    wanted = model.stat()
    mode = stat.S_IMODE(wanted.st_mode)
    if path.is_dir():  # whoever may read the file may enter
        mode |= (mode & 0o444) >> 2 | stat.S_IRWXU | path.stat().st_mode & stat.S_ISGID
    if sys.platform != "win32":
        for owner, group in (-1, wanted.st_gid), (wanted.st_uid, -1):  # only an administrator may give a file away
            with suppress(OSError):
                os.chown(path, owner, group)
        if path.stat().st_gid != wanted.st_gid:  # the old group's rights must not pass to another
            mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3 & mode
    if path.is_file():
        shutil.copystat(model, path)  # for the access lists
        os.utime(path)
    path.chmod(mode)


def _clear_stale_drafts(folder: Path) -> None:
    """A process that was killed leaves its draft behind."""
    for draft in folder.glob(_DRAFTS):
        with suppress(OSError):  # another user's, or just cleared by another process
            if time.time() - draft.lstat().st_mtime > STALE_SECONDS:
                draft.unlink()
