"""What an item's empty periods mean: no demand, not known, a stock-out, or not launched yet."""

import math
from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.core.calendar import Calendar
from demandsheet.core.periods import Period

STEADY_UNITS = 5  # a period's sales from which none at all, by chance, has odds under 1%
SMALL_SALE = 3  # a sale under this many units, and under half the mean, is close to none
UNLIKELY = 0.02  # the chance under which leading zeros are the time before a launch

# The fewest periods with a sale from which to judge.
STEADY_SALES, GAP_SALES, STOCK_OUT_SALES = 3, 6, 8
# The most that a steady seller has of each, per period with a sale.
SMALL_SHARE, BREAK_SHARE, IDLE_SHARE, STOCK_OUT_SHARE = 0.05, 0.25, 0.6, 0.1
# Shares of the item's mean: off season under the one, and selling as usual from the other.
LOW_LEVEL, USUAL_LEVEL = 0.15, 0.25
CLOSED_SHARE = 0.1  # of the busiest weekday's days with a sale

_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@dataclass(frozen=True)
class Gaps:
    unknown: Mask  # item × period, like the stock-outs
    stock_out: Mask
    launch: Ints


@dataclass(frozen=True)
class _Runs:
    """Stretches without a sale between an item's first and last."""

    rows: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, quiet: Mask) -> "_Runs":
        rows, edges = np.nonzero(np.diff(quiet, axis=1, prepend=False, append=False))
        return cls(rows[::2], edges[::2], edges[1::2])

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def mask(self, chosen: Mask, shape: tuple[int, ...]) -> Mask:
        steps = np.zeros((shape[0], shape[1] + 1), np.int8)
        steps[self.rows[chosen], self.starts[chosen]] = 1
        steps[self.rows[chosen], self.stops[chosen]] = -1
        return np.cumsum(steps, axis=1, dtype=np.int8)[:, :-1] > 0


def _chance_of_run(length: Ints, sales: Ints, blanks: Ints) -> Floats:
    """Of `length` periods in a row without a sale, after `sales` with one and `blanks` without (Jeffreys prior)."""
    a, b = sales + 0.5, blanks + 0.5
    chance, asked = np.ones(len(length)), length > 0
    a, b, length = a[asked], b[asked], length[asked]
    chance[asked] = np.exp(_log_gamma(b + length) + _log_gamma(a + b) - _log_gamma(b) - _log_gamma(a + b + length))
    return chance


def _closed_weekdays(sold: Mask) -> Mask:
    counts = np.stack([sold[:, day::7].sum(axis=1) for day in range(7)], axis=1)
    busiest = counts.max(axis=1, keepdims=True)
    return ((counts <= CLOSED_SHARE * busiest) & (busiest >= STEADY_SALES))[:, np.arange(sold.shape[1]) % 7]


def _recurring(runs: _Runs, low: Mask, first: Ints, last: Ints, scale: Period) -> Mask:
    """Runs whose time of year is also mostly low in two thirds of the neighbouring years that can be seen."""
    length, lows = low.shape[1], np.pad(np.cumsum(low, axis=1, dtype=np.int32), ((0, 0), (1, 0)))
    # The off season of a seasonal item also shows before its first sale and after its last.
    long = runs.lengths > scale.short_pause
    begin, end = np.where(long, 0, first[runs.rows]), np.where(long, length, last[runs.rows] + 1)
    seen, agreeing = np.zeros(len(runs.rows), int), np.zeros(len(runs.rows), int)
    for shift in scale.year * np.array([-2, -1, 1, 2]):
        visible = np.clip(runs.stops + shift, begin, end) - np.clip(runs.starts + shift, begin, end)
        start = np.clip(runs.starts + shift - scale.drift, begin, end)
        stop = np.clip(runs.stops + shift + scale.drift, begin, end)
        seen += visible > 0
        agreeing += (visible > 0) & (2 * (lows[runs.rows, stop] - lows[runs.rows, start]) >= visible)
    return (agreeing > 0) & (3 * agreeing >= 2 * seen) & (runs.lengths < scale.year)


def read_gaps(quantity: Floats, recorded: Mask, zeros: Mask, calendar: Calendar) -> Gaps:
    """`zeros` are the periods recorded as 0. Only the item's own history decides."""
    count, length = quantity.shape
    periods, sold = np.arange(length), quantity > 0
    sales = sold.sum(axis=1)
    first, last = sold.argmax(axis=1), np.where(sales > 0, length - 1 - sold[:, ::-1].argmax(axis=1), -1)
    inside = (periods >= first[:, None]) & (periods <= last[:, None])
    mean = quantity.sum(axis=1) / np.maximum(sales, 1)
    quiet = inside & ~sold
    if calendar.period == "day":
        closed = _closed_weekdays(sold)
        quiet &= ~closed
    else:
        closed = np.zeros_like(sold)
    runs = _Runs.of(quiet)
    recurring = _recurring(runs, (quantity < LOW_LEVEL * mean[:, None]) & ~closed, first, last, calendar.scale)

    def per_item(values: Mask | Ints) -> Ints:
        return np.bincount(runs.rows, values, count).astype(np.int64)

    # A steady seller is rarely interrupted, and rarely sells so little that nothing at all would be a small step.
    breaks, idle = per_item(~recurring), per_item(runs.lengths * ~recurring)
    small = (sold & (quantity < SMALL_SALE) & (quantity < 0.5 * mean[:, None])).sum(axis=1)
    ample = (mean >= STEADY_UNITS) | (quantity % 1 != 0).any(axis=1)
    steady = ample & (sales >= STEADY_SALES) & (small <= SMALL_SHARE * sales)
    steady &= (breaks <= np.maximum(1, BREAK_SHARE * sales)) & (idle <= IDLE_SHARE * sales)
    odd = steady[runs.rows] & ~recurring
    unknown = runs.mask(odd, quantity.shape) & ~recorded

    zero_counts = np.pad(np.cumsum(zeros, axis=1, dtype=np.int32), ((0, 0), (1, 0)))
    has_zero = zero_counts[runs.rows, runs.stops] > zero_counts[runs.rows, runs.starts]
    rare = (sales >= STOCK_OUT_SALES) & (per_item(has_zero & ~recurring) <= np.maximum(1, STOCK_OUT_SHARE * sales))
    beside = np.minimum(
        *(np.where(closed[runs.rows, at], np.inf, quantity[runs.rows, at]) for at in (runs.starts - 1, runs.stops))
    )
    sudden = beside >= np.maximum(STEADY_UNITS, USUAL_LEVEL * mean[runs.rows])
    short = runs.lengths <= calendar.scale.short_pause
    stock_out = runs.mask(odd & rare[runs.rows] & sudden & short, quantity.shape) & zeros

    blanks = (quiet & ~unknown & ~stock_out).sum(axis=1)
    longest = np.zeros(count, np.int64)
    np.maximum.at(longest, runs.rows[~odd], runs.lengths[~odd])
    trailing = ((periods > last[:, None]) & ~closed).sum(axis=1)
    # A file that records zeros shows when it began to list the item.
    listed = np.where(zeros.any(axis=1), np.minimum(recorded.argmax(axis=1), first), 0)
    leading = first - listed
    since = np.where(sales < GAP_SALES, blanks + trailing, blanks)
    explained = (leading <= longest) | (_chance_of_run(leading, np.maximum(sales - 1, 0), since) >= UNLIKELY)
    unbroken = ((since == 0) & ((mean >= STEADY_UNITS) | ~zeros.any(axis=1))) | (steady & (blanks == 0))
    launch = np.where(explained & ~unbroken, listed, first)
    return Gaps(unknown, stock_out, launch)
