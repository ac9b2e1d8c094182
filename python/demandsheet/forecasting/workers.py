"""Spreading a panel's rows, in chunks, over the local cores or a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from demandsheet.core.arrays import Texts
from demandsheet.core.demand import Demand
from demandsheet.core.settings import Settings
from demandsheet.forecasting.cluster import connected

CHUNK_ROWS = 500
FEWEST_TO_SPREAD = 100  # rows; with fewer, threads only wait for each other
MOST_AT_ONCE = 3  # runs of a whole panel, each of which holds a copy of it

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    _chunks: Executor | None = None
    _runs: Executor | None = None

    def each(self, run: Callable[[Any], Result], arguments: Iterable[Any]) -> Iterator[Result]:
        """In order. A few run at once, so that what one cannot spread overlaps with what another can."""
        return (self._runs.map if self._runs else map)(run, arguments)

    def over_chunks(self, work: Callable[..., Result], demand: Demand, *per_row: Texts) -> list[Result]:
        """`work` on each run of rows of `demand` and `per_row`, in order."""
        chunks = [slice(first, first + CHUNK_ROWS) for first in range(0, max(len(demand), 1), CHUNK_ROWS)]
        arguments: list[list[Any]] = [
            [demand.take(rows) for rows in chunks],
            *([values[rows] for rows in chunks] for values in per_row),
        ]
        return list((self._chunks.map if self._chunks else map)(work, *arguments))


@contextmanager
def working(settings: Settings, rows: int) -> Iterator[Workers]:
    """Workers for a panel of that many rows: the scheduler's if the settings name one, else threads."""
    cores = settings.workers or os.cpu_count() or 1
    with ExitStack() as stack:
        # The models' matrices are small, and the library's own threads would change their rounding.
        stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))

        def threads(count: int) -> Executor:
            pool = ThreadPoolExecutor(count)
            stack.callback(pool.shutdown, cancel_futures=True)
            return pool

        if settings.scheduler:
            client = stack.enter_context(connected(settings.scheduler))
            yield Workers(client.get_executor(pure=False), threads(MOST_AT_ONCE))
        elif cores > 1 and rows >= FEWEST_TO_SPREAD:
            runs = threads(min(cores, MOST_AT_ONCE))
            yield Workers(threads(cores), runs)  # closed in reverse, so that a run's waiting chunks are dropped first
        else:
            yield Workers()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
