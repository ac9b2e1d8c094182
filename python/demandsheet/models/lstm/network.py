"""Many independent LSTMs as one TensorFlow graph: every tensor's first axis is the item.

`inputs` are item × lag × signal × window. `weights` are item × WEIGHTS: the gates' matrix, then the output layer.
The outputs, item × shape × window, say how much of each of `shapes`, item × shape × step × window, makes the forecast.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from demandsheet.core.arrays import Mask
from demandsheet.models.recursions import Singles

LAGS = 12
SIGNALS = 2
UNITS = 8
SHAPES = 3
GATE_SHAPE = (4 * UNITS, UNITS + SIGNALS + 1)  # input, forget, candidate, output; by state, signals and bias
GATE_WEIGHTS = GATE_SHAPE[0] * GATE_SHAPE[1]
WEIGHTS = GATE_WEIGHTS + SHAPES * (UNITS + 1)

SEED = 0
LEARNING_RATE = 0.03
MOMENTUM, SMOOTHING, EPSILON = 0.9, 0.999, 1e-7  # Adam's usual ones
MOST_EPOCHS = 60
PATIENCE = 8
BLOCK = 48  # items in one call: enough to spread its overhead, few enough to stay in the processor's cache
LANES = 16


class _Graphs(NamedTuple):
    outputs: Callable[..., Any]
    gradients: Callable[..., Any]


@cache
def _graphs() -> _Graphs:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # oneDNN rounds differently with the size of the batch
    import tensorflow as tf

    def outputs(weights: Any, inputs: Any) -> Any:
        gates = tf.reshape(weights[:, :GATE_WEIGHTS], (-1, *GATE_SHAPE))
        by_gate = tf.split(gates, 4, axis=1)
        ones = tf.ones_like(inputs[:, 0, :1])
        state = cell = tf.zeros_like(tf.tile(ones, (1, UNITS, 1)))
        for signals in tf.unstack(inputs, axis=1):
            seen = tf.concat([state, signals, ones], axis=1)
            admit, keep, candidate, reveal = (gate @ seen for gate in by_gate)
            cell = tf.sigmoid(keep) * cell + tf.sigmoid(admit) * tf.tanh(candidate)
            state = tf.sigmoid(reveal) * tf.tanh(cell)
        return tf.reshape(weights[:, GATE_WEIGHTS:], (-1, SHAPES, UNITS + 1)) @ tf.concat([state, ones], axis=1)

    def gradients(weights: Any, inputs: Any, shapes: Any, targets: Any, shares: Any) -> Any:
        amounts = tf.unstack(outputs(weights, inputs)[:, :, None], axis=1)
        squares = tf.square(sum(map(tf.multiply, amounts, tf.unstack(shapes, axis=1))) - targets)
        # No weight is shared, so the gradient of the summed losses is each item's own.
        return tf.gradients(tf.reduce_sum(squares * shares), weights)[0], squares

    network = [tf.TensorSpec((None, WEIGHTS)), tf.TensorSpec((None, LAGS, SIGNALS, None))]
    shaped, per_step = tf.TensorSpec((None, SHAPES, None, None)), tf.TensorSpec((None, None, None))
    return _Graphs(
        tf.function(outputs, input_signature=network, autograph=False),
        tf.function(gradients, input_signature=[*network, shaped, per_step, per_step], autograph=False),
    )


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    """Never one item alone, for which TensorFlow multiplies by another routine that rounds differently."""
    blocks = [rows[first : first + BLOCK] for first in range(0, len(rows), BLOCK)]
    return [block if len(block) > 1 else np.repeat(block, 2) for block in blocks]


def _padded(array: np.ndarray) -> Singles:
    """Whole vector lanes of windows, so that an item rounds alike wherever it stands in the batch."""
    return np.pad(array.astype(np.float32), [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % LANES)])


def first_weights() -> Singles:
    """The same for every item. Glorot's spread, a forget gate that starts open, and an output of 0."""
    limit = np.sqrt(6 / sum(GATE_SHAPE))
    gates = np.random.default_rng(SEED).uniform(-limit, limit, GATE_SHAPE)
    gates[:, -1] = np.repeat([0, 1, 0, 0], UNITS)
    return np.concatenate([gates.ravel(), np.zeros(WEIGHTS - GATE_WEIGHTS)]).astype(np.float32)


def run(weights: Singles, inputs: np.ndarray) -> Singles:
    """item × shape × window."""
    padded = _padded(inputs)
    outputs = np.empty((len(weights), SHAPES, padded.shape[-1]), np.float32)
    for block in _blocks(np.arange(len(weights))):
        outputs[block] = _graphs().outputs(weights[block], padded[block])
    return outputs[..., : inputs.shape[-1]]


def train(inputs: np.ndarray, shapes: np.ndarray, targets: np.ndarray, training: Mask, held_out: Mask) -> Singles:
    """Adam on each item's `training` targets, until its error on those `held_out` stops falling. The best weights."""
    inputs, shapes, targets = _padded(inputs), _padded(shapes), _padded(targets)
    shares, watched = _padded(training / np.maximum(training.sum(axis=(1, 2), keepdims=True), 1)), _padded(held_out)
    weights = np.tile(first_weights(), (len(inputs), 1))
    best, momentum, energy = weights.copy(), np.zeros_like(weights), np.zeros_like(weights)
    lowest, best_epoch = np.full(len(inputs), np.inf), np.ones(len(inputs), dtype=np.int64)
    teachable = training.any(axis=(1, 2))
    for epoch in range(1, MOST_EPOCHS + 1):
        for block in _blocks(np.flatnonzero(teachable & (epoch <= best_epoch + PATIENCE))):
            tensors = _graphs().gradients(weights[block], inputs[block], shapes[block], targets[block], shares[block])
            gradient, squares = (tensor.numpy() for tensor in tensors)
            loss = (squares * watched[block]).sum(axis=(1, 2))
            improved = block[loss < lowest[block]]
            best[improved], best_epoch[improved] = weights[improved], epoch
            lowest[block] = np.minimum(lowest[block], loss)
            momentum[block] = MOMENTUM * momentum[block] + (1 - MOMENTUM) * gradient
            energy[block] = SMOOTHING * energy[block] + (1 - SMOOTHING) * gradient**2
            spread = np.sqrt(energy[block] / (1 - SMOOTHING**epoch)) + EPSILON
            weights[block] -= LEARNING_RATE / (1 - MOMENTUM**epoch) * momentum[block] / spread
    return best
