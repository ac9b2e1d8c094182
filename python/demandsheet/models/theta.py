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
    fit_line,
    forecast_average,
    scale_history,
)
from demandsheet.models.seasonality.classical import FORM_CODES, classical_indices
from demandsheet.models.seasonality.significance import autocorrelation_test
from demandsheet.models.smoothing import LEAST_SQUARES, LEVELS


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
            if mean > 0 and autocorrelation_test(history, season):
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
    """The Theta method of Assimakopoulos and Nikolopoulos (2000), in Hyndman and Billah's (2003) form.

    A straight line goes on at half its slope:

    >>> Theta().forecast([10, 20, 30, 40, 50], 2).round()
    array([55., 60.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        values, season = np.ascontiguousarray(histories.values), histories.calendar.season
        means, forms = _forecast_theta(values, schedule.origins, schedule.horizon, season, LEVELS)
        return Prediction(means, {"season_form": FORM_CODES[forms]})
