"""The split and the three rules, on the figures of the tray-sales study."""

import numpy as np
import pytest

from demandsheet.evaluation.selection import Rule, Scores, choose, split_periods

NAN = np.nan
CANDIDATES = [f"{model} + {treatment}" for model in ("naive", "arima", "lstm") for treatment in ("zero", "mean")]
# In percent: test MAPE and MASE, then validation MAPE, MASE and WD.
TABLE_6 = [
    (61.497, 100.215, 33.202, 95.433, 1.341),
    (61.497, 102.409, 33.202, 97.522, 1.341),
    (42.955, 82.548, 23.790, 72.481, -16.817),
    (42.968, 84.080, 23.793, 74.119, -16.915),
    (50.246, 82.317, 32.096, 92.897, -19.655),
    (49.580, 85.797, 31.996, 96.361, -23.133),
]
TABLE_7 = [
    (50.738, 38.653, 699.579, 56.681, 12.534),
    (882.065, 46.659, 699.579, 56.826, 12.534),
    (174.608, 56.240, 304.924, 86.779, 340.624),
    (302.329, 49.508, 173.959, 68.970, 918.302),
    (575.984, 76.111, 1023.013, 81.146, 54.783),
    (1050.151, 78.380, 1051.086, 86.291, 56.368),
]
TABLE_8 = [
    (882.528, 99.793, 114.510, 184.759, -3.049),
    (891.622, 95.987, 114.510, 183.079, -3.049),
    (545.710, 99.839, 47.549, 123.946, -85.734),
    (541.693, 96.296, 47.800, 123.896, -88.193),
    (809.245, 91.828, 71.340, 138.473, -31.468),
    (853.561, 89.138, 68.755, 131.915, -29.215),
]
TABLE_9 = [
    (151.265, 96.453, 93.899, 88.584, -9.858),
    (150.298, 92.708, 93.899, 89.717, -9.858),
    (61.544, 59.725, 78.834, 112.287, -313.185),
    (63.320, 60.291, 78.759, 113.512, -310.384),
    (108.089, 62.501, 90.122, 63.586, -12.818),
    (106.119, 56.574, 92.424, 62.717, -13.230),
]


def chosen(*tables):
    return choose(Scores(*np.moveaxis(np.array(tables) / 100, 2, 0)))


def test_143_weeks_split_into_104_26_and_13():
    assert split_periods(143) == (slice(0, 104), slice(104, 130), slice(130, 143))


def test_tables_6_to_9_give_the_published_picks():
    choice = chosen(TABLE_6, TABLE_7, TABLE_8, TABLE_9)
    assert [CANDIDATES[each] for each in choice.candidate] == [
        "arima + zero",
        "naive + zero",
        "naive + mean",
        "lstm + mean",
    ]
    assert choice.rule.tolist() == [2, 1, 3, 1]


@pytest.mark.parametrize(
    ("table", "candidate", "rule"),
    [
        pytest.param([(NAN, 90, 1, 10, 0), (NAN, 80, 1, 20, 0)], 1, 1, id="MASE alone without a MAPE"),
        pytest.param([(1, 1, 1, 1, -101), (9, 9, 9, 9, 100)], 1, 1, id="beyond 100% is out"),
        pytest.param([(1, 1, 1, 1, NAN), (9, 9, 9, 9, 5)], 1, 1, id="no WD is out"),
        pytest.param([(1, 9, 1, 101, 0), (9, 1, 1, 100, 9)], 1, 2, id="a MASE of 100% still counts"),
        pytest.param([(1, NAN, 1, NAN, 9), (2, NAN, 1, NAN, -3)], 1, 3, id="a constant training part"),
        pytest.param([(5, 5, 5, 5, 5), (5, 5, 5, 5, 5)], 0, 1, id="equals go to the first"),
        pytest.param([(1, 1, 1, 1, -200), (1, 1, 1, 1, NAN)], -1, Rule.ALL_OUT, id="all out"),
    ],
)
def test_edges(table, candidate, rule):
    choice = chosen(table)
    assert (choice.candidate[0], choice.rule[0]) == (candidate, rule)
