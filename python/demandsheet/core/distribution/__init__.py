"""A forecast as a distribution. Ranges, quantiles, the chance of running out and safety stock all ask it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Ints, Rows, ratio
from demandsheet.core.calendar import Calendar
from demandsheet.core.cumulative import CumulativeDemand
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.core.distribution.spans import RECORD_DISTANCES, RECORD_LENGTHS, Calibration, Spans
from demandsheet.core.distribution.statistics import DemandStatistics

BATCH_CELLS = 50_000


def limits_of(level: float) -> tuple[float, float]:
    """The quantiles between which a central range of that level lies."""
    return 0.5 - level / 2, 0.5 + level / 2


@dataclass(frozen=True)
class Distribution:
    """The demand of each row in each period of `calendar`, and over any span of days. Days count from its start.

    A period's quantile is that of the span of its days, so a reorder point and a range cannot disagree.
    """

    calendar: Calendar
    estimate: Estimate  # row × step
    statistics: DemandStatistics
    own_record: Floats  # row × RECORD_LENGTHS, then RECORD_DISTANCES
    calibration: Calibration = field(default_factory=Calibration)
    on_sale_days: Floats | None = None  # row × (first, last); NaN is unbounded

    @property
    def mean(self) -> Floats:
        """row × step, in units."""
        return self.estimate.mean

    def take(self, rows: Rows) -> "Distribution":
        estimate, statistics = self.estimate.take(rows), self.statistics.take(rows)
        days = None if self.on_sale_days is None else self.on_sale_days[rows]
        return Distribution(self.calendar, estimate, statistics, self.own_record[rows], self.calibration, days)

    def around(self, plan: Floats) -> "Distribution":
        """A copy that is scaled, cell by cell, to the mean `plan`."""
        return replace(self, estimate=self.estimate.around(plan))

    @cached_property
    def cumulative(self) -> CumulativeDemand:
        """The running total of the mean."""
        return self._running(self.mean)

    def quantile(self, share: float) -> Floats:
        """row × step: the least quantity that the period's demand stays within with a chance of at least `share`."""
        return self.quantiles([share])[0]

    def quantiles(self, shares: Sequence[float]) -> Floats:
        """share × row × step."""
        days, step = self.calendar.days.astype(np.float64), max(BATCH_CELLS // self.calendar.length, 1)
        found = np.empty((len(shares), *self.mean.shape))
        for first in range(0, len(self.mean), step):
            rows, steps = np.indices(self.mean[first : first + step].shape).reshape(2, -1)
            cells = first + rows, steps
            demand = self._spans(cells[0], (days.cumsum() - days)[steps], days[steps], self.estimate.take(cells))
            for quantile, share in zip(found, shares, strict=True):
                quantile[cells] = demand.quantile(share)
        return found

    def interval(self, level: float) -> Floats:
        """The lower and the upper limit of the central range that holds that share of outcomes."""
        if level not in self._intervals:
            self._intervals[level] = self.quantiles(limits_of(level))
        return self._intervals[level]

    def over(self, rows: Ints, first: Floats, stop: Floats, deviation: ArrayLike = 0.0) -> SpanDistribution:
        """The demand of each of `rows` from the day `first` up to the day `stop`.

        `deviation` is the standard deviation of that span's length, in days, as for an unsure lead time.
        """
        planned = self.estimate.summed(lambda values: self._running(values).between(rows, first, stop))
        demand = self._spans(rows, first, stop - first, planned)
        by_timing = np.nan_to_num(ratio(planned.mean, stop - first)) * np.asarray(deviation)
        return replace(
            demand, size_variance=demand.size_variance + by_timing**2 / np.maximum(demand.chance_of_any, 1e-12)
        )

    @cached_property
    def _intervals(self) -> dict[float, Floats]:
        return {}

    def _running(self, values: Floats) -> CumulativeDemand:
        first, last = (np.nan, np.nan) if self.on_sale_days is None else self.on_sale_days.T
        return CumulativeDemand.planned(values, self.calendar, first, last)

    def _spans(self, rows: Ints, first: Floats, days: Floats, planned: Estimate) -> SpanDistribution:
        periods, distance = (values / self.calendar.scale.mean_days for values in (days, np.maximum(first, 0)))

        def record_at(wanted: Floats, kept: Ints, columns: Ints) -> Floats:
            place = np.interp(np.nan_to_num(wanted), kept, np.arange(len(kept)))
            below, above = (self.own_record[rows, columns[side(place).astype(int)]] for side in (np.floor, np.ceil))
            return below + place % 1 * (above - below)

        by_length, by_distance = np.split(np.arange(self.own_record.shape[1]), [len(RECORD_LENGTHS)])
        record = record_at(periods, RECORD_LENGTHS, by_length) - self.own_record[rows, 0]
        record += record_at(distance, np.append(0, RECORD_DISTANCES), np.append(0, by_distance))
        return Spans(self.statistics.take(rows), periods, distance, planned, record).distribution(self.calibration)
