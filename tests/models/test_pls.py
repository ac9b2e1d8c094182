import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from demandsheet.models.contract import Schedule
from demandsheet.models.pls import MEMBERS, STEPS, Moments, Pls, choose_components, regress
from tests.panels import histories_of, mixed_sales

AT_THE_END = Schedule.at(72, horizon=4)


def correlated_rows(weights, seed=0):
    random = np.random.default_rng(seed)
    members = 100 + 10 * random.normal(size=(60, 1)) + random.normal(size=(60, 3)) * [2, 3, 4]
    return np.column_stack([members, members @ weights + random.normal(size=60)])


@pytest.mark.parametrize("components", [1, 2, 3])
def test_regression_agrees_with_scikit_learn(components):
    rows, used = correlated_rows([0.7, 0.4, -0.1]), np.arange(60) % 7 > 0
    theirs = PLSRegression(components).fit(rows[used, :3], rows[used, 3])
    ours = regress(Moments.of(rows[None], used[None]))[0, components - 1]
    np.testing.assert_allclose(ours, [*theirs.coef_[0], theirs.predict(np.zeros((1, 3)))[0]], rtol=1e-6)


def test_more_components_only_where_cross_validation_prefers_them():
    rows = np.stack([correlated_rows([0.33, 0.33, 0.33]), correlated_rows([2, 0, -1])])
    alike, opposed = choose_components(rows, np.ones((2, 60), dtype=bool))
    assert alike == 1 < opposed


def test_is_fitted_on_rolling_origin_forecasts_and_shows_what_it_used():
    histories = histories_of(mixed_sales(1, 72))
    origins = np.arange(48, 72)
    past = Schedule(origins, np.full(24, 48), STEPS)
    targets = (origins[:, None] + np.arange(STEPS)).ravel()
    record = np.column_stack([member.predict(histories, past).mean.ravel() for member in MEMBERS.values()])
    record, actuals = record[targets < 72], histories.values[0, targets[targets < 72]]
    coming = np.column_stack([member.predict(histories, AT_THE_END).mean.ravel() for member in MEMBERS.values()])

    prediction = Pls().predict(histories, AT_THE_END)
    shown = {heading: column[0] for heading, column in prediction.details.items()}
    theirs = PLSRegression(int(shown["pls_components"])).fit(record, actuals)
    np.testing.assert_allclose(prediction.mean[0, 0], theirs.predict(coming))
    np.testing.assert_allclose([shown[f"{name}_coefficient"] for name in MEMBERS], theirs.coef_[0])
    assert shown["pls_intercept"] == pytest.approx(theirs.predict(np.zeros((1, 3)))[0])
    assert shown["arma_rmse"] == pytest.approx(np.sqrt(np.mean((record[:, 0] - actuals) ** 2)))
    assert shown["correlation_arma_decomposition"] == pytest.approx(np.corrcoef(record.T)[0, 2])


def test_a_history_with_zeros_takes_the_additive_forms_and_says_so():
    details = Pls().predict(histories_of(mixed_sales(3, 72)), AT_THE_END).details
    assert details["season_form"].tolist() == ["multiplicative", "multiplicative", "additive"]


def test_too_short_a_record_gives_equal_weights_to_the_members_that_can_forecast():
    details = Pls().predict(histories_of(mixed_sales(1, 18)), Schedule.at(18, horizon=3)).details
    assert details["pls_components"][0] == 0
    assert [details[f"{name}_coefficient"][0] for name in MEMBERS] == [0.5, 0, 0.5]


def test_a_member_that_runs_away_is_left_out():
    prediction = Pls().predict(histories_of([*np.ones(39), 1000]), Schedule.at(40, horizon=12))
    assert [prediction.details[f"{name}_coefficient"][0] for name in MEMBERS] == [0.5, 0, 0.5]
    assert prediction.mean.max() < 1000


def test_a_regression_that_runs_away_gives_way_to_equal_weights(monkeypatch):
    monkeypatch.setattr("demandsheet.models.pls.regress", lambda moments: np.full((1, 3, 4), 50.0))
    prediction = Pls().predict(histories_of(mixed_sales(1, 72)), AT_THE_END)
    assert prediction.details["pls_components"][0] == 0
    assert [prediction.details[f"{name}_coefficient"][0] for name in MEMBERS] == [1 / 3] * 3
