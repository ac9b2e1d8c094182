"""Multiplying demand: a forecast so that its range and corrected plan follow, a history so that it stays whole."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from demandsheet.data.demand import Floats
from demandsheet.evaluation.distribution import Distribution, whole_units
from demandsheet.evaluation.results import Forecast


@dataclass(frozen=True)
class Scaling:
    factors: Floats  # item × step
    variances: Floats  # how unsure each factor is, relative to its square

    @classmethod
    def exactly(cls, factors: Floats) -> "Scaling":
        return cls(factors, np.zeros_like(factors))

    def applied(self, forecast: Forecast, level: float) -> Forecast:
        mean, low, high = (values * self.factors for values in (forecast.mean, forecast.low, forecast.high))
        changed = ((self.factors != 1) | (self.variances > 0)) & (mean > 0)
        rows = np.flatnonzero(changed.any(axis=1))
        whole = np.zeros(mean.shape, dtype=bool)
        whole[rows] = whole_units(forecast.demand.take(rows).history())[:, None]

        tail = (1 - level) / 2
        factor, before = self.factors[changed], forecast.mean[changed]
        variance = ((forecast.high - forecast.low)[changed] / (2 * NormalDist().inv_cdf(1 - tail))) ** 2
        # The part of the noise that comes from counting whole units grows with the factor, not with its square.
        counting = np.where(whole[changed], np.where(before < 1, before, np.minimum(before, variance)), 0)
        variance = factor**2 * np.maximum(variance - counting, 0) + factor * counting
        variance += self.variances[changed] * (variance + mean[changed] ** 2)
        demand = Distribution(mean[changed], variance, whole[changed])
        low[changed], high[changed] = demand.quantile(tail), demand.quantile(1 - tail)
        # An unsure uplift has a long upper tail, which the distribution mirrors below; but it takes no sales away.
        low = np.where(self.factors >= 1, np.maximum(low, forecast.low), low)
        high = np.maximum(low, high)
        return replace(forecast, mean=mean, low=low, high=high, corrected=forecast.corrected * self.factors)


def kept_whole(history: Floats) -> Floats:
    """Rounded along the last axis with the remainders carried on, so that a slow mover loses nothing."""
    return np.diff(np.floor(history.cumsum(axis=-1) + 0.5), prepend=0)
