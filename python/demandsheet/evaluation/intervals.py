"""Prediction ranges from the backtest's errors."""

from statistics import NormalDist

import numpy as np

from demandsheet.data.demand import Floats
from demandsheet.evaluation.metrics import rmse
from demandsheet.evaluation.results import Backtest


def prediction_range(mean: Floats, backtest: Backtest, level: float) -> tuple[Floats, Floats]:
    error = rmse(backtest.actuals.reshape(len(mean), -1), backtest.forecasts.reshape(len(mean), -1))[:, None]
    reach = NormalDist().inv_cdf(0.5 + level / 2) * np.where(np.isnan(error), mean / 2, error)
    return np.maximum(mean - reach, 0), mean + reach
