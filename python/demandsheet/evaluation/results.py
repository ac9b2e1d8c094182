"""What forecasting a panel yields."""

from dataclasses import dataclass

import pandas as pd

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Floats, Ints


@dataclass(frozen=True)
class Backtest:
    """Forecasts made at past origins, beside what then happened. NaN where either is unknown."""

    origins: Ints  # the number of periods known at each
    forecasts: Floats  # item × origin × step
    actuals: Floats  # item × origin × step

    @property
    def errors(self) -> Floats:
        """Positive is over-forecast."""
        return self.forecasts - self.actuals


@dataclass(frozen=True)
class Forecast:
    """Row for row with `demand`. The arrays are item × step: finite, at least 0, and `low` ≤ `high`."""

    demand: Demand
    mean: Floats
    low: Floats
    high: Floats
    corrected: Floats
    backtest: Backtest
    # One row per item, under the sheets' headings: Model, Treatment, Demand class, Missing periods, MAPE,
    # MAPE skipped, MASE, WMAPE, WD, Gain over naive, Correction (the factor), Remark; then the models' details.
    report: pd.DataFrame

    @property
    def calendar(self) -> Calendar:
        """The periods forecast."""
        return self.demand.calendar.following(self.mean.shape[1])
