"""A forecast as the flat table that the command writes."""

import numpy as np
import pandas as pd

from demandsheet.core.arrays import Texts
from demandsheet.core.distribution import Distribution, limits_of
from demandsheet.core.series_index import SeriesIndex
from demandsheet.core.settings import Settings


def forecast_table(index: SeriesIndex, models: Texts, distribution: Distribution, settings: Settings) -> pd.DataFrame:
    """A line per row and period: the keys in use, date, forecast, lo_80, hi_80, the settings' quantiles, and model."""
    calendar = distribution.calendar
    rows = np.repeat(np.arange(len(index)), calendar.length)
    headings = [f"{side}_{settings.level * 100:g}" for side in ("lo", "hi")]
    headings += [f"q_{share * 100:g}" for share in settings.quantiles]
    quantiles = distribution.quantiles([*limits_of(settings.level), *settings.quantiles])
    columns = {
        **{name.lower(): codes.array.take(rows) for name, codes in index.frame().items()},
        "date": np.tile(calendar.dates.astype("M8[us]"), len(index)),
        "forecast": distribution.mean.ravel(),
        **{heading: values.ravel() for heading, values in zip(headings, quantiles, strict=True)},
        "model": pd.array(models, dtype="str").take(rows),
    }
    return pd.DataFrame(columns)
