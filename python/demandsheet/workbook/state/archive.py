"""The Archive sheet: each past cycle's forecast and plan, a row per item and measure and a column per lag."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import pick, positions
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import InputError
from demandsheet.core.keys import KEYS
from demandsheet.core.periods import PERIODS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.io.grid import SHEET_ROWS, Grid
from demandsheet.planning.columns import FURTHER_KEYS, row_ids, without_unused_keys
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.workbook.state.wide import Wide

COLUMNS = ("Cycle", "Period", *KEYS, "Measure")
# Every refresh reads the sheet, so it is kept far smaller than a sheet can be.
MOST_CELLS = 3_000_000
REMEDY = "The Archive is not for editing: correct the cell, or delete its row."


@dataclass(frozen=True)
class Archive:
    table: pd.DataFrame  # with every key

    @classmethod
    def read(cls, grid: Grid | None) -> "Archive":
        if grid is None or not grid.filled[1:].any():
            return cls(pd.DataFrame(columns=COLUMNS))
        wide = Wide.read(grid, COLUMNS, FURTHER_KEYS, r"Lag [1-9]\d{0,3}")
        wide = wide.take(wide.column("Measure").filled[:, 0] | wide.column("Item").filled[:, 0])
        table = wide.texts(*COLUMNS).join(wide.numbers(REMEDY))
        starts = pd.to_datetime(table["Cycle"], format="%Y-%m-%d", errors="coerce")
        for heading, faulty in (("Cycle", starts.isna()), ("Period", ~table["Period"].isin(list(PERIODS)))):
            if faulty.any():
                raise InputError(f"This is no {heading.lower()}. {REMEDY}", wide.column(heading).place(faulty.argmax()))
        return cls(table)

    def snapshots(self) -> list[Snapshot]:
        """Oldest first."""
        snapshots = []
        for (start, period), rows in self.table.groupby(["Cycle", "Period"]):
            filled = rows.iloc[:, len(COLUMNS) :].dropna(axis=1, how="all")
            if horizon := max((int(heading.removeprefix("Lag ")) for heading in filled), default=0):
                snapshots.append(_snapshot(rows, Calendar(period, start, horizon)))
        return snapshots

    def freeze(self, last: Snapshot) -> "Archive":
        """With `last` added. The newest cycle replaces itself, since it may be reopened or its refresh repeated."""
        table, lags = self.table, _lags(last.calendar.length)
        again = (table["Cycle"] == last.cycle) & (table["Period"] == last.calendar.period)
        if again.any() and (table["Cycle"] > last.cycle).any():
            return self  # a look back with an early As of must not rewrite what was planned then
        codes = {"Cycle": last.cycle, "Period": last.calendar.period} | {key: last.index[key] for key in KEYS}
        measures = {"Forecast": last.forecast, "Plan": last.plan, "Corrected": last.corrected}
        parts = [
            pd.DataFrame({**codes, "Measure": measure}).join(pd.DataFrame(values, columns=lags))
            for measure, values in measures.items()
        ]
        parts[-1] = parts[-1][last.overridden.any(axis=1)]  # elsewhere it is the plan
        added = pd.concat(parts).sort_index(kind="stable")
        return Archive(pd.concat([table[~again], added], ignore_index=True))

    def make_room(self) -> tuple["Archive", pd.DataFrame | None]:
        """What stays, and the oldest cycles' rows if any must leave. The latest stays if a sheet can hold it."""
        newest_first = self.table["Cycle"].value_counts().sort_index(ascending=False).cumsum()
        fits = newest_first * without_unused_keys(self.table).shape[1] <= MOST_CELLS
        fits.iloc[:1] = True
        stays = self.table["Cycle"].map(fits & (newest_first < SHEET_ROWS)).astype(bool)
        leaving = None if stays.all() else without_unused_keys(self.table[~stays])
        return Archive(self.table[stays].reset_index(drop=True)), leaving


def _lags(count: int) -> list[str]:
    return [f"Lag {lag}" for lag in range(1, count + 1)]


def _snapshot(rows: pd.DataFrame, calendar: Calendar) -> Snapshot:
    keys = row_ids(rows)
    numbers = rows.reindex(columns=_lags(calendar.length)).to_numpy(float)
    measures = {measure: (rows["Measure"] == measure).to_numpy() for measure in ("Plan", "Forecast", "Corrected")}
    planned = measures["Plan"]
    plan, forecast, corrected = (pick(numbers[has], positions(keys[planned], keys[has])) for has in measures.values())
    return Snapshot(
        calendar, SeriesIndex.of(rows[planned]), forecast, np.where(np.isnan(corrected), plan, corrected), plan
    )
