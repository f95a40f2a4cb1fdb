"""Arrays of any type and depth, and Pillow's pictures, as grey uint8."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import ArrayLike, NDArray

from eyelab.arrays import Image, Size
from eyelab.compiled import inlined, kernel
from eyelab.images.depth import as_8_bits, opacity
from eyelab.images.limits import MAX_PIXELS, ImageError, check_size
from eyelab.images.pictures import over_background, pixels_of

_UINT8 = np.dtype(np.uint8)


def as_grey(image: ArrayLike | PIL.Image.Image) -> Image:
    """Convert an array, or one of Pillow's pictures, to grey uint8 of shape (height, width).

    An array may have any real type, and up to 4 channels last. Transparent pixels become white,
    but an array's alpha channel that is the same everywhere is taken for padding.
    The result is C-contiguous and writable. An `image` that already is so is not copied.

    >>> as_grey([[0.0, 0.5, 1.0]]).tolist()
    [[0, 128, 255]]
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
        return pixels_of(image, "L")[0]
    pixels = as_8_bits(_checked_pixels(image))
    grey = np.empty(pixels.shape[:2], np.uint8)
    if pixels.shape[2] >= 3:
        lowest_alpha = _brightness(pixels.ravel(), grey.ravel())
    else:
        grey[:] = pixels[:, :, 0]
        lowest_alpha = pixels[:, :, 1:].min(initial=255)
    return grey if lowest_alpha == 255 else _apply_alpha(grey, pixels[:, :, -1].copy())


def as_channels(image: ArrayLike | PIL.Image.Image) -> Image:
    """`image` with 8 bits, like `as_grey`, but with all the channels that it has."""
    if isinstance(image, PIL.Image.Image):
        return pixels_of(image, "L" if image.mode.startswith(("1", "L", "I", "F")) else "RGB")[0]
    return as_8_bits(_checked_pixels(image)).reshape(np.shape(image))


def by_position(images: Iterable[ArrayLike]) -> Sequence[ArrayLike]:
    """`images` as a sequence in which `[i]` is the i-th, unlike a shuffled pandas column."""
    return images if isinstance(images, Sequence) else list(images)


def remove_haze(image: Image, sample: Image) -> Image:
    """Subtract a constant, so that the lightest pixel of `sample` is at least 5 times its darkest.

    Most photos have that much contrast, and are returned as they are.
    """
    darkest, lightest = int(sample.min()), int(sample.max())
    haze = darkest - (lightest - darkest) // 4
    return np.maximum(image, haze) - np.uint8(haze) if haze > 0 else image


def image_size(image: Image) -> Size:
    """(width, height): the order that points and boxes use, which is not NumPy's."""
    return image.shape[1], image.shape[0]


def _apply_alpha(grey: Image, alpha: Image) -> Image:
    # Screen grabs and camera buffers pad RGB to four bytes, often with zeros.
    if not alpha.any():
        message = "The image's last channel is 0 everywhere, so it is taken for padding, not alpha."
        warnings.warn(message, stacklevel=1)
    if alpha.min() == alpha.max():
        return grey
    return np.array(over_background(PIL.Image.fromarray(grey), PIL.Image.fromarray(opacity(alpha))))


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


@kernel
def _brightness(colours: NDArray[np.uint8], grey: NDArray[np.uint8]) -> np.uint8:
    """Fill flat `grey` from flat RGB or RGBA, and return the lowest alpha."""
    lowest_alpha = np.uint8(255)
    # A constant step lets each loop be vectorised.
    if len(colours) == 3 * len(grey):
        for i in range(len(grey)):
            grey[i] = _luma(colours[3 * i], colours[3 * i + 1], colours[3 * i + 2])
    else:
        for i in range(len(grey)):
            grey[i] = _luma(colours[4 * i], colours[4 * i + 1], colours[4 * i + 2])
            lowest_alpha = min(lowest_alpha, colours[4 * i + 3])
    return lowest_alpha


@inlined
def _luma(red: int, green: int, blue: int) -> int:
    # 0.299 R + 0.587 G + 0.114 B, rounded as Pillow does, so that an array and its file agree.
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16
