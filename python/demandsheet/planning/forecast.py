"""Forecasting sales with all that the planner has said of them. Every front end forecasts through here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Texts
from demandsheet.data.findings import Findings
from demandsheet.data.sales import Sales
from demandsheet.data.settings import Settings
from demandsheet.data.tables import Table, align_items
from demandsheet.evaluation.assessment import assess
from demandsheet.evaluation.forecaster import forecast_demand
from demandsheet.evaluation.intervals import Limits
from demandsheet.evaluation.results import Forecast
from demandsheet.models.registry import PICKERS, check_model
from demandsheet.planning.events.cleaning import take_out
from demandsheet.planning.events.listing import Kind, list_events
from demandsheet.planning.events.promotions import Promotions
from demandsheet.planning.lifecycle.launches import with_new_items, without_part_launches
from demandsheet.planning.lifecycle.lifespan import find_lifespans
from demandsheet.planning.lifecycle.stops import find_stops
from demandsheet.planning.lifecycle.succession import link_items
from demandsheet.planning.pooling import pool_branches
from demandsheet.planning.remarks import Remarks, remark_on_histories, remark_on_substitutes
from demandsheet.planning.scaling import Scaling


@dataclass(frozen=True)
class Outlook:
    """All row for row, with a row for each new item after those that have sales."""

    forecast: Forecast  # its demand is what the models saw: events out, forebears' sales in
    items: pd.DataFrame  # with the Category, Start and End that follow from Replaces
    sold: Demand  # as it was sold, before events and Replaces


def forecast_sales(
    sales: Sales, settings: Settings, findings: Findings, items: Table | None = None, events: Table | None = None
) -> Outlook:
    check_model(settings.model)
    _check_models(items)
    if items is not None:
        sales = with_new_items(sales, items.frame)
    frame = align_items(items, sales, findings)
    remarks = Remarks(sales.demand, findings)
    succession = link_items(sales.demand, frame, remarks)
    categories = succession.inherited(frame["Category"].to_numpy(dtype=object), only_blanks=True)
    if succession.links:
        frame = frame.assign(Category=categories)
    sold = replace(sales.demand, categories=categories)
    lifespans = find_lifespans(sold, frame, succession, remarks)

    cleaned, promotions = without_part_launches(sold, frame, remarks), None
    if (listed := list_events(sold, events, sales.events, findings)) is not None:
        cleaned = take_out(cleaned, listed, remarks)
        if len(promoted := listed[listed["Kind"] == Kind.PROMOTION]):
            promotions = Promotions(cleaned, promoted, succession.inherited(sold.items), settings, remarks)
    history = succession.hand_over(cleaned)
    baseline = history if promotions is None else succession.hand_over(promotions.baseline())

    forecast = _forecast_by_model(baseline, frame, settings, remarks)
    stops, automatic = find_stops(history), forecast.report["Model"].to_numpy(dtype=object) == "auto"
    forecast = pool_branches(forecast, automatic & ~stops.stopped, settings, remarks)
    if promotions is not None:
        forecast = _with_promotions(forecast, promotions, history, settings)
    if (fading := automatic & (stops.remaining < 1)).any():
        factors = np.where(fading, stops.remaining, 1)[:, None].repeat(settings.horizon, axis=1)
        forecast = Scaling.exactly(factors).applied(forecast, settings.level)
    ended = np.zeros(len(sold), dtype=bool)
    if lifespans is not None:
        forecast = Scaling.exactly(lifespans.factors(forecast)).applied(forecast, settings.level)
        frame, ended = frame.assign(**lifespans.dates()), lifespans.ending
    remark_on_histories(history, stops.stopped, ended, remarks)
    return Outlook(remarks.written_into(forecast), frame, sold)


def forecast_table(forecast: Forecast, settings: Settings) -> pd.DataFrame:
    """One row per item and period: item, branch where there are any, date, forecast, lo_80, hi_80, model."""
    demand, horizon = forecast.demand, forecast.mean.shape[1]
    rows = np.repeat(np.arange(len(demand)), horizon)
    codes = {"item": demand.items, "branch": demand.branches} if demand.has_branches else {"item": demand.items}
    level = f"{settings.level * 100:g}"
    columns = {
        **{heading: pd.array(texts, dtype="str").take(rows) for heading, texts in codes.items()},
        "date": np.tile(forecast.calendar.dates.astype("M8[us]"), len(demand)),
        "forecast": forecast.mean.ravel(),
        f"lo_{level}": forecast.low.ravel(),
        f"hi_{level}": forecast.high.ravel(),
        "model": forecast.report["Model"].array.take(rows),
    }
    return pd.DataFrame(columns)


def _check_models(items: Table | None) -> None:
    if items is not None:
        for row, name in items.frame["Model"].str.lower().reset_index(drop=True).drop_duplicates().items():
            if name:
                check_model(name, items.place(row, "Model"))


def _forecast_by_model(demand: Demand, items: pd.DataFrame, settings: Settings, remarks: Remarks) -> Forecast:
    """Each item by its own model, else by the settings'."""
    names: Texts = np.array([name.lower() or settings.model for name in items["Model"].tolist()], dtype=object)
    demand, treatments = replace(demand, prices=items["Price"].to_numpy(dtype=np.float64)), None
    if not set(names).isdisjoint(PICKERS):
        from demandsheet.planning.pickers import pick_models

        picks = pick_models(demand, items, names, settings, remarks.findings)
        names, treatments = picks.models, picks.treatments
        remarks.add(picks.remarks != "", picks.remarks[picks.remarks != ""])
    forecast = forecast_demand(demand, settings, names, treatments)
    remark_on_substitutes(names, forecast, remarks)
    return forecast


def _with_promotions(ordinary: Forecast, promotions: Promotions, history: Demand, settings: Settings) -> Forecast:
    """The errors and the correction come from a backtest with its promotions in; the range from one without them,
    widened where a promotion lies ahead."""
    backtest = promotions.replayed(ordinary.backtest, ordinary.demand, history)
    report = ordinary.report.assign(**promotions.report())
    assessed = assess(history, ordinary.mean, backtest, settings, report, Limits(ordinary.low, ordinary.high))
    return promotions.ahead().applied(replace(assessed, demand=ordinary.demand), settings.level)
