import csv
import datetime
import gzip
import io
import random
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from demandsheet import InputError
from demandsheet.core import limits
from demandsheet.core.bookings import Reading
from demandsheet.core.errors import NOWHERE
from demandsheet.io import textfiles
from demandsheet.io.output import write_table
from tests.ingest.exports import LONG, Read, days, long_rows, text_file

SOLD = {"A": [10, 11, 12, 13], "B": [5, 6, 7, 9]}
ROWS = long_rows(SOLD)


def as_text(rows, delimiter=",", ending="\n"):
    return "".join(delimiter.join(map(str, row)) + ending for row in rows)


def workbook(path, edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(path)
    return path


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("above", ["", "Sales, by month; 2024\n\n", "sep=DELIMITER\n"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_dialects(tmp_path, delimiter, above, ending):
    text = above.replace("DELIMITER", delimiter).replace("\n", ending) + as_text(ROWS, delimiter, ending)
    assert Read(text_file(tmp_path, text)).sold == SOLD


@pytest.mark.parametrize(
    ("encoding", "item"),
    [
        *((encoding, "Müller Käse größer") for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("cp1252", "Crème"),
        *((encoding, item) for encoding in ("utf-16-le", "utf-16-be") for item in ("Nut", "Crème", "Молоко")),
        ("cp1251", "Молоко отборное"),
        ("shift_jis", "ボールペン黒"),
    ],
)
def test_encodings(tmp_path, encoding, item):
    assert list(Read(text_file(tmp_path, as_text(long_rows({item: [1] * 12})), encoding=encoding)).sold) == [item]


def test_one_accent_far_down_among_figures(tmp_path):
    rows = long_rows({**{f"P{number}": [1] * 12 for number in range(1500)}, "Crème": [1] * 12})
    assert "Crème" in Read(text_file(tmp_path, as_text(rows), encoding="cp1252")).sold


@given(st.lists(st.lists(st.sampled_from(["", "a", "1", 'b "c"', "d;e", "f\ng"]), max_size=5), min_size=1), st.data())
@settings(derandomize=True, max_examples=60, deadline=None)
def test_lines_of_any_lengths_are_read_as_the_csv_module_wrote_them(rows, data):
    csv.writer(text := io.StringIO(), delimiter=";").writerows(rows)
    grid = textfiles._grid(text.getvalue(), ";", data.draw(st.integers(1, 5)), NOWHERE)
    assert grid.rows() == [row + [""] * (grid.width - len(row)) for row in rows]


def test_a_wrong_encoding_names_the_setting(tmp_path):
    path = text_file(tmp_path, as_text(long_rows({"Käse": [1, 2]})), encoding="cp850")
    assert list(Read(path, encoding="cp850").sold) == ["Käse"]
    for wrong in ("utf-8", "no-such"):
        with pytest.raises(InputError, match="--encoding"):
            Read(path, encoding=wrong)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_our_own_output_reads_back(tmp_path, name):
    codes = ["=1+1", "-5", "+44", "@home", "'=quoted", "'plain", "007", 'a "b", c', "1E5", "NA", "x;y", '="7"']
    frame = pd.DataFrame(long_rows(dict.fromkeys(codes, (1, 2, 3)))[1:], columns=["item", "date", "quantity"])
    write_table(frame.astype({"date": "M8[s]"}), tmp_path / name)
    assert Read(tmp_path / name).sold == {code: [1, 2, 3] for code in codes}


def test_cells_are_named_by_their_line(tmp_path):
    with pytest.raises(InputError, match=r"sales\.csv, cell C12"):
        Read(text_file(tmp_path, "\n" + as_text(ROWS) + "\nA,2024-01-01,many\n"))


def test_quoted_thousands_in_a_comma_separated_file(tmp_path):
    assert Read(text_file(tmp_path, 'Item,Date,Quantity\nA,2024-01-01,"1,250"\nA,2024-02-01,980\n')).sold == {
        "A": [1250, 980]
    }


@pytest.mark.parametrize(
    ("line", "message"), [("A,2024-03-01,1,250\n", "more fields"), ('"A,2024-03-01,5\n', "quotation mark")]
)
def test_broken_lines_are_refused(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        Read(text_file(tmp_path, as_text(ROWS[:3]) + line + as_text(ROWS[3:])))


@pytest.mark.parametrize("block", [200, 1 << 22])
def test_an_open_quotation_mark_is_named_by_its_line(tmp_path, monkeypatch, block):
    monkeypatch.setattr(textfiles, "BLOCK", block)
    with pytest.raises(InputError, match="quotation mark in line 29 "):
        Read(text_file(tmp_path, "Title\n" + as_text(ROWS * 3) + '"' + as_text(ROWS * 20)))


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods", "a.parquet", "a.csv.gz", "a.csv", "a.pdf"])
def test_a_file_that_is_not_what_it_says(tmp_path, name):
    (tmp_path / name).write_bytes(random.Random(1).randbytes(3000))
    with pytest.raises(InputError, match=name):
        Read(tmp_path / name)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Read(tmp_path / "gone.csv")


def test_the_sheet_is_found_or_asked_for(tmp_path):
    assert Read(workbook(tmp_path / "one.xlsx", Info=[["Read me"], ["first"]], Data=ROWS)).sold == SOLD
    both = workbook(tmp_path / "two.xlsx", Old=ROWS[:5], New=ROWS)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        Read(both)
    assert Read(both, sheet="new").sold == SOLD
    assert list(Read(both, sheet="new", range="A1:C5").sold) == ["A"]


def test_a_merged_label_names_all_its_rows(tmp_path):
    rows = [LONG, ["A", days()[0], 1], [None, days()[1], 2], ["B", days()[0], 3], ["B", days()[1], 4]]
    path = workbook(tmp_path / "a.xlsx", lambda sheet: sheet.merge_cells("A2:A3"), Data=rows)
    assert Read(path).sold == {"A": [1, 2], "B": [3, 4]}


def test_a_merged_label_in_an_ods(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    labels = [
        cell("Item"),
        cell("A", 'table:number-rows-spanned="2"'),
        "<table:covered-table-cell/>",
        cell("B"),
        cell("B"),
    ]
    figures = zip(["Date", *["2024-01", "2024-02"] * 2], ["Quantity", 1, 2, 3, 4], strict=True)
    rows = (
        f"<table:table-row>{label}{cell(day)}{cell(units)}</table:table-row>"
        for label, (day, units) in zip(labels, figures, strict=True)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<table:table table:name="Data">{"".join(rows)}</table:table>'
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    assert Read(tmp_path / "a.ods").sold == {"A": [1, 2], "B": [3, 4]}


def test_an_error_cell_is_unknown(tmp_path):
    read = Read(workbook(tmp_path / "a.xlsx", Data=long_rows({"A": [1, "#DIV/0!", 0, 2]})))
    assert read.demand.reading[0].tolist() == [0, Reading.UNKNOWN, 0, 0]


def test_a_formula_needs_its_saved_value(tmp_path):
    with pytest.raises(InputError, match=r"cell C5.*no saved value"):
        Read(workbook(tmp_path / "a.xlsx", Data=long_rows({"A": [1, 2, 3, "=C4+1"]})))
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Item", "2024-01", "2024-02", "2024-03"])
        sheet.write_row(1, 0, ["A", 1, 2])
        sheet.write_formula("D2", "=C2+1", value=3)
    assert Read(tmp_path / "b.xlsx").sold == {"A": [1, 2, 3]}


def test_the_1904_date_system(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([LONG, ["A", 43830, 1], ["A", datetime.date(2024, 2, 1), 2]]):
            sheet.write_row(at, 0, row)
    assert Read(tmp_path / "a.xlsx").span == ("month", "2024-01-01", 2)


@pytest.mark.parametrize("corner", [{"number_format": "0.0"}, {"value": "x"}, {"value": " "}])
def test_a_used_range_of_the_whole_grid(tmp_path, corner):
    def use_corner(sheet):
        for name, value in corner.items():
            setattr(sheet["XFD1048576"], name, value)

    assert Read(workbook(tmp_path / "a.xlsx", use_corner, Data=ROWS)).sold == SOLD


def test_a_far_corner_hides_neither_merged_cells_nor_unsaved_formulas(tmp_path):
    def edit(sheet):
        sheet["XFD1048576"] = "x"
        sheet.merge_cells("A4:A5")

    rows = [[], [], LONG, ["A", days()[0], 1], [None, days()[1], 2], ["B", days()[0], 3], ["B", days()[1], 4]]
    assert Read(workbook(tmp_path / "a.xlsx", edit, Data=rows)).sold == {"A": [1, 2], "B": [3, 4]}
    with pytest.raises(InputError, match=r"cell C8.*no saved value"):
        Read(workbook(tmp_path / "b.xlsx", edit, Data=[*rows, ["B", days()[2], "=C7"]]))


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 1 << 20)
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    monkeypatch.setattr(textfiles, "SMALL_FILE", 10_000)
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx", Data=ROWS), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * (1 << 20))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((b" " * 9999 + b"\n") * 200))
    text_file(tmp_path, as_text(ROWS * 120), "a.csv")
    pd.DataFrame({"item": range(1001)}).to_parquet(tmp_path / "a.parquet")
    for name, message in {"a.xlsx": "unpacks", "a.csv.gz": "unpacks", "a.csv": "rows", "a.parquet": "rows"}.items():
        with pytest.raises(InputError, match=f"{message}.*limit"):
            Read(tmp_path / name)


def test_damaged_files_are_read_or_refused(tmp_path):
    chance, outcomes = random.Random(3), set()
    with zipfile.ZipFile(workbook(tmp_path / "whole.xlsx", Data=ROWS)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}

    def damaged(data):
        at = chance.randrange(len(data))
        return (
            data[:at]
            + chance.choice([b"", b'"', b"<", b",", b"\n", b"9", b"\xff", b"\0"])
            + data[at + chance.choice([0, 1, 9]) :]
        )

    for _ in range(100):
        hit = chance.choice(["xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"])
        with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, damaged(data) if name == hit else data)
        (tmp_path / "b.xlsx").write_bytes(damaged((tmp_path / "whole.xlsx").read_bytes()))
        (tmp_path / "a.csv").write_bytes(damaged(damaged(as_text(ROWS).encode())))
        for name in ("a.xlsx", "b.xlsx", "a.csv"):
            try:
                outcomes.add(type(Read(tmp_path / name)))
            except InputError:
                outcomes.add(InputError)
    assert outcomes == {Read, InputError}
