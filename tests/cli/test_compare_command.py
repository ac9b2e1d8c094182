"""`compare` and `rules`, as a user meets them."""

import subprocess
import sys
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import demandsheet
from tests.panels import mixed_sales


@pytest.fixture
def sales():
    values, dates = mixed_sales(2, 44), pd.date_range("2020-01-01", periods=44, freq="MS")
    rows = pd.DataFrame({"item": np.repeat(["A", "B"], 44), "date": np.tile(dates, 2), "quantity": values.ravel()})
    return rows.drop(index=[10, 35])


def test_the_command_prints_the_table_that_python_returns(sales, tmp_path):
    sales.to_csv(tmp_path / "sales.csv", index=False)
    command = [sys.executable, "-m", "demandsheet", "compare", tmp_path / "sales.csv", "--models", "naive,arima"]
    printed = pd.read_csv(StringIO(subprocess.check_output(command, text=True)))
    table = demandsheet.compare(sales, models=["naive", "arima"])
    assert list(printed) == list(table)
    assert printed["chosen"].tolist() == table["chosen"].tolist()
    np.testing.assert_allclose(printed["wd"], table["wd"], atol=1e-6)
    assert table[["missing_train", "missing_test"]].iloc[0].tolist() == [1, 1]


def test_rules_forecasts_with_the_picks(sales):
    table = demandsheet.compare(sales, models="naive,theta")
    forecast = demandsheet.forecast(sales, horizon=1, model="rules", models="naive,theta")
    assert forecast["model"].tolist() == table[table["chosen"]]["model"].tolist()


def test_a_stated_treatment_is_the_only_one_compared(sales):
    assert set(demandsheet.compare(sales, models="naive", missing="drop")["missing"]) == {"drop"}


def test_a_one_off_is_not_scored(sales):
    sales.loc[43, "quantity"] = 1e6
    events = pd.DataFrame({"Item": ["A"], "From": ["2023-08-01"], "To": ["2023-08-31"], "Kind": ["one-off"]})
    assert demandsheet.compare(sales, models="naive")["wd"][0] < -1
    assert abs(demandsheet.compare(sales, events=events, models="naive")["wd"][0]) < 0.3


def test_the_output_never_replaces_the_sales(sales, tmp_path):
    sales.to_csv(path := tmp_path / "sales.csv", index=False)
    with pytest.raises(demandsheet.InputError, match="--force"):
        demandsheet.compare(path, output=path, models="naive")
