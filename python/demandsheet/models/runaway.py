"""Telling a fit that has run away from one that only grows fast."""

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask

LEEWAY = 3.0


def runs_away(forecasts: Floats, values: Floats, origins: Ints) -> Mask:
    """item × origin, for `forecasts` that are item × origin × step and the `values` that they were made from.

    The yardstick is a straight climb from nothing to the highest sale over the known periods, carried on over the
    steps, so a young item has more room than an old one. A forecast runs away where it passes `LEEWAY` times that.
    """
    highest = np.maximum(np.fmax.accumulate(values, axis=1)[:, origins - 1, None], 1)
    known = np.maximum(np.isfinite(values).cumsum(axis=1)[:, origins - 1, None], 1)
    steps = np.arange(1, forecasts.shape[2] + 1)
    return (forecasts > LEEWAY * highest * (1 + steps / known)).any(axis=2)
