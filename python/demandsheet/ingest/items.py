"""The Items table, laid row for row beside the sales."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Ints, Mask, Texts
from demandsheet.core.demand import Demand, row_key
from demandsheet.core.findings import SHOWN, Findings, some
from demandsheet.core.keys import code_key, label
from demandsheet.ingest.schemas import ITEMS, blank_column

if TYPE_CHECKING:
    from demandsheet.ingest.sales.reader import Sales
    from demandsheet.ingest.tables import Table

Columns = dict[str, NDArray[Any]]


def _given(values: NDArray[Any]) -> Mask:
    return values != "" if values.dtype == object else ~pd.isna(values)


def align_items(table: "Table | None", sales: "Sales", findings: Findings) -> pd.DataFrame:
    """Each cell comes from the item's row for that branch, else its row without a branch, else the sales."""
    demand = sales.demand
    columns = {column.heading: blank_column(column, len(demand)) for column in ITEMS.columns}
    columns |= {"Item": demand.items, "Branch": demand.branches, "Category": demand.categories}
    for heading in sales.catalogue.columns.intersection(list(columns)[2:]):
        known = sales.catalogue[heading].to_numpy(columns[heading].dtype)
        columns[heading] = np.where(_given(known) & ~pd.isna(known), known, columns[heading])
    if table is not None and len(table.frame):
        _lay_over(columns, table, demand, findings)
    return pd.DataFrame(columns)


def _lay_over(columns: Columns, table: "Table", demand: Demand, findings: Findings) -> None:
    items, branches = table.frame["Item"].to_numpy(object), table.frame["Branch"].to_numpy(object)
    listed, keys = pd.factorize(np.array([row_key(*row) for row in zip(items, branches, strict=True)], object))
    index = pd.Index(keys, dtype=object)
    own = index.get_indexer(demand.keys)
    shared = index.get_indexer(np.array([row_key(item) for item in demand.items], object))
    used = np.isin(listed, np.concatenate([own, shared]))
    # Sales without branches take an item's details from any of its branches, and the stock of them all.
    pooled = np.full(len(items), -1)
    if not demand.has_branches:
        pooled = pd.Index(demand.keys, dtype=object).get_indexer(np.array([row_key(item) for item in items], object))
        pooled[branches == ""] = -1
    disagreeing: list[str] = []
    for heading in list(columns)[2:]:
        if heading not in table.frame:
            continue
        values = table.frame[heading].to_numpy(columns[heading].dtype)
        rows = np.flatnonzero(_given(values))
        source = _first_of_each(listed[rows], rows, len(keys))
        counted = rows[source[listed[rows]] == rows]
        disagreeing += [table.place(row, heading).cell for row in rows[values[rows] != values[source[listed[rows]]]]]
        spread = counted[pooled[counted] >= 0]
        result = columns[heading].copy()
        for chosen in (_first_of_each(pooled[spread], spread, len(demand))[:-1], source[shared], source[own]):
            result[chosen >= 0] = values[chosen[chosen >= 0]]
        if heading == "On hand":
            summed = pooled[spread][source[own][pooled[spread]] < 0]
            result[summed] = np.bincount(pooled[spread], values[spread], len(demand))[summed]
            _note_shared_stock(demand, (source[shared] >= 0) & (source[own] < 0), findings)
        columns[heading] = result
    if disagreeing:
        findings.add(
            f"An item is listed again with another value in {some(disagreeing)}.",
            "Its first value is used. Keep one row for each item and branch.",
            sheet="Items",
            cell=disagreeing[0],
            warning=True,
        )
    if (pooled >= 0).any():
        findings.add("Items has branches, and the sales have none.", "On hand was added up per item.", sheet="Items")
    _note_unmatched(table, np.flatnonzero(~used & (pooled < 0)), items, demand, findings)


def _first_of_each(groups: Ints, rows: Ints, count: int) -> Ints:
    """Per group its first row, or -1. One more -1 stands at the end, for look-ups that failed."""
    first = np.full(count + 1, -1)
    present, positions = np.unique(groups, return_index=True)
    first[present] = rows[positions]
    return first


def _note_shared_stock(demand: Demand, shared: Mask, findings: Findings) -> None:
    items = pd.Series(demand.items[shared])
    if (again := items.duplicated()).any():
        findings.add(
            f"On hand is given without a branch for {some(items[again].unique())}, which several branches sell.",
            "Each branch is taken to hold that much. Give a row for each branch.",
            sheet="Items",
            warning=True,
        )


def _note_unmatched(table: "Table", rows: Ints, items: Texts, demand: Demand, findings: Findings) -> None:
    if not len(rows):
        return
    branches = table.frame["Branch"].to_numpy(object)
    named = (f"{label(items[row] or 'no item', branches[row])} ({table.place(row).cell})" for row in rows)
    sold = {code_key(item).lstrip("0"): item for item in demand.items}
    alike = [sold.get(code_key(item).lstrip("0"), item) for item in items[rows[:SHOWN]]]
    hint = next((code for code, item in zip(alike, items[rows], strict=False) if code_key(code) != code_key(item)), "")
    findings.add(
        f"These rows of Items match nothing in the sales: {some(named, len(rows))}.",
        "They are not used." + (f" The sales have {hint}: leading zeros tell codes apart." if hint else ""),
        sheet="Items",
        cell=table.place(rows[0]).cell,
        warning=True,
    )
