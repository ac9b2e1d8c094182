"""Demand over a span of time: whether there is any, and how much if there is.

Keeping the two apart matters for lumpy items. Ten units every hundred weeks mostly means none at all, which no single
count distribution of the same mean and variance would say.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.data.demand import Floats, Mask
from demandsheet.evaluation.distribution import Distribution
from demandsheet.inventory.habits import Habits

PLAN_LEEWAY = 5  # the factor by which the backtest may lower a plan, and beyond which a plan is no longer habit
LEAST_PLAN = 0.1  # of the usual sales
UNLIKELY_SILENCE = 0.05


@dataclass(frozen=True)
class SpanDemand:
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
    def _beyond_first(self) -> Distribution:
        """A count that is not 0 is one unit and a count more."""
        return Distribution(self.size - self.whole, self.size_variance, self.whole)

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
        return np.where(rest <= 0, 0.0, self._beyond_first.quantile(rest.clip(min=1e-9)) + self.whole)


@dataclass(frozen=True)
class Spans:
    """Spans of time, one entry each: of which item, how long, and what is planned for it."""

    habits: Habits
    whole: Mask
    periods: Floats
    planned: Floats

    @cached_property
    def usual(self) -> Floats:
        return self.habits.share * self.habits.size * self.periods

    @cached_property
    def lift(self) -> Floats:
        """The plan over what the item has been selling."""
        return self.planned / np.maximum(self.usual, 1e-12)

    @cached_property
    def hazard(self) -> Floats:
        """The expected number of occasions of demand: the chance of none is e to the minus this."""
        return -np.log1p(-self.habits.share.clip(max=1 - 1e-15)) * self.periods * self.lift

    @cached_property
    def traits(self) -> Floats:
        """Span × trait: what the catalogue's corrections may depend on. Each is bounded, so none extrapolates far."""
        habits = self.habits
        return np.column_stack(
            [
                np.log(self.periods.clip(min=1)),
                np.ones(len(self.periods)),
                np.log(self.lift.clip(0.1, 5)),
                np.log(self.hazard.clip(0.01, 10)) / 2,
                np.log(habits.size_spread.clip(0.02, 3) / 0.3) / 2,
                np.log(np.where(self.whole, habits.size, 30).clip(1, 30) / 3),
                2 / (1 + habits.sales),
                np.log((habits.recent_rate / (habits.share * habits.size)).clip(0.2, 5)),
                4 / (4 + habits.periods),
                np.log1p((habits.silence * habits.share).clip(max=10)),
            ]
        )

    @cached_property
    def doubtful(self) -> Floats:
        """The part of a slow item's plan that the backtest may scale. A plan far above the item's habits, or of exactly
        0 for an item that has sold, is someone's decision and is left alone."""
        habits = self.habits
        # The plan may be too close to 0 to scale. That is right only after a silence too long to be chance.
        least = LEAST_PLAN * self.usual * np.minimum((1 - habits.share) ** habits.silence / UNLIKELY_SILENCE, 1)
        is_forecast = (self.planned > 0) | (habits.sales == 0)
        return is_forecast * (1 - habits.share) * self.planned.clip(least, self.usual * PLAN_LEEWAY)

    def scaled(self, effect: Floats) -> "Spans":
        planned = self.planned + self.doubtful * np.expm1(effect)
        return replace(self, planned=np.maximum(planned, self.planned / PLAN_LEEWAY))

    def demand(self, hazard_factor: Floats | float = 1.0) -> SpanDemand:
        """What the habits alone say, before any backtest."""
        habits, periods = self.habits, self.periods
        # Whole units come no more evenly than a Poisson process, unless the item sells in nearly every period.
        dispersion = np.maximum(habits.size * habits.size_spread, 5 * (1 - habits.share)).clip(1e-9, 1)
        hazard = np.minimum(self.hazard * hazard_factor, np.where(self.whole, self.planned / dispersion, np.inf))
        chance = np.minimum(-np.expm1(-hazard), np.where(self.whole, self.planned, 1))
        demand = SpanDemand(self.planned, chance, np.zeros(len(chance)), self.whole)

        # The number of periods with a sale, given that there is one, and the spread that it and the sizes cause.
        each = -np.expm1(-hazard / np.maximum(periods, 1e-12))
        selling = np.where(chance > 0, periods * each / np.maximum(chance, 1e-12), 1).clip(min=1e-9)
        timing = (selling * (1 - each) - selling**2 * (1 - chance)).clip(min=0)
        variance = demand.size**2 * (habits.size_spread / selling + timing / selling**2)
        return replace(demand, size_variance=np.maximum(variance, self.whole * (demand.size - 1) * dispersion))
