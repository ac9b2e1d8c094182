"""ARIMA over a batch: a search and a fit per item, and the tests that the user sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.models.arima import statistics
from demandsheet.models.arima.fit import Fit
from demandsheet.models.arima.search import SIGNIFICANCE, choose_differences, search
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.seasonality.gapped import bridge_gaps
from demandsheet.models.seasonality.significance import f_test

FEWEST_KNOWN = 4
LONGEST = 750  # periods fitted on; older ones cost time and say little
TESTS = ("adf_p_value", "kpss_p_value", "normality_p_value", "ljung_box_p_value")


@dataclass(frozen=True)
class _Estimate:
    fit: Fit
    first: int  # the first period fitted
    centre: float
    spread: float
    fitted: Floats  # standardised
    tested: Floats  # the series whose tests chose d: after any seasonal difference

    def forecast(self, history: Floats, horizon: int) -> Floats:
        later = (history[self.first + len(self.fitted) :] - self.centre) / self.spread
        return self.centre + self.spread * self.fit.forecast(np.concatenate([self.fitted, later]), horizon)

    def tests(self) -> tuple[float, ...]:
        differences, coefficients = self.fit.differences, sum(self.fit.terms) - self.fit.terms.constant
        residuals = self.fit.residuals(self.fitted)
        lags = max(min(max(2 * differences.season, 10), len(residuals) // 5), coefficients + 3)
        return (
            statistics.adf(self.tested),
            statistics.kpss(self.tested),
            statistics.jarque_bera(residuals),
            statistics.ljung_box(residuals, lags, coefficients),
        )


def has_season(history: Floats, season: int) -> bool:
    known = np.flatnonzero(np.isfinite(history))[-LONGEST:]
    if not len(known):
        return False
    values = history[known[0] :]
    return f_test(bridge_gaps(values, season), np.isfinite(values), season).p_value < SIGNIFICANCE


def _estimate(history: Floats, season: int) -> _Estimate | None:
    known = np.flatnonzero(np.isfinite(history))[-LONGEST:]
    if len(known) < FEWEST_KNOWN:
        return None
    seen = history[known]
    centre, spread = seen.mean(), seen.std()
    spread = spread if spread > 1e-9 * centre else max(centre, 1.0)
    values = (history[known[0] :] - centre) / spread
    bridged, observed = bridge_gaps(values, season), np.isfinite(values)
    differences = choose_differences(bridged, observed, season)
    values[: differences.used_up] = bridged[: differences.used_up]
    tested = differences.seasonally(bridged, observed)
    return _Estimate(search(values, differences), known[0], centre, spread, values, tested)


def forecast_arima(values: Floats, season: int, schedule: Schedule, tested: bool = True) -> Prediction:
    """A `season` of 1 rules seasonal terms out."""
    mean = np.full((len(values), len(schedule.origins), schedule.horizon), np.nan)
    orders, constants = np.full((2, len(values)), "", dtype=object)
    p_values = np.full((len(values), len(TESTS)), np.nan)
    for row, history in enumerate(values):
        estimates = {window: _estimate(history[:window], season) for window in set(schedule.fits)}
        for position, (origin, window) in enumerate(zip(schedule.origins, schedule.fits, strict=True)):
            if estimate := estimates[window]:
                mean[row, position] = estimate.forecast(history[:origin], schedule.horizon)
        if latest := estimates[schedule.fits[-1]]:
            orders[row], constants[row] = latest.fit.order, latest.fit.constant
            if tested:
                p_values[row] = latest.tests()
    details: dict[str, NDArray[Any]] = {"arima_order": orders, "arima_constant": constants}
    return Prediction(mean, details | dict(zip(TESTS, p_values.T, strict=True)))


class Arima(Model):
    """Seasonal ARIMA, with its orders chosen stepwise by AICc after Hyndman and Khandakar (2008).

    >>> Arima().forecast([10, 20, 30, 20] * 4, 4, "quarter").round()
    array([10., 20., 30., 20.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        return forecast_arima(histories.values, histories.calendar.season, schedule, schedule.detailed)
