"""Which stretches of the history count as this year and last year."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.core.calendar import Calendar

YEARS_REPORTED = 5


@dataclass(frozen=True)
class Span:
    """The days from `first` up to, but not including, `stop`."""

    first: np.datetime64
    stop: np.datetime64

    @classmethod
    def of_periods(cls, calendar: Calendar, first: int, stop: int) -> "Span":
        return cls(*calendar.first_day([max(first, 0), stop]))

    def __str__(self) -> str:
        return f"{self.first} to {self.stop - 1}"

    def total(self, values: Floats, calendar: Calendar) -> Floats:
        """Each row's sum within the span. A period that straddles an end counts by its days."""
        return values @ calendar.shares(self.first, self.stop)


@dataclass(frozen=True)
class Years:
    current: Span  # what shares and ranks are measured on
    later: Span  # growth is this span's sales over the earlier one's
    earlier: Span
    reported: list[Span]  # oldest first; the first or the last may be part of a year
    basis: str


def choose_years(calendar: Calendar, fiscal_start: int | None = None) -> Years:
    """The last two fiscal years, else the last two twelve-month spans, else the best that a short history allows."""
    if fiscal_start is None:
        return _rolling_years(calendar, "")
    whole = Span.of_periods(calendar, 0, calendar.length)
    januaries = np.arange(whole.first.astype("M8[Y]"), whole.stop.astype("M8[Y]") + 1).astype("M8[M]")
    starts = (januaries + fiscal_start - 1).astype("M8[D]")
    starts = starts[(starts >= whole.first) & (starts <= whole.stop)]
    years = [Span(first, stop) for first, stop in pairwise(starts)]
    if len(years) < 2:
        return _rolling_years(calendar, "The sales hold fewer than two whole fiscal years. ")
    year_to_date = [Span(starts[-1], whole.stop)] if starts[-1] < whole.stop else []
    basis = f"Share is for the fiscal year {years[-1]}. Growth compares it with {years[-2]}."
    return Years(years[-1], years[-1], years[-2], [*years, *year_to_date][-YEARS_REPORTED:], basis)


def _rolling_years(calendar: Calendar, preface: str) -> Years:
    end, year = calendar.length, int(calendar.per_year)
    if end >= 2 * year:
        length, lag, how = year, year, "Growth compares the last two years"
    elif end - year >= year // 4:
        length, lag, how = (
            end - year,
            year,
            "With under two years of sales, growth compares the same periods a year apart",
        )
    else:
        length, lag, how = end // 2, end // 2, "With under 15 months of sales, growth compares the two halves"
    later = Span.of_periods(calendar, end - length, end)
    earlier = Span.of_periods(calendar, end - lag - length, end - lag)
    count = min(YEARS_REPORTED, end // year) if end >= 2 * year else 1 + (lag == year)
    reported = [Span.of_periods(calendar, end - (back + 1) * year, end - back * year) for back in range(count)][::-1]
    growth = f"{how}: {later} against {earlier}." if length else "One period shows no growth."
    return Years(reported[-1], later, earlier, reported, f"{preface}Share is for {reported[-1]}. {growth}")
