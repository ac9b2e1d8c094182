import numpy as np
import pytest

from demandsheet.data.settings import Settings
from demandsheet.evaluation import metrics
from demandsheet.evaluation.backtest import rolling_schedule
from demandsheet.evaluation.forecaster import forecast_demand
from demandsheet.evaluation.intervals import moved_limits
from tests.panels import calendar_of, demand_of, mixed_sales

SALES = mixed_sales(300, 72)
STEADY = np.arange(300) % 3 != 2


def forecast(values, **given):
    return forecast_demand(demand_of(values), Settings(workers=1, **given))


@pytest.mark.parametrize("model", ["auto", "ets", "naive"])
@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_a_range_holds_its_share_of_outcomes(model, level):
    result = forecast(SALES[:, :60], model=model, level=level)
    inside = (result.low <= SALES[:, 60:]) & (SALES[:, 60:] <= result.high)
    assert inside[STEADY].mean() == pytest.approx(level, abs=0.08)


@pytest.mark.parametrize("model", ["auto", "sba"])
def test_slow_items_get_whole_ranges_that_tell_lumps_from_single_units(model):
    random = np.random.default_rng(0)
    values = np.vstack([random.poisson(2, (20, 60)), 8 * (random.random((20, 60)) < 0.25)])
    result = forecast(values, model=model, level=0.95)
    assert (result.high % 1 == 0).all()
    assert (result.low[20:] == 0).all()
    assert result.high[20:].mean() > 1.3 * result.high[:20].mean()


def test_a_range_moves_with_its_forecast_unless_the_old_one_is_no_guide():
    result = forecast(np.vstack([SALES[0] + 0.5, np.zeros(72)]))
    moved = moved_limits(result, result.mean * 2 + [[0], [5]])
    np.testing.assert_allclose(moved.high[0], 2 * result.high[0])
    assert np.isnan(moved.high[1]).all()


def test_the_errors_shown_are_near_those_that_follow():
    result = forecast(SALES[STEADY, :60])
    withheld = metrics.wmape(SALES[STEADY, 60:], result.mean)
    assert result.report["WMAPE"].mean() == pytest.approx(withheld.mean(), rel=0.1)


def test_the_correction_removes_a_planted_bias():
    # A moving average always trails steady growth.
    values = 100 * 1.03 ** np.arange(63) * np.random.default_rng(0).normal(1, 0.02, (20, 63))
    result = forecast(values[:, :60], model="moving_average", horizon=3)
    before, after = (metrics.bias(values[:, 60:], plan).mean() for plan in (result.mean, result.corrected))
    assert before < -0.08
    assert abs(after) < 0.25 * abs(before)


def test_the_correction_does_no_harm_where_errors_are_chance():
    result = forecast(SALES[:, :60])
    before, after = (metrics.rmse(SALES[:, 60:], plan).mean() for plan in (result.mean, result.corrected))
    assert after <= 1.005 * before


def test_the_full_correction_is_one_minus_wd_and_off_is_none():
    full, off = (forecast(SALES[:6], model="ses", correction=mode) for mode in ("full", "off"))
    np.testing.assert_allclose(full.corrected, full.mean * (1 - full.report[["WD"]].to_numpy()))
    np.testing.assert_array_equal(off.corrected, off.mean)


@pytest.mark.parametrize("length", [1, 2, 5, 24, 500])
@pytest.mark.parametrize("horizon", [1, 12, 1000])
def test_origins_ascend_to_the_end_and_are_fitted_on_their_past(length, horizon):
    schedule = rolling_schedule(calendar_of(length), horizon)
    assert schedule.origins[0] >= length / 2
    assert schedule.origins[-1] == length
    assert (np.diff(schedule.origins) > 0).all()
    assert (schedule.fits <= schedule.origins).all()
