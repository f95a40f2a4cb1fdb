"""Our addition: eye boxes of the user's own size and shape, however tight or loose.

The search, the checker and the shipped networks all expect a box of `EYE_BOX` eye distances, which
also makes a blob of a good size in a small map. So `fit` measures the user's boxes against that.
They are stretched to our size for training, and the boxes that are found are stretched back.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints, Size
from eyelab.geometry import EYE_BOX, box_centres, clip_boxes
from eyelab.images import image_size
from eyelab.metrics import iou

OURS = np.ones(2)  # the scale of our own boxes
NEAR_EDGE = 0.1  # of a box's side: this close to the frame's edge, it may have been cut off
SAME_SIZE = 0.05  # boxes this close to ours are learned as they are

Labelled = tuple[Image, Floats]  # a frame and its boxes


def measure_box_scale(
    labelled: Iterable[Labelled], find: Callable[[Image], Ints] | None
) -> Floats | None:
    """The median width and height of the labelled boxes, over those of our boxes for the same eyes.

    A pair of boxes gives its own eye distance. For a single eye, `find(frame)` is asked for boxes
    of our size. Returns None if no box can be measured.
    """
    scales = []
    for frame, boxes in labelled:
        if _are_cut(boxes, image_size(frame)).any():
            continue
        sizes = boxes[:, 2:] - boxes[:, :2]
        if len(boxes) == 2 and (distance := math.dist(*box_centres(boxes))) > 0:
            scales += list(sizes / np.multiply(EYE_BOX, distance))
        elif len(boxes) == 1 and find:
            found = find(frame)
            same_eye = found[iou(found, boxes)[:, 0] > 0]
            scales += list(sizes / (same_eye[:, 2:] - same_eye[:, :2]))
    if not scales:
        return None
    scale = np.median(scales, axis=0)
    return OURS if np.abs(scale - 1).max() < SAME_SIZE else scale


def scale_of(box_sizes: Floats | None, otherwise: Floats) -> Floats:
    """The scale of `Faces.box_sizes`. Eye centres have none, and get the scale `otherwise`."""
    return otherwise if box_sizes is None else np.median(box_sizes, axis=0) / EYE_BOX


def stretch_boxes(boxes: Floats, old_scale: Floats, new_scale: Floats, size: Size) -> Floats:
    """`boxes`, which are `old_scale` times ours, at `new_scale` times ours in a frame of `size`."""
    if old_scale.tolist() == new_scale.tolist():
        return boxes
    # A box that the frame cuts off is first completed, or its centre would not be the eye's.
    sides, usual = boxes[:, 2:] - boxes[:, :2], old_scale * EYE_BOX
    missing = usual * (sides / usual).max(axis=1, keepdims=True) - sides
    are_cut = _are_cut(boxes, size)
    missing /= 1 + (are_cut[:, :2] & are_cut[:, 2:])  # two opposite edges share what is missing
    whole = boxes + are_cut * np.hstack([-missing, missing])
    growth = (whole[:, 2:] - whole[:, :2]) * (new_scale / old_scale - 1) / 2
    stretched = clip_boxes(whole + np.hstack([-growth, growth]), size)
    return stretched[(stretched[:, 2:] - stretched[:, :2] >= 1).all(axis=1)]


def _are_cut(boxes: Floats, size: Size) -> Bools:
    """For each of a box's four edges, whether it lies at the frame's edge."""
    room = np.hstack([boxes[:, :2], size - boxes[:, 2:]])
    return np.abs(room) < NEAR_EDGE * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
