"""A small neural network that reads the features, and gives the members' shares and the quantiles of the error."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from demandsheet.core.arrays import Floats
from demandsheet.models.auto.inputs import INPUTS
from demandsheet.models.auto.members import ADJUSTMENTS, BLENDED, MEMBERS, TERMS
from demandsheet.models.compiling import kernel
from demandsheet.models.recursions import Singles

QUANTILES = np.array([0.02, 0.1, 0.25, 0.75, 0.9, 0.98])
DECILES = [1, 4]  # the places of the first and the ninth
OUTPUTS = TERMS + len(QUANTILES)
PRIOR = Path(__file__).with_name("prior.npz")
# What the weights mean. It is saved beside them.
SIGNATURE = {"inputs": INPUTS, "members": MEMBERS, "adjustments": ADJUSTMENTS, "quantiles": tuple(QUANTILES.tolist())}


@dataclass(frozen=True)
class GateOutput:
    """The gate's answer for item × step. Quantities are in units from the anchor."""

    factors: Singles  # × term: the members' shares, then the adjustments' factors
    mean: Singles
    spread: Singles  # × quantile: the distance from the mean
    layers: list[Singles]  # what each hidden layer gave, and then the tanh


@dataclass(frozen=True)
class Gate:
    """The first two arrays weigh the item's and the step's inputs. A bias follows, then a matrix and a bias a layer."""

    weights: list[Singles]

    @classmethod
    def untrained(cls, item_inputs: int, step_inputs: int, widths: tuple[int, ...], seed: int) -> "Gate":
        random = np.random.default_rng(seed)
        first = random.normal(0, (item_inputs + step_inputs) ** -0.5, (item_inputs + step_inputs, widths[0]))
        weights = [first[:item_inputs], first[item_inputs:], np.zeros(widths[0])]
        for before, after in pairwise((*widths, OUTPUTS)):
            weights += [random.normal(0, before**-0.5, (before, after)), np.zeros(after)]
        weights[-2] *= 0.05
        weights[-1][TERMS:] = 0.6 * np.log(QUANTILES / (1 - QUANTILES))
        return cls([array.astype(np.float32) for array in weights])

    @classmethod
    def load(cls, path: Path) -> "Gate":
        """Weights that were trained on another `SIGNATURE` are refused: they would forecast nonsense in silence."""
        with np.load(path) as saved:
            for part, expected in SIGNATURE.items():
                if tuple(saved.get(part, ())) != expected:
                    raise ValueError(f"{path} was trained on other {part}. Run: python -m training.train_gate")
            return cls([saved[name] for name in saved.files if name.startswith("arr_")])

    def save(self, path: Path, reference: Floats) -> None:
        """`reference` holds figures for each input on fixed sales, by which a test sees that a feature has changed."""
        about: dict[str, Any] = {**SIGNATURE, "reference": reference}
        np.savez(path, *self.weights, **about)

    def toward(self, other: "Gate", share: float) -> "Gate":
        return Gate([own + share * (theirs - own) for own, theirs in zip(self.weights, other.weights, strict=True)])

    def forward(self, item_inputs: Singles, step_inputs: Singles, terms: Singles, *, exact: bool = True) -> GateOutput:
        """With `exact`, each item has matrix products of its own, so that no batch can change its rounding."""

        def product(inputs: Singles, matrix: Singles) -> Singles:
            if exact:
                return inputs @ matrix
            return (inputs.reshape(-1, len(matrix)) @ matrix).reshape(*inputs.shape[:2], -1)

        layers = [product(step_inputs, self.weights[1])]
        biases = product(item_inputs[:, None], self.weights[0])[:, 0] + self.weights[2]
        for matrix, bias in zip(self.weights[3::2], self.weights[4::2], strict=True):
            _rectify(layers[-1], biases)
            layers.append(product(layers[-1], matrix))
            biases = bias[None]
        bounded, spread = _split_outputs(layers.pop(), bias)
        factors = np.tanh(bounded, out=bounded) * SHARPEST
        mean = _blend(bounded, np.exp(factors, out=factors), terms)
        return GateOutput(factors, mean, spread, [*layers, bounded])

    def gradients(
        self,
        item_inputs: Singles,
        step_inputs: Singles,
        terms: Singles,
        output: GateOutput,
        mean: Singles,
        spread: Singles,
    ) -> list[Singles]:
        """A loss's gradient for each array of weights, from its gradients for the output's `mean` and `spread`."""
        shares = output.factors[..., :BLENDED]
        blend = np.einsum("isk,isk->is", shares, terms[..., :BLENDED])
        pull = terms.copy()
        pull[..., :BLENDED] = SHARPEST * shares * (terms[..., :BLENDED] - blend[..., None])
        pull *= mean[..., None] * SOFTNESS * (1 - output.layers[-1] ** 2)
        flow = np.concatenate([pull, spread], axis=2).reshape(-1, OUTPUTS)
        ones = np.ones(len(flow), np.float32)
        backward = []
        for matrix, layer in zip(self.weights[3::2][::-1], output.layers[-2::-1], strict=True):
            inputs = layer.reshape(len(flow), -1)
            backward += [ones @ flow, inputs.T @ flow]
            flow = flow @ matrix.T
            flow *= inputs > 0
        by_item = np.einsum("isk->ik", flow.reshape(*mean.shape, -1))
        backward += [ones @ flow, step_inputs.reshape(len(flow), -1).T @ flow, item_inputs.T @ by_item]
        return backward[::-1]


# Outputs pass through tanh, so that no input, however strange, gives a factor beyond ±1 or overflows a share.
SHARPEST = np.float32(6)
SOFTNESS = np.where(np.arange(TERMS) < BLENDED, 1 / SHARPEST, 0.3).astype(np.float32)


@kernel
def _rectify(values: Singles, biases: Singles) -> None:
    """Add a row of `biases` for each item, or one for all, and cut off at 0: one pass where NumPy takes two."""
    for item in range(len(values)):
        row = min(item, len(biases) - 1)
        for step in range(values.shape[1]):
            for unit in range(values.shape[2]):
                values[item, step, unit] = max(values[item, step, unit] + biases[row, unit], np.float32(0))


@kernel
def _split_outputs(values: Singles, bias: Singles) -> tuple[Singles, Singles]:
    """The arguments of the terms' tanh, and the quantiles, each in an array of its own for NumPy's vector code."""
    count, steps = values.shape[:2]
    softened = np.empty((count, steps, TERMS), values.dtype)
    spread = np.empty((count, steps, OUTPUTS - TERMS), values.dtype)
    for item in range(count):
        for step in range(steps):
            for term in range(TERMS):
                softened[item, step, term] = (values[item, step, term] + bias[term]) * SOFTNESS[term]
            for output in range(TERMS, OUTPUTS):
                spread[item, step, output - TERMS] = values[item, step, output] + bias[output]
    return softened, spread


@kernel
def _blend(bounded: Singles, factors: Singles, terms: Singles) -> Singles:
    """The sum of the terms by their `factors`, which come in as the numerators of the members' softmax."""
    means = np.empty(terms.shape[:2], factors.dtype)
    for item in range(len(terms)):
        for step in range(terms.shape[1]):
            total = mean = np.float32(0)
            for term in range(BLENDED):
                total += factors[item, step, term]
            for term in range(TERMS):
                factor = factors[item, step, term] / total if term < BLENDED else bounded[item, step, term]
                factors[item, step, term], mean = factor, mean + factor * terms[item, step, term]
            means[item, step] = mean
    return means


@cache
def prior_gate() -> Gate:
    """The gate as trained on generated series by `training/train_gate.py`."""
    return Gate.load(PRIOR)
