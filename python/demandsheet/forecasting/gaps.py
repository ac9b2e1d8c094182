"""A history with its gaps filled, for showing: the Fill gaps button and DS_IMPUTE."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.core.bookings import Reading
from demandsheet.core.demand import Demand, fill_with_mean


class Filled(NamedTuple):
    values: Floats  # NaN where `drop` leaves a gap, and where there is no record before the launch
    gaps: Mask


def recorded(demand: Demand) -> Floats:
    """The quantities, NaN where there is no record."""
    return np.where(np.isin(demand.reading, (Reading.ABSENT, Reading.UNKNOWN)), np.nan, demand.quantity)


def fill_gaps(demand: Demand, treatment: str) -> Filled:
    """What the treatment fits on. Where `auto` leaves a period out as unknown, the item's mean stands in."""
    history = demand.history(treatment)
    unknown = np.isnan(history) & demand.launched
    values = history if treatment == "drop" else fill_with_mean(history, unknown, demand.calendar.length)
    return Filled(np.where(demand.launched, values, recorded(demand)), unknown | demand.missing)
