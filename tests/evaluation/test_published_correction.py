"""The correction, on the figures of the tray-sales study."""

import numpy as np
import pytest

from demandsheet.core.distribution.estimate import Estimate
from demandsheet.evaluation import metrics
from demandsheet.evaluation.backtest import Backtest
from demandsheet.evaluation.correction import correction_factor

FORECAST = np.full((1, 4), 250.0)


def test_a_wd_of_minus_16_817_percent_gives_a_factor_of_1_16817():
    actual = np.array([[300, 280, 290, 298.17]])
    backtest = Backtest(np.arange(4), Estimate.of(FORECAST[..., None]), actual[..., None])
    wd = metrics.wd(actual, FORECAST)
    assert wd[0] == pytest.approx(-0.16817)
    assert correction_factor(wd, backtest, actual, "full")[0] == pytest.approx(1.16817)


@pytest.mark.parametrize(("wd", "rounded_factor", "left"), [(0.12534, 0.87, -0.00536), (-0.13230, 1.14, 0.00675)])
def test_the_papers_rounded_factors_leave_the_published_wd(wd, rounded_factor, left):
    assert metrics.wd(FORECAST * (1 - wd), FORECAST * rounded_factor)[0] == pytest.approx(left, abs=1e-5)
