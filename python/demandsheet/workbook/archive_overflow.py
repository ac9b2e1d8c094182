"""Where the Archive's oldest cycles go when the sheet has no room for them."""

from pathlib import Path

from demandsheet.core.findings import Findings, Topic
from demandsheet.io.output import write_table
from demandsheet.planning.plan import Plan
from demandsheet.workbook.file_names import free_name

ARCHIVE_FULL = Topic(
    "archive_full",
    "The Archive is full, so its oldest rows ({span}) {moved} to {file}.",
    "Keep that file. Tracking covers the cycles that are still on the sheet.",
    "Archive",
    warning=True,
)


def keep_overflow(workbook: Path | None, plan: Plan, findings: Findings, dry_run: bool = False) -> None:
    """Save them beside the workbook, or in the home folder for one without a file here. No file is replaced."""
    if plan.overflow is None:
        return
    cycles = sorted(plan.overflow["Cycle"].unique())
    span = cycles[0] if len(cycles) == 1 else f"{cycles[0]} to {cycles[-1]}"
    folder, stem = (workbook.parent, workbook.stem) if workbook else (Path.home(), "demandsheet")
    name = free_name(f"{stem} archive {span}", lambda name: (folder / f"{name}.csv").exists())
    path, moved = folder / f"{name}.csv", "would move" if dry_run else "were moved"
    if not dry_run:
        write_table(plan.overflow, path, like=workbook)
    findings.note(ARCHIVE_FULL, span=span, moved=moved, file=path.name if workbook else path)
