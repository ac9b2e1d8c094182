"""The kinds of array that the package passes around, and small operations on them that NumPy lacks."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Days = NDArray[np.datetime64]
Texts = NDArray[np.object_]
Rows = Ints | Mask | slice


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """NaN where the denominator is 0."""
    below = np.asarray(denominator, dtype=np.float64)
    return np.asarray(numerator, dtype=np.float64) / np.where(below == 0, np.nan, below)


def known_mean(values: Floats) -> Floats:
    """Over the last axis. Like `np.nanmean`, without its warning for a row of nothing."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def differs(one: ArrayLike, other: ArrayLike) -> Mask:
    """Whether two numbers differ by more than saving in another program explains. Two blanks are alike."""
    return ~np.isclose(one, other, rtol=1e-11, atol=1e-9, equal_nan=True)


def whole_units(values: Floats) -> Mask:
    """The rows that hold only whole numbers and NaN."""
    return np.logical_not((np.abs(values - np.rint(values)) > 1e-9).any(axis=-1))


def kept_whole(values: Floats) -> Floats:
    """Rounded along the last axis with the remainders carried on, so that a slow mover loses nothing.

    >>> kept_whole(np.full(4, 0.25))
    array([0., 1., 0., 0.])
    """
    whole = np.floor(values)  # set apart, so that no rounding error can move a whole number
    return whole + np.diff(np.floor((values - whole).cumsum(axis=-1) + 0.5), prepend=0)


def group_sums(values: Floats, groups: Ints, count: int) -> Floats:
    """The sum of the rows of `values` in each of `count` groups."""
    width = int(np.prod(values.shape[1:]))
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), count * width).reshape(count, *values.shape[1:]).astype(np.float64)


def positions(wanted: NDArray[Any], among: NDArray[Any]) -> Ints:
    """Where each of `wanted` first stands in `among`, or −1."""
    first = np.flatnonzero(~pd.Index(among).duplicated())
    return np.append(first, -1)[pd.Index(among[first]).get_indexer(pd.Index(wanted))]


def pick(values: NDArray[Any], rows: Ints, blank: object = np.nan) -> NDArray[Any]:
    """`values[rows]`, with `blank` where a row is −1."""
    picked = np.full((len(rows), *values.shape[1:]), blank, dtype=values.dtype)
    picked[rows >= 0] = values[rows[rows >= 0]]
    return picked


def following(values: Floats, origins: Ints, horizon: int) -> Floats:
    """row × origin × step: what came after each origin, NaN past the end."""
    padded = np.pad(values, ((0, 0), (0, horizon)), constant_values=np.nan)
    return padded[:, origins[:, None] + np.arange(horizon)]
