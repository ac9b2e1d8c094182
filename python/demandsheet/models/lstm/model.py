"""Histories as the LSTM's windows, and its forecasts one step after another."""

from dataclasses import dataclass

import numpy as np

from demandsheet.data.demand import Floats, Ints, Mask
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.lstm import network
from demandsheet.models.lstm.network import LAGS

MOST_WINDOWS = 160  # the latest
FEWEST_WINDOWS = 6
HELD_OUT = 0.25  # the share of an item's windows, the latest, that decides when to stop
RECENCIES = (0.1, 0.4, 0.65, 0.85, 1.0)  # by how much each earlier value counts less in an item's level


def _carried_forward(values: Floats) -> Floats:
    """Each gap takes the value before it; NaN remains before the launch."""
    latest = np.maximum.accumulate(np.where(np.isfinite(values), np.arange(values.shape[1]), 0), axis=1)
    return np.take_along_axis(values, latest, axis=1)


def _trails(values: Floats, ends: Ints, season: int) -> Floats:
    """item × end × lag: as many periods before each of `ends` as the signals reach back."""
    reach = LAGS + season
    padded = np.pad(_carried_forward(values), ((0, 0), (reach, 0)), constant_values=np.nan)
    return np.ascontiguousarray(padded[:, ends[:, None] + np.arange(reach)])


def _level(window: Floats, recency: Floats) -> Floats:
    """A recency-weighted mean of the known values."""
    weights = np.isfinite(window) * recency[:, None, None] ** np.arange(LAGS)[::-1]
    total = weights.sum(axis=-1)
    return np.nansum(window * weights, axis=-1) / np.where(total > 0, total, np.nan)


def _signals(trails: Floats, recency: Floats, spread: Floats) -> Floats:
    """The network's inputs: the latest values, and those that followed them a season before, each less its level.

    So a network sees the same shapes whatever the level has become since it was trained.
    """
    latest = trails[..., -LAGS:] - _level(trails[..., -LAGS:], recency)[..., None]
    season_before = trails[..., 1 : LAGS + 1] - _level(trails[..., :LAGS], recency)[..., None]
    signals = np.nan_to_num(np.stack([latest, season_before], axis=1)).transpose(0, 3, 1, 2)
    return signals / np.where(spread > 0, spread, 1)[:, None, None, None]


@dataclass(frozen=True)
class Examples:
    """What each item's network learns from: item × window, where nothing else is said."""

    inputs: Floats  # see `network`
    targets: Floats  # the next value less the level, in units of `spread`
    training: Mask
    held_out: Mask
    recency: Floats  # per item
    spread: Floats  # per item; NaN with too little history

    @classmethod
    def of(cls, values: Floats, season: int) -> "Examples":
        ends = np.arange(values.shape[1])[-MOST_WINDOWS:]
        trails = _trails(values, ends, season)
        tried = np.stack(
            [values[:, ends] - _level(trails[..., -LAGS:], np.full(len(values), each)) for each in RECENCIES]
        )
        best = np.nansum(np.ascontiguousarray(tried) ** 2, axis=2).argmin(axis=0)
        recency, surprises = np.array(RECENCIES)[best], np.ascontiguousarray(tried[best, np.arange(len(values))])
        known = np.isfinite(surprises)
        count = known.sum(axis=1)
        spread = np.sqrt(np.nansum(surprises**2, axis=1) / np.where(count >= FEWEST_WINDOWS, count, np.nan))
        spread[spread < 1e-9] = 0.0  # a constant history leaves nothing to learn
        known &= (spread > 0)[:, None]
        held_out = known & (known.cumsum(axis=1) > (1 - HELD_OUT) * count[:, None])
        targets = np.divide(surprises, spread[:, None], out=np.zeros_like(surprises), where=known)
        return cls(_signals(trails, recency, spread), targets, known & ~held_out, held_out, recency, spread)


class Lstm(Model):
    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        values, season = histories.values, histories.calendar.season
        mean = np.empty((len(values), len(schedule.origins), schedule.horizon))
        for window in np.unique(schedule.fits):
            own = schedule.fits == window
            examples = Examples.of(values[:, :window], season)
            weights = network.train(examples.inputs, examples.targets, examples.training, examples.held_out)
            trails = _trails(values, schedule.origins[own], season)
            for step in range(schedule.horizon):
                signals = _signals(trails, examples.recency, examples.spread)
                level = _level(trails[..., -LAGS:], examples.recency)
                surprise = network.run(weights, signals) * examples.spread[:, None]
                mean[:, own, step] = following = np.maximum(level + surprise, 0)
                trails = np.concatenate([trails[..., 1:], following[..., None]], axis=-1)
        return Prediction(mean)
