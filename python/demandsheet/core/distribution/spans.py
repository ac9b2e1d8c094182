"""From what is planned for a span of time, and how the row sells, to the distribution of its demand.

A first estimate comes from the row's statistics and, as far as the row sells in every period, from the model's own
variance. The `Calibration` then corrects its mean, its chance of any demand and its variance, each by the factor
exp(features · effects).
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.core.distribution.statistics import ASSUMED_SALES, DemandStatistics

PLAN_LEEWAY = 5  # the factor by which the backtest may lower a plan, and beyond which a plan is someone's decision
LEAST_PLAN = 0.1  # of the usual sales
UNLIKELY_SILENCE = 0.05
MAY_SELL_NOTHING = 0.6  # the relative variance at which a normal 80% range reaches down to 0
SALES_TO_BELIEVE = 10  # with this many sales, a model's confidence counts half
STEADINESS = 4  # a row counts as steady with its chance of selling in this many periods running
DISTANCE_EFFECT = 0.3  # without a model's variance, that of a later period grows with this power of its distance
# A row's own record is kept for spans of these lengths that begin at the origin, and for single periods this far off.
RECORD_LENGTHS = np.array([1, 2, 3, 6, 12])
RECORD_DISTANCES = np.array([3, 7, 11])

FEATURES = (
    "length",
    "distance",
    "constant",
    "lift",
    "hazard",
    "size_spread",
    "size",
    "few_sales",
    "recent_rate",
    "youth",
    "silence",
    "own_record",
)
LENGTH_EFFECT = 0.2  # errors persist, so a span's variance exceeds the sum of its periods' by this power of its length


def _effects(**given: float) -> Floats:
    return np.array([given.get(name, 0.0) for name in FEATURES])


@dataclass(frozen=True)
class Calibration:
    """An effect for each of the `FEATURES`. The defaults stand where there is no backtest."""

    mean: Floats = field(default_factory=_effects)
    hazard: Floats = field(default_factory=_effects)
    variance: Floats = field(default_factory=lambda: _effects(length=LENGTH_EFFECT, own_record=1.0))


@dataclass(frozen=True)
class Spans:
    """Spans of time, one entry each."""

    statistics: DemandStatistics
    periods: Floats  # its length
    distance: Floats  # periods from the origin to its start
    estimate: Estimate
    own_record: Floats  # the logarithm of the row's past squared errors over those expected of it

    @property
    def planned(self) -> Floats:
        return self.estimate.mean

    def distribution(self, calibration: Calibration) -> SpanDistribution:
        spans = self.scaled(self.features @ calibration.mean)
        first = spans.first_estimate(np.exp(spans.features @ calibration.hazard))
        return spans.widened(first, spans.variance_features @ calibration.variance)

    def scaled(self, effect: Floats) -> "Spans":
        planned = self.planned + self._doubtful * np.expm1(effect)
        return replace(self, estimate=replace(self.estimate, mean=np.maximum(planned, self.planned / PLAN_LEEWAY)))

    def first_estimate(self, hazard_factor: Floats | None = None) -> SpanDistribution:
        plain = self._from_statistics(1.0)
        stated = np.log((self.estimate.model_variance * self.planned**2 + 1e-18) / (plain.variance + 1e-18)).clip(-8, 4)
        effect = np.where(np.isnan(stated), DISTANCE_EFFECT * np.log1p(self.distance), self._model_weight * stated)
        demand = plain if hazard_factor is None else self._from_statistics(hazard_factor)
        return self._counted(demand, demand.size_variance * np.exp(effect))

    def widened(self, first: SpanDistribution, effect: Floats) -> SpanDistribution:
        variance = first.size_variance * np.exp(effect)
        return replace(first, size_variance=variance + self.estimate.event_variance * (variance + first.size**2))

    @cached_property
    def hazard(self) -> Floats:
        """The expected number of occasions of demand: the chance of none is e to the minus this."""
        share = self.statistics.share.clip(max=1 - 1e-15)
        # A lower plan means fewer sales for a slow mover, and smaller ones for a steady seller.
        return -np.log1p(-share) * self.periods * np.maximum(self._lift, self._lift ** (1 - share**STEADINESS))

    @cached_property
    def features(self) -> Floats:
        """span × feature. Each is bounded, so none extrapolates far. The own record bears on the variance alone."""
        known = self.statistics
        features = {
            "length": np.log(self.periods.clip(min=1)),
            "distance": np.log1p(self.distance.clip(max=RECORD_DISTANCES[-1])),
            "constant": np.ones(len(self.periods)),
            "lift": np.log(self._lift.clip(0.1, 5)),
            "hazard": np.log(self.hazard.clip(0.01, 10)) / 2,
            "size_spread": np.log(known.size_spread.clip(0.02, 3) / 0.3) / 2,
            "size": np.log(np.where(known.whole, known.size, 30).clip(1, 30) / 3),
            "few_sales": 2 / (1 + known.sales),
            "recent_rate": np.log((known.recent_rate / (known.share * known.size)).clip(0.2, 5)),
            "youth": 4 / (4 + known.periods),
            "silence": np.log1p((known.silence * known.share).clip(max=10)),
            "own_record": np.zeros(len(self.periods)),
        }
        return np.array([features[name] for name in FEATURES]).T

    @property
    def variance_features(self) -> Floats:
        """The model's variance of one period has been learned already, so only its sum over a span is corrected."""
        features = self.features * (1 - self._model_weight)[:, None]
        features[:, FEATURES.index("own_record")] = self.own_record * (1 - self._model_weight)
        features[:, FEATURES.index("length")] = self.features[:, FEATURES.index("length")]
        return features

    @cached_property
    def _usual(self) -> Floats:
        return self.statistics.share * self.statistics.size * self.periods

    @cached_property
    def _lift(self) -> Floats:
        """The plan over what the row has been selling."""
        return self.planned / np.maximum(self._usual, 1e-12)

    @cached_property
    def _model_weight(self) -> Floats:
        """The chance that two periods both have a sale. A variance says little of demand that is mostly 0."""
        twice = np.expm1(-self.hazard / np.maximum(self.periods, 1e-9)) ** 2
        return np.where(
            np.isnan(self.estimate.model_variance), 0, twice * -np.expm1(-self.statistics.sales / ASSUMED_SALES)
        )

    @cached_property
    def _doubtful(self) -> Floats:
        """The part of a slow item's plan that the backtest may scale.

        A plan far above the usual sales, or of exactly 0 for an item that has sold, is someone's decision and is left
        alone. So is that of an item in its season, which the model is sure will sell.
        """
        known = self.statistics
        # The plan may be too close to 0 to scale. That is right only after a silence too long to be chance.
        least = LEAST_PLAN * self._usual * np.minimum((1 - known.share) ** known.silence / UNLIKELY_SILENCE, 1)
        sure = np.fmax(1 - self.estimate.model_variance * self.periods / MAY_SELL_NOTHING, 0)
        slow = (1 - known.share) * (1 - sure * known.sales / (known.sales + SALES_TO_BELIEVE))
        is_forecast = (self.planned > 0) | (known.sales == 0)
        return is_forecast * slow * self.planned.clip(least, self._usual * PLAN_LEEWAY)

    def _from_statistics(self, hazard_factor: Floats | float) -> SpanDistribution:
        known, periods, whole = self.statistics, self.periods, self.statistics.whole
        hazard = np.minimum(self.hazard * hazard_factor, np.where(whole, self.planned / self._dispersion, np.inf))
        chance = np.minimum(-np.expm1(-hazard), np.where(whole, self.planned, 1))
        demand = SpanDistribution(self.planned, chance, np.zeros(len(chance)), whole)

        # The number of periods with a sale, given that there is one, and the spread that it and the sizes cause.
        each = -np.expm1(-hazard / np.maximum(periods, 1e-12))
        selling = np.where(chance > 0, periods * each / np.maximum(chance, 1e-12), 1).clip(min=1e-9)
        timing = (selling * (1 - each) - selling**2 * (1 - chance)).clip(min=0)
        variance = demand.size**2 * (known.size_spread / selling + timing / selling**2)
        return self._counted(demand, variance)

    @cached_property
    def _dispersion(self) -> Floats:
        """Whole units come no more evenly than a Poisson process, unless the item sells in nearly every period."""
        known = self.statistics
        return np.maximum(known.size * known.size_spread, 5 * (1 - known.share)).clip(1e-9, 1)

    def _counted(self, demand: SpanDistribution, variance: Floats) -> SpanDistribution:
        return replace(demand, size_variance=np.maximum(variance, demand.whole * (demand.size - 1) * self._dispersion))
