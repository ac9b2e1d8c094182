"""Running one model on a panel, at past origins and at the end."""

from dataclasses import replace
from functools import partial

import numpy as np

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Floats, fill_with_mean
from demandsheet.data.settings import Settings
from demandsheet.evaluation.chunks import over_chunks, sample_rows
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.registry import load_model
from demandsheet.models.runaway import runs_away

ORIGINS = 10
REACH = {"day": 84, "week": 26, "month": 18, "quarter": 8}  # how far back they go, at the least
LARGEST_SHARE = 0.4  # of the history, so that the earliest origin still has most of it to learn from


def rolling_schedule(calendar: Calendar, horizon: int) -> Schedule:
    """Past origins, evenly spread, and last the end of the history. Costly models fit twice."""
    reach = min(max(REACH[calendar.period], 1.5 * horizon), round(LARGEST_SHARE * calendar.length))
    past = np.unique(calendar.length - np.linspace(1, reach, ORIGINS if reach else 0).round().astype(np.int64))
    fits = np.repeat(past[:1], len(past))
    return Schedule(np.append(past, calendar.length), np.append(fits, calendar.length), horizon)


def following(values: Floats, origins: np.ndarray, horizon: int) -> Floats:
    """item × origin × step: what came after each origin, NaN past the end."""
    padded = np.pad(values, ((0, 0), (0, horizon)), constant_values=np.nan)
    return padded[:, origins[:, None] + np.arange(horizon)]


def histories_of(demand: Demand, values: Floats) -> Histories:
    return Histories(np.ascontiguousarray(values), demand.calendar, demand.keys, demand.categories, demand.prices)


def learn_model(name: str, sample: Demand, treatment: str, schedule: Schedule) -> Model:
    return load_model(name).learn(histories_of(sample, sample.history(treatment)), schedule)


def predict(model: Model, demand: Demand, treatment: str, schedule: Schedule) -> Prediction:
    """The model's forecasts under a treatment, at least 0. NaN from an origin where one is not finite, or runs away."""
    values = demand.history(treatment)
    if treatment == "mean" and (gaps := demand.missing).any():
        # The filled value comes from the fitting window, so each window needs a run of its own.
        runs = []
        for window in np.unique(schedule.fits):
            own = schedule.fits == window
            part = Schedule(schedule.origins[own], schedule.fits[own], schedule.horizon)
            runs.append(model.predict(histories_of(demand, fill_with_mean(values, gaps, window)), part))
        raw = replace(runs[-1], mean=np.concatenate([run.mean for run in runs], axis=1))
    else:
        raw = model.predict(histories_of(demand, values), schedule)
    ran_away = runs_away(raw.mean, values, schedule.origins)
    sound = np.isfinite(raw.mean).all(axis=2) & ~ran_away
    return replace(raw, mean=np.where(sound[..., None], np.maximum(raw.mean, 0), np.nan), ran_away=ran_away[:, -1])


def run_model(name: str, demand: Demand, treatment: str, schedule: Schedule, settings: Settings) -> Prediction:
    """One model on a whole panel, with no substitute where it fails."""
    model = learn_model(name, demand.take(sample_rows(demand.keys, demand.calendar.length)), treatment, schedule)
    work = partial(predict, model, treatment=treatment, schedule=schedule)
    parts = over_chunks(work, demand, settings=settings, stage=f"Running {name}")
    details = {heading: np.concatenate([part.details[heading] for part in parts]) for heading in parts[0].details}
    return Prediction(np.concatenate([part.mean for part in parts]), details)
