"""All that people have put into a plan: overrides, typed cells and notes, gathered before anything is rewritten."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask, differs
from demandsheet.core.findings import Findings, Topic
from demandsheet.planning.columns import row_ids
from demandsheet.planning.cycle.record import Record, notes_for
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.overrides.ledger import Overrides, is_request
from demandsheet.planning.overrides.rules import Overridden, apply_overrides, describe

TYPED_BY = "Plan sheet"
TYPED = Topic("typed", "Numbers were typed over the plan ({count:,}).", "They are now overrides.", "Plan")
UNDONE = Topic("typed_back", "Overrides were typed back to the forecast: {listed}.", "They were removed.", "Overrides")
SETTLED = Topic(
    "conflicts_settled",
    "Typing on Plan settled conflicts. They were: {listed}.",
    "Their rows were emptied.",
    "Overrides",
)
RETYPED = Topic(
    "overrides_typed_over",
    "Overrides were typed over on Plan. They were: {listed}.",
    "They now have the typed quantities.",
    "Overrides",
)


@dataclass
class Work:
    """What people have added to the last plan, overrides and notes, with the record of that plan."""

    record: Record | None
    overrides: Overrides
    notes: pd.DataFrame  # the keys and Note
    last: Snapshot | None  # the plan as last written, with what has been typed or merged since

    def write_notes(self, notes: pd.DataFrame) -> None:
        both = pd.concat([self.notes, notes], ignore_index=True)
        self.notes = both[~pd.Index(row_ids(both)).duplicated("last") & (both["Note"] != "")]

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


def gather_work(
    record: Record | None, overrides: Overrides, cells: pd.DataFrame, notes: pd.DataFrame, findings: Findings
) -> Work:
    """Make overrides of the `cells` typed over the plan, and take the `notes` that were written, changed or cleared."""
    if record is None:
        return Work(None, overrides, notes, None)
    work = Work(record, overrides, record.notes, record.snapshot)
    work.write_notes(notes)
    if len(cells):
        _enter_typed(work, cells, record, findings)
    return work


def _enter_typed(work: Work, cells: pd.DataFrame, record: Record, findings: Findings) -> None:
    written = record.snapshot
    # The corrected forecast typed back in is an undo, unless a wider override would then move the cell.
    undone = ~differs(written.locate(cells).of(written.corrected), cells["Quantity"])
    undone[undone] = work.unneeded(cells[undone])
    if len(removed := work.overrides.naming(cells[undone], written.calendar)):
        listed = describe(work.overrides.entries.iloc[removed])
        findings.note(UNDONE, cell=work.overrides.addresses(removed, "Item"), listed=listed)
    work.withdraw(cells[undone])

    cells = cells[~undone]
    named = work.overrides.naming(cells, written.calendar)
    if len(settled := named[is_request(work.overrides.entries)[named]]):
        findings.note(SETTLED, listed=describe(work.overrides.entries.iloc[settled]))
        work.overrides.remove(settled)
    standing = work.overrides.find(cells, written.calendar)
    earlier = work.overrides.entries.reindex(standing)
    replaced = (standing >= 0) & differs(earlier["Quantity"], cells["Quantity"])
    if replaced.any():
        cell = work.overrides.addresses(standing[replaced], "Quantity")
        findings.note(RETYPED, cell=cell, listed=describe(earlier[replaced]))
    # Head office's own words stay with a changed number; a branch's name does not.
    from_branch = ~differs(earlier["Branch quantity"], earlier["Quantity"]) & earlier["Quantity"].notna().to_numpy()
    ours = (standing >= 0) & ~from_branch
    by, reason = np.where(ours, earlier["By"], TYPED_BY), earlier["Reason"].fillna("").to_numpy(object)
    # A reason that was only the row's note follows that note.
    worded = ours & (reason != "") & (reason != notes_for(cells, record.notes))
    reason = np.where(worded, reason, cells["Reason"])
    work.enter(cells, {"By": by, "Reason": reason, "Branch quantity": np.nan})
    if len(cells):
        findings.note(TYPED, count=len(cells))
