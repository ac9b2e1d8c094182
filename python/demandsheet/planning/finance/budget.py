"""The Budget sheet, brought down to items and months so that every view of the Summary can be held against it."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.scopes import UNMATCHED
from demandsheet.ingest.tables import Table
from demandsheet.planning.cycle.snapshot import Snapshot
from demandsheet.planning.finance.summary import SPANS, Months, split_by_days


def _topic(code: str, fault: str, action: str = "The Summary leaves them out.", warning: bool = True) -> Topic:
    return Topic(f"budget_{code}", f"Budget rows {fault} ({{count:,}}).", action, "Budget", warning)


INCOMPLETE = _topic("incomplete", "lack a Date or a Revenue, or have a Period other than month, quarter or year")
NO_MATCH = _topic("no_match", "match no item, category or branch of the plan")
OUTSIDE = _topic("outside", "lie before the current fiscal year or after the plan's end", warning=False)
UNMET = _topic("unmet", "disagree with the narrower budgets within them", "The narrower ones count.")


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
    scopes = snapshot.index.match(entries[list(budget.spec.scope)])
    incomplete = np.isnan(length) | entries["Date"].isna().to_numpy() | entries["Revenue"].isna().to_numpy()
    unmatched = ~incomplete & (scopes.scope == UNMATCHED)
    _warn(budget, incomplete, INCOMPLETE, findings)
    _warn(budget, unmatched, NO_MATCH, findings)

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
        findings.note(OUTSIDE, count=outside)
    parts = parts.groupby(["scope", "group", "month"], as_index=False).agg({"revenue": "sum", "entry": "first"})

    month = parts["month"].to_numpy()
    totals = parts["revenue"].to_numpy() * (months.days / months.calendar.days)[month]
    shared = scopes.take(parts["entry"].to_numpy()).share_out(units * np.nan_to_num(price)[:, None], month, totals)
    unmet = np.isin(np.arange(len(entries)), parts["entry"][shared.unmet])
    _warn(budget, unmet, UNMET, findings)
    return np.where(shared.entry >= 0, shared.values, np.nan)


def _warn(budget: Table, faulty: Mask, topic: Topic, findings: Findings) -> None:
    if len(rows := np.flatnonzero(faulty)):
        cells = some((budget.place(row, "Revenue").cell for row in rows.tolist()), len(rows))
        findings.note(topic, cell=cells, count=len(rows))
