"""What is settled once for a whole file: its period, its calendar, and where it ends.

A file too large to hold can be read in pieces: join their `Coverage`, settle one `Timeline`, and read each with it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Days, Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.errors import NOWHERE, InputError, Place
from demandsheet.core.findings import Findings, Topic
from demandsheet.core.limits import check_panel
from demandsheet.core.periods import PERIODS
from demandsheet.core.settings import Settings
from demandsheet.ingest import headings
from demandsheet.ingest.sales.records import Records
from demandsheet.io.dates import own_period, read_dates

LINES = "lines"
MONTHLY_FROM = 18  # months of order lines
ON_CALENDAR = 0.95  # of the records, for totals with a few mistyped dates
DAILY_SHARE = 0.6  # of the days that daily totals fill, since weekends and holidays may be absent

# Days without a record that need no explaining.
CLOSED_SHARE, WEEKS_TO_TELL = 0.15, 8  # a weekday with this share of the busiest one's days, after so many weeks
USUAL_GAP = 0.95  # the quantile of the gaps so far
HOLIDAY = 2  # working days at the edge of a month
CLOSURE_SHARE = 0.35  # of the usual days with a record, on the same dates of another year

# A stray date lies beyond a gap of over a year and many usual gaps, and is one of few.
STRAY_DAYS, STRAY_GAPS = 400, 8
SURELY_FAR = np.timedelta64(5 * 365)  # nearer than this, it must also lie half the history's length away
FEW_STRAYS, STRAY_DAY_SHARE, STRAY_RECORD_SHARE = 3, 0.05, 0.01

SPAN = Topic(
    "sales_span", "The sales are {source}, from {first} to {last}.", "They are planned by {period}.{split}", "Sales"
)
UNFINISHED = Topic(
    "period_unfinished",
    "The {period} from {start} is unfinished: {cause}.",
    "It is left out of the history and is the first one forecast.",
    "Sales",
    warning=True,
)
LATE_START = Topic(
    "period_begun", "The sales start on {first}, partway through a {period}.", "It is left out of the history.", "Sales"
)


@dataclass(frozen=True)
class Coverage:
    """On which days a table has records, and how many."""

    days: Days  # sorted and distinct: those with a quantity
    counts: Ints  # of records on each
    order_lines: bool  # some item has several rows on one day, or the rows have order numbers
    period: str | None  # where the labels name one
    sums: tuple[tuple[np.datetime64, np.datetime64], ...] = ()  # the first and last days of a full sheet's older sums

    def __add__(self, other: "Coverage") -> "Coverage":
        """For pieces that share no item."""
        days, positions = np.unique(np.concatenate([self.days, other.days]), return_inverse=True)
        counts = np.bincount(positions, np.concatenate([self.counts, other.counts])).astype(np.int64)
        order_lines = self.order_lines or other.order_lines
        return Coverage(days, counts, order_lines, self.period or other.period, self.sums + other.sums)

    @property
    def grain(self) -> str:
        """What one record stands for: an order line, or the total of a day, week, month or quarter."""
        if self.sums:
            return LINES
        if period := self.period or own_period(self.days):
            return period
        # One mistyped date does not turn monthly totals into order lines.
        for period, usual in (("month", self.days == self.days.astype("M8[M]")), ("week", self._on_usual_weekday)):
            if self.counts[usual].sum() >= ON_CALENDAR * self.counts.sum() and own_period(self.days[usual]) == period:
                return period if usual.sum() > 3 else LINES
        dense = len(self.days) >= DAILY_SHARE * (np.ptp(self.days).astype(np.int64) + 1)
        return "day" if dense and not self.order_lines else LINES

    @property
    def _on_usual_weekday(self) -> Mask:
        weekdays = self.days.astype(np.int64) % 7
        return weekdays == np.bincount(weekdays, self.counts).argmax()

    def own_calendar(self, grain: str) -> Calendar:
        """The periods that the records stand for. Order lines stand for their days."""
        start = self.days[self._on_usual_weekday][0] if grain == "week" else self.days[0]
        if grain in ("month", "quarter"):
            names_its_end = grain == "quarter" and (start - start.astype("M8[M]")).astype(np.int64) > 20
            start = start.astype("M8[M]") - 2 * names_its_end
        return Calendar("day" if grain == LINES else grain, start, 1).covering(self.days[0], self.days[-1])

    def explains(self, first: np.datetime64, last: np.datetime64, period: str) -> bool:
        """Whether weekends, holidays and the usual gaps account for these days having no record."""
        if last < first:
            return True
        if self.sums and (by_day := self.days > max(end for _, end in self.sums)).any():
            return Coverage(self.days[by_day], self.counts[by_day], True, None).explains(first, last, period)
        by_weekday = np.bincount((self.days.astype(np.int64) + 3) % 7, minlength=7)  # from Monday
        open_days = (by_weekday > CLOSED_SHARE * by_weekday.max()) | (by_weekday.max() < WEEKS_TO_TELL)
        missed = np.busday_count(first, last + 1, open_days)
        gaps = np.busday_count(self.days[:-1] + 1, self.days[1:], open_days)
        if not len(gaps):
            return bool(missed == 0)
        holiday = min(gaps.max(), HOLIDAY if period in ("month", "quarter") else 0)
        if missed <= max(np.quantile(gaps, USUAL_GAP, method="higher"), holiday):
            return True
        # Closed on the same days of another year, give or take the weekday. No usual closure takes half the period.
        if 2 * missed > PERIODS[period].mean_days and period != "week":
            return False
        for year in (-365, 365):
            begin, end = first + year, last + year
            within = np.searchsorted(self.days, [begin, end + 1])
            closed = np.ptp(within) <= CLOSURE_SHARE * missed / (1 + gaps.mean())
            if closed and self.days[0] < begin and end < self.days[-1]:
                return True
        return False


def coverage_of(records: Records) -> Coverage:
    """Raises `InputError` where no record has an item, a date and a quantity."""
    usable = records.usable
    if not usable.any():
        raise InputError("No row has an item, a date and a quantity. Check --item and --date.", records.source)
    numbers = records.days[usable].astype(np.int64)
    first = numbers.min()
    counts = np.bincount(numbers - first)
    days = (np.flatnonzero(counts) + first).astype("M8[D]")
    order_lines = bool(records.table.named(headings.ORDER_NUMBER))
    coverage = Coverage(days, counts[counts > 0], order_lines, records.period, _sums(records))
    if coverage.grain != "day":
        return coverage
    rows = records.codes.rows[usable]
    return replace(
        coverage, order_lines=not pd.Index((rows * len(counts) + numbers)[~records.codes.pooled[rows]]).is_unique
    )


def _sums(records: Records) -> tuple[tuple[np.datetime64, np.datetime64], ...]:
    table = records.table
    if headings.SUMMED_TO not in table.headings or not records.roles.dates:
        return ()
    ends = read_dates(table.body.column(table.headings.index(headings.SUMMED_TO)), Settings()).days[:, 0]
    spans = pd.DataFrame({"first": records.days[:, 0], "last": ends}).dropna().drop_duplicates()
    return tuple((first, last) for first, last in spans.to_numpy("M8[D]"))


def stray_days(coverage: Coverage) -> Days:
    """A few days that lie far from all the others."""
    days = coverage.days
    gaps = np.diff(days).astype(np.int64)
    if len(days) < 3:
        return days[:0]
    breaks = gaps > max(STRAY_DAYS, STRAY_GAPS * np.quantile(gaps, 0.5, method="lower"))
    group = np.cumsum(np.concatenate([[0], breaks]))
    main = days[group == np.bincount(group).argmax()]
    distance = np.maximum(main[0] - days, days - main[-1])
    far = distance > np.minimum(np.ptp(main) // 2, SURELY_FAR)
    far &= distance > np.timedelta64(STRAY_DAYS)
    few = far.sum() <= max(FEW_STRAYS, STRAY_DAY_SHARE * len(days))
    few |= coverage.counts[far].sum() <= STRAY_RECORD_SHARE * coverage.counts.sum()
    return days[far] if few and 2 * far.sum() <= len(main) else days[:0]


def refuse_strays(records: Records, coverage: Coverage) -> None:
    """`coverage` may be that of more than these records."""
    strays = stray_days(coverage)
    if not len(strays) or not (found := np.isin(records.days, strays) & records.usable).any():
        return
    rest = np.setdiff1d(coverage.days, strays)
    if records.roles.dates:
        cells, where = records.table.body.column(records.roles.dates[0]), found.sum(axis=1, keepdims=True) > 0
    else:
        cells = replace(records.cells.take([0]), row_numbers=np.array([records.table.top]))
        where = found.sum(axis=0, keepdims=True) > 0
    raise InputError(
        f"The date {records.days[found][0]} is far from the others, which run from {rest[0]} to {rest[-1]}. "
        f"Correct or remove {cells.addresses(where)}.",
        cells.first(where)[1],
    )


@dataclass(frozen=True)
class Timeline:
    """The periods of a file's records, and those that it is planned by."""

    own: Calendar  # the periods that the records stand for
    order_lines: bool
    calendar: Calendar  # the finished periods
    last_day: np.datetime64  # records after it lie in the future


def _in_blocks_of_weeks(days: Days) -> bool:
    gaps = set(np.diff(days).astype(np.int64).tolist())
    return len(days) >= 8 and (gaps == {14} or gaps <= {28, 35, 42})


def planning_calendar(coverage: Coverage, settings: Settings, place: Place = NOWHERE) -> Calendar:
    """Every period that the records touch, finished or not."""
    grain = coverage.grain
    own = coverage.own_calendar(grain)
    first, last = own.start, own.last_day
    months = (last.astype("M8[M]") - first.astype("M8[M]")).astype(np.int64) + 1
    period = settings.period or (grain if grain != LINES else "month" if months >= MONTHLY_FROM else "week")
    if PERIODS[period].per_year > PERIODS[own.period].per_year:
        problem = f"The sales are by {grain}, so they cannot be planned by {period}. Set --period {grain}."
        raise InputError(problem, place)
    if grain == "month" and len(coverage.days) > 2 and np.gcd.reduce(np.diff(own.position(coverage.days))) >= 12:
        raise InputError("The sales are by year. Give them by quarter, month, week or day.", place)
    if not settings.period and grain != "month" and _in_blocks_of_weeks(coverage.days):
        raise InputError(
            "The dates are always two, four or five weeks apart. If they are fiscal months, label them as 2025-01. "
            "Otherwise set --period, and each row counts on its date.",
            place,
        )
    in_step = own if period == own.period else Calendar.around(period, first, settings.fiscal_start)
    if not _holds(in_step, coverage):
        fitting = next(
            (name for name in PERIODS if _holds(Calendar.around(name, first, settings.fiscal_start), coverage)), None
        )
        raise InputError(
            f"To make room, the older lines on Sales were summed, so they cannot be planned by "
            f"{period}. {f'Set --period {fitting}, or plan' if fitting else 'Plan'} a new workbook from a full export.",
            place,
        )
    return in_step.covering(first, last)


def _holds(calendar: Calendar, coverage: Coverage) -> bool:
    return not any(np.ptp(calendar.position(span)) for span in coverage.sums)


def settle_timeline(coverage: Coverage, settings: Settings, findings: Findings, place: Place = NOWHERE) -> Timeline:
    """Choose the planning period, and leave out a first or last one that the sales cover only in part."""
    grain, today = coverage.grain, np.datetime64(settings.today, "D")
    own, calendar = coverage.own_calendar(grain), planning_calendar(coverage, settings, place)
    check_panel(0, calendar.length, calendar.period, place)
    first, last, period = own.start, own.last_day, calendar.period
    if today < first:
        raise InputError(f"The sales start on {first}, after {today}. Correct the dates, or set --as-of.", place)
    past = coverage.days[own.first_day(own.position(coverage.days)) <= today]
    last = min(own.first_day(own.position(past[-1:]) + 1)[0] - 1, today)
    calendar = calendar.covering(first, last)
    end = calendar.last_day

    def is_whole(begin: np.datetime64, stop: np.datetime64) -> bool:
        return coverage.explains(begin, stop, period) if own.period == "day" else bool(stop < begin)

    source = "order lines" if grain == LINES else f"totals by {grain}"
    split = " A week across two periods is split by days." * (grain == "week" != period)
    findings.note(SPAN, source=source, first=first, last=last, period=period, split=split)
    if today <= end or not is_whole(last + 1, end):
        calendar = replace(calendar, length=calendar.length - 1)
        cause = (
            f"{today}, the day of planning (--as-of), lies inside it" if today <= end else f"the sales stop on {last}"
        )
        findings.note(UNFINISHED, period=period, start=calendar.following(1).start, cause=cause)
    else:
        last = end
    if calendar.length < 1:
        raise InputError(f"The sales hold no finished {period}. Give more history, or a shorter --period.", place)
    if calendar.length > 2 and not is_whole(calendar.start, first - 1):
        findings.note(LATE_START, first=first, period=period)
        calendar = Calendar(period, calendar.first_day([1])[0], calendar.length - 1)
    return Timeline(own, grain == LINES, calendar, last)
