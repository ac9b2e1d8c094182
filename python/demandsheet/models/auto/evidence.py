"""All that the gate knows of a batch of items at one origin."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.core.keys import CATEGORY
from demandsheet.models.auto.cycles import PACES
from demandsheet.models.auto.members import (
    ANCHOR,
    INDEX,
    LEVELS,
    SEASONALS,
    TERMS,
    TRENDS,
    UNIT,
    run_members,
)
from demandsheet.models.auto.seasons import CYCLE_TRAITS, Seasons, SharedSeason, Window, find_seasons
from demandsheet.models.auto.traits import SMALL, TRAITS
from demandsheet.models.auto.working_days import UNKNOWN_EFFECTS, CalendarEffects, calendar_factors
from demandsheet.models.contract import Histories
from demandsheet.models.recursions import Singles

ITEM_INPUTS = TRAITS + 2 * CYCLE_TRAITS + len(PACES)
STEP_INPUTS = TERMS + 4
FARTHEST = 6  # in usual horizons; the gate treats later steps alike


@dataclass(frozen=True)
class Shared:
    """What a sample of the catalogue shows at one origin."""

    seasons: tuple[SharedSeason, ...]
    effects: CalendarEffects


ALONE = Shared((), UNKNOWN_EFFECTS)


@dataclass(frozen=True)
class Evidence:
    """Quantities are in units of each item's `scales`."""

    item_inputs: Singles  # item × input
    step_inputs: Singles  # item × step × input
    terms: Singles  # item × step × term, in `units` from the anchor
    anchors: Singles  # item × step
    units: Singles  # item × step: the error to be expected
    naive_errors: Singles
    scales: Floats  # 0 for an item that never sold, NaN for one with no known period


def find_shared(sample: Histories, origin: int) -> Shared:
    return _seasons(sample, origin, 1, None).shared


class _Seasonal(NamedTuple):
    window: Window  # without the calendar's effects
    seasons: Seasons
    ahead: Singles  # the calendar's effects on the steps forecast
    shared: Shared


def _seasons(histories: Histories, origin: int, horizon: int, shared: Shared | None) -> _Seasonal:
    pace = PACES[histories.calendar.period]
    window = Window.before(histories.values, origin, pace)
    factors, effects = calendar_factors(
        window.values, histories.calendar, origin, horizon, shared.effects if shared else None
    )
    window = replace(window, values=window.values / factors[:, :-horizon])
    seasons = find_seasons(
        window, histories.index.folded(CATEGORY), pace, horizon + 1, shared.seasons if shared else None
    )
    return _Seasonal(window, seasons, factors[:, -horizon:], Shared(seasons.shared, effects))


def gather(histories: Histories, origin: int, horizon: int, shared: Shared | None) -> Evidence:
    """Only the periods before `origin` are read. Without `shared`, the batch is its own sample."""
    period = histories.calendar.period
    pace = PACES[period]
    window, seasons, ahead, _ = _seasons(histories, origin, horizon, shared)
    main = pace.cycles[0]
    terms, frames, traits, naive_errors = run_members(
        window.values,
        window.starts,
        window.scales,
        window.whole,
        seasons.indices,
        main.slots(window.values.shape[1], horizon),
        main.size,
        pace.level_window,
        pace.span,
        pace.year,
        (LEVELS, TRENDS, SEASONALS),
    )
    kind = np.tile(np.array([name == period for name in PACES], dtype=np.float32), (len(histories), 1))
    anchors, units = frames[..., ANCHOR], np.maximum(frames[..., UNIT], np.float32(SMALL / 10))

    steps = np.minimum(np.arange(1, horizon + 1), FARTHEST * pace.horizon)
    inputs = np.empty((len(histories), horizon, STEP_INPUTS), np.float32)
    inputs[..., :TERMS] = terms / (np.float32(0.7) + np.abs(terms) / 4)
    inputs[..., TERMS] = np.log(steps / pace.span) + 1
    inputs[..., TERMS + 1] = 2 / steps
    inputs[..., TERMS + 2] = 2 * np.log(frames[..., INDEX] * np.float32(0.9) + np.float32(0.1))
    inputs[..., TERMS + 3] = 3 / (1 + anchors / units) - 1
    item_inputs = np.hstack([traits, seasons.traits, kind])
    return Evidence(item_inputs, inputs, terms, anchors * ahead, units * ahead, naive_errors, window.scales)
