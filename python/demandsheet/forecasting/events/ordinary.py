"""What an item would have sold in a period had it been an ordinary one: the yardstick for a promotion's uplift."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, known_mean, ratio
from demandsheet.core.calendar import Calendar

FEW_SALES = 3  # with this many, the noise is taken to be twice what they show
LOWEST_INDEX = 0.05  # an off-season is no yardstick of 0


class Ordinary(NamedTuple):
    sales: Floats  # item × period; NaN for an item without an ordinary period
    noise: Floats  # per item, the squared relative error with which `sales` meets an ordinary period


def ordinary_sales(values: Floats, calendar: Calendar) -> Ordinary:
    """The level of the periods around, times the season. `values` is NaN wherever a period was not ordinary."""
    known, sold = np.isfinite(values), np.nan_to_num(values)
    season, own_weight = _seasonal_indices(values, calendar.season)
    half_life = calendar.scale.nearby
    level = ratio(_around(sold, half_life), _around(known * season, half_life))
    sales = np.where(np.isnan(level), known_mean(values)[:, None], level) * season
    noise = ratio(known_mean(((values - sales) / (1 - own_weight)) ** 2), known_mean(values) ** 2)
    # A few sales seldom include the large ones that are to come.
    return Ordinary(sales, noise * (1 + FEW_SALES / np.maximum((sold > 0).sum(axis=1), 1)))


class _Season(NamedTuple):
    indices: Floats  # item × period
    own_weight: Floats  # how much of its index a period decides itself, which makes it look better met than it is


def _around(values: Floats, half_life: float) -> Floats:
    """The sum of the other periods on both sides, fading with distance."""
    fade, by_period = 0.5 ** (1 / half_life), np.ascontiguousarray(values.T)
    before, after = np.zeros_like(by_period), np.zeros_like(by_period)
    for period in range(1, len(by_period)):
        before[period] = fade * (before[period - 1] + by_period[period - 1])
        after[-period - 1] = fade * (after[-period] + by_period[-period])
    return (before + after).T


def _seasonal_indices(values: Floats, season: int) -> _Season:
    """Each slot's mean ratio to the level, drawn toward 1 as far as noise explains the differences."""
    count, length = values.shape
    indices, own_weight = np.ones_like(values), np.zeros_like(values)
    cycles, slots = -(-length // season), np.arange(length) % season
    sold = _around(np.nan_to_num(values), season)
    for _ in range(2 if cycles > 1 else 0):  # a peak that is left out lowers the level until its index is known
        level = ratio(sold, _around(np.isfinite(values) * indices, season))
        padded = np.pad(ratio(values, level) - 1, ((0, 0), (0, -length % season)), constant_values=np.nan)
        by_slot = padded.reshape(count, cycles, season).swapaxes(1, 2)
        seen, swing = np.isfinite(by_slot).sum(axis=2), known_mean(by_slot)
        noise = ratio(np.nansum((by_slot - swing[..., None]) ** 2, axis=(1, 2)), np.maximum(seen - 1, 0).sum(axis=1))
        slot_noise = ratio(noise[:, None], seen)
        signal = np.maximum(known_mean(swing**2 - slot_noise), 0)[:, None]
        trust = np.nan_to_num(ratio(signal, signal + slot_noise))
        indices = np.maximum(1 + np.nan_to_num(swing) * trust, LOWEST_INDEX)[:, slots]
        own_weight = (trust / np.maximum(seen, 2))[:, slots]
    return _Season(indices, own_weight)
