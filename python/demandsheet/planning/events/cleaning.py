"""Taking past stock-outs and one-off orders out of the history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Floats, Ints, Reading
from demandsheet.data.wording import amount, counted
from demandsheet.evaluation.distribution import whole_units
from demandsheet.planning.events.coverage import Coverage
from demandsheet.planning.events.listing import Kind
from demandsheet.planning.remarks import Remarks
from demandsheet.planning.scaling import kept_whole

MOSTLY_OUT = 0.5  # from this share of a period, the days in stock say too little about the whole


def take_out(demand: Demand, events: pd.DataFrame, remarks: Remarks) -> Demand:
    """Periods with a one-off, or mostly out of stock, are left out. Those briefly out of stock are scaled up."""
    reading = demand.reading.copy()

    def leave_out(rows: Ints, periods: Ints, what: str) -> None:
        launched = periods >= demand.launch[rows]
        rows, periods = rows[launched], periods[launched]
        reading[rows, periods] = Reading.EXCLUDED
        units = amount(demand.quantity[rows, periods].sum())
        action = f"The models see the history without the {units} units sold then. Sales is unchanged."
        _tell(demand, rows, periods, f"left out for {what}", action, remarks)

    one_offs = Coverage.of(events[events["Kind"] == Kind.ONE_OFF], demand.calendar)
    leave_out(one_offs.rows, one_offs.periods, "a one-off")
    out = Coverage.of(events[events["Kind"] == Kind.STOCK_OUT], demand.calendar)
    share = out.share
    leave_out(out.rows[share >= MOSTLY_OUT], out.periods[share >= MOSTLY_OUT], "a stock-out")

    brief = (share < MOSTLY_OUT) & (reading[out.rows, out.periods] == Reading.RECORDED)
    rows, periods = out.rows[brief], out.periods[brief]
    raised = rescaled(demand, rows, periods, 1 / (1 - share[brief]))
    lost = amount((raised.quantity[rows, periods] - demand.quantity[rows, periods]).sum())
    action = f"The history is {lost} higher in all, as if the days out of stock had sold like the others."
    _tell(demand, rows, periods, "raised for a brief stock-out", action, remarks)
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


def _tell(demand: Demand, rows: Ints, periods: Ints, what: str, action: str, remarks: Remarks) -> None:
    if not len(rows):
        return
    counts, latest = np.bincount(rows, minlength=len(demand)), np.zeros(len(demand), dtype=np.int64)
    np.maximum.at(latest, rows, periods)
    chosen, period = counts > 0, demand.calendar.period
    texts = [
        f"{count} {period}s {what}, the last {day}" if count > 1 else f"{period.capitalize()} of {day} {what}"
        for count, day in zip(counts[chosen], demand.calendar.first_day(latest[chosen]), strict=True)
    ]
    remarks.add(chosen, np.array(texts, dtype=object))
    finding = f"{counted(len(rows), period)} {what}: {demand.named(chosen)}."
    remarks.findings.add(finding, action, sheet="Events")
