"""The columns of each input table, and the other names that exports give them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from demandsheet.ingest import headings
from demandsheet.ingest.headings import Names

# An `end` is a date that closes a span: written as a month, it is that month's last day.
Kind = Literal["text", "number", "share", "date", "end"]


@dataclass(frozen=True)
class Column:
    heading: str
    kind: Kind = "text"
    also: str = ""  # other names, in ranks as for `Names`
    lowest: float = float("-inf")
    highest: float = float("inf")
    part: bool = False  # a share that cannot pass 100%, so that a larger number can only be one of percent
    in_weeks: str = ""  # names under which a number of days is given in weeks

    @cached_property
    def names(self) -> Names:
        return Names(f"{self.heading}; {self.also}; {self.in_weeks}")

    def scale(self, heading: str) -> int:
        """What a figure under this heading is multiplied by."""
        return 7 if heading in Names(self.in_weeks) else 1


@dataclass(frozen=True)
class Spec:
    name: str
    columns: tuple[Column, ...]
    required: tuple[str, ...] = ()  # headings, or alternatives as "Item or Category"
    lenient: bool = False  # a cell that cannot be read counts as blank, where otherwise it stops the run


def blank_column(column: Column, length: int) -> NDArray[Any]:
    if column.kind == "text":
        return np.full(length, "", object)
    return np.full(length, "NaT", "M8[s]") if column.kind in ("date", "end") else np.full(length, np.nan)


ITEM = Column("Item", also=headings.ITEM.ranks.replace("model,", ""))
BRANCH = Column("Branch", also=headings.BRANCH.ranks)
CATEGORY = Column("Category", also=headings.CATEGORY.ranks)
DATE = Column("Date", "date", "month, week, datum")

ITEMS = Spec(
    "Items",
    (
        ITEM,
        BRANCH,
        Column("Description", also="item description, product description, bezeichnung; item name, product name, name"),
        CATEGORY,
        Column("Price", "number", "unit price, selling price, sales price, sell price, list price, preis", lowest=0),
        Column("Cost", "number", "unit cost, cost price, standard cost, purchase price", lowest=0),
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
        ITEM,
        BRANCH,
        Column("Due", "date", "due date, due on, delivery date, expected, expected date, eta, arrival date; date"),
        Column("Quantity", "number", f"open quantity, outstanding quantity, on order; {headings.QUANTITY.ranks}"),
    ),
    required=("Item", "Due", "Quantity"),
)
EVENTS = Spec(
    "Events",
    (
        ITEM,
        CATEGORY,
        BRANCH,
        Column("From", "date", "from date, start, start date; date"),
        Column("To", "end", "to date, end, end date, until"),
        Column("Kind", also="event, event type"),
        Column("Uplift", "share", "uplift percent, lift"),
        Column("Type"),
        Column("Discount", "share", "discount percent", part=True),
    ),
    required=("Item or Category", "From"),
)
OVERRIDES = Spec(
    "Overrides",
    (
        ITEM,
        CATEGORY,
        BRANCH,
        DATE,
        Column("Quantity", "number", headings.QUANTITY.ranks),
        Column("Percent", "share", "percentage, pct, change percent"),
        Column("By", also="who, author"),
        Column("Reason", also="why, comment"),
        Column("Period"),
        Column("Branch quantity", "number"),
    ),
    required=("Item or Category", "Date", "Quantity or Percent"),
)
BUDGET = Spec(
    "Budget",
    (ITEM, CATEGORY, BRANCH, DATE, Column("Revenue", "number", "budget, budget revenue; amount"), Column("Period")),
    required=("Date", "Revenue"),
)
SPECS = {spec.name: spec for spec in (ITEMS, ORDERS, EVENTS, OVERRIDES, BUDGET)}
