"""Lesson 00: both shipped models on one photo."""

import numpy as np

from eyelab.arrays import Image
from eyelab.cascade.face import Face
from eyelab.cascade.locator import EyeLocator
from eyelab.data.strips import strip_around
from eyelab.geometry import eye_distance
from eyelab.images import as_grey
from eyelab.plots.canvas import Plot
from eyelab.plots.captions import counted, listed
from eyelab.plots.pictures import draw_boxes, draw_points, shrink
from eyelab.plots.sheets import MAP, Picture
from eyelab.sdae.detector import LabelMapDetector

CLOSE_UP_SIDE = 640  # pixels


class PhotoPlot(Plot):
    """Both models on the photo that is given to `update`.

    The `locator` searches the whole photo. The `detector` reads a strip around the largest face,
    or the whole photo if there is no face.
    """

    def __init__(self, locator: EyeLocator, detector: LabelMapDetector) -> None:
        super().__init__([["photo", "strip"], ["photo", "map"]], 4.0, width_ratios=[3, 2])
        self.locator, self.detector = locator, detector
        self.faces: list[Face] = []

    def draw(self, photo: Image) -> str:
        """Run both models on `photo`, and draw their answers."""
        photo, axes = as_grey(photo), self.axes["photo"]
        self.faces = self.locator.locate(photo)
        Picture(f"EyeLocator: {self.summary()}", photo).draw(axes, interpolation="auto")
        for face in self.faces:
            size = float(np.clip(120 * eye_distance(face.eyes) / max(photo.shape), 2.5, 12))
            style = {"ms": size, "markeredgewidth": 0.4 + size / 7}
            draw_boxes(axes, face.box, linewidth=1)
            draw_points(axes, "found", face.eyes[face.visible], **style)
            draw_points(axes, "hidden", face.eyes[~face.visible], **style)

        found = f"The locator finds {self.summary()}"
        if self.faces:
            strip, source = strip_around(photo, self.faces[0].eyes), "a strip"
            eyes = listed(f"({x:.0f}, {y:.0f})" for x, y in self.faces[0].eyes)
            visible = counted(sum(face.visible.sum() for face in self.faces), "visible eye")
            found += f", with {visible}; the largest face's eyes are at {eyes}"
        else:  # it may be a close-up of the eyes, which is just what the detector wants
            strip, source = shrink(photo, CLOSE_UP_SIDE), "the whole photo"
        boxes, painted = self.detector.detect(strip), self.detector.predict_map(strip)
        Picture(f"LabelMapDetector, on {source}", strip, found=boxes).draw(self.axes["strip"])
        Picture("The map that it painted", painted, MAP).draw(self.axes["map"])
        return (
            f"{found}. On {source}, the detector finds {counted(len(boxes), 'eye')}, and its map "
            f"peaks at {painted.max():.2f}."
        )

    def summary(self) -> str:
        """The number of faces that were found, in words."""
        return counted(len(self.faces), "face")
