"""Histograms of oriented gradients (HOG): an input that light and shade hardly change."""

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.compiled import kernel
from eyelab.lanes import fill, load, store, where

DIRECTIONS = 8
_ANGLES = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


def hog_length(size: Size, cell: int) -> int:
    """The length of a row of `gradient_histograms` for crops of `size`."""
    return ((size[0] - 2) // cell - 1) * ((size[1] - 2) // cell - 1) * DIRECTIONS


@kernel
def gradient_histograms(crops: Image, cell: int, noise_floor: float) -> Floats:
    """A row of histograms of oriented gradients for each of the uint8 `crops` (n, height, width).

    A histogram says how fast the crop brightens in 8 directions, in one block of 2x2 cells, each
    `cell` pixels a side. Every block is normalised by its own contrast, so an eye in shadow counts
    as much as one in light. Gradients under `noise_floor` grey levels a pixel are not scaled up.
    """
    rows, columns = (crops.shape[1] - 2) // cell, (crops.shape[2] - 2) // cell
    if min(rows, columns) < 2:
        raise ValueError("the crops are too small for their cells")
    cosines, sines = load(_COSINES, 0, DIRECTIONS), load(_SINES, 0, DIRECTIONS)
    cells = np.empty((rows, columns, DIRECTIONS), np.float32)
    blocks = np.empty((len(crops), rows - 1, columns - 1, DIRECTIONS), np.float32)
    one = np.uint64(1)  # unsigned indices spare the test for negative ones
    for i in range(len(crops)):
        for row in range(rows):
            for column in range(columns):
                total = fill(np.float32(0), DIRECTIONS)
                for down_cell in range(cell):
                    for across_cell in range(cell):
                        y = np.uint64(1 + row * cell + down_cell)
                        x = np.uint64(1 + column * cell + across_cell)
                        across = np.float32(crops[i, y, x + one]) - np.float32(crops[i, y, x - one])
                        down = np.float32(crops[i, y + one, x]) - np.float32(crops[i, y - one, x])
                        gradients = cosines * across + sines * down
                        total += where(gradients > 0, gradients, 0)
                store(cells, (row * columns + column) * DIRECTIONS, total)
        for row in range(rows - 1):
            for column in range(columns - 1):
                energy = np.float32((noise_floor * 4 * cell * cell) ** 2)
                for k in range(DIRECTIONS):
                    value = cells[row, column, k] + cells[row, column + 1, k]
                    value += cells[row + 1, column, k] + cells[row + 1, column + 1, k]
                    blocks[i, row, column, k] = value
                    energy += value * value
                scale = np.float32(4) / np.sqrt(energy)
                for k in range(DIRECTIONS):
                    blocks[i, row, column, k] = blocks[i, row, column, k] * scale - np.float32(1)
    return blocks.reshape(len(crops), (rows - 1) * (columns - 1) * DIRECTIONS)
