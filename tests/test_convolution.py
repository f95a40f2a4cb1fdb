"""The convolution layer against SciPy and finite differences; lesson 12's plots and checks."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lesson_helpers import assert_controls_work
from scipy import ndimage, signal
from test_nn import assert_gradients_agree, in_float64

from eyelab.checks import convolutions as check
from eyelab.nn import convolution
from eyelab.nn.activations import ACTIVATIONS
from eyelab.nn.convolution import Convolution, convolutional_network
from eyelab.nn.dense import Dense
from eyelab.nn.losses import cross_entropy, squared_error
from eyelab.nn.network import Network
from eyelab.nn.saving import network_from_arrays, network_to_arrays
from eyelab.nn.training import train
from eyelab.plots.convolutions import LayerPlot, NetworkDiagram
from eyelab.widgets.convolutions import explore_layers

SMALL = st.integers(1, 4)


def spread(kernel, dilation):
    wide = np.zeros((2 * dilation + 1,) * 2)
    wide[::dilation, ::dilation] = kernel
    return wide


@given(st.integers(0, 2), st.integers(1, 9), st.integers(1, 9), SMALL, SMALL, SMALL)
def test_a_layer_is_scipys_correlation(samples, height, width, inputs, outputs, dilation):
    rng = np.random.default_rng(height * width)
    layer = Convolution.random(inputs, outputs, "linear", rng, dilation)
    layer.bias = rng.normal(size=outputs)
    x = rng.normal(size=(samples, height, width, inputs))
    expected = np.zeros((samples, height, width, outputs)) + layer.bias
    for sample, i, o in np.ndindex(samples, inputs, outputs):
        kernel = spread(layer.kernels[:, :, i, o], dilation)
        expected[sample, :, :, o] += ndimage.correlate(x[sample, :, :, i], kernel, mode="constant")
    np.testing.assert_allclose(layer.forward(x), expected, atol=1e-9)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize("loss", [squared_error, cross_entropy])
def test_gradients(activation, loss, rng):
    network = convolutional_network([2, 3, 2, 2], [1, 3, 2], activation, "sigmoid", rng)
    x, targets = rng.normal(size=(2, 4, 5, 2)), rng.random((2, 4, 5, 2))
    objective = partial(in_float64(network, rng).objective, x, targets, loss, 0.01)
    assert_gradients_agree(objective, network)


@given(SMALL, SMALL, SMALL, st.sampled_from([1, 3, 5]))
def test_a_stride_keeps_every_few_pixels_of_the_correlation(rows, columns, stride, side):
    rng = np.random.default_rng(rows)
    layer = Convolution.random(1, 1, "linear", rng, stride=stride, side=side)
    x = rng.normal(size=(rows * stride, columns * stride))
    whole = ndimage.correlate(x, layer.kernels[:, :, 0, 0], mode="constant")
    found = layer.forward(x[None, :, :, None])[0, :, :, 0]
    np.testing.assert_allclose(found, whole[::stride, ::stride], atol=1e-9)


def shrinking_network(rng):
    """Every kind of layer, for maps of 4x8 pixels and two channels."""
    shapes = [(2, 3, {"stride": 2}), (3, 4, {"stride": 2, "dilation": 2}), (4, 3, {"side": 1})]
    layers = [Convolution.random(*channels, "tanh", rng, **how) for *channels, how in shapes]
    return Network([*layers, Dense.random(1 * 2 * 3, 2, "sigmoid", rng)])


def test_gradients_through_strides_and_into_a_dense_layer(rng):
    network = in_float64(shrinking_network(rng), rng)
    x, targets = rng.normal(size=(3, 4, 8, 2)), rng.random((3, 2))
    assert_gradients_agree(partial(network.objective, x, targets, squared_error), network)


def test_convolutions_are_saved_with_their_layout(rng):
    network, x = shrinking_network(rng), rng.standard_normal((3, 4, 8, 2), np.float32)
    again = network_from_arrays(network_to_arrays(network))
    assert repr(again.layers) == repr(network.layers)
    np.testing.assert_allclose(again(x), network(x), atol=1e-5)


@given(
    st.tuples(st.integers(0, 3), SMALL, SMALL),
    st.tuples(st.integers(1, 7), st.integers(1, 70)),
    st.tuples(SMALL, SMALL, st.sampled_from([1, 3, 5])),
    st.sampled_from(["relu", "linear", "tanh"]),
    st.booleans(),
)
def test_a_packed_layer_is_the_plain_one(shape, channels, layout, activation, int8):
    rng, (samples, rows, columns), stride = np.random.default_rng(channels), shape, layout[1]
    layer = Convolution.random(*channels, activation, rng, *layout)
    layer.bias = rng.standard_normal(channels[1], np.float32)
    x = rng.standard_normal((samples, rows * stride, columns * stride, channels[0]), np.float32)
    packed = Network([layer]).packed(int8)
    np.testing.assert_allclose(packed(x), packed.trainable()(x), atol=1e-3 if int8 else 1e-5)
    np.testing.assert_allclose(packed.trainable().parameters[0], layer.weights, atol=0.01 * int8)
    np.testing.assert_array_equal(packed(x)[:1], packed(x[:1]))  # no sample affects another


def test_the_training_loop_finds_a_hidden_kernel(rng):
    x = rng.standard_normal((1, 12, 15), np.float32)
    targets = ndimage.sobel(x[0], axis=1, mode="constant")[None, :, :, None]
    network = convolutional_network([1, 1], [1], "relu", "linear", rng)
    objective = partial(network.objective, x[..., None], targets, squared_error)
    list(train(network.parameters, objective, 200, 0.1))
    sobel = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
    np.testing.assert_allclose(network.layers[0].kernels[:, :, 0, 0], sobel, atol=0.01)


def test_copies_are_still_convolutions_and_float32(rng):
    network = convolutional_network([1, 3, 2], [2, 3], "relu", "sigmoid", rng)
    x = rng.standard_normal((2, 7, 9, 1), np.float32)
    assert network.sizes == [1, 3, 2] and network(x).dtype == np.float32
    for copy in (network.trainable(), network.packed(), network.packed().trainable()):
        np.testing.assert_allclose(copy(x), network(x), atol=1e-5)


def test_mistakes_are_named(rng):
    network = convolutional_network([1, 3], [1], "relu", "relu", rng)
    odd = np.zeros((1, 4, 5, 1))
    mistakes = {
        "needs maps of shape": lambda: network(np.zeros((2, 5, 5))),
        "stride divides": lambda: Convolution.random(1, 1, "relu", rng, stride=2).forward(odd),
        "must be odd": lambda: Convolution.random(1, 1, "relu", rng, side=2),
        "does not fit": lambda: Network(network.layers * 2),
        "dilation must": lambda: Convolution.random(1, 1, "relu", rng, 0),
        "weights must": lambda: Convolution(np.ones((3, 3)), np.ones(3), ACTIVATIONS["relu"]),
        "n dilations": lambda: convolutional_network([1, 3], [1, 2], "relu", "relu", rng),
        "each of channels": lambda: convolutional_network([1, 0], [1], "relu", "relu", rng),
        "not convolutions": lambda: NetworkDiagram(Network.random([2, 2], "relu", "relu", rng)),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ValueError, match=message):
            mistake()


def test_the_drawn_receptive_field_is_where_pixels_have_influence(rng):
    network = convolutional_network([1, 5, 3, 1], [1, 2, 1], "tanh", "sigmoid", rng)
    plot = LayerPlot(network, rng.normal(size=(2, 12, 16, 1))).update(layer=2, x=9, y=5, frame=1)
    rows, columns = np.nonzero(np.asarray(plot.axes["influence"].images[0].get_array()))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (6, 12, 2, 8)
    x, y = plot.axes["frame"].lines[0].get_data()
    assert (np.nanmin(x), np.nanmax(x), np.nanmin(y), np.nanmax(y)) == (5.5, 12.5, 1.5, 8.5)
    assert_controls_work(explore_layers(plot))


@pytest.mark.parametrize("seed", range(8))
def test_bands_give_the_whole_pictures_output(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    layouts = zip(
        rng.integers(1, 4, 3), rng.integers(1, 3, 3), rng.choice((1, 3, 5), 3), strict=True
    )
    network = Network([Convolution.random(2, 2, "tanh", rng, *map(int, each)) for each in layouts])
    maps = rng.normal(size=(2, 8 * rng.integers(4, 12), 16, 2))
    monkeypatch.setattr(convolution, "BAND_PIXELS", 1)
    monkeypatch.setattr(convolution, "BAND_ROWS", int(rng.integers(1, 20)))
    np.testing.assert_allclose(convolution.in_bands(network, maps), network(maps), atol=1e-6)


def by_slices(heat, radius):
    row, column = divmod(int(heat.argmax()), heat.shape[1])
    top, left = max(row - radius, 0), max(column - radius, 0)
    y, x = ndimage.center_of_mass(heat[top : row + radius + 1, left : column + radius + 1])
    return np.float32([left + x, top + y])


OTHER_RIGHT_ANSWERS = {
    "convolve": lambda image, k, d: signal.correlate2d(image, spread(k, d), "same").tolist(),
    "kernel_gradient": lambda image, delta, d: signal.correlate2d(np.pad(image, d), delta, "valid")[
        ::d, ::d
    ],
    "image_gradient": lambda k, delta, d: np.float32(
        signal.convolve2d(delta, spread(k, d), "same")
    ),
    "receptive_field": lambda sides, dilations: np.dot(sides, dilations) - sum(dilations) + 1,
    "local_soft_argmax": by_slices,
}


@pytest.mark.parametrize("name", OTHER_RIGHT_ANSWERS)
def test_a_differently_written_answer_passes(name):
    verdict = getattr(check, name).judge(OTHER_RIGHT_ANSWERS[name])
    assert verdict.status == "passed", verdict.message
