"""Worksheet functions for stock levels."""

from typing import Annotated

import numpy as np

from demandsheet.excel.arguments import ERROR_SHOWN, NOT_AVAILABLE, SalesRange, Spill
from demandsheet.excel.functions.declaration import BLANK, Missing, Model, Period, Sales
from demandsheet.io.grid import Grid

LeadDays = Annotated[Grid, "The lead time in days: one for all items, or one per item."]
LeadDeviation = Annotated[Grid, "The lead time's standard deviation in days. Default 0."]


def DS_SAFETY_STOCK(
    history: Sales,
    lead_days: LeadDays,
    service_level: Annotated[Grid, "The wanted chance of not running out: one, or one per item. Default 95%."] = BLANK,
    lead_deviation: LeadDeviation = BLANK,
    model: Model = BLANK,
    missing: Missing = BLANK,
    period: Period = BLANK,
) -> Spill:
    """The stock to hold beyond the lead time's planned demand, from the forecast's past errors."""
    from demandsheet.inventory.levels import safety_stock

    sales = SalesRange(history, model=model, missing=missing, period=period)
    days = sales.numbers_per_item(lead_days, "lead_days", 0)
    deviation = sales.numbers_per_item(lead_deviation, "lead_deviation", 0, blank=0)
    levels = sales.setting_per_item(service_level, "service_level")
    return _spilled(sales, safety_stock(sales.forecast, days, levels, deviation), "Safety stock")


def DS_BACKORDER(
    history: Sales,
    on_hand: Annotated[Grid, "The stock when the history ends, one per item. Negative is demand already owed."],
    lead_days: LeadDays,
    lead_deviation: LeadDeviation = BLANK,
    model: Model = BLANK,
    missing: Missing = BLANK,
    period: Period = BLANK,
) -> Spill:
    """The chance of running out before an order placed now would arrive.

    Open orders and their dates are counted only in the planning workbook.
    """
    from demandsheet.inventory.levels import lead_time_demand

    sales = SalesRange(history, model=model, missing=missing, period=period)
    stock = sales.numbers_per_item(on_hand, "on_hand")
    days = sales.numbers_per_item(lead_days, "lead_days", 0)
    deviation = sales.numbers_per_item(lead_deviation, "lead_deviation", 0, blank=0)
    return _spilled(sales, lead_time_demand(sales.forecast, days, deviation).exceeds(stock), "Probability")


def _spilled(sales: SalesRange, values: np.ndarray, heading: str) -> Spill:
    if np.isnan(values).any():
        sales.findings.note(ERROR_SHOWN, error=NOT_AVAILABLE, cause="an item's stock or lead time is not known")
    return sales.spill(values, [heading], NOT_AVAILABLE)
