"""Hard pictures made from test faces, in ways that owe nothing to the training's augmentation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageDraw

from eyelab.arrays import Floats, Image
from eyelab.data import Faces, Frames, load_faces
from eyelab.data.extras import load_faceless
from eyelab.data.groups import make_group_photo
from eyelab.data.strips import visible_boxes
from eyelab.geometry import box_centres, eye_distance, place_eyes, similarity, transform_points
from eyelab.resample import warp

PHOTOS = 12  # of each kind of group
# Each kind's size, its faces' widths in pixels, and their rolls in degrees.
GROUPS = {
    "a large face with small ones": ((1600, 1200), [400, *np.linspace(80, 30, 14)], 0),
    "48 of 70 pixels in 12 MP": ((4000, 3000), [70] * 48, 0),
    "tilted 35 degrees beside upright": ((1024, 768), [90] * 12, [0, 35, 0, -35] * 3),
    "24 pixels": ((800, 600), [24] * 20, 0),
}
# Outlines in eye distances, from the point between the eyes.
MASK = [(-1, 0.45), (0, 0.3), (1, 0.45), (0.9, 1.3), (0.4, 1.8), (-0.4, 1.8), (-0.9, 1.3)]
CARD = [(0.2, -0.22), (0.82, -0.22), (0.82, 0.22), (0.2, 0.22)]

Change = Callable[[Image, Floats, np.random.Generator], tuple[Image, Floats]]


def group_photos(kind: str) -> tuple[list[Image], list[Floats]]:
    """Test people of MUCT and HELEN, pasted on photos of scenery; and the eyes in each photo."""
    faces = load_faces("test", "muct").subset(slice(None, None, 2)) + load_faces("test", "helen")
    backgrounds = load_faceless("validation")[:PHOTOS]
    made = [make_group_photo(faces, b, *GROUPS[kind], seed) for seed, b in enumerate(backgrounds)]
    return [photo for photo, _ in made], [eyes for _, eyes in made]


def changed(faces: Faces, change: Change) -> Faces:
    rng = np.random.default_rng(0)
    images, eyes = zip(*map(change, faces.images, faces.eyes, [rng] * len(faces)), strict=True)
    return replace(faces, images=list(images), eyes=np.array(eyes))


def rolled(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """The face in the middle of its picture, at 45 degrees either way."""
    size = image.shape[::-1]
    placed = place_eyes(box_centres((0, 0, *size)), eye_distance(eyes), rng.choice((-45, 45)))
    return warp(image, similarity(placed, eyes), size), placed


def masked(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    return np.where(_inside(MASK, image, eyes), np.uint8(rng.integers(20, 240)), image), eyes


def dimmed(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    return np.rint(0.06 * image).astype(np.uint8), eyes


def behind_card(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """A plain card of any grey over the eye on the image's right."""
    return np.where(_inside(CARD, image, eyes), np.uint8(rng.integers(256)), image), eyes


def behind_skin(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """The face's own cheek over that eye, for a hand."""
    cheek = np.roll(image, -round(0.5 * float(eye_distance(eyes))), axis=0)
    return np.where(_inside(CARD, image, eyes), cheek, image), eyes


def _inside(outline: list[tuple[float, float]], image: Image, eyes: Floats) -> np.ndarray:
    corners = transform_points(similarity(place_eyes((0, 0), 1.0), eyes), outline)
    mask = PIL.Image.new("1", image.shape[::-1])
    PIL.ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 1)
    return np.array(mask)


def single_eyes(faces: Faces) -> Frames:
    """480x360 frames of one eye, whose box is 0.4 to 0.65 of the width."""
    rng, size, images, boxes = np.random.default_rng(0), (480, 360), [], []
    for image, eyes in zip(faces.images, faces.eyes, strict=True):
        placed = place_eyes((0, 0), rng.uniform(0.4, 0.65) / 0.55 * size[0], rng.uniform(-10, 10))
        placed += size * rng.uniform(0.47, 0.53, 2) - placed[rng.integers(2)]
        images.append(warp(image, similarity(placed, eyes), size))
        boxes.append(visible_boxes(placed, size))
    return Frames(images, faces.names, faces.persons, boxes)


def close_camera(image: Image, eyes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """Black beyond the head, and so much light that most of the cheeks are white."""
    angles = np.linspace(0, 2 * np.pi, 40)
    head = _inside(
        list(zip(1.05 * np.cos(angles), 0.3 + 1.7 * np.sin(angles), strict=True)), image, eyes
    )
    cheeks = np.median(
        image[_inside([(-0.7, 0.3), (0.7, 0.3), (0.7, 0.7), (-0.7, 0.7)], image, eyes)]
    )
    return (head * image * (rng.uniform(240, 300) / cheeks)).clip(0, 255).astype(np.uint8), eyes
