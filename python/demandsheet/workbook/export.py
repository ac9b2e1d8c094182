"""The final plan as a flat table, for an ERP."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import differs, kept_whole
from demandsheet.core.errors import Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.overrides.rules import report_overrides
from demandsheet.planning.overrides.work import Work
from demandsheet.workbook.book import Book
from demandsheet.workbook.fingerprints import edited_inputs
from demandsheet.workbook.state.record import office_record
from demandsheet.workbook.state.work import read_work

_BEHIND = "The export has the new numbers. Refresh, so that the workbook has them too."
NEWER = Topic(
    "export_newer", "Numbers have been typed or overridden since the last refresh ({count:,}).", _BEHIND, "Plan", True
)
AFRESH = Topic(
    "export_afresh",
    "The plan was computed afresh, as the last refresh may be out of date with {sheets:some}. "
    "It has {now:units} units, where that refresh had {then:units}.",
    _BEHIND,
    "Plan",
    warning=True,
)


def export_table(book: Book, settings: Settings, findings: Findings, whole_units: bool = False) -> pd.DataFrame:
    """The keys in use, date and quantity: the plan as a refresh would now make it.

    The last refresh's forecast will do, with every override since, unless other sheets have been edited.
    """
    told = Findings()  # of which the notes speak of changes to the workbook, and an export makes none
    work = read_work(book.read, settings, told).work
    shown = office_record(work.record, Place(book.name)).snapshot
    if edited := [sheet for sheet in edited_inputs(book) if sheet != "Overrides"]:
        snapshot = _planned_afresh(book, settings, told, shown, edited)
    else:
        snapshot = _with_new_overrides(work, shown, told)
    findings.extend(found for found in told if found.warning)
    return (
        snapshot.repeated(snapshot.index.keys)
        .rename(columns=str.lower)
        .assign(
            date=np.tile(snapshot.calendar.dates.astype("M8[us]"), len(snapshot.index)),
            quantity=(kept_whole(snapshot.plan).astype(np.int64) if whole_units else snapshot.plan).ravel(),
        )
    )


def _with_new_overrides(work: Work, shown: Snapshot, findings: Findings) -> Snapshot:
    result = work.standing(shown)
    report_overrides(result, work.overrides, findings)
    if (newer := differs(result.quantities, shown.plan)).any():
        findings.note(NEWER, count=newer.sum())
    return replace(shown, plan=result.quantities)


def _planned_afresh(book: Book, settings: Settings, findings: Findings, shown: Snapshot, edited: list[str]) -> Snapshot:
    from demandsheet.workbook.state.plan import plan_afresh  # here, since the models are slow to load

    fresh = plan_afresh(book, settings, findings).record.snapshot
    same_cells = fresh.calendar == shown.calendar and np.array_equal(fresh.index.ids, shown.index.ids)
    if not same_cells or differs(fresh.plan, shown.plan).any():
        findings.note(AFRESH, sheets=edited, now=fresh.plan.sum(), then=shown.plan.sum())
    return fresh
