import numpy as np
import pytest
from statsmodels.tsa.seasonal import seasonal_decompose

from demandsheet.models.contract import Schedule
from demandsheet.models.decomposition import Decomposition
from tests.panels import histories_of, mixed_sales


@pytest.mark.parametrize(("period", "season", "length"), [("month", 12, 34), ("day", 7, 45)])
@pytest.mark.parametrize("form", ["multiplicative", "additive"])
def test_agrees_with_statsmodels_and_a_least_squares_line(period, season, length, form):
    values = mixed_sales(1, length, season)[0]
    if form == "additive":
        values[9] = 0
    indices = np.resize(seasonal_decompose(values, form, period=season).seasonal[:season], length + 14)
    remove, restore = (np.subtract, np.add) if form == "additive" else (np.divide, np.multiply)
    line = np.polyfit(np.arange(length), remove(values, indices[:length]), 1)
    expected = restore(np.polyval(line, length + np.arange(14)), indices[length:])

    prediction = Decomposition().predict(histories_of(values, period), Schedule.at(length, horizon=14))
    np.testing.assert_allclose(prediction.mean[0, 0], expected, rtol=1e-5)
    assert prediction.details["season_form"][0] == form


def test_under_two_seasons_it_is_the_line_alone():
    prediction = Decomposition().predict(histories_of([np.nan, 10, 12, np.nan, 16, 18]), Schedule.at(6, horizon=2))
    np.testing.assert_allclose(prediction.mean[0, 0], [20, 22])
    assert prediction.details["season_form"][0] == "none"


def test_a_large_sale_out_of_season_takes_differences_and_is_not_multiplied_up():
    values = np.where(np.arange(40) % 12 == 5, 1000.0, 1.0)
    values[-2] = 900
    prediction = Decomposition().predict(histories_of(values), Schedule.at(40, horizon=12))
    assert prediction.details["season_form"][0] == "additive"
    assert 1000 < prediction.mean.max() < 1200


def test_the_line_levels_off_after_as_many_periods_as_it_was_drawn_through():
    prediction = Decomposition().predict(histories_of([10, 20, 30, 40, np.nan]), Schedule.at(5, horizon=5))
    np.testing.assert_allclose(prediction.mean[0, 0], [60, 70, 80, 80, 80])
