"""The Demand panel: every row's history on one calendar."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, Rows, group_sums, pick
from demandsheet.core.bookings import Bookings, Reading
from demandsheet.core.calendar import Calendar
from demandsheet.core.drivers import Drivers
from demandsheet.core.series_index import SeriesIndex


@dataclass(frozen=True)
class Demand:
    """One row per entry of `index`, one column per finished period. Every array's first axis is the row.

    `booked` is what the sales say. `quantity`, `reading` and `launch` are what has been made of that.
    """

    index: SeriesIndex
    calendar: Calendar
    booked: Bookings
    quantity: Floats  # units, finite and at least 0; 0 where there is no record
    reading: NDArray[np.uint8]
    launch: Ints  # the first period that counts as history
    unfinished: Floats  # units so far in the period after the last
    last_day: np.datetime64  # the last day that the sales cover, an unfinished period included
    drivers: Drivers = field(default_factory=Drivers)

    @classmethod
    def read(
        cls, index: SeriesIndex, calendar: Calendar, booked: Bookings, last_day: np.datetime64 | None = None
    ) -> "Demand":
        """With returns set against earlier sales, and each empty period read as none, unknown or not yet launched."""
        settled = booked.settled()
        quantity = np.ascontiguousarray(settled[:, :-1])
        last_day = calendar.last_day if last_day is None else last_day
        return cls(index, calendar, booked, quantity, *booked.read(quantity, calendar), settled[:, -1].copy(), last_day)

    def before(self, origin: int) -> "Demand":
        """As it would have been read with only the first `origin` periods known. Drivers are known in advance."""
        if origin == self.calendar.length:
            return self
        earlier = Demand.read(self.index, replace(self.calendar, length=origin), self.booked.before(origin))
        return replace(earlier, drivers=self.drivers)

    def __len__(self) -> int:
        return len(self.index)

    @property
    def launched(self) -> Mask:
        return np.arange(self.calendar.length) >= self.launch[:, None]

    @property
    def has_sold(self) -> Mask:
        return np.any(self.quantity, axis=1)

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

    def take(self, rows: Rows) -> "Demand":
        arrays = {name: getattr(self, name)[rows] for name in ("quantity", "reading", "launch", "unfinished")}
        parts = {name: getattr(self, name).take(rows) for name in ("index", "booked", "drivers")}
        return replace(self, **arrays, **parts)

    def with_unsold(self, new: SeriesIndex) -> "Demand":
        """With further rows at the end, which are not launched yet."""
        rows = np.append(np.arange(len(self)), np.full(len(new), -1))
        return replace(
            self,
            index=SeriesIndex.join([self.index, new]),
            booked=replace(self.booked, net=pick(self.booked.net, rows, 0), marks=pick(self.booked.marks, rows, 0)),
            quantity=pick(self.quantity, rows, 0),
            reading=pick(self.reading, rows, Reading.ABSENT),
            launch=pick(self.launch, rows, self.calendar.length),
            unfinished=pick(self.unfinished, rows, 0),
            drivers=Drivers({name: pick(values, rows) for name, values in self.drivers.values.items()}),
        )

    def total(self, index: SeriesIndex, group: Ints) -> "Demand":
        """The sum of the rows in each group, as `SeriesIndex.grouped` gives them. Where one is unknown, so is it."""
        count = len(index)
        launch = np.full(count, self.calendar.length)
        np.minimum.at(launch, group, self.launch)
        reading = np.zeros((count, self.calendar.length), np.uint8)
        np.maximum.at(reading, group, np.where(self.launched & (self.reading > Reading.ABSENT), self.reading, 0))
        quantity, unfinished = (group_sums(values, group, count) for values in (self.quantity, self.unfinished))
        booked = Bookings.complete(group_sums(self.booked.net, group, count))
        return Demand(index, self.calendar, booked, quantity, reading, launch, unfinished, self.last_day)


def fill_with_mean(values: Floats, gaps: Mask, window: int) -> Floats:
    """`values` with each of its `gaps` set to the mean of the item's known periods among the first `window`."""
    seen = values[:, :window]
    known = np.isfinite(seen).sum(axis=1)
    mean = np.divide(np.nansum(seen, axis=1), known, out=np.full(len(values), np.nan), where=known > 0)
    return np.where(gaps, mean[:, None], values)
