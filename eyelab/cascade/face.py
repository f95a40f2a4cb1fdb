"""`Face`: what the locator says of one face, and its aligned picture."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.geometry import place_eyes, similarity, transform_points
from eyelab.images.grey import as_channels
from eyelab.options import check_pair
from eyelab.resample import warp

CROP_SIZE = (256, 320)
MAX_CROP_SIDE = 8192
CROP_EYE_DISTANCE = 71 / 256  # of a crop's shorter side
CROP_EYE_ROW = 130 / 320  # of its height


@dataclass(frozen=True, eq=False)
class Face:
    """One face that `EyeLocator.locate` found, in pixels of the image that it was given.

    Attributes
    ----------
    eyes : array of shape (2, 2)
        The (x, y) of each eye's centre, the one on the image's left first.
    box : array of shape (4,)
        (x0, y0, x1, y1): a square 2.2 eye distances wide, clipped to the image. A turned
        face gets the width that it would have from the front.
        `image[y0:y1, x0:x1]` is the face.
    score : float
        The face finder's confidence, from 0 to 1. It is over `min_score` for a face that the
        finder found itself, and may be lower for one that was given with `near`.
    estimated : bool
        True if no cascade fired on one of the eyes. The paper's method then has no answer, and
        the face finder's guess stands in for it.
    visible : array of shape (2,)
        False for an eye that is covered, as by a hand or dark glasses, turned away, or outside
        the image. Its position is then a guess from the rest of the face.
    openness : array of shape (2,)
        The probability that each eye is open. It says nothing of an eye that is not visible.
    """

    eyes: Floats
    box: Ints
    score: float
    estimated: bool
    visible: Bools
    openness: Floats

    @property
    def area(self) -> int:
        """The number of pixels in `box`, by which faces are ranked."""
        x0, y0, x1, y1 = self.box.tolist()
        return (x1 - x0) * (y1 - y0)

    def crop(self, image: ArrayLike, size: Size = CROP_SIZE) -> Image:
        """Cut this face out of its `image`, grey or in colour, upright and scaled by its eyes.

        `size` is the crop's width and height. At (256, 320), the eyes are at (92, 130) and (163,
        130). Beyond the image, its edge is repeated.
        """
        check_pair("size", size, 2, MAX_CROP_SIDE)
        pixels, (width, height) = as_channels(image), map(int, size)
        midpoint = (width - 1) / 2, CROP_EYE_ROW * height
        matrix = similarity(place_eyes(midpoint, CROP_EYE_DISTANCE * min(size)), self.eyes)
        # Only the part under the crop is split into channels, which is slow for a whole photo.
        corners = transform_points(
            matrix, [(x, y) for x in (-3, width + 2) for y in (-3, height + 2)]
        )
        last = np.subtract(pixels.shape[1::-1], 1)
        x0, y0 = (corners.min(axis=0) - 1).clip(0, last).astype(int)
        x1, y1 = (corners.max(axis=0) + 1).clip(0, last).astype(int)
        matrix[:, 2] -= (x0, y0)
        part = np.atleast_3d(pixels)[y0 : y1 + 1, x0 : x1 + 1].transpose(2, 0, 1)
        channels = [warp(channel, matrix, (width, height)) for channel in part]
        return np.dstack(channels).reshape(height, width, *pixels.shape[2:])
