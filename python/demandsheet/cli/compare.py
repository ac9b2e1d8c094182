"""`demandsheet compare`."""

from typing import Any

import typer

from demandsheet.cli.flags import EventsFile, Force, Output, Raw, SalesFile, with_settings
from demandsheet.cli.messages import say, say_findings
from demandsheet.core.findings import Findings, some
from demandsheet.core.settings import COMPARING


@with_settings(*COMPARING)
def compare(
    given: dict[str, Any],
    sales: SalesFile,
    events: EventsFile = None,
    output: Output = None,
    force: Force = False,
    raw: Raw = False,
) -> None:
    """Compare models and treatments of missing periods, and pick one per item. To .xlsx: with a chart."""
    from demandsheet.api.compare import compare
    from demandsheet.io.output import write_table

    findings = Findings()
    table = compare(sales, events=events, output=output, force=force, raw=raw, findings=findings, **given)
    if output is None:
        write_table(table, None, raw)
    say_findings(findings, everything=output is None or output.suffix.lower() != ".xlsx")
    picks = table[table["chosen"]].value_counts(["model", "missing"])
    counted = some(f"{' + '.join(dict.fromkeys(pick))} for {count:,}" for pick, count in picks.items())
    say(f"Compared {picks.sum():,} items, and chose {counted}." + (f" Wrote {output}." if output else ""))


def register(app: typer.Typer) -> None:
    app.command()(compare)
