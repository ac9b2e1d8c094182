"""The Budget sheet, brought down to items and months so that every view of the Summary can be held against it."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, some
from demandsheet.core.scopes import UNMATCHED
from demandsheet.ingest.tables import Table
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.finance.summary import SPANS, Months, split_by_days

LEFT_OUT = "The Summary leaves them out."


def share_budget(
    snapshot: Snapshot, sold: Demand, price: Floats, budget: Table, months: Months, findings: Findings
) -> Floats | None:
    """Item × month of the Summary, NaN without a budget. A wider budget is shared in proportion to revenue."""
    if budget.frame.empty:
        return None
    units = split_by_days(snapshot.corrected, snapshot.calendar, months.edges)
    units += split_by_days(sold.quantity, sold.calendar, months.edges)
    entries = budget.frame
    usual = "quarter" if snapshot.calendar.period == "quarter" else "month"
    length = entries["Period"].str.capitalize().replace("", usual.capitalize()).map(SPANS).to_numpy(float)
    scopes = snapshot.index.match(entries)
    incomplete = np.isnan(length) | entries["Date"].isna().to_numpy() | entries["Revenue"].isna().to_numpy()
    unmatched = ~incomplete & (scopes.scope == UNMATCHED)
    _warn(budget, incomplete, "lack a Date or a Revenue, or have a Period other than month, quarter or year", findings)
    _warn(budget, unmatched, "match no item, category or branch of the plan", findings)

    # One part for each month that an entry covers; entries for the same scope and month add up.
    usable = np.flatnonzero(~incomplete & ~unmatched)
    count = length[usable].astype(np.int64)
    first = months.calendar.position(entries["Date"].to_numpy()[usable]) // count * count
    entry = np.repeat(usable, count)
    parts = pd.DataFrame({"scope": scopes.scope[entry], "group": scopes.group[entry], "entry": entry})
    parts["month"] = np.repeat(first, count) + parts.groupby("entry").cumcount().to_numpy()
    parts["revenue"] = entries["Revenue"].to_numpy()[entry] / length[entry]
    parts = parts[parts["month"].between(0, months.calendar.length - 1)]
    if outside := len(usable) - parts["entry"].nunique():
        told = f"Budget rows lie before the current fiscal year or after the plan's end ({outside:,})."
        findings.add(told, LEFT_OUT, sheet="Budget")
    parts = parts.groupby(["scope", "group", "month"], as_index=False).agg({"revenue": "sum", "entry": "first"})

    month = parts["month"].to_numpy()
    totals = parts["revenue"].to_numpy() * (months.days / months.calendar.days)[month]
    shared = scopes.take(parts["entry"].to_numpy()).share_out(units * np.nan_to_num(price)[:, None], month, totals)
    unmet = np.isin(np.arange(len(entries)), parts["entry"][shared.unmet])
    _warn(budget, unmet, "disagree with the narrower budgets within them", findings, "The narrower ones count.")
    return np.where(shared.entry >= 0, shared.values, np.nan)


def _warn(budget: Table, faulty: Mask, fault: str, findings: Findings, action: str = LEFT_OUT) -> None:
    if len(rows := np.flatnonzero(faulty)):
        cells = some((budget.place(row, "Revenue").cell for row in rows.tolist()), len(rows))
        findings.add(f"Budget rows {fault} ({len(rows):,}).", action, sheet="Budget", cell=cells, warning=True)
