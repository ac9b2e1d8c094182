"""The final plan as a flat table, for an ERP."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, differs
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import Settings
from demandsheet.core.wording import amount
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.overrides.rules import report_overrides
from demandsheet.planning.overrides.work import Sheets, Work, gather_work

_BEHIND = "The export has the new numbers. Refresh, so that the workbook has them too."


def export_table(
    sheets: Sheets,
    settings: Settings,
    findings: Findings,
    place: Place,
    whole_units: bool = False,
    edited: Collection[str] = (),
) -> pd.DataFrame:
    """Item, branch where there are any, date and quantity: the plan as a refresh would now make it.

    The last refresh's forecast will do, with every override since, unless other sheets have been `edited`.
    """
    told = Findings()  # of which the notes speak of changes to the workbook, and an export makes none
    work = gather_work(sheets, settings, told)
    if work.record is None:
        raise InputError("This workbook has no plan yet. Refresh it first.", place)
    work.record.refuse_branch_file(place)
    shown = work.record.snapshot
    if outdating := [sheet for sheet in edited if sheet != "Overrides"]:
        snapshot = _planned_afresh(sheets, settings, told, shown, outdating)
    else:
        snapshot = _with_new_overrides(work, shown, told)
    for found in told:
        if found.warning:
            findings.add(found.finding, found.action, sheet=found.sheet, cell=found.cell, warning=True)

    quantities = in_whole_units(snapshot.plan) if whole_units else snapshot.plan
    count, horizon = quantities.shape
    codes = {"item": snapshot.items} | ({"branch": snapshot.branches} if (snapshot.branches != "").any() else {})
    return pd.DataFrame(
        {
            **{heading: pd.array(texts, dtype="str").repeat(horizon) for heading, texts in codes.items()},
            "date": np.tile(snapshot.calendar.dates.astype("M8[us]"), count),
            "quantity": quantities.ravel().astype(np.int64 if whole_units else np.float64),
        }
    )


def _with_new_overrides(work: Work, shown: Snapshot, findings: Findings) -> Snapshot:
    result = work.standing(shown)
    report_overrides(result, work.overrides, findings)
    if (newer := differs(result.quantities, shown.plan)).any():
        told = f"Numbers have been typed or overridden since the last refresh ({newer.sum():,})."
        findings.add(told, _BEHIND, sheet="Plan", warning=True)
    return replace(shown, plan=result.quantities)


def _planned_afresh(
    sheets: Sheets, settings: Settings, findings: Findings, shown: Snapshot, edited: list[str]
) -> Snapshot:
    from demandsheet.planning.plan import make_plan  # here, since the models are slow to load

    # These two are long to read, and decide nothing.
    plan = make_plan(lambda sheet: None if sheet in ("Archive", "Forecast") else sheets(sheet), settings, findings)
    fresh = plan.record.snapshot
    same_cells = fresh.calendar == shown.calendar and np.array_equal(fresh.keys, shown.keys)
    if not same_cells or differs(fresh.plan, shown.plan).any():
        findings.add(
            f"The plan was computed afresh, as the last refresh may be out of date with {some(edited)}. "
            f"It has {amount(fresh.plan.sum())} units, where that refresh had {amount(shown.plan.sum())}.",
            _BEHIND,
            sheet="Plan",
            warning=True,
        )
    return fresh


def in_whole_units(quantities: Floats) -> Floats:
    """Fractions are carried forward, so 0.25 a month becomes one unit in four months. Whole numbers stay."""
    whole = np.floor(quantities)
    return whole + np.diff(np.floor((quantities - whole).cumsum(axis=1) + 0.5), axis=1, prepend=0)
