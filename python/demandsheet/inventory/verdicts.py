"""Each item's flag, and the reason for it in plain words."""

import numpy as np
import pandas as pd

from demandsheet.data.demand import Floats, Texts
from demandsheet.data.wording import amount
from demandsheet.inventory.flags import Flag
from demandsheet.inventory.projection import Position, Projection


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
    columns = (
        table["Flag"].to_numpy(),
        position.on_hand,
        position.lead_days,
        projection.planned,
        projection.arriving,
        projection.chance,
        projection.excess,
        projection.order_quantity,
        overdue,
        projection.order_is_due,
        table["Runs out"].to_numpy("M8[D]"),
        table["Order by"].to_numpy("M8[D]"),
    )
    return [_reason(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def _reason(
    flag: str,
    on_hand: float,
    lead_days: float,
    planned: float,
    arriving: float,
    chance: float,
    excess: float,
    order: float,
    overdue: float,
    order_is_due: bool,
    runs_out: object,
    order_by: object,
) -> str:
    stock = f"{amount(-on_hand)} already owed" if on_hand < 0 else f"{amount(on_hand)} on hand"
    if arriving > 0:
        stock += f" and {amount(arriving)} arriving"
    if flag == Flag.NO_STOCK_DATA:
        sentences = ["Items gives no On hand, so the risk is unknown."]
    elif lead_days != lead_days:
        sentences = [f"{stock}, but Items gives no Lead time days, so no order is proposed."]
    else:
        sentences = [f"{stock}, against a plan of {amount(planned)} over the {amount(lead_days)}-day lead time."]
    if flag == Flag.AT_RISK:
        sentences.append(f"Demand varies enough for a {chance:.0%} chance of running out.")
    if runs_out and on_hand >= 0 and flag in (Flag.SHORT, Flag.NO_LEAD_TIME):
        sentences.append(f"Runs out on {runs_out}.")
    if flag == Flag.EXCESS:
        sentences.append(f"{amount(excess)} more than needed.")
    if overdue > 0:
        sentences.append(f"{amount(overdue)} on order overdue or undated: chase it.")
    elif flag in (Flag.SHORT, Flag.AT_RISK) and order >= 0 and not order_is_due:
        sentences.append("Enough is on order, but it comes late: bring it forward.")
    if order > 0:
        sentences.append(f"Order {amount(order)} by {order_by}.")
    return " ".join(sentences)
