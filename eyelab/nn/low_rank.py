"""Our addition: making a trained network smaller, by splitting each layer into two thin ones."""

from collections.abc import Sequence

import numpy as np
from sklearn.decomposition import PCA

from eyelab.arrays import Floats
from eyelab.nn.activations import ACTIVATIONS
from eyelab.nn.dense import Dense
from eyelab.nn.network import Network


def factorise(network: Network, x: Floats, ranks: Sequence[int]) -> Network:
    """Replace each dense layer by two, which pass its sums through their principal components.

    A layer's weights W usually have full rank, but on real inputs its sums z = x W + b vary in far
    fewer directions. With the first k of them as the columns of V, and m the mean of z,

        z is about ((z - m) V) V^T + m.

    So n x u weights become (n + u) x k. A layer that would not get smaller is kept as it is.
    `ranks` has k for each layer, and `x` several times as many typical inputs as the largest k.
    """
    layers: list[Dense] = []
    for layer, rank in zip(network.trainable().layers, ranks, strict=True):
        is_smaller = rank * (layer.inputs + layer.outputs) < layer.inputs * layer.outputs
        parts = _split(layer, x, rank) if is_smaller else [layer]
        layers += parts
        x = Network(parts)(x)  # so that the next layer is measured on what it will really get
    return Network(layers)


def _split(layer: Dense, x: Floats, rank: int) -> list[Dense]:
    pca = PCA(rank, random_state=0).fit(x @ layer.weights + layer.bias)
    v, mean = pca.components_.T.astype(np.float32), pca.mean_.astype(np.float32)
    first = Dense(layer.weights @ v, (layer.bias - mean) @ v, ACTIVATIONS["linear"])
    return [first, Dense(np.ascontiguousarray(v.T), mean, layer.activation)]
