"""`demandsheet forecast`."""

from typing import Any

import typer

from demandsheet.cli.flags import EventsFile, Force, ItemsFile, Output, Raw, SalesFile, with_settings
from demandsheet.cli.messages import say, say_findings
from demandsheet.data.findings import Findings


@with_settings("forecast", "read", "source", "run")
def forecast(
    given: dict[str, Any],
    sales: SalesFile,
    events: EventsFile = None,
    items: ItemsFile = None,
    output: Output = None,
    force: Force = False,
    raw: Raw = False,
) -> None:
    """Forecast every item, with a range: a table of item, date, forecast, lo_80, hi_80 and model."""
    from demandsheet.api.forecast import forecast
    from demandsheet.data.output import check_output, write_table

    check_output(output, (sales, events, items), force)
    findings = Findings()
    table = forecast(sales, events=events, items=items, findings=findings, **given)
    write_table(table, output, raw)
    say_findings(findings, everything=True)
    dates = table["date"].drop_duplicates()
    written = f" Wrote {output}." if output else ""
    say(f"Forecast {len(table) // len(dates):,} items for {len(dates)} periods from {dates.min():%Y-%m-%d}.{written}")


def register(app: typer.Typer) -> None:
    app.command()(forecast)
