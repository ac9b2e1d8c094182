"""Items that have stopped selling without anyone saying so."""

from typing import NamedTuple

import numpy as np

from demandsheet.data.demand import Demand, Floats, Mask

SHORTEST_STOP = {"day": 28, "week": 8, "month": 3, "quarter": 2}
CHANCE_OF_A_PAUSE = 0.002
STEADY = 0.7  # of the periods with a sale; a shop that closes at weekends is above it


class Stops(NamedTuple):
    stopped: Mask
    # What remains of a forecast. It halves with each silent month of an item that sold steadily for a year or more.
    # Slow movers do come back after unlikely pauses, and a younger item may be in its first off-season.
    remaining: Floats


def find_stops(demand: Demand) -> Stops:
    """A last run of zeros is a stop when it is too long for the rate of selling, and longer than any earlier pause."""
    calendar = demand.calendar
    shortest = SHORTEST_STOP[calendar.period]
    stops = Stops(np.zeros(len(demand), dtype=bool), np.ones(len(demand)))
    quiet = ~demand.quantity[:, -shortest:].any(axis=1) & demand.quantity.any(axis=1) & (demand.unfinished <= 0)
    if not quiet.any():
        return stops
    history = demand.take(quiet).history()
    sold, periods = history > 0, np.arange(calendar.length)
    latest_sale = np.maximum.accumulate(np.where(sold, periods, -1), axis=1)
    after = periods > latest_sale[:, -1:]
    silence, on_sale = ((np.isfinite(history) & part).sum(axis=1) for part in (after, ~after))
    # One period without a sale is added, so that a short unbroken run does not make a pause look impossible.
    rate = sold.sum(axis=1) / (on_sale + 1)
    longest_pause = np.where(~after & (latest_sale >= 0), periods - latest_sale, 0).max(axis=1)
    stopped = ((1 - rate) ** silence < CHANCE_OF_A_PAUSE) & (silence >= shortest) & (silence > 1.25 * longest_pause)
    for_good = stopped & (rate >= STEADY) & (on_sale >= calendar.per_year)
    stops.stopped[quiet] = stopped
    stops.remaining[quiet] = np.where(for_good, 0.5 ** (12 * silence / calendar.per_year), 1)
    return stops
