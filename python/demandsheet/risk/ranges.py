"""Ranged inputs: stock, lead time, sales and forecast as a few named levels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats
from demandsheet.core.wording import amount
from demandsheet.risk.columns import LEAD_TIME, ON_HAND, SALES
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.records import StockRecords

MISSING = "missing"
INVENTORY_LEVELS = ("negative", "zero", "low", "medium", "high")
LEAD_TIME_LEVELS = ("fast", "moderate", "slow", "very slow")
DEMAND_LEVELS = ("very low", "low", "moderate", "high", "very high")
LEAD_TIME_EDGES = (10.0, 40.0, 120.0)


@dataclass(frozen=True)
class Ranges:
    """For each ranged column, its levels' names and the highest value of each level but the last."""

    levels: dict[str, tuple[str, ...]]
    edges: dict[str, Floats]

    @classmethod
    def of(cls, history: StockRecords, options: RiskOptions) -> Self:
        free = _free_stock(history)
        upper = options.inventory_edges or _quantiles(free[free > 0], 3)
        levels: dict[str, tuple[str, ...]] = {ON_HAND: INVENTORY_LEVELS}
        edges = {ON_HAND: np.array([-1e-9, 0, *upper])}
        if LEAD_TIME in history.inputs:
            levels[LEAD_TIME], edges[LEAD_TIME] = LEAD_TIME_LEVELS, np.array(options.lead_time_edges or LEAD_TIME_EDGES)
        for name, span in history.spans.items():
            monthly = options.sales_edges if span.kind == SALES else options.forecast_edges
            levels[name] = DEMAND_LEVELS
            edges[name] = np.array(monthly) * span.months if monthly else _fifths(history.inputs[name].to_numpy())
        return cls(levels, edges)

    def apply(self, records: StockRecords) -> pd.DataFrame:
        """A column of ordered categories for each ranged input. Missing is the lowest level."""
        columns = {}
        for name, edges in self.edges.items():
            values = _free_stock(records) if name == ON_HAND else records.inputs[name].to_numpy()
            codes = np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)
            columns[name] = pd.Categorical.from_codes(codes, [MISSING, *self.levels[name]], ordered=True)
        return pd.DataFrame(columns)

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for name, edges in self.edges.items():
            spans = [*(f"up to {amount(edge)}" for edge in edges), f"over {amount(edges[-1])}"]
            if name == ON_HAND:
                spans[:2] = "below 0", "0"
            label = "On hand less safety stock" if name == ON_HAND else name
            rows += [(label, level, span) for level, span in zip(self.levels[name], spans, strict=True)]
        return pd.DataFrame(rows, columns=["Input", "Level", "Values"])


def _free_stock(records: StockRecords) -> Floats:
    return records.inputs[ON_HAND].to_numpy() - np.nan_to_num(records.safety_stock)


def _quantiles(values: Floats, parts: int) -> Floats:
    if not len(values):
        return np.zeros(parts - 1)
    return np.quantile(values, np.arange(1, parts) / parts, method="lower")


def _fifths(values: Floats) -> Floats:
    """Where the lowest value, usually 0, fills more than two fifths, it is one level and the rest are quartered."""
    known = values[~np.isnan(values)]
    edges = _quantiles(known, 5)
    if edges[0] < edges[1]:
        return edges
    return np.append(edges[0], _quantiles(known[known > edges[0]], 4).clip(min=edges[0]))
