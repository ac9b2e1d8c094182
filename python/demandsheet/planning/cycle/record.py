"""What a plan must remember from one refresh to the next."""

from dataclasses import dataclass, field

import pandas as pd

from demandsheet.core.arrays import Floats, Texts, pick
from demandsheet.core.keys import KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.planning.cycle.snapshot import Snapshot

NOTES = (*KEYS, "Note")


def _no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns, dtype=object)


@dataclass(frozen=True)
class Record:
    """The plan as it was last written. What differs from it on a sheet was typed."""

    workbook: str  # the id that ties branch files to their head office
    snapshot: Snapshot
    shown: pd.DataFrame  # the Plan table as it was written, with every key
    waiting_notes: pd.DataFrame = field(default_factory=lambda: _no_rows(*NOTES))  # of rows that are not in the plan
    # All that copies of each branch file have sent, by the file's issue.
    sent_numbers: pd.DataFrame = field(default_factory=lambda: _no_rows("Issue", *KEYS, "Date", "Quantity"))
    sent_notes: pd.DataFrame = field(default_factory=lambda: _no_rows("Issue", *NOTES))
    # While a live refresh is under way: the Plan table that is being replaced, with its period under Value.
    previous: pd.DataFrame = field(default_factory=lambda: _no_rows("Value", *NOTES))
    most_sold: Floats | None = None  # each row's largest sales in a period; format 1 has none
    branch: str = ""  # in a branch file: whose it is
    issue: str = ""  # in a branch file: which split made it
    seals: dict[str, str] = field(default_factory=dict)  # in a branch file: by sheet, what shows that it was changed

    @property
    def notes(self) -> pd.DataFrame:
        notes = pd.concat([self.shown[list(NOTES)], self.waiting_notes], ignore_index=True)
        return notes[notes["Note"] != ""]


def notes_for(rows: SeriesIndex | pd.DataFrame, notes: pd.DataFrame) -> Texts:
    """Each row's note, or "", from a table of the keys and Note."""
    return pick(notes["Note"].to_numpy(object), SeriesIndex.of(notes).find(rows), "")
