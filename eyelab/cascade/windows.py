"""Square windows of pixels, prepared so that a Haar feature costs a few look-ups in each."""

from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Image, Ints
from eyelab.cascade.haar import integral_image
from eyelab.compiled import inlined, kernel
from eyelab.lanes import fill, load, store

MIN_STD = 1.0  # grey levels: a flatter window holds nothing, and is never accepted
BLOCK = 16  # windows are scanned this many at a time, so arrays have that much to spare


class Windows(NamedTuple):
    """Windows of one `size`, numbered so that neighbours lie side by side in memory.

    Corner (x, y) of window i is `integral[i + x * x_step + y * y_step]`. That holds for every
    position in an image and for a stack of samples alike, so one scan serves both.
    """

    size: int
    integral: Ints
    x_step: int
    y_step: int
    inverse_std: Floats  # for variance normalisation; 0 marks a number that is no window

    def corners(self, numbers: Ints) -> Ints:
        """The top left (x, y) of an image's windows."""
        corners = np.empty((len(numbers), 2), np.int64)
        np.divmod(numbers, self.y_step, out=(corners[:, 1], corners[:, 0]))
        return corners


def image_windows(image: Image, size: int, allowed: Bools | None = None) -> Windows:
    """Every window of `image`, or those whose top left pixel is true in `allowed`."""
    if min(image.shape) < size:
        raise ValueError(f"an image of shape {image.shape} holds no {size}x{size} window")
    if allowed is not None and allowed.shape != image.shape:
        raise ValueError("`allowed` must have the image's shape")
    height, width = image.shape
    # Padded, so that each row of the integral image is whole blocks.
    pixels = np.zeros((height + 1, (width + BLOCK) // BLOCK * BLOCK - 1), np.uint8)
    pixels[:height, :width] = image
    integral = integral_image(pixels)
    inverse_std = np.zeros((height - size + 1, integral.shape[1]), np.float32)
    sums = np.zeros((4, integral.shape[1] + 2 * BLOCK + size), np.int32)
    wanted = np.ones(image.shape, bool) if allowed is None else np.ascontiguousarray(allowed)
    _normalise(pixels, size, wanted, sums, inverse_std)
    return Windows(size, integral.reshape(-1), 1, integral.shape[1], inverse_std.reshape(-1))


def sample_windows(samples: Image) -> Windows:
    """Prepare uint8 `samples` (n, size, size) for Haar features, as one window each."""
    count, size, width = samples.shape
    if size != width:
        raise ValueError(f"samples must be square, not {width}x{size}")
    # The samples' integral images, interleaved: the last axis is the sample.
    integrals = np.zeros((size + 1, size + 1, count + BLOCK), np.int32)
    integrals[1:, 1:, :count] = samples.transpose(1, 2, 0)
    squares = np.einsum("yxn,yxn->n", integrals, integrals)
    for axis in (integrals, integrals.swapaxes(0, 1)):
        for line in range(size):
            axis[line + 1] += axis[line]
    inverse_std = _inverse_stds(integrals[-1, -1, :count], squares, size)
    return Windows(size, integrals.reshape(-1), count + BLOCK, integrals[0].size, inverse_std)


@inlined
def _inverse_std(total: np.int32, squares: np.int32, size: int) -> np.float32:
    """1 / std of a window, from the sums of its pixels and of their squares."""
    # std^2 = mean(x^2) - mean(x)^2
    area = np.float64(size * size)
    variance = np.float32(np.float64(squares) / area - (np.float64(total) / area) ** 2)
    return np.float32(1) / np.sqrt(variance) if variance >= MIN_STD**2 else np.float32(0)


@kernel
def _inverse_stds(totals: Ints, squares: Ints, size: int) -> Floats:
    result = np.empty(len(totals), np.float32)
    for i in range(len(totals)):
        result[i] = _inverse_std(totals[i], squares[i], size)
    return result


@kernel
def _normalise(pixels: Image, size: int, allowed: Bools, sums: Ints, result: Floats) -> None:
    """`result[y, x] = 1 / pixels[y : y + size, x : x + size].std()`, wherever `allowed[y, x]`.

    Rows 0 and 1 of `sums` hold each column's sums, of the pixels and of their squares, over the
    `size` rows that a window spans. Rows 2 and 3 add those up over its `size` columns.
    """
    height, count = len(allowed), allowed.shape[1] - size + 1
    for bottom in range(height):
        y = bottom - size + 1
        gone = np.uint64(y - 1 if y > 0 else height)  # the padding's row is blank
        for x in range(pixels.shape[1]):
            new, old = np.int32(pixels[bottom, x]), np.int32(pixels[gone, x])
            sums[0, x] += new - old
            sums[1, x] += new * new - old * old
        is_wanted = False
        for x in range(count if y >= 0 else 0):
            is_wanted |= allowed[y, x]
        if not is_wanted:
            continue
        for row in range(2):
            for x in range(0, count, BLOCK):
                total = fill(np.int32(0), BLOCK)
                for across in range(size):
                    total += load(sums, row * sums.shape[1] + x + across, BLOCK)
                store(sums, (row + 2) * sums.shape[1] + x, total)
        for x in range(count):
            result[y, x] = _inverse_std(sums[2, x], sums[3, x], size) * np.float32(allowed[y, x])


@kernel
def cut_windows(image: Image, corners: Ints, size: int) -> Image:
    """The pixels of the windows whose top left (x, y) are `corners`, as (n, size, size)."""
    samples = np.empty((len(corners), size, size), np.uint8)
    for i in range(len(corners)):
        x, y = corners[i]
        if min(x, y) < 0 or x > image.shape[1] - size or y > image.shape[0] - size:
            raise ValueError("a window reaches outside its image")
        for row in range(size):
            for column in range(size):
                samples[i, row, column] = image[np.uint64(y + row), np.uint64(x + column)]
    return samples
