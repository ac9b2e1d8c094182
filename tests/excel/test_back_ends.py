"""One suite over both back ends: the file, and the open workbook on the in-memory engine."""

import datetime
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.excel.book import LiveBook
from demandsheet.ingest import sample
from demandsheet.io.grid import CellError
from demandsheet.workbook import style
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.file import TEMPLATE, FileBook
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.saving import editing
from demandsheet.workbook.sheets import DASHBOARD, SHEETS, VIEW

LABELS = ["00123", "=1+1", "1-2", "1E5", "TRUE", "'quoted", "@home", "#N/A", "Größe 日本"]


class OnFile:
    def __init__(self, path):
        self.path = path

    def change(self, action):
        with editing(self.path) as book:
            return action(book)

    def rows(self, sheet):
        return trimmed(FileBook(self.path).read(sheet))

    def saved(self):
        return openpyxl.load_workbook(self.path)


class InExcel:
    def __init__(self, path, excel):
        self.path, self.excel = path, excel
        excel.open_workbook(path)

    def change(self, action):
        return action(LiveBook(self.excel.book))

    def rows(self, sheet):
        return trimmed(LiveBook(self.excel.book).read(sheet))

    def saved(self):
        return openpyxl.load_workbook(self.excel.save())


def trimmed(grid):
    """A file gives a day as a date, and Excel as its midnight."""
    rows = grid.trimmed().rows()
    return [[pd.Timestamp(cell) if isinstance(cell, datetime.date) else cell for cell in row] for row in rows]


@pytest.fixture(params=["file", "live"])
def empty(request, tmp_path, excel):
    path = shutil.copy(TEMPLATE, tmp_path / "plan.xlsx")
    return OnFile(path) if request.param == "file" else InExcel(path, excel)


def fill(frame, sheet="Forecast", marked=None):
    return lambda book: book.fill(sheet, frame, book.extent(sheet), marked)


def test_every_kind_of_value_comes_back_and_text_stays_text(empty):
    days = pd.date_range("2025-01-31", periods=len(LABELS))
    numbers = [0.1, -2.5, 1e15, 1 / 3, 0, 7, 8, 9, np.nan]
    empty.change(fill(pd.DataFrame({"Item": LABELS, "Reason": LABELS, "Date": days, "2025-01-01": numbers})))
    expected = [list(row) for row in zip(LABELS, LABELS, days, [*numbers[:-1], None], strict=True)]
    assert empty.rows("Forecast") == [["Item", "Reason", "Date", "2025-01-01"], *expected]
    assert empty.change(lambda book: book.formulas("Forecast")) == {}


def test_the_table_grows_and_shrinks_with_its_rows(empty):
    for rows, headings, cells in ((5, "ABCDEFGHIJKL", "A1:L6"), (2, "BCD", "A1:C3"), (0, "CD", "A1:B2")):
        empty.change(fill(pd.DataFrame(1.5, range(rows), list(headings))))
        assert empty.rows("Forecast") == [list(headings), *[[1.5] * len(headings)] * rows]
        assert empty.saved()["Forecast"].tables["Forecast"].ref == cells


def test_marked_cells_stand_out_until_they_are_marked_no_more(empty):
    frame = pd.DataFrame({"Item": ["007", "B", "C"], "2025-01-01": [1.25, 2, 3], "2025-02-01": [4.0, 1 / 3, 6]})
    for wanted in ({"B2", "C3", "C4"}, {"B3"}):
        marked = np.array([[f"{column}{row}" in wanted for column in "ABC"] for row in (2, 3, 4)])
        empty.change(fill(frame, "Plan", marked))
        cells = [cell for row in empty.saved()["Plan"]["A2:C4"] for cell in row]
        assert {cell.coordinate for cell in cells if str(cell.fill.fgColor.rgb)[2:] == style.PALE_AMBER[1:]} == wanted
        assert [cell.value for cell in cells] == frame.to_numpy().ravel().tolist()


def test_single_cells_and_formulas(empty):
    entries = {Cell(0, 0): Entry("=1+1"), Cell(1, 0): Entry(4.0), Cell(2, 0): Entry(8.0, "=A2*2")}

    def write(book):
        book.fill("Sales", pd.DataFrame({"Old": [1.0]}), book.extent("Sales"))
        book.put("Sales", entries | {Cell(3, 0): Entry(CellError("#N/A"))})

    empty.change(write)
    assert empty.rows("Sales") == [["=1+1"], [4], [8], [CellError("#N/A")]]
    assert empty.change(lambda book: book.formulas("Sales")) == {Cell(2, 0): "=A2*2"}


def small_plan(path, items=3):
    """Sample items in two branches, the first with a code that Excel would take for a number."""
    codes = dict(
        zip(sample.items()["Item"].unique()[:items], ["00123", *(f"A-{n}" for n in range(items))], strict=False)
    )
    sales, stock = (
        frame[frame["Item"].isin(codes) & (frame["Branch"] != "West")].replace({"Item": codes})
        for frame in (sample.sales(), sample.items())
    )
    demandsheet.plan(sales[sales["Date"] >= "2024"], path, items=stock, horizon=4, model="ets")
    return path


def test_both_give_equal_tables_through_a_planners_edits(tmp_path, excel):
    def edit(book):
        rows = book.read("Plan").rows()
        frame = pd.DataFrame(rows[1:], columns=rows[0]).infer_objects().assign(Mine=["x", None, 3.0, None, None, "=y"])
        frame.iloc[1, 6], frame.loc[2, "Note"] = 777.0, "1-2"
        book.fill("Plan", frame, book.extent("Plan"))

    original = small_plan(tmp_path / "plan.xlsx")
    both = OnFile(shutil.copy(original, tmp_path / "file.xlsx")), InExcel(original, excel)
    next_month = pd.DataFrame({"Item": ["00123", "A-0"], "Branch": "North", "Date": "2026-01-01", "Quantity": 400})
    steps = (
        edit,
        lambda book: refresh_book(book, {}, Findings()),
        lambda book: refresh_book(book, {"horizon": 5}, Findings(), {"Sales": next_month}, replacing=True),
    )
    for step in steps:
        for each in both:
            each.change(step)
    for sheet in SHEETS.keys() - {DASHBOARD}:
        on_file, in_excel = (each.rows(sheet) for each in both)
        assert len(on_file) == len(in_excel), sheet
        for ours, theirs in zip(on_file, in_excel, strict=True):
            if sheet == VIEW:  # its formulas are calculated by Excel, and by us for the file
                theirs = [pytest.approx(cell) if isinstance(cell, float) else cell for cell in theirs]
            assert ours == theirs, sheet
    plan = both[1].rows("Plan")
    columns = dict(zip(plan[0], zip(*plan[1:], strict=True), strict=True))
    assert (columns["2026-02-01"][1], columns["Note"][2]) == (777, "1-2")
    assert columns["Mine"] == ("x", None, 3, None, None, "=y")


def test_a_refresh_makes_as_many_calls_for_many_items_as_for_few(tmp_path, excel):
    counts = []
    for items in (2, 14):
        excel.open_workbook(small_plan(tmp_path / f"{items}.xlsx", items))
        override = pd.DataFrame({"Category": ["Garden"], "Branch": "North", "Date": "2026-02-01", "Percent": 0.1})
        fill(override, "Overrides")(LiveBook(excel.book))
        excel.calls.clear()
        plan = refresh_book(LiveBook(excel.book), {}, Findings())
        assert plan.overridden.sum() == min(items, 7)
        counts.append(excel.calls.copy())
    for call in ("Value", "Value=", "Formula2=", "SpecialCells"):
        assert counts[0][call] == counts[1][call] > 0
    # Neighbouring columns that look alike are formatted together, which depends a little on their numbers.
    assert abs(counts[0].total() - counts[1].total()) < 40


def test_a_filtered_table_is_filled_whole(excel, tmp_path):
    live = InExcel(shutil.copy(TEMPLATE, tmp_path / "plan.xlsx"), excel)
    live.change(fill(pd.DataFrame({"Item": ["A", "B", "C"], "Units": [1.0, 2, 3]})))
    excel.book.sheets["Forecast"].tables[0].api.Range.AutoFilter(1, "B")
    live.change(fill(pd.DataFrame({"Item": ["D", "E", "F"], "Units": [4.0, 5, 6]})))
    assert live.rows("Forecast")[1:] == [["D", 4], ["E", 5], ["F", 6]]


def test_a_total_row_moves_with_the_table(excel, tmp_path):
    live = InExcel(shutil.copy(TEMPLATE, tmp_path / "plan.xlsx"), excel)
    live.change(fill(pd.DataFrame({"Item": ["A", "B", "C"], "Units": [1.0, 2, 3]})))
    excel.book.sheets["Forecast"].tables[0].show_totals = True
    live.change(fill(pd.DataFrame({"Item": ["D", "E"], "Units": [4.0, 5]})))
    assert live.rows("Forecast")[1:] == [["D", 4], ["E", 5], ["Total", 9]]


def test_currency_keeps_its_decimals_and_newer_errors_are_errors(excel):
    block = excel.new_sheet([[1.234567, "=1/0", "=SEQUENCE(2)"], [None, None, "in the way"]])
    block[0, 0].number_format = "$0.00"
    block[0, 2].formula2 = "=SEQUENCE(2)"
    assert LiveBook(excel.book).read("Sheet1").rows()[0] == [1.234567, CellError("#DIV/0!"), CellError("#SPILL!")]


def test_a_used_range_of_the_whole_grid_is_read_as_far_as_its_contents(excel):
    block = excel.new_sheet([[1.0, 2.0], [3.0, None], [None, 4.0]])
    block.sheet.range("XFD1048576").color = "#FF0000"
    assert block.sheet.used_range.shape == (1_048_576, 16_384)
    assert LiveBook(excel.book).read("Sheet1").rows() == [[1, 2], [3, None], [None, 4]]
