"""Running work on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from demandsheet.core.errors import InputError
from demandsheet.core.progress import report
from demandsheet.models.registry import install_command

PATIENCE_SECONDS = 20


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`, once it has a worker."""
    if find_spec("distributed") is None:
        raise InputError(f"--scheduler needs Dask. In demandsheet's folder, run: {install_command('cluster')}")
    from distributed import Client

    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Check the address, as tcp://host:8786.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler has no worker. Start one with: dask worker {address}") from None
        yield client


def results_of(futures: list[Any], stage: str) -> Iterator[Any]:
    """In order. `futures` is emptied on the way, so that the cluster can forget each result once it is handed over."""
    count = len(futures)
    while futures:
        report(stage, 1 - len(futures) / count)
        yield futures.pop(0).result()
