"""Channels and groups, on steady sales whose every figure can be worked out by hand."""

import datetime
import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import demandsheet
from tests.cycle.desk import FEBRUARY, JANUARY, MARCH, OVERRIDES, Desk
from tests.cycle.test_branch_files import run
from tests.workbook.format_rules import check_workbook
from tests.workbook.programs import edited, records, values

# A sells 10 and 30 in North, and 20 and 60 in South; B ten times that.
ITEMS = {"A": (10, "Acme"), "B": (100, "Bolt")}
BRANCHES = {"North": (1, "Hills"), "South": (2, "Coast")}
ROUTES = {"Shop": 1, "Web": 3}
HEADINGS = ["Item", "Branch", "Route", "Brand", "Region", "Date", "Quantity"]
ON = {"channel": "Route", "groups": ("Brand", "Region")}


def sales(first="2025-01-01", last="2025-12-01"):
    days = pd.date_range(first, last, freq="MS").date
    return [
        [item, branch, route, brand, region, day, units * size * share]
        for (item, (units, brand)), (branch, (size, region)), (route, share), day in product(
            ITEMS.items(), BRANCHES.items(), ROUTES.items(), days
        )
    ]


def new_desk(**settings):
    sheets = {
        "Sales": [HEADINGS, *sales()],
        "Items": [["Item", "Price"], ["A", 2], ["B", 1]],
        "Overrides": [[*OVERRIDES, "Channel", "Brand", "Region", "Supplier"]],
    }
    return Desk(sheets, item="Item", branch="Branch", **settings).refresh()


def column(desk, heading):
    return desk.table("Plan")[heading].tolist()


def type_on(desk, keys, heading, value):
    headings, *rows = desk.sheets["Plan"]
    next(row for row in rows if row[: len(keys)] == keys)[headings.index(heading)] = value


def switch_channel(desk, on, **how):
    desk.settings.pop("channel", None)
    return desk.refresh(**how, **({"channel": "Route"} if on else {}))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"brand": "acme", "quantity": 240}, [20, 60, 40, 120, 100, 300, 200, 600]),
        ({"region": "Coast", "percent": 0.5}, [10, 30, 30, 90, 100, 300, 300, 900]),
        ({"branch": "South", "percent": 0.5}, [10, 30, 30, 90, 100, 300, 300, 900]),
        ({"channel": "Shop", "quantity": 33}, [1, 30, 2, 60, 10, 300, 20, 600]),
        ({"item": "A", "branch": "North", "quantity": 80}, [20, 60, 20, 60, 100, 300, 200, 600]),
        (
            {"item": "A", "branch": "North", "supplier": "Own note", "quantity": 80},
            [20, 60, 20, 60, 100, 300, 200, 600],
        ),
        ({"brand": "Bolt", "region": "Hills", "channel": "Web", "quantity": 1}, [10, 30, 20, 60, 100, 1, 200, 600]),
        ({"branch": "North", "supplier": "Nobody", "quantity": 1}, [10, 30, 20, 60, 100, 300, 200, 600]),
    ],
)
def test_an_override_may_name_any_key_or_group(cells, expected):
    assert column(new_desk(**ON).override(MARCH, **cells).refresh(), MARCH) == expected


def test_a_row_for_a_group_that_has_left_the_settings_waits_and_does_not_widen():
    desk = new_desk(**ON).override(MARCH, branch="North", brand="Acme", quantity=4)
    desk.sheets["Budget"] = [["Brand", "Date", "Revenue"], ["Acme", datetime.date(2026, 3, 1), 9]]
    for _ in range(2):
        assert not desk.refresh(groups=()).plan.overridden.any()
        assert desk.table("Summary")["Budget"].isna().all()
        assert {"override_no_match", "budget_no_match"} <= {found.code for found in desk.warnings()}
    assert column(desk.refresh(**ON), MARCH)[:2] == [1, 3]


def test_nor_does_an_event(tmp_path):
    path, history = tmp_path / "plan.xlsx", pd.DataFrame(sales(), columns=HEADINGS)
    event = pd.DataFrame({"Brand": ["Acme"], "From": "2026-01-01", "Kind": "promotion", "Uplift": "50%"})
    plan = demandsheet.plan(history, path, events=event, model="naive", horizon=1, groups="Brand")
    assert plan.quantities.ravel().tolist() == [60, 120, 400, 800]
    for _ in range(2):
        assert demandsheet.refresh(path, groups="Region").quantities[2:].ravel().tolist() == [400, 800]


def test_the_summary_has_a_view_for_each_and_holds_it_against_its_budget():
    desk = new_desk(**ON)
    desk.sheets["Budget"] = [["Channel", "Date", "Revenue"], ["Web", datetime.date(2026, 3, 1), 2160]]
    march = desk.refresh().table("Summary").query("Period == '2026-03'")
    figures = {
        view: rows.set_index(view)[["Revenue", "Budget"]].fillna(0).T.to_dict("list")
        for view, rows in march.groupby("View")
        if view in ("Channel", "Brand", "Region")
    }
    assert figures == {
        "Channel": {"Shop": [360, 0], "Web": [1080, 2160]},
        "Brand": {"Acme": [240, 360], "Bolt": [1200, 1800]},
        "Region": {"Hills": [480, 720], "Coast": [960, 1440]},
    }
    assert list(desk.table("Forecast"))[-3:] == ["Category", "Brand", "Region"]


def test_a_group_may_be_named_like_one_of_our_columns():
    desk = new_desk()
    desk.sheets["Sales"][0] = [heading.replace("Brand", "Period").replace("Region", "Plan") for heading in HEADINGS]
    desk.type("A", MARCH, 50).refresh(groups=("Period", "Plan")).refresh()
    assert column(desk, MARCH) == [50, 80, 400, 800]
    assert desk.table("Forecast")["Plan"].sum() == desk.plan.quantities.sum()
    assert set(desk.table("Summary")["Period group"]) == {"All", "Acme", "Bolt"}


def test_switching_the_channel_on_and_off_loses_nothing():
    desk = new_desk().type("A", JANUARY, 50).type("A", "Note", "Fair").type("A", MARCH, 80)
    plain = {sheet: list(rows[0]) for sheet, rows in desk.sheets.items()}
    desk.sheets["Sales"] += sales(JANUARY, JANUARY)
    switch_channel(desk, True)
    assert column(desk, MARCH)[:2] == [20, 60]
    assert desk.table("Plan")["Note"].dropna().tolist() == ["Fair", "Fair"]
    assert desk.table("Tracking").loc[0, ["Compared", "Plan WMAPE"]].tolist() == [4, pytest.approx(10 / 1320)]
    assert desk.table("Changes").empty

    type_on(desk, ["A", "North", "Web"], "Note", "New site")
    type_on(desk, ["B", "North", "Web"], MARCH, 310)
    desk.sheets["Sales"] += sales(FEBRUARY, FEBRUARY)
    switch_channel(desk, False)
    assert column(desk, MARCH) == [80, 80, 400, 800]
    assert desk.shown("A", "Note") == "Fair | New site"
    assert desk.told("match no item").warning
    assert desk.table("Tracking").set_index("Lag").loc["1", "Compared"] == 8
    assert desk.table("Changes")[["Item", "Change"]].to_numpy().tolist() == [["B", -10]]
    assert all(desk.sheets[sheet][0] == plain[sheet] for sheet in ("Forecast", "Summary", "Accuracy", "Changes"))
    assert column(switch_channel(desk, True), MARCH) == [20, 60, 20, 60, 100, 310, 200, 600]


@pytest.mark.parametrize("on", [True, False])
@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_switch_that_stops_halfway_takes_none_of_our_numbers_for_typed(on, writes):
    desk = switch_channel(new_desk(), not on)
    desk.sheets["Plan"][1][-1] = 7
    switch_channel(switch_channel(desk, on, stop_after=writes), on)
    assert desk.overrides() == [("A", "North", MARCH, 7)]


def test_a_column_of_the_users_own_may_be_headed_channel():
    desk = new_desk()
    desk.sheets["Plan"] = [[*row, "Channel" if row[0] == "Item" else "mostly web"] for row in desk.sheets["Plan"]]
    assert desk.refresh().overrides() == []


def test_a_branch_takes_back_a_number_by_its_channel():
    desk = new_desk(**ON)
    north = desk.branch("North")
    north.sheets["Overrides"][0].insert(0, "Channel")
    type_on(north, ["A", "North", "Web"], MARCH, 35)
    assert column(desk.merge(north), MARCH)[:2] == [10, 35]
    assert column(desk.merge(north.copy().take_back("A", MARCH, 35)), MARCH)[:2] == [10, 35]
    assert "Branch quantity: 35" in column(desk, "Note")[0]
    assert column(desk.merge(north.take_back("A", MARCH, 35, channel="Web")), MARCH)[:2] == [10, 30]


def add_override(path, **cells):
    with edited(path) as book:
        sheet = book["Overrides"]
        row = len(records(path, "Overrides")) + 2
        for heading, value in (cells | {"Date": datetime.date(2026, 3, 1)}).items():
            sheet.cell(row, [cell.value for cell in sheet[1]].index(heading) + 1, value)


def test_through_the_command_a_workbook_and_its_branch_files(tmp_path):
    book, north = tmp_path / "plan.xlsx", tmp_path / "branches" / "North.xlsx"
    pd.DataFrame(sales(), columns=HEADINGS).to_csv(tmp_path / "sales.csv", index=False)
    flags = "--channel", "Route", "--groups", "Brand,Region", "--model", "naive", "--horizon", 3, "--correction", "off"
    assert run("plan", tmp_path / "sales.csv", "-o", book, *flags) == 0

    def march():
        return demandsheet.export(book).set_index("date").loc[MARCH, "quantity"].tolist()

    assert list(demandsheet.export(book)) == ["item", "branch", "channel", "date", "quantity"]
    add_override(book, Region="Coast", Percent=0.5)
    assert march() == [10, 30, 30, 90, 100, 300, 300, 900]
    assert run("refresh", book) == run("branches", "split", book, "-o", north.parent) == 0
    check_workbook(north)
    assert "Coast" not in str([values(north, sheet) for sheet in ("Record", "Items", "Summary", "Forecast")])

    add_override(north, Brand="Bolt", Quantity=800)
    with edited(north) as file:
        file["Plan"]["I3"] = 35
    assert run("branches", "merge", book, north, "--dry-run") == run("branches", "merge", book, north) == 0
    assert march() == [row[MARCH] for row in records(book, "Plan")] == [10, 35, 30, 90, 200, 600, 300, 900]
    check_workbook(book)


def test_a_dry_run_prices_the_sales_alike_when_the_channel_goes_on(tmp_path, capsys):
    sold, items = pd.DataFrame(sales(), columns=HEADINGS), pd.DataFrame({"Item": ["A", "B"], "Price": [2, 1]})
    demandsheet.plan(sold, book := tmp_path / "plan.xlsx", items=items, model="naive")
    newer = pd.DataFrame(sales(last=JANUARY), columns=HEADINGS)
    demandsheet.refresh(book, sales=newer, channel="Route", dry_run=True)
    assert "Their revenue: 17,280 now, 18,720 after" in capsys.readouterr().out


def test_drivers_are_read_only_from_our_own_sheet(tmp_path):
    book = shutil.copy(Path(__file__).parents[1] / "workbook" / "format-1" / "plan.xlsx", tmp_path)
    before = demandsheet.export(book)
    with edited(book) as file:
        file.create_sheet("Drivers").append(["Name", "Lorry"])
        file["Drivers"].append(["Sam", 3])
    assert demandsheet.export(book).equals(before)
    demandsheet.refresh(book)
    with edited(book) as file:
        ours = file["Drivers (demandsheet)"]
        ours.cell(2, [cell.value for cell in ours[1]].index("Date") + 1, "no date 1")
    with pytest.raises(demandsheet.InputError, match="Drivers"):
        demandsheet.export(book)
