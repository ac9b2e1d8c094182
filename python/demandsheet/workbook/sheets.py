"""The sheets of a planning workbook, in the order of their tabs: whose each is, its columns, and their formats.

An input sheet takes all of that from its `Spec`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from demandsheet.core.keys import CATEGORY, KEYS, STOCK_KEYS
from demandsheet.ingest import schemas
from demandsheet.ingest.schemas import Spec
from demandsheet.planning.columns import FURTHER_KEYS
from demandsheet.workbook import style
from demandsheet.workbook.style import CENTS, DATE, FINE_PERCENT, GENERAL, PERCENT, RATIO, TEXT, UNITS, WHOLE, WORDS

DASHBOARD = "Dashboard"
VIEW = "View"
SERIES = "Series"
LAYOUT = "Layout"
NOTES = "Notes"
COUNTS = "Counts"
_OURS = " (demandsheet)"  # after the name of a sheet of ours, where one of the user's had that name first


class Owner(Enum):
    """Who fills a sheet."""

    USER = auto()
    PRODUCT = auto()  # rewritten by each refresh, around whatever the user has added
    HIDDEN = auto()  # rewritten whole


@dataclass(frozen=True)
class Sheet:
    owner: Owner
    headings: tuple[str, ...] = ()  # in the empty workbook; a refresh may write more
    keys: tuple[str, ...] = ()  # those of these columns that a table has tell its rows apart
    formats: Mapping[str, str] = field(default_factory=dict)  # by heading


_BY_KIND = {"text": WORDS, "number": GENERAL, "share": PERCENT, "date": DATE, "end": DATE}
_ROW, _POSITION = ", ".join(KEYS), ", ".join(STOCK_KEYS)


def row_keys_of(spec: Spec) -> tuple[str, ...]:
    """An entry with a date is known by its scope, its dates and its kind; any other by its keys."""
    dates = [column.heading for column in spec.columns if column.kind in ("date", "end")]
    if set(dates).isdisjoint(spec.required):
        return tuple(key for key in spec.scope if key in KEYS)
    named = {*spec.scope, *dates, "Kind"}
    return tuple(column.heading for column in _in_order(spec) if column.heading in named)


def _in_order(spec: Spec) -> list[schemas.Column]:
    """Users' formulas know the columns by their places, so these stay as in format 1."""
    places = {"Competitor sales": 1} if spec is schemas.ITEMS else {KEYS[0]: -2, CATEGORY: -1}
    return sorted(spec.columns, key=lambda column: places.get(column.heading, 0))


def _input(spec: Spec) -> Sheet:
    """A column has the format of its kind, unless its heading is among the `_UNUSUAL`."""
    formats = {
        each.heading: TEXT if each.scope else _UNUSUAL.get(each.heading, _BY_KIND[each.kind]) for each in spec.columns
    }
    headings = tuple(column.heading for column in _in_order(spec) if not column.optional)
    return Sheet(Owner.USER, headings, row_keys_of(spec), formats)


def _table(*columns: tuple[str, str], keys: str = "", owner: Owner = Owner.PRODUCT) -> Sheet:
    formats = _formats(columns)
    headings = tuple(heading for heading in formats if heading not in FURTHER_KEYS)
    return Sheet(owner, headings, tuple(filter(None, keys.split(", "))), formats)


def _formats(columns: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From runs of headings, each with the format that they share."""
    return {heading: number_format for headings, number_format in columns for heading in headings.split(", ")}


_UNUSUAL = _formats(
    (
        ("Price, Cost", CENTS),
        ("On hand, Minimum order, Pack size, Competitor sales, Revenue", WHOLE),
        ("Service level, Percent", FINE_PERCENT),
        ("Replaces, Similar to", TEXT),
    )
)
SHEETS = {
    DASHBOARD: Sheet(Owner.PRODUCT),
    "Plan": _table((_ROW, TEXT), ("Model", WORDS), ("Correction", RATIO), ("Note", TEXT), keys=_ROW),
    "Backorders": _table(
        (_POSITION, TEXT),
        ("Flag", WORDS),
        ("Probability", PERCENT),
        ("Runs out", DATE),
        ("Units short, Safety stock", UNITS),
        ("Order quantity", WHOLE),
        ("Order by", DATE),
        ("Reason", WORDS),
        ("On hand, On order", WHOLE),
        ("Reorder point", UNITS),
        ("Money at stake", WHOLE),
        ("Excess units", UNITS),
        ("Excess value", WHOLE),
        ("Learned probability", PERCENT),
        ("Learned flag, Learned reason", WORDS),
        keys=_POSITION,
    ),
    "Forecast": _table(
        (_ROW, TEXT),
        ("Date", DATE),
        ("Forecast, Low, High, Corrected, Plan", UNITS),
        ("Revenue, Margin", WHOLE),
        (CATEGORY, TEXT),
        keys=f"{_ROW}, Date",
    ),
    "Summary": _table(
        ("View", WORDS),
        (", ".join((CATEGORY, *KEYS[1:])), TEXT),
        ("Span, Period", WORDS),
        ("From", DATE),
        ("Units", UNITS),
        ("Revenue, Margin", WHOLE),
        ("Actual units", UNITS),
        ("Actual revenue, Expected revenue", WHOLE),
        ("Last year units", UNITS),
        ("Last year revenue, Comparable revenue, Budget, Against budget", WHOLE),
        ("Change on last year, Covered", FINE_PERCENT),
        keys=", ".join(("View", CATEGORY, *KEYS[1:], "Span", "Period")),
    ),
    "Checks": _table(("Sheet, Cell, Finding, Action, Needs a look", WORDS), keys="Sheet, Finding"),
    "Sales": Sheet(Owner.USER, formats={"Fiscal year": GENERAL}),
    **{name: _input(spec) for name, spec in schemas.SPECS.items()},
    "Outcomes": _table(
        ("Item", TEXT),
        ("On hand", WHOLE),
        ("Lead time days", GENERAL),
        ("In transit, Forecast 3 month", WORDS),
        ("Sales 3 month", WHOLE),
        ("Went on backorder", WORDS),
        keys="Item",
        owner=Owner.USER,
    ),
    "Settings": _table(("Setting", WORDS), ("Value", GENERAL), ("Meaning", WORDS), keys="Setting", owner=Owner.USER),
    "Accuracy": _table(
        (_ROW, TEXT),
        ("Model, Demand class", WORDS),
        ("Missing periods", WHOLE),
        ("MAPE", FINE_PERCENT),
        ("MASE", RATIO),
        ("WMAPE, WD, Gain over naive", FINE_PERCENT),
        ("Treatment", WORDS),
        ("MAPE skipped", WHOLE),
        ("Correction", RATIO),
        ("Remark", WORDS),
        keys=_ROW,
    ),
    "Portfolio": _table(
        ("Item", TEXT),
        ("Sales", WHOLE),
        ("Rank", GENERAL),
        ("Cumulative share", FINE_PERCENT),
        ("ABC", WORDS),
        ("RMS", RATIO),
        ("MGR", FINE_PERCENT),
        ("Role, Guide model, Growth", WORDS),
        (CATEGORY, TEXT),
        keys="Item",
    ),
    "Concentration": _table(
        ("Year", GENERAL),
        ("Top 10, Top 20, Top 30, Top 40, Top 50, Recurring, Rest of top 10", FINE_PERCENT),
        keys="Year",
    ),
    "Recurring": _table(
        ("Item", TEXT),
        ("Years in top 10", WHOLE),
        ("Every year", WORDS),
        ("Latest rank", WHOLE),
        ("Latest share", FINE_PERCENT),
        keys="Item",
    ),
    "Changes": _table(
        (_ROW, TEXT),
        ("Last cycle, This cycle, Change", UNITS),
        ("Change percent", FINE_PERCENT),
        ("Revenue change", WHOLE),
        ("Cause", WORDS),
        keys=_ROW,
    ),
    "Tracking": _table(
        ("Lag", GENERAL),
        ("Compared", WHOLE),
        ("Forecast WMAPE, Forecast bias, Plan WMAPE, Plan bias", FINE_PERCENT),
        ("Overrides", WHOLE),
        ("WMAPE without overrides, WMAPE with overrides", FINE_PERCENT),
        ("Overrides helped", WORDS),
        keys="Lag",
    ),
    "Archive": _table(
        ("Cycle, Period", WORDS),
        (_ROW, TEXT),
        ("Measure", WORDS),
        ("Lag 1", UNITS),
        keys=f"Cycle, Period, {_ROW}, Measure",
    ),
    NOTES: _table(("When", DATE), ("Sheet, Row, Heading, Text, Why", WORDS), owner=Owner.USER),
    "Record": Sheet(Owner.HIDDEN, ("Entry", "Value", "Item", "Branch", CATEGORY, "Model", "Correction", "Note")),
    LAYOUT: Sheet(Owner.HIDDEN, ("Sheet", "Rows", "Headings", "Checksum", "Fingerprint")),
    COUNTS: Sheet(Owner.HIDDEN, ("Row", "On hand", "Counted on", "Exported", "Sales end", "Sales cells")),
    SERIES: Sheet(Owner.HIDDEN, ("Label", "Item")),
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
PLANNED_FROM = tuple(name for name, sheet in SHEETS.items() if sheet.owner is Owner.USER and name != NOTES)


def is_table(sheet: str) -> bool:
    """One that the user sees."""
    return sheet != DASHBOARD and sheet not in HIDDEN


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
