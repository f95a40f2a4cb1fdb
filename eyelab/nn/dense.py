"""The dense layer, with its forward step beside its backward step."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.activations import ACTIVATIONS, Activation
from eyelab.nn.packed import PackedMatrix
from eyelab.options import choose


@dataclass(repr=False, eq=False)
class Dense:
    """One fully connected layer: a = f(x W + b), where each row of x is a sample.

    Parameters
    ----------
    weights : array of shape (inputs, outputs)
        W. In a network that is packed for prediction, it is a `PackedMatrix`.
    bias : array of shape (outputs,)
        b.
    activation : Activation
        f, from `eyelab.nn.activations.ACTIVATIONS`.

    Examples
    --------
    >>> layer = Dense(np.array([[1.0, -1.0]]), np.zeros(2), ACTIVATIONS["relu"])
    >>> layer.forward(np.array([[3.0]])).tolist()
    [[3.0, 0.0]]
    """

    weights: Any  # an array while training; a PackedMatrix for prediction
    bias: Floats
    activation: Activation

    @classmethod
    def random(
        cls, inputs: int, outputs: int, activation: str, rng: np.random.Generator
    ) -> "Dense":
        """An untrained layer, with Glorot's uniform initialisation.

        Its weights are sized so that signals neither grow nor fade from layer to layer.
        """
        limit = np.sqrt(6 / (inputs + outputs))
        weights = rng.uniform(-limit, limit, (inputs, outputs)).astype(np.float32)
        function = choose("activation", activation, ACTIVATIONS, allow_own=False)
        return cls(weights, np.zeros(outputs, np.float32), function)

    @property
    def inputs(self) -> int:
        """The number of values that the layer reads."""
        return self.weights.shape[0]

    @property
    def outputs(self) -> int:
        """The number of its units."""
        return self.weights.shape[1]

    def forward(self, x: Floats) -> Floats:
        """The output a, of shape (samples, outputs), for `x` of shape (samples, inputs).

        Maps from a convolution are first flattened, to one row for each sample.
        """
        x = _as_rows(x)
        if isinstance(self.weights, PackedMatrix) and x.ndim == 2:  # the same, in one step
            return self.weights.forward(x[:, None, None], self.bias, self.activation)[:, 0, 0]
        z = x @ self.weights
        z += self.bias
        return self.activation.function(z)

    def backward(self, x: Floats, a: Floats, gradient: Floats) -> tuple[list[Floats], Floats]:
        """Backpropagate `gradient`, which is dL/da, through the forward step from `x` to `a`.

        Returns [dL/dW, dL/db], and delta = dL/dz, where z = x W + b. `pass_back` takes delta on to
        the layer before.
        """
        delta = gradient * self.activation.derivative(a)
        return [_as_rows(x).T @ delta, delta.sum(axis=0)], delta

    def pass_back(self, delta: Floats) -> Floats:
        """dL/dx, which is dL/da for the layer before."""
        return delta @ self.weights.T

    def __repr__(self) -> str:
        return f"Dense({self.inputs} -> {self.outputs}, {self.activation})"


def _as_rows(x: Floats) -> Floats:
    x = np.asarray(x)
    return x.reshape(len(x), math.prod(x.shape[1:])) if x.ndim == 4 else x
