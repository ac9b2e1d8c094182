import numpy as np
import pytest

from demandsheet.evaluation import metrics
from demandsheet.evaluation.backtest import backtest_origins
from tests.panels import calendar_of, demand_of, forecast_from, mixed_sales

SALES = mixed_sales(300, 72)
STEADY = np.arange(300) % 3 != 2


def forecast(values, **given):
    return forecast_from(demand_of(values), **given)


@pytest.mark.parametrize("model", ["auto", "ets", "naive"])
@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_a_range_holds_its_share_of_outcomes(model, level):
    low, high = forecast(SALES[:, :60], model=model).distribution.interval(level)
    inside = (low <= SALES[:, 60:]) & (SALES[:, 60:] <= high)
    assert inside[STEADY].mean() == pytest.approx(level, abs=0.08)


@pytest.mark.parametrize("model", ["auto", "sba"])
def test_slow_items_get_whole_ranges_that_tell_lumps_from_single_units(model):
    random = np.random.default_rng(0)
    values = np.vstack([random.poisson(2, (20, 60)), 8 * (random.random((20, 60)) < 0.25)])
    low, high = forecast(values, model=model).distribution.interval(0.95)
    assert (high % 1 == 0).all()
    assert (low[20:] == 0).all()
    assert high[20:].mean() > 1.3 * high[:20].mean()


def test_the_errors_shown_are_near_those_that_follow():
    result = forecast(SALES[STEADY, :60])
    withheld = metrics.wmape(SALES[STEADY, 60:], result.mean)
    assert result.accuracy.wmape.mean() == pytest.approx(withheld.mean(), rel=0.1)


def test_the_correction_removes_a_planted_bias():
    # A moving average always trails steady growth.
    values = 100 * 1.03 ** np.arange(72) * np.random.default_rng(0).normal(1, 0.02, (20, 72))
    result = forecast(values[:, :60], model="moving_average")
    before, after = (metrics.bias(values[:, 60:], plan).mean() for plan in (result.mean, result.corrected))
    assert before < -0.08
    assert abs(after) < 0.25 * abs(before)


def test_the_correction_does_no_harm_where_errors_are_chance():
    result = forecast(SALES[:, :60])
    before, after = (metrics.rmse(SALES[:, 60:], plan).mean() for plan in (result.mean, result.corrected))
    assert after <= 1.005 * before


def test_the_full_correction_is_one_minus_wd_and_off_is_none():
    full, off = (forecast(SALES[:6], model="ses", correction=mode) for mode in ("full", "off"))
    np.testing.assert_allclose(full.corrected, full.mean * (1 - full.accuracy.wd[:, None]))
    np.testing.assert_array_equal(off.corrected, off.mean)


@pytest.mark.parametrize("length", [1, 2, 5, 24, 500])
def test_origins_ascend_and_leave_most_of_the_history_to_learn_from(length):
    origins = backtest_origins(calendar_of(length))
    assert ((origins >= length / 2) & (origins < length)).all()
    assert (np.diff(origins) > 0).all()
    assert len(origins) or length == 1
