"""The distribution of a demand of known mean and variance, for ranges and stock levels."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from demandsheet.data.demand import Floats, Mask

# Above this mean single units no longer show, and the gamma distribution stands in for the counts.
LARGEST_COUNT = 1e6
TINY = 1e-9


def whole_units(values: Floats) -> Mask:
    """The items (rows) that have only ever sold whole numbers."""
    return np.logical_not((np.abs(values - np.rint(values)) > TINY).any(axis=-1))


class Distribution:
    """Demands that are never below 0. The arguments broadcast, and NaN gives NaN.

    Where `whole`, demand is a count: negative binomial if the variance exceeds the mean, Poisson if it equals it,
    and binomial if it is smaller. Elsewhere it is gamma, which is close to normal for steady sellers.
    """

    def __init__(self, mean: ArrayLike, variance: ArrayLike, whole: ArrayLike) -> None:
        self.mean, self.variance, self.whole = np.broadcast_arrays(
            np.asarray(mean, dtype=float), np.asarray(variance, dtype=float), np.asarray(whole, dtype=bool)
        )

    def take(self, rows: ArrayLike) -> "Distribution":
        index = np.asarray(rows)
        return Distribution(self.mean[index], self.variance[index], self.whole[index])

    def exceeds(self, stock: ArrayLike) -> Floats:
        """The chance that demand is greater than `stock`."""
        return self._tail(stock, by_size=False)

    def shortfall(self, stock: ArrayLike) -> Floats:
        """The expected demand beyond `stock`."""
        beyond = self.mean * self._tail(stock, by_size=True) - np.asarray(stock) * self.exceeds(stock)
        return np.maximum(beyond, 0.0)

    def quantile(self, share: ArrayLike) -> Floats:
        """The least stock that meets the demand with a chance of at least `share`, which is between 0 and 1."""
        mean, variance, whole, wanted = np.broadcast_arrays(self.mean, self.variance, self.whole, np.asarray(share))
        scale = _gamma_scale(mean, variance)
        smooth = np.where(mean <= 0, 0.0, special.gammaincinv(mean / scale, wanted) * scale)
        stock = np.where(whole, np.rint(smooth), smooth)
        counted = whole & (mean > 0) & (mean < LARGEST_COUNT) & np.isfinite(stock)
        counts = Distribution(mean[counted], variance[counted], True)
        stock[counted] = counts._search(stock[counted], 1 - wanted[counted] + TINY)
        return stock

    def _search(self, guess: Floats, risk: Floats) -> Floats:
        """The least count exceeded with no more than `risk`: doubling steps from the guess, then halving."""
        too_low, enough = np.full(len(guess), -1.0), np.ceil(self.mean / risk)  # Markov's inequality
        rows, probe, step = np.arange(len(guess)), np.minimum(guess, enough), 1.0
        while len(rows):
            short = self.take(rows).exceeds(probe) > risk[rows]
            too_low[rows[short]], enough[rows[~short]] = probe[short], probe[~short]
            middle = np.floor((too_low[rows] + enough[rows]) / 2)
            probe = np.where(short, np.minimum(probe + step, middle), np.maximum(probe - step, middle))
            unsettled = enough[rows] - too_low[rows] > 1
            rows, probe, step = rows[unsettled], probe[unsettled], step * 2
        return enough

    def _tail(self, stock: ArrayLike, by_size: bool) -> Floats:
        """The share of the outcomes above `stock`, or `by_size` the share of the mean that they make up."""
        mean, variance, whole, level = np.broadcast_arrays(
            self.mean, self.variance, self.whole, np.asarray(stock, dtype=float)
        )
        known = ~np.isnan(mean + variance + level)
        tail = np.where(known, (level < 0) * 1.0, np.nan)
        tail[known & np.isinf(level) & (level > 0)] = 0.0
        open_ = known & (mean > 0) & (level >= 0) & np.isfinite(level)
        counted = open_ & whole & (mean < LARGEST_COUNT)
        tail[counted] = _count_tail(mean[counted], variance[counted], np.floor(level[counted] + TINY), by_size)
        smooth = open_ & ~counted
        scale = _gamma_scale(mean[smooth], variance[smooth])
        tail[smooth] = special.gammaincc(mean[smooth] / scale + by_size, level[smooth] * (1 + TINY) / scale)
        return tail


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
