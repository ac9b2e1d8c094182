"""One cycle's numbers, as the Record and the Archive keep them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, differs, group_sums
from demandsheet.core.calendar import Calendar
from demandsheet.core.keys import KEYS
from demandsheet.core.series_index import SeriesIndex

DECIMALS = 6  # of the quantities that are written


@dataclass(frozen=True)
class Located:
    """Where a list of cells stands in a plan. `rows` and `steps` are for those `inside` it."""

    inside: Mask
    rows: Ints
    steps: Ints

    def of(self, values: NDArray[Any]) -> Floats:
        """Each cell's value in an item × step array; NaN outside."""
        picked = np.full(len(self.inside), np.nan)
        picked[self.inside] = values[self.rows, self.steps]
        return picked


@dataclass(frozen=True)
class Snapshot:
    """The arrays are row × step. A cycle is named after the first day of its first period."""

    calendar: Calendar
    index: SeriesIndex
    forecast: Floats
    corrected: Floats  # the plan as it would be without overrides
    plan: Floats

    @property
    def cycle(self) -> str:
        return str(self.calendar.start)

    @property
    def overridden(self) -> Mask:
        return differs(self.plan, self.corrected)

    def cells(self, chosen: Mask, quantities: Floats) -> pd.DataFrame:
        """One row per chosen cell: the keys, Date, Period and Quantity."""
        rows, steps = np.nonzero(chosen)
        codes = {key: self.index[key][rows] for key in KEYS} | {"Date": self.calendar.dates[steps]}
        return pd.DataFrame({**codes, "Period": self.calendar.period, "Quantity": quantities[chosen]})

    def locate(self, cells: pd.DataFrame) -> Located:
        rows = self.index.find(cells)
        steps = self.calendar.position(cells["Date"].to_numpy("M8[D]"))
        inside = (cells["Period"] == self.calendar.period).to_numpy(bool) & (rows >= 0)
        inside &= (steps >= 0) & (steps < self.calendar.length)
        return Located(inside, rows[inside], steps[inside])

    def repeated(self, names: Iterable[str]) -> pd.DataFrame:
        """These keys and groups, with a line for each row and period."""
        rows = np.repeat(np.arange(len(self.index)), self.calendar.length)
        return self.index.frame(names).take(rows).reset_index(drop=True)

    def take(self, rows: Ints) -> "Snapshot":
        return Snapshot(
            self.calendar, self.index.take(rows), self.forecast[rows], self.corrected[rows], self.plan[rows]
        )

    def summed_to(self, other: SeriesIndex) -> "Snapshot":
        """Added up over the keys that `other` does not use, so that cycles compare when a key has come or gone."""
        if (keys := tuple(key for key in self.index.keys if key in other.keys)) == self.index.keys:
            return self
        index, group = self.index.grouped(*keys)
        sums = (group_sums(values, group, len(index)) for values in (self.forecast, self.corrected, self.plan))
        return Snapshot(self.calendar, index, *sums)
