"""Channels and groups: from an export to the index, through the Sales sheet, and beside Items."""

import numpy as np
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.items import align_items
from demandsheet.ingest.schemas import ITEMS
from demandsheet.ingest.tables import read_table
from demandsheet.io.grid import Grid
from tests.ingest.exports import LONG, Read, days, said, settings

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
