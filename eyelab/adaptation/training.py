"""Training on a small set of one's own, enlarged by data augmentation."""

import math

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.locator import EyeLocator
from eyelab.data.augment import augment
from eyelab.data.sets import Faces, Frames
from eyelab.data.strips import STRIP_SIZE, make_strips
from eyelab.geometry import box_areas, box_centres, clip_boxes, scale_boxes, scale_points
from eyelab.images import image_size
from eyelab.options import check_pair
from eyelab.resample import resize, warp
from eyelab.sdae.box_scale import OURS, scale_of, stretch_boxes
from eyelab.sdae.detector import LabelMapDetector
from eyelab.sdae.scale_search import zoomed_size

TRAINING_FRAMES = 6000  # a detector gets at least so many, however few photos there are
FRAME_WIDTH = 160  # pixels: twice the paper's, for small eyes and for the checker
MAX_ZOOM, MAX_SHIFT = 0.15, 0.2  # of a varied frame, as fractions of its size


def adapt(model: EyeLocator | LabelMapDetector, data: Faces | Frames) -> None:
    """Train `model` in place on a few labelled images, with data augmentation against overfitting.

    A locator needs `Faces`, and augments them itself. A detector is given about 6,000 frames:
    strips cut from `Faces`, or zoomed and shifted copies of `Frames`.
    """
    if isinstance(model, EyeLocator):
        if not isinstance(data, Faces):
            raise TypeError("a locator learns eye centres: read the labels with read_faces")
        model.fit(data.images, data.eyes)
        return
    copies, seed = math.ceil(TRAINING_FRAMES / len(data)), model.random_state
    check_pair("frame_size", model.frame_size, 1)
    width = max(FRAME_WIDTH, model.frame_size[0])
    if isinstance(data, Faces):
        size = zoomed_size(STRIP_SIZE, width)
        strips = make_strips(data, copies, size=size, augmented=True, random_state=seed)
        scale = scale_of(data.box_sizes, model.box_scale_)
        labels = [stretch_boxes(each, OURS, scale, size) for each in strips.boxes]
        model.fit(strips.images, labels)
        return
    rng = np.random.default_rng(seed)
    examples = []
    for frame, boxes in zip(data.images, data.boxes, strict=True):
        size = zoomed_size(image_size(frame), width)
        small = resize(frame, size), scale_boxes(boxes, image_size(frame), size)
        examples += [small, *(vary_frame(*small, rng) for _ in range(copies))]
    model.fit(*zip(*examples, strict=True))


def vary_frame(frame: Image, boxes: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
    """`frame` zoomed, shifted and lit at random, and its `boxes` moved with it."""
    size = image_size(frame)
    zoom = 1 + rng.uniform(-MAX_ZOOM, MAX_ZOOM)
    shift = (rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2) + (1 - zoom) / 2) * size
    # An edge at x moves to zoom * x + shift. `warp` takes the inverse map, for pixel centres.
    inverse = np.column_stack([np.eye(2) / zoom, scale_points(-shift, 1 / zoom)])
    moved = zoom * boxes + np.tile(shift, 2)
    varied = warp(frame, inverse, size)
    if len(moved) == 2 and np.ptp(box_centres(moved)[:, 0]) > 1:
        varied = augment(varied, box_centres(moved), rng)
    visible = clip_boxes(moved, size)
    return varied, visible[box_areas(visible) > 0]
