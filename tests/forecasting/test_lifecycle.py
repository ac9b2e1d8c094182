import numpy as np
import pandas as pd
import pytest

from demandsheet.inventory.levels import safety_stock
from tests.forecasting.outlooks import outlook_of, sales_of

SEASON = np.resize([60.0, 70, 90, 120, 150, 180, 170, 140, 110, 90, 70, 50], 36)  # the forecast begins on 2024-01-01
NEXT = SEASON[:6]


def between(first, stop):
    return SEASON * (np.arange(36) >= first) * (np.arange(36) < stop)


def planned(sales, *items, **more):
    return outlook_of(sales, list(items), model="seasonal_naive", **more)


def test_a_successor_takes_over_the_history_and_the_forecast():
    result = planned({"old": between(0, 33), "new": between(33, 36)}, {"Item": "new", "Replaces": "OLD"})
    assert result.history("new") == pytest.approx(SEASON)
    assert result.mean("new") == pytest.approx(NEXT)
    old, forecast = result.row("old"), result.forecast
    assert not (forecast.mean[old].any() or result.range[1, old].any() or forecast.corrected[old].any())
    assert safety_stock(forecast, 30, 0.95)[old] == 0
    assert result.outlook.sold.quantity.sum() == SEASON.sum()
    assert (result.reported("old"), result.reported("new")) == ("Replaced", "Replaces old")


def test_a_chain_reaches_an_item_that_has_not_sold_in_every_branch_with_its_category():
    sales = {"A/N": between(0, 30), "B/N": between(30, 36), "A/S": 2 * SEASON, "other/W": SEASON}
    items = {"Item": "C", "Replaces": "B", "Price": 7}, {"Item": "B", "Replaces": "A"}, {"Item": "A", "Category": "K"}
    result = planned(sales, *items)
    assert result.mean("C/N") == pytest.approx(NEXT)
    assert result.mean("C/S") == pytest.approx(2 * NEXT)
    assert result.forecast.mean.sum(axis=0) == pytest.approx(4 * NEXT)
    assert result.outlook.items.loc[result.row("C/S"), ["Category", "Price"]].tolist() == ["K", 7]
    assert len(result.forecast.demand) == 7


@pytest.mark.parametrize(
    ("old", "new", "old_share"),
    [
        ({}, {"Start": "2024-04-16"}, [1, 1, 1, 0.5, 0, 0]),
        ({"End": "2024-02-29"}, {}, [1, 1, 0, 0, 0, 0]),
        ({"End": "2024-04-30"}, {"Start": "2024-03-01"}, [1, 1, 0.5, 0.5, 0, 0]),
    ],
)
def test_a_coming_change_over_neither_loses_nor_doubles_demand(old, new, old_share):
    result = planned({"old": SEASON}, {"Item": "old"} | old, {"Item": "new", "Replaces": "old"} | new)
    assert result.mean("old") == pytest.approx(NEXT * old_share)
    assert result.mean("old") + result.mean("new") == pytest.approx(NEXT)


def test_items_can_merge_and_split():
    items = {"Item": "AB", "Replaces": "A; B"}, {"Item": "X", "Replaces": "C, 2"}, {"Item": "Y", "Replaces": "C, 2"}
    result = planned({"A": SEASON, "B": 2 * SEASON, "C, 2": SEASON}, *items)
    assert result.mean("AB") == pytest.approx(3 * NEXT)
    assert result.mean("X") == pytest.approx(NEXT / 2)
    assert result.mean("Y") == pytest.approx(NEXT / 2)


def test_an_old_item_that_is_out_of_stock_for_good_does_not_blank_its_successor():
    events = [{"Item": "old", "From": "2023-01-01", "To": "2023-12-31", "Kind": "stock-out"}]
    result = planned({"old": between(0, 24), "new": between(24, 36)}, {"Item": "new", "Replaces": "old"}, events=events)
    assert result.history("new") == pytest.approx(SEASON)


def test_a_successor_inherits_the_uplift_but_not_the_promotions():
    sales = np.full(36, 100.0)
    sales[[10, 35]] = 300
    dated = [("old", "2021-11-01"), ("old", "2023-12-01"), ("new", "2024-02-01")]
    events = [{"Item": item, "From": day, "Kind": "promotion"} for item, day in dated]
    result = outlook_of({"old": sales}, [{"Item": "new", "Replaces": "old"}], events, model="naive")
    assert result.mean("new")[:3] == pytest.approx([100, 300, 100], rel=0.02)


def test_circles_and_unknown_codes_are_reported_and_stop_nothing():
    links = {"A": "B", "B": "A", "C": "C", "D": "nothing"}
    result = planned(dict.fromkeys(links, SEASON), *({"Item": item, "Replaces": old} for item, old in links.items()))
    assert result.forecast.mean == pytest.approx(np.tile(NEXT, (4, 1)))
    assert "A, B, C." in result.found("back to themselves")[0].finding
    assert result.found("names an item that has no sales there, for: D")[0].warning


def test_start_and_end_bound_the_forecast_by_days():
    sales = {"A": SEASON, "B": SEASON}
    items = (
        {"Item": "A", "Start": "2024-02-01", "End": "2024-04-10"},
        {"Item": "B", "Start": "2024-03-01", "End": "2023-01-01"},
    )
    result = planned(sales, *items)
    assert result.mean("A") == pytest.approx(NEXT * [0, 1, 1, 1 / 3, 0, 0])
    assert result.mean("B") == pytest.approx(NEXT)
    assert result.found("End before their Start")


def test_a_new_item_is_planned_from_a_similar_one_which_goes_on_selling():
    result = planned({"A": SEASON}, {"Item": "new", "Similar to": "A", "Start": "2024-03-01"})
    assert result.mean("new") == pytest.approx(NEXT * [0, 0, 1, 1, 1, 1])
    assert result.mean("A") == pytest.approx(NEXT)


def test_a_young_item_borrows_the_season_at_its_own_level():
    result = planned({"A": 10 * SEASON, "young": 3 * between(32, 36)}, {"Item": "young", "Similar to": "A"})
    assert result.mean("young") == pytest.approx(3 * NEXT, rel=0.01)


def test_a_new_branch_starts_from_the_average_one():
    result = planned({"A/N": SEASON, "A/S": 3 * SEASON}, {"Item": "A", "Branch": "West", "Similar to": "A"})
    assert result.mean("A/West") == pytest.approx(2 * NEXT)


@pytest.mark.parametrize("sold", ["A", "A/North"])
@pytest.mark.parametrize("said", [{"Start": "2024-01-01"}, {"Similar to": "nothing"}])
def test_a_new_item_with_nothing_to_go_by_keeps_a_row_with_the_reason(sold, said):
    result = planned({sold: SEASON}, {"Item": "new"} | said)
    assert not result.mean("new").any()
    assert "No sales to forecast from" in result.reported("new")


def test_an_end_in_9999_is_no_end():
    result = planned({"old": SEASON}, {"Item": "old", "End": "9999-12-31"}, {"Item": "new", "Replaces": "old"})
    assert result.mean("new") == pytest.approx(NEXT)


@pytest.mark.parametrize("link", ["Replaces", "Similar to"])
@pytest.mark.parametrize("silent", [1, 8])
def test_the_time_after_an_item_sold_out_is_not_handed_on(link, silent):
    sales = {"old": [100] * (36 - silent) + [0] * silent, "other": SEASON}
    result = outlook_of(sales, [{"Item": "new", link: "old", "Start": "2024-02-01"}], model="naive")
    assert result.mean("new")[:3] == pytest.approx([0, 100, 100])
    assert "Stopped" not in result.reported("new")


def test_an_off_season_and_a_branch_that_dropped_the_item_are_handed_on():
    summer = SEASON * (SEASON > 100)
    sales = {"A/N": SEASON, "A/S": between(0, 20), "B/N": summer}
    result = planned(sales, {"Item": "A2", "Replaces": "A"}, {"Item": "B2", "Replaces": "B"})
    assert not result.mean("A2/S").any()
    assert result.history("B2/N")[12:] == pytest.approx(summer[12:])


def test_an_item_similar_to_one_that_no_longer_sells_keeps_its_own_level():
    sales = {"gone": [100] * 28 + [0] * 8, "young": [0] * 33 + [30] * 3}
    result = planned(sales, {"Item": "young", "Similar to": "gone"})
    assert result.mean("young")[:4] == pytest.approx(30, abs=1)


def test_a_change_over_gives_the_old_item_its_end():
    items = {"Item": "A2", "Replaces": "A", "Start": "2024-02-15"}, {"Item": "B2", "Replaces": "B"}
    result = planned({"A": SEASON, "B": SEASON}, *items)
    ends = result.outlook.items.set_index("Item")["End"]
    assert ends["A"] == np.datetime64("2024-02-14") and ends["B"] < np.datetime64("2024-01-01")
    assert ends[["A2", "B2"]].isna().all()


def test_a_first_period_cut_short_by_the_start_is_left_out():
    sales = {"A": [100] * 36, "B": [0] * 34 + [10, 100], "C": [0] * 35 + [10], "D": [0] * 35 + [10]}
    items = [
        {"Item": "A", "Start": "2022-06-28"},
        {"Item": "B", "Start": "2023-11-28"},
        {"Item": "C", "Start": "2023-12-28", "Similar to": "A"},
        {"Item": "D", "Start": "2023-12-28"},
    ]
    result = outlook_of(sales, items, model="moving_average")
    assert result.forecast.mean[:, 0] == pytest.approx([100, 100, 100, 10])
    assert result.found("part of their first month: B, C.")


def test_a_new_item_has_its_predecessors_brand_and_its_branchs_region():
    sales = sales_of({f"{item}/{branch}": np.full(12, 100) for item in "AB" for branch in "NS"})
    sales = sales.assign(Brand=sales["Item"] + " brand", Region=sales["Branch"] + " region")
    result = outlook_of(sales, [{"Item": "C", "Replaces": "B"}], model="naive", groups=("Brand", "Region"))
    new = result.forecast.index.take(np.array([result.row("C/N"), result.row("C/S")]))
    assert (new["Brand"].tolist(), new["Region"].tolist()) == (["B brand"] * 2, ["N region", "S region"])


def test_a_new_branch_starts_from_the_same_channel_of_the_others():
    sales = sales_of({"A/N": np.full(12, 10), "A/S": np.full(12, 10)})
    sales = pd.concat([sales.assign(Route="web"), sales.assign(Route="shop", Quantity=100)])
    forecast = outlook_of(
        sales, [{"Item": "C", "Branch": "W", "Similar to": "A"}], model="naive", channel="Route"
    ).forecast
    assert dict(zip(forecast.index["Channel"][4:], forecast.mean[4:, 0], strict=True)) == {"shop": 100, "web": 10}
