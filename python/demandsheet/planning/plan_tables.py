"""The tables that show a plan item by item: Plan, Forecast and Accuracy."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.keys import KEYS, label
from demandsheet.core.series_index import SeriesIndex
from demandsheet.forecasting.pipeline import Outlook
from demandsheet.planning.branches.notes import BETWEEN
from demandsheet.planning.columns import shown_groups, shown_keys, with_groups
from demandsheet.planning.cycle.record import NOTES
from demandsheet.planning.cycle.snapshot import DECIMALS, Snapshot
from demandsheet.planning.model_details import worded_details

WAITING = Topic(
    "notes_waiting",
    "Notes belong to items that are not in the plan: {listed}.",
    "Each is kept, and comes back with its item.",
    "Plan",
)


def place_notes(notes: pd.DataFrame, index: SeriesIndex, findings: Findings) -> tuple[Texts, pd.DataFrame]:
    """Each row's note, and the notes that have no row in this plan.

    When a key comes into use, a note goes to each of the rows that its own has become. When one goes, notes are joined.
    """
    notes = notes.reset_index(drop=True)
    scopes = index.match(notes[list(index.keys)])
    lines = scopes.pairs().sort_values(["scope", "entry"])
    texts = pd.Series(notes["Note"].to_numpy(object)[lines["entry"]], lines["row"], dtype=object)
    shared = texts.index.duplicated(keep=False)
    placed = np.full(len(index), "", dtype=object)
    placed[texts.index] = texts
    for row, alike in texts[shared].groupby(level=0):
        placed[row] = BETWEEN.join(dict.fromkeys(BETWEEN.join(alike).split(BETWEEN)))
    if len(waiting := notes[~scopes.matched]):
        listed = (f"{label(*codes)} ({note})" for *codes, note in waiting[list(NOTES)].to_numpy())
        findings.note(WAITING, listed=some(listed, len(waiting)))
    return placed, waiting


def plan_table(outlook: Outlook, snapshot: Snapshot, notes: Texts) -> pd.DataFrame:
    """The Plan sheet, with every key: a row per item and a column of units per period."""
    about = {"Model": outlook.forecast.models, "Correction": outlook.forecast.correction.round(DECIMALS)}
    table = snapshot.index.frame(KEYS).assign(**about, Note=notes)
    return table.join(pd.DataFrame(snapshot.plan, columns=snapshot.calendar.dates.astype(str).tolist()))


def period_table(outlook: Outlook, snapshot: Snapshot, level: float) -> pd.DataFrame:
    """The Forecast sheet: one row per item and period."""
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
    table = snapshot.repeated(shown_keys(snapshot.index)).assign(
        Date=np.tile(snapshot.calendar.dates.astype("M8[s]"), len(snapshot.index)),
        **{heading: values.ravel() for heading, values in amounts.items()},
    )
    return with_groups(table, snapshot.repeated(shown_groups(snapshot.index)))


def accuracy_table(outlook: Outlook) -> pd.DataFrame:
    """The Accuracy sheet: each row's errors in the backtest, as fractions, and its model's details."""
    forecast, accuracy = outlook.forecast, outlook.forecast.accuracy
    columns = {
        **{key: forecast.index[key] for key in shown_keys(forecast.index)},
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
    return pd.DataFrame(columns).join(worded_details(forecast.details, forecast.demand.calendar))


def _remarks(outlook: Outlook) -> Texts:
    texts = np.full(len(outlook.sold), "", dtype=object)
    for found in outlook.notes:
        rows = outlook.sold.index.find(found.rows) if found.rows else np.zeros(0, np.int64)
        rows, said = rows[rows >= 0], np.array(list(found.remarks()), dtype=object)[rows >= 0]
        texts[rows] = np.where(texts[rows] == "", "", texts[rows] + "; ") + said
    return texts
