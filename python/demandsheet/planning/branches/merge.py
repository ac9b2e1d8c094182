"""Taking a branch's typed numbers and notes back into head office's plan.

The Record remembers what each branch file last sent. Only what has changed since then acts, so merging a file again
does nothing, even after head office has edited or deleted what came of it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import Findings, some
from demandsheet.data.groups import code_keys
from demandsheet.data.settings import Settings
from demandsheet.data.wording import counted, label
from demandsheet.planning.cycle.record import NOTES, Record, notes_for, read_record
from demandsheet.planning.cycle.snapshot import differs, pick, positions, row_keys
from demandsheet.planning.cycle.wide import period_headings
from demandsheet.planning.overrides.rules import apply_overrides, describe
from demandsheet.planning.overrides.sheet import OverrideSheet, cell_keys
from demandsheet.planning.overrides.typed import read_typed, warn_of_typing_on_forecast
from demandsheet.planning.overrides.work import Sheets, Work


@dataclass(frozen=True)
class Returned:
    """A branch file that has come back."""

    name: str
    record: Record
    cells: pd.DataFrame  # Item, Branch, Date, Period, Quantity, Reason: where it differs from what was sent out
    notes: pd.DataFrame  # Item, Branch, Note: likewise
    overrule: bool = False  # its numbers replace head office's own


@dataclass(frozen=True)
class Receipt:
    """What merging one file did."""

    name: str
    branch: str
    taken: int
    withdrawn: int
    notes: int
    conflicts: int

    def __str__(self) -> str:
        counts = {"taken": self.taken, "withdrawn": self.withdrawn, "in conflict": self.conflicts}
        parts = [f"{counted(count, 'number')} {what}" for what, count in counts.items() if count]
        parts += [counted(self.notes, "note")] if self.notes else []
        return f"{self.name} (branch {self.branch}): {', '.join(parts) or 'nothing new'}."


def read_returned(
    sheets: Sheets, name: str, office: Record, settings: Settings, findings: Findings, late: bool = False
) -> Returned:
    """Refuses a file that is not one of `office`'s branch files of this cycle; with `late`, of any cycle."""
    record = read_record(sheets("Record"))
    if record is None or not record.issue:
        raise InputError("This is not a branch file. Merge the files that split wrote.", Place(name))
    _check_origin(record, office, Place(name), late)
    own = Findings()
    typed = read_typed(sheets("Plan"), record, own)
    warn_of_typing_on_forecast(sheets("Forecast"), record, own)
    if (foreign := code_keys(typed.found["Branch"]) != code_keys([record.branch])).any():
        other = label(*typed.found.loc[foreign, ["Item", "Branch"]].iloc[0])
        problem = f"The file of branch {record.branch} has a row for {other}. Delete it, or correct its Branch."
        raise InputError(problem, Place(name, "Plan"))

    # Rows that the branch has entered on its Overrides sheet count as the numbers that they lead to.
    issued, sheet = record.snapshot, OverrideSheet(sheets("Overrides"), settings, own)
    entered = len(sheet.entries)
    sheet.append(typed.cells)
    result = apply_overrides(issued.plan, issued, sheet.entries)
    led_to = (result.entry >= 0) & (result.entry < entered) & differs(result.quantities, issued.plan)
    cells = issued.cells(led_to, result.quantities)
    cells["Reason"] = sheet.entries["Reason"].to_numpy(object)[result.entry[led_to]]
    if len(idle := np.setdiff1d(np.arange(entered), result.entry)):
        told = f"Overrides act on no cell of the branch's plan: {describe(sheet.entries.iloc[idle])}."
        own.add(told, "They were not merged.", sheet="Overrides", cell=sheet.addresses(idle, "Item"), warning=True)

    for found in own:
        findings.add(
            f"{name}: {found.finding}", found.action, sheet=found.sheet, cell=found.cell, warning=found.warning
        )
    # A note that came with the file is not the branch's reason.
    reasons = notes_for(row_keys(typed.cells["Item"], typed.cells["Branch"]), typed.notes)
    cells = pd.concat([cells, typed.cells.assign(Reason=reasons)], ignore_index=True)
    return Returned(name, record, cells, typed.notes[typed.notes["Note"] != ""])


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


def merge_returned(work: Work, file: Returned, findings: Findings) -> Receipt:
    assert work.record is not None, "a branch file comes from a plan that was written"
    calendar, memory = work.record.snapshot.calendar, work.record.merged
    mine = (memory["Value"] == file.record.issue).to_numpy()
    before = _as_cells(memory[mine], calendar.period)
    then, now = cell_keys(before, calendar), cell_keys(file.cells, calendar)
    news = file.cells[
        file.overrule | differs(file.cells["Quantity"], pick(before["Quantity"].to_numpy(), positions(now, then)))
    ]

    withdrawn = _withdraw(work, before[positions(then, now) < 0], file)
    taken, conflicts = _take(work, news, file, findings)
    notes = _merge_notes(work, memory.loc[mine, list(NOTES)], file, findings)
    work.record = replace(work.record, merged=pd.concat([memory[~mine], _as_rows(file)], ignore_index=True))
    receipt = Receipt(file.name, file.record.branch, taken, withdrawn, notes, conflicts)
    findings.add(f"Merged {receipt}", "Numbers are on Overrides, and notes on Plan.", sheet="Overrides")
    return receipt


def _standing_entries(work: Work, cells: pd.DataFrame, file: Returned) -> pd.DataFrame:
    """The override that each cell has now, indexed by its entry; `own` where it is still as a branch sent it."""
    entries = work.overrides.entries.reindex(work.overrides.find(cells, file.record.snapshot.calendar))
    own = entries["Quantity"].notna().to_numpy() & ~differs(entries["Quantity"], entries["Branch quantity"])
    return entries.assign(own=own)


def _take(work: Work, cells: pd.DataFrame, file: Returned, findings: Findings) -> tuple[int, int]:
    """How many numbers were taken, and how many are in conflict with an override of head office's."""
    if work.last is None or cells.empty:
        return 0, 0
    entries, standing, located = _standing_entries(work, cells, file), work.standing(work.last), work.last.locate(cells)
    office = (entries["Quantity"].notna() | entries["Percent"].notna()).to_numpy() & ~entries["own"].to_numpy()
    current = entries["Quantity"].to_numpy(float)
    agreed = office & ~differs(np.where(np.isnan(current), located.of(standing.quantities), current), cells["Quantity"])
    conflict = office & ~agreed & (not file.overrule)
    work.overrides.change(entries.index[agreed].to_numpy(), {"Branch quantity": np.nan})
    work.overrides.change(entries.index[conflict].to_numpy(), {"Branch quantity": cells["Quantity"][conflict]})

    taken = ~agreed & ~conflict & differs(current, cells["Quantity"])
    reason = cells["Reason"][taken].replace("", f"Typed in {file.name}")
    by = f"Branch {file.record.branch}"
    work.enter(cells[taken], {"By": by, "Reason": reason, "Branch quantity": cells["Quantity"][taken]})
    if (overruled := taken & office).any():
        told = f"{file.name} overruled head office's overrides. They were: {describe(entries[overruled])}."
        findings.add(told, "They now have the branch's quantities.", sheet="Overrides", warning=True)
    if (within := taken & (located.of((standing.entry >= 0) & ~standing.direct) == 1)).any():
        findings.add(
            f"{file.name} has numbers that conflict with head office's overrides for a whole category or item"
            f" ({within.sum():,}): {describe(_standing_entries(work, cells[within], file))}.",
            "The branch's stand, and the wider override is shared out around them. Delete them to refuse.",
            sheet="Overrides",
            warning=True,
        )
    return int(taken.sum()), int(conflict.sum())


def _withdraw(work: Work, cells: pd.DataFrame, file: Returned) -> int:
    """Cells that the branch has put back as they were sent out. What head office has made of them since stays."""
    if cells.empty:
        return 0
    issued, entries = file.record.snapshot, _standing_entries(work, cells, file)
    asked = ~differs(entries["Branch quantity"], cells["Quantity"])
    own = asked & entries["own"].to_numpy()
    work.overrides.change(entries.index[asked & ~own].to_numpy(), {"Branch quantity": np.nan})

    located = issued.locate(cells[own])
    cells = cells[own].assign(Quantity=located.of(issued.plan))
    # A number that was sent out as an override, the branch's own from an earlier round, becomes one again.
    restored = (located.of(issued.overridden) == 1) & ~work.unneeded(cells)
    work.withdraw(cells[~restored])
    work.enter(cells[restored], {"Branch quantity": cells["Quantity"][restored]})
    return int(asked.sum())


def _merge_notes(work: Work, before: pd.DataFrame, file: Returned, findings: Findings) -> int:
    """Where both sides have changed an item's note, both texts are kept."""
    before = before[before["Note"] != ""]
    rows = pd.concat([file.notes, before], ignore_index=True)
    rows = rows[~pd.Index(row_keys(rows["Item"], rows["Branch"])).duplicated()]
    keys = row_keys(rows["Item"], rows["Branch"])
    issued, theirs, sent, ours = (
        notes_for(keys, notes) for notes in (file.record.notes, file.notes, before, work.notes)
    )
    theirs, base = np.where(theirs == "", issued, theirs), np.where(sent == "", issued, sent)
    changed = (theirs != base) & (theirs != ours)
    joined = [_joined_note(*notes, file.record.branch) for notes in zip(base, ours, theirs, strict=True)]
    work.write_notes(rows.assign(Note=joined)[changed])
    if (replaced := changed & (ours == issued) & (issued != "")).any():
        old = some(f"{item}: {note}" for item, note in zip(rows["Item"][replaced], issued[replaced], strict=True))
        findings.add(f"{file.name} rewrote notes. They were: {old}.", "Plan has the new ones.", sheet="Plan")
    return int(changed.sum())


def _joined_note(base: str, ours: str, theirs: str, branch: str) -> str:
    if ours in (base, ""):
        return theirs
    ours = ours.removesuffix(f" | {branch}: {base}")
    return f"{ours} | {branch}: {theirs}" if theirs else ours


def _as_rows(file: Returned) -> pd.DataFrame:
    """What a file has sent, in the Record's layout."""
    numbers = file.cells.assign(Date=file.cells["Date"].dt.strftime("%Y-%m-%d"))
    wide = numbers.pivot_table("Quantity", ["Item", "Branch"], "Date", aggfunc="last").reset_index()
    rows = pd.concat([wide.assign(Note=""), file.notes], ignore_index=True)
    return rows.assign(Value=file.record.issue)


def _as_cells(rows: pd.DataFrame, period: str) -> pd.DataFrame:
    cells = rows.melt(["Item", "Branch"], period_headings(rows), "Date", "Quantity").dropna(subset="Quantity")
    return cells.assign(Date=pd.to_datetime(cells["Date"]), Period=period).astype({"Quantity": float})
