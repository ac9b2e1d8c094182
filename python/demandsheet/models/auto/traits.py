"""What a history is like, as numbers of about unit size. They tell the gate which members to trust."""

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.models.auto.profiles import window_mean
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import Singles

SMALL = 1e-5  # of an item's mean
TRAITS = 38
RECENT_IDLENESS = 11  # the position of the trait that is 0 for an item that always sells, and 2 if it never does

Traits = tuple[float, ...]


@kernel
def log_ratio(above: float, below: float) -> float:
    return min(max(np.log((above + 1e-9) / (below + 1e-9)), -4.0), 4.0)


@kernel
def squash(value: float) -> float:
    return value / (1 + abs(value) / 3)


@kernel
def mean_square_change(values: Singles, lag: int | np.int64, otherwise: float) -> float:
    total = count = 0.0
    for period in range(lag, len(values)):
        change = values[period] - values[period - lag]
        if not np.isnan(change):
            total, count = total + change * change, count + 1
    return total / count if count > 0 else otherwise


@kernel
def describe_errors(values: Singles, alpha: float, span: int) -> tuple[float, float, Traits]:
    """The usual size of a smoothed level's errors, a level that ignores outliers, and the errors' traits."""
    level = robust = size = last = second = third = 0.0
    weight = squares = sizes = cubes = lagged = lagged_twice = overall = recent = drift = 0.0
    count, keep, fast = 0, 1 - 0.5 / span, min(3 / span, 0.4)
    for value in values:
        if np.isnan(value):
            continue
        count += 1
        gain = max(alpha, 1 / count)
        error, surprise = value - level, value - robust
        level += gain * error
        robust += gain * (min(max(surprise, -size), size) if count > 3 else surprise)
        if count > 1:
            size += max(0.1, 1 / (count - 1)) * (abs(surprise) - size)
            weight, squares = keep * weight + 1, keep * squares + error * error
            sizes, cubes = keep * sizes + abs(error), keep * cubes + error**3
            lagged, lagged_twice = keep * lagged + error * last, keep * lagged_twice + error * second
            overall += error * error
            recent, drift = recent + fast * (error * error - recent), drift + fast * (error - drift)
            last, second, third = error, last, second
    overall /= max(count - 1, 1)
    variance = squares / max(weight, 1.0)
    usual = np.sqrt(0.95 * variance + 0.05 * overall) + SMALL
    traits = (
        squash(last / usual),
        squash(second / usual),
        squash(third / usual),
        squash(3 * drift / usual),
        log_ratio(recent, variance),
        log_ratio(overall, variance),
        5 * (sizes / max(weight, 1.0) / usual - 0.7),  # thin tails
        squash(cubes / max(weight, 1.0) / usual**3),  # skew
        3 * lagged / (squares + 1e-9),
        3 * lagged_twice / (squares + 1e-9),
    )
    return usual, robust, traits


@kernel
def describe_sales(values: Singles, span: int) -> Traits:
    """How often the item sells, overall and lately, and how its present pause compares with earlier ones."""
    count = sales = recent = idle = gap = longest = 0.0
    for value in values:
        if not np.isnan(value):
            count += 1
            recent += max(1 / count, 1 / span) * ((value > 0) - recent)
            if value > 0:
                gap += max(1 / (sales + 1), 0.2) * (idle - gap)
                sales, longest, idle = sales + 1, max(longest, idle), 0.0
            else:
                idle += 1
    return (
        2 - 2 * sales / count,
        2 - 2 * recent,
        np.log(1 + idle / (gap + 1)),
        squash(idle / (longest + 1)),
        np.log(1 + sales) / 2 - 1.5,
    )


@kernel
def describe_wandering(values: Singles, span: int) -> Traits:
    """How changes grow with distance: not at all for noise, steadily for a walk, fastest for a trend."""
    change = mean_square_change(values, np.int64(1), 0.0)
    return (
        log_ratio(mean_square_change(values, max(span // 4, 2), change), change),
        log_ratio(mean_square_change(values, span, change), change),
        log_ratio(mean_square_change(values, 2 * span, change), change),
    )


@kernel
def describe_life(totals: Floats, first: int, level: float, overall: float, span: int) -> Traits:
    """Where the item is in its life: how far below its peak, how long since, and how it began at `first`."""
    known, peak, peak_period = len(totals) - 1, 0.0, 0
    for period in range(first, known):
        height = window_mean(totals, period - span // 4, period + 1, 0.0)
        if height > peak:
            peak, peak_period = height, period
    return (
        log_ratio(level + 0.02 * peak, peak),
        np.log(0.2 + (known - peak_period) / span),
        log_ratio(window_mean(totals, first, first + span // 2, overall) + 0.02 * overall, overall),
    )
