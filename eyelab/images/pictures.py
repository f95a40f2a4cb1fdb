"""Pillow's pictures: 8 bits deep, opaque and upright."""

from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base as Tag
from PIL.ImageOps import exif_transpose

from eyelab.arrays import Image
from eyelab.images.depth import as_8_bits
from eyelab.images.limits import check_size

BACKGROUND = "white"  # what shows through transparent pixels, as on paper


def pixels_of(
    picture: PIL.Image.Image, *modes: str, samples: NDArray[Any] | None = None
) -> list[Image]:
    """The pixels in each of the `modes` "L" and "RGB". `samples` stand in for Pillow's decoding."""
    check_size(picture.size)
    decoded = _in_8_bits(picture, samples)
    return [_upright(_opaque(decoded, mode), picture.getexif()) for mode in modes]


def _in_8_bits(picture: PIL.Image.Image, samples: NDArray[Any] | None) -> PIL.Image.Image:
    if samples is None:
        picture.load()  # which turns a TIFF, and removes its tag
        if not picture.mode.startswith(("I", "F")):  # Pillow would clip these two at 255
            return picture.getchannel("L") if picture.mode == "LAB" else picture
        samples = np.atleast_3d(np.asarray(picture))
    pixels = as_8_bits(samples)
    if "transparency" in picture.info:  # one colour stands for "transparent"
        is_opaque = (samples != picture.info["transparency"]).any(axis=2)
        pixels = np.dstack([pixels, np.uint8(255) * is_opaque])
    return PIL.Image.fromarray(pixels[:, :, 0] if pixels.shape[2] == 1 else pixels)


def _opaque(picture: PIL.Image.Image, mode: str) -> PIL.Image.Image:
    """An 8-bit `picture` in the mode "L" or "RGB", laid over the background."""
    if not picture.has_transparency_data:
        return picture if picture.mode == mode else picture.convert(mode)
    if picture.mode not in ("LA", "RGBA"):
        picture = picture.convert("RGBA")
    return over_background(picture.convert(mode), picture.getchannel("A"))


def over_background(picture: PIL.Image.Image, alpha: PIL.Image.Image) -> PIL.Image.Image:
    """`picture`, with the background showing through wherever `alpha` is under 255."""
    if np.asarray(alpha).min() == 255:
        return picture
    background = PIL.Image.new(picture.mode, picture.size, BACKGROUND)
    return PIL.Image.composite(picture, background, alpha)


def _upright(picture: PIL.Image.Image, exif: PIL.Image.Exif) -> Image:
    """The pixels of `picture`, turned as `exif` says."""
    if (orientation := exif.get(Tag.Orientation, 1)) != 1:
        # Pillow writes a turned picture's other tags out again, and fails on a malformed one.
        picture = picture.copy()
        picture.info.clear()
        picture.getexif()[Tag.Orientation] = orientation
        exif_transpose(picture, in_place=True)
    return np.array(picture)
