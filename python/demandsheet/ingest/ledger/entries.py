"""The rows of the Sales sheet and of an export side by side, as numbers that can be compared."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, Texts
from demandsheet.core.keys import STOCK_KEYS, code_key
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import LATE, LINE_COUNT, LINE_NUMBER, ORDER_NUMBER, SUMMED_TO, plain
from demandsheet.ingest.ledger.sales_sheet import DAY, UNITS, item_headings, key_headings
from demandsheet.io.grid import cell_text

UNDATED = -(10**7)
UNNUMBERED, SOLD = "no order number", "sold"  # under Late line: among order lines, and before a date among totals


@dataclass(frozen=True)
class Entries:
    """The sheet's rows, and then the export's."""

    new: Mask  # of the export
    keys: Ints  # the planned row
    items: Ints
    sites: Ints  # the branch, by which exports are often split
    item_names: Texts  # by number, as are the sites'
    site_names: Texts
    channels: Ints  # the rest of the key
    channel_names: Texts
    days: Ints  # a row inside a sum over several days has that sum's first day
    spans: Ints  # the days that a row stands for
    units: Floats  # NaN where there is no number
    lines: Ints  # the order lines that a row stands for
    references: Ints  # what tells the rows of one key and day apart, as an order number does; 0 for nothing
    ordered: Mask  # the reference is more than a date
    late: Mask  # marked as a late line
    cells: Ints  # a number for each key and day

    @property
    def old(self) -> Mask:
        return ~self.new

    @property
    def counted(self) -> Mask:
        return ~np.isnan(self.units) & (self.days != UNDATED)

    @property
    def in_export(self) -> Mask:
        """Rows whose key the export has."""
        return total(self.keys, self.new & self.counted) > 0

    def per_cell(self, rows: Mask, amounts: NDArray[Any] | None = None) -> Floats:
        return total(self.cells, rows, amounts)


def total(groups: Ints, rows: Mask, amounts: NDArray[Any] | None = None) -> Floats:
    """For every row, the count of `rows` in its group, or the sum of their `amounts`."""
    weights = None if amounts is None else amounts[rows]
    return np.bincount(groups[rows], weights, groups.max(initial=0) + 1).astype(float)[groups]


def numbered(*columns: NDArray[Any]) -> Ints:
    """From 0 in order of appearance, the same for rows that agree in every column."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        found, distinct = pd.factorize(column, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(distinct) + found)[0]
    return numbers


def pair(partners: Ints, old: Mask, new: Mask, *alike: NDArray[Any]) -> Mask:
    """Give rows without a partner one from the other side that is alike, in order. Returns the rows just paired."""
    free, paired = partners < 0, np.zeros(len(partners), bool)
    old, new = old & free, new & free
    if not (old.any() and new.any()):
        return paired
    rows = np.flatnonzero(old | new)
    kinds, side = numbered(*(column[rows] for column in alike)), new[rows]
    turns = pd.Series(kinds).groupby(2 * kinds + side).cumcount().to_numpy()
    names = kinds * (turns.max() + 1) + turns
    found = pd.Index(names[~side]).get_indexer(names[side])
    ours, theirs = rows[~side][found[found >= 0]], rows[side][found >= 0]
    partners[ours], partners[theirs] = theirs, ours
    paired[ours] = paired[theirs] = True
    return paired


def order_columns(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """The export's order number, and its line number unless the sheet has orders without."""
    orders = [heading for heading in new if heading in ORDER_NUMBER and plain(heading) != plain(LINE_COUNT)]
    shared = [heading for heading in orders if heading in old]
    lines = [heading for heading in new if heading in LINE_NUMBER and (heading in old or not shared)]
    return [*(shared or orders)[:1], *lines[:1]] if orders else []


def references(ledger: pd.DataFrame, columns: list[str]) -> Texts:
    """Each row's cells in these columns, as "Order 4711, Line 2". A late line carries its own."""
    texts = np.full(len(ledger), "", object)
    if columns and all(heading in ledger for heading in columns):
        for heading in columns:
            found, cells = pd.factorize(ledger[heading])
            comma = "" if heading == columns[0] else ", "
            said = np.array([*(f"{comma}{heading} {cell_text(cell)}" for cell in cells), ""], object)[found]
            texts = np.where(texts != "", texts + said, "") if comma else said
    if LATE in ledger:
        marks = ledger[LATE].to_numpy(object)
        texts = np.where(pd.isna(marks), texts, np.where(marks == UNNUMBERED, "", marks))
    return texts


def side_by_side(old: pd.DataFrame, new: pd.DataFrame, told_by: list[str], settings: Settings) -> Entries:
    """`told_by` are the columns of the references."""

    def column(heading: str) -> pd.Series:
        parts = [ledger.get(heading, pd.Series(np.nan, ledger.index)) for ledger in (old, new)]
        return pd.concat(parts, ignore_index=True)

    def codes(headings: list[str]) -> tuple[Ints, Texts]:
        numbers, parts = np.zeros(len(old) + len(new), np.int64), []
        for heading in (heading for heading in headings if heading in old):
            found, cells = pd.factorize(column(heading))
            spellings = np.array([*map(cell_text, cells), ""], object)
            numbers = numbered(numbers, pd.factorize(np.array(list(map(code_key, spellings)), object))[0][found])
            parts.append((spellings, found))
        first = np.unique(numbers, return_index=True)[1]
        names = [" | ".join(spellings[found[at]] for spellings, found in parts) for at in first]
        return numbers, np.array(names, object)

    items, item_names = codes(item_headings(settings))
    stocked = key_headings(settings, STOCK_KEYS)
    sites, site_names = codes([name for name in stocked if name not in item_headings(settings)])
    channels, channel_names = codes([name for name in key_headings(settings) if name not in stocked])
    dates = column(DAY).to_numpy("M8[D]")
    days = np.where(np.isnat(dates), UNDATED, dates.astype(np.int64))
    spans = np.ones(len(days), np.int64)
    if SUMMED_TO in old:
        days, spans = _into_sums(days, pd.to_datetime(column(SUMMED_TO), errors="coerce").to_numpy("M8[D]"))
    keys, said = (
        numbered(items, sites, channels),
        np.concatenate([[""], references(old, told_by), references(new, told_by)]),
    )
    found, distinct = pd.factorize(said)
    return Entries(
        new=np.arange(len(days)) >= len(old),
        keys=keys,
        items=items,
        sites=sites,
        item_names=item_names,
        site_names=site_names,
        channels=channels,
        channel_names=channel_names,
        days=days,
        spans=spans,
        units=pd.to_numeric(column(UNITS), errors="coerce").to_numpy(float),
        lines=pd.to_numeric(column(LINE_COUNT), errors="coerce").fillna(1).clip(lower=1).to_numpy(np.int64),
        references=found[1:],
        ordered=np.array([bool(text) and not str(text).startswith(SOLD) for text in distinct])[found[1:]],
        late=column(LATE).notna().to_numpy(),
        cells=numbered(keys, days),
    )


def _into_sums(days: Ints, ends: NDArray[np.datetime64]) -> tuple[Ints, Ints]:
    summed = ~np.isnat(ends) & (days != UNDATED)
    if not summed.any():
        return days, np.ones(len(days), np.int64)
    sums = pd.Series(ends[summed].astype(np.int64)).groupby(days[summed]).max()
    firsts, lasts = sums.index.to_numpy(), sums.to_numpy()
    at = np.searchsorted(firsts, days, "right") - 1
    inside = (at >= 0) & (days <= lasts[at])
    return np.where(inside, firsts[at], days), np.where(inside, lasts[at] - firsts[at] + 1, 1)


@dataclass(frozen=True)
class Overlap:
    """What an export does to the sheet, row for row with the entries."""

    stays: Mask  # the sheet's rows that are kept, and the export's that are taken
    late: Mask  # the export's rows to mark as late lines
    partners: Ints  # the same line on the other side, or -1
    covered: Mask  # rows in the time that the export holds in full
    unlike: Mask  # the sheet's rows that give way to lines which are not recognisably theirs

    def gone(self, entries: Entries) -> Mask:
        """The sheet's sales that are removed or replaced."""
        return entries.counted & entries.old & ~self.stays

    def taken(self, entries: Entries) -> Mask:
        """The export's sales that go onto the sheet."""
        return entries.counted & entries.new & self.stays
