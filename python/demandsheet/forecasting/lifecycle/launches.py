"""New items: rows for those that Items announces, and a first period that was not a whole one."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import code_key
from demandsheet.core.series_index import SeriesIndex
from demandsheet.forecasting.lifecycle.entries import LifeCycles
from demandsheet.ingest.sales.reader import Sales

LATE_START = 0.25  # the part of a period gone before the Start from which its sales understate the demand

PART_LAUNCH = Topic(
    "part_launch",
    "These items were on sale for only part of their first {period}: {rows}.",
    "The models see the history without it.",
    "Items",
    remark="First {period} left out",
)


def codes_in(text: str, known: Container[str]) -> list[str]:
    """The keys of the codes in a cell: one, or several with commas or semicolons between, unless that is a code too."""
    if code_key(text) in known:
        return [code_key(text)]
    return list(dict.fromkeys(code_key(code) for code in re.split("[,;]", text) if code.strip()))


def with_new_items(sales: Sales, items: pd.DataFrame) -> Sales:
    """A new item goes to the branch and channel that Items names. Where it names none, it goes to those that have
    the item it replaces or resembles. One that none takes still gets a row, so that it is seen to have no forecast.
    """
    announced = items[(items["Replaces"] != "") | (items["Similar to"] != "") | items["Start"].notna()]
    if announced.empty:
        return sales
    index, named = sales.demand.index, SeriesIndex.of(announced)
    spelled = {key: {code_key(code): code for code in (*named[key], *index[key])} for key in index.keys}
    places: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for item, *place in zip(*map(index.folded, index.keys), strict=True):
        places[item].add(tuple(place))

    waiting: list[tuple[str, tuple[str, ...]]] = []
    followers: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    sources = announced["Replaces"].mask(announced["Replaces"] == "", announced["Similar to"])
    for source, replaces, item, *place in zip(
        sources, announced["Replaces"], *map(named.folded, index.keys), strict=True
    ):
        if all(place):
            waiting.append((item, tuple(place)))
        elif replaces or any(place) or item not in places:
            for code in codes_in(source, spelled["Item"]):
                followers[code].append((item, place))

    def following(source: str, place: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
        for item, wanted in followers.get(source, ()):
            yield item, tuple(own or theirs for own, theirs in zip(wanted, place, strict=True))

    waiting += [row for source in followers for place in places.get(source, ()) for row in following(source, place)]
    new = set()
    while waiting:
        item, there = waiting.pop()
        if item and there not in places[item]:
            places[item].add(there)
            new.add((item, *there))
            waiting += following(item, there)
    new |= {row for row in zip(*map(named.folded, index.keys), strict=True) if row[0] and not places[row[0]]}
    if not new:
        return sales
    columns = zip(index.keys, zip(*sorted(new), strict=True), strict=True)
    demand = sales.demand.with_unsold(
        SeriesIndex.of({key: [spelled[key][code] for code in codes] for key, codes in columns})
    )
    catalogue = sales.catalogue.reset_index(drop=True).reindex(range(len(demand)))
    texts = catalogue.select_dtypes(["object", "str"]).columns
    return replace(sales, demand=demand, catalogue=catalogue.fillna(dict.fromkeys(texts, "")))


def without_part_launches(demand: Demand, cycles: LifeCycles, findings: Findings) -> Demand:
    """Leave out the period of the first sale where the Start lies well inside it, and there is more to go by.

    A successor keeps it, since its predecessor sold the rest.
    """
    start, calendar = cycles.start, demand.calendar
    if np.isnat(start).all():
        return demand
    first_sale = (demand.quantity > 0).argmax(axis=1)
    gone = (start - calendar.first_day(first_sale)) / np.timedelta64(1, "D") / calendar.days[first_sale]
    has_more = demand.quantity.any(axis=1) & ((first_sale < calendar.length - 1) | (cycles.similar_to != ""))
    partial = np.asarray((gone >= LATE_START) & (gone < 1) & has_more & (cycles.replaces == ""))
    findings.note(PART_LAUNCH, demand.index.take(partial), period=calendar.period)
    reading = demand.reading.copy()
    reading[partial, first_sale[partial]] = Reading.EXCLUDED
    return replace(demand, reading=reading)
