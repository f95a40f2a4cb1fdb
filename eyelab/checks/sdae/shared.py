"""Inputs and hints that the exercises of several of these lessons use."""

from itertools import product

import numpy as np

from eyelab.arrays import Floats

Box = tuple[int, int, int, int]

BOX = ("x0", "y0", "x1", "y1")
BATCH_MEAN = "a lost factor: the loss is a mean over the rows of the batch"

_SHARED_AREA = "max(across, 0) * max(down, 0)"
# For the solutions that find the area which two rectangles share.
OVERLAP_MISTAKES = {
    "rectangles that do not touch give a negative length, which must count as 0": (
        _SHARED_AREA,
        "across * down",
    ),
    "a gap in just one direction, across or down, already means that nothing is shared": (
        _SHARED_AREA,
        "0 if across <= 0 and down <= 0 else across * down",
    ),
    "two negative lengths make a positive area: set each to 0 before you multiply": (
        _SHARED_AREA,
        "max(across * down, 0)",
    ),
}

FIXED_BOX = (3, 4, 7, 8)
# Before its side, touching it, across either end, around it, inside it, and beyond it.
_SPANS = [(-3, -1), (-2, 0), (-1, 2), (3, 6), (-1, 6), (1, 3), (4, 5), (6, 9)]
# Every way in which a box can lie beside FIXED_BOX, across and down.
NEIGHBOURS = [(3 + x0, 4 + y0, 3 + x1, 4 + y1) for (x0, x1), (y0, y1) in product(_SPANS, _SPANS)]


def random_box(rng: np.random.Generator, size: int) -> Box:
    """A box that starts within `size` pixels of the corner, with sides of up to 2 * size + 1."""
    x0, y0 = rng.integers(size + 1, size=2).tolist()
    width, height = rng.integers(1, 2 * size + 2, size=2).tolist()
    return x0, y0, x0 + width, y0 + height


def random_activations(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """Outputs of sigmoids, from 0.05 to 0.95, with few digits."""
    return rng.integers(1, 20, (rows, columns)) / 20
