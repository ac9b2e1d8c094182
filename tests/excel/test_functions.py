"""The worksheet functions, called through the built VBA with ranges of the emulator."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pyopenvba.interpreter._values import MISSING, VBAErrorValue

import demandsheet
from addin.wrappers import descriptions
from demandsheet.excel.installation import TOUR
from tests.excel.automation import ERROR_BASE, to_vba

VALUE, DIV_0, NA = (VBAErrorValue(number) for number in (2015, 2007, 2042))
MONTHS = pd.date_range("2021-01-01", periods=36, freq="MS")
CODES = ["00123", "B", "=1+1"]
UNITS = np.random.default_rng(5).poisson([[300], [80], [0.6]] * (1.3 + np.sin(np.arange(36) * np.pi / 6))).astype(float)
SALES = pd.DataFrame(UNITS, pd.Index(CODES, name="Item"), MONTHS)


@pytest.fixture
def call(excel):
    """Calls a function beside the sales in A1:AK4. A list is an array, and text with a colon a range."""
    rows = [["'" + code, *units] for code, units in zip(CODES, UNITS.tolist(), strict=True)]
    excel.new_sheet([["Item", *MONTHS.to_pydatetime()], *rows])

    def argument(value):
        if isinstance(value, str) and ":" in value:
            return excel.range(value)
        return MISSING if value is None else to_vba(float(value) if type(value) is int else value, None)

    return lambda name, *arguments: excel.call(name, *map(argument, arguments), cell="A20")


def why(excel):
    return excel.call("DS_WHY", excel.range("A20"))


def by_item(table, column, heading="item"):
    return np.array([table.loc[table[heading] == code, column] for code in CODES])


def test_forecast_and_range_equal_the_commands(call):
    table = demandsheet.forecast(SALES, horizon=4, level=0.9)
    header, *rows = call("DS_FORECAST", "A1:AK4", 4)
    assert header == ["Item", "2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01"]
    assert [row[0] for row in rows] == CODES
    assert [row[1:] for row in rows] == pytest.approx(by_item(table, "forecast"))
    both = np.hstack([by_item(table, "lo_90"), by_item(table, "hi_90")])
    assert [row[1:] for row in call("DS_INTERVAL", "A1:AK4", 4, 90)[1:]] == pytest.approx(both)
    assert [row[1:] for row in call("DS_INTERVAL", "A1:AK4", 4, 0.9, "High")[1:]] == pytest.approx(both[:, 4:])


def test_plan_stock_and_portfolio_equal_the_workbooks(call):
    stock = {"On hand": [500.0, 90, 1], "Lead time days": [45.0, 30, 60], "Lead time deviation": [5.0, 0, 0]}
    tables = demandsheet.plan(SALES, items=pd.DataFrame({"Item": CODES} | stock), correction="auto").tables
    on_hand, days, deviation = ([[value] for value in values] for values in stock.values())
    for result, sheet, heading in (
        (call("DS_PLAN", "A1:AK4"), "Forecast", "Corrected"),
        (call("DS_BACKORDER", "A1:AK4", on_hand, days, deviation), "Backorders", "Probability"),
        (call("DS_SAFETY_STOCK", "A1:AK4", days, None, deviation), "Backorders", "Safety stock"),
        (call("DS_RMS", "A1:AK4"), "Portfolio", "RMS"),
        (call("DS_MGR", "A1:AK4"), "Portfolio", "MGR"),
    ):
        expected = by_item(tables[sheet], heading, "Item")
        assert [row[1:] for row in result[1:]] == pytest.approx(expected, abs=1e-3), heading
    for function, sheet, heading in (("DS_BCG", "Portfolio", "Role"), ("DS_CLASS", "Accuracy", "Demand class")):
        assert [row[1:] for row in call(function, "A1:AK4")[1:]] == by_item(tables[sheet], heading, "Item").tolist()


def test_compare_equals_the_command(call):
    table = demandsheet.compare(SALES, models="naive,ses")
    picks = table[table["chosen"]].set_index("item").loc[CODES]
    assert [row[1:3] for row in call("DS_COMPARE", "A1:AK4", "naive,ses")[1:]] == picks[
        ["model", "missing"]
    ].to_numpy().tolist()
    header, *rows = call("DS_COMPARE", "A1:AK4", ["naive", "ses"], None, True)
    assert (header, len(rows)) == (list(table.columns), len(table))


def test_a_row_gives_a_row_a_column_a_column_and_a_block_a_block(call):
    (row,) = call("DS_FORECAST", "B2:AK2")
    assert len(row) == 12
    assert call("DS_FORECAST", UNITS[0][:, None].tolist()) == [[value] for value in row]
    assert np.shape(call("DS_FORECAST", "B2:AK4", 5)) == (3, 5)
    low, high = np.array(call("DS_INTERVAL", "B2:AK2"))
    assert ((low < row) & (row < high)).all()
    assert call("DS_FORECAST", "B2:AK2", 1, "naive") == UNITS[0, -1]
    assert call("DS_FORECAST", "3:3", 1, "naive") == [["B", UNITS[1, -1]]]


def test_rows_keep_their_places_around_a_blank_one(call):
    block = [[float(n)] * 4 if n else [None] * 4 for n in (30, 0, *range(1, 12))]
    assert call("DS_FORECAST", block, 1, "naive") == [[row[0] or ""] for row in block]


def test_text_numbers_currency_blanks_and_errors_are_read_rightly(call, excel):
    cells = excel.book.sheets[0].range("A10:H10")
    cells.value = [10.0, "'12", 11.234567, None, "=NA()", 9.0, 13.0, 10.0]
    cells[0, 2].number_format = "$0.00"
    mean = np.mean([10, 12, 11.234567, 9, 13, 10])
    assert call("DS_IMPUTE", "A10:H10")[0] == pytest.approx([10, 12, 11.234567, mean, mean, 9, 13, 10], rel=1e-12)
    assert "E10" in why(excel)
    assert call("DS_IMPUTE", "A10:H10", "zero")[0][3:5] == [0, 0]
    assert call("DS_IMPUTE", "A10:H10", "drop")[0][3:5] == [NA, NA]


def test_bucket_sums_order_lines_and_its_result_can_be_forecast(call):
    days = [datetime.datetime(2024, *day) for day in ((1, 2), (1, 20), (2, 5), (3, 31), (3, 4))]
    lines = [["Item", "Date", "Quantity"], *map(list, zip("AABAB", days, [1.0, 2, 4, 8, 16], strict=True))]
    table = call("DS_BUCKET", lines, "month")
    assert table == [["Item", "2024-01-01", "2024-02-01", "2024-03-01"], ["A", 3, "", 8], ["B", "", 4, 16]]
    assert call("DS_FORECAST", table, 1, "naive") == [["Item", "2024-04-01"], ["A", 8], ["B", 16]]


def test_scores_by_hand(call, excel):
    actual, forecast = [100.0, 0.0, 50.0, None], [[110.0], [10.0], [40.0], [999.0]]
    assert call("DS_MAPE", actual, forecast) == pytest.approx((0.1 + 0.2) / 2)
    assert "actual of 0: 1." in why(excel)
    assert call("DS_WMAPE", actual, forecast) == pytest.approx(30 / 150)
    assert call("DS_WD", actual, forecast) == pytest.approx(10 / 160)
    assert call("DS_MASE", actual, forecast, [1.0, 5.0, 3.0, 13.0]) == pytest.approx(10 / (16 / 3))
    assert call("DS_MASE", actual, forecast, [1.0, 5.0, 3.0, 13.0], 2) == pytest.approx(10 / 5)
    assert call("DS_MAPE", [[1.0, 2.0], [0.0, 0.0]], [[2.0, 2.0], [1.0, 1.0]]) == [[0.5], [DIV_0]]


def test_portfolio_from_totals_by_hand(call):
    assert call("DS_RMS", [[200.0], [50.0], [10.0]]) == [[1], [0.25], [0.05]]
    assert call("DS_RMS", [200.0, 50.0, 10.0], ["a", "B", "b"]) == [[1, 1, 0.2]]
    assert call("DS_RMS", 50, None, 400) == 0.125
    assert call("DS_MGR", [150.0, 5.0], [100.0, 0.0]) == [[0.5, DIV_0]]
    roles = call("DS_BCG", [1.0, 0.5, 0.2, 0.2, 0.3, None], [0.2, 0.1, 0.5, -0.1, None, 0.0])
    assert roles == [["Star", "Cash cow", "Problem child", "Dog", "New", NA]]
    assert call("DS_BCG", [1.0, 1.0], [ERROR_BASE + 2007, ERROR_BASE + 2023]) == [["New", NA]]


def test_an_item_without_stock_data_is_not_shown_as_safe(call):
    none, plenty, unknown = call("DS_BACKORDER", "B2:AK4", [0.0, 1e6, None], 30)
    assert (none, plenty, unknown) == ([pytest.approx(1, abs=0.01)], [pytest.approx(0, abs=0.01)], [NA])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("DS_FORECAST", "B2:AK2", 0), "Horizon must be a whole number"),
        (("DS_FORECAST", "B2:AK2", "B2:B3"), "cell B2: horizon takes one value"),
        (("DS_FORECAST", "B2:AK2", [ERROR_BASE + 2042]), "horizon is #N/A"),
        (("DS_BCG", "B2:B4"), "shares and growth rates"),
        (("DS_FORECAST", "B2:AK2", 3, "magic"), "There is no model 'magic'"),
        (("DS_FORECAST", "B30:AK30"), "sheet Sheet1"),
        (("DS_FORECAST", "B2:K2,M2:AK2"), "several areas"),
        (("DS_INTERVAL", "B2:AK2", 3, None, "middle"), "low, high or both"),
        (("DS_MAPE", "B2:D2", "B3:E3"), "differ in size"),
        (("DS_MAPE", "A3:D3", "B3:E3"), "cell A3: 'B' is not a number"),
        (("DS_BUCKET", "B2:AK2"), "no dates"),
        (("DS_BACKORDER", "B2:AK4", "B2:B3", 30), "each of the 3 items"),
        (("DS_SAFETY_STOCK", "B2:AK4", -1), "at least 0"),
        (("DS_SAFETY_STOCK", "B2:AK4", 30, 0.2), "Service level must be"),
    ],
)
def test_a_fault_is_a_real_error_with_a_reason(call, excel, arguments, reason):
    assert call(*arguments) == VALUE
    assert reason in why(excel)


def test_the_tour_has_every_function_live_and_saved_with_its_result(excel):
    formulas, saved = (openpyxl.load_workbook(TOUR, data_only=values) for values in (False, True))
    excel.open_workbook(TOUR)
    used = set()
    for cell in (cell for sheet in formulas for row in sheet.rows for cell in row if cell.data_type == "f"):
        sheet, (name, _, texts) = cell.parent.title, cell.value.text[1:-1].partition("(")
        excel.workbook.sheet_named(sheet).vba_get("Activate")
        arguments = [excel.application.vba_get("Evaluate", [text]) for text in texts.split(", ")]
        result = np.array(excel.call(name, *arguments, cell=cell.coordinate), dtype=object, ndmin=2)
        shown = np.array(saved[sheet][cell.value.ref], dtype=object, ndmin=2)
        assert result.shape == shown.shape
        for value, kept in zip(result.flat, shown.flat, strict=True):
            if isinstance(value, float):
                assert value == pytest.approx(kept.value, rel=2e-3, abs=2e-3)
            elif name != "DS_WHY":
                assert value == kept.value or (sheet, value) == ("Errors", VALUE)
        used.add(name)
    assert used == {function.name for function in descriptions()}
