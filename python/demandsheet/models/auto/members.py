"""The unlike forecasts that `auto` blends, and the traits of a history that tell it which to trust."""

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask
from demandsheet.models.auto.profiles import adjust, running_totals, window_mean
from demandsheet.models.contract import kernel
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

# Members get shares that add up to 1. The first is the anchor, from which the others are measured.
MEMBERS = (
    "smoothed level",
    "damped trend",
    "level without season",
    "level with shared season",
    "Holt-Winters",
    "additive Holt-Winters",
    "last period",
    "short average",
    "recent average",
    "long average",
    "overall average",
    "long-range level",
    "level without outliers",
    "last season",
    "last season with growth",
)
# Adjustments are added on top, each with a factor of either sign.
ADJUSTMENTS = (
    "shared season",
    "own season",
    "unproven season",
    "last year's peaks",
    "last year's course",
    "long-run trend",
    "recent trend",
    "shift",
    "latest trend",
    "blurred season",
)
BLENDED = len(MEMBERS)
TERMS = BLENDED + len(ADJUSTMENTS)
ANCHOR, UNIT, INDEX = range(3)  # the columns of a step's frame
TRAITS = 38
SMALL = 1e-5  # of an item's mean

ALPHAS = np.array([0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.14, 0.19, 0.25, 0.32, 0.4, 0.5, 0.62, 0.75, 0.88, 1])
LEVELS = candidates(ALPHAS)
TRENDS = candidates(ALPHAS[1::2], (0.03, 0.1, 0.3), phis=(0.85, 0.97))
SEASONALS = candidates((0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95), (0.03,), (0.15, 0.45), (0, 0.97))


@kernel
def _log_ratio(above: float, below: float) -> float:
    return min(max(np.log((above + 1e-9) / (below + 1e-9)), -4.0), 4.0)


@kernel
def _squash(value: float) -> float:
    return value / (1 + abs(value) / 3)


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
def _describe_errors(values: Singles, alpha: float, span: int, traits: Singles) -> tuple[float, float]:
    """Fill 10 `traits` from a smoothed level's errors. Returns their usual size, and a level that ignores outliers."""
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
    traits[0], traits[1], traits[2] = _squash(last / usual), _squash(second / usual), _squash(third / usual)
    traits[3] = _squash(3 * drift / usual)
    traits[4], traits[5] = _log_ratio(recent, variance), _log_ratio(overall, variance)
    traits[6] = 5 * (sizes / max(weight, 1.0) / usual - 0.7)
    traits[7] = _squash(cubes / max(weight, 1.0) / usual**3)
    traits[8], traits[9] = 3 * lagged / (squares + 1e-9), 3 * lagged_twice / (squares + 1e-9)
    return usual, robust


@kernel
def _mean_square_change(values: Singles, lag: int, otherwise: float) -> float:
    total = count = 0.0
    for period in range(lag, len(values)):
        change = values[period] - values[period - lag]
        if not np.isnan(change):
            total, count = total + change * change, count + 1
    return total / count if count > 0 else otherwise


@kernel
def _describe_sales(values: Singles, span: int, traits: Singles) -> None:
    """Fill 5 `traits` on how often the item sells."""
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
    traits[0], traits[1] = 2 - 2 * sales / count, 2 - 2 * recent
    traits[2], traits[3] = np.log(1 + idle / (gap + 1)), _squash(idle / (longest + 1))
    traits[4] = np.log(1 + sales) / 2 - 1.5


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
    tables: tuple[Singles, Singles, Singles],
) -> tuple[Singles, Singles, Singles, Singles]:
    """Terms (item × step × term), frames (item × step × column), traits (item × trait) and naive errors (item).

    A term is a member's distance from the anchor, or an adjustment, in units of the error to be expected.
    """
    count, length = values.shape
    horizon = indices.shape[2] - length - 1  # a step looks at its neighbour
    terms, frames = np.zeros((count, horizon, TERMS), np.float32), np.zeros((count, horizon, 3), np.float32)
    traits, naive_errors = np.zeros((count, TRAITS), np.float32), np.zeros(count, np.float32)
    paths, ones = np.zeros((6, horizon), np.float32), np.ones(length, np.float32)
    levels, trends, seasonals = tables
    for item in range(count):
        if not scales[item] > 0:
            continue
        start, trait = starts[item], traits[item]
        history = values[item, start:]
        full_adjusted = adjust(history, indices[1, item, start:])
        totals, sold = running_totals(full_adjusted, ones), running_totals(history, ones)
        known = len(history)
        skip = max(known - level_window, 0)
        if totals[known, 1] - totals[skip, 1] < 2:
            skip = 0
        while np.isnan(history[skip]):
            skip += 1
        # The floor keeps long runs of zeros from decaying into subnormal numbers, which are slow.
        recent, adjusted = history[skip:] + np.float32(1e-8), full_adjusted[skip:] + np.float32(1e-8)
        shared_adjusted = adjust(recent, indices[0, item, start + skip :])
        place, seen = slots[start + skip :], totals[known, 1] - totals[skip, 1]
        overall = window_mean(totals, skip, known, 0.0)

        # Errors count for less where they are old, and where the level was high.
        weights, fading, worth = np.empty(len(recent), np.float32), 1.0, 0.0
        for period in range(len(recent) - 1, -1, -1):
            around = window_mean(totals, skip + period - span, skip + period + span, overall)
            weights[period] = fading / (around + 0.3 * overall + SMALL)
            worth, fading = worth + fading * (not np.isnan(recent[period])), fading * (1 - 0.15 / span)
        sharpness = 0.35 * worth

        first_season, first_swing = np.ones(season, np.float32), np.zeros(season, np.float32)
        early = window_mean(totals, skip, skip + 2 * season, overall)
        for period in range(min(season, len(recent))):
            first_season[place[period]] = indices[1, item, start + skip + period]
            first_swing[place[period]] = (first_season[place[period]] - 1) * early
        level_fit = forecast_average(adjusted, weights, place, ones[:0], levels, NO_SEASON, sharpness, paths[0, :1])
        trend_fit = forecast_average(adjusted, weights, place, ones[:0], trends, NO_SEASON, sharpness, paths[1])
        plain_fit = forecast_average(recent, weights, place, ones[:0], levels, NO_SEASON, sharpness, paths[2, :1])
        shared_fit = forecast_average(
            shared_adjusted, weights, place, ones[:0], levels, NO_SEASON, sharpness, paths[3, :1]
        )
        ratio_fit = forecast_average(
            recent, weights, place, first_season, seasonals, MULTIPLICATIVE, sharpness, paths[4]
        )
        added_fit = forecast_average(recent, weights, place, first_swing, seasonals, ADDITIVE, sharpness, paths[5])
        level, alpha = float(paths[0, 0]), float(level_fit[ALPHA])
        far_level, far_alpha = _long_range_level(adjusted, weights, totals[skip:], max(span // 2, 2))
        usual, robust = _describe_errors(adjusted, alpha, span, trait)
        _describe_sales(history[skip:], span, trait[10:])
        noise = np.sqrt(usual**2 + (0.5 * overall / seen**1.5) ** 2)  # a few periods understate it

        last = window_mean(totals, known - 1, known, level)
        short_mean = window_mean(totals, known - max(span // 4, 2), known, level)
        recent_mean = window_mean(totals, known - span, known, level)
        long_mean = window_mean(totals, known - 5 * span // 2, known, level)
        slope, recent_slope = fit_line(adjusted)[1], fit_line(adjusted[-3 * span // 2 :])[1]
        slope, recent_slope = slope * seen / (seen + 3), recent_slope * seen / (seen + 3)
        lately = max(min(season // 2, known - season), 1) if season > 7 else season
        now = window_mean(sold, known - lately, known, level)
        then = window_mean(sold, known - season - lately, known - season, now)
        growth = min((now + 0.1 * noise) / (then + 0.1 * noise), 3.0)
        near = max(year // 24, 1)
        year_ago = window_mean(totals, known - year - 2 * near, known - year + 1, np.nan)

        change = _mean_square_change(adjusted, np.int64(1), 0.0)
        naive_errors[item] = np.sqrt(_mean_square_change(history, np.int64(1), 0.0))
        trait[15], trait[16] = np.log(seen) - 3.5, _log_ratio(known, 2.0 * year)
        trait[17] = _log_ratio(noise, 0.3 * level) / 1.5
        trait[18] = _log_ratio(noise**2 * scales[item], level + 0.05 * overall) / 2 if whole[item] else 2.0
        trait[19], trait[20] = 3 * alpha - 1, 3 * far_alpha - 1
        trait[21] = _squash(8 * _log_ratio(trend_fit[ERROR], level_fit[ERROR]))
        trait[22] = _squash(3 * _log_ratio(plain_fit[ERROR], level_fit[ERROR]))
        trait[23] = _squash(3 * _log_ratio(shared_fit[ERROR], level_fit[ERROR]))
        trait[24] = _squash(3 * _log_ratio(ratio_fit[ERROR], level_fit[ERROR]))
        trait[25] = _squash(5 * _log_ratio(added_fit[ERROR], ratio_fit[ERROR]))
        trait[26], trait[27] = 8 * trend_fit[BETA], 5 * ratio_fit[GAMMA]
        trait[28] = _log_ratio(_mean_square_change(adjusted, max(span // 4, 2), change), change)
        trait[29] = _log_ratio(_mean_square_change(adjusted, span, change), change)
        trait[30] = _log_ratio(_mean_square_change(adjusted, 2 * span, change), change)
        trait[31] = _squash(slope * span / noise)
        trait[32] = _squash(recent_slope * span / noise)
        trait[33] = _log_ratio(level + 0.02 * overall, overall)

        latest_slope = fit_line(adjusted[-max(span // 2, 4) :])[1] * seen / (seen + 3)
        peak, peak_period = 0.0, 0
        for period in range(skip, known):
            height = window_mean(totals, period - span // 4, period + 1, 0.0)
            if height > peak:
                peak, peak_period = height, period
        trait[34] = _squash(latest_slope * span / 2 / noise)
        trait[35], trait[36] = _log_ratio(level + 0.02 * peak, peak), np.log(0.2 + (known - peak_period) / span)
        trait[37] = _log_ratio(window_mean(totals, skip, skip + span // 2, overall) + 0.02 * overall, overall)

        ceiling = 0.0
        for value in history:
            ceiling = value if value > ceiling else ceiling
        ceiling *= 3
        reach = recent_reach = latest_reach = 0.0
        for step in range(horizon):
            term = terms[item, step]
            shared, index = indices[0, item, length + step], indices[1, item, length + step]
            anchor = level * index
            past = known - season + step % season
            last_season = window_mean(sold, past, past + 1, anchor)
            term[0], term[1], term[2] = anchor, paths[1, step] * index, paths[2, 0]
            term[3], term[4], term[5] = paths[3, 0] * shared, paths[4, step], paths[5, step]
            term[6], term[7], term[8] = last * index, short_mean * index, recent_mean * index
            term[9], term[10], term[11] = long_mean * index, overall * index, far_level * index
            term[12], term[13] = robust * index, last_season
            term[14] = last_season * growth if past >= 0 else anchor
            for member in range(BLENDED):
                term[member] = min(max(term[member], 0.0), ceiling) - anchor

            term[15], term[16] = level * (shared - 1), level * (index - shared)
            term[17] = level * (indices[2, item, length + step] - index)
            past = known - year + step % year
            course = window_mean(totals, past - near, past + near + 1, np.nan)
            if past >= 0 and not np.isnan(course):
                scaling = index * min((level + noise) / (course + noise), 2.0)
                term[18] = (window_mean(totals, past, past + 1, course) - course) * scaling
                if not np.isnan(year_ago):
                    term[19] = (course - year_ago) * index * min((level + noise) / (year_ago + noise), 2.0)
            reach, recent_reach = reach * (1 - 0.1 / span) + 1, recent_reach * (1 - 1 / span) + 1
            lag = min((1 - alpha) / alpha, span / 2)  # by which a smoothed level trails a trend
            term[20] = max(slope * (reach + lag), -level) * index
            term[21] = max(recent_slope * (recent_reach + lag), -level) * index
            unit = noise * np.sqrt(1 + alpha * alpha * step) * (0.15 + 0.85 * index) ** 0.75
            size = usual / noise * unit
            term[22] = size * anchor / (size + anchor + SMALL)
            latest_reach = latest_reach * (1 - 2 / span) + 1
            term[23] = max(latest_slope * latest_reach, -level) * index
            term[24] = (
                level * (indices[1, item, length + step - 1] + indices[1, item, length + step + 1] - 2 * index) / 3
            )
            for position in range(TERMS):
                term[position] /= unit
            frames[item, step, ANCHOR], frames[item, step, UNIT], frames[item, step, INDEX] = anchor, unit, index
    return terms, frames, traits, naive_errors
