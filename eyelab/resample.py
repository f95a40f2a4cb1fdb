"""Resizing and warping grey images, without aliasing."""

import numpy as np

from eyelab.arrays import Floats, Image, Ints, Size
from eyelab.compiled import in_order, kernel
from eyelab.lanes import fill, load, store, to_float

BLOCK = 32  # pixels of a row that are summed together
MAX_STEP = 1.5  # source pixels per output pixel beyond which interpolation alone would alias


@kernel
def _coverage(old: int, new: int) -> tuple[Ints, Floats]:
    """For each new pixel along one axis, the first old pixel under it and the shares of all."""
    step = old / new
    taps = min(old // new if old % new == 0 else old // new + 2, old)
    first = np.empty(new, np.uint32)
    shares = np.empty((new, taps), np.float32)
    for pixel in range(new):
        left, right = pixel * step, (pixel + 1) * step
        start = min(pixel * old // new, old - taps)
        first[pixel] = start
        for tap in range(taps):
            overlap = min(right, start + tap + 1.0) - max(left, start + tap + 0.0)
            shares[pixel, tap] = max(overlap, 0.0) / step
    return first, shares


@in_order
def _resize_region(image: Image, left: int, top: int, region: Size, size: Size) -> Image:
    """Area means of the `region` whose corner is (left, top). Each pass runs along memory."""
    first_row, row_shares = _coverage(region[1], size[1])
    first_column, column_shares = _coverage(region[0], size[0])
    pixels, span = np.ascontiguousarray(image), image.shape[1]
    if span < BLOCK:
        pixels, span = np.hstack((pixels, np.zeros((len(pixels), BLOCK), np.uint8))), span + BLOCK
    # Whole blocks are summed, so one that would pass the image's right edge is moved left.
    slack = max(left + BLOCK - span, 0)
    left, first_column = left - slack, first_column + np.uint32(slack)
    width = max(region[0] + slack, BLOCK)
    # Four spare rows let the second pass always take four at a time, sharing its look-ups.
    rows = np.empty((size[1] + 4, width), np.float32)
    rows[size[1] :] = 0
    for y in range(size[1]):
        for start in range(0, width, BLOCK):
            x, total = min(start, width - BLOCK), fill(np.float32(0), BLOCK)
            for tap in range(row_shares.shape[1]):
                source = load(pixels, (top + first_row[y] + tap) * span + left + x, BLOCK)
                total += to_float(source) * row_shares[y, tap]
            store(rows, y * width + x, total)
    result = np.empty((size[1] + 4, size[0]), np.uint8)
    for block in range((size[1] + 3) // 4):
        y = 4 * block
        for x in range(size[0]):
            a = b = c = d = np.float32(0.5)  # so that the casts below round
            for tap in range(column_shares.shape[1]):
                share, source = column_shares[x, tap], first_column[x] + np.uint32(tap)
                a, b = a + share * rows[y, source], b + share * rows[y + 1, source]
                c, d = c + share * rows[y + 2, source], d + share * rows[y + 3, source]
            result[y, x], result[y + 1, x] = np.int32(a), np.int32(b)
            result[y + 2, x], result[y + 3, x] = np.int32(c), np.int32(d)
    return result[: size[1]]


@kernel
def resize(image: Image, size: Size) -> Image:
    """`image` at `size` (width, height): each new pixel is the mean of the area it covers."""
    if image.size == 0 or min(size) < 1:
        raise ValueError("cannot resize to or from an empty image")
    return _resize_region(image, 0, 0, (image.shape[1], image.shape[0]), size)


@kernel
def _interpolate(image: Image, matrix: Floats, size: Size) -> Image:
    """Bilinear samples. Beyond the image, its edge is repeated."""
    height, width = image.shape
    result = np.empty((size[1], size[0]), np.uint8)
    # Whole numbers of 1/65536 pixel are quicker to split into pixel and fraction than floats.
    step_x, step_y = round(matrix[0, 0] * 65536), round(matrix[1, 0] * 65536)
    for row in range(size[1]):
        start_x = round((matrix[0, 1] * row + matrix[0, 2]) * 65536)
        start_y = round((matrix[1, 1] * row + matrix[1, 2]) * 65536)
        for column in range(size[0]):
            x = min(max(start_x + column * step_x, 0), (width - 1) << 16)
            y = min(max(start_y + column * step_y, 0), (height - 1) << 16)
            left, right = np.uint64(x >> 16), np.uint64((x + 65535) >> 16)
            top, bottom = np.uint64(y >> 16), np.uint64((y + 65535) >> 16)
            upper = _blend(image[top, left], image[top, right], x & 65535)
            lower = _blend(image[bottom, left], image[bottom, right], x & 65535)
            result[row, column] = (_blend(upper, lower, y & 65535) + (1 << 31)) >> 32
    return result


@kernel
def _blend(first: np.integer, second: np.integer, fraction: int) -> np.int64:
    """65536 times the value that lies `fraction` / 65536 of the way from `first` to `second`."""
    return (np.int64(first) << 16) + (np.int64(second) - np.int64(first)) * fraction


@kernel
def _span(row: Floats, size: Size, margin: float, limit: int) -> tuple[int, int]:
    """Start and length of the source pixels, along one axis, that a warp reads."""
    across, down = row[0] * (size[0] - 1), row[1] * (size[1] - 1)
    low = row[2] + min(across, 0.0) + min(down, 0.0) - margin
    high = row[2] + max(across, 0.0) + max(down, 0.0) + margin
    start = int(min(max(low, 0.0), limit - 1.0))
    return start, int(min(max(high, start), limit - 1.0)) + 1 - start


@kernel
def warp(image: Image, matrix: Floats, size: Size) -> Image:
    """An image of `size` whose pixel (x, y) is `image` at the point `matrix @ (x, y, 1)`."""
    if image.size == 0 or matrix.shape != (2, 3) or not np.abs(matrix).sum() < 1e9:
        raise ValueError("warp needs an image with pixels and a finite (2, 3) matrix")
    step = np.hypot(matrix[0, 0], matrix[1, 0])
    if step <= MAX_STEP:
        return _interpolate(image, matrix, size)
    # Shrink the part that is read first, so that every source pixel counts.
    left, width = _span(matrix[0], size, 1.5 * step, image.shape[1])
    top, height = _span(matrix[1], size, 1.5 * step, image.shape[0])
    shrunk = (int(width / step) + 1, int(height / step) + 1)
    part = _resize_region(image, left, top, (width, height), shrunk)
    into_part = np.empty((2, 3))
    for axis, (start, scale) in enumerate(((left, shrunk[0] / width), (top, shrunk[1] / height))):
        into_part[axis, 0] = matrix[axis, 0] * scale
        into_part[axis, 1] = matrix[axis, 1] * scale
        into_part[axis, 2] = (matrix[axis, 2] - start + 0.5) * scale - 0.5
    return _interpolate(part, into_part, size)


@kernel
def warp_each(images: Image, matrices: Floats, size: Size) -> Image:
    """`warp` for a stack of images and one of matrices. A stack of one image serves for all."""
    if len(images) not in (1, len(matrices)):
        raise ValueError("the stacks differ in length")
    crops = np.empty((len(matrices), size[1], size[0]), np.uint8)
    for i in range(len(matrices)):
        _paste(warp(images[i % len(images)], matrices[i], size), crops[i], 0, 0, 0)
    return crops


@kernel
def mosaic(image: Image, tiles: Ints, margin: int, size: Size) -> Image:
    """A sheet of `size` with a copy of `image` resized into each (x, y, width, height) tile.

    Each copy's edge is repeated for `margin` pixels around it. Only the first is made from
    `image` and the rest from it, so it should be the largest.
    """
    sheet = np.zeros((size[1], size[0]), np.uint8)
    source = image
    for index in range(len(tiles)):
        x, y, width, height = tiles[index]
        if not (0 <= margin <= x <= size[0] - width - margin):
            raise ValueError("a tile reaches past the side of the sheet")
        if not (margin <= y <= size[1] - height - margin):
            raise ValueError("a tile reaches past the top or bottom of the sheet")
        copy = resize(source, (width, height))
        _paste(copy, sheet, x, y, margin)
        if index == 0:
            source = copy
    return sheet


@kernel
def _paste(image: Image, sheet: Image, left: int, top: int, margin: int) -> None:
    height, width = image.shape
    for y in range(-margin, height + margin):
        source, row = np.uint64(min(max(y, 0), height - 1)), np.uint64(top + y)
        for x in range(width):
            sheet[row, np.uint64(left + x)] = image[source, x]
        for x in range(margin):
            sheet[row, left - 1 - x] = image[source, 0]
            sheet[row, left + width + x] = image[source, width - 1]
