"""A forecast before it is calibrated."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from demandsheet.core.arrays import Floats, Ints, group_sums, ratio


@dataclass(frozen=True)
class Estimate:
    """Arrays of one shape, with the row first. The variances are relative to the square of the mean."""

    mean: Floats
    model_variance: Floats  # NaN from a model that does not know its own
    event_variance: Floats  # what unsure promotions add

    @classmethod
    def of(cls, mean: Floats) -> "Estimate":
        return cls(mean, np.full(mean.shape, np.nan), np.zeros(mean.shape))

    def take(self, where: Any) -> "Estimate":
        return Estimate(self.mean[where], self.model_variance[where], self.event_variance[where])

    def around(self, mean: Floats) -> "Estimate":
        """With another mean. The model's variance says nothing of a period in which it expected no sale."""
        return replace(self, mean=mean, model_variance=np.where(self.mean > 0, self.model_variance, np.nan))

    def summed(self, add: Any) -> "Estimate":
        """Over independent periods, which the function `add` sums."""
        squares, unstated = self.mean**2, np.isnan(self.model_variance)
        mean = add(self.mean)
        model = ratio(add(np.where(unstated, 0, squares * self.model_variance)), mean**2)
        event = np.nan_to_num(ratio(add(squares * self.event_variance), mean**2))
        return Estimate(mean, np.where(add(self.mean * unstated) > 1e-3 * mean, np.nan, model), event)

    def total(self, group: Ints) -> "Estimate":
        """Over the rows of each group. Their errors are not independent, so the model's variances do not add up."""
        count = int(group.max()) + 1
        summed = self.summed(lambda values: group_sums(np.nan_to_num(values), group, count))
        several = (np.bincount(group) > 1).reshape(-1, *[1] * (self.mean.ndim - 1))
        return replace(summed, model_variance=np.where(several, np.nan, summed.model_variance))
