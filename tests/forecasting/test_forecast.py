import numpy as np
import pytest

from demandsheet.core.errors import InputError
from demandsheet.core.settings import Settings
from demandsheet.forecasting.lifecycle.stops import find_stops
from demandsheet.forecasting.table import forecast_table
from tests.forecasting.outlooks import dates, outlook_of
from tests.panels import demand_of

RISING = np.arange(100.0, 136)


def test_an_item_takes_its_own_model_and_category():
    result = outlook_of({"A": RISING, "B": RISING}, [{"Item": "b", "Model": "Naive", "Category": "K"}], model="theta")
    assert result.forecast.models.tolist() == ["theta", "naive"]
    assert result.mean("B") == pytest.approx(135)
    assert result.forecast.index["Category"].tolist() == ["", "K"]


def test_an_unknown_model_is_refused_with_its_cell():
    with pytest.raises(InputError, match=r"cell B3.*no model 'magic'"):
        outlook_of({"A": RISING, "B": RISING}, [{"Item": "A", "Model": "ses"}, {"Item": "B", "Model": "magic"}])


def test_the_guide_is_resolved_to_the_model_of_the_role():
    result = outlook_of({"A": np.full(36, 50)}, [{"Item": "A", "Model": "guide"}])
    assert (result.reported("A", "Model"), result.reported("A", "Treatment")) == ("naive", "zero")
    assert "Cash cow" in result.reported("A")


def test_substitutes_short_histories_and_stopped_items_are_reported():
    sales = {"young": RISING * (RISING > 132), "stopped": RISING * (RISING < 128), "fine": RISING}
    result = outlook_of(sales, model="holt_winters")
    assert result.found("holt_winters could not forecast these items: young.")
    assert result.found("under 6 months of history: young.")
    assert result.found("stopped selling: stopped.")
    assert result.reported("fine") == ""


def test_a_stopped_item_is_forecast_near_zero():
    result = outlook_of({"stopped": RISING * (RISING < 130), "fine": RISING})
    assert result.mean("stopped").max() < 0.02 * RISING.mean()


def test_a_pause_that_is_usual_is_no_stop():
    summer = np.resize([0] * 3 + [50] * 5 + [0] * 4, 36)
    slow = np.random.default_rng(0).poisson(0.2, (300, 36))
    assert not find_stops(demand_of(summer)).stopped.any()
    assert find_stops(demand_of(slow)).stopped.mean() < 0.03


def test_the_table_has_a_row_per_item_branch_and_period():
    result = outlook_of({"007/N": RISING, "007/S": 2 * RISING}, model="naive", horizon=2, level=0.95)
    table = forecast_table(
        result.forecast.index, result.forecast.models, result.forecast.distribution, Settings(level=0.95)
    )
    assert list(table) == ["item", "branch", "date", "forecast", "lo_95", "hi_95", "model"]
    assert table.iloc[3, :4].tolist() == ["007", "S", dates(38)[-1], 270]


def branch_sales(rates, seed=0):
    counts = np.random.default_rng(seed).poisson(rates)
    return {f"P{item}/B{branch}": counts[item, branch] for item, branch in np.ndindex(counts.shape[:2])}


def test_slow_branches_with_a_common_course_are_pooled_and_gain_by_it():
    course = np.exp(np.random.default_rng(1).normal(0, 0.25, (8, 1, 48)).cumsum(axis=2))
    rates = np.broadcast_to(0.7 * course / course.mean(axis=2, keepdims=True), (8, 25, 48))
    pooled, alone = (outlook_of(branch_sales(rates), pool_branches=each) for each in ("auto", "off"))
    truth = np.array([rates[int(item[1:]), 0, -1] for item in pooled.forecast.index["Item"]])
    assert np.std(pooled.forecast.mean[:, 0] - truth) < 0.9 * np.std(alone.forecast.mean[:, 0] - truth)
    assert pooled.found("forecast in total and shared out") and not alone.found("forecast in total")
    assert np.nanmean(pooled.forecast.backtest.errors**2) < np.nanmean(alone.forecast.backtest.errors**2)


def test_fast_rows_and_rows_with_a_model_of_their_own_are_never_pooled():
    rates = np.full((2, 12, 36), 0.5)
    rates[0, 0] = 40
    items = [{"Item": "P1", "Model": "sba"}]
    pooled, alone = (outlook_of(branch_sales(rates), items, pool_branches=each) for each in ("auto", "off"))
    for name in ("P0/B0", "P1/B3"):
        assert pooled.mean(name) == pytest.approx(alone.mean(name))
        assert "share" not in pooled.reported(name)
