"""What an item's empty periods mean: no demand, not known, a stock-out, or not launched yet."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
class _QuietRuns:
    """Stretches without a sale between an item's first and last."""

    rows: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, quiet: Mask) -> "_QuietRuns":
        rows, edges = np.divmod(np.flatnonzero(np.diff(quiet, axis=1, prepend=False, append=False)), quiet.shape[1] + 1)
        return cls(rows[::2], edges[::2], edges[1::2])

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def mask(self, chosen: Mask, shape: tuple[int, ...]) -> Mask:
        mask, lengths = np.zeros(shape, dtype=bool), self.lengths[chosen]
        starts = self.rows[chosen] * shape[1] + self.starts[chosen]
        mask.flat[np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())] = True
        return mask


def _chance_of_run(length: Ints, sales: Ints, blanks: Ints) -> Floats:
    """Of `length` periods in a row without a sale, after `sales` with one and `blanks` without (Jeffreys prior)."""
    a, b = sales + 0.5, blanks + 0.5
    chance, asked = np.ones(len(length)), length > 0
    if not asked.any():
        return chance
    a, b, length = a[asked], b[asked], length[asked]
    chance[asked] = np.exp(_log_gamma(b + length) + _log_gamma(a + b) - _log_gamma(b) - _log_gamma(a + b + length))
    return chance


def _closed_weekdays(sold: Mask) -> Mask:
    counts = np.stack([sold[:, day::7].sum(axis=1) for day in range(7)], axis=1)
    busiest = counts.max(axis=1, keepdims=True)
    return ((counts <= CLOSED_SHARE * busiest) & (busiest >= STEADY_SALES))[:, np.arange(sold.shape[1]) % 7]


def _recurring(runs: _QuietRuns, low: Mask, first: Ints, last: Ints, scale: Period) -> Mask:
    """Runs whose time of year is also mostly low in two thirds of the neighbouring years that can be seen."""
    length, lows = low.shape[1], _running(low)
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
    length = quantity.shape[1]
    periods, sold = np.arange(length, dtype=np.int16), quantity > 0
    sales = np.count_nonzero(sold, axis=1)
    first, last = sold.argmax(axis=1), np.where(sales > 0, length - 1 - sold[:, ::-1].argmax(axis=1), -1)
    mean = quantity.sum(axis=1) / np.maximum(sales, 1)
    closed = _closed_weekdays(sold) if calendar.period == "day" else np.zeros_like(sold)
    idle, over = ~(sold | closed), periods > last.astype(np.int16)[:, None]
    quiet = idle & ~over & (periods >= first.astype(np.int16)[:, None])

    # A steady seller rarely sells so little that nothing at all would be a small step.
    steady = (sales >= STEADY_SALES) & (mean >= STEADY_UNITS)
    few = np.flatnonzero((sales >= STEADY_SALES) & ~steady)
    steady[few] = (np.rint(amounts := quantity[few]) != amounts).any(axis=1)
    small = np.count_nonzero(sold & (quantity < np.minimum(SMALL_SALE, 0.5 * mean)[:, None]), axis=1)
    steady &= small <= SMALL_SHARE * sales

    unknown, stock_out, odd = np.zeros((3, *quantity.shape), dtype=bool)
    if len(rows := np.flatnonzero(steady & quiet.any(axis=1))):
        seller = _Seller._make(each[rows] for each in _Seller(quantity, quiet, closed, zeros, sales, first, last, mean))
        steady[rows], odd[rows], stock_out[rows] = seller.interruptions(calendar.scale)
        unknown = odd & ~recorded

    blanks = np.count_nonzero(quiet & ~(unknown | stock_out), axis=1)
    # A file that records zeros shows when it began to list the item.
    lists_zeros = zeros.any(axis=1)
    listed = np.where(lists_zeros, np.minimum(recorded.argmax(axis=1), first), 0)
    leading = first - listed
    since = blanks + np.where(sales < GAP_SALES, np.count_nonzero(idle & over, axis=1), 0)
    explained = _chance_of_run(leading, np.maximum(sales - 1, 0), since) >= UNLIKELY
    if len(rows := np.flatnonzero(~explained)):  # or it has paused for as long since
        pauses = _QuietRuns.of(quiet[rows] & ~odd[rows])
        explained[rows[pauses.rows[pauses.lengths >= leading[rows][pauses.rows]]]] = True
    unbroken = ((since == 0) & ((mean >= STEADY_UNITS) | ~lists_zeros)) | (steady & (blanks == 0))
    return Gaps(unknown, stock_out, np.where(explained & ~unbroken, listed, first))


class _Seller(NamedTuple):
    """Items that sell amply whenever they sell."""

    quantity: Floats
    quiet: Mask  # no sale, on an open day between the first and the last
    closed: Mask
    zeros: Mask
    sales: Ints  # periods with one
    first: Ints
    last: Ints
    mean: Floats

    def interruptions(self, scale: Period) -> tuple[Mask, Mask, Mask]:
        """The items that are rarely interrupted; their pauses that no season explains; and the stock-outs in those."""
        quantity, quiet, closed, zeros, sales, first, last, mean = self
        runs = _QuietRuns.of(quiet)
        irregular = ~_recurring(runs, (quantity < LOW_LEVEL * mean[:, None]) & ~closed, first, last, scale)

        def per_item(values: Mask | Ints) -> Floats:
            return np.bincount(runs.rows, values * irregular, len(sales)).astype(np.float64)

        steady = (per_item(irregular) <= np.maximum(1, BREAK_SHARE * sales)) & (
            per_item(runs.lengths) <= IDLE_SHARE * sales
        )
        odd = steady[runs.rows] & irregular

        zero_counts = _running(zeros)
        has_zero = zero_counts[runs.rows, runs.stops] > zero_counts[runs.rows, runs.starts]
        rare = (sales >= STOCK_OUT_SALES) & (per_item(has_zero) <= np.maximum(1, STOCK_OUT_SHARE * sales))
        beside = np.minimum(
            *(np.where(closed[runs.rows, at], np.inf, quantity[runs.rows, at]) for at in (runs.starts - 1, runs.stops))
        )
        sudden = beside >= np.maximum(STEADY_UNITS, USUAL_LEVEL * mean[runs.rows])
        stock_out = odd & rare[runs.rows] & sudden & (runs.lengths <= scale.short_pause)
        return steady, runs.mask(odd, quantity.shape), runs.mask(stock_out, quantity.shape) & zeros


def _running(cells: Mask) -> NDArray[np.int16]:
    """How many of each row's cells lie before each period, and last how many in all."""
    counts = np.zeros((len(cells), cells.shape[1] + 1), np.int16)
    np.cumsum(cells, axis=1, out=counts[:, 1:])
    return counts
