"""The workbook of `compare`, read back by openpyxl and recalculated by LibreOffice."""

import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.compare import compare_sales
from demandsheet.ingest.sales.reader import Sales
from demandsheet.workbook.comparison import PICKER_ROW, VALUES_ROW, write_comparison
from tests.panels import demand_of, mixed_sales

ITEMS = ["123", "00123", "=1+1"]
VALUES = mixed_sales(3, 44) * [[10], [1], [1]]
VALUES[1, 42] = np.nan


@pytest.fixture
def path(tmp_path):
    findings = Findings()
    comparison = compare_sales(
        Sales(demand_of(VALUES, items=ITEMS)), Settings(models=("naive",), treatments=("drop",)), findings
    )
    write_comparison(comparison, findings, tmp_path / "compare.xlsx")
    return tmp_path / "compare.xlsx"


def charted(path):
    sheet = openpyxl.load_workbook(path, data_only=True)["Deployment"]
    rows = sheet.iter_rows(min_row=VALUES_ROW + 2, min_col=2, max_col=4, values_only=True)
    return np.array([[np.nan if cell in (None, "") else cell for cell in row] for row in rows]).T


def test_the_chart_is_saved_with_the_largest_items_values(path):
    actual, forecast, corrected = charted(path)
    np.testing.assert_allclose([actual, forecast], [VALUES[0, 40:], VALUES[0, 39:-1]])
    assert corrected.sum() == pytest.approx(actual.sum())
    book = openpyxl.load_workbook(path)
    assert len(book["Deployment"]._charts) == 1
    assert [(cell.value, cell.data_type) for cell in book["Picks"]["A"][1:]] == [(item, "s") for item in ITEMS]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_picking_another_item_redraws_it(path, tmp_path):
    book = openpyxl.load_workbook(path)
    book["Deployment"].cell(PICKER_ROW + 1, 2).value = "#2 00123"
    book.save(path)  # without saved values, so that LibreOffice must calculate
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "xlsx", "--outdir", tmp_path / "out", path], check=True)
    np.testing.assert_allclose(charted(tmp_path / "out" / path.name)[:2], [VALUES[1, 40:], VALUES[1, [39, 40, 41, 41]]])
