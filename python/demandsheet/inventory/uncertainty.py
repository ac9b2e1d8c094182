"""How far the demand over a span of days may stray from the plan.

An item's habits give a first answer. The backtest's cumulative errors then correct it, by the item's own record and
by what the catalogue's errors show about spans of each length and items of each kind.
"""

from dataclasses import replace

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask
from demandsheet.evaluation.chunks import sample_rows
from demandsheet.evaluation.distribution import whole_units
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.corrections import CORRELATED_ERRORS, fit_hazard, fit_mean, fit_variance
from demandsheet.inventory.habits import Habits
from demandsheet.inventory.span import SpanDemand, Spans

SPANS = np.array([1, 2, 3, 6, 12, 26, 52])  # the numbers of periods over which backtest errors are summed
MOST_CASES = 20_000  # spans learned from
MOST_SIZES = 5_000  # of them for the variance, whose likelihood is costly
OWN_RECORD_PRIOR = 4.0  # how many errors of the expected size an item's own are averaged with
LARGEST_SURPRISE = 4.0**2  # four deviations, so that one freak order does not make an item's record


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
        weights = np.where(np.isfinite(planned + actual), 1 / (~apart).sum(axis=1).clip(min=1), 0.0)
        sample = sample_rows(demand.keys, demand.calendar.length)

        def cases(chosen: Mask, most: int) -> tuple[Ints, Ints, Ints]:
            rows, origins, spans = np.nonzero(chosen[sample])
            picked = np.random.default_rng(0).permutation(len(rows))[:most]
            return sample[rows[picked]], origins[picked], spans[picked]

        def spans_at(rows: Ints, origins: Ints, spans: Ints) -> Spans:
            habits = self._habits.at(rows, origins)
            return Spans(habits, self.whole[rows], self._periods[spans], planned[rows, origins, spans])

        at = cases(weights > 0, MOST_CASES)
        past = spans_at(*at)
        self._mean_effects = fit_mean(past, actual[at], weights[at])
        self._hazard_effects = fit_hazard(self._unbiased(past), actual[at] > 0, weights[at])

        weights = weights * (actual > 0)
        every = np.nonzero(weights)
        first = spans_at(*every).demand()
        expected = first.size_variance * self._periods[every[2]] ** CORRELATED_ERRORS
        surprises = np.zeros(weights.shape)
        surprises[every] = np.minimum((actual[every] - first.size) ** 2 / (expected + 1e-12), LARGEST_SURPRISE)
        self._own_record = _record((weights * surprises).sum(axis=1), weights.sum(axis=1))

        # When learning, a span is judged by the item's record on the spans that do not overlap it.
        at = rows, origins, spans = cases(weights > 0, MOST_SIZES)
        others = weights[rows, :, spans] * apart[origins, :, spans]
        record = _record((others * surprises[rows, :, spans]).sum(axis=1), others.sum(axis=1))
        past = self._unbiased(spans_at(*at))
        traits = np.column_stack([past.traits, record])
        self._variance_effects = fit_variance(self._first_answer(past), traits, actual[at], weights[at])

    def around(self, rows: Ints, planned: Floats, days: Floats, days_deviation: Floats) -> SpanDemand:
        """The demand over `days`, for which the plan says `planned`."""
        spans = Spans(self._habits.at(rows, -1), self.whole[rows], days / self._period_days, planned)
        spans = self._unbiased(spans)
        between = [np.interp(spans.periods, self._periods, unit) for unit in np.eye(len(self._periods))]
        record = (self._own_record[rows] * np.transpose(between)).sum(axis=1)
        demand = self._first_answer(spans)
        variance = demand.size_variance * np.exp(np.column_stack([spans.traits, record]) @ self._variance_effects)
        rate = np.divide(planned, days, out=np.zeros(len(rows)), where=days > 0)
        lateness = (rate * days_deviation) ** 2 / np.maximum(demand.chance_of_any, 1e-12)
        return replace(demand, size_variance=variance + lateness)

    def _unbiased(self, spans: Spans) -> Spans:
        return spans.scaled(spans.traits @ self._mean_effects)

    def _first_answer(self, spans: Spans) -> SpanDemand:
        return spans.demand(np.exp(spans.traits @ self._hazard_effects))


def _record(surprises: Floats, count: Floats) -> Floats:
    """The logarithm of an item's squared errors over those expected of it."""
    return np.log((surprises + OWN_RECORD_PRIOR) / (count + OWN_RECORD_PRIOR))
