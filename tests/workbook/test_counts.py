"""A stock count is dated when it arrives, and ages from then on. Every item sells 10 a day."""

import numpy as np
import pandas as pd
import pytest

import demandsheet
from tests.workbook.programs import edited, records
from tests.workbook.test_user_columns import refreshed


def sold(first, last):
    days = pd.date_range(first, last)
    return pd.DataFrame([(item, day, 10) for item in "AB" for day in days], columns=["Item", "Date", "Quantity"])


def stock(a, b, **more):
    return pd.DataFrame({"Item": ["A", "B"], "On hand": [a, b], "Lead time days": 20, **more})


def left(path, **arguments):
    refreshed(path, **arguments)
    return [row["On hand"] for row in records(path, "Backorders")]


def dates(path):
    return [row["Counted on"] and str(row["Counted on"])[:10] for row in records(path, "Items")]


def type_in(path, **cells):
    with edited(path) as book:
        for cell, value in cells.items():
            book["Items"][cell] = value


OCTOBER, NOVEMBER = sold("2024-10-01", "2024-10-31"), sold("2024-11-01", "2024-11-30")


@pytest.fixture
def path(tmp_path):
    history = sold("2024-01-01", "2024-09-30")
    demandsheet.plan(history, tmp_path / "plan.xlsx", items=stock(1000, 2000), model="naive", period="month")
    return tmp_path / "plan.xlsx"


def test_later_sales_are_taken_off_an_undated_count(path):
    assert (dates(path), left(path)) == (["2024-09-30"] * 2, [1000, 2000])
    assert left(path, sales=OCTOBER) == left(path) == [690, 1690]


def test_the_same_export_again_is_no_new_count(path):
    assert left(path, sales=OCTOBER, items=stock(1000, 2000)) == [690, 1690]
    type_in(path, G2=900)
    assert left(path, items=stock(1000, 2000)) == [900, 1690]
    assert left(path, sales=NOVEMBER, items=stock(1000, 2000)[::-1]) == [600, 1390]


def test_a_new_export_counts_even_the_stock_that_is_unchanged(path):
    assert left(path, sales=OCTOBER, items=stock(800, 2000)) == [800, 2000]
    assert dates(path) == ["2024-10-31"] * 2


def test_a_typed_count_is_new_and_the_others_age(path):
    type_in(path, G2=800)
    assert left(path, sales=OCTOBER) == [800, 1690]
    assert left(path, sales=NOVEMBER) == [500, 1390]
    type_in(path, G2=None)
    assert (left(path), dates(path)) == ([None, 1390], [None, "2024-09-30"])


def test_the_users_own_date_holds(path):
    type_in(path, H2="21.09.2024")
    assert left(path) == [910, 2000]
    type_in(path, G2=800, G3=700)
    assert left(path, sales=OCTOBER) == left(path) == [400, 700]
    assert left(path, items=stock(50, 60, **{"Counted on": "2024-10-30"})) == left(path) == [40, 50]


@pytest.mark.parametrize("typed", [False, True])
def test_a_count_that_comes_between_two_sales_exports_is_of_that_day(path, typed):
    if typed:
        type_in(path, G2=800, G3=900)
    assert left(path, items=None if typed else stock(800, 900), as_of="2024-10-21") == [800, 900]
    assert left(path, sales=OCTOBER) == [700, 800]


def test_the_old_list_pasted_again_in_the_users_own_layout_is_no_new_count(path):
    with edited(path) as book:
        del book["Items"]
        sheet = book.create_sheet("Items")
        for row in ["Stock list"], [], ["SKU", "Stock"], ["B", 2000], ["A", 950]:
            sheet.append(row)
    assert left(path, sales=OCTOBER) == [950, 1690]
    assert left(path, sales=NOVEMBER) == [650, 1390]


def test_dating_a_count_changes_no_result(path):
    orders = pd.DataFrame({"Item": "A", "Due": ["2024-09-30", "2024-10-01"], "Quantity": [100, 200]})
    first = demandsheet.refresh(path, items=stock(5, 6), orders=orders).tables["Backorders"]
    pd.testing.assert_frame_equal(demandsheet.refresh(path).tables["Backorders"], first)


def test_a_count_in_the_sales_ages_until_a_newer_one_comes():
    months = pd.date_range("2024-01-01", periods=24, freq="MS")
    sales = pd.DataFrame([(item, day, 50) for item in "ABC" for day in months], columns=["Item", "Date", "Quantity"])
    sales["On hand"] = np.where((sales["Date"] < "2025-10-01") | (sales["Item"] == "B"), 250, np.nan)
    items = pd.DataFrame({"Item": ["C"], "On hand": 400})
    plan = demandsheet.plan(sales, items=items, as_of="2026-01-02")
    assert plan.tables["Backorders"].set_index("Item")["On hand"].to_dict() == {"A": 100, "B": 250, "C": 400}
