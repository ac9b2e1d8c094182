"""Tests of a series for stationarity, and of a fit's residuals. Each gives a p-value, NaN where it is undefined."""

import math

import numpy as np

from demandsheet.core.arrays import Floats

FEWEST = 8  # values that a test needs

# MacKinnon's (1994) approximation for one series with a constant: polynomials in the statistic, lowest power first.
ADF_TAIL = (2.1659, 1.4412, 0.038269)
ADF_BODY = (1.7339, 0.93202, -0.12745, -0.010368)
ADF_LOWEST, ADF_TAIL_END, ADF_HIGHEST = -18.83, -1.61, 2.74

# Kwiatkowski, Phillips, Schmidt and Shin's (1992) critical values for stationarity about a level.
KPSS_STATISTICS = (0.347, 0.463, 0.574, 0.739)
KPSS_P_VALUES = (0.10, 0.05, 0.025, 0.01)


def _testable(values: Floats) -> bool:
    return len(values) >= FEWEST and float(np.ptp(values)) > 1e-9


def _autocovariances(values: Floats, lags: int) -> Floats:
    """Sums of products about the mean, at lags 0 to `lags`."""
    centred = values - values.mean()
    return np.correlate(np.concatenate([centred, np.zeros(lags)]), centred)


def adf_lags(length: int) -> int:
    return min(int((length - 1) ** (1 / 3)), length // 2 - 3)


def kpss_lags(length: int) -> int:
    return int(3 * math.sqrt(length) / 13)


def adf(values: Floats) -> float:
    """The augmented Dickey-Fuller test, with a constant. A low p-value speaks against a unit root."""
    if not _testable(values):
        return math.nan
    changes, lags = np.diff(values), adf_lags(len(values))
    rows = len(changes) - lags
    columns = np.array([values[lags:-1], *(changes[start : start + rows] for start in range(lags + 1))])
    columns -= columns.mean(axis=1, keepdims=True)
    moments = columns @ columns.T
    inverse = np.linalg.inv(moments[:-1, :-1] + 1e-12 * np.trace(moments) * np.eye(lags + 1) + 1e-30)
    slopes = inverse @ moments[:-1, -1]
    variance = (moments[-1, -1] - slopes @ moments[:-1, -1]) / (rows - lags - 2) * inverse[0, 0]
    if not variance > 0:
        return math.nan
    statistic = min(max(slopes[0] / math.sqrt(variance), ADF_LOWEST), ADF_HIGHEST)
    polynomial = ADF_TAIL if statistic <= ADF_TAIL_END else ADF_BODY
    return 0.5 * math.erfc(-sum(term * statistic**power for power, term in enumerate(polynomial)) / math.sqrt(2))


def kpss(values: Floats) -> float:
    """The KPSS test. A low p-value speaks against stationarity. Its table runs only from 0.01 to 0.10."""
    if not _testable(values):
        return math.nan
    lags = kpss_lags(len(values))
    covariances = _autocovariances(values, lags)
    long_run = 2 * covariances @ (1 - np.arange(lags + 1) / (lags + 1)) - covariances[0]
    drift = np.cumsum(values - values.mean())
    return float(np.interp(drift @ drift / (len(values) * long_run), KPSS_STATISTICS, KPSS_P_VALUES))


def ljung_box(residuals: Floats, lags: int, fitted: int) -> float:
    """A low p-value says that a model with `fitted` ARMA coefficients left autocorrelation in its residuals."""
    from scipy.special import chdtrc

    length = len(residuals)
    if not _testable(residuals) or not fitted < lags < length:
        return math.nan
    covariances = _autocovariances(residuals, lags)
    terms = (covariances[1:] / covariances[0]) ** 2 / (length - np.arange(1, lags + 1))
    return float(chdtrc(lags - fitted, length * (length + 2) * terms.sum()))


def jarque_bera(residuals: Floats) -> float:
    """A low p-value says that the residuals are not normal."""
    if not _testable(residuals):
        return math.nan
    standard = (residuals - residuals.mean()) / residuals.std()
    squares = standard * standard
    skewness, excess = squares @ standard / len(standard), squares @ squares / len(standard) - 3
    return math.exp(-len(standard) / 12 * (skewness**2 + excess**2 / 4))
