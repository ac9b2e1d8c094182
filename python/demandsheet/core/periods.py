"""What each kind of period is, and the stretches of time that suit it. Imports nothing heavy."""

from typing import NamedTuple

DAYS_IN_YEAR = 365.25  # on average. The same weekday a year before is `PERIODS["day"].year` days back


class Period(NamedTuple):
    """A period is a number of either `days` or `months`. All that follows them is a number of periods."""

    days: int
    months: int
    season: int  # the main cycle: the week for days, else the year
    year: int  # back to the same time, and the same weekday, last year
    drift: int  # how far a yearly closure moves
    recent: int  # what a moving average spans
    short_history: int
    short_pause: int  # the longest stock-out that is guessed
    shortest_stop: int
    trend: int  # the latest periods, through which a trend is drawn
    backtest: int  # how far back its origins go
    track_record: int  # the most origins from which a combination of models is learned
    charted: int
    nearby: float  # the half-life of a neighbouring period's weight
    memory: float  # the half-life of a past period's weight in how a row sells

    @property
    def mean_days(self) -> float:
        return self.days or self.months * DAYS_IN_YEAR / 12

    @property
    def per_year(self) -> float:
        return DAYS_IN_YEAR / self.days if self.days else 12 / self.months


_COLUMNS: dict[str, tuple] = {
    # day, week, month, quarter
    "days": (1, 7, 0, 0),
    "months": (0, 0, 1, 3),
    "season": (7, 52, 12, 4),
    "year": (364, 52, 12, 4),
    "drift": (3, 1, 0, 0),
    "recent": (28, 8, 6, 4),
    "short_history": (28, 13, 6, 4),
    "short_pause": (28, 8, 3, 1),
    "shortest_stop": (28, 8, 3, 2),
    "trend": (91, 104, 36, 12),
    "backtest": (84, 26, 18, 8),
    "track_record": (56, 39, 24, 12),
    "charted": (91, 104, 36, 20),
    "nearby": (10, 4, 2.5, 1.5),
    "memory": (120, 39, 36, 12),
}
PERIODS = {
    name: Period(**{column: values[place] for column, values in _COLUMNS.items()})
    for place, name in enumerate(("day", "week", "month", "quarter"))
}
