"""From forecasts and their backtest to a Forecast: the accuracy figures, the range and the correction."""

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Floats
from demandsheet.data.settings import Settings
from demandsheet.evaluation import metrics
from demandsheet.evaluation.classes import demand_classes
from demandsheet.evaluation.correction import correction_factor
from demandsheet.evaluation.intervals import Limits, limits_from_errors
from demandsheet.evaluation.results import Backtest, Forecast

FEWEST_SCORED = 3  # origins


def assess(
    demand: Demand,
    mean: Floats,
    backtest: Backtest,
    settings: Settings,
    report: pd.DataFrame,
    limits: Limits | None = None,
) -> Forecast:
    """`report` needs Model, Treatment and Remark; its figures are worked out anew, and its other columns kept.

    The range comes from the backtest's errors, except for the rows that `limits` gives.
    """
    history, count = demand.history(), len(demand)
    forecasts = _scored_forecasts(backtest)
    naive = np.where(np.isnan(forecasts), np.nan, _last_known(history)[:, backtest.origins - 1, None])
    actual, forecast, naive = (values.reshape(count, -1) for values in (backtest.actuals, forecasts, naive))
    # MASE's yardstick comes from the periods before the item's first scored forecast.
    unscored = np.isnan(forecasts[..., 0]).cumprod(axis=1).sum(axis=1)
    window = np.append(backtest.origins, 0)[unscored]
    fitted = np.where(np.arange(history.shape[1]) < window[:, None], history, np.nan)
    wd = metrics.wd(actual, forecast)
    factor = correction_factor(wd, backtest, history, settings.correction)
    columns = {
        "Model": report["Model"].array,
        "Treatment": report["Treatment"].array,
        "Demand class": demand_classes(history),
        "Missing periods": demand.missing.sum(axis=1),
        "MAPE": metrics.mape(actual, forecast),
        "MAPE skipped": metrics.mape_skipped(actual, forecast),
        "MASE": metrics.mase(actual, forecast, fitted),
        "WMAPE": metrics.wmape(actual, forecast),
        "WD": wd,
        "Gain over naive": 1 - metrics.ratio(metrics.rmse(actual, forecast), metrics.rmse(actual, naive)),
        "Correction": factor,
    }
    columns |= {heading: report[heading].array for heading in report.columns if heading not in columns}

    low, high = np.full((2, *mean.shape), np.nan) if limits is None else np.array(limits)
    if (rows := np.isnan(low + high).any(axis=1)).any():
        own = Backtest(backtest.origins, backtest.forecasts[rows], backtest.actuals[rows])
        low[rows], high[rows] = limits_from_errors(mean[rows], own, settings.level, history[rows])
    return Forecast(demand, mean, low, high, mean * factor[:, None], backtest, pd.DataFrame(columns))


def _scored_forecasts(backtest: Backtest) -> Floats:
    """NaN from the latest origins, which only show the near and easy steps, where an item has enough earlier ones."""
    origins, horizon = backtest.origins, backtest.forecasts.shape[2]
    complete = origins + horizon <= origins.max(initial=0) + 1
    earliest = np.isfinite(backtest.errors).any(axis=2).cumsum(axis=1) <= FEWEST_SCORED
    return np.where((complete | earliest)[..., None], backtest.forecasts, np.nan)


def _last_known(history: Floats) -> Floats:
    latest = np.maximum.accumulate(np.where(np.isnan(history), 0, np.arange(history.shape[1])), axis=1)
    return np.take_along_axis(history, latest, axis=1)
