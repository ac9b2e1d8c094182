"""The Summary sheet: the plan in money by month, fiscal quarter and fiscal year, against last year and the budget."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Demand, Floats, Ints
from demandsheet.data.findings import Findings, some
from demandsheet.data.groups import code_keys, group_sums
from demandsheet.data.tables import Table
from demandsheet.evaluation.metrics import ratio
from demandsheet.planning.scopes import UNMATCHED, Scopes, share_out
from demandsheet.planning.snapshot import Snapshot, positions

Days = NDArray[np.datetime64]

SPANS = {"Year": 12, "Quarter": 3, "Month": 1}
VIEWS = {"Total": (), "Category": ("Category",), "Branch": ("Branch",), "Category and branch": ("Category", "Branch")}
VIEW_ROWS = 20_000  # a view that would be longer leaves out its months, and then its quarters


@dataclass(frozen=True)
class Months:
    """From the start of the fiscal year in which the plan begins to the plan's last day."""

    calendar: Calendar
    edges: Days  # each month's first day and then the day after the last, cut to what sales and plan cover

    @classmethod
    def covering(cls, history: Calendar, planned: Calendar, fiscal_start: int) -> "Months":
        month, end = planned.start.astype("M8[M]"), planned.first_day([planned.length])[0]
        first = month - (month.astype(int) - fiscal_start + 1) % 12
        calendar = Calendar("month", first, int(((end - 1).astype("M8[M]") - first).astype(int)) + 1)
        return cls(calendar, np.clip(calendar.first_day(np.arange(calendar.length + 1)), history.start, end))

    @property
    def days(self) -> Ints:
        return np.diff(self.edges).astype(np.int64)


def split_by_days(values: Floats, calendar: Calendar, edges: Days) -> Floats:
    """Item × period to item × stretch between `edges`. A period that straddles an edge is split by its days."""
    own = calendar.first_day(np.arange(calendar.length + 1))
    overlap = np.minimum(own[1:, None], edges[1:]) - np.maximum(own[:-1, None], edges[:-1])
    return values @ (np.maximum(overlap.astype(np.int64), 0) / calendar.days[:, None])


def share_budget(
    snapshot: Snapshot, sold: Demand, price: Floats, budget: Table, fiscal_start: int, findings: Findings
) -> Floats:
    """Item × month of the Summary, NaN without a budget. A wider budget is shared in proportion to revenue."""
    months = Months.covering(sold.calendar, snapshot.calendar, fiscal_start)
    units = split_by_days(snapshot.corrected, snapshot.calendar, months.edges)
    units += split_by_days(sold.quantity, sold.calendar, months.edges)
    entries = budget.frame
    usual = "quarter" if snapshot.calendar.period == "quarter" else "month"
    length = entries["Period"].str.capitalize().replace("", usual.capitalize()).map(SPANS).to_numpy(float)
    scopes = Scopes.match(entries, snapshot)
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
    parts = parts.groupby(["scope", "group", "month"], as_index=False).agg({"revenue": "sum", "entry": "first"})

    month = parts["month"].to_numpy()
    totals = parts["revenue"].to_numpy() * (months.days / months.calendar.days)[month]
    merged = Scopes(parts["scope"].to_numpy(), parts["group"].to_numpy(), scopes.members)
    shared = share_out(units * np.nan_to_num(price)[:, None], merged, month, totals)
    unmet = np.isin(np.arange(len(entries)), parts["entry"][shared.unmet])
    _warn(budget, unmet, "disagree with the sum of the narrower budgets within them", findings)
    return np.where(shared.entry >= 0, shared.values, np.nan)


def _warn(budget: Table, faulty: NDArray[np.bool_], fault: str, findings: Findings) -> None:
    if len(rows := np.flatnonzero(faulty)):
        cells = some((budget.place(row, "Revenue").cell for row in rows.tolist()), len(rows))
        action = "The Summary leaves them out."
        findings.add(f"Budget rows {fault} ({len(rows):,}).", action, sheet="Budget", cell=cells, warning=True)


def summary_table(
    snapshot: Snapshot, sold: Demand, items: pd.DataFrame, budget: Floats | None, fiscal_start: int, findings: Findings
) -> pd.DataFrame:
    """Units, Revenue and Margin are the plan's alone, so each view and span adds up to the Forecast sheet."""
    months = Months.covering(sold.calendar, snapshot.calendar, fiscal_start)
    budget = np.full((len(items), months.calendar.length), np.nan) if budget is None else budget
    measures = _monthly_measures(snapshot, sold, items, budget, months)
    names = {"Category": snapshot.categories, "Branch": snapshot.branches}
    blocks = []
    for view, columns in VIEWS.items():
        if not all((names[column] != "").any() for column in columns):
            continue
        keys = sum((code_keys(names[column]) + "\x1f" for column in columns), np.full(len(items), "", dtype=object))
        group, distinct = pd.factorize(keys, sort=True)
        first = positions(distinct, keys)
        sums = {name: _known_sums(values, group, len(first)) for name, values in measures.items()}
        for span, length in SPANS.items():
            if span != "Year" and len(first) * months.calendar.length / length > VIEW_ROWS:
                action = "A pivot table on Forecast gives them."
                findings.add(f"The view {view} is too long to show by {span.lower()}.", action, sheet="Summary")
                continue
            block = _block(sums, months, span)
            labels = {column: names[column][first][block.index] if column in columns else "All" for column in names}
            blocks.append(pd.DataFrame({"View": view, **labels, **block.reset_index(drop=True)}))
    return pd.concat(blocks, ignore_index=True)


def _monthly_measures(
    snapshot: Snapshot, sold: Demand, items: pd.DataFrame, budget: Floats, months: Months
) -> dict[str, Floats]:
    """Item × month; NaN where a price, a cost or a budget is not given. All money is at today's prices."""
    price, cost = items[["Price"]].to_numpy(float), items[["Cost"]].to_numpy(float)
    units = split_by_days(snapshot.plan, snapshot.calendar, months.edges)
    actual = split_by_days(sold.quantity, sold.calendar, months.edges)
    year_before = (pd.DatetimeIndex(months.edges) - pd.DateOffset(years=1)).to_numpy("M8[D]")
    last_year = split_by_days(sold.quantity, sold.calendar, year_before)
    # In the plan's second year, last year is the plan's first.
    last_year += split_by_days(snapshot.plan, snapshot.calendar, year_before)
    unknown = (year_before[:-1] < sold.calendar.start) & (months.days > 0)
    expected = (units + actual) * price
    return {
        "Units": units,
        "Revenue": units * price,
        "Margin": units * (price - cost),
        "Actual units": actual,
        "Actual revenue": actual * price,
        "Expected revenue": expected,
        "Last year units": last_year,
        "Last year revenue": last_year * price,
        "Budget": budget,
        "Against budget": expected - budget,
        "unknown": np.broadcast_to(unknown.astype(float), units.shape),
    }


def _known_sums(values: Floats, groups: Ints, count: int) -> Floats:
    """NaN where a group has no known value."""
    known = group_sums(np.isfinite(values).astype(float), groups, count) > 0
    return np.where(known, group_sums(np.nan_to_num(values), groups, count), np.nan)


def _block(sums: dict[str, Floats], months: Months, span: str) -> pd.DataFrame:
    """One row per group and fiscal period, indexed by group."""
    length = SPANS[span]
    period = np.arange(months.calendar.length) // length
    count, groups = period[-1] + 1, len(sums["Units"])
    edges = months.calendar.first_day(np.arange(count + 1) * length)
    covered = np.bincount(period, months.days) / np.diff(edges).astype(np.int64)
    rows = pd.DataFrame(
        {
            "Span": span,
            "Period": np.tile(_period_names(months.calendar, span, count), groups),
            "From": np.tile(edges[:-1], groups),
            **{name: _known_sums(values.T, period, count).T.ravel() for name, values in sums.items()},
            "Covered": np.tile(covered, groups),
        },
        index=np.repeat(np.arange(groups), count),
    )
    rows.loc[rows.pop("unknown").to_numpy() > 0, ["Last year units", "Last year revenue"]] = np.nan
    in_money = ratio(rows["Expected revenue"], rows["Last year revenue"])
    in_units = ratio(rows["Units"] + rows["Actual units"], rows["Last year units"])
    change = np.where(rows["Expected revenue"].isna(), in_units, in_money) - 1
    rows.insert(list(rows).index("Budget"), "Change on last year", change)
    return rows[rows["Covered"] > 0].round(dict.fromkeys(rows.select_dtypes(float), 6))


def _period_names(months: Calendar, span: str, count: int) -> list[str]:
    """A fiscal year is named after the calendar years that it touches: FY2026, or FY2025/26."""
    first, starts = pd.Timestamp(months.start), range(0, count * SPANS[span], SPANS[span])
    if span == "Month":
        return [str(months.start.astype("M8[M]") + start) for start in starts]
    years = [first.year + start // 12 for start in starts]
    names = [f"FY{year}" if first.month == 1 else f"FY{year}/{(year + 1) % 100:02}" for year in years]
    if span == "Year":
        return names
    return [f"{name} Q{start % 12 // 3 + 1}" for name, start in zip(names, starts, strict=True)]
