"""ARIMA against statsmodels, and on series whose orders are known."""

import warnings

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import adfuller, kpss

from demandsheet.models.arima import Arima, statistics
from demandsheet.models.arima.fit import Differences, Series, Terms
from demandsheet.models.contract import Schedule
from tests.panels import histories_of


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def at_lag(lag, coefficient):
    return [1, *[0] * (lag - 1), coefficient]


FIXED_ORDERS = {
    "(2,0,1) with mean": (Terms(2, 1, constant=1), Differences(), lfilter([1, 0.5], [1, -0.6, 0.3], noise(150)) + 2),
    "(0,1,1) with drift": (Terms(0, 1, constant=1), Differences(1), lfilter([1, -0.5], [1, -1], noise(80) + 0.4)),
    "(3,2,0)": (Terms(3), Differences(2), lfilter([1], [1, 0.5, 0.3, 0.2], noise(90)).cumsum().cumsum()),
    "(0,1,1)(0,1,1)[12]": (
        Terms(0, 1, 0, 1),
        Differences(1, 1, 12),
        lfilter(np.convolve([1, -0.4], at_lag(12, -0.6)), np.convolve([1, -1], at_lag(12, -1)), noise(96)),
    ),
    "(1,0,1)(1,0,1)[4] with mean": (
        Terms(1, 1, 1, 1, 1),
        Differences(0, 0, 4),
        lfilter(np.convolve([1, 0.4], at_lag(4, -0.3)), np.convolve([1, -0.5], at_lag(4, -0.8)), noise(160)),
    ),
}


@pytest.mark.parametrize("label", FIXED_ORDERS)
def test_fit_and_forecasts_at_fixed_orders_agree_with_statsmodels(label):
    terms, differences, values = FIXED_ORDERS[label]
    fitted = values[:-5]
    ours = Series(fitted, differences).fit(terms)
    seasonal = (terms.seasonal_ar, differences.seasonal, terms.seasonal_ma, differences.season)
    with warnings.catch_warnings(action="ignore"):
        theirs = ARIMA(
            fitted,
            order=(terms.ar, differences.plain, terms.ma),
            seasonal_order=seasonal if differences.season > 1 else (0, 0, 0, 0),
            trend="ct"[differences.plain] if terms.constant else "n",
        ).fit()
    assert (ours.order, ours.constant) == label.partition(" with ")[::2]
    assert ours.log_likelihood == pytest.approx(theirs.llf, abs=2e-3)
    assert ours.aicc == pytest.approx(theirs.aicc, abs=5e-3)
    for row, polynomial in enumerate((theirs.polynomial_reduced_ar, theirs.polynomial_reduced_ma)):
        np.testing.assert_allclose(ours.polynomials[row, : len(polynomial)], polynomial, atol=3e-3)
    np.testing.assert_allclose(ours.forecast(fitted, 15), theirs.forecast(15), rtol=1e-3, atol=5e-3)
    np.testing.assert_allclose(ours.forecast(values, 3), theirs.append(values[-5:]).forecast(3), rtol=1e-3, atol=5e-3)


@pytest.mark.parametrize("length", [20, 72, 300])
@pytest.mark.parametrize("memory", [0.0, 0.7, 1.0])
def test_p_values_agree_with_statsmodels(length, memory):
    values = lfilter([1], [1, -memory], noise(length, seed=length))
    with warnings.catch_warnings(action="ignore"):
        unit_root = adfuller(values, statistics.adf_lags(length), autolag=None)[1]
        stationary = kpss(values, nlags=statistics.kpss_lags(length))[1]
    assert statistics.adf(values) == pytest.approx(unit_root, abs=1e-7)
    assert statistics.kpss(values) == pytest.approx(stationary)
    assert statistics.jarque_bera(values) == pytest.approx(jarque_bera(values)[1])
    assert statistics.ljung_box(values, 10, 2) == pytest.approx(acorr_ljungbox(values, [10], model_df=2).iloc[0, 1])


def predicted(values, horizon=12):
    histories = histories_of(values)
    return Arima().predict(histories, Schedule.at(histories.calendar.length, horizon=horizon))


def share_of_orders(values, test):
    return np.mean([test(order) for order in predicted(values).details["arima_order"]])


def test_differences_a_random_walk_and_not_noise():
    assert share_of_orders(100 + noise((40, 120)).cumsum(axis=1), lambda order: order[3] == "1") > 0.85
    assert share_of_orders(100 + noise((40, 120)), lambda order: order[3] == "0") > 0.85


def test_seasonal_terms_only_where_the_season_is_real():
    plain = 100 + 5 * noise((40, 72))
    assert share_of_orders(plain, lambda order: "[12]" in order) < 0.1
    assert share_of_orders(plain + 20 * np.sin(np.arange(72) * np.pi / 6), lambda order: "[12]" in order) == 1


def test_reports_its_tests():
    walk, spiky = 100 + noise(120).cumsum(), 100 + noise(120) + 30 * (np.arange(120) % 37 == 5)
    details = predicted([walk, spiky]).details
    assert details["adf_p_value"][1] < 0.05 < details["adf_p_value"][0]
    assert details["kpss_p_value"][0] < 0.05 < details["kpss_p_value"][1]
    assert details["normality_p_value"][1] < 0.05 < details["normality_p_value"][0]
    assert details["ljung_box_p_value"][0] > 0.05


def test_gaps_do_not_shift_the_season():
    time = np.arange(72)
    truth = 100 + 0.5 * time + 40 * np.sin(time * np.pi / 6)
    values = truth[:60] + noise(60)
    values[[3, 17, 18, 40, 58, 59]] = np.nan
    np.testing.assert_allclose(predicted(values).mean[0, 0], truth[60:], rtol=0.06)


def test_many_gaps_suggest_neither_a_season_nor_a_difference():
    values = np.where(noise((40, 96), seed=1) > 0, 100 + 5 * noise((40, 96)), np.nan)
    assert share_of_orders(values, lambda order: "[12]" in order) <= 0.15
    assert share_of_orders(values, lambda order: order[3] == "0") >= 0.85
