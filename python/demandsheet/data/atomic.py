"""Writing a file so that, whatever happens, it is either the old one or the whole new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demandsheet.data.errors import InputError, Place


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place once the block has ended without an error."""
    target = path.resolve()  # through a link, so that the link stays one
    if not target.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or choose another.", Place(str(path)))
    if target.is_dir():
        raise InputError("This is a folder. Give the name of a file.", Place(str(path)))
    draft = target.with_name(f".demandsheet-{secrets.token_hex(6)}.tmp")
    try:
        draft.touch(mode=0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as fault:
        reason = fault.strerror or str(fault)
        raise OSError(fault.errno, f"Could not write {path}: {reason}. Nothing was changed.") from fault
    finally:
        draft.unlink(missing_ok=True)
