"""`demandsheet addin install`, `remove` and `status`."""

from pathlib import Path
from typing import Annotated

import typer

from demandsheet.cli.doctor import show
from demandsheet.cli.messages import say
from demandsheet.core.errors import InputError


def install(
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Put it here, and not in Excel's start-up folder.")
    ] = None,
) -> None:
    """Install the add-in for this user, and tell it to use this Python."""
    from demandsheet.excel import diagnosis, installation

    for check in diagnosis.check_interpreter():
        if check.verdict is diagnosis.Verdict.FAILED:
            raise InputError(f"The add-in would not work. {check.detail}")
    found = installation.install(to)
    say(f"Installed {found.addin}, which starts {found.interpreter}.")
    say("Planning the sample, so that the first click is quick.")
    show(diagnosis.check_planning())
    if found.addin.parent == installation.startup_folder():
        say("Done. Restart Excel, and look for the Demandsheet tab.")
    else:
        say("Done. In Excel, choose Developer or Tools, then Excel Add-ins, and browse to that file.")


def remove() -> None:
    """Remove the add-in and its settings. Workbooks stay as they are."""
    from demandsheet.excel import installation

    say("\n".join(f"Removed {file}." for file in installation.remove()) or "The add-in is not installed.")


def status() -> None:
    """Show where the add-in is, and which Python it starts. Exits with 1 if it is installed but broken."""
    from demandsheet.excel import diagnosis, installation

    template = diagnosis.Check("Template with buttons", diagnosis.Verdict.OK, str(installation.BUTTON_TEMPLATE))
    show([*diagnosis.check_addin(), template])


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Install, remove or inspect the Excel add-in.", no_args_is_help=True)
    for command in (install, remove, status):
        group.command()(command)
    app.add_typer(group, name="addin")
