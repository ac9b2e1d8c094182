"""Which sheets a planning workbook has, in the order of their tabs, and whose they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from demandsheet.workbook import style

DASHBOARD = "Dashboard"
VIEW = "View"
SERIES = "Series"
LAYOUT = "Layout"
NOTES = "Notes"
COUNTS = "Counts"
_OURS = " (demandsheet)"  # after the name of a sheet of ours, where one of the user's had that name first


class Owner(Enum):
    USER = auto()
    PRODUCT = auto()  # rewritten by each refresh, around whatever the user has added
    HIDDEN = auto()  # rewritten whole


@dataclass(frozen=True)
class Sheet:
    owner: Owner
    headings: tuple[str, ...] = ()  # in the empty workbook; a refresh may write more
    keys: tuple[str, ...] = ()  # the columns that tell its rows apart


def _sheet(owner: Owner, keys: str, others: str) -> Sheet:
    key_headings = tuple(keys.split(", ")) if keys else ()
    return Sheet(owner, (*key_headings, *others.split(", ")), key_headings)


SHEETS = {
    DASHBOARD: Sheet(Owner.PRODUCT),
    "Plan": _sheet(Owner.PRODUCT, "Item, Branch", "Model, Correction, Note"),
    "Backorders": _sheet(
        Owner.PRODUCT,
        "Item, Branch",
        "Flag, Probability, Runs out, Units short, Safety stock, Order quantity, Order by, Reason",
    ),
    "Forecast": _sheet(Owner.PRODUCT, "Item, Branch, Date", "Forecast, Low, High, Corrected, Plan, Revenue, Margin"),
    "Summary": _sheet(Owner.PRODUCT, "View, Category, Branch, Span, Period", "From, Units, Revenue, Margin"),
    "Checks": Sheet(Owner.PRODUCT, ("Sheet", "Cell", "Finding", "Action", "Needs a look"), ("Sheet", "Finding")),
    "Sales": Sheet(Owner.USER),
    "Items": _sheet(
        Owner.USER,
        "Item, Branch",
        "Description, Category, Price, Cost, On hand, Counted on, Lead time days, Lead time deviation, Minimum order, "
        "Pack size, Service level, Replaces, Start, End, Model, Similar to, Competitor sales",
    ),
    "Orders": _sheet(Owner.USER, "Item, Branch, Due", "Quantity"),
    "Events": _sheet(Owner.USER, "Item, Category, Branch, From, To, Kind", "Uplift, Type, Discount"),
    "Overrides": _sheet(
        Owner.USER, "Item, Category, Branch, Date", "Quantity, Percent, By, Reason, Period, Branch quantity"
    ),
    "Budget": _sheet(Owner.USER, "Item, Category, Branch, Date", "Revenue, Period"),
    "Outcomes": _sheet(
        Owner.USER, "Item", "On hand, Lead time days, In transit, Forecast 3 month, Sales 3 month, Went on backorder"
    ),
    "Settings": _sheet(Owner.USER, "Setting", "Value, Meaning"),
    "Accuracy": _sheet(
        Owner.PRODUCT, "Item, Branch", "Model, Demand class, Missing periods, MAPE, MASE, WMAPE, WD, Gain over naive"
    ),
    "Portfolio": _sheet(
        Owner.PRODUCT, "Item", "Sales, Rank, Cumulative share, ABC, RMS, MGR, Role, Guide model, Growth, Category"
    ),
    "Concentration": _sheet(Owner.PRODUCT, "Year", "Top 10, Top 20, Top 30, Top 40, Top 50"),
    "Recurring": _sheet(Owner.PRODUCT, "Item", "Years in top 10, Every year, Latest rank, Latest share"),
    "Changes": _sheet(Owner.PRODUCT, "Item, Branch", "Last cycle, This cycle, Change"),
    "Tracking": _sheet(Owner.PRODUCT, "Lag", "Compared, Forecast WMAPE, Forecast bias, Plan WMAPE, Plan bias"),
    "Archive": _sheet(Owner.PRODUCT, "Cycle, Period, Item, Branch, Measure", "Lag 1"),
    NOTES: _sheet(Owner.USER, "", "When, Sheet, Row, Heading, Text, Why"),
    "Record": _sheet(Owner.HIDDEN, "", "Entry, Value, Item, Branch, Category, Model, Correction, Note"),
    LAYOUT: _sheet(Owner.HIDDEN, "", "Sheet, Rows, Headings, Checksum"),
    COUNTS: _sheet(Owner.HIDDEN, "", "Row, On hand, Counted on, Exported, Sales end, Sales cells"),
    SERIES: _sheet(Owner.HIDDEN, "", "Label, Item"),
    VIEW: Sheet(Owner.HIDDEN),
}

# Those of format 1. A workbook gains each of the others when it is next refreshed.
FIRST_SHEETS = frozenset(
    (
        *("Dashboard", "Plan", "Backorders", "Forecast", "Summary", "Checks", "Sales", "Items", "Orders", "Events"),
        *("Overrides", "Budget", "Outcomes", "Settings", "Accuracy", "Portfolio", "Concentration", "Recurring"),
        *("Changes", "Tracking", "Archive", "Record", "Layout", "Series", "View"),
    )
)
HIDDEN = {name for name, sheet in SHEETS.items() if sheet.owner is Owner.HIDDEN}


def tab_name(sheet: str, tabs: Iterable[str]) -> str:
    """What a sheet is called among a workbook's `tabs`, whose letter case does not count."""
    spelled = {tab.casefold(): tab for tab in tabs}
    return spelled.get((sheet + _OURS).casefold()) or spelled.get(sheet.casefold(), sheet)


def new_tab_name(sheet: str, tabs: Iterable[str]) -> str:
    """The user's sheet keeps its name, since formulas, macros and other files may know it by that."""
    return sheet + _OURS if sheet.casefold() in map(str.casefold, tabs) else sheet


def header_fill(sheet: str) -> str:
    """The sheets that the user fills in have a colour of their own."""
    return style.TEAL if sheet in SHEETS and SHEETS[sheet].owner is Owner.USER else style.NAVY
