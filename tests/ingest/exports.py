"""Made-up exports, and reading them."""

import datetime

import numpy as np
import pandas as pd

from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.ingest.ledger.extending import extend_sales
from demandsheet.ingest.ledger.reading import old_sales
from demandsheet.ingest.opening import open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.io.grid import Grid

LONG = ["Item", "Date", "Quantity"]


def settings(**given):
    return Settings(as_of=datetime.date(2026, 6, 15)).updated(given)


def days(start="2024-01-01", count=24, every="MS"):
    return [day.date() for day in pd.date_range(start, periods=count, freq=every)]


def long_rows(series, dates=None):
    """From {item: quantities}. None leaves the row out."""
    dates = dates or days(count=max(map(len, series.values())))
    rows = ([item, day, units] for item, values in series.items() for day, units in zip(dates, values, strict=False))
    return [LONG, *(row for row in rows if row[2] is not None)]


def as_grid(source, chosen=None):
    return Grid.from_rows(source) if isinstance(source, list) else open_grid(source, chosen or settings())


class Read:
    """Rows, a file or a frame, read as sales."""

    def __init__(self, source, **given):
        chosen, findings = settings(**given), Findings()
        self.sales = read_sales(as_grid(source, chosen), chosen, findings)
        self.demand, self.totals, self.findings = self.sales.demand, self.sales.totals, list(findings)
        self.calendar = self.demand.calendar
        self.said = said(findings)
        self.span = (self.calendar.period, str(self.calendar.start), self.calendar.length)
        names = [
            f"{item}@{branch}" if branch else item
            for item, branch in zip(self.demand.index["Item"], self.demand.index["Branch"], strict=True)
        ]
        self.sold = dict(zip(names, np.round(self.demand.quantity, 6).tolist(), strict=True))


def with_export(old, new, chosen, findings, replacing=False):
    """The Sales sheet, given as cells, after a newer export."""
    return extend_sales(old_sales(old, chosen), new, chosen, findings, replacing)


def said(findings):
    return "\n".join(f"{found.finding} {found.action}" for found in findings)


def text_file(folder, text, name="sales.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name
