import copy
from dataclasses import replace

import pytest

from demandsheet import InputError
from tests.cycle.desk import FEBRUARY, JANUARY, LEVELS, MARCH, Desk


@pytest.fixture
def north(desk):
    return desk.branch("North")


def test_numbers_and_notes_come_back_with_their_origin(desk, north):
    north.type("A", MARCH, 5).type("A", "Note", "road works").type("B", "Note", "only a note")
    desk.merge(north, desk.branch("South").type("A", MARCH, 6, "South"))
    assert desk.overrides("Branch", "Quantity", "By", "Reason") == [
        ("North", 5, "Branch North", "road works"),
        ("South", 6, "Branch South", "Typed in sent.xlsx"),
    ]
    assert desk.row("A")[4:] == ["road works", 100, 100, 5]
    assert desk.shown("B", "Note") == "only a note"
    assert not desk.warnings()


def test_merging_again_changes_nothing(desk, north):
    before = copy.deepcopy(desk.merge(north.type("A", MARCH, 5).type("A", "Note", "x")).sheets)
    assert desk.merge(north).sheets == before
    assert "nothing new" in str(desk.plan.receipts[0])


def test_merging_again_does_not_undo_what_head_office_made_of_it(desk, north):
    desk.merge(north.type("A", MARCH, 5).type("B", MARCH, 6).type("A", "Note", "x"))
    desk.sheets["Overrides"].pop()
    desk.type("A", MARCH, 8).type("A", "Note", "agreed 8").refresh().merge(north)
    assert desk.overrides("Item", "Quantity", "By") == [("A", 8, "Plan sheet")]
    assert desk.shown("A", "Note") == "agreed 8"
    assert not desk.warnings()


def test_a_forecast_that_changed_since_the_split_is_not_taken_for_the_branchs_typing(desk, north):
    for row in desk.sheets["Sales"][1:]:
        row[3] *= 2
    desk.refresh().merge(north.type("A", MARCH, 5))
    assert desk.overrides() == [("A", "North", MARCH, 5)]
    assert desk.row("A")[5:] == [200, 200, 5]


def test_a_branch_corrects_or_takes_back_a_number_by_naming_it(desk, north):
    desk.merge(first := north.type("A", MARCH, 5).type("B", MARCH, 6).copy())
    desk.merge(north.type("A", MARCH, 7).take_back("A", MARCH, 5).take_back("B", MARCH, 6))
    assert "1 number taken, 2 numbers withdrawn" in str(desk.plan.receipts[0])
    assert desk.merge(first, north).overrides() == [("A", "North", MARCH, 7)]
    assert not desk.warnings()
    assert desk.merge(north.take_back("A", MARCH, 7, quantity=5)).overrides() == [("A", "North", MARCH, 5)]


def test_a_correction_may_arrive_before_the_number_that_it_corrects(desk, north):
    first = north.type("A", MARCH, 5).copy()
    desk.merge(north.take_back("A", MARCH, 5, quantity=7)).merge(first)
    assert desk.overrides("Quantity", "Branch quantity") == [(7, 7)]


def test_in_a_new_file_a_branch_types_over_its_own_number_or_takes_it_back(desk, north):
    north = desk.merge(north.type("A", MARCH, 5)).sell(JANUARY).refresh().branch("North")
    assert desk.merge(north.type("A", MARCH, 7)).shown("A", MARCH) == 7
    assert desk.merge(north.take_back("A", MARCH, 7)).shown("A", MARCH) == 5
    assert desk.merge(north.take_back("A", MARCH, 5)).overrides() == []
    assert not desk.warnings()


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_several_peoples_copies_add_up_and_their_numbers_for_one_cell_conflict(desk, north, order, together):
    copies = [north.copy().type("A", MARCH, number).type("A", "Note", f"says {number}") for number in (140, 150, 160)]
    copies[0].type("B", MARCH, 310)
    copies[1].type("B", MARCH, None).type("007", MARCH, 25)
    files = [[*copies, north][at] for at in order] * 2
    for batch in [files] if together else zip(files):
        desk.merge(*batch)
    asked = sorted(desk.overrides("Item", "Branch quantity"))
    assert asked == [("007", 25), ("A", 140), ("A", 150), ("A", 160), ("B", 310)]
    assert (desk.shown("B", MARCH), desk.shown("007", MARCH)) == (310, 25)
    assert desk.shown("A", MARCH) == next(140 + 10 * at for at in order if at < 3)
    assert desk.shown("A", "Note").count("says") == 3
    assert "(2)" in desk.refresh().told("are in conflict").finding
    desk.type("A", MARCH, 155).refresh()
    assert [row for row in desk.overrides("Item", "Quantity") if row[0] == "A"] == [("A", 155)]
    assert not desk.warnings()


def test_files_that_overrule_head_office_do_not_overrule_one_another(desk, north):
    files = [replace(desk.receive(north.copy().type("A", MARCH, number)), overrule=True) for number in (5, 6)]
    assert desk.type("A", MARCH, 8).refresh(files).overrides("Quantity", "Branch quantity") == [(5, 5), (None, 6)]


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_conflict_keeps_both_numbers_and_warns_until_it_is_settled(desk, north, refreshed):
    desk.type("A", MARCH, 8)
    (desk.refresh() if refreshed else desk).merge(north.type("A", MARCH, 5))
    assert desk.overrides("Quantity", "Branch quantity") == [(8, 5)]
    warning = desk.refresh().told("in conflict")
    assert warning.warning
    assert "A in North on 2026-03-01 (8; the branch wants 5)" in warning.finding
    assert desk.type("A", MARCH, 5).refresh().overrides("Quantity", "Branch quantity") == [(5, None)]
    assert not desk.warnings()


def test_a_refused_conflict_stays_refused_unless_the_branch_is_to_overrule(desk, north):
    desk.override(MARCH, item="A", branch="North", percent=0.1).merge(north.type("A", MARCH, 5))
    desk.sheets["Overrides"][1][-1] = None
    assert desk.merge(north).shown("A", MARCH) == 110
    assert not desk.warnings()
    assert desk.refresh([replace(desk.receive(north), overrule=True)]).shown("A", MARCH) == 5
    assert "+10%" in desk.told("overruled").finding


def test_a_conflict_ends_when_the_branch_gives_way_or_agrees(desk, north):
    desk.type("A", MARCH, 8).type("B", MARCH, 9).merge(north.type("A", MARCH, 5).type("B", MARCH, 6))
    desk.merge(north.take_back("A", MARCH, 5).take_back("B", MARCH, 6, quantity=9))
    assert desk.overrides("Quantity", "Branch quantity") == [(8, None), (9, None)]


def test_a_branchs_number_inside_a_categorys_total_is_pointed_out(desk, north):
    desk.override(MARCH, category="Tools", quantity=1040).merge(north.type("A", MARCH, 40))
    assert (desk.shown("A", MARCH), desk.shown("B", MARCH)) == (40, 600)
    assert desk.told("for a whole category").warning


def test_notes_changed_on_both_sides_are_both_kept(desk, north):
    desk.type("A", "Note", "ours").merge(north.type("A", "Note", "theirs"))
    assert desk.shown("A", "Note") == "ours | North: theirs"
    assert desk.merge(north.type("A", "Note", "theirs too")).shown("A", "Note") == "ours | North: theirs too"
    assert desk.merge(north.type("A", "Note", "x")).shown("A", "Note") == "ours | North: theirs too | North: x"


def test_a_branchs_own_override_rows_reach_only_its_own_items(desk, north):
    north.override(FEBRUARY, category="Tools", percent=0.1, reason="fair").override(MARCH, item="Z", quantity=1)
    assert desk.merge(north).overrides("Item", "Branch", "Quantity", "Reason") == [
        ("A", "North", 110, "fair"),
        ("B", "North", 330, "fair"),
        (None, "North", None, "Overrides, A3: Z; D3: 2026-03-01; E3: 1"),
    ]


def test_a_branch_cannot_speak_for_another(desk, north):
    with pytest.raises(InputError, match="has a row for A in South"):
        desk.merge(north.type("A", "Branch", "South"))


def test_a_file_from_an_old_cycle_needs_asking_for(desk, north):
    north.type("A", MARCH, 5)
    desk.sell(JANUARY, dict.fromkeys(LEVELS, 1)).refresh()
    with pytest.raises(InputError, match="from an old cycle, that of 2026-01-01"):
        desk.merge(north)
    assert desk.merge(north, late=True).merge(north, late=True).overrides() == [("A", "North", MARCH, 5)]


def test_files_that_do_not_belong_are_refused(desk, north):
    with pytest.raises(InputError, match="from another workbook"):
        Desk().refresh().merge(north)
    with pytest.raises(InputError, match="not a branch file"):
        desk.merge(desk)
    with pytest.raises(InputError, match="the file of branch North"):
        north.refresh()
    with pytest.raises(InputError, match="now plans by quarter"):
        desk.refresh(period="quarter").merge(north, late=True)


def test_head_offices_note_is_not_taken_for_the_branchs_reason(desk):
    north = desk.type("A", "Note", "ours").refresh().branch("North").type("A", MARCH, 7)
    assert desk.merge(north).overrides("Reason") == [("Typed in sent.xlsx",)]


def test_what_a_branch_wrote_beside_or_below_the_plan_arrives_once_as_notes(desk, north):
    north.sheets["Plan"][0].append("Comment")
    north.row("A").append("we expect more")
    north.sheets["Plan"] += [[], ["closed in August"]]
    assert desk.merge(north).told("about no item").warning
    assert desk.merge(north).shown("A", "Note") == "Plan, Comment: we expect more"
    assert desk.overrides("By", "Reason") == [("Branch North", "Plan, A6: closed in August")]
    assert not desk.warnings()


def test_a_branch_gets_its_own_notes_back_and_may_rewrite_them_but_never_head_offices(desk, north):
    desk.type("A", "Note", "ours").type("B", "Note", "secret").merge(north.type("A", "Note", "theirs"))
    north = desk.sell(JANUARY).refresh().branch("North")
    assert (north.shown("A", "Note"), north.shown("B", "Note")) == ("theirs", None)
    desk.merge(north.copy().type("A", "Note", "new"), north.type("A", "Note", "other"))
    assert desk.shown("A", "Note") == "ours | North: new | North: other"
