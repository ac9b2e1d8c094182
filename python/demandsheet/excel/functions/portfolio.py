"""Worksheet functions that place and classify items."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.keys import CATEGORY, code_key
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.evaluation.classes import demand_classes
from demandsheet.excel.arguments import (
    ERROR_SHOWN,
    NOT_AVAILABLE,
    UNDEFINED,
    SalesRange,
    Spill,
    as_cells,
    is_given,
    is_line,
    numbers,
)
from demandsheet.excel.functions.declaration import BLANK, Missing, Period, Sales
from demandsheet.io.grid import CellError, Grid
from demandsheet.portfolio import matrix, place_items

Categories = Annotated[Grid, "Each item's category, so that it is set against the best seller there."]
CompetitorSales = Annotated[Grid, "The leading competitor's yearly sales of each item, in place of the best seller's."]
NEW_ITEM = "an item sold nothing in the earlier span"


def DS_RMS(
    sales: Annotated[Grid, "A block of histories, or one row or column of yearly totals, one per item."],
    categories: Categories = BLANK,
    competitor_sales: CompetitorSales = BLANK,
    period: Period = BLANK,
) -> Spill:
    """Relative market share: an item's sales in the last year over the best seller's."""
    if not is_line(sales):
        return _placed(SalesRange(sales, period=period), "RMS", categories, competitor_sales)
    findings = Findings()
    totals = numbers(sales, findings)
    names = [code_key(name) for name in _matched(categories, categories.texts(), totals).ravel()]
    rivals = _matched(competitor_sales, numbers(competitor_sales, findings), totals)
    shares = matrix.relative_market_share(totals.ravel(), names, rivals.ravel())
    return Spill(as_cells(shares.reshape(totals.shape), NOT_AVAILABLE).tolist(), findings)


def DS_MGR(
    sales: Annotated[Grid, "One history or a block of them; with last_year, this year's total of each item."],
    last_year: Annotated[Grid, "Last year's total of each item."] = BLANK,
    period: Period = BLANK,
) -> Spill:
    """Market growth rate: (this year - last year) / last year. #DIV/0! without sales last year."""
    if not _is_passed(last_year):
        return _placed(SalesRange(sales, period=period), "MGR", BLANK, BLANK)
    findings = Findings()
    totals = numbers(sales, findings)
    growth = matrix.market_growth_rate(totals, _matched(last_year, numbers(last_year, findings), totals))
    if np.isnan(growth).any():
        findings.note(ERROR_SHOWN, error=UNDEFINED, cause=NEW_ITEM)
    return Spill(as_cells(growth).tolist(), findings)


def DS_BCG(
    sales: Annotated[Grid, "A block of histories; with growth, each item's relative market share."],
    growth: Annotated[Grid, "Each item's growth rate. A blank or #DIV/0! there makes the item New."] = BLANK,
    categories: Categories = BLANK,
    period: Period = BLANK,
) -> Spill:
    """The item's role: Star, Cash cow, Problem child, Dog or New. High share is from 0.5, high growth above 10%."""
    if not _is_passed(growth):
        if is_line(sales):
            problem = "A role sets items against each other. Give a block of histories, or shares and growth rates."
            raise InputError(problem, sales.place(0))
        return _placed(SalesRange(sales, period=period), "Role", categories, BLANK)
    findings = Findings()
    shares = numbers(sales, findings)
    roles = matrix.portfolio_roles(shares, _matched(growth, numbers(growth, findings), shares), Settings())
    cells = _matched(growth, np.array(growth.rows(), dtype=object), shares)
    broken = np.vectorize(lambda cell: isinstance(cell, CellError) and cell != UNDEFINED)(cells)
    return Spill(np.where(np.isnan(shares) | broken, np.array(NOT_AVAILABLE), roles).tolist(), findings)


def DS_CLASS(history: Sales, missing: Missing = BLANK, period: Period = BLANK) -> Spill:
    """Smooth, erratic, intermittent or lumpy, by how often an item sells and how much its sales vary."""
    sales = SalesRange(history, missing=missing, period=period)
    return sales.spill(demand_classes(sales.demand.history(sales.settings.missing)), ["Demand class"])


def _is_passed(argument: Grid) -> bool:
    """A reference to blank cells counts, unlike an argument that was left out."""
    return is_given(argument) or bool(argument.sheet)


def _placed(sales: SalesRange, heading: str, categories: Grid, competitor_sales: Grid) -> Spill:
    """A column of the Portfolio sheet."""
    demand = sales.demand
    if is_given(categories):
        demand = replace(
            demand, index=demand.index.with_columns({CATEGORY: sales.texts_per_item(categories, "categories")})
        )
    items = pd.DataFrame({"Competitor sales": sales.numbers_per_item(competitor_sales, "competitor_sales", 0)})
    table = place_items(demand, items, sales.settings, sales.findings).table
    values = table[heading].iloc[SeriesIndex.of(table).find(demand.index.frame(["Item"]))]
    if values.isna().any():
        sales.findings.note(ERROR_SHOWN, error=UNDEFINED, cause=NEW_ITEM)
    return sales.spill(values.to_numpy(), [heading])


def _matched(argument: Grid, values: np.ndarray, like: np.ndarray) -> np.ndarray:
    """One value for all, or as many as there are in `like`, in its shape."""
    if values.size == 1:
        return np.broadcast_to(values, like.shape)
    if values.shape != like.shape and not (is_line(argument) and values.size == max(like.shape) == like.size):
        raise InputError(f"Give one value, or one for each of the {like.size:,} items.", argument.place(0))
    return values.reshape(like.shape)
