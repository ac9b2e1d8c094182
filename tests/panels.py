"""Small generated panels that tests in every area build on."""

from dataclasses import replace

import numpy as np

from demandsheet.core.bookings import ERROR, FIGURE, ZERO, Bookings
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.ingest.sales.reader import Sales
from demandsheet.models.contract import Histories


def calendar_of(length, period="month", start="2020-01-01"):
    return Calendar(period, np.datetime64(start), length)


def texts(values):
    return np.array(list(values), dtype=object)


def codes(count):
    return texts(f"P{row:04}" for row in range(count))


def index_of(count, items=None, branches=None, categories=None):
    given = {"Item": codes(count) if items is None else items, "Branch": branches, "Category": categories}
    return SeriesIndex.of({name: values for name, values in given.items() if values is not None})


def histories_of(values, period="month", categories=None):
    values = np.atleast_2d(np.array(values, dtype=float))
    return Histories(values, calendar_of(values.shape[1], period), index_of(len(values), categories=categories))


def demand_of(values, period="month", start="2020-01-01", **names):
    """NaN is an unknown period; leading NaNs lie before the launch."""
    values = np.atleast_2d(np.array(values, dtype=float))
    marks = np.where(np.isnan(values), ERROR, np.where(values == 0, FIGURE | ZERO, FIGURE))
    booked = Bookings(np.pad(np.nan_to_num(values), ((0, 0), (0, 1))), marks, stock_outs_listed=True)
    demand = Demand.read(index_of(len(values), **names), calendar_of(values.shape[1], period, start), booked)
    return replace(demand, launch=np.isfinite(values).argmax(axis=1))


def outlook_from(demand, **settings):
    return forecast_sales(Sales(demand), Settings(**{"workers": 1} | settings), Findings())


def forecast_from(demand, **settings):
    return outlook_from(demand, **settings).forecast


def mixed_sales(count=12, length=60, season=12, seed=0):
    """Seasonal sellers with a drift; every third item is a slow mover."""
    random = np.random.default_rng(seed)
    time = np.arange(length)
    level = random.uniform(30, 300, (count, 1))
    level[2::3] = random.uniform(0.2, 0.8, level[2::3].shape)
    swing = 1 + random.uniform(0, 0.4, (count, 1)) * np.sin(2 * np.pi * time / season)
    drift = np.exp(random.normal(0, 0.02, (count, length)).cumsum(axis=1))
    return random.poisson(level * swing * drift).astype(float)
