"""The bias correction: plan = forecast × (1 − WD), or the share of that which can be expected to persist."""

import numpy as np

from demandsheet.core.arrays import Floats, known_mean, ratio
from demandsheet.evaluation.backtest import Backtest

FEWEST_ERRORS = 6
# In standard errors. Most biases smaller than this are gone in the next window, so correcting them adds error.
CHANCE_BIAS = 3.0
LARGEST_CHANGE = 0.5


def correction_factor(wd: Floats, backtest: Backtest, history: Floats, mode: str) -> Floats:
    bias = np.nan_to_num(wd)
    if mode == "full":
        return 1 - bias
    if mode == "off" or not len(backtest.origins):
        return np.ones(len(wd))
    return 1 - np.clip(_persistent_share(bias, backtest, history) * bias, -LARGEST_CHANGE, LARGEST_CHANGE)


def _persistent_share(bias: Floats, backtest: Backtest, history: Floats) -> Floats:
    """Near 1 where the errors lean one way, early and late, by far more than their noise explains."""
    # Each period counts once, as forecast from the latest origin before it: overlapping errors are not new evidence.
    periods = np.arange(backtest.origins[0], history.shape[1])
    origin = np.searchsorted(backtest.origins, periods, side="right") - 1
    step = periods - backtest.origins[origin]
    origin, step = (index[step < backtest.forecasts.shape[2]] for index in (origin, step))
    forecasts, actuals = backtest.forecasts[:, origin, step], backtest.actuals[:, origin, step]
    errors = (forecasts - actuals) * np.sign(bias)[:, None]

    count, half = np.isfinite(errors).sum(axis=1), errors.shape[1] // 2
    lean = np.minimum(known_mean(errors[:, :half]), known_mean(errors[:, half:]))
    variance = known_mean((errors - known_mean(errors)[:, None]) ** 2) * ratio(count, count - 1)
    # A slow mover's run of zeros looks like a steady error, but one sale of the usual size would undo it.
    sale = known_mean(np.where(history > 0, history, np.nan))
    idle = ratio((actuals == 0).sum(axis=1), count)
    variance = np.maximum(variance, idle * sale * known_mean(forecasts))
    share = 1 - CHANCE_BIAS**2 * ratio(variance, count * lean**2)
    return np.where((count >= FEWEST_ERRORS) & (share > 0) & (lean > 0), share, 0.0)
