"""The Backorders table: each item's projected shortage and order proposal, and what past outcomes say of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, group_sums, ratio
from demandsheet.core.calendar import Calendar
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import STOCK_KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import Outlook
from demandsheet.ingest.tables import Table
from demandsheet.inventory.projection import Position, project
from demandsheet.inventory.status import flags, reasons
from demandsheet.planning.columns import shown_keys
from demandsheet.planning.positions import no_lower_than_empty, read_orders, read_position
from demandsheet.risk.records import StockRecords

NO_STOCK = Topic(
    "no_stock", "No item has an On hand.", "Give On hand and Lead time days to see what runs out.", "Items"
)
BLANK = Topic(
    "stock_figure_blank", "{heading} is blank for {rows}.", "Their chance of running out is left blank.", "Items"
)
BEYOND_HORIZON = Topic(
    "lead_time_beyond_horizon",
    "The lead time of {rows} ends after the horizon.",
    "The plan was carried on at its mean rate. A longer Horizon would follow the seasons.",
    "Items",
)


@dataclass(frozen=True)
class Backorders:
    """One row per stock position: an item in a branch, with its channels added up."""

    table: pd.DataFrame  # NaN or NaT where a figure is unknown
    stock: Floats  # position × step: the projected stock as each period ends
    position_of_row: Ints  # for each row of the plan

    def of_rows(self, rows: Ints) -> "Backorders":
        """The positions of these rows of the plan."""
        kept, position_of_row = np.unique(self.position_of_row[rows], return_inverse=True)
        return Backorders(self.table.iloc[kept].reset_index(drop=True), self.stock[kept], position_of_row)


def project_backorders(
    outlook: Outlook,
    plan: Floats,
    orders: Table | None,
    outcomes: StockRecords | None,
    settings: Settings,
    findings: Findings,
) -> Backorders:
    """`plan` is row × step, overrides included."""
    index, position_of_row = outlook.sold.index.grouped(*STOCK_KEYS)
    demand, items, calendar = outlook.sold, outlook.items, outlook.forecast.calendar
    if len(index) < len(demand):
        demand, items = demand.total(index, position_of_row), _by_position(items, plan, position_of_row)
    distribution = outlook.forecast.total(index, position_of_row).around(group_sums(plan, position_of_row, len(index)))
    position = read_position(demand, items, settings, findings)
    open_orders = read_orders(orders, demand, position, settings, findings)
    position = no_lower_than_empty(position, open_orders.receipts)
    cumulative = distribution.cumulative
    projection = project(position, open_orders.receipts, distribution, settings.excess_days)
    _note_assumptions(index, position, cumulative.edges[-1], findings)

    price, cost = items["Price"].to_numpy(float), items["Cost"].to_numpy(float)
    table = pd.DataFrame(
        {
            **{key: index[key] for key in shown_keys(index)},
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
    if outcomes is not None:
        from demandsheet.planning.outcomes import learned_columns  # scikit-learn is slow to load

        table.update(learned_columns(outcomes, demand, position, open_orders, cumulative, settings, findings))
    return Backorders(table, projection.stock, position_of_row)


def _by_position(items: pd.DataFrame, plan: Floats, position_of_row: Ints) -> pd.DataFrame:
    """One stock serves all channels, so it goes by the most demanding of them, and is valued at their planned mix."""
    by_position = items.groupby(position_of_row)
    figures = by_position.first().assign(
        **by_position[["Lead time days", "Lead time deviation", "Service level"]].max()
    )
    for heading in "Price", "Cost":
        weights = np.where(items[heading].isna(), 0, plan.sum(axis=1) + 1e-9)
        figures[heading] = ratio(
            *(np.bincount(position_of_row, each) for each in (weights * items[heading].fillna(0), weights))
        )
    return figures


def _dates(days: Floats, calendar: Calendar) -> np.ndarray:
    return (calendar.start + np.floor(days + 1e-6).astype("m8[D]")).astype("M8[s]")


def _note_assumptions(index: SeriesIndex, position: Position, horizon_days: float, findings: Findings) -> None:
    counted = ~np.isnan(position.on_hand)
    if not counted.any():
        findings.note(NO_STOCK)
        return
    findings.note(BLANK, index.take(~counted), heading="On hand")
    findings.note(BLANK, index.take(counted & np.isnan(position.lead_days)), heading="Lead time days")
    findings.note(BEYOND_HORIZON, index.take(position.start + position.lead_days > horizon_days))
