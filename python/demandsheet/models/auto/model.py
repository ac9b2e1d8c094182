"""`auto`: members, blended by a gate that starts from generated series and then learns from the catalogue."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from demandsheet.data.demand import Floats
from demandsheet.models.auto.cycles import PACES, Pace
from demandsheet.models.auto.evidence import ALONE, Evidence, Shared, find_shared, gather
from demandsheet.models.auto.explanation import explain, steps_to_explain
from demandsheet.models.auto.gate import Gate, prior_gate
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


def lesson_origins(fit: int, pace: Pace) -> list[int]:
    """On a grid that does not move with `fit`, so that two fits share most of their work."""
    spacing = max(pace.span // 4, 1)
    latest = (fit - 1) // spacing
    places = range(latest, latest - LESSON_ORIGINS, -1)
    origins = [place * spacing for place in places if place % 2 == 0 or place > latest - LATEST_ORIGINS]
    return [origin for origin in origins if origin >= 0.3 * fit]


def _taught_gates(sample: Histories, fits: set[int]) -> dict[int, Gate]:
    """A gate for each fit, from forecasts whose outcomes were known by then."""
    pace = PACES[sample.calendar.period]
    sample = sample.take(slice(min(LESSON_ITEMS, LESSON_CELLS // min(sample.calendar.length, pace.window))))
    lessons: dict[int, list[Lessons]] = {fit: [] for fit in fits}
    for origin in sorted({origin for fit in fits for origin in lesson_origins(fit, pace)}):
        evidence = gather(sample, origin, pace.horizon, None)
        for fit in fits:
            if origin in lesson_origins(fit, pace):
                following = sample.values[:, origin : min(fit, origin + pace.horizon)]
                steps = np.random.default_rng(origin).integers(following.shape[1], size=(len(sample), STEPS))
                lessons[fit].append(Lessons.of(evidence, following, steps))
    gates = {}
    for fit, parts in lessons.items():
        if count := sum(map(len, parts)):
            updates = min(UPDATES, count // 32 + 1)
            gates[fit] = prior_gate().toward(train(prior_gate(), Lessons.join(parts), updates, BATCH, RATE), TRUST)
    return gates


@dataclass(frozen=True)
class Auto(Model):
    """Until it has learned from a catalogue, it forecasts each item alone."""

    shared: dict[int, Shared] = field(default_factory=dict)  # by origin
    gates: dict[int, Gate] = field(default_factory=dict)  # by fit

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        if len(sample) < FEWEST_ITEMS:
            return self
        fits = set(schedule.fits.tolist()) if len(sample) >= FEWEST_TO_LEARN else set()
        with threadpool_limits(1, "blas"):  # the matrices are small, and threads would change their rounding
            shared = {origin: find_shared(sample, origin) for origin in schedule.origins.tolist()}
            return replace(self, shared=shared, gates=_taught_gates(sample, fits))

    def predict(self, histories: Histories, schedule: Schedule) -> Prediction:
        means = np.empty((len(histories), len(schedule.origins), schedule.horizon))
        for position, (origin, fit) in enumerate(zip(schedule.origins.tolist(), schedule.fits.tolist(), strict=True)):
            last = position == len(schedule.origins) - 1
            horizon = max(schedule.horizon, steps_to_explain(histories.calendar)) if last else schedule.horizon
            evidence = gather(histories, origin, horizon, self.shared.get(origin, ALONE))
            gate = self.gates.get(fit, prior_gate())
            verdict = gate.judge(evidence.item_inputs, evidence.step_inputs, evidence.terms)
            path = _quantities(evidence, verdict.mean[..., None])[..., 0]
            means[:, position] = path[:, : schedule.horizon]
        quantiles = _quantities(evidence, np.sort(verdict.mean[..., None] + verdict.spread))
        details = explain(path, verdict.factors, replace(histories.calendar, length=origin))
        return Prediction(means, details, quantiles[:, : schedule.horizon])


def _quantities(evidence: Evidence, distances: NDArray[Any]) -> Floats:
    scaled = evidence.anchors[..., None] + evidence.units[..., None] * distances
    return np.maximum(scaled, 0) * evidence.scales[:, None, None]
