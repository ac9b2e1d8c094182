"""A newer export replaces what it plainly covers, adds the rest once, and is refused where it looks faulty."""

import numpy as np
import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger import extending, sales_sheet
from demandsheet.io.grid import Grid
from tests.ingest.exports import Read, said, settings, with_export


def lines(first, last, items="ABC", units=5):
    rows = [
        (f"{day:%y%m%d}-{n}", item, day, units) for day in pd.date_range(first, last) for item in items for n in "12"
    ]
    return pd.DataFrame(rows, columns=["Order", "Item", "Date", "Quantity"])


def line(day, units=7, item="A", order="late"):
    return pd.DataFrame({"Order": [order], "Item": item, "Date": pd.Timestamp(day), "Quantity": units})


def monthly(rows):
    months = rows["Date"].dt.to_period("M").dt.start_time
    return rows.groupby([*rows.columns.intersection(["Item", "Branch"]), months])["Quantity"].sum().reset_index()


def wide(rows):
    return monthly(rows).pivot(index="Item", columns="Date", values="Quantity").reset_index()


def unnumbered(rows):
    return rows.drop(columns="Order")


def after(*exports, findings=None, replacing=False, **given):
    sheet, chosen = pd.DataFrame(), settings(**{"period": "month"} | given)
    for export in exports:
        grids = Grid.from_frame(sheet), Grid.from_frame(export)
        sheet = with_export(*grids, chosen, findings or Findings(), replacing)
    return sheet


def sold(*exports, **given):
    return Read(after(*exports, **given), period="month").sold


OLD, JUNE, ALL = lines("2024-01-01", "2024-05-31"), lines("2024-06-01", "2024-06-30"), lines("2024-01-01", "2024-06-30")
MONTHS = [310, 290, 310, 300, 310, 300]


@pytest.fixture(params=["numbered", "unnumbered", "summed", "long", "wide"])
def laid(request, monkeypatch):
    """How the first export comes, and how the later ones."""
    if request.param == "summed":
        monkeypatch.setattr(sales_sheet, "MANY_ROWS", 50)
    first = {"unnumbered": unnumbered, "long": monthly, "wide": wide}.get(request.param, pd.DataFrame)
    return first, unnumbered if request.param == "unnumbered" else pd.DataFrame


@pytest.mark.parametrize(
    ("day", "units", "with_june"),
    [
        ("2024-03-01", 7, True),
        ("2024-03-01", 7, False),
        ("2024-03-17", -4, True),
        ("2024-05-31", 7, True),
        ("2024-05-31", 7, False),
        ("2024-05-20", 900, True),
    ],
)
def test_a_late_line_is_added_once(laid, day, units, with_june):
    export = laid[1](pd.concat([line(day, units), JUNE[: len(JUNE) * with_june]]))
    expected = np.array([MONTHS] * 3)[:, : 5 + with_june]
    expected[0, pd.Timestamp(day).month - 1] += units
    for times in (1, 3):
        assert list(sold(laid[0](OLD), *[export] * times).values()) == expected.tolist()


@pytest.mark.parametrize("first", ["2024-03-01", "2024-03-14", "2024-05-20", "2024-05-31"])
def test_an_overlap_counts_once(laid, first):
    export = laid[1](lines(first, "2024-06-30"))
    assert sold(laid[0](OLD), export) == sold(laid[0](OLD), export, export) == dict.fromkeys("ABC", MONTHS)


def test_an_export_may_begin_within_a_day(laid):
    assert sold(laid[0](OLD), laid[1](lines("2024-04-10", "2024-06-30")[3:])) == dict.fromkeys("ABC", MONTHS)


def test_corrections_and_cancellations_in_the_covered_time_act(laid):
    export = lines("2024-04-01", "2024-06-30").drop(index=[60, 61])  # A's of 11 April
    export.loc[92, "Quantity"] = 25  # one of B's
    found = sold(laid[0](OLD), laid[1](export))
    assert [found[item][3] for item in "ABC"] == [290, 320, 300]


def test_an_export_of_one_item_leaves_the_others(laid):
    found = sold(laid[0](OLD), laid[1](lines("2024-01-01", "2024-05-31", "B", 6)))
    assert found == {"A": MONTHS[:5], "B": [372, 348, 372, 360, 372], "C": MONTHS[:5]}


def test_one_items_history_may_come_with_everyones_last_month(laid):
    export = pd.concat([lines("2024-02-01", "2024-05-31", "B", 6), JUNE])
    assert sold(laid[0](OLD), laid[1](export)) == {"A": MONTHS, "B": [310, 348, 372, 360, 372, 300], "C": MONTHS}


def test_a_month_that_the_export_skips_stays(laid):
    assert sold(laid[0](OLD), laid[1](ALL[ALL["Date"].dt.month != 3])) == dict.fromkeys("ABC", MONTHS)


FAULTY = {
    "would remove": OLD.assign(Quantity=0),
    "would remove 930 units": ALL.assign(Quantity=np.where(ALL["Date"].dt.month == 3, 0, 5)),
    "knows 0 of this export's 2 items": lines("2024-01-01", "2024-05-31", "XY"),
    "cut off.*2 of the 3 steady sellers .B, C": ALL[ALL["Item"] == "A"],
    "cut off": JUNE.assign(Quantity=0),
}


@pytest.mark.parametrize("message", FAULTY)
def test_a_faulty_export_is_taken_only_on_request(laid, message):
    exports = laid[0](OLD), laid[1](FAULTY[message])
    with pytest.raises(InputError, match=f"{message}.*--replace"):
        after(*exports)
    assert not after(*exports, replacing=True).equals(after(exports[0]))


@pytest.mark.parametrize("sent_before", [True, False])
def test_stray_lines_on_a_summed_sheet_count_once(monkeypatch, sent_before):
    monkeypatch.setattr(sales_sheet, "MANY_ROWS", 50)
    rows = OLD[np.arange(len(OLD)) % 4 > 0]  # one line or two for each item and day
    rows = rows.assign(Quantity=np.random.default_rng(0).integers(1, 6, len(rows)))
    strays = rows[::14]
    export = pd.concat([strays, JUNE])
    sheet = after(rows if sent_before else rows.drop(index=strays.index), export, export)
    assert sheet["Quantity"].sum() == rows["Quantity"].sum() + JUNE["Quantity"].sum()


def test_a_small_branch_may_have_a_quiet_week():
    small = OLD[OLD["Date"].dt.day_of_week.isin([1, 4])].assign(Branch="S")
    old, week = pd.concat([OLD.assign(Branch="N"), small]), lines("2024-06-01", "2024-06-05").assign(Branch="N")
    assert len(after(old, week, period="week")) == len(old) + len(week)


def test_an_export_of_some_customers_is_refused():
    with pytest.raises(InputError, match="remove"):
        after(OLD, OLD[::3])


@pytest.mark.parametrize("layout", [pd.DataFrame, monthly])
def test_a_missing_branch_stops_until_it_is_meant_and_may_follow(layout):
    old = layout(pd.concat([OLD.assign(Branch=branch) for branch in "NSW"]))
    most, rest = layout(pd.concat([JUNE.assign(Branch=branch) for branch in "NS"])), layout(JUNE.assign(Branch="W"))
    with pytest.raises(InputError, match=r"cut off.* for W\."):
        after(old, most)
    assert list(sold(after(old, most, replacing=True), rest).values()) == [MONTHS] * 9


@pytest.mark.parametrize(("layout", "period"), [(pd.DataFrame, "week"), (pd.DataFrame, "month"), (monthly, "month")])
@pytest.mark.parametrize(
    ("lacks", "message"),
    [
        ("Branch == 'W'", r"for W\."),
        ("Branch == 'W' and Date >= '2024-07-01'", r"for W\."),
        ("Item != 'A'", "6 of the 9 steady sellers"),
    ],
)
def test_an_export_of_several_periods_is_held_against_the_time_before_it(layout, period, lacks, message):
    rows = pd.concat([lines("2024-01-01", "2024-08-31").assign(Branch=branch) for branch in "NSW"], ignore_index=True)
    old, new = rows[rows["Date"] < "2024-06-01"], rows[rows["Date"] >= "2024-06-01"]
    assert len(after(layout(old), layout(new), period=period)) == len(layout(rows))
    with pytest.raises(InputError, match=f"cut off.*{message}"):
        after(layout(old), layout(new.query(f"not ({lacks})")), period=period)


@pytest.mark.parametrize("layout", [pd.DataFrame, unnumbered])
@pytest.mark.parametrize(
    ("country", "units", "message"), [("Eire", 3, "lines with Country Eire"), ("UK", -3, "returns")]
)
def test_a_filter_that_drops_few_lines_is_no_cancellation(layout, country, units, message):
    few = OLD[::12].assign(Order=lambda rows: "x" + rows["Order"], Quantity=units, Country=country)
    old, export = layout(pd.concat([OLD.assign(Country="UK"), few])), layout(ALL.assign(Country="UK"))
    with pytest.raises(InputError, match=f"filtered: it has no {message}, so 228 units"):
        after(old, export)
    assert sold(old, export, replacing=True) == dict.fromkeys("ABC", MONTHS)


def test_a_filter_shows_on_a_summed_sheet_too(monkeypatch):
    monkeypatch.setattr(sales_sheet, "MANY_ROWS", 50)
    old = pd.concat([OLD, OLD[::6].assign(Order="abroad", Quantity=2)])
    with pytest.raises(InputError, match=r"filtered: it has fewer lines than Sales on 152 days .* 304 units"):
        after(old, ALL)
    cancelled = pd.concat([OLD, OLD[-48::6].assign(Order="cancelled", Quantity=90)])
    assert sold(cancelled, ALL) == dict.fromkeys("ABC", MONTHS)


def test_scattered_cancellations_and_a_new_status_are_no_filter():
    export = ALL.drop(index=ALL.index[::20]).assign(Status="Shipped")
    assert after(OLD.assign(Status="Open"), export)["Quantity"].sum() == export["Quantity"].sum()


@pytest.mark.parametrize("layout", [pd.DataFrame, monthly])
def test_an_export_in_another_unit_or_written_twice_is_refused(layout):
    with pytest.raises(InputError, match="another unit"):
        after(layout(OLD), layout(ALL.assign(Quantity=60)))
    with pytest.raises(InputError, match="each of its rows twice"):
        after(layout(OLD), pd.concat([layout(lines("2024-05-01", "2024-06-30"))] * 2))


def test_a_stray_total_that_is_added_needs_a_look():
    after(monthly(OLD), monthly(pd.concat([line("2024-03-05"), JUNE])), findings=(findings := Findings()))
    assert [found.code for found in findings if found.warning] == ["export_stray_total"]


def test_a_branch_of_one_item_may_run_out():
    rows = monthly(pd.concat([*(ALL.assign(Branch=name) for name in "NS"), ALL[ALL["Item"] == "A"].assign(Branch="W")]))
    june = rows["Date"] == "2024-06-01"
    rows.loc[june & (rows["Branch"] == "W"), "Quantity"] = 0
    assert len(after(rows[~june], rows[june])) == len(rows)


def test_the_end_of_a_season_is_no_cut():
    rows = monthly(lines("2023-01-01", "2024-10-31"))
    rows = rows[(rows["Item"] == "A") | rows["Date"].dt.month.between(3, 9)]
    assert len(after(rows[rows["Date"] < "2024-10-01"], rows[rows["Date"] >= "2024-10-01"])) == len(rows)


@pytest.mark.parametrize("layout", [monthly, wide])
@pytest.mark.parametrize(("units", "march"), [(7, 317), (-9, 301), (250, 250), (0, 0)])
def test_a_stray_total_corrects_unless_it_can_only_be_a_late_line(layout, units, march):
    export = layout(pd.concat([line("2024-03-05", units), JUNE]))
    assert sold(layout(OLD), export, export) == {"A": [310, 290, march, 300, 310, 300], "B": MONTHS, "C": MONTHS}


def test_order_lines_turn_wide_days_long():
    by_day = OLD.pivot_table(index="Item", columns="Date", values="Quantity", aggfunc="sum").reset_index()
    sheet = after(by_day, JUNE)
    assert (len(sheet), sold(sheet)) == (len(OLD) // 2 + len(JUNE), dict.fromkeys("ABC", MONTHS))


def test_one_customers_total_leaves_the_others():
    old = pd.concat([monthly(OLD).assign(Customer=name) for name in ("Ek", "Li", "Roy")])
    assert sold(old, old[1:2].assign(Quantity=300))["A"] == [930, 880, 930, 900, 930]


def test_a_blank_replaces_no_figure_and_an_undated_row_is_taken_once():
    export = pd.concat([monthly(ALL), pd.DataFrame({"Item": ["A"], "Quantity": 3})], ignore_index=True)
    export.loc[1, "Quantity"] = None
    assert after(monthly(OLD), export, export)["Quantity"].sum() == 3 * sum(MONTHS) + 3


def test_the_change_is_told_in_units():
    export, findings = pd.concat([line("2024-01-09"), lines("2024-05-01", "2024-06-30").drop(index=60)]), Findings()
    export.loc[92, "Quantity"] = 6
    after(OLD, export, findings=findings)
    assert "added 907 units (7 on late lines), replaced 925 by 926, and removed 5" in said(findings)
    assert "Sales had 4,560 units, and now has 5,463" in said(findings)


@pytest.mark.parametrize("period", ["week", "month"])
def test_a_full_sheet_rolls_on_with_every_period_intact(monkeypatch, period):
    monkeypatch.setattr(extending, "ROOM", 500)
    rows = lines("2023-01-02", "2025-03-12")
    rows["Quantity"] = np.random.default_rng(0).integers(1, 20, len(rows))
    sheet = after(*(part for _, part in rows.groupby(rows["Date"].dt.to_period("Q"))), period=period)
    assert len(sheet) <= 500
    read, expected = Read(sheet, period=period), Read(rows, period=period)
    assert (read.span, read.sold) == (expected.span, expected.sold)
    assert Read(after(sheet, rows[2000:], period=period), period=period).sold == expected.sold
    with pytest.raises(InputError, match=r"were summed.*Set --period"):
        Read(sheet, period="day")


def test_a_full_sheet_of_totals_goes_wide(monkeypatch):
    monkeypatch.setattr(extending, "ROOM", 16)
    sheet = after(monthly(OLD), monthly(JUNE))
    assert (len(sheet), Read(sheet).sold) == (3, dict.fromkeys("ABC", MONTHS))
