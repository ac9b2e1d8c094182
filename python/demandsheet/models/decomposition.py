"""Classical decomposition: seasonal indices about a centred moving average, and a line through what is left."""

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.recursions import Singles, fit_line
from demandsheet.models.seasonality.classical import FORM_CODES, measure_seasons

FEWEST_KNOWN = 4


@kernel
def _extend_lines(adjusted: Singles, span: int, lines: Floats) -> None:
    """Fill `lines`, item × step, from the line through each item's latest `span` known values.

    It levels off as many periods after the last of them as there are of them: a few periods show no lasting slope.
    """
    length = adjusted.shape[1]
    for item in range(len(adjusted)):
        start, end, count = length, 0, 0
        while start > 0 and count < span:
            start -= 1
            if not np.isnan(adjusted[item, start]):
                end, count = max(end, start + 1), count + 1
        height, slope = fit_line(adjusted[item, start:end])
        for step in range(lines.shape[1]):
            ahead = min(length - end + step + 1, count)
            lines[item, step] = height + slope * ahead if count >= FEWEST_KNOWN else np.nan


class Decomposition(Model):
    """Classical decomposition, with a line through the latest `Period.trend` adjusted values.

    See Hyndman and Athanasopoulos, Forecasting: Principles and Practice, 3.4.

    >>> Decomposition().forecast([10, 20, 30, 40, 50], 2).round()
    array([60., 70.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        calendar, lines = histories.calendar, np.empty((len(histories), schedule.horizon))
        mean = np.empty((len(histories), len(schedule.origins), schedule.horizon))
        for position, origin in enumerate(schedule.origins):
            seasons = measure_seasons(histories.values, origin, calendar.season)
            adjusted = np.ascontiguousarray(seasons.removed(histories.values[:, :origin]), np.float32)
            _extend_lines(adjusted, calendar.scale.trend, lines)
            mean[:, position] = seasons.restored(lines[:, None], np.array([origin]))[:, 0]
        return Prediction(mean, {"season_form": FORM_CODES[seasons.forms]})
