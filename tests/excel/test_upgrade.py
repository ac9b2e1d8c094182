"""A workbook of format 1, and what a refresh has no place for, through both back ends."""

from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from lxml import etree
from openpyxl.comments import Comment
from openpyxl.workbook.defined_name import DefinedName

import demandsheet
from demandsheet.core.findings import Findings
from demandsheet.workbook import file, sheets
from demandsheet.workbook.book import Cell
from demandsheet.workbook.branches import merge_book
from demandsheet.workbook.refresh import refresh_book
from demandsheet.workbook.settings_sheet import workbook_options
from demandsheet.workbook.sheet_cells import SheetCells
from demandsheet.workbook.sheets import SHEETS, Owner
from templates.planning import build
from tests.excel.test_back_ends import InExcel, OnFile
from tests.workbook.exports import LEVELS, items, sales
from tests.workbook.format_rules import LINK, MAIN, check_workbook
from tests.workbook.programs import edited, parts, write_parts

RELEASED = Path(__file__).parents[1] / "workbook" / "format-1"
RELATIONS = LINK[1:].removesuffix("}id")


@pytest.fixture(params=["file", "live"])
def opened(request, excel):
    return OnFile if request.param == "file" else lambda path: InExcel(path, excel)


@pytest.fixture
def small(tmp_path):
    demandsheet.plan(sales(), tmp_path / "plan.xlsx", items=items(), model="moving_average", horizon=4)
    return tmp_path / "plan.xlsx"


@contextmanager
def typed_in(path):
    """The emulator adds a sheet only where the workbook declares its prefixes at the top, as Excel does."""
    with edited(path) as book:
        yield book
    contents = parts(path)
    root = etree.fromstring(contents["xl/workbook.xml"])
    etree.cleanup_namespaces(root, top_nsmap={"r": RELATIONS})
    write_parts(path, contents | {"xl/workbook.xml": etree.tostring(root)})


@pytest.fixture
def released(tmp_path):
    """Its Budget row was typed in without restating the sheet's size, which `check_workbook` would hold against us."""
    contents, budget = parts(RELEASED / "plan.xlsx"), "xl/worksheets/sheet12.xml"
    contents[budget] = contents[budget].replace(b'<dimension ref="A1:F1"', b'<dimension ref="A1:F2"')
    write_parts(tmp_path / "plan.xlsx", contents)
    return tmp_path / "plan.xlsx"


def tabs(book):
    """Their names, those that are hidden, and the active one. The emulator does not save all of that."""
    if isinstance(book, InExcel):
        live = book.excel.book.sheets
        return [each.name for each in live], {each.name for each in live if not each.visible}, live.active.name
    saved = book.saved()
    return saved.sheetnames, {each.title for each in saved if each.sheet_state == "hidden"}, saved.active.title


def table(book, sheet):
    headings, *rows = book.rows(sheet)
    return pd.DataFrame(rows, columns=headings)


def refresh(book, **exports):
    by_sheet = {name.title(): export for name, export in exports.items()}
    book.change(lambda each: refresh_book(each, {}, Findings(), by_sheet))
    if isinstance(book, OnFile):
        check_workbook(book.path)


def test_format_1_shows_all_that_it_held(opened, released):
    before, book = OnFile(RELEASED / "plan.xlsx"), opened(released)
    assert not book.change(lambda each: merge_book(each, [RELEASED / "South.xlsx"], Findings())).refused
    refresh(book, sales=RELEASED / "december.csv")

    plan = table(book, "Plan").set_index(["Item", "Branch"])
    typed = {("North", "2026-03-01"): 777, ("West", "2026-06-01"): 888, ("South", "2026-05-01"): 555}
    assert {(branch, month): plan.loc[("GA-101", branch), month] for branch, month in typed} == typed
    overrides = table(book, "Overrides").set_index("Quantity")
    assert "Fair in March" in (overrides.loc[777, "Reason"], plan.loc[("GA-101", "North"), "Note"])
    assert "New garden centre" in (overrides.loc[555, "Reason"], plan.loc[("GA-101", "South"), "Note"])
    assert plan["Buyer"].dropna().to_dict() == {("GA-101", "North"): "Desk 1", ("GA-102", "North"): "Desk 2"}
    forecast = table(book, "Forecast")
    heating = forecast[(forecast["Category"] == "Heating") & (forecast["Date"] == "2026-04-01")]
    assert heating["Plan"].sum() == pytest.approx(1_500)
    archive = table(book, "Archive").set_index(["Cycle", "Item", "Branch", "Measure"]).sort_index()
    assert archive.loc[("2025-11-01", "GA-101", "North", "Plan"), "Lag 1"] == 301

    for sheet in "Orders", "Events", "Budget":
        old = table(before, sheet)
        pd.testing.assert_frame_equal(table(book, sheet)[old.columns], old, check_dtype=False)
    old, new = table(before, "Items").drop(columns="Counted on"), table(book, "Items")
    pd.testing.assert_frame_equal(new[old.columns], old, check_dtype=False)
    settings = table(book, "Settings").set_index("Setting")["Value"]
    assert (settings["Fiscal start"], settings["Service level"]) == (4, 0.97)
    assert set(settings.index) == {option.label for option in workbook_options()}
    history, december = table(before, "Sales"), pd.read_csv(RELEASED / "december.csv")
    assert table(book, "Sales")["Date"].nunique() == 48
    assert table(book, "Sales")["Quantity"].sum() == history["Quantity"].sum() + december["Quantity"].sum()

    saved = book.saved()
    names, hidden, active = tabs(book)
    assert (names, hidden - sheets.FIRST_SHEETS, active) == (list(SHEETS), {"Counts"}, "Dashboard")
    assert (saved["Notes"].tables["Notes"].ref, saved["Notes"].freeze_panes) == ("A1:F2", "A2")
    assert book.rows("Notes") == [list(SHEETS["Notes"].headings)]
    # Its undated counts were made before December's sales.
    key = ["Item", "Branch"]
    expected = (old.set_index(key)["On hand"] - december.set_index(key)["Quantity"]).clip(lower=0)
    assert table(book, "Backorders").set_index(key)["On hand"].to_dict().items() >= expected.dropna().to_dict().items()


def test_the_users_own_sheet_of_the_same_name_is_left_alone(opened, released):
    with typed_in(released) as saved:
        own = saved.create_sheet("notes")
        own.append(["When", "Text"])
        own.append(["Monday", "=COUNTA(Plan!A:A)"])
        own.defined_names["Mine"] = DefinedName("Mine", attr_text="notes!$A$2")
        saved.defined_names["Notes"] = DefinedName("Notes", attr_text="notes!$B$2")
        saved.active = own
        saved["Forecast"]["L2"] = "ask about December"
    book = opened(released)
    for exports in {"sales": RELEASED / "december.csv"}, {}:
        refresh(book, **exports)
    saved = book.saved()
    assert list(saved["notes"].values) == [("When", "Text"), ("Monday", "=COUNTA(Plan!A:A)")]
    assert (tabs(book)[2], list(saved["notes"].defined_names)) == ("notes", ["Mine"])
    assert saved.defined_names["Notes"].attr_text == "notes!$B$2"
    ours = saved["Notes (demandsheet)"]
    assert (ours["E2"].value, ours.max_row, list(ours.tables)) == ("ask about December", 2, ["Notes_2"])
    assert len(saved.sheetnames) == len(SHEETS) + 1


def test_a_further_sheet_takes_one_entry_and_a_further_column_one_heading(opened, small, tmp_path, monkeypatch):
    with typed_in(small) as saved:
        saved["Orders"]["E1"], saved["Orders"]["E2"] = "Mine", "=1+1"
        saved["Events"]["M1"] = "=COUNTA(A:A)"
        saved["Layout"].delete_rows(2, 5)  # which list the columns that the first input sheets have been given
        del saved["Items"].tables["Items"], saved["Events"].tables["Events"]
        saved["Items"]["I1"] = "Lead time"
        saved["Items"].delete_cols(12)
        saved["Events"]["I1"] = None
    names = list(SHEETS)
    monkeypatch.setitem(SHEETS, "Ship days", sheets.Sheet(Owner.USER, ("Item", "Date", "Price")))
    later = {name: SHEETS[name] for name in [*names[:10], "Ship days", *names[10:]]}
    for module in "templates.planning", "demandsheet.workbook.upgrade":
        monkeypatch.setattr(f"{module}.SHEETS", later)
    (tmp_path / "template.xlsx").write_bytes(build())
    monkeypatch.setattr(file, "TEMPLATE", tmp_path / "template.xlsx")

    book = opened(small)
    for _ in range(2):
        refresh(book)
    assert tabs(book)[0] == list(later)
    assert book.rows("Ship days") == [["Item", "Date", "Price"]]
    assert book.rows("Items")[0][-1] == "Pack size" and "Lead time days" not in book.rows("Items")[0]
    assert book.change(lambda each: SheetCells.of(each, "Events").headings[13:]) == ["Discount"]
    formulas = book.change(lambda each: each.formulas("Events") | each.formulas("Orders"))
    assert formulas == {Cell(0, 12): "=COUNTA(A:A)", Cell(1, 4): "=1+1"}


def test_comments_follow_their_rows_or_become_notes(opened, small):
    with typed_in(small) as saved:
        for sheet, cell in ("Plan", "G2"), ("Plan", "G3"), ("Forecast", "D2"):
            saved[sheet][cell].comment = Comment(f"on {cell}", "Ana")
        saved["Backorders"]["H3"], saved["Items"]["G2"] = 480, 77
    book = opened(small)
    refresh(book, sales=sales(months=31, levels={"0 new": 7, **LEVELS}))
    comments = book.change(lambda each: [each.comments("Plan"), each.comments("Forecast")])
    assert comments == [{Cell(2, 5): "on G2", Cell(3, 5): "on G3"}, {}]
    assert table(book, "Notes")["Text"].tolist() == ["on D2", "480"]
    assert [str(day)[:10] for day in table(book, "Items")["Counted on"][:2]] == ["2024-07-31", "2024-06-30"]


def test_a_new_plan_does_not_replace_format_1_with_a_sheet_named_like_ours(tmp_path):
    path = tmp_path / "empty.xlsx"
    demandsheet.template(path)
    saved = openpyxl.load_workbook(path)
    del saved["Notes"], saved["Counts"]
    saved["Layout"].delete_rows(2, 99)
    saved.create_sheet("Notes")["A1"] = "mine"
    saved.save(path)
    with pytest.raises(demandsheet.InputError, match="sheet Notes"):
        demandsheet.template(path)


def test_a_pivot_on_the_users_sheet_of_the_same_name_comes_through(released):
    with typed_in(released) as saved:
        saved.create_sheet("Notes").append(["Who", "What"])
    contents = parts(released)
    source = '<cacheSource type="worksheet"><worksheetSource sheet="Notes" ref="A1:B9"/></cacheSource>'
    pivot = f'<pivotCacheDefinition xmlns="{MAIN[1:-1]}">{source}</pivotCacheDefinition>'.encode()
    link = f'<Relationship Id="p" Type="{RELATIONS}/pivotCacheDefinition" Target="pivot.xml"/></'
    links, own = "xl/_rels/workbook.xml.rels", "xl/worksheets/sheet26.xml"
    write_parts(released, contents | {"xl/pivot.xml": pivot, links: contents[links].replace(b"</", link.encode())})
    refresh(OnFile(released))
    after = parts(released)
    assert source.encode() in after["xl/pivot.xml"] and after[own] == contents[own]
    assert b'Target="pivot.xml"' in after[links]


def test_drivers_come_in_and_a_group_gains_its_columns(opened, small):
    book = opened(small)
    drivers = pd.DataFrame({"Item": ["BOLT"], "Date": "2024-01-01", "Display": 1})
    refresh(book, items=pd.DataFrame({"Item": ["BOLT"], "Supplier": "Acme"}), drivers=drivers)
    assert table(book, "Drivers")[["Item", "Display"]].to_numpy().tolist() == [["BOLT", 1]]
    assert [book.rows(sheet)[0][-1] for sheet in ("Items", "Events", "Drivers", "Budget")] == ["Supplier"] * 4
