"""Arrays of any type and depth, and Pillow's pictures, as grey uint8."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray
from PIL.ExifTags import Base as Tag
from PIL.ImageOps import exif_transpose

from eyelab.arrays import Bools, Image, Size
from eyelab.compiled import kernel

MAX_PIXELS = 80_000_000
TOO_LARGE = f"is past the limit of {MAX_PIXELS // 10**6} megapixels: make a smaller copy"
OVERSHOOT = 0.25  # how far resampling or dark-frame subtraction may leave the range
STRAY_SHARE = 1 / 2000  # may be hot pixels or glints; the smallest face searched for is larger

_UINT8 = np.dtype(np.uint8)
_BAND_PIXELS = 1 << 16  # converted at a time, so that the temporaries stay in the CPU's cache


class ImageError(ValueError):
    """A file or an array that is not a usable image."""


def as_grey(image: ArrayLike | PIL.Image.Image) -> Image:
    """`image` as a C-contiguous, writable, grey uint8 array; itself if it already is one.

    It may be grey or RGB, with or without alpha (which is ignored), and of any real type.
    """
    if (
        type(image) is np.ndarray
        and image.dtype is _UINT8
        and image.ndim == 2
        and image.flags.carray
        and 0 < image.size <= MAX_PIXELS
    ):
        return image
    if isinstance(image, PIL.Image.Image):
        check_size(image.size)
        return upright(grey_picture(image).copy(), image.getexif())
    pixels = _checked_pixels(image)
    height, width, channels = pixels.shape
    if channels < 3:
        pixels = pixels[:, :, :1]
    black, white = _levels(pixels[:, :, :3])
    grey = np.empty((height, width), np.uint8)
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        band = _to_8_bits(pixels[top : top + rows], black, white)
        if channels < 3:
            grey[top : top + rows] = band[:, :, 0]
        else:
            _brightness(band.ravel(), grey[top : top + rows].ravel())
    return grey


def as_8_bits(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Deeper `pixels` (height, width, channels), scaled as `as_grey` would, but in colour."""
    return _to_8_bits(pixels, *_levels(pixels))


def by_position(images: Iterable[ArrayLike]) -> Sequence[ArrayLike]:
    """`images`, so that `[i]` is the i-th. In a shuffled pandas column it is not."""
    return images if isinstance(images, Sequence) else list(images)


def image_size(image: Image) -> Size:
    """(width, height), the order that points and boxes use."""
    return image.shape[1], image.shape[0]


def check_size(size: Size) -> None:
    """Raise if an image of `size` has more than MAX_PIXELS."""
    width, height = size
    if width * height > MAX_PIXELS:
        raise ImageError(f"{width}x{height} {TOO_LARGE}")


def upright(picture: PIL.Image.Image, exif: PIL.Image.Exif) -> Image:
    """The pixels of `picture`, turned as `exif` says. The picture itself is turned too."""
    if (orientation := exif.get(Tag.Orientation, 1)) != 1:
        # Pillow writes a turned picture's other tags out again, and fails on a malformed one.
        picture.info.clear()
        picture.getexif()[Tag.Orientation] = orientation
        exif_transpose(picture, in_place=True)
    return np.array(picture)


def grey_picture(picture: PIL.Image.Image) -> PIL.Image.Image:
    """`picture` in Pillow's mode "L"; itself if it already is."""
    picture.load()  # which turns a TIFF, and removes its tag
    if picture.mode == "L":
        return picture
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255
        return PIL.Image.fromarray(as_grey(np.asarray(picture)))
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if isinstance(picture.info.get("transparency"), bytes):  # a palette with alpha
        picture = picture.convert("RGBA")
    return picture.convert("L")


def _checked_pixels(image: ArrayLike) -> NDArray[Any]:
    """`image` with shape (height, width, channels)."""
    if isinstance(image, str | bytes | os.PathLike):
        raise ImageError("an image must be an array: read a file with eyelab.read_image first")
    try:
        pixels = np.asarray(image)
    except ValueError as error:
        raise ImageError("an image's rows must all have one length") from error
    if pixels.dtype.kind not in "buif":
        what = "None" if image is None else f"{type(image).__name__} of {pixels.dtype}"
        raise ImageError(f"an image must be an array of real numbers, not {what}")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,):
        raise ImageError(
            "an image must have shape (height, width) or (height, width, 1 to 4 channels), "
            f"not {pixels.shape}: pass one image at a time, with its channels last"
        )
    if pixels.size == 0:
        raise ImageError(f"the image is empty: its shape is {pixels.shape}")
    check_size(image_size(pixels))
    return np.atleast_3d(pixels)


def _levels(pixels: NDArray[Any]) -> tuple[int, int]:
    """The values that stand for black and white. No array says, so its values must tell."""
    kind = pixels.dtype.kind
    if kind == "b":
        return 0, 1
    if pixels.dtype == _UINT8:
        return 0, 255
    if not pixels.flags.forc:  # where alpha was cut away, NumPy is slow along so short an axis
        pixels = np.moveaxis(pixels, 2, 0).copy()
    high = pixels.max().item()
    if kind == "f":
        return 0, _float_white(pixels, high)
    white = min(2 ** _depth(pixels, high) - 1, int(np.iinfo(pixels.dtype).max))
    if kind == "u" or _are_stray(pixels < int(-OVERSHOOT * min(high, white))):
        return 0, white
    # Truly signed, with zero as the middle grey.
    magnitudes = np.maximum(pixels, -1 - pixels)
    half = 2 ** (_depth(magnitudes, magnitudes.max().item(), reach=0.5) - 1)
    return -half, half - 1


def _float_white(pixels: NDArray[Any], high: float) -> int:
    low = pixels.min().item()
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ImageError("the image contains NaN or infinity")
    if high <= 2 or _are_stray(pixels > 2):
        white = 1
    else:
        white = 2 ** _depth(pixels, high, reach=1 + OVERSHOOT) - 1
    if white > 65535 or (low < 0 and not _are_stray(pixels < -OVERSHOOT * white)):
        raise ImageError(f"the image runs from {low:g} to {high:g}: scale it to 0-1 or 0-255")
    return white


def _depth(values: NDArray[Any], high: float, reach: float = 1) -> int:
    """The first of 8, 10, 12, ... bits for which all but stray `values` are < reach * 2**bits.

    `high` is the largest of them.
    """
    bits = int(high // reach).bit_length()
    bits = min(max(bits + bits % 2, 8), 64)
    while bits > 8 and _are_stray(values >= reach * 2 ** (bits - 2)):
        bits -= 2
    return bits


def _are_stray(marked: Bools) -> bool:
    return bool(np.count_nonzero(marked) <= STRAY_SHARE * marked.size)


def _to_8_bits(band: NDArray[Any], black: int, white: int) -> NDArray[np.uint8]:
    """Spread `black` to `white` over 0 to 255, and clip what lies beyond."""
    if band.dtype == _UINT8:
        return band
    if band.dtype.kind in "iu" and white - black >= 255:
        shift = (white - black).bit_length() - 8
        clipped = band.clip(band.dtype.type(black), band.dtype.type(white))
        scaled = (clipped >> shift).astype(np.uint8)
        return scaled + np.uint8(128) if black < 0 else scaled
    if white <= 255:
        scaled = band * np.float32(255 / white) + np.float32(0.5)
    else:  # rounded down, as the integers are
        scaled = band * np.float32(256 / (white + 1))
    return scaled.clip(0, 255).astype(np.uint8)


@kernel
def _brightness(colours: NDArray[np.uint8], grey: NDArray[np.uint8]) -> None:
    """Fill flat `grey` from flat RGB or RGBA. A constant step lets each loop be vectorised."""
    if len(colours) == 3 * len(grey):
        for i in range(len(grey)):
            grey[i] = _luma(colours[3 * i], colours[3 * i + 1], colours[3 * i + 2])
    else:
        for i in range(len(grey)):
            grey[i] = _luma(colours[4 * i], colours[4 * i + 1], colours[4 * i + 2])


@kernel
def _luma(red: int, green: int, blue: int) -> int:
    # 0.299 R + 0.587 G + 0.114 B, rounded as Pillow does, so that an array and its file agree.
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16
