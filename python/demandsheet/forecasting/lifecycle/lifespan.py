"""The days on which each item is on sale, and a forecast kept within them."""

from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask, ratio
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.forecasting.lifecycle.entries import LifeCycles
from demandsheet.forecasting.lifecycle.succession import Succession

NO_END = np.datetime64("2099-01-01")  # item masters say 2099 or 9999 for no end at all
EVER = 10**7  # days; further from 1970 than any date

BACKWARDS = Topic(
    "end_before_start",
    "These items have an End before their Start: {rows}.",
    "Both dates are ignored. Correct them in Items.",
    "Items",
    warning=True,
    remark="End before Start",
)
LATER = Topic(
    "starts_later",
    "These items start later: {rows}.",
    "Their forecast is 0 until then.",
    "Items",
    remark="Starts on {day}",
)
REPLACED = Topic(
    "replaced", "These items have been replaced: {rows}.", "Their forecast is 0.", "Items", remark="Replaced"
)
ENDED = Topic("ended", "These items have ended: {rows}.", "Their forecast is 0.", "Items", remark="Ended")
ENDING = Topic(
    "ending",
    "These items will end or be replaced: {rows}.",
    "Their forecast is 0 after that.",
    "Items",
    remark="Ends on {day}",
)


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

    def after_end(self, calendar: Calendar) -> Mask:
        """row × period: those that lie wholly or partly after a given last day."""
        return (calendar.edges[1:].astype(np.int64) > self.stop[:, None]) & (self.stop > -EVER)[:, None]

    def factors(self, mean: Floats, calendar: Calendar) -> Floats:
        """row × step: the part of each forecast that holds. An item and its predecessors share one demand."""
        beside = calendar.shares(np.maximum(self.first, self.shared_from), self.stop)
        factors = calendar.shares(self.first, self.stop) - beside / 2
        served = np.zeros_like(mean)  # by the row's predecessors
        for row, sources, shares, replaces in self.succession.links:
            if replaces:
                served[row] = shares @ (served[sources] + mean[sources] * factors[sources])
                factors[row] = np.fmin(factors[row], np.maximum(1 - ratio(served[row], mean[row]), 0))
        return factors


def find_lifespans(demand: Demand, cycles: LifeCycles, succession: Succession, findings: Findings) -> Lifespans | None:
    """None where no item has a Start, an End or a successor."""
    start, end = cycles.start, cycles.end
    backwards = end < start
    findings.note(BACKWARDS, demand.index.take(backwards))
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
    _note(lifespans, replaced, demand, findings)
    return lifespans


def _note(lifespans: Lifespans, replaced: Mask, demand: Demand, findings: Findings) -> None:
    today, dates = demand.calendar.last_day.astype(np.int64) + 1, lifespans.dates()
    later, over = lifespans.first > today, lifespans.stop <= today
    ending = lifespans.ending & ~over
    findings.note(LATER, demand.index.take(later), day=dates["Start"][later])
    findings.note(REPLACED, demand.index.take(over & replaced))
    findings.note(ENDED, demand.index.take(over & ~replaced))
    findings.note(ENDING, demand.index.take(ending), day=dates["End"][ending])
