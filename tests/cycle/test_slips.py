"""A slip of the hand never becomes the plan, in head office's workbook or in a branch's."""

import datetime
import shutil

import openpyxl
import pandas as pd
import pytest

import demandsheet
from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.excel.book import LiveBook
from demandsheet.workbook.file import TEMPLATE
from demandsheet.workbook.refresh import refresh_book
from tests.cycle.desk import FEBRUARY, LEVELS, MARCH, Desk, sales_rows
from tests.excel.conftest import excel, home  # noqa: F401
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, records


@pytest.fixture(params=["head office", "branch"])
def typist(request, desk):
    """The workbook that is typed in, and how that gets into head office's plan."""
    if request.param == "head office":
        return desk, desk.refresh
    north = desk.branch("North")
    return north, lambda: desk.merge(north)


@pytest.mark.parametrize(("typed", "planned"), [("+10%", 110), ("-25 %", 75), ("2,5%", 102.5), ("0%", 100)])
def test_a_percent_changes_the_number_that_it_is_typed_over(typist, typed, planned):
    book, take = typist
    book.type("A", MARCH, typed)
    assert take().shown("A", MARCH) == take().shown("A", MARCH) == planned


@pytest.mark.parametrize("writes", range(5))
def test_a_percent_acts_once_though_a_live_refresh_fails(desk, writes):
    assert desk.type("A", MARCH, "10%").refresh(stop_after=writes).refresh().shown("A", MARCH) == 110


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        (46307, "day number of 2026-10-12"),
        (30_000, "at most 300"),
        (0.1, "the 300 that stood here"),
        (1.5, "needs the cell to show"),
    ],
)
def test_a_doubtful_number_stops_until_a_row_confirms_it(typist, typed, problem):
    book, take = typist
    book.type("B", MARCH, typed).override(FEBRUARY, item="B", branch="North", quantity=typed)
    with pytest.raises(InputError, match=problem) as fault:
        take()
    assert fault.value.place.cell == f"H{book.sheets['Plan'].index(book.row('B')) + 1}"
    book.override("2026-03-15", item="b", branch="North", quantity=typed, reason="tender")
    assert take().shown("B", MARCH) == typed


def test_proportion_goes_by_the_item_and_by_what_it_has_sold():
    desk = Desk()
    desk.sheets["Sales"][1:] = sales_rows(LEVELS | {("Big", "North"): 30_000, ("Slow", "North"): 0.3})
    desk.sheets["Sales"].append(["A", "North", datetime.date(2024, 6, 1), 5000])
    typed = {"A": 6000, "Big": 46307, "Slow": 0.5, "B": 0, "007": 240}
    desk.refresh()
    for item, number in typed.items():
        desk.type(item, MARCH, number)
    desk.refresh()
    assert {item: desk.shown(item, MARCH) for item in typed} == typed


def test_a_column_that_was_sorted_alone_stops_and_the_remedy_works(typist):
    book, take = typist
    rows = book.sheets["Plan"][1:]
    for row, number in zip(rows, sorted((row[-1] for row in rows), reverse=True), strict=True):
        row[-1] = number
    with pytest.raises(InputError, match="column had been sorted"):
        take()
    for row in rows:
        row[-1] = None
    assert take().overrides() == []


@pytest.fixture(scope="module")
def first_file(tmp_path_factory):
    sales = pd.DataFrame(sales_rows({("A", "North"): 100}), columns=["Item", "Branch", "Date", "Quantity"])
    demandsheet.plan(sales, path := tmp_path_factory.mktemp("slips") / "plan.xlsx", model="naive", horizon=3)
    return path


@pytest.fixture
def path(first_file, tmp_path):
    return shutil.copy(first_file, tmp_path / "plan.xlsx")


@pytest.mark.parametrize(
    ("value", "number_format", "planned"), [(0.1, "0%", 110), (-0.5, "+0.0%;-0.0%", 50), (3, '0" %"', 3)]
)
def test_a_cells_format_tells_a_percent(path, value, number_format, planned):
    with edited(path) as book:
        book["Plan"]["H2"].value, book["Plan"]["H2"].number_format = value, number_format
    for _ in range(2):
        demandsheet.refresh(path)
        assert records(path, "Plan")[0][MARCH] == planned


@pytest.mark.parametrize("sheet", ["Overrides", "Events"])
@pytest.mark.parametrize(
    ("value", "number_format", "planned"),
    [(3, "General", 103), (5, "General", 105), (3, "0%", 400), (5, "0%", 600), (1, "General", None), (20, "0%", None)],
)
def test_a_bare_number_counts_percent_and_a_shown_percent_is_as_shown(path, sheet, value, number_format, planned):
    row, cell = {
        "Overrides": (["A", None, None, MARCH, None, value], "F2"),
        "Events": (["A", None, None, MARCH, "2026-03-31", "promotion", value], "G2"),
    }[sheet]
    with edited(path) as book:
        for column, entry in enumerate(row, 1):
            book[sheet].cell(2, column, entry)
        book[sheet][cell].number_format = number_format
        book["Plan"]["F2"] = 90  # so that Overrides is rewritten
    if planned is None:
        with pytest.raises(InputError, match=f"cell {cell}.*could mean {value}% or {value}00%"):
            demandsheet.refresh(path)
    for _ in range(2 if planned else 0):
        demandsheet.refresh(path)
        assert records(path, "Plan")[0][MARCH] == pytest.approx(planned)


def test_an_open_workbook_tells_its_percents_too(path, excel):  # noqa: F811
    with edited(path) as book:
        for cell, value, number_format in ("F2", 0.1, "0%"), ("G2", 7, "General"), ("H2", -0.5, "0.0%"):
            book["Plan"][cell].value, book["Plan"][cell].number_format = value, number_format
    excel.open_workbook(path)
    for _ in range(2):
        assert refresh_book(LiveBook(excel.book), {}, Findings()).quantities.tolist() == [[110, 7, 50]]


def test_the_grid_has_data_validation_and_an_older_workbook_gains_it(path, tmp_path):
    def rules(file):
        found = openpyxl.load_workbook(file)["Plan"].data_validations.dataValidation
        return [(rule.formula1, rule.showErrorMessage) for rule in found if "H2" in rule.sqref]

    (north,) = demandsheet.split(path, tmp_path / "branches")
    assert len(rules(TEMPLATE)) == 1
    assert rules(path) == rules(north) == rules(TEMPLATE)
    with edited(path) as book:
        book["Plan"].data_validations.dataValidation.clear()
    demandsheet.refresh(path)
    assert rules(path) == rules(TEMPLATE)
    check_workbook(path)


@pytest.mark.parametrize(
    ("value", "number_format", "planned"), [(3, "General", 103), (3, "0%", 400), ("1500%", "@", 1600)]
)
def test_an_uplift_means_the_same_in_an_export_and_beside_one(path, tmp_path, value, number_format, planned):
    export = openpyxl.Workbook()
    export.active.append(["Item", "From", "To", "Uplift"])
    export.active.append(["A", MARCH, "2026-03-31", value])
    export.active["D2"].number_format = number_format
    export.save(events := tmp_path / "events.xlsx")
    with edited(path) as book:
        for column, entry in enumerate(["A", None, None, FEBRUARY, "2026-02-28", "promotion", 4], 1):
            book["Events"].cell(2, column, entry)
    for given in events, None:
        assert demandsheet.refresh(path, events=given).quantities[0].tolist() == pytest.approx([100, 104, planned])
