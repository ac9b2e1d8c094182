"""Models for items that sell now and then. Each forecasts a rate of demand, the same at every step."""

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel
from demandsheet.models.contract import Histories, Model, Prediction, Schedule

# Few sales carry little information, so the smoothing is slow and is not fitted.
ALPHA = 0.1
BUCKET_ALPHAS = (0.1, 0.15, 0.2, 0.25, 0.3)


@kernel
def croston_rates(values: Floats, alpha: float) -> Floats:
    """Smoothed size over smoothed interval, after each period. Both start at their first value."""
    rates = np.full(values.shape, np.nan)
    for item in range(len(values)):
        size, interval, waited, rate = 0.0, 0.0, 0, np.nan
        for period in range(values.shape[1]):
            sold = values[item, period]
            if not np.isnan(sold):
                waited += 1
                if sold > 0:
                    weight = alpha if interval else 1.0
                    size += weight * (sold - size)
                    interval += weight * (waited - interval)
                    waited = 0
                rate = size / interval if interval else 0.0
            rates[item, period] = rate
    return rates


@kernel
def tsb_rates(values: Floats, alpha: float) -> Floats:
    """Smoothed size times the smoothed chance of a sale, after each period. A dead item fades."""
    rates = np.full(values.shape, np.nan)
    for item in range(len(values)):
        size, chance, seen = 0.0, 0.0, 0
        for period in range(values.shape[1]):
            sold = values[item, period]
            if not np.isnan(sold):
                seen += 1
                # A plain mean at first, or the first period's 0 or 1 would rule a short history.
                chance += max(alpha, 1 / seen) * ((sold > 0) - chance)
                if sold > 0:
                    size += (alpha if size else 1.0) * (sold - size)
            if seen:
                rates[item, period] = size * chance
    return rates


@kernel
def aggregated_rates(values: Floats, origins: Ints) -> Floats:
    """Sum to buckets of the mean interval, the last ending at the origin; smooth those; spread the level back."""
    rates = np.empty((len(values), len(origins)))
    known = np.empty(values.shape[1])
    buckets = np.empty(values.shape[1])
    for item in range(len(values)):
        seen, sales, period = 0, 0, 0
        for at in range(len(origins)):
            while period < origins[at]:
                if not np.isnan(values[item, period]):
                    known[seen] = values[item, period]
                    sales += known[seen] > 0
                    seen += 1
                period += 1
            if not sales:
                rates[item, at] = 0.0 if seen else np.nan
                continue
            width = round(seen / sales)
            count = seen // width
            for bucket in range(count):
                first = seen % width + bucket * width
                buckets[bucket] = known[first : first + width].sum()
            least = np.inf
            for alpha in BUCKET_ALPHAS:
                level, squared = buckets[0], 0.0
                for bucket in range(1, count):
                    error = buckets[bucket] - level
                    squared += error * error
                    level += max(alpha, 1 / (bucket + 1)) * error
                if squared < least:
                    least, rates[item, at] = squared, level / width
    return rates


def _flat(rates: Floats, schedule: Schedule) -> Prediction:
    return Prediction(np.repeat(rates[:, :, None], schedule.horizon, axis=2))


class Croston(Model):
    """Croston's (1972) method: the smoothed size of a sale over the smoothed interval between sales.

    >>> Croston().forecast([0, 0, 6] * 4, 2)
    array([2., 2.])
    """

    factor = 1.0

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        return _flat(self.factor * croston_rates(histories.values, ALPHA)[:, schedule.origins - 1], schedule)


class Sba(Croston):
    """Croston × (1 − α/2), which takes out the ratio's upward bias (Syntetos and Boylan, 2005).

    >>> Sba().forecast([0, 0, 6] * 4, 2)
    array([1.9, 1.9])
    """

    factor = 1 - ALPHA / 2


class Tsb(Model):
    """The smoothed size of a sale times its smoothed chance (Teunter, Syntetos and Babai, 2011).

    >>> Tsb().forecast([0, 0, 6] * 3, 2)
    array([2., 2.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        return _flat(tsb_rates(histories.values, ALPHA)[:, schedule.origins - 1], schedule)


class Adida(Model):
    """Aggregate, smooth and disaggregate (Nikolopoulos, Syntetos, Boylan, Petropoulos and Assimakopoulos, 2011).

    >>> Adida().forecast([0, 0, 6] * 4, 2)
    array([2., 2.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        return _flat(aggregated_rates(histories.values, schedule.origins), schedule)
