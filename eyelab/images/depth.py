"""Pixels of any type and bit depth, as uint8.

Cameras store 10 or 12 bits in 16, and floats run to 1 or to 255, so the values must say what
white is.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyelab.images.limits import ImageError

OUTLIER_FRACTION = 1 / 2000  # may be hot pixels; the smallest face searched for is larger
OVERSHOOT = 0.25  # how far resampling or dark-frame subtraction may leave the range
NEARLY_BLACK = 1 / 32  # of white

_SAMPLE_PIXELS = 1 << 14
_BAND_PIXELS = 1 << 16  # converted at a time, so that the temporaries stay in the CPU's cache


class Levels(NamedTuple):
    """The values that become 0 and 255, and the gamma between them."""

    black: int
    white: int
    gamma: float = 1


def as_8_bits(pixels: NDArray[Any], levels: Levels | None = None) -> NDArray[np.uint8]:
    """`pixels`, of shape (height, width, channels), from 0 to 255; itself if it is uint8.

    Their own values choose the `levels`, unless those are given, as for the frames of one clip.
    """
    if pixels.dtype == np.uint8:
        return pixels
    height, width, channels = pixels.shape
    has_alpha = channels in (2, 4)
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise ImageError("the image contains NaN or infinity")
    levels = levels or choose_levels(pixels[:, :, : channels - has_alpha])
    scaled = np.empty(pixels.shape, np.uint8)
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        scaled[top : top + rows] = _scale(pixels[top : top + rows], *levels)
    if has_alpha:
        scaled[:, :, -1] = opacity(pixels[:, :, -1])
    return scaled


def opacity(alpha: NDArray[Any]) -> NDArray[np.uint8]:
    """`alpha` from 0 to 255. Its largest value counts as opaque, be that 1, 255 or 65535."""
    return _scale(alpha, 0, max(alpha.max().item(), 0) or 1)


def choose_levels(pixels: NDArray[Any]) -> Levels:
    """The levels that suit `pixels`, of shape (height, width, channels) and without alpha."""
    step = math.isqrt(len(pixels) * pixels.shape[1] // _SAMPLE_PIXELS) or 1
    sample = pixels[::step, ::step]
    low, middle, high = _scene_range(sample)
    is_float = sample.dtype.kind == "f"
    if sample.dtype.kind == "b" or (is_float and high <= 2):
        white = 1
    else:
        white = _white(high / (1 + OVERSHOOT) if is_float else high)
    if is_float and (white > 65535 or low < -OVERSHOOT * white):
        span = f"{sample.min():g} to {sample.max():g}"
        raise ImageError(f"the image runs from {span}: scale it to 0-1 or 0-255")
    if not is_float and low < -OVERSHOOT * max(high, 0):  # signed, with zero as the middle grey
        half = _white(2 * max(high, -1 - low)) // 2
        return Levels(-half - 1, half)
    if sample.dtype.kind in "iu":
        white = min(white, np.iinfo(sample.dtype).max)
    # Beside a lamp's glow, 256 even steps would leave the scene a few greys. As a camera does for
    # its JPEGs, we then give the shadows more of the steps.
    if white > 255 and 0 < middle < NEARLY_BLACK * white:
        return Levels(0, white, 1 / 3)
    return Levels(0, white)


def _scene_range(sample: NDArray[Any]) -> tuple[float, float, float]:
    """Like `_range`, but without lamps and windows: values near the top with a gap below them."""
    brightest_channel = np.maximum.reduce([*np.moveaxis(sample, 2, 0)])
    values = np.sort(brightest_channel, axis=None).astype(float)
    top = _range(values)[2]
    scene = values[values < 0.75 * top]
    return _range(scene if scene.size and 0 < _range(scene)[2] < 0.5 * top else values)


def _range(ordered: NDArray[Any]) -> tuple[float, float, float]:
    """The lowest, the median and the highest of `ordered` values, without outliers."""
    outliers = int(OUTLIER_FRACTION * len(ordered))
    return ordered[outliers], ordered[len(ordered) // 2], ordered[-1 - outliers]


def _white(high: float) -> int:
    """The top of the first of 8, 10, 12, ... bits that holds `high`."""
    bits = max(int(high), 255).bit_length()
    return 2 ** (bits + bits % 2) - 1


def _scale(band: NDArray[Any], black: float, white: float, gamma: float = 1) -> NDArray[np.uint8]:
    """Spread `black` to `white` over 0 to 255, and clip what lies beyond."""
    if white - black <= 255:
        scaled = (band - np.float32(black)) * np.float32(255 / (white - black)) + np.float32(0.5)
    else:  # rounded down, which drops an integer's low bits
        scaled = (band - np.float32(black)) * np.float32(256 / (white - black + 1))
    scaled = scaled.clip(0, 255)
    return (scaled if gamma == 1 else 256 * (scaled / 256) ** gamma).astype(np.uint8)
