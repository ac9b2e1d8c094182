"""A sales table of any layout as records of item, day and units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demandsheet.core.arrays import Days, Floats, Mask
from demandsheet.core.errors import InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.sales.codes import Codes, read_codes
from demandsheet.ingest.sales.layout import Layout, date_labels, find_layout, read_date_labels
from demandsheet.ingest.sales.period_ends import from_last_days, said_to_end
from demandsheet.ingest.sales.pivot_cleanup import filled_down, note_rows
from demandsheet.ingest.sales.review import check_other_columns, check_signs, note_columns
from demandsheet.ingest.sales.roles import Roles, named_roles, with_items, without_coded_branch
from demandsheet.ingest.sales.subtotals import repeated_headings, total_columns, total_rows
from demandsheet.io.amounts import read_amounts, refuse_unreadable
from demandsheet.io.dates import Dates
from demandsheet.io.grid import Grid, cell_text

SEVERAL_ITEMS = 3

UNFILLED = Topic(
    "periods_unfilled",
    "Every quantity from {day} on is 0.",
    "Those periods are taken as not filled in yet, so they are forecast.",
    "Sales",
    warning=True,
)


@dataclass(frozen=True)
class Records:
    """One record per quantity cell. The arrays are row × quantity column."""

    table: Headed  # without its titles, totals and notes
    roles: Roles
    codes: Codes
    days: Days  # NaT where there is none
    units: Floats  # NaN where there is no number
    errors: Mask
    period: str | None  # where the labels name one
    week_ending: bool = False  # the cells hold the weeks' last days, though `days` has their first

    @cached_property
    def placed(self) -> Mask:
        """Records with an item and a date."""
        return (self.codes.rows >= 0) & ~np.isnat(self.days)

    @cached_property
    def usable(self) -> Mask:
        return self.placed & ~np.isnan(self.units)

    @property
    def cells(self) -> Grid:
        return self.table.body.take(columns=self.roles.quantities)

    @property
    def source(self) -> Place:
        return self.table.body.place()

    @cached_property
    def other_columns(self) -> list[int]:
        used = {*self.roles.quantities, *self.roles.labels, *self.roles.dates}
        return [at for at in np.flatnonzero(self.table.body.filled.any(axis=0)).tolist() if at not in used]


def read_records(grid: Grid, settings: Settings, findings: Findings) -> Records:
    """Find the layout of a table as anyone may have saved it, and type its cells. All that follows takes the result."""
    layout = find_layout(grid, settings, findings)
    roles, wide = named_roles(layout, settings), bool(layout.period_columns)
    others = sorted(set(range(layout.table.body.width)) - set(roles.quantities))
    table = replace(layout.table, body=layout.table.body.unmerged(others))
    keys = [*roles.series, *roles.dates]
    table.body.take(columns=[*roles.quantities, *keys]).refuse_uncalculated()

    # Narrow the rows down to sales, before anything in the others is taken for a fault.
    kept = ~repeated_headings(table, roles.quantities, grid, findings) if wide else np.ones(table.body.height, bool)
    cells = table.body.take(columns=roles.quantities).only(kept)
    amounts = read_amounts(cells, settings, peers=table.body.take(columns=_money_columns(table)))
    figures = ~np.isnan(amounts.values).all(axis=1)
    kept &= ~total_rows(table, roles, np.nansum(amounts.values, axis=1), findings)
    outermost = [0] if wide and 0 in others and 0 not in keys else []
    table = filled_down(table, outermost + keys, others, list(roles.keys.values()), kept & figures, findings)
    if (dates := layout.periods) is None:
        labels = date_labels(table, roles.dates).only(kept)
        dates = _dates(labels, [table.headings[at] for at in roles.dates], settings)
    days = np.broadcast_to(dates.days, cells.codes.shape)
    kept &= ~note_rows(table, wide, kept & figures, kept & ~figures, days, findings)

    refuse_unreadable(cells, amounts.unreadable & kept[:, None], "a number")
    if not wide:
        _refuse_undated(labels, dates, kept)
    if not (kept & figures).any():
        raise InputError(
            f"There are no quantities under {table.names(roles.quantities)}.", table.place(roles.quantities[0])
        )
    if roles.items:
        roles = without_coded_branch(roles, table, kept & figures, settings, findings)
    else:
        roles = with_items(roles, replace(table, body=table.body.take(kept & figures)))
        table = filled_down(table, roles.items, others, [], kept & figures, findings)

    rows = slice(None) if kept.all() else kept
    table, units, errors, days = (
        replace(table, body=table.body.take(rows)),
        amounts.values[rows],
        amounts.errors[rows],
        days[rows],
    )
    if not wide and len(roles.quantities) > 1:
        items = ~total_columns(table, roles.quantities, np.nansum(units, axis=0))
        roles = replace(roles, quantities=np.array(roles.quantities)[items].tolist())
        units, errors, days = units[:, items], errors[:, items], days[:, items]
    records = _checked(table, roles, replace(dates, days=days), units, errors, settings, findings)
    note_columns(table, roles, records.other_columns, dates, findings)
    return records


def tidy_records(layout: Layout, settings: Settings, findings: Findings) -> Records:
    """Of a table with a known layout and nothing but sales: no titles, totals or labels that are given once."""
    table, roles = layout.table, named_roles(layout, settings)
    amounts = read_amounts(table.body.take(columns=roles.quantities), settings)
    dates = layout.periods or _dates(
        date_labels(table, roles.dates), [table.headings[at] for at in roles.dates], settings
    )
    roles = without_coded_branch(roles, table, np.isfinite(amounts.values).sum(axis=1) > 0, settings, findings)
    dates = replace(dates, days=np.broadcast_to(dates.days, amounts.values.shape))
    return _checked(table, roles, dates, amounts.values, amounts.errors, settings, findings)


def _dates(labels: Grid, over: list[str], settings: Settings) -> Dates:
    dates = read_date_labels(labels, settings, joined=len(over) > 1)
    return from_last_days(dates, said_to_end(over, labels), settings.period)


def _checked(
    table: Headed, roles: Roles, dates: Dates, units: Floats, errors: Mask, settings: Settings, findings: Findings
) -> Records:
    check_signs(table, roles, units)
    days = dates.days
    so_far = np.where(np.isnan(units) | (days > np.datetime64(settings.today, "D")), 0, units)
    codes = read_codes(table, roles, so_far, findings)
    units_known = _without_unfilled(units, days, findings)
    records = Records(table, roles, codes, days, units_known, errors, dates.period, dates.week_ending)
    check_other_columns(table, roles, records.other_columns, units, settings, findings)
    return records


def _without_unfilled(units: Floats, days: Days, findings: Findings) -> Floats:
    """A sheet of formulas shows 0 in the periods still to come. Several items do not all stop at once, and for long."""
    if units.all() or not (sold := (np.abs(units) > 0) & ~np.isnat(days)).any():
        return units
    last = days[sold].max()
    unfilled = (days > last) & (units == 0)
    if len(np.unique(days[unfilled])) < 2 or (sold & (days == last)).sum() < SEVERAL_ITEMS:
        return units
    if np.isin(days[(days < last) & (days > days[sold].min())], days[sold], invert=True).any():
        return units  # nothing at all was sold at other times too
    findings.note(UNFILLED, day=days[unfilled].min())
    return np.where(unfilled, np.nan, units)


def _money_columns(table: Headed) -> list[int]:
    return [at for at, heading in enumerate(table.headings) if heading in headings.MONEY or "price" in table.plain[at]]


def _refuse_undated(labels: Grid, dates: Dates, rows: Mask) -> None:
    unreadable = dates.unreadable & rows[:, None]
    if unreadable.any() and np.isnat(dates.days).all():
        value, place = labels.first(unreadable)
        raise InputError(
            f"{cell_text(value)!r} is not a date such as 2025-01-31, nor is any other in this column. Name the dates "
            "with --date, or a year and a month as --date Year,Month. For numbered periods, set --last-period.",
            place,
        )
    refuse_unreadable(labels, unreadable, "a date such as 2025-01-31")
