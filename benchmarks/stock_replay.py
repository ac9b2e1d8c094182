"""Replay the projected backorder flag and the stock levels on withheld periods of real sales.

    python benchmarks/stock_replay.py --data ../shared

At each of several cut-offs the product sees only the earlier sales. What it then states about the lead time is
compared with what was sold in it.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from demandsheet.core.arrays import Floats
from demandsheet.core.distribution.span import SpanDistribution
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.evaluation.results import Forecast
from demandsheet.inventory.levels import lead_time_demand


class Panel(NamedTuple):
    file: str
    withheld: tuple[int, ...]  # periods after each cut-off
    lead_times: tuple[int, ...]  # in periods; where the file has its own, the longest that it may be
    averaged: int  # periods in the moving average


PANELS = {
    "carparts": Panel("panels/carparts.csv.gz", (12, 9, 6, 3), (1, 2, 3), 12),
    "refinery_spares_monthly": Panel("data/refinery_spares_monthly.csv.gz", (18, 12, 6), (6,), 12),
    "vn2_weekly": Panel("data/vn2_weekly.csv.gz", (52, 44, 36, 28, 20, 12), (2, 3, 4), 13),
}
COVERS = (0, 0.25, 0.5, 1, 1.5, 2, 3)  # the stocks tried, in lead times of the moving average's demand
SERVICE_LEVELS = (0.9, 0.95)
SWEEP = special.ndtr(np.linspace(-0.25, 3.5, 31))
FEWEST_IN_BAND = 30


@dataclass(frozen=True)
class Trial:
    """One cut-off and lead time. `actual` is NaN where the sales of a period in it are not known."""

    stated: SpanDistribution
    actual: Floats
    average: Floats  # the moving average's demand over the lead time
    deviation: Floats  # and its standard deviation


def forecast_of(lines: pd.DataFrame, model: str) -> Forecast:
    from demandsheet.forecasting.pipeline import forecast_sales
    from demandsheet.ingest.opening import open_grid
    from demandsheet.ingest.sales.reader import read_sales

    settings, findings = Settings(model=model), Findings()
    columns = [name for name in ("item", "date", "quantity", "in_stock") if name in lines]
    sales = read_sales(open_grid(lines[columns], settings), settings, findings)
    return forecast_sales(sales, settings, findings).forecast


def trials_of(panel: Panel, data: Path, model: str) -> Iterator[Trial]:
    lines = pd.read_csv(data / panel.file, dtype={"item": str}, parse_dates=["date"])
    # In a period out of stock the sales say nothing of the demand, and a return is no demand.
    lines["demand"] = lines["quantity"].clip(lower=0).where(lines.get("in_stock", lines["item"].notna()))
    wide = lines.pivot(index="item", columns="date", values="demand")
    for withheld in panel.withheld:
        forecast = forecast_of(lines[lines["date"] < wide.columns[-withheld]], model)
        demand = wide.loc[forecast.index["Item"]]
        recent = demand.iloc[:, -withheld - panel.averaged : -withheld]
        average, deviation = recent.mean(axis=1).fillna(0).to_numpy(), recent.std(axis=1).fillna(0).to_numpy()
        running = demand.to_numpy(float)[:, -withheld:].cumsum(axis=1)
        for lead_time in panel.lead_times:
            periods = np.full(len(demand), lead_time)
            if "lead_time_days" in lines:
                days = lines.groupby("item")["lead_time_days"].first()[demand.index].fillna(0).to_numpy()
                periods = np.ceil(days / 30.4).clip(1, lead_time).astype(int)
            stated = lead_time_demand(forecast, forecast.calendar.days.cumsum()[periods - 1])
            actual = running[np.arange(len(demand)), periods - 1]
            yield Trial(stated, actual, average * periods, deviation * np.sqrt(periods))


def calibration(trials: list[Trial]) -> pd.DataFrame:
    """Stated and observed chances of running out, in five bands of the stated chance."""
    parts = []
    for number, trial in enumerate(trials):
        for cover in COVERS:
            stock = np.rint(cover * trial.average)
            ran_out = np.where(np.isnan(trial.actual), np.nan, trial.actual > stock)
            part = pd.DataFrame({"stated": trial.stated.exceeds(stock), "observed": ran_out, "stock": stock})
            parts.append(part.reset_index().assign(trial=number))
    cases = pd.concat(parts).dropna().drop_duplicates(["trial", "index", "stock"])
    bands = cases.groupby(np.minimum(cases["stated"].to_numpy() * 5, 4).astype(int))
    return bands[["stated", "observed"]].mean().assign(cases=bands.size())


class Service(NamedTuple):
    reached: float
    forced: float  # what whole units alone would lift it to, by the product's own distribution
    without_rounding: float  # reached if the last unit were held only as often as the asked level needs


def service(trials: list[Trial], asked: float) -> Service:
    columns = []
    for trial in trials:
        level = trial.stated.quantile(asked)
        at, below = 1 - trial.stated.exceeds(level), 1 - trial.stated.exceeds(level - 1)
        held = ((asked - below) / np.maximum(at - below, 1e-12)).clip(0, 1)
        mixed = (trial.actual < level) + (trial.actual == level) * held
        columns.append(np.array([trial.actual <= level, at, mixed])[:, ~np.isnan(trial.actual)])
    return Service(*np.concatenate(columns, axis=1).mean(axis=1))


def stock_saved(trials: list[Trial]) -> Iterator[tuple[float, float]]:
    """At each service level: the textbook policy's fill rate, and the share of its stock saved at that fill rate.

    Stock is what is left on the shelf when the lead time ends.
    """
    actual = np.concatenate([trial.actual for trial in trials])

    def outcome(levels: list[Floats]) -> tuple[float, float]:
        level = np.concatenate(levels)
        return np.nansum(np.minimum(level, actual)) / np.nansum(actual), np.nansum(np.maximum(level - actual, 0))

    fill_rates, stocks = np.transpose([outcome([each.stated.quantile(share) for each in trials]) for share in SWEEP])
    for z in special.ndtri(SERVICE_LEVELS):
        fill_rate, stock = outcome([np.ceil(each.average + z * each.deviation) for each in trials])
        yield fill_rate, 1 - np.interp(fill_rate, fill_rates, stocks, right=np.nan) / stock


def print_results(results: dict[str, list[Trial]]) -> None:
    print("| panel | 0–20% | 20–40% | 40–60% | 60–80% | 80–100% | mean gap |\n|---|---|---|---|---|---|---|")
    for name, trials in results.items():
        bands = calibration(trials).query("cases >= @FEWEST_IN_BAND")
        cells = {band: f"{row.stated:.0%} / {row.observed:.0%} ({row.cases:,.0f})" for band, row in bands.iterrows()}
        gap = (bands["stated"] - bands["observed"]).abs().mean() * 100
        print(f"| {name} | {' | '.join(cells.get(band, 'too few') for band in range(5))} | {gap:.1f} points |")
    print("\n| panel | asked | reached | forced by whole units | without rounding | fill rate | stock saved |")
    print("|---|---|---|---|---|---|---|")
    for name, trials in results.items():
        for asked, saving in zip(SERVICE_LEVELS, stock_saved(trials), strict=True):
            figures = (*service(trials, asked), *saving)
            print(f"| {name} | {asked:.0%} | {' | '.join(f'{figure:.1%}' for figure in figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds data/ and panels/")
    parser.add_argument("--model", default="auto")
    arguments = parser.parse_args()
    print_results({name: list(trials_of(panel, arguments.data, arguments.model)) for name, panel in PANELS.items()})


if __name__ == "__main__":
    main()
