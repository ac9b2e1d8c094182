"""The one definition of the settings, which feeds the flags, the Settings sheet and the Python keywords."""

import datetime
from dataclasses import dataclass

from demandsheet.core.options import Options, choice, day, month, names, number, option, percentiles, share, text, whole
from demandsheet.core.periods import PERIODS

MAX_HORIZON = 1_000

# The settings that each kind of call takes, by group or by name.
FORECASTING = ("forecast", "table", "read", "source", "run")
PLANNING = ("forecast", "plan", "read", "source", "run")
COMPARING = ("models", "treatments", "missing", "read", "source", "workers")


@dataclass(frozen=True)
class Settings(Options):
    # Forecasting
    horizon: int = option(12, whole(1, MAX_HORIZON), "forecast", "How many periods to forecast.")
    model: str = option("auto", lambda value: text(value).lower(), "forecast", "The forecasting model.")
    missing: str = option(
        "auto", choice("auto", "zero", "mean", "drop"), "forecast", "What a period with no record counts as."
    )
    level: float = option(0.8, share(0.5, 0.999), "forecast", "The share of outcomes that the range should hold.")
    quantiles: tuple[float, ...] = option(
        (),
        percentiles,
        "table",
        "Further columns of the forecast: 10,50,90 gives q_10, q_50 and q_90.",
        in_workbook=False,
    )
    unlisted_promotions: str = option(
        "auto",
        choice("auto", "usual", "none"),
        "forecast",
        "What to expect after an item's last listed promotion. auto: the usual, where promotions are routine.",
    )
    models: tuple[str, ...] = option(
        (), names, "forecast", "The models that compare and the model rules choose from. Blank: naive, arima, lstm."
    )
    treatments: tuple[str, ...] = option(
        (), names, "forecast", "The treatments of missing periods that they choose from. Blank: zero, mean."
    )
    pool_branches: str = option(
        "auto", choice("auto", "off"), "forecast", "Whether a slow item may be forecast in total and shared out."
    )

    # Planning
    correction: str = option(
        "auto", choice("auto", "full", "off"), "plan", "How much of the measured bias is taken out of the plan."
    )
    service_level: float = option(
        0.95, share(0.5, 0.9999), "plan", "The wanted chance of not running out, unless Items gives one."
    )
    portfolio_by: str = option("units", choice("units", "revenue"), "plan", "What the portfolio ranks items by.")
    high_share: float = option(0.5, share(0, 1), "plan", "The relative market share from which a share is high.")
    high_growth: float = option(0.1, share(0, 1), "plan", "The yearly growth above which growth is high.")
    class_a: float = option(0.8, share(0, 1), "plan", "The share of sales that class A items make up.")
    class_b: float = option(0.95, share(0, 1), "plan", "The share of sales that classes A and B make up.")
    excess_days: int = option(180, whole(1, 3650), "plan", "Stock beyond this many days of demand is excess.")
    miss_cost: float = option(
        10.0, number(0.01, 10_000), "plan", "What a missed backorder costs, in false alarms; for the learned flag."
    )
    branch_money: str = option(
        "revenue",
        choice("none", "revenue", "margin"),
        "plan",
        "The money that branch files show. margin gives each unit cost away.",
    )

    # The calendar
    period: str | None = option(
        None,
        choice(*PERIODS),
        "read",
        "The planning period. Blank: that of the last plan, or else taken from the sales.",
    )
    fiscal_start: int | None = option(None, month, "read", "The month in which the fiscal year starts, 1 to 12.")
    as_of: datetime.date | None = option(None, day, "read", "The day of planning, as 2025-01-31. Blank: today.")

    # For input that cannot be worked out
    sheet: str | None = option(None, text, "source", "The sheet that holds the sales.", in_workbook=False)
    range: str | None = option(None, text, "source", "The cells that hold the sales, as A5:M300.", in_workbook=False)
    encoding: str | None = option(None, text, "source", "A text file's encoding, as cp1252.", in_workbook=False)
    item: tuple[str, ...] = option((), names, "read", "The column or columns that name the item.")
    date: tuple[str, ...] = option((), names, "read", "The date column, or a year column and a month column.")
    quantity: str | None = option(None, text, "read", "The column of quantities.")
    branch: str | None = option(None, text, "read", "The column that names the branch.")
    channel: str | None = option(
        None,
        text,
        "read",
        "The column that names the channel or the customer. The 20 largest stay; the rest are Other.",
    )
    groups: tuple[str, ...] = option(
        (), names, "read", "Further columns of Sales or Items that sort items or branches, as Brand,Region."
    )
    category: str | None = option(None, text, "read", "The column that names the category.")
    date_order: str | None = option(
        None, choice("dmy", "mdy", "ymd"), "read", "The order of day, month and year in dates such as 01/02/2025."
    )
    date_system: str | None = option(
        None,
        choice("1900", "1904"),
        "read",
        "The Excel date system of day numbers such as 45292. Blank: the file's own.",
    )
    decimal: str | None = option(None, choice("point", "comma"), "read", "The decimal mark in numbers such as 1,250.")
    last_period: datetime.date | None = option(
        None, day, "read", "For sales without dates: a day in the latest period, as 2025-01-31."
    )

    # Never read from a workbook: a received file must not choose where its reader's data goes.
    workers: int | None = option(None, whole(1, 1024), "run", "Cores to use. Default: all.", in_workbook=False)
    scheduler: str | None = option(None, text, "run", "The address of a Dask scheduler to run on.", in_workbook=False)

    @property
    def today(self) -> datetime.date:
        return self.as_of or datetime.date.today()
