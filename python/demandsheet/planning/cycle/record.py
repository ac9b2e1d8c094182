"""The hidden Record sheet: what the workbook must remember between refreshes. docs/format.md describes it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Texts, pick, positions
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError, Place
from demandsheet.core.periods import PERIODS
from demandsheet.io.grid import Grid, cell_text
from demandsheet.planning.cycle.snapshot import Snapshot, row_keys
from demandsheet.planning.cycle.wide import Wide, period_headings, plain_numbers

FORMAT = 2
READABLE = ("1", "2")
ROWS_PER_ITEM = 5  # at most: plan, forecast, corrected, merged and previous
COLUMNS = ("Entry", "Value", "Item", "Branch", "Category", "Model", "Correction", "Note")
SEAL_CHARACTERS = 30_000  # in one cell
NOTES = ("Item", "Branch", "Note")
RESTORE = (
    "Go back to an earlier copy of the workbook. Or enter what you have typed since the last refresh on Overrides,"
    " delete the rows below the headings of Plan and of the hidden sheet Record, and refresh."
)


def _no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=columns, dtype=object)


@dataclass(frozen=True)
class Record:
    workbook: str  # the id that ties branch files to their head office
    snapshot: Snapshot
    shown: pd.DataFrame  # the Plan table as it was written
    # Item, Branch and Note of items that have a note but no row in the plan.
    waiting_notes: pd.DataFrame = field(default_factory=lambda: _no_rows(*NOTES))
    # All that copies of each branch file have sent: Value (its issue), Item, Branch, Note and a column per period.
    merged: pd.DataFrame = field(default_factory=lambda: _no_rows("Value", *NOTES))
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

    def refuse_branch_file(self, place: Place) -> None:
        if self.issue:
            raise InputError(
                f"This is the file of branch {self.branch}, which holds only a part of the plan. Use head office's"
                " workbook, and bring this file's changes into it with: demandsheet branches merge WORKBOOK FILE",
                place,
            )


def notes_for(keys: Texts, notes: pd.DataFrame) -> Texts:
    """Each row's note, or "", from a table of Item, Branch and Note."""
    return pick(notes["Note"].to_numpy(object), positions(keys, row_keys(notes["Item"], notes["Branch"])), "")


def record_table(record: Record) -> pd.DataFrame:
    snapshot = record.snapshot
    codes = pd.DataFrame({"Item": snapshot.items, "Branch": snapshot.branches})
    dates = period_headings(record.shown)
    most_sold = np.nan if record.most_sold is None else record.most_sold
    seals = [
        (sheet, seal[start : start + SEAL_CHARACTERS])
        for sheet, seal in record.seals.items()
        for start in range(0, len(seal), SEAL_CHARACTERS)
    ]
    parts = {
        "plan": record.shown.assign(Category=snapshot.categories),
        # The only column of numbers that is no period's.
        "forecast": codes.assign(Correction=most_sold).join(pd.DataFrame(snapshot.forecast, columns=dates)),
        "corrected": codes.join(pd.DataFrame(snapshot.corrected, columns=dates))[snapshot.overridden.any(axis=1)],
        "note": record.waiting_notes,
        "merged": record.merged,
        "previous": record.previous,
        "seal": pd.DataFrame(seals, columns=["Value", "Note"], dtype=object),
    }
    facts = {
        "format": FORMAT,
        "id": record.workbook,
        "cycle": snapshot.cycle,
        "period": snapshot.calendar.period,
        "rows": len(codes),
        **({"branch": record.branch, "issue": record.issue} if record.issue else {}),
    }
    rows = [part.assign(Entry=entry) for entry, part in parts.items() if len(part)]
    table = pd.concat([pd.DataFrame({"Entry": list(facts), "Value": map(str, facts.values())}), *rows])
    table = table[[*COLUMNS, *sorted(period_headings(table))]].reset_index(drop=True)
    return table.fillna({column: "" for column in COLUMNS if column != "Correction"})


def check_format(grid: Grid | None) -> None:
    """Every format keeps its version in B2, so that a release can refuse a later one before reading further."""
    if grid is not None and grid.height > 1 and grid.width > 1 and grid.cell(1, 0) == "format":
        version = cell_text(grid.cell(1, 1))
        if version.isdecimal() and int(version) > FORMAT:
            raise InputError(
                f"This workbook has format version {version}, which a newer demandsheet wrote; this one reads"
                f" up to version {FORMAT}. Update demandsheet.",
                grid.place(),
            )


def read_record(grid: Grid | None) -> Record | None:
    """None for a workbook that has never been refreshed."""
    if grid is None or not grid.filled[1:].any():
        return None
    check_format(grid)
    wide = Wide.read(grid, COLUMNS)
    table = wide.texts(*COLUMNS).assign(Correction=plain_numbers(wide.column("Correction"))[:, 0])
    table = table.join(wide.numbers(RESTORE))
    entries = table["Entry"].to_numpy()
    facts = dict(zip(entries[::-1], table["Value"].to_numpy()[::-1], strict=True))

    def rows(entry: str, *columns: str) -> pd.DataFrame:
        part = table[entries == entry].reset_index(drop=True)
        return part[[*columns, *(date for date in sorted(wide.periods) if part[date].notna().any())]]

    shown = rows("plan", "Item", "Branch", "Model", "Correction", "Note")
    dates = period_headings(shown)
    whole = facts.get("format") in READABLE and facts.get("id") and facts.get("rows") == str(len(shown))
    if not (whole and facts.get("period") in PERIODS and dates[:1] == [facts.get("cycle")]):
        raise InputError(f"This hidden sheet has been changed, so typed cells cannot be told. {RESTORE}", grid.place())

    keys, plan = row_keys(shown["Item"], shown["Branch"]), shown[dates].to_numpy(float)
    forecast, corrected = (rows(entry, "Item", "Branch", "Correction") for entry in ("forecast", "corrected"))
    forecasts, corrections = (
        pick(
            part.reindex(columns=["Correction", *dates]).to_numpy(float),
            positions(keys, row_keys(part["Item"], part["Branch"])),
        )
        for part in (forecast, corrected)
    )
    most_sold, forecasts, corrections = forecasts[:, 0], forecasts[:, 1:], corrections[:, 1:]
    snapshot = Snapshot(
        calendar=Calendar(facts["period"], np.datetime64(dates[0]), len(dates)),
        items=shown["Item"].to_numpy(object),
        branches=shown["Branch"].to_numpy(object),
        categories=table["Category"].to_numpy(object)[entries == "plan"],
        forecast=forecasts,
        corrected=np.where(np.isnan(corrections), plan, corrections),
        plan=plan,
    )
    return Record(
        facts["id"],
        snapshot,
        shown,
        waiting_notes=rows("note", *NOTES),
        merged=rows("merged", "Value", *NOTES),
        previous=rows("previous", "Value", "Model", "Correction", *NOTES),
        most_sold=most_sold,
        branch=facts.get("branch", ""),
        issue=facts.get("issue", ""),
        seals={str(sheet): "".join(pieces) for sheet, pieces in table[entries == "seal"].groupby("Value")["Note"]},
    )
