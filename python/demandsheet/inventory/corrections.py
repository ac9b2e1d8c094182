"""What past spans show the habits' answer to get wrong: the mean, the chance of any demand, and the variance.

Each fit gives one effect per trait. A span's correction is the factor exp(traits · effects).
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from demandsheet.data.demand import Floats, Mask
from demandsheet.inventory.span import SpanDemand, Spans

STIFFNESS = 30.0  # how firmly the effects are held to their defaults, which is all that a few items have to go by
CORRELATED_ERRORS = 0.2  # by default, variance grows with the span to the power of 1 and this
MOST_STEPS = 8
SMALL_STEP = 0.02  # below it the fit ends


def fit_mean(spans: Spans, actual: Floats, weights: Floats) -> Floats:
    lump, traits = spans.habits.size * (1 + spans.habits.size_spread), spans.traits

    def likelihood(effect: Floats) -> Floats:
        """Poisson in lumps of the item's usual size, against that of a perfect forecast."""
        return np.exp(-special.kl_div(actual, spans.scaled(effect).planned) / lump)

    return _fit(likelihood, traits, weights, np.zeros(traits.shape[1]))


def fit_hazard(spans: Spans, sold: Mask, weights: Floats) -> Floats:
    hazard, traits = spans.hazard, spans.traits

    def likelihood(effect: Floats) -> Floats:
        none = np.exp(-hazard * np.exp(effect))
        return np.where(sold, 1 - none, none)

    return _fit(likelihood, traits, weights, np.zeros(traits.shape[1]))


def fit_variance(demand: SpanDemand, traits: Floats, actual: Floats, weights: Floats) -> Floats:
    """The first trait is the span's length, and the last the item's own record."""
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
    for _ in range(MOST_STEPS):
        effect = traits @ effects
        lower, higher = (np.log(likelihood(effect + side * nudge) + floor) for side in (-1, 1))
        scores = traits * ((higher - lower) / (2 * nudge))[:, None]
        information = (scores.T * weights) @ scores + STIFFNESS * np.eye(len(effects))
        step = np.linalg.solve(information, weights @ scores - STIFFNESS * (effects - defaults))
        effects = effects + step / max(1.0, 2 * np.abs(step).max())
        if np.abs(step).max() < SMALL_STEP:
            break
    return effects
