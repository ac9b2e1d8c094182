import numpy as np
import pytest
from scipy import stats

from demandsheet.inventory.levels import lead_time_demand, normal_safety_stock, safety_stock
from tests.inventory.forecasts import backorder_chance, flat_forecast, with_past_forecasts
from tests.panels import demand_of


def test_equation_1_of_the_paper():
    assert normal_safety_stock(10, 0, 30, 2, stats.norm.cdf(1.28)) == pytest.approx(25.6)
    assert normal_safety_stock(10, 0, 30, 2, 0.9) == pytest.approx(25.6, abs=0.05)


def test_the_general_formula_adds_both_variances():
    assert normal_safety_stock(10, 2, 4, 0.3, stats.norm.cdf(1)) == pytest.approx(5)


def test_one_unit_often_and_ten_units_seldom_get_different_whole_levels():
    sales = np.zeros((2, 400))
    sales[0, 9::10], sales[1, 49::100] = 1, 10
    demand = lead_time_demand(flat_forecast(demand_of(sales, "week"), level=0.1), 28)
    assert demand.mean == pytest.approx(0.4, abs=0.1)
    assert demand.quantile(0.9).tolist() == [1, 0]
    often, seldom = demand.quantile(0.99)
    assert often in (2, 3) and seldom >= 10 and seldom.is_integer()


def wandering(random, shape):
    return random.poisson(60 * np.exp(random.normal(0, 0.05, shape).cumsum(axis=1)))


PROCESSES = {
    "smooth": lambda random, shape: random.poisson(40, shape),
    "slow": lambda random, shape: random.poisson(random.uniform(0.05, 0.8, (shape[0], 1)), shape),
    "lumpy": lambda random, shape: (random.random(shape) < 0.12) * random.geometric(0.05, shape),
    "weighed": lambda random, shape: random.gamma(2, 0.3, shape),
    "wandering": wandering,
}


@pytest.mark.parametrize("process", PROCESSES)
def test_the_stated_chance_is_what_then_happens(process):
    sales = PROCESSES[process](np.random.default_rng(3), (1500, 108)).astype(float)
    demand = lead_time_demand(flat_forecast(demand_of(sales[:, :104], "week")), 28)
    for level in (0.5, 0.9, 0.95):
        stock = demand.quantile(level)
        assert demand.exceeds(stock).max() <= 1 - level + 1e-6
        assert (sales[:, 104:].sum(axis=1) > stock).mean() == pytest.approx(demand.exceeds(stock).mean(), abs=0.05)


def test_an_items_own_backtest_errors_count():
    sales = np.random.default_rng(4).poisson(100, (1, 60)).astype(float)
    good = flat_forecast(demand_of(sales))
    poor = with_past_forecasts(good, 0.7)
    assert safety_stock(poor, 60, 0.95) > 1.5 * safety_stock(good, 60, 0.95)


@pytest.mark.parametrize("backtest", ["none", "unknown"])
def test_without_a_backtest_the_history_gives_the_spread(backtest):
    sales = np.random.default_rng(5).poisson(100, (50, 60)).astype(float)
    forecast = flat_forecast(demand_of(sales), origins=0 if backtest == "none" else 12)
    stock = safety_stock(with_past_forecasts(forecast, np.nan), 31, 0.95)
    assert stock.mean() == pytest.approx(stats.poisson(100).ppf(0.95) - 100, rel=0.15)


@pytest.mark.parametrize("sales", [[5.0], [0.0, 0.0, 0.0], [0.0, 1e12], [1e-6, 3e-6]])
def test_odd_histories_give_sound_numbers(sales):
    forecast = flat_forecast(demand_of(sales), origins=0)
    for lead_days in (0, 0.5, 400):
        assert 0 <= backorder_chance(forecast, 3, lead_days, 1)[0] <= 1
        assert 0 <= safety_stock(forecast, lead_days, 0.99, 1)[0] < np.inf


def test_corrections_learned_on_slow_items_revive_no_dead_one_and_overrule_no_plan():
    sales = PROCESSES["slow"](np.random.default_rng(7), (400, 60)).astype(float)
    sales[0] = [1000] * 48 + [0] * 12
    forecast = flat_forecast(demand_of(sales), level=0.05)  # far too low, as the backtest shows
    plan = forecast.mean.copy()
    plan[1], plan[2] = 0, 500
    demand = forecast.distribution.around(plan).over(np.arange(400), np.zeros(400), np.full(400, 31.0))
    assert demand.mean[3:].mean() == pytest.approx(sales[3:].mean(), rel=0.3)
    assert demand.quantile(0.95)[:2].tolist() == [0, 0]
    assert demand.mean[2] == pytest.approx(500, rel=0.02)


def test_row_order_changes_nothing():
    demand = demand_of(PROCESSES["lumpy"](np.random.default_rng(6), (300, 60)))
    backwards = slice(None, None, -1)
    chances = [backorder_chance(flat_forecast(each), 10, 45) for each in (demand, demand.take(backwards))]
    assert chances[0] == pytest.approx(chances[1][backwards])
