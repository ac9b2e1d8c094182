"""The projection through the use case, from Items and Orders as a planner fills them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from demandsheet.core.cumulative import day_number
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import Outlook
from demandsheet.ingest.schemas import ITEMS, ORDERS
from demandsheet.ingest.tables import read_table
from demandsheet.inventory.levels import safety_stock
from demandsheet.io.grid import Grid
from demandsheet.planning.backorders import project_backorders
from tests.inventory.forecasts import backorder_chance, flat_forecast
from tests.panels import demand_of

FIRST = pd.Timestamp("2025-01-06")  # the first day forecast, after 104 weeks


def day(number):
    return FIRST + pd.Timedelta(days=number)


def weekly(values, **more):
    return demand_of(values, "week", "2023-01-09", **more)


STEADY = flat_forecast(weekly([70.0] * 104))


def project(items, orders=(), forecast=STEADY, plan=None, findings=None, as_of=None):
    findings, settings = Findings() if findings is None else findings, Settings(as_of=as_of)
    listed = pd.DataFrame({"Item": forecast.index["Item"]} | items)
    frame = read_table(Grid.from_frame(listed), ITEMS, settings, findings).frame
    forecast = replace(forecast, on_sale_days=day_number(frame[["Start", "End"]], forecast.calendar))
    lines = Grid.from_rows([["Item", "Due", "Quantity", "Branch"], *orders], sheet="Orders")
    table = read_table(lines, ORDERS, settings, findings)
    return project_backorders(
        Outlook(forecast, frame, forecast.demand),
        forecast.mean if plan is None else plan,
        table,
        None,
        settings,
        findings,
    )


def one(on_hand, lead_days, orders=(), items=None, **more):
    lines = [("P0000", None if due is None else day(due), units) for due, units in orders]
    return project({"On hand": on_hand, "Lead time days": lead_days} | (items or {}), lines, **more).table.iloc[0]


def test_steady_seller_runs_out_on_the_day_its_stock_is_sold():
    row = one(105, 25)
    assert (row["Flag"], row["Probability"], row["Runs out"]) == ("Short", 1, day(10))
    assert row["Units short"] == pytest.approx(145, abs=0.1)
    assert (row["Order quantity"], row["Order by"]) == (145 + 70, FIRST)
    assert "105 on hand" in row["Reason"] and "250" in row["Reason"] and "2025-01-16" in row["Reason"]


def test_stock_by_period_counts_receipts_when_they_arrive():
    stock = project({"On hand": 100}, [("p0000 ", day(7), 30), ("P0000", day(20), 200)]).stock
    assert stock[0, :4] == pytest.approx([30, -10, 120, 50])


def test_an_order_covers_only_what_comes_after_it():
    assert one(100, 30, [(9, 500)])["Probability"] == 0
    late = one(100, 30, [(15, 500)])
    assert (late["Flag"], late["Runs out"], late["Order by"]) == ("Short", day(10), day(30))
    assert late["Units short"] == pytest.approx(50, abs=0.1)
    assert "bring it forward" in late["Reason"]


@pytest.mark.parametrize("due", [-3, None])
def test_an_overdue_or_undated_order_hides_no_shortage_and_is_not_ordered_again(due):
    findings = Findings()
    row = one(100, 30, [(due, 2000)], findings=findings)
    assert (row["Flag"], row["Order quantity"], row["On order"]) == ("Short", 0, 2000)
    assert "overdue" in row["Reason"]
    assert any("B2" in found.finding and found.warning for found in findings)


def test_an_order_due_since_the_count_is_taken_as_arrived_and_pointed_out():
    findings = Findings()
    assert one(100, 30, [(5, 500), (9, 1)], findings=findings, as_of=day(8).date())["Probability"] == 0
    assert any("before 2025-01-14 (B2)" in found.finding for found in findings)


def test_orders_that_match_nothing_are_reported():
    findings = Findings()
    forecast = flat_forecast(weekly([[70.0] * 104] * 2, items=["A", "A"], branches=["North", "South"]))
    orders = [("A", day(1), 5, "south"), ("A", day(1), 7), ("B", day(1), 9), ("A", day(1), -4, "North")]
    table = project({"On hand": 0}, orders, forecast, findings=findings).table
    assert table["On order"].tolist() == [0, 5]
    said = " ".join(found.finding for found in findings)
    assert "A3, A4" in said and "C5" in said


def test_negative_stock_is_owed_and_is_added_to_the_order():
    owing, empty = one(-40, 14), one(0, 14)
    assert (owing["Flag"], owing["Probability"], owing["Runs out"]) == ("Short", 1, FIRST)
    assert owing["Order quantity"] - empty["Order quantity"] == 40
    assert "40 already owed" in owing["Reason"]


def test_missing_data_is_never_shown_as_safe():
    uncounted, no_lead_time = one(None, 14), one(100, None)
    assert (uncounted["Flag"], no_lead_time["Flag"]) == ("No stock data", "No lead time")
    assert uncounted[["Probability", "Units short", "Order quantity", "Excess units"]].isna().all()
    assert np.isnan(no_lead_time["Probability"]) and no_lead_time["Runs out"] == day(10)


@pytest.mark.parametrize(
    ("minimum", "pack", "ordered"), [(None, None, 210), (500, None, 500), (None, 24, 216), (500, 24, 504), (0, 70, 210)]
)
def test_orders_respect_the_minimum_and_the_pack(minimum, pack, ordered):
    assert one(0, 14, items={"Minimum order": minimum, "Pack size": pack})["Order quantity"] == ordered


def test_a_slow_item_is_ordered_up_to_its_reorder_point_and_a_dead_one_not_at_all():
    sales = np.zeros((2, 104))
    sales[0, 3::10], sales[1, :20] = 1, 5
    forecast = flat_forecast(weekly(sales))
    plan = forecast.mean * [[1], [1e-4]]
    table = project({"On hand": 0, "Lead time days": 28}, forecast=forecast, plan=plan).table
    assert table["Order quantity"].tolist() == [table["Reorder point"][0], 0]
    assert table["Flag"].tolist() == ["At risk", "OK"]


def test_a_later_order_is_dated_one_lead_time_before_it_is_needed():
    row = one(500, 14)
    assert (row["Flag"], row["Order by"], row["Runs out"]) == ("OK", day(36), day(50))
    assert one(180, 14)["Flag"] == "Order"


def test_excess_is_valued_at_cost_and_a_shortage_at_the_price():
    money = {"Price": 5, "Cost": 3, "Minimum order": 50}
    row = one(2000, 14, items=money)
    assert (row["Flag"], row["Excess units"], row["Excess value"], row["Order quantity"]) == ("Excess", 200, 600, 0)
    assert one(100, 14, items=money)["Money at stake"] == pytest.approx(200, abs=0.5)


def test_a_lead_time_may_end_after_the_horizon():
    row = one(1000, 150.5)
    assert row["Runs out"] == day(100)
    assert row["Units short"] == pytest.approx(505, abs=0.1)


def test_an_item_that_ends_needs_nothing_after_the_horizon():
    assert one(900, 200, items={"End": day(83)})["Probability"] == 0


def test_the_plan_with_its_overrides_drives_the_projection():
    plan = STEADY.mean.copy()
    plan[0, 1] = 700
    assert (one(300, 21)["Probability"], one(300, 21, plan=plan)["Runs out"]) == (0, day(9))


def test_only_the_rest_of_an_unfinished_period_counts():
    demand = replace(STEADY.demand, last_day=np.datetime64(day(3), "D"), unfinished=np.array([40.0]))
    result = project({"On hand": 105, "Lead time days": 14}, forecast=replace(STEADY, demand=demand))
    assert (result.stock[0, 0], result.table["Runs out"][0]) == (pytest.approx(75), day(14))


def test_the_projection_starts_on_the_day_of_the_count():
    assert one(105, 30, items={"Counted on": day(10)})["Runs out"] == day(20)
    earlier = one(105, 30, items={"Counted on": day(-6)})  # five more days were sold
    assert (earlier["On hand"], earlier["Runs out"]) == (55, day(5))
    assert earlier["Reason"].startswith("105 counted and 50 sold since. 55 on hand")


def test_safety_stock_of_a_steady_seller_is_the_papers_equation_1():
    row = one(0, 30, items={"Lead time deviation": 2, "Service level": 0.9})
    assert row["Safety stock"] == np.ceil(25.6)


def test_the_functions_give_the_sheets_numbers():
    random = np.random.default_rng(1)
    forecast = flat_forecast(weekly(random.poisson(random.uniform(0.1, 30, (40, 1)), (40, 104))))
    on_hand, lead_days = random.integers(-2, 60, 40), random.uniform(0, 40, 40)
    table = project(
        {"On hand": on_hand, "Lead time days": lead_days, "Lead time deviation": 2}, forecast=forecast
    ).table
    assert table["Probability"].to_numpy() == pytest.approx(backorder_chance(forecast, on_hand, lead_days, 2), abs=1e-4)
    assert table["Safety stock"].tolist() == safety_stock(forecast, lead_days, 0.95, 2).tolist()


def test_the_chance_with_receipts_agrees_with_a_simulation():
    random = np.random.default_rng(2)
    history = stats.poisson(50).ppf((random.permuted(np.tile(np.arange(104), (150, 1)), axis=1) + 0.5) / 104)
    forecast = flat_forecast(weekly(history), level=50)
    orders = [(item, day(7 * week), 52) for item in forecast.index["Item"] for week in (1, 2, 3)]
    stated = project({"On hand": 56, "Lead time days": 28}, orders, forecast).table["Probability"].mean()
    sold = random.poisson(50, (100_000, 4)).cumsum(axis=1)
    each = sold > 56 + 52 * np.arange(4)
    assert stated == pytest.approx(each.any(axis=1).mean(), abs=0.04)
    assert stated > each.mean(axis=0).max() + 0.08


@pytest.mark.parametrize("seed", range(4))
def test_more_stock_never_raises_the_chance_or_the_order(seed):
    random = np.random.default_rng(seed)
    sales = random.poisson(random.lognormal(0, 2, (30, 1)), (30, 104)) * random.choice([1, 0.37, 12], (30, 1))
    forecast = flat_forecast(weekly(sales))
    orders = [(item, day(int(random.integers(-5, 90))), 9) for item in random.choice(forecast.index["Item"], 40)]
    items = {"Lead time days": random.uniform(0, 120, 30), "Lead time deviation": random.uniform(0, 5, 30)}
    on_hand = random.integers(-5, 40, 30)
    less, more = (project(items | {"On hand": on_hand + extra}, orders, forecast).table for extra in (0, 7))
    assert less["Probability"].between(0, 1).all()
    assert (more["Probability"] <= less["Probability"] + 1e-3).all()
    assert (more["Units short"] <= less["Units short"]).all()
    assert not (more["Order by"] < less["Order by"]).any()
    assert less[["Safety stock", "Order quantity"]].ge(0).all(axis=None)


def test_the_period_of_a_start_or_an_end_sells_only_on_its_days():
    ending, starting = np.zeros((2, 1, 12))
    ending[0, :2], starting[0, 1:] = [70, 30], [30] + [70] * 10
    assert one(90, 14, items={"End": day(9)}, plan=ending)["Runs out"] == day(9)
    assert one(0, 11, items={"Start": day(11)}, plan=starting)["Probability"] == 0
    assert one(835, 200, items={"Start": day(11)}, plan=starting)["Runs out"] == day(94)


def test_no_safety_stock_is_ordered_to_arrive_after_the_end():
    forecast = flat_forecast(weekly([50.0, 90.0] * 52))
    plan = forecast.mean * (np.arange(12) < 2)
    row = one(145, 30, items={"End": day(13), "Minimum order": 500}, forecast=forecast, plan=plan)
    assert (row["Flag"], row["Order quantity"]) == ("At risk", 0)
    assert "on order" not in row["Reason"]


def test_a_count_dated_years_ahead_hides_no_shortage():
    findings = Findings()
    row = one(105, 30, items={"Counted on": "2052-01-06"}, findings=findings, as_of=day(3).date())
    assert (row["Flag"], row["Runs out"]) == ("Short", day(10))
    assert any("in the future" in found.finding and found.warning for found in findings)


def test_sales_beyond_an_old_count_are_not_owed():
    """250 were counted, and 700 have been sold since: 450 came from somewhere, and nobody waits for them."""
    row = one(250, 14, items={"Counted on": day(-71)})
    assert (row["Flag"], row["On hand"], row["Order quantity"]) == ("Short", 0, 140 + 70)
    assert "250 counted and 700 sold since. More has come in than Orders shows" in row["Reason"]
    listed = one(250, 14, [(-30, 600)], items={"Counted on": day(-71)})
    assert (listed["Order by"], "count again" in listed["Reason"]) == (day(1), False)
    assert one(-20, 14, items={"Counted on": day(-71)})["On hand"] == -20


def test_channels_add_up_before_stock_is_projected():
    demand = weekly([[70.0] * 104] * 3, items=["A"] * 3)
    demand = replace(demand, index=demand.index.with_columns({"Channel": ["Web", "Shop", "Trade"]}))
    lines = [("A", day(30), 90)]
    (row,) = project({"On hand": 250, "Lead time days": 7}, lines, forecast=flat_forecast(demand)).table.to_dict(
        "records"
    )
    assert (row["On hand"], row["On order"], row["Reorder point"], row["Runs out"]) == (250, 90, 210, day(8))


def test_a_stock_for_several_channels_goes_by_the_longest_lead_time_and_the_planned_mix():
    demand = weekly([[70.0] * 104, [210.0] * 104], items=["A"] * 2)
    forecast = flat_forecast(replace(demand, index=demand.index.with_columns({"Channel": ["Web", "Trade"]})))
    for leads in [7, 14], [14, 7]:
        row = project({"On hand": 460, "Lead time days": leads, "Price": [10, 2]}, forecast=forecast).table.iloc[0]
        assert (row["Units short"], row["Money at stake"]) == pytest.approx((100, 400), abs=0.5)
