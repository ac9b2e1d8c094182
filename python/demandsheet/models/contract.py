"""What a model is given and what it returns. Validation, fallback and ranges are added outside, once."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from demandsheet.data.calendar import Calendar
from demandsheet.data.demand import Floats, Ints, Mask, Texts

QUANTILES = np.array([0.02, 0.1, 0.25, 0.75, 0.9, 0.98])


@dataclass(frozen=True)
class Histories:
    """A batch of items on one calendar. NaN is a period before the launch, or one that is left out."""

    values: Floats  # item × period, at least 0
    calendar: Calendar
    keys: Texts
    categories: Texts
    prices: Floats | None = None  # NaN where an item has none

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask | slice) -> "Histories":
        prices = None if self.prices is None else self.prices[rows]
        return replace(
            self, values=self.values[rows], keys=self.keys[rows], categories=self.categories[rows], prices=prices
        )


@dataclass(frozen=True)
class Schedule:
    """The forecasts wanted: `horizon` steps from each origin. At an origin, that many periods are known.

    A model whose estimation is costly runs it once per distinct value of `fits`, on that many periods, and walks on
    from there with the parameters fixed. Others may estimate at every origin.
    """

    origins: Ints  # ascending, from 1 to the calendar's length
    fits: Ints  # one per origin, and no later than it
    horizon: int

    @classmethod
    def at(cls, *origins: int, horizon: int) -> "Schedule":
        """A fresh fit at each origin."""
        known = np.array(origins, dtype=np.int64)
        return cls(known, known, horizon)


@dataclass(frozen=True)
class Prediction:
    mean: Floats  # item × origin × step; NaN where the model cannot forecast the item from that origin
    details: dict[str, NDArray[Any]] = field(default_factory=dict)  # heading: a value per item, for the last origin
    quantiles: Floats | None = None  # item × step × QUANTILES at the last origin, from a model that knows its spread
    ran_away: Mask | None = None  # per item, at the last origin; set by the caller that checks the forecasts


class Model:
    """Maps histories to forecasts. No period after an origin may reach that origin's forecast."""

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        """A copy that holds whatever is shared across items, learned from a bounded sample. It must pickle."""
        return self

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        """Forecast each item. Its numbers may not depend on the rest of the batch. Called from several threads."""
        raise NotImplementedError
