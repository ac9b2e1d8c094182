"""Calibrating the distribution of demand on the backtest: by each row's own record, and by three regressions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.distribution import Distribution
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.core.distribution.spans import (
    FEATURES,
    LENGTH_EFFECT,
    RECORD_DISTANCES,
    RECORD_LENGTHS,
    Calibration,
    Spans,
)
from demandsheet.core.distribution.statistics import DemandStatistics
from demandsheet.evaluation.backtest import Backtest
from demandsheet.evaluation.sample import Sampler

# The kinds of span, by first step and length.
FIRST_STEPS = np.append(np.zeros_like(RECORD_LENGTHS), RECORD_DISTANCES)
LENGTHS = np.append(RECORD_LENGTHS, np.ones_like(RECORD_DISTANCES))

BATCH_CELLS = 200_000  # of the history, at a time
MOST_CASES = 20_000  # spans learned from
MOST_SIZES = 5_000  # of them for the variance, whose likelihood is costly
OWN_RECORD_PRIOR = 4.0  # how many errors of the expected size a row's own are averaged with
LARGEST_SURPRISE = 4.0**2  # four deviations, so that one freak order does not make a row's record
STIFFNESS = 30.0  # how firmly the effects are held to their defaults, which is all that a few rows have to go by
MOST_STEPS = 8
SMALL_STEP = 0.02  # below it a fit ends


@dataclass(frozen=True)
class PastSpans:
    """The backtest, summed over spans. The arrays are row × origin × kind of span."""

    statistics: DemandStatistics
    planned: Estimate
    actual: Floats
    apart: Mask  # origin × origin × kind: the two spans do not overlap

    @classmethod
    def of(cls, backtest: Backtest, statistics: DemandStatistics) -> "PastSpans":
        def summed(values: Floats) -> Floats:
            return np.dstack([values.cumsum(axis=2)[..., RECORD_LENGTHS - 1], values[..., RECORD_DISTANCES]])

        apart = np.abs(backtest.origins[:, None, None] - backtest.origins[None, :, None]) >= LENGTHS
        return cls(statistics, backtest.estimate.summed(summed), summed(backtest.actuals), apart)

    @property
    def weights(self) -> Floats:
        """Overlapping spans repeat each other's errors, and so count for less."""
        return np.where(np.isfinite(self.planned.mean + self.actual), 1 / (~self.apart).sum(axis=1).clip(min=1), 0.0)

    def spans(self, rows: Ints, origins: Ints, kinds: Ints) -> Spans:
        shape = 1.0 * LENGTHS[kinds], 1.0 * FIRST_STEPS[kinds]
        return Spans(
            self.statistics.take((rows, origins)),
            *shape,
            self.planned.take((rows, origins, kinds)),
            np.zeros(len(rows)),
        )

    def surprises(self) -> tuple[Floats, Floats]:
        """For the spans with any demand, the squared error over the first estimate's variance; and the weights."""
        weights = self.weights * (self.actual > 0)
        at = np.nonzero(weights)
        spans = self.spans(*at)
        expected = spans.widened(spans.first_estimate(), LENGTH_EFFECT * np.log(spans.periods))
        surprises = np.zeros(weights.shape)
        errors = self.actual[at] - expected.size
        surprises[at] = np.minimum(errors**2 / (expected.size_variance + 1e-12), LARGEST_SURPRISE)
        return surprises, weights


def distribution_of(demand: Demand, estimate: Estimate, backtest: Backtest) -> Distribution:
    """The distribution around `estimate`, for the periods after `demand`."""
    history, calendar = demand.history(), demand.calendar
    sample, origins = Sampler(demand.index).rows(calendar.length), np.append(backtest.origins, calendar.length)
    sampled, step = history[sample], max(BATCH_CELLS // calendar.length, 1)
    latest, record = [], np.zeros((len(demand), len(LENGTHS)))
    for rows in (slice(first, first + step) for first in range(0, len(demand), step)):
        statistics = DemandStatistics.of(history[rows], origins, calendar, sampled)
        latest.append(statistics.take((slice(None), -1)))
        # The record counts for nothing where the model's variance is all that counts.
        modelled = np.isfinite(estimate.model_variance[rows, 0]) & (latest[-1].share > 0.999) & (latest[-1].sales > 20)
        past = PastSpans.of(backtest.take(rows).take(~modelled), statistics.take(~modelled))
        record[rows][~modelled] = _record(*past.surprises())
    calibration = calibrate(sampled, calendar, backtest.take(sample))
    return Distribution(
        calendar.following(estimate.mean.shape[1]), estimate, DemandStatistics.join(latest), record, calibration
    )


def calibrate(sample: Floats, calendar: Calendar, backtest: Backtest) -> Calibration:
    """What the backtest of a `sample` of histories shows the first estimate to get wrong, by the features of a span."""
    past = PastSpans.of(backtest, DemandStatistics.of(sample, backtest.origins, calendar, sample))
    if not (weights := past.weights * (FIRST_STEPS == 0)).any():
        return Calibration()
    at = _some_of(weights, MOST_CASES)
    spans, actual = past.spans(*at), past.actual[at]
    mean = _fit_mean(spans, actual, weights[at])
    hazard = _fit_hazard(spans.scaled(spans.features @ mean), actual > 0, weights[at])

    # Lead times begin at the origin, so later periods decide nothing but the effect of their distance.
    variance, (surprises, weights) = Calibration().variance, past.surprises()
    for later, most in (False, MOST_SIZES), (True, MOST_SIZES // 4):
        at = rows, origins, kinds = _some_of(weights * ((FIRST_STEPS > 0) == later), most)
        # A span is judged by the row's record on the spans that do not overlap it.
        others = weights[rows, :, kinds] * past.apart[origins, :, kinds]
        spans = replace(past.spans(*at), own_record=_record(surprises[rows, :, kinds], others))
        spans = spans.scaled(spans.features @ mean)
        first = spans.first_estimate(np.exp(spans.features @ hazard))
        free = (np.array(FEATURES) == "distance") == later
        variance = _fit_variance(spans, first, past.actual[at], weights[at], variance, free)
    return Calibration(mean, hazard, variance)


def _some_of(weights: Floats, most: int) -> tuple[Ints, Ints, Ints]:
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(weights))[:most]
    rows, origins, kinds = np.unravel_index(chosen, weights.shape)
    return rows, origins, kinds


def _record(surprises: Floats, weights: Floats) -> Floats:
    """Over the origins."""
    return np.log(((surprises * weights).sum(axis=1) + OWN_RECORD_PRIOR) / (weights.sum(axis=1) + OWN_RECORD_PRIOR))


def _fit_mean(spans: Spans, actual: Floats, weights: Floats) -> Floats:
    lump = spans.statistics.size * (1 + spans.statistics.size_spread)

    def likelihood(effect: Floats) -> Floats:
        """Poisson in lumps of the row's usual size, against that of a perfect forecast."""
        return np.exp(-special.kl_div(actual, spans.scaled(effect).planned) / lump)

    return _fit(likelihood, spans.features, weights, Calibration().mean)


def _fit_hazard(spans: Spans, sold: Mask, weights: Floats) -> Floats:
    def likelihood(effect: Floats) -> Floats:
        none = np.exp(-spans.hazard * np.exp(effect))
        return np.where(sold, 1 - none, none)

    return _fit(likelihood, spans.features, weights, Calibration().hazard)


def _fit_variance(
    spans: Spans, first: SpanDistribution, actual: Floats, weights: Floats, usual: Floats, free: Mask
) -> Floats:
    given_any = replace(first, mean=first.size, chance_of_any=np.ones(len(actual)))
    margin = np.maximum(np.sqrt(first.size_variance) / 4, first.whole / 2)

    def likelihood(effect: Floats) -> Floats:
        sizes = spans.widened(given_any, effect)
        return sizes.exceeds(actual - margin) - sizes.exceeds(actual + margin)

    return _fit(likelihood, spans.variance_features, weights, usual, free)


def _fit(
    likelihood: Callable[[Floats], Floats],
    features: Floats,
    weights: Floats,
    defaults: Floats,
    free: Mask | bool = True,
) -> Floats:
    """The features' effects under which the outcomes are likeliest (the method of Berndt, Hall, Hall and Hausman).

    It runs in every forecast. Loading a library's optimiser would take longer than all three fits do.
    """
    effects, nudge, floor = defaults, 0.01, 1e-4  # the floor keeps one freak outcome from steering the fit
    for _ in range(MOST_STEPS):
        effect = features @ effects
        lower, higher = (np.log(likelihood(effect + side * nudge) + floor) for side in (-1, 1))
        scores = features * free * ((higher - lower) / (2 * nudge))[:, None]
        information = (scores.T * weights) @ scores + STIFFNESS * np.eye(len(effects))
        step = np.linalg.solve(information, weights @ scores - STIFFNESS * (effects - defaults))
        effects = effects + step / max(1.0, 2 * np.abs(step).max())
        if np.abs(step).max() < SMALL_STEP:
            break
    return effects
