"""A forecast simple enough to work the projection out by hand."""

import numpy as np
import pandas as pd

from demandsheet.evaluation.backtest import following
from demandsheet.evaluation.results import Backtest, Forecast


def flat_forecast(demand, level=None, horizon=12, origins=12):
    """Each item's mean so far, or `level`."""
    history = demand.history()
    known = demand.calendar.length - 2 * np.arange(origins + 1)[::-1]
    means = np.stack([np.nanmean(history[:, :count], axis=1) for count in known], axis=1)
    paths = np.repeat((means if level is None else np.full(means.shape, float(level)))[:, :, None], horizon, axis=2)
    backtest = Backtest(known[:-1], paths[:, :-1], following(history, known[:-1], horizon))
    mean = paths[:, -1]
    return Forecast(demand, mean, mean, mean, mean, backtest, pd.DataFrame())
