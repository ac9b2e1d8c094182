"""The tables that show a plan item by item: Plan, Forecast and Accuracy."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts, positions
from demandsheet.core.findings import Findings, some
from demandsheet.core.keys import label
from demandsheet.forecasting.pipeline import Outlook
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot, row_keys


def waiting_notes(notes: pd.DataFrame, snapshot: Snapshot, findings: Findings) -> pd.DataFrame:
    """The notes of items that have no row in this plan."""
    waiting = notes[positions(row_keys(notes["Item"], notes["Branch"]), snapshot.keys) < 0]
    if len(waiting):
        listed = some((f"{label(row.Item, row.Branch)} ({row.Note})" for row in waiting.itertuples()), len(waiting))
        action = "Each is kept, and comes back with its item."
        findings.add(f"Notes belong to items that are not in the plan: {listed}.", action, sheet="Plan")
    return waiting


def plan_table(outlook: Outlook, snapshot: Snapshot, notes: Texts) -> pd.DataFrame:
    about = {"Model": outlook.forecast.models, "Correction": outlook.forecast.correction.round(DECIMALS)}
    table = pd.DataFrame({"Item": snapshot.items, "Branch": snapshot.branches, **about, "Note": notes})
    return table.join(pd.DataFrame(snapshot.plan, columns=snapshot.calendar.dates.astype(str).tolist()))


def period_table(outlook: Outlook, snapshot: Snapshot, level: float) -> pd.DataFrame:
    """The Forecast sheet: one row per item and period."""
    count, horizon = snapshot.plan.shape
    rows = np.repeat(np.arange(count), horizon)
    price, cost = outlook.items[["Price"]].to_numpy(float), outlook.items[["Cost"]].to_numpy(float)
    low, high = outlook.forecast.distribution.interval(level).round(DECIMALS)
    amounts = {
        "Forecast": snapshot.forecast,
        "Low": low,
        "High": high,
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
    forecast, accuracy = outlook.forecast, outlook.forecast.accuracy
    columns = {
        "Item": forecast.index["Item"],
        "Branch": forecast.index["Branch"],
        "Model": forecast.models,
        "Demand class": accuracy.demand_class,
        "Missing periods": accuracy.missing_periods,
        "MAPE": accuracy.mape,
        "MASE": accuracy.mase,
        "WMAPE": accuracy.wmape,
        "WD": accuracy.wd,
        "Gain over naive": accuracy.gain_over_naive,
        "Treatment": forecast.treatments,
        "MAPE skipped": accuracy.mape_skipped,
        "Correction": forecast.correction,
        "Remark": _remarks(outlook),
    }
    return pd.DataFrame(columns).join(forecast.details)


def _remarks(outlook: Outlook) -> Texts:
    texts = np.full(len(outlook.sold), "", dtype=object)
    for found in outlook.notes:
        rows = outlook.sold.index.find(found.rows) if found.rows else np.zeros(0, np.int64)
        rows, said = rows[rows >= 0], np.array(list(found.remarks()), dtype=object)[rows >= 0]
        texts[rows] = np.where(texts[rows] == "", "", texts[rows] + "; ") + said
    return texts
