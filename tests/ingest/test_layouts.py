import datetime

import pandas as pd
import pytest

from demandsheet import InputError
from tests.ingest.exports import LONG, Read, days, long_rows

MONTHS = days(count=4)
SOLD = {"A": [10, 11, 12, 13], "B": [5, 6, 7, 9]}
A, B = SOLD.values()
ROWS = long_rows(SOLD)[1:]
NAMES = ["Jan", "Feb", "Mar", "Apr"]
BOTH = [a + b for a, b in zip(A, B, strict=True)]

LAYOUTS = {
    "long": [LONG, *ROWS],
    "no headings": ROWS,
    "titles and notes": [["Sales report"], ["Printed", MONTHS[3]], [], LONG, *ROWS, [], ["Source: our system"]],
    "other names": [["Menge", "DATUM", "Artikel-Nr."], *(row[::-1] for row in ROWS)],
    "unknown names": [["what", "when", "how many"], *ROWS],
    "units beside money": [
        ["SKU", "Order Date", "Qty Shipped", "Sales", "Ship Date"],
        *([*row, 99.5, MONTHS[0]] for row in ROWS),
    ],
    "pandas index": [["", "thing", "ds", "n"], *([at, *row] for at, row in enumerate(ROWS))],
    "headings again": [LONG, *ROWS[:4], LONG, *ROWS[4:]],
    "row of units": [LONG, [None, None, "pcs"], *ROWS],
    "year and month": [["Year", "Month", "Item", "Units"], *([2024, day.month, item, n] for item, day, n in ROWS)],
    "month name and year": [
        ["Item", "Month", "Year", "Units"],
        *([item, f"{day:%B}", 2024, n] for item, day, n in ROWS),
    ],
    "label once": [LONG, *([item if day.month == 1 else None, day, n] for item, day, n in ROWS)],
    "subtotals": [LONG, *ROWS[:4], ["A Total", None, 46], *ROWS[4:], ["B Total", None, 27], ["Grand Total", None, 73]],
    "total of each month": [LONG, *ROWS, *(["All items", day, n] for day, n in zip(MONTHS, BOTH, strict=True))],
    "total with no label": [LONG, *ROWS, [None, None, 73]],
    "wide": [["Item", *MONTHS], ["A", *A], ["B", *B]],
    "newest first": [["Item", *MONTHS[::-1]], ["B", *B[::-1]], ["A", *A[::-1]]],
    "wide with no corner": [[None, 202401, 202402, 202403, 202404], ["A", *A], ["B", *B]],
    "wide with totals": [
        ["Units sold"],
        ["Item", "Price", *MONTHS[:3], "Q1 2024", MONTHS[3], "Total"],
        ["A", 2.5, *A[:3], 33, A[3], 46],
        ["B", 3.5, *B[:3], 18, B[3], 27],
        ["Tools Total", None, *BOTH[:3], 51, BOTH[3], 73],
        ["Total", None, *BOTH[:3], 51, BOTH[3], 73],
    ],
    "wide with a bare sum": [["Item", *MONTHS], ["A", *A], ["B", *B], [None, *BOTH]],
    "months still to come": [["Item", *days(count=6)], ["A", *A, None, "#N/A"], ["B", *B]],
    "years over months": [
        ["Sum of Qty", 2024, None, None, None, "2024 Total"],
        ["Row Labels", *NAMES],
        ["A", *A, 46],
        ["B", *B, 27],
    ],
    "column of years": [["Item", "Year", *NAMES], ["A", 2024, *A], ["B", 2024, *B]],
    "two pages": [["Item", *MONTHS], ["A", *A], ["Item", *MONTHS], ["B", *B]],
    "items across": [
        ["Date", "A", "B", "Total", "Year"],
        *([*row, 2024] for row in zip(MONTHS, A, B, BOTH, strict=True)),
    ],
    "items across with sums": [
        ["Date", "A", "B", "Total units", "Revenue"],
        *([*row, 99] for row in zip(MONTHS, A, B, BOTH, strict=True)),
    ],
    "short months": [
        ["#", "Thing", "01/24", "02/24", "03/24", "04/24"],
        [1, "A", *A],
        [2, "B", *B],
        [None, "Average", *B],
    ],
    "items across with no corner": [[None, "A", "B"], *map(list, zip(MONTHS, A, B, strict=True))],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_same_panel(name):
    read = Read(LAYOUTS[name])
    assert (read.sold, read.span, read.totals.units_in) == (SOLD, ("month", "2024-01-01", 4), 73)


def test_frames_with_an_index():
    frame = pd.DataFrame(SOLD, index=pd.DatetimeIndex(MONTHS))
    assert Read(frame).sold == Read(frame.T).sold == Read(frame.to_period("M")).sold == SOLD


def test_items_that_sound_like_totals_stay():
    read = Read([["Item", *MONTHS], ["A", *A], ["Colgate Total", *B], ["TOTAL-CARE 5L", *B], ["Total", 20, 23, 26, 31]])
    assert list(read.sold) == ["A", "Colgate Total", "TOTAL-CARE 5L"]


def test_subtotals_of_subtotals():
    lines = [("A", 1), ("B", 2), ("Nuts Total", 3), ("C", 4), ("Bolts Total", 4), ("North Total", 7)]
    lines += [("D", 8), ("E", 16), ("Pipes Total", 24), ("F", 32), ("Taps Total", 32), ("South Total", 56)]
    assert list(Read([["Item", *MONTHS], *([name, *[n] * 4] for name, n in lines)]).sold) == list("ABCDEF")


def test_codes_are_text():
    codes = ["00123", "123", "NA", "1E5", "MAR-01", 4711, "4711", "ab", " AB ", "Caf\u00e9", "Cafe\u0301"]
    read = Read([LONG, *([code, MONTHS[0], 1] for code in codes)])
    assert {item.upper()[:3]: sold[0] for item, sold in read.sold.items()} == {
        "001": 1, "123": 1, "NA": 1, "1E5": 1, "MAR": 1, "471": 2, "AB": 2, "CAF": 2,
    }  # fmt: skip
    assert "AB = ab" in read.said
    assert "00123 and 123" in read.said


def test_only_a_column_so_named_is_the_branch():
    rows = [[*row, place] for place in ("North", "South") for row in ROWS]
    assert list(Read([[*LONG, "Warehouse"], *rows]).sold) == ["A@North", "A@South", "B@North", "B@South"]
    by_region = [[*LONG, "Region"], *rows]
    assert Read(by_region).sold["A"] == [20, 22, 24, 26]
    assert "--branch Region" in Read(by_region).said
    assert Read(by_region, branch="region").sold["A@South"] == A
    assert Read(by_region, item="Region,A").sold["South | A"] == A


def test_codes_that_hold_their_store_need_no_branch():
    rows = [[*LONG, "Store"], *([f"S{store}_{item}", day, n, store] for store in (1, 2) for item, day, n in ROWS)]
    assert not Read(rows).demand.index.has("Branch")
    assert Read(rows, branch="Store").demand.index.has("Branch")
    assert Read([[*LONG, "Store"], *([f"{item}-1", day, n, 1] for item, day, n in ROWS)]).demand.index.has("Branch")


def test_unnamed_key_columns_are_joined_as_far_as_needed():
    rows = [
        [None, None, None, *MONTHS],
        ["North", "A", "Nut", *A],
        ["North", "B", "Bolt", *B],
        ["South", "A", "Nut", *B],
    ]
    assert Read(rows).sold == {"North | A": A, "North | B": B, "South | A": B}
    assert Read(rows, item="C").sold == {"Bolt": B, "Nut": BOTH}


def test_a_pivot_tables_outer_label_holds_for_its_group():
    rows = [["North", "A", *A], [None, "B", *B], ["South", "A", *B], [None, "B", *A]]
    assert Read([["Store", "Item", *MONTHS], *rows]).sold["B@South"] == A
    assert Read([["Area", "Sort", *MONTHS], *rows]).sold["South | B"] == A


def test_a_row_without_a_name_is_not_added_to_the_one_above():
    read = Read([["Item", *MONTHS], ["A", *A], [None, *B]])
    assert (read.sold, read.totals.aside) == ({"A": A}, {"no item": 27})


def test_numeric_codes_as_headings_are_not_dates():
    assert Read([["Date", 45001, 45002, 45003], *([day, 1, 2, 3] for day in MONTHS)]).sold["45002"] == [2] * 4


def test_periods_without_dates_need_their_end():
    rows = [[None, "latest", "last -1", "last -2", "last -3"], ["A", *A[::-1]], ["B", *B[::-1]]]
    with pytest.raises(InputError, match="--last-period"):
        Read(rows)
    counted = [["Item", "Period", "Demand"], *([item, day.month, n] for item, day, n in ROWS)]
    for table in (rows, [["Item", *NAMES], ["A", *A], ["B", *B]], counted):
        read = Read(table, last_period="2024-04-20")
        assert (read.sold, read.span) == (SOLD, ("month", "2024-01-01", 4))


def test_a_second_block_is_refused_with_the_range_of_the_first():
    block = [["Item", *MONTHS], ["A", *A], ["B", *B]]
    with pytest.raises(InputError, match="--range A1:E4"):
        Read([*block, ["Revenue"], *block])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no sales"),
        ([LONG], "no sales"),
        ([["Item", "Quantity"], ["A", 1]], "--date"),
        ([["Item", "Date", "Left", "Right"], *([*row, 1] for row in ROWS)], "--quantity.*Left, Right"),
        ([["Item", "Made", "Sent", "Units"], *([item, day, day, n] for item, day, n in ROWS)], "Made, Sent.*--date"),
        ([LONG, *ROWS, ["A", MONTHS[0], "ten"]], "C10.*'ten' is not a number"),
        ([LONG, *ROWS, ["A", "31/31/2024", 4]], "B10.*not a date"),
        ([LONG, *([None, day, n] for _, day, n in ROWS)], "no items"),
        ([MONTHS, A, B], "no names"),
        ([["Item", "Jan-24", "Fbe-24", "Mar-24", "Apr-24"], ["A", *A]], "C1.*Fbe-24"),
        ([["Item", "Jan-24", "Feb-24", "Mar-24", "Arp-24"], ["A", *A]], "E1.*Arp-24"),
        ([["Item", "Jna-24", "Feb-24", "Mar-24", "Apr-24"], ["A", *A]], "B1.*Jna-24"),
        ([["Item", *MONTHS, *MONTHS], ["A", *A, *B]], "F1.*more than one column"),
        ([["Item", *MONTHS], ["Tools", *BOTH], ["A", *A], ["B", *B], ["Grand Total", *BOTH]], "subtotals"),
        ([["Item", "Kind", *MONTHS], ["A", "Actual", *A], ["A", "Forecast", *B]], "B1.*Actual, Forecast"),
        ([[*LONG, "Material"], *(["Nut", day, n, item] for item, day, n in ROWS)], "Item, Material.*--item"),
        ([["Item", *(f"{day:%d-%b}" for day in days(count=20, every="7D"))], ["A", *range(20)]], "without its year"),
        (long_rows({"A": [5] * 12}, days(count=12, every="28D")), "fiscal months"),
        ([LONG, *ROWS, *([["A", None, 5]] * 12)], "C10.*12 of the 20 quantities have no date"),
        ([["Item", 2021, 2022, 2023, 2024], ["A", *A]], "year"),
        ([LONG, *(["A", datetime.date(year, 1, 1), 5] for year in range(2020, 2025))], "by year"),
    ],
)
def test_what_cannot_be_worked_out_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        Read(rows)


def test_a_misspelt_setting_lists_the_columns():
    with pytest.raises(InputError, match=r"no column 'Qnt'.*Item, Date, Quantity"):
        Read([LONG, *ROWS], quantity="Qnt")


def test_details_and_events_come_from_other_columns():
    extra = ["Category", "Unit price", "Stock", "Lead time weeks", "Cost", "Promo", "In stock"]
    rows = [
        [*row, "Nuts", 8 if row[2] == 12 else 10, row[2], 2, row[2] * 3, row[2] == 12, "no" if row[2] == 5 else "yes"]
        for row in ROWS
    ]
    sales = Read([[*LONG, *extra], *rows, ["B", datetime.date(2024, 6, 1), None, *[None] * 5, "Leaflet"]]).sales
    assert sales.catalogue.to_dict("list") == {
        "Category": ["Nuts", "Nuts"], "Price": [10, 10], "On hand": [13, 9], "Lead time days": [14, 14],
    }  # fmt: skip
    assert sales.events[["Item", "From", "To", "Kind", "Type"]].astype(str).to_numpy().tolist() == [
        ["A", "2024-03-01", "2024-03-31", "promotion", "Promo"],
        ["B", "2024-06-01", "2024-06-30", "promotion", "Leaflet"],
        ["B", "2024-01-01", "2024-01-31", "stock-out", ""],
    ]
    assert sales.events["Discount"][0] == pytest.approx(0.2)


def test_a_discount_rests_on_no_later_price():
    prices = [10, 10, 10, 8, 10, 20, 20, 20, 15, 20]
    rows = [["A", day, 5, price, int(price in (8, 15))] for day, price in zip(days(), prices, strict=False)]
    for known, discounts in ((rows[:4], [0.2]), (rows, [0.2, 0.25]), (rows[::-1], [0.2, 0.25])):
        events = Read([[*LONG, "Price", "Promo"], *known]).sales.events
        assert events.sort_values("From")["Discount"].tolist() == pytest.approx(discounts)
