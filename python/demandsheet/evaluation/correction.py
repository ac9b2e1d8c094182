"""The bias correction: plan = forecast × (1 − WD), or the share of that which can be expected to persist."""

import numpy as np

from demandsheet.data.demand import Floats

SHARES = {"full": 1.0, "auto": 0.1, "off": 0.0}


def correction_factor(wd: Floats, mode: str) -> Floats:
    return 1 - SHARES[mode] * np.nan_to_num(wd)
