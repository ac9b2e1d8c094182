"""Demand planning in Excel, from the command line and from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from demandsheet.api.warning import PlanningWarning
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings

if TYPE_CHECKING:  # so that editors show the signatures
    from demandsheet.api.backorders import backorders as backorders
    from demandsheet.api.branches import merge as merge
    from demandsheet.api.branches import split as split
    from demandsheet.api.compare import compare as compare
    from demandsheet.api.export import export as export
    from demandsheet.api.forecast import forecast as forecast
    from demandsheet.api.forecast import write_forecast as write_forecast
    from demandsheet.api.workbooks import plan as plan
    from demandsheet.api.workbooks import refresh as refresh
    from demandsheet.api.workbooks import template as template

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


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _CALLS:
        raise AttributeError(f"module 'demandsheet' has no attribute {name!r}")
    return getattr(import_module(f"demandsheet.api.{_CALLS[name]}"), name)
