"""The Items table, laid row for row beside the sales."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, group_sums, kept_whole, pick, positions, whole_units
from demandsheet.core.demand import Demand
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import SHOWN, Findings, Topic, some
from demandsheet.core.keys import KEYS, STOCK_KEYS, USUAL_GROUPS, code_key
from demandsheet.core.scopes import Scopes
from demandsheet.core.series_index import SeriesIndex
from demandsheet.ingest.sales.reader import Sales
from demandsheet.ingest.schemas import ITEMS, blank_column
from demandsheet.ingest.tables import Table

ON_HAND = "On hand"
_NO_CODE = "\1"

LISTED_AGAIN = Topic(
    "item_listed_again",
    "An item is listed again with another value in {cells:some}.",
    "Its first value is used. Keep one row for each item and branch.",
    "Items",
    warning=True,
)
STOCK_ADDED = Topic(
    "stock_added_up", "Items has branches, and the sales have none.", "On hand was added up per item.", "Items"
)
STOCK_SHARED = Topic(
    "stock_without_branch",
    "On hand is given without a branch for {items:some}, which several branches sell.",
    "It is their total, and was shared out by the last year's sales. Give a row for each branch to say where it lies.",
    "Items",
    warning=True,
)
UNMATCHED = Topic(
    "items_unmatched",
    "These rows of Items match nothing in the sales: {named}.",
    "They are not used.{hint}",
    "Items",
    warning=True,
)


def align_items(table: Table | None, sales: Sales, findings: Findings) -> pd.DataFrame:
    """A row for each row of the sales, with every key, every group and every column of Items.

    Each cell comes from the narrowest row of Items that fills it, else from the sales. On hand is that of the row's
    item and branch, so it is the same for each of their channels and must not be added up over them.
    """
    index = sales.demand.index
    for group in index.groups:
        known = group in (*USUAL_GROUPS, *sales.catalogue, *(table.columns if table else ()))
        if not (known or index.has(group)):
            problem = f"Neither Sales nor Items has a column {group!r}. Add it to one, or take it out of --groups."
            raise InputError(problem, Place())
    columns = {column.heading: blank_column(column, len(index)) for column in ITEMS.columns}
    columns |= {name: index[name] for name in (*KEYS, *index.groups)}
    details = [heading for heading in columns if heading not in KEYS]
    for heading in sales.catalogue.columns.intersection(details):
        carried = sales.catalogue[heading].to_numpy(columns[heading].dtype)
        columns[heading] = np.where(_given(carried) & ~pd.isna(carried), carried, columns[heading])
    if table is not None and len(table.frame):
        if "Counted on" in sales.catalogue:  # the date of a count in the sales is not that of one on Items
            counts = _laid_over({ON_HAND: np.full(len(index), np.nan)}, table, sales.demand, Findings())[ON_HAND]
            columns["Counted on"] = np.where(np.isnan(counts), columns["Counted on"], np.datetime64("NaT"))
        listed = {name: columns[name] for name in details if name in table.frame}
        columns |= _laid_over(listed, table, sales.demand, findings)
    return pd.DataFrame(columns)


def _given(values: NDArray[Any]) -> Mask:
    return values != "" if values.dtype == object else ~pd.isna(values)


def _matched(index: SeriesIndex, entries: SeriesIndex) -> Scopes:
    """By the keys that the sales have. An entry without a branch holds for all, even if some sales have none."""
    rows = SeriesIndex.of({key: np.where(index[key] == "", _NO_CODE, index[key]) for key in index.keys})
    return rows.match(entries.frame(index.keys))


def _laid_over(
    columns: dict[str, NDArray[Any]], table: Table, sold: Demand, findings: Findings
) -> dict[str, NDArray[Any]]:
    index, entries = sold.index, SeriesIndex.of(table.frame)
    same, named, scopes = entries.find(entries), entries["Item"] != "", _matched(index, entries)
    used = named & scopes.matched
    # Sales without branches take an item's details from any of its branches, after its row without one.
    order = np.argsort(sum(entries[key] != "" for key in KEYS), kind="stable")
    disagreeing: list[str] = []
    for heading, so_far in columns.items():
        values = table.frame[heading].to_numpy(so_far.dtype)
        if not len(rows := np.flatnonzero(_given(values))):
            continue
        first = rows[positions(same[rows], same[rows])]
        disagreeing += [table.place(row, heading).cell for row in rows[values[rows] != values[first]]]
        counted = named & np.isin(np.arange(len(values)), first)
        if heading == ON_HAND:
            stock, found = _on_hand(sold, entries.take(counted), values[counted], findings)
            used[counted] |= found
            columns[heading] = np.where(np.isnan(stock), so_far, stock)
        else:
            source = pick(order, scopes.take(order).narrowest(counted[order]), -1)
            columns[heading] = np.where(source >= 0, values[source], so_far)
    if disagreeing:
        findings.note(LISTED_AGAIN, cell=disagreeing[0], cells=disagreeing)
    if not index.has("Branch") and entries.take(used).has("Branch"):
        findings.note(STOCK_ADDED)
    _note_unmatched(table, np.flatnonzero(~used), entries, index, findings)
    return columns


def _on_hand(sold: Demand, entries: SeriesIndex, units: Floats, findings: Findings) -> tuple[Floats, Mask]:
    """For each row the stock of its position, and for each entry whether it has one."""
    stocks, position = sold.index.grouped(*STOCK_KEYS)
    listed, place, units = _added_up(entries, units, STOCK_KEYS, repeats=True)
    listed, merged, units = _added_up(listed, units, stocks.keys, repeats=False)
    scopes = _matched(stocks, listed)
    source = scopes.narrowest(scopes.matched)
    stock, shared = pick(units, source), np.flatnonzero(pick(scopes.sizes > 1, source, False))
    if len(shared):
        findings.note(STOCK_SHARED, items=pd.unique(stocks["Item"][shared]))
        last_year = sold.quantity[:, -sold.calendar.scale.year :]
        weights = group_sums(np.nansum(last_year, axis=1, keepdims=True).clip(min=0), position, len(stocks))
        parts = scopes.share_out(weights, np.zeros(len(units), np.int64), np.abs(units)).values[:, 0]
        shared = shared[np.argsort(source[shared], kind="stable")]
        whole = shared[whole_units(group_sums(parts[shared], source[shared], len(units))[:, None])[source[shared]]]
        parts[whole] = kept_whole(parts[whole])
        stock[shared] = np.sign(stock[shared]) * parts[shared]
    return stock[position], scopes.matched[merged][place]


def _added_up(
    entries: SeriesIndex, units: Floats, keys: tuple[str, ...], repeats: bool
) -> tuple[SeriesIndex, Ints, Floats]:
    """The stock per `keys`: that of an entry with no further key, or else the sum of those with one.

    With `repeats`, entries that all say the same give one stock again and again, as a report by channel does.
    """
    wholes, group = entries.grouped(*keys)
    parts = pd.Series(units).groupby(group)
    stock = parts.sum().mask(repeats & (parts.nunique() == 1), parts.first()).to_numpy()
    own = entries.find(wholes)
    return wholes, group, np.where(own >= 0, units[own], stock)


def _note_unmatched(table: Table, rows: Ints, entries: SeriesIndex, index: SeriesIndex, findings: Findings) -> None:
    if not len(rows):
        return
    shown = entries.take(rows[:SHOWN])
    labels = shown.with_columns({"Item": np.where(shown["Item"] == "", "no item", shown["Item"])}).labels()
    named = (f"{label} ({table.place(row).cell})" for label, row in zip(labels, rows, strict=False))
    sold = {code_key(item).lstrip("0"): item for item in index["Item"]}
    alike = ((sold.get(code.lstrip("0"), code), code) for code in shown.folded("Item"))
    hints = (
        f" The sales have {item}: leading zeros tell codes apart." for item, code in alike if code_key(item) != code
    )
    findings.note(UNMATCHED, cell=table.place(rows[0]).cell, named=some(named, len(rows)), hint=next(hints, ""))
