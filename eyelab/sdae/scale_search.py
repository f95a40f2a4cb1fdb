"""Our addition: frames of any shape, with eyes of any size. The paper's camera fixed both.

The network knows eyes of about one size. So the frame keeps its shape, and `detect` tries it at one
zoom after another, until two eyes are found that make a pair.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.geometry import box_centres
from eyelab.images import image_size
from eyelab.sdae.checker import implied_distance

USUAL_DISTANCE = 0.45  # between the eyes that the network learns, over its frame's width
ZOOMS = (1.0, 1.33, 0.75, 1.77, 0.56, 2.35, 0.42)  # at 1, a frame is as wide as the network's
MAX_HEIGHT = 3  # widths; a taller frame is shrunk further
FAINT = 64  # grey levels; a frame whose range is smaller has it stretched
SURE_PEAK = 0.96  # of a blob that needs no checking
MAX_SCALING = 1.2  # of the distance between two such blobs, from the usual one
SPACING = (0.62, 1.5)  # of a pair of boxes, over the eye distance that either's size implies
MAX_SLOPE = 1.0  # of the line between a pair: a steeper one joins an eye and a mouth or a brow
# The checker's log-odds: that one eye must reach, that its partner must, and that ends the search.
CLEAR, PAIRED, ENOUGH = 4.5, 0.0, 2.0


class Eyes(NamedTuple):
    """The boxes that the checker has seen so far, and the best one or two among them."""

    seen: Floats = np.empty((0, 4))
    log_odds: Floats = np.empty(0)
    zooms: Sequence[float] = ()  # at which each was seen
    best: Sequence[int] = ()  # rows of `seen`

    def best_with(self, boxes: Floats, log_odds: Floats, zoom: float) -> "Eyes":
        """Choose again, with the checked `boxes` from one more `zoom`."""
        if len(boxes) == 0:
            return self
        seen, log_odds = np.vstack([self.seen, boxes]), np.append(self.log_odds, log_odds)
        return Eyes(seen, log_odds, [*self.zooms, *[zoom] * len(boxes)], _choose(seen, log_odds))

    @property
    def is_clear_pair(self) -> bool:
        return len(self.best) == 2 and self.log_odds.take(self.best).min() > ENOUGH

    @property
    def boxes(self) -> Floats:
        """The best eyes, the left one first."""
        return self.seen[list(self.best)]

    @property
    def zoom(self) -> float:
        """The zoom at which the first of them was seen, or 1 if there is none."""
        return self.zooms[self.best[0]] if self.best else 1.0


def _choose(boxes: Floats, log_odds: Floats) -> list[int]:
    """The best clear eye among `boxes`, with its partner if it has one; the left one first."""
    centres, implied = box_centres(boxes), implied_distance(boxes)
    options: list[list[int]] = [[]]
    for eye in np.flatnonzero(log_odds > CLEAR).tolist():
        across, down = np.abs(centres - centres[eye]).T
        spacings = np.hypot(across, down) / [implied, np.full_like(implied, implied[eye])]
        fits = ((SPACING[0] < spacings) & (spacings < SPACING[1])).all(axis=0)
        partners = np.flatnonzero(fits & (down < MAX_SLOPE * across) & (log_odds > PAIRED)).tolist()
        options += [[eye]] + [[eye, partner] for partner in partners]
    best = max(options, key=lambda eyes: log_odds[eyes].sum())
    return sorted(best, key=lambda eye: centres[eye, 0])


def is_sure_pair(label_map: Floats, boxes: Floats, usual_width: int) -> bool:
    """Whether `boxes`, in the map's pixels, are two bright blobs at about the usual distance."""
    if len(boxes) != 2:
        return False
    left, right = [((x0 + x1) / 2, (y0 + y1) / 2) for x0, y0, x1, y1 in boxes.tolist()]
    peaks = (label_map[int(y), int(x)] for x, y in (left, right))
    scaling = math.dist(left, right) / (USUAL_DISTANCE * usual_width)
    return min(peaks) > SURE_PEAK and 1 / MAX_SCALING < scaling < MAX_SCALING


def zoomed_size(size: Size, width: float) -> Size:
    """The size of a frame resized to `width` in its own shape; less if it is very tall."""
    width = max(round(width * min(1, MAX_HEIGHT * size[0] / size[1])), 1)
    return width, max(size[1] * width // size[0], 1)


def stretch_if_faint(frame: Image, small: Image) -> Image:
    """`frame` with more contrast if its `small` copy has hardly any; otherwise itself."""
    dark, bright = int(small.min()), int(small.max())
    if not 0 < bright - dark < FAINT:
        return frame
    table = ((np.arange(256) - dark) * 128 / (bright - dark) + 32).clip(0, 255).astype(np.uint8)
    return table[frame]


def training_zoom(frame: Image, boxes: Floats, usual_width: int) -> float:
    """The one of ZOOMS at which the search would best see the eyes in `boxes`."""
    if len(boxes) == 0:
        return 1.0
    distance = math.dist(*box_centres(boxes)) if len(boxes) == 2 else implied_distance(boxes).max()
    shrunk = zoomed_size(image_size(frame), usual_width)[0] / frame.shape[1]
    wanted = USUAL_DISTANCE * usual_width / (shrunk * max(distance, 1))
    return min(ZOOMS, key=lambda zoom: abs(math.log(zoom / wanted)))
