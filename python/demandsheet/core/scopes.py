"""Entries matched to rows, as `SeriesIndex.match` gives them: whom each concerns, which stands, and sharing out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Mask, differs, group_sums, pick

UNMATCHED = -1


@dataclass(frozen=True)
class Shared:
    values: Floats  # row × step
    entry: Ints  # row × step: the entry that decided the cell, or −1
    unmet: Mask  # per entry: narrower entries left no way to reach its total


@dataclass(frozen=True)
class Scopes:
    """A scope is a set of columns that entries fill in. Scopes are numbered from the narrowest, 0, which is one row."""

    scope: Ints  # per entry; UNMATCHED where it speaks of no row
    group: Ints  # per entry: the first of its rows
    members: dict[int, Ints]  # per scope, from narrow to wide: each row's group

    @property
    def matched(self) -> Mask:
        return self.scope != UNMATCHED

    @property
    def sizes(self) -> Ints:
        """How many rows each entry speaks of."""
        sizes = np.zeros(len(self.scope), np.int64)
        for scope, groups in self.members.items():
            sizes[self.scope == scope] = np.bincount(groups)[self.group[self.scope == scope]]
        return sizes

    def take(self, entries: Ints) -> "Scopes":
        return Scopes(self.scope[entries], self.group[entries], self.members)

    def pairs(self) -> pd.DataFrame:
        """A line for each entry and each of its rows, with the columns entry, scope and row."""
        entries = pd.DataFrame({"entry": np.arange(len(self.scope)), "scope": self.scope, "group": self.group})
        lines = (
            entries[self.scope == scope].merge(pd.DataFrame({"group": groups, "row": np.arange(len(groups))}))
            for scope, groups in self.members.items()
        )
        return pd.concat(lines, ignore_index=True).drop(columns="group")

    def narrowest(self, among: Mask) -> Ints:
        """For each row, the entry that stands of those chosen: the narrowest, and then the first. −1 with none."""
        standing = np.full(len(self.members[0]), -1)
        for scope, groups in self.members.items():
            entries = np.flatnonzero(among & (self.scope == scope))[::-1]
            by_group = np.full(len(groups), -1)
            by_group[self.group[entries]] = entries
            standing = np.where(standing < 0, by_group[groups], standing)
        return standing

    def share_out(self, base: Floats, steps: Ints, totals: Floats, changes: Floats | None = None) -> Shared:
        """`base` with each entry laid over it: a total shared in proportion or, where that is NaN, a relative change.

        An entry whose step is −1 takes no part. Of several for one scope and step, the last stands.
        """
        values, decided = base.copy(), np.full(base.shape, -1)
        unmet = np.zeros(len(steps), dtype=bool)
        changes = np.full(len(steps), np.nan) if changes is None else changes
        for place, members in self.members.items():
            entries = np.flatnonzero((self.scope == place) & (steps >= 0))
            groups, slots = np.unique(self.group[entries], return_inverse=True)
            entry = np.full((len(groups), base.shape[1]), -1)
            np.maximum.at(entry, (slots, steps[entries]), entries)
            total = pick(totals, entry.ravel()).reshape(entry.shape)
            change = pick(changes, entry.ravel()).reshape(entry.shape)

            rows = np.flatnonzero(np.isin(members, groups))
            slot = np.searchsorted(groups, members[rows])
            free = decided[rows] < 0
            rest = total - group_sums(np.where(free, 0, values[rows]), slot, len(groups))
            shares = _shares(base[rows], free, slot, len(groups))
            wanted = np.where(
                np.isnan(total)[slot], base[rows] * (1 + change[slot]), np.maximum(rest, 0)[slot] * shares
            )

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
