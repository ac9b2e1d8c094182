import numpy as np
import pandas as pd

from demandsheet.models.contract import Schedule
from demandsheet.models.simple import MovingAverage, Naive, SeasonalNaive
from tests.panels import histories_of, mixed_sales


def test_naive_steps_over_a_gap():
    prediction = Naive().predict(histories_of([3, 5, np.nan, 8]), Schedule.at(3, 4, horizon=2))
    assert prediction.mean[0].tolist() == [[5, 5], [8, 8]]


def test_seasonal_naive_keeps_the_calendar_across_a_gap():
    quarters = histories_of([1, 2, 3, 4, 10, np.nan, 30, 40], "quarter")
    assert SeasonalNaive().predict(quarters, Schedule.at(8, horizon=6)).mean[0, 0].tolist() == [10, 2, 30, 40, 10, 2]


def test_moving_average_agrees_with_pandas():
    values = mixed_sales(count=3, length=20)
    prediction = MovingAverage().predict(histories_of(values), Schedule.at(*range(1, 21), horizon=1))
    np.testing.assert_allclose(prediction.mean[:, :, 0], pd.DataFrame(values.T).rolling(6, min_periods=1).mean().T)
