import numpy as np
import pandas as pd
import pytest

from demandsheet.planning.model_details import worded_details
from tests.panels import calendar_of

AUTO = {
    "member_1": "additive_holt_winters",
    "member_2": "long_range_level",
    "member_3": "damped_trend",
    "member_1_share": 0.504,
    "member_2_share": 0.25,
    "member_3_share": 0.1,
    "growth": -0.031,
    "peak": 0.4,
    "peak_step": 2,
    "trough": -0.2,
    "trough_step": 0,
}


def test_rows_of_unlike_models_are_worded_and_other_columns_pass_through():
    rows = [AUTO, {"alpha": 0.3333}, {"arima_order": "(0,1,1)", "arima_constant": "drift"}]
    table = worded_details(pd.DataFrame(rows).assign(Uplift=1.5), calendar_of(24))
    assert list(table) == ["Main members", "Trend", "Season", "Alpha", "ARIMA order", "Uplift"]
    assert [row.dropna().tolist() for _, row in table.iterrows()] == [
        [
            "additive Holt-Winters 50%, long-range level 25%, damped trend 10%",
            "down 3% a year",
            "high in March (+40%), low in January (-20%)",
            1.5,
        ],
        [0.33, 1.5],
        ["(0,1,1) with drift", 1.5],
    ]


@pytest.mark.parametrize(
    ("period", "peak"),
    [("day", "on Sunday"), ("week", "in the week of 29 January"), ("quarter", "in the quarter from January")],
)
def test_a_peak_is_named_by_its_period(period, peak):
    table = worded_details(pd.DataFrame([AUTO]), calendar_of(2, period))
    assert table["Season"][0].startswith(f"high {peak} (")


def test_a_model_without_details_adds_no_column():
    assert worded_details(pd.DataFrame(index=np.arange(2)), calendar_of(24)).shape == (2, 0)
