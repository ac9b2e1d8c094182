"""The plain benchmarks: the last value, the value a season ago, and the mean of the latest values."""

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule


@kernel
def latest_mean(values: Floats, origins: Ints, horizon: int, count: int, season: int) -> Floats:
    """The mean of the latest `count` known values that lie whole seasons before each step."""
    mean = np.empty((len(values), len(origins), horizon))
    for item in range(len(values)):
        for at in range(len(origins)):
            for step in range(horizon):
                if step >= season:
                    mean[item, at, step] = mean[item, at, step - season]
                    continue
                total, seen, period = 0.0, 0, origins[at] + step - season
                while period >= 0 and seen < count:
                    if not np.isnan(values[item, period]):
                        total += values[item, period]
                        seen += 1
                    period -= season
                mean[item, at, step] = total / seen if seen else np.nan
    return mean


class Naive(Model):
    """The last known value (Hyndman and Athanasopoulos, Forecasting: Principles and Practice, 5.2).

    >>> Naive().forecast([4, 9, 6], 2)
    array([6., 6.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        return Prediction(latest_mean(histories.values, schedule.origins, schedule.horizon, 1, 1))


class SeasonalNaive(Model):
    """The last known value at the same place in the season.

    See Hyndman and Athanasopoulos, Forecasting: Principles and Practice, 5.2.

    >>> SeasonalNaive().forecast([9, 1, 2, 3, 4], 3, "quarter")
    array([1., 2., 3.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        season = histories.calendar.season
        return Prediction(latest_mean(histories.values, schedule.origins, schedule.horizon, 1, season))


class MovingAverage(Model):
    """The mean of the latest `Period.recent` known values (Makridakis, Wheelwright and Hyndman, 1998, 4.2).

    >>> MovingAverage().forecast([90, 1, 2, 3, 6], 2, "quarter")
    array([3., 3.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        count = histories.calendar.scale.recent
        return Prediction(latest_mean(histories.values, schedule.origins, schedule.horizon, count, 1))
