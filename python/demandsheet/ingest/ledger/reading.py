"""Reading the Sales sheet: as the user left it, and as it has just been laid out."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from demandsheet.core.calendar import DATE_HEADING
from demandsheet.core.errors import InputError
from demandsheet.core.findings import Findings
from demandsheet.core.keys import KEYS
from demandsheet.core.settings import Settings
from demandsheet.ingest.header_table import Headed
from demandsheet.ingest.sales.layout import Layout
from demandsheet.ingest.sales.records import Records, read_records, tidy_records
from demandsheet.io.dates import read_dates
from demandsheet.io.grid import Grid


class OldSales(NamedTuple):
    records: Records
    settings: Settings  # those that it could be read with


def old_sales(grid: Grid, settings: Settings) -> OldSales | None:
    """None for a sheet without sales. The columns that the settings name may be those of a new export alone."""
    if grid.trimmed().height < 2:
        return None
    try:
        return OldSales(read_records(grid, settings, Findings()), settings)
    except InputError as fault:
        unnamed = replace(settings, item=(), date=(), quantity=None, branch=None, category=None)
        keyless: dict[str, Any] = {key.lower(): None for key in KEYS[1:]}
        for fewer in (unnamed, replace(unnamed, **keyless)):
            with suppress(InputError):
                return OldSales(read_records(grid, fewer, Findings()), fewer)
        raise fault from None


def written_sales(headings: pd.Index, grid: Grid, settings: Settings, findings: Findings) -> Records:
    """Of the cells of a frame that `laid_out` gave with these `headings`, so nothing needs to be guessed."""
    table, dates = Headed.at(grid, 0), settings.date or ("Date",)
    if (settings.quantity or "Quantity") in headings:
        layout = Layout(table, [list(headings).index(heading) for heading in dates], [])
    else:
        periods = [at for at, heading in enumerate(headings) if re.fullmatch(DATE_HEADING, heading)]
        layout = Layout(table, [], periods, read_dates(grid.take([0], periods), settings))
    return tidy_records(layout, settings, findings)
