"""Quantities per period, spread evenly over each period's days."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Ints
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand


def day_number(dates: ArrayLike, calendar: Calendar) -> Floats:
    """Days from the start of `calendar` to the start of each date; NaN for NaT."""
    return (np.asarray(dates, dtype="M8[D]") - calendar.start) / np.timedelta64(1, "D")


def end_of_sales(demand: Demand) -> float:
    """How many days of the first forecast period the sales already cover."""
    return max(float(day_number(demand.last_day, demand.calendar.following(1))) + 1, 0.0)


@dataclass(frozen=True)
class CumulativeDemand:
    """Each item's running total through time. Day 0 is the first day forecast."""

    edges: Floats  # the days on which the periods begin, and the day after the last
    totals: Floats  # item × edge
    later_rate: Floats  # units a day after the last edge
    # Each item's first day on sale and the day after its last, or NaN. A period that holds one sells only on its side.
    first: Floats
    stop: Floats

    @classmethod
    def planned(
        cls, plan: Floats, calendar: Calendar, starts: ArrayLike = np.nan, ends: ArrayLike = np.nan
    ) -> "CumulativeDemand":
        """Past the horizon, items go on at the mean rate of the plan's last season, unless their `ends` day is over."""
        edges = np.concatenate([[0.0], calendar.days.cumsum()])
        first, stop = np.full(len(plan), starts), np.full(len(plan), ends) + 1
        last = min(calendar.length, calendar.season)
        since = np.fmax(edges[-1 - last], np.where(first < edges[-1], first, np.nan))
        rate = plan[:, -last:].sum(axis=1) / (edges[-1] - since)
        return cls(edges, _running(plan), np.where(stop <= edges[-1], 0.0, rate), first, stop)

    @classmethod
    def sold(cls, demand: Demand) -> "CumulativeDemand":
        edges = day_number(demand.calendar.dates, demand.calendar.following(1))
        edges = np.concatenate([edges, [0.0, max(end_of_sales(demand), 1e-9)]])
        totals, unbounded = (
            _running(np.column_stack([demand.quantity, demand.unfinished])),
            np.full(len(demand), np.nan),
        )
        return cls(edges, totals, np.zeros(len(demand)), unbounded, unbounded)

    def until(self, rows: Ints, day: Floats) -> Floats:
        period = np.clip(np.searchsorted(self.edges, day, side="right") - 1, 0, len(self.edges) - 2)
        opens, closes = self._days_on_sale(rows, period)
        part = np.clip((day - opens) / (closes - opens), 0, 1)
        before, after = self.totals[rows, period], self.totals[rows, period + 1]
        return before + part * (after - before) + np.maximum(day - self.edges[-1], 0) * self.later_rate[rows]

    def between(self, rows: Ints, first: Floats, last: Floats) -> Floats:
        return self.until(rows, last) - self.until(rows, first)

    def day_beyond(self, rows: Ints, total: Floats) -> Floats:
        """When the running total passes `total`: infinity if it never does."""
        period = (self.totals[rows, 1:] <= total[:, None]).sum(axis=1)
        opens, closes = self._days_on_sale(rows, period)
        rates = np.column_stack([np.diff(self.totals), self.later_rate])[rows, period] / (closes - opens)
        rest = total - self.totals[rows, period]
        wait = np.divide(rest, rates, out=np.full(len(rows), np.inf), where=rates > 0)
        return np.where(total < 0, self.edges[0], opens + wait)

    def _days_on_sale(self, rows: Ints, period: Ints) -> tuple[Floats, Floats]:
        """When selling opens and closes in each period. The one after the last stands for a single day."""
        edges, first, stop = np.append(self.edges, self.edges[-1] + 1), self.first[rows], self.stop[rows]
        opens, closes = edges[period], edges[period + 1]
        opens = np.where((opens < first) & (first < closes), first, opens)
        return opens, np.where((opens < stop) & (stop < closes), stop, closes)


def _running(quantities: Floats) -> Floats:
    return np.column_stack([np.zeros(len(quantities)), quantities.cumsum(axis=1)])
