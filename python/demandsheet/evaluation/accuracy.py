"""How well each row was forecast in the backtest."""

from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Texts, ratio
from demandsheet.core.demand import Demand
from demandsheet.evaluation import metrics
from demandsheet.evaluation.backtest import Backtest
from demandsheet.evaluation.classes import demand_classes

FEWEST_SCORED = 3  # origins


@dataclass(frozen=True)
class Accuracy:
    """One value per row. Errors are fractions, and NaN where they are undefined."""

    demand_class: Texts
    missing_periods: Ints
    mape: Floats
    mape_skipped: Ints
    mase: Floats
    wmape: Floats
    wd: Floats
    gain_over_naive: Floats  # in the root mean squared error


def measure_accuracy(demand: Demand, backtest: Backtest) -> Accuracy:
    history, count = demand.history(), len(demand)
    forecasts = _scored_forecasts(backtest)
    naive = np.where(np.isnan(forecasts), np.nan, _last_known(history)[:, backtest.origins - 1, None])
    actual, forecast, naive = (values.reshape(count, -1) for values in (backtest.actuals, forecasts, naive))
    # MASE's yardstick comes from the periods before the item's first scored forecast.
    unscored = np.isnan(forecasts[..., 0]).cumprod(axis=1).sum(axis=1)
    window = np.append(backtest.origins, 0)[unscored]
    fitted = np.where(np.arange(history.shape[1]) < window[:, None], history, np.nan)
    return Accuracy(
        demand_class=demand_classes(history),
        missing_periods=demand.missing.sum(axis=1),
        mape=metrics.mape(actual, forecast),
        mape_skipped=metrics.mape_skipped(actual, forecast),
        mase=metrics.mase(actual, forecast, fitted),
        wmape=metrics.wmape(actual, forecast),
        wd=metrics.wd(actual, forecast),
        gain_over_naive=1 - ratio(metrics.rmse(actual, forecast), metrics.rmse(actual, naive)),
    )


def _scored_forecasts(backtest: Backtest) -> Floats:
    """NaN from the latest origins, which only show the near and easy steps, where an item has enough earlier ones."""
    origins, horizon = backtest.origins, backtest.forecasts.shape[2]
    complete = origins + horizon <= origins.max(initial=0) + 1
    earliest = np.isfinite(backtest.errors).any(axis=2).cumsum(axis=1) <= FEWEST_SCORED
    return np.where((complete | earliest)[..., None], backtest.forecasts, np.nan)


def _last_known(history: Floats) -> Floats:
    latest = np.maximum.accumulate(np.where(np.isnan(history), 0, np.arange(history.shape[1])), axis=1)
    return np.take_along_axis(history, latest, axis=1)
