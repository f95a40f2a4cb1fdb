"""Our addition after the fusion: a small network that moves each eye by a fraction of a window.

The cascades answer in whole pixels of their search region, 0.036 of the eye distance each.
"""

from collections.abc import Iterator

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.edges import edge_count, edge_directions
from eyelab.cascade.views import Portraits, View, jitter
from eyelab.geometry import transform_each
from eyelab.nn.losses import soft_absolute_error
from eyelab.nn.network import Network
from eyelab.nn.training import train

VIEW = View.of_left_eye((32, 24), distance=45)
CELL = 2  # pixels, for the edges that the network reads
SIZES = (edge_count(VIEW.size, CELL), 192, 64, 64, 2)
UNIT = VIEW.distance / 10  # pixels of the view for an output of 1
LONG_MOVE = 0.5  # of both eyes together, in outputs
BATCH = 128
WEIGHT_PENALTY = 3e-5


def new_refiner(rng: np.random.Generator) -> Network:
    """A refiner that moves nothing until it is trained."""
    network = Network.random(SIZES, "relu", "linear", rng)
    network.layers[-1].weights[:] = 0
    return network


def refine_eyes(refiner: Network, image: Image, eyes: Floats) -> Floats:
    """`eyes` (2, 2), each moved to where the refiner sees its centre.

    It sees best from close by, so after a long move it looks once more.
    """
    for _ in range(2):
        crops, matrices = VIEW.cut_both_sides(image, eyes)
        moves = refiner(edge_directions(crops, CELL))
        eyes = transform_each(matrices, (VIEW.eyes[0] + UNIT * moves)[:, None])[:, 0]
        if np.vdot(moves, moves) < LONG_MOVE**2:
            break
    return eyes


def train_refiner(
    refiner: Network,
    portraits: Portraits,
    steps: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Teach `refiner`, in place, the way from a misplaced left eye to the true one."""

    def objective() -> tuple[float, list[Floats]]:
        crops, eyes = portraits.draw(VIEW, jitter(portraits.true_eyes(BATCH), 0.062, rng), rng)
        targets = ((eyes[:, 0] - VIEW.eyes[0]) / UNIT).astype(np.float32)
        return refiner.objective(
            edge_directions(crops, CELL), targets, soft_absolute_error, WEIGHT_PENALTY
        )

    return train(refiner.parameters, objective, steps, learning_rate)
