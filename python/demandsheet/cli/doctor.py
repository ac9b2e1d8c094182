"""`demandsheet doctor`."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from demandsheet.excel.diagnosis import Check


def show(checks: Iterable["Check"]) -> None:
    from demandsheet.excel.diagnosis import Verdict

    failed = False
    for check in checks:
        print(check, flush=True)
        failed |= check.verdict is Verdict.FAILED
    if failed:
        raise typer.Exit(1)


def doctor() -> None:
    """Check Python, the packages, the add-in and a sample plan, and say how to mend what is wrong."""
    from demandsheet.excel.diagnosis import check_addin, check_interpreter, check_package, check_planning

    show(chain(check_package(), check_interpreter(), check_addin(), check_planning()))


def register(app: typer.Typer) -> None:
    app.command()(doctor)
