"""An item's note holds head office's words and the branch's side by side. The Record knows which are the branch's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts, positions
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import KEYS
from demandsheet.planning.branches.returned import Returned
from demandsheet.planning.columns import row_ids
from demandsheet.planning.cycle.record import NOTES, Record
from demandsheet.planning.overrides.work import Work

BETWEEN = " | "
REWRITTEN = Topic("notes_rewritten", "{file} rewrote notes. They were: {notes:some}.", "Plan has the new ones.", "Plan")
LOOSE = Topic(
    "notes_without_item",
    "{file} has notes that are about no item of the plan: {notes:some}.",
    "They are under Reason on Overrides, and plan nothing.",
    "Overrides",
    warning=True,
)


def branch_notes(record: Record, rows: pd.DataFrame) -> list[str]:
    """For rows of the keys and Note: only the parts that came from the branch, as it wrote them."""
    theirs = _parts_by_row(record.sent_notes)
    return [
        BETWEEN.join(text for text in _unsigned(note, branch) if text in theirs[key]) if note else ""
        for key, branch, note in _each(rows)
    ]


def standing_branch_notes(record: Record, notes: pd.DataFrame) -> pd.DataFrame:
    """What a new cycle remembers of all that branches have sent."""
    said, shown = record.sent_notes, _parts_by_row(notes)
    stands = [bool(shown[key] & set(_unsigned(note, branch))) for key, branch, note in _each(said)]
    return said[np.array(stands, dtype=bool)]


def merge_notes(work: Work, file: Returned, findings: Findings) -> int:
    """Add those that no copy of this file has sent before, and count them."""
    assert work.record is not None, "a branch file comes from a plan that was written"
    if file.notes.empty:
        return 0
    memory = work.record.sent_notes
    said = memory[memory["Issue"] == file.record.issue]
    news = file.notes[positions(_keys(file.notes), _keys(said)) < 0]
    about_items = news["Item"] != ""
    count = _add_to_plan(work, news[about_items], _parts_by_row(memory), file, findings)
    count += _add_to_overrides(work, news[~about_items], file, findings)
    remembered = news[list(NOTES)].assign(Issue=file.record.issue)
    work.record = replace(work.record, sent_notes=pd.concat([memory, remembered], ignore_index=True))
    return count


def _keys(notes: pd.DataFrame) -> Texts:
    return row_ids(notes) + "\x1f" + notes["Note"].to_numpy(object)


def _each(notes: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """Each row's id, branch and note."""
    return zip(row_ids(notes), notes["Branch"], notes["Note"], strict=True)


def _unsigned(note: str, branch: str) -> list[str]:
    return [part.removeprefix(f"{branch}: ") for part in note.split(BETWEEN)]


def _parts_by_row(notes: pd.DataFrame) -> dict[str, set[str]]:
    parts: dict[str, set[str]] = defaultdict(set)
    for key, branch, note in _each(notes[notes["Note"] != ""]):
        parts[key].update(_unsigned(note, branch))
    return parts


def _add_to_plan(
    work: Work, notes: pd.DataFrame, theirs: dict[str, set[str]], file: Returned, findings: Findings
) -> int:
    """A note joins its item's others. It replaces one of the branch's that it was typed over, or adds words to."""
    ours = dict(zip(row_ids(work.notes), work.notes["Note"], strict=True))
    issued, added, rewritten = _parts_by_row(file.record.notes), [], []
    for (key, branch, note), (typed, *codes) in zip(_each(notes), notes[["Typed", *KEYS]].to_numpy(), strict=True):
        new = _unsigned(note, branch)
        before = dict(zip(_unsigned(ours[key], branch), ours[key].split(BETWEEN), strict=True)) if key in ours else {}
        parts = dict(before)
        for text in [text for text in before if typed and text not in new]:
            if note.startswith(f"{text} ") and text in theirs[key] | issued[key]:
                del parts[text]
            elif text in theirs[key] & issued[key]:
                rewritten.append(f"{codes[0]}: {parts.pop(text)}")
        signature = f"{branch}: " if parts else ""
        parts |= {text: signature + text for text in new if text not in parts}
        if parts != before:
            ours[key] = BETWEEN.join(parts.values())
            added.append((*codes, ours[key]))
    work.write_notes(pd.DataFrame(added, columns=list(NOTES), dtype=object))
    if rewritten:
        findings.note(REWRITTEN, file=file.name, notes=rewritten)
    return len(added)


def _add_to_overrides(work: Work, notes: pd.DataFrame, file: Returned, findings: Findings) -> int:
    """Notes about no item get rows that plan nothing, and stay until head office deletes them."""
    rows = pd.DataFrame({"Branch": notes["Branch"], "By": f"Branch {file.record.branch}", "Reason": notes["Note"]})
    work.overrides.append(rows)
    if len(rows):
        findings.note(LOOSE, file=file.name, notes=rows["Reason"].str.slice(0, 100).tolist())
    return len(rows)
