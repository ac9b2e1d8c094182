"""Whether this installation works: the checks behind `doctor`, `addin status` and the Self-test button."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from enum import StrEnum
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import NamedTuple

from demandsheet.excel import installation
from demandsheet.models.registry import MODELS, install_command, is_installed

REINSTALL = "Run: demandsheet addin install"
OWN_ENVIRONMENT = "Install demandsheet in a virtual environment of its own, as the guide to Excel shows."


class Verdict(StrEnum):
    """How a check came out. Only FAILED needs mending."""

    OK = "ok"
    NOTE = "note"
    FAILED = "FAILED"


class Check(NamedTuple):
    """One line of the report."""

    subject: str
    verdict: Verdict
    detail: str

    @classmethod
    def of(cls, subject: str, passed: bool, found: str, otherwise: str) -> "Check":
        return cls(subject, Verdict.OK, found) if passed else cls(subject, Verdict.FAILED, otherwise)

    def __str__(self) -> str:
        return f"{self.verdict:<7}{self.subject}: {self.detail}"


def check_package() -> Iterator[Check]:
    """The versions, and which extras are installed."""
    yield Check("Python", Verdict.OK, f"{platform.python_version()} on {platform.platform()}, {sys.executable}")
    yield Check("demandsheet", Verdict.OK, f"{version('demandsheet')}, {Path(__file__).parents[1]}")
    for extra in dict.fromkeys(entry.extra for entry in MODELS.values() if entry.extra):
        if lacking := [name for name, entry in MODELS.items() if entry.extra == extra and not is_installed(name)]:
            detail = f"Needed only for {', '.join(lacking)}. In demandsheet's folder, run: {install_command(extra)}"
            yield Check(f"Extra {extra}", Verdict.NOTE, detail)
        else:
            yield Check(f"Extra {extra}", Verdict.OK, "Installed.")


def check_interpreter() -> Iterator[Check]:
    """What the add-in needs of this Python."""
    (pinned,) = (line.partition("==")[2] for line in requires("demandsheet") or () if line.startswith("xlwings=="))
    try:
        found = version("xlwings")
    except PackageNotFoundError:
        found = "none"
    remedy = f"The add-in needs {pinned}, and there is {found}. Run: python -m pip install xlwings=={pinned}"
    yield Check.of("xlwings", found == pinned, pinned, remedy)

    # Excel starts Python with -I, which hides PYTHONPATH and whatever was installed with --user.
    isolated = subprocess.run([sys.executable, "-I", "-c", "import demandsheet"], capture_output=True, check=False)
    remedy = f"Python finds demandsheet only through the user's own paths. {OWN_ENVIRONMENT}"
    yield Check.of("Start from Excel", isolated.returncode == 0, "Python finds demandsheet.", remedy)

    if sys.platform == "win32":
        name = f"xlwings64-{pinned}.dll"
        present = any((folder / name).is_file() for folder in Path(sys.executable).parents[:2])
        yield Check.of("xlwings' DLL", present, name, f"{name} is not beside Python. {OWN_ENVIRONMENT}")


def check_addin() -> Iterator[Check]:
    """Whether the installed add-in is this version's, and starts this Python."""
    if (found := installation.installed()) is None:
        here = REINSTALL if installation.startup_folder() else "Excel does not run on this system; the commands do."
        yield Check("Add-in", Verdict.NOTE, f"Not installed. {here}")
        return
    yield _check_copy("Add-in", found.addin, installation.ADDIN)
    if sys.platform == "darwin":
        yield _check_copy("AppleScript", installation.mac_script(), installation.MAC_SCRIPT)
    if found.interpreter.is_file() and found.interpreter.parent != Path(sys.executable).parent:
        yield Check("Add-in's Python", Verdict.NOTE, f"{found.interpreter}, not this one. To change that: {REINSTALL}")
    else:
        gone = f"{found.interpreter} is gone. {REINSTALL}"
        yield Check.of("Add-in's Python", found.interpreter.is_file(), str(found.interpreter), gone)


def check_planning() -> Iterator[Check]:
    """Plan the sample. That also compiles and caches the kernels, so that the first click is quick."""
    try:
        items = _plan_sample()
    except Exception as fault:
        yield Check("Planning", Verdict.FAILED, f"The sample could not be planned: {fault!r}")
    else:
        yield Check("Planning", Verdict.OK, f"Planned {items} sample items.")


def _plan_sample() -> int:
    from demandsheet.core.findings import Findings
    from demandsheet.core.settings import Settings
    from demandsheet.forecasting.compare import compare_sales
    from demandsheet.ingest import sample
    from demandsheet.ingest.sales.reader import Sales
    from demandsheet.io.grid import Grid
    from demandsheet.workbook.state.plan import plan_sheets

    sheets = {"Sales": sample.sales(), "Items": sample.items(), "Orders": sample.orders(), "Events": sample.events()}
    plan = plan_sheets({name: Grid.from_frame(frame) for name, frame in sheets.items()}.get, Settings(), Findings())
    compare_sales(Sales(plan.outlook.sold.take(slice(2))), Settings(models=("naive", "arima")), Findings())
    return len(plan.outlook.sold)


def _check_copy(subject: str, copy: Path, original: Path) -> Check:
    if not copy.is_file():
        return Check(subject, Verdict.FAILED, f"{copy} is gone. {REINSTALL}")
    other = f"{copy} is not this version's. Close Excel. {REINSTALL}"
    return Check.of(subject, copy.read_bytes() == original.read_bytes(), str(copy), other)
