"""What a refresh leaves no place for goes to the Notes sheet, and the refresh goes on."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.io.grid import Grid
from demandsheet.workbook.book import Cell, Entry
from demandsheet.workbook.checksum import cell_hashes, changed_cells, row_checksums
from demandsheet.workbook.draft import Draft
from demandsheet.workbook.saving import editing
from demandsheet.workbook.tables import Arrangement
from tests.workbook.exports import items, sales
from tests.workbook.programs import edited, needs_libreoffice, records, saved_by_libreoffice
from tests.workbook.test_user_columns import refreshed

JULY = sales("2024-07-01", 1)
ORDERS = pd.DataFrame({"Item": ["BOLT", "123", "B*"], "Due": "2024-08-01", "Quantity": 5})


def notes(workbook):
    return [(note["Sheet"], note["Row"], note["Heading"], note["Text"]) for note in records(workbook, "Notes")]


def by_hand(workbook):
    return [row["Finding"] for row in records(workbook, "Checks") if "by hand" in row["Finding"]]


def test_remarks_on_past_rows_pile_up_beside_the_users_own_notes(workbook):
    with edited(workbook) as book:
        forecast = book["Forecast"]
        forecast["L1"], forecast["L2"], forecast["L3"] = "Remark", "ask about July", "=H3*2"
    refreshed(workbook, sales=JULY)
    with edited(workbook) as book:
        book["Notes"]["G1"], book["Notes"]["G2"] = "Done", "yes"
    book = refreshed(workbook, sales=sales("2024-08-01", 1))
    assert notes(workbook) == [
        ("Forecast", "00123, 2024-07-01", "Remark", "ask about July"),
        ("Forecast", "00123, 2024-08-01", "Remark", "=H2*2"),
    ]
    sheet = book["Notes"]
    assert (sheet["G2"].value, sheet["E3"].data_type, sheet.tables["Notes"].ref) == ("yes", "s", "A1:G3")
    assert sheet["A3"].value.date() >= datetime.date.today() - datetime.timedelta(1)
    assert not any(row["Remark"] for row in records(workbook, "Forecast"))


@pytest.mark.parametrize("beside", [{}, {"H2": "Total", "I2": "=SUM(D:D)"}], ids=["alone", "with a calculation"])
def test_a_remark_on_a_delivered_order_is_kept(workbook, beside):
    refreshed(workbook, orders=ORDERS)
    with edited(workbook) as book:
        for cell, value in ({"E1": "Remark", "E2": "came damaged", "E3": "chase"} | beside).items():
            book["Orders"][cell] = value
    sheet = refreshed(workbook, orders=ORDERS[1:])["Orders"]
    assert notes(workbook) == [("Orders", "BOLT, 2024-08-01", "Remark", "came damaged")]
    open_orders = [(row["Item"], row["Remark"]) for row in records(workbook, "Orders") if row["Item"] or row["Remark"]]
    assert open_orders == [("123", "chase"), ("B*", None)]
    assert {cell: sheet[cell].value for cell in beside} == beside


def test_an_export_leaves_a_formula_and_notes_a_sum_that_it_replaces(workbook):
    with editing(workbook) as book:
        book.put("Items", {Cell(1, 4): Entry(1.5, "=F2*3"), Cell(2, 6): Entry(48.0, "=12*4")})
    findings = Findings()
    plan = demandsheet.refresh(workbook, items=items().assign(Price=7, **{"On hand": 60}), findings=findings)
    first, second, *_ = records(workbook, "Items", formulas=True)
    assert (first["Price"], second["Price"], second["On hand"]) == ("=F2*3", 7, 60)
    assert plan.outlook.items["Price"].tolist() == [1.5, 7, 7, 7, 7]
    assert notes(workbook) == [("Items", "123", "On hand", "=12*4")]
    assert any(found.warning and "formulas in E2 (7)" in found.finding for found in findings)


def test_what_is_typed_over_results_is_kept_though_all_results_change(workbook):
    with edited(workbook) as book:
        backorders = book["Backorders"]
        backorders["H3"], backorders["C4"], backorders["G5"] = 480, "=G4*2", None
        backorders["C6"], backorders["H6"] = "Fine", 12
        book["Forecast"]["H3"] = 333
        book["Accuracy"].move_range("A2:Z2", rows=5)
        book["Accuracy"].delete_rows(2)
        book["Portfolio"]["B2"] = 1
        book["Portfolio"].delete_rows(3)
    refreshed(workbook, sales=JULY.assign(Quantity=JULY["Quantity"] * 2))
    kept = set(notes(workbook))
    assert {note for note in kept if note[1] != "BOLT"} == {
        ("Backorders", "123", "Order quantity", "480"),
        ("Backorders", "=B1", "Flag", "=G4*2"),
        ("Forecast", "00123, 2024-08-01", "Plan", "333"),
    }
    several = {("Backorders", "BOLT", "Flag", "Fine"), ("Backorders", "BOLT", "Order quantity", "12")}
    assert several | {("Portfolio", "BOLT", "Sales", "1")} <= kept
    assert by_hand(workbook) == [
        "Cells under Flag, Safety stock, Order quantity on Backorders had been changed by hand.",
        "Cells under Sales on Portfolio had been changed by hand.",
    ]
    refreshed(workbook)
    assert (set(notes(workbook)), by_hand(workbook)) == (kept, [])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.dictionaries(st.integers(0, 59), st.integers(1, 7)), st.sets(st.integers(0, 59), max_size=20), st.randoms())
def test_the_changed_cells_are_found_after_sorting_and_deleting(changes, deleted, random):
    rows = [[f"item {row}", *(random.random() for _ in range(7))] for row in range(60)]
    written = row_checksums(cell_hashes(Grid.from_rows(rows)), [0])
    for row, column in changes.items():
        rows[row][column] = "typed"
    rows = random.sample([cells for row, cells in enumerate(rows) if row not in deleted], 60 - len(deleted))
    changed, unknown = changed_cells(cell_hashes(Grid.from_rows(rows)), [0], written, np.ones(8, bool))
    assert changed.tolist() == [[cell == "typed" for cell in cells] for cells in rows]
    assert not unknown.any()


@needs_libreoffice
def test_a_save_through_libreoffice_is_no_change(workbook, tmp_path):
    """It keeps 15 digits, and writes a line break as one character."""
    halfway = 0.125 + (np.arange(200) + 0.5) * 2.0**-26  # between two float32s
    frame = pd.DataFrame({"Item": list(map(str, range(200))), "Gain over naive": halfway, "Remark": "one\r\ntwo"})
    with editing(workbook) as book:
        arrangement = Arrangement(draft := Draft(book), [], Findings())
        arrangement.add("Accuracy", frame)
        arrangement.write({})
        draft.commit()
    (saved,) = saved_by_libreoffice(tmp_path / "saved", workbook)
    assert [row["Gain over naive"] for row in records(saved, "Accuracy")] != halfway.tolist()
    demandsheet.refresh(saved)
    assert (by_hand(saved), notes(saved)) == ([], [])
