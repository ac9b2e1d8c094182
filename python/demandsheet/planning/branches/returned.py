"""Reading what someone has put into a branch file: its numbers, those that it takes back, and its words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import differs, positions
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings
from demandsheet.core.keys import label
from demandsheet.core.series_index import code_keys
from demandsheet.core.settings import Settings
from demandsheet.planning.branches.asides import Aside, as_notes, asides_in
from demandsheet.planning.cycle.record import Record, notes_for, read_record
from demandsheet.planning.cycle.snapshot import row_keys
from demandsheet.planning.overrides.rules import apply_overrides
from demandsheet.planning.overrides.sheet import OverrideSheet, is_request, number_keys
from demandsheet.planning.overrides.typed import read_typed, warn_of_typing_on_forecast
from demandsheet.planning.overrides.work import Sheets


@dataclass(frozen=True)
class Returned:
    """A branch file that has come back."""

    name: str
    record: Record
    cells: pd.DataFrame  # Item, Branch, Date, Period, Quantity, Reason: where it differs from what was sent out
    taken_back: pd.DataFrame  # Item, Branch, Date, Period, Quantity: numbers of the branch's that no longer hold
    notes: pd.DataFrame  # Item (or ""), Branch, Note, and whether it was Typed under Note; several to an item
    overrule: bool = False  # its numbers replace those that stand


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
    own, issued = Findings(), record.snapshot
    sheet = OverrideSheet(sheets("Overrides"), settings, own)
    sheet.entries["Branch"] = sheet.entries["Branch"].replace("", record.branch)
    typed = read_typed(sheets("Plan"), record, sheet, own)
    warn_of_typing_on_forecast(sheets("Forecast"), record, own)
    if (foreign := code_keys(typed.found["Branch"]) != code_keys([record.branch])).any():
        other = label(*typed.found.loc[foreign, ["Item", "Branch"]].iloc[0])
        problem = f"The file of branch {record.branch} has a row for {other}. Delete it, or correct its Branch."
        raise InputError(problem, Place(name, "Plan"))

    entries = sheet.entries
    retracting = entries["Branch quantity"].notna() & differs(entries["Branch quantity"], entries["Quantity"])
    retracting &= (entries["Item"] != "") & entries["Date"].notna()
    retracting &= code_keys(entries["Branch"]) == code_keys([record.branch])
    taken_back = entries.loc[retracting, ["Item", "Branch", "Date"]]
    taken_back = taken_back.assign(Period=issued.calendar.period, Quantity=entries["Branch quantity"][retracting])
    stale = positions(number_keys(typed.cells, issued.calendar), number_keys(taken_back, issued.calendar)) >= 0
    on_plan = typed.cells[~stale]

    # Rows that the branch has entered on its Overrides sheet count as the numbers that they lead to.
    sheet.append(on_plan)
    result = apply_overrides(issued.plan, issued, sheet.entries)
    led_to = (result.entry >= 0) & (result.entry < len(entries)) & differs(result.quantities, issued.plan)
    cells = issued.cells(led_to, result.quantities)
    cells["Reason"] = sheet.entries["Reason"].to_numpy(object)[result.entry[led_to]]
    # A note that came with the file is not the branch's reason.
    reasons = notes_for(row_keys(on_plan["Item"], on_plan["Branch"]), typed.notes)
    cells = pd.concat([cells, on_plan.assign(Reason=reasons)], ignore_index=True)

    confirming = positions(number_keys(entries, issued.calendar), number_keys(on_plan, issued.calendar)) >= 0
    for entry in np.flatnonzero(confirming & (entries["Reason"] != "")):
        same = number_keys(cells, issued.calendar) == number_keys(entries.iloc[[entry]], issued.calendar)
        cells.loc[same, "Reason"] = entries["Reason"].iloc[entry]
    acting = np.isin(np.arange(len(entries)), result.entry[led_to]) | confirming | (retracting & is_request(entries))
    asides = [
        *asides,
        *asides_in(sheets("Plan"), typed.beside),
        *asides_in(sheets("Overrides"), sheet.cells_beside(np.flatnonzero(acting))),
    ]
    under_note = typed.notes[typed.notes["Note"] != ""].assign(Typed=True)
    notes = pd.concat([under_note, as_notes(asides, sheets, record).assign(Typed=False)], ignore_index=True)
    for found in own:
        findings.add(
            f"{name}: {found.finding}", found.action, sheet=found.sheet, cell=found.cell, warning=found.warning
        )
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
