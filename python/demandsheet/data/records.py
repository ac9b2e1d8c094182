"""A sales table of any layout as records of item, day and units."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from demandsheet.data import headings
from demandsheet.data.amounts import read_amounts, refuse_unreadable
from demandsheet.data.codes import Codes, read_codes
from demandsheet.data.dates import Dates, Days
from demandsheet.data.demand import Floats, Mask
from demandsheet.data.errors import InputError, Place
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import Grid, cell_text
from demandsheet.data.headed import Headed
from demandsheet.data.layout import Layout, date_labels, find_layout, read_date_labels
from demandsheet.data.roles import Roles, named_roles, with_items
from demandsheet.data.settings import Settings
from demandsheet.data.subtotals import repeated_headings, total_rows

REMARK = re.compile(r"^\W*$|: |(\S+ ){5}")  # a rule, a caption or a sentence
SOLD = re.compile(r"(?i)actuals?( \w+)?|history|sales( units| qty)?|units( sold)?|qty|quantity|demand|volume|ist")
NOT_SOLD = re.compile(r"(?i)(\w+ )?(forecast|fcst|budget|plan|target|revenue|value|price|stock|inventory|margin)")


@dataclass(frozen=True)
class Records:
    """One record per quantity cell. The arrays are row × quantity column."""

    table: Headed  # without its titles, totals and notes
    roles: Roles
    date_columns: list[int]  # none in a wide table
    codes: Codes
    days: Days  # NaT where there is none
    units: Floats  # NaN where there is no number
    errors: Mask
    period: str | None  # where the labels name one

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

    @property
    def other_columns(self) -> list[int]:
        used = {*self.roles.quantities, *self.roles.labels, *self.date_columns}
        return [at for at in np.flatnonzero(self.table.body.filled.any(axis=0)).tolist() if at not in used]


def read_records(grid: Grid, settings: Settings, findings: Findings) -> Records:
    layout = find_layout(grid, settings, findings)
    roles = named_roles(layout, settings)
    table, quantities = layout.table, roles.quantities
    others = sorted(set(range(table.body.width)) - set(quantities))
    table = replace(table, body=table.body.unmerged(others))
    table.body.take(columns=[*quantities, *roles.items, *roles.branch, *layout.date_columns]).refuse_uncalculated()
    cells = table.body.take(columns=quantities)
    kept = np.ones(cells.height, bool)
    if layout.period_columns:
        kept = ~repeated_headings(table, quantities, grid, findings)
        cells = replace(cells, codes=cells.codes * kept[:, None])
    amounts = read_amounts(cells, settings, peers=table.body.take(columns=_price_columns(table)))
    figures = ~np.isnan(amounts.values).all(axis=1)

    keys = [*roles.items, *roles.branch, *layout.date_columns]
    incomplete = (~table.body.take(columns=[*roles.items, *layout.date_columns]).filled).sum(axis=1) > 0
    naming = [at for at, column in enumerate(others) if column in (*keys, *roles.category, 0) or not roles.items]
    units = np.nansum(amounts.values, axis=1)
    kept &= ~total_rows(table.body.take(columns=others), naming, units, incomplete, findings)
    table = _filled_down(table, keys, kept & figures, findings)

    if (dates := layout.periods) is None:
        labels = date_labels(table, layout.date_columns)
        dates = read_date_labels(replace(labels, codes=labels.codes * kept[:, None]), settings)
    days = np.broadcast_to(dates.days, cells.codes.shape)
    kept &= ~_notes(table, layout, kept & figures, kept & ~figures, days, findings)
    refuse_unreadable(cells, amounts.unreadable & kept[:, None], "a number")
    if layout.date_columns:
        undated = "" if (~np.isnat(days)).any() else " (without dates, set --last-period; for another column, --date)"
        refuse_unreadable(labels, dates.unreadable & kept[:, None], f"a date such as 2025-01-31{undated}")
    if not (kept & figures).any():
        raise InputError(f"There are no quantities under {table.names(quantities)}.", table.place(quantities[0]))

    selling = replace(table, body=table.body.take(kept & figures))
    if not roles.items:
        roles = with_items(roles, selling, layout.date_columns, settings, findings)
        table = _filled_down(table, roles.items, kept & figures, findings)
    elif roles.branch:
        roles = with_items(roles, selling, layout.date_columns, settings, findings)
    rows = slice(None) if kept.all() else kept
    table = replace(table, body=table.body.take(rows))
    codes = read_codes(table, roles, bool(layout.period_columns), amounts.values[rows], findings)
    records = Records(
        table, roles, layout.date_columns, codes, days[rows], amounts.values[rows], amounts.errors[rows], dates.period
    )
    _note_reading(records, dates, findings)
    _check_added_rows(records, findings)
    return records


def _price_columns(table: Headed) -> list[int]:
    money = ("price", "preis", "prix", "cost", "revenue", "amount", "value", "umsatz")
    return [at for at, name in enumerate(table.plain) if any(word in name for word in money)]


def _filled_down(table: Headed, columns: list[int], rows: Mask, findings: Findings) -> Headed:
    """A pivot table, or merged cells saved as text, give a label only on the first of its rows."""
    body, positions = table.body, np.flatnonzero(rows)
    for column in columns:
        codes = body.codes[positions, column]
        given = codes[codes > 0]
        if (
            not len(given)
            or not codes[0]
            or len(given) > 0.6 * len(codes)
            or 5 * (np.diff(given) == 0).sum() > len(given)
        ):
            continue
        filled = body.codes.copy()
        latest = np.maximum.accumulate(np.where(rows & (filled[:, column] > 0), np.arange(body.height), 0))
        below = (filled[:, column] == 0) & (rows | body.take(columns=columns).filled.any(axis=1))
        filled[below, column] = filled[latest[below], column]
        body = replace(body, codes=filled)
        findings.add(
            f"{table.name(column)} is given only on the first row of each group.",
            "It was taken to hold for the rows below.",
            sheet="Sales",
        )
    return replace(table, body=body)


def _notes(table: Headed, layout: Layout, figures: Mask, empty: Mask, days: Days, findings: Findings) -> Mask:
    """Rows without figures that are remarks, where others are items that sold nothing."""
    body = table.body
    if not empty.any() or not figures.any():
        return np.zeros(body.height, bool)
    apart = np.diff(body.row_numbers, prepend=table.top) > 1
    footer = np.logical_or.accumulate(apart & (np.arange(body.height) > np.flatnonzero(figures)[-1]))
    if layout.period_columns:
        alone = empty & (body.filled.sum(axis=1) == 1)
        sentences = [bool(REMARK.search(text)) for text in map("".join, body.take(alone).texts())]
        notes = empty & footer
        notes[alone] |= np.array(sentences, bool)
    else:
        notes = empty & (np.isnat(days).all(axis=1) | (footer & (body.filled.sum(axis=1) <= 2)))
    if notes.any():
        findings.add(
            f"Rows {some(body.row_numbers[notes] + 1)} hold no sales.", "They were taken as notes.", sheet="Sales"
        )
    return notes


def _check_added_rows(records: Records, findings: Findings) -> None:
    """Rows of one item and period add up, unless a column shows that some of them are not units sold."""
    table = records.table
    for column in (at for at in records.other_columns if table.headings[at] not in headings.ITEM_LIKE):
        kinds = {cell_text(value) for value in table.sample.column(column).distinct().values[1:]}
        if not 2 <= len(kinds) <= 60 or table.holds_numbers(column):
            continue
        if len(kinds) <= 8 and any(map(NOT_SOLD.fullmatch, kinds)) and any(map(SOLD.fullmatch, kinds)):
            raise InputError(
                f"{table.name(column)} shows rows of several kinds ({some(sorted(kinds))}), which must not be added "
                "up. Keep only the rows of units sold.",
                table.place(column),
            )
        if records.table.named(headings.ORDER_NUMBER) or not records.roles.items:
            continue
        keys = [*records.roles.items, *records.roles.branch, *records.date_columns]
        if not table.body.take(columns=keys).rows_differ() and table.body.take(columns=[*keys, column]).rows_differ():
            findings.add(
                f"Rows of one item and period differ in {table.name(column)}, and were added up.",
                f"To plan each apart, set --branch {table.name(column)}.",
                sheet="Sales",
                warning=True,
            )
            return


def _note_reading(records: Records, dates: Dates, findings: Findings) -> None:
    table, roles = records.table, records.roles
    items = "the headings" if not roles.items else table.names(roles.items)
    read = [f"items from {items}", *(f"branches from {table.name(at)}" for at in roles.branch)]
    if records.date_columns:
        read += [f"dates from {table.names(records.date_columns)}", f"units from {table.names(roles.quantities)}"]
    else:
        read += [f"periods from columns {table.letter(roles.quantities[0])} to {table.letter(roles.quantities[-1])}"]
    findings.add(
        f"The sales were read with {'; '.join(read)}.",
        "To read other columns, set --item, --branch, --date or --quantity.",
        sheet="Sales",
    )
    if (encoding := table.body.guessed_encoding) and not encoding.lower().startswith(("utf", "ascii")):
        findings.add(f"The text was read as {encoding}.", "If accents look wrong, set --encoding.", sheet="Sales")
    if dates.assumed:
        findings.add(f"Dates were read as {dates.assumed}.", "Check the first and last period.", sheet="Sales")
    if others := records.other_columns:
        findings.add(f"The other columns are {table.names(others)}.", "They are not counted as sales.", sheet="Sales")
