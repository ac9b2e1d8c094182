import datetime

import numpy as np
import pandas as pd
import pytest

from tests.cycle.desk import LEVELS, MARCH, Desk, sales_rows

MONTHLY_UNITS, MONTHLY_REVENUE, MONTHLY_MARGIN = 630, 2550, 1080


def summary(desk, view, span):
    return desk.table("Summary").query("View == @view and Span == @span")


def with_budget(desk, *rows):
    dated = [[*row[:3], datetime.date.fromisoformat(row[3]), *row[4:]] for row in rows]
    desk.sheets["Budget"] = [["Item", "Category", "Branch", "Date", "Revenue", "Period"], *dated]
    return desk


@pytest.mark.parametrize(("step", "horizon"), [("D", 40), ("W-WED", 20), ("MS", 14), ("QS", 5)])
def test_every_view_and_span_adds_up_to_the_forecast_sheet(step, horizon):
    desk = Desk(horizon=horizon, fiscal_start=4)
    desk.sheets["Sales"][1:] = sales_rows(LEVELS | {("Unpriced", "North"): 3}, "2024-10-01", step=step)
    desk.refresh().row("A")[6] = 1234
    totals = desk.refresh().table("Forecast")[["Plan", "Revenue", "Margin"]].sum()
    sums = desk.table("Summary").groupby(["View", "Span"])[["Units", "Revenue", "Margin"]].sum()
    assert len(sums) == 12
    assert sums.to_numpy() == pytest.approx(np.tile(totals, (12, 1)))


def test_weeks_that_straddle_months_are_split_by_days():
    desk = Desk(horizon=9)
    desk.sheets["Sales"][1:] = sales_rows({("A", "North"): 70}, "2024-01-01", "2025-12-22", "W-MON")
    desk.refresh().type("A", "2026-01-26", 700).refresh()
    weeks = desk.table("Forecast").set_index("Date")["Plan"]
    days = pd.concat([weeks.shift(day, "D") / 7 for day in range(7)])
    months = summary(desk, "Overall", "Month").query("Units > 0").set_index("Period")
    assert months["Units"].to_dict() == pytest.approx(days.groupby(days.index.strftime("%Y-%m")).sum().to_dict())
    assert months.loc["2025-12", ["Units", "Actual units"]].tolist() == [30, 280]
    assert months.loc["2026-03", ["Units", "Last year units", "Covered"]].tolist() == pytest.approx(
        [10, 10, 1 / 31], 1e-4
    )


def test_the_fiscal_year_joins_actuals_and_plan_and_is_compared_with_the_same_months_a_year_before(desk):
    desk.type("A", MARCH, 406).refresh(fiscal_start="April", horizon=4)
    years = summary(desk, "Overall", "Year").set_index("Period")
    assert years.index.tolist() == ["FY2025/26", "FY2026/27"]
    this = years.loc["FY2025/26"]
    assert this["Units"] == 3 * MONTHLY_UNITS + 306
    assert this["Margin"] == 3 * MONTHLY_MARGIN + 306 * 4
    assert this["Actual revenue"] == 9 * MONTHLY_REVENUE
    assert this["Last year revenue"] == 12 * MONTHLY_REVENUE
    assert this["Change on last year"] == pytest.approx(0.1)
    assert years.loc["FY2026/27", ["Revenue", "Last year revenue"]].tolist() == [MONTHLY_REVENUE] * 2
    assert summary(desk, "Overall", "Quarter").query("Units > 0")["Period"].tolist() == ["FY2025/26 Q4", "FY2026/27 Q1"]


def test_last_year_is_blank_where_the_sales_do_not_reach_back():
    desk = Desk()
    desk.sheets["Sales"][1:] = sales_rows(first="2025-02-01")
    assert summary(desk.refresh(), "Overall", "Month")["Last year units"].isna().tolist() == [True, False, False]
    assert summary(desk, "Overall", "Year")["Change on last year"].isna().all()


def test_only_what_has_a_budget_is_held_against_it(desk):
    tools, a_north = [None, "Tools", None, MARCH, 3000], ["A", None, "North", "2026-03-20", 1100]
    with_budget(desk, tools, a_north, [None, "Food", None, MARCH, 1]).refresh()
    columns = ["Budget", "Against budget"]
    assert summary(desk, "Overall", "Year")[columns].to_numpy().tolist() == [[3000, 2400 - 3000]]
    assert summary(desk, "Category", "Year").set_index("Category")["Budget"].dropna().to_dict() == {"Tools": 3000}
    north = summary(desk, "Branch", "Year").query("Branch == 'North'")["Budget"].item()
    assert north == pytest.approx(1100 + 1900 * 600 / 1400)
    assert desk.told("Budget rows match no item").cell == "E4"


def test_a_years_budget_is_spread_over_its_months_and_weekly_rows_add_up(desk):
    weeks = ([None, "Toys", None, f"2026-02-{day:02}", 10] for day in (2, 9, 16, 23))
    with_budget(desk, [None, "Tools", None, "2026-07-01", 24000, "year"], *weeks).refresh()
    assert summary(desk, "Overall", "Month")["Budget"].tolist() == [2000, 2040, 2000]


def test_the_revenue_that_is_held_against_a_partial_budget_is_shown(desk):
    with_budget(desk, [None, None, None, MARCH, 2000], [None, None, None, "2025-03-01", 1]).refresh()
    year = summary(desk, "Overall", "Year")[["Expected revenue", "Comparable revenue", "Budget", "Against budget"]]
    assert year.to_numpy().tolist() == [[3 * MONTHLY_REVENUE, MONTHLY_REVENUE, 2000, MONTHLY_REVENUE - 2000]]
    assert "(1)" in desk.told("Budget rows lie before the current fiscal year").finding


def test_items_that_are_missing_from_the_money_totals_are_named(desk):
    assert not desk.refresh().warnings()
    desk.sheets["Items"][1:3] = [["A", "Tools", None, None], ["B", "Tools", 2, None]]
    assert [found.finding for found in desk.refresh().warnings()] == [
        "Items with planned units have no Price: A.",
        "Items with planned units have no Cost: B.",
    ]
    desk.sheets["Items"][3][3] = None
    assert len(desk.refresh().warnings()) == 1  # without any cost there is no margin to mislead
