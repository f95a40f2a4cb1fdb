"""What the face finder learns from: tiles for the proposer, and crops for the verifier."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from training_data import mixed_faces
from wider import load_wider

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.cascade.additions.face_samples import draw_portraits
from eyelab.cascade.additions.proposer import STRIDE
from eyelab.cascade.additions.suppression import face_centre
from eyelab.cascade.additions.verifier import ANCHORS, EYES
from eyelab.compiled import kernel
from eyelab.data.backgrounds import make_backgrounds
from eyelab.data.extras import load_faceless
from eyelab.geometry import eye_distance, place_eyes, similarities, transform_each
from eyelab.images import image_size, read_image
from eyelab.nn.view import View
from eyelab.resample import resize, warp

PORTRAIT = View.of_face((96, 96), distance=16, eye_row=41)
PORTRAIT_COPIES, MADE_UP_BACKGROUNDS = 6, 400
SMALLEST = 8.0  # pixels between the anchors: a smaller face is a blur, and is not learned
FROM_CROWDS = 0.7  # the fraction of the faces drawn that are WIDER's; the rest are portraits

# Sizes are distances between anchors, in a tile's pixels. The pyramid gives every face 5 to 10.
PAINTED, LEFT_ALONE, TOO_LARGE = (4.6, 12.0), (3.0, 18.0), (12.0, 45.0)
ON_CENTRE = 0.71 * STRIDE  # pixels: just far enough that every face has a cell
NO_LABEL = -1

NO_FACES = np.empty((0, 5, 2))
Item = TypeVar("Item")


class Scene(NamedTuple):
    """A picture and its faces. A face's points are its anchors, its nose and its eyes."""

    image: Image
    points: Floats = NO_FACES
    has_points: Bools = np.empty(0, bool)  # if not, the anchors are rough, and the eyes unknown
    is_portrait: bool = False  # then it is augmented already, and may show unlabelled faces


class Scenes:
    """All the training pictures, from which faces and backgrounds are drawn at random."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.crowds = [
            Scene(read_image(path), points, has_points)
            for path, _, has_points, points in load_wider("train")
        ]
        self.faces = [
            (scene, points)
            for scene in self.crowds
            for points in scene.points[scene.has_points]
            for _ in range(_copies(points))
        ]
        faces = mixed_faces(muct=1, cuhk=1, helen=3, pointing=2)
        portraits = draw_portraits(PORTRAIT, faces.images, faces.eyes, PORTRAIT_COPIES, rng)
        labels = frontal_points(PORTRAIT.eyes[None]), np.ones(1, bool)
        self.portraits = [Scene(image, *labels, is_portrait=True) for image in portraits.images]
        pictures = [*6 * list(load_faceless("train")), *make_backgrounds(MADE_UP_BACKGROUNDS)]
        self.backgrounds = [Scene(picture) for picture in pictures]

    def face(self, rng: np.random.Generator) -> tuple[Scene, Floats]:
        """A random face: its scene and its points."""
        if rng.random() < FROM_CROWDS:
            return pick(self.faces, rng)
        scene = pick(self.portraits, rng)
        return scene, scene.points[0]

    def anywhere(self, rng: np.random.Generator) -> tuple[Scene, Floats, float]:
        """A random scene, a point in it, and a scale such as a pyramid's levels have."""
        is_crowd = rng.random() < 0.8
        scene = pick(self.crowds if is_crowd else self.backgrounds, rng)
        scale = (0.6 if is_crowd else 0.9) / 12 ** (rng.random() ** 1.5)
        return scene, rng.random(2) * image_size(scene.image), scale


def _copies(points: Floats) -> int:
    """How often a face of a crowd is listed. Most are small and frontal, so the others repeat."""
    size = eye_distance(points[ANCHORS])
    is_turned = eye_distance(points[EYES]) < 0.6 * size
    return int(size >= SMALLEST) * (1 + int(size >= 1.5 * SMALLEST) + int(is_turned))


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.random() * len(items))]


def frontal_points(eyes: Floats) -> Floats:
    """The points of faces of which only the `eyes` (n, 2, 2) are known."""
    return np.concatenate([eyes, np.full((len(eyes), 1, 2), np.nan), eyes], axis=1)


def log_uniform(limits: tuple[float, float], rng: np.random.Generator) -> float:
    return limits[0] * (limits[1] / limits[0]) ** rng.random()


def tile_matrix(centre: Floats, scale: float, side: int, rng: np.random.Generator) -> Floats:
    """From a tile's pixels to its scene's. A third are turned, and half are mirrored."""
    angle = np.radians(rng.uniform(-52, 52) if rng.random() < 1 / 3 else rng.normal(0, 3))
    cosine, sine, flip = np.cos(angle) / scale, np.sin(angle) / scale, pick((-1, 1), rng)
    linear = np.array([[flip * cosine, -sine], [flip * sine, cosine]])
    return np.column_stack([linear, centre - linear.sum(axis=1) * (side - 1) / 2])


def cut_tile(image: Image, matrix: Floats, side: int) -> Image:
    """Cut at twice the size and then halved, so that it is as sharp as a pyramid's level."""
    finer = matrix @ np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    return resize(warp(image, finer, (2 * side, 2 * side)), (side, side))


def draw_tiles(
    scenes: Scenes, count: int, side: int, rng: np.random.Generator
) -> tuple[Image, Ints, Floats]:
    """Tiles, most of them around a face; and each cell's label and anchors."""
    tiles, cells = np.empty((count, side, side), np.uint8), (count, side // STRIDE, side // STRIDE)
    labels, anchors = np.zeros(cells, np.int8), np.full((*cells, 2, 2), np.nan, np.float32)
    is_plain = np.empty(count, bool)
    for index in range(count):
        if rng.random() < 0.6:
            scene, points = scenes.face(rng)
            size = log_uniform(PAINTED if rng.random() < 0.88 else TOO_LARGE, rng)
            scale = min(size / np.hypot(*points[1] - points[0]), 1.2)
            centre = face_centre(points) + rng.uniform(-0.4, 0.4, 2) * side / scale
        else:
            scene, centre, scale = scenes.anywhere(rng)
        matrix = tile_matrix(centre, scale, side, rng)
        tiles[index] = cut_tile(scene.image, matrix, side)
        labels[index], is_plain[index] = NO_LABEL if scene.is_portrait else 0, not scene.is_portrait
        paint_labels(matrix, scene.points, scene.has_points, labels[index], anchors[index])
    tiles[is_plain] = vary_light(tiles[is_plain], rng)
    return tiles, labels, anchors


@kernel
def paint_labels(
    matrix: Floats, points: Floats, has_points: Bools, labels: Ints, anchors: Floats
) -> None:
    """Paint a tile's label map: 1 on the centre of a face, NO_LABEL beside it, and 0 elsewhere.

    `matrix` maps the tile into the scene that has these `points`. A cell on or near the centre of
    a face also gets its `anchors`, measured from the cell.
    """
    (a, b, left), (c, d, top) = matrix
    determinant = a * d - b * c
    nearest, pair = np.full(labels.shape, 1e9), np.empty((2, 2))
    for face in range(len(points)):
        for k in range(2):
            x, y = points[face, k if determinant > 0 else 1 - k]  # a mirror swaps left and right
            pair[k, 0] = (d * (x - left) - b * (y - top)) / determinant
            pair[k, 1] = (a * (y - top) - c * (x - left)) / determinant
        size, (x, y) = np.hypot(pair[1, 0] - pair[0, 0], pair[1, 1] - pair[0, 1]), face_centre(pair)
        is_painted = has_points[face] and PAINTED[0] <= size <= PAINTED[1]
        for row in range(len(labels)):
            for column in range(labels.shape[1]):
                away = np.sqrt((x - STRIDE * column) ** 2 + (y - STRIDE * row) ** 2)
                is_taken, is_on = labels[row, column] == 1, is_painted and away <= ON_CENTRE
                if away > max(1.2 * size, STRIDE + 1) or (is_taken and not is_painted):
                    continue
                if not LEFT_ALONE[0] <= size <= LEFT_ALONE[1] * (1 if has_points[face] else 1.5):
                    # Part of a much larger face is known to be no face, even in a portrait.
                    if len(points) == 1:
                        labels[row, column] = 0
                elif away < nearest[row, column] or (is_on and not is_taken):
                    nearest[row, column] = away
                    labels[row, column] = 1 if is_on else NO_LABEL
                    if has_points[face] and away <= STRIDE:
                        anchors[row, column, :, 0] = pair[:, 0] - STRIDE * column
                        anchors[row, column, :, 1] = pair[:, 1] - STRIDE * row


def vary_light(images: Image, rng: np.random.Generator) -> Image:
    """Each of `images` with its own gamma, exposure, ramp of light, haze and noise."""
    count, side, _ = images.shape

    def normal(spread: float, shape: tuple[int, ...] = (count, 1, 1)) -> Floats:
        return spread * rng.standard_normal(shape, np.float32)

    def now_and_then(fraction: float) -> Floats:
        return (rng.random((count, 1, 1)) < fraction) * rng.random((count, 1, 1), np.float32)

    across = np.linspace(-1, 1, side, dtype=np.float32)
    ramp = now_and_then(0.4) * (normal(0.7) * across + normal(0.5) * across[:, None])
    exposure = normal(0.2) - 3 * now_and_then(0.1)
    light = np.exp(np.log((images + np.float32(1)) / 256) * np.exp(normal(0.25)) + ramp + exposure)
    haze = 0.4 * now_and_then(0.15) * np.exp(exposure)
    noise = 5 * now_and_then(0.4) * np.exp(exposure / 2) * normal(1, (1, side, side))
    return (255 * (light * (1 - haze) + haze * 0.7) + noise).clip(0, 255).astype(np.uint8)


def displace(anchors: Floats, spread: Floats, rng: np.random.Generator) -> Floats:
    """Anchors (n, 2, 2) moved, scaled and turned. A `spread` of 1 is the proposer at its worst."""
    size, (across, down) = eye_distance(anchors), (anchors[:, 1] - anchors[:, 0]).T
    x, y, growth, turn = spread * rng.standard_normal((4, len(anchors)))
    midpoints = anchors.mean(axis=1) + 0.27 * size[:, None] * np.column_stack([x, y])
    degrees = np.degrees(np.arctan2(down, across)) + 18 * turn
    return place_eyes(midpoints, size * np.exp(0.27 * growth), degrees)


def cut_crops(
    view: View, scenes: Sequence[Scene], anchors: Floats, points: Floats, rng: np.random.Generator
) -> tuple[Image, Floats]:
    """A crop of each scene at `anchors`, half of them mirrored; and the `points` in them."""
    stretch = np.tile(np.eye(3), (len(anchors), 1, 1))  # longer, shorter and slanted faces
    stretch[:, :2, 1:] += rng.normal(0, 0.05, (len(anchors), 2, 1)) * (1, -view.eyes[0, 1])
    matrices = similarities(view.eyes[None], anchors) @ stretch
    crops = np.array([warp(s.image, m, view.size) for s, m in zip(scenes, matrices, strict=True)])
    points = transform_each(
        np.linalg.inv(stretch)[:, :2], transform_each(view.seen_from(anchors), points)
    )
    is_mirrored = rng.random(len(crops)) < 0.5
    crops[is_mirrored] = crops[is_mirrored, :, ::-1]
    points[is_mirrored] = points[is_mirrored][:, [1, 0, 2, 4, 3]] * (-1, 1) + (view.size[0] - 1, 0)
    is_plain = np.array([not scene.is_portrait for scene in scenes])
    crops[is_plain] = vary_light(cover_some(crops[is_plain], rng), rng)
    return crops, points


def cover_some(crops: Image, rng: np.random.Generator) -> Image:
    """Cover a part of one crop in eight with a corner of another, as a hand or a head would."""
    side = crops.shape[1]
    for index in np.flatnonzero(rng.random(len(crops)) < 1 / 8):
        width, height = rng.integers(side // 6, side // 2, 2)
        x, y = rng.integers((side - width + 1, side - height + 1))
        crops[index, y : y + height, x : x + width] = pick(crops, rng)[-height:, -width:]
    return crops
