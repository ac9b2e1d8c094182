"""Classical seasonal indices: slot means about a centred moving average (Macaulay, 1931)."""

from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import ADDITIVE, MULTIPLICATIVE, NO_SEASON, Singles, scale_history
from demandsheet.models.seasonality.averages import centred_averages, running_totals, slot_means

FORM_CODES = np.array(["none", "additive", "multiplicative"], dtype=object)
KNOWN_SHARE = 0.5  # an average needs more than this share of its periods
WIDEST_RATIO = 4.0  # times the highest sale: what ratios may make of any one sale, moved to the peak of the season


@kernel
def classical_indices(values: Singles, slots: Ints, season: int, form: int) -> Singles:
    """Each slot's mean difference from, or ratio to, the centred moving average. Neutral where it was never seen."""
    ones = np.ones(len(values), np.float32)
    swings = centred_averages(running_totals(values, ones), season, KNOWN_SHARE, np.nan)
    for period, average in enumerate(swings):
        if form == ADDITIVE:
            swings[period] = values[period] - average
        else:
            swings[period] = values[period] / average - 1 if average > 1e-4 else np.nan
    means, mean = slot_means(swings, ones, slots, season)[0], 0.0
    for slot in range(season):
        mean += means[slot] / season
    indices = np.empty(season, np.float32)
    for slot in range(season):
        indices[slot] = means[slot] - mean if form == ADDITIVE else (1 + means[slot]) / max(1 + mean, 1e-6)
    return indices


@dataclass(frozen=True)
class SeasonalAdjustment:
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


def measure_seasons(values: Floats, window: int, season: int, only: Mask | None = None) -> SeasonalAdjustment:
    """From the first `window` periods: multiplicative, additive where ratios don't hold, none under two seasons.

    `only` marks the items to measure, where the others are to be taken as having no season.
    """
    shape = (len(values), season)
    seasons = SeasonalAdjustment(np.full(len(values), NO_SEASON), np.ones(shape), np.zeros(shape))
    slots, wanted = np.arange(window) % season, np.ones(len(values), dtype=bool) if only is None else only
    _measure_seasons(np.ascontiguousarray(values), slots, wanted, seasons.forms, seasons.factors, seasons.offsets)
    return seasons
