"""An image at many scales on one sheet, so that one scan finds faces of every size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.compiled import kernel
from eyelab.resample import mosaic

STEP = 1.25  # from one scale to the next
MARGIN = 3  # pixels of repeated edge around each level, for faces that the border cuts


class Pyramid(NamedTuple):
    """Where the levels lie on the sheet. It depends on the image's size, not on its pixels."""

    image_size: Size
    tiles: Ints  # (levels, 4): x, y, width, height
    allowed: Bools  # the top left pixels of the windows that lie within one level

    def draw(self, image: Image) -> Image:
        """The sheet for `image`."""
        return mosaic(image, self.tiles, MARGIN, self.allowed.shape[::-1])

    def matrices(self, corners: Ints) -> Floats:
        """For windows at `corners` of the sheet, the (n, 2, 3) matrices back into the image."""
        return _matrices(corners, self.tiles, self.image_size)


def pyramid_scales(size: Size, window: int, largest: float) -> list[float]:
    """The scales from `largest` down to the last at which the image still holds a window."""
    scales = []
    while round(min(size) * largest) + 2 * MARGIN >= window:
        scales.append(largest)
        largest /= STEP
    return scales


def plan_pyramid(size: Size, window: int, scales: Sequence[float], rows: slice) -> Pyramid:
    """Lay out an image of `size` at each of `scales`, which fall, in shelves on one sheet.

    Only those `rows` of each level's windows are allowed.
    """
    tiles: list[tuple[int, int, int, int]] = []
    sheet_width = sheet_height = x = y = 0
    for scale in scales:
        width, height = round(size[0] * scale), round(size[1] * scale)
        sheet_width = sheet_width or width + 2 * MARGIN
        if x + width + 2 * MARGIN > sheet_width:  # start a new shelf
            x, y = 0, sheet_height
        tiles.append((x + MARGIN, y + MARGIN, width, height))
        x += width + 2 * MARGIN
        sheet_height = max(sheet_height, y + height + 2 * MARGIN)
    allowed = np.zeros((sheet_height, sheet_width), bool)
    for x, y, width, height in tiles:
        right, bottom = x + width + MARGIN - window, y + height + MARGIN - window
        allowed[y - MARGIN : bottom + 1, x - MARGIN : right + 1][rows] = True
    return Pyramid(size, np.array(tiles, np.int64), allowed)


@kernel
def _matrices(corners: Ints, tiles: Ints, size: Size) -> Floats:
    matrices = np.zeros((len(corners), 2, 3))
    for i in range(len(corners)):
        for tile in tiles:
            x, y = corners[i, 0] - tile[0], corners[i, 1] - tile[1]
            if -MARGIN <= x < tile[2] and -MARGIN <= y < tile[3]:
                for axis, start in enumerate((x, y)):
                    scale = size[axis] / tile[2 + axis]
                    matrices[i, axis, axis] = scale
                    matrices[i, axis, 2] = (start + 0.5) * scale - 0.5
                break
    return matrices
