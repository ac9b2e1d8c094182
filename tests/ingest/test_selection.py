import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.ingest.sales.selection import read_selection
from demandsheet.io.grid import Grid
from tests.ingest.exports import days, long_rows, settings

A, B, MONTHS = [10, 11, 12, 13], [5, 6, 7, 9], days(count=4)
NUMBERED = [202401, 202402, 202403, 202404]


def select(rows, **given):
    return read_selection(Grid.from_rows(rows), settings(**given), Findings())


def turned(rows):
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize(
    ("rows", "lines", "down", "labelled", "dated"),
    [
        ([A], [A], False, False, False),
        (turned([A]), [A], True, False, False),
        ([["Nut", *A]], [A], False, True, False),
        (turned([["Nut", *A]]), [A], True, True, False),
        ([A, [None] * 4, B], [A, None, B], False, False, False),
        ([["Nut", *A], ["Bolt", *B], ["Total", *A]], [A, B, None], False, True, False),
        (turned([["Nut", *A], ["Bolt", *B]]), [A, B], True, True, False),
        ([["Item", "Jan", "Feb", "Mar", "Apr"], [7, *A], [8, *B]], [A, B], False, True, False),
        ([["P1", "P2", "P3", "P4"], A, B], [A, B], False, False, False),
        (turned([[None, "Jan", "Feb", "Mar", "Apr"], ["Nut", *A]]), [A], True, True, False),
        ([MONTHS, A, [None] * 4, B], [A, None, B], False, False, True),
        ([NUMBERED, A], [A], False, False, True),
        (turned([MONTHS, A, B]), [A, B], True, False, True),
        ([["Item", *MONTHS], ["Nut", *A], [None] * 5, ["Bolt", *B]], [A, None, B], False, True, True),
        (turned([["Date", *MONTHS], ["Nut", *A], ["Bolt", *B]]), [A, B], True, True, True),
        (long_rows({"A": A, "B": B}), [A, B], False, True, True),
        ([["00123", *A], [4711, *B]], [A, B], False, True, False),
        (turned([["4711", *A]]), [A], True, True, False),
        ([[*A, None, None]], [A], False, False, False),
        (turned([[*A, None, None]]), [A], True, False, False),
        (turned([[1, 2, 3, 4], A]), [A], True, False, False),
        (turned([["Nut"] * 4, [45292, 45323, 45352, 45383], A]), [A], False, True, True),
        ([["MAR-01", *A], ["MAR-02", *B]], [A, B], False, True, False),
    ],
)
def test_each_line_finds_its_history(rows, lines, down, labelled, dated):
    selection = select(rows)
    quantity = selection.sales.demand.quantity
    assert [quantity[row].tolist() if row >= 0 else None for row in selection.rows] == lines
    assert (selection.down, selection.labelled, selection.dated) == (down, labelled, dated)


def test_large_quantities_are_not_dates():
    assert not select([[45000, 46100, 44900, 47000], A]).dated


def test_undated_periods_keep_their_places():
    demand = select([[None, 50, 51, None, 52, 50, None]], period="week").sales.demand
    assert (demand.calendar.period, demand.calendar.length, demand.launch[0]) == ("week", 7, 1)


@pytest.mark.parametrize(("rows", "message"), [([["a", "b"]], "no numbers"), ([[1, "two", 3]], "B1.*'two'")])
def test_faults(rows, message):
    with pytest.raises(InputError, match=message):
        select(rows)
