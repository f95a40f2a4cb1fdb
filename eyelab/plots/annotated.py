"""Annotated copies at full size. Pillow draws them, since matplotlib would take seconds each."""

import math
from collections.abc import Sequence

import PIL.Image
import PIL.ImageDraw

from eyelab.arrays import Floats, Image
from eyelab.cascade.locator import Face
from eyelab.plots.style import GREEN, PREDICTION


def annotate(image: Image, found: Sequence[Face] | Floats) -> PIL.Image.Image:
    """`image` with its boxes, or its faces: crosses on the eyes, or green squares if estimated."""
    picture = PIL.Image.fromarray(image).convert("RGB")
    pen = PIL.ImageDraw.Draw(picture)
    for each in found:
        x0, y0, x1, y1 = (each.box if isinstance(each, Face) else each).tolist()
        width = max(round((x1 - x0) / 120), 1)
        pen.rectangle((x0, y0, max(x1 - 1, x0), max(y1 - 1, y0)), outline=PREDICTION, width=width)
        if isinstance(each, Face):
            _mark_eyes(pen, each, width)
    return picture


def _mark_eyes(pen: PIL.ImageDraw.ImageDraw, face: Face, width: int) -> None:
    arm = max(round(math.dist(*face.eyes.tolist()) / 12), 2)
    for x, y in face.eyes.round().tolist():
        if face.estimated:
            pen.rectangle((x - arm, y - arm, x + arm, y + arm), outline=GREEN, width=width)
        else:
            pen.line((x - arm, y, x + arm, y), PREDICTION, width)
            pen.line((x, y - arm, x, y + arm), PREDICTION, width)
