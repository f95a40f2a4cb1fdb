"""What the face finder learns from: faces as the scan meets them, and pictures without one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.additions.proposer import COARSE, FACE_WINDOW, HaarProposer
from eyelab.cascade.additions.pyramid import MARGIN, Pyramid, plan_pyramid, pyramid_scales
from eyelab.cascade.negatives import Scene
from eyelab.cascade.views import Portraits
from eyelab.data.harsh import coarsen
from eyelab.data.occlusion import cover_eyes
from eyelab.geometry import eye_distance, place_eyes, scale_points
from eyelab.images import as_grey, by_position, image_size
from eyelab.nn.view import View

FACE_PORTRAIT = View.of_face((68, 68), distance=17, eye_row=26.5)
USUAL_ROLL, MAX_ROLL = 30.0, 54.0  # degrees
COVERED, TINY = 0.07, 0.25  # the fractions of faces with a hidden eye, and of very few pixels
STRETCH = 0.07
MAX_SHORT_SIDE = 240  # the most pixels that a background's short side is scanned at
LARGEST_SCALES = (0.35, 0.45, 0.55)  # in turn; the smallest faces are searched for at 0.5
MISPLACED = 0.55  # eye distances: a window whose eyes are further off than this is no face


def draw_portraits(
    view: View, photos: Sequence[ArrayLike], eyes: Floats, copies: int, rng: np.random.Generator
) -> Portraits:
    """So many harshly augmented `copies` of each face; some with a hidden eye, and some tiny."""
    portraits = Portraits.from_photos(view, photos, eyes, copies, rng, "harsh")
    for image in portraits.images:
        if rng.random() < COVERED:
            image[:] = cover_eyes(image.astype(np.float32), view.eyes, rng)[0].clip(0, 255)
        if rng.random() < TINY:
            image[:] = coarsen(image, rng.uniform(10, 16) / view.distance)
    crop_tightly(portraits, rng)
    return portraits


def crop_tightly(portraits: Portraits, rng: np.random.Generator) -> None:
    """Cut a quarter of the portraits close to the face and repeat the edge, as a border would."""
    (left, row), (right, _) = portraits.view.eyes
    distance = portraits.view.distance
    for index in np.flatnonzero(rng.random(len(portraits.images)) < 1 / 4):
        image = portraits.images[index]
        margins = rng.uniform((-0.1, -0.1, 0.15, 0.9), (0.8, 0.8, 0.8, 1.7)) * distance
        x0, x1, y0, y1 = np.rint((left, right, row, row) + margins * (-1, 1, -1, 1)).astype(int)
        cut_left, cut_right, cut_top, cut_bottom = rng.random(4) < 0.55
        if cut_left:
            image[:, :x0] = image[:, [x0]]
        if cut_right:
            image[:, x1:] = image[:, [x1]]
        if cut_top:
            image[:y0] = image[y0]
        if cut_bottom:
            image[y1:] = image[y1]


def draw_windows(faces: Portraits, count: int, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Windows on rolled faces, between two scales and two positions; and their true eyes."""
    distance = faces.view.distance
    shifts = rng.uniform(-1, 1, (count, 2)) * (0.11, 0.17) * distance
    midpoints = faces.view.eyes.mean(axis=0) + shifts
    usual = rng.triangular(-USUAL_ROLL, 0, USUAL_ROLL, count)
    rolls = np.where(rng.random(count) < 0.5, usual, rng.uniform(-MAX_ROLL, MAX_ROLL, count))
    guesses = place_eyes(midpoints, distance * 1.15 ** rng.uniform(-1, 1, count), rolls)
    return faces.draw(COARSE, guesses, rng, STRETCH)


class NegativePyramids(Sequence[Scene]):
    """Packed pyramids to take negatives from, each drawn when it is asked for.

    The negatives are every window of the `backgrounds`, and the windows on each labelled face that
    have the wrong size or position. The rest of a photo is not used: it may hold other faces.
    """

    def __init__(
        self, backgrounds: Sequence[ArrayLike], photos: Sequence[ArrayLike], eyes: Floats
    ) -> None:
        self.backgrounds, self.photos = by_position(backgrounds), by_position(photos)
        self.eyes = eyes

    def __len__(self) -> int:
        return len(self.backgrounds) + len(self.photos)

    def __getitem__(self, index: Any) -> Any:
        image, pyramid = self.open(index)
        return Scene(pyramid.draw(image), pyramid.allowed)

    def open(self, index: int) -> tuple[Image, Pyramid]:
        """A picture, and the layout of its pyramid, in which only the negatives are allowed."""
        photo = index - len(self.backgrounds)
        image = as_grey(self.backgrounds[index] if photo < 0 else self.photos[photo])
        scale = min(MAX_SHORT_SIDE / min(image.shape), LARGEST_SCALES[index % len(LARGEST_SCALES)])
        if photo >= 0:
            scale = min(scale, 5 * COARSE.distance / float(eye_distance(self.eyes[photo])))
        scales = pyramid_scales(image_size(image), HaarProposer.levels.step, scale)
        if not scales:
            raise ValueError(f"a picture of shape {image.shape} is too small to train on")
        pyramid = plan_pyramid(image_size(image), FACE_WINDOW, scales)
        pyramid = pyramid._replace(allowed=HaarProposer.scanned(pyramid))
        if photo >= 0:
            pyramid = pyramid._replace(allowed=_misplaced(pyramid, self.eyes[photo]))
        return image, pyramid


def _misplaced(pyramid: Pyramid, eyes: Floats) -> Bools:
    """The windows that overlap the face with `eyes`, but have the wrong size or position."""
    allowed = np.zeros_like(pyramid.allowed)
    midpoint = COARSE.eyes.mean(axis=0)
    for x, y, width, height in pyramid.tiles:
        scale = np.divide((width, height), pyramid.image_size)
        left, right = scale_points(eyes, scale) + np.array([x, y])
        distance = float(np.linalg.norm(right - left))
        across = np.arange(x - MARGIN, x + width) + midpoint[0] - (left[0] + right[0]) / 2
        down = np.arange(y - MARGIN, y + height) + midpoint[1] - (left[1] + right[1]) / 2
        off_centre = np.hypot(across, down[:, None])
        on_face = np.hypot(across, down[:, None] - 0.4 * distance) < 1.3 * distance
        is_wrong_size = not 0.55 < distance / COARSE.distance < 1.8
        is_wrong = is_wrong_size | (off_centre > MISPLACED * max(distance, COARSE.distance))
        allowed[y - MARGIN : y + height, x - MARGIN : x + width] = on_face & is_wrong
    return allowed & pyramid.allowed
