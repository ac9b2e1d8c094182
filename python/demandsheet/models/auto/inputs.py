"""All that the gate reads of a batch of items at one origin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.keys import CATEGORY
from demandsheet.models.auto.features import HISTORY_FEATURES, StepFeatures
from demandsheet.models.auto.members import ADJUSTMENTS, LEVELS, MEMBERS, SEASONALS, TRENDS, run_members
from demandsheet.models.auto.time_scales import TIME_SCALES
from demandsheet.models.auto.working_days import UNKNOWN_EFFECTS, CalendarEffects, calendar_factors
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories
from demandsheet.models.recursions import Singles, scale_history
from demandsheet.models.seasonality.shared import CYCLE_FEATURES, SeasonalIndices, SharedSeason, find_seasons

# The gate's inputs, in the order of its first layer's rows.
ITEM_INPUTS = (
    *HISTORY_FEATURES,
    *(f"{cycle}_cycle_{name}" for cycle in ("main", "second") for name in CYCLE_FEATURES),
    *(f"by_{period}" for period in TIME_SCALES),
)
STEP_INPUTS = (*MEMBERS, *ADJUSTMENTS, *StepFeatures._fields)
INPUTS = ITEM_INPUTS + STEP_INPUTS
FARTHEST = 6  # in usual horizons; the gate treats later steps alike


@dataclass(frozen=True)
class CatalogueEffects:
    """What a sample of the catalogue shows at one origin."""

    seasons: tuple[SharedSeason, ...]
    calendar: CalendarEffects


ALONE = CatalogueEffects((), UNKNOWN_EFFECTS)


@dataclass(frozen=True)
class GateInputs:
    """Quantities are in units of each item's `scales`."""

    item_inputs: Singles  # item × `ITEM_INPUTS`
    step_inputs: Singles  # item × step × `STEP_INPUTS`
    terms: Singles  # item × step × term, in `units` from the anchor
    anchors: Singles  # item × step
    units: Singles  # item × step: the error to be expected
    naive_errors: Singles
    scales: Floats  # the mean of the history; NaN with no known period


class _Prepared(NamedTuple):
    values: Singles  # the latest periods, each item over its mean and without the calendar's effects
    starts: Ints  # each item's first known period
    scales: Floats
    whole: Mask  # sold in whole units
    seasons: SeasonalIndices
    ahead: Singles  # the calendar's effects on the steps forecast
    shared: CatalogueEffects


def _prepare(histories: Histories, origin: int, horizon: int, shared: CatalogueEffects | None) -> _Prepared:
    calendar, time = histories.calendar, TIME_SCALES[histories.calendar.period]
    values, starts, scales, whole = _scaled(np.ascontiguousarray(histories.values), origin, time.season_window)
    factors, effects = calendar_factors(values, calendar, origin, horizon, shared.calendar if shared else None)
    values /= factors[:, :-horizon]
    categories = histories.index.folded(CATEGORY)
    seasons = find_seasons(values, starts, categories, time.cycles, horizon + 1, shared.seasons if shared else None)
    ahead = factors[:, -horizon:]
    return _Prepared(values, starts, scales, whole, seasons, ahead, CatalogueEffects(seasons.shared, effects))


@kernel
def _scaled(values: Floats, origin: int, window: int) -> tuple[Singles, Ints, Floats, Mask]:
    count, first = len(values), max(origin - window, 0)
    scaled, starts = np.empty((count, origin - first), np.float32), np.zeros(count, np.int64)
    scales, whole = np.empty(count), np.ones(count, np.bool_)
    for item in range(count):
        history = values[item, first:origin]
        known, start, scales[item] = scale_history(history)
        starts[item] = start if len(known) else 0
        for period, value in enumerate(history):
            scaled[item, period] = known[period - start] if period >= start else np.nan
            whole[item] &= not abs(value - np.rint(value)) > 1e-6
    return scaled, starts, scales, whole


def find_shared(sample: Histories, origin: int) -> CatalogueEffects:
    return _prepare(sample, origin, 1, None).shared


def gather(histories: Histories, origin: int, horizon: int, shared: CatalogueEffects | None) -> GateInputs:
    """Only the periods before `origin` are read. Without `shared`, the batch is its own sample."""
    period = histories.calendar.period
    time = TIME_SCALES[period]
    values, starts, scales, whole, seasons, ahead, _ = _prepare(histories, origin, horizon, shared)
    main = time.cycles[0]
    features, step_inputs, terms, anchors, units, naive_errors = run_members(
        values,
        starts,
        scales,
        whole,
        seasons.indices,
        main.slots(values.shape[1], horizon),
        main.size,
        time.level_window,
        time.span,
        time.year,
        FARTHEST * time.horizon,
        (LEVELS, TRENDS, SEASONALS),
    )
    by_period = np.full((len(histories), len(TIME_SCALES)), [name == period for name in TIME_SCALES], np.float32)
    item_inputs = np.concatenate([features, seasons.features, by_period], axis=1)
    return GateInputs(item_inputs, step_inputs, terms, anchors * ahead, units * ahead, naive_errors, scales)
