"""Whatever a planner does to the Plan sheet is kept, or stops the refresh by its cell."""

import copy
import datetime

import pytest

from demandsheet import InputError
from demandsheet.io.grid import UNCALCULATED, CellError
from demandsheet.workbook.state.work import holds_work
from tests.cycle.desk import FEBRUARY, JANUARY, LEVELS, MARCH, Desk, sales_rows


def test_a_refresh_with_nothing_typed_changes_nothing(desk):
    before = copy.deepcopy(desk.sheets)
    assert desk.refresh().sheets == before
    assert not {"Overrides", "Archive"} & set(desk.plan.tables)


def test_a_typed_number_becomes_an_override_that_survives_new_items_and_the_roll(desk):
    desk.type("007", MARCH, 33.123456789).type("007", "Note", "fair").refresh()
    assert desk.overrides("Item", "Branch", "Date", "Quantity", "Reason") == [
        ("007", "North", MARCH, 33.123456789, "fair")
    ]
    assert desk.plan.overridden.sum() == 1
    desk.sell(JANUARY).sheets["Sales"] += sales_rows({("0", "North"): 1, ("7", "North"): 2}, last=JANUARY)
    desk.refresh()
    assert desk.sheets["Plan"][0][5] == FEBRUARY
    assert (desk.shown("007", MARCH), desk.shown("007", "Note")) == (33.123456789, "fair")
    assert (desk.shown("7", MARCH), desk.shown("7", "Note")) == (2, None)
    row = desk.table("Forecast").query("Item == '007' and Branch == 'North'").iloc[1:2]
    assert row[["Forecast", "Corrected", "Plan"]].to_numpy().tolist() == [[20, 20, 33.123456789]]


def test_rows_and_columns_may_be_sorted_moved_deleted_and_added(desk):
    desk.type("B", FEBRUARY, 0, "South").type("A", "Note", "kept though deleted").refresh()
    desk.type("B", MARCH, 7)
    heading, *rows = desk.sheets["Plan"]
    rows = [row for row in reversed(rows) if row[:2] != ["A", "North"]]
    rows.insert(2, [None] * len(heading))
    rows.append(["Total", None, None, None, None, 1, 2, 3])
    desk.sheets["Plan"] = [[*row[:5], row[7], "mine", row[5], row[6]] for row in (heading, *rows)]
    desk.refresh()
    assert desk.overrides() == [("B", "South", FEBRUARY, 0), ("B", "North", MARCH, 7)]
    assert desk.row("A")[4:] == ["kept though deleted", 100, 100, 100]


def test_an_inserted_row_is_kept_and_applies_once_its_item_exists(desk):
    desk.sheets["Plan"].insert(2, ["New", "North", None, None, "launch", None, 40, None])
    desk.refresh()
    assert desk.told("match no item").warning
    desk.sheets["Sales"] += sales_rows({("new", "North"): 5})
    assert desk.refresh().row("new")[4:] == ["launch", 5, 40, 5]


def test_headings_that_became_dates_and_numbers_that_became_text_are_understood(desk):
    desk.type("A", MARCH, " 12,5 ").type("B", MARCH, "300")
    desk.sheets["Plan"][0][5:] = map(datetime.datetime.fromisoformat, (JANUARY, FEBRUARY, MARCH))
    assert desk.refresh().overrides() == [("A", "North", MARCH, 12.5)]


def test_a_cleared_cell_is_no_zero_and_removes_no_override(desk):
    desk.type("A", MARCH, 5).refresh()
    desk.type("A", MARCH, None).type("B", MARCH, None).refresh()
    assert (desk.shown("A", MARCH), desk.shown("B", MARCH)) == (5, 300)
    assert desk.told("were cleared (2)").warning


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        *((MARCH, value) for value in ("lots", "-110%", "1,200", -5, True, CellError("#REF!"), UNCALCULATED)),
        (MARCH, datetime.datetime(2026, 1, 2)),
        ("Model", "ets"),
        ("Correction", 1.1),
        ("Item", None),
    ],
)
def test_what_cannot_be_kept_stops_the_refresh_by_its_cell(desk, heading, value):
    row, column = desk.sheets["Plan"].index(desk.row("A")), desk.sheets["Plan"][0].index(heading)
    with pytest.raises(InputError) as fault:
        desk.type("A", heading, value).refresh()
    assert (fault.value.place.sheet, fault.value.place.cell) == ("Plan", f"{'ABCDEFGH'[column]}{row + 1}")


def test_a_code_typed_over_with_another_items_is_not_read_as_that_items_numbers(desk):
    with pytest.raises(InputError, match="two rows that differ"):
        desk.type("A", "Item", "B").refresh()


def test_typing_over_an_override_changes_its_row_and_keeps_the_users_columns(desk):
    desk.sheets["Overrides"][0].insert(1, "Approved")
    desk.override("2026-03-17", item="a", branch="north", percent=0.1, by="Sales", reason="fair", approved="yes")
    assert desk.refresh().shown("A", MARCH) == 110
    desk.type("A", MARCH, 130).refresh()
    headings = ("Quantity", "Percent", "By", "Reason", "Approved")
    assert desk.overrides(*headings) == [(130, None, "Sales", "fair", "yes")]
    assert "+10%" in desk.told("were typed over on Plan").finding


def test_typing_the_forecast_back_undoes_the_override(desk):
    desk.type("A", MARCH, 5).refresh().type("A", MARCH, 100).refresh()
    assert desk.overrides() == []
    assert not desk.plan.overridden.any()


def test_typing_the_forecast_back_under_a_categorys_override_holds_the_cell_there(desk):
    desk.override(MARCH, category="Tools", percent=0.5).refresh().type("A", MARCH, 100).refresh()
    assert (desk.shown("A", MARCH), desk.shown("B", MARCH)) == (100, 450)


def test_deleting_an_overrides_row_gives_the_forecast_back(desk):
    desk.type("A", MARCH, 5).refresh().sheets["Overrides"].pop()
    assert desk.refresh().shown("A", MARCH) == 100
    assert desk.overrides() == []


def test_an_item_that_vanishes_returns_with_its_note_and_override(desk):
    desk.type("A", MARCH, 5).type("A", "Note", "=tender")
    sales = desk.sheets["Sales"]
    desk.sheets["Sales"] = [row for row in sales if row[0] != "A"]
    desk.refresh().refresh()
    assert "=tender" in desk.told("Notes belong to items").finding
    desk.sheets["Sales"] = sales
    assert desk.refresh().row("A")[4:] == ["=tender", 100, 100, 5]
    assert desk.type("A", "Note", None).refresh().refresh().shown("A", "Note") is None


def test_a_shorter_horizon_keeps_what_was_typed_beyond_it(desk):
    desk.type("A", MARCH, 5).refresh(horizon=1)
    assert desk.told("beyond the horizon")
    assert desk.refresh(horizon=4).row("A")[5:] == [100, 100, 5, 100]


def test_a_months_quantity_is_never_taken_for_a_quarters(desk):
    desk.type("A", MARCH, 5).override(JANUARY, item="B", branch="North", quantity=6).refresh(period="quarter")
    assert (desk.shown("A", JANUARY), desk.shown("B", JANUARY)) == (300, 900)
    assert "(2)" in desk.told("periods of another length").finding
    desk.refresh(period="month")
    assert (desk.shown("A", MARCH), desk.shown("B", JANUARY)) == (5, 6)


def test_an_override_made_without_branches_is_shared_among_them_later():
    desk = Desk()
    desk.sheets["Sales"][0][1] = "Region"
    desk.refresh(item="Item").type("A", MARCH, 300, branch=None).refresh(branch="Region")
    assert (desk.shown("A", MARCH), desk.shown("A", MARCH, "South")) == (200, 100)


@pytest.fixture
def fractions():
    desk = Desk()
    desk.sheets["Sales"][1:] = sales_rows({key: level + 1 / 3 for key, level in LEVELS.items()})
    return desk.refresh()


@pytest.mark.parametrize("saved", [lambda number: number * (1 + 3e-15), round, lambda number: round(number, 2)])
def test_rounding_by_another_program_is_not_typing(fractions, saved):
    for row in fractions.sheets["Plan"][1:]:
        row[5:] = map(saved, row[5:])
    assert fractions.type("A", MARCH, 5).refresh().overrides() == [("A", "North", MARCH, 5)]


def test_sorting_only_the_codes_stops_the_refresh_but_a_copied_row_is_typing(fractions):
    one, other = fractions.row("A"), fractions.row("B")
    one[0], other[0] = "B", "A"
    with pytest.raises(InputError, match="only some columns had been sorted"):
        fractions.refresh()
    one[5:] = other[5:]
    assert len(fractions.refresh().overrides()) == 3


def test_typing_on_the_forecast_sheet_is_pointed_out(desk):
    row = desk.sheets["Forecast"][3]
    row[desk.sheets["Forecast"][0].index("Plan")] = 77
    assert f"{row[0]} in {row[1]} on {MARCH} (77)" in desk.refresh().told("Forecast sheet").finding
    assert desk.overrides() == []
    assert not desk.refresh().warnings()


def test_rounding_by_hand_is_typing(fractions):
    assert fractions.type("A", MARCH, 100).refresh().overrides() == [("A", "North", MARCH, 100)]


@pytest.mark.parametrize("writes", range(7))
def test_a_live_refresh_may_fail_after_any_write(desk, writes):
    desk.type("A", JANUARY, 1).type("A", MARCH, 5).type("B", "Note", "first")
    desk.sell(JANUARY, {key: level * 2 for key, level in LEVELS.items()}).refresh(stop_after=writes)
    desk.type("B", MARCH, 9).type("007", "Note", "second").refresh()
    assert desk.overrides() == [("A", "North", JANUARY, 1), ("A", "North", MARCH, 5), ("B", "North", MARCH, 9)]
    assert desk.row("B")[4:] == ["first", 600, 9, 600]
    assert desk.shown("007", "Note") == "second"
    archived = desk.table("Archive").query("Item == 'A' and Branch == 'North' and Measure == 'Plan'")
    assert archived[["Lag 1", "Lag 2", "Lag 3"]].to_numpy().tolist() == [[1, 100, 5]]


@pytest.mark.parametrize("damage", [lambda rows: rows[:1], lambda rows: rows[:8], lambda rows: [rows[0], *rows[3:]]])
def test_a_damaged_record_stops_the_refresh_and_the_remedy_works(desk, damage):
    desk.sheets["Record"] = damage(desk.sheets["Record"])
    with pytest.raises(InputError, match="typed cells cannot be told"):
        desk.refresh()
    del desk.sheets["Record"][1:], desk.sheets["Plan"][1:]
    assert desk.refresh().shown("A", MARCH) == 100


@pytest.mark.parametrize(("heading", "value"), [(MARCH, 5), (MARCH, "five"), ("Note", "mine")])
def test_a_workbook_holds_work_once_anything_is_typed(desk, heading, value):
    assert not holds_work(desk.read)
    assert holds_work(desk.type("A", heading, value).read)


def test_a_changed_heading_is_reported(desk):
    desk.type("A", MARCH, 5).sheets["Plan"][0][-1] = "Mar 26"
    assert desk.refresh().told(f"no column headed {MARCH}").warning


def test_a_reason_that_came_from_the_note_follows_it_to_a_new_number(desk):
    desk.type("A", MARCH, 700).type("A", "Note", "fair").refresh()
    desk.type("A", MARCH, 90).type("A", "Note", "fair cancelled").refresh()
    assert desk.overrides("Quantity", "Reason") == [(90, "fair cancelled")]
