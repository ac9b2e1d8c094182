import numpy as np
import pytest
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.holtwinters import ExponentialSmoothing, SimpleExpSmoothing
from statsmodels.tsa.seasonal import seasonal_decompose

from demandsheet.models import recursions
from demandsheet.models.contract import Schedule
from demandsheet.models.recursions import ADDITIVE, MULTIPLICATIVE, NO_SEASON
from demandsheet.models.seasonality.classical import classical_indices
from demandsheet.models.smoothing import Ets, HoltWinters, Ses
from demandsheet.models.theta import Theta
from tests.panels import histories_of

MONTHS = np.arange(84)
SHAPE = 1 + 0.3 * np.sin(2 * np.pi * MONTHS / 12)
TRUTH = (100 + MONTHS) * SHAPE
SALES = (TRUTH + np.random.default_rng(0).normal(0, 4, 84))[:72]
FORMS = {None: NO_SEASON, "add": ADDITIVE, "mul": MULTIPLICATIVE}


def forecast(model, values, horizon=12):
    return model.predict(histories_of(values), Schedule.at(len(values), horizon=horizon))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("phi", [0.0, 0.9, 1.0])
def test_the_recursion_agrees_with_statsmodels_at_fixed_parameters(form, phi):
    values, alpha, beta, gamma = SALES / 100, 0.3, 0.2, 0.25
    indices = SHAPE[:12] - (form == "add")
    starts = ({"initial_trend": 0.01} if phi else {}) | ({"initial_seasonal": indices} if form else {})
    parameters = {"smoothing_trend": beta} if phi else {}
    parameters |= {"damping_trend": phi} if 0 < phi < 1 else {}
    parameters |= {"smoothing_seasonal": gamma * (1 - alpha)} if form else {}
    theirs = ExponentialSmoothing(
        values,
        trend="add" if phi else None,
        damped_trend=0 < phi < 1,
        seasonal=form,
        seasonal_periods=12,
        initialization_method="known",
        initial_level=1.0,
        **starts,
    ).fit(smoothing_level=alpha, optimized=False, **parameters)

    table = recursions.candidates([0.9, alpha], [beta], [gamma], [phi])
    state = np.tile(np.r_[1.0, 0.01, 0.0, indices].astype(np.float32)[:, None], 2)
    recursions.smooth(values.astype(np.float32), np.ones(72, np.float32), MONTHS % 12, table, FORMS[form], state)
    ours = state[:, 1]
    assert ours[recursions.LEVEL] == pytest.approx(theirs.level[-1], rel=1e-4)
    assert ours[recursions.SQUARES] == pytest.approx(theirs.sse, rel=1e-4)
    if phi:
        assert ours[recursions.TREND] == pytest.approx(theirs.trend[-1], abs=1e-5)
    if form:
        np.testing.assert_allclose(ours[recursions.SEASONS :], theirs.season[-12:], atol=1e-5)


@pytest.mark.parametrize("form", ["add", "mul"])
def test_classical_indices_agree_with_statsmodels(form):
    ours = classical_indices(SALES.astype(np.float32), MONTHS % 12, 12, FORMS[form])
    np.testing.assert_allclose(ours, seasonal_decompose(SALES, form, period=12).seasonal[:12], atol=1e-4)


def test_ses_finds_the_alpha_that_statsmodels_finds():
    random = np.random.default_rng(1)
    values = 100 + random.normal(0, 2, 200).cumsum() + random.normal(0, 4, 200)
    theirs, ours = SimpleExpSmoothing(values, initialization_method="estimated").fit(), forecast(Ses(), values)
    assert ours.details["alpha"][0] == pytest.approx(theirs.params["smoothing_level"], abs=0.02)
    np.testing.assert_allclose(ours.mean[0, 0], theirs.forecast(12), rtol=0.002)


def test_theta_agrees_with_statsmodels():
    theirs = ThetaModel(SALES, period=12, method="multiplicative").fit().forecast(12)
    np.testing.assert_allclose(forecast(Theta(), SALES).mean[0, 0], theirs, rtol=0.01)


@pytest.mark.parametrize("model", [Ets(), HoltWinters()], ids=["ets", "holt_winters"])
def test_trend_and_season_are_recovered_across_gaps(model):
    values = SALES.copy()
    values[[5, 30, 31, 70]] = np.nan
    np.testing.assert_allclose(forecast(model, values).mean[0, 0], TRUTH[72:], rtol=0.05)


def test_holt_winters_is_additive_with_zeros_and_needs_two_seasons():
    assert forecast(HoltWinters(), SALES).details["season_form"][0] == "multiplicative"
    assert forecast(HoltWinters(), SALES * (MONTHS[:72] % 12 > 0)).details["season_form"][0] == "additive"
    assert np.isnan(forecast(HoltWinters(), SALES[:23]).mean).all()
