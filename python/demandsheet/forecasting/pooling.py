"""Items too slow to forecast in each branch or channel: forecast in total and shared out, where that does better."""

from dataclasses import dataclass, replace

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask, group_sums, known_mean, ratio, whole_units
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand
from demandsheet.core.findings import Findings, Topic
from demandsheet.evaluation.classes import is_slow

SHARE_HALF_LIFE = 0.5  # years
LEVEL_HALF_LIFE = 0.15  # years
LEAST_PRESENT = 0.25  # the part of an item's usual sales that must be known for its total to be

POOLED = Topic(
    "pooled",
    "These items are too slow to forecast well in each {place}: {rows}.",
    "Each is forecast in total and shared out by recent sales, which would have done better in the past.",
    "Sales",
    remark="A share of the forecast for the whole item",
)


@dataclass(frozen=True)
class Pool:
    totals: Demand  # a row per pooled item
    leaders: Ints  # for each of those, one of its pooled rows
    rows: Ints  # that take a share
    total_of_row: Ints
    shares: Floats

    def shared(self, forecasts: Floats) -> Floats:
        """The `rows`' parts of the totals' forecasts."""
        return self.shares[:, None] * forecasts[self.total_of_row]


def pool_locations(demand: Demand, allowed: Mask, findings: Findings) -> Pool | None:
    """Of the `allowed` rows, the slow ones take a share of their item's total where that has been the closer guess."""
    if len(demand.index.keys) < 2:
        return None
    history, item, selling = demand.history(), demand.index.numbers("Item"), demand.has_sold
    slow = allowed & is_slow(history)
    members = np.flatnonzero(selling & ((np.bincount(item, selling) > 1) & (np.bincount(item, slow) > 0))[item])
    if not len(members):
        return None
    members = members[np.argsort(demand.index.ids[members])]  # sums in one order, whatever the rows' is
    item = np.unique(item[members], return_inverse=True)[1]
    totals = _totals(history[members], item)

    rows, item = members[slow[members]], item[slow[members]]
    shares, gain = _try_sharing(history[rows], totals[item], demand.calendar.per_year)
    # One branch's record is mostly noise, so an item's slow branches decide together.
    better = (np.bincount(item, gain) > 0)[item] & np.isfinite(shares)
    if not better.any():
        return None
    rows = rows[better]
    pooled, first, total_of_row = np.unique(item[better], return_index=True, return_inverse=True)
    findings.note(POOLED, demand.index.take(np.sort(rows)), place=" and ".join(demand.index.keys[1:]).lower())
    return Pool(_as_demand(demand.take(rows[first]), totals[pooled]), rows[first], rows, total_of_row, shares[better])


def _totals(history: Floats, item: Ints) -> Floats:
    """One row per item. A branch that is unknown, or not yet open, is made up for in proportion to its size."""
    count, size = item.max() + 1, np.nan_to_num(known_mean(history))[:, None]
    present = ratio(group_sums(np.isfinite(history) * size, item, count), group_sums(size, item, count))
    total = ratio(group_sums(np.nan_to_num(history), item, count), np.where(present >= LEAST_PRESENT, present, 0))
    whole = np.bincount(item, ~whole_units(history)) == 0
    total[whole] = np.rint(total[whole])
    return total


def _as_demand(like: Demand, totals: Floats) -> Demand:
    reading = np.where(np.isnan(totals), Reading.EXCLUDED, Reading.RECORDED).astype(np.uint8)
    return replace(like, quantity=np.nan_to_num(totals), reading=reading, launch=np.isfinite(totals).argmax(axis=1))


def _smoothed(values: Floats, half_life: float) -> Floats:
    """period × row: the fading sum of the periods before each, and last that of them all."""
    fade, sums = 0.5 ** (1 / half_life), np.zeros((len(values) + 1, values.shape[1]))
    for period, sold in enumerate(values):
        sums[period + 1] = fade * sums[period] + sold
    return sums


def _try_sharing(history: Floats, totals: Floats, per_year: float) -> tuple[Floats, Floats]:
    """Each row's recent share of its total, and from −1 to 1 how much better that share has foretold its sales.

    Exponential smoothing stands in for the model on both sides, so that the choice needs no backtest of its own.
    Errors are squared, since absolute ones would favour 0.
    """
    recent = slice(-round(3 * per_year), None)
    known = np.isfinite(history + totals)[:, recent].T
    own, total = (np.where(known, values[:, recent].T, 0) for values in (history, totals))
    slowly, quickly = SHARE_HALF_LIFE * per_year, LEVEL_HALF_LIFE * per_year
    sold = _smoothed(own, slowly)
    shares, alone = ratio(sold, _smoothed(total, slowly)), ratio(sold, _smoothed(known, slowly))
    shared = shares * ratio(_smoothed(total, quickly), _smoothed(known, quickly))
    scored = known & np.isfinite(alone + shared)[:-1]
    before, after = (np.where(scored, (each[:-1] - own) ** 2, 0).sum(axis=0) for each in (alone, shared))
    return shares[-1], np.nan_to_num(ratio(before - after, before + after))
