"""How each row sells: how often, in what sizes and how evenly. Recent periods count for more."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask, Rows, whole_units
from demandsheet.core.calendar import Calendar

USUAL_SIZE_SPREAD = 0.4  # the squared coefficient of variation assumed of an item with hardly any sales
ASSUMED_PERIODS = 5  # at the catalogue's share of selling periods, added to the history of such an item
ASSUMED_SALES = 3  # with each this many sales, what is assumed counts e times less


@dataclass(frozen=True)
class DemandStatistics:
    """Each array is row × origin, or one entry per span. It uses only the periods before its origin."""

    whole: Mask  # sold only in whole units
    periods: Floats  # how many are known
    sales: Floats  # how many periods had a sale
    share: Floats  # of periods with a sale
    size: Floats  # units in such a period
    size_spread: Floats  # squared coefficient of variation, from one sale to the next, so that trends do not count
    recent_rate: Floats  # units a period, with a shorter memory
    silence: Floats  # periods since the last sale

    @classmethod
    def of(cls, history: Floats, origins: Ints, calendar: Calendar, sample: Floats) -> "DemandStatistics":
        """Rows that have hardly sold are taken to sell about as often as the histories of the `sample`."""
        time = np.arange(history.shape[1])
        age = origins - 1 - time[:, None]
        weights = np.where(age >= 0, 0.5 ** (age.clip(min=0) / calendar.scale.memory), 0.0)
        known, units = np.isfinite(history), np.nan_to_num(history)
        sold = units > 0
        latest = np.maximum.accumulate(np.where(sold, time, -1), axis=1)
        before = np.pad(latest, ((0, 0), (1, 0)), constant_values=-1)  # the last sale before each period
        previous = np.where(sold & (before[:, :-1] >= 0), np.take_along_axis(units, before[:, :-1], axis=1), 0.0)

        periods, recent_periods = np.hsplit(known @ np.hstack([weights, weights**4]), 2)
        sales, count = np.hsplit(sold @ np.hstack([weights, age >= 0]), 2)
        common_share = ((sample > 0).sum(axis=0) @ weights + 1) / (np.isfinite(sample).sum(axis=0) @ weights + 2)
        # What is assumed fades fast, so that a long and steady history shows as certain as it is.
        assumed = np.exp(-count / ASSUMED_SALES)
        # Among slow movers, a few sales after a long silence are more often chance than a launch.
        launch = np.where(known.any(axis=1), known.argmax(axis=1), len(time))
        unlaunched = np.vstack([np.zeros(len(origins)), weights.cumsum(axis=0)])[launch]
        # But a slow mover seldom sells in every period from its first.
        slow = np.where(sales < periods * (1 - 1e-9), 1, common_share ** np.maximum(count - 2, 0))
        unsold = unlaunched * (1 - common_share) ** 2 * np.sqrt(assumed) * slow
        changes = ((units - previous) ** 2 * (previous > 0) / 2) @ weights
        spread = changes / np.maximum((units * previous) @ weights, 1e-12)
        added = ASSUMED_PERIODS * assumed * slow
        return cls(
            whole=np.broadcast_to(whole_units(units)[:, None], periods.shape),
            periods=periods,
            sales=sales,
            share=(sales + added * common_share) / (periods + unsold + added + 1e-12),
            size=np.divide(units @ weights, sales, out=np.ones_like(sales), where=sales > 0),
            size_spread=spread.clip(max=10) * (1 - assumed) + USUAL_SIZE_SPREAD * assumed,
            recent_rate=units @ weights**4 / (recent_periods + 1e-12),
            silence=(origins - 1 - before[:, origins]).astype(float),
        )

    @classmethod
    def join(cls, parts: Sequence["DemandStatistics"]) -> "DemandStatistics":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def take(self, where: Rows | tuple[Rows, Ints | int]) -> "DemandStatistics":
        return DemandStatistics(*(getattr(self, each.name)[where] for each in fields(self)))
