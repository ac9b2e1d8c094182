"""The way back: a file's last few versions, in a folder beside it."""

import filecmp
import re
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from demandsheet.core.findings import Findings, Topic
from demandsheet.io.atomic import copy_access, replacing, writing

VERSIONS = 5
BACKUP = Topic("backup", "The previous version is kept as {path}.")
_LONGEST_STEM = 50  # it stands twice in a copy's path, and Excel opens no path beyond 218 characters


def keep_version(path: Path, findings: Findings, write: Callable[[Path], object] | None = None) -> None:
    """Copy the file at `path` into its folder of backups. `write` makes the copy where the file is not up to date."""
    original = path.resolve()
    stem = original.stem
    if len(stem) > _LONGEST_STEM:
        stem = f"{stem[: _LONGEST_STEM - 9]} {zlib.crc32(stem.encode(errors='replace')):08x}"
    folder = original.with_name(f"{stem} backups")
    if not folder.is_dir():
        with writing(folder):
            folder.mkdir(mode=0o700)
            if original.exists():
                copy_access(original, folder)

    # Numbered, since a clock may be put back.
    ours = re.compile(rf"{re.escape(stem)} \((\d+)\) \d{{4}}-\d\d-\d\d \d\d\.\d\d{re.escape(original.suffix)}")
    versions = sorted((int(found[1]), file) for file in folder.iterdir() if (found := ours.fullmatch(file.name)))
    if write or not (versions and filecmp.cmp(original, versions[-1][1], shallow=False)):
        number = versions[-1][0] + 1 if versions else 1
        versions.append((number, folder / f"{stem} ({number}) {datetime.now():%Y-%m-%d %H.%M}{original.suffix}"))
        with replacing(versions[-1][1], like=original) as draft:
            write(draft) if write else shutil.copyfile(original, draft)
    for _, file in versions[:-VERSIONS]:
        with suppress(OSError):  # someone has it open, so it goes next time
            file.unlink()
    for _, file in versions[-VERSIONS:-1]:
        with suppress(OSError):  # the file may have been made private since
            file.chmod(file.stat().st_mode & original.stat().st_mode)
    findings.note(BACKUP, path=versions[-1][1])
