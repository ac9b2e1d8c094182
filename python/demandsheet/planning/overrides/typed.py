"""Finding what has been typed on the Plan sheet, by comparing it with the Record, item by item and date by date."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.demand import Floats, Mask
from demandsheet.data.errors import InputError
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import Grid, cell_text
from demandsheet.data.headings import SUM
from demandsheet.data.wording import amount, label
from demandsheet.planning.cycle.record import NOTES, RESTORE, Record
from demandsheet.planning.cycle.snapshot import DECIMALS, differs, positions, row_keys
from demandsheet.planning.cycle.wide import Wide, period_headings, plain_numbers

PLAN_COLUMNS = ("Item", "Branch", "Model", "Correction", "Note")
ROUNDED_ROWS = 5  # from this many, a grid that is rounded throughout was not rounded by hand
SHOWN_DECIMALS = 2  # of Correction; and nobody types a quantity with more
CLEARED = "They keep their numbers. Type 0 for no demand; to undo an override, delete its row on Overrides."
CLEARED_IN_BRANCH = "They count as they were sent out. If no demand was meant, type 0."


@dataclass(frozen=True)
class Typed:
    cells: pd.DataFrame  # Item, Branch, Date, Quantity, Period, Reason (the row's note)
    notes: pd.DataFrame  # Item, Branch, Note: those that were written, changed or cleared
    found: pd.DataFrame  # the Plan table as it stands, with its period under Value


def read_typed(grid: Grid | None, record: Record | None, findings: Findings) -> Typed:
    """Sorting, filtering and deleting rows change nothing. What could not be kept stops the work, by its cell."""
    if grid is None or not grid.filled[1:].any():
        grid = Grid.from_rows([PLAN_COLUMNS])
    wide = _table_rows(Wide.read(grid, PLAN_COLUMNS), record)
    if record is None and wide.body.height:
        raise InputError(f"The hidden sheet Record is empty, so typed cells cannot be told. {RESTORE}", grid.place())

    found = wide.texts(*PLAN_COLUMNS).assign(Correction=plain_numbers(wide.column("Correction"))[:, 0])
    found = found.join(wide.numbers("Type a plain number of units, or clear the cell. Words belong under Note."))
    if record is not None and record.branch:
        found["Branch"] = found["Branch"].replace("", record.branch)
    dates = list(wide.periods)
    if record is not None and len(found):
        _warn_of_unread_cells(grid, wide, record, findings)
    numbers = found[dates].to_numpy(float)
    _check_quantities(wide, numbers)
    _check_repeats(wide, found)

    versions = [] if record is None else [record.shown, record.previous]
    written = [_beside(version, found) for version in versions if len(version)] or [found]
    changed = np.isfinite(numbers)
    for version in written:
        changed &= differs(numbers, version[dates].to_numpy(float))
    recorded = written[0][dates].to_numpy(float)
    _check_slipped_rows(wide, numbers, recorded, changed.any(axis=1))
    _check_computed_columns(wide, found, written)
    changed &= ~_rounded_by_a_program(numbers, recorded, changed, findings)
    if (cleared := np.isnan(numbers) & np.isfinite(recorded)).any():
        findings.add(
            f"Cells of the plan were cleared ({cleared.sum():,}).",
            CLEARED_IN_BRANCH if record is not None and record.issue else CLEARED,
            sheet="Plan",
            cell=wide.cells.addresses(cleared),
            warning=True,
        )

    period = _period_shown(record, dates)
    rows, steps = np.nonzero(changed)
    cells = found.iloc[rows][list(NOTES)].rename(columns={"Note": "Reason"}).reset_index(drop=True)
    cells = cells.assign(Date=_days(wide)[steps], Quantity=numbers[rows, steps], Period=period)
    noted = np.all([found["Note"] != version["Note"].fillna("") for version in written], axis=0)
    return Typed(cells, found.loc[noted, list(NOTES)], found.assign(Value=period))


def warn_of_typing_on_forecast(grid: Grid | None, record: Record, findings: Findings) -> None:
    """The Forecast sheet has a column named Plan too, but it only reports."""
    if grid is None or not grid.height or not {"Item", "Branch", "Date", "Plan"} <= set(grid.take([0]).texts()[0]):
        return
    wide, written = Wide.read(grid, ("Item", "Branch", "Date", "Plan")), record.snapshot
    cells = wide.texts("Item", "Branch", "Date").assign(Period=written.calendar.period)
    cells["Date"] = pd.to_datetime(cells["Date"], format="%Y-%m-%d", errors="coerce")
    shown = plain_numbers(wide.column("Plan"))[:, 0]
    # More than rounding explains.
    if len(rows := np.flatnonzero(np.abs(shown - written.locate(cells).of(written.plan)) > 0.5)):
        listed = (f"{label(cell.Item, cell.Branch)} on {cell.Date:%Y-%m-%d}" for cell in cells.iloc[rows].itertuples())
        values = (f"{name} ({amount(number)})" for name, number in zip(listed, shown[rows], strict=True))
        findings.add(
            f"Numbers under Plan on the Forecast sheet were changed: {some(values, len(rows))}.",
            "They do not count there. Type them on the Plan sheet.",
            sheet="Forecast",
            cell=wide.column("Plan").address(rows[0], 0),
            warning=True,
        )


def _table_rows(wide: Wide, record: Record | None) -> Wide:
    """The table's rows: down to the first gap or totals row below the last item that we wrote."""
    codes = wide.texts("Item", "Branch")
    known = np.zeros(len(codes), dtype=bool)
    if record is not None:
        known = positions(row_keys(codes["Item"], codes["Branch"]), record.snapshot.keys) >= 0
    nameless, filled = (codes["Item"] == "").to_numpy(), wide.filled
    totals = ~known & np.array([bool(SUM.fullmatch(item)) for item in codes["Item"]], dtype=bool)
    below = np.cumsum(known[::-1])[::-1] == 0
    inside = filled & (np.cumsum(below & (nameless | totals)) == 0)
    if (inside & nameless).any():
        _, place = wide.column("Item").first((inside & nameless)[:, None])
        raise InputError("This row of the plan has no item. Type its code, or delete the row.", place)
    return wide.take(inside)


def _warn_of_unread_cells(grid: Grid, wide: Wide, record: Record, findings: Findings) -> None:
    lost = [date for date in period_headings(record.shown) if date not in wide.periods]
    if lost and record.previous.empty:
        action = "If a heading was changed, what was typed under it does not count. Type it again under the date."
        findings.add(f"Plan had no column headed {some(lost)}.", action, sheet="Plan", warning=True)
    if not record.issue:  # in head office's workbook, cells beside the table stay where they are
        return
    ours = wide.body.column_numbers[[*wide.named.values(), *wide.periods.values()]]
    read = np.isin(grid.row_numbers, wide.body.row_numbers)[:, None] & np.isin(grid.column_numbers, ours)
    read[0] = True
    if (beside := grid.filled & ~read).any():
        findings.add(
            f"Cells beside or below the plan were filled in, the first with {cell_text(grid.first(beside)[0])!r}.",
            "They were not merged. Read them in the branch's file.",
            sheet="Plan",
            cell=grid.addresses(beside),
            warning=True,
        )


def _days(wide: Wide) -> pd.DatetimeIndex:
    days = pd.to_datetime(list(wide.periods), format="%Y-%m-%d", errors="coerce")
    if days.hasnans:
        heading = list(wide.periods)[days.isna().argmax()]
        raise InputError(f"The heading {heading} is no date. Correct it.", wide.body.place())
    return days


def _beside(version: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """A table that we wrote, in the rows and columns of the one that we found."""
    rows = positions(row_keys(found["Item"], found["Branch"]), row_keys(version["Item"], version["Branch"]))
    return version.reindex(index=rows, columns=found.columns).reset_index(drop=True)


def _period_shown(record: Record | None, dates: list[str]) -> str:
    """An interrupted refresh may have left the grid of the refresh before."""
    if record is None:
        return ""
    if len(record.previous) and sorted(dates) != period_headings(record.shown):
        return record.previous["Value"].iloc[0]
    return record.snapshot.calendar.period


def _check_quantities(wide: Wide, numbers: Floats) -> None:
    if (impossible := numbers < 0).any():
        value, place = wide.cells.first(impossible)
        raise InputError(
            f"{cell_text(value)} cannot be a planned quantity. Type the units that you expect, 0 or more;"
            " for a cut in percent, add a row to Overrides.",
            place,
        )


def _check_repeats(wide: Wide, found: pd.DataFrame) -> None:
    keys = row_keys(found["Item"], found["Branch"])
    first = positions(keys, keys)
    numbers, notes = found[list(wide.periods)].to_numpy(float), found["Note"].to_numpy()
    if (unlike := differs(numbers, numbers[first]).any(axis=1) | (notes != notes[first])).any():
        row, items = int(unlike.argmax()), wide.column("Item")
        raise InputError(
            f"{label(*found.loc[row, ['Item', 'Branch']])} has two rows that differ: this one, and the one at"
            f" {items.address(first[row], 0)}. Keep one of them.",
            items.place(row),
        )


def _check_slipped_rows(wide: Wide, numbers: Floats, recorded: Floats, changed: Mask) -> None:
    """Sorting only some columns gives rows one another's numbers, to decimals that nobody types."""
    rows = np.flatnonzero(changed)
    before = {row.tobytes() for row in recorded[rows].round(DECIMALS)}
    computed = rows[differs(numbers[rows], numbers[rows].round(SHOWN_DECIMALS)).any(axis=1)]
    if len(slipped := [row for row in computed.tolist() if numbers[row].round(DECIMALS).tobytes() in before]) > 1:
        raise InputError(
            f"This row and others ({len(slipped) - 1:,}) have one another's numbers, as if only some columns had been"
            " sorted or shifted. Undo that, or clear those rows' numbers and type your own changes again.",
            wide.column("Item").place(slipped[0]),
        )


def _check_computed_columns(wide: Wide, found: pd.DataFrame, written: list[pd.DataFrame]) -> None:
    """These columns are rewritten, so whatever was typed in them would be lost."""
    ours = np.any([version["Item"].notna() for version in written], axis=0)
    factors = found["Correction"].to_numpy(float)
    rounding = 0.5 * 10.0**-SHOWN_DECIMALS
    changed = {
        "Model": [found["Model"] != version["Model"] for version in written],
        "Correction": [~(np.abs(factors - version["Correction"].to_numpy(float)) < rounding) for version in written],
    }
    remedies = {
        "Model": "Clear the cell, and choose the item's model on the Items sheet.",
        "Correction": "Clear the cell, and type over the quantities or add a percent to Overrides.",
    }
    for heading, unlike in changed.items():
        cells = wide.column(heading)
        if (typed := ours & np.all(unlike, axis=0) & cells.filled[:, 0]).any():
            place = cells.place(int(typed.argmax()))
            raise InputError(f"{heading} shows a result, so typing here has no effect. {remedies[heading]}", place)


def _rounded_by_a_program(numbers: Floats, recorded: Floats, changed: Mask, findings: Findings) -> Mask:
    """Excel's "precision as displayed" rounds every cell. Taken as typed, that would freeze the whole plan."""
    for decimals in range(DECIMALS) if changed.any(axis=1).sum() >= ROUNDED_ROWS else ():
        rounded = changed & (np.abs(numbers - recorded) <= 0.5001 * 10.0**-decimals)
        if rounded.any(axis=1).sum() >= ROUNDED_ROWS and not differs(numbers, numbers.round(decimals)).any():
            findings.add(
                f"The whole plan had been rounded to {decimals} decimals.",
                f"Cells that differ only by that ({rounded.sum():,}) were not taken as overrides.",
                sheet="Plan",
                warning=True,
            )
            return rounded
    return np.zeros_like(changed)
