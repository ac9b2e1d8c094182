"""Each item's flag, and the reason for it in plain words."""

from collections.abc import Iterator
from enum import StrEnum
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Texts
from demandsheet.core.wording import amount
from demandsheet.inventory.projection import Position, Projection


class Flag(StrEnum):
    SHORT = "Short"  # more likely than not to run out before a new order could arrive
    AT_RISK = "At risk"  # likelier to than the service level allows
    ORDER = "Order"  # safe, if an order is placed before the next plan
    OK = "OK"
    EXCESS = "Excess"
    NO_STOCK_DATA = "No stock data"
    NO_LEAD_TIME = "No lead time"


def flags(position: Position, projection: Projection) -> Texts:
    """The first that applies."""
    applies = {
        Flag.NO_STOCK_DATA: np.isnan(position.on_hand),
        Flag.SHORT: projection.chance >= 0.5,
        Flag.NO_LEAD_TIME: np.isnan(position.lead_days),
        Flag.AT_RISK: projection.chance > 1 - position.service_level + 1e-9,
        Flag.ORDER: projection.order_is_due,
        Flag.EXCESS: projection.excess > 0,
    }
    return np.select(list(applies.values()), [flag.value for flag in applies], Flag.OK.value).astype(object)


def reasons(table: pd.DataFrame, position: Position, projection: Projection, overdue: Floats) -> list[str]:
    """`table` holds the flags and the dates; `overdue` the units of open orders that are late or have no date."""
    facts = {
        "flag": table["Flag"].to_numpy(),
        "on_hand": position.on_hand,
        "sold_since": position.sold_since,
        "unexplained": position.unexplained,
        "lead_days": position.lead_days,
        "planned": projection.planned,
        "arriving": projection.arriving,
        "chance": projection.chance,
        "excess": projection.excess,
        "order": projection.order_quantity,
        "on_order": table["On order"].to_numpy(),
        "overdue": overdue,
        "order_is_due": projection.order_is_due,
        "runs_out": table["Runs out"].to_numpy("M8[D]").astype(object),
        "order_by": table["Order by"].to_numpy("M8[D]").astype(object),
    }
    return [" ".join(_sentences(row)) for row in pd.DataFrame(facts).itertuples()]


def _sentences(row: Any) -> Iterator[str]:
    if row.sold_since > 0:
        counted = row.on_hand + row.sold_since - row.unexplained
        yield f"{amount(counted)} counted and {amount(row.sold_since)} sold since."
    if row.unexplained > 0:
        yield "More has come in than Orders shows: count again."
    stock = f"{amount(-row.on_hand)} already owed" if row.on_hand < 0 else f"{amount(row.on_hand)} on hand"
    if row.arriving > 0:
        stock += f" and {amount(row.arriving)} arriving"
    if row.flag == Flag.NO_STOCK_DATA:
        yield "Items gives no On hand, so the risk is unknown."
    elif isnan(row.lead_days):
        yield f"{stock}, but Items gives no Lead time days, so no order is proposed."
    else:
        yield f"{stock}, against a plan of {amount(row.planned)} over the {amount(row.lead_days)}-day lead time."
    if row.flag == Flag.AT_RISK:
        yield f"Demand varies enough for a {row.chance:.0%} chance of running out."
    if row.runs_out and row.on_hand >= 0 and row.flag in (Flag.SHORT, Flag.NO_LEAD_TIME):
        yield f"Runs out on {row.runs_out}."
    if row.flag == Flag.EXCESS:
        yield f"{amount(row.excess)} more than needed."
    if row.overdue > 0:
        yield f"{amount(row.overdue)} on order overdue or undated: chase it."
    elif row.flag in (Flag.SHORT, Flag.AT_RISK) and row.on_order > 0 and not (row.order_is_due or isnan(row.order)):
        yield "Enough is on order, but it comes late: bring it forward."
    if row.order > 0:
        yield f"Order {amount(row.order)} by {row.order_by}."
