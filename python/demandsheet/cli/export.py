"""`demandsheet export`."""

from pathlib import Path
from typing import Annotated

import typer

from demandsheet.cli.flags import Force, Output, Raw
from demandsheet.cli.messages import say, say_findings
from demandsheet.core.findings import Findings, Topic

GUARDED = Topic(
    "codes_guarded",
    "Codes that a spreadsheet would run were written with an apostrophe in front: {codes:some}.",
    "For an ERP, add --raw.",
    warning=True,
)


def export(
    workbook: Annotated[Path, typer.Argument(metavar="WORKBOOK", help="The planning workbook.")],
    output: Output = None,
    whole_units: Annotated[
        bool, typer.Option("--whole-units", help="Round to whole units, carrying each item's fractions forward.")
    ] = False,
    force: Force = False,
    raw: Raw = False,
) -> None:
    """Write the final plan as a flat file for an ERP: item, branch, date and quantity."""
    from demandsheet.api.export import export
    from demandsheet.io.output import guarded_texts, write_table
    from demandsheet.workbook.replacing import check_result_path

    findings = Findings()
    check_result_path(output, (workbook,), force, findings)
    table = export(workbook, whole_units=whole_units, findings=findings)
    write_table(table, output, raw)
    if guarded := [] if raw else guarded_texts(table, output):
        findings.note(GUARDED, codes=guarded)
    say_findings(findings)
    written = f" Wrote {output}." if output else ""
    units, start = table["quantity"].sum(), table["date"].min()
    say(f"Exported {len(table):,} rows, {units:,.0f} units from {start:%Y-%m-%d}.{written}")


def register(app: typer.Typer) -> None:
    app.command()(export)
