"""From the Items and Orders tables to each item's stock position and open orders."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, whole_units
from demandsheet.core.cumulative import CumulativeDemand, day_number, end_of_sales
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.ingest.tables import Table
from demandsheet.inventory.projection import Position
from demandsheet.inventory.supply import Receipts

LONGEST_LEAD_DAYS = 3650
RECENT_DAYS = 92  # sales that ended longer ago are an old export
DAYS_AHEAD = 31  # a count may be dated at the coming month's end


def _of_orders(code: str, finding: str, action: str) -> Topic:
    return Topic(code, f"Orders {finding} ({{cells:some}}).", action, "Orders", warning=True)


_EXPECTED = "Expected no sooner than a new order. Give the new date, or delete what has arrived."
UNPLANNED = _of_orders("orders_unplanned", "name an item, or a branch of it, that is not planned", "Set aside.")
NO_QUANTITY = _of_orders("orders_without_quantity", "have a blank or negative Quantity", "Set aside.")
OVERDUE = _of_orders("orders_overdue", "are overdue: due before the stock was counted", _EXPECTED)
UNDATED = _of_orders("orders_undated", "have no Due date", _EXPECTED)
PASSED = _of_orders(
    "orders_passed", "were due after the count but before {today}", "Taken as arrived. If overdue, give the new date."
)
OUT_OF_RANGE = Topic(
    "stock_figure_odd", "{heading} is not {wanted} for {rows}.", "Read as blank.", "Items", warning=True
)
FUTURE_COUNT = Topic(
    "future_count", "Counted on lies in the future for {rows}.", "Read as blank.", "Items", warning=True
)
OLD_COUNT = Topic(
    "old_count",
    "The stock of {rows} was counted before the sales end on {day}.",
    "Later sales were taken off it, evenly within each period, down to 0. Later deliveries count only if on Orders.",
    "Items",
    warning=True,
)


@dataclass(frozen=True)
class OpenOrders:
    receipts: Receipts
    on_order: Floats  # units per item
    overdue: Floats  # those of them that are late or have no date


def last_day_sold(sold: Demand) -> np.datetime64:
    """The day at whose end an undated count is taken to have been made."""
    return sold.calendar.following(1).start + np.timedelta64(int(end_of_sales(sold)) - 1, "D")


def read_position(sold: Demand, items: pd.DataFrame, settings: Settings, findings: Findings) -> Position:
    """Each row's stock in units, less what was sold since its count, and its terms of supply, with times in days."""

    def within(heading: str, lowest: float, highest: float, default: float) -> Floats:
        values = items[heading].to_numpy(float)
        odd = (values < lowest) | (values > highest)
        wanted = f"from {lowest:g} to {highest:g}" if np.isfinite(highest) else f"at least {lowest:g}"
        findings.note(OUT_OF_RANGE, sold.index.take(odd), heading=heading, wanted=wanted)
        return np.where(odd | np.isnan(values), default, values)

    today = end_of_sales(sold)
    counted = _counting_day(sold, items, settings, findings)
    on_hand, sold_since = items["On hand"].to_numpy(float), np.zeros(len(sold))
    if (earlier := (counted + 1 < today) & ~np.isnan(on_hand)).any():
        rows = np.flatnonzero(earlier)
        sold_since[rows] = _sold_since(sold.take(rows), counted[rows] + 1)
        findings.note(OLD_COUNT, sold.index.take(earlier), day=sold.last_day)
    return Position(
        on_hand=on_hand - sold_since,
        counted=counted,
        sold_since=sold_since,
        start=np.maximum(counted, today),
        lead_days=within("Lead time days", 0, LONGEST_LEAD_DAYS, np.nan),
        lead_deviation=within("Lead time deviation", 0, LONGEST_LEAD_DAYS, 0),
        service_level=within("Service level", 0.01, 0.9999, settings.service_level),
        minimum_order=within("Minimum order", 0, np.inf, 0),
        pack_size=within("Pack size", 0, np.inf, 0),
    )


def _counting_day(sold: Demand, items: pd.DataFrame, settings: Settings, findings: Findings) -> Floats:
    """A mistyped year must not move the projection past every shortage."""
    calendar, end = sold.calendar.following(1), end_of_sales(sold)
    counted = day_number(items["Counted on"].to_numpy(), calendar)
    latest = max(float(day_number(np.datetime64(settings.today), calendar)), end) + DAYS_AHEAD
    findings.note(FUTURE_COUNT, sold.index.take(ahead := counted > latest))
    return np.where(np.isnan(counted) | ahead, end, counted)


def read_orders(
    orders: Table | None, sold: Demand, position: Position, settings: Settings, findings: Findings
) -> OpenOrders:
    """An order that is overdue or has no date is expected no sooner than a new one: it hides no shortage, and it is
    not ordered twice."""
    if orders is None or orders.frame.empty:
        nothing = np.zeros(len(sold))
        return OpenOrders(Receipts(np.empty(0, np.int64), np.empty(0), np.empty(0)), nothing, nothing)
    frame = orders.frame

    def note(topic: Topic, lines: Mask, column: str) -> None:
        if cells := orders.addresses(lines, column):
            findings.note(topic, cells=cells, today=settings.today)

    rows = _rows_ordered(frame, sold.index)
    units = frame["Quantity"].to_numpy(float)
    due = day_number(frame["Due"].to_numpy(), sold.calendar.following(1))
    usable = (rows >= 0) & (units > 0)
    # A count on a day that the sales cover was made at that day's end, after its deliveries as after its sales.
    late = usable & ~(due >= (position.counted + (position.counted < end_of_sales(sold)))[rows])
    note(UNPLANNED, rows < 0, "Item")
    note(NO_QUANTITY, (rows >= 0) & ~(units >= 0), "Quantity")
    note(OVERDUE, late & ~np.isnan(due), "Due")
    note(UNDATED, late & np.isnan(due), "Due")

    # With sales that ended long ago, today's date says nothing about the orders unless it was given.
    today = float(day_number(np.datetime64(settings.today), sold.calendar.following(1)))
    if settings.as_of or today < end_of_sales(sold) + RECENT_DAYS:
        note(PASSED, usable & ~late & (due < today), "Due")

    days = np.where(late, (position.start + position.lead_days)[rows], due)
    dated = usable & ~np.isnan(days)
    return OpenOrders(
        Receipts(rows[dated], days[dated], units[dated]),
        on_order=np.bincount(rows[usable], units[usable], len(sold)).astype(float),
        overdue=np.bincount(rows[late], units[late], len(sold)).astype(float),
    )


def no_lower_than_empty(position: Position, receipts: Receipts) -> Position:
    """What was sold was there to sell: sales beyond an old count show unlisted deliveries, not demand owed."""
    arrived = np.bincount(
        receipts.rows, receipts.units * (receipts.days < position.start[receipts.rows]), len(position.start)
    )
    lowest = np.minimum(position.on_hand + position.sold_since, -arrived)
    return replace(
        position,
        on_hand=np.maximum(position.on_hand, lowest) + 0.0,
        unexplained=np.maximum(lowest - position.on_hand, 0),
    )


def _sold_since(sold: Demand, day: Floats) -> Floats:
    rows = np.arange(len(sold))
    units = CumulativeDemand.sold(sold).between(rows, day, np.full(len(rows), end_of_sales(sold) + 1))
    return np.where(whole_units(sold.quantity), np.rint(units), units)


def _rows_ordered(orders: pd.DataFrame, index: SeriesIndex) -> Ints:
    """The row that each order is for, or -1. A key may be left out where it tells nothing apart."""
    scopes = index.match(orders[list(index.keys)])
    return np.where((scopes.sizes == 1) & (orders["Item"] != ""), scopes.group, -1)
