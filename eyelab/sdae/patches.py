"""Cutting frames into patches, and merging patches into a map (Tang et al., 3.1 and 3.3).

A patch's position is a row (frame, x, y): the frame's number, and the patch's top left corner.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.compiled import inlined, kernel


def random_positions(
    frames: NDArray[Any], patch_size: int, count: int, rng: np.random.Generator
) -> Ints:
    """Random positions for training patches, anywhere in any of the frames.

    Parameters
    ----------
    frames : array of shape (n, height, width)
    patch_size : int
        The side of a patch, in pixels.
    count : int
        How many positions to draw.
    rng : numpy.random.Generator

    Returns
    -------
    array of shape (count, 3)
        Rows (frame, x, y): the frame's number, and the patch's top left corner.

    Examples
    --------
    A patch as large as the only frame has just one position.

    >>> random_positions(np.zeros((1, 4, 4)), 4, 2, np.random.default_rng(0)).tolist()
    [[0, 0, 0], [0, 0, 0]]
    """
    frame_count, height, width = frames.shape
    if patch_size > min(width, height):
        raise ValueError(f"a patch of {patch_size} does not fit in a {width}x{height} frame")
    return rng.integers(
        (frame_count, width - patch_size + 1, height - patch_size + 1), size=(count, 3)
    )


@kernel
def grid_positions(size: Size, patch_size: int, stride: int) -> Ints:
    """The positions (n, 3) of a grid of patches, `stride` apart, that covers a frame of `size`.

    The paper's grid stops short of the right and bottom edges, so patches that end at those edges
    are added: 8 in all for 36-pixel patches at stride 18 in 80x44.
    """
    if not 1 <= stride <= patch_size <= min(size):
        raise ValueError("to cover a frame, 1 <= stride <= patch size <= frame size must hold")
    last_x, last_y = size[0] - patch_size, size[1] - patch_size
    columns, rows = -(-last_x // stride) + 1, -(-last_y // stride) + 1
    positions = np.zeros((columns * rows, 3), np.int64)
    # Column by column: neighbours then wake the same units, and the product skips more.
    for index in range(len(positions)):
        positions[index, 1] = min(index // rows * stride, last_x)
        positions[index, 2] = min(index % rows * stride, last_y)
    return positions


def pad_to_patch(frame: Image, patch_size: int) -> tuple[Image, tuple[slice, slice]]:
    """`frame` with its edges repeated until a patch fits, and where it lies in the result."""
    height, width = frame.shape
    down, across = max(patch_size - height, 0), max(patch_size - width, 0)
    top, left = down // 2, across // 2
    if down or across:
        frame = np.pad(frame, ((top, down - top), (left, across - left)), "edge")
    return frame, (slice(top, top + height), slice(left, left + width))


@inlined
def _check_inside(x: int, y: int, patch_size: int, size: Size) -> None:
    if min(x, y) < 0 or x > size[0] - patch_size or y > size[1] - patch_size:
        raise ValueError("a patch reaches outside its frame")


@kernel
def cut_patches(frames: NDArray[Any], positions: Ints, patch_size: int) -> Floats:
    """Copy the patches at `positions` (n, 3) out of a stack of frames or maps, as float32."""
    patches = np.empty((len(positions), patch_size, patch_size), np.float32)
    for index in range(len(positions)):
        frame, x, y = positions[index]
        if not 0 <= frame < len(frames):
            raise ValueError("a position names a frame that is not there")
        _check_inside(x, y, patch_size, (frames.shape[2], frames.shape[1]))
        for row in range(patch_size):
            for column in range(patch_size):
                # An unsigned index spares the test for negative ones, so the loop vectorises.
                patches[index, row, column] = frames[frame, y + row, np.uint64(x + column)]
    return patches


@kernel
def merge_patches(patches: Floats, positions: Ints, size: Size) -> Floats:
    """Put patches back at their positions, to make one map (Tang et al., fig. 4a).

    Parameters
    ----------
    patches : array of shape (n, patch_size, patch_size)
    positions : integer array of shape (n, 3)
        Rows (frame, x, y). The frame's number is ignored.
    size : (int, int)
        The map's width and height, in pixels.

    Returns
    -------
    array of shape (height, width)
        At each pixel, the mean of the patches that cover it, or 0 if none does.

    Examples
    --------
    >>> patches = np.float32([np.ones((2, 2)), np.zeros((2, 2))])
    >>> merge_patches(patches, grid_positions((3, 2), 2, 1), (3, 2)).tolist()
    [[1.0, 0.5, 0.0], [1.0, 0.5, 0.0]]
    """
    if len(patches) != len(positions) or patches.shape[1] != patches.shape[2]:
        raise ValueError("each position needs one square patch")
    total = np.zeros((size[1], size[0]), np.float32)
    count = np.zeros_like(total)
    for index in range(len(positions)):
        _, x, y = positions[index]
        _check_inside(x, y, patches.shape[1], size)
        for row in range(patches.shape[1]):
            for column in range(patches.shape[2]):
                total[y + row, np.uint64(x + column)] += patches[index, row, column]
                count[y + row, np.uint64(x + column)] += np.float32(1)
    for y in range(size[1]):
        for x in range(size[0]):
            total[y, x] /= max(count[y, x], np.float32(1))
    return total
