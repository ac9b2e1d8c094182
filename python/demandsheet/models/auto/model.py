"""`auto`: members, blended by a gate that starts from generated series and then learns from the catalogue."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from demandsheet.data.demand import Floats
from demandsheet.models.auto.cycles import PACES, Pace
from demandsheet.models.auto.evidence import ALONE, Evidence, Shared, gather
from demandsheet.models.auto.explanation import explain, steps_to_explain
from demandsheet.models.auto.gate import Gate, prior_gate
from demandsheet.models.auto.lessons import STEPS, Lessons, train
from demandsheet.models.auto.seasons import FEWEST_ITEMS
from demandsheet.models.contract import Histories, Model, Prediction, Schedule

LESSON_ORIGINS = 14
LESSON_ITEMS = 1_000
FEWEST_TO_LEARN = 20
UPDATES = 100
RATE = 1.5e-3
TRUST = 0.5  # how far the gate moves toward what the catalogue taught: a few years are a small sample of futures


def lesson_origins(fit: int, pace: Pace) -> list[int]:
    """On a grid that does not move with `fit`, so that two fits share most of their work."""
    spacing = max(pace.span // 5, 2) if pace.span > 6 else 1
    latest = (fit - 1) // spacing * spacing
    return [origin for origin in range(latest, latest - LESSON_ORIGINS * spacing, -spacing) if origin >= 0.4 * fit]


@dataclass(frozen=True)
class Auto(Model):
    shared: dict[int, Shared] = field(default_factory=dict)  # by origin
    gates: dict[int, Gate] = field(default_factory=dict)  # by fit

    def learn(self, sample: Histories, schedule: Schedule) -> Self:
        if len(sample) < FEWEST_ITEMS:
            return self
        sample, pace = sample.take(slice(LESSON_ITEMS)), PACES[sample.calendar.period]
        fits = sorted(set(schedule.fits.tolist())) if len(sample) >= FEWEST_TO_LEARN else []
        shared = {}
        lessons: dict[int, list[Lessons]] = {fit: [] for fit in fits}
        for origin in sorted({origin for fit in fits for origin in lesson_origins(fit, pace)}):
            evidence = gather(sample, origin, pace.horizon, None)
            shared[origin] = evidence.shared
            for fit in fits:
                if origin in lesson_origins(fit, pace):
                    following = sample.values[:, origin : min(fit, origin + pace.horizon)]
                    steps = np.random.default_rng(origin).integers(following.shape[1], size=(len(sample), STEPS))
                    lessons[fit].append(Lessons.of(evidence, following, steps))
        for origin in set(schedule.origins.tolist()) - set(shared):
            shared[origin] = gather(sample, origin, 1, None).shared
        gates = {}
        for fit, parts in lessons.items():
            if sum(map(len, parts)):
                joined = Lessons.join(parts)
                gates[fit] = prior_gate().toward(
                    train(prior_gate(), joined, min(UPDATES, len(joined) // 32 + 1), 256, RATE), TRUST
                )
        return replace(self, shared=shared, gates=gates)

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
