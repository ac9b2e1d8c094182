"""The season of a history with many gaps."""

import numpy as np

from demandsheet.core.arrays import Floats, Ints, known_mean, ratio
from demandsheet.models.compiling import kernel
from demandsheet.models.seasonality.averages import slot_means

LOWEST_INDEX = 0.05  # an off-season is no yardstick of 0


def bridge_gaps(values: Floats, season: int) -> Floats:
    """Each gap takes the line between its neighbours, plus how far its slot usually lies off theirs.

    >>> bridge_gaps(np.array([1, 9, 1, np.nan, 1, 9]), 2)
    array([1., 9., 1., 9., 1., 9.])
    """
    known = np.flatnonzero(np.isfinite(values))
    if len(known) == len(values):
        return values
    time, usual = np.arange(len(values)), np.zeros(len(values))
    if len(known) >= 2 * season:
        usual = slot_means(np.ascontiguousarray(values), np.ones(len(values)), time % season, season)[0, time % season]
    return np.interp(time, known, (values - usual)[known]) + usual


def sum_around(values: Floats, half_life: float) -> Floats:
    """item × period: the sum of the other periods on both sides, fading with distance."""
    fade, by_period = 0.5 ** (1 / half_life), np.ascontiguousarray(values.T)
    before, after = np.zeros_like(by_period), np.zeros_like(by_period)
    for period in range(1, len(by_period)):
        before[period] = fade * (before[period - 1] + by_period[period - 1])
        after[-period - 1] = fade * (after[-period] + by_period[-period])
    return (before + after).T


@kernel
def _slot_means_by_item(values: Floats, slots: Ints, season: int) -> tuple[Floats, Floats]:
    means, counts, ones = np.empty((len(values), season)), np.empty((len(values), season)), np.ones(len(slots))
    for item in range(len(values)):
        found = slot_means(values[item], ones, slots, season)
        for slot in range(season):
            means[item, slot], counts[item, slot] = found[0, slot], found[1, slot]
    return means, counts


def gapped_indices(values: Floats, season: int) -> tuple[Floats, Floats]:
    """Each slot's mean ratio to the level around, drawn toward 1 as far as noise explains the differences.

    Also, how much of its index a period decides itself, which makes it look better met than it is. Both are
    item × period.
    """
    indices, own_weight, slots = np.ones_like(values), np.zeros_like(values), np.arange(values.shape[1]) % season
    sold = sum_around(np.nan_to_num(values), season)
    for _ in range(2 if len(slots) > season else 0):  # a peak left out lowers the level until its index is known
        level = ratio(sold, sum_around(np.isfinite(values) * indices, season))
        swings = np.ascontiguousarray(ratio(values, level) - 1)
        means, seen = _slot_means_by_item(swings, slots, season)
        noise = ratio(np.nansum((swings - means[:, slots]) ** 2, axis=1), np.maximum(seen - 1, 0).sum(axis=1))
        slot_noise = ratio(noise[:, None], seen)
        signal = np.maximum(known_mean(means**2 - slot_noise), 0)[:, None]
        trust = np.nan_to_num(ratio(signal, signal + slot_noise))
        indices = np.maximum(1 + means * trust, LOWEST_INDEX)[:, slots]
        own_weight = (trust / np.maximum(seen, 2))[:, slots]
    return indices, own_weight
