"""What `auto` tells the planner about each item: the main members, and the trend and season in its forecast."""

from calendar import day_name, month_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.core.calendar import Calendar
from demandsheet.models.auto.members import BLENDED, MEMBERS
from demandsheet.models.recursions import Singles

MEMBERS_SHOWN = 3
SMALLEST_TREND = 0.02
SMALLEST_SEASON = 0.08


def steps_to_explain(calendar: Calendar) -> int:
    """Whole cycles and one step more, which is the first step's like."""
    return calendar.season * (4 if calendar.period == "day" else 1) + 1


def explain(forecasts: Floats, factors: Singles, calendar: Calendar) -> dict[str, NDArray[Any]]:
    """`forecasts` (item × step) and the gate's `factors` follow `calendar`, for at least `steps_to_explain`."""
    steps = steps_to_explain(calendar) - 1
    level = np.nan_to_num(forecasts[:, :steps].mean(axis=1))
    path = np.nan_to_num(forecasts[:, : steps + 1]) / np.where(level > 0, level, np.inf)[:, None]
    growth = (path[:, steps] - path[:, 0]) / np.maximum(path[:, 0], 0.5)
    cycle = (path / np.maximum(1 + growth[:, None] * (np.arange(steps + 1) / steps - 0.5), 0.2))[:, :steps]
    cycle = cycle.reshape(len(path), -1, calendar.season).mean(axis=1) - (level > 0)[:, None]
    names = _period_names(calendar.following(calendar.season))
    within = "in four weeks" if calendar.period == "day" else "a year"

    shares = factors[:, :steps, :BLENDED].mean(axis=1)
    main = np.argsort(-shares, axis=1, kind="stable")[:, :MEMBERS_SHOWN]
    percents = np.rint(100 * np.take_along_axis(shares, main, axis=1)).astype(int)
    details = {
        "Main members": [
            ", ".join([f"{MEMBERS[member]} {percent}%" for member, percent in zip(*row, strict=True)]) if sells else ""
            for *row, sells in zip(main.tolist(), percents.tolist(), level > 0, strict=True)
        ],
        "Trend": [
            f"{'up' if rate > 0 else 'down'} {abs(rate):.0%} {within}" if abs(rate) >= SMALLEST_TREND else "none"
            for rate in growth.tolist()
        ],
        "Season": [
            f"high {names[peak]} ({high:+.0%}), low {names[dip]} ({low:+.0%})"
            if high - low >= 2 * SMALLEST_SEASON
            else "none"
            for peak, high, dip, low in zip(
                *(each.tolist() for each in (cycle.argmax(1), cycle.max(1), cycle.argmin(1), cycle.min(1))), strict=True
            )
        ],
    }
    return {heading: np.array(texts, dtype=object) for heading, texts in details.items()}


def _period_names(calendar: Calendar) -> list[str]:
    days = calendar.dates.tolist()
    if calendar.period == "day":
        return [f"on {day_name[day.weekday()]}" for day in days]
    if calendar.period == "week":
        return [f"in the week of {day.day} {month_name[day.month]}" for day in days]
    lead = "in" if calendar.period == "month" else "in the quarter from"
    return [f"{lead} {month_name[day.month]}" for day in days]
