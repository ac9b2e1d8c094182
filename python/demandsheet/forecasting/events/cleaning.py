"""Taking past stock-outs and one-off orders out of the history."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, kept_whole, whole_units
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.forecasting.coverage import EventCoverage
from demandsheet.forecasting.events.listing import Kind

MOSTLY_OUT = 0.5  # from this share of a period, the days in stock say too little about the whole


def _left_out(code: str, cause: str) -> Topic:
    return Topic(
        code,
        f"{{count:sum of {{period}}}} left out for {cause}: {{rows}}.",
        "The models see the history without the {units:units} units sold then. Sales is unchanged.",
        "Events",
        remark=f"{{count:of {{period}}}} up to {{last}} left out for {cause}",
    )


ONE_OFF, STOCK_OUT = _left_out("one_off", "a one-off"), _left_out("stock_out", "a stock-out")
RAISED = Topic(
    "brief_stock_out",
    "{count:sum of {period}} raised for a brief stock-out: {rows}.",
    "The history is {units:units} higher in all, as if the days out of stock had sold like the others.",
    "Events",
    remark="{count:of {period}} up to {last} raised for a brief stock-out",
)


def take_out(demand: Demand, events: pd.DataFrame, findings: Findings) -> Demand:
    """Periods with a one-off, or mostly out of stock, are left out. Those briefly out of stock are scaled up."""
    reading = demand.reading.copy()

    def note(topic: Topic, rows: Ints, periods: Ints, units: Floats) -> None:
        counts, latest = np.bincount(rows, minlength=len(demand)), np.zeros(len(demand), dtype=np.int64)
        np.maximum.at(latest, rows, periods)
        by_row: dict[str, Any] = {"count": counts[counts > 0], "last": demand.calendar.first_day(latest[counts > 0])}
        findings.note(topic, demand.index.take(counts > 0), period=demand.calendar.period, units=units.sum(), **by_row)

    def leave_out(topic: Topic, rows: Ints, periods: Ints) -> None:
        launched = periods >= demand.launch[rows]
        rows, periods = rows[launched], periods[launched]
        reading[rows, periods] = Reading.EXCLUDED
        note(topic, rows, periods, demand.quantity[rows, periods])

    one_offs = EventCoverage.of(events[events["Kind"] == Kind.ONE_OFF], demand.calendar)
    leave_out(ONE_OFF, one_offs.rows, one_offs.periods)
    out = EventCoverage.of(events[events["Kind"] == Kind.STOCK_OUT], demand.calendar)
    share = out.share
    leave_out(STOCK_OUT, out.rows[share >= MOSTLY_OUT], out.periods[share >= MOSTLY_OUT])

    brief = (share < MOSTLY_OUT) & (reading[out.rows, out.periods] == Reading.RECORDED)
    rows, periods = out.rows[brief], out.periods[brief]
    raised = rescaled(demand, rows, periods, 1 / (1 - share[brief]))
    note(RAISED, rows, periods, raised.quantity[rows, periods] - demand.quantity[rows, periods])
    return replace(raised, reading=reading)


def rescaled(demand: Demand, rows: Ints, periods: Ints, factors: Floats) -> Demand:
    """`demand` with those cells multiplied. What sells in whole units stays whole, with its total kept."""
    if not len(rows):
        return demand
    quantity = demand.quantity.copy()
    quantity[rows, periods] *= factors
    touched = np.unique(rows)
    whole = touched[whole_units(demand.quantity[touched])]
    quantity[whole] = kept_whole(quantity[whole])
    return replace(demand, quantity=quantity)
