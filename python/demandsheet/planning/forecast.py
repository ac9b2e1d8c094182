"""Forecasting sales with all that the planner has said of them. Every front end forecasts through here."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Texts
from demandsheet.data.findings import Findings
from demandsheet.data.sales import Sales
from demandsheet.data.settings import Settings
from demandsheet.data.tables import Table, align_items
from demandsheet.evaluation.forecaster import forecast_demand
from demandsheet.evaluation.results import Forecast
from demandsheet.models.registry import PICKERS, check_model
from demandsheet.planning.remarks import Remarks, remark_on_histories, remark_on_substitutes


@dataclass(frozen=True)
class Outlook:
    """All row for row, with a row for each new item after those that have sales."""

    forecast: Forecast
    items: pd.DataFrame
    sold: Demand  # as it was sold, before events and Replaces


def forecast_sales(
    sales: Sales, settings: Settings, findings: Findings, items: Table | None = None, events: Table | None = None
) -> Outlook:
    check_model(settings.model)
    _check_models(items)
    frame = align_items(items, sales, findings)
    sold = replace(sales.demand, categories=frame["Category"].to_numpy(dtype=object))
    remarks = Remarks(sold, findings)
    forecast = _forecast_by_model(sold, frame, settings, remarks)
    remark_on_histories(sold, np.zeros(len(sold), dtype=bool), remarks)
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
    treatments = None
    if not set(names).isdisjoint(PICKERS):
        from demandsheet.planning.pickers import pick_models

        picks = pick_models(demand, items, names, settings, remarks.findings)
        names, treatments = picks.models, picks.treatments
        remarks.add(picks.remarks != "", picks.remarks[picks.remarks != ""])
    forecast = forecast_demand(demand, settings, names, treatments)
    remark_on_substitutes(names, forecast, remarks)
    return forecast
