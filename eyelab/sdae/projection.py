"""From a binary label map to boxes (Tang et al., section 3.3)."""

import numpy as np

from eyelab.arrays import Bools, Floats, Ints
from eyelab.compiled import kernel
from eyelab.geometry import as_boxes, box_areas


def find_boxes(mask: Bools) -> Floats:
    """At most two boxes in a binary map, left to right: by projection, or else by contours."""
    boxes = projection_boxes(mask)
    if len(boxes) == 1:
        # One run may be two eyes that share columns, as in a frame turned on its side.
        outlined = contour_boxes(mask)
        if len(outlined) == 2:
            return outlined
    return boxes


@kernel
def longest_runs(profile: Ints, count: int) -> Ints:
    """The `count` longest stretches where `profile` is not 0, as (start, stop), in order."""
    runs = np.empty((len(profile), 2), np.int64)
    found = 0
    for position in range(len(profile)):
        if profile[position] != 0:
            if position == 0 or profile[position - 1] == 0:
                runs[found, 0] = position
                found += 1
            runs[found - 1, 1] = position + 1
    while found > max(count, 0):
        shortest = np.argmin(runs[:found, 1] - runs[:found, 0])
        found -= 1
        for index in range(shortest, found):
            runs[index, 0], runs[index, 1] = runs[index + 1, 0], runs[index + 1, 1]
    return runs[:found]


@kernel
def project(mask: Bools) -> Ints:
    """The number of set pixels in each column. Pass `mask.T` for the rows."""
    profile = np.zeros(mask.shape[1], np.int64)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            profile[x] += mask[y, x]
    return profile


@kernel
def projection_boxes(mask: Bools) -> Floats:
    """Find the eyes' boxes by adding up columns, and then rows (Tang et al., fig. 4b).

    The two longest runs of columns that are not empty give the left and right edges. Within each,
    the longest run of rows gives the top and the bottom.

    Parameters
    ----------
    mask : boolean array of shape (height, width)
        A binarised label map: True where there is an eye.

    Returns
    -------
    array of shape (n, 4)
        At most two boxes (x0, y0, x1, y1), left to right, on the edges of the mask's pixels.

    Examples
    --------
    >>> projection_boxes(np.array([[1, 1, 0, 0], [0, 1, 0, 1]], bool)).tolist()
    [[0.0, 0.0, 2.0, 2.0], [3.0, 1.0, 4.0, 2.0]]
    """
    columns = longest_runs(project(mask), 2)
    boxes = np.empty((len(columns), 4))
    for index in range(len(columns)):
        x0, x1 = columns[index]
        y0, y1 = longest_runs(project(mask[:, x0:x1].T), 1)[0]
        boxes[index, 0], boxes[index, 1], boxes[index, 2], boxes[index, 3] = x0, y0, x1, y1
    return boxes


def contour_boxes(mask: Bools) -> Floats:
    """Put a box around each connected region, and keep the two largest boxes.

    Pixels are connected if they share a side. This separates eyes that share columns.

    Parameters
    ----------
    mask : boolean array of shape (height, width)
        A binarised label map: True where there is an eye.

    Returns
    -------
    array of shape (n, 4)
        At most two boxes (x0, y0, x1, y1), left to right, on the edges of the mask's pixels.

    Examples
    --------
    >>> contour_boxes(np.array([[1, 0], [0, 1]], bool)).tolist()
    [[0.0, 0.0, 1.0, 1.0], [1.0, 1.0, 2.0, 2.0]]
    """
    from scipy import ndimage  # slow to import, and few frames need it

    regions = ndimage.find_objects(ndimage.label(mask)[0])
    boxes = as_boxes([(x.start, y.start, x.stop, y.stop) for y, x in regions])
    largest = boxes[np.argsort(-box_areas(boxes), kind="stable")[:2]]
    return largest[np.argsort(largest[:, 0] + largest[:, 2], kind="stable")]
