"""A small neural network that reads the evidence, and gives the members' shares and the quantiles of the error."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from demandsheet.models.auto.members import BLENDED, TERMS
from demandsheet.models.recursions import Singles

QUANTILES = np.array([0.02, 0.1, 0.25, 0.75, 0.9, 0.98])
DECILES = [1, 4]  # the places of the first and the ninth
OUTPUTS = TERMS + len(QUANTILES)
PRIOR_FILE = "prior.npz"


@dataclass(frozen=True)
class Verdict:
    """The gate's answer for item × step. Quantities are in units from the anchor."""

    factors: Singles  # × term: the members' shares, then the adjustments' factors
    mean: Singles
    spread: Singles  # × quantile: the distance from the mean
    layers: list[Singles]  # what each hidden layer gave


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

    def toward(self, other: "Gate", share: float) -> "Gate":
        return Gate([own + share * (theirs - own) for own, theirs in zip(self.weights, other.weights, strict=True)])

    def judge(self, item_inputs: Singles, step_inputs: Singles, terms: Singles, *, exact: bool = True) -> Verdict:
        """With `exact`, each item has matrix products of its own, so that no batch can change its rounding."""

        def product(inputs: Singles, matrix: Singles) -> Singles:
            if exact:
                return inputs @ matrix
            return (inputs.reshape(-1, len(matrix)) @ matrix).reshape(*inputs.shape[:2], -1)

        values = product(step_inputs, self.weights[1])
        values += product(item_inputs[:, None], self.weights[0]) + self.weights[2]
        layers = []
        for matrix, bias in zip(self.weights[3::2], self.weights[4::2], strict=True):
            layers.append(np.maximum(values, 0, out=values))
            values = product(values, matrix)
            values += bias
        factors = np.tanh(values[..., :TERMS] * SOFTNESS)
        shares = np.exp(factors[..., :BLENDED] * SHARPEST)
        factors[..., :BLENDED] = shares / np.einsum("isk->is", shares)[..., None]
        return Verdict(factors, np.einsum("isk,isk->is", factors, terms), values[..., TERMS:], [*layers, values])

    def gradients(
        self,
        item_inputs: Singles,
        step_inputs: Singles,
        terms: Singles,
        verdict: Verdict,
        mean: Singles,
        spread: Singles,
    ) -> list[Singles]:
        """A loss's gradient for each array of weights, from its gradients for the verdict's `mean` and `spread`."""
        shares = verdict.factors[..., :BLENDED]
        blend = np.einsum("isk,isk->is", shares, terms[..., :BLENDED])
        pull = terms.copy()
        pull[..., :BLENDED] = SHARPEST * shares * (terms[..., :BLENDED] - blend[..., None])
        pull *= mean[..., None] * SOFTNESS * (1 - np.tanh(verdict.layers[-1][..., :TERMS] * SOFTNESS) ** 2)
        flow = np.concatenate([pull, spread], axis=2).reshape(-1, OUTPUTS)
        ones = np.ones(len(flow), np.float32)
        backward = []
        for matrix, layer in zip(self.weights[3::2][::-1], verdict.layers[-2::-1], strict=True):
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


@cache
def prior_gate() -> Gate:
    """The gate as trained on generated series by `training/train_gate.py`."""
    with files(__package__).joinpath(PRIOR_FILE).open("rb") as stream, np.load(stream) as arrays:
        return Gate([arrays[name] for name in arrays.files])
