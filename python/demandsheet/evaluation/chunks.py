"""How a panel is cut up: a bounded sample to learn from, and chunks to spread over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from zlib import crc32

import numpy as np

from demandsheet.data.demand import Ints, Texts
from demandsheet.data.progress import report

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


def over_chunks(work: Callable[[slice], Result], count: int, workers: int | None, stage: str) -> list[Result]:
    """`work` on each run of rows, in order."""
    chunks = [slice(first, first + CHUNK_ITEMS) for first in range(0, count, CHUNK_ITEMS)]
    if len(chunks) <= 1:
        return [work(slice(0, count))]
    results = []
    pool = ThreadPoolExecutor(workers or os.cpu_count())
    try:
        for result in pool.map(work, chunks):
            results.append(result)
            report(stage, len(results) / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
