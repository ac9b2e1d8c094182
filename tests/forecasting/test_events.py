import numpy as np
import pandas as pd
import pytest

from demandsheet.core.errors import InputError
from demandsheet.forecasting.coverage import EventCoverage
from demandsheet.inventory.levels import safety_stock
from tests.forecasting.outlooks import dates, outlook_of, sales_of
from tests.panels import calendar_of

MONTHS = dates(48)  # the histories hold the first 36; the forecast begins on 2024-01-01
PAST = [4, 14, 21, 31]


def event(kind, month, item="A", **more):
    return {"Item": item, "From": MONTHS[month], "To": MONTHS[month] + pd.offsets.MonthEnd(), "Kind": kind} | more


def promotions(months, item="A", **more):
    return [event("promotion", month, item, **more) for month in months]


def steady(factors=None, level=100.0, noise=0.0, seed=0, length=36):
    sales = level * np.random.default_rng(seed).lognormal(0, noise, length)
    for period, factor in (factors or {}).items():
        sales[period] *= factor
    return sales.round()


def lifted(factor, **more):
    return steady(dict.fromkeys(PAST, factor), **more)


@pytest.mark.parametrize("seed", range(5))
def test_coverage_agrees_with_counting_days(seed):
    random, calendar = np.random.default_rng(seed), calendar_of(6)
    days = pd.date_range("2020-01-01", "2020-06-30")
    zero = int(calendar.start.astype(int))
    first = random.integers(-30, 200, 12)
    events = pd.DataFrame(
        {"row": random.integers(0, 3, 12), "first": first, "stop": first + random.integers(1, 50, 12)}
    )
    values = np.where(random.random(12) < 0.3, np.nan, random.random(12))
    covered, valued = np.zeros((2, 3, len(days)))
    for (row, start, stop), value in zip(events.to_numpy(), values, strict=True):
        covered[row, max(start, 0) : max(stop, 0)] = 1
        if not np.isnan(value):
            valued[row, max(start, 0) : max(stop, 0)] = value
    coverage = EventCoverage.of(events + np.array([0, zero, zero]), calendar)
    for by_day, found in ((covered, coverage.share), (valued, coverage.weighted(values))):
        panel = np.zeros((3, 6))
        panel[coverage.rows, coverage.periods] = found
        assert panel == pytest.approx(pd.DataFrame(by_day.T).groupby(days.month).mean().T.to_numpy())


@pytest.mark.parametrize("missing", ["auto", "zero", "mean", "drop"])
def test_stock_outs_and_one_offs_are_taken_out_visibly(missing):
    sales = {"A": steady({33: 9, 34: 0.1, 35: 0.2}), "B": steady({35: 9})}
    events = [event("one-off", 33), event("Stock out", 34), event("stock-out", 35)]
    result = outlook_of(sales, events=events, model="naive", missing=missing)
    assert result.mean("A") == pytest.approx(100)
    assert result.mean("B") == pytest.approx(900)
    assert result.outlook.sold.quantity[0, 33] == 900
    assert "2023-10-01 left out for a one-off" in result.reported("A")
    assert "2 months up to 2023-12-01 left out for a stock-out" in result.reported("A")
    assert result.found("without the 900 units")


def test_a_brief_stock_out_is_made_up_for_by_its_days():
    events = [{"Item": "A", "From": "2023-11-05", "To": "2023-11-10", "Kind": "stock-out"}] * 2
    assert outlook_of({"A": steady({34: 0.8})}, events=events).history("A")[34] == 100


def test_first_days_name_whole_periods():
    events = [{"Item": "A", "From": "2023-10-01", "To": "2023-11-01", "Kind": "stock-out"}]
    result = outlook_of({"A": steady()}, events=events)
    assert np.flatnonzero(np.isnan(result.history("A"))).tolist() == [33, 34]
    assert result.found("name whole months")


def test_an_uplift_is_learned_and_applied_to_the_coming_promotion_alone():
    result = outlook_of({"A": lifted(1.8, noise=0.03)}, events=promotions([*PAST, 38]))
    assert result.mean("A") == pytest.approx([100, 100, 180, 100, 100, 100], rel=0.05)
    assert result.reported("A", "Uplift") == pytest.approx(0.8, abs=0.06)
    low, high = result.range[:, 0]
    assert high[1] < low[2] < 180 < high[2]
    assert high[2] - low[2] > 1.7 * (high[1] - low[1])
    assert result.forecast.corrected[0] == pytest.approx(result.mean("A") * result.reported("A", "Correction"))


def test_past_promotions_leave_the_plan_and_the_safety_stock_as_without_them():
    plain = outlook_of({"A": steady(noise=0.1)}).forecast
    sales = {"A": steady({33: 4}, noise=0.1)}
    told, untold = outlook_of(sales, events=promotions([33]), correction="full").forecast, outlook_of(sales).forecast
    assert told.corrected == pytest.approx(plain.mean, rel=0.06)
    assert safety_stock(told, 30, 0.95) < 1.5 * safety_stock(plain, 30, 0.95) < safety_stock(untold, 30, 0.95)


def test_the_backtest_holds_what_was_sold_and_only_the_uplift_known_at_the_time():
    result = outlook_of({"A": steady({4: 2, 14: 2, 34: 5})}, events=promotions([4, 14, 34]), model="naive")
    backtest = result.forecast.backtest
    origin = list(backtest.origins).index(34)
    assert backtest.actuals[0, origin, 0] == 500
    assert backtest.forecasts[0, origin, 0] == pytest.approx(200, rel=0.02)
    assert result.reported("A", "WMAPE") > 0.05


def test_an_item_without_past_promotions_takes_its_categorys_uplift():
    sales = {"A": lifted(3), "B": lifted(1.2), "new A": steady(), "new B": steady()}
    items = [{"Item": item, "Category": item[-1]} for item in sales]
    coming = {"Category": "a", "From": "2024-01-01", "To": "2024-01-31", "Kind": "promotion"}
    result = outlook_of(sales, items, [*promotions(PAST), *promotions(PAST, "B"), coming, *promotions([36], "new B")])
    firsts = [result.mean(item)[0] for item in sales]
    assert firsts == pytest.approx([300, 100, 300, 120], rel=0.12)
    assert [result.reported(item, "Uplift learned from") for item in ("A", "new A")] == ["itself", "its category"]


def test_one_noisy_promotion_is_drawn_toward_the_others():
    sales = {f"P{seed}": lifted(2, noise=0.25, seed=seed) for seed in range(20)}
    events = [each for item in sales for each in promotions(PAST, item)] + promotions([21])
    result = outlook_of(sales | {"A": steady({21: 2.4}, noise=0.25)}, events=events)
    assert 0.9 < result.reported("A", "Uplift") < 1.4


def test_slow_movers_uplift_is_not_biased():
    rates = np.where(np.isin(np.arange(36), PAST), 1.0, 0.5)
    sales = {f"P{row}": each for row, each in enumerate(np.random.default_rng(0).poisson(rates, (400, 36)))}
    result = outlook_of(sales, events=promotions([*PAST, 36], item=""), model="moving_average")
    assert result.forecast.mean[:, 0].sum() / result.forecast.mean[:, 1].sum() == pytest.approx(2, rel=0.05)
    assert (result.range[1, :, 0] % 1 == 0).all()


def test_a_large_order_in_a_slow_movers_promotion_does_not_set_the_uplifts_apart():
    rates = np.where(np.isin(np.arange(36), PAST), 0.4, 0.2)
    sales = np.random.default_rng(1).poisson(rates, (200, 36))
    sales[:3, PAST[1]] = 15
    result = outlook_of({f"P{row}": each for row, each in enumerate(sales)}, events=promotions(PAST, ""), model="sba")
    assert result.forecast.details["Uplift"][3:].between(0.6, 2).all()


def test_a_promotion_at_the_seasons_peak_is_not_credited_with_the_season():
    season = np.resize([100.0] * 11 + [250], 36)
    result = outlook_of({"A": season * steady({23: 1.5}, level=1000) / 1000}, events=promotions([23]))
    assert result.reported("A", "Uplift") == pytest.approx(0.5, abs=0.08)


def test_a_given_uplift_counts_by_its_days_and_the_narrower_event_holds():
    events = [
        {"Item": "A", "From": "2024-04-01", "To": "2024-04-15", "Kind": "promotion", "Uplift": "20%"},
        {"Category": "C", "From": "2024-04-01", "To": "2024-05-31", "Kind": "promotion", "Uplift": "100%"},
    ]
    result = outlook_of({"A": steady()}, [{"Item": "A", "Category": "C"}], events, model="naive")
    assert result.mean("A") == pytest.approx([100, 100, 100, 160, 200, 100])


def test_part_of_a_period_teaches_the_uplift_of_a_whole_one():
    thirds = [event("promotion", month, To=MONTHS[month] + pd.Timedelta(days=9)) for month in (3, 17, 32)]
    result = outlook_of({"A": steady({3: 1.5, 17: 1.5, 32: 1.5})}, events=thirds + promotions([36]))
    assert result.mean("A")[:2] == pytest.approx([250, 100], rel=0.02)


def test_type_and_discount_set_a_promotions_size():
    random, weeks = np.random.default_rng(2), dates(110, "week")
    plan = pd.DataFrame({"week": np.r_[2:104:4, 104, 105, 106]})
    plan["Discount"] = np.r_[random.uniform(0.05, 0.35, 26), 0.1, 0.3, 0.3]
    plan["Type"] = [*random.choice(["shelf", "flyer"], 26), "shelf", "shelf", "flyer"]
    factors = (1 - plan["Discount"]) ** -2.5 * np.where(plan["Type"] == "flyer", 1.6, 1)
    sales = steady(dict(zip(plan["week"][:26], factors, strict=False)), noise=0.04, length=104)
    events = plan.assign(Item="A", From=weeks[plan["week"]], Kind="promotion").drop(columns="week")
    result = outlook_of({"A": sales}, events=events.to_dict("records"), period="week")
    assert result.mean("A")[:3] == pytest.approx(100 * factors[26:].to_numpy(), rel=0.07)


def test_a_promotion_that_nothing_gives_a_size_is_reported():
    result = outlook_of({"A": steady()}, events=promotions([37]))
    assert result.mean("A") == pytest.approx(100, rel=0.01)
    assert result.found("Give an Uplift")[0].warning
    result = outlook_of({"A": steady(), "B": lifted(2)}, events=[*promotions([37]), *promotions(PAST, "B")])
    assert result.mean("A")[1] == pytest.approx(200, rel=0.02)
    assert result.found("take the uplift of all items")


def test_routine_promotions_go_on_after_the_last_one_listed():
    every_other = range(1, 36, 2)
    sales, events = {"A": steady(dict.fromkeys(every_other, 2))}, promotions([*every_other, 37])
    result = outlook_of(sales, events=events)
    assert result.mean("A") == pytest.approx([100, 200, 150, 150, 150, 150], rel=0.02)
    assert "Usual promotions expected from 2024-03-01" in result.reported("A")
    assert outlook_of(sales, events=events, unlisted_promotions="none").mean("A")[2:] == pytest.approx(100, rel=0.02)


def test_listing_one_items_promotion_leaves_the_others_alone():
    every_other = range(1, 36, 2)
    sales = {item: steady(dict.fromkeys(every_other, 2)) for item in "AB"}
    past = promotions(every_other, item="")
    before, after = outlook_of(sales, events=past), outlook_of(sales, events=past + promotions([40]))
    assert before.mean("B") == pytest.approx(150, rel=0.02)
    assert after.mean("B") == pytest.approx(before.mean("B"))
    assert after.mean("A") == pytest.approx([100, 100, 100, 100, 200, 150], rel=0.02)


def test_one_long_campaign_is_no_routine():
    campaign = range(27, 33)
    result = outlook_of({"A": steady(dict.fromkeys(campaign, 2))}, events=promotions(campaign))
    assert result.mean("A") == pytest.approx(100, rel=0.02)


def test_columns_in_sales_count_as_events():
    sales = sales_of({"A": lifted(2, noise=0.05) * (np.arange(36) != 35)})
    flagged = sales.assign(Promotion=sales.index.isin(PAST).astype(int), **{"In stock": sales.index != 35})
    from_columns = outlook_of(flagged, events=promotions([37]))
    listed = outlook_of(sales, events=[*promotions([*PAST, 37]), event("stock-out", 35)])
    assert from_columns.mean("A") == pytest.approx(listed.mean("A"))
    assert from_columns.mean("A")[:2] == pytest.approx([100, 200], rel=0.08)


def test_an_event_for_a_branch_spares_the_others():
    events = [event("promotion", 36, Branch="north", Uplift=0.5), event("promotion", 37, Uplift=0.2)]
    result = outlook_of({"A/North": steady(), "A/South": steady()}, events=events, model="naive")
    assert result.forecast.mean[:, :2] == pytest.approx(np.array([[150, 120], [100, 120]]))


@pytest.mark.parametrize("far", [event("promotion", 47), event("promotion", 0, From="2019-01-05", To="2019-01-09")])
def test_a_promotion_outside_the_history_and_the_horizon_changes_nothing(far):
    assert outlook_of({"A": steady()}, events=[far], model="naive").mean("A") == pytest.approx(100)


def test_events_without_effect_are_reported():
    result = outlook_of({"A": steady()}, events=[event("promotion", 37, "Z"), event("one-off", 38)])
    assert [each.cell for each in result.found("match no item") if each.warning] == ["B2"]
    assert result.found("lie after the last finished period")


@pytest.mark.parametrize(
    ("fault", "cell"),
    [({"Kind": "party"}, "D3"), ({"From": None}, "B3"), ({"To": MONTHS[0]}, "C3"), ({"Discount": "150%"}, "E3")],
)
def test_a_faulty_event_is_refused_with_its_cell(fault, cell):
    with pytest.raises(InputError) as raised:
        outlook_of({"A": steady()}, events=[event("promotion", 3), event("promotion", 5) | fault])
    assert raised.value.place.cell == cell


@pytest.mark.parametrize("seed", range(12))
def test_any_events_and_life_cycles_give_a_sound_forecast_in_any_order(seed):
    random = np.random.default_rng(seed)
    period, length = ("day", "week", "month")[seed % 3], int(random.choice([3, 9, 40]))
    names = [f"{item}/{branch}" for item in "ABCD" for branch in "NS"]
    sales = {name: random.poisson(random.choice([0.01, 0.4, 50]), length) for name in names}
    days = pd.date_range("2020-12-20", dates(length + 8, period)[-1])

    def sometimes(*choices):
        return choices[random.integers(len(choices))] if random.random() < 0.4 else None

    events = [
        {"Item": sometimes(*"ABCDE"), "Branch": sometimes(*"NS"), "From": first, "To": last}
        | {"Kind": sometimes("stock-out", "one-off") or "promotion", "Uplift": sometimes(-1, 0, 2)}
        | {"Type": sometimes("x", "y"), "Discount": sometimes(0.1, 0.9)}
        for first in random.choice(days, 8)
        for last in [first + np.timedelta64(random.integers(len(days) // 3), "D")]
    ]
    items = [
        {"Item": item, "Replaces": sometimes(*"ABCEZ"), "Similar to": sometimes(*"ABF")}
        | {"Start": sometimes(*days), "End": sometimes(*days), "Category": sometimes("p", "q")}
        for item in "BCDEF"
    ]
    result = outlook_of(sales, items, events, period, model="ses")
    forecast = result.forecast
    for values in (forecast.mean, result.range[0], np.diff(result.range, axis=0), forecast.corrected):
        assert np.isfinite(values).all() and (values >= 0).all()
    other = outlook_of(dict(reversed(sales.items())), items[::-1], events[::-1], period, model="ses")
    for name in names:
        assert other.mean(name) == pytest.approx(result.mean(name))


def test_a_stock_out_without_a_to_lasts_until_something_is_sold():
    sales = {"A": steady({32: 0.3, 33: 0, 34: 0, 35: 0}), "B": steady()}
    events = [{"Item": item, "From": "2023-09-10", "Kind": "stock-out"} for item in sales]
    result = outlook_of(sales, events=events, model="naive")
    assert result.forecast.mean == pytest.approx(100)
    assert result.history("B")[32:] == pytest.approx([103, 100, 100, 100])
    assert "Stopped" not in result.reported("A")
    assert [each.cell for each in result.found("taken to last still")] == ["B2"]


def test_a_yearly_promotion_that_is_not_listed_again_is_pointed_out():
    sales, past = {"A": steady({14: 2, 26: 2})}, promotions([14, 26])
    assert "not repeated" in outlook_of(sales, events=past, model="naive").reported("A")
    assert "not repeated" not in outlook_of(sales, events=past + promotions([38]), model="naive").reported("A")
