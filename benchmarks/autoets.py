"""The whole `forecast` command on one core, beside statsforecast's AutoETS on the same generated items.

    python benchmarks/autoets.py --peer-python PYTHON_WITH_STATSFORECAST [--items 10000]

The command's time includes starting, reading and writing. AutoETS's is its fitting alone, after a first call, on the
first `--peer-items` items and scaled up: it takes the items one at a time.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from costs import Cost, run_command

MONTHS = 84
ONE_THREAD = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
PEER = """
import json, sys, time, numpy as np
from statsforecast.models import AutoETS
series = np.array(json.load(sys.stdin), dtype=float)
AutoETS(season_length=int(sys.argv[1])).forecast(series[0], 12, level=[80])
wall, cpu = time.perf_counter(), time.process_time()
for values in series:
    AutoETS(season_length=int(sys.argv[1])).forecast(values, 12, level=[80])
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def generated(items: int, seed: int = 0) -> np.ndarray:
    """Counts with a drifting level and a season; about one item in six has months without a sale."""
    random = np.random.default_rng(seed)
    level = random.lognormal(3.5, 1.5, (items, 1)) * np.exp(random.normal(0, 0.03, (items, MONTHS)).cumsum(axis=1))
    phase = 2 * np.pi * np.arange(MONTHS) / 12 + random.normal(0, 1, (items, 1))
    return random.poisson(level * (1 + random.uniform(0, 0.4, (items, 1)) * np.sin(phase)))


def write_sales(quantities: np.ndarray, path: Path) -> None:
    dates = pd.date_range("2018-01-01", periods=MONTHS, freq="MS").strftime("%Y-%m-%d").rename("date")
    wide = pd.DataFrame(quantities, pd.Index([f"P{row:06}" for row in range(len(quantities))], name="item"), dates)
    wide.stack().rename("quantity").to_csv(path)


def run_forecast(sales: Path, workers: int) -> Cost:
    arguments = ["forecast", sales, "--workers", workers, "-o", sales.with_name("out.csv")]
    return run_command(arguments, ONE_THREAD if workers == 1 else os.environ)


def run_peer(python: str, quantities: np.ndarray, items: int, season: int = 12) -> Cost:
    command, given = [python, "-c", PEER, str(season)], json.dumps(quantities.tolist())
    done = subprocess.run(command, input=given, env=ONE_THREAD, capture_output=True, text=True, check=True)
    return Cost(*(float(seconds) * items / len(quantities) for seconds in done.stdout.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--peer-items", type=int, default=200)
    options = parser.parse_args()
    quantities = generated(options.items)
    with tempfile.TemporaryDirectory() as folder:
        sales = Path(folder, "sales.csv")
        write_sales(quantities[:50], sales)
        run_forecast(sales, 1)  # compiles the kernels, if this is their first use
        write_sales(quantities, sales)
        costs = {"`forecast`, one core": run_forecast(sales, 1), "`forecast`, two cores": run_forecast(sales, 2)}
    peer = run_peer(options.peer_python, quantities[: options.peer_items], options.items)
    print(f"| {options.items:,} items × {MONTHS} months | seconds | CPU seconds | peak MB | times AutoETS's speed |")
    print("|---" * 5 + f"|\n| AutoETS, one core | {peer.wall:.0f} | {peer.cpu:.0f} | | 1 |")
    for name, cost in costs.items():
        print(f"| {name} | {cost.wall:.1f} | {cost.cpu:.1f} | {cost.megabytes:.0f} | {peer.wall / cost.wall:.0f} |")


if __name__ == "__main__":
    main()
