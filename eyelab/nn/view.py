"""`View`: a crop of a face in which the eyes are at fixed points, whatever its size and roll."""

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Size
from eyelab.geometry import both_sides, box_centres, similarities
from eyelab.resample import warp_each


class View:
    """A way to crop faces: the crop's (width, height), and the two points where the `eyes` lie.

    The second is `distance` pixels to the right of `left_eye`, and may be outside the crop.
    """

    def __init__(self, size: Size, left_eye: ArrayLike, distance: float) -> None:
        self.size, self.distance = size, distance
        self.eyes: Floats = np.add(left_eye, [[0.0, 0.0], [distance, 0.0]])

    @classmethod
    def of_left_eye(cls, size: Size, distance: float) -> "View":
        """A view with the left eye in its middle."""
        return cls(size, box_centres((0, 0, *size)), distance)

    @classmethod
    def of_face(cls, size: Size, distance: float, eye_row: float) -> "View":
        """A view with both eyes in the row `eye_row`, equally far from its middle."""
        return cls(size, ((size[0] - 1 - distance) / 2, eye_row), distance)

    def cut(self, images: Image, eyes: Floats) -> tuple[Image, Floats]:
        """A crop for each of `eyes` (n, 2, 2), and the matrices from the crops back to `images`.

        `images` is a stack of n. If it holds only one image, every crop is cut from that.
        """
        matrices = similarities(self.eyes[None], eyes)
        return warp_each(images, matrices, self.size), matrices

    def cut_both_sides(
        self, image: Image, eyes: Floats, across: Floats | None = None
    ) -> tuple[Image, Floats]:
        """Cut one face twice, plain and mirrored, so that a model of the left eye does both eyes.

        Returns the two crops, and the matrices (2, 2, 3) from them back to `image`. A turned head's
        eyes are too close together to give the crops' size and roll. These then come from `across`:
        the vector from its left eye to its right one, if it looked at the camera.
        """
        matrices = both_sides(self.eyes, eyes, across)
        return warp_each(image[None], matrices, self.size), matrices

    def seen_from(self, guesses: Floats) -> Floats:
        """The matrices that take points of an image into the crops cut at `guesses`."""
        return similarities(guesses, self.eyes[None])

    def offsets(self, eyes: Floats) -> Floats:
        """How far `eyes` (..., 2, 2) in a crop are from the view's own, in tenths of its distance.

        That is the unit in which the networks give positions.
        """
        return ((eyes - self.eyes) * (10 / self.distance)).astype(np.float32)
