"""The effect of working days and of Easter, which move from year to year and so escape any seasonal index."""

from dataclasses import dataclass, replace
from datetime import MAXYEAR
from functools import lru_cache
from typing import Any

import numpy as np
from dateutil.easter import easter
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.core.calendar import Calendar
from demandsheet.models.recursions import Singles

# How far an item's effects are from none, before anything is known: a working day, a late weekday, Easter.
USUAL_EFFECTS = np.array([0.012, 0.006, 0.03])
PRIOR_ITEMS = 5  # what that is worth against a catalogue
ROUNDS = 6
FEWEST_MONTHS = 25
_CACHED_MONTHS = 240  # days are counted in whole blocks of this, which then serve every origin
# From Monday on: working days against the weekend, and the end of the week against its start.
WEEKDAY_KINDS = np.array([[1, 1, 1, 1, 1, 0, 0], [-0.5, -0.5, 0, 0.5, 0.5, 0.5, -0.5]])
EASTER_DAYS = np.arange(-5, 2)  # from Easter Sunday


@dataclass(frozen=True)
class CalendarEffects:
    """How the effects are distributed over a catalogue's items, as shares of a period's demand."""

    means: Floats
    variances: Floats


UNKNOWN_EFFECTS = CalendarEffects(np.zeros(len(USUAL_EFFECTS)), USUAL_EFFECTS**2)


@lru_cache(maxsize=16)
def _day_counts(calendar: Calendar) -> Floats:
    """Period × effect: the days of each kind, beyond those that the month usually has."""
    edges = calendar.first_day(np.arange(calendar.length + 1))
    days = [np.busday_count(edges[:-1], edges[1:], weekmask=np.arange(7) == day) for day in range(7)]
    counts = WEEKDAY_KINDS @ (np.array(days) - calendar.days / 7)
    years = np.unique(edges.astype("M8[Y]").astype(np.int64) + 1970).tolist()
    sundays = np.array([easter(year) for year in years if year <= MAXYEAR], dtype="M8[D]")
    holidays = np.diff(np.searchsorted((sundays[:, None] + EASTER_DAYS).ravel(), edges)) / len(EASTER_DAYS)
    month = edges[:-1].astype("M8[M]").astype(np.int64) % 12
    return np.column_stack([*counts, holidays - np.select([month == 2, month == 3], [0.3, 0.7])])


def calendar_factors(
    values: Singles, calendar: Calendar, origin: int, horizon: int, effects: CalendarEffects | None
) -> tuple[Singles, CalendarEffects]:
    """A factor for each item in each month of `values`, which end at `origin`, and of the `horizon` after.

    An item's effects are a regression of its changes, net of those a year before, drawn toward the catalogue's
    `effects`. Without those, the batch is the sample and they are learned from it.
    """
    count, length = values.shape
    if calendar.period != "month" or length < FEWEST_MONTHS:
        return np.ones((count, length + horizon), np.float32), UNKNOWN_EFFECTS
    months = -(-(origin + horizon) // _CACHED_MONTHS) * _CACHED_MONTHS
    counts = _day_counts(replace(calendar, length=months))[origin - length : origin + horizon]
    moves = _yearly_difference(np.diff(counts[:length].T)).T
    changes = _yearly_difference(2 * np.diff(values) / (values[:, 1:] + values[:, :-1] + np.float32(1e-6)))
    known = np.isfinite(changes) & (values[:, 13:] > 0)
    changes, seen = np.where(known, changes, 0).astype(float), known.sum(axis=1)
    # Differencing twice makes neighbouring errors alike, which about doubles the estimates' variance.
    noise = 2 * ((changes**2).sum(axis=1) + 1e-8) / np.maximum(seen - 3, 1) + (seen < 8)
    pulls = (changes[:, None] @ moves)[:, 0] / noise[:, None]
    # The three kinds of day move almost independently, so each has a regression of its own.
    precisions = (known[:, None].astype(float) @ moves**2)[:, 0] / noise[:, None]

    def estimates(prior: CalendarEffects) -> tuple[Floats, Floats]:
        doubts = 1 / (precisions + 1 / prior.variances)
        return (pulls + prior.means / prior.variances) * doubts, doubts

    if effects is None:
        effects = UNKNOWN_EFFECTS
        for _ in range(ROUNDS):  # expectation and maximisation
            slopes, doubts = estimates(effects)
            means = slopes.sum(axis=0) / (count + PRIOR_ITEMS)
            spread = ((slopes - means) ** 2 + doubts).sum(axis=0) + PRIOR_ITEMS * USUAL_EFFECTS**2
            effects = CalendarEffects(means, spread / (count + PRIOR_ITEMS))
    return np.exp((estimates(effects)[0][:, None] @ counts.T)[:, 0].astype(np.float32)), effects


def _yearly_difference(values: NDArray[Any]) -> NDArray[Any]:
    return values[:, 12:] - values[:, :-12]
