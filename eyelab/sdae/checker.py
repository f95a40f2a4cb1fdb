"""Our addition: a second, closer look at each box, by a small network.

In the label map an eye is a few pixels, and so is many a dark spot. Searching several scales
multiplies such spots. The checker says whether a box is on an eye, and where its edges should be.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.geometry import EYE_BOX, box_centres, boxes_around, clip_boxes, transform_boxes
from eyelab.images import image_size
from eyelab.metrics import iou
from eyelab.nn.crop_network import NOISE_FLOOR, CropNetwork
from eyelab.nn.hog import hog_length
from eyelab.nn.losses import detection_loss
from eyelab.nn.network import Network
from eyelab.nn.view import View

BOX_WIDTH = 15  # pixels: the width of a box in a crop, and in a tile
CROP = View.of_left_eye((32, 26), distance=BOX_WIDTH / EYE_BOX[0])
TILE = View.of_left_eye((60, 48), CROP.distance)  # what training keeps, to cut many crops from
USUAL_BOX = boxes_around(CROP.eyes[0], np.multiply(EYE_BOX, CROP.distance))
CELL = 2  # pixels: the side of a cell of the histograms of oriented gradients
LAYERS = (128, 64, 5)  # the outputs are the log-odds of an eye, then its box's four edges
UNIT = BOX_WIDTH / 5  # pixels of the crop by which an output of 1 moves an edge
LOOKS = 2  # the checker sees best from close by, so it looks again after moving a box

HALF_BATCH = 64  # eyes in a batch, which also has as many non-eyes
WEIGHT_PENALTY = 2e-5
MAX_FALSE_IOU = 0.08  # a box that overlaps an eye by more can still be moved onto it


def check_boxes(checker: CropNetwork, frame: Image, boxes: Floats) -> tuple[Floats, Floats]:
    """`boxes` (n, 4) moved onto the eyes that they are near, and the log-odds that there is one."""
    if len(boxes) == 0:
        return boxes, np.empty(0)
    for _ in range(LOOKS):
        crops, matrices = CROP.cut(frame[None], _implied_eyes(boxes))
        outputs = checker(crops)
        moved = transform_boxes(matrices, USUAL_BOX + UNIT * outputs[:, 1:])
        boxes = clip_boxes(moved, image_size(frame))
    is_whole = (boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1)
    return boxes[is_whole], outputs[is_whole, 0]


def implied_distance(boxes: Floats) -> Floats:
    """The eye distance that each box's size suggests, by its side that is least cut off."""
    return ((boxes[:, 2:] - boxes[:, :2]) / EYE_BOX).max(axis=1)


def _implied_eyes(boxes: Floats) -> Floats:
    """For each box, the eyes of an upright face whose left eye it holds. A `View` cuts at them."""
    eyes = box_centres(boxes)[:, None].repeat(2, axis=1)
    eyes[:, 1, 0] += np.maximum(implied_distance(boxes), 1)
    return eyes


def new_checker(rng: np.random.Generator) -> CropNetwork:
    """An untrained checker."""
    return CropNetwork.random(CROP, CELL, LAYERS, rng)


def as_checker(network: Network) -> CropNetwork:
    """The checker with this `network`, which is all that a model file holds of it."""
    network.expect(hog_length(CROP.size, CELL), LAYERS[-1])
    return CropNetwork(CROP, CELL, NOISE_FLOOR, network)


@dataclass
class Tiles:
    """Crops around true boxes and around false ones, for the checker to learn from."""

    eyes: list[Image] = field(default_factory=list)
    boxes: list[Floats] = field(default_factory=list)  # in the eyes' tiles
    others: list[Image] = field(default_factory=list)

    def add_true(self, frame: Image, boxes: Floats, rng: np.random.Generator) -> None:
        """Add the eyes in `boxes`; and, as a non-eye, a box beside one or on its iris alone."""
        eyes = _implied_eyes(boxes)
        self.eyes += list(TILE.cut(frame[None], eyes)[0])
        self.boxes += list(transform_boxes(TILE.seen_from(eyes), boxes))
        shift = rng.normal(0, (0.3, 0.5)) * implied_distance(boxes)[:, None]
        irises = boxes_around(box_centres(boxes), 0.27 * (boxes[:, 2:] - boxes[:, :2]))
        wrong = irises if rng.random() < 0.3 else boxes + np.hstack([shift, shift])
        self.add_false(frame, wrong[:1], boxes)

    def add_false(self, frame: Image, boxes: Floats, true_boxes: Floats) -> None:
        """Add as non-eyes those of `boxes` that hardly overlap any of `true_boxes`."""
        wrong = boxes[iou(boxes, true_boxes).max(axis=1, initial=0) < MAX_FALSE_IOU]
        self.others += list(TILE.cut(frame[None], _implied_eyes(wrong))[0])


def train_checker(
    checker: CropNetwork, tiles: Tiles, steps: int, learning_rate: float, rng: np.random.Generator
) -> Iterator[float]:
    """Teach `checker`, in place, to tell the eyes among `tiles` and to find their boxes."""
    eyes, boxes, others = np.array(tiles.eyes), np.array(tiles.boxes), np.array(tiles.others)

    def draw_batch() -> tuple[Image, Floats]:
        picked = rng.integers(len(eyes), size=HALF_BATCH)
        batch = np.concatenate([eyes[picked], others[rng.integers(len(others), size=HALF_BATCH)]])
        true_boxes = boxes[picked]
        if rng.random() < 0.5:
            batch = batch[:, :, ::-1]
            true_boxes[:, ::2] = TILE.size[0] - true_boxes[:, 2::-2]
        guesses = _implied_eyes(_rough_boxes(len(batch), rng))
        in_crops = transform_boxes(CROP.seen_from(guesses[:HALF_BATCH]), true_boxes)
        return CROP.cut(batch, guesses)[0], ((in_crops - USUAL_BOX) / UNIT).astype(np.float32)

    return checker.fit(draw_batch, detection_loss, WEIGHT_PENALTY, steps, learning_rate)


def _rough_boxes(count: int, rng: np.random.Generator) -> Floats:
    """Boxes on the eye in a tile, moved and resized as a label map's boxes are."""
    roughness = rng.uniform(0.2, 1, (count, 1))
    centres = TILE.eyes[0] + roughness * rng.normal(0, 0.2 * BOX_WIDTH, (count, 2))
    distances = TILE.distance * np.exp(roughness * rng.normal(-0.04, 0.34, (count, 1)))
    return boxes_around(centres, distances * EYE_BOX)
