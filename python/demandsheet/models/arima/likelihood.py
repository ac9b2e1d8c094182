"""The exact Gaussian likelihood of a seasonal ARIMA, its maximum, and its forecasts.

A model is given as `sizes` (p, q, P, Q, season, 1 with a constant) and `parameters`: the partial autocorrelations of
the four polynomials in that order, then the constant. Any values inside (−1, 1) are stationary and invertible, and
a model of the next higher order starts from this one's by adding a 0.

The kernels use plain loops throughout, which compile in a fraction of the time of array expressions.
"""

import math

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.compiling import kernel

BOUND = 0.9995  # on a partial autocorrelation
SETTLED = 1e-9  # the filter's gains stop changing once the error variance is this close to its limit
NUDGE = 1e-6  # for derivatives
MAX_ITERATIONS = 60


@kernel
def _step_up(parameters: Floats, first: int, count: int, coefficients: Floats) -> None:
    """Levinson's recursion: partial autocorrelations to the c of 1 − c₁B − c₂B² − …, at the same positions."""
    for order in range(count):
        partial = parameters[first + order]
        for low in range((order + 1) // 2):
            near, far = coefficients[first + low], coefficients[first + order - 1 - low]
            coefficients[first + low] = near - partial * far
            coefficients[first + order - 1 - low] = far - partial * near
        coefficients[first + order] = partial


@kernel
def polynomials(parameters: Floats, sizes: Ints) -> Floats:
    """The AR and the MA polynomial in two rows, seasonal factors multiplied in: 1, then each lag's coefficient."""
    season = sizes[4]
    coefficients = np.zeros(len(parameters))
    product = np.zeros((2, max(sizes[0] + season * sizes[2], sizes[1] + season * sizes[3]) + 2))
    for side in range(2):
        first, first_seasonal = side * sizes[0], sizes[0] + sizes[1] + side * sizes[2]
        _step_up(parameters, first, sizes[side], coefficients)
        _step_up(parameters, first_seasonal, sizes[2 + side], coefficients)
        for cycle in range(sizes[2 + side] + 1):
            seasonal = -coefficients[first_seasonal + cycle - 1] if cycle else 1.0
            for lag in range(sizes[side] + 1):
                product[side, cycle * season + lag] += seasonal * (-coefficients[first + lag - 1] if lag else 1.0)
    return product


@kernel
def _autocovariances(both: Floats, ar_order: int, ma_order: int) -> Floats:
    """Of the ARMA process with unit noise, at as many lags as `both` has columns."""
    width = both.shape[1]
    # Levinson's recursion, run backwards, gives every shorter predictor of the AR part, and they its autocovariances.
    predictors = np.empty((ar_order + 1, ar_order + 1))
    pure = np.zeros(width + ma_order)
    pure[0] = 1.0
    for lag in range(ar_order + 1):
        predictors[ar_order, lag] = -both[0, lag]
    for order in range(ar_order, 0, -1):
        partial = predictors[order, order]
        growth = 1.0 / (1.0 - partial * partial)
        pure[0] *= growth
        for lag in range(1, order):
            predictors[order - 1, lag] = (predictors[order, lag] + partial * predictors[order, order - lag]) * growth
    for lag in range(1, len(pure)):
        order, total = min(lag, ar_order), 0.0
        for back in range(1, order + 1):
            total += predictors[order, back] * pure[lag - back]
        pure[lag] = total
    covariances = np.zeros(width)
    for shift in range(ma_order + 1):
        overlap = 0.0
        for lag in range(ma_order + 1 - shift):
            overlap += both[1, lag] * both[1, lag + shift]
        if overlap != 0.0:
            for lag in range(width):
                covariances[lag] += overlap * (pure[lag + shift] + (pure[abs(lag - shift)] if shift else 0.0))
    return covariances


@kernel
def run_filter(
    values: Floats, differencing: Floats, parameters: Floats, sizes: Ints, errors: Floats, path: Floats
) -> float:
    """Fill `errors` with the standardised one-step errors, and return the mean log of their variances.

    `differencing` is the differencing polynomial; the values that it uses up must be known. `path` becomes `values`
    with each NaN replaced by its forecast, so NaN at the end asks for forecasts. A NaN has an error of 0.

    This is the Kalman filter in Chandrasekhar's form, whose step costs the state's length rather than its square.
    """
    both = polynomials(parameters, sizes)
    length = both.shape[1] - 1
    covariances = _autocovariances(both, sizes[0] + sizes[4] * sizes[2], sizes[1] + sizes[4] * sizes[3])
    constant = parameters[len(parameters) - 1] if sizes[5] else 0.0
    work = np.zeros((4, length + 1))
    state, gain, change, ar = work[0], work[1], work[2], work[3]
    for lag in range(length):
        ar[lag] = -both[0, lag + 1]
    for back in range(length):
        if both[0, back] != 0.0:
            for lag in range(back, length):
                gain[lag] += both[0, back] * covariances[lag + 1 - back]
    for lag in range(length):
        change[lag] = gain[lag]
    lags = np.empty(len(differencing), np.int64)
    used = 0
    for lag in range(1, len(differencing)):
        if differencing[lag] != 0.0:
            lags[used] = lag
            used += 1

    variance, product, log_total, count = covariances[0], 1.0, 0.0, 0
    for period in range(len(values)):
        errors[period] = 0.0
        path[period] = values[period]
        if period < len(differencing) - 1:
            continue
        head, precision, surprise = state[0], 1.0 / variance, 0.0
        expected = constant + head
        for each in range(used):
            expected -= differencing[lags[each]] * path[period - lags[each]]
        if math.isnan(values[period]):
            path[period] = expected
        else:
            surprise = (values[period] - expected) * precision
            errors[period] = surprise * math.sqrt(variance)
            product *= variance
            count += 1
            if product > 1e100:
                log_total, product = log_total + math.log(product), 1.0
        for lag in range(length):
            state[lag] = state[lag + 1] + ar[lag] * head + gain[lag] * surprise
        if variance > 1.0 + SETTLED:
            leading = change[0]
            reflection = leading * precision
            for lag in range(length):
                moved = change[lag + 1] + ar[lag] * leading
                change[lag] = moved - gain[lag] * reflection
                gain[lag] -= moved * reflection
            variance = max(variance - leading * reflection, 1.0)
    return (log_total + math.log(product)) / max(count, 1)


@kernel
def _misfit(
    values: Floats, differencing: Floats, parameters: Floats, sizes: Ints, errors: Floats, path: Floats
) -> float:
    """Fill `errors` with terms whose sum of squares, which is returned, is least where the likelihood is highest."""
    weight = math.exp(0.5 * run_filter(values, differencing, parameters, sizes, errors, path))
    total = 0.0
    for period in range(len(errors)):
        errors[period] *= weight
        total += errors[period] * errors[period]
    return total


@kernel
def _solve_damped(normal: Floats, damping: float, step: Floats) -> None:
    """Solve the normal equations, whose last column is the right side, with their diagonal raised by `damping`."""
    count = len(step)
    system = np.empty((count, count + 1))
    for row in range(count):
        for column in range(count + 1):
            system[row, column] = normal[row, column]
        system[row, row] += damping * normal[row, row] + 1e-12
    for pivot in range(count):
        for row in range(count):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, count + 1):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(count):
        step[row] = system[row, count] / system[row, row]


@kernel
def maximise(values: Floats, differencing: Floats, parameters: Floats, sizes: Ints, tolerance: float) -> float:
    """Move `parameters` to the likelihood's maximum by Levenberg-Marquardt steps, and return the misfit there.

    It stops when a step lowers the misfit by less than the share `tolerance`.
    """
    count, bounded = len(parameters), len(parameters) - sizes[5]
    path, errors, tried_errors = np.empty(len(values)), np.empty(len(values)), np.empty(len(values))
    slopes, normal = np.empty((count, len(values))), np.empty((count, count + 1))
    tried, step = np.empty(count), np.empty(count)
    misfit = _misfit(values, differencing, parameters, sizes, errors, path)
    damping = 1e-2
    for _ in range(MAX_ITERATIONS if count else 0):
        for row in range(count):
            kept = parameters[row]
            parameters[row] += NUDGE
            _misfit(values, differencing, parameters, sizes, tried_errors, path)
            parameters[row] = kept
            descent = 0.0
            for period in range(len(values)):
                slopes[row, period] = (tried_errors[period] - errors[period]) / NUDGE
                descent -= slopes[row, period] * errors[period]
            normal[row, count] = descent
            for column in range(row + 1):
                total = 0.0
                for period in range(len(values)):
                    total += slopes[row, period] * slopes[column, period]
                normal[row, column] = normal[column, row] = total
            if row < bounded and abs(kept) >= BOUND and kept * descent > 0:
                normal[row, row] = 1e30  # held at its bound, so that the others move as if it were fixed
        lower = misfit
        while damping < 1e5:
            _solve_damped(normal, damping, step)
            for row in range(count):
                tried[row] = parameters[row] + step[row]
                if row < bounded:
                    # The likelihood is flat at an MA bound, so a step that leapt onto it could never leave.
                    reach = min(BOUND, 0.7 + 0.3 * abs(parameters[row]))
                    tried[row] = min(max(tried[row], -reach), reach)
            lower = _misfit(values, differencing, tried, sizes, tried_errors, path)
            if lower < misfit:
                break
            damping *= 8.0
        if not lower < misfit:
            break
        for row in range(count):
            parameters[row] = tried[row]
        errors, tried_errors = tried_errors, errors
        gained, misfit, damping = 1.0 - lower / misfit, lower, max(damping / 4.0, 1e-4)
        if gained < tolerance:
            break
    return misfit
