"""Resizing and warping grey images, without aliasing."""

from typing import Any

import numpy as np

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.compiled import in_order, inlined, kernel
from eyelab.lanes import fill, load, prefetch, store, to_float

BLOCK = 32  # pixels of a row that are summed together
MAX_STEP = 1.5  # source pixels per output pixel beyond which interpolation alone would alias


def resize(image: Image, size: Size) -> Image:
    """Resize a uint8 image to (width, height). Each new pixel is the mean of the area under it."""
    if image.size == 0 or min(size) < 1:
        raise ValueError("cannot resize to or from an empty image")
    return _resize_region(_as_pixels(image), 0, 0, image.shape[::-1], size)


def warp(image: Image, matrix: Floats, size: Size) -> Image:
    """Turn, scale and shift a uint8 image, into one of `size`, which is (width, height).

    Pixel (x, y) of the result is `image` at the point `matrix @ (x, y, 1)`. Beyond the image, its
    edge is repeated.
    """
    return warp_each(image[None], matrix[None], size)[0]


def warp_each(images: Image, matrices: Floats, size: Size) -> Image:
    """`warp` for a stack of images and one of matrices. A single image is used for every matrix."""
    if len(images) != 1 and len(images) != len(matrices):
        raise ValueError("the stacks differ in length")
    if 0 in images.shape[1:] or matrices.shape[1:] != (2, 3):
        raise ValueError("warp needs an image with pixels and a finite (2, 3) matrix")
    return _warp_each(_as_pixels(images), np.ascontiguousarray(matrices, float), size)


def mosaic(image: Image, tiles: Ints, margin: int, size: Size) -> Image:
    """A picture of `size` with a copy of `image` resized into each (x, y, width, height) tile.

    Each copy's edge is repeated for `margin` pixels around it. Only the first is made from
    `image` and the rest from it, so it should be the largest.
    """
    picture, source = np.zeros(size[::-1], np.uint8), image
    for x, y, width, height in tiles.tolist():
        if not (0 <= margin <= x <= size[0] - width - margin):
            raise ValueError("a tile reaches past the side of the picture")
        if not (margin <= y <= size[1] - height - margin):
            raise ValueError("a tile reaches past the top or bottom of the picture")
        copy = resize(source, (width, height))
        _paste(copy, picture, x, y, margin)
        source = copy if source is image else source
    return picture


def _as_pixels(image: Image) -> Image:
    """`image` in one memory layout, so that numba compiles each kernel only once."""
    return image if image.flags.carray else image.copy()


@inlined
def _cover(old: int, first: Ints, fractions: Floats) -> None:
    """For each new pixel along one axis: the first old pixel under it, and the weights of all."""
    new, taps = fractions.shape
    step = old / new
    for pixel in range(new):
        left, right = pixel * step, (pixel + 1) * step
        start = min(pixel * old // new, old - taps)
        first[pixel] = start
        for tap in range(taps):
            overlap = min(right, start + tap + 1.0) - max(left, start + tap + 0.0)
            fractions[pixel, tap] = max(overlap, 0.0) / step


@inlined
def _tap_count(old: int, new: int) -> int:
    """The most old pixels that one new pixel covers, along one axis."""
    return min(old // new if old % new == 0 else old // new + 2, old)


@in_order
def _resize_region(image: Image, left: int, top: int, region: Size, size: Size) -> Image:
    """Area means of the `region` whose corner is (left, top).

    The plain algorithm is `R @ region @ C.T`, rounded, where `R[i, j]` is the fraction of new row i
    that old row j covers, and `C` is the same for columns. Here the zeros of both are skipped.
    """
    first_row, first_column = np.empty(size[1], np.uint32), np.empty(size[0], np.uint32)
    row_weights = np.empty((size[1], _tap_count(region[1], size[1])), np.float32)
    column_weights = np.empty((size[0], _tap_count(region[0], size[0])), np.float32)
    _cover(region[1], first_row, row_weights)
    _cover(region[0], first_column, column_weights)
    # Whole blocks are summed, so they run past the region's right edge, into pixels never used.
    span, width = image.shape[1], (region[0] + BLOCK - 1) // BLOCK * BLOCK
    # Four spare rows let the second pass always take four at a time, sharing its look-ups.
    rows = np.empty((size[1] + 4, width), np.float32)
    for y in range(size[1]):
        start = (top + first_row[y]) * span + left
        for x in range(0, width, BLOCK):
            if start + (row_weights.shape[1] - 1) * span + x + BLOCK <= image.size:
                total = fill(np.float32(0), BLOCK)
                for tap in range(row_weights.shape[1]):
                    source = load(image, start + tap * span + x, BLOCK)
                    prefetch(image, start + (tap + row_weights.shape[1]) * span + x)  # for y + 1
                    total += to_float(source) * row_weights[y, tap]
                store(rows, y * width + x, total)
            else:  # the block would pass the image's last pixel
                for column in range(x, region[0]):
                    mean = np.float32(0)
                    for tap in range(row_weights.shape[1]):
                        pixel = image[top + first_row[y] + tap, left + column]
                        mean += np.float32(pixel) * row_weights[y, tap]
                    rows[y, column] = mean
    for x in range(0, 4 * width, BLOCK):
        store(rows, size[1] * width + x, fill(np.float32(0), BLOCK))
    result = np.empty((size[1] + 4, size[0]), np.uint8)
    for block in range((size[1] + 3) // 4):
        y = 4 * block
        for x in range(size[0]):
            a = b = c = d = np.float32(0.5)  # so that the casts below round
            for tap in range(column_weights.shape[1]):
                weight, source_x = column_weights[x, tap], first_column[x] + np.uint32(tap)
                a, b = a + weight * rows[y, source_x], b + weight * rows[y + 1, source_x]
                c, d = c + weight * rows[y + 2, source_x], d + weight * rows[y + 3, source_x]
            result[y, x], result[y + 1, x] = np.int32(a), np.int32(b)
            result[y + 2, x], result[y + 3, x] = np.int32(c), np.int32(d)
    return result[: size[1]]


@inlined
def _span(row: Floats, size: Size, margin: float, limit: int) -> tuple[Any, Any]:
    """Start and length of the source pixels, along one axis, that a warp reads."""
    across, down = row[0] * (size[0] - 1), row[1] * (size[1] - 1)
    low = row[2] + min(across, 0.0) + min(down, 0.0) - margin
    high = row[2] + max(across, 0.0) + max(down, 0.0) + margin
    start = np.int64(min(max(low, 0.0), limit - 1.0))
    return start, np.int64(min(max(high, start + 0.0), limit - 1.0)) + 1 - start


@inlined
def _interpolate(image: Image, matrix: Floats, result: Image) -> None:
    """Fill `result` with bilinear samples. Beyond the image, its edge is repeated."""
    height, width = image.shape
    # Whole numbers of 1/65536 pixel are quicker to split into pixel and fraction than floats.
    step_x, step_y = round(matrix[0, 0] * 65536), round(matrix[1, 0] * 65536)
    last_x, last_y, last = (width - 1) << 16, (height - 1) << 16, result.shape[1] - 1
    for row in range(len(result)):
        x = round((matrix[0, 1] * row + matrix[0, 2]) * 65536)
        y = round((matrix[1, 1] * row + matrix[1, 2]) * 65536)
        end_x, end_y = x + last * step_x, y + last * step_y
        if min(x, y, end_x, end_y) >= 0 and max(x, end_x) < last_x and max(y, end_y) < last_y:
            for column in range(last + 1):  # most rows, for which nothing needs clipping
                result[row, column] = _sample(image, x + column * step_x, y + column * step_y, 1, 1)
        else:
            for column in range(last + 1):
                near_x = min(max(x + column * step_x, 0), last_x)
                near_y = min(max(y + column * step_y, 0), last_y)
                across, down = np.int64(near_x < last_x), np.int64(near_y < last_y)
                result[row, column] = _sample(image, near_x, near_y, across, down)


@inlined
def _sample(image: Image, x: int, y: int, across: Any, down: Any) -> np.int64:
    """The image at (x, y) / 65536, from that pixel and those that lie `across` and `down`."""
    left, top = np.uint64(x >> 16), np.uint64(y >> 16)
    right, bottom = left + np.uint64(across), top + np.uint64(down)
    a, b = np.int64(image[top, left]), np.int64(image[top, right])
    c, d = np.int64(image[bottom, left]), np.int64(image[bottom, right])
    upper, lower = (a << 16) + (b - a) * (x & 65535), (c << 16) + (d - c) * (x & 65535)
    return ((upper << 16) + (lower - upper) * (y & 65535) + (1 << 31)) >> 32


@kernel
def _warp_each(images: Image, matrices: Floats, size: Size) -> Image:
    """Bilinear interpolation. A warp that shrinks much first averages the part that it reads."""
    crops, matrix = np.empty((len(matrices), size[1], size[0]), np.uint8), np.empty((2, 3))
    for i in range(len(matrices)):
        image, total = images[i % len(images)], 0.0
        for axis in range(2):
            for term in range(3):
                matrix[axis, term] = matrices[i, axis, term]
                total += abs(matrix[axis, term])
        if not total < 1e9:
            raise ValueError("warp needs an image with pixels and a finite (2, 3) matrix")
        step = np.sqrt(matrix[0, 0] ** 2 + matrix[1, 0] ** 2)
        if step > MAX_STEP:
            left, width = _span(matrix[0], size, 1.5 * step, image.shape[1])
            top, height = _span(matrix[1], size, 1.5 * step, image.shape[0])
            shrunk: Any = (np.int64(width / step) + 1, np.int64(height / step) + 1)
            image = _resize_region(image, left, top, (width, height), shrunk)
            for axis in range(2):
                start, scale = (top, shrunk[1] / height) if axis else (left, shrunk[0] / width)
                matrix[axis, 0] *= scale
                matrix[axis, 1] *= scale
                matrix[axis, 2] = (matrix[axis, 2] - start + 0.5) * scale - 0.5
        _interpolate(image, matrix, crops[i])
    return crops


@kernel
def _paste(image: Image, picture: Image, left: int, top: int, margin: int) -> None:
    """As `picture[...] = np.pad(image, margin, "edge")`, which takes ten times as long."""
    height, width = image.shape
    for y in range(-margin, height + margin):
        source, row = np.uint64(min(max(y, 0), height - 1)), np.uint64(top + y)
        for x in range(width):
            picture[row, np.uint64(left + x)] = image[source, x]
        for x in range(margin):
            picture[row, left - 1 - x] = image[source, 0]
            picture[row, left + width + x] = image[source, width - 1]
