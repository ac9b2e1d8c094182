"""The real chain of Windows: VBA, xlwings' DLL, its COM server, and the package. Elsewhere it runs under Wine."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import demandsheet

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
WINE = Path(os.environ.get("DEMANDSHEET_WINE") or CACHE / "demandsheet-wine")


def run_on_windows(home, *arguments):
    if sys.platform == "win32":
        command, changed = [sys.executable], {"USERPROFILE": str(home), "APPDATA": str(home)}
    elif shutil.which("wine") and (WINE / "ready").exists():
        (WINE / "python/Lib/site-packages/demandsheet.pth").write_text(f"Z:{ROOT / 'python'}\n")
        # Wine's own C library lacks functions that NumPy needs, so the one that comes with Python takes its place.
        overrides = "ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
        command = ["wine", str(WINE / "python" / "python.exe")]
        changed = {"WINEPREFIX": str(WINE / "prefix"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": overrides}
        changed["NUMBA_CACHE_DIR"] = str(WINE / "kernels")
    else:
        pytest.skip("needs Windows, or Wine with a Windows Python, which .ci/wine sets up")
    ended = subprocess.run(
        [*command, *arguments], cwd=ROOT, env=os.environ | changed, input=b"", capture_output=True, timeout=900
    )
    assert ended.returncode == 0, ended.stderr.decode(errors="replace")


def test_a_button_and_an_array_function_go_through_the_dll_and_the_com_server(tmp_path):
    months = pd.date_range("2021-01-01", periods=36, freq="MS").strftime("%Y-%m-%d").tolist()
    codes = ["00123", "=1+1"]
    units = np.random.default_rng(3).poisson([[80], [400]] * (1.2 + np.sin(np.arange(36) * np.pi / 6))).astype(float)
    typed = [["Item", *months], *(["'" + code, *row] for code, row in zip(codes, units.tolist(), strict=True))]
    sales, answer = tmp_path / "sales.json", tmp_path / "result.json"
    sales.write_text(json.dumps(typed))

    run_on_windows(tmp_path, "-m", "tests.excel.over_com", str(sales), str(answer))

    result = json.loads(answer.read_text())
    table = demandsheet.forecast(pd.DataFrame(units, pd.Index(codes, name="Item"), months), horizon=12)
    short = demandsheet.forecast(pd.DataFrame(units, pd.Index(codes, name="Item"), months), horizon=3)
    assert [row[0] for row in result["function"]] == ["Item", *codes]
    assert result["function"][0][1:] == ["2024-01-01", "2024-02-01", "2024-03-01"]
    assert np.ravel([row[1:] for row in result["function"][1:]]) == pytest.approx(short["forecast"], rel=1e-3)
    assert (result["fault"], result["scores"]) == (2015, [0.5, 2007])
    assert "Horizon must be" in result["why"]

    forecasts = [row for row in result["sheet"] if row[2] == "Forecast"]
    assert [row[0] for row in forecasts] == codes, result["messages"]
    assert np.ravel([row[3:] for row in forecasts]) == pytest.approx(table["forecast"], rel=1e-3)
    assert "not a planning workbook" in result["refusal"][0]
