"""The columns of each input table, and the other names that exports give them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.keys import KEYS, STOCK_KEYS, USUAL_GROUPS
from demandsheet.ingest import headings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.headings import Names, plain

# An `end` is a date that closes a span: written as a month, it is that month's last day.
# An `answer` is Yes or No, read as 1 or 0.
CellKind = Literal["text", "number", "share", "date", "end", "answer"]


@dataclass(frozen=True)
class Column:
    """A column of an input table: our heading for it, and how it is found and read."""

    heading: str
    kind: CellKind = "text"
    also: str = ""  # other names, in ranks as for `Names`
    lowest: float = float("-inf")
    highest: float = float("inf")
    part: bool = False  # a share that cannot pass 100%, so that a larger number can only be one of percent
    in_weeks: str = ""  # names under which a number of days is given in weeks
    optional: bool = False  # a sheet shows it only where it is in use
    scope: bool = False  # a key or a group, which says what a row is for
    first: bool = False  # of several columns that could be it, the first is, where otherwise the user must choose
    named: str = ""  # the heading or the letter that the user gave for it, which alone counts

    @cached_property
    def names(self) -> Names:
        return Names(f"{self.heading}; {self.also}; {self.in_weeks}")

    def scale(self, heading: str) -> int:
        """What a figure under this heading is multiplied by."""
        return 7 if heading in Names(self.in_weeks) else 1


@dataclass(frozen=True)
class Spec:
    """The schema of an input table. Those in `SPECS` are the input sheets, in the order of their tabs."""

    name: str
    columns: tuple[Column, ...]
    required: tuple[str, ...] = ()  # headings, or alternatives as "Quantity or Percent", or `ANY_SCOPE`
    lenient: bool = False  # a cell that cannot be read counts as blank, where otherwise it stops the run
    grouped: bool = True  # it has a column for each group
    further: Callable[[Headed, int], Column | None] | None = None  # how to read any other column, if at all

    @property
    def scope(self) -> tuple[str, ...]:
        """The headings of its keys and groups."""
        return tuple(column.heading for column in self.columns if column.scope)

    def with_groups(self, groups: Iterable[str]) -> "Spec":
        """With a column for each group whose name it does not use already.

        >>> BUDGET.with_groups(["Brand", "category"]).scope
        ('Item', 'Branch', 'Channel', 'Category', 'Supplier', 'Brand')
        """
        used = {plain(column.heading) for column in self.columns}
        added = {plain(name): name for name in groups if self.grouped and plain(name) not in used}
        return replace(self, columns=(*self.columns, *scope_columns(*added.values())))


def blank_column(column: Column, length: int) -> NDArray[Any]:
    if column.kind == "text":
        return np.full(length, "", object)
    return np.full(length, "NaT", "M8[s]") if column.kind in ("date", "end") else np.full(length, np.nan)


_OTHER_NAMES = {
    "Item": headings.ITEM.ranks.replace("model,", ""),
    "Branch": headings.BRANCH.ranks,
    "Channel": headings.CHANNEL.ranks,
    "Category": headings.CATEGORY.ranks,
    "Supplier": headings.SUPPLIER.ranks,
}
_ALWAYS_SHOWN = ("Item", "Branch", "Category")


def scope_columns(*names: str) -> tuple[Column, ...]:
    """The columns of these keys and groups, with the other names that they go by."""
    return tuple(
        Column(name, also=_OTHER_NAMES.get(name, ""), optional=name not in _ALWAYS_SHOWN, scope=True) for name in names
    )


def _driver(table: Headed, at: int) -> Column | None:
    return Column(table.headings[at], "number") if table.holds_numbers(at) else None


SCOPE = scope_columns(*KEYS, *USUAL_GROUPS)
ANY_SCOPE = "Item or Category"  # as a message words it: any key or group will do
DATE = Column("Date", "date", "month, week, datum")
TO = Column("To", "end", "to date, end, end date, until")
PRICE = Column("Price", "number", "unit price, selling price, sales price, sell price, list price, preis", lowest=0)
COST = Column("Cost", "number", "unit cost, cost price, standard cost, purchase price", lowest=0)

ITEMS = Spec(
    "Items",
    (
        *scope_columns(*KEYS),
        Column("Description", also="item description, product description, bezeichnung; item name, product name, name"),
        *scope_columns(*USUAL_GROUPS),
        PRICE,
        COST,
        Column(
            "On hand",
            "number",
            "stock on hand, quantity on hand, on hand quantity, soh, qoh; stock, inventory, current stock, "
            "stock level, stock quantity, bestand",
        ),
        Column("Counted on", "date", "count date, stock date, counted"),
        Column(
            "Lead time days",
            "number",
            "lead time in days, lead days, lt days; lead time",
            lowest=0,
            in_weeks="lead time weeks, lead time in weeks, lead time wks",
        ),
        Column("Lead time deviation", "number", "lead time deviation days, lead time sd, lead time std", lowest=0),
        Column("Minimum order", "number", "moq, minimum order quantity, min order, min order quantity", lowest=0),
        Column("Pack size", "number", "order multiple, case size, pack quantity, case pack", lowest=0),
        Column("Service level", "share", "service level percent, target service level", 0.5, 0.9999, part=True),
        Column("Replaces", also="predecessor"),
        Column("Start", "date", "start date, launch, launch date"),
        Column("End", "end", "end date, end of life"),
        Column("Model"),
        Column("Competitor sales", "number", lowest=0),
        Column("Similar to", also="like item"),
    ),
    required=("Item",),
    lenient=True,
)
ORDERS = Spec(
    "Orders",
    (
        *scope_columns(*STOCK_KEYS),
        Column("Due", "date", "due date, due on, delivery date, expected, expected date, eta, arrival date; date"),
        Column("Quantity", "number", f"open quantity, outstanding quantity, on order; {headings.QUANTITY.ranks}"),
    ),
    required=("Item", "Due", "Quantity"),
    grouped=False,
)
EVENTS = Spec(
    "Events",
    (
        *SCOPE,
        Column("From", "date", "from date, start, start date; date"),
        TO,
        Column("Kind", also="event, event type"),
        Column("Uplift", "share", "uplift percent, lift"),
        Column("Type"),
        Column("Discount", "share", "discount percent", part=True),
    ),
    required=(ANY_SCOPE, "From"),
)
OVERRIDES = Spec(
    "Overrides",
    (
        *SCOPE,
        DATE,
        Column("Quantity", "number", headings.QUANTITY.ranks),
        Column("Percent", "share", "percentage, pct, change percent"),
        Column("By", also="who, author"),
        Column("Reason", also="why, comment"),
        Column("Period"),
        Column("Branch quantity", "number"),
    ),
    required=(ANY_SCOPE, "Date", "Quantity or Percent"),
)
BUDGET = Spec(
    "Budget",
    (*SCOPE, DATE, Column("Revenue", "number", "budget, budget revenue; amount"), Column("Period")),
    required=("Date", "Revenue"),
)
DRIVERS = Spec(
    "Drivers",
    (*SCOPE, replace(DATE, also=f"from, from date, start, start date; {DATE.also}"), TO, PRICE, COST),
    required=("Date",),
    further=_driver,
)
SPECS = {spec.name: spec for spec in (ITEMS, ORDERS, EVENTS, DRIVERS, OVERRIDES, BUDGET)}
