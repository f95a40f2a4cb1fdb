"""Integral images and Haar features (Viola and Jones).

A feature's *shape* is a small grid of weights, such as [[1, -1]]. Laid over a window with cells
of some size, its response is the weighted sum of the pixels under it. On an integral image
that sum needs only the cells' corners, so a feature is stored as rows of (x, y, weight).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Ints
from eyelab.compiled import kernel

Shape = Sequence[Sequence[int]]

SHAPES: dict[str, Shape] = {
    "edge across": ((-1, 1),),
    "edge down": ((-1,), (1,)),
    "line across": ((1, -2, 1),),
    "line down": ((1,), (-2,), (1,)),
    "diagonal": ((-1, 1), (1, -1)),
    "spot": ((1, 1, 1), (1, -8, 1), (1, 1, 1)),
}


@kernel
def integral_image(image: Ints) -> Ints:
    """Add up an image once, so that the sum over any box takes four look-ups.

    Parameters
    ----------
    image : array of shape (height, width)
        Whole numbers, such as grey levels.

    Returns
    -------
    array of shape (height + 1, width + 1)
        `result[y, x]` is the sum of `image[:y, :x]`. In a large image the int32 sums wrap
        around. Differences wrap back, so the sum over any one window is still exact.

    Examples
    --------
    >>> integral_image(np.array([[1, 2], [3, 4]], np.uint8)).tolist()
    [[0, 0, 0], [0, 1, 3], [0, 4, 10]]
    """
    integral = np.empty((image.shape[0] + 1, image.shape[1] + 1), np.int32)
    for x in range(image.shape[1] + 1):
        integral[0, x] = 0
    for y in range(image.shape[0]):
        integral[y + 1, 0] = along_row = np.int64(0)
        for x in range(image.shape[1]):
            along_row += np.int64(image[y, x])
            integral[y + 1, x + 1] = integral[y, x + 1] + along_row
    return integral


def box_sum(integral: Ints, box: Sequence[int]) -> int:
    """The sum of `image[y0:y1, x0:x1]`, from four entries of its integral image."""
    x0, y0, x1, y1 = box
    corners = integral[[y1, y0, y1, y0], [x1, x1, x0, x0]]
    return int(corners @ np.array([1, -1, -1, 1], np.int32))


def haar_feature(
    shape: Shape, x: ArrayLike, y: ArrayLike, cell_width: ArrayLike, cell_height: ArrayLike
) -> Ints:
    """Lay a `shape` on a window with its top left corner at (x, y), and return its look-ups.

    They are rows of (x, y, weight), and the response is the sum of `weight * integral[y, x]`. With
    arrays of n positions or cell sizes, in pixels, the result has the shape (n, corners, 3).
    """
    grid = np.asarray(shape)
    if grid.ndim != 2 or (grid != grid.astype(int)).any() or not grid.any():
        raise ValueError(f"a shape is a grid of whole numbers, such as [[1, -1]], not {shape}")
    # Neighbouring cells share corners, and these differences add up their weights there.
    at_corners = np.diff(np.diff(np.pad(grid, 1), axis=0), axis=1)
    rows, columns = np.nonzero(at_corners)
    xs = np.asarray(x)[..., None] + columns * np.asarray(cell_width)[..., None]
    ys = np.asarray(y)[..., None] + rows * np.asarray(cell_height)[..., None]
    return np.stack(np.broadcast_arrays(xs, ys, at_corners[rows, columns]), -1).astype(np.int32)


def stack_features(features: Sequence[Ints]) -> Ints:
    """Features as one (n, corners, 3) array, the shorter ones filled up with weight 0."""
    stacked = np.zeros((len(features), max(map(len, features), default=1), 3), np.int32)
    for row, feature in zip(stacked, features, strict=True):
        row[: len(feature)] = feature
    return stacked


def check_features(features: Ints, window_size: int) -> None:
    """Raise unless every corner of the (n, corners, 3) `features` lies in the window."""
    if features.ndim != 3 or features.shape[2] != 3:
        raise ValueError(f"features must have the shape (n, corners, 3), not {features.shape}")
    if (features[..., :2] < 0).any() or (features[..., :2] > window_size).any():
        raise ValueError(f"a feature reaches outside the {window_size}x{window_size} window")


def pixel_weights(feature: Ints, window_size: int) -> Floats:
    """Draw a feature as a square picture: the weight that it gives each pixel of its window."""
    at_corners = np.zeros((window_size + 1, window_size + 1))
    np.add.at(at_corners, (feature[:, 1], feature[:, 0]), feature[:, 2])
    return at_corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]
