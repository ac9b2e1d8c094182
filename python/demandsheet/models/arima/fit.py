"""One ARIMA of given orders, fitted to one series."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.arima.likelihood import maximise, polynomials, run_filter

PRECISE = 1e-7  # the share by which the misfit still falls when a final fit stops


class Terms(NamedTuple):
    """How many parameters of each kind a model has, in the order in which they are stored."""

    ar: int = 0
    ma: int = 0
    seasonal_ar: int = 0
    seasonal_ma: int = 0
    constant: int = 0  # the mean of the differenced series


class Differences(NamedTuple):
    plain: int = 0
    seasonal: int = 0
    season: int = 1  # 1 for a model without seasonal terms

    @property
    def used_up(self) -> int:
        return self.plain + self.seasonal * self.season

    def seasonally(self, values: Floats, observed: Mask) -> Floats:
        """The `observed` ones of `values`, after the seasonal difference if there is one."""
        if not self.seasonal:
            return values[observed]
        return (values[self.season :] - values[: -self.season])[observed[self.season :]]


@cache
def differencing_polynomial(differences: Differences) -> Floats:
    polynomial = np.ones(1)
    for lag in [1] * differences.plain + [differences.season] * differences.seasonal:
        polynomial = np.convolve(polynomial, [1.0, *[0.0] * (lag - 1), -1.0])
    return polynomial


@cache
def _sizes(terms: Terms, season: int) -> Ints:
    return np.array([*terms[:4], season, terms.constant], dtype=np.int64)


@dataclass(frozen=True)
class Fit:
    terms: Terms
    differences: Differences
    parameters: Floats  # see `likelihood`
    log_likelihood: float
    count: int  # of the values in the likelihood

    @property
    def aicc(self) -> float:
        estimated = len(self.parameters) + 1
        return -2 * self.log_likelihood + 2 * estimated * self.count / (self.count - estimated - 1)

    @property
    def order(self) -> str:
        """As (1,1,0)(0,1,1)[12]."""
        terms, differences = self.terms, self.differences
        order = f"({terms.ar},{differences.plain},{terms.ma})"
        if terms.seasonal_ar or differences.seasonal or terms.seasonal_ma:
            order += f"({terms.seasonal_ar},{differences.seasonal},{terms.seasonal_ma})[{differences.season}]"
        return order

    @property
    def constant(self) -> str:
        """The code of what the constant stands for; empty without one."""
        return ("drift" if self.differences.used_up else "mean") if self.terms.constant else ""

    @property
    def polynomials(self) -> Floats:
        """The AR and the MA polynomial, in two rows."""
        return polynomials(self.parameters, _sizes(self.terms, self.differences.season))

    def forecast(self, values: Floats, horizon: int) -> Floats:
        """The periods after `values`, which may run on past those fitted."""
        return self._filter(np.concatenate([values, np.full(horizon, np.nan)]))[1, len(values) :]

    def residuals(self, values: Floats) -> Floats:
        start = self.differences.used_up
        return self._filter(values)[0, start:][np.isfinite(values[start:])]

    def _filter(self, values: Floats) -> Floats:
        errors_and_path = np.empty((2, len(values)))
        differencing, sizes = differencing_polynomial(self.differences), _sizes(self.terms, self.differences.season)
        run_filter(values, differencing, self.parameters, sizes, errors_and_path[0], errors_and_path[1])
        return errors_and_path


class Series:
    """A history of about unit size, ready to be fitted. The values that differencing uses up must be known."""

    def __init__(self, values: Floats, differences: Differences) -> None:
        self.values = values
        self.differences = differences
        self.differencing = differencing_polynomial(differences)
        self.count = int(np.isfinite(values[differences.used_up :]).sum())
        changes = np.convolve(values, self.differencing, "valid")
        known = changes[np.isfinite(changes)]
        self.mean_change = float(known.mean()) if len(known) else 0.0

    def fit(self, terms: Terms, near: Fit | None = None, tolerance: float = PRECISE) -> Fit:
        """Maximum likelihood, starting from the parameters that `near` shares with `terms`."""
        parameters = np.array(self._start(terms, near), dtype=np.float64)
        misfit = maximise(self.values, self.differencing, parameters, _sizes(terms, self.differences.season), tolerance)
        variance = max(misfit / self.count, 1e-14)  # a perfect fit is then told from another by its size alone
        log_likelihood = -0.5 * self.count * (math.log(2 * math.pi * variance) + 1)
        return Fit(terms, self.differences, parameters, log_likelihood, self.count)

    def _start(self, terms: Terms, near: Fit | None) -> list[float]:
        known = near.parameters.tolist() if near else []
        start: list[float] = []
        for had, wanted, default in zip(
            near.terms if near else Terms(), terms, (0, 0, 0, 0, self.mean_change), strict=True
        ):
            start += (known[:had] + [default] * wanted)[:wanted]
            del known[:had]
        return start
