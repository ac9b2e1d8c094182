"""A second look at the columns chosen: say which they are, and stop where the others show them to be wrong."""

import re

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.sales.roles import Roles, numbers_lines, plural, splits
from demandsheet.io.dates import Dates
from demandsheet.io.grid import cell_text

FEW_KINDS = 12  # values in a column that gives each row's kind or status
REVERSED = re.compile(r"(?i)cancell?ed|void(ed)?|credit (note|memo)|returns?|returned|refund(ed)?")
MANY_NEGATIVE = 10
BUYER_WORDS = {"channel", "customer", "client", "kunde", "kanal", "vertriebskanal"}

ADDED_UP = Topic(
    "rows_added_up",
    "Rows of one item and period differ in {column}, and were added up.",
    "To plan each apart, set {flag} {column}.",
    "Sales",
    warning=True,
)
CANCELLED = Topic(
    "cancelled_rows",
    "{column} says {marks:some} in {where}, with positive quantities.",
    "They count as sales. Remove cancelled orders, and give returns a minus sign.",
    "Sales",
    warning=True,
)
COLUMNS = Topic(
    "sales_columns",
    "The sales were read with {read}.",
    "To read other columns, set --item, --branch, --date or --quantity.",
    "Sales",
)
ENCODING = Topic(
    "sales_encoding", "The text was read as {encoding}.", "If accents look wrong, set --encoding.", "Sales"
)
DATES = Topic("sales_dates", "Dates were read as {assumed}.", "Check the first and last period.", "Sales")
OTHERS = Topic("sales_other_columns", "The other columns are {columns}.", "They are not counted as sales.", "Sales")


def check_signs(table: Headed, roles: Roles, units: Floats) -> None:
    negative = units < 0
    if negative.sum() > max(MANY_NEGATIVE, (units > 0).sum()):
        raise InputError(
            "Most quantities are negative, as in a stock ledger, and would count as returns. Keep only the sales and "
            "their returns, with the sales positive.",
            table.body.take(columns=roles.quantities).first(negative)[1],
        )


def check_other_columns(
    table: Headed, roles: Roles, others: list[int], units: Floats, settings: Settings, findings: Findings
) -> None:
    """Rows of one item and period add up, unless a column shows that they must not."""
    for column in others if roles.items and not settings.item else ():
        is_code = table.headings[column] in headings.ITEM_CODE and not numbers_lines(table, column)
        if is_code and splits(table, column, roles.items[0]):
            both = [roles.items[0], column]
            raise InputError(f"Columns {table.names(both)} could each be the item. Set --item.", table.place(column))
    others = [at for at in others if table.headings[at] not in (headings.LATE, headings.SUMMED_TO)]
    worded = [at for at in others if table.headings[at] not in headings.ITEM_LIKE and not table.holds_numbers(at)]
    for column in worded:
        _check_kinds(table, roles, column, units, findings)
    keys = [*roles.series, *roles.dates]
    if not worded or table.named(headings.ORDER_NUMBER) or table.body.take(columns=keys).rows_differ():
        return
    for column in worded:
        if table.body.take(columns=[*keys, column]).rows_differ():
            # A branch holds stock of its own, and a channel does not.
            buyers = "Channel" not in roles.keys and BUYER_WORDS & set(headings.words(table.headings[column]))
            findings.note(ADDED_UP, column=table.name(column), flag="--channel" if buyers else "--branch")
            return


def _check_kinds(table: Headed, roles: Roles, column: int, units: Floats, findings: Findings) -> None:
    """A column may show that some rows are forecasts, money or cancelled orders."""
    values, index = table.body.column(column).distinct()
    if len(values) > FEW_KINDS:
        return
    kinds = [cell_text(value) for value in values]
    mixed = {"sold", "unsold"} <= set(map(headings.measure, kinds))
    if mixed and table.distinct_rows(*roles.items, column) > table.distinct_rows(*roles.items):
        raise InputError(
            f"{table.name(column)} shows rows of several kinds ({some(sorted(set(kinds[1:])))}), which must not be "
            "added up. Keep only the rows of units sold.",
            table.place(column),
        )
    marks = list(filter(REVERSED.fullmatch, kinds))
    if marks and (rows := np.isin(kinds, marks)[index[:, 0]] & (units > 0).any(axis=1)).any():
        findings.note(CANCELLED, column=table.name(column), marks=marks, where=table.body.name_rows(rows))


def note_columns(table: Headed, roles: Roles, others: list[int], dates: Dates, findings: Findings) -> None:
    read = [f"items from {table.names(roles.items) or 'the headings'}"]
    read += [f"{plural(key)} from {table.name(column)}" for key, column in roles.keys.items()]
    if roles.dates:
        read += [f"dates from {table.names(roles.dates)}", f"units from {table.names(roles.quantities)}"]
    else:
        read += [f"periods from columns {table.letter(roles.quantities[0])} to {table.letter(roles.quantities[-1])}"]
    findings.note(COLUMNS, read="; ".join(read), warning=table.headings[roles.quantities[0]] in headings.MONEY)
    encoding = table.body.guessed_encoding
    accented = (isinstance(value, str) and not value.isascii() for value in table.body.values)
    if encoding and not encoding.lower().startswith("utf") and any(accented):
        findings.note(ENCODING, encoding=encoding)
    if dates.assumed:
        findings.note(DATES, assumed=dates.assumed)
    if others:
        findings.note(OTHERS, columns=table.names(others))
