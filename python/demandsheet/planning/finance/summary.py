"""The Summary sheet: the plan in money by month, fiscal quarter and fiscal year, against last year and the budget."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Days, Floats, Ints, group_sums, ratio
from demandsheet.core.calendar import Calendar
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import CATEGORY
from demandsheet.planning.columns import shown_groups, shown_keys, with_groups
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot

SPANS = {"Year": 12, "Quarter": 3, "Month": 1}
VIEWS = {"Overall": (), "Category": ("Category",), "Branch": ("Branch",), "Category and branch": ("Category", "Branch")}
BUDGET_COLUMNS = ("Comparable revenue", "Budget", "Against budget")
VIEW_ROWS = 20_000  # a view that would be longer leaves out its months, and then its quarters
TOO_LONG = Topic(
    "view_too_long",
    "The view {view} is too long to show by {span}.",
    "A pivot table on Forecast gives them.",
    "Summary",
)
NO_MONEY = Topic(
    "no_price_or_cost",
    "Items with planned units have no {heading}: {items:some}.",
    "They are missing from {totals} on Summary. Give their {heading} on Items.",
    "Items",
    warning=True,
)


@dataclass(frozen=True)
class Months:
    """From the start of the fiscal year in which the plan begins to the plan's last day."""

    calendar: Calendar
    edges: Days  # each month's first day and then the day after the last, cut to what sales and plan cover

    @classmethod
    def covering(cls, history: Calendar, planned: Calendar, fiscal_start: int | None) -> "Months":
        month, end = planned.start.astype("M8[M]"), planned.edges[-1]
        first = month - (month.astype(int) - (fiscal_start or 1) + 1) % 12
        calendar = Calendar("month", first, int(((end - 1).astype("M8[M]") - first).astype(int)) + 1)
        return cls(calendar, np.clip(calendar.edges, history.start, end))

    @property
    def days(self) -> Ints:
        return np.diff(self.edges).astype(np.int64)

    @cached_property
    def year_before(self) -> Days:
        return (pd.DatetimeIndex(self.edges) - pd.DateOffset(years=1)).to_numpy("M8[D]")


def split_by_days(values: Floats, calendar: Calendar, edges: Days) -> Floats:
    """Item × period to item × stretch between `edges`. A period that straddles an edge is split by its days."""
    return values @ calendar.shares(edges[:-1], edges[1:]).T


def summary_table(
    snapshot: Snapshot,
    sold: Demand,
    items: pd.DataFrame,
    months: Months,
    findings: Findings,
    budget: Floats | None = None,
    not_by: str = "",
) -> pd.DataFrame:
    """Units, Revenue and Margin are the plan's alone, so each view and span adds up to the Forecast sheet.

    Beside `VIEWS`, each further key and group in use has a view. None has rows by the column `not_by`.
    """
    measures = _monthly_measures(snapshot, sold, items, months, budget)
    _report_missing_money(snapshot, items, findings)
    index, blocks = snapshot.index, []
    keys, groups = shown_keys(index)[1:], shown_groups(index)[1:]
    for view, by in (*VIEWS.items(), *((name, (name,)) for name in (*keys, *groups) if name not in VIEWS)):
        if not_by in by or not all(map(index.has, by)):
            continue
        group = index.numbers(*by)
        first = np.unique(group, return_index=True)[1]
        named = {column: [name or "(none)" for name in index[column][first]] for column in by}
        labels: dict[Any, Any] = {"View": view} | {name: named.get(name, "All") for name in (CATEGORY, *keys)}
        labels |= {place: named.get(name, "All") for place, name in enumerate(groups)}  # a name may be any word
        sums = {name: _known_sums(values, group, len(first)) for name, values in measures.items()}
        for span, length in SPANS.items():
            if span == "Year" or len(first) * months.calendar.length / length <= VIEW_ROWS:
                blocks.append(_block(labels, sums, months, span, sold.calendar.start))
            else:
                findings.note(TOO_LONG, view=view, span=span.lower())
    columns = {heading: np.concatenate([block[heading] for block in blocks]) for heading in blocks[0]}
    last = pd.DataFrame({name: columns.pop(place) for place, name in enumerate(groups)})
    return with_groups(pd.DataFrame(columns), last)


def _report_missing_money(snapshot: Snapshot, items: pd.DataFrame, findings: Findings) -> None:
    """A total that lacks some items looks like a whole one. With no prices or no costs at all, it is plainly blank."""
    counted = np.ones(len(items), dtype=bool)
    for heading, totals in ("Price", "Revenue and Margin"), ("Cost", "Margin"):
        given = items[heading].notna().to_numpy()
        if (counted & given).any() and (lacking := counted & ~given & snapshot.plan.any(axis=1)).any():
            names = dict.fromkeys(snapshot.index["Item"][lacking])
            findings.note(NO_MONEY, heading=heading, totals=totals, items=list(names))
        counted &= given


def _monthly_measures(
    snapshot: Snapshot, sold: Demand, items: pd.DataFrame, months: Months, budget: Floats | None
) -> dict[str, Floats]:
    """Item × month; NaN where a price, a cost or a budget is not given. All money is at today's prices."""
    price, cost = (items[heading].to_numpy(float)[:, None] for heading in ("Price", "Cost"))
    units = split_by_days(snapshot.plan, snapshot.calendar, months.edges)
    actual = split_by_days(sold.quantity, sold.calendar, months.edges)
    last_year = split_by_days(sold.quantity, sold.calendar, months.year_before)
    # In the plan's second year, last year is the plan's first.
    last_year += split_by_days(snapshot.plan, snapshot.calendar, months.year_before)
    expected = (units + actual) * price
    budget = np.full(units.shape, np.nan) if budget is None else budget
    return {
        "Units": units,
        "Revenue": units * price,
        "Margin": units * (price - cost),
        "Actual units": actual,
        "Actual revenue": actual * price,
        "Expected revenue": expected,
        "Last year units": last_year,
        "Last year revenue": last_year * price,
        "Comparable revenue": np.where(np.isnan(budget), np.nan, expected),
        "Budget": budget,
        "Against budget": expected - budget,
    }


def _known_sums(values: Floats, groups: Ints, count: int) -> Floats:
    """NaN where a group has no known value."""
    known = np.isfinite(values)
    sums = group_sums(np.where(known, values, 0), groups, count)
    return sums if known.all() else np.where(group_sums(known.astype(float), groups, count) > 0, sums, np.nan)


def _block(
    labels: dict[Any, Any], sums: dict[str, Floats], months: Months, span: str, first_sale: np.datetime64
) -> dict[Any, NDArray[Any]]:
    """The columns of one view and span: a row per group and fiscal period."""
    period = np.arange(months.calendar.length) // SPANS[span]
    count = period[-1] + 1
    edges = months.calendar.first_day(np.arange(count + 1) * SPANS[span])
    covered = np.bincount(period, months.days) / np.diff(edges).astype(np.int64)
    figures = {name: _known_sums(values.T, period, count).T for name, values in sums.items()}

    unknown = np.bincount(period, (months.year_before[:-1] < first_sale) * months.days) > 0
    figures["Last year units"][:, unknown] = figures["Last year revenue"][:, unknown] = np.nan
    in_money = ratio(figures["Expected revenue"], figures["Last year revenue"])
    in_units = ratio(figures["Units"] + figures["Actual units"], figures["Last year units"])
    figures["Change on last year"] = np.where(np.isnan(figures["Expected revenue"]), in_units, in_money) - 1
    figures["Covered"] = covered
    columns = {
        **{heading: np.array(texts, dtype=object).reshape(-1, 1) for heading, texts in labels.items()},
        "Span": np.array(span, dtype=object),
        "Period": np.array(_period_names(months.calendar, span, count), dtype=object),
        "From": edges[:-1].astype("M8[s]"),
        **{name: values.round(DECIMALS) for name, values in figures.items()},
    }
    shape = figures["Units"].shape
    return {heading: np.broadcast_to(values, shape)[:, covered > 0].ravel() for heading, values in columns.items()}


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
