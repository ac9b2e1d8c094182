from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from demandsheet.core.drivers import Drivers
from demandsheet.models.contract import Schedule
from demandsheet.models.pooled import PooledTree
from demandsheet.models.pooled.features import ALPHA, features, walk
from demandsheet.models.registry import load_model
from tests.panels import histories_of, mixed_sales


def state_at_the_end(values):
    return list(walk(histories_of(values), values.shape[1]))[-1]


def test_smoothing_and_the_ratio_feature_agree_with_pandas():
    values = mixed_sales(4, 30)
    state = state_at_the_end(values)
    single = pd.DataFrame(values.T).ewm(alpha=ALPHA, adjust=False).mean()
    np.testing.assert_allclose(state.single[:, 0], single.iloc[-1])
    np.testing.assert_allclose(state.double[:, 0], single.ewm(alpha=ALPHA, adjust=False).mean().iloc[-1])
    share = single.iloc[-1] / pd.Series(values.sum(axis=0)).ewm(alpha=ALPHA, adjust=False).mean().iloc[-1]
    rows = features(state, histories_of(values), np.zeros((4, 0)), np.array([30]), state.totals)[:, 0]
    np.testing.assert_allclose(rows[:, -2], share, rtol=1e-6)


def test_the_joint_update_rebuilds_every_feature_from_all_items_forecasts():
    values, schedule = mixed_sales(6, 40), Schedule.at(40, horizon=4)
    model = PooledTree().learn(histories_of(values), schedule)
    forecast = model.predict(histories_of(values), schedule).mean[:, 0]
    for step in range(1, 4):
        as_if_sold = np.hstack([values, forecast[:, :step]])
        totals = state_at_the_end(as_if_sold).totals
        np.testing.assert_allclose(model.totals[40][step], totals[0])
        next_step = Schedule(np.array([40 + step]), np.array([40]), 1)
        again = replace(model, totals={40 + step: totals}).predict(histories_of(as_if_sold), next_step)
        np.testing.assert_allclose(again.mean[:, 0, 0], forecast[:, step])


def test_a_new_item_takes_its_season_from_the_others():
    december = np.where(np.arange(47) % 12 == 11, 2.0, 1.0)
    random = np.random.default_rng(0)
    values = random.uniform(50, 500, (40, 1)) * december * random.normal(1, 0.05, (40, 47))
    values[0, :36] = np.nan  # has never seen a December
    histories, schedule = histories_of(values), Schedule.at(47, horizon=1)
    forecast = PooledTree().learn(histories, schedule).predict(histories, schedule).mean[:, 0, 0]
    assert forecast[0] > 1.2 * np.nanmean(values[0])


def test_a_coming_price_cut_lifts_the_forecast_as_past_ones_lifted_the_sales():
    random = np.random.default_rng(0)
    prices = random.choice([10.0, 10.0, 7.0], (30, 52))
    prices[:, 48:] = [10, 7, 10, 7]
    sales = random.poisson(np.where(prices < 10, 200, 100))
    histories, schedule = (
        replace(histories_of(sales[:, :48]), drivers=Drivers({"Price": prices})),
        Schedule.at(48, horizon=4),
    )
    mean = load_model("pooled_tree").learn(histories, schedule).predict(histories.take(slice(10)), schedule).mean
    assert mean[:, 0].mean(axis=0) == pytest.approx([100, 200, 100, 200], rel=0.15)
