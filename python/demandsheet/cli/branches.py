"""`demandsheet branches split` and `merge`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from demandsheet.cli.flags import DryRun, with_settings
from demandsheet.cli.messages import say, say_findings
from demandsheet.core.findings import Findings
from demandsheet.core.wording import counted

Workbook = Annotated[Path, typer.Argument(metavar="WORKBOOK", help="Head office's planning workbook.")]


@with_settings("branch_money")
def split(
    given: dict[str, Any],
    workbook: Workbook,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The folder for the files.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that hold someone's work.")] = False,
) -> None:
    """Write one macro-free workbook per branch, named after it."""
    from demandsheet.api.branches import split

    findings = Findings()
    paths = split(workbook, output, force=force, findings=findings, **given)
    say_findings(findings)
    say(f"Wrote {counted(len(paths), 'branch file')} to {output}.")


def merge(
    workbook: Workbook,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Branch files, or folders of them.")],
    late: Annotated[bool, typer.Option("--late", help="Also take files from an old cycle.")] = False,
    overrule: Annotated[
        bool, typer.Option("--overrule", help="In a conflict, take the branch's number over head office's.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Take the numbers and notes typed in branch files back as overrides, and refresh."""
    from demandsheet.api.branches import merge

    findings = Findings()
    merged = merge(workbook, files, late=late, overrule=overrule, dry_run=dry_run, findings=findings)
    say_findings(findings)
    say(merged.summary)
    if dry_run:
        say(f"That was a dry run: {workbook} was not changed.")
    if merged.refused:
        raise typer.Exit(2)


def register(app: typer.Typer) -> None:
    branches = typer.Typer(help="Send the plan to branch offices, and take their changes back.", no_args_is_help=True)
    branches.command()(split)
    branches.command()(merge)
    app.add_typer(branches, name="branches")
