"""What the shipped detectors learn from: all that a search over scales may show the network.

That is eyes of about the right size, anywhere in the frame and under any camera, with boxes; and
without boxes the rest of a face, and things that are no face at all.
"""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.data import Faces
from eyelab.data.backgrounds import make_backgrounds
from eyelab.data.harsh import augment_harshly, degrade
from eyelab.data.head import come_close, light_head, turn_head
from eyelab.data.occlusion import close_eyes, wear_mask
from eyelab.data.strips import visible_boxes
from eyelab.geometry import box_areas, eye_boxes, eye_distance, place_eyes, similarities
from eyelab.nn.view import View
from eyelab.resample import warp_each
from eyelab.sdae.scale_search import USUAL_DISTANCE

CHANGES = {close_eyes: 0.05, wear_mask: 0.03, turn_head: 0.08, light_head: 0.05, come_close: 0.15}
ON_EYES, ON_FACE, ON_NOTHING = 12, 1, 2  # frames from each augmented face
MAX_SCALING = 1.18
PLAIN = 0.15  # the fraction of faces that are left as they were taken
NO_BOXES = np.empty((0, 4))


def training_frames(
    faces: Faces, copies: int, size: Size, rng: np.random.Generator
) -> tuple[list[Image], list[Floats]]:
    """Frames of `size` from so many augmented `copies` of each face, and their boxes."""
    distance = USUAL_DISTANCE * size[0]
    view = portrait_view(min(2 * distance, 46))
    textures = make_backgrounds(200, 0)
    frames: list[Image] = []
    boxes: list[Floats] = []
    for photo, eyes in zip(faces.images, faces.eyes, strict=True):
        portrait = view.cut(photo[None], eyes[None])[0][0]
        for _ in range(copies):
            placed = place_face(size, distance, rng)
            new = list(cut(vary(portrait, view, rng), view.eyes, placed, size))
            new += [beside_face(photo, eyes, textures, size, rng) for _ in range(ON_NOTHING)]
            for frame, its_boxes in zip_longest(new, map(eye_boxes, placed), fillvalue=NO_BOXES):
                x0, y0, x1, y1 = crop_and_pad(frame, rng)
                inside = its_boxes.clip((x0, y0, x0, y0), (x1, y1, x1, y1))
                frames.append(frame)
                boxes.append(inside[box_areas(inside) > 0])
    return frames, boxes


def place_face(size: Size, distance: float, rng: np.random.Generator) -> Floats:
    """Eyes in or near the frame; and then further off, so that it shows the mouth or the hair."""
    near = size * rng.normal(0.5, (0.17, 0.19), (ON_EYES, 2))
    far = size * rng.uniform((0, -0.9), (1, 1.4), (ON_FACE, 2))
    count = ON_EYES + ON_FACE
    distances = distance * MAX_SCALING ** rng.uniform(-1, 1, count)
    return place_eyes(np.vstack([near, far]), distances, rng.normal(0, 9, count))


def beside_face(
    photo: Image, eyes: Floats, textures: list[Image], size: Size, rng: np.random.Generator
) -> Image:
    """A part of the photo away from its eyes, turned so that another face is no longer upright."""
    width = np.exp(rng.uniform(np.log(max(size[0], 50)), np.log(200)))
    centre = rng.uniform(0.1, 0.9, 2) * photo.shape[::-1]
    is_clear = np.linalg.norm(centre - eyes, axis=1).min() > 0.4 * (width + eye_distance(eyes))
    source = photo if is_clear else textures[rng.integers(len(textures))]
    centre = centre if is_clear else rng.uniform(80, 240, 2)
    across = place_eyes(centre, width, rng.choice((-90, 90)) + rng.uniform(-45, 45))
    return cut(source, across, place_eyes(np.divide([size], 2), [size[0]]), size)[0]


def cut(image: Image, points: Floats, placed: Floats, size: Size) -> Image:
    """A frame for each of `placed`, which is where the two `points` of `image` land in it."""
    return warp_each(image[None], similarities(placed, points[None]), size)


def crop_and_pad(frame: Image, rng: np.random.Generator) -> tuple[int, int, int, int]:
    """Now and then repeat an inner edge outwards, as the search pads a small frame.

    `frame` is changed in place. Returns the box of what is left of it.
    """
    height, width = frame.shape
    top = bottom = left = right = 0
    if rng.random() < 0.18:
        top, bottom = (height * rng.uniform(0, 0.28, 2)).astype(int)
        frame[:top], frame[height - bottom :] = frame[top], frame[-1 - bottom]
    if rng.random() < 0.05:
        left, right = (width * rng.uniform(0, 0.35, 2)).astype(int)
        frame[:, :left], frame[:, width - right :] = frame[:, [left]], frame[:, [-1 - right]]
    return left, top, width - right, height - bottom


def checker_frames(
    faces: Faces, copies: int, rng: np.random.Generator
) -> Iterator[tuple[Image, Floats]]:
    """Finer frames of many shapes and scales, with their boxes. Every other one shows no eyes."""
    view, textures = portrait_view(40), make_backgrounds(200, 0)
    for photo, eyes in zip(faces.images, faces.eyes, strict=True):
        portrait = view.cut(photo[None], eyes[None])[0][0]
        for _ in range(copies):
            width = round(view.distance / np.exp(rng.uniform(np.log(0.27), np.log(1.1))))
            size = (width, round(width * rng.uniform(0.3, 1.1)))
            placed = place_eyes(size * rng.normal(0.5, 0.2, 2), view.distance, rng.normal(0, 10))
            boxes = visible_boxes(placed, size)
            if (box_areas(boxes) > 0.5 * box_areas(eye_boxes(placed))[0]).all():
                yield cut(vary(portrait, view, rng), view.eyes, placed[None], size)[0], boxes
            size = (140, int(rng.integers(60, 140)))
            if rng.random() < 0.5:
                yield beside_face(photo, eyes, textures, size, rng), NO_BOXES
            else:
                yield below_eyes(photo, eyes, size, rng), NO_BOXES


def below_eyes(photo: Image, eyes: Floats, size: Size, rng: np.random.Generator) -> Image:
    """The nose, the mouth and the collar. Of all things, a mouth looks most like an eye."""
    distance = size[0] * rng.uniform(0.22, 0.6)
    midpoint = (size[0] * rng.uniform(0.2, 0.8), -distance * rng.uniform(0.3, 0.7))
    frame = cut(photo, eyes, place_eyes([midpoint], [distance], rng.normal(0, 7)), size)[0]
    return degrade(frame, distance, rng)


def portrait_view(distance: float) -> View:
    return View.of_face((round(4 * distance), round(3.5 * distance)), distance, 1.3 * distance)


def vary(portrait: Image, view: View, rng: np.random.Generator) -> Image:
    return portrait if rng.random() < PLAIN else augment_harshly(portrait, view.eyes, rng, CHANGES)
