"""Our addition after the fusion: a small network that moves each eye by a fraction of a window.

The cascades answer in whole pixels of their search region, 0.036 of the eye distance each.
"""

from collections.abc import Iterator

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.crop_network import CropNetwork
from eyelab.cascade.views import Portraits, View, jitter
from eyelab.geometry import transform_each
from eyelab.nn.losses import soft_absolute_error
from eyelab.nn.training import train

VIEW = View.of_left_eye((36, 28), distance=44)
CELL = 2  # pixels, for the edges that the network reads
HIDDEN = (192, 64, 64)
OUTPUTS = 2  # the move along x and y, in tenths of the eye distance
LONG_MOVE = 0.4  # of both eyes together, in outputs
BATCH = 128
WEIGHT_PENALTY = 3e-5


def new_refiner(rng: np.random.Generator) -> CropNetwork:
    """A refiner that moves nothing until it is trained."""
    refiner = CropNetwork.random(VIEW, CELL, (*HIDDEN, OUTPUTS), rng)
    refiner.network.layers[-1].weights[:] = 0
    return refiner


def refine_eyes(refiner: CropNetwork, image: Image, eyes: Floats) -> Floats:
    """`eyes` (2, 2), each moved to where the refiner sees its centre.

    It sees best from close by, so after a long move it looks again.
    """
    view = refiner.view
    for _ in range(3):
        crops, matrices = view.cut_both_sides(image, eyes)
        moves = refiner(crops)
        eyes = transform_each(matrices, (view.eyes[0] + view.distance / 10 * moves)[:, None])[:, 0]
        if np.vdot(moves, moves) < LONG_MOVE**2:
            break
    return eyes


def train_refiner(
    refiner: CropNetwork,
    portraits: Portraits,
    steps: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Teach `refiner`, in place, the way from a misplaced left eye to the true one."""
    view, network = refiner.view, refiner.network

    def objective() -> tuple[float, list[Floats]]:
        crops, eyes = portraits.draw(view, jitter(portraits.true_eyes(BATCH), 0.075, rng), rng)
        targets = ((eyes[:, 0] - view.eyes[0]) * (10 / view.distance)).astype(np.float32)
        return network.objective(
            refiner.inputs(crops), targets, soft_absolute_error, WEIGHT_PENALTY
        )

    return train(network.parameters, objective, steps, learning_rate)
