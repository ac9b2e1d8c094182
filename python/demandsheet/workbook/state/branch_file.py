"""Reading what someone has put into a branch file: its numbers, those that it takes back, and its words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.core.keys import KEYS, label
from demandsheet.core.series_index import code_keys
from demandsheet.core.settings import Settings
from demandsheet.planning.branches.returned import Returned, numbers_sent
from demandsheet.planning.cycle.record import Record
from demandsheet.planning.overrides.ledger import scopes_of
from demandsheet.workbook.state.asides import Aside, as_notes, asides_in
from demandsheet.workbook.state.overrides import OverrideSheet
from demandsheet.workbook.state.record import read_record
from demandsheet.workbook.state.typed import read_typed, warn_of_typing_on_forecast
from demandsheet.workbook.state.wide import Sheets
from demandsheet.workbook.state.work import with_recorded_groups


def issued_record(sheets: Sheets, name: str, office: Record, late: bool = False) -> Record:
    """Refuses a file that is not one of `office`'s branch files of this cycle; with `late`, of any cycle."""
    record = read_record(sheets("Record"))
    if record is None or not record.issue:
        raise InputError("This is not a branch file. Merge the files that split wrote.", Place(name))
    _check_origin(record, office, Place(name), late)
    return record


def read_returned(
    sheets: Sheets, name: str, record: Record, settings: Settings, findings: Findings, asides: Sequence[Aside] = ()
) -> Returned:
    """`asides` are those that the cells of Plan and Overrides do not show."""
    own = Findings()
    sheet = OverrideSheet(sheets("Overrides"), with_recorded_groups(settings, record), own)
    entries = sheet.entries
    entries.loc[(entries["Branch"] == "") & (scopes_of(entries) != "").any(axis=1), "Branch"] = record.branch
    typed = read_typed(sheets("Plan"), record, sheet, own)
    warn_of_typing_on_forecast(sheets("Forecast"), record, own)
    if (foreign := code_keys(typed.found["Branch"]) != code_keys([record.branch])).any():
        other = label(*typed.found.loc[foreign, list(KEYS)].iloc[0])
        problem = f"The file of branch {record.branch} has a row for {other}. Delete it, or correct its Branch."
        raise InputError(problem, Place(name, "Plan"))

    cells, taken_back, acting = numbers_sent(record, entries, typed.cells, typed.notes)
    asides = [
        *asides,
        *asides_in(sheets("Plan"), typed.beside),
        *asides_in(sheets("Overrides"), sheet.cells_beside(np.flatnonzero(acting))),
    ]
    under_note = typed.notes[typed.notes["Note"] != ""].assign(Typed=True)
    notes = pd.concat([under_note, as_notes(asides, sheets, record).assign(Typed=False)], ignore_index=True)
    findings.extend(replace(found, source=name) for found in own.as_noted)
    return Returned(name, record, cells, taken_back, notes)


def _check_origin(record: Record, office: Record, place: Place, late: bool) -> None:
    theirs, ours = record.snapshot.calendar, office.snapshot.calendar
    if record.workbook != office.workbook:
        raise InputError("This file was split from another workbook. Merge it into that one.", place)
    if theirs.period != ours.period:
        raise InputError(
            f"This file plans by {theirs.period}, and the workbook now plans by {ours.period}."
            " Split again, and send the branch its new file.",
            place,
        )
    if theirs.start != ours.start and not late:
        raise InputError(
            f"This file is from {'an old' if theirs.start < ours.start else 'a later'} cycle, that of {theirs.start};"
            f" the workbook is in that of {ours.start}. Split again and send the branch its new file, or merge with"
            " --late to take its numbers all the same.",
            place,
        )
