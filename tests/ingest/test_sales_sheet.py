import datetime

import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.ledger import sales_sheet as sheet_module
from demandsheet.ingest.ledger.extending import sales_sheet
from demandsheet.io.grid import Grid
from tests.ingest.exports import LONG, Read, days, long_rows, said, settings, with_export

OLD = long_rows({"A": [1, 2, 3, 4], "B": [5, 6, 7, 8]})
WIDE = [["Item", "Buyer", *days(count=4)], ["A", "Kim", 1, 2, 3, 4], ["B", "Lee", 5, 6, 7, 8]]
APRIL, MAY = days(count=5)[3:]


def extended(old, new, findings=None, **given):
    return with_export(Grid.from_rows(old), Grid.from_rows(new), settings(**given), findings or Findings())


def lines(first, last, units=1):
    count = (datetime.date.fromisoformat(last) - datetime.date.fromisoformat(first)).days + 1
    return [LONG, *(["A", day, units] for day in days(first, count, "D") for _ in range(2))]


@pytest.mark.parametrize(
    "given",
    [
        {"item": "Who,What", "date": "Y,M", "quantity": "N"},
        {"item": "B", "branch": "A", "date": "Y,M", "quantity": "E"},
    ],
)
def test_the_sheet_reads_back_under_the_same_settings(given):
    rows = [
        ["Who", "What", "Y", "M", "N", "Quantity"],
        *([who, "007", 2024, month, month, 99] for who in "PQ" for month in (1, 2, 3)),
    ]
    frame = sales_sheet(Grid.from_rows(rows), settings(**given), Findings())
    assert Read(frame, **given).sold == Read(rows, **given).sold


def test_many_order_lines_are_summed_by_day_and_stay_order_lines(monkeypatch):
    monkeypatch.setattr(sheet_module, "MANY_ROWS", 100)
    rows, findings = lines("2024-01-01", "2024-04-03"), Findings()
    frame = sales_sheet(Grid.from_rows(rows), settings(), findings)
    assert len(frame) == 94
    assert "188 order lines were summed" in said(findings)
    assert (Read(frame).sold, Read(frame).span) == (Read(rows).sold, ("week", "2024-01-01", 13))


@pytest.mark.parametrize("old", [OLD, WIDE])
@pytest.mark.parametrize(
    "new",
    [
        [LONG, ["a", MAY, 9], ["C", MAY, 1]],
        [LONG, ["A", datetime.date(2024, 5, 31), 9], ["C", datetime.date(2024, 5, 31), 1]],
        [LONG, ["A", "01/05/2024", 9], ["C", "01/05/2024", 1]],
        [["SKU", "May-24"], ["A", 9], ["C", 1]],
        [LONG, *(["A", MAY.replace(day=day), 1] for day in range(2, 31, 4)), ["A", MAY, 1], ["C", MAY, 1]],
    ],
)
def test_one_month_extends_the_history(old, new):
    assert Read(extended(old, new)).sold == {"A": [1, 2, 3, 4, 9], "B": [5, 6, 7, 8, 0], "C": [0, 0, 0, 0, 1]}


def test_covered_periods_are_replaced_and_the_users_columns_kept():
    findings = Findings()
    frame = extended(WIDE, [LONG, ["A", APRIL, 40], ["A", MAY, 50], ["B", MAY, 9]], findings)
    assert Read(frame).sold == {"A": [1, 2, 3, 40, 50], "B": [5, 6, 7, 8, 9]}
    assert frame["Buyer"].tolist() == ["Kim", "Lee"]
    assert "added 59 units, replaced 4 by 40, and removed 0" in said(findings)


def test_taking_an_export_twice_changes_nothing():
    new = lines("2024-03-01", "2024-04-10", 2)
    once = extended(lines("2024-01-01", "2024-03-10"), new, period="month")
    assert extended(Grid.from_frame(once).rows(), new, period="month").equals(once)
    assert Read(once, period="month").sold == {"A": [62, 58, 124]}


def test_an_unfinished_period_is_carried_on():
    frame = extended(lines("2024-01-01", "2024-03-10"), lines("2024-03-11", "2024-03-31"), period="month")
    assert Read(frame, period="month").sold == {"A": [62, 58, 62]}


def test_a_months_export_may_cut_through_weeks():
    old = lines("2024-01-01", "2024-03-31")
    frame = extended(old, lines("2024-02-01", "2024-02-29", 2))
    assert Read(frame).sold["A"] == [14] * 4 + [22, 28, 28, 28, 22] + [14] * 4


def test_one_day_on_the_first_of_a_month_is_a_day():
    frame = extended(lines("2024-01-01", "2024-02-29"), lines("2024-03-01", "2024-03-01"), period="month")
    assert Read(frame, period="month").demand.unfinished.tolist() == [2]


def test_one_week_extends_weeks():
    weeks = days(count=6, every="W-THU")  # the last but one is the first of February
    frame = extended(long_rows({"A": [1, 2, 3, 4]}, weeks), [LONG, ["A", weeks[4], 5]])
    assert Read(frame).sold == {"A": [1, 2, 3, 4, 5]}


def test_another_branch_is_left_alone():
    old = [[*LONG, "Branch"], *([*row, branch] for branch in "NS" for row in OLD[1:5])]
    assert Read(extended(old, [old[0], ["A", APRIL, 9, "N"]])).sold == {"A@N": [1, 2, 3, 9], "A@S": [1, 2, 3, 4]}


def test_a_missing_month_is_pointed_out():
    findings = Findings()
    extended(OLD, [LONG, *([item, datetime.date(2024, 6, 1), 9] for item in "AB")], findings)
    assert "Nothing covers 2024-05-01 to 2024-05-31" in said(findings)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (OLD, lines("2024-04-01", "2024-04-10"), "part of the month from 2024-04-01"),
        (lines("2023-01-01", "2024-06-30"), OLD, "by month"),
        (OLD, [LONG, ["A", "2024-Q2", 5]], "do not line up"),
        (OLD, [[*LONG, "Branch"], ["A", MAY, 5, "North"]], "has branches"),
        (OLD, [LONG, ["A", MAY.replace(year=2052), 5]], "B2.*far from"),
    ],
)
def test_what_would_lose_history_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        extended(old, new)
