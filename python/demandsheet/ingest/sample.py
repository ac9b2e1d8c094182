"""Generated data for trying the product: a made-up maker of garden and workshop goods. None of it is real."""

from typing import NamedTuple

import numpy as np
import pandas as pd

MONTHS = pd.date_range("2022-01-01", periods=48, freq="MS")
NEXT_MONTH = MONTHS[-1] + pd.offsets.MonthBegin()
BRANCHES = {"North": 0.5, "South": 0.3, "West": 0.2}
PROMOTED = "GA-103"
PROMOTIONS = pd.to_datetime(["2023-05-01", "2024-04-01", "2025-06-01", "2026-05-01"])


class Range(NamedTuple):
    prefix: str
    monthly_units: float
    price: float
    peak_month: int
    swing: float
    products: str


RANGES = {
    "Garden": Range("GA", 900, 24, 6, 0.5, "Hose 20 m,Sprinkler,Pruning shears,Watering can,Rake,Seed tray,Hose reel"),
    "Heating": Range("HE", 260, 70, 12, 0.6, "Fan heater,Oil radiator,Thermostat,Pipe lagging,Frost guard"),
    "Workshop": Range("WO", 520, 38, 10, 0.12, "Cordless drill,Tool box,Work light,Clamp set,Tape measure,Hand saw"),
    "Spares": Range("SP", 2.5, 55, 1, 0.0, "Pump seal,Drill chuck,Heater element,Reel crank,Battery pack,Fan motor"),
}


def _catalogue() -> pd.DataFrame:
    random = np.random.default_rng(11)
    rows = [
        (f"{line.prefix}-{101 + rank}", product, category, line.monthly_units / (1 + 0.55 * rank), line.price)
        for category, line in RANGES.items()
        for rank, product in enumerate(line.products.split(","))
    ]
    table = pd.DataFrame(rows, columns=["Item", "Description", "Category", "units", "Price"])
    table["Price"] = (table["Price"] * random.uniform(0.5, 1.5, len(table))).round(1)
    return table.assign(growth=random.normal(0.04, 0.11, len(table)))


def sales() -> pd.DataFrame:
    """Four years of monthly sales by item and branch, with seasons, growth, slow movers and promotions."""
    random = np.random.default_rng(12)
    rows = _catalogue().merge(pd.DataFrame({"Branch": list(BRANCHES)}), how="cross")
    rows = rows.merge(pd.DataFrame({"Date": MONTHS}), how="cross")
    lines = pd.DataFrame(RANGES.values(), index=list(RANGES)).loc[rows["Category"]].reset_index()
    season = 1 + lines["swing"] * np.cos(2 * np.pi * (rows["Date"].dt.month - lines["peak_month"]) / 12)
    trend = np.exp(rows["growth"] * (rows["Date"] - MONTHS[-1]).dt.days / 365)
    uplift = np.where((rows["Item"] == PROMOTED) & rows["Date"].isin(PROMOTIONS), 1.6, 1)
    expected = rows["units"] * rows["Branch"].map(BRANCHES) * season * trend * uplift
    rows["Quantity"] = random.poisson(expected * random.lognormal(0, 0.09, len(rows)))
    return rows[["Item", "Branch", "Date", "Quantity"]]


def items() -> pd.DataFrame:
    """Prices, stock and lead times: some items are short, and some hold far too much."""
    random = np.random.default_rng(13)
    rows = _catalogue().merge(pd.DataFrame({"Branch": list(BRANCHES)}), how="cross")
    monthly = rows["units"] * rows["Branch"].map(BRANCHES)
    lead_time = rows["Category"].map({"Garden": 30, "Heating": 45, "Workshop": 21, "Spares": 60})
    return rows[["Item", "Branch", "Description", "Category", "Price"]].assign(
        **{
            "Cost": (rows["Price"] * 0.62).round(2),
            "On hand": np.ceil(monthly * random.lognormal(1.1, 0.7, len(rows))).astype(int),
            "Lead time days": lead_time,
            "Lead time deviation": lead_time // 7,
            "Minimum order": np.where(monthly > 20, 24, 1),
            "Pack size": np.where(monthly > 20, 12, 1),
        }
    )


def orders() -> pd.DataFrame:
    """Supply on order for every fifth item and branch."""
    rows = items().iloc[::5].reset_index(drop=True)
    due = NEXT_MONTH + pd.to_timedelta(rows["Lead time days"] // 2, "D")
    return rows[["Item", "Branch"]].assign(Due=due, Quantity=rows["Minimum order"] * 4)


def events() -> pd.DataFrame:
    """Three past promotions to learn from, and one to come."""
    ends = PROMOTIONS + pd.offsets.MonthEnd()
    return pd.DataFrame({"Item": PROMOTED, "From": PROMOTIONS, "To": ends, "Kind": "promotion"})


def budget() -> pd.DataFrame:
    """Next year's revenue by category and month: last year's, and 6% more."""
    rows = sales().merge(items(), on=["Item", "Branch"])
    rows = rows[rows["Date"] >= MONTHS[-12]]
    rows = rows.assign(Date=rows["Date"] + pd.DateOffset(years=1), Revenue=rows["Quantity"] * rows["Price"] * 1.06)
    return rows.groupby(["Category", "Date"], as_index=False)["Revenue"].sum().round({"Revenue": -2})


def _stock_records(count: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    monthly = random.lognormal(2.5, 1.2, count)
    lead_time = random.choice([7, 14, 30, 60, 90], count)
    on_hand = np.floor(monthly * random.lognormal(1.6, 1.0, count))
    in_transit = np.floor(monthly * random.exponential(1, count) * (random.random(count) < 0.3))
    table = pd.DataFrame({"Item": [f"R{seed}-{row:04}" for row in range(count)], "On hand": on_hand})
    table["Lead time days"], table["In transit"], table["Safety stock"] = lead_time, in_transit, np.floor(monthly / 2)
    sold = random.poisson(monthly[:, None], (count, 9)).cumsum(axis=1)
    for months in (1, 3, 6, 9):
        table[f"Sales {months} month"] = sold[:, months - 1]
    for months in (3, 6, 9):
        table[f"Forecast {months} month"] = np.round(monthly * months * random.lognormal(0, 0.15, count))
    needed = random.poisson(monthly * lead_time / 30 * random.lognormal(-0.3, 0.5, count))
    return table.assign(**{"Went on backorder": np.where(needed > on_hand + in_transit, "Yes", "No")})


def outcomes() -> pd.DataFrame:
    """Past stock records with what became of them, for the learned backorder flag."""
    return _stock_records(3_000, seed=1)


def stock() -> pd.DataFrame:
    """Today's stock records, in the columns of `outcomes`."""
    return _stock_records(200, seed=2).drop(columns="Went on backorder")
