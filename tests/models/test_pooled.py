from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from demandsheet.models.contract import Schedule
from demandsheet.models.pooled import PooledTree
from demandsheet.models.pooled.features import ALPHA, features, item_features, walk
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
    rows = features(state, "month", np.zeros((4, 0)), np.zeros((1, 0)), state.totals)[:, 0]
    np.testing.assert_allclose(rows[:, -1], share, rtol=1e-6)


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


@pytest.mark.parametrize("rows", [slice(None), np.array([1])])
def test_prices_are_a_feature(rows):
    histories = replace(histories_of(mixed_sales(2, 12)), prices=np.array([2.5, 40.0]))
    np.testing.assert_array_equal(item_features(histories.take(rows))[:, -1], histories.prices[rows])
