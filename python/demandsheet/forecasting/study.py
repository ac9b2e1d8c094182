"""Scoring candidates on the 8:2:1 split: parameters from the training part, then one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.progress import report
from demandsheet.evaluation import metrics
from demandsheet.evaluation.selection import Scores, Split, split_periods
from demandsheet.forecasting.modelling import Method, run_model
from demandsheet.forecasting.workers import Workers
from demandsheet.models.contract import Model, Schedule
from demandsheet.models.registry import load_model


@dataclass(frozen=True)
class Study:
    candidates: Sequence[Method]
    split: Split
    actuals: Floats  # item × period: the same for every candidate, NaN where demand is unknown
    scores: Scores
    complete: Mask  # item × candidate: it forecast every period that is scored
    deployed: Floats  # item × candidate × validation period


def run_study(demand: Demand, candidates: Sequence[Method], workers: Workers) -> Study:
    split, actuals = split_periods(demand.calendar.length), demand.history()
    origins = np.arange(split.test.start, demand.calendar.length)
    schedule = Schedule(origins, np.full(len(origins), split.test.start), 1, detailed=False)
    walked = np.full((len(demand), len(candidates), len(origins)), np.nan)
    for position, candidate in enumerate(candidates if len(origins) else ()):
        rows = np.ones(len(demand), dtype=bool)
        twin = [each.model for each in candidates].index(candidate.model)
        if twin < position and not _learns_across_items(candidate.model):
            # An item with nothing to fill has the same history under every treatment.
            rows = ((demand.reading != Reading.RECORDED) & demand.launched).any(axis=1)
            walked[:, position] = walked[:, twin]
        if rows.any():
            report(f"Running {candidate.model}", position / len(candidates))
            walked[rows, position] = run_model(candidate, demand.take(rows), schedule, workers)[:, :, 0]

    complete = (np.isfinite(walked) | np.isnan(actuals[:, None, origins])).all(axis=2) & (len(origins) > 0)
    walked[~complete] = np.nan
    tested, deployed = np.split(walked, [split.test.stop - split.test.start], axis=2)
    train, test, validation = (actuals[:, None, part] for part in split)
    scores = Scores(
        test_mape=metrics.mape(test, tested),
        test_mase=metrics.mase(test, tested, train),
        validation_mape=metrics.mape(validation, deployed),
        validation_mase=metrics.mase(validation, deployed, train),
        # Forecasting nothing has no WD. Where nothing was sold either, it is exactly right and must stay in.
        wd=np.where(metrics.mae(validation, deployed) == 0, 0.0, metrics.wd(validation, deployed)),
    )
    return Study(candidates, split, actuals, scores, complete, deployed)


def _learns_across_items(name: str) -> bool:
    return type(load_model(name)).learn is not Model.learn
