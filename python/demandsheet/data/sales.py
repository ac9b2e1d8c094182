"""Reading the sales: cells in, the Demand panel out."""

from dataclasses import dataclass

import pandas as pd

from demandsheet.data.demand import Demand
from demandsheet.data.details import read_catalogue, read_categories, read_flags
from demandsheet.data.extending import extend_sales, sales_sheet
from demandsheet.data.findings import Findings
from demandsheet.data.grid import Grid
from demandsheet.data.panel import Totals, build_panel, note_totals
from demandsheet.data.readings import note_readings
from demandsheet.data.records import Records, read_records
from demandsheet.data.settings import Settings
from demandsheet.data.timeline import Timeline, coverage_of, refuse_strays, settle_timeline

__all__ = ["Sales", "build_sales", "extend_sales", "read_sales", "sales_from", "sales_sheet"]


@dataclass(frozen=True)
class Sales:
    demand: Demand
    catalogue: pd.DataFrame  # row for row with the demand: whichever columns of Items the export carries
    events: pd.DataFrame  # rows of Events, from an in-stock or promotion column; may have no columns
    totals: Totals


def read_sales(grid: Grid, settings: Settings, findings: Findings) -> Sales:
    return sales_from(read_records(grid, settings, findings), settings, findings)


def sales_from(records: Records, settings: Settings, findings: Findings) -> Sales:
    coverage = coverage_of(records)
    refuse_strays(records, coverage)
    sales = build_sales(records, settle_timeline(coverage, settings, findings, records.source), settings, findings)
    note_totals(sales.totals, findings)
    return sales


def build_sales(records: Records, timeline: Timeline, settings: Settings, findings: Findings) -> Sales:
    """Item by item, so `records` may be a piece of a file that `timeline` was settled for."""
    categories = read_categories(records)
    demand, totals = build_panel(records, timeline, categories, findings)
    note_readings(demand, records, settings.missing, findings)
    catalogue = read_catalogue(records, categories, settings, findings)
    return Sales(demand, catalogue, read_flags(records, timeline, settings, findings), totals)
