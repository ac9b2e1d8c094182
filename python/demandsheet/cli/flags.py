"""Flags that several commands share. The settings' flags are made from their one definition."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from demandsheet.core.options import Option, Options
from demandsheet.core.settings import Settings
from demandsheet.models.registry import MODEL_NAMES

Command = Callable[..., None]

SalesFile = Annotated[Path, typer.Argument(metavar="SALES", help="Sales history: long, wide or order lines.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write; its ending picks the format.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an input or someone's work, keeping a backup.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]
Raw = Annotated[bool, typer.Option("--raw", help="For a program to read: no apostrophe before codes such as -A1.")]
ItemsFile = Annotated[Path | None, typer.Option("--items", help="Prices, stock and lead times per item.")]
OrdersFile = Annotated[Path | None, typer.Option("--orders", help="Supply that is already on order.")]
EventsFile = Annotated[Path | None, typer.Option("--events", help="Promotions, stock-outs and one-off orders.")]
DriversFile = Annotated[Path | None, typer.Option("--drivers", help="Prices and other drivers, past and future.")]

PANELS = {
    "forecast": "Forecasting",
    "table": "Forecasting",
    "plan": "Planning",
    "read": "Reading the sales",
    "source": "Reading the file",
    "run": "Running",
}


def _parameter(option: Option) -> inspect.Parameter:
    meaning = option.help + f" One of {', '.join(MODEL_NAMES)}." * (option.name == "model")
    panel = PANELS.get(option.group, option.group.capitalize())
    flag = typer.Option(option.flag, help=meaning, metavar="VALUE", rich_help_panel=panel)
    kind: Any = list[str] | None if isinstance(option.default, tuple) else str | None  # a list may be repeated
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
    )


def with_settings(*groups: str, of: type[Options] = Settings) -> Callable[[Command], Command]:
    """Give a command a flag for each setting in `groups` (a group's name, or one setting's; none means all).

    The flags that were typed reach the command as the dict `given`. Stack it to add a second class of options.
    """
    options = of.of_groups(*groups)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(given: dict[str, Any] | None = None, **arguments: Any) -> None:
            typed = {each.name: value for each in options if (value := arguments.pop(each.name)) is not None}
            command(given={**(given or {}), **typed}, **arguments)

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "given"]
        run.__signature__ = inspect.Signature([*own, *map(_parameter, options)])  # type: ignore[attr-defined]
        return run

    return decorate
