"""One cycle's numbers, as the Record and the Archive keep them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Floats, Ints, Mask, Texts, row_key

DECIMALS = 6  # of the quantities that are written


def differs(one: ArrayLike, other: ArrayLike) -> Mask:
    """Whether two numbers differ by more than saving in another program explains. Two blanks are alike."""
    return ~np.isclose(one, other, rtol=1e-11, atol=1e-9, equal_nan=True)


def row_keys(items: ArrayLike, branches: ArrayLike) -> Texts:
    pairs = zip(np.asarray(items, dtype=object), np.asarray(branches, dtype=object), strict=True)
    return np.array([row_key(*pair) for pair in pairs], dtype=object)


def positions(wanted: NDArray[Any], among: NDArray[Any]) -> Ints:
    """Where each of `wanted` first stands in `among`, or −1."""
    first = np.flatnonzero(~pd.Index(among).duplicated())
    return np.append(first, -1)[pd.Index(among[first]).get_indexer(pd.Index(wanted))]


def pick(values: NDArray[Any], rows: Ints, blank: object = np.nan) -> NDArray[Any]:
    """`values[rows]`, with `blank` where a row is −1."""
    picked = np.full((len(rows), *values.shape[1:]), blank, dtype=values.dtype)
    picked[rows >= 0] = values[rows[rows >= 0]]
    return picked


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
