"""A second look at the columns chosen: say which they are, and stop where the others show them to be wrong."""

import re

from demandsheet.data import headings
from demandsheet.data.dates import Dates
from demandsheet.data.errors import InputError
from demandsheet.data.findings import Findings, some
from demandsheet.data.grid import cell_text
from demandsheet.data.headed import Headed
from demandsheet.data.roles import Roles
from demandsheet.data.settings import Settings

SOLD = re.compile(r"(?i)actuals?( \w+)?|history|sales( units| qty)?|units( sold)?|qty|quantity|demand|volume|ist")
NOT_SOLD = re.compile(r"(?i)(\w+ )?(forecast|fcst|budget|plan|target|revenue|value|price|stock|inventory|margin)")


def check_other_columns(table: Headed, roles: Roles, others: list[int], settings: Settings, findings: Findings) -> None:
    """Rows of one item and period add up, unless a column shows that they must not."""

    def count(column: int) -> int:
        return len(table.body.column(column).distinct().values)

    for column in others if roles.items and not settings.item else ():
        if table.headings[column] in headings.ITEM_CODE and count(column) > 1.2 * count(roles.items[0]):
            both = [roles.items[0], column]
            raise InputError(f"Columns {table.names(both)} could each be the item. Set --item.", table.place(column))
    splitting = []
    for column in others:
        kinds = {cell_text(value) for value in table.sample.column(column).distinct().values[1:]}
        if len(kinds) < 2 or table.headings[column] in headings.ITEM_LIKE or table.holds_numbers(column):
            continue
        if len(kinds) <= 8 and any(map(NOT_SOLD.fullmatch, kinds)) and any(map(SOLD.fullmatch, kinds)):
            raise InputError(
                f"{table.name(column)} shows rows of several kinds ({some(sorted(kinds))}), which must not be added "
                "up. Keep only the rows of units sold.",
                table.place(column),
            )
        splitting.append(column)
    keys = [*roles.items, *roles.branch, *roles.dates]
    if not splitting or table.named(headings.ORDER_NUMBER) or table.body.take(columns=keys).rows_differ():
        return
    for column in splitting:
        if table.body.take(columns=[*keys, column]).rows_differ():
            findings.add(
                f"Rows of one item and period differ in {table.name(column)}, and were added up.",
                f"To plan each apart, set --branch {table.name(column)}.",
                sheet="Sales",
                warning=True,
            )
            return


def note_columns(table: Headed, roles: Roles, others: list[int], dates: Dates, findings: Findings) -> None:
    def note(finding: str, action: str) -> None:
        findings.add(finding, action, sheet="Sales")

    read = [f"items from {table.names(roles.items) or 'the headings'}"]
    read += [f"branches from {table.name(column)}" for column in roles.branch]
    if roles.dates:
        read += [f"dates from {table.names(roles.dates)}", f"units from {table.names(roles.quantities)}"]
    else:
        read += [f"periods from columns {table.letter(roles.quantities[0])} to {table.letter(roles.quantities[-1])}"]
    findings.add(
        f"The sales were read with {'; '.join(read)}.",
        "To read other columns, set --item, --branch, --date or --quantity.",
        sheet="Sales",
        warning=table.headings[roles.quantities[0]] in headings.MONEY,
        topic="sales columns",  # an export is read first, and then the sheet that was made of it
    )
    if (encoding := table.body.guessed_encoding) and not encoding.lower().startswith(("utf", "ascii")):
        note(f"The text was read as {encoding}.", "If accents look wrong, set --encoding.")
    if dates.assumed:
        note(f"Dates were read as {dates.assumed}.", "Check the first and last period.")
    if others:
        note(f"The other columns are {table.names(others)}.", "They are not counted as sales.")
