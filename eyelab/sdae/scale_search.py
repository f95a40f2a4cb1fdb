"""Our addition: frames of any shape, with eyes of any size. The paper's camera fixed both.

The network knows eyes of about one size. So the frame keeps its shape, and is tried at one zoom
after another, until two eyes are found that make a pair.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.geometry import box_centres, clip_boxes, scale_boxes
from eyelab.images import image_size
from eyelab.nn.network import Network
from eyelab.resample import resize
from eyelab.sdae.checker import check_boxes, implied_distance

USUAL_DISTANCE = 0.45  # between the eyes that the network learns, over its frame's width
ZOOMS = (1.0, 1.33, 0.75, 1.77, 0.56, 2.35, 0.42)  # at 1, a frame is as wide as the network's
MAX_HEIGHT = 3  # widths; a taller frame is shrunk further
FAINT = 64  # grey levels; a frame whose range is smaller has it stretched
SURE_PEAK = 0.96  # of a blob that needs no checking
MAX_SCALING = 1.2  # of the distance between two such blobs, from the usual one
SPACING = (0.62, 1.5)  # of a pair of boxes, over the eye distance that either's size implies
# The checker's log-odds: that one eye must reach, that its partner must, and that ends the search.
CLEAR, PAIRED, ENOUGH = 4.5, 0.0, 2.0


class MapAndBoxes(NamedTuple):
    """A frame's label map, and boxes in the frame's pixels."""

    label_map: Floats
    boxes: Floats


def search_scales(
    frame: Image,
    usual_width: int,
    draw_map: Callable[[Image], Floats],
    find_boxes: Callable[[Floats, float], Floats],
    threshold: float,
    checker: Network,
    always_check: bool,
) -> MapAndBoxes:
    """The best one or two eyes at any of the ZOOMS, with the map in which they were seen.

    `draw_map` turns a shrunken frame into its label map, and `find_boxes` gives that map's boxes
    at a threshold. Two very clear blobs are taken as they are, unless `always_check`: the checker
    is more exact.
    """
    size = image_size(frame)
    maps: list[Floats] = []
    boxes, log_odds, best = np.empty((0, 4)), np.empty(0), []
    for zoom in ZOOMS:
        small_size = zoomed_size(size, zoom * usual_width)
        label_map = draw_map(shrink(frame, small_size))
        if zoom == 1:
            first_map = label_map
            clear = find_boxes(label_map, math.sqrt(threshold))  # stricter, as nothing checks them
            if not always_check and _is_sure_pair(label_map, clear, USUAL_DISTANCE * usual_width):
                return MapAndBoxes(label_map, scale_boxes(clear, small_size, size))
            frame = _stretch_if_faint(frame, resize(frame, small_size))  # for the checker too
        proposals = scale_boxes(find_boxes(label_map, threshold), small_size, size)
        if len(proposals):
            checked, their_odds = _check_twice(checker, frame, proposals)
            boxes, log_odds = np.vstack([boxes, checked]), np.append(log_odds, their_odds)
            maps += [label_map] * len(checked)
            best = _choose(boxes, log_odds)
            if len(best) == 2 and log_odds[best].min() > ENOUGH:
                break
    return MapAndBoxes(maps[best[0]] if best else first_map, boxes[best])


def _is_sure_pair(label_map: Floats, boxes: Floats, usual_distance: float) -> bool:
    if len(boxes) != 2:
        return False
    left, right = [((x0 + x1) / 2, (y0 + y1) / 2) for x0, y0, x1, y1 in boxes.tolist()]
    peaks = (label_map[int(y), int(x)] for x, y in (left, right))
    scaling = math.dist(left, right) / usual_distance
    return min(peaks) > SURE_PEAK and 1 / MAX_SCALING < scaling < MAX_SCALING


def _check_twice(checker: Network, frame: Image, boxes: Floats) -> tuple[Floats, Floats]:
    """The checker sees best from close by, so it looks again after moving the boxes."""
    for _ in range(2):
        boxes, log_odds = check_boxes(checker, frame, boxes)
        boxes = clip_boxes(boxes, image_size(frame))
    is_whole = (boxes[:, 2:] - boxes[:, :2] >= 1).all(axis=1)
    return boxes[is_whole], log_odds[is_whole]


def _choose(boxes: Floats, log_odds: Floats) -> list[int]:
    """The best clear eye among `boxes`, with its partner if it has one; the left one first."""
    centres, implied = box_centres(boxes), implied_distance(boxes)
    options: list[list[int]] = [[]]
    for eye in np.flatnonzero(log_odds > CLEAR).tolist():
        across, down = np.abs(centres - centres[eye]).T
        spacings = np.hypot(across, down) / [implied, np.full_like(implied, implied[eye])]
        fits = (down < across) & ((SPACING[0] < spacings) & (spacings < SPACING[1])).all(axis=0)
        partners = np.flatnonzero(fits & (log_odds > PAIRED)).tolist()
        options += [[eye]] + [[eye, partner] for partner in partners]
    best = max(options, key=lambda eyes: log_odds[eyes].sum())
    return sorted(best, key=lambda eye: centres[eye, 0])


def zoomed_size(size: Size, width: float) -> Size:
    """The size of a frame resized to `width` in its own shape; less if it is very tall."""
    width = max(round(width * min(1, MAX_HEIGHT * size[0] / size[1])), 1)
    return width, max(size[1] * width // size[0], 1)


def shrink(frame: Image, size: Size) -> Image:
    """`frame` at `size`. A faint one is stretched first, or rounding would wipe out its detail."""
    small = resize(frame, size)
    stretched = _stretch_if_faint(frame, small)
    return small if stretched is frame else resize(stretched, size)


def _stretch_if_faint(frame: Image, small: Image) -> Image:
    """`frame` with more contrast if its `small` copy has hardly any; otherwise itself."""
    dark, bright = int(small.min()), int(small.max())
    if not 2 < bright - dark < FAINT:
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
