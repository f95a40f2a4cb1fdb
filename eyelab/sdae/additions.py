"""Our addition to the paper's post-processing: box edges finer than a pixel."""

import numpy as np

from eyelab.arrays import Floats
from eyelab.compiled import inlined, kernel


@kernel
def subpixel_boxes(label_map: Floats, boxes: Floats) -> Floats:
    """Move each edge of `boxes` (n, 4) to where the map falls to half of that box's peak.

    A pixel of the map is 6 or 12 of the frame's, which is a large step for a box 76 high. Half the
    peak, unlike the threshold, also gives a faint response a box of full size.
    """
    refined = boxes.copy()
    for index in range(len(boxes)):
        x0, y0, x1, y1 = boxes[index]
        columns, rows = slice(int(x0), int(x1)), slice(int(y0), int(y1))
        refined[index, 0], refined[index, 2] = _half_peak_span(label_map[rows, :], columns)
        refined[index, 1], refined[index, 3] = _half_peak_span(label_map[:, columns].T, rows)
    return refined


@kernel
def _half_peak_span(band: Floats, inside: slice) -> tuple[float, float]:
    """The two edges, along `band`, of the bright region whose peak lies `inside`."""
    profile = np.zeros(band.shape[1])
    for row in range(band.shape[0]):
        for position in range(band.shape[1]):
            profile[position] += band[row, position]
    peak = max(inside.start, 0) + int(np.argmax(profile[inside]))
    half = profile[peak] / 2
    return _crossing(profile, peak, -1, half), _crossing(profile, peak, 1, half)


@inlined
def _crossing(profile: Floats, position: int, step: int, level: float) -> float:
    """Walk from `position` until `profile` drops below `level`, and interpolate the edge."""
    while 0 <= position + step < len(profile):
        here, beyond = profile[position], profile[position + step]
        if beyond < level:
            return position + 0.5 + step * (here - level) / (here - beyond)
        position += step
    return position + 0.5 + step * 0.5
