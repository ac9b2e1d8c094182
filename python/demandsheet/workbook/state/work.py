"""Reading all that people have put into a workbook's plan, from the sheets Record, Overrides and Plan."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.planning.cycle.record import Record
from demandsheet.planning.overrides.work import Work, gather_work
from demandsheet.workbook.state.overrides import OverrideSheet
from demandsheet.workbook.state.record import read_record
from demandsheet.workbook.state.typed import read_typed
from demandsheet.workbook.state.wide import Sheets


class WorkOnSheets(NamedTuple):
    work: Work
    overrides: OverrideSheet  # the same as the work's
    found: pd.DataFrame  # the Plan table as it stands


def with_recorded_groups(settings: Settings, record: Record | None) -> Settings:
    """For reading scopes. A row for a group that has left the setting Groups must not widen to all rows."""
    return replace(settings, groups=(*(record.snapshot.index.groups if record else ()), *settings.groups))


def read_work(sheets: Sheets, settings: Settings, findings: Findings) -> WorkOnSheets:
    record = read_record(sheets("Record"))
    overrides = OverrideSheet(sheets("Overrides"), with_recorded_groups(settings, record), findings)
    typed = read_typed(sheets("Plan"), record, overrides, findings)
    return WorkOnSheets(gather_work(record, overrides, typed.cells, typed.notes, findings), overrides, typed.found)


def holds_work(sheets: Sheets) -> bool:
    """Whether replacing this workbook could lose someone's overrides, notes or archived cycles."""
    try:
        work = read_work(sheets, Settings(), Findings()).work
    except InputError:
        return True
    archive = sheets("Archive")
    archived = archive is not None and bool(archive.filled[1:].any())
    if work.record is not None and work.record.issue:  # one of format 1 came with head office's notes
        return len(work.overrides.entries) > 0 or not set(work.notes["Note"]) <= set(work.record.notes["Note"])
    return len(work.overrides.entries) > 0 or len(work.notes) > 0 or archived
