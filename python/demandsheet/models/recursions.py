"""Exponential smoothing with many candidate parameters side by side, one in each vector lane.

Running every candidate costs less than one step of a general optimiser, and their likelihood-weighted average
forecasts better than the best of them. The equations are the error-correction form of Holt-Winters' method.
"""

from collections.abc import Iterable
from itertools import product
from typing import cast

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel

Singles = NDArray[np.float32]

ALPHA, BETA, GAMMA, PHI, PENALTY = range(5)  # the rows of a table of candidates
LEVEL, TREND, SQUARES, SEASONS = range(4)  # the rows of a state; the seasons take one row each from there
# NumPy integers, because numba compiles a function anew for each plain constant that it is called with.
NO_SEASON, ADDITIVE, MULTIPLICATIVE = cast(list[int], list(np.arange(3)))
LIKELIHOOD, ERROR = 4, 5  # a fit's summary: the four parameters, then these
SUMMARY = 6
SMALLEST_DIVISOR = np.float32(0.02)  # of a level or an index, in series scaled to a mean of 1
SMALLEST_SHARE = 1e-3  # of the best candidate's weight; one with less is left out of the average
RUN_IN = 24  # periods smoothed backward to find the starting level


def candidates(
    alphas: Iterable[float],
    betas: Iterable[float] = (0.0,),
    gammas: Iterable[float] = (0.0,),
    phis: Iterable[float] = (0.0,),
    penalty: float = 0.0,
) -> Singles:
    """Every combination, one per column. Beta is a share of alpha, gamma of 1 − alpha; a phi of 0 means no trend."""
    rows = [(a, a * b, (1 - a) * g, phi, penalty) for a, b, g, phi in product(alphas, betas, gammas, phis)]
    return np.ascontiguousarray(np.array(rows, dtype=np.float32).T)


@kernel
def scale_history(history: Floats) -> tuple[Singles, int, float]:
    """The history from its first known period on, over its mean; that period; and the mean (NaN with none known)."""
    first, total, count = len(history), 0.0, 0
    for period in range(len(history) - 1, -1, -1):
        if not np.isnan(history[period]):
            first, total, count = period, total + history[period], count + 1
    mean = total / count if count else np.nan
    scaled = np.empty(len(history) - first, np.float32)
    for period in range(len(scaled)):
        scaled[period] = history[first + period] / (mean if mean > 0 else 1.0)
    return scaled, first, mean


@kernel
def smooth(values: Singles, weights: Singles, slots: Ints, table: Singles, form: int, state: Singles) -> None:
    """Advance `state` over `values`, adding up the weighted squared one-step errors. A NaN is stepped over."""
    lanes = table.shape[1]
    level, trend, squares = state[LEVEL], state[TREND], state[SQUARES]
    alpha, beta, gamma, phi = table[ALPHA], table[BETA], table[GAMMA], table[PHI]
    for period in range(len(values)):
        value, weight = values[period], weights[period]
        if np.isnan(value):
            for lane in range(lanes):
                trend[lane] *= phi[lane]
                level[lane] += trend[lane]
        elif form == NO_SEASON:
            for lane in range(lanes):
                slope = phi[lane] * trend[lane]
                base = level[lane] + slope
                error = value - base
                level[lane] = base + alpha[lane] * error
                trend[lane] = slope + beta[lane] * error
                squares[lane] += weight * error * error
        else:
            season = SEASONS + slots[period]
            for lane in range(lanes):
                slope = phi[lane] * trend[lane]
                base, index = level[lane] + slope, state[season, lane]
                if form == ADDITIVE:
                    error = level_error = season_error = value - base - index
                else:
                    error = value - base * index
                    level_error = error / max(index, SMALLEST_DIVISOR)
                    season_error = error / max(base, SMALLEST_DIVISOR)
                level[lane] = base + alpha[lane] * level_error
                trend[lane] = slope + beta[lane] * level_error
                state[season, lane] = index + gamma[lane] * season_error
                squares[lane] += weight * error * error


@kernel
def fit_line(values: Singles) -> tuple[float, float]:
    """The least-squares line through the known values: its height at the last period, and its slope."""
    count = time = total = time_squared = cross = 0.0
    for period in range(len(values)):
        if not np.isnan(values[period]):
            age = period + 1.0 - len(values)
            count += 1
            time += age
            total += values[period]
            time_squared += age * age
            cross += age * values[period]
    slope = (count * cross - time * total) / (count * time_squared - time * time) if count > 1 else 0.0
    return (total - slope * time) / max(count, 1.0), slope


@kernel
def start_state(values: Singles, slots: Ints, indices: Singles, table: Singles, form: int) -> Singles:
    """The state at the first period, found by smoothing the early, seasonally adjusted values backward."""
    lanes, length = table.shape[1], min(len(values), RUN_IN)
    backward = np.empty(length, np.float32)
    total = count = 0.0
    for position in range(length):
        period = length - 1 - position
        value = values[period]
        if form == ADDITIVE:
            value -= indices[slots[period]]
        elif form == MULTIPLICATIVE:
            index = indices[slots[period]]
            value = value / index if index > SMALLEST_DIVISOR else np.float32(np.nan)
        backward[position] = value
        if not np.isnan(value):
            total += value
            count += 1
    slope = fit_line(backward)[1] * count / (count + 4)  # a few periods show no trend
    state = np.empty((SEASONS + len(indices), lanes), np.float32)
    for lane in range(lanes):
        state[TREND, lane] = slope if table[PHI, lane] > 0 else 0.0
        state[LEVEL, lane] = total / max(count, 1.0) - state[TREND, lane] * (length + 1) / 2
    smooth(backward, backward, slots, table, NO_SEASON, state)
    for lane in range(lanes):
        state[TREND, lane] = -slope
        state[SQUARES, lane] = 0.0
    for slot in range(len(indices)):
        for lane in range(lanes):
            state[SEASONS + slot, lane] = indices[slot]
    return state


@kernel
def forecast_average(
    values: Singles,
    weights: Singles,
    slots: Ints,
    indices: Singles,
    table: Singles,
    form: int,
    sharpness: float,
    forecast: Singles,
) -> Singles:
    """Fill `forecast` with the candidates' average, each weighted by error ** −`sharpness`; return a summary.

    `slots` gives the place in the season of every period, past and future. With a sharpness of half the number of
    observations, the weights are the Gaussian likelihoods.
    """
    lanes, length = table.shape[1], len(values)
    state = start_state(values, slots, indices, table, form)
    smooth(values[1:], weights[1:], slots[1:], table, form, state)
    shares = np.empty(lanes, np.float32)
    best, total = -np.inf, 0.0
    for lane in range(lanes):
        squares = state[SQUARES, lane] if state[SQUARES, lane] < 1e30 else np.float32(1e30)
        shares[lane] = -sharpness * np.log(squares + np.float32(1e-10)) - table[PENALTY, lane]
        best = max(best, shares[lane])
    for lane in range(lanes):
        shares[lane] = np.exp(np.float32(shares[lane] - best))
        total += shares[lane]
    summary = np.zeros(SUMMARY, np.float32)
    summary[LIKELIHOOD] = best
    for step in range(len(forecast)):
        forecast[step] = 0.0
    for lane in range(lanes):
        if shares[lane] < SMALLEST_SHARE:
            total -= shares[lane]
            shares[lane] = 0.0
    for lane in range(lanes):
        if shares[lane] == 0:
            continue
        share, level, trend = np.float32(shares[lane] / total), state[LEVEL, lane], state[TREND, lane]
        for parameter in range(PENALTY):
            summary[parameter] += share * table[parameter, lane]
        summary[ERROR] += share * state[SQUARES, lane]
        for step in range(len(forecast)):
            trend *= table[PHI, lane]
            level += trend
            if form == NO_SEASON:
                forecast[step] += share * level
            else:
                index = state[SEASONS + slots[length + step], lane]
                forecast[step] += share * (level + index if form == ADDITIVE else level * index)
    return summary
