"""Check real exports against their control totals, and time the reader beside pandas.

python benchmarks/reading.py --data ../shared
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from demandsheet import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest.opening import open_grid
from demandsheet.ingest.sales.reader import Sales, read_sales
from demandsheet.io.output import write_table


class Control(NamedTuple):
    """As the data's own SOURCES.md gives them. `flags` are for a file that is refused without."""

    items: int
    periods: int | None
    units: float
    flags: dict[str, str] | None = None


CONTROLS = {
    "real-files/anp_semicolons_decimal_commas.csv": Control(243, 158, 1_541_054_104.308),
    "real-files/automotive_newest_first.xls": Control(3000, 24, 320_386, {"last_period": "2003-12-01"}),
    "real-files/dashboard_pivots_macros.xlsm": Control(1850, 48, 37_873),
    "real-files/manufacturing_weeks_six_header_rows.xlsx": Control(3451, 150, 1_344_666.23),
    "real-files/pbs_two_blocks_totals.csv": Control(336, 204, 2_372_360_811, {"range": "A5:GY343"}),
    "real-files/pharmacy_semicolons_items_across.csv": Control(8, 2106, 127_595.50),
    "real-files/refinery_reversed_text_numbers.xls": Control(7024, 56, 130_631),
    "real-files/vn2_two_keys_wide_weeks.csv": Control(599, 157, 276_648),
    "data/online_retail_order_lines.csv.gz": Control(3958, None, 5_176_450),
}


def read(path: Path, flags: dict[str, str] | None = None) -> Sales:
    settings = Settings().updated(flags or {})
    return read_sales(open_grid(path, settings), settings, Findings())


def check(path: Path, control: Control) -> bool:
    try:
        sales, flags = read(path), "none"
    except InputError as refusal:
        named = [flag for name in control.flags or () if (flag := "--" + name.replace("_", "-")) in str(refusal)]
        if not named:
            raise
        sales, flags = read(path, control.flags), f"`{named[0]}`, which the refusal names"
    items, periods, totals = len(sales.demand), sales.demand.calendar.length, sales.totals
    right = control.items == items and control.periods in (None, periods)
    right &= np.allclose([totals.units_in, totals.used + totals.set_aside], control.units, rtol=0, atol=0.01)
    print(f"| {path.name} | {flags} | {items:,} | {periods:,} | {totals.units_in:,.2f} | {'yes' if right else 'NO'} |")
    return right


def seconds(work: Callable[[], Any]) -> float:
    """CPU time, the better of two runs."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def generated(items: int, months: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": np.repeat([f"P{item:06}" for item in range(items)], months),
            "date": np.tile(pd.date_range("2015-01-01", periods=months, freq="MS"), items),
            "quantity": np.random.default_rng(0).gamma(2, 200, items * months).round(1),
        }
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data
    print("| file | flags | items | periods | units in | matches |\n|---|---|--:|--:|--:|---|")
    right = [check(folder / name, control) for name, control in CONTROLS.items()]

    print("\n| rows | format | file to panel, CPU s | pandas, file to frame, CPU s |\n|--:|---|--:|--:|")
    peers = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="calamine")}
    with tempfile.TemporaryDirectory() as scratch:
        for items, months, ending in ((10_000, 60, ".csv"), (10_000, 60, ".xlsx"), (100_000, 60, ".csv")):
            path = Path(scratch, f"sales{ending}")
            write_table(generated(items, months), path)
            ours, theirs = seconds(partial(read, path)), seconds(partial(peers[ending], path))
            print(f"| {items * months:,} | {ending} | {ours:.2f} | {theirs:.2f} |")
    return 0 if all(right) else 1


if __name__ == "__main__":
    raise SystemExit(main())
