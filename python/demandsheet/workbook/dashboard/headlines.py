"""The Dashboard's headline figures and its two ranked lists."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats
from demandsheet.core.keys import STOCK_KEYS
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.wording import amount, counted
from demandsheet.ingest.sales.roles import plural
from demandsheet.inventory.status import Flag
from demandsheet.planning.plan import Plan
from demandsheet.workbook.dashboard.view import LEFT_LIST, LISTED, RIGHT_LIST, View
from demandsheet.workbook.staleness import old_sales

UNKNOWN = "–"
SHORTAGES = (Flag.SHORT, Flag.AT_RISK)


class Tile(NamedTuple):
    label: str
    value: float | str
    note: str


def item_figures(plan: Plan) -> pd.DataFrame:
    """For each planned row, all that the Dashboard says of it but its stock."""
    sold, items = plan.outlook.sold, plan.outlook.items.reset_index(drop=True)
    units = plan.quantities.sum(axis=1)
    own = {
        "Label": _labels(sold.index.frame(), items["Description"]),
        "Item": sold.index["Item"],
        "Units": units,
        "Revenue": units * items["Price"],
        "Margin": units * (items["Price"] - items["Cost"]),
        "Role": plan.portfolio.roles,
        "Peak": plan.outlook.forecast.calendar.dates[plan.quantities.argmax(axis=1)],
        "Units tested": np.nansum(plan.outlook.forecast.backtest.actuals, axis=(1, 2)),
    }
    accuracy = plan.outlook.forecast.accuracy
    own |= {"Model": plan.outlook.forecast.models, "Demand class": accuracy.demand_class, "WMAPE": accuracy.wmape}
    return pd.DataFrame(own)


def stock_figures(plan: Plan) -> pd.DataFrame:
    """For each stock position, which its channels share, its label and its figures on Backorders."""
    table, first_rows = plan.backorders.table, np.unique(plan.backorders.position_of_row, return_index=True)[1]
    keys = table.filter(STOCK_KEYS)
    labels = _labels(keys, plan.outlook.items["Description"].iloc[first_rows])
    return table.drop(columns=keys.columns).assign(Label=labels)


def _labels(keys: pd.DataFrame, descriptions: pd.Series) -> pd.Series:
    label, *parts = (codes.astype("str") for _, codes in keys.items())
    for part in *parts, descriptions.astype("str").str.slice(0, 60).set_axis(label.index):
        label = label.where(part == "", label + " · " + part)
    return label


def scope(index: SeriesIndex) -> str:
    """What is planned, in words.

    >>> scope(SeriesIndex.of({"Item": ["A", "A"], "Branch": ["North", "North"], "Channel": ["Web", "Shop"]}))
    '1 item in branch North and 2 channels'
    """
    counts = {key: int(index.numbers(key).max()) + 1 for key in index.keys}
    items = counted(counts.pop("Item"), "item")
    where = [
        f"{key.lower()} {index[key][0]}" if count == 1 else f"{count:,} {plural(key)}" for key, count in counts.items()
    ]
    return f"{items} in {' and '.join(where)}" if where else items


def show_headlines(view: View, plan: Plan, figures: pd.DataFrame, stock: pd.DataFrame) -> None:
    sold, ahead = plan.outlook.sold, plan.outlook.forecast.calendar
    parts = [scope(sold.index), f"{counted(ahead.length, ahead.period)}, {_day(ahead.start)} to {_day(ahead.last_day)}"]
    parts = [alert, *parts] if (alert := old_sales(plan)) else [*parts, f"sales up to {_day(sold.last_day)}"]
    view.set_text("Subtitle", "  ·  ".join(parts))
    tiles = [_units(plan), _revenue(figures), _error(figures, ahead.period), *_stock_tiles(stock)]
    for column, values in zip(("Tile label", "Tile value", "Tile note"), zip(*tiles, strict=True), strict=True):
        view.set(column, values)


def show_lists(view: View, figures: pd.DataFrame, stock: pd.DataFrame) -> None:
    """Shortages and excess stock. Without any stock figures, the items that matter most take their place."""
    if stock["On hand"].notna().any():
        short = stock[stock["Flag"].isin(SHORTAGES)]
        by = "money at stake" if short["Money at stake"].notna().any() or short.empty else "units short"
        columns = {"Label": "Item"} | {name: name for name in ("Flag", "Runs out", "Units short", "Money at stake")}
        _list(view, "Left", f"Shortages, by {by}", short, columns, "No item is short or at risk.")
        excess = stock[stock["Excess units"] > 0]
        columns = {"Label": "Item", "Excess units": "Excess units", "Excess value": "Value"}
        _list(view, "Right", "Excess stock", excess, columns, "No item has excess stock.")
        return
    columns = {"Label": "Item", "Role": "Role", "Peak": "Peak", "Units": "Planned units", "Revenue": "Revenue"}
    _list(view, "Left", "Largest items in the plan", figures, columns, "")
    missed = figures.assign(Miss=figures["Units"] * figures["WMAPE"].clip(upper=1))
    columns = {"Label": "Item", "Units": "Planned units", "Miss": "Likely error"}
    _list(view, "Right", "Hardest to forecast", missed[missed["Miss"] > 0], columns, "No errors have been measured.")


def _list(view: View, side: str, title: str, rows: pd.DataFrame, columns: dict[str, str], if_empty: str) -> None:
    """The top rows by the last of `columns`, and by the one before it where that is unknown."""
    top = rows.sort_values(list(columns)[:-3:-1], ascending=False, kind="stable").head(LISTED)
    view.set_text(f"{side} title", title + (f" (top {LISTED} of {len(rows):,})" if len(rows) > LISTED else ""))
    targets = LEFT_LIST if side == "Left" else RIGHT_LIST
    for target, (source, heading) in zip(targets, columns.items(), strict=True):
        view.set(target, [heading, *top[source].tolist()])
    if top.empty:
        view.set(targets[0], [if_empty], first=1)


def _units(plan: Plan) -> Tile:
    sold, planned = plan.outlook.sold, plan.quantities.sum(axis=0)
    year = sold.calendar.scale.year
    compared = min(len(planned), year)
    first = sold.calendar.length - year
    before = sold.quantity[:, first : first + compared].sum() if first >= 0 else 0
    note = f"over {counted(len(planned), sold.calendar.period)}"
    if before > 0:
        scope = "first year " if compared < len(planned) else ""
        note = f"{scope}{planned[:compared].sum() / before - 1:+.1%} on a year before"
    return Tile("Planned units", float(planned.sum()), note)


def _revenue(figures: pd.DataFrame) -> Tile:
    revenue, margin = figures["Revenue"], figures["Margin"]
    if revenue.isna().all():
        return Tile("Planned revenue", UNKNOWN, "needs Price on Items")
    note = ""
    if unpriced := int((revenue.isna() & (figures["Units"] > 0)).sum()):
        note = f"without {counted(unpriced, 'item')} with no Price"
    elif (costed := revenue[margin.notna()].sum()) > 0:
        note = f"margin {margin.sum() / costed:.1%}"
    return Tile("Planned revenue", float(revenue.sum()), note)


def _error(figures: pd.DataFrame, period: str) -> Tile:
    errors: Floats = figures["WMAPE"].to_numpy(float)
    weights = np.where(np.isfinite(errors), figures["Units tested"], 0)
    if not weights.any():
        return Tile("Forecast error", UNKNOWN, "too little history to measure")
    mean = np.average(np.where(weights > 0, errors, 0), weights=weights)
    return Tile("Forecast error", float(mean), f"WMAPE per item and {period}")


def _stock_tiles(stock: pd.DataFrame) -> list[Tile]:
    counted_stock = stock["On hand"].notna()
    judged = ~stock["Flag"].isin((Flag.NO_STOCK_DATA, Flag.NO_LEAD_TIME))
    short = stock[stock["Flag"].isin(SHORTAGES)]
    excess = stock[stock["Excess units"] > 0]
    needs = "needs Lead time days on Items" if counted_stock.any() else "needs On hand on Items"
    shortages = [Tile("Short or at risk", UNKNOWN, needs), Tile("Money at stake", UNKNOWN, needs)]
    if judged.any():
        note = f"of {counted(int(judged.sum()), 'stock position')}"
        note += "" if judged.all() else f"; {int((~judged).sum()):,} lack data"
        shortages = [
            Tile("Short or at risk", len(short), note),
            _money("Money at stake", short["Money at stake"], short["Units short"], "short"),
        ]
    if not counted_stock.any():
        return [*shortages, Tile("Excess stock", UNKNOWN, needs)]
    return [*shortages, _money("Excess stock", excess["Excess value"], excess["Excess units"], "in excess")]


def _money(label: str, money: pd.Series, units: pd.Series, state: str) -> Tile:
    if len(money) and money.isna().all():
        return Tile(f"Units {state}", float(units.sum()), "no prices on Items")
    note = f"{amount(units.sum())} units {state}"
    return Tile(label, float(money.sum()), note + ("; some unpriced" if money.isna().any() else ""))


def _day(day: np.datetime64) -> str:
    date = pd.Timestamp(day)
    return f"{date.day} {date:%b %Y}"
