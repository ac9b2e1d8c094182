"""Reading the sales: cells in, the Demand panel out."""

from dataclasses import dataclass, field, replace

import pandas as pd

from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest.sales.codes import OTHER_CHANNELS
from demandsheet.ingest.sales.details import read_catalogue, read_flags
from demandsheet.ingest.sales.gap_findings import note_readings
from demandsheet.ingest.sales.panel import Totals, build_panel, note_totals
from demandsheet.ingest.sales.records import Records, read_records
from demandsheet.ingest.sales.roles import group_names
from demandsheet.ingest.sales.timeline import Timeline, coverage_of, refuse_strays, settle_timeline
from demandsheet.io.grid import Grid


@dataclass(frozen=True)
class Sales:
    """All that a sales table tells."""

    demand: Demand
    # Row for row with the demand: whichever columns of Items the export carries.
    catalogue: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)  # rows of Events, from an in-stock or promotion column
    totals: Totals = Totals(0, 0, {})


def read_sales(grid: Grid, settings: Settings, findings: Findings) -> Sales:
    """Sales in any layout, as units per row and finished period. Raises `InputError` where a guess would be needed.

    >>> grid = Grid.from_rows([["SKU", "Jan 2024", "Feb 2024", "Mar 2024"], ["A", 5, 7, 6], ["Total", 5, 7, 6]])
    >>> demand = read_sales(grid, Settings(), Findings()).demand
    >>> demand.calendar.period, demand.quantity.tolist()
    ('month', [[5.0, 7.0, 6.0]])
    """
    return sales_from(read_records(grid, settings, findings), settings, findings)


def sales_from(records: Records, settings: Settings, findings: Findings) -> Sales:
    """Settle the calendar of these records, build their panel, and note the control totals."""
    coverage = coverage_of(records)
    refuse_strays(records, coverage)
    sales = build_sales(records, settle_timeline(coverage, settings, findings, records.source), settings, findings)
    note_totals(sales.totals, findings)
    return sales


def build_sales(records: Records, timeline: Timeline, settings: Settings, findings: Findings) -> Sales:
    """Item by item, so `records` may be a piece of a file that `timeline` was settled for."""
    demand, totals = build_panel(records, timeline, findings)
    if small := records.codes.small_channels:
        findings.note(OTHER_CHANNELS, codes=small)
    note_readings(demand, records, settings.missing, findings)
    catalogue = read_catalogue(records, settings, findings)
    groups = {name: catalogue.get(name, demand.index[name]) for name in group_names(settings)}
    demand = replace(demand, index=demand.index.with_columns(groups))
    return Sales(demand, catalogue, read_flags(records, timeline, settings, findings), totals)
