"""Forecasting small made-up panels together with Items and Events."""

from dataclasses import dataclass

import pandas as pd

from demandsheet.core.findings import Findings
from demandsheet.core.settings import Settings
from demandsheet.forecasting.pipeline import Outlook, forecast_sales
from demandsheet.ingest.opening import open_grid
from demandsheet.ingest.sales.reader import read_sales
from demandsheet.ingest.schemas import DRIVERS, EVENTS, ITEMS
from demandsheet.ingest.tables import read_table
from demandsheet.planning.plan_tables import accuracy_table

FREQUENCIES = {"day": "D", "week": "7D", "month": "MS"}


@dataclass
class Result:
    outlook: Outlook
    findings: Findings

    @property
    def forecast(self):
        return self.outlook.forecast

    def row(self, name):
        """`name` is an item, or item/branch."""
        index = self.forecast.index
        return [
            f"{item}/{branch}".rstrip("/") for item, branch in zip(index["Item"], index["Branch"], strict=True)
        ].index(name)

    def mean(self, name):
        return self.forecast.mean[self.row(name)]

    @property
    def range(self):
        return self.forecast.distribution.interval(0.8)

    def history(self, name):
        return self.forecast.demand.history()[self.row(name)]

    def reported(self, name, heading="Remark"):
        return accuracy_table(self.outlook)[heading].iloc[self.row(name)]

    def found(self, words):
        return [each for each in self.findings if words in f"{each.finding} {each.action}"]


def dates(count, period="month"):
    return pd.date_range("2021-01-01", periods=count, freq=FREQUENCIES[period])


def sales_of(histories, period="month"):
    """A long table from {item or item/branch: quantities}, which all begin on 1 January 2021."""
    rows = [
        (*f"{name}/".split("/")[:2], date, quantity)
        for name, quantities in histories.items()
        for date, quantity in zip(dates(len(quantities), period), quantities, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["Item", "Branch", "Date", "Quantity"])
    return table if table["Branch"].any() else table.drop(columns="Branch")


def outlook_of(sales, items=None, events=None, period="month", drivers=None, **given):
    """`sales` is a table or what `sales_of` takes; `items` and `events` are lists of rows."""
    settings, findings = Settings(**{"horizon": 6, "workers": 1} | given), Findings()

    def table(rows, spec):
        return rows and read_table(open_grid(pd.DataFrame(rows), settings), spec, settings, findings)

    frame = sales if isinstance(sales, pd.DataFrame) else sales_of(sales, period)
    read = read_sales(open_grid(frame, settings), settings, findings)
    return Result(
        forecast_sales(read, settings, findings, table(items, ITEMS), table(events, EVENTS), table(drivers, DRIVERS)),
        findings,
    )
