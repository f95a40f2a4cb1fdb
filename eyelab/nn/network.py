"""A network of layers: the forward pass, backpropagation, and the objective with its penalties."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.dense import Dense
from eyelab.nn.losses import Loss
from eyelab.nn.packed import PackedMatrix, quantise


class Network:
    """A feed-forward network of `layers`, in order. Call it with a batch to get its outputs."""

    def __init__(self, layers: Sequence[Dense]) -> None:
        self.layers = list(layers)
        for before, after in pairwise(self.layers):
            # A dense layer after a convolution reads all the channels of all the pixels.
            flattens = type(before) is not Dense and type(after) is Dense
            if after.inputs % before.outputs if flattens else after.inputs != before.outputs:
                raise ValueError(f"{before} does not fit {after}")

    @classmethod
    def random(
        cls, sizes: Sequence[int], hidden: str, output: str, rng: np.random.Generator
    ) -> "Network":
        """An untrained network of dense layers. `sizes` counts the inputs, then each layer's units.

        `hidden` and `output` name the activations: "relu", "sigmoid", "tanh" or "linear".
        """
        names = [hidden] * (len(sizes) - 2) + [output]
        shapes = zip(pairwise(sizes), names, strict=True)
        return cls([Dense.random(*shape, name, rng) for shape, name in shapes])

    @property
    def sizes(self) -> list[int]:
        """The units of the input and of each layer. For convolutions, their channels."""
        return [self.layers[0].inputs, *(layer.outputs for layer in self.layers)]

    @property
    def parameters(self) -> list[Floats]:
        """[W1, b1, W2, b2, ...], the order in which gradients come too."""
        return [array for layer in self.layers for array in (layer.weights, layer.bias)]

    def expect(self, inputs: int, outputs: int) -> None:
        """Raise unless the network has so many inputs and outputs."""
        if (self.sizes[0], self.sizes[-1]) != (inputs, outputs):
            raise ValueError(f"{self} should have {inputs} inputs and {outputs} outputs")

    def forward(self, x: Floats) -> list[Floats]:
        """The batch `x` and then every layer's output, all of which backpropagation needs."""
        outputs = [x]
        for layer in self.layers:
            outputs.append(layer.forward(outputs[-1]))
        return outputs

    def __call__(self, x: Floats) -> Floats:
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(
        self, outputs: list[Floats], gradient: Floats, extra: dict[int, Floats] | None = None
    ) -> list[Floats]:
        """Backpropagate a loss's `gradient` at the last of `outputs` to each of `parameters`.

        `outputs` is what `forward` returned. `extra[i]` is the gradient of a penalty on the hidden
        layer `outputs[i]`.
        """
        gradients: list[Floats] = []
        for index, layer in reversed(list(enumerate(self.layers))):
            of_layer, delta = layer.backward(outputs[index], outputs[index + 1], gradient)
            gradients = of_layer + gradients
            if index > 0:
                gradient = layer.pass_back(delta).reshape(outputs[index].shape)
                if extra and index in extra:
                    gradient += extra[index]
        return gradients

    def objective(
        self,
        x: Floats,
        targets: Floats,
        loss: Loss,
        weight_penalty: float = 0.0,
        hidden_penalty: Callable[[Floats], tuple[float, Floats]] | None = None,
    ) -> tuple[float, list[Floats]]:
        """The `loss` on a batch, with its penalties, and a gradient for each of `parameters`.

        `weight_penalty` multiplies the sum of the squared weights. `hidden_penalty(activations)`
        returns a value and its gradient, and is added for each hidden layer that is not linear.
        """
        outputs = self.forward(x)
        value, gradient = loss(outputs[-1], targets)
        extra = {}
        if hidden_penalty:
            for index, layer in enumerate(self.layers[:-1], start=1):
                if layer.activation.name != "linear":  # such a layer's units are never off
                    penalty, extra[index] = hidden_penalty(outputs[index])
                    value += penalty
        gradients = self.backward(outputs, gradient, extra)
        return value + self.penalise_weights(weight_penalty, gradients), gradients

    def penalise_weights(self, strength: float, gradients: list[Floats]) -> float:
        """lambda sum ||W||^2 (Tang et al., eq. 2). Adds its gradient to `gradients`."""
        if strength == 0:
            return 0.0
        for layer, gradient in zip(self.layers, gradients[::2], strict=True):
            gradient += 2 * strength * layer.weights
        return strength * sum(float(np.vdot(layer.weights, layer.weights)) for layer in self.layers)

    def trainable(self) -> "Network":
        """A copy with plain float32 weights."""
        return self._with_weights([np.array(layer.weights, np.float32) for layer in self.layers])

    def packed(self, int8: bool = False) -> "Network":
        """A copy that predicts faster and cannot be trained. `int8` rounds the weights too."""
        matrices = [np.asarray(layer.weights) for layer in self.layers]
        after_relu = [False, *(layer.activation.name == "relu" for layer in self.layers[:-1])]
        parts = [quantise(matrix) if int8 else (matrix, None) for matrix in matrices]
        taps = [layer.weights.shape[0] // layer.inputs for layer in self.layers]
        each = zip(parts, after_relu, taps, strict=True)
        return self._with_weights([PackedMatrix(*part, *how) for part, *how in each])

    def _with_weights(self, matrices: list[Any]) -> "Network":
        pairs = zip(matrices, self.layers, strict=True)
        return Network([replace(old, weights=new, bias=old.bias.copy()) for new, old in pairs])

    def __repr__(self) -> str:
        activations = ", ".join(layer.activation.name for layer in self.layers)
        return f"Network({'-'.join(map(str, self.sizes))}; {activations})"
