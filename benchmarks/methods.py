"""The measured tables of docs/methods.md.

    python benchmarks/methods.py --data ../shared [--peer-python PYTHON_WITH_STATSFORECAST] [TABLE ...]

Times are CPU time on one thread, after a first call that compiles or imports.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.evaluation import metrics
from demandsheet.evaluation.results import Forecast
from demandsheet.evaluation.selection import split_periods
from demandsheet.forecasting.modelling import Method, histories_of
from demandsheet.forecasting.pipeline import forecast_sales
from demandsheet.forecasting.study import run_study
from demandsheet.forecasting.workers import Workers
from demandsheet.ingest.opening import Source, open_grid
from demandsheet.ingest.sales.reader import Sales, read_sales
from demandsheet.models import pls
from demandsheet.models.contract import Histories, Model, Schedule
from demandsheet.models.registry import MODEL_NAMES, MODELS, is_installed, load_model
from demandsheet.planning.model_details import PLS_MEMBERS
from demandsheet.portfolio import place_items
from demandsheet.portfolio.matrix import Role

CAP = 10  # on one item's scaled error, as in the peers' recorded scores
TIMED_ITEMS = 12
ROLE_ITEMS = 300  # the most of one role, drawn at random
SCORED_ITEMS = {"pooled_catboost": 12}  # drawn at random, since it takes seconds to fit for each item and month
ONE_THREAD = Settings(workers=1)
Row = dict[str, str]

PEER = """
import json, sys, time, numpy as np
from statsforecast.models import AutoARIMA
series = np.array(json.load(sys.stdin))
AutoARIMA(season_length=12).forecast(series[0], 12)
start = time.process_time()
for values in series:
    AutoARIMA(season_length=12).forecast(values, 12)
print(time.process_time() - start)
"""


def read(source: Source, **given: object) -> Demand:
    settings = Settings().updated(given)
    return read_sales(open_grid(source, settings), settings, Findings()).demand


def drawn(count: int, most: int | None) -> Ints:
    """Up to `most` of `count` positions, at random but the same in every run."""
    return np.random.default_rng(0).permutation(count)[:most]


@dataclass(frozen=True)
class Panel:
    """Sales with their last periods withheld. `known` and `withheld` are as in the file, row for row with `demand`."""

    demand: Demand
    known: Floats
    withheld: Floats
    auto_arima: float

    @property
    def settings(self) -> Settings:
        return replace(ONE_THREAD, horizon=self.withheld.shape[1])

    def rmsse(self, forecast: Floats) -> float:
        return float(np.nanmean(np.minimum(metrics.rmsse(self.withheld, forecast, self.known), CAP)))


@cache
def panels(data: Path) -> dict[str, Panel]:
    found = {}
    for name, about in json.loads((data / "panels/peers.json").read_text()).items():
        rows = pd.read_csv(data / f"panels/{name}.csv.gz", dtype={"item": str})
        wide = rows.pivot(index="item", columns="date", values="quantity")
        demand = read(rows[rows["date"] < wide.columns[-about["horizon"]]])
        known, withheld = np.split(wide.loc[demand.index["Item"]].to_numpy(float), [-about["horizon"]], axis=1)
        found[name] = Panel(demand, known, withheld, about["peers"]["AutoARIMA"]["rmsse"])
    return found


def forecast_with(model: Model, histories: Histories, horizon: int) -> Floats:
    """One fit, with no backtest and no substitute."""
    schedule = Schedule.at(histories.calendar.length, horizon=horizon)
    return np.maximum(model.train(histories).learn(histories, schedule).predict(histories, schedule).mean[:, 0], 0)


def forecast_of(demand: Demand, settings: Settings) -> Forecast:
    return forecast_sales(Sales(demand), settings, Findings()).forecast


def planned(demand: Demand, name: str, settings: Settings) -> Floats:
    return forecast_of(demand, replace(settings, model=name)).mean


def accuracy(options: argparse.Namespace) -> Iterator[Row]:
    """RMSSE on the withheld periods, and in brackets milliseconds per item, the backtest included."""
    every = panels(options.data)
    yield {"model": "AutoARIMA, recorded", **{title: f"{panel.auto_arima:.3f}" for title, panel in every.items()}}
    for name in options.models or (name for name in MODEL_NAMES if name not in MODELS or is_installed(name)):
        row, first = {"model": f"`{name}`"}, next(iter(every.values()))
        planned(first.demand.take(slice(0, 50)), name, first.settings)
        for title, panel in every.items():
            start = time.process_time()
            forecast = planned(panel.demand, name, panel.settings)
            milliseconds = 1000 * (time.process_time() - start) / len(forecast)
            row[title] = (
                f"{panel.rmsse(forecast):.3f} ({milliseconds:.{int(milliseconds < 10) + int(milliseconds < 1)}f})"
            )
        yield row


def keras_loop(histories: Histories) -> None:
    """The same windows, size, optimiser and stopping rule, with one `model.fit` per item."""
    import keras

    from demandsheet.models.lstm import network
    from demandsheet.models.lstm.model import Examples

    seen = Examples.of(histories.values, histories.calendar.season)
    for item in range(len(histories)):
        inputs, targets = seen.inputs[item].transpose(2, 0, 1), seen.targets[item].T
        training, held_out = seen.training[item, 0], seen.held_out[item, 0]
        model = keras.Sequential([keras.layers.LSTM(network.UNITS), keras.layers.Dense(targets.shape[1])])
        model.compile(keras.optimizers.Adam(network.LEARNING_RATE), "mse")
        model.fit(
            inputs[training],
            targets[training],
            batch_size=len(inputs),
            epochs=network.MOST_EPOCHS,
            validation_data=(inputs[held_out], targets[held_out]),
            callbacks=[keras.callbacks.EarlyStopping(patience=network.PATIENCE, restore_best_weights=True)],
            verbose=0,
        )
        model(inputs[-1:])


def speed(options: argparse.Namespace) -> Iterator[Row]:
    """Milliseconds per item for one fit and forecast of the same 72-month histories."""
    demand = panels(options.data)["m3_monthly"].demand
    long = demand.take(demand.launch <= demand.calendar.length - 72)
    long = long.take(drawn(len(long), TIMED_ITEMS))
    histories = replace(histories_of(long, long.quantity[:, -72:]), calendar=replace(long.calendar, length=72))

    def seconds(work: Callable[[Histories], object]) -> float:
        work(histories.take(slice(0, 1)))
        start = time.process_time()
        work(histories)
        return time.process_time() - start

    def row(name: str, other: str, theirs: Callable[[], float]) -> Row:
        times = np.array([seconds(lambda some: forecast_with(load_model(name), some, 12)), theirs()])
        ours, others = 1000 * times / TIMED_ITEMS
        shown = {"ours": f"{ours:.1f}", "beside": other, "its time": f"{others:,.0f}"}
        return {"model": f"`{name}`", **shown, "times faster": f"{others / ours:.0f}"}

    if options.peer_python:
        command, series = [options.peer_python, "-c", PEER], json.dumps(histories.values.tolist())
        yield row("arima", "AutoARIMA", lambda: float(subprocess.check_output(command, input=series, text=True)))
    if is_installed("lstm"):
        yield row("lstm", "a `model.fit` loop", lambda: seconds(keras_loop))


def combination(options: argparse.Namespace) -> Iterator[Row]:
    """RMSSE of PLS, its members and their mean; in brackets, the sum of squared errors of PLS as a share of theirs."""
    for title, panel in panels(options.data).items():
        histories = histories_of(panel.demand, panel.demand.history())
        models = {**pls.MEMBERS, "`pls`": pls.Pls()}
        paths = np.array([forecast_with(model, histories, panel.settings.horizon) for model in models.values()])
        paths[:, np.isnan(paths).any(axis=(0, 2))] = np.nan  # the same items for all
        *members, combined = paths
        row = {"panel": title, "`pls`": f"{panel.rmsse(combined):.3f}"}
        for name, path in zip(
            [*map(PLS_MEMBERS.__getitem__, pls.MEMBERS), "their mean"],
            [*members, np.mean(members, axis=0)],
            strict=True,
        ):
            share = np.nansum((combined - panel.withheld) ** 2) / np.nansum((path - panel.withheld) ** 2)
            row[name] = f"{panel.rmsse(path):.3f} ({share:.0%})"
        yield row


def pooling(options: argparse.Namespace) -> Iterator[Row]:
    """WMAPE of monthly sums per item, June to August 2016, each month forecast by day from the year before it."""
    demand = read(options.data / "data/tv_sales_original.csv", period="day", item="Model", quantity="Count")
    edges = demand.calendar.position(["2016-06-01", "2016-07-01", "2016-08-01", "2016-09-01"])
    demand = demand.take(np.flatnonzero(demand.quantity[:, edges[0] :].any(axis=1)))
    for name in filter(is_installed, ("pooled_tree", "pooled_xgboost", "pooled_catboost")):
        if options.models and name not in options.models:
            continue
        scored = drawn(len(demand), SCORED_ITEMS.get(name))  # on both sides; pooled, it still learns from all
        actual = np.add.reduceat(demand.quantity[scored], edges[:-1], axis=1).T.ravel()
        model, pooled, alone = load_model(name), [], []
        for start, days in zip(edges, np.diff(edges), strict=False):
            year = replace(demand.calendar, start=demand.calendar.dates[start - 365], length=365)
            histories = replace(histories_of(demand, demand.history("zero")[:, start - 365 : start]), calendar=year)
            pooled += [*forecast_with(model, histories, days)[scored]]
            alone += [forecast_with(model, histories.take(np.array([row])), days)[0] for row in scored]
        together, apart = (100 * metrics.wmape(actual, [*map(np.nansum, each)]) for each in (pooled, alone))
        shown = {"per item": f"{apart:.1f}%", "pooled": f"{together:.1f}%", "points gained": f"{apart - together:.1f}"}
        yield {"learner": f"`{name}`", "items": str(len(scored)), **shown}


def filling(options: argparse.Namespace) -> Iterator[Row]:
    """RMSSE under zero / mean filling over the validation part, for items with missing periods, by training role."""
    names = list(filter(is_installed, ("naive", "arima", "lstm")))
    sources = {
        "online retail": read(options.data / "data/online_retail_order_lines.csv.gz"),
        "TV sales": read(options.data / "data/tv_sales_original.csv", item="Model", quantity="Count"),
        "orange juice": read(options.data / "data/orange_juice_weekly.csv.gz"),
    }
    for title, demand in sources.items():
        train = demand.before(split_periods(demand.calendar.length).train.stop)
        roles = place_items(train, pd.DataFrame(index=range(len(train))), ONE_THREAD, Findings()).roles
        for role in (Role.STAR, Role.CASH_COW, Role.PROBLEM_CHILD, Role.DOG):
            rows = np.flatnonzero((roles == role) & demand.missing.any(axis=1))
            if not len(rows := rows[drawn(len(rows), ROLE_ITEMS)]):
                continue
            candidates = [Method(name, fill) for name in names for fill in ("zero", "mean")]
            study = run_study(demand.take(rows), candidates, Workers())
            known, _, actual = (study.actuals[:, None, part] for part in study.split)
            errors = np.minimum(metrics.rmsse(actual, study.deployed, known), CAP)
            if len(errors := errors[np.isfinite(errors).all(axis=1)]):
                pairs = (f"{zero:.2f} / {mean:.2f}" for zero, mean in errors.mean(axis=0).reshape(-1, 2))
                yield {"sales": title, "role": role, "items": str(len(errors)), **dict(zip(names, pairs, strict=True))}


def correction(options: argparse.Namespace) -> Iterator[Row]:
    """RMSSE of the corrected plan on the withheld periods."""
    for name in ("auto", "ets"):
        for mode in ("off", "auto", "full"):
            row = {"model": f"`{name}`", "correction": f"`{mode}`"}
            for title, panel in panels(options.data).items():
                plan = forecast_of(panel.demand, replace(panel.settings, model=name, correction=mode)).corrected
                row[title] = f"{panel.rmsse(plan):.3f}"
            yield row


TABLES = {table.__name__: table for table in (accuracy, speed, combination, pooling, filling, correction)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}; all by default")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer-python", help="an interpreter that has statsforecast")
    parser.add_argument("--models", nargs="+", help="only these, in the accuracy and pooling tables")
    options = parser.parse_args()
    for table in map(TABLES.__getitem__, options.tables or TABLES):
        print(f"\n{table.__doc__}\n")
        for position, row in enumerate(table(options)):
            if position == 0:
                print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
            print("| " + " | ".join(row.values()) + " |", flush=True)


if __name__ == "__main__":
    main()
