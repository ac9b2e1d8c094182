"""`demandsheet forecast`."""

from typing import Any

import typer

from demandsheet.cli.flags import DriversFile, EventsFile, Force, ItemsFile, Output, Raw, SalesFile, with_settings
from demandsheet.cli.messages import say, say_findings
from demandsheet.core.findings import Findings
from demandsheet.core.settings import FORECASTING
from demandsheet.core.wording import counted


@with_settings(*FORECASTING)
def forecast(
    given: dict[str, Any],
    sales: SalesFile,
    events: EventsFile = None,
    items: ItemsFile = None,
    drivers: DriversFile = None,
    output: Output = None,
    force: Force = False,
    raw: Raw = False,
) -> None:
    """Forecast every item, with a range: a table of item, date, forecast, lo_80, hi_80 and model."""
    from demandsheet.api.forecast import write_forecast

    findings = Findings()
    count = write_forecast(
        sales, output, events=events, items=items, drivers=drivers, force=force, raw=raw, findings=findings, **given
    )
    say_findings(findings, everything=True)
    say(f"Forecast {counted(count, 'item')}." + (f" Wrote {output}." if output else ""))


def register(app: typer.Typer) -> None:
    app.command()(forecast)
