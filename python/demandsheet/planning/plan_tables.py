"""The tables that show a plan item by item: Plan, Forecast and Accuracy."""

import numpy as np
import pandas as pd

from demandsheet.data.demand import Texts
from demandsheet.data.findings import Findings, some
from demandsheet.data.wording import label
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot, positions, row_keys
from demandsheet.planning.forecast import Outlook

ACCURACY = ("Model", "Demand class", "Missing periods", "MAPE", "MASE", "WMAPE", "WD", "Gain over naive")


def waiting_notes(notes: pd.DataFrame, snapshot: Snapshot, findings: Findings) -> pd.DataFrame:
    """The notes of items that have no row in this plan."""
    waiting = notes[positions(row_keys(notes["Item"], notes["Branch"]), snapshot.keys) < 0]
    if len(waiting):
        listed = some((f"{label(row.Item, row.Branch)} ({row.Note})" for row in waiting.itertuples()), len(waiting))
        action = "Each is kept, and comes back with its item."
        findings.add(f"Notes belong to items that are not in the plan: {listed}.", action, sheet="Plan")
    return waiting


def plan_table(outlook: Outlook, snapshot: Snapshot, notes: Texts) -> pd.DataFrame:
    report = outlook.forecast.report
    about = {"Model": report["Model"].to_numpy(), "Correction": report["Correction"].to_numpy(float).round(DECIMALS)}
    table = pd.DataFrame({"Item": snapshot.items, "Branch": snapshot.branches, **about, "Note": notes})
    return table.join(pd.DataFrame(snapshot.plan, columns=snapshot.calendar.dates.astype(str).tolist()))


def period_table(outlook: Outlook, snapshot: Snapshot) -> pd.DataFrame:
    """The Forecast sheet: one row per item and period."""
    count, horizon = snapshot.plan.shape
    rows = np.repeat(np.arange(count), horizon)
    price, cost = outlook.items[["Price"]].to_numpy(float), outlook.items[["Cost"]].to_numpy(float)
    amounts = {
        "Forecast": snapshot.forecast,
        "Low": outlook.forecast.low.round(DECIMALS),
        "High": outlook.forecast.high.round(DECIMALS),
        "Corrected": snapshot.corrected,
        "Plan": snapshot.plan,
        "Revenue": (snapshot.plan * price).round(DECIMALS),
        "Margin": (snapshot.plan * (price - cost)).round(DECIMALS),
    }
    return pd.DataFrame(
        {
            "Item": pd.array(snapshot.items, dtype="str").take(rows),
            "Branch": pd.array(snapshot.branches, dtype="str").take(rows),
            "Date": np.tile(snapshot.calendar.dates.astype("M8[s]"), count),
            **{heading: values.ravel() for heading, values in amounts.items()},
            "Category": pd.array(snapshot.categories, dtype="str").take(rows),
        }
    )


def accuracy_table(outlook: Outlook) -> pd.DataFrame:
    report = outlook.forecast.report.reset_index(drop=True)
    codes = pd.DataFrame({"Item": outlook.sold.items, "Branch": outlook.sold.branches})
    return codes.join(report[[*ACCURACY, *(heading for heading in report if heading not in ACCURACY)]])
