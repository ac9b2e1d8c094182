"""The one way from sales to a forecast. Every front end forecasts through `forecast_sales`.

`_Pipeline.run` forecasts from what was known at one origin. The backtest is that same run at earlier origins, so it
says what a forecast made on those days would have said.
"""

from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Ints, Mask, Texts, following
from demandsheet.core.cumulative import day_number
from demandsheet.core.demand import Demand
from demandsheet.core.distribution.estimate import Estimate
from demandsheet.core.findings import Finding, Findings
from demandsheet.core.progress import report
from demandsheet.core.settings import Settings
from demandsheet.evaluation.backtest import STEPS, Backtest, backtest_origins
from demandsheet.evaluation.results import Forecast
from demandsheet.evaluation.sample import Sampler
from demandsheet.forecasting import remarks
from demandsheet.forecasting.events.promotions import Scaling
from demandsheet.forecasting.history import History, history_at
from demandsheet.forecasting.inputs import Inputs, gather_inputs
from demandsheet.forecasting.lifecycle.lifespan import find_lifespans
from demandsheet.forecasting.lifecycle.stops import find_stops
from demandsheet.forecasting.modelling import Forecaster, Method, Modelled, learn_model, sample_of, train_model
from demandsheet.forecasting.pickers import pick_models
from demandsheet.forecasting.pooling import pool_locations
from demandsheet.forecasting.workers import Workers, working
from demandsheet.ingest.sales.reader import Sales
from demandsheet.ingest.tables import Table
from demandsheet.models.contract import Model, Schedule
from demandsheet.models.registry import COSTLY, load_model

COSTLY_ORIGINS = 3  # of the backtest, for a model that is costly to fit


@dataclass(frozen=True)
class Outlook:
    """All row for row, with a row for each new item after those that have sales."""

    forecast: Forecast
    items: pd.DataFrame  # with the Category, Start and End that follow from Replaces
    sold: Demand  # as it was sold, before events and Replaces
    notes: tuple[Finding, ...] = ()  # the findings that have a remark for each of their rows

    def take(self, rows: Ints) -> "Outlook":
        items = self.items.iloc[rows].reset_index(drop=True)
        return Outlook(self.forecast.take(rows), items, self.sold.take(rows), self.notes)


def forecast_sales(
    sales: Sales,
    settings: Settings,
    findings: Findings,
    items: Table | None = None,
    events: Table | None = None,
    drivers: Table | None = None,
) -> Outlook:
    """Forecast every row for the settings' horizon, with the planner's tables, and backtest that."""
    inputs = gather_inputs(sales, settings, findings, items, events, drivers)
    sold, origins, found = inputs.sold, backtest_origins(inputs.sold.calendar), Findings()
    past = Estimate.of(np.full((len(sold), len(origins), STEPS), np.nan))
    unforeseen = np.zeros(past.mean.shape, dtype=bool)
    with working(settings, len(sold)) as workers:
        pipeline = _Pipeline(inputs, settings, workers, origins)
        report("Forecasting", 0)
        runs = workers.each(partial(pipeline.run, findings=found), [sold.calendar.length, *origins.tolist()])
        latest = next(runs)
        for position, run in enumerate(runs):
            report("Forecasting", (position + 2) / (len(origins) + 1))
            made = np.s_[:, position, : run.unforeseen.shape[1]]
            for name, values in vars(run.estimate).items():
                getattr(past, name)[made] = values
            unforeseen[made] = run.unforeseen

    history, frame, estimate = latest.history, inputs.items, latest.estimate.take(np.s_[:, : settings.horizon])
    estimate, actuals, on_sale_days = (
        replace(estimate, mean=np.nan_to_num(estimate.mean)),
        history.actual.history(),
        None,
    )
    # Start and End come last, and not in the backtest: that scores an item together with those that it replaces.
    if lifespans := find_lifespans(sold, inputs.cycles, history.succession, found):
        ahead, dates = sold.calendar.following(settings.horizon), lifespans.dates()
        estimate = replace(estimate, mean=estimate.mean * lifespans.factors(estimate.mean, ahead))
        frame, on_sale_days = frame.assign(**dates), day_number(np.column_stack(list(dates.values())), ahead)
        actuals[lifespans.after_end(sold.calendar)] = np.nan
    past.mean[origins <= history.actual.launch[:, None]] = np.nan
    # Only the very first promotion cannot be foreseen, so its error says nothing of those to come.
    backtest = Backtest(origins, past, np.where(unforeseen, np.nan, following(actuals, origins, STEPS)))

    remarks.note_histories(history.actual, latest.stopped, lifespans, found)
    findings.extend(found.as_noted)
    about = latest.modelled.models, latest.treatments, latest.details
    forecast = Forecast(history.baseline, history.actual, estimate, backtest, *about, settings.correction, on_sale_days)
    return Outlook(forecast, frame, sold, tuple(each for each in found.as_noted if each.topic.remark))


@dataclass(frozen=True)
class _Run:
    """The forecast from one origin."""

    history: History
    estimate: Estimate
    modelled: Modelled
    treatments: Texts
    stopped: Mask
    unforeseen: Mask  # row × step

    @property
    def details(self) -> pd.DataFrame:
        promotions = self.history.promotions
        details = pd.concat([pd.DataFrame(), *self.modelled.details]).reindex(range(len(self.treatments)))
        return details.assign(**promotions.details() if promotions else {})


class _Pipeline:
    def __init__(self, inputs: Inputs, settings: Settings, workers: Workers, origins: Ints) -> None:
        self._inputs, self._settings, self._workers = inputs, settings, workers
        self._sampler, self._costly = Sampler(inputs.sold.index), np.isin(inputs.models, COSTLY)
        evenly = np.linspace(0, len(origins), COSTLY_ORIGINS, endpoint=False).astype(int)
        self._costly_origins = origins[evenly[: len(origins)]]
        self._earliest, self._training = int(origins.min(initial=inputs.sold.calendar.length)), Lock()
        self._trained: dict[Method, Model] = {}

    def run(self, origin: int, findings: Findings) -> _Run:
        inputs, settings = self._inputs, self._settings
        latest = origin == inputs.sold.calendar.length
        scored = min(STEPS, inputs.sold.calendar.length - origin)
        steps, findings = (max(settings.horizon, STEPS), findings) if latest else (scored, Findings())
        history = history_at(inputs, origin, steps, settings, findings)
        demand = history.baseline

        asked = inputs.models if latest or origin in self._costly_origins else np.where(self._costly, "", inputs.models)
        names, treatments = pick_models(demand, inputs.items, asked, settings, self._workers, findings)
        schedule = replace(Schedule.at(origin, horizon=steps), detailed=latest)
        forecaster = self._learn(demand, set(map(Method, names, treatments)), schedule)

        def forecast(rows: Demand, *methods: Texts) -> Modelled:
            return Modelled.join(self._workers.over_chunks(forecaster.forecast, rows, *methods))

        modelled = forecast(demand, names, treatments)
        stops, automatic = find_stops(history.actual), modelled.models == "auto"
        mean, variance = modelled.mean, modelled.variance
        if settings.pool_branches != "off" and (pool := pool_locations(demand, automatic & ~stops.stopped, findings)):
            mean[pool.rows] = pool.shared(forecast(pool.totals, names[pool.leaders], treatments[pool.leaders]).mean)
            variance[pool.rows] = np.nan
        scaling = history.promotions.ahead() if history.promotions else Scaling.none(mean.shape)
        mean *= scaling.factors * np.where(automatic, stops.remaining, 1)[:, None]

        if latest:
            remarks.note_substitutes(demand, names, modelled, findings)
        return _Run(
            history,
            Estimate(mean, variance, scaling.variances),
            modelled,
            treatments,
            stops.stopped,
            scaling.unforeseen,
        )

    def _learn(self, demand: Demand, methods: set[Method], schedule: Schedule) -> Forecaster:
        sample = sample_of(demand, self._sampler)
        models = {
            method: learn_model(self._trained_for(method, sample), sample, method.treatment, schedule)
            for method in sorted(methods)
            if method.model
        }
        return Forecaster(schedule, models)

    def _trained_for(self, method: Method, sample: Demand) -> Model:
        """The backtest's origins share the training of the earliest, which can only make the later ones look worse."""
        model, sold = load_model(method.model), self._inputs.sold
        if not model.trains_on(len(sold)):
            return model
        if sample.calendar.length == sold.calendar.length:
            return train_model(method, sample)
        with self._training:
            if method not in self._trained:
                then = history_at(self._inputs, self._earliest, STEPS, self._settings, Findings()).baseline
                self._trained[method] = train_model(method, sample_of(then, self._sampler))
        return self._trained[method]
