"""Each button, from the ribbon's callback to the cells."""

import sys
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwings as xw
from pyopenvba.exceptions import VBARuntimeError

import demandsheet
from demandsheet.core.errors import InputError
from demandsheet.excel import __main__ as on_mac
from demandsheet.excel import dialects, selection_buttons, support_buttons
from demandsheet.excel.buttons import Outcome
from demandsheet.io.grid import CellError
from tests.excel.test_back_ends import small_plan
from tests.excel.test_functions import CODES, MONTHS, SALES, UNITS, by_item

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fcntl")
TYPED = [
    ["Item", *MONTHS.to_pydatetime()],
    *(["'" + code, *row] for code, row in zip(CODES, UNITS.tolist(), strict=True)),
]


def shown(excel, sheet=None):
    """The table that starts in A1."""
    rows = excel.book.sheets[sheet or excel.book.sheets.active.name].range("A1").current_region.options(ndim=2).value
    return pd.DataFrame(rows[1:], columns=rows[0])


def state(app):
    return app.calculation, app.screen_updating, app.enable_events, app.status_bar


@pytest.mark.parametrize("selected", ["C5:AM8", "E6", "5:8"])
def test_forecast_selection_gives_the_commands_numbers_on_a_new_sheet(excel, selected):
    block = excel.new_sheet(TYPED, "C5")
    before = block.value
    block.sheet.range(selected).api.Select()
    excel.press("forecast_selection")
    table, command = shown(excel), demandsheet.forecast(SALES)
    assert [sheet.name for sheet in excel.book.sheets] == ["Sheet1", "Selection forecast"]
    assert table["Item"].tolist() == np.repeat(CODES, 3).tolist()
    for measure, column in {"Forecast": "forecast", "Low 80%": "lo_80", "High 80%": "hi_80"}.items():
        assert table[table["Measure"] == measure].iloc[:, 3:].to_numpy() == pytest.approx(by_item(command, column))
    assert block.value == before


def test_a_second_press_takes_another_sheet_and_bare_numbers_will_do(excel):
    block = excel.new_sheet(UNITS[0][:, None].tolist())
    for _ in range(2):
        block.sheet.api.Activate()
        block.api.Select()
        excel.press("forecast_selection")
    assert excel.book.sheets.active.name == "Selection forecast 2"
    assert list(shown(excel).columns[3:5]) == ["Period 37", "Period 38"]


def test_fill_gaps_fills_and_colours_them(excel):
    excel.new_sheet([[10.0, 12, None, 8, 10, 10], [5.0, 5, 5, 5, "=NA()", 5]])
    excel.press("fill_gaps")
    assert shown(excel).iloc[:, 1:].to_numpy().tolist() == [[10, 12, 10, 8, 10, 10], [5] * 6]
    assert [cell.address for cell in excel.book.sheets.active.range("B2:G3") if cell.color] == ["$D$2", "$F$3"]


def test_compare_models_in_a_plan_takes_its_sales_and_settings(excel, tmp_path):
    demandsheet.plan(SALES, tmp_path / "plan.xlsx", models="naive,ses", model="naive", horizon=2)
    excel.open_workbook(tmp_path / "plan.xlsx")
    excel.press("compare_models")
    table, command = shown(excel), demandsheet.compare(SALES, models="naive,ses")
    assert (
        table[["item", "model", "chosen"]].to_numpy().tolist()
        == command[["item", "model", "chosen"]].to_numpy().tolist()
    )


def test_from_new_plan_to_backorders(excel, home):
    assert "Paste your sales" in excel.press("new_plan")[0]
    assert excel.book.sheets.active.name == "Sales"
    assert "sheet Sales" in excel.press("refresh")[0]
    excel.book.sheets["Sales"].range("A1").value = TYPED
    excel.book.sheets["Items"].range("A2").value = ["B", None, None, None, None, None, 0.0, None, 30.0]
    before = state(excel.app)
    assert excel.press("backorders")[0].startswith("Planned 3 items for 12 months from 2024-01-01")
    assert state(excel.app) == before
    assert excel.calls["StatusBar="] > 3
    assert shown(excel).set_index("Item").loc["B", "Flag"] == "Short"
    expected = by_item(demandsheet.forecast(SALES), "forecast")
    assert by_item(shown(excel, "Forecast"), "Forecast", "Item") == pytest.approx(expected, abs=1e-3)
    excel.press("new_plan")
    made = home.glob("Documents/demandsheet/*.xlsx")
    assert sorted(path.name for path in made) == ["Demand plan 2.xlsx", "Demand plan.xlsx"]


def test_split_and_merge(excel, tmp_path):
    excel.open_workbook(small_plan(tmp_path / "plan.xlsx"))
    assert "Wrote 2 branch workbooks" in excel.press("split")[0]
    north = tmp_path / "plan branches 2026-01-01" / "North.xlsx"
    returned = openpyxl.load_workbook(north)
    returned["Plan"]["F2"] = 4321
    returned.save(north)
    excel.choose_files(north)
    assert "Merged" in excel.press("merge")[0]
    assert shown(excel, "Plan").set_index(["Item", "Branch"]).loc[("00123", "North"), "2026-01-01"] == 4321
    assert len(list(tmp_path.glob("plan backups/*"))) == 1


def test_a_refresh_first_keeps_a_copy_with_the_unsaved_typing_that_it_writes_over(excel, tmp_path):
    excel.open_workbook(small_plan(tmp_path / "plan.xlsx"))
    excel.press("refresh")
    assert not (tmp_path / "plan backups").exists()
    excel.book.sheets["Forecast"].range("D2").value = 4321.0
    (message,) = excel.press("refresh")
    excel.press("refresh")
    (copy,) = (tmp_path / "plan backups").iterdir()
    assert f"kept as {copy}" in message
    kept = openpyxl.load_workbook(copy)
    assert kept["Forecast"]["D2"].value == 4321 != excel.book.sheets["Forecast"].range("D2").value
    assert kept.calculation.calcMode != "manual"


def test_where_excel_saves_no_copy_the_saved_file_is_kept(excel, tmp_path, monkeypatch):
    def refuse(book, path):
        raise VBARuntimeError(1004, "Method SaveCopyAs failed")

    path = small_plan(tmp_path / "plan.xlsx")
    excel.open_workbook(path)
    excel.book.sheets["Forecast"].range("D2").value = 4321.0
    monkeypatch.setattr("tests.excel.emulator.save_workbook", refuse)
    assert "The backup is the file as last saved" in excel.press("refresh")[0]
    assert [copy.read_bytes() for copy in tmp_path.glob("plan backups/*")] == [path.read_bytes()]


def test_a_protected_sheet_stops_a_refresh_before_any_write(excel, tmp_path):
    excel.open_workbook(small_plan(tmp_path / "plan.xlsx"))
    excel.book.sheets["Accuracy"].api.Protect()
    assert "sheet Accuracy: This sheet is protected" in excel.press("refresh")[0]
    assert excel.calls["Value="] == 0


def test_help_opens_the_tour_once(excel):
    assert excel.press("help") == excel.press("help") == []
    assert [book.name for book in excel.app.books] == ["demandsheet tour.xlsx"]


def test_self_test_writes_its_report(excel, monkeypatch):
    """The emulator's cells cannot call an add-in's functions, so the report must show that one failure."""
    monkeypatch.setattr(support_buttons, "template", lambda path, sample: small_plan(path))
    (message,) = excel.press("self_test")
    results = shown(excel).set_index("Check")["Result"]
    assert results[["Excel", "Refresh", "Cells", "Worksheet functions"]].tolist() == ["ok", "ok", "ok", "FAILED"]
    assert message.startswith("These checks failed: Worksheet functions.")
    assert [book.name for book in excel.app.books] == ["Self-test.xlsx"]


def test_bad_input_gives_one_message_and_changes_nothing(excel):
    assert "Open a workbook first" in excel.press("refresh")[0]
    block = excel.new_sheet([[1.0, 2, 3, "three", 5, 6]], "B2")
    before = state(excel.app)
    (message,) = excel.press("forecast_selection")
    assert "sheet Sheet1, cell E2: 'three'" in message
    block.sheet.range("B2:C2,F2:G2").api.Select()
    assert excel.press("fill_gaps") == ["Select one block of cells that holds sales, and try again."]
    assert (state(excel.app), len(excel.book.sheets)) == (before, 1)


def test_a_selected_chart_gives_the_plain_message(excel, monkeypatch):
    excel.new_sheet(TYPED)
    monkeypatch.setattr(type(excel.app.impl), "selection", property(lambda app: object().Address))
    assert excel.press("fill_gaps") == ["Select one block of cells that holds sales, and try again."]


def test_a_message_names_the_setting_and_not_its_flag(excel):
    excel.new_sheet([["Date", "Units"], *([f"'0{day}/0{day + 1}/2024", 3.0] for day in range(1, 8))])
    (message,) = excel.press("forecast_selection")
    assert "[Date order]" in message
    assert "Settings sheet" in message
    assert "--" not in message


@needs_posix
def test_on_a_mac_python_itself_restores_the_settings_and_shows_the_message(excel, monkeypatch, home):
    def fail(*arguments):
        seen.append(state(excel.app))
        raise KeyError("a fault of ours")

    seen, alerts = [], []
    excel.new_sheet(TYPED)
    excel.workbook.name = "a=b $(c) ü😀.xlsx"
    monkeypatch.setattr(selection_buttons, "forecast_sales", fail)
    monkeypatch.setattr(xw.App, "alert", lambda app, message, title, mode: alerts.append((message, mode)))
    before = state(excel.app)
    on_mac.main(f"forecast_selection\n{excel.workbook.name}".encode("utf-16-be").hex())
    assert seen == [("manual", False, False, "demandsheet: Reading the selection")]
    assert state(excel.app) == before
    ((message, mode),) = alerts
    assert (mode, "Traceback" in message) == ("critical", False)
    assert "a fault of ours" in (home / ".demandsheet" / "last-error.txt").read_text()


@needs_posix
def test_on_a_mac_a_press_during_another_does_nothing(excel, monkeypatch):
    def press(button, *arguments):
        pressed.append(button)
        if button == "refresh":
            on_mac.main("split\n".encode("utf-16-be").hex())
        return Outcome("")

    pressed = []
    monkeypatch.setattr(on_mac, "press", press)
    for button in ("refresh", "help"):
        on_mac.main(f"{button}\n".encode("utf-16-be").hex())
    assert pressed == ["refresh", "help"]


def read_on_mac(values, texts):
    block = SimpleNamespace(
        shape=np.shape(texts),
        sheet=SimpleNamespace(name="Sales"),
        options=lambda ndim: SimpleNamespace(value=values),
        api=SimpleNamespace(string_value=SimpleNamespace(get=lambda: texts)),
    )
    return dialects.Mac(None).values(block)


@pytest.mark.parametrize(
    "values",
    [[[None, 1.0], ["#1", 2.0], [None, None]], [[1.0], ["#1", 2.0], []], [[1.0], ["#1", 2.0]]],
    ids=["as blanks", "cells left out", "row left out"],
)
def test_on_a_mac_error_cells_keep_their_places(values):
    texts = [["#NV", "1"], ["#1", "###"], ["#DIV/0!", "#NV"]]
    expected = [[CellError("#NV"), 1], ["#1", 2], [CellError("#DIV/0!"), CellError("#NV")]]
    assert read_on_mac(values, texts) == expected


def test_on_a_mac_cells_that_cannot_be_placed_are_refused():
    with pytest.raises(InputError, match="sheet Sales: Excel did not hand over"):
        read_on_mac([[1.0]], [["#N/A", "1", "2"]])


def test_on_a_mac_marked_cells_are_taken_in_runs(excel):
    block, runs = excel.new_sheet([[0.0] * 4] * 2), []
    marked = np.array([[1, 1, 0, 1], [0, 0, 1, 1]], dtype=bool)
    dialects.Mac(None).for_marked(block, marked, marked, lambda run: runs.append(run.address))
    assert runs == ["$A$1:$B$1", "$D$1", "$C$2:$D$2"]


def test_number_formats_are_sent_in_the_users_language(excel):
    excel.international = {3: ",", 4: ".", 19: "J", 20: "M", 21: "T", 26: "Standard"}
    block, sent = SimpleNamespace(api=SimpleNamespace()), []
    for number_format in ("#,##0.0", "yyyy-mm-dd", "General"):
        dialects.Windows(excel.app).set_number_format(block, number_format)
        sent.append(block.api.NumberFormatLocal)
    assert sent == ["#.##0,0", "JJJJ-MM-TT", "Standard"]
