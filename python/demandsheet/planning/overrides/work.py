"""All that people have put into a plan: overrides, typed cells and notes, gathered before anything is rewritten."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask, differs
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.io.grid import Grid
from demandsheet.planning.cycle.record import Record, notes_for, read_record
from demandsheet.planning.cycle.snapshot import Snapshot, row_keys
from demandsheet.planning.overrides.rules import Overridden, apply_overrides, describe
from demandsheet.planning.overrides.sheet import OverrideSheet, is_request
from demandsheet.planning.overrides.typed import read_typed

Sheets = Callable[[str], Grid | None]

TYPED_BY = "Plan sheet"


@dataclass
class Work:
    record: Record | None
    overrides: OverrideSheet
    notes: pd.DataFrame  # Item, Branch, Note
    found: pd.DataFrame  # the Plan table as it stands
    last: Snapshot | None  # the plan as last written, with what has been typed or merged since

    def write_notes(self, notes: pd.DataFrame) -> None:
        both = pd.concat([self.notes, notes], ignore_index=True)
        self.notes = both[~pd.Index(row_keys(both["Item"], both["Branch"])).duplicated("last") & (both["Note"] != "")]

    def enter(self, cells: pd.DataFrame, values: dict[str, object]) -> None:
        """Make an override of each cell, with `values` in its other columns. A cell's earlier one is changed."""
        assert self.last is not None, "cells come from a plan that was written"
        rows = cells.assign(Percent=np.nan, **values)
        standing = self.overrides.find(rows, self.last.calendar)
        again = rows[standing >= 0]
        self.overrides.change(standing[standing >= 0], {name: again[name] for name in ("Quantity", "Percent", *values)})
        self.overrides.append(rows[standing < 0])
        self.lay_over_last(rows)

    def withdraw(self, cells: pd.DataFrame) -> None:
        """Remove the cells' own overrides. Their Quantity is what the plan then shows."""
        assert self.last is not None, "cells come from a plan that was written"
        self.overrides.remove(self.overrides.naming(cells, self.last.calendar))
        self.lay_over_last(cells)

    def unneeded(self, cells: pd.DataFrame) -> Mask:
        """The cells whose Quantity is just what the last plan has there without an override of their own."""
        if self.last is None or cells.empty:
            return np.zeros(len(cells), dtype=bool)
        others = self.overrides.entries.drop(index=self.overrides.naming(cells, self.last.calendar))
        without = apply_overrides(self.last.corrected, self.last, others).quantities
        return ~differs(self.last.locate(cells).of(without), cells["Quantity"])

    def standing(self, snapshot: Snapshot) -> Overridden:
        return apply_overrides(snapshot.corrected, snapshot, self.overrides.entries)

    def lay_over_last(self, cells: pd.DataFrame) -> None:
        """So that the Archive has them even when this refresh is already that of a new cycle."""
        if self.last is not None:
            located, plan = self.last.locate(cells), self.last.plan.copy()
            plan[located.rows, located.steps] = cells["Quantity"].to_numpy()[located.inside]
            self.last = replace(self.last, plan=plan)


def gather_work(sheets: Sheets, settings: Settings, findings: Findings) -> Work:
    """Read the Record, Overrides and Plan sheets, and make overrides of the numbers typed over the plan."""
    record = read_record(sheets("Record"))
    overrides = OverrideSheet(sheets("Overrides"), settings, findings)
    typed = read_typed(sheets("Plan"), record, overrides, findings)
    if record is None:
        return Work(None, overrides, typed.notes, typed.found, None)
    work = Work(record, overrides, record.notes, typed.found, record.snapshot)
    work.write_notes(typed.notes)
    if len(typed.cells):
        _enter_typed(work, typed.cells, record, findings)
    return work


def _enter_typed(work: Work, cells: pd.DataFrame, record: Record, findings: Findings) -> None:
    written = record.snapshot
    # The corrected forecast typed back in is an undo, unless a wider override would then move the cell.
    undone = ~differs(written.locate(cells).of(written.corrected), cells["Quantity"])
    undone[undone] = work.unneeded(cells[undone])
    if len(removed := work.overrides.naming(cells[undone], written.calendar)):
        told = f"Overrides were typed back to the forecast: {describe(work.overrides.entries.iloc[removed])}."
        findings.add(told, "They were removed.", sheet="Overrides", cell=work.overrides.addresses(removed, "Item"))
    work.withdraw(cells[undone])

    cells = cells[~undone]
    named = work.overrides.naming(cells, written.calendar)
    if len(settled := named[is_request(work.overrides.entries)[named]]):
        told = f"Typing on Plan settled conflicts. They were: {describe(work.overrides.entries.iloc[settled])}."
        findings.add(told, "Their rows were emptied.", sheet="Overrides")
        work.overrides.remove(settled)
    standing = work.overrides.find(cells, written.calendar)
    earlier = work.overrides.entries.reindex(standing)
    replaced = (standing >= 0) & differs(earlier["Quantity"], cells["Quantity"])
    if replaced.any():
        told = f"Overrides were typed over on Plan. They were: {describe(earlier[replaced])}."
        cell = work.overrides.addresses(standing[replaced], "Quantity")
        findings.add(told, "They now have the typed quantities.", sheet="Overrides", cell=cell)
    # Head office's own words stay with a changed number; a branch's name does not.
    from_branch = ~differs(earlier["Branch quantity"], earlier["Quantity"]) & earlier["Quantity"].notna().to_numpy()
    ours = (standing >= 0) & ~from_branch
    by, reason = np.where(ours, earlier["By"], TYPED_BY), earlier["Reason"].fillna("").to_numpy(object)
    # A reason that was only the row's note follows that note.
    worded = ours & (reason != "") & (reason != notes_for(row_keys(cells["Item"], cells["Branch"]), record.notes))
    reason = np.where(worded, reason, cells["Reason"])
    work.enter(cells, {"By": by, "Reason": reason, "Branch quantity": np.nan})
    if len(cells):
        findings.add(f"Numbers were typed over the plan ({len(cells):,}).", "They are now overrides.", sheet="Plan")


def holds_work(sheets: Sheets) -> bool:
    """Whether replacing this workbook could lose someone's overrides, notes or archived cycles."""
    try:
        work = gather_work(sheets, Settings(), Findings())
    except InputError:
        return True
    archive = sheets("Archive")
    archived = archive is not None and bool(archive.filled[1:].any())
    if work.record is not None and work.record.issue:  # one of format 1 came with head office's notes
        return len(work.overrides.entries) > 0 or not set(work.notes["Note"]) <= set(work.record.notes["Note"])
    return len(work.overrides.entries) > 0 or len(work.notes) > 0 or archived
