"""Label maps from boxes, and the cleaning of their patches (Tang et al., section 3.1)."""

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Size
from eyelab.compiled import kernel
from eyelab.geometry import as_boxes


def label_map(boxes: ArrayLike, size: Size, soft: bool = False) -> Floats:
    """An image of `size` (width, height) that is 1 inside the boxes and 0 elsewhere.

    A pixel that a box cuts is 1 if at least half of it is covered. With `soft`, our addition,
    it holds the share covered, which tells the network where in the pixel the edge lies.
    """
    covered = _coverage(as_boxes(boxes), size)
    return covered if soft else (covered >= 0.5).astype(np.float32)


@kernel
def _coverage(boxes: Floats, size: Size) -> Floats:
    covered = np.zeros((size[1], size[0]), np.float32)
    for x0, y0, x1, y1 in boxes:
        for y in range(size[1]):
            height = max(min(y + 1, y1) - max(y, y0), 0)
            for x in range(size[0]):
                width = max(min(x + 1, x1) - max(x, x0), 0)
                covered[y, x] = min(covered[y, x] + width * height, 1)
    return covered


def response_rate(labels: Floats) -> Floats:
    """The share of each (N, N) label patch that is eye (Tang et al., eq. 1)."""
    # r = sum I(i, j) / N^2
    return labels.mean(axis=(-2, -1))


def clean_labels(labels: Floats, min_response: float) -> Floats:
    """`labels`, with every patch whose response rate is below `min_response` wiped to 0."""
    return labels * (response_rate(labels) >= min_response)[..., None, None]
