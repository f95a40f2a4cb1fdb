"""Turning patches of pixels into a network's input."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Floats
from eyelab.compiled import kernel

NOISE_FLOOR = 4.0  # grey levels: keeps a flat patch's sensor noise from being blown up


@kernel
def standardise(patches: NDArray[Any], noise_floor: float = NOISE_FLOOR) -> Floats:
    """Flatten each of `patches` (n, height, width) to a row without its brightness and contrast.

    A row is (x - mean) / (std + noise_floor), in grey levels from 0 to 255.
    """
    width = 1
    for side in patches.shape[1:]:
        width *= side
    pixels = np.ascontiguousarray(patches).reshape(len(patches), width)
    rows = np.empty(pixels.shape, np.float32)
    for row in range(len(rows)):
        total = spread = np.float32(0)
        for i in range(width):
            total += np.float32(pixels[row, i])
        mean = total / np.float32(width)
        for i in range(width):
            rows[row, i] = np.float32(pixels[row, i]) - mean
            spread += rows[row, i] * rows[row, i]
        scale = np.float32(1 / (np.sqrt(spread / width) + noise_floor))
        for i in range(width):
            rows[row, i] *= scale
    return rows


def unit_range(patches: NDArray[Any]) -> Floats:
    """Each patch as a row of values from 0 to 1, which a sigmoid can reconstruct."""
    return patches.reshape(len(patches), -1).astype(np.float32) / 255
