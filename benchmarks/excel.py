"""The add-in's Python side, warm: each worksheet function, and the calls to Excel that a refresh makes.

python benchmarks/excel.py [--items 1 1000 10000] [--period month]

The sales are generated. Calls are counted in the tests' emulator, which needs the extra `test`.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import demandsheet
from demandsheet.core.calendar import Calendar
from demandsheet.core.findings import Findings
from demandsheet.core.periods import PERIODS
from demandsheet.excel.book import LiveBook
from demandsheet.excel.entry import calculate
from demandsheet.excel.functions import FUNCTIONS
from demandsheet.workbook.refresh import refresh_book

LENGTHS = {"month": 36, "week": 156, "day": 730}


def generated(items: int, period: str) -> pd.DataFrame:
    random, length = np.random.default_rng(0), LENGTHS[period]
    season = 1 + 0.3 * np.sin(np.arange(length) * 2 * np.pi / PERIODS[period].season)
    units = random.poisson(random.lognormal(3, 1.5, (items, 1)) * season).astype(float)
    dates = Calendar(period, np.datetime64("2021-02-01"), length).dates
    return pd.DataFrame(units, pd.Index([f"P{row:05}" for row in range(items)], name="Item"), pd.to_datetime(dates))


def arguments_of(name: str, sales: pd.DataFrame, period: str) -> list[object]:
    """As COM delivers them: tuples of floats."""
    block = tuple(map(tuple, sales.to_numpy().tolist()))
    dated = (
        ("Item", *sales.columns.to_pydatetime()),
        *((code, *row) for code, row in zip(sales.index, block, strict=True)),
    )
    given = {"history": block, "sales": dated, "actual": block, "forecast": block, "period": period}
    given |= {"on_hand": 50.0, "lead_days": 30.0, "models": "naive,ets"}
    return [(given.get(argument), "", 1, 1) for argument in list(FUNCTIONS[name].__annotations__)[:-1]]


def milliseconds(name: str, arguments: list[object], repeats: int) -> str:
    """The median of the wall time, and in brackets of the CPU time."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        *rows, note = calculate(name, arguments)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
        if rows == [[2015]]:
            raise RuntimeError(f"{name}: {note[0]}")
    return f"{statistics.median(walls) * 1000:,.1f} ({statistics.median(cpus) * 1000:,.1f})"


def time_functions(counts: list[int], period: str) -> None:
    panels = [generated(count, period) for count in counts]
    print(
        f"| ms, wall (CPU); {LENGTHS[period]} {period}s | " + " | ".join(f"items: {count:,}" for count in counts) + " |"
    )
    print("|---" * (len(counts) + 1) + "|")
    for name in FUNCTIONS:
        milliseconds(name, arguments_of(name, generated(3, period), period), 1)  # compiles and imports
        times = [
            milliseconds(name, arguments_of(name, sales, period), 21 if len(sales) < 100 else 1) for sales in panels
        ]
        print(f"| {name} | {' | '.join(times)} |", flush=True)


def count_calls(counts: list[int]) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.excel.in_memory import InMemoryExcel

    print("\n| items in a refresh | calls to Excel | of which carry cells |\n|---|---|---|")
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            demandsheet.plan(generated(count, "month"), Path(folder, "plan.xlsx"))
            excel = InMemoryExcel(Path(folder))
            excel.open_workbook(Path(folder, "plan.xlsx"))
            excel.app.calculation = "manual"
            refresh_book(LiveBook(excel.book), {}, Findings())
        with_cells = sum(calls for name, calls in excel.calls.items() if name.startswith(("Value", "Formula")))
        print(f"| {count:,} | {excel.calls.total():,} | {with_cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="*", default=[1, 1_000, 10_000])
    parser.add_argument("--period", choices=LENGTHS, default="month")
    parser.add_argument("--refresh", type=int, nargs="*", default=[10, 200], help="items in the workbooks refreshed")
    parser.add_argument("--data", help="not used; taken so that every benchmark starts alike")
    options = parser.parse_args()
    if options.items:
        time_functions(options.items, options.period)
    if options.refresh:
        count_calls(options.refresh)
