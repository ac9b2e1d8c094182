"""Demand over a span of time: whether there is any, and how much if there is.

Keeping the two apart matters for lumpy items. Ten units every hundred weeks mostly means none at all, which no single
count distribution of the same mean and variance would say.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.distribution.sizes import SizeDistribution


@dataclass(frozen=True)
class SpanDistribution:
    mean: Floats
    chance_of_any: Floats
    size_variance: Floats  # of the total, given that there is any demand
    whole: Mask

    @property
    def size(self) -> Floats:
        """The mean total, given that there is any demand."""
        return np.maximum(self.mean / np.maximum(self.chance_of_any, 1e-12), self.whole)

    @property
    def variance(self) -> Floats:
        return self.chance_of_any * (self.size_variance + (1 - self.chance_of_any) * self.size**2)

    @property
    def _beyond_first(self) -> SizeDistribution:
        """A count that is not 0 is one unit and a count more."""
        return SizeDistribution(self.size - self.whole, self.size_variance, self.whole)

    def exceeds(self, stock: ArrayLike) -> Floats:
        """The chance that demand is greater than `stock`."""
        level = np.asarray(stock, dtype=float)
        return np.where(level < 0, 1.0, self.chance_of_any * self._beyond_first.exceeds(level - self.whole))

    def shortfall(self, stock: ArrayLike) -> Floats:
        """The expected demand beyond `stock`."""
        level = np.asarray(stock, dtype=float)
        beyond = self.chance_of_any * self._beyond_first.shortfall(level - self.whole)
        return np.where(level < 0, self.mean - level, beyond)

    def quantile(self, share: ArrayLike) -> Floats:
        """The least stock that meets the demand with a chance of at least `share`."""
        rest = 1 - (1 - np.asarray(share)) / np.maximum(self.chance_of_any, 1e-12)
        return np.where(
            rest <= 0, 0.0, self._beyond_first.quantile(np.where(rest <= 0, 0.5, rest.clip(min=1e-6))) + self.whole
        )
