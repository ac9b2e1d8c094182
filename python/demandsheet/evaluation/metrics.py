"""Forecast errors, each over the last axis. A period counts only where both the actual and the forecast are known.

Shares are fractions (0.1 is 10%). An undefined figure is NaN, never 0 or infinite.
"""

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Ints, known_mean, ratio


def _paired(actual: ArrayLike, forecast: ArrayLike) -> tuple[Floats, Floats]:
    """The actuals and the errors, NaN alike. A positive error is an over-forecast."""
    error = np.asarray(forecast, dtype=np.float64) - np.asarray(actual, dtype=np.float64)
    return np.where(np.isnan(error), np.nan, actual), error


def _naive_errors(history: ArrayLike, lag: int) -> Floats:
    values = np.asarray(history, dtype=np.float64)
    return values[..., lag:] - values[..., :-lag]


def mae(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    return known_mean(np.abs(_paired(actual, forecast)[1]))


def rmse(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    return np.sqrt(known_mean(_paired(actual, forecast)[1] ** 2))


def mape(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    """Zero actuals are skipped; `mape_skipped` counts them."""
    actuals, error = _paired(actual, forecast)
    return known_mean(np.abs(ratio(error, actuals)))


def mape_skipped(actual: ArrayLike, forecast: ArrayLike) -> Ints:
    return (_paired(actual, forecast)[0] == 0).sum(axis=-1)


def smape(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    """From 0 to 2, as in the M competitions. Forecasting 0 for 0 is no error."""
    actuals, error = _paired(actual, forecast)
    size = np.abs(actuals) + np.abs(actuals + error)
    return known_mean(2 * np.abs(error) / np.where(size == 0, 1, size))


def wmape(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    """Σ|error| / Σ actual."""
    actuals, error = _paired(actual, forecast)
    return ratio(np.nansum(np.abs(error), axis=-1), np.nansum(np.abs(actuals), axis=-1))


def bias(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    """Σ error / Σ actual. Positive is over-forecast."""
    actuals, error = _paired(actual, forecast)
    return ratio(np.nansum(error, axis=-1), np.nansum(actuals, axis=-1))


def wd(actual: ArrayLike, forecast: ArrayLike) -> Floats:
    """The within-mean difference: Σ error / Σ forecast, so that forecast × (1 − WD) has the actuals' sum."""
    actuals, error = _paired(actual, forecast)
    return ratio(np.nansum(error, axis=-1), np.nansum(actuals + error, axis=-1))


def mase(actual: ArrayLike, forecast: ArrayLike, history: ArrayLike, lag: int = 1) -> Floats:
    """MAE over that of the naive forecast within `history`, the fitting window."""
    return ratio(mae(actual, forecast), known_mean(np.abs(_naive_errors(history, lag))))


def rmsse(actual: ArrayLike, forecast: ArrayLike, history: ArrayLike, lag: int = 1) -> Floats:
    """RMSE over that of the naive forecast within `history`, the fitting window."""
    return ratio(rmse(actual, forecast), np.sqrt(known_mean(_naive_errors(history, lag) ** 2)))
