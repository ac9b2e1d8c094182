import pandas as pd
import pytest

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.workbook.archive_overflow import keep_overflow
from demandsheet.workbook.state import archive
from tests.cycle.desk import FEBRUARY, JANUARY, LEVELS, MARCH, sales_rows

A_NORTH = "Item == 'A' and Branch == 'North'"


def test_a_new_cycle_freezes_the_last_once_with_what_was_typed(desk):
    desk.type("A", JANUARY, 120).refresh().type("A", MARCH, 5)
    desk.sheets["Overrides"].pop()  # tidied away once January was over
    frozen = desk.sell(JANUARY).refresh().table("Archive")
    assert set(frozen["Cycle"]) == {JANUARY}
    assert frozen.query(A_NORTH).iloc[:, 4:].to_numpy().tolist() == [
        ["Forecast", 100, 100, 100],
        ["Plan", 120, 100, 5],
        ["Corrected", 100, 100, 100],
    ]
    assert len(frozen) == 2 * len(LEVELS) + 1
    assert "Archive" not in desk.refresh().plan.tables


def test_a_cycle_that_is_reopened_is_frozen_as_it_ended(desk):
    sales = list(desk.sheets["Sales"])
    desk.sell(JANUARY).refresh().sheets["Sales"] = sales
    desk.refresh().type("A", JANUARY, 1).sell(JANUARY).refresh()
    assert desk.table("Archive").query(f"{A_NORTH} and Measure == 'Plan'")["Lag 1"].tolist() == [1]


def test_errors_by_lag_and_whether_overrides_helped(desk):
    desk.type("A", JANUARY, 120).type("A", FEBRUARY, 200)
    desk.sell(JANUARY, LEVELS | {("A", "North"): 130}).refresh(horizon=2)
    desk.sell(FEBRUARY, LEVELS | {("A", "North"): 110}).refresh()
    lags = desk.table("Tracking").set_index("Lag")
    january, february = 660, 640  # all that was sold
    assert lags["Compared"].to_dict() == {"All": 18, "1": 12, "2": 6}
    # At lag 1, A in North was forecast 100 and then 130, planned 120 and then 200, and sold 130 and then 110.
    assert lags.loc["1", "Forecast WMAPE"] == pytest.approx((30 + 20) / (january + february))
    assert lags.loc["1", "Forecast bias"] == pytest.approx((-30 + 20) / (january + february))
    assert lags.loc["1", "Plan WMAPE"] == pytest.approx((10 + 90) / (january + february))
    assert lags.loc["2", "Plan bias"] == pytest.approx(90 / february)
    assert lags.loc["2", ["Overrides", "WMAPE without overrides", "WMAPE with overrides"]].tolist() == pytest.approx(
        [1, 10 / 110, 90 / 110]
    )
    assert lags.loc["2", "Overrides helped"] == "no"


def test_an_override_nearer_the_sales_helped(desk):
    desk.type("A", JANUARY, 120).sell(JANUARY, LEVELS | {("A", "North"): 130}).refresh()
    assert desk.table("Tracking")["Overrides helped"].tolist() == ["yes", "yes"]


def test_a_listed_stock_out_is_not_held_against_the_forecast(desk):
    desk.sheets["Events"] = [
        ["Item", "Branch", "From", "To", "Kind"],
        ["A", "North", JANUARY, "2026-01-31", "stock-out"],
    ]
    desk.sell(JANUARY, LEVELS | {("A", "North"): 3}).refresh()
    assert desk.table("Tracking").loc[0, ["Compared", "Forecast WMAPE"]].tolist() == [5, 0]


def test_a_change_of_horizon_is_no_change_of_the_plan(desk):
    desk.sell(JANUARY).refresh(horizon=2).sell(FEBRUARY).refresh(horizon=6)
    assert desk.table("Changes").empty


def test_cycles_of_another_period_are_kept_but_not_scored(desk):
    desk.sell(JANUARY).sell(FEBRUARY).sell(MARCH).refresh(period="quarter")
    assert set(desk.table("Archive")["Period"]) == {"month"}
    assert desk.table("Tracking").empty
    assert desk.table("Changes").empty


def test_the_largest_changes_are_ranked_by_revenue_over_the_periods_in_both_cycles(desk):
    desk.sell(JANUARY, LEVELS | {("B", "North"): 350, ("A", "South"): 35}).refresh()
    desk.sheets["Sales"] = [row for row in desk.sheets["Sales"] if row[:2] != ["007", "South"]]
    desk.sheets["Sales"] += sales_rows({("A", "West"): 1}, last=JANUARY)
    changes = desk.type("007", MARCH, 120).refresh().table("Changes")
    assert changes[["Item", "Branch", "Last cycle", "This cycle", "Cause"]].to_numpy().tolist() == [
        ["007", "North", 40, 140, "Overrides"],
        ["A", "South", 100, 70, "Forecast"],
        ["B", "North", 600, 700, "Forecast"],
        ["A", "West", 0, 2, "New item"],
        ["007", "South", 20, 0, "No longer planned"],
    ]


def test_a_full_archive_moves_its_oldest_cycles_to_a_file(desk, monkeypatch, tmp_path):
    monkeypatch.setattr(archive, "MOST_CELLS", 2 * 12 * 8)
    first = desk.sell(JANUARY).refresh().table("Archive")
    assert desk.sell(FEBRUARY).refresh().plan.overflow is None
    desk.sell(MARCH).refresh()
    assert set(desk.table("Archive")["Cycle"]) == {FEBRUARY, MARCH}
    (taken := tmp_path / "plan archive 2026-01-01.csv").write_text("someone's")
    findings = Findings()
    keep_overflow(tmp_path / "plan.xlsx", desk.plan, findings)
    saved = pd.read_csv(tmp_path / "plan archive 2026-01-01 (2).csv", dtype={"Item": str})
    assert saved.to_numpy().tolist() == first.to_numpy().tolist()
    assert taken.read_text() == "someone's"
    assert [found.warning for found in findings] == [True]


@pytest.mark.parametrize(("column", "cell"), [(0, "A3"), (1, "B3"), (5, "F3")])
def test_a_garbled_archive_cell_is_named(desk, column, cell):
    desk.sell(JANUARY).refresh().sheets["Archive"][2][column] = "oops"
    with pytest.raises(InputError, match=f"sheet Archive, cell {cell}"):
        desk.refresh()


def test_a_look_back_does_not_rewrite_the_archive(desk):
    desk.sell(JANUARY).refresh().sell(FEBRUARY).refresh()
    frozen = desk.table("Archive")
    desk.override(MARCH, item="A", quantity=1).refresh(as_of="2026-01-10")
    assert desk.told("moved back from 2026-03-01 to 2026-01-01").warning
    assert desk.refresh(as_of="2030-01-01").table("Archive").equals(frozen)
