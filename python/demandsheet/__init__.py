"""Demand planning in Excel, from the command line and from Python."""

from importlib import import_module
from typing import Any

from demandsheet.api.warning import PlanningWarning
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings

# Loaded on first use, so that `demandsheet --help` does not wait for pandas and numba.
_CALLS = {
    "forecast": "forecast",
    "write_forecast": "forecast",
    "plan": "workbooks",
    "refresh": "workbooks",
    "template": "workbooks",
    "export": "export",
    "split": "branches",
    "merge": "branches",
    "compare": "compare",
    "backorders": "backorders",
}

__all__ = ["Findings", "InputError", "PlanningWarning"]
__all__ += list(_CALLS)


def __getattr__(name: str) -> Any:
    if name not in _CALLS:
        raise AttributeError(f"module 'demandsheet' has no attribute {name!r}")
    return getattr(import_module(f"demandsheet.api.{_CALLS[name]}"), name)
