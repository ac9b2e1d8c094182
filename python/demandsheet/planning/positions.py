"""From the Items and Orders tables to each item's stock position and open orders."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, whole_units
from demandsheet.core.cumulative import CumulativeDemand, day_number, end_of_sales
from demandsheet.core.demand import Demand, row_key
from demandsheet.core.findings import Findings, some
from demandsheet.core.keys import code_key
from demandsheet.core.settings import Settings
from demandsheet.ingest.tables import Table
from demandsheet.inventory.projection import Position
from demandsheet.inventory.supply import Receipts

LONGEST_LEAD_DAYS = 3650
RECENT_DAYS = 92  # sales that ended longer ago are an old export
DAYS_AHEAD = 31  # a count may be dated at the coming month's end


@dataclass(frozen=True)
class OpenOrders:
    receipts: Receipts
    on_order: Floats  # units per item
    overdue: Floats  # those of them that are late or have no date


def last_day_sold(sold: Demand) -> np.datetime64:
    """The day at whose end an undated count is taken to have been made."""
    return sold.calendar.following(1).start + np.timedelta64(int(end_of_sales(sold)) - 1, "D")


def read_position(sold: Demand, items: pd.DataFrame, settings: Settings, findings: Findings) -> Position:
    def within(heading: str, lowest: float, highest: float, default: float) -> Floats:
        values = items[heading].to_numpy(float)
        if (odd := (values < lowest) | (values > highest)).any():
            wanted = f"from {lowest:g} to {highest:g}" if np.isfinite(highest) else f"at least {lowest:g}"
            finding = f"{heading} is not {wanted} for {sold.named(odd)}."
            findings.add(finding, "Read as blank.", sheet="Items", warning=True)
        return np.where(odd | np.isnan(values), default, values)

    today = end_of_sales(sold)
    counted = _counting_day(sold, items, settings, findings)
    on_hand, sold_since = items["On hand"].to_numpy(float), np.zeros(len(sold))
    if (earlier := (counted + 1 < today) & ~np.isnan(on_hand)).any():
        rows = np.flatnonzero(earlier)
        sold_since[rows] = _sold_since(sold.take(rows), counted[rows] + 1)
        findings.add(
            f"The stock of {sold.named(earlier)} was counted before the sales end on {sold.last_day}.",
            "Later sales were taken off it, evenly within each period. Later deliveries count only if on Orders.",
            sheet="Items",
            warning=True,
        )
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
    if (ahead := counted > latest).any():
        finding = f"Counted on lies in the future for {sold.named(ahead)}."
        findings.add(finding, "Read as blank.", sheet="Items", warning=True)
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

    def point_out(lines: Mask, column: str, finding: str, action: str) -> None:
        if lines.any():
            cells = (orders.place(int(line), column).cell for line in np.flatnonzero(lines))
            where = some(cells, int(lines.sum()))
            findings.add(f"{finding} ({where}).", action, sheet="Orders", warning=True)

    rows = _rows_ordered(frame, sold)
    units = frame["Quantity"].to_numpy(float)
    due = day_number(frame["Due"].to_numpy(), sold.calendar.following(1))
    usable = (rows >= 0) & (units > 0)
    # A count on a day that the sales cover was made at that day's end, after its deliveries as after its sales.
    late = usable & ~(due >= (position.counted + (position.counted < end_of_sales(sold)))[rows])
    point_out(rows < 0, "Item", "Orders name an item, or a branch of it, that is not planned", "Set aside.")
    point_out((rows >= 0) & ~(units >= 0), "Quantity", "Orders have a blank or negative Quantity", "Set aside.")
    expected = "Expected no sooner than a new order. Give the new date, or delete what has arrived."
    point_out(late & ~np.isnan(due), "Due", "Orders are overdue: due before the stock was counted", expected)
    point_out(late & np.isnan(due), "Due", "Orders have no Due date", expected)

    # With sales that ended long ago, today's date says nothing about the orders unless it was given.
    today = float(day_number(np.datetime64(settings.today), sold.calendar.following(1)))
    if settings.as_of or today < end_of_sales(sold) + RECENT_DAYS:
        passed = f"Orders were due after the count but before {settings.today}"
        point_out(usable & ~late & (due < today), "Due", passed, "Taken as arrived. If overdue, give the new date.")

    days = np.where(late, (position.start + position.lead_days)[rows], due)
    dated = usable & ~np.isnan(days)
    return OpenOrders(
        Receipts(rows[dated], days[dated], units[dated]),
        on_order=np.bincount(rows[usable], units[usable], len(sold)).astype(float),
        overdue=np.bincount(rows[late], units[late], len(sold)).astype(float),
    )


def _sold_since(sold: Demand, day: Floats) -> Floats:
    rows = np.arange(len(sold))
    units = CumulativeDemand.sold(sold).between(rows, day, np.full(len(rows), end_of_sales(sold) + 1))
    return np.where(whole_units(sold.quantity), np.rint(units), units)


def _rows_ordered(orders: pd.DataFrame, demand: Demand) -> Ints:
    """The row that each order is for, or -1. The branch may be left out where it tells nothing apart."""
    by_key = {key: row for row, key in enumerate(demand.keys)}
    codes = pd.Series([code_key(item) for item in demand.items])
    by_code = {code: row for row, code in codes.drop_duplicates(keep=False).items()}
    has_branches = demand.has_branches
    rows = [
        by_key.get(row_key(item, branch), -1) if branch and has_branches else by_code.get(code_key(item), -1)
        for item, branch in zip(orders["Item"].tolist(), orders["Branch"].tolist(), strict=True)
    ]
    return np.array(rows, dtype=np.int64)
