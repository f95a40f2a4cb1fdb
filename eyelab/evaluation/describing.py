"""What a set of labelled images holds: how many people, and whether they are close-ups."""

import numpy as np

from eyelab.data.sets import Frames, LabelledImages
from eyelab.geometry import box_centres, eye_distance
from eyelab.images import image_size

CLOSE_UP = 0.45  # eye distance over height: a tight portrait has 0.35, and a strip at least 0.68


def describe(data: LabelledImages) -> str:
    """How many images and people a data set has, in words: "100 images of 10 people"."""
    people = len(set(data.persons[data.is_named]))
    unnamed = len(set(data.names[~data.is_named & data.has_eyes]))
    images, photos = len(set(data.names)), len(set(data.photos))
    text = f"{images} image{'s' * (images != 1)}"
    if people:
        text += " filed under one person" if people == 1 else f" of {people} people"
    remarks = [f"{unnamed} with no person named"] if unnamed else []
    if photos < images:
        remarks.append(f"Roboflow's copies of {photos} photo{'s' * (photos != 1)}")
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def are_close_ups(frames: Frames) -> bool:
    """Whether frames show little more than the eyes, as the detector needs.

    It measures up to 15 frames with two eyes or more, and is true if there is none. In close-ups,
    the median eye distance is at least 0.45 of the frame's height.
    """

    def closeness(index: int) -> float:
        boxes = frames.boxes[index]
        if len(boxes) > 2:  # a group photo
            return 0.0
        return float(eye_distance(box_centres(boxes))) / image_size(frames.images[index])[1]

    with_two_eyes = [index for index, boxes in enumerate(frames.boxes) if len(boxes) >= 2]
    ratios = [closeness(index) for index in with_two_eyes[:: len(with_two_eyes) // 15 + 1]]
    return not ratios or bool(np.median(ratios) >= CLOSE_UP)
