import numpy as np
import pytest

from demandsheet.models.contract import Schedule
from demandsheet.models.lstm import Lstm, network
from demandsheet.models.lstm.model import Examples
from demandsheet.models.registry import is_installed
from tests.panels import histories_of, mixed_sales

pytestmark = pytest.mark.skipif(not is_installed("lstm"), reason="needs the extra lstm")


def test_each_stacked_network_is_the_keras_lstm():
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.5, (3, network.WEIGHTS)).astype(np.float32)
    inputs = random.normal(size=(3, network.LAGS, network.SIGNALS, 5)).astype(np.float32)
    ours = network.run(weights, inputs)
    import keras

    layer = keras.layers.LSTM(network.UNITS)
    layer.build((None, network.LAGS, network.SIGNALS))
    for item in range(3):
        gates = weights[item, : network.GATE_WEIGHTS].reshape(network.GATE_SHAPE).T
        output = weights[item, network.GATE_WEIGHTS :].reshape(network.SHAPES, -1).T
        layer.set_weights([gates[network.UNITS : -1], gates[: network.UNITS], gates[-1]])
        state = layer(inputs[item].transpose(2, 0, 1)).numpy()
        np.testing.assert_allclose(ours[item].T, state @ output[:-1] + output[-1], atol=1e-5)


def test_learns_a_season_and_a_trend():
    time = np.arange(108)
    truth = np.array([200 + 80 * np.sin(time * np.pi / 6), 50 + 3.0 * time])
    values = truth[:, :96] + np.random.default_rng(0).normal(0, 3, (2, 96))
    forecast = Lstm().predict(histories_of(values), Schedule.at(96, horizon=6)).mean[:, 0]
    errors, naive = (np.abs(each - truth[:, 96:102]).mean(axis=1) for each in (forecast, values[:, -1:]))
    assert (errors < [0.2, 0.6] * naive).all()


def test_each_item_stops_on_its_own_held_out_error():
    seen = Examples.of(np.tile(mixed_sales(1, 60), (2, 1)), 12)
    targets = np.ones_like(seen.targets)
    targets[1][seen.held_out[1]] = -1  # whatever the second item learns makes this worse
    weights = network.train(seen.inputs, seen.shapes, targets, seen.training, seen.held_out)
    assert not np.array_equal(weights[0], network.first_weights())
    np.testing.assert_array_equal(weights[1], network.first_weights())


def test_same_numbers_across_blocks():
    histories, schedule = histories_of(mixed_sales(network.BLOCK + 1, 30)), Schedule.at(30, horizon=3)
    backward = Lstm().predict(histories.take(slice(None, None, -1)), schedule).mean[::-1]
    np.testing.assert_allclose(backward, Lstm().predict(histories, schedule).mean, rtol=1e-5)
