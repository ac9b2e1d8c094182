"""What the commands warn of, raised as Python warnings by the calls."""

import functools
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from demandsheet.core.findings import Findings

Call = TypeVar("Call", bound=Callable[..., Any])

_inside_a_call = ContextVar("inside_a_call", default=False)


class PlanningWarning(UserWarning):
    """Something that the user should look at: a row of Checks that needs a look."""


def warning_of_findings(call: Call) -> Call:
    """For a call that takes `findings`. Where one call uses another, only the outer one warns."""

    @functools.wraps(call)
    def warning(*arguments: Any, findings: Findings | None = None, **keywords: Any) -> Any:
        findings = Findings() if findings is None else findings
        if _inside_a_call.get():
            return call(*arguments, findings=findings, **keywords)
        earlier, outside = list(findings), _inside_a_call.set(True)
        try:
            result = call(*arguments, findings=findings, **keywords)
        finally:
            _inside_a_call.reset(outside)
        for found in findings:
            if found.warning and found not in earlier:
                where = " ".join(filter(None, (found.sheet, found.cell)))
                words = f"{f'{where}: ' if where else ''}{found.finding} {found.action}".rstrip()
                warnings.warn(words, PlanningWarning, stacklevel=2)
        return result

    return cast(Call, warning)
