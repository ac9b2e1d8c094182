import numpy as np
import pandas as pd
import pytest

from demandsheet.core.arrays import kept_whole
from demandsheet.core.calendar import Calendar
from demandsheet.core.findings import Findings
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.overrides.ledger import BLANK
from demandsheet.planning.overrides.rules import UNMET, apply_overrides
from demandsheet.workbook import export
from tests.cycle.desk import FEBRUARY, JANUARY, MARCH


def tools(desk, month):
    return [desk.shown(item, month, branch) for item in "AB" for branch in ("North", "South")]


def test_a_categorys_quantity_is_shared_in_proportion_around_its_items_own(desk):
    desk.override(MARCH, category="tools", quantity=1040).type("A", MARCH, 40)
    desk.override(FEBRUARY, category="Tools", branch="South", quantity=100).override(JANUARY, item="A", quantity=30)
    desk.refresh()
    assert tools(desk, MARCH) == [40, 100, 600, 300]
    assert tools(desk, FEBRUARY) == [100, 25, 300, 75]
    assert tools(desk, JANUARY) == [20, 10, 300, 150]
    assert desk.row("007")[5:] == [20, 20, 20]
    assert not desk.warnings()


@pytest.mark.parametrize("percent", [-0.2, "-20%", -20])
def test_a_categorys_percent_moves_the_items_without_an_override_once(desk, percent):
    desk.override(MARCH, category="Tools", percent=percent).override(MARCH, item="A", branch="North", percent=0.5)
    assert tools(desk.refresh().refresh(), MARCH) == [150, 40, 240, 120]


def test_a_total_below_its_parts_is_reported(desk):
    desk.override(MARCH, category="Tools", quantity=10).type("A", MARCH, 40).refresh()
    assert tools(desk, MARCH) == [40, 0, 0, 0]
    assert desk.told("give a total").cell == "E2"


@pytest.mark.parametrize(
    ("date", "cells", "words"),
    [
        (MARCH, {"item": "7", "quantity": 1}, "match no item"),
        (MARCH, {"item": "A", "branch": "West", "quantity": 1}, "match no item"),
        (MARCH, {"category": "Food", "percent": 0.1}, "match no item"),
        (MARCH, {"quantity": 1}, "do not say what they are for"),
        (None, {"item": "A", "quantity": 1}, "no Date"),
        (MARCH, {"item": "A"}, "neither a Quantity nor"),
        (MARCH, {"item": "A", "quantity": 1, "percent": 0.1}, "or both"),
        (MARCH, {"item": "A", "quantity": -1}, "less than 0"),
        ("2025-12-31", {"item": "A", "quantity": 1}, "before the plan"),
        ("2026-04-01", {"item": "A", "quantity": 1}, "beyond the horizon"),
    ],
)
def test_an_override_that_cannot_apply_is_kept_and_reported(desk, date, cells, words):
    row = list(desk.override(date, **cells).sheets["Overrides"][1])
    desk.type("007", JANUARY, 1).refresh()
    assert desk.plan.overridden.sum() == 1
    assert desk.sheets["Overrides"][1] == row
    assert desk.told(words).cell[1:] == "2"


def test_of_two_rows_for_one_cell_the_lower_stands_with_a_warning(desk):
    desk.override(MARCH, item="A", branch="North", quantity=1).override(
        "2026-03-31", item="A", branch="North", quantity=2
    )
    assert desk.refresh().shown("A", MARCH) == 2
    assert desk.told("disagree with a lower row").cell == "D2"
    assert desk.type("A", MARCH, 3).refresh().shown("A", MARCH) == 3


def test_columns_deleted_from_overrides_come_back_when_needed(desk):
    desk.sheets["Overrides"] = [["Date", "Item", "Percent"]]
    assert desk.type("A", MARCH, 3).refresh().refresh().overrides() == [("A", "North", MARCH, 3)]


@pytest.mark.parametrize("seed", range(20))
def test_totals_add_up_whatever_the_mix(seed):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame([(f"P{item}", f"B{branch}", f"C{item % 3}") for item in range(9) for branch in range(3)])
    base = random.gamma(1, 20, (len(rows), 2)) * (random.random((len(rows), 2)) < random.choice([0.1, 0.9]))
    calendar = Calendar("month", np.datetime64(JANUARY), 2)
    snapshot = Snapshot(
        calendar, SeriesIndex.of({"Item": rows[0], "Branch": rows[1], "Category": rows[2]}), base, base, base
    )
    entries = [{"Item": rows[0][row], "Branch": rows[1][row], "Quantity": 3.0} for row in random.choice(27, 3)]
    entries += [{"Item": f"P{random.integers(9)}", "Quantity": 20.0}]
    entries += [{"Category": f"C{random.integers(3)}", "Branch": "B0", "Quantity": 100.0}]
    entries += [{"Category": f"C{category}", "Quantity": 500.0} for category in range(3)]
    entries = pd.DataFrame([BLANK | entry | {"Date": pd.Timestamp(JANUARY)} for entry in entries])
    result = apply_overrides(base, snapshot, entries.sample(frac=1, random_state=seed))
    assert not result.outcomes[UNMET].any()
    assert (result.quantities >= 0).all()
    assert result.quantities[:, 1] == pytest.approx(base[:, 1], abs=1e-6)
    for entry in entries.itertuples():
        within = ((rows[0] == entry.Item) | (rows[2] == entry.Category)) & rows[1].str.startswith(entry.Branch)
        assert result.quantities[within, 0].sum() == pytest.approx(entry.Quantity, abs=1e-4)


def test_an_export_has_what_was_typed_and_overridden_since_the_last_refresh(desk, monkeypatch):
    monkeypatch.setattr(export, "edited_inputs", lambda book: ["Overrides"])
    desk.type("A", JANUARY, 1).refresh().sheets["Overrides"].pop()
    desk.type("A", MARCH, 40).override(MARCH, category="Tools", quantity=1040)
    findings = Findings()
    exported = export.export_table(desk, Settings(), findings)
    assert any(found.warning and "since the last refresh (5)" in found.finding for found in findings)
    refreshed = desk.refresh().table("Forecast")[["Item", "Branch", "Date", "Plan"]]
    assert list(exported) == ["item", "branch", "date", "quantity"]
    assert exported.to_numpy().tolist() == refreshed.to_numpy().tolist()


def test_whole_units_keep_a_slow_movers_total_and_typed_whole_numbers():
    quantities = np.array([[0.25, 0.25, 0.25, 0.25, 0.25], [1.4, 7, 1.4, 0, 1.4]])
    assert kept_whole(quantities).tolist() == [[0, 1, 0, 0, 0], [1, 7, 2, 0, 1]]
