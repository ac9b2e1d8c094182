"""What the commands say on standard error: progress, warnings and the closing summary."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.progress import listening
from demandsheet.workbook.backups import BACKUP


def say(message: str) -> None:
    print(message, file=sys.stderr)


def say_fault(fault: Exception) -> int:
    """One message and no traceback. Returns the exit status."""
    if isinstance(fault, InputError):
        say(f"Error: {fault}")
        return 2
    if os.environ.get("DEMANDSHEET_DEBUG"):
        raise fault
    if isinstance(fault, OSError):
        say(f"Error: {fault.strerror or fault}{f': {fault.filename}' if fault.filename else ''}")
    elif isinstance(fault, MemoryError):
        say("Error: The memory ran out. Plan fewer items at once, or use a longer --period.")
    else:
        say(f"Error in demandsheet itself: {fault!r}. Set DEMANDSHEET_DEBUG=1 to see where, and report it.")
    return 1


def say_findings(findings: Findings, everything: bool = False) -> None:
    """The warnings, and where a backup went; or `everything`, where the result has no Checks sheet for the rest."""
    for found in findings:
        if found.topic is BACKUP:
            say(found.finding)
        elif everything or found.warning:
            where = " ".join(filter(None, (found.sheet, found.cell)))
            kind = "Warning" if found.warning else "Note"
            say(f"{kind}{f' ({where})' if where else ''}: {found.finding} {found.action}".rstrip())


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the reported progress on a terminal. Elsewhere, as in a scheduled job's log, stay silent."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def show(stage: str, share_done: float | None) -> None:
        if not bar.tasks or bar.tasks[0].description != stage:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(stage, total=None)
        bar.update(bar.task_ids[0], total=None if share_done is None else 1, completed=share_done)
        bar.start()

    try:
        with listening(show):
            yield
    finally:
        bar.stop()
