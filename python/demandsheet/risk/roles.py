"""What a column of stock records means, told from its heading."""

import re
from typing import NamedTuple

from demandsheet.ingest.headings import Names, words
from demandsheet.ingest.schemas import ITEMS, Column

ON_HAND = "On hand"
LEAD_TIME = "Lead time days"
LEAD_DEVIATION = "Lead time deviation"
ON_ORDER = "On order"
SAFETY_STOCK = "Safety stock"
PAST_DUE = "Past due"
OWED = "Owed"
SALES = "Sales"
FORECAST = "Forecast"

PUBLIC_ON_HAND = "national inv"  # marks the public backorder data, which has lead times in weeks
OUTCOME = Names(
    "went on backorder, went on back order; outcome; backorder, backordered, is backorder, on backorder, "
    "backorder flag; stock out, stocked out, out of stock, ran out; target, label"
)

_OF_ITEMS = {column.heading: column for column in ITEMS.columns}
COLUMNS = (
    Column(ON_HAND, "number", f"{PUBLIC_ON_HAND}; {_OF_ITEMS[ON_HAND].also}, inventory level, current inventory"),
    _OF_ITEMS[LEAD_TIME],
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


class Window(NamedTuple):
    """The sales of the last so many months, or the forecast for the next."""

    kind: str
    months: float

    @property
    def heading(self) -> str:
        return f"{self.kind} {self.months:g} month{'' if self.months == 1 else 's'}"


def window_of(heading: str) -> Window | None:
    """For headings such as sales_3_month, Forecast next 13 weeks or Sales. One that names no span means a month."""
    parts = [_NUMBERS.get(part, part) for word in words(heading) for part in re.findall(r"\d+|\D+", word)]
    kind = next((kind for kind, known in _KINDS.items() if known & set(parts)), None)
    span = " ".join(part for part in parts if part not in _FILLERS.union(*_KINDS.values()))
    if kind and not span:
        return Window(kind, 1.0)
    for unit, months in _UNITS.items():
        if kind and (match := re.fullmatch(rf"(?:([1-9]\d{{0,2}}) )?(?:{unit})", span)):
            return Window(kind, round(int(match[1] or 1) * months, 2))
    return None
