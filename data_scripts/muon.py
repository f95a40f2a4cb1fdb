"""Muon (Jordan et al., 2024), which trains the face finder in fewer steps than Adam does."""

import numpy as np

from eyelab.arrays import Floats
from eyelab.nn.optimisers import Adam

MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
ADAM_SHARE = 0.15  # of the learning rate


class Muon:
    """Momentum, with each hidden layer's step made orthogonal, so that no direction dominates it.

    The biases and the first and last layers are left to Adam.
    """

    def __init__(self, parameters: list[Floats]) -> None:
        self.hidden = range(2, len(parameters) - 2, 2)
        self.matrices = [parameters[index] for index in self.hidden]
        self.velocities = [np.zeros_like(matrix) for matrix in self.matrices]
        self.adam = Adam(self._others(parameters))

    def _others(self, arrays: list[Floats]) -> list[Floats]:
        return [array for index, array in enumerate(arrays) if index not in self.hidden]

    def step(self, gradients: list[Floats], rate: float) -> None:
        self.adam.step(self._others(gradients), ADAM_SHARE * rate)
        for index, matrix, velocity in zip(
            self.hidden, self.matrices, self.velocities, strict=True
        ):
            velocity *= MOMENTUM
            velocity += gradients[index]
            matrix *= 1 - rate * WEIGHT_DECAY
            matrix -= rate * orthogonalise(gradients[index] + MOMENTUM * velocity)


def orthogonalise(matrix: Floats) -> Floats:
    """A tall `matrix` with all its singular values moved to 1, except those that are nearly 0."""
    squares, directions = np.linalg.eigh(matrix.T @ matrix)
    inverse_root = directions / np.sqrt(abs(squares) + 1e-5 * squares[-1] + 1e-30) @ directions.T
    return matrix @ inverse_root
