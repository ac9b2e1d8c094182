"""A Parquet file of generated items, forecast on a Dask cluster of two workers on this machine.

python benchmarks/cluster.py [--items 1000000]
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet
from autoets import MONTHS, generated
from distributed import LocalCluster

import demandsheet
from demandsheet.core.progress import listening
from demandsheet.io.output import write_parts

BATCH_ITEMS = 10_000


def batches(items: int) -> Iterator[pd.DataFrame]:
    dates = pd.date_range("2018-01-01", periods=MONTHS, freq="MS")
    for first in range(0, items, BATCH_ITEMS):
        codes = pd.array([f"P{row:08}" for row in range(first, min(first + BATCH_ITEMS, items))], dtype="str")
        quantity = generated(len(codes), seed=first).ravel()
        yield pd.DataFrame({"item": codes.repeat(MONTHS), "date": np.tile(dates, len(codes)), "quantity": quantity})


def watch_memory(peaks: dict[int, int]) -> None:
    while True:
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss >> 20)
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    items = parser.parse_args().items
    stages: dict[str, float] = {}
    peaks: dict[int, int] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
    ):
        sales, output = Path(folder, "sales.parquet"), Path(folder, "forecast.parquet")
        write_parts(batches(items), sales)
        demandsheet.forecast(next(batches(50)))  # compiles the kernels, if this is their first use
        threading.Thread(target=watch_memory, args=(peaks,), daemon=True).start()
        start = time.perf_counter()
        with listening(lambda stage, _: stages.setdefault(stage, time.perf_counter()) and None):
            demandsheet.write_forecast(sales, output, scheduler=cluster.scheduler_address)
        end = time.perf_counter()
        written, megabytes = pyarrow.parquet.read_metadata(output).num_rows, sales.stat().st_size >> 20
        client = peaks.pop(psutil.Process().pid)
    print(f"{items * MONTHS:,} rows in ({megabytes} MB), {written:,} rows out, in {end - start:.0f} s")
    for stage, seconds in zip(stages, np.diff([*stages.values(), end]), strict=True):
        print(f"{stage}: {seconds:.0f} s")
    print(f"Peak memory: {client:,} MB in the client and scheduler, {max(peaks.values()):,} MB in a worker")


if __name__ == "__main__":
    main()
