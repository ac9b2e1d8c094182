"""What a planner adds to our sheets survives a refresh, or stops it by its cell."""

import openpyxl
import pytest
from openpyxl.styles import Font

import demandsheet
from tests.workbook.exports import LEVELS, sales
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, records, values

# Its code sorts first, so it pushes every other row down.
WITH_NEW_ITEM = sales(levels={"0 new": 7, **LEVELS})


def refreshed(workbook, **arguments):
    demandsheet.refresh(workbook, **arguments)
    check_workbook(workbook)
    return openpyxl.load_workbook(workbook)


def refused(workbook, match, **arguments):
    before = workbook.read_bytes()
    with pytest.raises(demandsheet.InputError, match=match):
        demandsheet.refresh(workbook, **arguments)
    assert workbook.read_bytes() == before


def row_of(sheet, item):
    return next(cell.row for cell in sheet["A"] if cell.value == item)


@pytest.mark.parametrize("column", ["J", "M"], ids=["against the table", "apart"])
def test_typed_values_follow_their_item_with_their_formatting(workbook, column):
    with edited(workbook) as book:
        plan = book["Plan"]
        plan[f"{column}1"] = "Buyer"
        plan[f"{column}{row_of(plan, '00123')}"] = "Ana"
        plan[f"{column}{row_of(plan, '00123')}"].font = Font(italic=True)
        plan[f"{column}{row_of(plan, '00123')}"].hyperlink = "#Items!A2"
        plan[f"{column}{row_of(plan, 'BOLT')}"] = 0.25
    for _ in range(2):
        plan = refreshed(workbook, sales=WITH_NEW_ITEM)["Plan"]
        buyers = {row["Item"]: row["Buyer"] for row in records(workbook, "Plan") if row.get("Buyer")}
        assert buyers == {"00123": "Ana", "BOLT": 0.25}
        assert plan[f"{column}{row_of(plan, '00123')}"].font.i
        assert [cell.value for cell in plan[column] if cell.hyperlink] == ["Ana"]


def test_a_remark_without_a_heading_follows_its_item(workbook):
    with edited(workbook) as book:
        book["Plan"]["L3"] = "call the buyer"
    plan = refreshed(workbook, sales=WITH_NEW_ITEM)["Plan"]
    assert [(cell.row, cell.value) for cell in plan["L"] if cell.value] == [(row_of(plan, "123"), "call the buyer")]


def test_words_that_an_export_pushes_off_sales_are_kept(workbook):
    with edited(workbook) as book:
        sheet = book["Sales"]
        sheet["A1"], sheet["D1"], sheet["D2"], sheet["D31"] = "SKU", "Remark", "stays", "late delivery"
        sheet["A160"] = "Checked by Ana"
    sheet = refreshed(workbook, sales=sales("2024-06-01", 2))["Sales"]
    remarks = [(row[0], str(row[1].date()), row[3]) for row in list(sheet.values)[1:] if row[3]]
    assert remarks == [("00123", "2022-01-01", "stays"), ("00123", "2024-06-01", "late delivery")]
    (kept,) = [list(row.values()) for row in records(workbook, "Notes")]
    assert {"Sales", "Checked by Ana", "Adding an export rewrote Sales."} <= set(kept)
    assert any("A160 on Sales" in row["Finding"] for row in records(workbook, "Checks"))


def test_a_column_stays_in_place_whatever_the_horizon(workbook):
    with edited(workbook) as book:
        book["Plan"]["J1"], book["Plan"]["J3"] = "Buyer", "Ana"
    for horizon in 6, 2, 4:
        plan = refreshed(workbook, horizon=horizon)["Plan"]
        assert (plan["J1"].value, plan["J3"].value) == ("Buyer", "Ana")
        assert sum(cell.value.startswith("202") for cell in plan[1] if cell.value) == horizon
    assert plan.tables["Plan"].ref == "A1:J6"
    assert records(workbook, "Overrides") == []


def test_an_inserted_column_keeps_its_place(workbook):
    with edited(workbook) as book:
        book["Accuracy"].insert_cols(2)
        book["Accuracy"]["B1"], book["Accuracy"]["B6"] = "Checked", "yes"
    refreshed(workbook, sales=WITH_NEW_ITEM)
    assert values(workbook, "Accuracy")[0][:3] == ["Item", "Checked", "Branch"]
    assert [row["Item"] for row in records(workbook, "Accuracy") if row["Checked"]] == ["BOLT"]


def test_a_filled_down_formula_reaches_new_rows_and_rolls_with_the_headings(workbook):
    with edited(workbook) as book:
        book["Plan"]["J1"], book["Plan"]["K1"] = "Total", "Next"
        for row in range(2, 7):
            book["Plan"][f"J{row}"] = f"=SUM(F{row}:I{row})"
            book["Plan"][f"K{row}"] = "=Plan[[#This Row],[2024-07-01]]"
    plan = refreshed(workbook, sales=sales(months=31, levels={"0 new": 7, **LEVELS}))["Plan"]
    assert [cell.value for cell in plan["J"][1:]] == [f"=SUM(F{row}:I{row})" for row in range(2, 8)]
    assert {cell.value for cell in plan["K"][1:]} == {"=Plan[[#This Row],[2024-08-01]]"}


def test_a_single_formula_follows_its_item_and_a_side_calculation_stays(workbook):
    with edited(workbook) as book:
        plan = book["Plan"]
        plan["J3"] = "=F3*$M$1"
        plan["L1"], plan["M1"], plan["L2"], plan["M2"] = "Rate", 1.2, "Sum", "=SUM(F2:F99)"
    plan = refreshed(workbook, sales=WITH_NEW_ITEM)["Plan"]
    assert (plan["J3"].value, plan["J4"].value) == (None, "=F4*$M$1")
    assert [plan[name].value for name in ("L1", "M1", "L2", "M2")] == ["Rate", 1.2, "Sum", "=SUM(F2:F99)"]


@pytest.mark.parametrize("sheet", ["Plan", "Backorders"])
def test_cells_under_the_table_stay_until_it_needs_them(workbook, sheet):
    with edited(workbook) as book:
        book[sheet]["A7"], book[sheet]["F7"], book[sheet]["A12"] = "Total", "=SUM(F2:F6)", "Agreed on Monday"
    kept = refreshed(workbook)[sheet]
    assert [kept[name].value for name in ("A7", "F7", "A12")] == ["Total", "=SUM(F2:F6)", "Agreed on Monday"]
    refused(workbook, f"sheet {sheet}, cell A7", sales=WITH_NEW_ITEM)


def test_rows_inserted_above_the_headings_stop_the_refresh(workbook):
    with edited(workbook) as book:
        book["Backorders"].insert_rows(1)
        book["Backorders"]["A1"] = "For the board"
    refused(workbook, "sheet Backorders, cell A1")


def test_deleted_and_sorted_rows_come_back(workbook):
    before = values(workbook, "Backorders")
    with edited(workbook) as book:
        book["Backorders"].delete_rows(2, 2)
    refreshed(workbook)
    assert values(workbook, "Backorders") == before


def test_a_typed_number_becomes_an_override_beside_the_users_own_cells_and_stands_out(workbook):
    with edited(workbook) as book:
        book["Plan"]["G3"] = 999
        book["Overrides"]["K1"], book["Overrides"]["N1"] = "Agreed", "=COUNTA(A:A)"
    book = refreshed(workbook)
    assert [(row["Item"], row["Quantity"]) for row in records(workbook, "Overrides")] == [("123", 999)]
    assert (book["Overrides"]["K1"].value, book["Overrides"]["N1"].value) == ("Agreed", "=COUNTA(A:A)")
    filled = [cell.coordinate for row in book["Plan"]["F2:I6"] for cell in row if cell.fill.patternType]
    assert (filled, book["Plan"]["G3"].value) == (["G3"], 999)
