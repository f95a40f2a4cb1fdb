"""Cutting frames into patches, and merging patches into a map (Tang et al., 3.1 and 3.3).

A patch's place is a row (frame, x, y): the frame's number, and the patch's top left corner.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.compiled import kernel


def random_places(
    frames: NDArray[Any], patch_size: int, count: int, rng: np.random.Generator
) -> Ints:
    """`count` places for training, anywhere in a stack of `frames` (n, height, width)."""
    frame_count, height, width = frames.shape
    if patch_size > min(width, height):
        raise ValueError(f"a patch of {patch_size} does not fit in a {width}x{height} frame")
    return rng.integers(
        (frame_count, width - patch_size + 1, height - patch_size + 1), size=(count, 3)
    )


@kernel
def grid_places(size: Size, patch_size: int, stride: int) -> Ints:
    """Places `stride` apart that cover one frame of `size`.

    The paper's grid stops short of the right and bottom edges, so patches flush with them are
    added: 8 in all for 36-pixel patches at stride 18 in 80x44.
    """
    if not 1 <= stride <= patch_size <= min(size):
        raise ValueError("to cover a frame, 1 <= stride <= patch size <= frame size must hold")
    last_x, last_y = size[0] - patch_size, size[1] - patch_size
    columns, rows = -(-last_x // stride) + 1, -(-last_y // stride) + 1
    places = np.zeros((columns * rows, 3), np.int64)
    # Column by column: neighbours then wake the same units, and the product skips more.
    for index in range(len(places)):
        places[index, 1] = min(index // rows * stride, last_x)
        places[index, 2] = min(index % rows * stride, last_y)
    return places


def pad_to_patch(frame: Image, patch_size: int) -> tuple[Image, tuple[slice, slice]]:
    """`frame` with its edges repeated until a patch fits, and where it lies in the result."""
    height, width = frame.shape
    down, across = max(patch_size - height, 0), max(patch_size - width, 0)
    top, left = down // 2, across // 2
    if down or across:
        frame = np.pad(frame, ((top, down - top), (left, across - left)), "edge")
    return frame, (slice(top, top + height), slice(left, left + width))


@kernel
def _check_inside(x: int, y: int, patch_size: int, size: Size) -> None:
    if min(x, y) < 0 or x > size[0] - patch_size or y > size[1] - patch_size:
        raise ValueError("a patch reaches outside its frame")


@kernel
def cut_patches(frames: NDArray[Any], places: Ints, patch_size: int) -> Floats:
    """The patches at `places` in a stack of `frames`, as float32 (n, patch_size, patch_size)."""
    patches = np.empty((len(places), patch_size, patch_size), np.float32)
    for index in range(len(places)):
        frame, x, y = places[index]
        if not 0 <= frame < len(frames):
            raise ValueError("a place names a frame that is not there")
        _check_inside(x, y, patch_size, (frames.shape[2], frames.shape[1]))
        for row in range(patch_size):
            for column in range(patch_size):
                # An unsigned index spares the test for negative ones, so the loop vectorises.
                patches[index, row, column] = frames[frame, y + row, np.uint64(x + column)]
    return patches


@kernel
def merge_patches(patches: Floats, places: Ints, size: Size) -> Floats:
    """One map of `size` from the `patches` at `places`. Where they overlap, their mean."""
    if len(patches) != len(places) or patches.shape[1] != patches.shape[2]:
        raise ValueError("each place needs one square patch")
    total = np.zeros((size[1], size[0]), np.float32)
    count = np.zeros_like(total)
    for index in range(len(places)):
        _, x, y = places[index]
        _check_inside(x, y, patches.shape[1], size)
        for row in range(patches.shape[1]):
            for column in range(patches.shape[2]):
                total[y + row, np.uint64(x + column)] += patches[index, row, column]
                count[y + row, np.uint64(x + column)] += np.float32(1)
    for y in range(size[1]):
        for x in range(size[0]):
            total[y, x] /= max(count[y, x], np.float32(1))
    return total
