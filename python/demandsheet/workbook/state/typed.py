"""Finding what has been typed on the Plan sheet, by comparing it with the Record, item by item and date by date."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask, differs, pick, positions
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.keys import KEYS, label
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.wording import amount
from demandsheet.ingest.tables import LARGEST_CHANGE
from demandsheet.ingest.totals import is_total
from demandsheet.io.amounts import readings
from demandsheet.io.grid import Grid, cell_text
from demandsheet.planning.columns import row_ids, shown_keys
from demandsheet.planning.cycle.record import NOTES, Record
from demandsheet.planning.cycle.snapshot import DECIMALS
from demandsheet.planning.overrides.ledger import Overrides, among
from demandsheet.workbook.state.record import RESTORE
from demandsheet.workbook.state.slips import check_proportion, check_reshuffled
from demandsheet.workbook.state.wide import Wide, period_headings, plain_numbers

ABOUT = ("Model", "Correction", "Note")
ROUNDED_ROWS = 5  # from this many, a grid that is rounded throughout was not rounded by hand
SHOWN_DECIMALS = 2  # of Correction; and nobody types a quantity with more
CLEARED = Topic(
    "cleared",
    "Cells of the plan were cleared ({count:,}).",
    "They keep their numbers. Type 0 for no demand; to undo an override, delete its row on Overrides.",
    "Plan",
    warning=True,
)
CLEARED_IN_BRANCH = replace(
    CLEARED,
    code="cleared_in_branch",
    action="They change nothing. For no demand the branch types 0; to take a number back, it enters that number under"
    " Branch quantity on Overrides.",
)
PERCENTS = Topic(
    "typed_percents",
    "Percents were typed over the plan ({count:,}).",
    "Each changed the number that stood there: {percent:+g}% made {after:units} of {before:units}.",
    "Plan",
)
TYPED_ON_FORECAST = Topic(
    "typed_on_forecast",
    "Numbers under Plan on the Forecast sheet were changed: {listed}.",
    "They do not count there. Type them on the Plan sheet.",
    "Forecast",
    warning=True,
)
LOST_COLUMNS = Topic(
    "plan_columns_lost",
    "Plan had no column headed {dates:some}.",
    "If a heading was changed, what was typed under it does not count. Type it again under the date.",
    "Plan",
    warning=True,
)
ROUNDED = Topic(
    "plan_rounded",
    "The whole plan had been rounded to {decimals} decimals.",
    "Cells that differ only by that ({count:,}) were not taken as overrides.",
    "Plan",
    warning=True,
)


@dataclass(frozen=True)
class Typed:
    cells: pd.DataFrame  # the keys, Date, Quantity, Period, Reason (the row's note)
    notes: pd.DataFrame  # the keys and Note: those that were written, changed or cleared
    found: pd.DataFrame  # the Plan table as it stands, with its period under Value
    beside: Mask  # the sheet's cells that are filled in and no part of the table


def read_typed(grid: Grid | None, record: Record | None, overrides: Overrides, findings: Findings) -> Typed:
    """Sorting, filtering and deleting rows change nothing. What could not be kept stops the work, by its cell."""
    versions = [] if record is None else [version for version in (record.shown, record.previous) if len(version)]
    indexes = [SeriesIndex.of(version) for version in versions]
    keys = shown_keys(*indexes)  # a column for any other is the user's own
    if grid is None or not grid.filled[1:].any():
        grid = Grid.from_rows([[*keys, *ABOUT]])
    changing = [key for key in keys if any(key not in shown_keys(index) for index in indexes)]
    wide = _table_rows(Wide.read(grid, (*keys, *ABOUT), changing), record)
    if record is None and wide.body.height:
        raise InputError(f"The hidden sheet Record is empty, so typed cells cannot be told. {RESTORE}", grid.place())

    found = wide.texts(*KEYS, *ABOUT).assign(Correction=plain_numbers(wide.column("Correction"))[:, 0])
    entered, written_as_percent = _entered(wide)
    found = found.join(entered)
    if record is not None and record.branch:
        found["Branch"] = found["Branch"].replace("", record.branch)
    dates = list(wide.periods)
    if record is not None and len(found):
        _warn_of_lost_columns(wide, record, findings)
    numbers = found[dates].to_numpy(float)
    _check_repeats(wide, found)

    written = [_beside(version, found) for version in versions] or [found]
    versions_numbers = [version[dates].to_numpy(float) for version in written]
    unlike = [differs(numbers, before) for before in versions_numbers]
    changed = np.isfinite(numbers) & np.all(unlike, axis=0)
    # After an interrupted refresh, the grid that was typed over is the one that it is most like.
    recorded = versions_numbers[int(np.argmin([cells.sum() for cells in unlike]))]
    _check_slipped_rows(wide, numbers, recorded, changed.any(axis=1))
    _check_computed_columns(wide, found, written)
    changed &= ~_rounded_by_a_program(numbers, recorded, changed, findings)
    percents = written_as_percent & np.all(unlike[1:], axis=0)  # an interrupted refresh may have applied it already
    percents |= wide.cells.shown_as_percent(changed & (np.abs(numbers) < LARGEST_CHANGE))
    if percents.any():
        numbers = _with_percents_applied(wide, numbers, recorded, percents, findings)
        changed = np.where(percents, differs(numbers, recorded), changed)
    _check_quantities(wide, changed & (numbers < 0))
    if (cleared := np.isnan(numbers) & np.isfinite(recorded)).any():
        topic = CLEARED_IN_BRANCH if record is not None and record.issue else CLEARED
        findings.note(topic, cell=wide.cells.addresses(cleared), count=cleared.sum())

    period = _period_shown(record, dates)
    rows, steps = np.nonzero(changed)
    cells = found.iloc[rows][list(NOTES)].rename(columns={"Note": "Reason"}).reset_index(drop=True)
    cells = cells.assign(Date=_days(wide)[steps], Quantity=numbers[rows, steps], Period=period)
    if record is not None and len(cells):
        doubtful = changed.copy()
        doubtful[changed] = ~among(cells, overrides.entries, record.snapshot.calendar)
        check_reshuffled(wide.cells, numbers, recorded, doubtful)
        check_proportion(wide.cells, numbers, recorded, _most(record, found), doubtful, record.snapshot)
    noted = np.all([found["Note"] != version["Note"].fillna("") for version in written], axis=0)
    return Typed(cells, found.loc[noted, list(NOTES)], found.assign(Value=period), _beside_table(grid, wide))


def _entered(wide: Wide) -> tuple[pd.DataFrame, Mask]:
    """The grid's numbers, and those among them that are text such as +10%."""
    values, index = wide.cells.distinct()
    worded = np.array([isinstance(value, str) and "%" in value for value in values])
    point, comma = readings(values[worded])
    sure = np.isfinite(np.fmax(point, comma)) & ~(np.abs(point - comma) > 0)
    values[worded] = np.where(sure, np.fmax(point, comma), values[worded])
    cells = replace(wide.cells, codes=index, values=values)
    plain = Wide(cells, {}, {date: step for step, date in enumerate(wide.periods)})
    remedy = "Type a number of units or a change such as +10%, or clear the cell. Words belong under Note."
    return plain.numbers(remedy), worded[index]


def _with_percents_applied(wide: Wide, numbers: Floats, recorded: Floats, percents: Mask, findings: Findings) -> Floats:
    """A percent changes the number that it was typed over."""
    faults = {
        "No number stood here for the percent to change. Type the units.": np.isnan(recorded),
        "This would plan less than 0. Type -100% or more.": numbers < -1,
    }
    for problem, where in faults.items():
        if (where & percents).any():
            raise InputError(problem, wide.cells.first(where & percents)[1])
    applied = np.where(percents, (recorded * (1 + numbers)).round(DECIMALS), numbers)
    first = {"percent": numbers[percents][0] * 100, "after": applied[percents][0], "before": recorded[percents][0]}
    findings.note(PERCENTS, cell=wide.cells.addresses(percents), count=percents.sum(), **first)
    return applied


def _most(record: Record, found: pd.DataFrame) -> Floats:
    """Each row's largest quantity in a period, sold or planned. An inserted row gets the largest of all."""
    snapshot = record.snapshot
    most = np.maximum(snapshot.plan, snapshot.corrected).max(axis=1)
    if record.most_sold is not None:
        most = np.fmax(most, record.most_sold)
    return pick(most, snapshot.index.find(found), most.max())


def warn_of_typing_on_forecast(grid: Grid | None, record: Record, findings: Findings) -> None:
    """The Forecast sheet has a column named Plan too, but it only reports."""
    written = record.snapshot
    names = (*shown_keys(written.index), "Date", "Plan")
    if grid is None or not grid.height or not set(names) <= set(grid.take([0]).texts()[0]):
        return
    wide = Wide.read(grid, names)
    cells = wide.texts(*KEYS, "Date").assign(Period=written.calendar.period)
    cells["Date"] = pd.to_datetime(cells["Date"], format="%Y-%m-%d", errors="coerce")
    shown = plain_numbers(wide.column("Plan"))[:, 0]
    # More than rounding explains.
    if len(rows := np.flatnonzero(np.abs(shown - written.locate(cells).of(written.plan)) > 0.5)):
        changed = zip(SeriesIndex.of(cells.iloc[rows]).labels(), cells["Date"].iloc[rows], shown[rows], strict=True)
        listed = some((f"{name} on {day:%Y-%m-%d} ({amount(number)})" for name, day, number in changed), len(rows))
        findings.note(TYPED_ON_FORECAST, cell=wide.column("Plan").address(rows[0], 0), listed=listed)


def _table_rows(wide: Wide, record: Record | None) -> Wide:
    """The table's rows: down to the first gap or totals row below the last item that we wrote."""
    codes = wide.texts(*KEYS)
    known = record.snapshot.index.find(codes) >= 0 if record else np.zeros(len(codes), dtype=bool)
    nameless, filled = (codes["Item"] == "").to_numpy(), wide.filled
    totals = ~known & np.array([is_total(item, "likely") for item in codes["Item"]], dtype=bool)
    below = np.cumsum(known[::-1])[::-1] == 0
    inside = filled & (np.cumsum(below & (nameless | totals)) == 0)
    if (inside & nameless).any():
        _, place = wide.column("Item").first((inside & nameless)[:, None])
        raise InputError("This row of the plan has no item. Type its code, or delete the row.", place)
    return wide.take(inside)


def _warn_of_lost_columns(wide: Wide, record: Record, findings: Findings) -> None:
    lost = [date for date in period_headings(record.shown) if date not in wide.periods]
    if lost and record.previous.empty:
        findings.note(LOST_COLUMNS, dates=lost)


def _beside_table(grid: Grid, wide: Wide) -> Mask:
    ours = wide.body.column_numbers[[*wide.named.values(), *wide.periods.values()]]
    read = np.isin(grid.row_numbers, wide.body.row_numbers)[:, None] & np.isin(grid.column_numbers, ours)
    read[0] = True
    return grid.filled & ~read


def _days(wide: Wide) -> pd.DatetimeIndex:
    days = pd.to_datetime(list(wide.periods), format="%Y-%m-%d", errors="coerce")
    if days.hasnans:
        heading = list(wide.periods)[days.isna().argmax()]
        raise InputError(f"The heading {heading} is no date. Correct it.", wide.body.place())
    return days


def _beside(version: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """A table that we wrote, in the rows and columns of the one that we found."""
    rows = SeriesIndex.of(version).find(found)
    return version.reindex(index=rows, columns=found.columns).reset_index(drop=True)


def _period_shown(record: Record | None, dates: list[str]) -> str:
    """An interrupted refresh may have left the grid of the refresh before."""
    if record is None:
        return ""
    if len(record.previous) and sorted(dates) != period_headings(record.shown):
        return record.previous["Value"].iloc[0]
    return record.snapshot.calendar.period


def _check_quantities(wide: Wide, impossible: Mask) -> None:
    if impossible.any():
        value, place = wide.cells.first(impossible)
        raise InputError(
            f"{cell_text(value)} cannot be a planned quantity. Type the units that you expect, 0 or more,"
            " or a cut such as -10%.",
            place,
        )


def _check_repeats(wide: Wide, found: pd.DataFrame) -> None:
    keys = row_ids(found)
    first = positions(keys, keys)
    numbers, notes = found[list(wide.periods)].to_numpy(float), found["Note"].to_numpy()
    if (unlike := differs(numbers, numbers[first]).any(axis=1) | (notes != notes[first])).any():
        row, items = int(unlike.argmax()), wide.column("Item")
        raise InputError(
            f"{label(*found.loc[row, list(KEYS)])} has two rows that differ: this one, and the one at"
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
        "Correction": "Clear the cell, and type units or a percent over the quantities.",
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
            findings.note(ROUNDED, decimals=decimals, count=rounded.sum())
            return rounded
    return np.zeros_like(changed)
