"""Dates that name a period by its last day, as those under "Week ending" do."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from demandsheet.core.arrays import Days
from demandsheet.ingest.header_table import SAMPLE_ROWS
from demandsheet.ingest.headings import words
from demandsheet.io.date_parser import END_PREFIX, folded
from demandsheet.io.dates import Dates, own_period
from demandsheet.io.grid import Grid

TO_LAST_DAY = 6  # of a week
_ENDING = re.compile(
    r"(?:^| )(?:(?P<before>week|wk|month|quarter|qtr|period) ?end(?:ing|ed|s)?"
    r"|(?:end|last day) of (?:the )?(?P<after>week|month|quarter|period)"
    r"|(?P<short>w e|^we|eow|wochenende|fin de semaine|semaine se terminant le))"
    r"(?: ?(?:date|dt|on|day|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*))*$"
)
_PERIODS = {"wk": "week", "qtr": "quarter"}


def period_ended(heading: str) -> str | None:
    """Week, month, quarter or just "period", where the heading says that its dates are last days."""
    if not (match := _ENDING.search(" ".join(words(heading)))):
        return None
    word = match["before"] or match["after"] or "week"
    return _PERIODS.get(word, word)


def said_to_end(headings: Iterable[str], labels: Grid) -> str | None:
    """The period that the headings over these dates, or words before the dates themselves, say they end."""
    written = (value for value in labels.take(slice(SAMPLE_ROWS)).distinct().values if isinstance(value, str))
    prefixes = [match[0] for text in written if (match := END_PREFIX.match(folded(text).strip()))]
    return next(filter(None, map(period_ended, [*prefixes, *headings])), None)


def from_last_days(dates: Dates, ended: str | None, planned_by: str | None) -> Dates:
    """The periods' first days. `planned_by` decides for a lone date under "Period end"."""
    if not ended or dates.period in ("week", "quarter") or not len(days := _distinct(dates.days)):
        return dates
    shown = dates.period or (own_period(days) if len(days) > 1 else None)
    if ended == "period":
        ended = shown or (planned_by if len(days) == 1 else None)
    if ended == "week" and shown in ("week", None):
        period = "week" if shown or len(days) == 1 else None
        assumed = ", and as ".join(filter(None, (dates.assumed, "the last days of weeks")))
        return replace(dates, days=dates.days - TO_LAST_DAY, period=period, assumed=assumed, week_ending=True)
    if ended in ("month", "quarter") and (shown in ("month", "quarter") or len(days) <= 3):
        # A month that closes on a weekend may end in the first days of the next.
        months = (dates.days - (0 if dates.period or shown else 3)).astype("M8[M]") - 2 * (ended == "quarter")
        return replace(dates, days=months.astype("M8[D]"), period=ended)
    return dates


def as_headed(days: Days, heading: str) -> Days:
    """First days as a column with this heading must hold them to be read back."""
    ended, shown = period_ended(heading), own_period(_distinct(days)) if period_ended(heading) else None
    if ended == "week" and shown in ("week", None):
        return days + TO_LAST_DAY
    if ended not in ("period", shown) or not shown:
        return days
    if shown == "week":
        return days + TO_LAST_DAY
    return (days.astype("M8[M]") + (3 if shown == "quarter" else 1)).astype("M8[D]") - 1


def _distinct(days: Days) -> Days:
    return np.unique(days[~np.isnat(days)])
