"""What an item would have sold in a period had it been an ordinary one: the yardstick for a promotion's uplift."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, known_mean, ratio
from demandsheet.core.calendar import Calendar

FEW_SALES = 3  # with this many, the noise is taken to be twice what they show


class Ordinary(NamedTuple):
    sales: Floats  # item × period; NaN for an item without an ordinary period
    noise: Floats  # per item, the squared relative error with which `sales` meets an ordinary period


def ordinary_sales(values: Floats, calendar: Calendar) -> Ordinary:
    """The level of the periods around, times the season. `values` is NaN wherever a period was not ordinary."""
    from demandsheet.models.seasonality.gapped import gapped_indices, sum_around  # loads numba

    known, sold = np.isfinite(values), np.nan_to_num(values)
    season, own_weight = gapped_indices(values, calendar.season)
    half_life = calendar.scale.nearby
    level = ratio(sum_around(sold, half_life), sum_around(known * season, half_life))
    sales = np.where(np.isnan(level), known_mean(values)[:, None], level) * season
    noise = ratio(known_mean(((values - sales) / (1 - own_weight)) ** 2), known_mean(values) ** 2)
    # A few sales seldom include the large ones that are to come.
    return Ordinary(sales, noise * (1 + FEW_SALES / np.maximum((sold > 0).sum(axis=1), 1)))
