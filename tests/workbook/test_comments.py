"""A comment stays with its item and its period."""

import re

import pandas as pd
import pytest
import xlsxwriter
from openpyxl.comments import Comment

from demandsheet.workbook.book import Cell, Move
from demandsheet.workbook.xlsx.comments import move_comments
from demandsheet.workbook.xlsx.package import Package
from tests.workbook.exports import LEVELS, sales
from tests.workbook.programs import edited, parts, records, write_parts
from tests.workbook.test_user_columns import refreshed

NEXT_MONTH_WITH_NEW_ITEM = sales(months=31, levels={"0 new": 7, **LEVELS})


def comment_on(workbook, sheet, *cells):
    with edited(workbook) as book:
        for cell in cells:
            book[sheet][cell].comment = Comment(cell, "Ana")


def test_comments_follow_their_item_and_period(workbook):
    comment_on(workbook, "Plan", "A3", "F3", "G3", "H1", "H4", "P3", "A20")
    for _ in range(2):
        plan = refreshed(workbook, sales=NEXT_MONTH_WITH_NEW_ITEM)["Plan"]
        found = {cell.comment.text: cell.coordinate for row in plan for cell in row if cell.comment}
        moved = {"A3": "A4", "F3 (on 2024-07-01)": "B4", "G3": "F4", "H1": "G1", "H4": "G5"}
        assert found == moved | {"P3": "P3", "A20": "A20"}


def comments_on(sheet):
    return {cell.comment.text: cell for row in sheet for cell in row if cell.comment}


@pytest.mark.parametrize(
    ("sheet", "cells", "note"),
    [
        ("Forecast", ["D2"], ("00123, 2024-07-01", "Forecast", "D2")),
        ("Forecast", ["D3", "D2"], ("00123, 2024-07-01", "Forecast", "D2")),
        ("Plan", ["G6", "F7"], (None, "2024-07-01", "F7")),
    ],
)
def test_a_comment_without_a_place_becomes_a_note(workbook, sheet, cells, note):
    comment_on(workbook, sheet, *cells)
    for _ in range(2):
        assert list(comments_on(refreshed(workbook, sales=NEXT_MONTH_WITH_NEW_ITEM)[sheet])) == cells[:-1]
        assert sum(xml.count(b'ObjectType="Note"') for xml in parts(workbook).values()) == len(cells) - 1
        assert [(each["Row"], each["Heading"], each["Text"]) for each in records(workbook, "Notes")] == [note]


def test_a_comment_on_sales_stays_with_its_line(workbook):
    comment_on(workbook, "Sales", "C1", "C30", "A40", "H41", "C151")
    before = {
        said: [each.value for each in cell.parent[cell.row]][:2]
        for said, cell in comments_on(refreshed(workbook)["Sales"]).items()
    }
    corrected = sales(start="2024-04-01", months=4).assign(Quantity=lambda rows: rows["Quantity"] + 1)
    after = comments_on(refreshed(workbook, sales=corrected)["Sales"])
    assert {said: [each.value for each in cell.parent[cell.row]][:2] for said, cell in after.items()} == before
    assert after["A40"].row != 40


def test_a_comment_follows_its_order(workbook):
    orders = pd.DataFrame({"Item": ["BOLT", "123", "B*"], "Due": "2024-08-01", "Quantity": 5})
    refreshed(workbook, orders=orders)
    comment_on(workbook, "Orders", "D3")
    sheet = refreshed(workbook, orders=orders[1:])["Orders"]
    assert [row[0].value for row in sheet if row[3].comment] == ["123"]


def test_the_box_and_the_thread_move_with_the_text(tmp_path):
    for cell in "G5", "D9":
        with xlsxwriter.Workbook(tmp_path / f"{cell}.xlsx") as book:
            book.add_worksheet().write_comment(cell, "words")
    contents, links = parts(tmp_path / "G5.xlsx"), "xl/worksheets/_rels/sheet1.xml.rels"
    kind = "http://schemas.microsoft.com/office/2017/10/relationships/threadedComment"
    link = f'<Relationship Id="thread" Type="{kind}" Target="../thread.xml"/></'
    contents[links] = contents[links].replace(b"</", link.encode())
    contents["xl/thread.xml"] = (
        b'<ThreadedComments><threadedComment ref="G5" id="1"><text>why</text></threadedComment>'
        b'<threadedComment ref="G5" id="2" parentId="1"><text>because</text></threadedComment></ThreadedComments>'
    )
    write_parts(tmp_path / "G5.xlsx", contents)
    package = Package((tmp_path / "G5.xlsx").read_bytes())
    move_comments(package, "xl/worksheets/sheet1.xml", {Cell(4, 6): Move(Cell(8, 3), " (on July)")})

    boxes = "xl/drawings/vmlDrawing1.vml"
    moved, expected = package.read(boxes), parts(tmp_path / "D9.xlsx")[boxes]
    assert re.findall(rb"<x:ClientData.*", moved) == re.findall(rb"<x:ClientData.*", expected) != []
    thread = [(each.get("ref"), each[0].text) for each in package.tree("xl/thread.xml")]
    assert thread == [("D9", "why (on July)"), ("D9", "because")]
