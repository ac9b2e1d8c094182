"""ARMA, Holt-Winters and decomposition, combined by a partial least squares regression on their past forecasts."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.arima.model import forecast_arima, has_season
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.decomposition import Decomposition
from demandsheet.models.runaway import runs_away
from demandsheet.models.seasonality.classical import FORM_CODES, measure_seasons
from demandsheet.models.smoothing import HoltWinters

STEPS = 3  # forecast from each origin of the track record
FEWEST_ORIGINS = 8
FOLDS = 4
CLEAR_GAIN = 0.5  # the share of the cross-validated squared error that a further component must get below


class Arma(Model):
    """ARMA on the history, seasonally adjusted and differenced where the tests call for it."""

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        means, season = [], histories.calendar.season
        for window, _, part in schedule.by_fit():
            seasonal = np.array([has_season(history[:window], season) for history in histories.values], dtype=bool)
            seasons = measure_seasons(histories.values, window, season, seasonal)
            adjusted = forecast_arima(seasons.removed(histories.values), 1, part, tested=False)
            means.append(seasons.restored(adjusted.mean, part.origins))
        return Prediction(np.concatenate(means, axis=1))


MEMBERS = {"arma": Arma(), "holt_winters": HoltWinters(), "decomposition": Decomposition()}


@dataclass(frozen=True)
class Moments:
    """Per item, of the members' forecasts and then the actuals, over the rows used."""

    count: Ints
    means: Floats
    products: Floats  # sums of products about the means

    @classmethod
    def of(cls, rows: Floats, used: Mask) -> "Moments":
        """`rows` is item × row × column."""
        count = used.sum(axis=1)
        means = np.where(used[..., None], rows, 0).sum(axis=1) / np.maximum(count, 1)[:, None]
        centred = np.where(used[..., None], rows - means[:, None], 0)
        return cls(count, means, np.einsum("irj,irk->ijk", centred, centred))

    @property
    def lengths(self) -> Floats:
        """Each column's root sum of squares; infinite where it does not vary, so that it scales to nothing."""
        lengths = np.sqrt(np.diagonal(self.products, axis1=1, axis2=2))
        return np.where(lengths > 1e-6 * np.abs(self.means), lengths, np.inf)

    @property
    def correlations(self) -> Floats:
        return self.products / (self.lengths[:, :, None] * self.lengths[:, None, :])


def regress(moments: Moments) -> Floats:
    """item × number of components × (a coefficient per member, then the intercept): PLS on standardised members."""
    lengths = moments.lengths[:, :-1]
    between, remaining = moments.correlations[:, :-1, :-1], moments.products[:, :-1, -1] / lengths
    standard, direction, solutions = np.zeros_like(remaining), remaining, []
    negligible = 1e-12 * (remaining**2).sum(axis=1, keepdims=True)
    # With one response, each further component is one step of conjugate gradients on the normal equations.
    for _ in range(lengths.shape[1]):
        left, turned = (remaining**2).sum(axis=1, keepdims=True), np.einsum("ijk,ik->ij", between, direction)
        curvature = (direction * turned).sum(axis=1, keepdims=True)
        step = np.divide(left, curvature, out=np.zeros_like(left), where=curvature > negligible)
        standard, remaining = standard + step * direction, remaining - step * turned
        direction = remaining + direction * (remaining**2).sum(axis=1, keepdims=True) / np.where(left > 0, left, 1)
        coefficients = standard / lengths
        intercept = moments.means[:, -1] - (coefficients * moments.means[:, :-1]).sum(axis=1)
        solutions.append(np.column_stack([coefficients, intercept]))
    return np.stack(solutions, axis=1)


def _combined(members: Floats, regression: Floats) -> Floats:
    """… × row × member forecasts, by one regression for each set of rows."""
    return np.einsum("...rj,...j->...r", np.nan_to_num(members), regression[..., :-1]) + regression[..., -1:]


def choose_components(rows: Floats, used: Mask) -> Ints:
    """One, and more only where they clearly do better on runs of rows that were held out in turn."""
    fold = (used.cumsum(axis=1) - 1) * FOLDS // np.maximum(used.sum(axis=1, keepdims=True), 1)
    errors = np.zeros((len(rows), rows.shape[2] - 1))
    for held in range(FOLDS):
        solutions = regress(Moments.of(rows, used & (fold != held)))
        for extra in range(errors.shape[1]):
            misses = _combined(rows[..., :-1], solutions[:, extra]) - rows[..., -1]
            errors[:, extra] += np.where(used & (fold == held), misses**2, 0).sum(axis=1)
    return 1 + (errors / CLEAR_GAIN ** np.arange(errors.shape[1])).argmin(axis=1)


def _member_forecasts(histories: Histories, schedule: Schedule) -> Floats:
    """item × origin × step × member. NaN from an origin where the member cannot forecast, or runs away."""
    forecasts = [np.maximum(member.predict(histories, schedule).mean, 0) for member in MEMBERS.values()]
    for forecast in forecasts:
        forecast[runs_away(forecast, histories.values, schedule.origins)] = np.nan
    return np.stack(forecasts, axis=-1)


def _equal_weights(available: Mask) -> Floats:
    """A regression that averages the `available` members, along the last axis; NaN where there are none."""
    count = available.sum(axis=-1, keepdims=True)
    return np.concatenate([available, np.zeros_like(count)], axis=-1) / np.where(count > 0, count, np.nan)


def _track_record(histories: Histories, window: int) -> Floats:
    """item × row × (the members' forecasts from origins inside `window`, then the actual)."""
    first = max(window - histories.calendar.scale.track_record, (window + 1) // 2)
    origins = np.arange(min(first, max(window - 1, 1)), max(window, 2))
    members = _member_forecasts(histories, Schedule(origins, np.full(len(origins), origins[0]), STEPS))
    known = np.pad(histories.values[:, :window], ((0, 0), (0, STEPS)), constant_values=np.nan)
    actuals = known[:, origins[:, None] + np.arange(STEPS), None]
    return np.concatenate([members, actuals], axis=-1).reshape(len(histories), -1, len(MEMBERS) + 1)


class Pls(Model):
    """The combination of Luo, Wan, Yan and Yu (2012), learned from forecasts out of sample.

    >>> Pls().forecast([10, 20, 30, 20] * 4, 4, "quarter").round()
    array([10., 20., 30., 20.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        members = _member_forecasts(histories, schedule)
        mean = np.empty(members.shape[:-1])
        for window, own, part in schedule.by_fit():
            rows = _track_record(histories, window)
            used = np.isfinite(rows.sum(axis=2))
            moments, components = Moments.of(rows, used), choose_components(rows, used)
            learned = regress(moments)[np.arange(len(rows)), components - 1, None]

            # Members that hardly varied in the record get vast coefficients, which run away once the members move.
            wild = runs_away(_combined(members[:, own], learned), histories.values, part.origins)
            available = np.isfinite(members[:, own].sum(axis=2))  # item × origin × member
            regressed = available.all(axis=2) & (moments.count >= FEWEST_ORIGINS * STEPS)[:, None] & ~wild
            regressions = np.where(regressed[..., None], learned, _equal_weights(available))
            mean[:, own] = _combined(members[:, own], regressions)

        forms = measure_seasons(histories.values, schedule.origins[-1], histories.calendar.season).forms
        details: dict[str, NDArray[Any]] = {
            "season_form": FORM_CODES[forms],
            "pls_components": np.where(regressed[:, -1], components, 0),
            **{f"{name}_coefficient": regressions[:, -1, column] for column, name in enumerate(MEMBERS)},
            "pls_intercept": regressions[:, -1, -1],
            **_member_details(rows, used, moments),
        }
        return Prediction(mean, details)


def _member_details(rows: Floats, used: Mask, moments: Moments) -> dict[str, Floats]:
    squares = np.where(used[..., None], (rows[..., :-1] - rows[..., -1:]) ** 2, 0).sum(axis=1)
    errors = np.sqrt(squares / np.where(moments.count > 0, moments.count, np.nan)[:, None])
    details = {f"{name}_rmse": errors[:, column] for column, name in enumerate(MEMBERS)}
    varies, correlations = np.isfinite(moments.lengths), moments.correlations
    for (one, name), (other, partner) in combinations(enumerate([*MEMBERS, "actual"]), 2):
        defined = varies[:, one] & varies[:, other]
        details[f"correlation_{name}_{partner}"] = np.where(defined, correlations[:, one, other], np.nan)
    return details
