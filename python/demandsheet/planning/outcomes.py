"""The Outcomes sheet: the plan's items as stock records, judged by the past ones."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats
from demandsheet.core.cumulative import CumulativeDemand, end_of_sales
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.inventory.projection import Position
from demandsheet.planning.learned import learn_backorders
from demandsheet.planning.positions import OpenOrders
from demandsheet.risk import columns
from demandsheet.risk.features import DAYS_IN_MONTH
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.records import StockRecords, usable_history

POOR_HISTORY = Topic(
    "outcomes_unusable",
    "{problem}",
    "Backorders has no learned probability until this is mended.",
    "Outcomes",
    warning=True,
)


def learned_columns(
    outcomes: StockRecords,
    sold: Demand,
    position: Position,
    orders: OpenOrders,
    cumulative: CumulativeDemand,
    settings: Settings,
    findings: Findings,
) -> pd.DataFrame:
    """The Backorders sheet's learned columns, for the rows that have an On hand. A poor history stops no plan."""
    counted, options = np.flatnonzero(~np.isnan(position.on_hand)), RiskOptions()
    if not len(counted):
        return pd.DataFrame()
    try:
        history = usable_history(outcomes, findings)
        items = _as_records(sold, position, orders, cumulative, history).take(counted)
        table = learn_backorders(history, items, settings, options, findings).table
    except InputError as fault:
        findings.note(POOR_HISTORY, cell=fault.place.cell, problem=fault.problem)
        return pd.DataFrame()
    learned = {
        "Learned probability": table["probability"].round(4),
        "Learned flag": np.where(table["flag"], "Yes", "No"),
        "Learned reason": table["reason"],
    }
    return pd.DataFrame(learned).set_axis(counted)


def _as_records(
    sold: Demand, position: Position, orders: OpenOrders, cumulative: CumulativeDemand, history: StockRecords
) -> StockRecords:
    rows, past = np.arange(len(sold)), CumulativeDemand.sold(sold)
    today = np.full(len(sold), end_of_sales(sold))

    def units(span: columns.DemandSpan) -> Floats:
        days = span.months * DAYS_IN_MONTH
        if span.kind == columns.FORECAST:
            return cumulative.between(rows, position.start, position.start + days)
        return past.between(rows, today - days, today + 1)

    inputs = {
        columns.ON_HAND: position.on_hand,
        columns.LEAD_TIME: position.lead_days,
        columns.LEAD_DEVIATION: position.lead_deviation,
        columns.ON_ORDER: orders.on_order,
        columns.PAST_DUE: orders.overdue,
        **{name: units(span) for name, span in history.spans.items()},
    }
    unknown = np.full(len(sold), np.nan)
    return StockRecords(sold.index, pd.DataFrame(inputs), history.spans, unknown, unknown, Place("", "Items"))
