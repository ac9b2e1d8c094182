"""Nothing stale passes as fresh: the export, old sales, and the Python calls' warnings."""

import warnings

import openpyxl
import pandas as pd
import pytest

import demandsheet
from demandsheet.workbook.state import plan as planning
from tests.workbook.exports import sales
from tests.workbook.test_way_back import run

TODAY = "2024-07-01"  # the day after the sales end


@pytest.fixture
def steady(tmp_path):
    rows = sales(levels={"A": 0, "-B": 0})
    rows["Quantity"] = rows["Item"].map({"A": 100, "-B": 10})
    items = pd.DataFrame({"Item": ["A", "-B"], "Price": [5, 2], "End": ["2030-01-01", "2024-08-31"]})
    demandsheet.plan(rows, tmp_path / "plan.xlsx", items=items, model="naive", horizon=3, correction="off")
    return tmp_path / "plan.xlsx"


def change(sheet, row, **values):
    headings = [cell.value for cell in sheet[1]]
    for heading, value in values.items():
        sheet.cell(row, headings.index(heading) + 1, value)


def end_a(book):
    change(book["Items"], 2, End="2024-07-31")


def swap_ends(book):
    change(book["Items"], 2, Item="-B")
    change(book["Items"], 3, Item="A")


def sell_more(book):
    row = next(row for row in book["Sales"] if row[0].value == "A" and f"{row[1].value:%Y-%m}" == "2024-06")
    row[2].value = 200


def promote(book):
    change(book["Events"], 2, Item="A", From="2024-08-01", To="2024-08-31", Kind="promotion", Uplift="50%")


def shorten(book):
    next(row for row in book["Settings"] if row[0].value == "Horizon")[1].value = 2


def override(book):
    change(book["Overrides"], 2, Item="A", Date="2024-08-01", Quantity=130)


@pytest.mark.parametrize(
    ("edit", "units"),
    [(end_a, 100), (swap_ends, 200), (sell_more, 600), (promote, 350), (shorten, 200), (override, 330)],
)
def test_an_export_has_every_edit_since_the_last_refresh(steady, edit, units):
    book = openpyxl.load_workbook(steady)
    edit(book)
    book.save(steady)
    before = steady.read_bytes()
    with pytest.warns(demandsheet.PlanningWarning, match="The export has the new numbers"):
        exported = demandsheet.export(steady)
    assert exported.query("item == 'A'")["quantity"].sum() == pytest.approx(units)
    assert steady.read_bytes() == before
    demandsheet.refresh(steady)
    pd.testing.assert_frame_equal(demandsheet.export(steady), exported)


def test_a_weekly_plan_is_exported_by_week_however_long_its_history_has_grown(tmp_path):
    def lines(first, last):
        return pd.DataFrame({"Item": "A", "Date": pd.date_range(first, last).repeat(2), "Quantity": 5})

    demandsheet.plan(lines("2024-07-01", "2025-11-02"), path := tmp_path / "plan.xlsx", model="naive")
    demandsheet.refresh(path, sales=lines("2025-11-03", "2026-03-01"))
    book = openpyxl.load_workbook(path)
    shorten(book)
    book.save(path)
    assert demandsheet.export(path)["date"].dt.strftime("%m-%d").tolist() == ["03-02", "03-09"]


def test_an_export_does_not_forecast_again_unless_an_input_has_changed(steady, monkeypatch):
    demandsheet.refresh(steady, sales=sales("2024-07-01", 1, {"A": 99, "-B": 9}), service_level="97%")
    book = openpyxl.load_workbook(steady)
    override(book)
    book.save(steady)
    monkeypatch.delattr(planning, "plan_sheets")
    assert demandsheet.export(steady).query("item == 'A'")["quantity"].tolist() == [130, 100, 100]


@pytest.mark.parametrize(
    ("name", "flags", "guarded"), [("a.csv", [], True), ("a.csv", ["--raw"], False), ("a.xlsx", [], False)]
)
def test_an_export_says_when_it_guards_a_code(steady, capsys, name, flags, guarded):
    assert run("export", steady, "-o", steady.with_name(name), *flags) == 0
    assert ("apostrophe in front: -B. For an ERP, add --raw" in capsys.readouterr().err) == guarded
    assert (b"\n'-B," in steady.with_name(name).read_bytes()) == guarded


@pytest.mark.parametrize(
    ("today", "age"), [(TODAY, ""), ("2024-08-31", ""), ("2024-09-10", "10 weeks"), ("2025-07-01", "12 months")]
)
def test_old_sales_head_the_dashboard_and_end_the_summary(steady, capsys, today, age):
    assert run("refresh", steady, "--as-of", today) == 0
    top = openpyxl.load_workbook(steady, data_only=True)["Dashboard"]["B2"].value
    summary, alert = capsys.readouterr().err.splitlines()[-1], f"Old sales: they end on 2024-06-30, {age}"
    assert top.startswith(alert) == (alert in summary) == bool(age)


def warned(call, *arguments, **keywords):
    with warnings.catch_warnings(record=True, action="always", category=demandsheet.PlanningWarning) as caught:
        call(*arguments, **keywords)
    return [each for each in caught if each.category is demandsheet.PlanningWarning]


@pytest.mark.parametrize("name", ["forecast", "write_forecast", "plan", "compare"])
def test_a_call_warns_once_of_what_needs_a_look_and_points_at_the_caller(tmp_path, name):
    call, settings = getattr(demandsheet, name), {"model": "naive", "models": "naive"}
    arguments = [sales(levels={"A": 100}), *[tmp_path / "a.csv"] * (name == "write_forecast")]
    assert warned(call, *arguments, as_of=TODAY, **settings) == []
    (caught,) = warned(call, *arguments, as_of="2024-06-15", **settings)
    assert "is unfinished" in str(caught.message)
    assert caught.filename == __file__


def test_a_command_says_a_warning_once(tmp_path, capsys):
    sales().to_csv(tmp_path / "sales.csv", index=False)
    assert warned(run, "forecast", tmp_path / "sales.csv", "--model", "naive", "--as-of", "2024-06-15") == []
    assert capsys.readouterr().err.count("is unfinished") == 1


def test_a_merge_warns_of_a_file_that_it_left_out(tmp_path):
    rows = pd.concat(sales().assign(Branch=branch) for branch in ("East", "West"))
    demandsheet.plan(rows, tmp_path / "plan.xlsx", model="naive")
    files = [*demandsheet.split(tmp_path / "plan.xlsx", tmp_path / "out"), tmp_path / "missing.xlsx"]
    with pytest.warns(demandsheet.PlanningWarning, match="Not merged: .*missing.xlsx"):
        demandsheet.merge(tmp_path / "plan.xlsx", files)
