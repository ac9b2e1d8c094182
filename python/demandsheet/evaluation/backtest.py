"""The past dates from which a forecast is tried again, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Rows, group_sums
from demandsheet.core.calendar import Calendar
from demandsheet.core.distribution.estimate import Estimate

ORIGINS = 10
STEPS = 12  # whatever the horizon, so that it changes neither the range nor the correction
LARGEST_SHARE = 0.4  # of the history, so that the earliest origin still has most of it to learn from


def backtest_origins(calendar: Calendar) -> Ints:
    """The number of periods known at each past date. They are spread evenly, up to the period before the last."""
    reach = min(calendar.scale.backtest, round(LARGEST_SHARE * calendar.length))
    return np.unique(calendar.length - np.linspace(1, reach, ORIGINS if reach else 0).round().astype(np.int64))


@dataclass(frozen=True)
class Backtest:
    """Forecasts made at past origins, beside what then happened. row × origin × step, and NaN where unknown."""

    origins: Ints
    estimate: Estimate
    actuals: Floats

    @classmethod
    def join(cls, parts: Sequence["Backtest"]) -> "Backtest":
        estimate = (np.concatenate([getattr(part.estimate, each.name) for part in parts]) for each in fields(Estimate))
        return cls(parts[0].origins, Estimate(*estimate), np.concatenate([part.actuals for part in parts]))

    @property
    def forecasts(self) -> Floats:
        return self.estimate.mean

    @property
    def errors(self) -> Floats:
        """Positive is over-forecast."""
        return self.forecasts - self.actuals

    def take(self, rows: Rows) -> "Backtest":
        return Backtest(self.origins, self.estimate.take(rows), self.actuals[rows])

    def total(self, group: Ints) -> "Backtest":
        """The sums, in each group, over the rows for which both sides are known."""
        known, count = np.isfinite(self.errors), int(group.max()) + 1
        estimate = replace(self.estimate, mean=np.where(known, self.forecasts, 0)).total(group)
        actuals = group_sums(np.where(known, self.actuals, 0), group, count)
        return Backtest(self.origins, estimate, np.where(group_sums(1.0 * known, group, count) > 0, actuals, np.nan))
