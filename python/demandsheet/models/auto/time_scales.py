"""The time scales that suit each kind of period."""

from typing import NamedTuple

from demandsheet.core.periods import PERIODS
from demandsheet.models.seasonality.shared import Cycle

WEEK_MEMORY, YEAR_MEMORY = 0.97, 0.85  # the weight of each repeat, relative to the next


class TimeScales(NamedTuple):
    """All in periods."""

    cycles: tuple[Cycle, ...]  # the main one first
    year: int  # back to the same time last year
    season_window: int  # the history that seasons are drawn from
    level_window: int  # the history that levels and trends are drawn from
    span: int  # what counts as recent
    horizon: int  # how far plans usually look


def _time_scales(name: str, year_bands: tuple[int, ...], **stretches: int) -> TimeScales:
    period = PERIODS[name]
    week = (Cycle(period.season, (), WEEK_MEMORY),) if period.season < period.year else ()
    return TimeScales((*week, Cycle(period.per_year, year_bands, YEAR_MEMORY)), period.year, **stretches)


TIME_SCALES = {
    "day": _time_scales("day", (2, 12), season_window=1461, level_window=224, span=28, horizon=28),
    "week": _time_scales("week", (1, 4), season_window=313, level_window=160, span=26, horizon=16),
    "month": _time_scales("month", (1,), season_window=144, level_window=144, span=12, horizon=15),
    "quarter": _time_scales("quarter", (), season_window=64, level_window=64, span=6, horizon=8),
}
