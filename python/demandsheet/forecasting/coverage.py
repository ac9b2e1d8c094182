"""From events, which run from day to day, to the share of each period that they cover."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.calendar import Calendar


def days_named(first: pd.Series, last: pd.Series, calendar: Calendar) -> tuple[Ints, Ints]:
    """Each span's first day and the day after its last, counted from 1970. Without a last day, the first is meant.

    Results name a period by its first day, and so do people: where both days begin a period, they name whole ones.
    """
    begin, end = (days.to_numpy(dtype="M8[D]") for days in (first, last.fillna(first)))
    whole = np.all([calendar.first_day(calendar.position(days)) == days for days in (begin, end)], axis=0)
    after = calendar.first_day(calendar.position(end) + 1).astype(np.int64)
    return begin.astype(np.int64), np.where(whole, after, end.astype(np.int64) + 1)


@dataclass(frozen=True)
class EventCoverage:
    """The cells (a row in a period) that events touch, in order. A day that several events share counts once."""

    rows: Ints
    periods: Ints
    # Periods are cut into stretches at every day on which an event begins or ends.
    _cell_of_stretch: Ints
    _share_of_stretch: Floats
    # A piece is one event in one stretch.
    _event_of_piece: Ints
    _stretch_of_piece: Ints

    @classmethod
    def of(cls, events: pd.DataFrame, calendar: Calendar) -> "EventCoverage":
        """`events` has the columns row, first and stop. What lies outside the calendar is cut off."""
        edges = calendar.edges.astype(np.int64)
        first, stop = (events[end].to_numpy().clip(edges[0], edges[-1]) for end in ("first", "stop"))
        cuts = np.unique(np.concatenate([edges, first, stop]))
        begins = np.searchsorted(cuts, first)
        counts = np.searchsorted(cuts, stop) - begins
        event = np.repeat(np.arange(len(events)), counts)
        cut = np.arange(len(event)) + (begins - np.cumsum(counts) + counts)[event]
        stretches, stretch_of_piece = np.unique(events["row"].to_numpy()[event] * len(cuts) + cut, return_inverse=True)
        row, cut = np.divmod(stretches, len(cuts))
        period = np.searchsorted(edges, cuts[cut], side="right") - 1
        cells, cell_of_stretch = np.unique(row * calendar.length + period, return_inverse=True)
        share = np.diff(cuts)[cut] / calendar.days[period]
        return cls(*np.divmod(cells, calendar.length), cell_of_stretch, share, event, stretch_of_piece)

    @property
    def share(self) -> Floats:
        """How much of each cell's days is covered."""
        return self._by_cell(np.ones(len(self._cell_of_stretch)))

    def weighted(self, values: Floats) -> Floats:
        """Per cell, the events' values times the share of the days that they hold for.

        NaN is no value. Where events with a value overlap, the last one's holds.
        """
        pieces = np.flatnonzero(~np.isnan(values[self._event_of_piece]))
        last = np.full(len(self._cell_of_stretch), -1)
        np.maximum.at(last, self._stretch_of_piece[pieces], self._event_of_piece[pieces])
        return self._by_cell(np.append(values, 0.0)[last])

    def share_with(self, chosen: Mask) -> Floats:
        """How much of each cell's days is covered by the chosen events."""
        return self.weighted(np.where(chosen, 1.0, np.nan))

    def _by_cell(self, values: Floats) -> Floats:
        return np.bincount(self._cell_of_stretch, values * self._share_of_stretch, len(self.rows)).astype(np.float64)
