"""From a panel to its Forecast: learn on a sample, then forecast, backtest and correct chunk by chunk."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Texts
from demandsheet.data.progress import report
from demandsheet.data.settings import Settings
from demandsheet.evaluation.assessment import assess
from demandsheet.evaluation.backtest import following, learn_model, predict, rolling_schedule
from demandsheet.evaluation.chunks import over_chunks, sample_rows
from demandsheet.evaluation.intervals import limits_from_quantiles
from demandsheet.evaluation.results import Backtest, Forecast
from demandsheet.models.contract import QUANTILES, Model, Schedule
from demandsheet.models.registry import load_model

SUBSTITUTE = "moving_average"


@dataclass(frozen=True)
class Forecaster:
    """All that is learned across items. It gives an item the same numbers in any chunk, thread or process."""

    settings: Settings
    schedule: Schedule
    models: dict[tuple[str, str], Model]  # by name and treatment

    @classmethod
    def learn(cls, sample: Demand, settings: Settings, wanted: set[tuple[str, str]]) -> "Forecaster":
        schedule = rolling_schedule(sample.calendar, settings.horizon)
        models = {
            (name, treatment): learn_model(name, sample, treatment, schedule) for name, treatment in sorted(wanted)
        }
        return cls(settings, schedule, models)

    def forecast(self, demand: Demand, names: Texts, treatments: Texts) -> Forecast:
        schedule = self.schedule
        paths = np.empty((len(demand), len(schedule.origins), schedule.horizon))
        quantiles = np.full((len(demand), schedule.horizon, len(QUANTILES)), np.nan)
        ran_away, details = np.zeros(len(demand), dtype=bool), []
        for (name, treatment), model in self.models.items():
            if len(rows := np.flatnonzero((names == name) & (treatments == treatment))):
                prediction = predict(model, demand.take(rows), treatment, schedule)
                paths[rows], ran_away[rows] = prediction.mean, prediction.ran_away
                if prediction.quantiles is not None:
                    quantiles[rows] = prediction.quantiles
                details.append(pd.DataFrame(prediction.details, index=rows))

        failed = np.isnan(paths[:, -1, 0])
        remarks = np.full(len(demand), "", dtype=object)
        for treatment in set(treatments[failed]):
            chosen = failed & (treatments == treatment)
            paths[chosen] = predict(load_model(SUBSTITUTE), demand.take(chosen), treatment, schedule).mean
        remarks[failed] = "Too little history for " + names[failed]
        remarks[ran_away] = "Far above any past sale under " + names[ran_away]
        mean = np.nan_to_num(paths[:, -1])

        history, past = demand.history(), schedule.origins[:-1]
        backtest = Backtest(past, paths[:, :-1], following(history, past, schedule.horizon))
        quantiles[failed] = np.nan
        limits = limits_from_quantiles(quantiles, self.settings.level, history)
        about = pd.DataFrame({"Model": np.where(failed, SUBSTITUTE, names), "Treatment": treatments, "Remark": remarks})
        return assess(demand, mean, backtest, self.settings, about.join(pd.concat(details)), limits)


def forecast_demand(
    demand: Demand,
    settings: Settings,
    models: Texts | None = None,
    treatments: Texts | None = None,
    learn_from: Demand | None = None,
) -> Forecast:
    """`models` and `treatments` give each row its own, in place of the settings'.

    What is shared across items is learned from a sample of `learn_from`, which is `demand` itself by default.
    """
    names = np.full(len(demand), settings.model, dtype=object) if models is None else models
    fills = np.full(len(demand), settings.missing, dtype=object) if treatments is None else treatments
    report("Learning across items")
    source = demand if learn_from is None else learn_from
    sample = source.take(sample_rows(source.keys, source.calendar.length))
    forecaster = Forecaster.learn(sample, settings, set(zip(names, fills, strict=True)))
    parts = over_chunks(forecaster.forecast, demand, names, fills, settings=settings, stage="Forecasting")
    backtest = Backtest(
        parts[0].backtest.origins,
        np.concatenate([part.backtest.forecasts for part in parts]),
        np.concatenate([part.backtest.actuals for part in parts]),
    )
    mean, low, high, corrected = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("mean", "low", "high", "corrected")
    )
    summary = pd.concat([part.report for part in parts], ignore_index=True)
    return Forecast(demand, mean, low, high, corrected, backtest, summary)
