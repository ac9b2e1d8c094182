"""The time scales that suit each kind of period."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Ints
from demandsheet.core.periods import PERIODS


class Cycle(NamedTuple):
    """A pattern that repeats."""

    length: float  # in periods
    widths: tuple[int, ...]  # half-widths of the averages that split it into ever smoother bands
    memory: float  # the weight of each repeat, relative to the next

    @property
    def size(self) -> int:
        return round(self.length)

    def slots(self, known: int, horizon: int) -> Ints:
        """Each period's place in the cycle, counted from the first one forecast, so that long years cause no drift."""
        return np.rint(np.arange(-known, horizon) % self.length).astype(np.int64) % self.size


class Pace(NamedTuple):
    """All in periods."""

    cycles: tuple[Cycle, ...]
    window: int  # the history that seasons are drawn from
    level_window: int  # the history that levels and trends are drawn from
    span: int  # what counts as recent
    year: int  # back to the same time last year
    horizon: int  # how far plans usually look


PACES = {
    "day": Pace((Cycle(7, (), 0.97), Cycle(PERIODS["day"].per_year, (2, 12), 0.85)), 1461, 224, 28, 364, 28),
    "week": Pace((Cycle(PERIODS["week"].per_year, (1, 4), 0.85),), 313, 160, 26, 52, 16),
    "month": Pace((Cycle(12, (1,), 0.85),), 144, 144, 12, 12, 15),
    "quarter": Pace((Cycle(4, (), 0.85),), 64, 64, 6, 4, 8),
}
