"""Classical decomposition: seasonal indices about a centred moving average, and a line through what is left."""

from dataclasses import dataclass

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask
from demandsheet.models.contract import Histories, Model, Prediction, Schedule, kernel
from demandsheet.models.recursions import ADDITIVE, MULTIPLICATIVE, NO_SEASON, Singles, classical_indices, fit_line
from demandsheet.models.smoothing import FORM_NAMES, scale_history

TREND_PERIODS = {"day": 91, "week": 104, "month": 36, "quarter": 12}  # the latest, through which the line is drawn
FEWEST_KNOWN = 4


@dataclass(frozen=True)
class Seasons:
    """Each item's pattern, item × place in the season: a value is its adjusted value × `factors` + `offsets`."""

    forms: Ints
    factors: Floats
    offsets: Floats

    def removed(self, values: Floats) -> Floats:
        slots = np.arange(values.shape[1]) % self.factors.shape[1]
        return (values - self.offsets[:, slots]) / self.factors[:, slots]

    def restored(self, adjusted: Floats, origins: Ints) -> Floats:
        """`adjusted` is item × origin × step."""
        slots = (origins[:, None] + np.arange(adjusted.shape[2])) % self.factors.shape[1]
        return adjusted * self.factors[:, slots] + self.offsets[:, slots]


@kernel
def _measure_seasons(values: Floats, slots: Ints, wanted: Mask, forms: Ints, factors: Floats, offsets: Floats) -> None:
    season = factors.shape[1]
    for item in range(len(values)):
        history, first, mean = scale_history(values[item, : len(slots)])
        count, positive = 0, True
        for value in history:
            count += not np.isnan(value)
            positive &= not value <= 1e-6
        if count >= 2 * season and wanted[item]:
            forms[item] = MULTIPLICATIVE if positive else ADDITIVE
            indices = classical_indices(history, slots[first:], season, forms[item])
            for slot in range(season):
                if positive:
                    factors[item, slot] = max(indices[slot], 1e-6)
                else:
                    offsets[item, slot] = mean * indices[slot]


def measure_seasons(values: Floats, window: int, season: int, only: Mask | None = None) -> Seasons:
    """From the first `window` periods: multiplicative, additive for a history with zeros, none under two seasons.

    `only` marks the items to measure, where the others are to be taken as having no season.
    """
    shape = (len(values), season)
    seasons = Seasons(np.full(len(values), NO_SEASON), np.ones(shape), np.zeros(shape))
    slots, wanted = np.arange(window) % season, np.ones(len(values), dtype=bool) if only is None else only
    _measure_seasons(np.ascontiguousarray(values), slots, wanted, seasons.forms, seasons.factors, seasons.offsets)
    return seasons


@kernel
def _extend_lines(adjusted: Singles, span: int, lines: Floats) -> None:
    """Fill `lines`, item × step, from the line through each item's latest `span` known values."""
    for item in range(len(adjusted)):
        start, count = adjusted.shape[1], 0
        while start > 0 and count < span:
            start -= 1
            count += not np.isnan(adjusted[item, start])
        height, slope = fit_line(adjusted[item, start:])
        for step in range(lines.shape[1]):
            lines[item, step] = height + slope * (step + 1) if count >= FEWEST_KNOWN else np.nan


class Decomposition(Model):
    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        calendar, lines = histories.calendar, np.empty((len(histories), schedule.horizon))
        mean = np.empty((len(histories), len(schedule.origins), schedule.horizon))
        for position, origin in enumerate(schedule.origins):
            seasons = measure_seasons(histories.values, origin, calendar.season)
            adjusted = np.ascontiguousarray(seasons.removed(histories.values[:, :origin]), np.float32)
            _extend_lines(adjusted, TREND_PERIODS[calendar.period], lines)
            mean[:, position] = seasons.restored(lines[:, None], np.array([origin]))[:, 0]
        return Prediction(mean, {"Season form": FORM_NAMES[seasons.forms]})
