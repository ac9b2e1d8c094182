"""Sharing out amounts that are given for an item, a category or a branch. Overrides and budgets both need it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.data.demand import Demand, Floats, Ints, Mask, Texts
from demandsheet.data.groups import code_keys, group_sums
from demandsheet.planning.cycle.snapshot import Snapshot, differs, pick, positions

# From the narrowest to the widest: a wider entry is shared out around what narrower ones have fixed.
SCOPES = (("Item", "Branch"), ("Item",), ("Category", "Branch"), ("Category",), ("Branch",), ())
UNMATCHED = -1


@dataclass(frozen=True)
class Scopes:
    """Which rows of a plan each entry of a table speaks of."""

    scope: Ints  # per entry: its place in SCOPES, or UNMATCHED
    group: Ints  # per entry: the first plan row in its scope
    members: dict[int, Ints]  # per scope in use: each plan row's group

    @classmethod
    def match(cls, entries: pd.DataFrame, snapshot: Snapshot | Demand) -> "Scopes":
        """A blank Branch means every branch, unless the item is planned without one."""
        named = {column: code_keys(entries[column]) for column in ("Item", "Category", "Branch")}
        planned = {"Item": snapshot.items, "Category": snapshot.categories, "Branch": snapshot.branches}
        planned = {column: code_keys(codes) for column, codes in planned.items()}
        item, branch = named["Item"] != "", named["Branch"] != ""
        category = ~item & (named["Category"] != "")
        neither = ~item & ~category
        fitting = (item, item & ~branch, category & branch, category & ~branch, neither & branch, neither & ~branch)

        scope, group, members = np.full(len(entries), UNMATCHED), np.full(len(entries), UNMATCHED), {}
        for place, (columns, fits) in enumerate(zip(SCOPES, fitting, strict=True)):
            open_entries = np.flatnonzero(fits & (scope == UNMATCHED))
            if len(open_entries):
                keys = _joined(planned, columns)
                group[open_entries] = positions(_joined(named, columns)[open_entries], keys)
                scope[open_entries[group[open_entries] >= 0]] = place
                members[place] = positions(keys, keys)
        return cls(scope, group, members)


def _joined(codes: dict[str, Texts], columns: tuple[str, ...]) -> Texts:
    keys = np.full(len(codes["Item"]), "", dtype=object)
    for column in columns:
        keys = keys + "\x1f" + codes[column]
    return keys


@dataclass(frozen=True)
class Shared:
    values: Floats  # item × step
    entry: Ints  # item × step: the entry that decided the cell, or −1
    unmet: Mask  # per entry: narrower entries left no way to reach its total


def share_out(base: Floats, scopes: Scopes, steps: Ints, totals: Floats, changes: Floats | None = None) -> Shared:
    """`base` with each entry laid over it: a total shared in proportion or, where that is NaN, a relative change.

    An entry whose step is −1 takes no part. Of several for one scope and step, the last stands.
    """
    values, decided = base.copy(), np.full(base.shape, -1)
    unmet = np.zeros(len(steps), dtype=bool)
    changes = np.full(len(steps), np.nan) if changes is None else changes
    for place, members in scopes.members.items():
        entries = np.flatnonzero((scopes.scope == place) & (steps >= 0))
        groups, slots = np.unique(scopes.group[entries], return_inverse=True)
        entry = np.full((len(groups), base.shape[1]), -1)
        np.maximum.at(entry, (slots, steps[entries]), entries)
        total = pick(totals, entry.ravel()).reshape(entry.shape)
        change = pick(changes, entry.ravel()).reshape(entry.shape)

        rows = np.flatnonzero(np.isin(members, groups))
        slot = np.searchsorted(groups, members[rows])
        free = decided[rows] < 0
        rest = total - group_sums(np.where(free, 0, values[rows]), slot, len(groups))
        shares = _shares(base[rows], free, slot, len(groups))
        wanted = np.where(np.isnan(total)[slot], base[rows] * (1 + change[slot]), np.maximum(rest, 0)[slot] * shares)

        settled = free & (entry[slot] >= 0)
        values[rows] = np.where(settled, wanted, values[rows])
        decided[rows] = np.where(settled, entry[slot], decided[rows])
        unmet[entry[np.isfinite(total) & differs(group_sums(values[rows], slot, len(groups)), total)]] = True
    return Shared(values, decided, unmet)


def _shares(base: Floats, free: Mask, slot: Ints, count: int) -> Floats:
    """Each free cell's share of its group: by that period, else by the whole horizon, else equal."""
    shares = np.full(base.shape, np.nan)
    for weights in (base, base.sum(axis=1, keepdims=True), 1.0):
        weights = np.where(free, weights, 0.0)
        sums = group_sums(weights, slot, count)[slot]
        np.divide(weights, sums, out=shares, where=np.isnan(shares) & (sums > 0))
    return np.nan_to_num(shares)
