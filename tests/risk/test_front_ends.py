"""The command with its report, and the Outcomes sheet of a planning workbook."""

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from demandsheet.cli.app import build_app
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest import sample
from demandsheet.io.grid import Grid
from demandsheet.workbook.state.plan import plan_sheets

HISTORY = sample.outcomes()[:700]


def test_the_command_writes_the_full_report(tmp_path):
    items, history, report = tmp_path / "items.csv", tmp_path / "history.csv", tmp_path / "report.xlsx"
    sample.outcomes()[700:900].replace({"Item": {"R1-0700": "=1+1", "R1-0701": "007"}}).to_csv(items, index=False)
    HISTORY.to_csv(history, index=False)
    call = ["backorders", items, "--history", history, "-o", report, "--learner", "forest", "--inputs", "raw"]
    result = CliRunner().invoke(build_app(), [*map(str, call), "--scenario-rate", "50%", "--workers", "1"])
    assert result.exit_code == 0, result.output

    book, sheets = openpyxl.load_workbook(report), pd.read_excel(report, None, dtype={"item": str}, engine="openpyxl")
    assert {"=1+1", "007"} <= set(sheets["Items"]["item"])
    assert {cell.data_type for cell in book["Items"]["A"]} == {"s"}
    assert (len(book["Performance"]._charts), len(book["Importance"]._charts)) == (2, 1)
    confusion = book["Performance"][book["Performance"].tables["Confusion"].ref]
    assert sum(cell.value for cell in confusion[1][1:]) == (HISTORY["Went on backorder"] == "Yes").sum()
    assert sheets["Importance"]["Input"][0] == "On hand"
    assert sheets["Raw against ranged"]["Inputs"].tolist() == ["raw", "ranged"] * 2
    assert sheets["Scenarios"]["Rate"].min() >= 0.5
    assert sheets["Wilcoxon"]["p-value"][0] < 1e-3


def planned(outcomes, findings):
    items = sample.items()
    items.loc[0, "On hand"] = None
    frames = {"Sales": sample.sales(), "Items": items, "Outcomes": outcomes}
    grids = {name: Grid.from_frame(frame, sheet=name) for name, frame in frames.items()}
    return plan_sheets(grids.get, Settings(model="moving_average", workers=1), findings).tables["Backorders"]


def test_the_outcomes_sheet_adds_a_learned_probability():
    table = planned(HISTORY, Findings())
    assert (table["Learned probability"].isna() == (table["Flag"] == "No stock data")).all()
    learned = table.groupby("Flag")["Learned probability"].mean()
    assert learned["Short"] > 5 * learned["Excess"]
    assert ((table["Learned flag"] == "Yes") == (table["Learned reason"] != "")).all()


@pytest.mark.parametrize(("rows", "warned"), [(0, False), (30, True)])
def test_an_empty_or_thin_outcomes_sheet_stops_no_plan(rows, warned):
    findings = Findings()
    assert planned(HISTORY[:rows], findings)["Learned probability"].isna().all()
    assert any(found.sheet == "Outcomes" and "at least 20" in found.finding for found in findings) == warned
