"""Saying in Checks how the empty periods were read."""

import numpy as np

from demandsheet.core.arrays import Mask
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import SHOWN, Findings, some
from demandsheet.core.keys import label
from demandsheet.ingest.sales.records import Records

TREATED = {"zero": "count as 0", "mean": "count as the item's mean", "drop": "are left out of the fit"}
OTHERWISE = "To count them as 0, set --missing zero."


def _periods(demand: Demand, where: Mask) -> str:
    found = np.flatnonzero(where)
    shown = (divmod(at, demand.calendar.length) for at in found[:SHOWN].tolist())
    named = (f"{label(demand.items[row], demand.branches[row])} {demand.calendar.dates[at]}" for row, at in shown)
    return some(named, len(found))


def _blank_cells(demand: Demand, records: Records, unknown: Mask) -> str:
    blank = records.placed & np.isnan(records.units) & ~records.errors
    periods = np.clip(demand.calendar.position(records.days[blank]), 0, demand.calendar.length - 1)
    blank[blank] = unknown[records.codes.rows[blank], periods]
    return f" The blank cells are {records.cells.addresses(blank)}." if blank.any() else ""


def note_readings(demand: Demand, records: Records, treatment: str, findings: Findings) -> None:
    def note(finding: str, action: str, warning: bool = False) -> None:
        findings.add(finding, action, sheet="Sales", warning=warning)

    if (late := demand.launch > 0).any():
        note(f"Launched after the sales begin: {demand.named(late)}.", "The time before is not history.")
    sold = np.flatnonzero(demand.quantity.any(axis=0))
    if len(demand) >= 5 and len(sold) and sold[-1] + 1 < demand.calendar.length and demand.calendar.period != "day":
        quiet = demand.calendar.dates[sold[-1] + 1]
        note(f"No item sold anything from {quiet} on.", f"If that is just not filled in, set --as-of {quiet}.", True)
    if treatment in TREATED:
        if (missing := demand.missing).any():
            note(
                f"There is no record for {_periods(demand, missing)}.",
                f"Those {TREATED[treatment]}, as --missing says.",
            )
        return
    if (unknown := demand.reading == Reading.UNKNOWN).any():
        cells = _blank_cells(demand, records, unknown)
        note(
            f"There is no figure where demand was likely: {_periods(demand, unknown)}.{cells}",
            f"Those periods count as unknown. {OTHERWISE}",
            True,
        )
    if (stock_out := demand.reading == Reading.STOCK_OUT).any():
        note(
            f"Steady sellers suddenly sold nothing: {_periods(demand, stock_out)}.",
            f"Each is taken for a stock-out and left out of the fit. {OTHERWISE}",
            True,
        )
    if (absent := (demand.reading == Reading.ABSENT) & demand.launched).any():
        note(f"There is no record, and likely no demand, for {_periods(demand, absent)}.", "Those periods count as 0.")
