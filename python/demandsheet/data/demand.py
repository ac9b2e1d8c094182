"""The Demand panel: every item's history on one calendar."""

import unicodedata
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from demandsheet.data.calendar import Calendar
from demandsheet.data.findings import some
from demandsheet.data.wording import label

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]


class Reading(IntEnum):
    """What is known of one item in one period."""

    RECORDED = 0
    ABSENT = 1  # no record, and that means no demand
    UNKNOWN = 2  # no record or an error cell, where there was probably demand
    STOCK_OUT = 3  # a recorded zero that the item's history makes very unlikely
    EXCLUDED = 4  # taken out by an event, whatever the treatment


def code_key(code: str) -> str:
    """What tells codes apart: as in Excel's look-ups, neither letter case nor surrounding spaces do."""
    if not code.isascii():  # spellings that look the same
        code = unicodedata.normalize("NFC", code).replace("\xa0", " ")
    return code.strip().casefold()


def row_key(item: str, branch: str = "") -> str:
    """The identity of an item in a branch, for matching rows between tables."""
    return f"{code_key(item)}\x1f{code_key(branch)}"


@dataclass(frozen=True)
class Demand:
    """One row per item and branch, one column per finished period. Every array's first axis is the row."""

    items: Texts
    branches: Texts  # "" without branches
    categories: Texts  # "" where none is given
    calendar: Calendar
    quantity: Floats  # finite and at least 0; 0 where there is no record
    reading: NDArray[np.uint8]
    launch: Ints  # the first period that counts as history
    unfinished: Floats  # units so far in the period after the last
    last_day: np.datetime64  # the last day that the sales cover, an unfinished period included
    prices: Floats | None = None  # for the models that take them; NaN where an item has none

    def __len__(self) -> int:
        return len(self.items)

    @property
    def has_branches(self) -> bool:
        return bool((self.branches != "").any())

    @cached_property
    def keys(self) -> Texts:
        return np.array([row_key(*row) for row in zip(self.items, self.branches, strict=True)], dtype=object)

    @property
    def launched(self) -> Mask:
        return np.arange(self.calendar.length) >= self.launch[:, None]

    @property
    def missing(self) -> Mask:
        """Periods since the launch that have no record."""
        return ((self.reading == Reading.ABSENT) | (self.reading == Reading.UNKNOWN)) & self.launched

    def history(self, treatment: str = "auto") -> Floats:
        """Quantities to fit on, NaN before the launch and where left out. `auto` also gives the actuals to score.

        `mean` leaves its gaps open here, since their value depends on the fitting window: see `fill_with_mean`.
        """
        if treatment == "auto":
            usable = self.reading <= Reading.ABSENT
        else:
            usable = self.reading != Reading.EXCLUDED
            if treatment != "zero":
                usable &= ~self.missing
        return np.where(usable & self.launched, self.quantity, np.nan)

    def named(self, chosen: Mask) -> str:
        """The first few of the chosen rows, for a finding."""
        return some(map(label, self.items[chosen], self.branches[chosen]), int(chosen.sum()))

    def take(self, rows: Ints | Mask | slice) -> "Demand":
        prices = None if self.prices is None else self.prices[rows]
        return replace(self, prices=prices, **{name: getattr(self, name)[rows] for name in BY_ROW})


BY_ROW = ("items", "branches", "categories", "quantity", "reading", "launch", "unfinished")


def fill_with_mean(values: Floats, gaps: Mask, window: int) -> Floats:
    """`values` with each of its `gaps` set to the mean of the item's known periods among the first `window`."""
    seen = values[:, :window]
    known = np.isfinite(seen).sum(axis=1)
    mean = np.divide(np.nansum(seen, axis=1), known, out=np.full(len(values), np.nan), where=known > 0)
    return np.where(gaps, mean[:, None], values)
