"""Small exports with codes that a spreadsheet likes to change."""

import pandas as pd

LEVELS = {"00123": 10, "123": 200, "=B1": 30, "B*": 40, "BOLT": 500}


def sales(start="2022-01-01", months=30, levels=LEVELS):
    dates = pd.date_range(start, periods=months, freq="MS")
    rows = [(item, date, level + date.month % 3) for item, level in levels.items() for date in dates]
    return pd.DataFrame(rows, columns=["Item", "Date", "Quantity"])


def items():
    stock = {"On hand": [0, 20, 5_000, 100, 100], "Lead time days": 30}
    return pd.DataFrame({"Item": list(LEVELS), "Price": [1_000, 1, 2, 3, 4], "Cost": 0.5, **stock})
