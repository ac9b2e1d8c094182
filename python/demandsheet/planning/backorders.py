"""The Backorders table: each item's projected shortage and order proposal, and what past outcomes say of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Floats
from demandsheet.data.findings import Findings
from demandsheet.data.grid import Grid
from demandsheet.data.settings import Settings
from demandsheet.data.tables import Table
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.pace import Pace, day_number
from demandsheet.inventory.projection import Position, project
from demandsheet.inventory.uncertainty import Uncertainty
from demandsheet.inventory.verdicts import flags, reasons
from demandsheet.planning.positions import read_orders, read_position


@dataclass(frozen=True)
class Backorders:
    table: pd.DataFrame  # row for row with the forecast; NaN or NaT where a figure is unknown
    stock: Floats  # item × step: the projected stock as each period ends


def project_backorders(
    forecast: Forecast,
    plan: Floats,
    items: pd.DataFrame,
    orders: Table | None,
    outcomes: Grid | None,
    settings: Settings,
    findings: Findings,
    sold: Demand | None = None,
) -> Backorders:
    """`plan` is item × step, overrides included. `sold` is the demand as sold, where events have changed it since."""
    demand, calendar = forecast.demand if sold is None else sold, forecast.calendar
    position = read_position(demand, items, settings, findings)
    open_orders = read_orders(orders, demand, position, settings, findings)
    starts, ends = (day_number(items[heading].to_numpy(), calendar) for heading in ("Start", "End"))
    pace = Pace.planned(plan, calendar, starts, ends)
    projection = project(position, open_orders.receipts, pace, Uncertainty(forecast), settings.excess_days)
    _note_assumptions(demand, position, pace, findings)

    price, cost = items["Price"].to_numpy(float), items["Cost"].to_numpy(float)
    table = pd.DataFrame(
        {
            "Item": demand.items,
            "Branch": demand.branches,
            "Flag": flags(position, projection),
            "Probability": projection.chance.round(4),
            "Runs out": _dates(projection.runs_out, calendar),
            "Units short": projection.units_short.round(2),
            "Safety stock": projection.safety_stock.round(2),
            "Order quantity": projection.order_quantity.round(4),
            "Order by": _dates(projection.order_by, calendar),
            "Reason": "",
            "On hand": position.on_hand.round(4),
            "On order": open_orders.on_order,
            "Reorder point": projection.reorder_point.round(2),
            "Money at stake": (projection.units_short * np.where(np.isnan(price), cost, price)).round(2),
            "Excess units": projection.excess.round(2),
            "Excess value": (projection.excess * np.where(np.isnan(cost), price, cost)).round(2),
            "Learned probability": np.nan,
            "Learned flag": "",
            "Learned reason": "",
        }
    )
    table["Reason"] = reasons(table, position, projection, open_orders.overdue)
    if outcomes is not None and outcomes.trimmed().height > 1:
        from demandsheet.planning.outcomes import learned_columns  # scikit-learn is slow to load

        table.update(learned_columns(outcomes, demand, position, open_orders, pace, settings, findings))
    return Backorders(table, projection.stock)


def _dates(days: Floats, calendar: Calendar) -> np.ndarray:
    return (calendar.start + np.floor(days + 1e-6).astype("m8[D]")).astype("M8[s]")


def _note_assumptions(demand: Demand, position: Position, pace: Pace, findings: Findings) -> None:
    counted = ~np.isnan(position.on_hand)
    if not counted.any():
        findings.add("No item has an On hand.", "Give On hand and Lead time days to see what runs out.", sheet="Items")
        return
    for heading, blank in (("On hand", ~counted), ("Lead time days", counted & np.isnan(position.lead_days))):
        if blank.any():
            finding = f"{heading} is blank for {demand.named(blank)}."
            findings.add(finding, "Their chance of running out is left blank.", sheet="Items")
    if (beyond := position.start + position.lead_days > pace.edges[-1]).any():
        findings.add(
            f"The lead time of {demand.named(beyond)} ends after the horizon.",
            "The plan was carried on at its mean rate. A longer Horizon would follow the seasons.",
            sheet="Items",
        )
