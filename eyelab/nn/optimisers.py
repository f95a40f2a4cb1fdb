"""Optimisers: given gradients, they move the parameters downhill, in place."""

import numpy as np

from eyelab.arrays import Floats
from eyelab.compiled import kernel

MEAN_MEMORY, SQUARE_MEMORY = 0.9, 0.999  # Adam's beta_1 and beta_2


class SGD:
    """Plain stochastic gradient descent, as in the paper, on a list of weights and biases."""

    def __init__(self, parameters: list[Floats]) -> None:
        self.parameters = parameters

    def step(self, gradients: list[Floats], rate: float) -> None:
        """Subtract `rate` times its gradient from each parameter."""
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter -= rate * gradient


class Adam:
    """Gradient descent in which each weight's step is scaled by its own recent gradients."""

    def __init__(self, parameters: list[Floats]) -> None:
        if not all(parameter.flags.c_contiguous for parameter in parameters):
            raise ValueError("Adam updates in place, so it needs C-contiguous parameters")
        self.parameters = [parameter.reshape(-1) for parameter in parameters]
        self.means = [np.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [np.zeros_like(parameter) for parameter in self.parameters]
        self.steps = 0

    def step(self, gradients: list[Floats], rate: float) -> None:
        """Update the running averages with `gradients`, and move each parameter."""
        self.steps += 1
        # Both averages start at 0; this undoes the bias that it gives their first values.
        rate *= np.sqrt(1 - SQUARE_MEMORY**self.steps) / (1 - MEAN_MEMORY**self.steps)
        for parameter, mean, square, gradient in zip(
            self.parameters, self.means, self.squares, gradients, strict=True
        ):
            _adam_update(parameter, mean, square, np.ravel(gradient), np.float32(rate))


@kernel
def _adam_update(
    parameter: Floats, mean: Floats, square: Floats, gradient: Floats, rate: np.float32
) -> None:
    if len(gradient) != len(parameter):
        raise ValueError("a gradient and its parameter differ in size")
    for i in range(len(parameter)):
        # The tiny offset keeps a dead unit's averages from decaying into slow subnormal numbers.
        value = gradient[i] + np.float32(1e-15)
        mean[i] += np.float32(1 - MEAN_MEMORY) * (value - mean[i])
        square[i] += np.float32(1 - SQUARE_MEMORY) * (value * value - square[i])
        parameter[i] -= rate * mean[i] / (np.sqrt(square[i]) + np.float32(1e-8))


OPTIMISERS = {"sgd": SGD, "adam": Adam}
