"""One cycle's numbers, as the Record and the Archive keep them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, Texts, differs, positions
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import row_key
from demandsheet.core.keys import CATEGORY
from demandsheet.core.series_index import SeriesIndex

DECIMALS = 6  # of the quantities that are written


def row_keys(items: ArrayLike, branches: ArrayLike) -> Texts:
    pairs = zip(np.asarray(items, dtype=object), np.asarray(branches, dtype=object), strict=True)
    return np.array([row_key(*pair) for pair in pairs], dtype=object)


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
    """The arrays are item × step. A cycle is named after the first day of its first period."""

    calendar: Calendar
    items: Texts
    branches: Texts
    categories: Texts
    forecast: Floats
    corrected: Floats  # the plan as it would be without overrides
    plan: Floats

    @property
    def cycle(self) -> str:
        return str(self.calendar.start)

    @cached_property
    def keys(self) -> Texts:
        return row_keys(self.items, self.branches)

    @cached_property
    def index(self) -> SeriesIndex:
        return SeriesIndex.of({"Item": self.items, "Branch": self.branches, CATEGORY: self.categories})

    @property
    def overridden(self) -> Mask:
        return differs(self.plan, self.corrected)

    def cells(self, chosen: Mask, quantities: Floats) -> pd.DataFrame:
        """One row per chosen cell: Item, Branch, Date, Period and Quantity."""
        rows, steps = np.nonzero(chosen)
        codes = {"Item": self.items[rows], "Branch": self.branches[rows], "Date": self.calendar.dates[steps]}
        return pd.DataFrame({**codes, "Period": self.calendar.period, "Quantity": quantities[chosen]})

    def locate(self, cells: pd.DataFrame) -> Located:
        rows = positions(row_keys(cells["Item"], cells["Branch"]), self.keys)
        steps = self.calendar.position(cells["Date"].to_numpy("M8[D]"))
        inside = (cells["Period"] == self.calendar.period).to_numpy(bool) & (rows >= 0)
        inside &= (steps >= 0) & (steps < self.calendar.length)
        return Located(inside, rows[inside], steps[inside])

    def take(self, rows: Ints) -> Self:
        names = ("items", "branches", "categories", "forecast", "corrected", "plan")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})
