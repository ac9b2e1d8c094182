"""Items that have stopped selling without anyone saying so."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask, group_sums
from demandsheet.core.demand import Demand

CHANCE_OF_A_PAUSE = 0.002
STEADY = 0.7  # of the periods with a sale; a shop that closes at weekends is above it
UNUSUAL_PAUSE = 1.25  # times the longest earlier one


class Stops(NamedTuple):
    stopped: Mask
    # What remains of a forecast. It halves with each silent month of an item that sold steadily for a year or more.
    # Slow movers do come back after unlikely pauses, and a younger item may be in its first off-season.
    remaining: Floats


def find_stops(demand: Demand) -> Stops:
    """A last run of zeros is a stop when it is too long for the rate of selling, and longer than any earlier pause."""
    calendar = demand.calendar
    shortest = calendar.scale.shortest_stop
    stops = Stops(np.zeros(len(demand), dtype=bool), np.ones(len(demand)))
    quiet = ~demand.quantity[:, -shortest:].any(axis=1) & demand.quantity.any(axis=1) & (demand.unfinished <= 0)
    if not quiet.any():
        return stops
    silence = _last_silence(demand.take(quiet).history())
    stopped = silence.is_unusual & silence.is_unlikely & (silence.length >= shortest)
    for_good = stopped & (silence.rate >= STEADY) & (silence.on_sale >= calendar.per_year)
    stops.stopped[quiet] = stopped
    stops.remaining[quiet] = np.where(for_good, 0.5 ** (12 * silence.length / calendar.per_year), 1)
    return stops


def off_sale(demand: Demand, item: Ints) -> Mask:
    """item × period: the time since an item's last sale in any branch, unless that may be one of its usual pauses."""
    history, count = demand.history(), item.max() + 1
    known = group_sums(np.isfinite(history).astype(np.float64), item, count) > 0
    silence = _last_silence(np.where(known, group_sums(np.nan_to_num(history), item, count), np.nan))
    withdrawn = silence.is_unusual & (silence.is_unlikely | (silence.rate >= STEADY))
    return silence.periods & withdrawn[:, None]


class _Silence(NamedTuple):
    periods: Mask  # row × period: those after the last sale
    length: Ints  # how many of them are known
    on_sale: Ints  # how many known periods came before
    rate: Floats  # the share of those with a sale
    is_unusual: Mask

    @property
    def is_unlikely(self) -> Mask:
        return (1 - self.rate) ** self.length < CHANCE_OF_A_PAUSE


def _last_silence(history: Floats) -> _Silence:
    sold, periods = history > 0, np.arange(history.shape[1])
    latest_sale = np.maximum.accumulate(np.where(sold, periods, -1), axis=1)
    after = periods > latest_sale[:, -1:]
    length, on_sale = ((np.isfinite(history) & part).sum(axis=1) for part in (after, ~after))
    # One period without a sale is added, so that a short unbroken run does not make a pause look impossible.
    rate = sold.sum(axis=1) / (on_sale + 1)
    longest_pause = np.where(~after & (latest_sale >= 0), periods - latest_sale, 0).max(axis=1)
    return _Silence(after, length, on_sale, rate, length > UNUSUAL_PAUSE * longest_pause)
