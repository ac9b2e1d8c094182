"""A forecast simple enough to work the projection out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import following
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.evaluation.backtest import Backtest
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.levels import lead_time_demand


def flat_forecast(demand, level=None, horizon=12, origins=12):
    """Each item's mean so far, or `level`."""
    history = demand.history()
    known = demand.calendar.length - 2 * np.arange(origins + 1)[::-1]
    means = np.stack([np.nanmean(history[:, :count], axis=1) for count in known], axis=1)
    paths = np.repeat((means if level is None else np.full(means.shape, float(level)))[:, :, None], horizon, axis=2)
    backtest = Backtest(known[:-1], Estimate.of(paths[:, :-1]), following(history, known[:-1], horizon))
    names = np.full(len(demand), "flat", dtype=object)
    return Forecast(
        demand, demand, Estimate.of(paths[:, -1]), backtest, names, names, pd.DataFrame(index=range(len(demand)))
    )


def backorder_chance(forecast, on_hand, *lead_time):
    return lead_time_demand(forecast, *lead_time).exceeds(on_hand)


def with_past_forecasts(forecast, factor):
    return replace(
        forecast, backtest=replace(forecast.backtest, estimate=Estimate.of(forecast.backtest.forecasts * factor))
    )
