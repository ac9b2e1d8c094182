"""The hidden Record sheet: what the workbook must remember between refreshes. docs/format.md describes it."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, pick
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError, Place
from demandsheet.core.keys import CATEGORY, KEYS, USUAL_GROUPS
from demandsheet.core.periods import PERIODS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.io.grid import Grid, cell_text
from demandsheet.planning.columns import FURTHER_KEYS, without_unused_keys
from demandsheet.planning.cycle.record import NOTES, Record
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.workbook.state.wide import Wide, period_headings, plain_numbers

FORMAT = 2
READABLE = ("1", "2")
ROWS_PER_ITEM = 5  # at most: plan, forecast, corrected, merged and previous
COLUMNS = ("Entry", "Value", *KEYS, CATEGORY, "Model", "Correction", "Note")
GROUP = "Group: "  # before the name of each further group, which may be any word
SEAL_CHARACTERS = 30_000  # in one cell
RESTORE = (
    "Go back to an earlier copy of the workbook. Or enter what you have typed since the last refresh on Overrides,"
    " delete the rows below the headings of Plan and of the hidden sheet Record, and refresh."
)


def record_table(record: Record) -> pd.DataFrame:
    snapshot = record.snapshot
    index, codes = snapshot.index, record.shown[list(KEYS)]
    groups = {GROUP + name: index[name] for name in index.groups[1:] if name not in USUAL_GROUPS or index.has(name)}
    dates = period_headings(record.shown)
    most_sold = np.nan if record.most_sold is None else record.most_sold
    seals = [
        (sheet, seal[start : start + SEAL_CHARACTERS])
        for sheet, seal in record.seals.items()
        for start in range(0, len(seal), SEAL_CHARACTERS)
    ]
    parts = {
        "plan": record.shown.assign(Category=index[CATEGORY], **groups),
        # The only column of numbers that is no period's.
        "forecast": codes.assign(Correction=most_sold).join(pd.DataFrame(snapshot.forecast, columns=dates)),
        "corrected": codes.join(pd.DataFrame(snapshot.corrected, columns=dates))[snapshot.overridden.any(axis=1)],
        "note": record.waiting_notes,
        "merged": _merged_rows(record),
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
    table = table[[*COLUMNS, *groups, *sorted(period_headings(table))]].reset_index(drop=True)
    return without_unused_keys(table.fillna({column: "" for column in (*COLUMNS, *groups) if column != "Correction"}))


def _merged_rows(record: Record) -> pd.DataFrame:
    """A second number for a cell gets a second row."""
    parts, names = [record.sent_notes], ["Issue", *KEYS]
    if len(cells := record.sent_numbers):
        cells = cells.assign(
            Date=cells["Date"].dt.strftime("%Y-%m-%d"), Turn=cells.groupby([*names, "Date"]).cumcount()
        )
        parts.insert(0, cells.pivot(index=[*names, "Turn"], columns="Date", values="Quantity").reset_index())
    return pd.concat(parts).rename(columns={"Issue": "Value"})


def office_record(record: Record | None, place: Place) -> Record:
    """Refuses a workbook without a plan, and a branch file."""
    if record is None:
        raise InputError("This workbook has no plan yet. Refresh it first.", place)
    if record.issue:
        raise InputError(
            f"This is the file of branch {record.branch}, which holds only a part of the plan. Use head office's"
            " workbook, and bring this file's changes into it with: demandsheet branches merge WORKBOOK FILE",
            place,
        )
    return record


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
    groups = [heading for heading in grid.take([0]).texts()[0] if heading.startswith(GROUP)]
    wide = Wide.read(grid, (*COLUMNS, *groups), FURTHER_KEYS)
    table = wide.texts(*COLUMNS, *groups).assign(Correction=plain_numbers(wide.column("Correction"))[:, 0])
    table = table.join(wide.numbers(RESTORE))
    entries = table["Entry"].to_numpy()
    facts = dict(zip(entries[::-1], table["Value"].to_numpy()[::-1], strict=True))

    def rows(entry: str, *columns: str) -> pd.DataFrame:
        part = table[entries == entry].reset_index(drop=True)
        return part[[*columns, *(date for date in sorted(wide.periods) if part[date].notna().any())]]

    shown = rows("plan", *KEYS, "Model", "Correction", "Note")
    dates = period_headings(shown)
    whole = facts.get("format") in READABLE and facts.get("id") and facts.get("rows") == str(len(shown))
    if not (whole and facts.get("period") in PERIODS and dates[:1] == [facts.get("cycle")]):
        raise InputError(f"This hidden sheet has been changed, so typed cells cannot be told. {RESTORE}", grid.place())

    planned = table[entries == "plan"]
    index = SeriesIndex.of({name.removeprefix(GROUP): planned[name] for name in (*KEYS, CATEGORY, *groups)})

    def numbers(entry: str, columns: list[str]) -> Floats:
        part = table[entries == entry]
        return pick(part[columns].to_numpy(float), SeriesIndex.of(part).find(index))

    plan, forecast = shown[dates].to_numpy(float), numbers("forecast", ["Correction", *dates])
    corrected, calendar = numbers("corrected", dates), Calendar(facts["period"], np.datetime64(dates[0]), len(dates))
    merged = rows("merged", "Value", *NOTES).rename(columns={"Value": "Issue"})
    sent = merged.melt(["Issue", *KEYS], period_headings(merged), "Date", "Quantity").dropna(subset="Quantity")
    return Record(
        facts["id"],
        Snapshot(calendar, index, forecast[:, 1:], np.where(np.isnan(corrected), plan, corrected), plan),
        shown,
        waiting_notes=rows("note", *NOTES)[list(NOTES)],
        sent_numbers=sent.astype({"Date": "M8[s]", "Quantity": float}),
        sent_notes=merged.loc[merged["Note"] != "", ["Issue", *NOTES]],
        previous=rows("previous", "Value", "Model", "Correction", *NOTES),
        most_sold=forecast[:, 0],
        branch=facts.get("branch", ""),
        issue=facts.get("issue", ""),
        seals={str(sheet): "".join(pieces) for sheet, pieces in table[entries == "seal"].groupby("Value")["Note"]},
    )
