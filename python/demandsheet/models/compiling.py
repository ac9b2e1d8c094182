"""Compiling the kernels: once per version of their code, and saying why the first run waits."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

NOTICE = "Compiling the forecasting code for this computer. That happens once, and takes up to half a minute."


class CompileNotice(event.Listener):
    """numba signals a compilation only for a kernel that its cache lacks."""

    given = False

    def on_start(self, compilation: event.Event) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("demandsheet."):
            self.given = True
            logging.getLogger("demandsheet").warning(NOTICE)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", CompileNotice())


@cache
def _fingerprint(folder: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.rglob("*.py")))).hexdigest()


class _KernelCache(FunctionCache):
    """numba's own goes stale only with the kernel's file, though it holds the code of every kernel that one calls."""

    def __init__(self, function: Callable[..., Any], sources: Path) -> None:
        super().__init__(function)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, _fingerprint(sources))


def kernel(function: Function, sources: Path = Path(__file__).parent) -> Function:
    """Compile a recursion, anew whenever a file under `sources` has changed.

    It releases the GIL, so the caller's threads spread chunks of items over the cores.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _KernelCache(function, sources)
    return cast(Function, compiled)
