"""The days on which each item is on sale, and a forecast kept within them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Floats, Ints, Mask
from demandsheet.evaluation.metrics import ratio
from demandsheet.evaluation.results import Forecast
from demandsheet.planning.lifecycle.succession import Succession
from demandsheet.planning.remarks import Remarks

NO_END = np.datetime64("2099-01-01")  # item masters say 2099 or 9999 for no end at all
EVER = 10**7  # days; further from 1970 than any date


@dataclass(frozen=True)
class Lifespans:
    """Per row, in days since 1970."""

    first: Ints
    stop: Ints  # the day after the last
    shared_from: Ints  # from when a successor that has not sold yet is on sale beside it
    succession: Succession

    @property
    def ending(self) -> Mask:
        return self.stop < EVER

    def dates(self) -> dict[str, np.ndarray]:
        """Start and End for Items, with those that a change-over implies."""
        start, end = self.first.astype("M8[D]"), (self.stop - 1).astype("M8[D]")
        start[self.first <= -EVER], end[~self.ending] = np.datetime64("NaT"), np.datetime64("NaT")
        end[self.stop <= -EVER] = np.datetime64(0, "D")  # replaced at once: any past day will do
        return {"Start": start, "End": end}

    def factors(self, forecast: Forecast) -> Floats:
        """item × step: the part of each forecast that holds. An item and its forebears share one demand."""
        calendar, mean = forecast.calendar, forecast.mean
        beside = _share_between(np.maximum(self.first, self.shared_from), self.stop, calendar)
        factors = _share_between(self.first, self.stop, calendar) - beside / 2
        served = np.zeros_like(mean)  # by the row's forebears
        for row, sources, shares, replaces in self.succession.links:
            if replaces:
                served[row] = shares @ (served[sources] + mean[sources] * factors[sources])
                factors[row] = np.fmin(factors[row], np.maximum(1 - ratio(served[row], mean[row]), 0))
        return factors


def find_lifespans(demand: Demand, items: pd.DataFrame, succession: Succession, remarks: Remarks) -> Lifespans | None:
    """None where no item has a Start, an End or a successor."""
    start, end = (items[heading].to_numpy(dtype="M8[D]") for heading in ("Start", "End"))
    backwards = end < start
    remarks.tell(
        backwards,
        "End before Start",
        "These items have an End before their Start",
        "Both dates are ignored. Correct them in Items.",
        warning=True,
    )
    started, ended = ~np.isnat(start) & ~backwards, (end < NO_END) & ~backwards
    if not (started.any() or ended.any() or succession.links):
        return None
    first = np.where(started, start.astype(np.int64), -EVER)
    stop = np.where(ended, end.astype(np.int64) + 1, EVER)
    shared_from, replaced = np.full(len(demand), EVER), np.zeros(len(demand), dtype=bool)
    for row, sources, _, replaces in succession.links:
        if not replaces:
            continue
        old = np.array(sources)
        if not (demand.quantity[row].any() or demand.unfinished[row]):
            if not started[row] and ended[old].all():
                first[row] = stop[old].min()
            shared_from[old] = np.minimum(shared_from[old], first[row])
        stop[old] = np.where(ended[old], stop[old], np.minimum(stop[old], first[row]))
        replaced[old] = True
    lifespans = Lifespans(first, stop, shared_from, succession)
    _remark_on(lifespans, replaced, demand.calendar, remarks)
    return lifespans


def _share_between(first: Ints, stop: Ints, calendar: Calendar) -> Floats:
    edges = calendar.first_day(np.arange(calendar.length + 1)).astype(np.int64)
    return np.diff(edges.clip(first[:, None], np.maximum(first, stop)[:, None])) / calendar.days


def _remark_on(lifespans: Lifespans, replaced: Mask, calendar: Calendar, remarks: Remarks) -> None:
    now = calendar.first_day([calendar.length])[0].astype(np.int64)
    later, over = lifespans.first > now, lifespans.stop <= now
    remarks.tell(
        later,
        "Starts on " + lifespans.first[later].astype("M8[D]").astype(str).astype(object),
        "These items start later",
        "Their forecast is 0 until then.",
    )
    remarks.tell(over & replaced, "Replaced", "These items have been replaced", "Their forecast is 0.")
    remarks.tell(over & ~replaced, "Ended", "These items have ended", "Their forecast is 0.")
    ending = lifespans.ending & ~over
    remarks.tell(
        ending,
        "Ends on " + (lifespans.stop[ending] - 1).astype("M8[D]").astype(str).astype(object),
        "These items will end or be replaced",
        "Their forecast is 0 after that.",
    )
