"""Running a model on labelled images."""

from dataclasses import replace
from typing import Any

import numpy as np

from eyelab.batch import map_images
from eyelab.cascade.locator import EyeLocator
from eyelab.data.sets import Faces, Frames
from eyelab.data.strips import STRIP_SIZE, strips_on_demand
from eyelab.evaluation.reports import DetectorReport, LocatorReport, Report
from eyelab.metrics import eye_error
from eyelab.sdae.box_scale import OURS, scale_of, stretch_boxes
from eyelab.sdae.detector import LabelMapDetector

STRIPS_PER_FACE = 2  # as in our own benchmark, so that its figures can be repeated


def evaluate(model: EyeLocator | LabelMapDetector, data: Faces | Frames, **batch: Any) -> Report:
    """Run `model` on labelled images. The report has a `score`, `figures()` and `worst_first()`.

    Given `Faces`, a detector is evaluated on strips cut from them. `batch` takes `n_jobs` and
    `progress`, as for `parallel_map`.
    """
    if isinstance(model, LabelMapDetector):
        frames = data if isinstance(data, Frames) else _strips_for(model, data)
        return DetectorReport(frames, list(map_images(model.detect, frames.images, **batch)))
    if not isinstance(data, Faces):
        raise TypeError("a locator is evaluated on eye centres: read the labels with read_faces")
    found, estimated = np.full(data.eyes.shape, np.nan), np.zeros(len(data), bool)
    for row, faces in enumerate(map_images(model.locate, data.images, **batch)):
        if faces:  # a photo may hold other faces than the labelled one
            nearest = faces[eye_error(data.eyes[row], [face.eyes for face in faces]).argmin()]
            found[row], estimated[row] = nearest.eyes, nearest.estimated
    return LocatorReport(data, found, estimated)


def _strips_for(model: LabelMapDetector, faces: Faces) -> Frames:
    """Strips with boxes of the labels' size or, for eye centres, of the size that `model` has."""
    strips = strips_on_demand(faces, STRIPS_PER_FACE)
    scale = scale_of(faces.box_sizes, model.box_scale_)
    boxes = [stretch_boxes(each, OURS, scale, STRIP_SIZE) for each in strips.boxes]
    return replace(strips, boxes=boxes)
