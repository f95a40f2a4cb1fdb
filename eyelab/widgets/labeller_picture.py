"""What the labeller sends of a photo: the whole of it, and a close view of one face."""

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.geometry import boxes_around, clip_boxes, eye_distance
from eyelab.plots.captions import data_url
from eyelab.plots.pictures import shrink

CLOSE_VIEW = (2.6, 1.7)  # its width and height, in eye distances
MIN_EYE_DISTANCE = 8  # pixels; the close view takes nearer eyes to be this far apart
SHOWN_SIDE = 900  # pixels sent to the browser, at most


def close_view(eyes: Floats, size: Size) -> list[int]:
    """The box around two `eyes`; or the whole image, if there are not two inside it."""
    if len(eyes) == 2:
        extent = np.multiply(CLOSE_VIEW, max(float(eye_distance(eyes)), MIN_EYE_DISTANCE))
        box = clip_boxes(boxes_around(eyes.mean(axis=0), extent), size).round().astype(int)
        if (box[2:] > box[:2]).all():
            return box.tolist()
    return [0, 0, *size]


def is_in_view(eyes: Floats, region: list[int]) -> bool:
    return bool(((eyes >= region[:2]) & (eyes < region[2:])).all())


def as_data_url(image: Image) -> str:
    """`image` as a small JPEG, in the form that an <img> element takes."""
    return data_url(shrink(image, SHOWN_SIDE), "jpeg")
