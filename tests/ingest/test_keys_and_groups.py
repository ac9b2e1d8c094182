"""Channels and groups: from an export to the index, through the Sales sheet, and beside Items."""

import numpy as np
import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.items import align_items
from demandsheet.ingest.ledger import extending, sales_sheet
from demandsheet.ingest.ledger.reading import written_sales
from demandsheet.ingest.sales.parquet import open_long_parquet
from demandsheet.ingest.sales.reader import sales_from
from demandsheet.ingest.schemas import ITEMS
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import Grid
from tests.ingest.exports import LONG, Read, days, said, settings, with_export

CHANNELS = {"Shop": 1, "Trade": 2, "Web": 4}
BY_CHANNEL = [
    [*LONG, "Branch", "Channel", "Brand"],
    *(
        ["A", day, units, branch, channel, "Acme"]
        for branch in ("North", "South")
        for channel, units in CHANNELS.items()
        for day in days()
    ),
]


def by_customer(dates, count=25):
    return [[*LONG, "Customer"], *(["A", day, size, f"C{size:02}"] for size in range(1, count + 1) for day in dates)]


def units(read):
    return dict(zip(read.demand.index.labels(), read.demand.quantity.sum(axis=1).tolist(), strict=True))


def aligned(rows, sales=BY_CHANNEL, findings=None, **given):
    items = read_table(Grid.from_rows(rows), ITEMS, settings(**given), Findings())
    return align_items(items, Read(sales, **given).sales, findings or Findings())


def test_a_channel_is_a_key_only_where_the_setting_names_it():
    assert units(Read(BY_CHANNEL)) == {"A in North": 7 * 24, "A in South": 7 * 24}
    assert units(Read(BY_CHANNEL, channel="channel")) == {
        f"A in {branch} / {channel}": each * 24 for branch in ("North", "South") for channel, each in CHANNELS.items()
    }


@pytest.mark.parametrize(("every", "period"), [("MS", "month"), ("W-MON", "week"), ("D", "day")])
def test_the_twenty_largest_customers_stay_and_the_rest_are_other(every, period):
    dates = days(count=14, every=every)
    read = Read([*by_customer(dates), ["A", dates[0], 100, None], ["A", dates[1], 200, "other"]], channel="Customer")
    assert units(read) == {f"A in C{size:02}": size * 14 for size in range(6, 26)} | {"A in Other": 15 * 14 + 300}
    assert read.calendar.period == period
    assert "the rest are not: C05, C04, C03, C02, C01." in read.said
    assert not any(found.warning for found in read.findings)


def test_a_column_cannot_be_both_branch_and_channel():
    with pytest.raises(InputError, match="another setting names too"):
        Read(BY_CHANNEL, channel="Branch", branch="Branch")


def test_flags_are_events_of_their_own_channel():
    rows = [[*BY_CHANNEL[0], "Promo"], *([*row, int(at == 30)] for at, row in enumerate(BY_CHANNEL[1:]))]
    events = Read(rows, channel="Channel").sales.events
    assert events[["Item", "Branch", "Channel"]].to_numpy().tolist() == [["A", "North", "Trade"]]


def test_groups_come_from_the_sales_or_from_items():
    items = [["Item", "Branch", "Region", "Vendor"], ["A", "North", "Up", None], ["A", None, "Down", "Smith"]]
    frame = aligned(items, groups="Brand,Region")
    assert frame[["Brand", "Region", "Supplier"]].to_numpy().tolist() == [
        ["Acme", "Up", "Smith"],
        ["Acme", "Down", "Smith"],
    ]
    assert Read([[*LONG, "Supplier"], *(["A", day, 1, "007"] for day in days())]).demand.index["Supplier"] == ["007"]


def test_a_group_of_numbers_is_not_the_quantity():
    rows = [["Item", "Date", "Zone", "Moved"], *(["A", day, 7, 1] for day in days())]
    read = Read(rows, groups="zone")
    assert (units(read), read.demand.index["zone"].tolist()) == ({"A": 24}, ["7"])


@pytest.mark.parametrize(
    ("groups", "problem"), [("Colour", "Neither Sales nor Items has a column 'Colour'"), ("Channel", "set --channel")]
)
def test_a_group_that_cannot_be_found(groups, problem):
    with pytest.raises(InputError, match=problem):
        aligned([["Item", "Price"], ["A", 1]], groups=groups)


@pytest.mark.parametrize("channel", [None, "Channel"])
@pytest.mark.parametrize(
    ("listed", "stock"),
    [
        ({None: 250}, 250),
        ({"Shop": 250, "Trade": 250, "Web": 250}, 250),
        ({"Shop": 100, "Trade": 100, "Outlet": 50}, 250),
        ({"Web": 250}, 250),
        ({"Web": 30, None: 250}, 250),
    ],
)
def test_stock_is_that_of_the_item_and_branch(listed, stock, channel):
    rows = [["Item", "Branch", "Channel", "On hand"], *(["A", "North", *each] for each in listed.items())]
    frame = aligned(rows, findings=(findings := Findings()), channel=channel)
    assert set(frame["On hand"][frame["Branch"] == "North"]) == {stock}
    assert frame["On hand"][frame["Branch"] == "South"].isna().all()
    assert not said(findings)


def test_a_price_may_be_a_channels_own():
    rows = [["Item", "Channel", "Price"], ["A", None, 10], ["A", "trade", 8]]
    assert aligned(rows, channel="Channel")["Price"].tolist() == [10, 8, 10] * 2
    assert aligned(rows)["Price"].tolist() == [10, 10]


def test_a_row_without_a_branch_holds_for_all_though_some_sales_have_none():
    sales = [[*LONG, "Branch"], *(["A", day, 1, branch] for day in days() for branch in (None, "North"))]
    np.testing.assert_array_equal(aligned([["Item", "Price"], ["A", 3]], sales)["Price"], [3, 3])


NAMED = {"channel": "Customer", "groups": "Brand"}


def branded(rows):
    return [[*rows[0], "Brand", "Vendor"], *([*row, "007", "Smith"] for row in rows[1:])]


@pytest.mark.parametrize("many_rows", [10, 10_000])
@pytest.mark.parametrize("dates", [days(), days(count=40, every="5D") * 2], ids=["totals", "lines"])
def test_the_sheet_keeps_the_real_customers_and_the_groups(monkeypatch, many_rows, dates):
    monkeypatch.setattr(sales_sheet, "MANY_ROWS", many_rows)
    rows, chosen = branded(by_customer(dates)), settings(**NAMED)
    sheet = extending.sales_sheet(Grid.from_rows(rows), chosen, Findings())
    assert (len(sheet) < len(rows) - 1, sheet["Customer"].nunique()) == (many_rows == 10, 25)
    records = written_sales(sheet.columns, Grid.from_frame(sheet), chosen, Findings())
    exported = Read(rows, **NAMED).demand
    for demand in (Read(sheet, **NAMED).demand, sales_from(records, chosen, Findings()).demand):
        np.testing.assert_array_equal(demand.quantity, exported.quantity)
        assert list(demand.index.labels()) == list(exported.index.labels())
        assert (set(demand.index["Brand"]), set(demand.index["Supplier"])) == ({"007"}, {"Smith"})


def refreshed(old, new, **given):
    sheet = extending.sales_sheet(Grid.from_rows(old), settings(**given), Findings())
    return Read(with_export(Grid.from_frame(sheet), Grid.from_rows(new), settings(**given), Findings()), **given)


def test_an_export_of_one_channel_leaves_the_others():
    new = [BY_CHANNEL[0], *(["A", day, 5, "North", "web", "Acme"] for day in days()[-3:])]
    before = units(Read(BY_CHANNEL, channel="Channel"))
    assert units(refreshed(BY_CHANNEL, new, channel="Channel")) == before | {"A in North / Web": 4 * 24 + 3}


def test_a_customer_that_grows_leaves_other_with_its_history():
    dates = days(count=13)
    new = [*by_customer(dates[-1:]), ["A", dates[-1], 999, "C01"]]
    after = units(refreshed(by_customer(dates[:-1]), new, channel="Customer"))
    assert (after["A in C01"], after["A in Other"]) == (13 + 999, (2 + 3 + 4 + 5 + 6) * 13)


def test_an_export_with_channels_does_not_join_a_sheet_without():
    old = Grid.from_rows(row[:3] for row in by_customer(days(), 1))
    with pytest.raises(InputError, match="This export has channels, and the Sales sheet has none"):
        with_export(old, Grid.from_rows(by_customer(days())), settings(channel="Customer"), Findings())


def test_the_largest_channels_need_the_whole_file(tmp_path):
    frame = pd.DataFrame(BY_CHANNEL[1:], columns=BY_CHANNEL[0])
    frame.to_parquet(path := tmp_path / "sales.parquet")
    assert open_long_parquet(path, settings(groups="Brand")) is not None
    assert open_long_parquet(path, settings(channel="Channel")) is None
