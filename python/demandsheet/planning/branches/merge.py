"""Taking a branch's typed numbers and notes into head office's plan.

Copies of one file cannot be told from later versions of it, so a file only ever adds: what it lacks says nothing, and
it replaces only a number that it showed or names. The Record remembers all that was sent, so merging a file again does
nothing, even after head office has edited or deleted what came of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Mask, differs, positions
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.wording import counted
from demandsheet.planning.branches.notes import merge_notes
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.overrides.ledger import among, cell_keys, has_amount, is_request
from demandsheet.planning.overrides.rules import describe
from demandsheet.planning.overrides.work import Work

TAKEN_BACK = " back"  # after a file's issue in the Record
MERGED = Topic("merged", "Merged {receipt}", "Numbers are on Overrides, and notes on Plan.", "Overrides")
REPLACED = Topic(
    "overrides_replaced",
    "{file} {deed} overrides. They were: {listed}.",
    "They now have the file's quantities.",
    "Overrides",
)
WITHIN = Topic(
    "within_wider_override",
    "{file} has numbers that conflict with head office's overrides for a whole category or item ({count:,}): {listed}.",
    "The branch's stand, and the wider override is shared out around them. Delete them to refuse.",
    "Overrides",
    warning=True,
)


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


def merge_returned(work: Work, files: Sequence[Returned], findings: Findings) -> tuple[Receipt, ...]:
    receipts, spoken_for = [], np.zeros(0, object)
    for file in files:
        keys = cell_keys(file.cells, file.record.snapshot.calendar)
        # Files that overrule head office do not overrule one another.
        receipts.append(_merge_file(work, file, file.overrule & (positions(keys, spoken_for) < 0), findings))
        spoken_for = np.append(spoken_for, keys)
    return tuple(receipts)


def _merge_file(work: Work, file: Returned, overruling: Mask, findings: Findings) -> Receipt:
    assert work.record is not None, "a branch file comes from a plan that was written"
    calendar, memory, issue = file.record.snapshot.calendar, work.record.sent_numbers, file.record.issue

    sent, retracted = (
        memory[memory["Issue"] == key].drop(columns="Issue").assign(Period="") for key in (issue, issue + TAKEN_BACK)
    )
    back = file.taken_back[~among(file.taken_back, retracted, calendar)]
    unseen = ~among(file.cells, sent, calendar) & ~among(file.cells, retracted, calendar)
    correcting = positions(cell_keys(file.cells, calendar), cell_keys(back, calendar)) >= 0
    acting = unseen | correcting | overruling

    withdrawn = _withdraw(work, back, file)
    taken, conflicts = _take(work, file.cells[acting], overruling[acting], file, findings)
    news = file.cells[unseen].assign(Issue=issue), back.assign(Issue=issue + TAKEN_BACK)
    if parts := [part[memory.columns] for part in (memory, *news) if len(part)]:
        work.record = replace(work.record, sent_numbers=pd.concat(parts, ignore_index=True))
    notes = merge_notes(work, file, findings)
    receipt = Receipt(file.name, file.record.branch, taken, withdrawn, notes, conflicts)
    findings.note(MERGED, receipt=receipt)
    return receipt


def _standing_entries(work: Work, cells: pd.DataFrame, file: Returned) -> pd.DataFrame:
    """The override that each cell has now, indexed by its entry."""
    return work.overrides.entries.reindex(work.overrides.find(cells, file.record.snapshot.calendar))


def _as_sent(entries: pd.DataFrame) -> Mask:
    """The overrides that are still as a branch sent them."""
    return entries["Quantity"].notna().to_numpy() & ~differs(entries["Quantity"], entries["Branch quantity"])


def _take(work: Work, cells: pd.DataFrame, overruling: Mask, file: Returned, findings: Findings) -> tuple[int, int]:
    """How many numbers were taken, and how many are in conflict with one that stands."""
    if work.last is None or cells.empty:
        return 0, 0
    issued = file.record.snapshot
    entries, standing, located = _standing_entries(work, cells, file), work.standing(work.last), work.last.locate(cells)
    stands, own, current = has_amount(entries), _as_sent(entries), entries["Quantity"].to_numpy(float)
    agreed = stands & ~differs(np.where(np.isnan(current), located.of(standing.quantities), current), cells["Quantity"])
    corrected = own & ~differs(current, issued.locate(cells).of(issued.plan))  # whoever typed over it has seen it
    conflict = stands & ~agreed & ~corrected & ~overruling
    taken = ~agreed & ~conflict

    reasons = cells["Reason"].replace("", f"Typed in {file.name}")
    origin = {"By": f"Branch {file.record.branch}", "Reason": reasons, "Branch quantity": cells["Quantity"]}
    rows = cells.assign(**origin)
    asked = work.overrides.entries.iloc[work.overrides.asking(cells, issued.calendar)]
    known = positions(cell_keys(cells, issued.calendar), cell_keys(asked, issued.calendar)) >= 0
    # Beside the number that stands where there is room, and where no reason would be lost that is not a note too.
    beside = entries["Branch quantity"].isna().to_numpy() & cells["Reason"].isin(["", *file.notes["Note"]]).to_numpy()
    new = conflict & ~known
    work.overrides.change(entries.index[new & beside].to_numpy(), {"Branch quantity": cells["Quantity"][new & beside]})
    work.overrides.append(rows[new & ~beside].assign(Quantity=np.nan))

    _forget_requests(work, cells[taken], file)
    work.enter(cells[taken], {heading: rows[heading][taken] for heading in origin})
    if (replaced := taken & stands).any():
        overruled = bool((replaced & ~corrected).any())
        deed = "overruled" if overruled else "corrected"
        findings.note(REPLACED, warning=overruled, file=file.name, deed=deed, listed=describe(entries[replaced]))
    if (within := taken & (located.of((standing.entry >= 0) & ~standing.direct) == 1)).any():
        listed = describe(_standing_entries(work, cells[within], file))
        findings.note(WITHIN, file=file.name, count=within.sum(), listed=listed)
    return int(taken.sum()), int(conflict.sum())


def _forget_requests(work: Work, cells: pd.DataFrame, file: Returned) -> int:
    """Take these numbers out of Branch quantity, where they are in conflict."""
    asking = work.overrides.asking(cells, file.record.snapshot.calendar)
    entries = work.overrides.entries.iloc[asking]
    waiting = differs(entries["Quantity"], entries["Branch quantity"])
    work.overrides.change(asking[waiting], {"Branch quantity": np.nan})
    work.overrides.remove(asking[is_request(entries)])
    return int(waiting.sum())


def _withdraw(work: Work, cells: pd.DataFrame, file: Returned) -> int:
    """Numbers that the branch takes back. What head office has made of them since stays."""
    if work.last is None or cells.empty:
        return 0
    issued, forgotten = file.record.snapshot, _forget_requests(work, cells, file)
    entries = _standing_entries(work, cells, file)
    cells = cells[_as_sent(entries) & ~differs(entries["Quantity"], cells["Quantity"])]
    located = issued.locate(cells)
    sent_out = cells.assign(Quantity=located.of(issued.plan))
    # A number that was sent out as an override, the branch's own from an earlier round, becomes one again.
    restored = (located.of(issued.overridden) == 1) & differs(sent_out["Quantity"], cells["Quantity"])
    restored &= ~work.unneeded(sent_out)
    work.overrides.remove(work.overrides.find(cells[~restored], issued.calendar))
    work.enter(sent_out[restored], {"Branch quantity": sent_out["Quantity"][restored]})
    gone = cells[~restored]
    work.lay_over_last(gone.assign(Quantity=work.last.locate(gone).of(work.standing(work.last).quantities)))
    return forgotten + len(cells)
