"""A fit that runs away has failed, whichever model made it."""

import numpy as np
import pytest

from demandsheet.forecasting.modelling import SUBSTITUTE, predict
from demandsheet.models.contract import Model, Prediction, Schedule
from demandsheet.planning.plan_tables import accuracy_table
from tests.panels import demand_of, forecast_from, outlook_from


class Hundreds(Model):
    def predict(self, histories, schedule):
        return Prediction(np.full((len(histories), len(schedule.origins), schedule.horizon), 100.0))


def test_each_origin_is_judged_by_the_sales_before_it():
    demand = demand_of([*np.full(20, 10), 90])
    forecasts = predict(Hundreds(), demand, "auto", Schedule.at(20, 21, horizon=2)).mean[0]
    np.testing.assert_array_equal(forecasts, [[np.nan, np.nan], [100, 100]])


def test_the_substitute_is_used_and_named_but_steep_growth_stands():
    freak_order, growing = [*np.ones(39), 1000], 10 * np.arange(1, 41)
    outlook = outlook_from(demand_of([freak_order, growing]), model="holt_winters", horizon=120)
    forecast = outlook.forecast
    assert forecast.models.tolist() == [SUBSTITUTE, "holt_winters"]
    assert accuracy_table(outlook)["Remark"].tolist() == ["Far above any past sale under holt_winters", ""]
    assert forecast.mean[0].max() < 1000
    assert forecast.mean[1, -1] > 3 * 400


@pytest.mark.parametrize(("missing", "expected"), [("auto", 100), ("mean", 100), ("drop", 100), ("zero", 400 / 6)])
def test_the_substitute_treats_unknown_periods_as_the_model_would_have(missing, expected):
    history = np.where(np.isin(np.arange(20), (15, 17)), np.nan, 100)
    forecast = forecast_from(demand_of(history), model="holt_winters", missing=missing)
    assert forecast.models.tolist() == [SUBSTITUTE]
    assert forecast.mean == pytest.approx(expected)
