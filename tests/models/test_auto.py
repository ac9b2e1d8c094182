import numpy as np
import pytest

from demandsheet.evaluation.metrics import rmse
from demandsheet.models.auto.gate import PRIOR, SIGNATURE, Gate, prior_gate
from demandsheet.models.auto.inputs import INPUTS, ITEM_INPUTS, STEP_INPUTS
from demandsheet.models.auto.members import TERMS
from demandsheet.planning.model_details import worded_details
from tests.panels import calendar_of, demand_of, forecast_from, mixed_sales
from training.train_gate import reference_values, train_prior

MONTHS = np.arange(72)
ROUNDING = 1e-3  # of an input's mean or deviation, on another processor


def forecast(values, horizon=12, period="month", model="auto", **about):
    return forecast_from(demand_of(values, period, **about), horizon=horizon, model=model)


def worded(result):
    return worded_details(result.details, result.demand.calendar)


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
    about = worded(result).iloc[0]
    assert about["Trend"].startswith("up")
    assert about["Season"].startswith("high in November")
    assert about["Main members"].count("%") == 3
    assert result.accuracy.gain_over_naive[0] > 0.5


def test_noise_is_not_taken_for_a_season():
    results = [forecast(100 * noise(0.1, 48, seed)) for seed in range(10)]
    assert np.mean([result.mean.std() for result in results]) < 2
    assert sum(worded(result)["Season"][0] == "none" for result in results) >= 9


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
    inputs = [random.normal(size=shape) for shape in ((3, len(ITEM_INPUTS)), (3, 2, len(STEP_INPUTS)), (3, 2, TERMS))]
    output = Gate(weights).forward(*inputs)
    pulls = random.normal(size=output.mean.shape), random.normal(size=output.spread.shape)
    for position, gradient in enumerate(Gate(weights).gradients(*inputs, output, *pulls)):
        nudge = random.normal(size=gradient.shape) * 1e-7
        moved = Gate([array + nudge if at == position else array for at, array in enumerate(weights)]).forward(*inputs)
        change = ((moved.mean - output.mean) * pulls[0]).sum() + ((moved.spread - output.spread) * pulls[1]).sum()
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-2)


def test_the_training_script_repeats_and_fits_the_shipped_gate():
    first, second = (train_prior(catalogues=12, updates=5).weights for _ in range(2))
    assert [array.shape for array in first] == [array.shape for array in prior_gate().weights]
    assert all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


def test_every_input_is_computed_as_when_the_gate_was_trained():
    with np.load(PRIOR) as saved:
        distances = np.abs(reference_values() - saved["reference"]).max(axis=1)
    changed = [name for name, distance in zip(INPUTS, distances, strict=True) if not distance < ROUNDING]
    assert not changed, "Undo the change, or run: python -m training.train_gate"


def test_any_two_inputs_differ_in_name_and_reference_so_that_a_swap_shows():
    with np.load(PRIOR) as saved:
        reference = saved["reference"]
    distances = np.abs(reference[:, None] - reference).max(axis=2)
    assert distances[np.triu_indices(len(INPUTS), 1)].min() > 2 * ROUNDING
    assert len(set(INPUTS)) == len(prior_gate().weights[0]) + len(prior_gate().weights[1])


@pytest.mark.parametrize("part", SIGNATURE)
def test_weights_trained_on_another_order_are_refused(part, tmp_path, monkeypatch):
    prior_gate().save(path := tmp_path / "gate.npz", np.zeros(0))
    assert all(map(np.array_equal, Gate.load(path).weights, prior_gate().weights))
    first, second, *rest = SIGNATURE[part]
    monkeypatch.setitem(SIGNATURE, part, (second, first, *rest))
    with pytest.raises(ValueError, match=f"trained on other {part}"):
        Gate.load(path)
