"""The unlike forecasts that `auto` blends."""

from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.auto.features import (
    HISTORY_FEATURES,
    SMALL,
    FitFeatures,
    NoiseFeatures,
    StepFeatures,
    TrendFeatures,
    describe_errors,
    describe_intermittency,
    describe_life_cycle,
    log_ratio,
    mean_square_change,
    squash,
    store,
    variance_ratios,
)
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import (
    ADDITIVE,
    ALPHA,
    BETA,
    ERROR,
    GAMMA,
    MULTIPLICATIVE,
    NO_SEASON,
    Singles,
    candidates,
    fit_line,
    forecast_average,
)
from demandsheet.models.seasonality.averages import running_totals, window_mean
from demandsheet.models.seasonality.profiles import FULL, SHARED, UNSHRUNK, adjust


class Members(NamedTuple):
    """They get shares that add up to 1. The first is the anchor, from which the others are measured."""

    smoothed_level: float
    damped_trend: float
    level_without_season: float
    level_with_shared_season: float
    holt_winters: float
    additive_holt_winters: float
    last_period: float
    short_average: float
    recent_average: float
    long_average: float
    overall_average: float
    long_range_level: float
    level_without_outliers: float
    last_season: float
    last_season_with_growth: float


class Adjustments(NamedTuple):
    """They are added on top, each with a factor of either sign."""

    shared_season: float
    own_season: float
    unproven_season: float
    last_years_peaks: float
    last_years_course: float
    long_run_trend: float
    recent_trend: float
    shift: float
    latest_trend: float
    blurred_season: float


MEMBERS, ADJUSTMENTS = Members._fields, Adjustments._fields
BLENDED = len(MEMBERS)
TERMS = BLENDED + len(ADJUSTMENTS)
_ITEM_WIDTH, _STEP_WIDTH = len(HISTORY_FEATURES), TERMS + len(StepFeatures._fields)
CEILING = 3  # on any member, in multiples of the best period so far
MOST_GROWTH = 3.0  # on last season's sales
MOST_RESCALING = 2.0  # of last year's peaks and course, to the present level
TEMPERING = 0.35  # a smoother's candidates are weighted by error ** −(this × the periods that the errors are worth)
SLOPE_PRIOR = 3  # periods without a trend, which every slope is averaged with
FLOOR = 1e-8  # keeps long runs of zeros from decaying into subnormal numbers, which are slow

ALPHAS = np.array([0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.14, 0.19, 0.25, 0.32, 0.4, 0.5, 0.62, 0.75, 0.88, 1])
LEVELS = candidates(ALPHAS)
TRENDS = candidates(ALPHAS[1::2], (0.03, 0.1, 0.3), phis=(0.85, 0.97))
SEASONALS = candidates((0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95), (0.03,), (0.15, 0.45), (0, 0.97))


@kernel
def _long_range_level(values: Singles, weights: Singles, totals: Floats, reach: int) -> tuple[float, float]:
    """The smoothed level whose alphas best forecast the mean of the next `reach` periods, and their average."""
    lanes = len(ALPHAS)
    levels, squares = np.zeros(lanes), np.zeros(lanes)
    count = 0
    for period in range(len(values)):
        if not np.isnan(values[period]):
            ahead = window_mean(totals, period, period + reach, 0.0)
            weight = weights[period] * min(len(values) - period, reach) * (count > 1)
            count += 1
            value, running = values[period], 1 / count
            for lane in range(lanes):
                squares[lane] += weight * (ahead - levels[lane]) ** 2
                levels[lane] += max(ALPHAS[lane], running) * (value - levels[lane])
    least = np.inf
    for lane in range(lanes):
        least = min(least, squares[lane])
    level = alpha = total = 0.0
    for lane in range(lanes):
        share = ((least + 1e-12) / (squares[lane] + 1e-12)) ** (1 + count / reach / 2)
        level, alpha, total = level + share * levels[lane], alpha + share * ALPHAS[lane], total + share
    return level / total, alpha / total


@kernel
def _error_weights(values: Singles, totals: Floats, overall: float, span: int) -> tuple[Singles, float]:
    """Errors count for less where they are old, and where the level was high. Also, how many they are worth."""
    weights, fading, worth = np.empty(len(values), np.float32), 1.0, 0.0
    first = len(totals) - 1 - len(values)
    for period in range(len(values) - 1, -1, -1):
        around = window_mean(totals, first + period - span, first + period + span, overall)
        weights[period] = fading / (around + 0.3 * overall + SMALL)
        worth, fading = worth + fading * (not np.isnan(values[period])), fading * (1 - 0.15 / span)
    return weights, worth


@kernel
def _smooth_members(
    values: Singles,
    adjusted: Singles,
    shared_adjusted: Singles,
    indices: Singles,
    slots: Ints,
    season: int,
    early_level: float,
    weights: Singles,
    sharpness: float,
    tables: tuple[Singles, Singles, Singles],
    paths: Singles,
) -> tuple[float, FitFeatures]:
    """Fill `paths` for the first six members; flat ones get one step. Returns alpha, and how the fits compare."""
    levels, trends, seasonals = tables
    ratios, swings = np.ones(season, np.float32), np.zeros(season, np.float32)
    for period in range(min(season, len(values))):
        ratios[slots[period]], swings[slots[period]] = indices[period], (indices[period] - 1) * early_level
    none = ratios[:0]
    level = forecast_average(adjusted, weights, slots, none, levels, NO_SEASON, sharpness, paths[0, :1])
    trend = forecast_average(adjusted, weights, slots, none, trends, NO_SEASON, sharpness, paths[1])
    plain = forecast_average(values, weights, slots, none, levels, NO_SEASON, sharpness, paths[2, :1])
    shared = forecast_average(shared_adjusted, weights, slots, none, levels, NO_SEASON, sharpness, paths[3, :1])
    winters = forecast_average(values, weights, slots, ratios, seasonals, MULTIPLICATIVE, sharpness, paths[4])
    additive = forecast_average(values, weights, slots, swings, seasonals, ADDITIVE, sharpness, paths[5])
    features = FitFeatures(
        damped_trend_error=squash(8 * log_ratio(trend[ERROR], level[ERROR])),
        unseasonal_error=squash(3 * log_ratio(plain[ERROR], level[ERROR])),
        shared_season_error=squash(3 * log_ratio(shared[ERROR], level[ERROR])),
        holt_winters_error=squash(3 * log_ratio(winters[ERROR], level[ERROR])),
        additive_error=squash(5 * log_ratio(additive[ERROR], winters[ERROR])),
        beta=8.0 * trend[BETA],
        gamma=5.0 * winters[GAMMA],
    )
    return 1.0 * level[ALPHA], features


@kernel
def run_members(
    values: Singles,
    starts: Ints,
    scales: Floats,
    whole: Mask,
    indices: Singles,
    slots: Ints,
    season: int,
    level_window: int,
    span: int,
    year: int,
    farthest: int,
    tables: tuple[Singles, Singles, Singles],
) -> tuple[Singles, Singles, Singles, Singles, Singles, Singles]:
    """The history's features, the steps' inputs, terms, anchors, units and naive errors, as `GateInputs` has them.

    A term is a member's distance from the anchor, or an adjustment, in units of the error to be expected.
    """
    count, length = values.shape
    horizon = indices.shape[2] - length - 1  # a step looks at its neighbour
    features, naive_errors = np.zeros((count, _ITEM_WIDTH), np.float32), np.zeros(count, np.float32)
    inputs, terms = np.zeros((count, horizon, _STEP_WIDTH), np.float32), np.zeros((count, horizon, TERMS), np.float32)
    anchors, units = np.zeros((count, horizon), np.float32), np.zeros((count, horizon), np.float32)
    paths, ones = np.zeros((6, horizon), np.float32), np.ones(length, np.float32)
    for item in range(count):
        if not scales[item] > 0:
            continue
        start = starts[item]
        history, past_indices = values[item, start:], indices[FULL, item, start:]
        known, full_adjusted = len(history), adjust(history, past_indices)
        totals, sold = running_totals(full_adjusted, ones), running_totals(history, ones)
        skip = max(known - level_window, 0)
        if totals[known, 1] - totals[skip, 1] < 2:
            skip = 0
        while np.isnan(history[skip]):
            skip += 1
        recent, adjusted, best = history[skip:].copy(), full_adjusted[skip:], 0.0
        for period in range(len(recent)):
            recent[period] += FLOOR
            adjusted[period] += FLOOR
        for value in history:
            best = value if value > best else best
        seen, overall = totals[known, 1] - totals[skip, 1], window_mean(totals, skip, known, 0.0)

        weights, worth = _error_weights(recent, totals, overall, span)
        shared_adjusted = adjust(recent, indices[SHARED, item, start + skip :])
        early = window_mean(totals, skip, skip + 2 * season, overall)
        place, sharpness = slots[start + skip :], TEMPERING * worth
        alpha, fit_features = _smooth_members(
            recent,
            adjusted,
            shared_adjusted,
            past_indices[skip:],
            place,
            season,
            early,
            weights,
            sharpness,
            tables,
            paths,
        )
        level = 1.0 * paths[0, 0]
        far_level, far_alpha = _long_range_level(adjusted, weights, totals[skip:], max(span // 2, 2))
        usual, robust, error_features = describe_errors(adjusted, alpha, span)
        noise = np.sqrt(usual**2 + (0.5 * overall / seen**1.5) ** 2)  # a few periods understate it
        last = window_mean(totals, known - 1, known, level)
        short_average = window_mean(totals, known - max(span // 4, 2), known, level)
        recent_average = window_mean(totals, known - span, known, level)
        long_average = window_mean(totals, known - 5 * span // 2, known, level)
        belief = seen / (seen + SLOPE_PRIOR)
        slope = belief * fit_line(adjusted)[1]
        recent_slope = belief * fit_line(adjusted[-3 * span // 2 :])[1]
        latest_slope = belief * fit_line(adjusted[-max(span // 2, 4) :])[1]
        lag = min((1 - alpha) / alpha, span / 2)  # by which a smoothed level trails a trend
        lately = max(min(season // 2, known - season), 1) if season > 7 else season
        now = window_mean(sold, known - lately, known, level)
        then = window_mean(sold, known - season - lately, known - season, now)
        growth = min((now + 0.1 * noise) / (then + 0.1 * noise), MOST_GROWTH)
        near = max(year // 24, 1)
        year_ago = window_mean(totals, known - year - 2 * near, known - year + 1, np.nan)

        noise_features = NoiseFeatures(
            known_periods=np.log(seen) - 3.5,
            age=log_ratio(1.0 * known, 2.0 * year),
            noise_over_level=log_ratio(noise, 0.3 * level) / 1.5,
            overdispersion=log_ratio(noise**2 * scales[item], level + 0.05 * overall) / 2 if whole[item] else 2.0,
            alpha=3 * alpha - 1,
            long_range_alpha=3 * far_alpha - 1,
        )
        trend_features = TrendFeatures(
            long_run_slope=squash(slope * span / noise),
            recent_slope=squash(recent_slope * span / noise),
            level_over_mean=log_ratio(level + 0.02 * overall, overall),
            latest_slope=squash(latest_slope * span / 2 / noise),
        )
        row = features[item]
        filled = store(row, np.int64(0), error_features)
        filled = store(row, filled, describe_intermittency(history[skip:], span))
        filled = store(row, filled, noise_features)
        filled = store(row, filled, fit_features)
        filled = store(row, filled, variance_ratios(adjusted, span))
        filled = store(row, filled, trend_features)
        store(row, filled, describe_life_cycle(totals, skip, level, overall, span))
        naive_errors[item] = np.sqrt(mean_square_change(history, np.int64(1), 0.0))

        reach = recent_reach = latest_reach = 0.0  # how many periods' worth of each slope, after damping
        for step in range(horizon):
            period = length + step
            shared, index = 1.0 * indices[SHARED, item, period], 1.0 * indices[FULL, item, period]
            anchor = level * index
            unit = noise * np.sqrt(1 + alpha * alpha * step) * (0.15 + 0.85 * index) ** 0.75
            anchors[item, step], units[item, step] = anchor, unit

            past = known - season + step % season
            last_season = window_mean(sold, past, past + 1, anchor)
            members = Members(
                smoothed_level=anchor,
                damped_trend=paths[1, step] * index,
                level_without_season=1.0 * paths[2, 0],
                level_with_shared_season=paths[3, 0] * shared,
                holt_winters=1.0 * paths[4, step],
                additive_holt_winters=1.0 * paths[5, step],
                last_period=last * index,
                short_average=short_average * index,
                recent_average=recent_average * index,
                long_average=long_average * index,
                overall_average=overall * index,
                long_range_level=far_level * index,
                level_without_outliers=robust * index,
                last_season=last_season,
                last_season_with_growth=last_season * growth if past >= 0 else anchor,
            )
            for member, forecast in enumerate(members):
                terms[item, step, member] = (min(max(forecast, 0.0), CEILING * best) - anchor) / unit

            past, peak, rise = known - year + step % year, 0.0, 0.0
            course = window_mean(totals, past - near, past + near + 1, np.nan)
            if past >= 0 and not np.isnan(course):
                rescaling = min((level + noise) / (course + noise), MOST_RESCALING)
                peak = (window_mean(totals, past, past + 1, course) - course) * rescaling
                if not np.isnan(year_ago):
                    rise = (course - year_ago) * min((level + noise) / (year_ago + noise), MOST_RESCALING)
            reach, recent_reach = reach * (1 - 0.1 / span) + 1, recent_reach * (1 - 1 / span) + 1
            latest_reach, error = latest_reach * (1 - 2 / span) + 1, usual / noise * unit
            adjustments = Adjustments(
                shared_season=level * (shared - 1),
                own_season=level * (index - shared),
                unproven_season=level * (indices[UNSHRUNK, item, period] - index),
                last_years_peaks=peak * index,
                last_years_course=rise * index,
                long_run_trend=max(slope * (reach + lag), -level) * index,
                recent_trend=max(recent_slope * (recent_reach + lag), -level) * index,
                shift=error * anchor / (error + anchor + SMALL),
                latest_trend=max(latest_slope * latest_reach, -level) * index,
                blurred_season=level
                * (indices[FULL, item, period - 1] + indices[FULL, item, period + 1] - 2 * index)
                / 3,
            )
            for position, adjustment in enumerate(adjustments):
                terms[item, step, BLENDED + position] = adjustment / unit

            for position in range(TERMS):
                term = terms[item, step, position]
                inputs[item, step, position] = term / (np.float32(0.7) + abs(term) / np.float32(4))
            ahead = min(step + 1, farthest)
            step_features = StepFeatures(
                distance=np.log(ahead / span) + 1,
                nearness=2 / ahead,
                seasonal_index=2 * np.log(0.9 * index + 0.1),
                error_over_anchor=3 / (1 + anchor / unit) - 1,
            )
            for position, feature in enumerate(step_features):
                inputs[item, step, TERMS + position] = feature
    return features, inputs, terms, anchors, units, naive_errors
