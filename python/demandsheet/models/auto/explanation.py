"""What `auto` tells the planner about each item: the main members, and the trend and season in its forecast."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.core.calendar import Calendar
from demandsheet.models.auto.members import BLENDED, MEMBERS
from demandsheet.models.recursions import Singles

MEMBERS_SHOWN = 3
_MEMBER_CODES = np.array([*MEMBERS, ""], dtype=object)


def steps_to_explain(calendar: Calendar) -> int:
    """Whole cycles and one step more, which is the first step's like."""
    return calendar.season * (4 if calendar.period == "day" else 1) + 1


def explain(forecasts: Floats, factors: Singles, calendar: Calendar) -> dict[str, NDArray[Any]]:
    """From `forecasts` (item × step) and the gate's `factors`, for at least `steps_to_explain`.

    The growth is over those steps. The peak and the trough are shares above the average period; their steps count
    from 0. An item that is forecast to sell nothing has no main members.
    """
    steps = steps_to_explain(calendar) - 1
    level = np.nan_to_num(forecasts[:, :steps].mean(axis=1))
    path = np.nan_to_num(forecasts[:, : steps + 1]) / np.where(level > 0, level, np.inf)[:, None]
    growth = (path[:, steps] - path[:, 0]) / np.maximum(path[:, 0], 0.5)
    cycle = (path / np.maximum(1 + growth[:, None] * (np.arange(steps + 1) / steps - 0.5), 0.2))[:, :steps]
    cycle = cycle.reshape(len(path), -1, calendar.season).mean(axis=1) - (level > 0)[:, None]

    shares = factors[:, :steps, :BLENDED].mean(axis=1)
    main = np.argsort(-shares, axis=1, kind="stable")[:, :MEMBERS_SHOWN]
    codes = _MEMBER_CODES[np.where(level[:, None] > 0, main, -1)]
    shares = np.take_along_axis(shares, main, axis=1)
    return {
        **{f"member_{rank + 1}": codes[:, rank] for rank in range(MEMBERS_SHOWN)},
        **{f"member_{rank + 1}_share": shares[:, rank] for rank in range(MEMBERS_SHOWN)},
        "growth": growth,
        "peak": cycle.max(axis=1),
        "peak_step": cycle.argmax(axis=1),
        "trough": cycle.min(axis=1),
        "trough_step": cycle.argmin(axis=1),
    }
