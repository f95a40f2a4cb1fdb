"""Strips: frames like an iris camera's, cut from labelled faces. Every reported F1 uses them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.data.augment import augment
from eyelab.data.sets import Faces, Frames
from eyelab.geometry import (
    as_eyes,
    box_areas,
    box_centres,
    clip_boxes,
    eye_boxes,
    place_eyes,
    resize_matrix,
    scale_boxes,
    similarity,
    transform_points,
)
from eyelab.images import as_grey
from eyelab.resample import warp

STRIP_SIZE = (480, 268)
EYE_DISTANCE = (0.38, 0.52)  # as fractions of the width
FREE_HEIGHTS, FREE_EYE_DISTANCE = (480, 360, 270, 160), (0.25, 0.60)
MAX_TURN = 10.0  # degrees
MAX_SHIFT = 0.25  # of the width and of the height
EYELESS_FRACTION = 0.1
EYELESS_RISE = 0.4  # eye distances above the top edge
MIN_VISIBLE = 0.6  # of a box that is not wholly outside
MAX_TRIES = 1000
MAX_EYELESS_TRIES = 50  # a head that leans far may have no placement that hides both eyes


def make_strips(
    faces: Faces,
    per_face: int = 1,
    *,
    size: Size = STRIP_SIZE,
    augmented: bool = False,
    random_state: int | None = 0,
) -> Frames:
    """Cut `per_face` random strips, like an iris camera's frames, from each labelled face.

    The eyes are 0.38 to 0.52 of the width apart, shifted, and rotated by up to 10 degrees. One
    strip in ten shows no eyes. A smaller `size` gives the same strips resized, which saves memory.
    `augmented` varies light, focus and eyewear: use it for training, and not for reporting.
    """
    rng = np.random.default_rng(random_state)
    to_size = resize_matrix(STRIP_SIZE, size)
    images, boxes = [], []
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        for _ in range(per_face):
            placed = draw_placement(eyes, rng)
            strip, strip_boxes = cut_strip(image, eyes, placed, size)
            if augmented:
                strip = augment(strip, transform_points(to_size, placed), rng)
            images.append(strip)
            boxes.append(strip_boxes)
    return Frames(images, faces.names.repeat(per_face), faces.persons.repeat(per_face), boxes)


def make_free_frames(
    faces: Faces,
    per_face: int = 1,
    *,
    heights: Sequence[int] = FREE_HEIGHTS,
    random_state: int | None = 0,
) -> Frames:
    """Cut strips of many shapes and scales, which stand for other people's cameras.

    They are 480 pixels wide and one of `heights` high, with eyes 0.25 to 0.60 of the width apart.
    """
    rng = np.random.default_rng(random_state)
    images, boxes = [], []
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        for height in rng.choice(heights, per_face).tolist():
            size = (STRIP_SIZE[0], height)
            placed = draw_placement(eyes, rng, size, FREE_EYE_DISTANCE)
            images.append(warp(image, similarity(placed, eyes), size))
            boxes.append(visible_boxes(placed, size))
    return Frames(images, faces.names.repeat(per_face), faces.persons.repeat(per_face), boxes)


def strips_on_demand(faces: Faces, per_face: int) -> Frames:
    """The strips of `make_strips`, each cut when asked for: 10,000 would fill 1.3 GB."""
    faces = faces.subset(np.arange(len(faces)).repeat(per_face))
    rng = np.random.default_rng(0)
    placed = np.array([draw_placement(eyes, rng) for eyes in faces.eyes])
    strips = _UncutStrips(faces.images, faces.eyes, placed)
    return Frames(strips, faces.names, faces.persons, [visible_boxes(eyes) for eyes in placed])


def draw_placement(
    eyes: Floats,
    rng: np.random.Generator,
    size: Size = STRIP_SIZE,
    distances: tuple[float, float] = EYE_DISTANCE,
) -> Floats:
    """Choose at random where a photo's `eyes`, of shape (2, 2), go in a strip of `size`.

    `distances` bound the eye distance, as fractions of the width. Each eye's box is either at least
    60% inside the strip, or wholly outside it.
    """
    across, down = eyes[1] - eyes[0]
    roll = np.degrees(np.arctan2(down, across))
    centre = box_centres((0, 0, *size))
    eyeless = rng.random() < EYELESS_FRACTION
    for attempt in range(MAX_TRIES):
        distance = rng.uniform(*distances) * size[0]
        midpoint = centre + rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2) * size
        if eyeless and attempt < MAX_EYELESS_TRIES:
            midpoint[1] = -0.5 - EYELESS_RISE * distance
        placed = place_eyes(midpoint, distance, roll + rng.uniform(-MAX_TURN, MAX_TURN))
        boxes = eye_boxes(placed)
        visible = box_areas(clip_boxes(boxes, size)) / box_areas(boxes)
        if ((visible == 0) | (visible >= MIN_VISIBLE)).all():
            return placed
    raise ValueError(f"eyes at {eyes.tolist()} fit in no strip")


def cut_strip(
    image: Image, eyes: Floats, placed: Floats, size: Size = STRIP_SIZE
) -> tuple[Image, Floats]:
    """The strip that shows `eyes` at `placed`, and the boxes of those that are visible."""
    strip = warp(image, similarity(placed, eyes) @ resize_matrix(size, STRIP_SIZE), size)
    return strip, scale_boxes(visible_boxes(placed), STRIP_SIZE, size)


def strip_around(image: Image, eyes: Floats) -> Image:
    """Cut a level strip with the `eyes` in its middle, which suits `LabelMapDetector` best."""
    middle = (np.array(STRIP_SIZE) - 1) / 2
    placed = place_eyes(middle, np.mean(EYE_DISTANCE) * STRIP_SIZE[0])
    return warp(as_grey(image), similarity(placed, as_eyes([eyes])[0]), STRIP_SIZE)


def visible_boxes(placed: Floats, size: Size = STRIP_SIZE) -> Floats:
    """A box on each eye at `placed`, clipped to the frame. One that is wholly outside is left out.

    >>> visible_boxes(np.array([(399.5, 99.5), (599.5, 99.5)])).round().tolist()
    [[345.0, 65.0, 455.0, 135.0]]
    """
    boxes = clip_boxes(eye_boxes(placed), size)
    return boxes[box_areas(boxes) > 0]


@dataclass(frozen=True)
class _UncutStrips(Sequence[Image]):
    """A sequence of strips, each of which is cut from its photo when it is read."""

    photos: Sequence[Image]
    eyes: Floats
    placed: Floats

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: Any) -> Any:
        parts = self.photos[index], self.eyes[index], self.placed[index]
        return _UncutStrips(*parts) if isinstance(index, slice) else cut_strip(*parts)[0]
