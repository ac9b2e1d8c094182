"""Stock and open orders as a staircase through time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.cumulative import CumulativeDemand


@dataclass(frozen=True)
class Receipts:
    """Open orders, one entry each."""

    rows: Ints
    days: Floats  # an order can be sold from the start of its day
    units: Floats


@dataclass(frozen=True)
class Supply:
    """One entry per stretch between two receipts, by item and then by day. Every item has at least one."""

    rows: Ints
    begins: Floats
    ends: Floats  # infinity for an item's last
    units: Floats  # the stock at the start and all received since

    @classmethod
    def of(cls, on_hand: Floats, start: Floats, receipts: Receipts) -> "Supply":
        rows = np.concatenate([np.arange(len(on_hand)), receipts.rows])
        begins = np.concatenate([start, np.maximum(receipts.days, start[receipts.rows])])
        order = np.lexsort((begins, rows))
        rows, begins = rows[order], begins[order]
        added = pd.Series(np.concatenate([on_hand, receipts.units])[order])
        ends = np.where(np.diff(rows, append=-1) == 0, np.roll(begins, -1), np.inf)
        return cls(rows, begins, ends, added.groupby(rows).cumsum(skipna=False).to_numpy())

    @property
    def is_first(self) -> Mask:
        return np.diff(self.rows, prepend=-1) != 0

    @property
    def start(self) -> Floats:
        return self.begins[self.is_first]

    def per_item(self, combine: np.ufunc, values: Floats) -> Floats:
        return combine.reduceat(values, np.flatnonzero(self.is_first))

    def first_day_below(self, cumulative: CumulativeDemand, floor: Floats, since: Floats) -> Floats:
        """When the projected stock is first below `floor`, from the day `since` on: infinity if it never is."""
        rows = self.rows
        day = cumulative.day_beyond(rows, cumulative.until(rows, self.start[rows]) + self.units - floor[rows])
        day = np.maximum(day, np.maximum(self.begins, since[rows]))
        return self.per_item(np.minimum, np.where(day < self.ends, day, np.inf))

    def lowest_stock(self, cumulative: CumulativeDemand, first: Floats, last: Floats) -> Floats:
        """The least projected stock between two days. It is reached just before a receipt, or on the last day."""
        rows = self.rows
        stock = self.units - cumulative.between(rows, self.start[rows], np.minimum(self.ends, last[rows]))
        return self.per_item(
            np.minimum, np.where((self.ends > first[rows]) & (self.begins < last[rows]), stock, np.inf)
        )

    def closing_stock(self, cumulative: CumulativeDemand) -> Floats:
        """Item × period: the projected stock as each period ends. NaN for periods that end before the start."""
        closes = cumulative.edges[1:]
        current = (self.begins[:, None] < closes) & (closes <= self.ends[:, None])
        supplied = self.per_item(np.add, np.where(current, self.units[:, None], 0.0))
        used = cumulative.totals[:, 1:] - cumulative.until(np.arange(len(supplied)), self.start)[:, None]
        return np.where(closes > self.start[:, None], supplied - used, np.nan)
