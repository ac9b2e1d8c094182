"""The file back end on its own: any frame into any workbook."""

import datetime
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from demandsheet.workbook.book import Cell, Entry, Extent
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.xlsx import worksheet
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, parts, values, write_parts

AWKWARD = [
    *("=1+1", "+1", "-2", "@SUM(A1)", "{=A1}", "00123", "1E5", "1-2", "TRUE", "#N/A", "NA", "'quoted", "a*", " pad "),
    *("<&>\"'", "]]>", "two\nlines", "tab\there", "cr\rhere", "bell\x07", "_x0041_", "_x005F_x0041_", "日本語", "🙂"),
]


def make_book(path, **options):
    with xlsxwriter.Workbook(path, options) as book:
        data = book.add_worksheet("Data")
        data.add_table("A1:B4", {"name": "Data", "data": [[1, 2]] * 3, "columns": [{"header": "a"}, {"header": "b"}]})
        data.write("E2", "beside", book.add_format({"italic": True}))
        data.write("A20", "=SUM(A2:A4)")
        own = book.add_worksheet("Own")
        own.write("A1", "=SUM(Data[a])")
        own.write_comment("A1", "mine")
        own.insert_textbox("C3", "a shape")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$2:$A$4"})
        own.insert_chart("C12", chart)
    return path


@pytest.fixture
def path(tmp_path):
    return make_book(tmp_path / "book.xlsx")


def fill(path, frame, **options):
    book = FileBook(path)
    book.fill("Data", frame, Extent(4, 2), **options)
    book.save(path)
    check_workbook(path)


@pytest.mark.parametrize("addressed", [0, 10**6])
def test_every_kind_of_value_comes_back(path, monkeypatch, addressed):
    monkeypatch.setattr(worksheet, "ADDRESSED_CELLS", addressed)
    monkeypatch.setattr(worksheet, "BATCH_CELLS", 8)
    frame = pd.DataFrame(
        {
            "a": [0.1 + 0.2, np.nan, np.inf, -1e-300, 1e22],
            "Date": pd.to_datetime(["2025-01-31", None, "1999-12-31", "2025-01-31", "2024-02-29"]),
            "Mixed": [1, "1", True, None, datetime.date(2025, 3, 1)],
            "Text": ["x", "", None, "x", "y"],
        }
    )
    fill(path, frame)
    day = datetime.datetime
    assert values(path, "Data")[:6] == [
        ["a", "Date", "Mixed", "Text", None],
        [0.1 + 0.2, day(2025, 1, 31), 1, "x", "beside"],
        [None, None, "1", None, None],
        [None, day(1999, 12, 31), True, None, None],
        [-1e-300, day(2025, 1, 31), None, "x", None],
        [1e22, day(2024, 2, 29), day(2025, 3, 1), "y", None],
    ]


def test_text_stays_the_same_text(tmp_path):
    path = tmp_path / "book.xlsx"
    book = FileBook.from_template()
    book.fill("Plan", pd.DataFrame({"Item": AWKWARD}), Extent(2, 5))
    book.save(path)
    check_workbook(path)
    assert FileBook(path).read("Plan").rows()[1:] == [[text] for text in AWKWARD]
    assert {cell.data_type for cell in openpyxl.load_workbook(path)["Plan"]["A"]} == {"s"}


def test_what_no_cell_can_hold_is_made_to_fit(path):
    fill(path, pd.DataFrame({"a": ["x" * 40_000, "🙂" * 20_000, "half \ud83d"], "two\nlines": 1}, dtype=object))
    assert [len(row[0]) for row in values(path, "Data")[1:4]] == [32_767, 16_383, 6]


def test_other_parts_stay_byte_for_byte_and_other_cells_stay(path):
    before = parts(path)
    fill(path, pd.DataFrame({"a": range(9), "b": 0.5}))
    after = parts(path)
    assert list(after) == list(before)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/tables/table1.xml", "xl/styles.xml"}
    sheet = openpyxl.load_workbook(path)["Data"]
    assert (sheet["E2"].value, sheet["E2"].font.i, sheet["A20"].value) == ("beside", True, "=SUM(A2:A4)")
    assert sheet.tables["Data"].ref == "A1:B10"


def test_filling_again_adds_no_styles(path):
    frame = pd.DataFrame({"a": [1.5, 2.5], "Date": pd.Timestamp("2025-01-01")})
    fill(path, frame, marked=np.eye(2, dtype=bool))
    first = parts(path)
    fill(path, frame, marked=np.eye(2, dtype=bool))
    assert parts(path)["xl/styles.xml"] == first["xl/styles.xml"]
    assert [cell.font.b for cell in openpyxl.load_workbook(path)["Data"]["A"][1:3]] == [True, False]


def test_an_empty_frame_leaves_a_valid_table(path):
    fill(path, pd.DataFrame({"a": []}))
    assert values(path, "Data")[2][:2] == [None, None]


def test_merges_under_the_new_rows_are_undone(path):
    with edited(path) as book:
        book["Data"].merge_cells("A6:A8")
        book["Data"].merge_cells("G6:G8")
    fill(path, pd.DataFrame({"a": range(9)}))
    assert str(openpyxl.load_workbook(path)["Data"].merged_cells) == "G6:G8"


def test_showing_only_some_sheets(tmp_path):
    book = FileBook.from_template()
    book.show_only("Plan", "Dashboard")
    book.save(tmp_path / "book.xlsx")
    saved = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert [sheet.title for sheet in saved if sheet.sheet_state == "visible"] == ["Dashboard", "Plan"]
    assert [sheet.title for sheet in saved if sheet.sheet_view.tabSelected] == [saved.active.title] == ["Plan"]


def test_dates_follow_the_1904_system(tmp_path):
    path = make_book(tmp_path / "mac.xlsx", date_1904=True)
    fill(path, pd.DataFrame({"a": pd.to_datetime(["2025-01-31"])}))
    assert values(path, "Data")[1][0] == datetime.datetime(2025, 1, 31)


@pytest.mark.parametrize(("heading", "formula"), [("c", "=SUM(Data[c])"), ("a", "=SUM(Data[a])")])
def test_formulas_follow_a_changed_heading(path, heading, formula):
    fill(path, pd.DataFrame({heading: [1], "b": [2]}))
    assert values(path, "Own", formulas=True)[0][0] == formula


def test_a_column_keeps_the_id_that_a_slicer_knows_it_by(path):
    fill(path, pd.DataFrame({"new": [0], "a": [1], "b": [2]}))
    columns = openpyxl.load_workbook(path)["Data"].tables["Data"].tableColumns
    assert [(column.name, column.id) for column in columns] == [("new", 3), ("a", 1), ("b", 2)]


def test_the_calculation_chain_goes_and_pivots_are_told_to_refresh(path):
    contents = parts(path)
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    pivot = (
        f'<pivotCacheDefinition {main}><cacheSource><worksheetSource name="%s"/></cacheSource></pivotCacheDefinition>'
    )
    added = {
        "calcChain": ("calcChain", f'<calcChain {main}><c r="A20" i="1"/></calcChain>'),
        "ours": ("pivotCacheDefinition", pivot % "Data"),
        "theirs": ("pivotCacheDefinition", pivot % "Other"),
    }
    for name, (kind, xml) in added.items():
        contents[f"xl/{name}.xml"] = xml.encode()
        relation = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
        mentions = {
            "xl/_rels/workbook.xml.rels": f'<Relationship Id="{name}" Type="{relation}" Target="{name}.xml"/>',
            "[Content_Types].xml": f'<Override PartName="/xl/{name}.xml" ContentType="application/xml"/>',
        }
        for part, mention in mentions.items():
            contents[part] = contents[part].replace(b"</", mention.encode() + b"</")
    contents["xl/workbook.xml"] = re.sub(rb"<calcPr[^>]*>", b"", contents["xl/workbook.xml"])
    write_parts(path, contents)
    check_workbook(path)

    book = FileBook(path)
    book.put("Data", {Cell(19, 0): Entry(5)})
    book.save(path)
    check_workbook(path)
    after = parts(path)
    assert "xl/calcChain.xml" not in after
    assert b'fullCalcOnLoad="1"' in after["xl/workbook.xml"]
    assert b'refreshOnLoad="1"' in after["xl/ours.xml"]
    assert after["xl/theirs.xml"] == contents["xl/theirs.xml"]


def test_a_shared_formula_outlives_the_cell_that_held_its_text(path):
    with edited(path) as book:
        book["Data"]["B4"], book["Data"]["B9"] = "=first", "=second"
    contents = parts(path)
    sheet = contents["xl/worksheets/sheet1.xml"]
    sheet = sheet.replace(b"<f>first</f>", b'<f t="shared" ref="B4:B9" si="0">A4*$A$2</f>')
    write_parts(
        path, contents | {"xl/worksheets/sheet1.xml": sheet.replace(b"<f>second</f>", b'<f t="shared" si="0"/>')}
    )
    fill(path, pd.DataFrame({"a": [1], "b": [2]}))
    assert values(path, "Data", formulas=True)[8][1] == "=A9*$A$2"


def test_a_sheet_with_prefixed_elements_and_a_stale_dimension(path):
    contents = parts(path)
    sheet = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", contents["xl/worksheets/sheet1.xml"]).replace(b"xmlns=", b"xmlns:x=")
    write_parts(path, contents | {"xl/worksheets/sheet1.xml": sheet.replace(b'ref="A1:E20"', b'ref="A1"')})
    fill(path, pd.DataFrame({"a": [7], "b": [8]}))
    assert values(path, "Data")[1] == [7, 8, None, None, "beside"]


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/tables/table1.xml", b'name="b"', b'name="c"'),
        ("xl/tables/table1.xml", b'<autoFilter ref="A1:B4"', b'<autoFilter ref="A1:B5"'),
        ("xl/worksheets/sheet1.xml", b'<c r="B2"', b'<c r="A2"'),
        ("xl/worksheets/sheet1.xml", b'"A2"><v>1<', b'"A2"><v>nan<'),
        ("xl/worksheets/sheet1.xml", b"</sheetData>", b"</sheetData><sheetPr/>"),
        ("xl/worksheets/sheet2.xml", b"Data[a]", b"Data[gone]"),
    ],
)
def test_the_rules_catch_damage(path, part, old, new):
    contents = parts(path)
    write_parts(path, contents | {part: contents[part].replace(old, new)})
    with pytest.raises(AssertionError):
        check_workbook(path)
