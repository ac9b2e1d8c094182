"""What a history is like, as numbers of about unit size. They tell the gate which members to trust."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import Singles
from demandsheet.models.seasonality.averages import window_mean

SMALL = 1e-5  # of an item's mean


class ErrorFeatures(NamedTuple):
    """Of a smoothed level's one-step errors."""

    last_error: float
    second_last_error: float
    third_last_error: float
    recent_bias: float
    recent_variance: float
    overall_variance: float
    thin_tails: float
    skewness: float
    autocorrelation_1: float
    autocorrelation_2: float


class IntermittencyFeatures(NamedTuple):
    zero_share: float  # 0 for an item that always sells, and 2 if it never does
    recent_zero_share: float
    pause_over_usual: float
    pause_over_longest: float
    selling_periods: float


class NoiseFeatures(NamedTuple):
    known_periods: float
    age: float
    noise_over_level: float
    overdispersion: float  # beyond Poisson
    alpha: float
    long_range_alpha: float


class FitFeatures(NamedTuple):
    """The members' squared errors, each over that of a plainer one, and their parameters."""

    damped_trend_error: float
    unseasonal_error: float
    shared_season_error: float
    holt_winters_error: float
    additive_error: float
    beta: float
    gamma: float


class VarianceRatios(NamedTuple):
    """How changes grow with distance: not at all for noise, steadily for a walk, fastest for a trend."""

    short_variance_ratio: float
    middle_variance_ratio: float
    long_variance_ratio: float


class TrendFeatures(NamedTuple):
    long_run_slope: float
    recent_slope: float
    level_over_mean: float
    latest_slope: float


class LifeCycleFeatures(NamedTuple):
    level_over_peak: float
    time_since_peak: float
    launch_over_mean: float


class StepFeatures(NamedTuple):
    """Of one step of the forecast."""

    distance: float
    nearness: float
    seasonal_index: float
    error_over_anchor: float


_GROUPS = (
    ErrorFeatures,
    IntermittencyFeatures,
    NoiseFeatures,
    FitFeatures,
    VarianceRatios,
    TrendFeatures,
    LifeCycleFeatures,
)
HISTORY_FEATURES = tuple(name for group in _GROUPS for name in group._fields)


@kernel
def store(row: Singles, position: np.int64, features: tuple[float, ...]) -> np.int64:
    """Write `features` into `row` from `position` on, and return the position after them."""
    for offset, feature in enumerate(features):
        row[position + offset] = feature
    return position + len(features)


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
def describe_errors(values: Singles, alpha: float, span: int) -> tuple[float, float, ErrorFeatures]:
    """The usual size of a smoothed level's errors, a level that ignores outliers, and the errors' features."""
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
    features = ErrorFeatures(
        last_error=squash(last / usual),
        second_last_error=squash(second / usual),
        third_last_error=squash(third / usual),
        recent_bias=squash(3 * drift / usual),
        recent_variance=log_ratio(recent, variance),
        overall_variance=log_ratio(overall, variance),
        thin_tails=5 * (sizes / max(weight, 1.0) / usual - 0.7),
        skewness=squash(cubes / max(weight, 1.0) / usual**3),
        autocorrelation_1=3 * lagged / (squares + 1e-9),
        autocorrelation_2=3 * lagged_twice / (squares + 1e-9),
    )
    return usual, robust, features


@kernel
def describe_intermittency(values: Singles, span: int) -> IntermittencyFeatures:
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
    return IntermittencyFeatures(
        zero_share=2 - 2 * sales / count,
        recent_zero_share=2 - 2 * recent,
        pause_over_usual=np.log(1 + idle / (gap + 1)),
        pause_over_longest=squash(idle / (longest + 1)),
        selling_periods=np.log(1 + sales) / 2 - 1.5,
    )


@kernel
def variance_ratios(values: Singles, span: int) -> VarianceRatios:
    change = mean_square_change(values, np.int64(1), 0.0)
    return VarianceRatios(
        short_variance_ratio=log_ratio(mean_square_change(values, max(span // 4, 2), change), change),
        middle_variance_ratio=log_ratio(mean_square_change(values, span, change), change),
        long_variance_ratio=log_ratio(mean_square_change(values, 2 * span, change), change),
    )


@kernel
def describe_life_cycle(totals: Floats, first: int, level: float, overall: float, span: int) -> LifeCycleFeatures:
    """Where the item is in its life: how far below its peak, how long since, and how it began at `first`."""
    known, peak, peak_period = len(totals) - 1, 0.0, 0
    for period in range(first, known):
        height = window_mean(totals, period - span // 4, period + 1, 0.0)
        if height > peak:
            peak, peak_period = height, period
    return LifeCycleFeatures(
        level_over_peak=log_ratio(level + 0.02 * peak, peak),
        time_since_peak=np.log(0.2 + (known - peak_period) / span),
        launch_over_mean=log_ratio(window_mean(totals, first, first + span // 2, overall) + 0.02 * overall, overall),
    )
