"""Cells as dates. How they are written is settled once for all the cells given."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from demandsheet.core.arrays import Days, Mask, Texts
from demandsheet.core.errors import InputError, Place
from demandsheet.core.periods import PERIODS
from demandsheet.core.settings import Settings
from demandsheet.io.date_parser import ORDERS, TIME, Label, read_label
from demandsheet.io.grid import Distinct, Grid, cell_text

ORDER_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
UNIX_ORDINAL = datetime.date(1970, 1, 1).toordinal()
MANY_STAMPS = 2_000  # from so many distinct cells it pays to strip their times all at once
MONTHLY_DRIFT = 4  # days by which a monthly date moves to avoid weekends and holidays
DAILY_STEP = 1.5  # days, since daily data may lack its weekends
REGULAR_SHARE = 0.8  # of a calendar's periods
LATE_WEEK = 40  # a number that no mistyped month reaches
EVENING_IN_UTC = re.compile(r".*[T ](1\d|2[0-3]):[03]0:00(\.0+)? ?(Z|UTC|\+00:?00)")


@dataclass(frozen=True)
class Dates:
    """The arrays have the shape of the cells."""

    days: Days  # the first day of a period; NaT where there is no date
    unreadable: Mask
    period: str | None  # week, month or quarter, where every cell names one
    assumed: str  # how a spelling that has several readings was read
    week_ending: bool = False  # the cells hold the weeks' last days


class AmbiguousDates(InputError):
    """Day first and month first both fit."""


def own_period(days: Days) -> str | None:
    """The period of which each of these sorted, distinct days could name one."""
    months = days.astype("M8[M]")
    steps = np.diff(months).astype(np.int64)
    on_edge = ((days == months) | (days + 1 == months + 1)).all() and (steps > 0).all()
    if on_edge or (len(days) >= 4 and (steps > 0).all() and _about_monthly(days)):
        return "quarter" if len(steps) and (steps % 3 == 0).all() and np.median(steps) == 3 else "month"
    gaps = np.diff(days).astype(np.int64)
    return "week" if len(gaps) and np.gcd.reduce(gaps) == 7 else None


def _about_monthly(days: Days) -> bool:
    """Always the 15th, say, or the last working day."""
    months = days.astype("M8[M]")
    since_start, to_end = (days - months).astype(np.int64), (months + 1 - days).astype(np.int64)
    return bool(min(np.ptp(since_start), np.ptp(to_end)) <= MONTHLY_DRIFT)


def is_regular(days: Days) -> bool:
    """Whether these days fill most of a calendar of days, weeks, months or quarters."""
    days = np.unique(days)
    steps = np.ptp(days).astype(np.int64) / (PERIODS[period].mean_days if (period := own_period(days)) else DAILY_STEP)
    return len(days) >= 3 and bool(len(days) - 1 >= REGULAR_SHARE * steps)


def refuse_fiscal_order(days: Days, place: Place) -> None:
    """April to March under one year's number: the year changes, but not between December and January."""
    steps = np.diff(days[~np.isnat(days)].astype("M8[M]")).astype(np.int64)
    if set(steps.tolist()) - {13} == {1, -11}:
        raise InputError(
            "The months run on from December to January within one year, so that is a fiscal year or a mistyped one. "
            "Give each month its calendar year, as 2025-01.",
            place,
        )


def _as_days(dates: list[datetime.date]) -> Days:
    return (np.array([date.toordinal() for date in dates], np.int64) - UNIX_ORDINAL).astype("M8[D]")


def _without_times(cells: Grid) -> Distinct:
    """Time stamps are many, their days few."""
    values, index = cells.distinct()
    if len(values) < MANY_STAMPS:
        return Distinct(values, index)
    plain: Texts = values.copy()
    written = np.array([isinstance(value, str) for value in values])
    plain[written] = np.asarray(pc.replace_substring_regex(pa.array(values[written], pa.string()), TIME, ""))
    stamped = np.array([isinstance(value, datetime.datetime) for value in values])
    plain[stamped] = [value.date() for value in values[stamped]]
    found, distinct = pd.factorize(plain)
    return Distinct(np.concatenate([values[:1], distinct]), (found + 1).astype(np.int32)[index])


def date_cells(cells: Grid) -> Mask:
    """Where there is something that could be a date."""
    values, index = cells.distinct()
    return np.array([read_label(value) is not None for value in values])[index]


class _DateColumn:
    """The distinct values of the cells, and the choices that depend on them all."""

    def __init__(self, cells: Grid, settings: Settings) -> None:
        self.cells, self.settings = cells, settings
        self.values, self.index = _without_times(cells)
        self.labels = [read_label(value) for value in self.values]

    def of_kind(self, kind: str) -> dict[int, Label]:
        return {at: label for at, label in enumerate(self.labels) if label and label.kind == kind}

    def fault(self, at: int, problem: str, kind: type[InputError] = InputError) -> InputError:
        value, place = self.cells.first(self.index == at)
        return kind(f"{cell_text(value)!r} {problem}", place)

    def order(self, labels: dict[int, Label]) -> str:
        """Of day, month and year."""
        misses = {order: [at for at, label in labels.items() if order not in label.days] for order in ORDERS}
        possible = [order for order in ORDERS if not misses[order]]
        if self.settings.date_order in possible:
            return str(self.settings.date_order)
        self._refuse_half_converted(labels)
        if not possible:
            likeliest = self.settings.date_order or min(ORDERS, key=lambda order: len(misses[order]))
            raise self.fault(misses[likeliest][0], f"is not {ORDER_NAMES[likeliest]} like the other dates. Correct it.")
        days = {order: _as_days([label.days[order] for label in labels.values()]) for order in possible}
        if "ymd" in possible and len(possible) > 1:
            # Nearly any 15/01/25 can be read year first. The wrong reading scatters the days over decades.
            spans = {order: np.ptp(days[order].astype(np.int64)) for order in possible}
            compact = len(labels) >= 8 and spans["ymd"] * 3 < min(spans[order] for order in possible[:-1])
            likely = is_regular(days["ymd"]) or compact
            others_regular = any(is_regular(days[order]) for order in possible[:-1])
            possible = ["ymd"] if likely and not others_regular else possible[:-1]
        regular = [order for order in possible if is_regular(days[order])]
        if len(regular) == 1:
            return regular[0]
        differing = np.flatnonzero(days[possible[0]] != days[possible[-1]])
        if len(differing):
            raise self.fault(
                list(labels)[differing[0]],
                "is ambiguous: does the day come first, or the month? Set --date-order dmy or --date-order mdy.",
                AmbiguousDates,
            )
        return possible[0]

    def _refuse_half_converted(self, texts: dict[int, Label]) -> None:
        """A spreadsheet of the other convention swaps day and month where it can, and leaves the rest as text."""
        days = {value.day for value in self.values if isinstance(value, datetime.date)}
        if len(days) > 2 and max(days) <= 12 and not any({"dmy", "mdy"} <= set(label.days) for label in texts.values()):
            raise self.fault(
                next(iter(texts)),
                "is text, while every date with a day up to 12 is a real date. A spreadsheet has probably swapped day "
                "and month in those. Use the original export, or import it again with the right date order.",
            )

    def numbering(self, labels: dict[int, Label]) -> str:
        """Whether 202501 is a month or a week."""
        beyond = [at for at, label in labels.items() if "month" not in label.days]
        weeks = [label.days["week"].isocalendar() for label in labels.values() if "week" in label.days]
        last, years = max(week.week for week in weeks), {week.year for week in weeks}
        asked = self.settings.period == "week"
        could_be_weeks = last >= LATE_WEEK or (len(years) == 1 and (last > 13 or asked))
        if could_be_weeks and (len(beyond) > 2 or len(labels) < 12 or asked):
            return "week"
        if beyond:
            raise self.fault(beyond[0], "is not a month like the other labels. Correct it, or write weeks as 2025-W13.")
        return "month"

    def refuse_misspelt(self) -> None:
        for at, label in self.of_kind("week").items():
            if not label.days:
                raise self.fault(
                    at, "names a week 53, but that year has 52 weeks in the ISO calendar. Give each week's first day."
                )
        # Jan-05 to Jan-31 are days of one month, though each could be a January from 2005 to 2031.
        years = {at: label.days["only"].year for at, label in self.of_kind("month").items()}
        if len(set(years.values())) >= 8 and min(years.values()) <= 2007 and 2028 <= max(years.values()) <= 2031:
            raise self.fault(max(years, key=years.__getitem__), "looks like a day without its year. Add the years.")
        days = {at: label.days["only"] for at, label in self.of_kind("day").items()}
        if _are_months_taken_for_days(set(days.values())):
            at, day = next(iter(days.items()))
            raise self.fault(
                at,
                f"was probably {day:%b-%d}, a month that a spreadsheet took for a day of this year, as it did the "
                "others. Use the original export, or write the months as 2025-01.",
            )

    def fiscal_shift(self, at: int) -> int:
        """Months from January to the start of the fiscal year, which is named after the year in which it ends."""
        if self.settings.fiscal_start is None:
            raise self.fault(at, "is a fiscal period. Say in which month the fiscal year starts, as --fiscal-start 4.")
        return -((13 - self.settings.fiscal_start) % 12)


def _are_months_taken_for_days(days: set[datetime.date]) -> bool:
    """Typed into a spreadsheet, Jan-24 becomes 24 January. Read back as months, such days run without a break."""
    if len({day.year for day in days}) != 1 or len(days) <= 12 or min(day.day for day in days) <= 12:
        return False
    months = [12 * day.day + day.month for day in days]
    return max(months) - min(months) + 1 == len(months)


def _are_local_midnights(values: Texts, days: Days) -> bool:
    """East of Greenwich, a month starts on the evening before in UTC."""
    month_ends = (days + 1 == (days + 1).astype("M8[M]")).all()
    return len(days) > 0 and bool(month_ends) and all(EVENING_IN_UTC.fullmatch(str(value)) for value in values)


def read_dates(cells: Grid, settings: Settings, peers: Grid | None = None) -> Dates:
    """`peers` are all the dates of the same table, which help to settle the order of day and month."""
    column = _DateColumn(cells, settings)
    column.refuse_misspelt()
    chosen, assumed = {"serial": settings.date_system or cells.date_system}, ""
    if column.of_kind("serial"):
        assumed = f"day numbers in Excel's {chosen['serial']} date system (see --date-system)"
    if ordered := column.of_kind("ordered"):
        whole = column if peers is None else _DateColumn(peers, settings)
        chosen["ordered"] = whole.order(whole.of_kind("ordered"))
        if any(label.days.get("dmy") != label.days.get("mdy") for label in ordered.values()):
            assumed = ORDER_NAMES[chosen["ordered"]]
    if numbered := column.of_kind("numbered"):
        chosen["numbered"] = column.numbering(numbered)
        assumed = f"a year and a {chosen['numbered']}"
    known = {at: label for at, label in enumerate(column.labels) if label}
    days = np.full(len(column.values), "NaT", "M8[D]")
    days[list(known)] = _as_days([label.days[chosen.get(label.kind, "only")] for label in known.values()])
    if fiscal := [at for at, label in known.items() if label.fiscal]:
        days[fiscal] = days[fiscal].astype("M8[M]") + column.fiscal_shift(fiscal[0])
        assumed = "periods of a fiscal year that is named after the year in which it ends"
    if _are_local_midnights(column.values[list(known)], days[list(known)]):
        days, assumed = days + 1, "the local midnights at which months start, written in UTC"
    kinds = {chosen["numbered"] if label.kind == "numbered" else label.kind for label in known.values()}
    period = kinds.pop() if len(kinds) == 1 and kinds <= {"week", "month", "quarter"} else None
    unreadable = np.isnat(days)
    unreadable[0] = False
    return Dates(days[column.index], unreadable[column.index], period, assumed)
