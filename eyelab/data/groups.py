"""Group photos put together from labelled portraits, so that every face's eyes are known."""

import math
from collections.abc import Sequence

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Size
from eyelab.data.head import paste, tilted_coordinates
from eyelab.data.sets import Faces
from eyelab.geometry import FACE_SIZE, place_eyes
from eyelab.images import as_grey

HEAD = (1.35, 1.85)  # half the width and the height of the oval that is pasted, in eye distances
BELOW_EYES = 0.2  # from the point between the eyes to the oval's centre
MAX_TRIES = 2000


def make_group_photo(
    faces: Faces,
    background: ArrayLike,
    size: Size,
    widths: Sequence[float],
    rolls: ArrayLike = 0.0,
    random_state: int | None = 0,
) -> tuple[Image, Floats]:
    """Paste random `faces` on a `background`, resized to `size`, so that none overlaps another.

    `widths` are in pixels, and a face is 2.2 eye distances wide. `rolls` are degrees clockwise, for
    all of the faces or for each. Returns the grey photo, and its eyes with shape (faces, 2, 2).
    """
    rng = np.random.default_rng(random_state)
    photo = np.array(PIL.Image.fromarray(as_grey(background)).resize(size))
    distances = np.divide(widths, FACE_SIZE)
    radii = np.ceil(HEAD[1] * distances).astype(int)
    picked = np.resize(rng.permutation(len(faces)), len(widths)).tolist()
    turns, eyes = np.broadcast_to(rolls, len(widths)), []
    for index, distance, radius, roll, (x, y) in zip(
        picked, distances, radii, turns, _scatter(radii, size, rng), strict=True
    ):
        down = np.array([-math.sin(math.radians(roll)), math.cos(math.radians(roll))])
        placed = place_eyes(radius - BELOW_EYES * distance * down, distance, roll)
        part = photo[y - radius : y + radius, x - radius : x + radius]
        u, v = tilted_coordinates(part, placed)
        opacity = (10 * (1 - np.hypot(u / HEAD[0], (v - BELOW_EYES) / HEAD[1]))).clip(0, 1)
        part[:] = np.rint(paste(part, faces.images[index], faces.eyes[index], placed, opacity))
        eyes.append(placed + np.array([x, y]) - radius)
    return photo, np.reshape(eyes, (-1, 2, 2))


def _scatter(radii: np.ndarray, size: Size, rng: np.random.Generator) -> np.ndarray:
    """A centre for each circle, inside a picture of `size` and clear of the others."""
    centres = np.empty((0, 2), int)
    for radius in radii:
        for _ in range(MAX_TRIES if 2 * radius < min(size) else 0):
            centre = rng.integers(radius, np.subtract(size, radius))
            if (np.linalg.norm(centres - centre, axis=1) > radius + radii[: len(centres)]).all():
                centres = np.vstack([centres, centre])
                break
        else:
            raise ValueError(f"the faces do not fit in {size[0]}x{size[1]}: put the largest first")
    return centres
