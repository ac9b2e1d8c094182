import numpy as np
import pytest
from scipy import stats

from demandsheet.core.arrays import whole_units
from demandsheet.core.distribution.sizes import SizeDistribution

CASES = {
    "negative binomial": (stats.nbinom(0.4, 0.1), True),
    "large negative binomial": (stats.nbinom(30, 0.02), True),
    "poisson": (stats.poisson(2.3), True),
    "rare poisson": (stats.poisson(0.02), True),
    "binomial": (stats.binom(12, 0.7), True),
    "gamma": (stats.gamma(2.5, scale=7), False),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_scipy(case):
    known, whole = CASES[case]
    ours = SizeDistribution(known.mean(), known.var(), whole)
    shares = np.array([0.01, 0.1, 0.5, 0.9, 0.95, 0.9999])
    assert ours.quantile(shares) == pytest.approx(known.ppf(shares))
    stocks = np.array([-2, 0, 1, 2.5, known.mean(), 2 * known.mean()])
    assert ours.exceeds(stocks) == pytest.approx(known.sf(stocks), abs=1e-6)
    draws = known.ppf((np.arange(4000) + 0.5) / 4000)
    expected = np.maximum(draws - stocks[:, None], 0).mean(axis=1)
    assert ours.shortfall(stocks) == pytest.approx(expected, rel=0.01, abs=0.01)


@pytest.mark.parametrize("whole", [True, False])
def test_certain_absent_and_unknown_demand(whole):
    demand = SizeDistribution([100, 0, np.nan], [0, 0, 1], whole)
    np.testing.assert_allclose(demand.quantile(0.95), [100, 0, np.nan])
    np.testing.assert_allclose(demand.exceeds(100), [0, 0, np.nan], atol=1e-9)
    np.testing.assert_allclose(demand.shortfall(90), [10, 0, np.nan])


def test_whole_units_ignores_gaps():
    assert whole_units(np.array([[1, np.nan, 3], [1, 2.5, 0]])).tolist() == [True, False]


@pytest.mark.parametrize("share", [0.0005, 0.02, 0.1, 0.5, 0.9, 0.95, 0.9999])
def test_quantiles_of_many_counts_agree_with_scipy(share):
    random = np.random.default_rng(0)
    chances, sizes = random.uniform(0.002, 0.98, 5000), random.lognormal(2, 2, 5000)
    for known in stats.nbinom(sizes, chances), stats.binom(np.ceil(sizes), chances):
        counted = known.mean() < 1e6
        ours = SizeDistribution(known.mean(), known.var(), True).quantile(share)
        assert ours[counted].tolist() == known.ppf(share - 1e-9)[counted].tolist()
