import numpy as np
import pytest

from demandsheet.evaluation.metrics import rmse
from demandsheet.models.auto.evidence import ITEM_INPUTS, STEP_INPUTS
from demandsheet.models.auto.gate import Gate, prior_gate
from demandsheet.models.auto.members import TERMS
from tests.panels import calendar_of, demand_of, forecast_from, mixed_sales
from training.train_gate import train_prior

MONTHS = np.arange(72)


def forecast(values, horizon=12, period="month", model="auto", **about):
    return forecast_from(demand_of(values, period, **about), horizon=horizon, model=model)


def noise(size, shape, seed=0):
    return 1 + np.random.default_rng(seed).normal(0, size, shape)


def test_a_constant_stays_constant():
    result = forecast(np.full(36, 24.0))
    np.testing.assert_allclose(result.mean, 24, rtol=1e-3)
    assert (np.diff(result.distribution.interval(0.8), axis=0) <= 1).all()


def test_a_clean_trend_and_season_are_continued_and_explained():
    truth = (200 + 4 * MONTHS) * np.where(MONTHS % 12 == 10, 2.0, 1.0)
    result = forecast((truth * noise(0.02, 72))[:60])
    np.testing.assert_allclose(result.mean[0], truth[60:], rtol=0.06)
    about = result.details.iloc[0]
    assert about["Trend"].startswith("up")
    assert about["Season"].startswith("high in November")
    assert about["Main members"].count("%") == 3
    assert result.accuracy.gain_over_naive[0] > 0.5


def test_noise_is_not_taken_for_a_season():
    results = [forecast(100 * noise(0.1, 48, seed)) for seed in range(10)]
    assert np.mean([result.mean.std() for result in results]) < 2
    assert sum(result.details["Season"][0] == "none" for result in results) >= 9


def test_a_yearly_shutdown_recurs():
    mean = forecast(100 * noise(0.05, 36) * (MONTHS[:36] % 12 != 7)).mean[0]
    assert mean[7] < 15
    np.testing.assert_allclose(np.delete(mean, 7), 100, rtol=0.12)


def test_a_dead_item_is_near_zero():
    assert forecast(np.r_[100 * noise(0.1, 32), np.zeros(16)]).mean.max() < 8


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_slow_items_are_forecast_at_their_rate(rate):
    values = np.random.default_rng(0).poisson(rate, (300, 60))
    assert forecast(values).mean.mean() == pytest.approx(rate, rel=0.2)


def test_a_new_item_takes_its_category_s_season():
    peaks = np.repeat([2, 8], 15)[:, None]
    values = 50 * np.where(MONTHS[:48] % 12 == peaks, 3, 1) * noise(0.1, (30, 48))
    values[[0, -1], :-3] = np.nan
    mean = forecast(values, categories=["spring"] * 15 + ["autumn"] * 15).mean
    assert mean[0, 2] > 2 * mean[0, 8]
    assert mean[-1, 8] > 2 * mean[-1, 2]


def test_daily_sales_keep_both_the_weekday_and_the_time_of_year():
    days = np.arange(3 * 365 + 28)
    truth = 100 * np.where(days % 7 == 5, 2, 1) * np.where((days % 365 >= 10) & (days % 365 < 24), 2.5, 1)
    mean = forecast((truth * noise(0.1, len(days)))[:-28], 28, "day").mean[0]
    np.testing.assert_allclose(mean[:7], truth[-28:-21], rtol=0.1)
    np.testing.assert_allclose(mean[14:21], truth[-14:-7], rtol=0.35)


def test_working_days_are_followed():
    edges = calendar_of(72).first_day(np.arange(73))
    truth = 50.0 * np.busday_count(edges[:-1], edges[1:])
    values = truth * noise(0.01, (30, 72))
    same_month = truth[:60].reshape(5, 12).mean(axis=0)
    assert rmse(truth[60:], forecast(values[:, :60]).mean).mean() < 0.5 * rmse(truth[60:], same_month)


def test_more_accurate_than_the_single_models_on_a_mixed_catalogue():
    values = mixed_sales(150, 72)
    errors = {
        name: np.mean(rmse(values[:, 60:], forecast(values[:, :60], model=name).mean) / np.diff(values).std(axis=1))
        for name in ("auto", "ets", "theta", "seasonal_naive")
    }
    assert min(errors, key=errors.get) == "auto"


def test_neither_row_order_nor_horizon_nor_unit_changes_a_forecast():
    values = mixed_sales(40, 48) + 0.5
    demand = demand_of(values)
    mean = forecast_from(demand).mean
    order = np.random.default_rng(0).permutation(40)
    np.testing.assert_array_equal(forecast_from(demand.take(order)).mean, mean[order])
    np.testing.assert_allclose(forecast(values, horizon=30).mean[:, :12], mean, rtol=1e-4)
    np.testing.assert_allclose(forecast(values[0] / 1000).mean * 1000, forecast(values[0]).mean, rtol=1e-3)


def test_no_later_data_reaches_a_backtest_through_what_the_catalogue_teaches():
    values = mixed_sales(60, 60)
    before = forecast(values).backtest
    values[:, before.origins[3] :] *= noise(0.2, (60, 1)) + 3
    after = forecast(values).backtest
    np.testing.assert_array_equal(after.forecasts[:, :4], before.forecasts[:, :4])
    assert not np.allclose(after.forecasts[:, 4], before.forecasts[:, 4])


def test_the_gate_s_gradients_agree_with_finite_differences():
    random = np.random.default_rng(0)
    weights = [array.astype(float) for array in prior_gate().weights]
    inputs = [random.normal(size=shape) for shape in ((3, ITEM_INPUTS), (3, 2, STEP_INPUTS), (3, 2, TERMS))]
    verdict = Gate(weights).judge(*inputs)
    pulls = random.normal(size=verdict.mean.shape), random.normal(size=verdict.spread.shape)
    for position, gradient in enumerate(Gate(weights).gradients(*inputs, verdict, *pulls)):
        nudge = random.normal(size=gradient.shape) * 1e-7
        moved = Gate([array + nudge if at == position else array for at, array in enumerate(weights)]).judge(*inputs)
        change = ((moved.mean - verdict.mean) * pulls[0]).sum() + ((moved.spread - verdict.spread) * pulls[1]).sum()
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-2)


def test_the_training_script_repeats_and_fits_the_shipped_gate():
    first, second = (train_prior(catalogues=12, updates=5).weights for _ in range(2))
    assert [array.shape for array in first] == [array.shape for array in prior_gate().weights]
    assert all(np.array_equal(*pair) for pair in zip(first, second, strict=True))
