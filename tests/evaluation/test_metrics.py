import numpy as np
import pytest
from sklearn import metrics as reference

from demandsheet.evaluation import metrics
from demandsheet.evaluation.classes import demand_classes


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.mae, reference.mean_absolute_error),
        (metrics.rmse, reference.root_mean_squared_error),
        (metrics.mape, reference.mean_absolute_percentage_error),
    ],
)
def test_agrees_with_scikit_learn(ours, theirs):
    actual, forecast = np.random.default_rng(0).uniform(1, 50, (2, 4, 30))
    np.testing.assert_allclose(ours(actual, forecast), theirs(actual.T, forecast.T, multioutput="raw_values"))


def test_worked_by_hand():
    actual, forecast, history = [10, 0, 30, np.nan], [12, 4, 24, 99], [1, 5, 3, 9]
    assert metrics.mape(actual, forecast) == pytest.approx(0.2)
    assert metrics.mape_skipped(actual, forecast) == 1
    assert metrics.wmape(actual, forecast) == pytest.approx(12 / 40)
    assert metrics.smape(actual, forecast) == pytest.approx((4 / 22 + 2 + 12 / 54) / 3)
    assert metrics.mase(actual, forecast, history) == pytest.approx(4 / 4)
    assert metrics.mase(actual, forecast, history, lag=2) == pytest.approx(4 / 3)
    assert metrics.rmsse(actual, forecast, history) == pytest.approx(1)


def test_wd_divides_by_the_forecasts_and_bias_by_the_actuals():
    assert metrics.wd([40, 40], [50, 50]) == pytest.approx(0.2)
    assert metrics.bias([40, 40], [50, 50]) == pytest.approx(0.25)


def test_undefined_is_neither_zero_nor_infinite():
    assert np.isnan(metrics.mape([0, 0], [1, 2]))
    assert np.isnan(metrics.mase([1, 2], [2, 2], [7, 7, 7]))
    assert np.isnan(metrics.wd([1, 2], [0, 0]))
    assert np.isnan(metrics.mae([], []))


def test_demand_classes():
    values = np.array(
        [[9, 10, 11, 10], [1, 30, 2, 1], [0, 5, 0, 5], [0, 1, 0, 40], [0, 0, 0, 0], [np.nan, np.nan, 4, 5]]
    )
    assert demand_classes(values).tolist() == ["smooth", "erratic", "intermittent", "lumpy", "no sales", "smooth"]
