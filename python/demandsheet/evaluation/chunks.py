"""How a panel is cut up: a bounded sample to learn from, and chunks to spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from zlib import crc32

import numpy as np

from demandsheet.data.demand import Demand, Ints, Texts
from demandsheet.data.progress import report
from demandsheet.data.settings import Settings
from demandsheet.evaluation.cluster import connected, results_of

SAMPLE_ITEMS = 2_000
SAMPLE_CELLS = 1_000_000
CHUNK_ITEMS = 500

Result = TypeVar("Result")


def sample_rows(keys: Texts, periods: int) -> Ints:
    """The items to learn from. Their codes alone decide, so neither row order nor a cluster changes a result."""
    hashes = np.array([crc32(key.encode()) for key in keys], dtype=np.int64)
    size = min(SAMPLE_ITEMS, SAMPLE_CELLS // max(periods, 1))
    near = np.flatnonzero(hashes <= np.sort(hashes)[:size].max(initial=0))
    return np.array(sorted(near, key=lambda row: (hashes[row], keys[row]))[:size], dtype=np.int64)


def over_chunks(
    work: Callable[..., Result], demand: Demand, *per_row: Texts, settings: Settings, stage: str
) -> list[Result]:
    """`work` on each run of rows of `demand` and `per_row`, in order: on the local cores, or on the cluster."""
    chunks = [slice(first, first + CHUNK_ITEMS) for first in range(0, max(len(demand), 1), CHUNK_ITEMS)]

    def cut(rows: slice) -> list[Any]:
        return [demand.take(rows), *(values[rows] for values in per_row)]

    if settings.scheduler:
        with connected(settings.scheduler) as client:
            return list(results_of([client.submit(work, *cut(rows), pure=False) for rows in chunks], stage))
    if len(chunks) == 1:
        return [work(demand, *per_row)]
    results = []
    pool = ThreadPoolExecutor(settings.workers or os.cpu_count())
    try:
        for result in pool.map(lambda rows: work(*cut(rows)), chunks):
            results.append(result)
            report(stage, len(results) / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
