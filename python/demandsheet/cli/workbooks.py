"""`demandsheet plan`, `refresh` and `template`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from demandsheet.cli.flags import (
    DriversFile,
    DryRun,
    EventsFile,
    Force,
    ItemsFile,
    OrdersFile,
    SalesFile,
    with_settings,
)
from demandsheet.cli.messages import say, say_fault, say_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import PLANNING

NewWorkbook = Annotated[Path, typer.Option("--output", "-o", help="The .xlsx workbook to write.")]


@with_settings(*PLANNING)
def plan(
    given: dict[str, Any],
    sales: SalesFile,
    output: NewWorkbook,
    items: ItemsFile = None,
    orders: OrdersFile = None,
    events: EventsFile = None,
    drivers: DriversFile = None,
    force: Force = False,
) -> None:
    """Make a planning workbook from a sales export: forecast, plan, backorders, portfolio and a dashboard."""
    from demandsheet.api.workbooks import plan
    from demandsheet.workbook.refresh import summarise

    findings = Findings()
    result = plan(
        sales,
        output,
        items=items,
        orders=orders,
        events=events,
        drivers=drivers,
        force=force,
        findings=findings,
        **given,
    )
    say_findings(findings)
    say(f"{summarise(result)} Wrote {output}.")


@with_settings(*PLANNING)
def refresh(
    given: dict[str, Any],
    workbooks: Annotated[list[Path], typer.Argument(metavar="WORKBOOK...", help="Planning workbooks.")],
    sales: Annotated[Path | None, typer.Option(help="A newer export; it replaces only what it covers.")] = None,
    items: ItemsFile = None,
    orders: OrdersFile = None,
    events: EventsFile = None,
    drivers: DriversFile = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take the sales export even where it removes much, or looks faulty.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Recompute workbooks in place, with newer exports if given. Settings given here are written to them."""
    from demandsheet.api.workbooks import refresh
    from demandsheet.workbook.refresh import summarise

    statuses = []
    for workbook in workbooks:
        findings = Findings()
        try:
            result = refresh(
                workbook,
                sales=sales,
                items=items,
                orders=orders,
                events=events,
                drivers=drivers,
                replace=replace,
                dry_run=dry_run,
                findings=findings,
                **given,
            )
        except Exception as fault:  # one workbook's failure must not stop the others
            statuses.append(say_fault(fault))
            say(f"{workbook} was not changed.")
        else:
            say_findings(findings)
            say(f"{summarise(result)} " + (f"{workbook} was not changed." if dry_run else f"Refreshed {workbook}."))
    if len(workbooks) > 1 and not dry_run:
        say(f"Refreshed {len(workbooks) - len(statuses)} of {len(workbooks)} workbooks.")
    if statuses:
        raise typer.Exit(min(statuses))


def template(
    output: NewWorkbook,
    sample: Annotated[bool, typer.Option("--sample", help="Fill it with made-up data, and plan that.")] = False,
    force: Force = False,
) -> None:
    """Write an empty planning workbook."""
    from demandsheet.api.workbooks import template
    from demandsheet.workbook.refresh import summarise

    findings = Findings()
    result = template(output, sample=sample, force=force, findings=findings)
    say_findings(findings)
    if result is None:
        say(f"Wrote {output}. Paste your sales on its Sales sheet, then refresh it.")
    else:
        say(f"{summarise(result)} The data is made up. Wrote {output}.")


def register(app: typer.Typer) -> None:
    for command in plan, refresh, template:
        app.command()(command)
