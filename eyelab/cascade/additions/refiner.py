"""Our addition after the fusion: a small network that moves each eye by a fraction of a window.

The cascades answer in whole pixels of their search region, 0.036 of the eye distance each. The
refiner reads histograms of oriented gradients around that answer, and outputs a correction.
"""

from collections.abc import Iterator

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.views import Portraits, jitter
from eyelab.geometry import transform_each
from eyelab.nn.crop_network import CropNetwork
from eyelab.nn.losses import soft_absolute_error
from eyelab.nn.view import View

VIEW = View.of_left_eye((36, 28), distance=44)
REFINER_CELL = 2  # pixels: the side of a cell of the histograms
HIDDEN_UNITS = (192, 64, 64)
OUTPUTS = 2  # the move along x and y, in tenths of the eye distance
LONG_MOVE = 0.4  # the length of both eyes' moves together, in tenths of the eye distance
MAX_PASSES = 3
BATCH_SIZE = 128
WEIGHT_PENALTY = 3e-5


def new_refiner(rng: np.random.Generator) -> CropNetwork:
    """A refiner that moves nothing until it is trained."""
    refiner = CropNetwork.random(VIEW, REFINER_CELL, (*HIDDEN_UNITS, OUTPUTS), rng)
    refiner.network.layers[-1].weights[:] = 0
    return refiner


def refine_eyes(
    refiner: CropNetwork, image: Image, eyes: Floats, across: Floats | None = None
) -> Floats:
    """Move each of a face's (2, 2) `eyes` to where a locator's `refiner_` sees its centre.

    They should start within about 0.15 eye distances of it. The refiner is most accurate from close
    by, so after a long move it looks again. `across` is as in `View.cut_both_sides`.
    """
    view = refiner.view
    for _ in range(MAX_PASSES):
        crops, matrices = view.cut_both_sides(image, eyes, across)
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
    """Train `refiner`, in place, to move a misplaced left eye to the true one. Yields each loss."""

    def draw_batch() -> tuple[Image, Floats]:
        guesses = jitter(portraits.true_eyes(BATCH_SIZE), 0.075, rng)
        crops, eyes = portraits.draw(refiner.view, guesses, rng)
        return crops, refiner.view.offsets(eyes)[:, 0]

    return refiner.fit(draw_batch, soft_absolute_error, WEIGHT_PENALTY, steps, learning_rate)
