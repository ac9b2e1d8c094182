"""Channels, groups and the Drivers sheet in a workbook."""

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.saving import revising
from tests.workbook.exports import sales
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, records

ITEMS = pd.DataFrame({"Item": ["A", "B"], "Price": 2, "Cost": 1, "On hand": [250, 0], "Lead time days": 30})
SIMPLE = {"model": "naive", "horizon": 3, "correction": "off"}


def routed():
    rows = pd.concat(sales(levels={"A": 0, "B": 0}).assign(Route=route) for route in ("Shop", "Trade", "Web"))
    return rows.assign(Quantity=rows["Item"].map({"A": 1, "B": 10}))


def headings(path, sheet):
    return FileBook(path).read(sheet).rows()[0]


def take(path, **exports):
    with revising(path, Findings()) as book:
        refresh_book(book, {}, Findings(), exports)
    check_workbook(path)


@pytest.fixture
def by_channel(tmp_path):
    demandsheet.plan(routed(), tmp_path / "routed.xlsx", items=ITEMS, channel="Route", **SIMPLE)
    return tmp_path / "routed.xlsx"


def test_an_export_of_drivers_updates_rows_and_adds_rows_and_columns(workbook):
    assert headings(workbook, "Drivers") == ["Item", "Category", "Branch", "Date", "To", "Price", "Cost"]
    with edited(workbook) as book:
        book["Drivers"]["H1"] = "Display"
    first = {"Item": ["BOLT", "00123"], "Date": "2024-01-01", "Price": [4, 9], "display": [1, 0], "Mailing": [5, 6]}
    take(workbook, Drivers=pd.DataFrame(first))
    second = {"SKU": ["bolt", "BOLT"], "Date": ["2024-01-01", "2024-08-01"], "Price": [4.5, 5], "Heat": [None, 30]}
    take(workbook, Drivers=pd.DataFrame(second))
    assert headings(workbook, "Drivers")[7:] == ["Display", "Mailing", "Heat"]
    shown = [
        [row["Item"].upper(), row["Date"].month, *(row[name] for name in ("Price", "Display", "Mailing", "Heat"))]
        for row in records(workbook, "Drivers")
    ]
    assert shown == [["BOLT", 1, 4.5, 1, 5, None], ["00123", 1, 9, 0, 6, None], ["BOLT", 8, 5, None, None, 30]]


def test_input_sheets_gain_a_channel_or_group_once_it_is_in_use(workbook, by_channel):
    scoped = ("Items", "Events", "Drivers", "Overrides", "Budget")
    assert not any({"Channel", "Supplier"} & set(headings(workbook, sheet)) for sheet in scoped)
    assert [headings(by_channel, sheet)[-1] for sheet in (*scoped, "Orders")] == ["Channel"] * 5 + ["Quantity"]
    with edited(by_channel) as book:
        del book["Budget"].tables["Budget"]
        book["Budget"].delete_cols(7)
    demandsheet.refresh(by_channel, items=ITEMS.assign(Brand=["X", "Y"]), groups="Brand")
    check_workbook(by_channel)
    assert [row["Brand"] for row in records(by_channel, "Items")] == ["X", "Y"]
    assert headings(by_channel, "Events")[-2:] == ["Channel", "Brand"]
    assert headings(by_channel, "Budget")[-2:] == ["Period", "Brand"]


def test_the_dashboard_counts_stock_once_for_all_channels(by_channel):
    view = pd.DataFrame(records(by_channel, "View"))
    tiles = dict(zip(view["Tile label"], view["Tile value"], strict=True))
    backorders = pd.DataFrame(records(by_channel, "Backorders"))
    assert backorders["On hand"].tolist() == [250, 0]
    assert (tiles["Planned units"], tiles["Short or at risk"]) == (99, 1)
    assert tiles["Excess stock"] == backorders["Excess value"].sum() > 0
    assert tiles["Money at stake"] == backorders["Money at stake"].sum() > 0
    assert view["Left item"].dropna().tolist() == ["Item", "B"]
    assert view["Text"][0].count("2 items in 3 channels") == 1
    assert records(by_channel, "Series")[0]["Label"] == "B · Shop"


def test_remarks_follow_their_channel_and_outlast_it(by_channel):
    def remarks():
        return [(row["Item"], row.get("Channel"), row["Mine"]) for row in records(by_channel, "Plan") if row["Mine"]]

    with edited(by_channel) as book:
        plan = book["Plan"]
        mine = plan.max_column + 1
        for row, text in (1, "Mine"), (5, "first"), (7, "last"):
            plan.cell(row, mine, text)
        plan["A7"].comment = Comment("Ask", "Planner")
    demandsheet.refresh(by_channel, sales=pd.concat([routed(), routed().assign(Route="Post")]), replace=True)
    assert remarks() == [("B", "Shop", "first"), ("B", "Web", "last")]
    commented = [row for row in openpyxl.load_workbook(by_channel)["Plan"].rows if row[0].comment]
    assert [{"B", "Web"} <= {cell.value for cell in row} for row in commented] == [True]

    with edited(by_channel) as book:
        next(row for row in book["Settings"].rows if row[0].value == "Channel")[1].value = None
        book["Sales"].delete_cols([cell.value for cell in book["Sales"][1]].index("Route") + 1)
        book["Sales"].tables.clear()
    demandsheet.refresh(by_channel)
    kept = [text for *_, text in remarks()] + [note["Text"] for note in records(by_channel, "Notes")]
    assert sorted(kept) == ["Ask", "first", "last"]


def test_a_remark_stays_with_its_item_when_channels_come(tmp_path):
    path = tmp_path / "plan.xlsx"
    demandsheet.plan(routed().groupby(["Item", "Date"], as_index=False)["Quantity"].sum(), path, **SIMPLE)
    with edited(path) as book:
        book["Plan"]["I1"], book["Plan"]["I3"] = "Mine", "On B"
        book["Sales"].tables.clear()
        book["Sales"].delete_rows(1, 100)
    demandsheet.refresh(path, sales=routed(), channel="Route")
    check_workbook(path)
    assert [(row["Item"], row["Channel"]) for row in records(path, "Plan") if row["Mine"]] == [("B", "Shop")]
