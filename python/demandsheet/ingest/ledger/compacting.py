"""Making room on a full Sales sheet, without changing any planned period's units."""

import numpy as np
import pandas as pd

from demandsheet.core.calendar import Calendar
from demandsheet.core.findings import Findings, Topic, some
from demandsheet.core.settings import Settings
from demandsheet.ingest.headings import LATE, SUMMED_TO
from demandsheet.ingest.ledger.sales_sheet import DAY, UNITS, group_headings, key_headings, mark_headings, summed_ledger

BY_DAY = 35  # of the latest days, which show how the last period ends

OLDER_SUMMED = Topic(
    "older_lines_summed",
    "Sales is full, so its lines up to {last} are summed over several days.",
    f"Every {{period}} keeps its units. The column {SUMMED_TO} has each sum's last day.",
    "Sales",
)
MADE_WIDE = Topic(
    "sales_made_wide", "Sales is full, so it now has a column for each period.", "No unit is lost.{lost}", "Sales"
)


def with_older_lines_summed(
    ledger: pd.DataFrame, room: int, planned: Calendar, settings: Settings, findings: Findings
) -> pd.DataFrame:
    """Oldest first and no more than needed: by week within each month, which suits any Period, and then by period."""
    for by_period in (False, True) if planned.period != "day" and len(settings.date) < 2 else ():
        if len(ledger) > room:
            ledger = _summed(ledger, len(ledger) - room, planned, by_period, settings)
    if SUMMED_TO in ledger:
        findings.note(OLDER_SUMMED, last=pd.to_datetime(ledger[SUMMED_TO]).max().date(), period=planned.period)
    return ledger


def _summed(ledger: pd.DataFrame, excess: int, planned: Calendar, by_period: bool, settings: Settings) -> pd.DataFrame:
    days = ledger[DAY].to_numpy("M8[D]")
    dated = ~np.isnat(days)
    first, last = days[dated].min(), days[dated].max()
    every = np.arange(first, last + 1)
    calendars = [planned] if by_period else [planned, Calendar.around("week", first), Calendar.around("month", first)]
    begins = np.max([each.first_day(each.position(every)) for each in calendars], axis=0).clip(min=first)
    ends = np.min([each.first_day(each.position(every) + 1) - 1 for each in calendars], axis=0)
    at = np.where(dated, days - first, 0).astype(np.int64)
    reaches = pd.to_datetime(ledger.get(SUMMED_TO, ledger[DAY]), errors="coerce").to_numpy("M8[D]")
    free = dated & (ends[at] <= last - BY_DAY) & pd.to_numeric(ledger[UNITS], errors="coerce").notna().to_numpy()
    if LATE in ledger:
        free &= ledger[LATE].isna().to_numpy()
    if not by_period and (earlier := reaches > ends[at]).any():  # that time is summed by period already
        free &= days > reaches[earlier].max()
    moved = ledger[free].assign(**{DAY: begins[at[free]].astype("M8[s]"), SUMMED_TO: ends[at[free]].astype("M8[s]")})
    if moved.empty:
        return ledger
    sums = summed_ledger(moved, mark_headings(ledger, settings))
    saved = (moved[DAY].value_counts() - sums[DAY].value_counts()).sort_index().cumsum()
    until = saved.index[min(int(np.searchsorted(saved, excess)), len(saved) - 1)]
    free[free] = moved[DAY] <= until
    summed = pd.concat([sums[sums[DAY] <= until], ledger[~free]], ignore_index=True)
    return summed[list(dict.fromkeys([*ledger, SUMMED_TO]))]


def one_row_per_key(ledger: pd.DataFrame, settings: Settings, findings: Findings) -> pd.DataFrame:
    """Totals without the columns that change from row to row, so that they can be laid out wide."""
    keys = [heading for heading in (*key_headings(settings), LATE) if heading in ledger]
    others = [heading for heading in ledger if heading not in (*keys, DAY, UNITS)]
    varying = ledger.groupby(keys, dropna=False)[others].nunique().max() > 1 if others else pd.Series([], dtype=bool)
    latest = (*group_headings(ledger, settings), "Description", "Price", "Cost")
    lost = [heading for heading in varying.index[varying] if heading not in latest]
    findings.note(MADE_WIDE, lost=f" The columns {some(lost)} were left out." if lost else "", warning=bool(lost))
    return summed_ledger(ledger.drop(columns=lost), keys)
