"""The verdict on each item."""

from enum import StrEnum


class Flag(StrEnum):
    SHORT = "Short"  # more likely than not to run out before a new order could arrive
    AT_RISK = "At risk"  # likelier to than the service level allows
    ORDER = "Order"  # safe, if an order is placed before the next plan
    OK = "OK"
    EXCESS = "Excess"
    NO_STOCK_DATA = "No stock data"
    NO_LEAD_TIME = "No lead time"
