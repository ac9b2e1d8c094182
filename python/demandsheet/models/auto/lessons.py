"""Training the gate on forecasts made at past origins, beside what then happened."""

from dataclasses import dataclass, fields

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.auto.evidence import Evidence
from demandsheet.models.auto.gate import QUANTILES, Gate, Verdict
from demandsheet.models.auto.traits import RECENT_IDLENESS
from demandsheet.models.recursions import Singles

STEPS = 6  # kept of each forecast: neighbouring steps teach nearly the same
# Errors up to about this many units are squared, so the blend aims at the mean; larger ones count ever less.
SQUARED_WITHIN = 0.6
SLOW_WITHIN = 6.0  # added for an item that hardly ever sells
QUANTILE_WEIGHT = 0.5


@dataclass(frozen=True)
class Lessons:
    """One row per item and origin. Quantities are in units from the anchor."""

    item_inputs: Singles
    step_inputs: Singles
    terms: Singles
    actuals: Singles  # row × step; 0 where unknown
    floors: Singles  # where no demand lies
    stakes: Singles  # a unit over the item's naive error; 0 where the actual is unknown

    @classmethod
    def of(cls, evidence: Evidence, following: Floats, steps: Ints) -> "Lessons":
        """`following` is item × step, and `steps` names each item's steps to keep."""
        actuals = np.take_along_axis(following, steps, axis=1)
        rows = np.flatnonzero((evidence.scales > 0) & ~np.isnan(actuals).all(axis=1))
        kept = rows[:, None], steps[rows]
        anchors, units = evidence.anchors[kept], evidence.units[kept]
        scaled = np.clip((actuals[rows] / evidence.scales[rows, None] - anchors) / units, -1e3, 1e3)
        yardsticks = np.maximum(evidence.naive_errors[rows], units.mean(axis=1) / 4)
        stakes = np.where(np.isnan(scaled), 0, units / yardsticks[:, None])
        return cls(
            evidence.item_inputs[rows],
            evidence.step_inputs[kept],
            evidence.terms[kept],
            np.nan_to_num(scaled).astype(np.float32),
            -anchors / units,
            stakes.astype(np.float32),
        )

    @classmethod
    def join(cls, parts: list["Lessons"]) -> "Lessons":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.actuals)

    def take(self, rows: Ints) -> "Lessons":
        return Lessons(*(getattr(self, each.name)[rows] for each in fields(self)))


def _loss_gradients(lessons: Lessons, verdict: Verdict) -> tuple[Singles, Singles]:
    """Of each row's scaled root mean squared error, and of the quantiles' pinball loss."""
    stakes = lessons.stakes
    errors = (np.maximum(verdict.mean, lessons.floors) - lessons.actuals) * stakes
    counts = (stakes > 0).sum(axis=1, keepdims=True, dtype=np.float32)
    # A slow mover's rare sales are its demand, not outliers: discounting them would forecast too little.
    within = SQUARED_WITHIN + SLOW_WITHIN * np.minimum(lessons.item_inputs[:, RECENT_IDLENESS, None], 2) ** 2 / 4
    size = np.sqrt(((errors / within) ** 2 + stakes**2).sum(axis=1, keepdims=True) / counts)
    weights = stakes / (counts * len(lessons))

    quantiles = verdict.mean[..., None] + verdict.spread
    pinball = (quantiles > lessons.actuals[..., None]).astype(np.float32) - QUANTILES.astype(np.float32)
    # Quantiles are cut off at no demand, so one that lies below it is right whenever nothing was sold.
    pinball *= (quantiles > lessons.floors[..., None]) | (lessons.actuals > lessons.floors + 1e-4)[..., None]
    return errors / size * weights, pinball * (QUANTILE_WEIGHT * weights)[..., None]


def train(gate: Gate, lessons: Lessons, updates: int, batch: int, rate: float, decay: float = 0.0) -> Gate:
    """Adam with a rate that rises briefly and then falls to 0. The same lessons always give the same gate."""
    random = np.random.default_rng(0)
    gate = Gate([array.copy() for array in gate.weights])
    momenta = [np.zeros_like(array) for array in gate.weights]
    energies = [np.zeros_like(array) for array in gate.weights]
    for update in range(1, updates + 1):
        some = lessons.take(random.integers(len(lessons), size=batch))
        inputs = some.item_inputs, some.step_inputs, some.terms
        verdict = gate.judge(*inputs, exact=False)
        gradients = gate.gradients(*inputs, verdict, *_loss_gradients(some, verdict))
        pace = rate * min(20 * update / updates, 1 - (update - 1) / updates)
        stride = pace * (1 - 0.99**update) ** 0.5 / (1 - 0.9**update)
        for array, gradient, momentum, energy in zip(gate.weights, gradients, momenta, energies, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient * gradient + 1e-14 - energy)
            array -= stride * momentum / np.sqrt(energy) + pace * decay * array
    return gate
