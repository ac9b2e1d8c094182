"""`auto`: members, blended by a gate that starts from generated series and then learns from the catalogue."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from demandsheet.core.arrays import Floats
from demandsheet.models.auto.cycles import PACES, Pace
from demandsheet.models.auto.evidence import ALONE, Evidence, Shared, find_shared, gather
from demandsheet.models.auto.explanation import explain, steps_to_explain
from demandsheet.models.auto.gate import DECILES, Gate, prior_gate
from demandsheet.models.auto.lessons import STEPS, Lessons, train
from demandsheet.models.auto.seasons import FEWEST_ITEMS
from demandsheet.models.contract import Histories, Model, Prediction, Schedule

LESSON_ORIGINS = 28  # places on the grid; only every second one is used, but for the latest
LATEST_ORIGINS = 4
LESSON_ITEMS = 800
LESSON_CELLS = 200_000  # so that long daily histories cost no more to learn from
FEWEST_TO_LEARN = 20
UPDATES = 100
BATCH = 256
RATE = 4e-3
TRUST = 0.4  # how far the gate moves toward what the catalogue taught: a few years are a small sample of futures


def lesson_origins(known: int, pace: Pace) -> list[int]:
    spacing = max(pace.span // 4, 1)
    latest = (known - 1) // spacing
    places = range(latest - LESSON_ORIGINS + 1, latest + 1)
    origins = [place * spacing for place in places if place % 2 == 0 or place > latest - LATEST_ORIGINS]
    return [origin for origin in origins if origin >= 0.3 * known]


@dataclass(frozen=True)
class Auto(Model):
    """Until it has learned from a catalogue, it forecasts each item alone."""

    gate: Gate = field(default_factory=prior_gate)
    shared: dict[int, Shared] = field(default_factory=dict)  # by origin

    def trains_on(self, rows: int) -> bool:
        return rows >= FEWEST_TO_LEARN

    def train(self, sample: Histories) -> Self:
        """The gate learns from forecasts at earlier origins, whose outcomes the sample holds."""
        if not self.trains_on(len(sample)):
            return self
        pace, known = PACES[sample.calendar.period], sample.calendar.length
        sample = sample.take(slice(min(LESSON_ITEMS, LESSON_CELLS // min(known, pace.window))))
        parts = []
        for origin in lesson_origins(known, pace):
            following = sample.values[:, origin : origin + pace.horizon]
            steps = np.random.default_rng(origin).integers(following.shape[1], size=(len(sample), STEPS))
            parts.append(Lessons.of(gather(sample, origin, pace.horizon, None), following, steps))
        if not (count := sum(map(len, parts))):
            return self
        taught = train(self.gate, Lessons.join(parts), min(UPDATES, count // 32 + 1), BATCH, RATE)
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
            evidence = gather(histories, origin, horizon, self.shared.get(origin, ALONE))
            verdict = self.gate.judge(evidence.item_inputs, evidence.step_inputs, evidence.terms)
            path = _quantities(evidence, verdict.mean[..., None])[..., 0]
            means[:, position] = path[:, : schedule.horizon]

        deciles = _quantities(evidence, verdict.mean[..., None] + np.sort(verdict.spread)[..., DECILES])
        details = explain(path, verdict.factors, replace(histories.calendar, length=origin)) if explained else {}
        return Prediction(means, details, deciles[:, : schedule.horizon])


def _quantities(evidence: Evidence, distances: NDArray[Any]) -> Floats:
    scaled = evidence.anchors[..., None] + evidence.units[..., None] * distances
    return np.maximum(scaled, 0) * evidence.scales[:, None, None]
