"""`demandsheet backorders`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from demandsheet.cli.flags import Force, Output, Raw, with_settings
from demandsheet.cli.messages import say, say_findings
from demandsheet.core.findings import Findings
from demandsheet.risk.options import RiskOptions


@with_settings("decimal", "encoding", "workers")
@with_settings("miss_cost")
@with_settings(of=RiskOptions)
def backorders(
    given: dict[str, Any],
    items: Annotated[Path, typer.Argument(metavar="ITEMS", help="Today's stock, lead time, sales and forecast.")],
    history: Annotated[Path, typer.Option("--history", help="Past records in the same columns, with their outcome.")],
    output: Output = None,
    force: Force = False,
    raw: Raw = False,
) -> None:
    """Learn from past outcomes which items will go on backorder. To .xlsx: with the full report."""
    from demandsheet.api.backorders import backorders
    from demandsheet.io.output import write_table

    findings = Findings()
    table = backorders(items, history, output=output, force=force, raw=raw, findings=findings, **given)
    if output is None:
        write_table(table, None, raw)
    say_findings(findings, everything=output is None or output.suffix.lower() != ".xlsx")
    say(f"Flagged {table['flag'].sum():,} of {len(table):,} items." + (f" Wrote {output}." if output else ""))


def register(app: typer.Typer) -> None:
    app.command()(backorders)
