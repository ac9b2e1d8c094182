"""Demand over the lead time, and the stock levels that follow from it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from demandsheet.data.demand import Floats, Mask
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.pace import Pace, end_of_sales
from demandsheet.inventory.span import SpanDemand
from demandsheet.inventory.uncertainty import Uncertainty

ROUNDING = 1e-6  # so that 3.0000000001 units do not become 4


def normal_safety_stock(
    mean_demand: ArrayLike,
    demand_deviation: ArrayLike,
    lead_time: ArrayLike,
    lead_deviation: ArrayLike,
    service_level: ArrayLike,
) -> Floats:
    """The textbook Z × √(L·σ²(demand) + mean demand² × σ²(lead time)), with all figures in one unit of time.

    A steady 10 a day and a lead time that varies by 2 days need 25.6 units at 90%.
    """
    variance = np.multiply(lead_time, np.square(demand_deviation)) + np.multiply(mean_demand, lead_deviation) ** 2
    return special.ndtri(service_level) * np.sqrt(variance)


def lead_time_demand(
    forecast: Forecast, lead_days: ArrayLike, lead_deviation: ArrayLike = 0.0, plan: Floats | None = None
) -> SpanDemand:
    """Each item's demand from the end of the sales until an order placed then arrives."""
    rows = np.arange(len(forecast.demand))
    days, deviation = (np.broadcast_to(np.asarray(each, float), len(rows)) for each in (lead_days, lead_deviation))
    return Uncertainty(forecast).around(rows, _planned(forecast, days, plan), days, deviation)


def _planned(forecast: Forecast, lead_days: ArrayLike, plan: Floats | None) -> Floats:
    start = np.full(len(forecast.demand), end_of_sales(forecast.demand))
    pace = Pace.planned(forecast.corrected if plan is None else plan, forecast.calendar)
    return pace.between(np.arange(len(start)), start, start + np.asarray(lead_days, float))


def backorder_chance(
    forecast: Forecast,
    on_hand: ArrayLike,
    lead_days: ArrayLike,
    lead_deviation: ArrayLike = 0.0,
    plan: Floats | None = None,
) -> Floats:
    """The chance that demand within the lead time exceeds the stock."""
    return lead_time_demand(forecast, lead_days, lead_deviation, plan).exceeds(on_hand)


def safety_stock(
    forecast: Forecast,
    lead_days: ArrayLike,
    service_level: ArrayLike,
    lead_deviation: ArrayLike = 0.0,
    plan: Floats | None = None,
) -> Floats:
    """The stock beyond the lead time's planned demand that meets all demand with the chance `service_level`."""
    demand = lead_time_demand(forecast, lead_days, lead_deviation, plan)
    return round_up(np.maximum(demand.quantile(service_level) - _planned(forecast, lead_days, plan), 0), demand.whole)


def round_up(units: Floats, whole: Mask) -> Floats:
    return np.where(whole, np.ceil(units - ROUNDING) + 0.0, units)
