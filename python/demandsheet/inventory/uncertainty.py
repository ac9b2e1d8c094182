"""How far the demand over a span of days may stray from the plan."""

import numpy as np

from demandsheet.data.demand import Floats, Ints
from demandsheet.evaluation.distribution import Distribution, whole_units
from demandsheet.evaluation.results import Forecast


class Uncertainty:
    def __init__(self, forecast: Forecast) -> None:
        history = forecast.demand.history()
        self.whole = whole_units(history)
        self._period_days = 365.25 / forecast.calendar.per_year
        changes = np.diff(history) ** 2 / 2
        prior = (np.nansum(changes, axis=1) + forecast.mean[:, 0]) / (np.isfinite(changes).sum(axis=1) + 1)
        squares = forecast.backtest.errors.cumsum(axis=2) ** 2 / np.arange(1, forecast.backtest.errors.shape[2] + 1)
        table = (np.nansum(squares, axis=1) + 6 * prior[:, None]) / (np.isfinite(squares).sum(axis=1) + 6)
        self._per_period = np.column_stack([prior, table])

    def around(self, rows: Ints, planned: Floats, days: Floats, days_deviation: Floats) -> Distribution:
        """The demand over `days`, for which the plan says `planned`."""
        periods = days / self._period_days
        step = np.clip(np.nan_to_num(np.ceil(periods)), 0, self._per_period.shape[1] - 1).astype(int)
        rate = np.divide(planned, days, out=np.zeros(len(rows)), where=days > 0)
        variance = self._per_period[rows, step] * periods + (rate * days_deviation) ** 2
        return Distribution(planned, variance, self.whole[rows])
