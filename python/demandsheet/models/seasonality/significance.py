"""Whether a history has a season. Theta's definition prescribes one test; ARIMA needs the other's strength too."""

import math
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import Singles
from demandsheet.models.seasonality.averages import centred_averages, running_totals, slot_means

NORMAL_95 = 1.645
FEWEST = 8  # values that the F test needs


@kernel
def autocorrelation_test(values: Singles, season: int) -> bool:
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


class FTest(NamedTuple):
    p_value: float  # that the slots have one mean
    strength: float  # the share of the variance about the trend that they explain, allowing for their number


UNSEASONAL = FTest(math.nan, 0.0)


def f_test(values: Floats, observed: Mask, season: int) -> FTest:
    """How far the series, less its trend, repeats itself. It takes two seasons to tell.

    `values` has no gaps, so that it has a trend; only those `observed` are evidence of a season.
    """
    from scipy.special import fdtrc

    if season < 2 or observed.sum() < max(2 * season, FEWEST):
        return UNSEASONAL
    values, ones = values - values.mean(), np.ones(len(values))
    if len(values) < 3 * season:  # a moving average would use up the one repeat that there is
        trend = np.arange(len(values)) * np.mean(values[season:] - values[:-season]) / season
    else:
        trend = centred_averages(running_totals(values, ones), season, 0.0, np.nan)
    periods = np.flatnonzero(observed & np.isfinite(trend))
    swings = (values - trend)[periods]
    swings -= swings.mean()
    means, counts = slot_means(swings, ones, periods % season, season)
    total, between, slots = float(swings @ swings), float(counts @ means**2), int(np.count_nonzero(counts))
    if total < 1e-12 or not 1 < slots < len(swings):
        return UNSEASONAL
    noise = max(total - between, 1e-15) / (len(swings) - slots)
    p_value = fdtrc(slots - 1, len(swings) - slots, between / (slots - 1) / noise)
    return FTest(float(p_value), 1 - noise / (total / (len(swings) - 1)))
