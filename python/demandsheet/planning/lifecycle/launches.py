"""New items: rows for those that Items announces, and a first period that was not a whole one."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from demandsheet.data.demand import BY_ROW, Demand, Reading, code_key
from demandsheet.data.sales import Sales
from demandsheet.planning.remarks import Remarks

LATE_START = 0.25  # the part of a period gone before the Start from which its sales understate the demand


def codes_in(text: str, known: Container[str]) -> list[str]:
    """The keys of the codes in a cell: one, or several with commas or semicolons between, unless that is a code too."""
    if code_key(text) in known:
        return [code_key(text)]
    return list(dict.fromkeys(code_key(code) for code in re.split("[,;]", text) if code.strip()))


def with_new_items(sales: Sales, items: pd.DataFrame) -> Sales:
    """A new item without a Branch goes to every branch that has the item it replaces or resembles.

    One that no branch takes gets a row without a branch, so that it is seen to have no forecast.
    """
    announced = items[(items["Replaces"] != "") | (items["Similar to"] != "") | items["Start"].notna()]
    if announced.empty:
        return sales
    demand = sales.demand
    has_branches = demand.has_branches
    spelled = {code_key(code): code for code in (*announced["Item"], *demand.items)}
    spelled_branch = {code_key(code): code for code in (*announced["Branch"], "", *demand.branches)}
    stocked: dict[str, set[str]] = defaultdict(set)
    for item, branch in zip(demand.items, demand.branches, strict=True):
        stocked[code_key(item)].add(code_key(branch))

    waiting: list[tuple[str, str]] = []
    followers: dict[str, list[str]] = defaultdict(list)
    for item, branch, replaces, similar in announced[["Item", "Branch", "Replaces", "Similar to"]].to_numpy():
        if branch or not has_branches:
            waiting.append((code_key(item), code_key(branch) if has_branches else ""))
        elif replaces or code_key(item) not in stocked:
            for source in codes_in(replaces or similar, spelled):
                followers[source].append(code_key(item))
    waiting += [(item, branch) for source in followers for item in followers[source] for branch in stocked[source]]
    new = []
    while waiting:
        item, branch = waiting.pop()
        if item and branch not in stocked[item]:
            stocked[item].add(branch)
            new.append((spelled[item], spelled_branch[branch]))
            waiting += [(follower, branch) for follower in followers[item]]
    new += {(spelled[item], "") for item in map(code_key, announced["Item"]) if item and not stocked[item]}
    return _extended(sales, np.array(sorted(new), dtype=object)) if new else sales


def without_part_launches(demand: Demand, items: pd.DataFrame, remarks: Remarks) -> Demand:
    """Leave out the period of the first sale where the Start lies well inside it, and there is more to go by.

    A successor keeps it, since its forebear sold the rest.
    """
    start, calendar = items["Start"].to_numpy(dtype="M8[D]"), demand.calendar
    if np.isnat(start).all():
        return demand
    first_sale = (demand.quantity > 0).argmax(axis=1)
    gone = (start - calendar.first_day(first_sale)) / np.timedelta64(1, "D") / calendar.days[first_sale]
    has_more = demand.quantity.any(axis=1) & ((first_sale < calendar.length - 1) | (items["Similar to"] != ""))
    partial = np.asarray((gone >= LATE_START) & (gone < 1) & has_more & (items["Replaces"] == ""))
    remarks.tell(
        partial,
        f"First {calendar.period} left out",
        f"These items were on sale for only part of their first {calendar.period}",
        "The models see the history without it.",
    )
    reading = demand.reading.copy()
    reading[partial, first_sale[partial]] = Reading.EXCLUDED
    return replace(demand, reading=reading)


def _extended(sales: Sales, codes: np.ndarray) -> Sales:
    demand, count = sales.demand, len(codes)
    shape = (count, demand.calendar.length)
    unsold = replace(
        demand,
        items=codes[:, 0],
        branches=codes[:, 1],
        categories=np.full(count, "", dtype=object),
        quantity=np.zeros(shape),
        reading=np.full(shape, Reading.ABSENT, dtype=np.uint8),
        launch=np.full(count, demand.calendar.length),
        unfinished=np.zeros(count),
    )
    columns: dict[str, Any] = {name: np.concatenate([getattr(demand, name), getattr(unsold, name)]) for name in BY_ROW}
    joined = replace(demand, **columns)
    catalogue = sales.catalogue.reset_index(drop=True).reindex(range(len(joined)))
    texts = catalogue.select_dtypes(["object", "str"]).columns
    return replace(sales, demand=joined, catalogue=catalogue.fillna(dict.fromkeys(texts, "")))
