"""The one way in for images: files and arrays become grey uint8."""

from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike

from eyelab.arrays import Image, Size


def read_image(source: str | Path) -> Image:
    """The picture in a file, grey and upright."""
    with PIL.Image.open(source) as picture:
        return np.array(picture.convert("L"))


def as_grey(image: ArrayLike) -> Image:
    """`image` as a C-contiguous, writable, grey uint8 array."""
    return np.require(image, np.uint8, "CW")


def image_size(image: Image) -> Size:
    """(width, height), the order that points and boxes use."""
    return image.shape[1], image.shape[0]
