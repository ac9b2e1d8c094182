"""Which rows take over or borrow which others' history."""

from collections import defaultdict
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Mask, Texts, group_sums, kept_whole, known_mean, whole_units
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.keys import KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.forecasting.lifecycle.entries import LifeCycles
from demandsheet.forecasting.lifecycle.launches import codes_in
from demandsheet.forecasting.lifecycle.stops import off_sale

LOWEST_SEASON = 0.2  # of its mean: a similar item that sells less than this is no yardstick for the level

UNKNOWN_SOURCE = Topic(
    "unknown_predecessor",
    "Replaces or Similar to in Items names an item that has no sales there, for: {rows}.",
    "No history is taken from it. Check the code and the branch.",
    "Items",
    warning=True,
    remark="Replaces or Similar to names an unknown item",
)
CIRCULAR = Topic(
    "circular_succession",
    "Replaces and Similar to in Items lead from these items back to themselves: {rows}.",
    "Each is forecast from its own sales. Clear the cell of the oldest one.",
    "Items",
    warning=True,
    remark="Replaces or Similar to goes round in a circle",
)
SUCCESSORS = Topic(
    "successors",
    "These items replace others: {rows}.",
    "Each is forecast from its predecessors' sales and its own.",
    "Items",
    remark="Replaces {sources}",
)
SIMILAR = Topic(
    "similar_items",
    "These items are similar to others: {rows}.",
    "Each borrows the history before its first sale.",
    "Items",
    remark="Planned from {sources}",
)


class Link(NamedTuple):
    row: int
    sources: list[int]
    shares: Floats  # of each source's history
    replaces: bool  # else the row is only similar, and the sources go on selling


@dataclass(frozen=True)
class Succession:
    links: list[Link]  # a row's link comes after those of its sources

    def inherited(self, values: Texts, *, only_blanks: bool = False) -> Texts:
        """`values` with each linked row taking its first source's."""
        values = values.copy()
        for link in self.links:
            if not (only_blanks and values[link.row]):
                values[link.row] = values[link.sources[0]]
        return values

    def hand_over(self, demand: Demand) -> Demand:
        """A successor's history is its own plus its predecessors'. A similar item's fills the time before its own.

        The time after an item went off sale is not handed over: it says nothing of the demand for the next one.
        """
        if not self.links:
            return demand
        handed = replace(
            demand, **{name: getattr(demand, name).copy() for name in ("quantity", "reading", "launch", "unfinished")}
        )
        item = demand.index.numbers("Item")
        withdrawn = off_sale(demand, item)
        introduced = group_sums(demand.quantity, item, len(withdrawn)).cumsum(axis=1) > 0
        for link in self.links:
            whole = whole_units(handed.quantity[[link.row, *link.sources]]).all()
            if link.replaces:
                _add_predecessors(handed, link)
                between = withdrawn[item[link.sources]].all(axis=0) & ~introduced[item[link.row]]
                handed.reading[link.row, between] = Reading.EXCLUDED
            else:
                _borrow(handed, link, withdrawn[item[link.sources]])
            if whole:
                handed.quantity[link.row] = kept_whole(handed.quantity[link.row])
        return handed


def link_items(demand: Demand, cycles: LifeCycles, findings: Findings) -> Succession:
    """A link that cannot hold is reported and left out."""
    replaced, similar = cycles.replaces, cycles.similar_to
    if not len(linked := np.flatnonzero((replaced != "") | (similar != ""))):
        return Succession([])
    index, place = demand.index, demand.index.numbers(*KEYS[1:]).tolist()
    rows_of: dict[str, dict[int, int]] = defaultdict(dict)
    for row, item in enumerate(index.folded("Item").tolist()):
        rows_of[item][place[row]] = row
    has_sold = demand.quantity.sum(axis=1) > 0

    sources: dict[int, list[int]] = {}
    unknown = np.zeros(len(demand), dtype=bool)
    for row in linked.tolist():
        branch, found = place[row], []
        for code in codes_in(replaced[row] or similar[row], rows_of):
            branches = rows_of.get(code, {})
            unknown[row] |= not branches
            if branch in branches and (replaced[row] or branches[branch] != row):
                found.append(branches[branch])
            elif not replaced[row]:  # a new branch starts from the item's average branch, in its own channel
                others = [other for _, other in sorted(branches.items()) if other != row and has_sold[other]]
                alike = np.sum([index.folded(key)[others] == index.folded(key)[row] for key in KEYS[1:]], axis=0)
                found += compress(others, alike == alike.max(initial=0))
        if found:
            sources[row] = found
        unknown[row] |= not (found or has_sold[row])
    findings.note(UNKNOWN_SOURCE, index.take(unknown))

    successors = defaultdict(list)
    order = _sources_first(sources, index, findings)
    for row in order:
        for source in sources[row] if replaced[row] else ():
            successors[source].append(row)
    shares = {source: _divide(demand, rows) for source, rows in successors.items()}
    links = [
        Link(row, sources[row], np.array([shares[source][row] for source in sources[row]]), True)
        if replaced[row]
        else Link(row, sources[row], np.full(len(sources[row]), 1 / len(sources[row])), False)
        for row in order
    ]
    _note(links, index, findings)
    return Succession(links)


def _sources_first(sources: dict[int, list[int]], index: SeriesIndex, findings: Findings) -> list[int]:
    """The linked rows in an order to work in, less those that lead back to themselves."""
    circular = np.zeros(len(index), dtype=bool)
    while True:
        graph = {row: before for row, before in sources.items() if not circular[row]}
        try:
            order = [row for row in TopologicalSorter(graph).static_order() if row in graph]
            break
        except CycleError as fault:
            circular[fault.args[1]] = True
    findings.note(CIRCULAR, index.take(circular))
    return order


def _divide(demand: Demand, successors: list[int]) -> dict[int, float]:
    """Successors share a history as they have sold since all of them were on sale, and until then equally."""
    sold = demand.quantity[successors]
    since = sold[:, (sold > 0).argmax(axis=1).max() :].sum(axis=1)
    weights = since if (since > 0).all() else np.ones(len(successors))
    return dict(zip(successors, weights / weights.sum(), strict=True))


def _add_predecessors(demand: Demand, link: Link) -> None:
    rows = [link.row, *link.sources]
    quantity, reading = demand.quantity[rows], demand.reading[rows]
    # A gap counts only while that item was the one on sale: an old item is "out of stock" for ever after.
    sold = quantity > 0
    on_sale = np.maximum.accumulate(sold[:, ::-1], axis=1)[:, ::-1] & (
        np.arange(demand.calendar.length) >= demand.launch[rows, None]
    )
    on_sale[0] = np.maximum.accumulate(sold[0])
    on_sale[1:] |= ~on_sale[0] & ~on_sale[1:].any(axis=0) & np.maximum.accumulate(sold[1:], axis=1)
    total = np.append(1, link.shares) @ quantity
    gaps = np.where(on_sale & (reading > Reading.ABSENT), reading, 0).max(axis=0)
    recorded = (reading == Reading.RECORDED).any(axis=0)
    demand.reading[link.row] = np.where(gaps > 0, gaps, np.where(recorded, Reading.RECORDED, Reading.ABSENT))
    demand.quantity[link.row] = total
    demand.launch[link.row] = demand.launch[rows].min(where=sold.any(axis=1), initial=demand.calendar.length)
    demand.unfinished[link.row] += link.shares @ demand.unfinished[link.sources]


def _borrow(demand: Demand, link: Link, withdrawn: Mask) -> None:
    pattern = known_mean(np.where(withdrawn, np.nan, demand.take(np.array(link.sources)).history()).T)
    own = demand.take(np.array([link.row])).history()[0]
    first_sale = int(np.append(demand.quantity[link.row] > 0, True).argmax())
    since = first_sale + np.flatnonzero(np.isfinite(own[first_sale:]))
    # The period of the launch is seldom a whole one, so it is used only when it is all there is, and then by half.
    later = since[since > first_sale]
    measured, trust = (later, 1.0) if len(later) else (since, 0.5)
    usual = float(np.nan_to_num(known_mean(pattern)))
    yardstick = max(np.nan_to_num(pattern[measured], nan=usual).sum(), LOWEST_SEASON * usual * len(measured))
    scale = ((own[measured].sum() + 1) / (yardstick + 1)) ** trust
    demand.quantity[link.row, :first_sale] = np.nan_to_num(pattern[:first_sale]) * scale
    demand.reading[link.row, :first_sale] = np.where(np.isnan(pattern[:first_sale]), Reading.EXCLUDED, Reading.RECORDED)
    demand.launch[link.row] = min(first_sale, demand.launch[link.sources].min())


def _note(links: list[Link], index: SeriesIndex, findings: Findings) -> None:
    for replaces, topic in (True, SUCCESSORS), (False, SIMILAR):
        chosen = sorted((link for link in links if link.replaces == replaces), key=lambda link: link.row)
        sources = np.array([some(dict.fromkeys(index["Item"][link.sources])) for link in chosen], dtype=object)
        findings.note(topic, index.take(np.array([link.row for link in chosen], dtype=np.int64)), sources=sources)
