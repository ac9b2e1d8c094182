"""The learned probability. Each fold's trees are calibrated and scored on records that they never saw."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from demandsheet.core.arrays import Floats, Ints
from demandsheet.core.errors import InputError
from demandsheet.core.progress import report
from demandsheet.risk.calibration import PlattScaling
from demandsheet.risk.features import Features
from demandsheet.risk.learners import Committee, Part
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.records import StockRecords

FOLDS = 4
FEWEST_TO_FIT = 10  # of each outcome; SMOTE needs five neighbours in the 65% that the paper's preset trains on


@dataclass(frozen=True)
class RiskModel:
    """Trees fitted fold by fold to past stock records, and calibrated to the real rate of backorders."""

    features: Features
    committees: list[Committee]  # one for each fold fitted, which it did not see
    calibrations: list[PlattScaling]  # one for each learner
    folds: Ints  # of each past record
    held_out: Floats  # each past record's probability by trees that did not see it; NaN in a fold not fitted
    workers: int | None

    @classmethod
    def learn(cls, history: StockRecords, options: RiskOptions, workers: int | None, fitted_folds: int = FOLDS) -> Self:
        features, folds, outcome = Features.of(history, options), assign_folds(history), history.outcome == 1
        matrix = features.matrix(history)

        def fit(fold: int) -> tuple[Committee, Floats]:
            committee = Committee.fit(Part(matrix[folds != fold], outcome[folds != fold]), options, seed=fold)
            return committee, committee.log_odds(matrix[folds == fold])

        committees, parts = zip(*_on_threads(fit, range(fitted_folds), workers, "Learning from outcomes"), strict=True)
        rows = np.concatenate([np.flatnonzero(folds == fold) for fold in range(fitted_folds)])
        log_odds = np.concatenate(parts)
        calibrations = [PlattScaling.fit(column, outcome[rows]) for column in log_odds.T]
        held_out = np.full(len(history), np.nan)
        held_out[rows] = _calibrated(log_odds, calibrations)
        return cls(features, list(committees), calibrations, folds, held_out, workers)

    def probability(self, records: StockRecords, folds: slice = slice(None)) -> Floats:
        """The mean over the committees of `folds`."""
        matrix = self.features.matrix(records)
        parts = _on_threads(lambda each: each.log_odds(matrix), self.committees[folds], self.workers, "Judging items")
        return np.mean([_calibrated(part, self.calibrations) for part in parts], axis=0)


def assign_folds(history: StockRecords) -> Ints:
    """Backorders are dealt out evenly. An item's records stay together, or knowing it would pass for foresight."""
    outcome = history.outcome == 1
    items = history.index.numbers("Item")
    # With too few items to keep apart, as when one code stands for all, the records are dealt out one by one.
    for groups in (items, np.arange(len(history))):
        backorders = np.bincount(groups, outcome)
        order = np.lexsort((np.random.default_rng(0).random(len(backorders)), -backorders))
        folds = (np.argsort(order) % FOLDS)[groups]
        counts = np.array([np.bincount(folds[outcome == each], minlength=FOLDS) for each in (False, True)])
        if counts.min() > 0 and (counts.sum(axis=1) - counts.max(axis=1)).min() >= FEWEST_TO_FIT:
            return folds
    raise InputError("The history has too few records of one outcome. Add more past records.", history.place)


def _calibrated(log_odds: Floats, calibrations: list[PlattScaling]) -> Floats:
    return np.mean([each.apply(column) for each, column in zip(calibrations, log_odds.T, strict=True)], axis=0)


def _on_threads(work: Callable[[Any], Any], tasks: Sequence[Any], workers: int | None, stage: str) -> list[Any]:
    def alone(task: Any) -> Any:
        with threadpool_limits(1, "openmp"):  # boosting would otherwise start a thread per core in each of ours
            return work(task)

    results = []
    report(stage, 0)
    with ThreadPoolExecutor(workers or os.cpu_count()) as pool:
        for result in pool.map(alone, tasks):
            results.append(result)
            report(stage, len(results) / len(tasks))
    return results
