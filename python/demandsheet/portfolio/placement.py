"""The Portfolio sheet: every item's rank, class and role, with its branches added up."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import CATEGORY
from demandsheet.core.settings import Settings
from demandsheet.portfolio import matrix
from demandsheet.portfolio.concentration import measure_concentration
from demandsheet.portfolio.years import Span, choose_years

BASIS = Topic("portfolio_basis", "{basis}", "Used for the ranks and roles.", "Portfolio")
UNPRICED = Topic(
    "portfolio_unpriced",
    "The portfolio is to be by revenue, but these items have no Price: {rows}.",
    "Ranked by units. Give every item a Price.",
    "Items",
    warning=True,
)


@dataclass(frozen=True)
class Portfolio:
    """The tables of the sheets Portfolio, Concentration and Recurring."""

    table: pd.DataFrame  # one row per item, best seller first
    top_shares: pd.DataFrame
    recurring: pd.DataFrame
    basis: str  # which periods were compared, in words
    roles: Texts  # row for row with the demand

    @property
    def guide(self) -> list[matrix.Guide]:
        """The model and treatment that each row's role calls for."""
        return [matrix.GUIDES[role] for role in self.roles]


def place_items(demand: Demand, items: pd.DataFrame, settings: Settings, findings: Findings) -> Portfolio:
    """`items` is row for row with `demand`; its Price and Competitor sales are used where it has them."""
    by_code = np.argsort(demand.index.numbers("Item"), kind="stable")  # so that row order settles no tie
    index, item_of_row = demand.index.take(by_code).grouped("Item")[0], demand.index.numbers("Item")
    codes, categories = index["Item"], index[CATEGORY]
    years = choose_years(demand.calendar, settings.fiscal_start)
    prices = _prices(demand, items, settings, findings)
    basis = f"Sales are in {'units' if prices is None else 'revenue'}. {years.basis}"
    findings.note(BASIS, basis=basis)

    def sold_in(span: Span) -> Floats:
        units = span.total(demand.quantity, demand.calendar)
        return np.bincount(item_of_row, units if prices is None else units * prices).astype(np.float64)

    sales, later, earlier = sold_in(years.current), sold_in(years.later), sold_in(years.earlier)
    share = matrix.relative_market_share(sales, index.folded(CATEGORY), _competitor_sales(items, item_of_row))
    growth = matrix.market_growth_rate(later, earlier)
    roles = matrix.portfolio_roles(share, growth, settings)
    bands = np.where((later > 0) | (earlier > 0), matrix.growth_bands(growth, settings), "no sales in either span")
    order = np.argsort(-sales, kind="stable")
    guides = {role: str(guide) for role, guide in matrix.GUIDES.items()}
    table = {
        "Item": codes[order],
        "Sales": sales[order],
        "Rank": np.searchsorted(-sales[order], -sales[order]) + 1,
        "Cumulative share": matrix.cumulative_shares(sales[order]),
        "ABC": matrix.abc_classes(sales[order], settings),
        "RMS": share[order],
        "MGR": growth[order],
        "Role": roles[order],
        "Guide model": [guides[role] for role in roles[order]],
        "Growth": bands[order],
        "Category": categories[order],
    }
    by_year = np.column_stack([sold_in(year) for year in years.reported])
    top_shares, recurring = measure_concentration(codes, by_year, [str(year) for year in years.reported])
    return Portfolio(pd.DataFrame(table), top_shares, recurring, basis, roles[item_of_row])


def _competitor_sales(items: pd.DataFrame, item_of_row: Ints) -> Floats | None:
    """The figure is for the item in all branches, so it is not added up over them."""
    if "Competitor sales" not in items:
        return None
    return items["Competitor sales"].groupby(item_of_row).max().to_numpy(dtype=np.float64)


def _prices(demand: Demand, items: pd.DataFrame, settings: Settings, findings: Findings) -> Floats | None:
    """Each row's price where the portfolio is by revenue. Units and money never share a ranking."""
    if settings.portfolio_by != "revenue":
        return None
    prices = items["Price"].to_numpy(dtype=np.float64) if "Price" in items else np.full(len(demand), np.nan)
    unpriced = np.isnan(prices) & demand.quantity.any(axis=1)
    if unpriced.any():
        findings.note(UNPRICED, demand.index.take(unpriced).grouped("Item")[0])
        return None
    return np.nan_to_num(prices)
