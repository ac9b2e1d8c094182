"""Saying in Checks how the empty periods were read."""

import numpy as np

from demandsheet.core.arrays import Mask
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import SHOWN, Findings, Topic, some
from demandsheet.ingest.sales.records import Records

TREATED = {"zero": "count as 0", "mean": "count as the item's mean", "drop": "are left out of the fit"}
OTHERWISE = "To count them as 0, set --missing zero."

LAUNCHED = Topic(
    "launched_later", "Launched after the sales begin: {rows}.", "The time before is not history.", "Sales"
)
QUIET = Topic(
    "nothing_sold_lately",
    "No item sold anything from {day} on.",
    "If that is just not filled in, set --as-of {day}.",
    "Sales",
    warning=True,
)
MISSING = Topic("gaps_as_set", "There is no record for {periods}.", "Those {treated}, as --missing says.", "Sales")
UNKNOWN = Topic(
    "gaps_unknown",
    "There is no figure where demand was likely: {periods}.{cells}",
    f"Those periods count as unknown. {OTHERWISE}",
    "Sales",
    warning=True,
)
STOCK_OUT = Topic(
    "gaps_stock_out",
    "Steady sellers suddenly sold nothing: {periods}.",
    f"Each is taken for a stock-out and left out of the fit. {OTHERWISE}",
    "Sales",
    warning=True,
)
ABSENT = Topic(
    "gaps_zero", "There is no record, and likely no demand, for {periods}.", "Those periods count as 0.", "Sales"
)


def _periods(demand: Demand, where: Mask) -> str:
    found = np.flatnonzero(where)
    rows, periods = np.divmod(found[:SHOWN], demand.calendar.length)
    named = map("{} {}".format, demand.index.take(rows).labels(), demand.calendar.dates[periods])
    return some(named, len(found))


def _blank_cells(demand: Demand, records: Records, unknown: Mask) -> str:
    blank = records.placed & np.isnan(records.units) & ~records.errors
    periods = np.clip(demand.calendar.position(records.days[blank]), 0, demand.calendar.length - 1)
    blank[blank] = unknown[records.codes.rows[blank], periods]
    return f" The blank cells are {records.cells.addresses(blank)}." if blank.any() else ""


def note_readings(demand: Demand, records: Records, treatment: str, findings: Findings) -> None:
    findings.note(LAUNCHED, demand.index.take(demand.launch > 0))
    sold = np.flatnonzero(demand.quantity.any(axis=0))
    if len(demand) >= 5 and len(sold) and sold[-1] + 1 < demand.calendar.length and demand.calendar.period != "day":
        findings.note(QUIET, day=demand.calendar.dates[sold[-1] + 1])
    if treatment in TREATED:
        if (missing := demand.missing).any():
            findings.note(MISSING, periods=_periods(demand, missing), treated=TREATED[treatment])
        return
    if (unknown := demand.reading == Reading.UNKNOWN).any():
        findings.note(UNKNOWN, periods=_periods(demand, unknown), cells=_blank_cells(demand, records, unknown))
    for topic, reading in ((STOCK_OUT, Reading.STOCK_OUT), (ABSENT, Reading.ABSENT)):
        if (where := (demand.reading == reading) & demand.launched).any():
            findings.note(topic, periods=_periods(demand, where))
