"""The `demandsheet` command: gathers the subcommands, and turns faults into one message and an exit status."""

import atexit
import gc
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from demandsheet.api.warning import PlanningWarning
from demandsheet.cli.messages import progress_bar, say_fault

COMMANDS = ("workbooks", "forecast", "compare", "backorders", "branches", "export", "addin", "doctor")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"demandsheet {version('demandsheet')}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Demand planning in Excel. Start with: demandsheet plan SALES -o plan.xlsx"""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        import_module(f"demandsheet.cli.{name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 2 when the input or the call is at fault, and 1 for anything else."""
    if arguments is None:
        # The process is ours. Hunting for cycles among the libraries' objects would take a fifth of a small run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        # The commands say their warnings themselves.
        with progress_bar(), warnings.catch_warnings(action="ignore", category=PlanningWarning):
            build_app()(arguments, prog_name="demandsheet")
    except Exception as fault:
        sys.exit(say_fault(fault))
