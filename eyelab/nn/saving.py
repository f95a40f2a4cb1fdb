"""A network as named arrays, for a model file, and back."""

from typing import Any

import numpy as np

from eyelab.nn.activations import ACTIVATIONS
from eyelab.nn.convolution import Convolution
from eyelab.nn.dense import Dense
from eyelab.nn.network import Network
from eyelab.nn.packed import PackedMatrix
from eyelab.storage import Arrays, nest, numbered


def network_to_arrays(network: Network) -> Arrays:
    """Each layer's weights, scales, bias and activation, under the layer's number."""
    arrays: dict[str, Any] = {}
    for number, layer in enumerate(network.layers):
        if type(layer) not in (Dense, Convolution):
            raise ValueError(f"a model file holds only dense layers and convolutions, not {layer}")
        is_packed = isinstance(layer.weights, PackedMatrix)
        matrix = layer.weights if is_packed else PackedMatrix(layer.weights)
        fields = {
            "levels": matrix.levels,
            "scales": matrix.scales,
            "bias": layer.bias,
            "activation": np.array(layer.activation.name),
        }
        if isinstance(layer, Convolution):
            fields["layout"] = np.array(layer.layout)
        arrays |= nest(str(number), fields)
    return arrays


def network_from_arrays(arrays: Arrays) -> Network:
    """The reverse of `network_to_arrays`. The network is packed for prediction."""
    layers: list[Dense] = []
    for fields in numbered(arrays):
        levels, scales, bias = fields["levels"], fields["scales"], fields["bias"]
        is_matrix = levels.ndim == 2 and levels.size > 0
        if not (is_matrix and levels.shape[1:] == scales.shape == bias.shape):
            raise ValueError("a layer's weights, scales and bias differ in size")
        if not all(np.isfinite(array).all() for array in (levels, scales, bias)):
            raise ValueError("a layer holds NaN or infinity")
        activation = ACTIVATIONS[str(fields["activation"])]
        after_relu = bool(layers) and layers[-1].activation.name == "relu"
        parts = levels, bias.astype(np.float32), activation
        is_dense = "layout" not in fields
        layer = Dense(*parts) if is_dense else Convolution(*parts, *fields["layout"].tolist())
        layer.weights = PackedMatrix(levels, scales, after_relu, len(levels) // layer.inputs)
        layers.append(layer)
    if not layers:
        raise ValueError("a network has no layers")
    return Network(layers)
