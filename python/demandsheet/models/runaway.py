"""Telling a fit that has run away from one that only grows fast."""

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask

LEEWAY = 3.0
JUDGED_STEPS = 12  # a fit stands or falls by these, so that a longer horizon does not change them


def ceiling(values: Floats, origins: Ints, horizon: int) -> Floats:
    """item × origin × step: the forecast above which a fit to `values` has run away.

    The yardstick is a straight climb from nothing to the highest sale over the known periods, carried on over the
    steps, so a young item has more room than an old one. The ceiling is `LEEWAY` times that.
    """
    first = origins[0] - 1  # the periods up to this one count for every origin
    highest = np.column_stack([np.fmax.reduce(values[:, : first + 1], axis=1), values[:, first + 1 :]])
    known = np.isfinite(values[:, :first]).sum(axis=1, keepdims=True) + np.isfinite(values[:, first:]).cumsum(axis=1)
    highest, known = (each[:, origins - 1 - first, None] for each in (np.fmax.accumulate(highest, axis=1), known))
    return LEEWAY * np.fmax(highest, 1) * (1 + np.arange(1, horizon + 1) / np.maximum(known, 1))


def runs_away(forecasts: Floats, values: Floats, origins: Ints) -> Mask:
    """item × origin, for `forecasts` that are item × origin × step and the `values` that they were made from."""
    judged = forecasts[..., :JUDGED_STEPS]
    return np.any(judged > ceiling(values, origins, judged.shape[2]), axis=2)
