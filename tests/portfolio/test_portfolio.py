import numpy as np
import pandas as pd
import pytest

from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.portfolio import matrix, place_items
from tests.panels import demand_of, mixed_sales

# Table 4 of the tray-sales paper: the ten best sellers of 2018.
PUBLISHED_RMS = [1.00, 0.84, 0.79, 0.66, 0.64, 0.57, 0.54, 0.47, 0.45, 0.41]
PUBLISHED_MGR = [0.33, -0.12, -0.14, -0.41, 11.76, 0.08, 0.49, -0.14, 0.29, -0.38]
ROLES = ["Star", "Cash cow", "Cash cow", "Cash cow", "Star", "Cash cow", "Star", "Dog", "Problem child", "Dog"]


def placed(demand, items=None, findings=None, **settings):
    return place_items(demand, pd.DataFrame(items), Settings(**settings), findings or Findings())


def by_year(*years):
    """Monthly sales with these yearly totals per item."""
    return np.repeat(np.array(years, dtype=float).T / 12, 12, axis=1)


def test_the_published_ten_get_their_roles():
    assert matrix.portfolio_roles(PUBLISHED_RMS, PUBLISHED_MGR, Settings()).tolist() == ROLES


def test_sales_that_give_the_published_figures_are_placed_as_published():
    this_year = 12_000 * np.array(PUBLISHED_RMS)
    table = placed(demand_of(by_year(this_year / (1 + np.array(PUBLISHED_MGR)), this_year))).table
    assert table["RMS"].tolist() == pytest.approx(PUBLISHED_RMS)
    assert table["MGR"].tolist() == pytest.approx(PUBLISHED_MGR)
    assert table["Role"].tolist() == ROLES
    assert table["Rank"].tolist() == list(range(1, 11))
    assert dict(zip(table["Role"], table["Guide model"], strict=True)) == {
        "Star": "arima + zero",
        "Cash cow": "naive + zero",
        "Problem child": "naive + mean",
        "Dog": "lstm + mean",
    }


def test_the_thresholds_themselves_are_a_high_share_and_not_yet_high_growth():
    growth = matrix.market_growth_rate([1.1, 1.0, 0.9, 0.89, 1.11], 1.0)
    assert matrix.portfolio_roles(0.5, growth[:1], Settings()).tolist() == ["Cash cow"]
    bands = ["moderate growth", "moderate growth", "moderate decline", "high decline", "high growth"]
    assert matrix.growth_bands(growth, Settings()).tolist() == bands
    assert matrix.portfolio_roles([0.4], [0.06], Settings(high_share=0.3, high_growth=0.05)).tolist() == ["Star"]


def test_an_item_without_sales_last_year_is_new():
    portfolio = placed(demand_of(by_year([100, 0], [100, 50])))
    assert np.isnan(portfolio.table["MGR"][1])
    assert portfolio.table.loc[1, ["Role", "Guide model"]].tolist() == ["New", "auto"]
    assert portfolio.guide == [("naive", "zero"), ("auto", "auto")]


def test_share_is_of_the_categorys_leader_or_of_the_competitor():
    demand = demand_of(by_year([800, 400, 100, 50, 40]), categories=["Tools", "tools", "Seeds", "Seeds", ""])
    table = placed(demand, {"Competitor sales": [np.nan, np.nan, np.nan, 25, np.nan]}).table
    assert table["RMS"].tolist() == pytest.approx([1, 0.5, 1, 2, 0.05])


def test_the_item_that_crosses_a_class_limit_is_still_in_the_class():
    table = placed(demand_of(by_year([70, 15, 10, 5, 0]))).table
    assert table["Cumulative share"].tolist() == pytest.approx([0.7, 0.85, 0.95, 1, 1])
    assert "".join(table["ABC"]) == "AABCC"


def test_branches_are_added_up_and_share_their_items_role():
    demand = demand_of(by_year([10, 90, 10], [30, 90, 80]), items=["a", "b", "A"], branches=["N", "N", "S"])
    portfolio = placed(demand)
    assert portfolio.table["Sales"].tolist() == pytest.approx([110, 90])
    assert portfolio.roles.tolist() == ["Star", "Cash cow", "Star"]


@pytest.mark.parametrize(
    ("months", "later", "earlier", "words"),
    [
        (30, slice(18, 30), slice(6, 18), "last two years"),
        (15, slice(12, 15), slice(0, 3), "same periods a year apart"),
        (14, slice(7, 14), slice(0, 7), "two halves"),
        (5, slice(3, 5), slice(1, 3), "two halves"),
    ],
)
def test_growth_compares_what_the_history_allows_and_says_so(months, later, earlier, words):
    sales = np.arange(1.0, months + 1) ** 2
    portfolio = placed(demand_of(sales))
    assert portfolio.table["MGR"][0] == pytest.approx(sales[later].sum() / sales[earlier].sum() - 1)
    assert words in portfolio.basis


def test_fiscal_years_are_whole_ones_and_split_a_week_by_its_days():
    portfolio = placed(demand_of(np.full(150, 70.0), "week", "2021-01-04"), fiscal_start=4)
    assert "2022-04-01 to 2023-03-31" in portfolio.basis
    assert portfolio.table["Sales"][0] == pytest.approx(3650)
    assert portfolio.top_shares["Year"].tolist()[-1] == "2023-04-01 to 2023-11-19"
    assert "fewer than two whole fiscal years" in placed(demand_of(np.ones(25)), fiscal_start=4).basis


def test_ranking_by_revenue_needs_every_price():
    demand, findings = demand_of(by_year([100, 10])), Findings()
    assert placed(demand, {"Price": [1, 50]}, portfolio_by="revenue").table["Item"].tolist() == ["P0001", "P0000"]
    assert "in units" in placed(demand, {"Price": [1, np.nan]}, findings, portfolio_by="revenue").basis
    assert any(each.warning and "P0001" in each.finding for each in findings)


def test_top_shares_and_recurring_items_agree_with_pandas():
    sales = mixed_sales(count=70, length=36, seed=3) * np.random.default_rng(1).lognormal(0, 0.5, (70, 36))
    demand = demand_of(sales)
    portfolio = placed(demand)
    years = pd.DataFrame(sales.reshape(70, 3, 12).sum(axis=2), index=demand.index["Item"])
    for count in (10, 20, 30, 40, 50):
        expected = [years[year].nlargest(count).sum() / years[year].sum() for year in years]
        assert portfolio.top_shares[f"Top {count}"].tolist() == pytest.approx(expected)
    at_top = (years.rank(ascending=False) <= 10).sum(axis=1)
    assert dict(portfolio.recurring[["Item", "Years in top 10"]].to_numpy()) == at_top[at_top > 1].to_dict()
    assert 0 < (at_top == 3).sum() < 10
    assert portfolio.top_shares["Recurring"].tolist() == pytest.approx(list(years[at_top == 3].sum() / years.sum()))


def test_row_order_changes_nothing_even_among_ties():
    demand = demand_of(np.random.default_rng(0).integers(0, 2, (30, 24)))
    shuffled = demand.take(np.random.default_rng(1).permutation(30))
    pd.testing.assert_frame_equal(placed(demand).table, placed(shuffled).table)


@pytest.mark.parametrize("period", ["day", "week", "month", "quarter"])
@pytest.mark.parametrize("length", [1, 2, 5, 60])
def test_no_sales_and_little_history_still_give_a_table(period, length):
    table = placed(demand_of(np.zeros((2, length)), period), fiscal_start=7).table
    assert table[["Sales", "RMS", "Cumulative share"]].eq(0).all(axis=None)
    assert table["ABC"].tolist() == ["C", "C"]
