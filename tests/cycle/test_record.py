"""Format 1 as docs/format.md gives it. Every later release must read these rows."""

import pytest

from demandsheet import InputError
from tests.cycle.desk import FEBRUARY, JANUARY, Desk

_ = None
RECORD = [
    ["Entry", "Value", "Item", "Branch", "Category", "Model", "Correction", "Note", JANUARY, FEBRUARY],
    ["format", "1", _, _, _, _, _, _, _, _],
    ["id", "example", _, _, _, _, _, _, _, _],
    ["cycle", JANUARY, _, _, _, _, _, _, _, _],
    ["period", "month", _, _, _, _, _, _, _, _],
    ["rows", "1", _, _, _, _, _, _, _, _],
    ["plan", _, "A", "North", "Tools", "naive", 1, "fair", 100, 120],
    ["forecast", _, "A", "North", _, _, _, _, 100, 100],
    ["corrected", _, "A", "North", _, _, _, _, 100, 100],
    ["note", _, "Gone", "North", _, _, _, "back in May", _, _],
    ["merged", "0f3a", "A", "North", _, _, _, _, _, 120],
]


@pytest.fixture
def saved():
    desk = Desk(horizon=2).override(FEBRUARY, item="A", branch="North", quantity=120)
    desk.sheets["Sales"][1:] = [row for row in desk.sheets["Sales"] if row[:2] == ["A", "North"]]
    desk.sheets["Record"] = [list(row) for row in RECORD]
    desk.sheets["Plan"] = [
        ["Item", "Branch", "Model", "Correction", "Note", JANUARY, FEBRUARY],
        ["A", "North", "naive", 1, "fair", 100, 120],
    ]
    return desk


def test_format_1_is_read_and_written_back_as_format_2(saved):
    expected = [list(row) for row in RECORD]
    expected[1][1], expected[7][6] = "2", 100  # the version, and the most that the item has sold
    assert saved.refresh().sheets["Record"] == expected


def test_a_newer_format_is_refused_whatever_else_it_holds(saved):
    saved.sheets["Record"] = [["Something", "else"], ["format", 3.0]]
    with pytest.raises(InputError, match=r"format version 3.*Update demandsheet"):
        saved.refresh()


def test_each_workbook_has_its_own_id(desk):
    assert desk.plan.record.workbook != Desk().refresh().plan.record.workbook


def test_a_plan_too_long_for_a_sheet_is_refused():
    desk = Desk(horizon=1000)
    months = [JANUARY, FEBRUARY, "2026-03-01"]
    desk.sheets["Sales"] = [["Item", *months], *([f"P{number}", 1, 2, 3] for number in range(1049))]
    with pytest.raises(InputError, match="1,049 items for 1000 periods do not fit"):
        desk.refresh()
