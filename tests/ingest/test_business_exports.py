"""Made-up files in the shapes that shops, ledgers, planning sheets and pandas give."""

import datetime

import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger.extending import sales_sheet
from tests.ingest.exports import LONG, Read, as_grid, days, long_rows, settings

MONTHS = days(count=24)
SOLD = {"A": [10 + at for at in range(24)], "B": [50 + at * 7 % 11 for at in range(24)]}
A, B = SOLD.values()
ROWS = long_rows(SOLD)[1:]
LINES = [[item, day.replace(day=on), n - 2 if on == 1 else 1] for item, day, n in ROWS for on in (1, 10 + n % 9, 28)]
LABELS, NAMES = [f"{day:%b-%y}" for day in MONTHS], [f"{day:%b}" for day in MONTHS]
COMING = ["Jan-26", "Feb-26", "Mar-26"]
FRAME = pd.DataFrame(ROWS, columns=LONG)


def lines(headings, row, rows=LINES):
    return [headings, *(row(at, *line) for at, line in enumerate(rows))]


def wide(*headings, after=()):
    return [*headings, *([item, *units, *after] for item, units in SOLD.items())]


def grouped(item):
    return [[item], *([None, day, "Smith", n] for code, day, n in LINES if code == item), [f"Total for {item}"]]


EXPORTS = {
    "shop orders": lines(
        ["Paid at", "Created at", "Lineitem quantity", "Lineitem price", "Lineitem sku"],
        lambda at, item, day, n: [day + datetime.timedelta(40), f"{day} 09:00:00 -0500", n, 2.5, item],
    ),
    "the day on which the item was set up": lines(
        ["Item", "Month", "Qty", "Created on"], lambda at, *line: [*line, MONTHS[0]], ROWS
    ),
    "only the forecast marked": wide([*[None] * 25, "Forecast"], ["Item", *LABELS, *COMING], after=[9] * 3),
    "line numbers called Item": lines(
        ["Item", "Material", "Created On", "Order Quantity"], lambda at, *line: [10 * (1 + at % 3), *line]
    ),
    "a customer beside an unknown item heading": lines(
        ["Customer", "Wares", "Date", "Qty"], lambda at, *line: [f"C{at}", *line]
    ),
    "units beside cubic metres": lines(["Item", "Date", "Shipped Qty", "Volume"], lambda at, *line: [*line, 0.3]),
    "items as group headings": [[None, "Date", "Customer", "Qty"], *grouped("A"), *grouped("B")],
    "a total of stars": [LONG, *LINES, ["*", None, sum(A) + sum(B)]],
    "named time zones": lines(LONG, lambda at, item, day, n: [item, f"{day:%b %d, %Y} 3:04 PM PST", n]),
    "midnight in UTC": lines(
        LONG, lambda at, item, day, n: [item, f"{day - datetime.timedelta(1)}T23:00:00Z", n], ROWS
    ),
    "month as a decimal": lines(
        ["Item", "Cal. month", "Qty"], lambda at, item, day, n: [item, f"{day:%m.%Y}", n], ROWS
    ),
    "a short year, a quarter and a month": lines(
        ["Item", "Year", "Quarter", "Month", "Qty"],
        lambda at, item, day, n: [item, day.year % 100, f"{day.year}-Q{(day.month + 2) // 3}", day.month, n],
        ROWS,
    ),
    "budget over the months": wide(
        [None, "Actuals", *[None] * 23, "Budget"], ["Item", *LABELS, *COMING], after=[9] * 3
    ),
    "forecast under the months": wide(
        ["Item", *LABELS, *COMING], [None, *["Actual"] * 24, *["Forecast"] * 3], after=[9] * 3
    ),
    "forecast in the headings": wide(["Item", *(f"{label} Act" for label in LABELS), "Jan-26 Fcst"], after=[9]),
    "units and money under each month": [
        ["Item", *(cell for label in LABELS for cell in (label, None))],
        [None, *["Qty", "Value"] * 24],
        *([item, *(cell for n in units for cell in (n, 99))] for item, units in SOLD.items()),
    ],
    "years, quarters and months": wide(
        [None, 2024, *[None] * 11, 2025],
        [None, *(None if at % 3 else f"Qtr{at // 3 % 4 + 1}" for at in range(24))],
        ["Row Labels", *NAMES],
    ),
    "items across beside a budget": [["Month", "A", "B", "Budget"], *zip(MONTHS, A, B, B, strict=True)],
    "a frame by year and month": FRAME.assign(
        Year=[day.year for day in FRAME.Date], Month=[day.month for day in FRAME.Date]
    ).pivot(index="Item", columns=["Year", "Month"], values="Quantity"),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_and_its_sales_sheet_give_the_same_panel(name):
    for source in (EXPORTS[name], sales_sheet(as_grid(EXPORTS[name]), settings(), Findings())):
        read = Read(source)
        assert (read.sold, read.span) == (SOLD, ("month", "2024-01-01", 24))


@pytest.mark.parametrize(
    "rows",
    [
        [["Month", "Total"], *zip(MONTHS, A, strict=True)],
        [["Month", "Sales", "Comment"], *zip(MONTHS, A, ["Fair", *[None] * 23], strict=True)],
        [["Year", *NAMES[:12]], [2024, *A[:12]], [2025, *A[12:]]],
    ],
)
def test_a_single_series(rows):
    assert Read(rows).sold == {"Sales": A}


def test_columns_that_are_items_stay_apart():
    assert len(Read([["Month", "Chairs", "Chicken stock", "Wall units"], *zip(MONTHS, A, A, B, strict=True)]).sold) == 3
    across = pd.DataFrame(SOLD, index=MONTHS)
    assert Read(pd.concat({"North": across, "South": across}, axis=1)).sold["South B"] == B


def test_zeros_for_every_item_are_periods_to_come():
    rows = [*wide(["Item", *LABELS, *COMING], after=[0, 0, 0]), ["C", *A, 0, 0, 0]]
    assert Read(rows).calendar.length == 24
    assert Read(rows[:2]).calendar.length == 27  # one item may well stop
    assert Read([rows[0], *([*row[:13], 0, 0, 0, *row[16:]] for row in rows[1:])]).calendar.length == 27


@pytest.mark.parametrize(
    ("labels", "span"),
    [
        (["FY25 Q3", "FY25 Q4", "FY26 Q1"], ("quarter", "2024-10-01", 3)),
        (["Q1 FY2025", "Q2 FY2025", "Q3 FY2025"], ("quarter", "2024-04-01", 3)),
        (["2025-P11", "2025-P12", "2026-P01"], ("month", "2025-02-01", 3)),
    ],
)
def test_fiscal_labels_need_the_start_of_the_year(labels, span):
    rows = [["Item", *labels], ["A", 10, 11, 12]]
    with pytest.raises(InputError, match=r"B1.*--fiscal-start"):
        Read(rows)
    assert Read(rows, fiscal_start=4).span == span


def test_fiscal_columns_and_pandas_quarters():
    rows = [["Item", "Fiscal Year", "Period", "Qty"], *(["A", 2025, period, 5] for period in (1, 2, 3))]
    assert Read(rows, fiscal_start=7).span == ("month", "2024-07-01", 3)
    assert Read(rows, fiscal_start=1).span == ("month", "2025-01-01", 3)
    quarters = pd.Series(A[:4], pd.period_range("2024-04", periods=4, freq="Q-MAR"))
    assert Read(quarters).span == ("quarter", "2024-04-01", 4)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["Item", "Year", *NAMES[3:15]], ["A", 2023, *A[:12]], ["A", 2024, *A[12:]]], "C1.*fiscal year"),
        ([["Item", "Fiscal year", "Q1", "Q2", "Q3", "Q4"], ["A", 2024, *A[:4]]], "--fiscal-start"),
        ([[None, 2024], ["Item", *NAMES[3:15]], ["A", *A[:12]]], "B2.*fiscal year"),
        (
            [["Item", "Year", "Month", "Qty"], *(["A", 2023 + at // 12, (at + 3) % 12 + 1, 5] for at in range(24))],
            "fiscal year",
        ),
        (wide(["Item", *(datetime.date(2026, day.month, day.year % 100) for day in MONTHS)]), "B1.*probably Jan-24"),
        (lines(LONG, lambda at, item, day, n: [item, day, -n]), "C2.*negative"),
        ([["Item", "Values", *LABELS], ["A", "Sum of Qty", *A], [None, "Sum of Amount", *B]], "several kinds"),
        ([[*LONG, "Version"], *([*row, kind] for row in ROWS for kind in ("ACT", "BUD"))], "several kinds"),
        ([["Item", *"wxyz"], ["A", 10, 11, 12, 13], ["B", 5, 6, 7, 9]], "No days"),
    ],
)
def test_what_would_be_misread_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        Read(rows)


def test_doubtful_rows_are_pointed_out():
    assert "one month of B, in 2025-12-01" in Read([LONG, *ROWS, ROWS[-1]]).said
    statuses = lines([*LONG, "Status"], lambda at, *line: [*line, "Shipped" if at else "Cancelled"])
    assert "Status says Cancelled in row 2," in Read(statuses).said
