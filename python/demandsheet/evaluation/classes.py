"""Demand classes, by how often an item sells and how much its sales vary in size."""

import numpy as np

from demandsheet.core.arrays import Floats, Mask, Texts, known_mean, ratio

# The cut-offs of Syntetos, Boylan and Croston.
SLOW_INTERVAL = 1.32
VARIED_SIZES = 0.49

CLASSES = np.array(["smooth", "erratic", "intermittent", "lumpy", "no sales"], dtype=object)


def mean_interval(values: Floats) -> Floats:
    """Known periods per period with a sale."""
    return ratio(np.isfinite(values).sum(axis=-1), (values > 0).sum(axis=-1))


def size_variation(values: Floats) -> Floats:
    """The squared coefficient of variation of the sales that are above 0."""
    sizes = np.where(values > 0, values, np.nan)
    return known_mean((sizes / known_mean(sizes)[..., None] - 1) ** 2)


def is_slow(values: Floats) -> Mask:
    """Intermittent or lumpy."""
    return mean_interval(values) >= SLOW_INTERVAL


def demand_classes(values: Floats) -> Texts:
    interval = mean_interval(values)
    position = 2 * (interval >= SLOW_INTERVAL) + (size_variation(values) >= VARIED_SIZES)
    return CLASSES[np.where(np.isnan(interval), len(CLASSES) - 1, position)]
