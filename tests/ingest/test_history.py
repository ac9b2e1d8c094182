import datetime

import numpy as np
import pytest

from demandsheet import InputError
from demandsheet.core.bookings import Reading
from demandsheet.core.findings import Findings
from demandsheet.ingest.sales.reader import build_sales
from demandsheet.ingest.sales.records import read_records
from demandsheet.ingest.sales.timeline import coverage_of, settle_timeline
from tests.ingest.exports import LONG, Read, as_grid, days, long_rows, settings

STEADY = [100 + month % 5 for month in range(36)]
MONTHS = days("2023-01-01", 36)


def changed(values, replacement, *periods):
    return [replacement if period in periods else value for period, value in enumerate(values)]


def beside_another(values, dates=MONTHS):
    return Read(long_rows({"A": values, "Z": [50] * len(dates)}, dates))


def periods_read_as(reading, read):
    return np.flatnonzero(read.demand.reading[0] == reading).tolist()


def order_lines(first, last, weekdays=range(5)):
    every_day = days(first, (np.datetime64(last) - np.datetime64(first)).astype(int) + 1, "D")
    return [LONG, *(["A", day, 1] for day in every_day if day.weekday() in weekdays for _ in range(2))]


@pytest.mark.parametrize(
    ("dates", "span"),
    [
        (days(count=6, every="ME"), ("month", "2024-01-01", 6)),
        (days(count=6, every="BME"), ("month", "2024-01-01", 6)),
        (days(count=6, every="QS"), ("quarter", "2024-01-01", 6)),
        (days(count=6, every="QE"), ("quarter", "2024-01-01", 6)),
        (days(count=6, every="W-THU"), ("week", "2024-01-04", 6)),
        (days(count=10, every="B"), ("day", "2024-01-01", 12)),
    ],
)
def test_regular_data_keeps_its_period(dates, span):
    assert Read(long_rows({"A": [5] * len(dates)}, dates)).span == span


def test_order_lines_go_by_week_under_18_months():
    assert Read(order_lines("2024-01-01", "2025-05-30")).span == ("week", "2024-01-01", 74)
    assert Read(order_lines("2024-01-01", "2025-06-30")).span == ("month", "2024-01-01", 18)


def test_longer_periods():
    assert Read(long_rows({"A": [1, 2, 3, 4, 5, 6, 7]}), period="quarter").sold == {"A": [6, 15]}
    fiscal = Read(long_rows({"A": [1] * 10}), period="quarter", fiscal_start=2)
    assert (fiscal.span, fiscal.totals.set_aside) == (("quarter", "2024-02-01", 3), 1)
    assert Read(long_rows({"A": [7] * 9}, days(count=9, every="W-MON")), period="month").sold == {"A": [31, 29]}
    with pytest.raises(InputError, match="by month"):
        Read(long_rows({"A": [1, 2, 3]}), period="week")


def test_a_quarter_that_lacks_a_month_is_unknown():
    read = Read(long_rows({"A": changed(STEADY, None, 13)}, MONTHS), period="quarter")
    assert periods_read_as(Reading.UNKNOWN, read) == [4]


@pytest.mark.parametrize(
    ("last", "as_of", "finished"),
    [
        ("2025-08-29", "2026-01-01", 20),  # a Friday, and the month ends on Sunday
        ("2025-08-20", "2026-01-01", 19),
        ("2025-08-29", "2025-08-30", 19),
        ("2025-08-29", "2025-03-10", 14),
    ],
)
def test_an_unfinished_period_is_set_aside(last, as_of, finished):
    rows = order_lines("2024-01-01", last)
    read = Read(rows, as_of=as_of)
    end = days(count=finished + 1)[-1]
    assert read.calendar.length == finished
    assert read.totals.set_aside == sum(day >= end for _, day, _ in rows[1:])
    assert ("unfinished" in read.said) == (finished < 20)


def test_a_yearly_closure_finishes_the_month():
    rows = order_lines("2024-01-01", "2025-12-23")
    closing = [LONG, *(row for row in rows[1:] if (row[1].month, row[1].day) <= (12, 23))]
    assert Read(rows).calendar.length == 23
    assert Read(closing).calendar.length == 24


def test_sparse_lines_that_stop_early():
    lines = [["A", day + datetime.timedelta(offset), 5] for day in days() for offset in (1, 9, 16, 23, 27)]
    assert Read([LONG, *lines]).calendar.length == 24
    assert Read([LONG, *lines[:-4]]).calendar.length == 23


@pytest.mark.parametrize("year", [1900, 2015, 2052, 9999])
def test_a_stray_date_names_its_cell(year):
    with pytest.raises(InputError, match=rf"B38.*{year}-03-01 is far"):
        Read([*long_rows({"A": STEADY}, MONTHS), ["A", datetime.date(year, 3, 1), 5]])


def test_an_old_item_is_no_stray():
    assert Read(long_rows({"A": [5] * 12 + [None] * 36 + [5] * 24}, days("2019-01-01", 72))).calendar.length == 72


def test_panels_past_the_limits_are_refused():
    with pytest.raises(InputError, match=r"5,001 days.*--period"):
        Read(long_rows({"A": [1] * 5001}, days("2010-01-01", 5001, "D")))
    every_day = days("2010-01-01", 5000, "D")
    with pytest.raises(InputError, match="200,000,000 item-periods"):
        Read([LONG, *([f"I{item}", every_day[item % 5000], 1] for item in range(40_001))])


def test_returns_are_carried_back():
    read = Read(long_rows({"A": [10, 9000, 10, -8995], "B": [-4, 5, 0, 6]}))
    assert read.sold == {"A": [10, 15, 0, 0], "B": [0, 5, 0, 6]}
    assert (read.totals.units_in, read.totals.used, read.totals.set_aside) == (32, 36, -4)
    assert "Units in: 32." in read.said


def test_rows_without_an_item_or_a_date_are_set_aside():
    read = Read([*long_rows({"A": [1, 2, 3, 4]}), [None, MONTHS[12], 7], ["A", None, 11]])
    assert read.totals.aside == {"no item": 7, "no date": 11}
    assert [found.cell for found in read.findings if found.warning] == ["C6", "C7"]


@pytest.mark.parametrize("gap", [None, "", "#N/A"])
def test_a_steady_sellers_gap_is_unknown(gap):
    assert periods_read_as(Reading.UNKNOWN, beside_another(changed(STEADY, gap, 7, 20, 21))) == [7, 20, 21]


@pytest.mark.parametrize(
    "values",
    [
        [30 if month % 3 == 0 else None for month in range(36)],
        changed([1, 2, 1, 3] * 9, None, 7),
        STEADY[:20],
        changed(STEADY, None, 7, 19, 31),
        [100 if 3 <= month % 12 <= 8 else None for month in range(24)],
    ],
    ids=["slow", "small", "stopped", "yearly closure", "summer only"],
)
def test_other_gaps_are_no_demand(values):
    assert periods_read_as(Reading.UNKNOWN, beside_another(values)) == []


def test_closed_weekdays_are_no_demand():
    dates = days(count=60, every="B")
    read = Read(long_rows({"A": changed([50] * 60, None, 12)}, dates))
    assert periods_read_as(Reading.UNKNOWN, read) == [16]


def test_no_order_line_is_no_demand():
    rows = order_lines("2024-01-01", "2025-12-31")
    read = Read([LONG, *(row for row in rows[1:] if f"{row[1]:%y%m}" != "2405")])
    assert periods_read_as(Reading.ABSENT, read) == [4]


@pytest.mark.parametrize(
    ("zeros", "stock_outs"),
    [((20, 21, 22), [20, 21, 22]), ((7, 19, 31), []), ((34, 35), []), (range(10, 18), []), (range(2, 30, 5), [])],
    ids=["once", "each year", "at the end", "long", "often"],
)
def test_stock_outs(zeros, stock_outs):
    read = beside_another(changed(STEADY, 0, *zeros))
    assert periods_read_as(Reading.STOCK_OUT, read) == stock_outs
    assert ("stock-out" in read.said) == bool(stock_outs)


@pytest.mark.parametrize(
    ("values", "launch"),
    [
        ([0] * 24 + STEADY[:12], 24),
        ([None] * 35 + [40], 35),
        ([0] * 5 + [2, 0, 0, 0, 0, 0] * 5 + [1], 0),
        ([0] * 35 + [1], 0),
        ([100 if 5 <= month % 12 <= 9 else 0 for month in range(36)], 0),
    ],
    ids=["new", "one period", "slow", "one unit", "seasonal"],
)
def test_launch(values, launch):
    assert beside_another(values).demand.launch[0] == launch


def test_no_stock_out_is_guessed_where_a_column_tells():
    rows = long_rows({"A": changed(STEADY, 0, 20)}, MONTHS)
    assert periods_read_as(Reading.STOCK_OUT, Read([[*LONG, "In stock"], *([*row, True] for row in rows[1:])])) == []


def test_checks_names_the_treatment_that_was_set():
    rows = long_rows({"A": changed(STEADY, "", 7)}, MONTHS)
    assert "A 2023-08-01. The blank cells are C9. Those periods count as unknown" in Read(rows).said
    assert "A 2023-08-01. Those count as 0" in Read(rows, missing="zero").said


def test_findings_stay_short():
    read = Read(long_rows({f"I{item}": changed(STEADY, "#N/A", 5) for item in range(500)}, MONTHS))
    assert "and 492 more" in read.said
    assert len(read.said) < 1500


def test_pieces_read_with_one_timeline_match_the_whole():
    series, chosen = {"A": STEADY, "B": changed(STEADY[:30], None, 0, 1, 9)}, settings()
    pieces = [read_records(as_grid(long_rows({item: series[item]}, MONTHS)), chosen, Findings()) for item in series]
    timeline = settle_timeline(coverage_of(pieces[0]) + coverage_of(pieces[1]), chosen, Findings())
    histories = [build_sales(piece, timeline, chosen, Findings()).demand.history() for piece in pieces]
    np.testing.assert_array_equal(np.vstack(histories), Read(long_rows(series, MONTHS)).demand.history())
