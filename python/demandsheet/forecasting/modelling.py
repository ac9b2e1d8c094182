"""Running the models on a history: learning on a sample, then forecasting chunk by chunk, with a substitute."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import accumulate
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask, Texts
from demandsheet.core.demand import Demand, fill_with_mean
from demandsheet.core.distribution.spans import MAY_SELL_NOTHING
from demandsheet.evaluation.sample import Sampler
from demandsheet.forecasting.workers import Workers
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.registry import load_model
from demandsheet.models.runaway import JUDGED_STEPS, ceiling, runs_away

SUBSTITUTE = "moving_average"
DECILES_APART = 2 * NormalDist().inv_cdf(0.9)


class Method(NamedTuple):
    model: str
    treatment: str  # of missing periods


@dataclass(frozen=True)
class Modelled:
    """What the models make of a panel at one origin. The arrays of numbers are row × step."""

    mean: Floats  # NaN where no period is known
    variance: Floats  # relative to the mean's square; NaN from a model that does not know its own
    models: Texts  # the substitute's name where it stood in
    ran_away: Mask
    details: list[pd.DataFrame]  # each for some of the rows, whose numbers are its index

    @classmethod
    def join(cls, parts: list["Modelled"]) -> "Modelled":
        firsts = accumulate((len(part.mean) for part in parts), initial=0)
        details = [
            each.set_axis(each.index + first)
            for part, first in zip(parts, firsts, strict=False)
            for each in part.details
        ]
        mean, variance, models, ran_away = ([getattr(part, each.name) for part in parts] for each in fields(cls)[:-1])
        return cls(np.vstack(mean), np.vstack(variance), np.hstack(models), np.hstack(ran_away), details)


def histories_of(demand: Demand, values: Floats) -> Histories:
    return Histories(np.ascontiguousarray(values), demand.calendar, demand.index, demand.drivers)


def sample_of(demand: Demand, sampler: Sampler) -> Demand:
    """Only rows that have sold, since a run on an earlier day would not have known of the others."""
    return demand.take(sampler.rows(demand.calendar.length, demand.booked.first_sales < demand.calendar.length))


def train_model(method: Method, sample: Demand) -> Model:
    return load_model(method.model).train(histories_of(sample, sample.history(method.treatment)))


def learn_model(model: Model, sample: Demand, treatment: str, schedule: Schedule) -> Model:
    return model.learn(histories_of(sample, sample.history(treatment)), schedule)


def predict(model: Model, demand: Demand, treatment: str, schedule: Schedule) -> Prediction:
    """The model's forecasts under a treatment, at least 0. NaN from an origin where one is not finite, or runs away.

    Steps after the `JUDGED_STEPS` are held to the ceiling instead.
    """
    values = demand.history(treatment)
    if treatment == "mean" and (gaps := demand.missing).any():
        # The filled value comes from the fitting window, so each window needs a run of its own.
        runs = [
            model.predict(histories_of(demand, fill_with_mean(values, gaps, window)), part)
            for window, _, part in schedule.by_fit()
        ]
        raw = replace(runs[-1], mean=np.concatenate([run.mean for run in runs], axis=1))
    else:
        raw = model.predict(histories_of(demand, values), schedule)
    ran_away = runs_away(raw.mean, values, schedule.origins)
    sound = np.isfinite(raw.mean[..., :JUDGED_STEPS]).all(axis=2) & ~ran_away
    mean = np.maximum(raw.mean, 0)
    if schedule.horizon > JUDGED_STEPS:
        mean = np.fmin(mean, ceiling(values, schedule.origins, schedule.horizon))
    mean[~sound] = np.nan
    return replace(raw, mean=mean, ran_away=ran_away[:, -1])


def run_model(method: Method, demand: Demand, schedule: Schedule, workers: Workers) -> Floats:
    """row × origin × step: one model on a whole panel, with no substitute where it fails."""
    sample = sample_of(demand, Sampler(demand.index))
    seen = histories_of(sample, sample.history(method.treatment)).before(int(schedule.fits[0]))
    model = learn_model(load_model(method.model).train(seen), sample, method.treatment, schedule)
    parts = workers.over_chunks(partial(predict, model, treatment=method.treatment, schedule=schedule), demand)
    return np.concatenate([part.mean for part in parts])


@dataclass(frozen=True)
class Forecaster:
    """All that is learned across items at one origin. It gives a row the same numbers in any chunk or process."""

    schedule: Schedule
    models: Mapping[Method, Model]

    def forecast(self, demand: Demand, names: Texts, treatments: Texts) -> Modelled:
        mean, variance = np.full((2, len(demand), self.schedule.horizon), np.nan)
        ran_away, failed, details = np.zeros(len(demand), dtype=bool), np.zeros(len(demand), dtype=bool), []
        for (name, treatment), model in self.models.items():
            if not len(rows := np.flatnonzero((names == name) & (treatments == treatment))):
                continue
            prediction = predict(
                model, demand if len(rows) == len(demand) else demand.take(rows), treatment, self.schedule
            )
            mean[rows], ran_away[rows] = prediction.mean[:, 0], prediction.ran_away
            if prediction.deciles is not None:
                variance[rows] = _relative_variance(prediction.deciles, mean[rows])
            if self.schedule.detailed and prediction.details:
                details.append(pd.DataFrame(prediction.details, index=rows))
            if len(rows := rows[np.isnan(mean[rows, 0])]):
                failed[rows] = True
                mean[rows] = predict(load_model(SUBSTITUTE), demand.take(rows), treatment, self.schedule).mean[:, 0]
        return Modelled(mean, variance, np.where(failed, SUBSTITUTE, names), ran_away, details)


def _relative_variance(deciles: Floats, mean: Floats) -> Floats:
    """That of a normal distribution with the same first and ninth decile. A first one of 0 was cut off."""
    low, high = deciles[..., 0], deciles[..., 1]
    return np.maximum(((high - low) / DECILES_APART / np.maximum(mean, 1e-9)) ** 2, MAY_SELL_NOTHING * (low <= 0))
