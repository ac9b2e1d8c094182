"""From the raw rows: the backtest says what a run on that day would have, and one distribution answers everything."""

import numpy as np
import pandas as pd
import pytest

import demandsheet
from demandsheet.inventory.levels import lead_time_demand
from tests.forecasting.outlooks import dates, outlook_of, sales_of

WEEKS = dates(104, "week")


def troubled_sales(seed, items=3):
    """In branches: steady sellers with stock-outs, returns, gaps and promotions, slow movers, and a late launch."""
    random, histories, promoted = np.random.default_rng(seed), {}, []
    for item in range(items):
        course = np.exp(random.normal(0, 0.05, 90).cumsum() + np.sin(np.arange(90) / 6))
        for branch in "NSEW":
            on_promotion = (random.random(90) < 0.15) & (item % 3 == 0)
            level = 100 if item % 3 < 2 else 0.7 * course / course.mean()
            sold = random.poisson(level * (1 + on_promotion), 90).astype(float)
            if item % 3 < 2:
                out = random.integers(64, 85)
                sold[out : out + 3] = 0
                sold[random.integers(66, 90)] = -150
                sold[random.integers(66, 89)] = np.nan
            if (item, branch) == (1, "W"):
                sold[:75] = np.nan
            histories[f"P{item}/{branch}"] = sold
            promoted += on_promotion.tolist()
    return sales_of(histories, "week").assign(Promotion=np.array(promoted, dtype=int)).dropna()


def as_events(sales):
    events = sales.loc[sales["Promotion"] > 0, ["Item", "Branch", "Date"]].rename(columns={"Date": "From"})
    stock_out = {"Item": "P1", "Branch": "N", "From": WEEKS[79], "Kind": "stock-out"}
    return sales.drop(columns="Promotion"), [*events.assign(Kind="promotion").to_dict("records"), stock_out]


def said_and_run(sales, events, position, **settings):
    """The backtest's forecasts from one origin, and those of a real run on the rows up to it."""
    whole = outlook_of(sales, events=events, **settings).forecast
    for place in position:
        known = sales[sales["Date"] < WEEKS[whole.backtest.origins[place]]]
        real = outlook_of(known, events=events, horizon=12, **settings).forecast
        passed = np.s_[:, : whole.demand.calendar.length - whole.backtest.origins[place]]
        yield whole.backtest.forecasts[whole.index.find(real.index), place][passed], real.mean[passed]


@pytest.mark.parametrize("listed", [False, True], ids=["promotions in the sales", "promotions on Events"])
@pytest.mark.parametrize(("seed", "model"), [(0, "auto"), (1, "auto"), (2, "ets")])
def test_the_backtest_is_a_real_run_at_every_origin(seed, model, listed):
    sales, events = as_events(troubled_sales(seed)) if listed else (troubled_sales(seed), None)
    for said, real in said_and_run(sales, events, range(10), model=model):
        np.testing.assert_allclose(said, real, rtol=1e-5, atol=1e-7)


def test_those_sales_do_have_stock_outs_promotions_and_pooled_branches():
    result = outlook_of(troubled_sales(0))
    assert {"promoted", "pooled"} <= {found.code for found in result.findings}
    assert result.found("taken for a stock-out")


def test_a_stock_out_is_not_known_by_the_sale_after_it():
    result = outlook_of({"A": np.r_[np.full(33, 100), 0, 0, 100]}, model="moving_average")
    assert result.mean("A") == pytest.approx(100)
    assert result.forecast.backtest.forecasts[0, -1, 0] == pytest.approx(400 / 6)


@pytest.mark.parametrize("model", ["auto", "arima"])
def test_a_catalogue_that_trains_and_a_costly_model_are_real_runs_where_they_are_fitted(model):
    ((said, real),) = said_and_run(troubled_sales(3, items=6), None, [0], model=model)
    np.testing.assert_allclose(said, real, rtol=1e-5, atol=1e-7)


def test_no_later_row_reaches_the_backtest_of_a_catalogue_that_trains():
    sales = troubled_sales(4, items=6)
    before = outlook_of(sales).forecast.backtest
    later = sales["Date"] >= WEEKS[before.origins[5]]
    after = outlook_of(sales.assign(Quantity=sales["Quantity"].mask(later, 300))).forecast.backtest
    np.testing.assert_allclose(after.forecasts[:, :6], before.forecasts[:, :6], rtol=1e-9)
    assert not np.allclose(after.forecasts[:, 6], before.forecasts[:, 6], equal_nan=True)


@pytest.mark.parametrize("model", ["auto", "holt_winters"])
def test_the_horizon_changes_neither_forecast_nor_range_nor_plan(model):
    sales = troubled_sales(5, items=6)
    short, long = (outlook_of(sales, horizon=horizon, model=model, correction="full") for horizon in (2, 40))
    np.testing.assert_allclose(long.forecast.corrected[:, :2], short.forecast.corrected, rtol=1e-5)
    np.testing.assert_allclose(long.range[..., :2], short.range, rtol=1e-5)


@pytest.mark.parametrize("model", ["auto", "sba"])
def test_a_periods_reorder_point_is_the_same_percentile_of_the_range(model):
    forecast = outlook_of(troubled_sales(6), model=model, correction="off").forecast
    np.testing.assert_array_equal(
        lead_time_demand(forecast, 7).quantile(0.9), forecast.distribution.interval(0.8)[1, :, 0]
    )


@pytest.mark.parametrize("past", [[], [20, 40, 60]])
def test_a_tiny_promotion_moves_the_range_by_as_little(past):
    sales = 1000.5 * np.random.default_rng(7).lognormal(0, 0.2, 90)
    sales[past] *= [2, 3, 1.5][: len(past)]
    events = [{"Item": "A", "From": WEEKS[week], "Kind": "promotion"} for week in past]
    tiny = {"Item": "A", "From": WEEKS[92], "Kind": "promotion", "Uplift": "0.01%"}
    without, with_it = (
        outlook_of({"A": sales}, events=each or None, period="week") for each in (events, [*events, tiny])
    )
    np.testing.assert_allclose(with_it.range, without.range, rtol=3e-4)
    assert with_it.mean("A")[2] > without.mean("A")[2]


def test_quantiles_come_as_columns_and_agree_with_the_range():
    table = demandsheet.forecast(troubled_sales(8), 3, quantiles="90,1,10,50")
    assert list(table)[3:] == ["forecast", "lo_80", "hi_80", "q_1", "q_10", "q_50", "q_90", "model"]
    pd.testing.assert_series_equal(table["q_90"], table["hi_80"], check_names=False)
    assert (np.diff(table.filter(like="q_"), axis=1) >= 0).all()


def test_a_steady_seller_with_a_low_plan_sells_less_and_not_more_seldom():
    sales = {"A": np.random.default_rng(9).poisson(3000, 36)}
    ending = outlook_of(sales, [{"Item": "A", "End": "2024-01-03"}])
    assert ending.range[:, 0, 0] == pytest.approx(ending.mean("A")[0], rel=0.15)
    low = outlook_of(sales).forecast.distribution.around(np.full((1, 6), 30.0))
    assert low.over(np.array([0]), np.zeros(1), np.full(1, 31.0)).exceeds(10) > 0.99


def test_a_young_item_that_has_always_sold_is_no_slow_mover_for_being_among_them():
    random = np.random.default_rng(10)
    sales = {f"P{row}": random.poisson(0.2, 36) for row in range(50)} | {"A": np.r_[[0] * 31, random.poisson(3000, 5)]}
    result = outlook_of(sales)
    assert result.range[0, result.row("A"), 0] > 2000


def test_huge_lumps_have_a_range():
    low, high = outlook_of({"A": [0, 0, 200_000, 0, 210_000, 0] * 6}, model="sba").range
    assert (low == 0).all() and high == pytest.approx(210_000, rel=0.3)
