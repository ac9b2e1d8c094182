"""`plan`, `refresh` and `template`, from Python and from the command line."""

import errno
import os
import subprocess
import sys

import pandas as pd
import pytest
from openpyxl.comments import Comment

import demandsheet
from demandsheet.cli.app import main
from demandsheet.core.findings import Findings
from demandsheet.core.progress import listening
from demandsheet.workbook import report
from demandsheet.workbook.file import TEMPLATE
from demandsheet.workbook.xlsx.package import Package
from templates.planning import build
from tests.workbook.exports import LEVELS, items, sales
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, parts, records, values, write_parts

OUTPUTS = ("Plan", "Forecast", "Backorders", "Accuracy", "Portfolio", "Summary", "Dashboard")


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    return ending.value.code


def setting(book, label):
    return next(row[1] for row in book["Settings"].iter_rows() if row[0].value == label)


def test_the_shipped_template_is_built_from_its_source(tmp_path):
    (tmp_path / "built.xlsx").write_bytes(build())
    assert parts(tmp_path / "built.xlsx") == parts(TEMPLATE), "run: python -m templates.planning"
    assert build() == (tmp_path / "built.xlsx").read_bytes()
    check_workbook(TEMPLATE)


def test_the_workbook_holds_what_forecast_gives(planned):
    check_workbook(planned)
    expected = demandsheet.forecast(sales(), model="moving_average", horizon=4).set_index(["item", "date"])["forecast"]
    written = {(row["Item"], row["Date"]): row["Forecast"] for row in records(planned, "Forecast")}
    assert written == pytest.approx(expected.to_dict(), abs=1e-6)


def test_refresh_gives_the_same_numbers_and_leaves_the_inputs_alone(planned, workbook):
    demandsheet.refresh(workbook)
    for sheet in OUTPUTS:
        assert values(workbook, sheet) == values(planned, sheet), sheet
    before, after = parts(planned), parts(workbook)
    for part in "xl/worksheets/sheet7.xml", "xl/worksheets/sheet8.xml", "xl/styles.xml", "xl/workbook.xml":
        assert before[part] == after[part], part


def test_refresh_follows_edits_to_sales_and_settings(workbook):
    with edited(workbook) as book:
        setting(book, "Horizon").value, setting(book, "Model").value = 2, "naive"
        last = [row for row in book["Sales"].iter_rows() if row[0].value == "BOLT"][-1]
        last[2].value = 777
    demandsheet.refresh(workbook)
    assert [row["Forecast"] for row in records(workbook, "Forecast") if row["Item"] == "BOLT"] == [777, 777]


def test_flags_are_written_to_settings_but_not_those_about_the_machine(workbook):
    demandsheet.refresh(workbook, level="90%", as_of="2024-07-15", workers=1)
    written = {row["Setting"]: row["Value"] for row in records(workbook, "Settings")}
    assert (written["Level"], written["As of"], written["Horizon"]) == (0.9, "2024-07-15", 4)
    assert "Workers" not in written


def test_an_as_of_holds_until_newer_sales_come(workbook):
    demandsheet.refresh(workbook, as_of="2024-06-15")
    findings = Findings()
    assert str(demandsheet.refresh(workbook, findings=findings).record.snapshot.cycle) == "2024-06-01"
    assert any(found.warning and found.sheet == "Settings" for found in findings)
    demandsheet.refresh(workbook, sales=sales("2024-07-01", 1))
    assert values(workbook, "Plan")[0][5] == "2024-08-01"
    assert demandsheet.refresh(workbook).settings.as_of is None


def test_a_last_period_does_not_date_the_next_export(tmp_path):
    export, path = tmp_path / "sales.csv", tmp_path / "plan.xlsx"
    export.write_text("Item,P1,P2,P3,P4\nA,1,2,3,4\nB,5,6,7,8\n")
    demandsheet.plan(export, path, last_period="2024-04-01", model="naive")
    export.write_text("Item,P1,P2,P3,P4\nA,2,3,4,9\nB,6,7,8,9\n")
    with pytest.raises(demandsheet.InputError, match="--last-period"):
        demandsheet.refresh(path, sales=export)
    plan = demandsheet.refresh(path, sales=export, last_period="2024-05-01")
    assert plan.outlook.sold.quantity[0].tolist() == [1, 2, 3, 4, 9]


def test_checks_says_once_how_the_sales_were_read(tmp_path):
    plan = tmp_path / "plan.xlsx"
    demandsheet.plan(sales().rename(columns={"Item": "SKU"}), plan, model="naive")
    said = [row["Finding"] for row in records(plan, "Checks") if "were read with" in row["Finding"]]
    assert len(said) == 1 and "SKU" in said[0]


def test_a_workbook_cannot_name_a_scheduler(workbook):
    with edited(workbook) as book:
        book["Settings"].append(["Scheduler", "not an address"])
    findings = Findings()
    assert demandsheet.refresh(workbook, findings=findings).settings.scheduler is None
    assert any("Scheduler is never read" in found.finding for found in findings)


def test_one_months_export_extends_the_history(workbook):
    demandsheet.refresh(workbook, sales=sales("2024-07-01", 1))
    check_workbook(workbook)
    assert values(workbook, "Plan")[0][5] == "2024-08-01"
    sold = demandsheet.refresh(workbook).outlook.sold
    assert (sold.calendar.length, sold.quantity.sum()) == (31, sales(months=31)["Quantity"].sum())


def test_an_items_export_keeps_what_the_planner_typed(workbook):
    with edited(workbook) as book:
        book["Items"]["Q2"], book["Items"]["T1"], book["Items"]["T2"] = "naive", "Buyer", "Ana"
    demandsheet.refresh(workbook, items=pd.DataFrame({"sku": ["new", "00123"], "stock": [1, 55]}))
    check_workbook(workbook)
    rows = {row["Item"]: row for row in records(workbook, "Items")}
    assert list(rows) == [*LEVELS, "new"]
    assert [rows["00123"][name] for name in ("On hand", "Price", "Model", "Buyer")] == [55, 1_000, "naive", "Ana"]


def test_an_export_in_days_respects_a_column_in_weeks(workbook):
    with edited(workbook) as book:
        book["Items"]["I1"] = "Lead time weeks"
    plan = demandsheet.refresh(workbook, items=items().assign(**{"Lead time days": 14}))
    assert set(plan.outlook.items["Lead time days"]) == {14}


def test_an_orders_export_replaces_the_open_orders(workbook):
    for codes in ["BOLT", "123", "B*"], ["123"]:
        demandsheet.refresh(workbook, orders=pd.DataFrame({"Item": codes, "Due": "2024-08-01", "Quantity": len(codes)}))
        check_workbook(workbook)
    assert [(row["Item"], row["Quantity"]) for row in records(workbook, "Orders")] == [("123", 1)]


def test_a_fault_in_an_export_names_the_exports_cell(tmp_path):
    (tmp_path / "events.csv").write_text("From,Kind,Item\n2024-01-01,stock-out,BOLT\n,stock-out,123\n")
    with pytest.raises(demandsheet.InputError, match=r"events\.csv, cell A3"):
        demandsheet.plan(sales(), tmp_path / "plan.xlsx", events=tmp_path / "events.csv", model="naive")


def renamed_sheet(path):
    with edited(path) as book:
        book["Backorders"].title = "Shortages"


def bad_setting(path):
    with edited(path) as book:
        setting(book, "Horizon").value = "soon"


def newer_format(path):
    with edited(path) as book:
        book["Record"]["B2"] = "99"
        book["Settings"].append(["Unheard of", 1])
        del book["Changes"]


def formula_on_sales(path):
    with edited(path) as book:
        book["Sales"]["F1"] = "=SUM(C:C)"


def damaged_sheet(path):
    write_parts(path, parts(path) | {"xl/worksheets/sheet1.xml": b"<worksheet"})


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (renamed_sheet, "no sheet named Backorders"),
        (bad_setting, "sheet Settings, cell B2: Horizon must be"),
        (newer_format, "format version 99"),
        (formula_on_sales, "sheet Sales, cell F1"),
        (damaged_sheet, "damaged"),
        (lambda path: path.with_name("~$plan.xlsx").touch(), "open in a spreadsheet program"),
        (lambda path: path.with_name(".~lock.plan.xlsx#").touch(), "open in a spreadsheet program"),
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.write_bytes(path.read_bytes()[:5_000]), "damaged"),
        (lambda path: path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600)), "encrypted"),
        (lambda path: sales().to_excel(path), "not a planning workbook"),
    ],
)
def test_what_cannot_be_refreshed_is_left_whole(workbook, harm, message):
    harm(workbook)
    before = workbook.read_bytes()
    with pytest.raises(demandsheet.InputError, match=message):
        demandsheet.refresh(workbook, sales=sales("2024-07-01", 1))
    assert workbook.read_bytes() == before


def test_an_empty_sheet_in_place_of_a_deleted_one_is_filled(planned, workbook):
    with edited(workbook) as book:
        del book["Backorders"]
        book.create_sheet("Backorders")
    demandsheet.refresh(workbook)
    check_workbook(workbook)
    assert values(workbook, "Backorders") == values(planned, "Backorders")


def test_a_save_during_the_refresh_wins(workbook):
    def save_meanwhile(stage, _):
        if stage == "Planning":
            with edited(workbook) as book:
                book["Plan"]["F2"] = 12_345

    with listening(save_meanwhile), pytest.raises(demandsheet.InputError, match="in the meantime"):
        demandsheet.refresh(workbook)
    assert values(workbook, "Plan")[1][5] == 12_345


def test_a_full_disk_leaves_the_original_and_no_draft(planned, workbook, monkeypatch, capsys):
    def fill_disk(_, file):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Package, "write", fill_disk)
    assert run("refresh", workbook) == 1
    assert "No space left" in capsys.readouterr().err
    assert (list(workbook.parent.iterdir()), workbook.read_bytes()) == ([workbook], planned.read_bytes())


def test_a_kill_in_mid_write_leaves_the_original(planned, workbook):
    script = (
        "import os, sys, demandsheet; from demandsheet.workbook.xlsx.package import Package\n"
        "Package.write = lambda _, file: (file.write(b'PK'), file.flush(), os._exit(9))\n"
        "demandsheet.refresh(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, workbook]).returncode == 9
    assert workbook.read_bytes() == planned.read_bytes()


def test_one_failure_does_not_stop_the_other_workbooks(workbook, capsys):
    assert run("refresh", workbook.with_name("absent.xlsx"), workbook, "--horizon", 2) == 2
    said = capsys.readouterr()
    assert (said.out, said.err.splitlines()[-1]) == ("", "Refreshed 1 of 2 workbooks.")
    assert "Planned 5 items for 2 months from 2024-07-01" in said.err
    assert len(records(workbook, "Forecast")) == 10


@pytest.mark.parametrize(
    "work",
    [
        lambda book: book["Plan"].cell(2, 6, 1),
        lambda book: book["Plan"].cell(2, 12, "beside"),
        lambda book: book["Overrides"].append(["BOLT", None, None, "2024-08-01", 5]),
        lambda book: book["Items"].cell(2, 17, "naive"),
        lambda book: book["Sales"].cell(2, 3, 0),
        lambda book: book["Backorders"].cell(3, 8, 480),
        lambda book: setattr(book["Plan"]["F2"], "comment", Comment("agreed", "Ana")),
        lambda book: book.create_sheet("Mine"),
    ],
)
def test_someones_work_is_only_replaced_by_force(workbook, work):
    with edited(workbook) as book:
        work(book)
    before = workbook.read_bytes()
    with pytest.raises(demandsheet.InputError, match="--force"):
        demandsheet.plan(sales(), workbook, model="naive")
    assert (run("template", "-o", workbook), workbook.read_bytes()) == (2, before)
    assert run("template", "-o", workbook, "--force") == 0
    assert records(workbook, "Plan") == []


def test_an_untouched_plan_is_replaced_but_an_input_is_not(workbook):
    demandsheet.plan(sales(), workbook, model="naive", horizon=1)
    assert len(records(workbook, "Forecast")) == 5
    with pytest.raises(demandsheet.InputError, match="also an input"):
        demandsheet.plan(workbook, workbook)


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "SHEET_ROWS", 100)
    with pytest.raises(demandsheet.InputError, match="sheet Sales: This takes 150 rows"):
        demandsheet.plan(sales(), tmp_path / "plan.xlsx")
    assert not list(tmp_path.iterdir())


def test_the_empty_template_works_once_sales_are_pasted(tmp_path):
    path = tmp_path / "new.xlsx"
    demandsheet.template(path)
    with pytest.raises(demandsheet.InputError, match="sheet Sales"):
        demandsheet.refresh(path)
    with edited(path) as book:
        for row, cells in enumerate([["Part", "Jan 2024", "Feb 2024", "Mar 2024"], ["A", 4, 5, 6]], 1):
            for column, value in enumerate(cells, 1):
                book["Sales"].cell(row, column, value)
    demandsheet.refresh(path, model="naive", horizon=1)
    check_workbook(path)
    assert [(row["Item"], row["Forecast"]) for row in records(path, "Forecast")] == [("A", 6)]


def test_without_an_output_the_tables_are_returned(planned):
    plan = demandsheet.plan(sales(), items=items(), model="moving_average", horizon=4)
    assert plan.tables["Backorders"]["Flag"].tolist() == [row["Flag"] for row in records(planned, "Backorders")]
