"""What the pooled learners know of an item. One update rule serves for sales and for forecasts alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Floats, Ints, Texts
from demandsheet.core.calendar import Calendar
from demandsheet.core.keys import CATEGORY
from demandsheet.core.periods import PERIODS
from demandsheet.models.contract import Histories

_WEEK, _WEEKS, _MONTHS, _QUARTERS = (PERIODS[period].season for period in ("day", "week", "month", "quarter"))
LAGS = {
    "day": (*range(1, _WEEK), _WEEK, 2 * _WEEK, 3 * _WEEK, 4 * _WEEK),
    "week": (1, 2, 3, 4, 8, _WEEKS // 4, _WEEKS - 1, _WEEKS, _WEEKS + 1),
    "month": (1, 2, 3, 4, _MONTHS // 2, _MONTHS - 1, _MONTHS, _MONTHS + 1, 2 * _MONTHS),
    "quarter": (1, 2, _QUARTERS - 1, _QUARTERS, _QUARTERS + 1, 2 * _QUARTERS),
}
AVERAGES = {
    "day": (3, _WEEK, 2 * _WEEK, 4 * _WEEK),
    "week": (2, 4, _WEEKS // 4, _WEEKS // 2, _WEEKS),
    "month": (_MONTHS // 4, _MONTHS // 2, _MONTHS, 2 * _MONTHS),
    "quarter": (_QUARTERS // 2, _QUARTERS, 2 * _QUARTERS),
}
CALENDAR_PARTS = {
    "day": ("day_of_week", "day", "month"),
    "week": ("day_of_year",),
    "month": ("month",),
    "quarter": ("month",),
}
ALPHA = 0.2  # of the smoothing, and so of the ratio feature's recency weights
SPREAD_ALPHA = 0.02


@dataclass(frozen=True)
class State:
    """Items just before a period. The arrays are item × origin; NaN is before the launch."""

    recent: Floats  # with a last axis of lags, the latest first
    single: Floats  # exponential smoothing
    double: Floats  # the same of `single`
    spread: Floats  # the usual size of a change from one period to the next
    known: Floats  # periods so far

    @classmethod
    def empty(cls, count: int, period: str) -> "State":
        unknown, zero = np.full((count, 1), np.nan), np.zeros((count, 1))
        return cls(np.full((count, 1, max(LAGS[period])), np.nan), unknown, unknown, zero, zero)

    @classmethod
    def side_by_side(cls, states: list["State"]) -> "State":
        return cls(
            *(np.concatenate(parts, axis=1) for parts in zip(*(vars(each).values() for each in states), strict=True))
        )

    def after(self, values: Floats) -> "State":
        """The state one period on. A gap takes the smoothed level; a first sale stands in for the lags before it."""
        seen, new = np.isfinite(values), np.isnan(self.single)
        values = np.where(seen, values, self.single)
        single = np.where(new, values, self.single + ALPHA * (values - self.single))
        double = np.where(new, values, self.double + ALPHA * (single - self.double))
        change = np.where(seen & ~new, np.abs(values - self.recent[..., 0]) - self.spread, 0)
        spread = self.spread + change * np.maximum(1 / np.maximum(self.known, 1), SPREAD_ALPHA)
        shifted = np.concatenate([values[..., None], self.recent[..., :-1]], axis=-1)
        return State(np.where(new[..., None], values[..., None], shifted), single, double, spread, self.known + seen)

    @property
    def totals(self) -> Floats:
        """Per origin, the sum of the items' smoothed levels, which is their smoothed total."""
        return np.nansum(self.single, axis=0)


def walk(histories: Histories, last: int) -> Iterator[State]:
    """The state with 0, 1, 2 … `last` periods known."""
    yield (state := State.empty(len(histories), histories.calendar.period))
    for period in range(last):
        yield (state := state.after(histories.values[:, period, None]))


def _label_codes(labels: Texts) -> Floats:
    """A number per label that is the same in any batch, and exact in single precision."""
    return np.array([crc32(label.encode()) % 2**24 for label in labels], dtype=np.float64)


def item_features(histories: Histories) -> Floats:
    return np.column_stack([_label_codes(histories.index.ids), _label_codes(histories.index.folded(CATEGORY))])


def calendar_features(calendar: Calendar, positions: Ints) -> Floats:
    dates = pd.DatetimeIndex(calendar.first_day(positions))
    return np.column_stack([getattr(dates, part) for part in CALENDAR_PARTS[calendar.period]]).astype(np.float64)


def features(state: State, histories: Histories, of_items: Floats, periods: Ints, totals: Floats) -> np.ndarray:
    """item × origin × feature. `of_items` has a row per item; the `periods` forecast and `totals` go by origin.

    Quantities are distances from the item's level in units of its spread, so that items of any size teach each other.
    """
    period, of_calendar = histories.calendar.period, calendar_features(histories.calendar, periods)
    unit = np.where(state.spread > 0, state.spread, np.inf)
    recent = (state.recent - state.single[..., None]) / unit[..., None]
    spans = np.array(AVERAGES[period])
    share = state.single / np.where(totals > 0, totals, np.inf)  # the ratio feature
    shape = state.single.shape
    columns = [
        recent[..., np.array(LAGS[period]) - 1],
        recent.cumsum(axis=-1)[..., spans - 1] / spans,
        np.stack([state.single / unit, (state.single - state.double) / unit, share], axis=-1),
        np.broadcast_to(of_calendar, (*shape, of_calendar.shape[1])),
        np.broadcast_to(of_items[:, None], (*shape, of_items.shape[1])),
        *(values[..., None] for values in histories.drivers.at(periods).values()),
    ]
    return np.clip(np.nan_to_num(np.concatenate(columns, axis=-1)), -1e9, 1e9).astype(np.float32)
