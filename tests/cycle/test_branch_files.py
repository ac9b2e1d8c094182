"""Split, merge and export on real files, edited and read by other programs than ours."""

import datetime
import shutil
import subprocess
from itertools import product

import numpy as np
import pandas as pd
import pytest
from openpyxl.comments import Comment

import demandsheet
from demandsheet.cli.app import main
from demandsheet.core.distribution.spans import Calibration
from demandsheet.core.findings import Findings
from demandsheet.ingest import sample
from demandsheet.workbook.branches import split_book
from demandsheet.workbook.file import FileBook
from demandsheet.workbook.file_names import file_stems
from demandsheet.workbook.refresh import refresh_book
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, needs_libreoffice, parts, records, saved_by_libreoffice

SETTINGS = {"model": "ses", "horizon": 6}
MONTHS = [f"{month:%Y-%m-%d}" for month in pd.date_range("2025-11-01", periods=8, freq="MS")]


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


def type_over(path, cells):
    """`cells` maps item, branch and heading to a value."""
    with edited(path) as book:
        headings, *rows = book["Plan"].iter_rows()
        for (item, branch, heading), value in cells.items():
            row = next(row for row in rows if (row[0].value, row[1].value) == (item, branch))
            row[[cell.value for cell in headings].index(heading)].value = value


def plan_cells(path):
    return {(row["Item"], row["Branch"], heading): row[heading] for row in records(path, "Plan") for heading in row}


def sales_of(first, last):
    sales = sample.sales()
    return sales[sales["Date"].between(first, last) & sales["Item"].str.endswith(("101", "102"))]


@pytest.fixture(scope="module")
def first_split(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    items = sample.items()[sample.items()["Item"].str.endswith(("101", "102"))]
    demandsheet.plan(sales_of("2023-01-01", "2025-10-01"), folder / "plan.xlsx", items=items, **SETTINGS)
    demandsheet.split(folder / "plan.xlsx", folder / "branches")
    return folder


@pytest.fixture
def office(first_split, tmp_path):
    """A workbook, with its branch files in the folder `branches` beside it."""
    return shutil.copytree(first_split, tmp_path / "office") / "plan.xlsx"


def branch_file(office, name):
    return office.parent / "branches" / f"{name}.xlsx"


def test_three_cycles_leave_every_typed_number_where_it_belongs(office, tmp_path):
    typed = {}
    for cycle, month in enumerate(MONTHS[:3]):
        ours = {("GA-101", "West", MONTHS[cycle]): 1000 + cycle, ("HE-102", "North", MONTHS[cycle + 5]): 0}
        type_over(office, ours | {("GA-101", "West", "Note"): f"cycle {cycle}"})
        assert run("refresh", office) == 0
        assert run("branches", "split", office, "-o", tmp_path / month) == 0
        theirs = {
            "North": {("WO-101", "North", MONTHS[cycle + 1]): 200.5 + cycle, ("SP-101", "North", MONTHS[4]): 3 + cycle},
            "South": {("WO-101", "South", MONTHS[cycle + 2]): 300 + cycle},
        }
        for branch, cells in theirs.items():
            type_over(tmp_path / month / f"{branch}.xlsx", cells | {("WO-101", branch, "Note"): f"{branch} {cycle}"})
        assert run("branches", "merge", office, *(tmp_path / month / f"{branch}.xlsx" for branch in theirs)) == 0
        typed |= ours | theirs["North"] | theirs["South"]

        if cycle < 2:
            sales_of(month, month).to_csv(tmp_path / "new.csv", index=False)
            assert run("refresh", office, "--sales", tmp_path / "new.csv") == 0
        shown = plan_cells(office)
        still_ahead = {cell: value for cell, value in typed.items() if cell[2] >= MONTHS[min(cycle + 1, 2)]}
        assert {cell: shown[cell] for cell in still_ahead} == still_ahead
        assert shown["GA-101", "West", "Note"] == f"cycle {cycle}"
        assert shown["WO-101", "South", "Note"] == f"South {cycle}"

    def by_cell(rows, heading):
        return {(row["Item"], row["Branch"], f"{row['Date']:%Y-%m-%d}"): row[heading] for row in rows}

    overrides = records(office, "Overrides")
    assert len(overrides) == len(typed)
    assert by_cell(overrides, "Quantity") == typed
    assert by_cell(overrides, "By")["WO-101", "South", MONTHS[2]] == "Branch South"
    forecast = records(office, "Forecast")
    assert by_cell([row for row in forecast if row["Plan"] != row["Corrected"]], "Plan") == still_ahead
    frozen = pd.DataFrame(records(office, "Archive")).query(
        "Item == 'GA-101' and Branch == 'West' and Measure == 'Plan'"
    )
    assert frozen[["Cycle", "Lag 1"]].to_numpy().tolist() == [[MONTHS[0], 1000], [MONTHS[1], 1001]]
    assert [row["Overrides"] for row in records(office, "Tracking")] == [4, 3, 1]

    assert run("export", office, "-o", tmp_path / "erp.csv") == 0
    exported = pd.read_csv(tmp_path / "erp.csv").set_index(["item", "branch", "date"])["quantity"].to_dict()
    assert exported == pytest.approx(by_cell(forecast, "Plan"))
    check_workbook(office)


class FailingBook(FileBook):
    """Like a live Excel that goes away just before one sheet is filled. What was written until then stays."""

    atomic = False
    fails_at = ""

    def fill(self, sheet, *arguments):
        if sheet == self.fails_at:
            raise ConnectionError
        super().fill(sheet, *arguments)


@pytest.mark.parametrize("sheet", ["Plan", "Forecast"])
def test_a_workbook_saved_after_a_failed_live_refresh_recovers(office, sheet):
    typed = {("GA-101", "West", MONTHS[2]): 1, ("GA-101", "West", "Note"): "mine"}
    type_over(office, typed)
    book = FailingBook(office)
    book.fails_at = sheet
    with pytest.raises(ConnectionError):
        refresh_book(book, {}, Findings(), {"Sales": sales_of(MONTHS[0], MONTHS[0])})
    book.save(office)
    type_over(office, later := {("GA-102", "West", MONTHS[5]): 2})
    demandsheet.refresh(office)
    assert plan_cells(office).items() >= (typed | later).items()
    assert list(records(office, "Plan")[0])[5:] == MONTHS[1:7]
    assert [row["Quantity"] for row in records(office, "Overrides")] == [1, 2]


def test_a_branch_file_has_head_offices_rows_for_that_branch(office):
    north = branch_file(office, "North")
    check_workbook(north)
    for sheet in ("Plan", "Forecast", "Backorders"):
        ours = pd.DataFrame(records(office, sheet)).query("Branch == 'North'").reset_index(drop=True)
        theirs = pd.DataFrame(records(north, sheet))
        assert [heading for heading in ours if heading not in theirs] == ["Margin"] * (sheet == "Forecast")
        same = theirs.columns.drop("Excess value", errors="ignore")
        assert theirs[same].astype("str").equals(ours[same].astype("str"))
    described = dict(sample.items()[["Item", "Description"]].to_numpy())
    assert [(row["Item"], row["Description"]) for row in records(north, "Items")] == [
        (row["Item"], described[row["Item"]]) for row in records(north, "Plan")
    ]
    assert not any("vba" in name.lower() for name in parts(north))


def test_nothing_in_a_branch_file_depends_on_another_branch(tmp_path, monkeypatch):
    """Two companies that differ only in South give North the same file, but for its random ids."""
    # A range's width is learned from the whole catalogue's errors, which tells nothing of any one row.
    monkeypatch.setattr("demandsheet.evaluation.calibration.calibrate", lambda *sample: Calibration())
    contents = []
    for other, extra, factor in (("South", "SECRET-1", 1), ("Elsewhere", "SECRET-2", 7)):
        sales = sales_of("2023-01-01", "2025-10-01").query("Item < 'SP'")
        south = sales.query("Branch == 'South'").assign(Branch=other)
        south["Quantity"] *= factor
        sales = pd.concat([sales.query("Branch == 'North'"), south, south.assign(Item=extra)])
        items = pd.DataFrame(
            {"Item": ["GA-101", "HE-101", extra], "Category": ["Garden", "Heating", extra], "Price": 3}
        )
        demandsheet.plan(sales, path := tmp_path / f"{other}.xlsx", items=items, **SETTINGS)
        type_over(path, {("GA-101", other, MONTHS[1]): 99 * factor, ("GA-101", other, "Note"): extra})
        with edited(path) as book:
            book["Budget"].append([None, "Garden", None, datetime.date(2025, 12, 1), 1000 * factor])
            book.create_sheet("Salaries")["A1"] = extra
        demandsheet.refresh(path)
        demandsheet.split(path, tmp_path / other)
        contents.append(without_ids(tmp_path / other / "North.xlsx"))
    assert contents[0] == contents[1]


@needs_libreoffice
def test_files_that_went_through_libreoffice_merge_with_nothing_else_taken_for_typed(office, tmp_path):
    north = branch_file(office, "North")
    type_over(north, {("GA-101", "North", MONTHS[1]): "=12*10", ("GA-101", "North", "Note"): "a\nb & <c>"})
    office, north = saved_by_libreoffice(tmp_path / "saved", office, north)
    demandsheet.merge(office, north)
    assert [(row["Item"], row["Quantity"]) for row in records(office, "Overrides")] == [("GA-101", 120)]
    assert plan_cells(office)["GA-101", "North", "Note"] == "a\nb & <c>"


def test_a_refused_file_does_not_stop_the_others(office, capsys):
    type_over(branch_file(office, "North"), {("GA-101", "North", MONTHS[1]): "more"})
    type_over(branch_file(office, "South"), {("GA-101", "South", MONTHS[1]): 5})
    branch_file(office, "West").write_bytes(b"cut short")
    branch_file(office, "~$South").write_bytes(b"Excel's lock")
    assert run("branches", "merge", office, office.parent / "branches", "absent.xlsx") == 2
    said = capsys.readouterr().err
    assert "North.xlsx, sheet Plan, cell G2" in said
    assert said.count("Not merged") == 3
    assert plan_cells(office)["GA-101", "South", MONTHS[1]] == 5


def without_ids(path):
    content = parts(path)
    for entry in records(path, "Record"):
        if entry["Entry"] in ("id", "issue"):
            content = {name: part.replace(entry["Value"].encode(), b"") for name, part in content.items()}
    return content


@pytest.mark.parametrize(
    ("money", "changed", "alike"),
    [
        (None, "Cost", True),
        ("none", "Cost", True),
        ("none", "Price", True),
        ("margin", "Cost", False),
        (None, "Price", False),
    ],
)
def test_nothing_in_a_branch_file_depends_on_head_offices_notes_or_the_money_withheld(tmp_path, money, changed, alike):
    contents = []
    for factor in (1, 1.7):
        # Excess stock, and a shortage of an item without a price: head office values both at cost.
        items = pd.DataFrame({"Item": ["GA-101", "HE-101", "GA-102"], "Branch": "North", "Price": [9, None, 80]})
        items = items.assign(Cost=4.0, **{"On hand": [90_000, 0, 0], "Lead time days": 30})
        items[changed] *= factor
        path = tmp_path / f"{factor}.xlsx"
        demandsheet.plan(sales_of("2024-01-01", "2025-10-01"), path, items=items, portfolio_by="revenue", **SETTINGS)
        type_over(path, {("GA-101", "North", "Note"): f"secret {factor}", ("GA-101", "North", MONTHS[1]): 7})
        north, *_ = split_book(FileBook(path), tmp_path / str(factor), Findings(), given={"branch_money": money})
        contents.append(without_ids(north))
    assert (contents[0] == contents[1]) == alike


def test_the_order_in_which_rival_files_are_given_decides_nothing(office):
    north = branch_file(office, "North")
    type_over(other := shutil.copy(north, north.with_stem("North 2")), {("GA-101", "North", MONTHS[1]): 5})
    type_over(north, {("GA-101", "North", MONTHS[1]): 6})
    second = shutil.copy(office, office.with_stem("second"))
    assert "1 number in conflict" in demandsheet.merge(office, [north, other]).summary
    demandsheet.merge(second, [other, north])
    assert records(office, "Overrides") == records(second, "Overrides")


def commented(book):
    book["Plan"]["G2"].comment = Comment("road works", "Ann")


def with_own_sheet(book):
    book.create_sheet("Mine")["B2"] = "closed in August"


def with_cell(sheet, cell, value):
    return lambda book: book[sheet].__setitem__(cell, value)


ENTRIES = [
    (commented, f"Comment on Plan, {MONTHS[1]}: road works"),
    (with_own_sheet, "Mine, B2: closed in August"),
    (with_cell("Backorders", "K2", 4321), "Backorders, On hand: 4321"),
    (with_cell("Forecast", "D3", 77), f"Forecast {MONTHS[1]}, Forecast: 77"),
    (with_cell("Items", "C2", "Hose"), "Items, Description: Hose"),
    (with_cell("Items", "F2", "ask Bob"), "Items, column F: ask Bob"),
    (with_cell("Summary", "G2", 1), "Summary, G2: 1"),
    (with_cell("Dashboard", "Z1", "too high"), "Dashboard, Z1: too high"),
    (with_cell("Orders", "D2", 60), "Orders, D2: 60"),
    (with_cell("Overrides", "H2", "call me"), "Overrides, H2: call me"),
]


def notes_in(office):
    notes = [row["Note"] for row in records(office, "Plan")] + [row["Reason"] for row in records(office, "Overrides")]
    return list(filter(None, notes))


@pytest.mark.parametrize(("enter", "note"), ENTRIES)
def test_any_entry_in_a_branch_file_stops_a_split_and_reaches_head_office(office, enter, note):
    with edited(north := branch_file(office, "North")) as book:
        enter(book)
    with pytest.raises(demandsheet.InputError, match="holds a branch's changes"):
        demandsheet.split(office, north.parent)
    demandsheet.merge(office, north)
    assert notes_in(office) == [note]


def test_sorting_a_branch_files_sheets_is_no_entry(office):
    with edited(north := branch_file(office, "North")) as book:
        for sheet in book["Forecast"], book["Backorders"]:
            rows = list(sheet.iter_rows(min_row=2, values_only=True))
            sheet.delete_rows(2, len(rows))
            for row in reversed(rows):
                sheet.append(row)
    demandsheet.split(office, north.parent)


@needs_libreoffice
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_percents_and_comments_survive_libreoffice_and_nothing_else_becomes_a_note(office, tmp_path, ending):
    with edited(north := branch_file(office, "North")) as book:
        commented(book)
        before = book["Plan"]["H3"].value
        book["Plan"]["H3"].value, book["Plan"]["H3"].number_format = -0.25, "0.0%"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", ending, "--outdir", tmp_path, north], check=True)
    demandsheet.merge(office, tmp_path / f"North.{ending}")
    assert [row["Quantity"] for row in records(office, "Overrides")] == [pytest.approx(before * 0.75)]
    assert notes_in(office) == [ENTRIES[0][1], f"Typed in North.{ending}"]


def test_split_replaces_only_untouched_branch_files_unless_forced(office):
    folder, south = office.parent / "branches", branch_file(office, "South")
    demandsheet.split(office, folder)
    type_over(south, {("GA-101", "South", MONTHS[1]): 5})
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(demandsheet.InputError, match=r"South\.xlsx: This file holds a branch's changes"):
        demandsheet.split(office, folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    demandsheet.split(office, folder, force=True)
    assert plan_cells(south)["GA-101", "South", MONTHS[1]] != 5
    assert [kept.read_bytes() for kept in folder.glob("* backups/*")] == [before[south]]
    with pytest.raises(demandsheet.InputError, match="would replace the workbook itself"):
        demandsheet.split(shutil.copy(office, south), folder, force=True)


def test_a_weekly_plan_that_has_grown_past_18_months_can_be_split(tmp_path):
    days = pd.date_range("2024-01-01", "2025-10-31")
    days = days[np.random.default_rng(0).random(len(days)) < 0.4]
    lines = pd.DataFrame(product("A", ["North", "South"], days, [3]), columns=["Item", "Branch", "Date", "Quantity"])
    first = demandsheet.plan(lines[lines["Date"] < "2025-03-01"], tmp_path / "plan.xlsx", model="naive", horizon=3)
    assert first.record.snapshot.calendar.period == "week"
    assert demandsheet.plan(lines, model="naive", horizon=3).record.snapshot.calendar.period == "month"
    weekly = demandsheet.refresh(tmp_path / "plan.xlsx", sales=lines).tables["Plan"]
    north, _ = demandsheet.split(tmp_path / "plan.xlsx", tmp_path / "branches")
    assert list(records(north, "Plan")[0]) == list(weekly)
    assert set(pd.to_datetime(weekly.columns[5:]).diff().days[1:]) == {7}


def test_an_export_does_not_replace_a_workbook_with_overrides(office):
    type_over(north := branch_file(office, "North"), {("GA-101", "North", MONTHS[1]): 5})
    before = north.read_bytes()
    assert run("export", office, "-o", north) == 2
    assert north.read_bytes() == before


@pytest.mark.parametrize(
    ("names", "stems"),
    [
        (["A/B", "A:B", "a_b"], ["A_B (2)", "A_B (3)", "a_b"]),
        (["con", "LPT1.old", "Console"], ["_con", "_LPT1.old", "Console"]),
        (["../up", "..", "Ltd.", "-rf", "~$x", "a\nb"], ["_.._up", "_", "Ltd", "_-rf", "_~$x", "a b"]),
        (["Zu\u0308rich", "Zürich"], ["Zürich (2)", "Zürich"]),
        (["é" * 200, "é" * 201], ["é" * 50, "é" * 50 + " (2)"]),
    ],
)
def test_branch_names_become_file_names_that_stay_apart(names, stems):
    assert file_stems(names) == stems
