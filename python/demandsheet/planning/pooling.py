"""Items too slow to forecast in each branch: forecast in total and shared out, where the backtest favours that."""

from dataclasses import replace

import numpy as np

from demandsheet.data.demand import Demand, Floats, Ints, Mask, Reading
from demandsheet.data.groups import group_sums, groups_of
from demandsheet.data.settings import Settings
from demandsheet.evaluation.assessment import assess
from demandsheet.evaluation.classes import SLOW_CLASSES
from demandsheet.evaluation.distribution import whole_units
from demandsheet.evaluation.forecaster import forecast_demand
from demandsheet.evaluation.intervals import moved_limits
from demandsheet.evaluation.metrics import known_mean, ratio
from demandsheet.evaluation.results import Forecast
from demandsheet.planning.remarks import Remarks

SHARE_HALF_LIFE = 0.5  # years
LEAST_PRESENT = 0.25  # the part of an item's usual sales that must be known for its total to be


def pool_branches(forecast: Forecast, allowed: Mask, settings: Settings, remarks: Remarks) -> Forecast:
    """Of the `allowed` rows, the slow ones take a share of their item's total where that would have been closer."""
    demand, backtest = forecast.demand, forecast.backtest
    if settings.pool_branches == "off" or not demand.has_branches or not len(backtest.origins):
        return forecast
    item, selling = groups_of(demand.items), demand.quantity.any(axis=1)
    slow = allowed & forecast.report["Demand class"].isin(SLOW_CLASSES).to_numpy()
    members = np.flatnonzero(selling & ((np.bincount(item, selling) > 1) & (np.bincount(item, slow) > 0))[item])
    if not len(members):
        return forecast
    members = members[np.argsort(demand.keys[members])]  # sums in one order, whatever the rows' is
    item = np.unique(item[members], return_inverse=True)[1]
    totals = forecast_demand(_totals(demand.take(members), item), replace(settings, model="auto"), learn_from=demand)

    rows, item = members[slow[members]], item[slow[members]]
    origins = np.append(backtest.origins, demand.calendar.length)
    shares = _shares(demand.take(rows), totals.demand.history()[item], origins)
    shared_past = shares[:, :-1, None] * totals.backtest.forecasts[item]
    gain = _gain(backtest.forecasts[rows], shared_past, backtest.actuals[rows])
    # One branch's few origins are mostly noise, so an item's slow branches decide together.
    better = (np.bincount(item, gain) > 0)[item] & np.isfinite(shares[:, -1])
    if not better.any():
        return forecast

    mean, past = forecast.mean.copy(), backtest.forecasts.copy()
    mean[rows[better]] = shares[better, -1:] * totals.mean[item[better]]
    past[rows[better]] = shared_past[better]
    remarks.tell(
        np.isin(np.arange(len(demand)), rows[better]),
        "A share of the forecast for all branches",
        "These items are too slow to forecast well in each branch",
        "Each is forecast in total and shared out by recent sales, which did better in the backtest.",
        sheet="Sales",
    )
    limits = moved_limits(forecast, mean)
    return assess(demand, mean, replace(backtest, forecasts=past), settings, forecast.report, limits)


def _totals(demand: Demand, item: Ints) -> Demand:
    """One row per item. A branch that is unknown, or not yet open, is made up for in proportion to its size."""
    history, count = demand.history(), item.max() + 1
    size = np.nan_to_num(known_mean(history))[:, None]
    present = ratio(group_sums(np.isfinite(history) * size, item, count), group_sums(size, item, count))
    total = ratio(group_sums(np.nan_to_num(history), item, count), np.where(present >= LEAST_PRESENT, present, 0))
    whole = np.bincount(item, ~whole_units(history)) == 0
    total[whole] = np.rint(total[whole])
    return replace(
        demand.take(np.unique(item, return_index=True)[1]),
        branches=np.full(count, "", dtype=object),
        quantity=np.nan_to_num(total),
        reading=np.where(np.isnan(total), Reading.EXCLUDED, Reading.RECORDED).astype(np.uint8),
        launch=np.isfinite(total).argmax(axis=1),
        unfinished=np.zeros(count),
    )


def _shares(demand: Demand, totals: Floats, origins: Ints) -> Floats:
    """row × origin: each branch's recent share of its item's total, from the periods before the origin."""
    history = demand.history()
    age = origins - 1 - np.arange(demand.calendar.length)[:, None]
    weights = (age >= 0) * 0.5 ** (np.maximum(age, 0) / (SHARE_HALF_LIFE * demand.calendar.per_year))
    known = np.isfinite(history + totals)
    return ratio(np.where(known, history, 0) @ weights, np.where(known, totals, 0) @ weights)


def _gain(own: Floats, shared: Floats, actuals: Floats) -> Floats:
    """From −1 to 1: how much smaller the shared forecasts' squared errors were. Absolute errors would favour 0."""
    scored = np.isfinite(own + shared + actuals)
    before, after = (np.where(scored, (each - actuals) ** 2, 0).sum(axis=(1, 2)) for each in (own, shared))
    return np.nan_to_num(ratio(before - after, before + after))
