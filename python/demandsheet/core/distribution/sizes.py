"""The distribution of an amount of known mean and variance."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from demandsheet.core.arrays import Floats, Mask

# Above this mean single units no longer show, and a rounded gamma distribution stands in for the counts.
LARGEST_COUNT = 1e6
TINY = 1e-9


class SizeDistribution:
    """Amounts that are never below 0. The arguments broadcast, and NaN gives NaN.

    Where `whole`, the amount is a count: negative binomial if the variance exceeds the mean, Poisson if it equals it,
    and binomial if it is smaller. Elsewhere it is gamma, which is close to normal for steady sellers.

    >>> SizeDistribution(mean=4, variance=4, whole=True).quantile(0.95)
    array(8.)
    """

    def __init__(self, mean: ArrayLike, variance: ArrayLike, whole: ArrayLike) -> None:
        self.mean, self.variance, self.whole = np.broadcast_arrays(
            np.asarray(mean, dtype=float), np.asarray(variance, dtype=float), np.asarray(whole, dtype=bool)
        )

    def exceeds(self, stock: ArrayLike) -> Floats:
        """The chance that the amount is greater than `stock`."""
        return self._tail(stock, by_size=False)

    def shortfall(self, stock: ArrayLike) -> Floats:
        """The expected amount beyond `stock`."""
        beyond = self.mean * self._tail(stock, by_size=True) - np.asarray(stock) * self.exceeds(stock)
        return np.maximum(beyond, 0.0)

    def quantile(self, share: ArrayLike) -> Floats:
        """The least stock that the amount stays within with a chance of at least `share`, which is between 0 and 1."""
        mean, variance, whole, wanted = np.broadcast_arrays(self.mean, self.variance, self.whole, np.asarray(share))
        scale = _gamma_scale(mean, variance)
        smooth = np.where(mean <= 0, 0.0, special.gammaincinv(mean / scale, wanted) * scale)
        counted, normal = _is_count(mean, whole), special.ndtri(wanted)
        # A count is less skewed than the gamma of the same variance (Cornish and Fisher).
        near = smooth - counted * (normal**2 - 1) / 6
        stock = np.where(whole, np.rint(near).clip(min=0), smooth)

        # SciPy's own quantiles of counts take twice as long as stepping on from there, which is seldom far.
        unsure = np.flatnonzero(counted & np.isfinite(stock))
        mean, variance, risk = mean.ravel(), variance.ravel(), 1 - wanted.ravel() + TINY
        for step, looked_at in (1, 0), (-1, -1):
            moving, before = unsure, stock.flat[unsure]
            while len(moving := moving[stock.flat[moving] + looked_at >= 0]):
                tail = _count_tail(mean[moving], variance[moving], stock.flat[moving] + looked_at, by_size=False)
                moving = moving[(tail > risk[moving]) == (step > 0)]
                stock.flat[moving] += step
            unsure = unsure[stock.flat[unsure] == before]
        return stock

    def _tail(self, stock: ArrayLike, by_size: bool) -> Floats:
        """The share of the outcomes above `stock`, or `by_size` the share of the mean that they make up."""
        mean, variance, whole, level = np.broadcast_arrays(
            self.mean, self.variance, self.whole, np.asarray(stock, dtype=float)
        )
        known = ~np.isnan(mean + variance + level)
        tail = np.where(known, (level < 0) * 1.0, np.nan)
        open_ = known & (mean > 0) & (level >= 0) & np.isfinite(level)
        counted, units = open_ & _is_count(mean, whole), np.floor(level + TINY)
        tail[counted] = _count_tail(mean[counted], variance[counted], units[counted], by_size)
        smooth = open_ & ~counted
        scale = _gamma_scale(mean[smooth], variance[smooth])
        level = np.where(whole, units + 0.5, level * (1 + TINY))
        tail[smooth] = special.gammaincc(mean[smooth] / scale + by_size, level[smooth] / scale)
        return tail


def _is_count(mean: Floats, whole: Mask) -> Mask:
    return whole & (mean > 0) & (mean < LARGEST_COUNT)


def _gamma_scale(mean: Floats, variance: Floats) -> Floats:
    safe = np.maximum(mean, TINY)
    return np.maximum(variance / safe, safe * 1e-22)


def _count_tail(mean: Floats, variance: Floats, count: Floats, by_size: bool) -> Floats:
    # Weighting by size gives a count of the same family plus one, with one success more or one trial fewer.
    dispersion = variance / mean
    steady = dispersion < 1 - 1e-7
    excess = np.maximum(dispersion - 1, 1e-7)  # the Poisson is the negative binomial's limit
    trials = np.maximum(np.rint(mean / np.maximum(1 - dispersion, 1e-7)), np.ceil(mean - 0.02)).clip(min=1)
    first = count + 1 - by_size
    second = np.where(steady, trials - count, mean / excess + by_size)
    chance = np.where(steady, np.minimum(mean / trials, 1), excess / (1 + excess))
    tail = special.betainc(np.maximum(first, 1), np.maximum(second, TINY), chance)
    return np.where(first < 1, 1.0, np.where(second <= 0, 0.0, tail))
