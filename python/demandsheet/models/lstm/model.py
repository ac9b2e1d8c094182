"""Histories as the LSTM's windows, and its outputs as forecasts.

A network reads a window and forecasts all steps at once, as a departure from the window's level. Feeding one-step
forecasts back in, the usual way, compounds the bias that a network learns from so few examples.
"""

from dataclasses import dataclass

import numpy as np

from demandsheet.core.arrays import Floats, Ints, Mask
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.lstm import network
from demandsheet.models.lstm.network import LAGS

MOST_WINDOWS = 160  # the latest
FEWEST_KNOWN = 7
TRAINED_STEPS = 8
HELD_OUT = 0.25  # the share of an item's periods, the latest, that decides when to stop
RECENCIES = (0.1, 0.4, 0.65, 0.85, 1.0)  # the weight of a value in a level, over that of the value after it
FADING = 0.6


def _trails(values: Floats, ends: Ints, season: int) -> Floats:
    """item × end × period: a window and a season before each of `ends`. A gap takes the value before it."""
    latest = np.maximum.accumulate(np.where(np.isfinite(values), np.arange(values.shape[1]), 0), axis=1)
    reach = LAGS + season
    padded = np.pad(np.take_along_axis(values, latest, axis=1), ((0, 0), (reach, 0)), constant_values=np.nan)
    return np.ascontiguousarray(padded[:, ends[:, None] + np.arange(reach)])


def _level(window: Floats, recency: Floats) -> Floats:
    """A recency-weighted mean of the known values, along a last axis that is kept."""
    weights = np.isfinite(window) * recency[:, None, None] ** np.arange(LAGS)[::-1]
    total = weights.sum(axis=-1, keepdims=True)
    return np.nansum(window * weights, axis=-1, keepdims=True) / np.where(total > 0, total, np.nan)


@dataclass(frozen=True)
class Scale:
    """Per item. A network sees distances from the level in spreads, so it still serves once the level has moved."""

    recency: Floats
    spread: Floats  # 0 for a constant history, NaN for one too short

    def level(self, trails: Floats) -> Floats:
        return _level(trails[..., -LAGS:], self.recency)

    def distances(self, values: Floats, trails: Floats) -> Floats:
        """item × period × end: of `values` from the level at the end of `trails`; 0 where either is unknown."""
        unit = np.where(self.spread > 0, self.spread, np.inf)[:, None, None]
        return np.nan_to_num((values - self.level(trails)) / unit).transpose(0, 2, 1)

    def signals(self, trails: Floats) -> Floats:
        """The network's inputs: the latest values, and those that followed them a season before."""
        season_before = self.distances(trails[..., 1 : LAGS + 1], trails[..., :LAGS])
        return np.stack([self.distances(trails[..., -LAGS:], trails), season_before], axis=2)

    def shapes(self, trails: Floats, horizon: int) -> Floats:
        """What a forecast is made of: a shift that lasts, one that fades, and the course taken a season before."""
        steps, last_season = np.arange(horizon), trails[..., LAGS:]
        course = self.distances(last_season[..., steps % last_season.shape[-1]], trails[..., :LAGS])
        return np.stack(np.broadcast_arrays(1.0, FADING ** steps[:, None], course), axis=1)


@dataclass(frozen=True)
class Examples:
    """What the networks learn from. The last three are item × step × window."""

    scale: Scale
    inputs: Floats
    shapes: Floats
    targets: Floats
    training: Mask
    held_out: Mask

    @classmethod
    def of(cls, values: Floats, season: int) -> "Examples":
        ends = np.arange(values.shape[1])[-MOST_WINDOWS:]
        trails = _trails(values, ends, season)
        coming = np.pad(values[:, ends], ((0, 0), (0, TRAINED_STEPS)), constant_values=np.nan)
        periods = np.arange(len(ends))[:, None] + np.arange(TRAINED_STEPS)
        actuals, so_far = np.ascontiguousarray(coming[:, periods]), np.isfinite(coming).cumsum(axis=1)
        known = np.isfinite(actuals + trails[..., -1:])

        levels = (_level(trails[..., -LAGS:], np.full(len(values), recency)) for recency in RECENCIES)
        squares = np.array([np.nansum((actuals - level) ** 2, axis=(1, 2)) for level in levels])
        spread = np.sqrt(squares.min(axis=0) / np.where(so_far[:, -1] >= FEWEST_KNOWN, known.sum(axis=(1, 2)), np.nan))
        scale = Scale(np.array(RECENCIES)[squares.argmin(axis=0)], np.where(spread < 1e-9, 0.0, spread))

        known &= (scale.spread > 0)[:, None, None]
        late = (so_far > (1 - HELD_OUT) * so_far[:, -1:])[:, periods]
        training, held_out = ((known & part).transpose(0, 2, 1) for part in (~late, late))
        targets = scale.distances(actuals, trails)
        return cls(scale, scale.signals(trails), scale.shapes(trails, TRAINED_STEPS), targets, training, held_out)


class Lstm(Model):
    """A small long short-term memory network (Hochreiter and Schmidhuber, 1997) per item. It needs the extra `lstm`.

    >>> import pytest
    >>> _ = pytest.importorskip("tensorflow")
    >>> Lstm().forecast([24] * 12, 2)
    array([24., 24.])
    """

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        values, season = histories.values, histories.calendar.season
        mean = np.empty((len(values), len(schedule.origins), schedule.horizon))
        for window, own, _ in schedule.by_fit():
            seen = Examples.of(values[:, :window], season)
            weights = network.train(seen.inputs, seen.shapes, seen.targets, seen.training, seen.held_out)
            scale, trails = seen.scale, _trails(values, schedule.origins[own], season)
            amounts = network.run(weights, scale.signals(trails))
            distances = (amounts[:, :, None] * scale.shapes(trails, schedule.horizon)).sum(axis=1)
            mean[:, own] = scale.level(trails) + scale.spread[:, None, None] * distances.transpose(0, 2, 1)
        return Prediction(mean)
