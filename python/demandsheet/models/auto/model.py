"""`auto`: members, blended by a gate that starts from generated series and then learns from the catalogue."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.models.auto.explanation import explain, steps_to_explain
from demandsheet.models.auto.gate import DECILES, Gate, prior_gate
from demandsheet.models.auto.inputs import ALONE, CatalogueEffects, GateInputs, find_shared, gather
from demandsheet.models.auto.time_scales import TIME_SCALES, TimeScales
from demandsheet.models.auto.training import STEPS, TrainingSet, train
from demandsheet.models.contract import Histories, Model, Prediction, Schedule
from demandsheet.models.seasonality.shared import FEWEST_ITEMS

TRAINING_ORIGINS = 28  # places on the grid; only every second one is used, but for the latest
LATEST_ORIGINS = 4
EARLIEST_SHARE = 0.3  # of the history, which the earliest origin must know
TRAINING_ITEMS = 800
TRAINING_CELLS = 200_000  # so that long daily histories cost no more to learn from
FEWEST_TO_LEARN = 20
UPDATES = 100
CASES_PER_UPDATE = 32  # so that a small catalogue is not learned by heart
BATCH = 256
RATE = 4e-3
TRUST = 0.4  # how far the gate moves toward what the catalogue taught: a few years are a small sample of futures


def training_origins(known: int, time: TimeScales) -> list[int]:
    spacing = max(time.span // 4, 1)
    latest = (known - 1) // spacing
    places = range(latest - TRAINING_ORIGINS + 1, latest + 1)
    origins = [place * spacing for place in places if place % 2 == 0 or place > latest - LATEST_ORIGINS]
    return [origin for origin in origins if origin >= EARLIEST_SHARE * known]


@dataclass(frozen=True)
class Auto(Model):
    """Plain forecasts, blended by weights that a network reads off the history's features.

    The idea is that of FFORMA (Montero-Manso, Athanasopoulos, Hyndman and Talagala, 2020); docs/auto.md has the steps.
    Until it has learned from a catalogue, it forecasts each item alone.

    >>> Auto().forecast([10, 20, 30, 20] * 4, 4, "quarter").round(-1)
    array([10., 20., 30., 20.])
    """

    gate: Gate = field(default_factory=prior_gate)
    shared: dict[int, CatalogueEffects] = field(default_factory=dict)  # by origin

    def trains_on(self, rows: int) -> bool:
        return rows >= FEWEST_TO_LEARN

    def train(self, sample: Histories) -> Self:
        """The gate learns from forecasts at earlier origins, whose outcomes the sample holds."""
        if not self.trains_on(len(sample)):
            return self
        time, known = TIME_SCALES[sample.calendar.period], sample.calendar.length
        sample = sample.take(slice(min(TRAINING_ITEMS, TRAINING_CELLS // min(known, time.season_window))))
        parts = []
        for origin in training_origins(known, time):
            following = sample.values[:, origin : origin + time.horizon]
            steps = np.random.default_rng(origin).integers(following.shape[1], size=(len(sample), STEPS))
            parts.append(TrainingSet.of(gather(sample, origin, time.horizon, None), following, steps))
        if not (count := sum(map(len, parts))):
            return self
        taught = train(self.gate, TrainingSet.join(parts), min(UPDATES, count // CASES_PER_UPDATE + 1), BATCH, RATE)
        return replace(self, gate=self.gate.toward(taught, TRUST))

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        if len(sample) < FEWEST_ITEMS:
            return self
        return replace(self, shared={origin: find_shared(sample, origin) for origin in schedule.origins.tolist()})

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        means = np.empty((len(histories), len(schedule.origins), schedule.horizon))
        for position, origin in enumerate(schedule.origins.tolist()):
            explained = schedule.detailed and position == len(schedule.origins) - 1
            horizon = max(schedule.horizon, steps_to_explain(histories.calendar)) if explained else schedule.horizon
            inputs = gather(histories, origin, horizon, self.shared.get(origin, ALONE))
            output = self.gate.forward(inputs.item_inputs, inputs.step_inputs, inputs.terms)
            path = _quantities(inputs, output.mean[..., None])[..., 0]
            means[:, position] = path[:, : schedule.horizon]

        deciles = _quantities(inputs, output.mean[..., None] + np.sort(output.spread)[..., DECILES])
        details = explain(path, output.factors, histories.calendar) if explained else {}
        return Prediction(means, details, deciles[:, : schedule.horizon])


def _quantities(inputs: GateInputs, distances: NDArray[Any]) -> Floats:
    scaled = inputs.anchors[..., None] + inputs.units[..., None] * distances
    return np.maximum(scaled, 0) * inputs.scales[:, None, None]
