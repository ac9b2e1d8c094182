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
    EVIDENCE,
    MULTIPLICATIVE,
    NO_SEASON,
    SUMMARY,
    Singles,
    candidates,
    classical_indices,
    forecast_average,
)

LEVELS = candidates(np.linspace(0.01, 1, 100))
LEAST_SQUARES = 1e5  # a sharpness that leaves only the best candidate
FORM_NAMES = np.array(["none", "additive", "multiplicative"], dtype=object)
ALPHAS = (0.03, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 0.98)


@kernel
def scale_history(history: Floats) -> tuple[Singles, int, float]:
    """The history from its first known period on, over its mean; that period; and the mean (NaN with none known)."""
    first, total, count = len(history), 0.0, 0
    for period in range(len(history) - 1, -1, -1):
        if not np.isnan(history[period]):
            first, total, count = period, total + history[period], count + 1
    mean = total / count if count else np.nan
    scaled = np.empty(len(history) - first, np.float32)
    for period in range(len(scaled)):
        scaled[period] = history[first + period] / (mean if mean > 0 else 1.0)
    return scaled, first, mean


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
    forecasts, evidence = np.zeros((3, horizon), np.float32), np.empty(3)
    for item in range(len(values)):
        for position in range(len(origins)):
            history, first, mean = scale_history(values[item, : origins[position]])
            count, positive = 0, True
            for value in history:
                count += not np.isnan(value)
                positive &= not value <= 0
            best = -np.inf
            for form in range(3):
                evidence[form] = -np.inf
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
                evidence[form] = summary[EVIDENCE] - tempering * cost
                if evidence[form] > best:
                    best, forms[item] = evidence[form], form
                    for entry in range(SUMMARY):
                        summaries[item, entry] = summary[entry]
            if best > -np.inf:
                for step in range(horizon):
                    total = shares = 0.0
                    for form in range(3):
                        if evidence[form] > -np.inf:
                            share = np.exp(evidence[form] - best)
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
        details: dict[str, NDArray[Any]] = {"Alpha": summaries[:, ALPHA].astype(float).round(2)}
        if self.seasonal.size:
            details["Season form"] = FORM_NAMES[forms]
        return Prediction(means, details)


class Ses(_Smoothing):
    """A level alone, with the alpha of least squared error."""

    plain = LEVELS
    tempering = LEAST_SQUARES


class Ets(_Smoothing):
    """With and without a trend, damped or not, and with no, an additive or a multiplicative season."""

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
    """Level, trend and a multiplicative season; additive for a history with zeros. It needs two full seasons."""

    seasonal = candidates(ALPHAS, (0.005, 0.03, 0.1, 0.25), (0.01, 0.1, 0.25, 0.5), (1,))
