"""A date under "Week ending" and the like is its period's last day."""

import datetime

import pytest

from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger.extending import sales_sheet
from demandsheet.io.grid import Grid
from tests.ingest.exports import Read, days, settings, with_export

SUNDAYS = days("2024-01-07", 9, "W-SUN")
WEEKS = ("week", "2024-01-01", 9)


def under(heading, dates=SUNDAYS):
    return [["Item", heading, "Quantity"], *(["A", day, 70] for day in dates)]


def across(corner, labels=SUNDAYS):
    return [[corner, *labels], ["A", *[70] * len(labels)]]


EXPORTS = [
    *map(under, ["Week ending", "W/E", "WeekEndDate", "week_ended", "Period end", "End of week", "Week ending (Sun)"]),
    under("Week", [f"w/e {day:%d %b %Y}" for day in SUNDAYS]),
    across("Item", [f"Week ending {day}" for day in SUNDAYS]),
    across("Item", [f"W.E. {day:%d/%m/%Y}" for day in SUNDAYS]),
    [[None, "Week ending"], *across("Item")],
    [["Units by week ending"], *across("Item")],
    [["Week ending", "A"], *([day, 70] for day in SUNDAYS)],
]


@pytest.mark.parametrize("rows", EXPORTS)
def test_the_week_begins_six_days_earlier(rows):
    assert Read(rows).span == WEEKS
    assert Read(rows, period="month").sold == {"A": [310, 290]}
    assert Read(sales_sheet(Grid.from_rows(rows), settings(), Findings())).span == WEEKS


@pytest.mark.parametrize(
    "rows", [under("Date"), under("Week starting"), [["To week ending 3 March 2024"], *across("Item")]]
)
def test_other_dates_are_first_days(rows):
    assert Read(rows).span == ("week", "2024-01-07", 9)


@pytest.mark.parametrize(
    ("heading", "dates", "period"),
    [
        ("Month ending", days(count=6, every="ME"), "month"),
        ("Period end", days(count=6, every="ME"), "month"),
        ("Quarter ending", days(count=6, every="QE"), "quarter"),
        ("Quarter ending", [f"{day:%b-%y}" for day in days(count=6, every="QE")], "quarter"),
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_months_and_quarters(heading, dates, period, named):
    rows, given = under(heading, dates), {"date": heading} if named else {}
    sheet = sales_sheet(Grid.from_rows(rows), settings(**given), Findings())
    assert Read(rows, **given).span == Read(sheet, **given).span == (period, "2024-01-01", 6)


@pytest.mark.parametrize("heading", ["Week ending", "Period end"])
@pytest.mark.parametrize("named", [False, True])
def test_later_weeks_join_on(heading, named):
    given = {"date": heading} if named else {}
    sheet = sales_sheet(Grid.from_rows(under(heading)), settings(**given), Findings())
    for weeks in (1, 2, 3, 4):  # the last ends with its month
        new = under(heading, [SUNDAYS[-1] + datetime.timedelta(weeks=weeks)])
        sheet = with_export(Grid.from_frame(sheet), Grid.from_rows(new), settings(**given), Findings())
    assert Read(sheet, **given).span == ("week", "2024-01-01", 13)
    assert Read(sheet, **given).sold == {"A": [70] * 13}


def test_a_sheet_that_holds_the_last_days_under_date_is_put_right():
    new = under("Week ending", days("2024-03-03", 2, "W-SUN"))
    sheet = with_export(Grid.from_rows(under("Date")), Grid.from_rows(new), settings(), Findings())
    assert (Read(sheet).span, Read(sheet).sold) == (("week", "2024-01-01", 10), {"A": [70] * 10})
