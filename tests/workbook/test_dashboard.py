"""The Dashboard agrees with the sheets, and its saved values with a second program's calculation."""

import shutil

import openpyxl
import pytest
from lxml import etree
from openpyxl.utils.datetime import to_excel

import demandsheet
from tests.workbook.exports import sales
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, needs_libreoffice, parts, records, saved_by_libreoffice, values

PICKER = "C38"


def under(path, label, rows=1):
    cells = values(path, "Dashboard")
    row, column = next((at, row.index(label)) for at, row in enumerate(cells) if label in row)
    return [row[column] for row in cells[row + 1 : row + 1 + rows]]


def picked(path, text):
    with edited(path) as book:
        book["Dashboard"][PICKER], book["Dashboard"][PICKER].data_type = text, "s"
    return path


def curve(path, name):
    return [row[name] for row in records(path, "View") if row.get(name) is not None]


def test_headlines_add_up_the_sheets(planned):
    forecast, backorders = records(planned, "Forecast"), records(planned, "Backorders")
    short = [row for row in backorders if row["Flag"] in ("Short", "At risk")]
    expected = {
        "Planned units": sum(row["Plan"] for row in forecast),
        "Planned revenue": sum(row["Revenue"] for row in forecast),
        "Short or at risk": len(short),
        "Money at stake": sum(row["Money at stake"] for row in short),
        "Excess stock": sum(row["Excess value"] or 0 for row in backorders),
    }
    assert min(expected.values()) > 0
    assert {label: under(planned, label)[0] for label in expected} == pytest.approx(expected, rel=1e-4)


def test_shortages_are_ranked_by_money_not_units(planned):
    assert under(planned, "Shortages, by money at stake", 4) == ["Item", "00123", "BOLT", "123"]


@pytest.mark.parametrize("item", ["00123", "123", "b*"])
def test_the_picked_item_is_the_one_drawn(workbook, item):
    demandsheet.refresh(picked(workbook, item))
    forecast = [row["Forecast"] for row in records(workbook, "Forecast") if row["Item"] == item.upper()]
    assert curve(workbook, "Forecast")[1:] == pytest.approx(forecast, abs=0.5)
    assert curve(workbook, "Sales") == sales().query("Item == @item.upper()")["Quantity"].tolist()


def test_every_chart_keeps_a_copy_of_its_cells(planned):
    view, compared = openpyxl.load_workbook(planned, data_only=True)["View"], 0
    for name, xml in parts(planned).items():
        for reference in etree.fromstring(xml).iter("{*}numRef") if name.startswith("xl/charts/chart") else ():
            cells = view[reference[0].text.partition("!")[2]]
            cells = [row[0] for row in cells] if isinstance(cells, tuple) else [cells]
            numbers = {at: to_excel(cell.value) if cell.is_date else cell.value for at, cell in enumerate(cells)}
            saved = {int(point.get("idx")): float(point[0].text) for point in reference.iter("{*}pt")}
            assert saved == {at: number for at, number in numbers.items() if number is not None}
            compared += len(saved)
    assert compared > 1_000


def test_the_band_stays_on_the_date_axis_after_openpyxl(workbook):
    demandsheet.refresh(picked(workbook, "123"))
    (chart,) = (etree.fromstring(xml) for xml in parts(workbook).values() if b"areaChart" in xml)
    band, lines = (
        [axis.get("val") for axis in chart.iterfind(f".//{{*}}{kind}Chart/{{*}}axId")] for kind in ("area", "line")
    )
    assert band == lines == [axis[0].get("val") for axis in chart.iter("{*}dateAx", "{*}valAx", "{*}catAx")]


@pytest.fixture(scope="module")
def recalculated(planned, tmp_path_factory):
    """Our workbooks by name, each with LibreOffice's copy of it."""
    folder = tmp_path_factory.mktemp("recalculated")
    ours = {name: folder / f"{name}.xlsx" for name in ("plan", "empty", "sample", "single", "picked")}
    shutil.copy(planned, ours["plan"])
    demandsheet.template(ours["empty"])
    demandsheet.template(ours["sample"], sample=True)
    demandsheet.plan(sales(months=3, levels={"A": 1}), ours["single"], model="naive", horizon=1)
    picked(shutil.copy(planned, ours["picked"]), "b*")
    copies = saved_by_libreoffice(folder / "copies", *ours.values())
    return {name: (path, copy) for (name, path), copy in zip(ours.items(), copies, strict=True)}


def filled(path, sheet):
    rows = enumerate(values(path, sheet))
    return {(row, at): value for row, cells in rows for at, value in enumerate(cells) if value not in (None, "")}


@needs_libreoffice
@pytest.mark.parametrize("name", ["plan", "empty", "sample", "single"])
def test_recalculating_changes_no_value(recalculated, name):
    ours, theirs = recalculated[name]
    check_workbook(ours)
    for sheet in "Dashboard", "View", "Plan":
        saved, calculated = filled(ours, sheet), filled(theirs, sheet)
        close = {at: pytest.approx(value) if isinstance(value, float) else value for at, value in saved.items()}
        assert calculated == close
        assert not any(str(value).startswith("#") for value in calculated.values())


@needs_libreoffice
def test_the_picker_works_without_a_refresh(recalculated):
    assert curve(recalculated["picked"][1], "Sales") == sales().query("Item == 'B*'")["Quantity"].tolist()


@needs_libreoffice
def test_a_workbook_saved_by_libreoffice_refreshes_like_our_own(recalculated, tmp_path):
    ours, theirs = (shutil.copy(path, tmp_path / f"{at}.xlsx") for at, path in enumerate(recalculated["plan"]))
    for path in ours, theirs:
        demandsheet.refresh(path, sales=sales("2024-07-01", 1), horizon=5)
    check_workbook(theirs)
    for sheet in "Dashboard", "Plan", "Forecast", "Backorders", "Overrides":
        assert filled(theirs, sheet) == filled(ours, sheet), sheet
    assert not any(b'"stacked"' in xml for xml in parts(theirs).values())
    cells = openpyxl.load_workbook(theirs)["Forecast"]
    assert (cells["C2"].number_format, cells["D2"].number_format, cells["A1"].font.b) == ("yyyy-mm-dd", "#,##0.0", True)
