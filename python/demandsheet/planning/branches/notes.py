"""An item's note holds head office's words and the branch's side by side. The Record knows which are the branch's."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts, positions
from demandsheet.core.demand import row_key
from demandsheet.core.findings import Findings, some
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.cycle.record import NOTES, Record
from demandsheet.planning.cycle.snapshot import row_keys
from demandsheet.planning.overrides.work import Work

BETWEEN = " | "


def branch_notes(record: Record, rows: pd.DataFrame) -> list[str]:
    """For rows of Item, Branch and Note: only the parts that came from the branch, as it wrote them."""
    theirs = _parts_by_row(record.merged)
    return [
        BETWEEN.join(text for text in _unsigned(note, branch) if text in theirs[row_key(item, branch)]) if note else ""
        for item, branch, note in rows[list(NOTES)].to_numpy()
    ]


def standing_branch_notes(record: Record, notes: pd.DataFrame) -> pd.DataFrame:
    """What a new cycle remembers of all that branches have sent."""
    said = record.merged.loc[record.merged["Note"] != "", ["Value", *NOTES]]
    shown = _parts_by_row(notes)
    rows = said[list(NOTES)].to_numpy()
    stands = [bool(shown[row_key(item, branch)] & set(_unsigned(note, branch))) for item, branch, note in rows]
    return said[np.array(stands, dtype=bool)]


def merge_notes(work: Work, file: Returned, findings: Findings) -> int:
    """Add those that no copy of this file has sent before, and count them."""
    assert work.record is not None, "a branch file comes from a plan that was written"
    if file.notes.empty:
        return 0
    memory = work.record.merged
    said = memory[(memory["Value"] == file.record.issue) & (memory["Note"] != "")]
    news = file.notes[positions(_keys(file.notes), _keys(said)) < 0]
    about_items = news["Item"] != ""
    count = _add_to_plan(work, news[about_items], _parts_by_row(memory), file, findings)
    count += _add_to_overrides(work, news[~about_items], file, findings)
    remembered = news[list(NOTES)].assign(Value=file.record.issue)
    work.record = replace(work.record, merged=pd.concat([memory, remembered], ignore_index=True))
    return count


def _keys(notes: pd.DataFrame) -> Texts:
    return row_keys(notes["Item"], notes["Branch"]) + "\x1f" + notes["Note"].to_numpy(object)


def _unsigned(note: str, branch: str) -> list[str]:
    return [part.removeprefix(f"{branch}: ") for part in note.split(BETWEEN)]


def _parts_by_row(notes: pd.DataFrame) -> dict[str, set[str]]:
    parts: dict[str, set[str]] = defaultdict(set)
    for item, branch, note in notes.loc[notes["Note"] != "", list(NOTES)].to_numpy():
        parts[row_key(item, branch)].update(_unsigned(note, branch))
    return parts


def _add_to_plan(
    work: Work, notes: pd.DataFrame, theirs: dict[str, set[str]], file: Returned, findings: Findings
) -> int:
    """A note joins its item's others. It replaces one of the branch's that it was typed over, or adds words to."""
    ours = dict(zip(row_keys(work.notes["Item"], work.notes["Branch"]), work.notes["Note"], strict=True))
    issued, added, rewritten = _parts_by_row(file.record.notes), [], []
    for item, branch, note, typed in notes[[*NOTES, "Typed"]].to_numpy():
        key, new = row_key(item, branch), _unsigned(note, branch)
        before = dict(zip(_unsigned(ours[key], branch), ours[key].split(BETWEEN), strict=True)) if key in ours else {}
        parts = dict(before)
        for text in [text for text in before if typed and text not in new]:
            if note.startswith(f"{text} ") and text in theirs[key] | issued[key]:
                del parts[text]
            elif text in theirs[key] & issued[key]:
                rewritten.append(f"{item}: {parts.pop(text)}")
        signature = f"{branch}: " if parts else ""
        parts |= {text: signature + text for text in new if text not in parts}
        if parts != before:
            ours[key] = BETWEEN.join(parts.values())
            added.append((item, branch, ours[key]))
    work.write_notes(pd.DataFrame(added, columns=list(NOTES), dtype=object))
    if rewritten:
        findings.add(
            f"{file.name} rewrote notes. They were: {some(rewritten)}.", "Plan has the new ones.", sheet="Plan"
        )
    return len(added)


def _add_to_overrides(work: Work, notes: pd.DataFrame, file: Returned, findings: Findings) -> int:
    """Notes about no item get rows that plan nothing, and stay until head office deletes them."""
    rows = pd.DataFrame({"Branch": notes["Branch"], "By": f"Branch {file.record.branch}", "Reason": notes["Note"]})
    work.overrides.append(rows)
    if len(rows):
        told = f"{file.name} has notes that are about no item of the plan: {some(rows['Reason'].str.slice(0, 100))}."
        findings.add(told, "They are under Reason on Overrides, and plan nothing.", sheet="Overrides", warning=True)
    return len(rows)
