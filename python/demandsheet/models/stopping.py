"""Whether an item has stopped selling."""

import numpy as np

from demandsheet.data.demand import Floats, Mask

SHORTEST_STOP = {"day": 28, "week": 8, "month": 3, "quarter": 2}
CHANCE_OF_A_PAUSE = 0.002


def stopped_selling(history: Floats, period: str) -> Mask:
    """Items whose last run of zeros is too long for their rate of selling, for any earlier pause and for a season."""
    shortest = SHORTEST_STOP[period]
    stopped = ~(history[:, -shortest:] > 0).any(axis=1)
    if not stopped.any():
        return stopped
    quiet = history[stopped]
    sold, periods = quiet > 0, np.arange(quiet.shape[1])
    latest_sale = np.maximum.accumulate(np.where(sold, periods, -1), axis=1)
    after = periods > latest_sale[:, -1:]
    silence = (np.isfinite(quiet) & after).sum(axis=1)
    # One period without a sale is added, so that a short unbroken run does not make a pause look impossible.
    rate = sold.sum(axis=1) / ((np.isfinite(quiet) & ~after).sum(axis=1) + 1)
    longest_pause = np.where(~after & (latest_sale >= 0), periods - latest_sale, 0).max(axis=1)
    unlikely = (1 - rate) ** silence < CHANCE_OF_A_PAUSE
    stopped[stopped] = unlikely & (silence >= shortest) & (silence > 1.25 * longest_pause)
    return stopped
