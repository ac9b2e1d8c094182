"""Small generated panels that tests in every area build on."""

import numpy as np

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Reading
from demandsheet.models.contract import Histories


def calendar_of(length, period="month", start="2020-01-01"):
    return Calendar(period, np.datetime64(start), length)


def texts(values):
    return np.array(list(values), dtype=object)


def codes(count):
    return texts(f"P{row:04}" for row in range(count))


def histories_of(values, period="month", categories=None):
    values = np.atleast_2d(np.array(values, dtype=float))
    count, length = values.shape
    return Histories(values, calendar_of(length, period), codes(count), texts(categories or [""] * count))


def demand_of(values, period="month", start="2020-01-01", items=None, branches=None, categories=None):
    """NaN is an unknown period; leading NaNs lie before the launch."""
    values = np.atleast_2d(np.array(values, dtype=float))
    count, length = values.shape
    calendar = calendar_of(length, period, start)
    return Demand(
        items=codes(count) if items is None else texts(items),
        branches=texts([""] * count if branches is None else branches),
        categories=texts([""] * count if categories is None else categories),
        calendar=calendar,
        quantity=np.nan_to_num(values),
        reading=np.where(np.isnan(values), Reading.UNKNOWN, Reading.RECORDED).astype(np.uint8),
        launch=np.isfinite(values).argmax(axis=1),
        unfinished=np.zeros(count),
        last_day=calendar.first_day([length])[0] - 1,
    )


def mixed_sales(count=12, length=60, season=12, seed=0):
    """Seasonal sellers with a drift; every third item is a slow mover."""
    random = np.random.default_rng(seed)
    time = np.arange(length)
    level = random.uniform(30, 300, (count, 1))
    level[2::3] = random.uniform(0.2, 0.8, level[2::3].shape)
    swing = 1 + random.uniform(0, 0.4, (count, 1)) * np.sin(2 * np.pi * time / season)
    drift = np.exp(random.normal(0, 0.02, (count, length)).cumsum(axis=1))
    return random.poisson(level * swing * drift).astype(float)
