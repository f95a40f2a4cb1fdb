"""Scenes: small views of a head before a cluttered background. They show what an eye is *not*."""

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.data.augment import augment
from eyelab.data.backgrounds import SIDE, make_backgrounds
from eyelab.data.head import oval, paste, tilted_coordinates
from eyelab.data.sets import Faces, Frames
from eyelab.data.strips import EYE_DISTANCE, visible_boxes
from eyelab.geometry import place_eyes
from eyelab.resample import resize

BACKGROUND_COUNT = 60
EMPTY_FRACTION = 0.3  # of the scenes, which show no head
MAX_ROLL = 15.0  # degrees
# From the middle of a scene to the point between the eyes, as (x, y) in eye distances.
MIN_SHIFT, MAX_SHIFT = (-1.0, -1.5), (1.0, 0.9)


def make_scenes(
    faces: Faces, per_face: int = 1, *, size: Size = (32, 18), random_state: int | None = 0
) -> Frames:
    """Augmented frames at the scale of a strip that show any part of a head, or what is behind it.

    There are `per_face` for each face, and three in ten show only a made-up background. They have a
    box on what is visible of each eye, and are for training, not for reporting.
    """
    rng = np.random.default_rng(random_state)
    backgrounds = make_backgrounds(min(BACKGROUND_COUNT, len(faces) * per_face), random_state)
    images: list[Image] = []
    boxes: list[Floats] = []
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        for _ in range(per_face):
            scene = _random_crop(backgrounds[rng.integers(len(backgrounds))], size, rng)
            if rng.random() < EMPTY_FRACTION:
                images.append(scene)
                boxes.append(np.empty((0, 4)))
                continue
            distance = rng.uniform(*EYE_DISTANCE) * size[0]
            midpoint = np.divide(size, 2) + rng.uniform(MIN_SHIFT, MAX_SHIFT) * distance
            placed = place_eyes(midpoint, distance, rng.uniform(-MAX_ROLL, MAX_ROLL))
            pasted = paste(scene, image, eyes, placed, _random_oval(scene, placed, rng))
            images.append(augment(pasted.astype(np.uint8), placed, rng))
            boxes.append(visible_boxes(placed, size))
    return Frames(images, faces.names.repeat(per_face), faces.persons.repeat(per_face), boxes)


def _random_crop(background: Image, size: Size, rng: np.random.Generator) -> Image:
    """A random part of `background`, of the shape of `size` and resized to it."""
    span = np.ceil(rng.uniform(0.08, 0.7) * SIDE / max(size) * np.array(size)).astype(int)
    x, y = rng.integers(SIDE - span)
    return resize(np.ascontiguousarray(background[y : y + span[1], x : x + span[0]]), size)


def _random_oval(scene: Image, eyes: Floats, rng: np.random.Generator) -> Floats:
    """A head's opacity. It is off centre, since one eye of a turned head is near its outline."""
    u, v = tilted_coordinates(scene, eyes)
    aside, half_width, half_height = rng.uniform((-0.35, 1.1, 1.5), (0.35, 1.3, 1.9))
    return oval(u - aside, v - 0.2, half_width, half_height, softness=0.1)
