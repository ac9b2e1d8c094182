"""The 8:2:1 split, and the three rules that choose among candidates scored on it."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask

WIDEST_WD = 1.0  # a candidate further off than this over the validation part is out
HIGHEST_MASE = 1.0  # rule 2 holds only for a candidate at least as good as naive was in training
TIE = 1e-9  # figures this close differ by rounding alone


class Split(NamedTuple):
    """Positions of the periods in each part, oldest first."""

    train: slice
    test: slice
    validation: slice


def split_periods(length: int) -> Split:
    """8:2:1 in time order: 143 weeks give 104, 26 and 13. Under 6 periods there is no validation part."""
    validation_start = length - round(length / 11)
    test_start = validation_start - round(2 * length / 11)
    return Split(slice(0, test_start), slice(test_start, validation_start), slice(validation_start, length))


@dataclass(frozen=True)
class Scores:
    """Item × candidate, as fractions. NaN is undefined; a candidate with no `wd` is out."""

    test_mape: Floats
    test_mase: Floats
    validation_mape: Floats
    validation_mase: Floats
    wd: Floats  # over the validation part

    @property
    def standing(self) -> Mask:
        return np.abs(self.wd) <= WIDEST_WD + TIE


class Rule(IntEnum):
    ALL_OUT = 0
    BEST_IN_TEST = 1
    LOWEST_VALIDATION_MASE = 2
    LOWEST_VALIDATION_WD = 3


class Choice(NamedTuple):
    candidate: Ints  # per item; -1 where all are out
    rule: Ints


def _lowest(figures: Floats, among: Mask) -> Mask:
    """Which of `among` share the item's lowest figure; none where the figure is undefined for them all."""
    known = among & np.isfinite(figures)
    return known & (figures <= np.where(known, figures, np.inf).min(axis=1, keepdims=True) + TIE)


def _narrowed(among: Mask, figures: Floats) -> Mask:
    """The lowest of `among`, or all of them where the figure is undefined."""
    lowest = _lowest(figures, among)
    return np.where(lowest.any(axis=1, keepdims=True), lowest, among)


def choose(scores: Scores) -> Choice:
    """Apply the first rule that holds. A tie goes to the lower validation MASE, and then to the earlier candidate."""
    standing = scores.standing
    first = _lowest(scores.test_mase, standing) & _narrowed(standing, scores.test_mape)
    second = _lowest(scores.validation_mase, standing & (scores.validation_mase <= HIGHEST_MASE + TIE))
    third = _lowest(np.abs(scores.wd), standing)
    by_rule = {Rule.BEST_IN_TEST: first, Rule.LOWEST_VALIDATION_MASE: second, Rule.LOWEST_VALIDATION_WD: third}
    rule = np.select([each.any(axis=1) for each in by_rule.values()], list(by_rule), Rule.ALL_OUT)
    winners = np.select([rule[:, None] == each for each in by_rule], list(by_rule.values()), False)
    candidate = _narrowed(winners, scores.validation_mase).argmax(axis=1)
    return Choice(np.where(rule == Rule.ALL_OUT, -1, candidate), rule)
