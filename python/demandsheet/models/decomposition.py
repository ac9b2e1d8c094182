"""Classical decomposition: seasonal indices about a centred moving average, and a line through what is left."""

from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.recursions import ADDITIVE, MULTIPLICATIVE, NO_SEASON, Singles, classical_indices, fit_line
from demandsheet.models.smoothing import FORM_NAMES, scale_history

FEWEST_KNOWN = 4
WIDEST_RATIO = 4.0  # times the highest sale: what ratios may make of any one sale, moved to the peak of the season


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
def _ratios_hold(history: Singles, slots: Ints, ratios: Singles) -> bool:
    """Not with a zero, nor with a large sale in a dead part of the season, which they take for a vast level."""
    highest = level = peak = 0.0
    for period in range(len(history)):
        if history[period] <= 0:
            return False
        if not np.isnan(history[period]):
            highest, level = max(highest, history[period]), max(level, history[period] / ratios[slots[period]])
    for ratio in ratios:
        peak = max(peak, ratio)
    return level * peak <= WIDEST_RATIO * highest


@kernel
def _measure_seasons(values: Floats, slots: Ints, wanted: Mask, forms: Ints, factors: Floats, offsets: Floats) -> None:
    season = factors.shape[1]
    for item in range(len(values)):
        history, first, mean = scale_history(values[item, : len(slots)])
        count = 0
        for value in history:
            count += not np.isnan(value)
        if count < 2 * season or not wanted[item]:
            continue
        ratios = classical_indices(history, slots[first:], season, MULTIPLICATIVE)
        if _ratios_hold(history, slots[first:], ratios):
            forms[item] = MULTIPLICATIVE
            for slot in range(season):
                factors[item, slot] = ratios[slot]
        else:
            forms[item] = ADDITIVE
            differences = classical_indices(history, slots[first:], season, ADDITIVE)
            for slot in range(season):
                offsets[item, slot] = mean * differences[slot]


def measure_seasons(values: Floats, window: int, season: int, only: Mask | None = None) -> Seasons:
    """From the first `window` periods: multiplicative, additive where ratios don't hold, none under two seasons.

    `only` marks the items to measure, where the others are to be taken as having no season.
    """
    shape = (len(values), season)
    seasons = Seasons(np.full(len(values), NO_SEASON), np.ones(shape), np.zeros(shape))
    slots, wanted = np.arange(window) % season, np.ones(len(values), dtype=bool) if only is None else only
    _measure_seasons(np.ascontiguousarray(values), slots, wanted, seasons.forms, seasons.factors, seasons.offsets)
    return seasons


@kernel
def _extend_lines(adjusted: Singles, span: int, lines: Floats) -> None:
    """Fill `lines`, item × step, from the line through each item's latest `span` known values.

    It levels off as many periods after the last of them as there are of them: a few periods show no lasting slope.
    """
    length = adjusted.shape[1]
    for item in range(len(adjusted)):
        start, end, count = length, 0, 0
        while start > 0 and count < span:
            start -= 1
            if not np.isnan(adjusted[item, start]):
                end, count = max(end, start + 1), count + 1
        height, slope = fit_line(adjusted[item, start:end])
        for step in range(lines.shape[1]):
            ahead = min(length - end + step + 1, count)
            lines[item, step] = height + slope * ahead if count >= FEWEST_KNOWN else np.nan


class Decomposition(Model):
    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        calendar, lines = histories.calendar, np.empty((len(histories), schedule.horizon))
        mean = np.empty((len(histories), len(schedule.origins), schedule.horizon))
        for position, origin in enumerate(schedule.origins):
            seasons = measure_seasons(histories.values, origin, calendar.season)
            adjusted = np.ascontiguousarray(seasons.removed(histories.values[:, :origin]), np.float32)
            _extend_lines(adjusted, calendar.scale.trend, lines)
            mean[:, position] = seasons.restored(lines[:, None], np.array([origin]))[:, 0]
        return Prediction(mean, {"Season form": FORM_NAMES[seasons.forms]})
