"""From records to the Demand panel, with every unit accounted for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.bookings import ERROR, FIGURE, PART, ZERO, Bookings
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.limits import check_panel
from demandsheet.ingest.headings import IN_STOCK, OUT_OF_STOCK
from demandsheet.ingest.sales.records import Records
from demandsheet.ingest.sales.timeline import Timeline

UNPLACED_SHARE, FEW_UNPLACED = 0.3, 10  # with more quantities than both lacking an item or a date, the column is wrong

_SET_ASIDE = "Their {units} units are set aside. "
FUTURE = Topic(
    "sales_in_future",
    "The quantities in {cells} are dated after {day}.",
    f"{_SET_ASIDE}To plan from a later day, set --as-of.",
    "Sales",
    warning=True,
)
ERRORS = Topic(
    "quantity_errors", "The quantities in {cells} hold an error.", "Correct them if you can.", "Sales", warning=True
)
NO_ITEM = Topic(
    "sales_without_item",
    "The quantities in {cells} have no item.",
    f"{_SET_ASIDE}Fill in the item to use them.",
    "Sales",
    warning=True,
)
NO_DATE = Topic(
    "sales_without_date",
    "The quantities in {cells} have no date.",
    f"{_SET_ASIDE}Fill in the date to use them.",
    "Sales",
    warning=True,
)
BLANK = Topic("quantity_blank", "The quantity is blank in {cells}.", "Those rows count as no record.", "Sales")
RETURNS = Topic(
    "returns",
    "{count:,} quantities are negative, {units} units in all.",
    "They net off as returns. Where a period falls below 0, the rest comes off the latest earlier sales.",
    "Sales",
)
REPEATS = Topic(
    "figures_repeated",
    "There are several figures for one {period} of {items:some}, in {dates:some}.",
    "They were added up. Remove any row that is a copy.",
    "Sales",
)
UNITS_IN = Topic("units_in", "Units in: {units}.", "The net sum of every quantity in the sales.", "Sales")
UNITS_USED = Topic("units_used", "Units used: {units}.", "The history that the forecasts rest on.", "Sales")
UNITS_ASIDE = Topic("units_set_aside", "Units set aside: {units}.", "{causes}", "Sales")


@dataclass(frozen=True)
class Totals:
    """Units in = units used + units set aside."""

    units_in: float
    used: float
    aside: dict[str, float]  # by reason

    @property
    def set_aside(self) -> float:
        return sum(self.aside.values())

    def __add__(self, other: "Totals") -> "Totals":
        aside = {reason: self.aside.get(reason, 0) + other.aside.get(reason, 0) for reason in self.aside | other.aside}
        return Totals(self.units_in + other.units_in, self.used + other.used, aside)


def figure(units: float) -> str:
    """A control total in full."""
    return f"{round(units, 3) + 0.0:,.3f}".rstrip("0").removesuffix(".")


def build_panel(records: Records, timeline: Timeline, findings: Findings) -> tuple[Demand, Totals]:
    """Sum the records into planning periods. A week that straddles two is split by days."""
    calendar, own, codes = timeline.calendar, timeline.own, records.codes
    count, length = len(codes.index), calendar.length
    check_panel(count, length, calendar.period, records.source)
    aside = _unplaced(records, findings)
    cutoff = own.first_day(own.position([timeline.last_day]) + 1)[0]
    future = records.usable & (records.days >= cutoff)
    if np.any(records.units[future]):
        aside["dated in the future"] = records.units[future].sum()
        _note_cells(FUTURE, records, future, findings, day=timeline.last_day)

    # Two more columns: what comes before the calendar, and the unfinished period.
    shape = (count, length + 2)

    def summed(chosen: Mask) -> tuple[Floats, Floats]:
        """The units of these records in each cell, and the days that they cover."""
        units, days = np.zeros(shape), np.zeros(shape)
        rows, amounts = codes.rows[chosen], np.nan_to_num(records.units[chosen], copy=False)
        for part in calendar.portions(records.days[chosen], own) if len(rows) else ():
            cells = rows * (length + 2) + np.clip(part.positions + 1, 0, length + 1)
            units += np.bincount(cells, amounts * part.shares, units.size).reshape(shape)
            days += np.bincount(cells, part.days, days.size).reshape(shape)
        return units, days[:, 1:-1]

    counted = records.usable & ~future
    net, covered = summed(counted)
    covered[codes.pooled] = np.minimum(covered[codes.pooled], calendar.days)
    recorded, errors = covered > 0, np.zeros((count, length), bool)
    if own.period == calendar.period != "day":
        _note_repeats(records, covered > calendar.days, recorded, calendar, findings)
    if (wrong := records.errors & records.placed).any():
        errors = summed(wrong)[1] > 0
        _note_cells(ERRORS, records, wrong, findings)
    np.round(net, 9, out=net)  # so that fractions that cancel leave no dust
    zeros = recorded & (net[:, 1:-1] == 0) & (not timeline.order_lines)
    if returns := int((records.units < 0).sum()):
        zeros &= summed(counted & (records.units < 0))[1] == 0
        findings.note(RETURNS, count=returns, units=figure(records.units[records.units < 0].sum()))
    marks = FIGURE * recorded | ZERO * zeros | ERROR * errors
    if own.period not in ("day", calendar.period):
        marks |= PART * (recorded & (covered != calendar.days))
    listed = bool((records.table.named(IN_STOCK) or records.table.named(OUT_OF_STOCK)) and records.roles.dates)
    booked = Bookings(net[:, 1:], marks, timeline.order_lines, listed)
    demand = Demand.read(codes.index, calendar, booked, timeline.last_day)

    at_start = net[:, 0] + (booked.net - booked.settled()).sum(axis=1).round(9)
    aside["returns with no earlier sale"] = at_start.clip(max=0).sum()
    aside[f"a part of a {calendar.period} at the start"] = at_start.clip(min=0).sum()
    aside[f"the unfinished {calendar.period}"] = demand.unfinished.sum()
    aside = {reason: float(units) for reason, units in aside.items() if units}
    return demand, Totals(float(np.nansum(records.units)), float(demand.quantity.sum()), aside)


def _note_repeats(records: Records, repeated: Mask, recorded: Mask, calendar: Calendar, findings: Findings) -> None:
    """Among totals that mostly come once, a second row may be from exports pasted with an overlap."""
    if 0 < repeated.sum() <= recorded.sum() / 2:
        items, periods = records.codes.index["Item"][repeated.any(axis=1)], calendar.dates[repeated.any(axis=0)]
        unexplained = not (records.other_columns or (records.units < 0).any())
        findings.note(REPEATS, period=calendar.period, items=items, dates=periods, warning=unexplained)


def _note_cells(topic: Topic, records: Records, where: Mask, findings: Findings, **arguments: Any) -> None:
    cells, units = records.cells, figure(np.nansum(records.units[where]))
    findings.note(topic, cell=cells.first(where)[1].cell, cells=cells.addresses(where), units=units, **arguments)


def _unplaced(records: Records, findings: Findings) -> dict[str, float]:
    aside = {}
    given, nameless = ~np.isnan(records.units), records.codes.rows < 0
    for lacking, where in (("item", given & nameless), ("date", given & ~nameless & ~records.placed)):
        if where.sum() > max(UNPLACED_SHARE * given.sum(), records.units.shape[1], FEW_UNPLACED):
            raise InputError(
                f"{where.sum():,} of the {given.sum():,} quantities have no {lacking}. Fill it in on every row, "
                f"or name another column with --{lacking}.",
                records.cells.first(where)[1],
            )
        if where.any():
            aside[f"no {lacking}"] = records.units[where].sum()
            _note_cells(NO_ITEM if lacking == "item" else NO_DATE, records, where, findings)
    if records.roles.dates and records.units.shape[1] == 1 and (blank := ~given & ~records.errors).any():
        findings.note(BLANK, cells=records.cells.addresses(blank))
    return aside


def note_totals(totals: Totals, findings: Findings) -> None:
    """Put the control totals into the findings."""
    reasons = "; ".join(f"{reason}: {figure(units)}" for reason, units in totals.aside.items())
    findings.note(UNITS_IN, units=figure(totals.units_in))
    findings.note(UNITS_USED, units=figure(totals.used))
    causes = f"By cause: {reasons}." if reasons else "Every unit is used."
    findings.note(UNITS_ASIDE, units=figure(totals.set_aside), causes=causes)
