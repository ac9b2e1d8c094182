"""Backups, and the dry run."""

import os
import shutil
import sys

import openpyxl
import pandas as pd
import pytest

import demandsheet
from demandsheet.cli.app import main
from demandsheet.core.findings import Findings
from demandsheet.workbook.backups import keep_version
from demandsheet.workbook.state import archive
from tests.workbook.exports import items, sales

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


def backups(workbook):
    """Their contents, oldest first."""
    return [file.read_bytes() for file in sorted(workbook.parent.glob("plan backups/*"))]


def everything_in(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def type_in(path, sheet, cell, value):
    book = openpyxl.load_workbook(path)
    book[sheet][cell] = value
    book.save(path)


def priced(price):
    return pd.DataFrame({"Item": ["BOLT"], "Price": [price]})


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main([str(word) for word in words])
    return ended.value.code


@pytest.fixture
def steady(tmp_path):
    """Three months of A at 100 and of B at 10, in two branches, sold at 5 and 2 and bought at 3 and 1."""
    rows = pd.concat(sales(levels={"A": 0, "B": 0}).assign(Branch=branch) for branch in ("East", "West"))
    rows["Quantity"] = rows["Item"].map({"A": 100, "B": 10})
    prices = pd.DataFrame({"Item": ["A", "B"], "Price": [5, 2], "Cost": [3, 1]})
    demandsheet.plan(rows, tmp_path / "plan.xlsx", items=prices, model="naive", horizon=3, correction="off")
    return tmp_path / "plan.xlsx"


def test_the_last_five_versions_are_kept_and_idle_refreshes_push_none_out(workbook):
    versions = []
    for price in range(11, 18):
        versions.append(workbook.read_bytes())
        demandsheet.refresh(workbook, items=priced(price))
    assert backups(workbook) == versions[-5:]
    demandsheet.refresh(workbook)
    demandsheet.refresh(workbook, items=priced(17), sales=sales())
    openpyxl.load_workbook(workbook).save(workbook)
    demandsheet.refresh(workbook)
    assert backups(workbook) == versions[-5:]


def test_new_results_alone_need_no_backup(workbook):
    type_in(workbook, "Items", "E2", 7)
    demandsheet.refresh(workbook)
    assert not (workbook.parent / "plan backups").exists()


@pytest.mark.parametrize(("sheet", "cell", "value"), [("Forecast", "D2", 1), ("Accuracy", "C2", "x")])
def test_typing_that_a_refresh_writes_over_is_kept(workbook, sheet, cell, value):
    type_in(workbook, sheet, cell, value)
    before = workbook.read_bytes()
    demandsheet.refresh(workbook)
    assert backups(workbook) == [before]


def test_the_command_says_where_the_backup_is(workbook, capsys):
    before = workbook.read_bytes()
    assert run("refresh", workbook, "--horizon", 2) == 0
    (copy,) = workbook.parent.glob("plan backups/*")
    assert f"kept as {copy}" in capsys.readouterr().err
    assert copy.read_bytes() == before


def test_force_keeps_someones_work_and_an_untouched_plan_needs_no_backup(workbook):
    demandsheet.plan(sales(), workbook, model="naive", force=True)
    assert backups(workbook) == []
    type_in(workbook, "Items", "E2", 7)
    before = workbook.read_bytes()
    demandsheet.plan(sales(), workbook, model="naive", force=True)
    assert backups(workbook) == [before]


def test_a_table_replaces_an_earlier_one_but_keeps_anyone_elses_workbook(tmp_path):
    path = tmp_path / "plan.xlsx"
    for _ in range(2):
        demandsheet.write_forecast(sales(), path, model="naive")
    assert backups(path) == []
    items().to_excel(path)
    before = path.read_bytes()
    demandsheet.write_forecast(sales(), path, model="naive")
    assert backups(path) == [before]


def test_without_a_backup_nothing_is_replaced(workbook):
    (workbook.parent / "plan backups").touch()
    before = workbook.read_bytes()
    with pytest.raises(OSError, match=r"plan backups.*Nothing was changed"):
        demandsheet.refresh(workbook, items=priced(11))
    assert workbook.read_bytes() == before


def test_only_our_own_copies_of_this_file_are_cleared(tmp_path):
    path, other = tmp_path / "plan [a].xlsx", tmp_path / "plan [a].xlsm"
    other.write_text("other")
    keep_version(other, Findings())
    (folder,) = tmp_path.glob("* backups")
    (folder / "plan [a] signed.xlsx").write_text("signed")
    for version in range(12):
        path.write_text(str(version))
        keep_version(path, Findings())
        keep_version(path, Findings())
    assert {file.read_text() for file in folder.iterdir()} == {"other", "signed", "7", "8", "9", "10", "11"}


def test_long_names_that_start_alike_do_not_share_their_backups(tmp_path):
    for last in "ab":
        (path := tmp_path / f"{'x' * 240}{last}.xlsx").write_text(last)
        keep_version(path, Findings())
    assert len(list(tmp_path.glob("* backups"))) == 2


@needs_posix
@pytest.mark.parametrize(("mode", "folder_mode"), [(0o600, 0o700), (0o660, 0o770), (0o644, 0o755)])
def test_a_backup_is_as_private_as_its_workbook(workbook, mode, folder_mode):
    workbook.chmod(mode)
    demandsheet.refresh(workbook, items=priced(11))
    (copy,) = workbook.parent.glob("plan backups/*")
    assert [path.stat().st_mode & 0o777 for path in (workbook, copy, copy.parent)] == [mode, mode, folder_mode]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root may give a file away")
def test_owner_and_group_stay(workbook):
    os.chown(workbook, 1234, 5678)
    demandsheet.refresh(workbook, items=priced(11))
    (copy,) = workbook.parent.glob("plan backups/*")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in (workbook, copy, copy.parent)} == {(1234, 5678)}


def test_a_dry_run_tells_units_money_and_cells_and_writes_nothing(steady, capsys):
    july = pd.DataFrame({"Item": list("ABAB"), "Branch": ["East"] * 2 + ["West"] * 2, "Quantity": [110, 10, 100, 10]})
    july.assign(Date="2024-07-01").to_csv(export := steady.with_name("july.csv"), index=False)
    pd.DataFrame({"Item": ["A", "B"], "Cost": [3, 1.5]}).to_csv(costs := steady.with_name("costs.csv"), index=False)
    steady.with_name("~$plan.xlsx").touch()  # it may be open meanwhile
    before = everything_in(steady.parent)
    assert run("refresh", steady, "--sales", export, "--items", costs, "--dry-run") == 0
    assert everything_in(steady.parent) == before
    said = capsys.readouterr()
    assert "Refreshed" not in said.err
    for line in (
        "Units sold in finished periods: 6,600 now, 6,830 after (+230)",
        "Their revenue: 31,200 now, 32,290 after (+1,090)",
        "The plan's first period: 2024-07-01 now, 2024-08-01 after",
        "Planned units: 660 now, 690 after (+30)",
        "Planned revenue: 3,120 now, 3,270 after (+150)",
        "Planned margin: 1,260 now, 1,290 after (+30)",
        "Sales: 16 cells added",
        "Items: 1 cell changed (F3 1 to 1.5)",
    ):
        assert f"  {line}\n" in said.out


def test_split_takes_the_money_that_branches_see(steady):
    for money, shown in ("none", set()), ("margin", {"Revenue", "Margin"}):
        assert run("branches", "split", steady, "-o", steady.with_name(money), "--branch-money", money) == 0
        rows = pd.read_excel(steady.with_name(money) / "East.xlsx", "Forecast", engine="calamine").dropna(
            axis=1, how="all"
        )
        assert set(rows) & {"Revenue", "Margin"} == shown


def test_a_dry_run_of_nothing_says_so(steady, capsys):
    demandsheet.refresh(steady)
    demandsheet.refresh(steady, dry_run=True)
    assert "No cell would change" in capsys.readouterr().out


def test_a_dry_run_retires_no_cycle(workbook, monkeypatch):
    demandsheet.refresh(workbook, sales=sales(months=31))
    monkeypatch.setattr(archive, "MOST_CELLS", 100)
    before = everything_in(workbook.parent)
    assert demandsheet.refresh(workbook, sales=sales(months=32), dry_run=True).overflow is not None
    assert everything_in(workbook.parent) == before


def test_a_merge_can_be_tried_first_and_keeps_a_backup(steady, capsys):
    east, _ = demandsheet.split(steady, steady.with_name("out"))
    headings = [cell.value for cell in openpyxl.load_workbook(east)["Plan"][1]]
    type_in(east, "Plan", f"{chr(ord('A') + headings.index('2024-08-01'))}2", 140)
    before, version = everything_in(steady.parent), steady.read_bytes()
    assert run("branches", "merge", steady, east, "--dry-run") == 0
    assert everything_in(steady.parent) == before
    said = capsys.readouterr().out
    assert "Planned units: 660 now, 700 after (+40)" in said
    assert "Planned revenue: 3,120 now, 3,320 after (+200)" in said
    assert "100 to 140" in said
    demandsheet.merge(steady, east)
    assert backups(steady) == [version]


def test_a_backup_can_take_the_workbooks_place(workbook):
    planned = demandsheet.export(workbook)
    demandsheet.refresh(workbook, sales=sales(months=33))
    shutil.copy(next(workbook.parent.glob("plan backups/*")), workbook)
    demandsheet.refresh(workbook)
    pd.testing.assert_frame_equal(demandsheet.export(workbook), planned)
