"""Training one learner on the rows of all items, and stepping them forward together."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.pooled.features import State, features, item_features, walk

MOST_ROWS = 100_000  # the latest periods' rows
FEWEST_KNOWN = 3  # periods before an item's spread means anything
FARTHEST = 10.0  # spreads from the level: one launch or freak order must not outweigh all other rows
CEILING = 2.0  # times an item's highest sale; forecasts fed back into themselves can otherwise grow without end
SEED = 0


@dataclass(frozen=True)
class _Pooled(Model):
    learners: dict[int, Any] = field(default_factory=dict)  # by fitting window; none where there was nothing to learn
    totals: dict[int, Floats] = field(default_factory=dict)  # by origin: the sample's `State.totals` at each step

    def new_learner(self) -> Any:
        """With its library's defaults, on one thread so that the machine cannot change a result."""
        raise NotImplementedError

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        """The joint update happens here, where every item is at hand; `predict` then needs only its totals."""
        learned = replace(self, learners={}, totals={})
        for window, _, part in schedule.by_fit() if len(sample) else ():
            rows, targets = _training_rows(sample, window)
            if len(np.unique(targets)) < 2 or not np.ptp(rows, axis=0).any():
                continue
            learned.learners[window] = self.new_learner().fit(rows, targets)
            origins = part.origins
            steps = _step_forward(learned.learners[window], sample, origins, schedule.horizon)
            totals = np.stack([before.totals for before, _ in steps], axis=1)
            learned.totals.update(zip(origins.tolist(), totals, strict=True))
        return learned

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        mean = np.full((len(histories), len(schedule.origins), schedule.horizon), np.nan)
        for window, learner in self.learners.items():
            if (own := schedule.fits == window).any():
                origins = schedule.origins[own]
                totals = np.stack([self.totals[origin] for origin in origins.tolist()])
                steps = _step_forward(learner, histories, origins, schedule.horizon, totals)
                mean[:, own] = np.stack([forecast for _, forecast in steps], axis=-1)
        return Prediction(mean)


def _training_rows(sample: Histories, window: int) -> tuple[np.ndarray, Floats]:
    """The features before each period, and how far that period's sales lay from the level."""
    of_items = item_features(sample)
    first = max(window - MOST_ROWS // max(len(sample), 1), 0)
    rows, targets = [], []
    for period, state in enumerate(walk(sample, window - 1)):
        if period >= first:
            sold = sample.values[:, period, None]
            usable = np.isfinite(sold) & (state.known >= FEWEST_KNOWN) & (state.spread > 0)
            rows.append(features(state, sample, of_items, np.array([period]), state.totals)[usable])
            targets.append((sold - state.single)[usable] / state.spread[usable])
    return np.concatenate(rows), np.clip(np.concatenate(targets), -FARTHEST, FARTHEST)


def _step_forward(
    learner: Any, histories: Histories, origins: Ints, horizon: int, totals: Floats | None = None
) -> Iterator[tuple[State, Floats]]:
    """Each step's state and forecast, item × origin. Without `totals`, the items given make up the total."""
    wanted, of_items = set(origins.tolist()), item_features(histories)
    state = State.side_by_side([each for known, each in enumerate(walk(histories, origins[-1])) if known in wanted])
    ceiling = CEILING * np.fmax.accumulate(histories.values, axis=1)[:, origins - 1]
    ceiling[state.known < FEWEST_KNOWN] = np.nan
    for step in range(horizon):
        of_all = state.totals if totals is None else totals[:, step]
        rows = features(state, histories, of_items, origins + step, of_all)
        distance = learner.predict(rows.reshape(-1, rows.shape[-1])).reshape(state.single.shape)
        forecast = np.clip(state.single + state.spread * distance, 0, ceiling)
        yield state, forecast
        state = state.after(forecast)


class PooledTree(_Pooled):
    """One regression tree (Breiman, Friedman, Olshen and Stone, 1984) for all items, with a joint feature update.

    >>> PooledTree().forecast([10, 20, 30, 20] * 4, 4, "quarter").round()
    array([10., 20., 30., 20.])
    """

    def new_learner(self) -> Any:
        from sklearn.tree import DecisionTreeRegressor

        return DecisionTreeRegressor(random_state=SEED)


class PooledXgboost(_Pooled):
    """As `PooledTree`, with XGBoost's boosted trees (Chen and Guestrin, 2016). It needs the extra `trees`.

    >>> import pytest
    >>> _ = pytest.importorskip("xgboost")
    >>> PooledXgboost().forecast([10, 20, 30, 20] * 20, 4, "quarter").round(-1)
    array([10., 20., 30., 20.])
    """

    def new_learner(self) -> Any:
        from xgboost import XGBRegressor

        return XGBRegressor(random_state=SEED, n_jobs=1)


class PooledCatboost(_Pooled):
    """As `PooledTree`, with CatBoost's boosted trees (Prokhorenkova and others, 2018). It needs the extra `trees`.

    >>> import pytest
    >>> _ = pytest.importorskip("catboost")
    >>> PooledCatboost().forecast([10, 20, 30, 20] * 20, 4, "quarter").round(-1)
    array([10., 20., 30., 20.])
    """

    def new_learner(self) -> Any:
        from catboost import CatBoostRegressor

        return CatBoostRegressor(random_seed=SEED, thread_count=1, verbose=False, allow_writing_files=False)
