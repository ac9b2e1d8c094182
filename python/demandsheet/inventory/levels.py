"""Demand over the lead time, and the stock levels that follow from it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.cumulative import end_of_sales
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.evaluation.results import Forecast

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


def lead_time_demand(forecast: Forecast, lead_days: ArrayLike, lead_deviation: ArrayLike = 0.0) -> SpanDistribution:
    """Each row's demand, around the corrected plan, from the end of the sales until an order placed then arrives."""
    return forecast.distribution.around(forecast.corrected).over(*_lead_time(forecast, lead_days), lead_deviation)


def safety_stock(
    forecast: Forecast, lead_days: ArrayLike, service_level: ArrayLike, lead_deviation: ArrayLike = 0.0
) -> Floats:
    """The stock beyond the lead time's planned demand that meets all demand with the chance `service_level`."""
    planned = forecast.distribution.around(forecast.corrected).cumulative.between(*_lead_time(forecast, lead_days))
    demand = lead_time_demand(forecast, lead_days, lead_deviation)
    return round_up(np.maximum(demand.quantile(service_level) - planned, 0), demand.whole)


def _lead_time(forecast: Forecast, days: ArrayLike) -> tuple[Ints, Floats, Floats]:
    start = np.full(len(forecast.demand), end_of_sales(forecast.demand))
    return np.arange(len(start)), start, start + np.asarray(days, float)


def round_up(units: Floats, whole: Mask) -> Floats:
    return np.where(whole, np.ceil(units - ROUNDING) + 0.0, units)
