"""Annotated copies at full size. Pillow draws them, since matplotlib would take seconds each."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from eyelab.arrays import Floats, Image
from eyelab.cascade.face import Face
from eyelab.plots.style import GREEN, PREDICTION, PURPLE
from eyelab.video import TrackedFace

_font = lru_cache(64)(PIL.ImageFont.load_default)


def annotate(image: Image, found: Sequence[Face] | Floats) -> PIL.Image.Image:
    """Draw faces or boxes on a copy of an image. Every mark grows with what it is on.

    An open eye gets a cross and a closed one a dash. One that is not visible gets a purple diamond,
    and one that is only estimated a green square. A face from a video gets its track's number.

    Parameters
    ----------
    image : uint8 array of shape (height, width) or (height, width, 3)
    found : list of Face, or array of shape (n, 4)
        What `EyeLocator.locate`, `EyeTracker.update` or `LabelMapDetector.detect` returned.

    Returns
    -------
    PIL.Image.Image
        In RGB, at the size of `image`. A notebook shows it, and its `save` writes it to a file.

    Examples
    --------
    >>> import eyelab, skimage.data
    >>> photo = skimage.data.astronaut()
    >>> annotate(photo, eyelab.EyeLocator.pretrained().locate(photo)).size
    (512, 512)
    """
    picture = PIL.Image.fromarray(image).convert("RGB")
    pen = PIL.ImageDraw.Draw(picture)
    for each in found:
        x0, y0, x1, y1 = (each.box if isinstance(each, Face) else each).tolist()
        size = math.dist(*each.eyes.tolist()) if isinstance(each, Face) else x1 - x0
        width = max(round(size / 30), 1)
        pen.rectangle((x0, y0, max(x1 - 1, x0), max(y1 - 1, y0)), outline=PREDICTION, width=width)
        if isinstance(each, Face):
            _mark_eyes(pen, each, max(round(size / 8), 2), width)
        if isinstance(each, TrackedFace):
            height = max(round(size / 2), 12)
            corner, outline = (x0, max(y0 - 1.2 * height, 0)), max(height // 12, 1)
            style: dict[str, Any] = {"stroke_width": outline, "stroke_fill": "black"}
            pen.text(corner, str(each.track), PREDICTION, _font(height), **style)
    return picture


def _mark_eyes(pen: PIL.ImageDraw.ImageDraw, face: Face, arm: int, width: int) -> None:
    states = zip(face.eyes.round().tolist(), face.visible, face.openness, strict=True)
    for (x, y), visible, openness in states:
        if not visible:
            pen.polygon(
                [(x - arm, y), (x, y - arm), (x + arm, y), (x, y + arm)], None, PURPLE, width
            )
        elif face.estimated:
            pen.rectangle((x - arm, y - arm, x + arm, y + arm), outline=GREEN, width=width)
        else:
            pen.line((x - arm, y, x + arm, y), PREDICTION, width)
            if openness >= 0.5:
                pen.line((x, y - arm, x, y + arm), PREDICTION, width)
