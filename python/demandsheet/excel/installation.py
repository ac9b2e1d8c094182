"""Putting the add-in where Excel loads it, and telling it which Python to start. Only the user's own files change.

Nothing here imports xlwings, which on Windows ends any Excel without a window when Python exits.
"""

import csv
import io
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from demandsheet.core.errors import InputError, Place
from demandsheet.io.atomic import replacing

BUILT = Path(__file__).parent.parent / "templates"
ADDIN = BUILT / "demandsheet.xlam"
BUTTON_TEMPLATE = BUILT / "demandsheet.xltm"
TOUR = BUILT / "tour.xlsx"
MAC_SCRIPT = BUILT / "demandsheet.applescript"


@dataclass(frozen=True)
class Installation:
    interpreter: Path
    addin: Path


def settings_file() -> Path:
    """Lines of "KEY","value", as xlwings' VBA reads them. The AppleScript takes the first line's value."""
    return Path.home() / ".demandsheet" / "demandsheet.conf"


def mac_script() -> Path:
    return Path.home() / "Library" / "Application Scripts" / "com.microsoft.Excel" / MAC_SCRIPT.name


def startup_folder() -> Path | None:
    """Excel opens every file here when it starts, and trusts it."""
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART")
    if sys.platform == "darwin":
        office = Path.home() / "Library" / "Group Containers" / "UBF8T346G9.Office"
        return office / "User Content.localized" / "Startup.localized" / "Excel"
    return None


def installed() -> Installation | None:
    try:
        with settings_file().open(encoding="locale", errors="replace", newline="") as lines:
            recorded = {line[0]: line[1] for line in csv.reader(lines) if len(line) == 2}
        return Installation(Path(recorded[_interpreter_key()]), Path(recorded["ADDIN"]))
    except (FileNotFoundError, KeyError):
        return None


def install(folder: Path | None = None) -> Installation:
    if (folder := folder or startup_folder()) is None:
        raise InputError("Excel does not run on this system. Name a folder for the add-in with --to FOLDER.")
    if folder.exists() and not folder.is_dir():
        raise InputError("This is a file. Give a folder.", Place(str(folder)))
    earlier, new = installed(), Installation(Path(sys.executable), folder.absolute() / ADDIN.name)
    settings = _settings_bytes(new)
    _write(new.addin, ADDIN.read_bytes())
    _write(settings_file(), settings)
    if sys.platform == "darwin":
        _write(mac_script(), MAC_SCRIPT.read_bytes())
    if earlier and earlier.addin.is_file() and not earlier.addin.samefile(new.addin):
        _delete(earlier.addin.with_name(ADDIN.name))  # Excel cannot load two files of one name
    return new


def remove() -> list[Path]:
    """Delete what `install` wrote, and say which files those were."""
    found, startup = installed(), startup_folder()
    folders = [folder for folder in (found and found.addin.parent, startup) if folder]
    files = dict.fromkeys([*(folder / ADDIN.name for folder in folders), mac_script(), settings_file()])
    present = [file for file in files if file.is_file() and not file.samefile(ADDIN)]
    for file in present:
        _delete(file)
    with suppress(OSError):
        settings_file().parent.rmdir()
    return present


def _interpreter_key() -> str:
    return "INTERPRETER_MAC" if sys.platform == "darwin" else "INTERPRETER_WIN"


def _settings_bytes(installation: Installation) -> bytes:
    content = io.BytesIO()
    lines = io.TextIOWrapper(content, encoding="locale", newline="", write_through=True)
    try:
        recorded = {_interpreter_key(): installation.interpreter, "ADDIN": installation.addin}
        csv.writer(lines, quoting=csv.QUOTE_ALL).writerows(recorded.items())
    except UnicodeEncodeError as fault:
        raise InputError(
            f"VBA cannot read the letters in {fault.object.strip()} on this system. Use a folder with a plain name."
        ) from None
    return content.getvalue()


def _write(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:  # so that Excel may stay open
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with replacing(path) as draft:
            draft.write_bytes(content)
    except PermissionError:
        raise _locked(path) from None


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        raise _locked(path) from None


def _locked(path: Path) -> InputError:
    return InputError("This file is in use or read-only. Close Excel, and try again.", Place(str(path)))
