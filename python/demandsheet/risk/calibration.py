"""From a learner's log odds back to the real rate of backorders."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from demandsheet.core.arrays import Floats, Mask

BENDS = (0.2, 0.5)  # the shares of the backorders that score below each


@dataclass(frozen=True)
class PlattScaling:
    """Platt's scaling with bends. Among plainly safe records the trees' odds are mostly noise, and with one slope
    that noise would flatten the high probabilities too. No slope is negative, so no ranking is reversed."""

    bends: Floats
    line: Floats  # the slope before, between and after the bends; then the log odds at the first

    @classmethod
    def fit(cls, log_odds: Floats, outcome: Mask) -> Self:
        bends = np.quantile(log_odds[outcome], BENDS)
        terms = _terms(log_odds, bends)

        def loss(line: Floats) -> tuple[float, Floats]:
            fitted = terms @ line
            slopes = line * [1, 1, 1, 0]  # the penalty on them keeps a perfect split from giving certainty
            deviance = np.logaddexp(0, fitted).sum() - fitted[outcome].sum()
            return deviance + slopes @ slopes / 2, (expit(fitted) - outcome) @ terms + slopes

        bounds = [(0, None)] * 3 + [(None, None)]
        return cls(bends, minimize(loss, [0, 0, 0, logit(outcome.mean())], jac=True, bounds=bounds).x)

    def apply(self, log_odds: Floats) -> Floats:
        return expit(_terms(log_odds, self.bends) @ self.line)


def _terms(log_odds: Floats, bends: Floats) -> Floats:
    low, high = bends
    stretches = [log_odds.clip(max=low) - low, log_odds.clip(low, high) - low, log_odds.clip(min=high) - high]
    return np.column_stack([*stretches, np.ones(len(log_odds))])
