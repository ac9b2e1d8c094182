import io
import os
import subprocess
import sys

import pandas as pd
import pytest

import demandsheet
from demandsheet.cli.app import main
from demandsheet.ingest import sample


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = sample.sales().head(4 * 48)
    table.to_csv("sales.csv", index=False)
    return table


def run(line):
    with pytest.raises(SystemExit) as ended:
        main(line.split())
    return ended.value.code


def test_the_command_prints_what_python_returns(sales, capsys):
    assert run("forecast sales.csv --horizon 3 --level 95") == 0
    said = capsys.readouterr()
    printed = pd.read_csv(io.StringIO(said.out), parse_dates=["date"])
    assert list(printed) == ["item", "branch", "date", "forecast", "lo_95", "hi_95", "model"]
    pd.testing.assert_frame_equal(printed, demandsheet.forecast(sales, 3, level=0.95), check_dtype=False, atol=1e-6)
    assert "Forecast 4 items" in said.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("forecast nothing.csv", "no such file"),
        ("forecast sales.csv --horizon soon", "whole number"),
        ("forecast sales.csv --model prophet", "no model 'prophet'"),
        ("forecast sales.csv -o out.pdf", "must end in"),
        ("forecast sales.csv -o sales.csv", "--force"),
        ("forecast sales.csv -o missing/out.csv", "does not exist"),
    ],
)
def test_a_bad_call_gets_status_2_and_changes_nothing(sales, tmp_path, capsys, line, cause):
    assert run(line) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["sales.csv"]
    assert len(pd.read_csv("sales.csv")) == len(sales)


def test_a_fault_of_our_own_gets_status_1_and_no_traceback(sales, capsys, monkeypatch):
    monkeypatch.delenv("DEMANDSHEET_DEBUG", raising=False)
    monkeypatch.setattr("demandsheet.api.forecast.forecast_sales", lambda *_: 1 / 0)
    assert run("forecast sales.csv") == 1
    assert capsys.readouterr().err.startswith("Error in demandsheet itself")


def test_help_loads_no_heavy_library():
    code = "import sys, demandsheet.cli.app as app; app.build_app(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "numba", "xlwings", "pyarrow"} & set(loaded)


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    code = "import numpy as n; from demandsheet.models.intermittent import tsb_rates as f; f(n.ones((1, 2)), 0.1)"
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.run([sys.executable, "-c", code], env=fresh, capture_output=True, check=True) for _ in range(2)]
    assert [b"Compiling" in run.stderr for run in runs] == [True, False]
