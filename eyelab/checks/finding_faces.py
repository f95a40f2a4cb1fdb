"""The exercises of lesson 11."""

import numpy as np
from numpy.random import Generator

from eyelab.checks.cases import Case, call, flags, floats
from eyelab.checks.exercise import Exercise
from eyelab.metrics import iou

STEPS = (1.25, 1.5, 2.0)  # exact in binary, so that every way of rounding down agrees


def _draw_pyramid(rng: Generator, size: int) -> Case:
    # With a smaller window, an answer that rounds up would loop for ever: 4 / 1.25 rounds up to 4.
    window = size + 4
    width, height = rng.integers(window, window + 12 * size, 2).tolist()
    return call(width, height, window, STEPS[rng.integers(len(STEPS))])


count_windows = Exercise(
    "count_windows",
    [
        call(5, 4, 3, 2.0, gives=3 * 2),
        call(8, 6, 3, 2.0, gives=6 * 4 + 2 * 1),
        call(10, 8, 3, 1.5, gives=8 * 6 + 4 * 3 + 2 * 1),
    ],
    tolerance=1e-7,
    lesson="11",
    boundaries=[call(5, 5, 5, 1.25), call(9, 2, 4, 2.0), call(2, 2, 5, 2.0)],
    draw=_draw_pyramid,
    mistakes={
        "a level that is exactly as large as the window still holds one": ">= ==> >",
        "a window fits in width - window + 1 positions across, and likewise down": " + 1 ==> ",
        "stop as soon as the shorter side is too small": "min( ==> max(",
        "round the size of each level down": "int( ==> round(",
        "add up all the levels, and not only the last": "+= ==> =",
    },
)


def _draw_candidates(rng: Generator, size: int) -> Case:
    corners = rng.uniform(0, 12, (size, 2))
    boxes = np.hstack([corners, corners + 10])
    return call(iou(boxes, boxes).round(3), rng.uniform(0.1, 1, size).round(4))


THREE_IN_A_ROW = floats([[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]])
soft_suppression = Exercise(
    "soft_suppression",
    [
        call(floats([[1, 0.25], [0.25, 1]]), floats([0.4, 0.8]), gives=[0.3, 0.8]),
        # The second box falls behind the third, and so is lowered by it too.
        call(THREE_IN_A_ROW, floats([0.9, 0.8, 0.6]), gives=[0.9, 0.3, 0.6]),
    ],
    lesson="11",
    boundaries=[call(overlaps, floats([0.2, 0.7])) for overlaps in (np.eye(2), np.ones((2, 2)))],
    draw=_draw_candidates,
    mistakes={
        "multiply by 1 - IoU, and not by the IoU": "1 - overlaps ==> overlaps",
        "take the highest score first": "argmax ==> argmin",
        "take the boxes in order of score, and not of position": "np.argmax(scores[waiting]) ==> 0",
        "choose each box by the scores as they are by then, and not as they were at the start": (
            "range(len(scores)) ==> np.argsort(-scores)\nnp.argmax(scores[waiting]) ==> 0"
        ),
    },
)


def _draw_answers(rng: Generator, size: int) -> Case:
    is_right = rng.random(size + 2) < 0.6
    scores = (rng.permutation(size + 2) + 1) / 10
    return call(scores, is_right, max(int(is_right.sum() + rng.integers(3)), 1))


average_precision = Exercise(
    "average_precision",
    [
        call(floats([0.6, 0.9]), flags("#."), 2, gives=(1 / 2) / 2),
        call(floats([0.9, 0.8, 0.7, 0.6, 0.5]), flags("##.#."), 4, gives=(1 + 1 + 3 / 4) / 4),
    ],
    lesson="11",
    boundaries=[call(floats([0.9, 0.3]), flags(".."), 1), call(floats([0.2, 0.5]), flags("##"), 2)],
    draw=_draw_answers,
    mistakes={
        "divide by the number of faces, which includes those that were never found": (
            "/ face_count ==> / ranked.sum()"
        ),
        "put the answers in order of score first": "[np.argsort(-scores)] ==> ",
        "the highest score comes first": "-scores ==> scores",
        "add up the precision only at the right answers": "precision[ranked] ==> precision",
    },
)
