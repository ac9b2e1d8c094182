"""What moves demand and is known in advance, such as a price."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from demandsheet.core.arrays import Floats, Rows

PRICE, COST = "Price", "Cost"


@dataclass(frozen=True)
class Drivers:
    """Each driver's value by row and period, from the first period of the history on into the future.

    NaN is not known. A driver's last column holds for all later periods, so a single column never changes.

    >>> Drivers({"Price": np.array([[10.0, 12.0]])}).at(np.array([0, 1, 5]))["Price"]
    array([[10., 12., 12.]])
    """

    values: Mapping[str, Floats] = field(default_factory=dict)

    def at(self, periods: np.ndarray) -> dict[str, Floats]:
        """row × period for each driver, in the order of their names."""
        return {name: self.values[name].take(periods, axis=1, mode="clip") for name in sorted(self.values)}

    def take(self, rows: Rows) -> "Drivers":
        return Drivers({name: values[rows] for name, values in self.values.items()})
