"""What Items says of each row's life cycle."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from demandsheet.core.arrays import Texts


class LifeCycles(NamedTuple):
    """Row for row with the demand. A blank is "" or NaT."""

    replaces: Texts
    similar_to: Texts
    start: NDArray[np.datetime64]
    end: NDArray[np.datetime64]

    @classmethod
    def of(cls, items: pd.DataFrame) -> "LifeCycles":
        replaces, similar_to = (items[heading].to_numpy(object) for heading in ("Replaces", "Similar to"))
        return cls(replaces, similar_to, items["Start"].to_numpy("M8[D]"), items["End"].to_numpy("M8[D]"))
