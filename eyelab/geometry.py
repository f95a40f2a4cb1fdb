"""Points, boxes, and the conversions between them.

Points are (x, y) with pixel centres at integers. Boxes are (x0, y0, x1, y1) on pixel edges,
so the inside is `image[y0:y1, x0:x1]`. Eyes are two points, the image's left one first. The size
of an image is (width, height).
"""

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Size
from eyelab.compiled import kernel

EYE_BOX = (0.55, 0.35)  # an eye's width and height, in eye distances
FACE_SIZE = 2.2  # the side of a face's box, likewise

_PLAIN, _MIRRORED, _PLAIN_THEN_MIRRORED = np.ones(1), -np.ones(1), np.array([1.0, -1.0])
_BOTH_ORDERS = np.array([[0, 1], [1, 0]])


def as_boxes(boxes: ArrayLike) -> Floats:
    """`boxes` as an (n, 4) float array. An empty list is a frame without eyes."""
    array = np.asarray(boxes, dtype=float)
    if array.size == 0:
        return np.empty((0, 4))
    if array.ndim > 2 or array.shape[-1:] != (4,):
        raise ValueError(f"boxes must be rows of (x0, y0, x1, y1), not of shape {array.shape}")
    array = array.reshape(-1, 4)
    if not np.isfinite(array).all():
        raise ValueError("boxes must not contain NaN or infinity")
    if (array[:, 2:] < array[:, :2]).any():
        raise ValueError("a box needs x0 <= x1 and y0 <= y1; is it (x, y, width, height)?")
    return array


def as_eyes(eyes: ArrayLike) -> Floats:
    """Labels as an (n, 2, 2) float array, with each face's left eye first."""
    given = np.asarray(eyes)
    # A pandas column holds each face's array as one object.
    array = np.array(given.tolist() if given.dtype == object else given, dtype=float)
    if array.ndim != 3 or array.shape[1:] != (2, 2):
        raise ValueError(f"eyes must have the shape (faces, 2, 2), not {array.shape}")
    unusable = ~np.isfinite(array).all(axis=(1, 2)) | (array[:, 0] == array[:, 1]).all(axis=1)
    if unusable.any():
        raise ValueError(f"face {unusable.argmax()} needs two different points, and no NaN")
    swapped = array[:, 0, 0] > array[:, 1, 0]
    array[swapped] = array[swapped, ::-1]
    return array


def scale_points(points: ArrayLike, scale: ArrayLike) -> Floats:
    """Where `points` land when the image is resized by `scale`: one factor, or (x, y)."""
    return (np.asarray(points) + 0.5) * np.asarray(scale) - 0.5


@kernel
def scale_boxes(boxes: Floats, old: Size, new: Size) -> Floats:
    """Where `boxes` (n, 4) land when their image is resized from the size `old` to `new`."""
    across, down = new[0] / old[0], new[1] / old[1]
    return boxes * np.array([across, down, across, down])


def boxes_around(points: ArrayLike, size: ArrayLike) -> Floats:
    """Boxes (..., 4) of one `size`, which is (width, height), centred on `points` (..., 2)."""
    centres = np.asarray(points) + 0.5
    half = np.asarray(size) / 2
    return np.concatenate([centres - half, centres + half], axis=-1)


def box_centres(boxes: ArrayLike) -> Floats:
    """The point (..., 2) in the middle of each of `boxes` (..., 4)."""
    edges = np.asarray(boxes)
    return (edges[..., :2] + edges[..., 2:] - 1) / 2


def box_areas(boxes: ArrayLike) -> Floats:
    """The number of pixels in each of `boxes` (..., 4). It is 0 if x1 < x0 or y1 < y0."""
    edges = np.asarray(boxes)
    return (edges[..., 2:] - edges[..., :2]).clip(min=0).prod(axis=-1)


def clip_boxes(boxes: ArrayLike, size: Size) -> Floats:
    """The part of each box that lies inside an image of `size`. Its area may be 0."""
    return np.minimum(np.maximum(boxes, 0), size + size)


def eye_distance(eyes: ArrayLike) -> Floats:
    """The distance in pixels between each face's `eyes` (..., 2, 2), which is the unit of Err."""
    points = np.asarray(eyes)
    return np.linalg.norm(points[..., 1, :] - points[..., 0, :], axis=-1)


def eye_boxes(eyes: ArrayLike) -> Floats:
    """An upright box on each of two eyes, sized by their distance."""
    return boxes_around(eyes, np.multiply(EYE_BOX, eye_distance(eyes)))


def place_eyes(midpoint: ArrayLike, distance: ArrayLike, degrees: ArrayLike = 0.0) -> Floats:
    """Eyes (..., 2, 2) from their `midpoint` (..., 2), their distance and their clockwise tilt."""
    angle = np.radians(degrees)
    half = np.stack([np.cos(angle), np.sin(angle)], axis=-1) * np.asarray(distance)[..., None] / 2
    return np.stack([np.subtract(midpoint, half), np.add(midpoint, half)], axis=-2)


def similarity(source: Floats, target: Floats, mirror: bool = False) -> Floats:
    """The (2, 3) matrix that turns, scales and shifts the two points `source` onto `target`.

    It is for `transform_points` or `eyelab.resample.warp`. With `mirror`, it also mirrors.
    """
    return similarities(np.asarray(source)[None], np.asarray(target)[None], mirror)[0]


def similarities(sources: Floats, targets: Floats, mirror: bool = False) -> Floats:
    """`similarity` for stacks of shape (n, 2, 2). A single pair of points is used for all n."""
    return _similarities(_as_floats(sources), _as_floats(targets), _MIRRORED if mirror else _PLAIN)


def both_sides(source: Floats, eyes: Floats, across: Floats | None = None) -> Floats:
    """Two matrices onto `eyes`: plain, and mirrored so that the right eye looks like a left.

    Each takes its size and roll from the way between the eyes, or else from the vector `across`.
    """
    targets = _as_floats(eyes).take(_BOTH_ORDERS, axis=0)
    if across is not None:
        targets[:, 1] = targets[:, 0] + (across, -across)
    return _similarities(_as_floats(source)[None], targets, _PLAIN_THEN_MIRRORED)


def transform_each(matrices: Floats, points: Floats) -> Floats:
    """Apply `matrices[i]` to `points[i]`, for shapes (n, 2, 3) and (n, k, 2)."""
    if matrices.shape != (len(points), 2, 3) or points.shape[2:] != (2,):
        raise ValueError("each set of points needs one (2, 3) matrix")
    return _transform_each(_as_floats(matrices), _as_floats(points))


def transform_boxes(matrices: Floats, boxes: Floats) -> Floats:
    """Apply `matrices[i]`, which may scale and shift but not turn, to `boxes[i]`."""
    return transform_each(matrices, boxes.reshape(-1, 2, 2) - 0.5).reshape(-1, 4) + 0.5


def _as_floats(points: ArrayLike) -> Floats:
    """`points` as C-contiguous float64, so that numba compiles each kernel for only one type."""
    return np.ascontiguousarray(points, float)


@kernel
def _similarities(sources: Floats, targets: Floats, flips: Floats) -> Floats:
    """With points as complex numbers the map is z -> a z + b, and a mirror conjugates z first."""
    count = len(targets) if len(sources) == 1 else len(sources)
    if sources.shape[1:] != (2, 2) or targets.shape[1:] != (2, 2):
        raise ValueError("eyes must have the shape (2, 2)")
    if len(targets) != 1 and len(targets) != count:
        raise ValueError("the stacks differ in length")
    matrices = np.empty((count, 2, 3))
    for i in range(count):
        source, target = sources[i % len(sources)], targets[i % len(targets)]
        flip = flips[i % len(flips)]
        start = complex(source[0, 0], flip * source[0, 1])
        end = complex(source[1, 0], flip * source[1, 1])
        if start == end:
            raise ValueError("the two eyes are at the same point")
        a = complex(target[1, 0] - target[0, 0], target[1, 1] - target[0, 1]) / (end - start)
        b = complex(target[0, 0], target[0, 1]) - a * start
        matrices[i, 0, 0], matrices[i, 0, 1], matrices[i, 0, 2] = a.real, -flip * a.imag, b.real
        matrices[i, 1, 0], matrices[i, 1, 1], matrices[i, 1, 2] = a.imag, flip * a.real, b.imag
    return matrices


@kernel
def _transform_each(matrices: Floats, points: Floats) -> Floats:
    """`transform_points` for each pair. For one face, NumPy's calls cost more than the sums."""
    moved = np.empty(points.shape)
    for i in range(len(points)):
        for k in range(points.shape[1]):
            for axis in range(2):
                row = matrices[i, axis]
                moved[i, k, axis] = row[0] * points[i, k, 0] + row[1] * points[i, k, 1] + row[2]
    return moved


def resize_matrix(old: Size, new: Size) -> Floats:
    """The (3, 3) matrix that moves points as resizing from `old` to `new` does."""
    scale = np.divide(new, old)
    shift = scale_points((0, 0), scale)
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])


def transform_points(matrix: Floats, points: ArrayLike) -> Floats:
    """Move each (x, y) of `points` (..., 2) to `matrix[:2] @ (x, y, 1)`."""
    return np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2]
