"""Showing the settings as the keywords of a call, from their one definition."""

import inspect
from collections.abc import Callable
from textwrap import fill
from typing import Any, TypeVar

from demandsheet.core.options import Options
from demandsheet.core.settings import Settings

Call = TypeVar("Call", bound=Callable[..., Any])


def showing_settings(*groups: str, of: type[Options] = Settings) -> Callable[[Call], Call]:
    """Name the settings of `groups` in the signature and the help of a call that takes `**settings`."""

    def decorate(call: Call) -> Call:
        signature = inspect.signature(call)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        options = [each for each in of.of_groups(*groups) if each.name not in signature.parameters]
        shown = [inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=None) for each in options]
        call.__signature__ = signature.replace(parameters=[*own, *shown])  # type: ignore[attr-defined]
        lines = (fill(f"{each.name}: {each.help}", 110, subsequent_indent="    ") for each in options)
        call.__doc__ = "\n".join([inspect.cleandoc(call.__doc__ or ""), "", "Settings:", *lines])
        return call

    return decorate
