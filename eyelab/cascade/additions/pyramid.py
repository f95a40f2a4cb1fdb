"""A packed pyramid: copies of an image at many scales, side by side in one picture.

Each copy is a level. One scan of the picture, with one size of window, finds faces of many sizes.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.compiled import kernel
from eyelab.images.grey import remove_haze
from eyelab.resample import mosaic

MARGIN = 3  # pixels of repeated edge around each level, for faces that the border cuts
STRIDE = 8  # pixels between the cells of a label map; a packed pyramid's sides are multiples of it
LAST_SIDE = 8  # pixels: no level has a shorter side
COARSE_SIDE = 42  # pixels: the levels whose short side is at most this are all packed together


class Levels(NamedTuple):
    """The pyramid that a first stage needs. Its scales do not depend on the faces asked for."""

    top: float  # the largest level's scale
    step: float  # the scale step: each level is this many times smaller than the one before
    smallest: float  # the smallest eye distance, in a level's pixels, that it finds there
    together: int  # levels in one packed pyramid
    window: int  # the side of what is scanned, in pixels


class Pyramid(NamedTuple):
    """The layout of a packed pyramid. It depends on the image's size, not on its pixels."""

    image_size: Size
    tiles: Ints  # (levels, 4): the x, y, width and height of each level
    allowed: Bools  # true at the top left pixel of each window to scan; none spans two levels

    def draw(self, image: Image) -> Image:
        """The packed pyramid of `image`. A faded one is darkened: its logarithm would be flat."""
        packed = mosaic(image, self.tiles, MARGIN, self.allowed.shape[::-1])
        x, y, width, height = self.tiles[0].tolist()
        return remove_haze(packed, packed[y : y + height, x : x + width])

    def matrices(self, corners: Ints) -> Floats:
        """For windows with top left `corners` (n, 2), the (n, 2, 3) matrices into the image."""
        matrices = np.zeros((len(corners), 2, 3))
        _fill_matrices(corners, self.tiles, self.image_size, matrices)
        return matrices


def pyramid_scales(size: Size, step: float, largest: float) -> list[float]:
    """The scales from `largest` down to the last at which the image could still show a face."""
    scales = []
    while round(min(size) * largest) >= LAST_SIDE:
        scales.append(largest)
        largest /= step
    return scales


@lru_cache(maxsize=8)  # a video's frames, and most folders' photos, share one size
def plan_search(size: Size, levels: Levels, distance: float) -> list[tuple[Pyramid, float]]:
    """The packed pyramids that hold the faces of eye `distance` and more, smallest levels first.

    With each comes the eye distance down to which the search is then done.
    """
    skipped = max(math.floor(math.log(levels.top * distance / levels.smallest, levels.step)), 0)
    scales = pyramid_scales(size, levels.step, levels.top / levels.step**skipped)
    coarse = [scale for scale in scales if scale * min(size) <= COARSE_SIDE]
    ends = range(len(scales) - len(coarse), 0, -levels.together)
    groups = [coarse, *(scales[max(end - levels.together, 0) : end] for end in ends)]
    return [(plan_pyramid(size, levels.window, g), levels.smallest / g[0]) for g in groups if g]


def plan_pyramid(size: Size, window: int, scales: Sequence[float]) -> Pyramid:
    """Lay out an image of `size` at `scales`, largest first, in rows from left to right.

    `window` is the side of what will be scanned, in pixels.
    """
    tiles: list[tuple[int, int, int, int]] = []
    packed_width = packed_height = x = y = 0
    for scale in scales:
        width, height = round(size[0] * scale), round(size[1] * scale)
        packed_width = packed_width or width + 2 * MARGIN
        if x + width + 2 * MARGIN > packed_width:  # start a new row of levels
            x, y = 0, packed_height
        tiles.append((x + MARGIN, y + MARGIN, width, height))
        x += width + 2 * MARGIN
        packed_height = max(packed_height, y + height + 2 * MARGIN)
    allowed = np.zeros([side + -side % STRIDE for side in (packed_height, packed_width)], bool)
    for x, y, width, height in tiles:
        right, bottom = x + width + MARGIN - window, y + height + MARGIN - window
        allowed[y - MARGIN : bottom + 1, x - MARGIN : right + 1] = True
    return Pyramid(size, np.array(tiles, np.int64), allowed)


@kernel
def _fill_matrices(corners: Ints, tiles: Ints, size: Size, matrices: Floats) -> None:
    """Find each corner's level, and from that the window's scale and position in the image."""
    for i in range(len(corners)):
        for tile in tiles:
            x, y = corners[i, 0] - tile[0], corners[i, 1] - tile[1]
            if min(x, y) >= -MARGIN and max(x - tile[2], y - tile[3]) < MARGIN:
                for axis, start in enumerate((x, y)):
                    scale = size[axis] / tile[2 + axis]
                    matrices[i, axis, axis] = scale
                    matrices[i, axis, 2] = (start + 0.5) * scale - 0.5
                break
