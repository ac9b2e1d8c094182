"""Every command, Python call and worksheet function, at three sizes and on three calendars, with peak memory.

    python benchmarks/speed.py --peer-python PYTHON_WITH_STATSFORECAST [--items 10 1000 10000] [--periods week]

The sales are generated. A command's time includes starting Python; calls and functions are timed warm, and their memory
is what they add to the process. A cell gives seconds, megabytes, and the time over AutoETS's for as many items.
"""

import argparse
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial

import numpy as np
import pandas as pd
import psutil
from autoets import run_peer
from costs import Cost, run_command
from excel import LENGTHS, arguments_of, generated

import demandsheet
from demandsheet.core.periods import PERIODS
from demandsheet.excel.entry import calculate
from demandsheet.excel.functions import FUNCTIONS
from demandsheet.ingest import sample

BRANCHES = 5
COMMANDS = {
    "forecast": "forecast sales.csv -o out.csv",
    "plan": "plan sales.csv --items items.csv -o plan.xlsx --force",
    "refresh": "refresh plan.xlsx",
    "export": "export plan.xlsx -o out.csv",
    "branches split": "branches split plan.xlsx -o branches --force",
    "branches merge": "branches merge plan.xlsx branches",
    "compare": "compare sales.csv --models naive,ets -o out.csv",
    "backorders": "backorders stock.csv --history outcomes.csv -o out.csv",
}
CALLS = {
    "forecast": lambda: demandsheet.forecast("sales.csv"),
    "plan": lambda: demandsheet.plan("sales.csv", "plan.xlsx", items="items.csv", force=True),
    "refresh": lambda: demandsheet.refresh("plan.xlsx"),
    "export": lambda: demandsheet.export("plan.xlsx"),
    "split": lambda: demandsheet.split("plan.xlsx", "branches", force=True),
    "merge": lambda: demandsheet.merge("plan.xlsx", "branches"),
    "compare": lambda: demandsheet.compare("sales.csv", models="naive,ets"),
    "backorders": lambda: demandsheet.backorders("stock.csv", "outcomes.csv"),
}


def write_inputs(sales: pd.DataFrame) -> None:
    """As a long export: every five rows of `sales` are one item's branches."""
    rows = np.arange(len(sales))
    keys = pd.DataFrame({"Item": sales.index[rows // BRANCHES], "Branch": [f"B{row % BRANCHES}" for row in rows]})
    wide = pd.DataFrame(sales.to_numpy(int), pd.MultiIndex.from_frame(keys), sales.columns.strftime("%Y-%m-%d"))
    wide.rename_axis(columns="Date").stack().rename("Quantity").to_csv("sales.csv")
    stock = {"On hand": sales.iloc[:, -3:].sum(axis=1).to_numpy(), "Lead time days": 30, "Price": 12.5, "Cost": 8}
    keys.assign(**stock).to_csv("items.csv", index=False)
    sample.outcomes().to_csv("outcomes.csv", index=False)
    sample.stock().sample(len(sales), replace=True, random_state=0).assign(Item=sales.index).to_csv(
        "stock.csv", index=False
    )


def run_here(call: Callable[[], object]) -> Cost:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    done.set()
    return Cost(time.perf_counter() - wall, time.process_time() - cpu, (max(sizes) - sizes[0]) / 2**20)


def run_function(name: str, arguments: list[object]) -> None:
    *rows, note = calculate(name, arguments)
    if rows == [[2015]]:  # Excel's #VALUE!
        raise RuntimeError(f"{name}: {note[0]}")


def costs(sales: pd.DataFrame, period: str, kinds: list[str]) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(sales)
        for name, line in COMMANDS.items() if "commands" in kinds else ():
            yield f"`{name}` command", run_command(line.split())
        for name, call in CALLS.items() if "calls" in kinds else ():
            yield f"`demandsheet.{name}`", run_here(call)
    for name in FUNCTIONS if "functions" in kinds else ():
        yield f"`{name}`", run_here(partial(run_function, name, arguments_of(name, sales, period)))


def print_starts() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(generated(100, "month"))
        first = run_command(COMMANDS["plan"].split(), os.environ | {"NUMBA_CACHE_DIR": folder})
        run_command(COMMANDS["plan"].split())
        lines = {"`--help`": "--help", "`plan`, 100 items": COMMANDS["plan"], "`template`": "template -o new.xlsx"}
        starts = {name: min(run_command(line.split()) for _ in range(3)) for name, line in lines.items()}
    print("| start | seconds |\n|---|---|")
    for name, cost in (*starts.items(), ("the same `plan` as a first run, compiling included", first)):
        print(f"| {name} | {cost.wall:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--items", type=int, nargs="+", default=[10, 1_000, 10_000])
    parser.add_argument("--periods", choices=LENGTHS, nargs="*", default=list(LENGTHS))
    parser.add_argument(
        "--only", choices=(kinds := ["starts", "commands", "calls", "functions"]), nargs="+", default=kinds
    )
    parser.add_argument("--names", nargs="+", help="only these commands, calls and functions")
    options = parser.parse_args()
    for table in (COMMANDS, CALLS, FUNCTIONS) if options.names else ():
        for name in set(table) - set(options.names):
            del table[name]
    if "starts" in options.only:
        print_starts()
    for period in options.periods:
        list(costs(generated(10, period), period, ["calls", "functions"]))  # compiles and imports
        peer = run_peer(options.peer_python, generated(40, period).to_numpy(), 1, PERIODS[period].season).wall
        table = {count: dict(costs(generated(count, period), period, options.only)) for count in options.items}
        print(f"\n| {LENGTHS[period]} {period}s; AutoETS {peer * 1000:.0f} ms an item | ", end="")
        print(" | ".join(f"{count:,} items" for count in table) + " |\n" + "|---" * (len(table) + 1) + "|")
        for name in table[options.items[0]]:
            found = [(column[name], peer * count) for count, column in table.items()]
            cells = (f"{cost.wall:.3g} s, {cost.megabytes:,.0f} MB, {cost.wall / theirs:.2g}" for cost, theirs in found)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
