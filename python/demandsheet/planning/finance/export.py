"""The final plan as a flat table, for an ERP."""

import numpy as np
import pandas as pd

from demandsheet.data.demand import Floats
from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import Findings
from demandsheet.data.settings import Settings
from demandsheet.planning.cycle.snapshot import differs
from demandsheet.planning.overrides.rules import report_overrides
from demandsheet.planning.overrides.work import Sheets, gather_work


def export_table(
    sheets: Sheets, settings: Settings, findings: Findings, place: Place, whole_units: bool = False
) -> pd.DataFrame:
    """Item, branch where there are any, date and quantity: the last refresh's plan with every override since."""
    told = Findings()  # these speak of changes to the workbook, and an export makes none
    work = gather_work(sheets, settings, told)
    if work.record is None:
        raise InputError("This workbook has no plan yet. Refresh it first.", place)
    work.record.refuse_branch_file(place)
    for found in told:
        if found.warning:
            findings.add(found.finding, found.action, sheet=found.sheet, cell=found.cell, warning=True)

    snapshot = work.record.snapshot
    result = work.standing(snapshot)
    report_overrides(result, work.overrides, findings)
    if (newer := differs(result.quantities, snapshot.plan)).any():
        findings.add(
            f"Numbers have been typed or overridden since the last refresh ({newer.sum():,}).",
            "The export has them. Refresh, so that Forecast, Summary and Backorders have them too.",
            sheet="Plan",
            warning=True,
        )
    quantities = in_whole_units(result.quantities) if whole_units else result.quantities
    count, horizon = quantities.shape
    codes = {"item": snapshot.items} | ({"branch": snapshot.branches} if (snapshot.branches != "").any() else {})
    return pd.DataFrame(
        {
            **{heading: pd.array(texts, dtype="str").repeat(horizon) for heading, texts in codes.items()},
            "date": np.tile(snapshot.calendar.dates.astype("M8[us]"), count),
            "quantity": quantities.ravel().astype(np.int64 if whole_units else np.float64),
        }
    )


def in_whole_units(quantities: Floats) -> Floats:
    """Fractions are carried forward, so 0.25 a month becomes one unit in four months. Whole numbers stay."""
    whole = np.floor(quantities)
    return whole + np.diff(np.floor((quantities - whole).cumsum(axis=1) + 0.5), axis=1, prepend=0)
