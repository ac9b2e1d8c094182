"""How far the demand over a span of days may stray from the plan.

An item's habits give a first answer. The backtest's cumulative errors then correct it twice: by the item's own
record, and by what the catalogue's errors show about spans of each length and items of each kind.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask
from demandsheet.evaluation.chunks import sample_rows
from demandsheet.evaluation.distribution import whole_units
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.habits import Habits
from demandsheet.inventory.span import SpanDemand

SPANS = np.array([1, 2, 3, 6, 12, 26, 52])  # the numbers of periods over which backtest errors are summed
MOST_CASES = 6_000  # learned from in each of the two fits
OWN_RECORD_PRIOR = 4.0  # how many errors of the expected size an item's own are averaged with
STIFFNESS = 15.0  # how firmly the catalogue's corrections are held to their defaults
CORRELATED_ERRORS = 0.2  # by default, variance grows with the span to the power of 1 and this


@dataclass(frozen=True)
class Spans:
    """Spans of time, one entry each: of which item, how long, and what is planned for it."""

    habits: Habits
    whole: Mask
    periods: Floats
    planned: Floats

    @property
    def lift(self) -> Floats:
        """The plan over what the item has been selling."""
        return self.planned / np.maximum(self.habits.share * self.habits.size * self.periods, 1e-12)

    @property
    def hazard(self) -> Floats:
        """The expected number of occasions of demand: the chance of none is e to the minus this."""
        return -np.log1p(-self.habits.share.clip(max=1 - 1e-15)) * self.periods * self.lift

    @property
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
                np.log1p((habits.silence * habits.share).clip(max=10)),
            ]
        )

    def demand(self, hazard_factor: Floats | float = 1.0) -> SpanDemand:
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


class Uncertainty:
    """Learned from a forecast's history and backtest. With no backtest, the habits' first answer stands."""

    def __init__(self, forecast: Forecast) -> None:
        demand, backtest = forecast.demand, forecast.backtest
        history = demand.history()
        self.whole = whole_units(demand.quantity)
        self._period_days = 365.25 / demand.calendar.per_year
        self._habits = Habits.of(history, np.append(backtest.origins, demand.calendar.length), demand.calendar.period)

        steps = SPANS[backtest.forecasts.shape[2] >= SPANS] - 1
        planned, actual = (values.cumsum(axis=2)[:, :, steps] for values in (backtest.forecasts, backtest.actuals))
        self._periods = steps + 1.0
        # Overlapping spans repeat each other's errors, and so count for less.
        apart = np.abs(backtest.origins[:, None, None] - backtest.origins[None, :, None]) >= self._periods
        weights = np.where((planned > 0) & np.isfinite(actual), 1 / (~apart).sum(axis=1).clip(min=1), 0.0)
        sample = sample_rows(demand.keys, demand.calendar.length)

        def cases(chosen: Mask) -> tuple[Ints, Ints, Ints]:
            rows, origins, spans = np.nonzero(chosen[sample])
            picked = np.random.default_rng(0).permutation(len(rows))[:MOST_CASES]
            return sample[rows[picked]], origins[picked], spans[picked]

        def spans_at(rows: Ints, origins: Ints, spans: Ints) -> Spans:
            habits = self._habits.at(rows, origins)
            return Spans(habits, self.whole[rows], self._periods[spans], planned[rows, origins, spans])

        at = cases(weights > 0)
        self._hazard_effects = _fit_hazard(spans_at(*at), actual[at] > 0, weights[at])

        weights = weights * (actual > 0)
        every = np.nonzero(weights)
        first = spans_at(*every).demand()
        expected = first.size_variance * self._periods[every[2]] ** CORRELATED_ERRORS
        surprises = np.zeros(weights.shape)
        surprises[every] = np.minimum((actual[every] - first.size) ** 2 / (expected + 1e-12), 16)
        self._own_record = _record((weights * surprises).sum(axis=1), weights.sum(axis=1))

        # When learning, a span is judged by the item's record on the spans that do not overlap it.
        at = rows, origins, spans = cases(weights > 0)
        others = weights[rows, :, spans] * apart[origins, :, spans]
        record = _record((others * surprises[rows, :, spans]).sum(axis=1), others.sum(axis=1))
        past = spans_at(*at)
        traits = np.column_stack([past.traits, record])
        self._variance_effects = _fit_variance(self._first_answer(past), traits, actual[at], weights[at])

    def around(self, rows: Ints, planned: Floats, days: Floats, days_deviation: Floats) -> SpanDemand:
        """The demand over `days`, for which the plan says `planned`."""
        spans = Spans(self._habits.at(rows, -1), self.whole[rows], days / self._period_days, planned)
        between = [np.interp(spans.periods, self._periods, unit) for unit in np.eye(len(self._periods))]
        record = (self._own_record[rows] * np.transpose(between)).sum(axis=1)
        demand = self._first_answer(spans)
        variance = demand.size_variance * np.exp(np.column_stack([spans.traits, record]) @ self._variance_effects)
        rate = np.divide(planned, days, out=np.zeros(len(rows)), where=days > 0)
        lateness = (rate * days_deviation) ** 2 / np.maximum(demand.chance_of_any, 1e-12)
        return replace(demand, size_variance=variance + lateness)

    def _first_answer(self, spans: Spans) -> SpanDemand:
        return spans.demand(np.exp(spans.traits @ self._hazard_effects))


def _record(surprises: Floats, count: Floats) -> Floats:
    """The logarithm of an item's squared errors over those expected of it."""
    return np.log((surprises + OWN_RECORD_PRIOR) / (count + OWN_RECORD_PRIOR))


def _fit_hazard(spans: Spans, sold: Mask, weights: Floats) -> Floats:
    hazard, traits = spans.hazard, spans.traits

    def likelihood(effect: Floats) -> Floats:
        none = np.exp(-hazard * np.exp(effect))
        return np.where(sold, 1 - none, none)

    return _fit(likelihood, traits, weights, np.zeros(traits.shape[1]))


def _fit_variance(demand: SpanDemand, traits: Floats, actual: Floats, weights: Floats) -> Floats:
    margin = np.maximum(np.sqrt(demand.size_variance) / 4, demand.whole / 2)

    def likelihood(effect: Floats) -> Floats:
        sizes = SpanDemand(demand.size, np.ones(len(effect)), demand.size_variance * np.exp(effect), demand.whole)
        return sizes.exceeds(actual - margin) - sizes.exceeds(actual + margin)

    defaults = np.zeros(traits.shape[1])
    defaults[0], defaults[-1] = CORRELATED_ERRORS, 1.0
    return _fit(likelihood, traits, weights, defaults)


def _fit(likelihood: Callable[[Floats], Floats], traits: Floats, weights: Floats, defaults: Floats) -> Floats:
    """The traits' effects under which the outcomes are likeliest (the method of Berndt, Hall, Hall and Hausman)."""
    effects, nudge, floor = defaults, 0.01, 1e-4  # the floor keeps one freak outcome from steering the fit
    for _ in range(8):
        effect = traits @ effects
        lower, higher = (np.log(likelihood(effect + side * nudge) + floor) for side in (-1, 1))
        scores = traits * ((higher - lower) / (2 * nudge))[:, None]
        information = (scores.T * weights) @ scores + STIFFNESS * np.eye(len(effects))
        step = np.linalg.solve(information, weights @ scores - STIFFNESS * (effects - defaults))
        effects = effects + step / max(1.0, 2 * np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
    return effects
