"""Simple exponential smoothing, ETS and Holt-Winters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.recursions import (
    ADDITIVE,
    ALPHA,
    LIKELIHOOD,
    MULTIPLICATIVE,
    NO_SEASON,
    SUMMARY,
    Singles,
    candidates,
    forecast_average,
    scale_history,
)
from demandsheet.models.seasonality.classical import FORM_CODES, classical_indices

LEVELS = candidates(np.linspace(0.01, 1, 100))
LEAST_SQUARES = 1e5  # a sharpness that leaves only the best candidate
ALPHAS = (0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 0.98)


@kernel
def _forecast_forms(
    values: Floats, origins: Ints, horizon: int, season: int, plain: Singles, seasonal: Singles, tempering: float
) -> tuple[Floats, Singles, Ints]:
    """Average the forms by likelihood. With no `plain` candidates, take one seasonal form as Holt-Winters does."""
    means = np.full((len(values), len(origins), horizon), np.nan)
    summaries = np.full((len(values), SUMMARY), np.nan, np.float32)
    forms = np.zeros(len(values), np.int64)
    slots = np.arange(values.shape[1] + horizon) % season
    weights = np.ones(values.shape[1], np.float32)
    forecasts, likelihoods = np.zeros((3, horizon), np.float32), np.empty(3)
    for item in range(len(values)):
        for position in range(len(origins)):
            history, first, mean = scale_history(values[item, : origins[position]])
            count, positive = 0, True
            for value in history:
                count += not np.isnan(value)
                positive &= not value <= 0
            best = -np.inf
            for form in range(3):
                likelihoods[form] = -np.inf
                table = plain if form == NO_SEASON else seasonal
                if count < (1 if form == NO_SEASON else 2 * season) or table.shape[1] == 0:
                    continue
                if (form == MULTIPLICATIVE and not positive) or (form == ADDITIVE and positive and not plain.shape[1]):
                    continue
                indices = classical_indices(history, slots[first:], season, form)
                summary = forecast_average(
                    history, weights, slots[first:], indices, table, form, tempering * count / 2, forecasts[form]
                )
                # Akaike's penalty for the indices, with its correction for short histories.
                cost = 0.0 if form == NO_SEASON else (season - 1) * count / max(count - season - 2, 1)
                likelihoods[form] = summary[LIKELIHOOD] - tempering * cost
                if likelihoods[form] > best:
                    best, forms[item] = likelihoods[form], form
                    for entry in range(SUMMARY):
                        summaries[item, entry] = summary[entry]
            if best > -np.inf:
                for step in range(horizon):
                    total = shares = 0.0
                    for form in range(3):
                        if likelihoods[form] > -np.inf:
                            share = np.exp(likelihoods[form] - best)
                            total, shares = total + share * forecasts[form, step], shares + share
                    means[item, position, step] = max(mean * total / shares, 0.0)
    return means, summaries, forms


class _Smoothing(Model):
    plain = seasonal = LEVELS[:, :0].copy()
    tempering = 1.0

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        means, summaries, forms = _forecast_forms(
            np.ascontiguousarray(histories.values),
            schedule.origins,
            schedule.horizon,
            histories.calendar.season,
            self.plain,
            self.seasonal,
            self.tempering,
        )
        details: dict[str, NDArray[Any]] = {"alpha": summaries[:, ALPHA].astype(float)}
        if self.seasonal.size:
            details["season_form"] = FORM_CODES[forms]
        return Prediction(means, details)


class Ses(_Smoothing):
    """Simple exponential smoothing (Brown, 1959): a level alone, with the alpha of least squared error.

    >>> Ses().forecast([10] * 6 + [20] * 6, 2).round()
    array([20., 20.])
    """

    plain = LEVELS
    tempering = LEAST_SQUARES


class Ets(_Smoothing):
    """The exponential smoothing family of Hyndman, Koehler, Snyder and Grose (2002), averaged by likelihood.

    With and without a trend, damped or not, and with no, an additive or a multiplicative season.

    >>> Ets().forecast([10, 20, 30, 20] * 4, 4, "quarter").round()
    array([10., 20., 30., 20.])
    """

    plain = np.hstack(
        [candidates(np.linspace(0.02, 1, 16)), candidates(ALPHAS, (0.02, 0.15), phis=(0.9, 0.97, 1), penalty=1.5)]
    )
    seasonal = np.hstack(
        [
            candidates(ALPHAS, gammas=(0, 0.1, 0.25, 0.5)),
            candidates(ALPHAS, (0.02, 0.15), (0, 0.3), (0.9, 0.97, 1), penalty=1.5),
        ]
    )
    tempering = 0.5  # the candidates are never the true model, so the full likelihood is too sure of itself


class HoltWinters(_Smoothing):
    """Level, trend and a multiplicative season (Winters, 1960); additive for a history with zeros.

    It needs two full seasons.

    >>> HoltWinters().forecast([10, 20, 30, 20] * 4, 4, "quarter").round()
    array([10., 20., 30., 20.])
    """

    seasonal = candidates(ALPHAS, (0.005, 0.03, 0.1, 0.25), (0.01, 0.1, 0.25, 0.5), (1,))
