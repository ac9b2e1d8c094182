"""Column roles, levels and the report's tables, each against an answer worked out another way."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.io.grid import Grid
from demandsheet.planning.learned import with_safety_stock
from demandsheet.risk import analysis
from demandsheet.risk.columns import span_of
from demandsheet.risk.learners import Part, _oversampled
from demandsheet.risk.options import RiskOptions
from demandsheet.risk.ranges import Ranges
from demandsheet.risk.records import read_stock_records
from demandsheet.risk.scores import Confusion, Scored


def records(columns, **options):
    return read_stock_records(Grid.from_frame(pd.DataFrame(columns)), Settings(), RiskOptions(**options), Findings())


def levels(columns, name, **options):
    history = records({"On hand": 0, "Sales": 1} | columns)
    history = with_safety_stock(history, history)
    return Ranges.of(history, RiskOptions().updated(options)).apply(history)[name].tolist()


def test_the_papers_confusion_matrix():
    rates = Confusion(caught=11_915, quiet=426_522, false_alarms=1_518, missed=3_265).rates
    assert (round(rates["Accuracy"], 4), round(rates["Precision"], 3)) == (0.9892, 0.887)
    assert (rates["Recall"], rates["Specificity"]) == (11_915 / 15_180, 426_522 / 428_040)


def test_counts_and_curves():
    scored = Scored(np.array([1, 1, 1, 0, 0, 0, 0], bool), np.array([0.9, 0.6, 0.1, 0.7, 0.3, 0.2, 0.05]))
    assert scored.confusion(0.25) == Confusion(caught=2, quiet=2, false_alarms=2, missed=1)
    point = scored.curves.set_index("Threshold").loc[0.6]
    assert point.tolist() == pytest.approx([1 / 4, 2 / 3, 2 / 3])
    assert scored.reliability["Records"].sum() == 7


@pytest.mark.parametrize(
    ("heading", "read"),
    [
        ("sales_1_month", "Sales 1 month"),
        ("Forecast next 13 weeks", "Forecast 3 months"),
        ("fcst6m", "Forecast 6 months"),
        ("Units sold, last 90 days", "Sales 3 months"),
        ("Sales forecast three months", "Forecast 3 months"),
        ("Annual usage", "Sales 12 months"),
        ("Sales price", None),
        ("perf_6_month_avg", None),
    ],
)
def test_spans_are_read_from_headings(heading, read):
    assert getattr(span_of(heading), "heading", None) == read


def test_the_public_datas_conventions():
    columns = {"national_inv": [-3, 4], "lead_time": [2, None], "perf_6_month_avg": [None, 0.5], "risk": ["Yes", "No"]}
    np.testing.assert_array_equal(records(columns).inputs, [[-3, 14, np.nan, 1], [4, np.nan, 0.5, 0]])


@pytest.mark.parametrize(
    ("heading", "unit", "days"), [("Lead time", None, 2), ("Lead time", "weeks", 14), ("Lead time (weeks)", "days", 14)]
)
def test_lead_times_become_days(heading, unit, days):
    assert records({"Stock": [1], heading: 2}, lead_time_unit=unit).inputs["Lead time days"][0] == days


def test_records_are_read_like_any_other_table():
    rows = [["Stock"], ["SKU", "Item code", "Store", "Stock", "Sales", "Ran dry"], ["A", 1, "North", 4, 9, "Yes"]]
    rows += [["B", 2, "South", -99, 9, "No"], ["Total", None, None, 4, 18]]
    for outcome in ("ran dry", "F"):
        read = read_stock_records(Grid.from_rows(rows), Settings(), RiskOptions(outcome=outcome), Findings())
        assert list(read.index.labels()) == ["A in North", "B in South"]
        assert read.inputs.to_dict("list") == {
            "On hand": [4, -99],
            "Sales 1 month": [9, 9],
            "Branch": ["north", "south"],
        }
        assert read.outcome.tolist() == [1, 0]


@pytest.mark.parametrize("synthetic", [False, True])
def test_oversampling_evens_the_outcomes_with_records_like_the_rare_ones(synthetic):
    outcome = np.arange(100) < 12
    line = np.where(outcome, np.arange(100) % 6 + 100 * (np.arange(100) // 6), -50).astype(np.float32)
    part = _oversampled(Part(np.column_stack([line, 2 * line]), outcome), synthetic, np.random.default_rng(0))
    added = part.features[100:]
    assert part.outcome[100:].tolist() == [True] * 76
    np.testing.assert_allclose(added[:, 1], 2 * added[:, 0])
    assert (added[:, 0] % 100 <= 5).all(), "never between the two clusters"
    assert np.isin(added[:, 0], line).all() != synthetic


def test_lead_time_levels_leave_no_gap():
    days = {"Lead time days": [10, 11, 40, 45, 120, 121, None]}
    assert levels(days, "Lead time days") == ["fast", "moderate", "moderate", "slow", "slow", "very slow", "missing"]
    assert levels(days, "Lead time days", lead_time_edges="11,45,200")[:4] == ["fast", "fast", "moderate", "moderate"]


def test_inventory_is_ranged_less_its_safety_stock():
    stock = {"On hand": [-1, 4, 5, 15, 16, 200, None], "Safety stock": 5}
    found = levels(stock, "On hand", inventory_edges=[10, 100])
    assert found == ["negative", "negative", "zero", "low", "medium", "high", "missing"]


def test_without_a_safety_stock_equation_1_gives_one():
    stock = {"On hand": [25, 26], "Sales": 304.375, "Lead time deviation": 2}
    assert levels(stock, "On hand") == ["negative", "low"]


def test_demand_levels_are_fifths_unless_set():
    assert pd.Series(levels({"Sales": range(100)}, "Sales 1 month")).value_counts().tolist() == [20] * 5
    mostly_zero = levels({"Sales": [0] * 60 + list(range(1, 41))}, "Sales 1 month")
    assert pd.Series(mostly_zero).value_counts().tolist() == [60, 10, 10, 10, 10]
    quarter = levels({"Forecast 3 months": [0, 15, 16]}, "Forecast 3 months", forecast_edges="0,5,20,100")
    assert quarter == ["very low", "low", "moderate"]


def test_edges_must_rise():
    with pytest.raises(InputError, match="3 rising numbers"):
        RiskOptions().updated({"lead_time_edges": "40,10,120"})


def test_wilcoxon_and_spearman_agree_with_scipy():
    random = np.random.default_rng(0)
    on_hand, sales, went = random.normal(size=80), random.normal(size=80), random.random(80) < 0.3
    history = records({"On hand": on_hand - went, "Sales": sales, "Flat": 4, "Outcome": went})
    tests = analysis.wilcoxon_tests(history).set_index("Input")
    expected = stats.ranksums(on_hand[went] - 1, on_hand[~went]).pvalue
    assert tests["p-value"]["On hand"] == pytest.approx(expected, rel=0.05)
    assert np.isnan(tests["p-value"]["Flat"])
    factor = analysis.spearman_factors(history)["Sales 1 month"][0]
    assert factor == pytest.approx(stats.spearmanr(on_hand - went, sales).statistic)


def test_scenarios_are_the_combinations_with_a_high_rate():
    went = [1, 0, 0, 0, 0] + [1] + [0] * 9
    history = records({"On hand": [0] * 5 + [9] * 10, "Lead time days": 50, "Sales": 3, "Outcome": went})
    ranges = Ranges.of(history, RiskOptions())
    assert analysis.scenarios(history, ranges, 0.2).to_numpy().tolist() == [["zero", "slow", "very low", 5, 1, 0.2]]
    assert analysis.scenarios(history, ranges, 0.1)["Records"].tolist() == [5, 10]
