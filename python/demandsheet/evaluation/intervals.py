"""Prediction ranges: from a model's own quantiles where it has them, else from its backtest errors."""

from typing import NamedTuple

import numpy as np

from demandsheet.data.demand import Floats, Mask
from demandsheet.evaluation.distribution import Distribution, whole_units
from demandsheet.evaluation.metrics import known_mean, ratio
from demandsheet.evaluation.results import Backtest, Forecast
from demandsheet.models.contract import QUANTILES

USUAL_GROWTH = 0.3  # the error's variance grows with the step to about this power
PRIOR_ERRORS = 2.0  # what the history's own variability is worth, in backtest origins
UNKNOWN_VARIATION = 0.5  # the error as a share of the forecast, where nothing shows it


class Limits(NamedTuple):
    """Item × step. A row of NaN is yet to be worked out."""

    low: Floats
    high: Floats


def limits_from_quantiles(quantiles: Floats, level: float, history: Floats) -> Limits:
    """Straight lines between the quantiles on the scale of log odds, which continue as exponential tails."""
    odds = np.log(QUANTILES / (1 - QUANTILES))

    def at(share: float) -> Floats:
        wanted = np.log(share / (1 - share))
        after = int(np.clip(np.searchsorted(odds, wanted), 1, len(odds) - 1))
        part = (wanted - odds[after - 1]) / (odds[after] - odds[after - 1])
        return np.maximum((1 - part) * quantiles[..., after - 1] + part * quantiles[..., after], 0)

    return _in_units(at(0.5 - level / 2), at(0.5 + level / 2), whole_units(history))


def limits_from_errors(mean: Floats, backtest: Backtest, level: float, history: Floats) -> Limits:
    """Counts for items sold in whole units, else the gamma distribution, with the backtest's variance at each step."""
    demand = Distribution(mean, _error_variance(mean, backtest, history), whole_units(history)[:, None])
    return Limits(demand.quantile(0.5 - level / 2), demand.quantile(0.5 + level / 2))


def moved_limits(forecast: Forecast, mean: Floats) -> Limits:
    """The range of `forecast` moved in proportion to a new `mean`; NaN for an item whose old one is no guide."""
    change = np.where(mean == forecast.mean, 1.0, ratio(mean, forecast.mean))
    change[~((change == 0) | ((change >= 0.1) & (change <= 10))).all(axis=1)] = np.nan
    whole = whole_units(forecast.low) & whole_units(forecast.high)
    return _in_units(forecast.low * change, forecast.high * change, whole)


def _in_units(low: Floats, high: Floats, whole: Mask) -> Limits:
    high = np.maximum(low, high)
    return Limits(*(np.where(whole[:, None], np.rint(limit), limit) for limit in (low, high)))


def _error_variance(mean: Floats, backtest: Backtest, history: Floats) -> Floats:
    """A power of the step, larger in periods of high demand, and drawn toward the history's own variability."""
    count, origins, horizon = backtest.forecasts.shape
    steps = np.arange(1.0, horizon + 1)
    usual = np.nan_to_num(known_mean(backtest.forecasts.reshape(count, origins * horizon)))[:, None]

    def size(forecasts: Floats, typical: Floats) -> Floats:
        return np.clip(0.4 + 0.6 * np.nan_to_num(ratio(forecasts, typical), nan=1.0), 0.4, 4) ** 1.5

    squares = backtest.errors**2 / size(backtest.forecasts, usual[:, None])
    counts, totals = np.isfinite(squares).sum(axis=1), np.nansum(squares, axis=1)

    def pooled(by_step: Floats, part: Mask) -> Floats:
        return ratio(by_step[:, part].sum(axis=1), counts[:, part].sum(axis=1))

    near, logs = steps <= max(horizon / 4, 1), counts * np.log(steps)
    rise = np.log(np.maximum(ratio(pooled(totals, ~near), pooled(totals, near)), 1e-3))
    growth = np.nan_to_num(ratio(rise, pooled(logs, ~near) - pooled(logs, near)), nan=USUAL_GROWTH)
    shape = steps ** np.clip(USUAL_GROWTH + 0.6 * (growth - USUAL_GROWTH), 0, 1.4)[:, None]

    seen = counts[:, 0]
    measured = np.nan_to_num(ratio((totals / shape).sum(axis=1), counts.sum(axis=1)))
    recent = history[:, -3 * (history.shape[1] - backtest.origins[0]) :] if origins else history
    prior = known_mean(np.diff(recent) ** 2) / 2
    prior = np.where(np.isnan(prior), (UNKNOWN_VARIATION * mean.mean(axis=1)) ** 2, prior)
    first = (seen * measured + PRIOR_ERRORS * prior) / (seen + PRIOR_ERRORS) * (1 + 1 / (seen + 1))
    return first[:, None] * shape * size(mean, usual)
