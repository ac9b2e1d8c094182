"""A run of equal periods: days, weeks, months or quarters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from demandsheet.core.arrays import Days, Floats, Ints
from demandsheet.core.periods import PERIODS, Period

DATE_HEADING = r"\d{4}-\d\d-\d\d"  # a period's column is headed by its first day


@dataclass(frozen=True)
class Portion:
    """Part of each record's period that lies in one planning period."""

    positions: Ints
    shares: Floats
    days: Ints


@dataclass(frozen=True)
class Calendar:
    """`length` periods, the first of which begins on `start`. Positions outside the run are valid too."""

    period: str
    start: np.datetime64
    length: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", np.datetime64(self.start).astype("M8[D]"))

    @classmethod
    def around(cls, period: str, day: np.datetime64, fiscal_start: int | None = None) -> "Calendar":
        """The one period in which `day` lies. Weeks start on Monday, and quarters with the fiscal year."""
        january, monday = np.datetime64("2001-01"), np.datetime64("2001-01-01")
        any_start = monday if PERIODS[period].days else january + ((fiscal_start or 1) - 1)
        return cls(period, any_start, 1).covering(day, day)

    def covering(self, first: np.datetime64, last: np.datetime64) -> "Calendar":
        """The periods, in step with these, from the one that holds `first` to the one that holds `last`."""
        begin, end = self.position([first, last])
        return replace(self, start=self.first_day([begin])[0], length=int(end - begin) + 1)

    @property
    def scale(self) -> Period:
        return PERIODS[self.period]

    @property
    def season(self) -> int:
        """Periods in the main cycle: the week for days, else the year."""
        return self.scale.season

    @property
    def per_year(self) -> float:
        return self.scale.per_year

    @property
    def dates(self) -> Days:
        return self.first_day(np.arange(self.length))

    @property
    def edges(self) -> Days:
        """Each period's first day, and then the day after the last period."""
        return self.first_day(np.arange(self.length + 1))

    @property
    def last_day(self) -> np.datetime64:
        return self.first_day([self.length])[0] - np.timedelta64(1, "D")

    @property
    def days(self) -> Ints:
        """The number of days in each period."""
        return np.diff(self.edges).astype(np.int64)

    def first_day(self, positions: ArrayLike) -> Days:
        steps = np.asarray(positions, dtype=np.int64)
        if self.scale.days:
            return self.start + steps * self.scale.days
        return (self.start.astype("M8[M]") + steps * self.scale.months).astype("M8[D]")

    def position(self, dates: ArrayLike) -> Ints:
        """The period in which each date lies."""
        days = np.asarray(dates, dtype="M8[D]")
        if self.scale.days:
            return (days - self.start).astype(np.int64) // self.scale.days
        return (days.astype("M8[M]") - self.start.astype("M8[M]")).astype(np.int64) // self.scale.months

    def shares(self, first: ArrayLike, stop: ArrayLike) -> Floats:
        """span × period: the share of each period's days that lies from the day `first` up to the day `stop`.

        The days are dates, or numbers of days since 1970.

        >>> Calendar("week", np.datetime64("2025-01-06"), 2).shares(["2025-01-10"], ["2025-01-20"]) * 7
        array([[3., 7.]])
        """
        begin, end = (np.asarray(days).astype("M8[D]")[..., None] for days in (first, stop))
        return np.diff(self.edges.clip(begin, np.maximum(begin, end))).astype(np.int64) / self.days

    def portions(self, days: Days, own: "Calendar") -> Iterator[Portion]:
        """Where the periods of `own` that hold these days lie among ours: one portion, or two where weeks straddle."""
        numbers = days.astype(np.int64)  # looked up by day, since days are few
        first = numbers.min()
        numbers -= first
        periods = own.position(np.arange(first, first + numbers.max() + 1).astype("M8[D]"))
        begin, end = own.first_day(periods), own.first_day(periods + 1)
        positions = self.position(begin)
        whole, inside = (end - begin).astype(np.int64), (np.minimum(end, self.first_day(positions + 1)) - begin)
        for shift, part in enumerate((inside.astype(np.int64), whole - inside.astype(np.int64))):
            if part.any():
                yield Portion((positions + shift)[numbers], (part / whole)[numbers], part[numbers])

    def following(self, length: int) -> "Calendar":
        """The `length` periods after this run."""
        return replace(self, start=self.first_day([self.length])[0], length=length)
