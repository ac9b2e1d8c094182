"""Choosing an ARIMA's orders: the differences by tests, the rest by a stepwise search for the lowest AICc."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from demandsheet.core.arrays import Floats, Mask
from demandsheet.models.arima.fit import Differences, Fit, Series, Terms
from demandsheet.models.arima.statistics import KPSS_P_VALUES, adf, kpss
from demandsheet.models.seasonality.significance import f_test

SIGNIFICANCE = 0.05
STRONG_SEASON = 0.64  # the strength from which a season is differenced away
FEWEST_FOR_TWO = 20  # values, for a second difference
HIGHEST_ORDER = 3
NEAR_UNIT_ROOT = 0.99
ROUGH = 1e-3  # the tolerance of the fits that only rank candidates
MOVES = sorted(product((-1, 0, 1), repeat=2), key=lambda move: abs(move[0]) + abs(move[1]))[1:]  # one order first


def choose_differences(values: Floats, observed: Mask, season: int) -> Differences:
    """`values` has its gaps bridged."""
    differences = Differences()
    if (found := f_test(values, observed, season)).p_value < SIGNIFICANCE:
        differences = Differences(0, int(found.strength > STRONG_SEASON), season)
    series = differences.seasonally(values, observed)
    # ADF has little power on short histories, so it decides only where KPSS is in doubt.
    level = kpss(series)
    if not (level < SIGNIFICANCE or (level < KPSS_P_VALUES[0] and adf(series) > SIGNIFICANCE)):
        return differences
    # A second difference extends the latest slope without end, so it takes both tests.
    changes = np.diff(series)
    twice = not differences.seasonal and len(changes) >= FEWEST_FOR_TWO and kpss(changes) < SIGNIFICANCE < adf(changes)
    return differences._replace(plain=1 + int(twice))


def _neighbours(terms: Terms) -> Iterator[Terms]:
    ar, ma, seasonal_ar, seasonal_ma, constant = terms
    yield from (Terms(ar, ma, seasonal_ar + more_ar, seasonal_ma + more_ma, constant) for more_ar, more_ma in MOVES)
    yield from (Terms(ar + more_ar, ma + more_ma, seasonal_ar, seasonal_ma, constant) for more_ar, more_ma in MOVES)
    yield Terms(ar, ma, seasonal_ar, seasonal_ma, 1 - constant)


def _near_unit_root(fit: Fit) -> bool:
    """Such a fit undoes a difference or adds one, against the tests. A seasonal one merely means a fixed pattern."""
    return any(abs(partial) > NEAR_UNIT_ROOT for partial in fit.parameters[: fit.terms.ar + fit.terms.ma].tolist())


def search(values: Floats, differences: Differences) -> Fit:
    """Start from a few plain models, and move to a neighbouring one for as long as that lowers the AICc."""
    series, seasonal = Series(values, differences), int(differences.season > 1)
    constant = int(differences.plain + differences.seasonal < 2)
    fewest = Terms(constant=int(not differences.used_up))
    most = Terms(HIGHEST_ORDER, HIGHEST_ORDER, seasonal, seasonal, constant)
    room = min(series.count // 3, series.count - 3)  # for parameters
    best, tried = series.fit(fewest), {fewest}

    def improves(terms: Terms, near: Fit | None) -> bool:
        nonlocal best
        allowed = all(low <= count <= high for low, count, high in zip(fewest, terms, most, strict=True))
        if not allowed or terms in tried or sum(terms) > room:
            return False
        tried.add(terms)
        fit = series.fit(terms, near, ROUGH)
        if fit.aicc < best.aicc and not _near_unit_root(fit):
            best = fit
        return best is fit

    for start in ((0, 0, 0, 0, constant), (1, 0, seasonal, 0, constant), (0, 1, 0, seasonal, constant)):
        improves(Terms(*start), None)
    improves(Terms(0, 1, 0, seasonal), None)
    while any(improves(terms, best) for terms in _neighbours(best.terms)):
        pass
    return series.fit(best.terms, best)
