"""What a sales export says beside the units: details of its items, promotions and stock-outs."""

from functools import cache, partial

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Mask, Texts
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.keys import KEYS
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.sales.codes import commonest
from demandsheet.ingest.sales.records import Records
from demandsheet.ingest.sales.timeline import Timeline
from demandsheet.ingest.schemas import ITEMS
from demandsheet.ingest.tables import find_columns
from demandsheet.io.amounts import read_amounts, readings
from demandsheet.io.grid import Grid, cell_text

# Model, Start and End mean other things in an export than on the Items sheet.
CARRIED = (
    "Description",
    "Supplier",
    "Price",
    "Cost",
    "On hand",
    "Lead time days",
    "Lead time deviation",
    "Minimum order",
    "Pack size",
)
COLUMNS = tuple(column for column in ITEMS.columns if column.heading in CARRIED)
REGULAR_PRICE = 0.9  # the quantile of an item's prices so far
YES = {"true", "yes", "y", "x", "ja", "oui", "si", "wahr"}
NO = {"false", "no", "n", "nein", "non", "none", "falsch", "-"}

CARRIED_OVER = Topic(
    "details_from_sales", "The sales also give {details}.", "These stand where Items gives none.", "Sales"
)
FLAGGED = Topic("events_from_sales", "{heading} marks {count:,} rows.", "Each counts as a {kind} event.", "Sales")


def _latest(records: Records, given: Mask) -> np.ndarray:
    """For each item, the latest of these rows of the table, or -1."""
    rows = np.flatnonzero(given & (records.codes.rows[:, 0] >= 0))
    order = np.maximum(records.days[rows, 0].astype(np.int64), -(10**6)) + 10**6
    latest = np.full(len(records.codes.index), -1)
    np.maximum.at(latest, records.codes.rows[rows, 0], order * len(given) + rows)
    return np.where(latest < 0, -1, latest % len(given))


def detail_columns(records: Records) -> dict[str, int]:
    if not records.roles.items:
        return {}
    others = set(records.other_columns)
    taken = tuple(at for at in range(records.table.body.width) if at not in others)
    found = find_columns(records.table, COLUMNS, taken) if others else {}
    return {heading: positions[0] for heading, positions in found.items()}


def _numbers(records: Records, column: int, settings: Settings) -> Floats:
    """A detail that cannot be read is not worth stopping for."""
    try:
        return read_amounts(records.table.body.column(column), settings, records.cells).values[:, 0]
    except InputError:
        return np.full(records.table.body.height, np.nan)


def read_catalogue(records: Records, settings: Settings, findings: Findings) -> pd.DataFrame:
    table, rows, count = records.table, records.codes.rows[:, 0], len(records.codes.index)
    catalogue: dict[str, np.ndarray] = {group: records.codes.index[group] for group in records.roles.groups}
    found = detail_columns(records)
    for column in (column for column in COLUMNS if column.heading in found):
        position = found[column.heading]
        if column.kind == "text":
            catalogue[column.heading] = commonest(table.body.column(position), rows[:, None], count)
            continue
        values = _numbers(records, position, settings) * column.scale(table.headings[position])
        given = (values >= column.lowest) & (rows >= 0)
        latest = np.append(values, np.nan)[_latest(records, given)]
        if column.heading == "Cost" and "unit" not in table.plain[position] and _follows_units(records, values, given):
            continue
        if column.heading in ("Price", "Cost") and given.any():
            # The middle one of the last year, so that neither a promotion nor an old list price decides.
            days = records.days[:, 0]
            recent = given & (values > 0) & ~(days < days[_latest(records, given)][rows] - 365)
            usual = pd.Series(values[recent]).groupby(rows[recent]).median().reindex(range(count)).to_numpy()
            latest = np.where(np.isnan(usual), latest, usual)
        if given.any():
            catalogue[column.heading] = latest
        dated = column.heading == "On hand" and records.days.shape[1] == 1 and given.any()
        if dated and not np.isnat(counted := _counted_on(records, given)).all():
            catalogue["Counted on"] = counted
    if taken := [f"{heading} from {table.name(found[heading])}" for heading in catalogue if heading in found]:
        findings.note(CARRIED_OVER, details=", ".join(taken))
    return pd.DataFrame(catalogue, index=pd.RangeIndex(count))


def _counted_on(records: Records, given: Mask) -> np.ndarray:
    """For a count that the item has outsold: the day before the sales' next date. Any other is as of their end."""
    days = np.append(records.days[:, 0], np.datetime64("NaT", "D"))
    counted, sold = days[_latest(records, given)], days[_latest(records, records.usable[:, 0])]
    dates = np.unique(days)
    following = dates[np.searchsorted(dates, counted, "right").clip(max=len(dates) - 1)]
    return np.where(sold > counted, following - 1, np.datetime64("NaT", "D")).astype("M8[s]")


def _follows_units(records: Records, costs: Floats, given: Mask) -> bool:
    """Whether a cost is that of the whole row, and not of one unit."""
    units = np.nansum(records.units, axis=1)
    rows = given & (units > 0) & (costs > 0)
    logs = pd.DataFrame({"each": np.log(costs[rows]), "whole": np.log(costs[rows] / units[rows])})
    spread = logs.groupby(records.codes.rows[rows, 0]).std().mean()
    return bool(spread["whole"] < spread["each"])


def _answers(cells: Grid) -> tuple[Mask, Mask, Texts]:
    """The cells that say yes, those that say no, and any words of their own."""
    values, index = cells.distinct()
    texts = np.array([cell_text(value) for value in values], object)
    numbers = np.fmax(*readings(values))
    no = np.array([text.casefold() in NO for text in texts]) | (numbers == 0)
    plain_yes = np.array([text.casefold() in YES for text in texts]) | (numbers > 0)
    worded = np.array([isinstance(value, str) for value in values]) & ~no & ~plain_yes & np.isnan(numbers)
    return (plain_yes | worded)[index[:, 0]], no[index[:, 0]], np.where(worded, texts, "")[index[:, 0]]


def flag_columns(records: Records) -> list[int]:
    flags = (headings.IN_STOCK, headings.OUT_OF_STOCK, headings.PROMOTION)
    if not (records.roles.dates and len(records.roles.quantities) == 1):
        return []
    return [at for at in records.other_columns if any(records.table.headings[at] in names for names in flags)]


def read_flags(records: Records, timeline: Timeline, settings: Settings, findings: Findings) -> pd.DataFrame:
    """Rows for the Events table, one per flagged row of the sales, future ones included."""
    table, codes, parts = records.table, records.codes, []
    discounts = cache(partial(_discounts, records, settings))  # the same for every column of promotions
    for column in flag_columns(records):
        heading = table.headings[column]
        yes, no, words = _answers(table.body.column(column))
        rows = np.flatnonzero((no if heading in headings.IN_STOCK else yes) & records.placed[:, 0])
        periods, promotion = timeline.own.position(records.days[rows, 0]), heading in headings.PROMOTION
        kind = "promotion" if promotion else "stock-out"
        part = {
            **{key: codes.index[key][codes.rows[rows, 0]] for key in KEYS},
            "From": timeline.own.first_day(periods).astype("M8[s]"),
            "To": (timeline.own.first_day(periods + 1) - 1).astype("M8[s]"),
            "Kind": kind,
            "Type": np.where(words[rows] == "", heading, words[rows]) if promotion else "",
            "Discount": discounts()[rows] if promotion else np.nan,
        }
        if len(rows):
            parts.append(pd.DataFrame(part))
            findings.note(FLAGGED, heading=heading, count=len(rows), kind=kind)
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _discounts(records: Records, settings: Settings) -> Floats:
    """Off the regular price as it stood on the row's day. Later prices have no say, or a backtest would see ahead."""
    discounts = np.full(records.table.body.height, np.nan)
    if (column := detail_columns(records).get("Price")) is None:
        return discounts
    lines = pd.DataFrame({"row": records.codes.rows[:, 0], "day": records.days[:, 0]})
    lines["price"] = _numbers(records, column, settings)
    lines = lines[records.placed[:, 0] & (lines["price"] > 0)].sort_values(["row", "day"])
    lines["regular"] = lines.groupby("row")["price"].expanding().quantile(REGULAR_PRICE, "higher").to_numpy()
    regular = lines.groupby(["row", "day"])["regular"].transform("last")
    discounts[lines.index] = (1 - lines["price"] / regular).clip(lower=0)
    return discounts
