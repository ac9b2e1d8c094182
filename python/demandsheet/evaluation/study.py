"""Scoring candidates on the 8:2:1 split: parameters from the training part, then one step at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from demandsheet.data.demand import Demand, Floats, Mask, Reading
from demandsheet.data.settings import Settings
from demandsheet.evaluation import metrics
from demandsheet.evaluation.backtest import run_model
from demandsheet.evaluation.selection import Scores, Split, split_periods
from demandsheet.models.contract import Model, Schedule
from demandsheet.models.registry import load_model


class Candidate(NamedTuple):
    model: str
    treatment: str


@dataclass(frozen=True)
class Study:
    candidates: Sequence[Candidate]
    split: Split
    actuals: Floats  # item × period: the same for every candidate, NaN where demand is unknown
    scores: Scores
    complete: Mask  # item × candidate: it forecast every period that is scored
    deployed: Floats  # item × candidate × validation period


def run_study(demand: Demand, candidates: Sequence[Candidate], settings: Settings) -> Study:
    split, actuals = split_periods(demand.calendar.length), demand.history()
    origins = np.arange(split.test.start, demand.calendar.length)
    schedule = Schedule(origins, np.full(len(origins), split.test.start), 1)
    walked = np.full((len(demand), len(candidates), len(origins)), np.nan)
    for position, candidate in enumerate(candidates if len(origins) else ()):
        rows = np.ones(len(demand), dtype=bool)
        twin = [each.model for each in candidates].index(candidate.model)
        if twin < position and not _learns_across_items(candidate.model):
            # An item with nothing to fill has the same history under every treatment.
            rows = ((demand.reading != Reading.RECORDED) & demand.launched).any(axis=1)
            walked[:, position] = walked[:, twin]
        if rows.any():
            prediction = run_model(candidate.model, demand.take(rows), candidate.treatment, schedule, settings)
            walked[rows, position] = prediction.mean[:, :, 0]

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
