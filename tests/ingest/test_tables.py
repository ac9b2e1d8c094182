import datetime

import numpy as np
import pandas as pd
import pytest

import demandsheet
from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.items import align_items
from demandsheet.ingest.schemas import DRIVERS, EVENTS, ITEMS, ORDERS, OVERRIDES
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import CellError, Grid
from tests.ingest.exports import LONG, Read, days, said, settings


def table(rows, spec=ITEMS, findings=None):
    return read_table(Grid.from_rows(rows, "a.xlsx", spec.name), spec, settings(), findings or Findings())


def sales(*keys):
    return Read(
        [[*LONG, "Branch", "Price"], *([item, day, 5, branch, 9] for item, branch in keys for day in days())]
    ).sales


def test_no_table_has_every_column():
    for empty in (read_table(None, ORDERS, settings(), Findings()), table([["Item", "Due", "Quantity"]], ORDERS)):
        assert list(empty.frame) == ["Item", "Branch", "Due", "Quantity"]
        assert empty.frame.empty


def test_headings_in_any_case_and_spacing():
    rows = [
        ["Stock list"],
        [],
        [" SKU", "ON_HAND", "leadTimeWeeks", "service level %", "Colour"],
        [4711, "1 200", 2, 95, "red"],
    ]
    findings = Findings()
    read = table(rows, findings=findings)
    assert read.frame.loc[0, ["Item", "On hand", "Lead time days", "Service level"]].tolist() == [
        "4711",
        1200,
        14,
        0.95,
    ]
    assert str(read.place(0, "On hand")) == "a.xlsx, sheet Items, cell B4"
    assert "Colour" in said(findings)


def test_one_bad_item_does_not_stop_the_rest():
    findings = Findings()
    read = table(
        [["Item", "Price"], ["A", "tbc"], ["B", CellError("#N/A")], ["C", -1], ["D", 2], ["Total", 1]],
        findings=findings,
    )
    np.testing.assert_array_equal(read.frame["Price"], [np.nan, np.nan, np.nan, 2])
    assert sorted(found.cell for found in findings if found.warning) == ["B2", "B3", "B4"]


@pytest.mark.parametrize(
    ("rows", "spec", "message"),
    [
        ([["Item", "Quantity"], ["A", 1]], ORDERS, "column headed Due"),
        ([["Item", "Due", "Quantity"], ["A", "soon", 1]], ORDERS, "B2.*'soon'"),
        ([["Item", "Date", "Quantity"], ["A", "2026-01", "lots"]], OVERRIDES, "C2.*'lots'"),
        ([["Item", "Price", "price"], ["A", 1, 2]], ITEMS, "C1.*could each be Price"),
    ],
)
def test_faults_name_their_cell(rows, spec, message):
    with pytest.raises(InputError, match=message):
        table(rows, spec)


def test_the_columns_named_for_the_sales_serve_here_too():
    grid = Grid.from_rows([["Depot", "Style", "Size", "Stock"], ["North", "A", 38, 5]])
    read = read_table(grid, ITEMS, settings(item="Style,Size", branch="Depot"), Findings())
    assert read.frame.loc[0, ["Item", "Branch", "On hand"]].tolist() == ["A | 38", "North", 5]


def test_other_columns_settle_a_format():
    events = table([["Item", "From", "To"], ["A", "01/02/2026", "14/02/2026"]], EVENTS).frame
    assert events["From"][0].date() == datetime.date(2026, 2, 1)
    assert table([["Item", "Price", "On hand"], ["A", "2,50", "1.200"]]).frame["On hand"][0] == 1200


def test_a_month_closes_on_its_last_day():
    events = table([["Item", "From", "To"], ["A", "Jan 2026", "Feb 2026"]], EVENTS).frame
    assert events.loc[0, ["From", "To"]].astype(str).str[:10].tolist() == ["2026-01-01", "2026-02-28"]


def test_percentages():
    rows = [["Item", "Date", "Percent"], *(["A", days()[0], typed] for typed in ("150%", 0.2, 20, -10, "-5 %"))]
    assert table(rows, OVERRIDES).frame["Percent"].tolist() == [1.5, 0.2, 0.2, -0.1, -0.05]


def test_a_branchs_row_comes_before_the_items_and_that_before_the_sales():
    items = table([["Item", "Branch", "Price", "Cost"], ["a", None, 2, 1], ["A", "south", 3, None]])
    aligned = align_items(items, sales(("A", "North"), ("A", "South"), ("B", "North")), Findings())
    np.testing.assert_array_equal(aligned[["Price", "Cost"]], [[2, 1], [3, 1], [9, np.nan]])


def test_stock_adds_up_where_the_sales_have_no_branches():
    items = table([["Item", "Branch", "On hand"], ["A", "North", 2], ["A", "South", 3]])
    assert align_items(items, sales(("A", None)), Findings())["On hand"].tolist() == [5]


def test_duplicates_that_disagree_and_codes_that_match_nothing():
    findings = Findings()
    items = table([["Item", "Price", "Cost"], ["007", 2, None], ["007", 3, 1], [7, 4, 1]])
    assert align_items(items, sales(("007", None)), findings).loc[0, ["Price", "Cost"]].tolist() == [2, 1]
    assert [found.cell for found in findings] == ["B3", "A4"]
    assert "leading zeros" in said(findings)


def test_every_key_and_group_has_a_column_and_any_one_is_a_scope():
    grid = Grid.from_rows([["Customer", "BRAND", "From"], ["Web", "Acme", "2026-01-05"]])
    read = read_table(grid, EVENTS, settings(channel="Customer", groups="Brand,Region"), Findings())
    scope = {"Item": "", "Branch": "", "Channel": "Web", "Category": "", "Supplier": "", "Brand": "Acme", "Region": ""}
    assert read.frame.loc[0, list(read.spec.scope)].to_dict() == scope
    assert [column.heading for column in read.spec.columns if column.optional] == [
        "Channel",
        "Supplier",
        "Brand",
        "Region",
    ]
    assert read_table(None, ORDERS, settings(groups="Brand"), Findings()).spec.scope == ("Item", "Branch")


def test_a_further_column_of_numbers_is_a_driver():
    findings = Findings()
    rows = [["Date", "Unit price", "Footfall", "Remark"], ["2026-01-05", 2, "1 200", "fair"], ["2026-01-12", 3, None]]
    read = table(rows, DRIVERS, findings)
    assert read.extra_columns == ("Footfall",)
    np.testing.assert_array_equal(read.frame[["Price", "Footfall"]], [[2, 1200], [3, np.nan]])
    assert "Remark" in said(findings)
    with pytest.raises(InputError, match="could each be Heat"):
        table([["Date", "Heat", "heat"], ["2026-01-05", 1, 2]], DRIVERS)


@pytest.mark.parametrize(
    ("listed", "held"),
    [
        ([("", 250)], [150, 75, 25]),
        ([("", -10)], [-6, -3, -1]),
        ([("", 5)], [3, 2, 0]),
        ([("", 2.5)], [1.5, 0.75, 0.25]),
        ([("", 250), ("North", 50)], [50, 150, 50]),
        ([("", 20), ("North", 50)], [50, 0, 0]),
    ],
)
def test_stock_without_a_branch_is_a_total_shared_by_the_last_years_sales(listed, held):
    rates = {"North": 60, "South": 30, "West": 10}
    lines = [
        ("A", branch, day, rate if day.year == 2024 else 20)
        for branch, rate in rates.items()
        for day in pd.date_range("2023-01-01", periods=24, freq="MS")
    ]
    sold = pd.DataFrame(lines, columns=["Item", "Branch", "Date", "Quantity"])
    items = pd.DataFrame(listed, columns=["Branch", "On hand"]).assign(Item="A")
    plan = demandsheet.plan(sold, items=items, as_of="2025-01-02", model="naive")
    assert plan.tables["Backorders"].set_index("Branch")["On hand"][list(rates)].tolist() == pytest.approx(held)
