"""Averages over windows, about a period and by slot. NaN counts for nothing in any of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel

TINY = 1e-9

Numbers = NDArray[np.floating[Any]]


@kernel
def running_totals(values: Numbers, weights: Numbers) -> Floats:
    """Cumulative weighted values and weights, from which any window's mean follows."""
    totals = np.empty((len(values) + 1, 2))
    total = weight = totals[0, 0] = totals[0, 1] = 0.0
    for period in range(len(values)):
        if not np.isnan(values[period]):
            total += weights[period] * values[period]
            weight += weights[period]
        totals[period + 1, 0], totals[period + 1, 1] = total, weight
    return totals


@kernel
def window_mean(totals: Floats, low: int, high: int, otherwise: float) -> float:
    last = len(totals) - 1
    low, high = min(max(low, 0), last), min(max(high, 0), last)
    weight = totals[high, 1] - totals[low, 1]
    return (totals[high, 0] - totals[low, 0]) / weight if weight > TINY else otherwise


@kernel
def centred_averages(totals: Floats, season: int, share: float, otherwise: float) -> Floats:
    """The moving average over one season, from `running_totals`. An even season counts its two end periods half.

    It is `otherwise` where no more than `share` of the window is known, and NaN within half a season of either end.

    >>> centred_averages(running_totals(np.array([1.0, 5, 3, 7]), np.ones(4)), 2, 0.0, np.nan)
    array([nan, 3.5, 4.5, nan])
    """
    averages, half, even = np.full(len(totals) - 1, np.nan), season // 2, 1 - season % 2
    for period in range(half, len(averages) - half):
        low, high = period - half, period + half + 1
        seen = totals[high - even, 1] - totals[low, 1] + totals[high, 1] - totals[low + even, 1]
        total = totals[high - even, 0] - totals[low, 0] + totals[high, 0] - totals[low + even, 0]
        averages[period] = total / seen if seen > 2 * season * share else otherwise
    return averages


@kernel
def slot_means(values: Numbers, weights: Numbers, slots: Ints, season: int) -> Floats:
    """Each slot's weighted mean and its weight, as two rows. Both are 0 for a slot that was never seen."""
    means = np.zeros((2, season))
    for period in range(len(values)):
        if not np.isnan(values[period]):
            means[0, slots[period]] += weights[period] * values[period]
            means[1, slots[period]] += weights[period]
    for slot in range(season):
        means[0, slot] /= max(means[1, slot], TINY)
    return means
