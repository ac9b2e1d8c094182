"""The schema of stock records: the columns that have a meaning, and how any other is read."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from demandsheet.core.keys import KEYS
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.schemas import ITEMS, Column, Spec, scope_columns
from demandsheet.io.amounts import ANSWERS, read_answers

ON_HAND = "On hand"
LEAD_TIME = "Lead time days"
LEAD_DEVIATION = "Lead time deviation"
ON_ORDER = "On order"
SAFETY_STOCK = "Safety stock"
PAST_DUE = "Past due"
OWED = "Owed"
SALES = "Sales"
FORECAST = "Forecast"
OUTCOME = "Went on backorder"

PUBLIC_ON_HAND = "national inv"  # marks the public backorder data, which has lead times in weeks
_OUTCOME_NAMES = (
    "went on back order; outcome; backorder, backordered, is backorder, on backorder, backorder flag; "
    "stock out, stocked out, out of stock, ran out; target, label"
)
_IDENTIFIER = re.compile(r"(.* )?(id|sku|index|key|uuid|number|row)|unnamed.*|")

_OF_ITEMS = {column.heading: column for column in ITEMS.columns}
STOCK_FIGURES = (
    Column(ON_HAND, "number", f"{PUBLIC_ON_HAND}; {_OF_ITEMS[ON_HAND].also}, inventory level, current inventory"),
    Column(LEAD_TIME, "number", _OF_ITEMS[LEAD_TIME].names.ranks),  # in any unit: see --lead-time-unit
    _OF_ITEMS[LEAD_DEVIATION],
    Column(ON_ORDER, "number", "in transit, in transit quantity, on order quantity, open orders, inbound, incoming"),
    Column(SAFETY_STOCK, "number", "min bank, minimum stock, min stock, buffer stock, minimum, min"),
    Column(PAST_DUE, "number", "pieces past due, past due quantity, overdue, overdue quantity"),
    Column(OWED, "number", "local bo quantity, owed quantity, backlog"),
)

_KINDS = {
    FORECAST: {"forecast", "forecasts", "forecasted", "fcst", "fc", "plan", "planned"},
    SALES: {"sales", "sold", "demand", "usage", "consumption", "shipped"},
}
_UNITS = {"m|mo|mos|mths?|months?|monthly": 1.0, "w|wks?|weeks?|weekly": 12 / 52, "d|days?|daily": 1 / 30}
_UNITS |= {"quarters?|quarterly": 3.0, "y|yrs?|years?|yearly|annual": 12.0}
_FILLERS = {"last", "past", "prior", "previous", "next", "for", "in", "over", "per", "the"}
_FILLERS |= {"units", "quantity", "total"}
_NUMBERS = {"one": "1", "two": "2", "three": "3", "six": "6", "nine": "9", "twelve": "12"}


class DemandSpan(NamedTuple):
    """The sales of the last so many months, or the forecast for the next."""

    kind: str
    months: float

    @property
    def heading(self) -> str:
        return f"{self.kind} {self.months:g} month{'' if self.months == 1 else 's'}"


def span_of(heading: str) -> DemandSpan | None:
    """For headings such as sales_3_month, Forecast next 13 weeks or Sales. One that names no span means a month."""
    parts = [_NUMBERS.get(part, part) for word in headings.words(heading) for part in re.findall(r"\d+|\D+", word)]
    kind = next((kind for kind, known in _KINDS.items() if known & set(parts)), None)
    length = " ".join(part for part in parts if part not in _FILLERS.union(*_KINDS.values()))
    if kind and not length:
        return DemandSpan(kind, 1.0)
    for unit, months in _UNITS.items():
        if kind and (match := re.fullmatch(rf"(?:([1-9]\d{{0,2}}) )?(?:{unit})", length)):
            return DemandSpan(kind, round(int(match[1] or 1) * months, 2))
    return None


def records_spec(name: str, outcome: str | None) -> Spec:
    """`outcome` is the user's name for that column."""
    item, *keys = (replace(column, first=True) for column in scope_columns(*KEYS))
    went = Column(OUTCOME, "answer", _OUTCOME_NAMES, first=True, named=outcome or "")
    columns = (replace(item, also=headings.ITEM.ranks), *keys, went, *STOCK_FIGURES)
    return Spec(name, columns, required=(ON_HAND,), lenient=True, grouped=False, further=_further)


def names_a_record(heading: str) -> bool:
    return any(heading in names for names in (headings.ITEM, headings.DATE, headings.ORDER_NUMBER))


def _further(table: Headed, at: int) -> Column:
    """Sales and forecasts stand under a heading of ours. Numbers that are codes are read as text."""
    heading, cells = table.headings[at], table.body.column(at)
    if span := span_of(heading):
        return Column(span.heading, "number")
    if names_a_record(heading) or _IDENTIFIER.fullmatch(" ".join(headings.words(heading))):
        return Column(table.name(at))
    if len(cells.distinct().values) <= len(ANSWERS) and not np.isnan(read_answers(cells)[cells.filled]).any():
        return Column(table.name(at), "answer")
    return Column(table.name(at), "number" if table.holds_numbers(at) and heading not in headings.BRANCH else "text")
