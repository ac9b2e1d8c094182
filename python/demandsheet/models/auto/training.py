"""Training the gate on forecasts made at past origins, beside what then happened."""

from dataclasses import dataclass, fields

import numpy as np

from demandsheet.core.arrays import Floats, Ints
from demandsheet.models.auto.gate import QUANTILES, Gate, GateOutput
from demandsheet.models.auto.inputs import ITEM_INPUTS, GateInputs
from demandsheet.models.recursions import Singles

STEPS = 6  # kept of each forecast: neighbouring steps teach nearly the same
# Errors up to about this many units are squared, so the blend aims at the mean; larger ones count ever less.
SQUARED_WITHIN = 0.6
SLOW_WITHIN = 6.0  # added for an item that hardly ever sells
QUANTILE_WEIGHT = 0.5
RECENT_ZERO_SHARE = ITEM_INPUTS.index("recent_zero_share")
FIRST_DECAY, SECOND_DECAY = 0.9, 0.99  # Adam's β₁ and β₂
WARM_UP = 0.05  # the share of the updates over which the rate rises


@dataclass(frozen=True)
class TrainingSet:
    """One row per item and origin. Quantities are in units from the anchor."""

    item_inputs: Singles
    step_inputs: Singles
    terms: Singles
    actuals: Singles  # row × step; 0 where unknown
    floors: Singles  # where no demand lies
    loss_weights: Singles  # a unit over the item's naive error; 0 where the actual is unknown

    @classmethod
    def of(cls, inputs: GateInputs, following: Floats, steps: Ints) -> "TrainingSet":
        """`following` is item × step, and `steps` names each item's steps to keep."""
        actuals = np.take_along_axis(following, steps, axis=1)
        rows = np.flatnonzero((inputs.scales > 0) & ~np.isnan(actuals).all(axis=1))
        kept = rows[:, None], steps[rows]
        anchors, units = inputs.anchors[kept], inputs.units[kept]
        scaled = np.clip((actuals[rows] / inputs.scales[rows, None] - anchors) / units, -1e3, 1e3)
        yardsticks = np.maximum(inputs.naive_errors[rows], units.mean(axis=1) / 4)
        loss_weights = np.where(np.isnan(scaled), 0, units / yardsticks[:, None])
        return cls(
            inputs.item_inputs[rows],
            inputs.step_inputs[kept],
            inputs.terms[kept],
            np.nan_to_num(scaled).astype(np.float32),
            -anchors / units,
            loss_weights.astype(np.float32),
        )

    @classmethod
    def join(cls, parts: list["TrainingSet"]) -> "TrainingSet":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.actuals)

    def take(self, rows: Ints) -> "TrainingSet":
        return TrainingSet(*(getattr(self, each.name)[rows] for each in fields(self)))


def _loss_gradients(cases: TrainingSet, output: GateOutput) -> tuple[Singles, Singles]:
    """Of each row's scaled root mean squared error, and of the quantiles' pinball loss."""
    loss_weights = cases.loss_weights
    errors = (np.maximum(output.mean, cases.floors) - cases.actuals) * loss_weights
    counts = (loss_weights > 0).sum(axis=1, keepdims=True, dtype=np.float32)
    # A slow mover's rare sales are its demand, not outliers: discounting them would forecast too little.
    within = SQUARED_WITHIN + SLOW_WITHIN * np.minimum(cases.item_inputs[:, RECENT_ZERO_SHARE, None], 2) ** 2 / 4
    size = np.sqrt(((errors / within) ** 2 + loss_weights**2).sum(axis=1, keepdims=True) / counts)
    weights = loss_weights / (counts * len(cases))

    quantiles = output.mean[..., None] + output.spread
    pinball = (quantiles > cases.actuals[..., None]).astype(np.float32) - QUANTILES.astype(np.float32)
    # Quantiles are cut off at no demand, so one that lies below it is right whenever nothing was sold.
    pinball *= (quantiles > cases.floors[..., None]) | (cases.actuals > cases.floors + 1e-4)[..., None]
    return errors / size * weights, pinball * (QUANTILE_WEIGHT * weights)[..., None]


def train(gate: Gate, cases: TrainingSet, updates: int, batch: int, rate: float, decay: float = 0.0) -> Gate:
    """Adam with a rate that rises briefly and then falls to 0. The same cases always give the same gate."""
    random = np.random.default_rng(0)
    gate = Gate([array.copy() for array in gate.weights])
    first_moments = [np.zeros_like(array) for array in gate.weights]
    second_moments = [np.zeros_like(array) for array in gate.weights]
    for update in range(1, updates + 1):
        some = cases.take(random.integers(len(cases), size=batch))
        inputs = some.item_inputs, some.step_inputs, some.terms
        output = gate.forward(*inputs, exact=False)
        gradients = gate.gradients(*inputs, output, *_loss_gradients(some, output))
        current_rate = rate * min(update / (WARM_UP * updates), 1 - (update - 1) / updates)
        step_size = current_rate * (1 - SECOND_DECAY**update) ** 0.5 / (1 - FIRST_DECAY**update)
        for array, gradient, first, second in zip(gate.weights, gradients, first_moments, second_moments, strict=True):
            first += (1 - FIRST_DECAY) * (gradient - first)
            second += (1 - SECOND_DECAY) * (gradient * gradient + 1e-14 - second)
            array -= step_size * first / np.sqrt(second) + current_rate * decay * array
    return gate
