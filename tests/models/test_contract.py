"""What every registered model must do, whatever is inside it."""

import pickle
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from demandsheet.core.drivers import Drivers
from demandsheet.forecasting.modelling import Method, run_model
from demandsheet.forecasting.workers import Workers
from demandsheet.models.contract import Model, Prediction, Schedule
from demandsheet.models.registry import MODELS, is_installed, load_model
from demandsheet.planning.plan_tables import accuracy_table
from tests.panels import demand_of, histories_of, mixed_sales, outlook_from

SCHEDULE = Schedule(np.array([44, 52, 60]), np.array([44, 44, 60]), horizon=5)


@pytest.fixture(params=MODELS)
def name(request):
    if not is_installed(request.param):
        pytest.skip(f"needs the extra {MODELS[request.param].extra}")
    return request.param


def prices(count):
    return Drivers({"Price": np.random.default_rng(2).uniform(5, 15, (count, 90))})


def panel():
    values = mixed_sales(count=9)
    values[1, [7, 20, 21]] = np.nan
    values[4, :10] = np.nan
    return replace(histories_of(values, categories=list("aabbbaacc")), drivers=prices(9))


def run(name, histories):
    model = load_model(name).learn(histories, SCHEDULE)
    return model, model.predict(histories, SCHEDULE)


@cache
def reference(name):
    return run(name, panel())


def test_forecasts_every_item_origin_and_step(name):
    _, prediction = reference(name)
    assert prediction.mean.shape == (9, 3, 5)
    assert np.isfinite(prediction.mean).all()
    assert all(len(column) == 9 for column in prediction.details.values())
    assert all(re.fullmatch(r"[a-z0-9_]+", detail) for detail in prediction.details)


def test_repeats_exactly_and_leaves_its_input_alone(name):
    histories = panel()
    _, again = run(name, histories)
    np.testing.assert_array_equal(again.mean, reference(name)[1].mean)
    np.testing.assert_array_equal(histories.values, panel().values)


def test_same_numbers_reordered_in_chunks_and_in_another_process(name):
    model, whole = reference(name)
    shipped = pickle.loads(pickle.dumps(model))
    for rows in (np.array([7, 2, 5, 0, 8, 3, 1, 6]), np.array([4])):
        part = shipped.predict(panel().take(rows), SCHEDULE)
        np.testing.assert_allclose(part.mean, whole.mean[rows], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("at", [0, 1])
def test_data_after_an_origin_never_reaches_its_forecast(name, at):
    values = panel().values
    later = values[:, SCHEDULE.origins[at] :]
    later[:] = np.random.default_rng(1).poisson(900, later.shape)
    _, changed = run(name, replace(panel(), values=values))
    before = reference(name)[1].mean
    np.testing.assert_allclose(changed.mean[:, : at + 1], before[:, : at + 1], rtol=1e-6, atol=1e-9)
    assert not np.allclose(changed.mean[:, -1], before[:, -1])


@pytest.mark.parametrize(("period", "length"), [("month", 40), ("week", 30), ("day", 45), ("quarter", 9), ("month", 1)])
def test_sound_on_short_zero_and_gapped_histories(name, period, length):
    values = np.full((8, length), np.nan)
    values[0] = 24
    values[1] = 0
    values[2, -1:] = 50
    values[3, -2:] = 30
    values[4, ::2] = 10
    values[5], values[5, length // 2] = 0, 1_000
    values[6] = np.linspace(400, 0, length)
    outlook = outlook_from(demand_of(values, period), model=name, horizon=6)
    forecast, (low, high) = outlook.forecast, outlook.forecast.distribution.interval(0.8)
    for numbers in (forecast.mean, low, high, forecast.corrected):
        assert np.isfinite(numbers).all()
        assert (numbers >= 0).all()
    assert (low <= high).all()
    assert (forecast.mean.max(axis=1) <= 3 * np.nan_to_num(values).max(axis=1) + 0.5).all()
    np.testing.assert_allclose(forecast.mean[0], 24, rtol=0.1)
    substituted = forecast.models != name
    table = accuracy_table(outlook)
    assert (table["Remark"][substituted] != "").all()
    assert all(heading[0].isupper() for heading in table)  # every detail has its wording


def test_the_horizon_does_not_change_the_first_steps(name):
    _, short = reference(name)
    longer = replace(SCHEDULE, horizon=30)
    long = load_model(name).learn(panel(), longer).predict(panel(), longer)
    np.testing.assert_allclose(long.mean[..., :5], short.mean, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", [name for name in MODELS if is_installed(name) and load_model(name).trains_on(40)])
def test_nothing_after_the_first_fit_reaches_its_forecast_through_training(name):
    values, drivers = mixed_sales(count=40), prices(40)
    before = run_model(Method(name, "auto"), replace(demand_of(values), drivers=drivers), SCHEDULE, Workers())
    values[:, SCHEDULE.origins[0] :] *= 5
    after = run_model(Method(name, "auto"), replace(demand_of(values), drivers=drivers), SCHEDULE, Workers())
    np.testing.assert_array_equal(after[:, 0], before[:, 0])
    assert not np.allclose(after[:, 1], before[:, 1])


def test_drivers_stay_with_their_rows_and_keep_their_future():
    rows = np.array([7, 2])
    kept = panel().take(rows).before(30).drivers
    np.testing.assert_array_equal(kept.values["Price"], prices(9).values["Price"][rows])


class _PriceChange(Model):
    """Forecasts each coming price over the last known one."""

    def predict(self, histories, schedule):
        periods = schedule.origins[:, None] + np.arange(-1, schedule.horizon)
        price = histories.drivers.at(periods)["Price"]
        return Prediction(price[..., 1:] / price[..., :1])


def test_past_and_future_drivers_reach_a_model_in_the_forecast_and_the_backtest(monkeypatch):
    for module in ("pipeline", "modelling"):
        monkeypatch.setattr(f"demandsheet.forecasting.{module}.load_model", lambda name: _PriceChange())
    monkeypatch.setattr("demandsheet.forecasting.workers.CHUNK_ROWS", 2)
    drivers = prices(5)
    monkeypatch.setattr("demandsheet.forecasting.inputs.read_drivers", lambda *given: drivers)
    forecast = outlook_from(demand_of(np.full((5, 60), 9)), model="naive", horizon=4).forecast
    price, origin = drivers.values["Price"], forecast.backtest.origins[0]
    np.testing.assert_allclose(forecast.mean, price[:, 60:64] / price[:, [59]])
    np.testing.assert_allclose(forecast.backtest.forecasts[:, 0, 0], price[:, origin] / price[:, origin - 1])
