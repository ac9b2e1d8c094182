"""How each item sells: how often, in what sizes and how evenly. Recent periods count for more."""

from dataclasses import dataclass, fields

import numpy as np

from demandsheet.data.demand import Floats, Ints

HALF_LIFE = {"day": 120, "week": 39, "month": 36, "quarter": 12}  # in periods
USUAL_SIZE_SPREAD = 0.4  # the squared coefficient of variation assumed of an item with hardly any sales
ASSUMED_PERIODS = 5  # at the catalogue's share of selling periods, added to the history of such an item
ASSUMED_SALES = 3  # with each this many sales, what is assumed counts e times less


@dataclass(frozen=True)
class Habits:
    """Each array is item × origin, and uses only the periods before its origin."""

    periods: Floats  # how many are known
    sales: Floats  # how many periods had a sale
    share: Floats  # of periods with a sale
    size: Floats  # units in such a period
    size_spread: Floats  # squared coefficient of variation, from one sale to the next, so that trends do not count
    recent_rate: Floats  # units a period, with a shorter memory
    silence: Floats  # periods since the last sale

    @classmethod
    def of(cls, history: Floats, origins: Ints, period: str) -> "Habits":
        time = np.arange(history.shape[1])
        age = origins - 1 - time[:, None]
        weights = np.where(age >= 0, 0.5 ** (age.clip(min=0) / HALF_LIFE[period]), 0.0)
        units = np.nan_to_num(history)
        sold = units > 0
        latest = np.maximum.accumulate(np.where(sold, time, -1), axis=1)
        before = np.pad(latest, ((0, 0), (1, 0)), constant_values=-1)  # the last sale before each period
        previous = np.where(sold & (before[:, :-1] >= 0), np.take_along_axis(units, before[:, :-1], axis=1), 0.0)

        periods, sales = np.isfinite(history) @ weights, sold.astype(float) @ weights
        common_share = (sales.sum(axis=0) + 1) / (periods.sum(axis=0) + 2)
        # What is assumed fades fast, so that a long and steady history shows as certain as it is.
        assumed = np.exp(-(sold @ (age >= 0).astype(float)) / ASSUMED_SALES)
        # Among slow movers, a few sales after a long silence are more often chance than a launch.
        unlaunched = ~np.logical_or.accumulate(np.isfinite(history), axis=1) @ weights
        unsold = unlaunched * (1 - common_share) ** 2 * np.sqrt(assumed)
        changes = ((units - previous) ** 2 * (previous > 0) / 2) @ weights
        spread = changes / np.maximum((units * previous) @ weights, 1e-12)
        added = ASSUMED_PERIODS * assumed
        return cls(
            periods=periods,
            sales=sales,
            share=(sales + added * common_share) / (periods + unsold + added + 1e-12),
            size=np.divide(units @ weights, sales, out=np.ones_like(sales), where=sales > 0),
            size_spread=spread.clip(max=10) * (1 - assumed) + USUAL_SIZE_SPREAD * assumed,
            recent_rate=units @ weights**4 / (np.isfinite(history) @ weights**4 + 1e-12),
            silence=(origins - 1 - before[:, origins]).astype(float),
        )

    def at(self, rows: Ints, origins: Ints | int) -> "Habits":
        """One entry per pair of a row and an origin's position."""
        return Habits(*(getattr(self, each.name)[rows, origins] for each in fields(self)))
