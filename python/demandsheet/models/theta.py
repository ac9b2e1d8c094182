"""The Theta method: simple smoothing plus half the long-run slope, on the seasonally adjusted history."""

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.recursions import (
    ADDITIVE,
    ALPHA,
    MULTIPLICATIVE,
    NO_SEASON,
    SMALLEST_DIVISOR,
    Singles,
    classical_indices,
    fit_line,
    forecast_average,
)
from demandsheet.models.smoothing import FORM_NAMES, LEAST_SQUARES, LEVELS, scale_history

NORMAL_95 = 1.645


@kernel
def is_seasonal(values: Singles, season: int) -> bool:
    """Whether the autocorrelation at the season's lag is significant at 10%, by Bartlett's formula. Mean 1 assumed."""
    count, variance = 0, 0.0
    for value in values:
        if not np.isnan(value):
            count, variance = count + 1, variance + (value - 1) ** 2
    if count < 2 * season or variance < 1e-9:
        return False
    earlier = correlation = 0.0
    for lag in range(1, season + 1):
        earlier += correlation**2
        correlation = 0.0
        for period in range(lag, len(values)):
            product = (values[period] - 1) * (values[period - lag] - 1)
            if not np.isnan(product):
                correlation += product / variance
    return abs(correlation) > NORMAL_95 * np.sqrt((1 + 2 * earlier) / count)


@kernel
def _forecast_theta(values: Floats, origins: Ints, horizon: int, season: int, table: Singles) -> tuple[Floats, Ints]:
    means = np.full((len(values), len(origins), horizon), np.nan)
    forms = np.zeros(len(values), np.int64)
    slots = np.arange(values.shape[1] + horizon) % season
    weights, level = np.ones(values.shape[1], np.float32), np.empty(1, np.float32)
    for item in range(len(values)):
        for position in range(len(origins)):
            origin = origins[position]
            history, first, mean = scale_history(values[item, :origin])
            if np.isnan(mean):
                continue
            form, indices = NO_SEASON, np.zeros(season, np.float32)
            if mean > 0 and is_seasonal(history, season):
                form, indices = MULTIPLICATIVE, classical_indices(history, slots[first:], season, MULTIPLICATIVE)
                if indices.min() < SMALLEST_DIVISOR:
                    form, indices = ADDITIVE, classical_indices(history, slots[first:], season, ADDITIVE)
            for period in range(len(history)):
                index = indices[slots[first + period]]
                history[period] = history[period] / index if form == MULTIPLICATIVE else history[period] - index
            alpha = forecast_average(history, weights, slots, indices, table, NO_SEASON, LEAST_SQUARES, level)[ALPHA]
            drift, lag = fit_line(history)[1] / 2, (1 - (1 - alpha) ** len(history)) / alpha
            for step in range(horizon):
                base, index = level[0] + drift * (step + lag), indices[slots[origin + step]]
                means[item, position, step] = max(mean * (base * index if form == MULTIPLICATIVE else base + index), 0)
            forms[item] = form
    return means, forms


class Theta(Model):
    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        values, season = np.ascontiguousarray(histories.values), histories.calendar.season
        means, forms = _forecast_theta(values, schedule.origins, schedule.horizon, season, LEVELS)
        return Prediction(means, {"Season form": FORM_NAMES[forms]})
