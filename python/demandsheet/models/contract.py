"""What a model is given and what it returns. Validation, fallback and ranges are added outside, once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from demandsheet.core.arrays import Floats, Ints, Mask, Rows
from demandsheet.core.calendar import Calendar
from demandsheet.core.drivers import Drivers
from demandsheet.core.keys import KEYS
from demandsheet.core.series_index import SeriesIndex


@dataclass(frozen=True)
class Histories:
    """A batch of items on one calendar. NaN is a period before the launch, or one that is left out."""

    values: Floats  # item × period, at least 0
    calendar: Calendar
    index: SeriesIndex
    drivers: Drivers = field(default_factory=Drivers)  # for the periods to come as well

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows) -> "Histories":
        return Histories(self.values[rows], self.calendar, self.index.take(rows), self.drivers.take(rows))

    def before(self, origin: int) -> "Histories":
        return replace(self, values=self.values[:, :origin], calendar=replace(self.calendar, length=origin))


@dataclass(frozen=True)
class Schedule:
    """The forecasts wanted: `horizon` steps from each origin. At an origin, that many periods are known.

    A model whose estimation is costly runs it once per distinct value of `fits`, on that many periods, and walks on
    from there with the parameters fixed. Others may estimate at every origin.
    """

    origins: Ints  # ascending, from 1 to the calendar's length
    fits: Ints  # one per origin, and no later than it
    horizon: int
    detailed: bool = True  # whether `Prediction.details` is wanted

    @classmethod
    def at(cls, *origins: int, horizon: int) -> "Schedule":
        """A fresh fit at each origin."""
        known = np.array(origins, dtype=np.int64)
        return cls(known, known, horizon)

    def by_fit(self) -> Iterator[tuple[int, Mask, "Schedule"]]:
        """Each fitting window, the origins that share it, and the schedule of those alone."""
        for window in np.unique(self.fits).tolist():
            own = self.fits == window
            yield window, own, replace(self, origins=self.origins[own], fits=self.fits[own])


@dataclass(frozen=True)
class Prediction:
    mean: Floats  # item × origin × step; NaN where the model cannot forecast the item from that origin
    # A number or a code per item at the last origin, by snake_case name. planning/model_details.py words them.
    details: dict[str, NDArray[Any]] = field(default_factory=dict)
    # item × step × (first, ninth) at the last origin, from a model that knows its spread
    deciles: Floats | None = None
    ran_away: Mask | None = None  # per item, at the last origin; set by the caller that checks the forecasts


class Model:
    """Maps histories to forecasts. No period after an origin may reach that origin's forecast."""

    def trains_on(self, rows: int) -> bool:
        """Whether `train` has anything to learn from a panel of that many rows."""
        return False

    def train(self, sample: Histories) -> Self:
        """A copy that holds what is costly to learn and changes slowly. It comes before `learn`.

        The backtest trains once, at its earliest origin.
        """
        return self

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        """A copy that holds whatever is shared across items, learned from a bounded sample. It must pickle."""
        return self

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        """Forecast each item. Its numbers may not depend on the rest of the batch. Called from several threads."""
        raise NotImplementedError

    def forecast(self, sales: ArrayLike, horizon: int, period: str = "month") -> Floats:
        """The `horizon` periods after one item's `sales`, by this model alone: no cleaning, checks or substitute."""
        values = np.array([sales], dtype=np.float64)
        calendar = Calendar(period, np.datetime64("2024-01-01"), values.shape[1])
        histories = Histories(values, calendar, SeriesIndex.of({KEYS[0]: ["item"]}))
        schedule = Schedule.at(calendar.length, horizon=horizon)
        return self.train(histories).learn(histories, schedule).predict(histories, schedule).mean[0, 0]
