"""Pretraining, fine-tuning and the sparsity penalty, against the equations written out."""

import copy

import numpy as np
import pytest
from scipy.special import expit

from eyelab.nn.network import Network
from eyelab.nn.training import numerical_gradient, train
from eyelab.sdae.dae import DenoisingAutoencoder
from eyelab.sdae.fine_tuning import fine_tune
from eyelab.sdae.pretraining import pretrain
from eyelab.sdae.sparsity import kl_sparsity

ONE_STEP = {"steps": 1, "learning_rate": 0.1, "optimiser": "sgd", "decay": False}


def through(layers, x):
    for layer in layers:
        x = expit(x @ layer.weights + layer.bias)
    return x


def test_the_second_dae_restores_the_first_ones_clean_codes_and_leaves_it_alone(rng):
    first, second = (
        DenoisingAutoencoder(Network.random(sizes, "sigmoid", "sigmoid", rng), halve, 0.5, 0)
        for sizes in ([4, 6, 4], [6, 3, 6])
    )
    second.sparsity_weight = 0
    batch, before = rng.random((5, 4)), copy.deepcopy([first, second])
    codes = through([first.encoder], batch)
    error = np.sum((through(second.network.layers, codes / 2) - codes) ** 2) / 5

    assert list(pretrain(second, [first], lambda: batch, rng, **ONE_STEP)) == [pytest.approx(error)]
    np.testing.assert_equal(first.network.parameters, before[0].network.parameters)
    assert not np.array_equal(second.encoder.weights, before[1].encoder.weights)


def halve(x, level, rng):
    return x * level


def test_a_step_of_fine_tuning_moves_every_layer_down_the_gradient(rng):
    sdae = Network.random([4, 6, 3, 6, 4], "sigmoid", "sigmoid", rng)
    for layer in sdae.layers:
        layer.weights, layer.bias = layer.weights.astype(float), rng.normal(size=layer.bias.shape)
    batch, labels = rng.random((5, 4)), rng.integers(2, size=(5, 4))

    def loss():
        squares = sum(np.sum(layer.weights**2) for layer in sdae.layers)
        return np.sum((through(sdae.layers, batch) - labels) ** 2) / 5 + 0.01 * squares

    expected = [each - 0.1 * numerical_gradient(loss, each) for each in sdae.parameters]
    list(fine_tune(sdae, lambda: (batch, labels), weight_penalty=0.01, **ONE_STEP))
    for moved, wanted in zip(sdae.parameters, expected, strict=True):
        np.testing.assert_allclose(moved, wanted, atol=1e-8)


@pytest.mark.parametrize(("rate", "sign"), [(0, -1), (2e-5, -1), (2e-4, -1), (1 - 2e-5, 1)])
def test_the_penalty_pushes_back_a_unit_that_is_always_off_or_on(rate, sign):
    hidden = np.full((4, 1), float(rate))
    _, gradient = kl_sparsity(hidden, 0.05)
    assert (sign * gradient > 50).all()
    nudged = numerical_gradient(lambda: kl_sparsity(hidden, 0.05)[0], hidden)
    np.testing.assert_allclose(gradient, nudged, rtol=1e-4)


@pytest.mark.parametrize(("activation", "rate"), [("sigmoid", 0.05), ("relu", 0)])
def test_the_penalty_wakes_a_silent_sigmoid_but_cannot_reach_a_dead_relu(activation, rate, rng):
    dae = DenoisingAutoencoder(Network.random([2, 1, 2], activation, "linear", rng))
    dae.encoder.bias[:], dae.decoder.weights[:], batch = -12, 0, np.zeros((3, 2), np.float32)
    list(train(dae.network.parameters[:2], lambda: encoder_only(dae, batch), 400, 0.1))
    assert dae.encoder.forward(batch).mean() == pytest.approx(rate, abs=0.01)


def encoder_only(dae, batch):
    """With the decoder held at 0, only the penalties move the encoder."""
    loss, gradients = dae.objective(batch, batch)
    return loss, gradients[:2]
