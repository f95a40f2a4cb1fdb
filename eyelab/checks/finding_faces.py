"""The exercises of lesson 11."""

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.trials import Case
from eyelab.metrics import iou

STEPS = (1.25, 1.5, 2.0)  # exact in binary, so that every way of rounding down agrees


def _pyramid(width: int, height: int, window: int, step: float) -> Inputs:
    return {"width": width, "height": height, "window": window, "step": step}


def _draw_pyramid(rng: np.random.Generator, size: int) -> Inputs:
    # With a smaller window, an answer that rounds up would loop for ever: 4 / 1.25 rounds up to 4.
    window = size + 4
    width, height = rng.integers(window, window + 12 * size, 2).tolist()
    return _pyramid(width, height, window, STEPS[rng.integers(len(STEPS))])


count_windows = Exercise(
    "count_windows",
    [
        Case(_pyramid(5, 4, 3, 2.0), 3 * 2),
        Case(_pyramid(8, 6, 3, 2.0), 6 * 4 + 2 * 1),
        Case(_pyramid(10, 8, 3, 1.5), 8 * 6 + 4 * 3 + 2 * 1),
    ],
    tolerance=1e-7,
    lesson="11",
    boundaries=[_pyramid(5, 5, 5, 1.25), _pyramid(9, 2, 4, 2.0), _pyramid(2, 2, 5, 2.0)],
    draw=_draw_pyramid,
    mistakes={
        "a level that is exactly as large as the window still holds one": (">=", ">"),
        "a window fits in width - window + 1 positions across, and likewise down": (" + 1", ""),
        "stop as soon as the shorter side is too small": ("min(", "max("),
        "round the size of each level down": ("int(", "round("),
        "add up all the levels, and not only the last": ("+=", "="),
    },
)


def _candidates(overlaps: object, scores: object) -> Inputs:
    return {"overlaps": np.array(overlaps, float), "scores": np.array(scores, float)}


def _draw_candidates(rng: np.random.Generator, size: int) -> Inputs:
    corners = rng.uniform(0, 12, (size, 2))
    boxes = np.hstack([corners, corners + 10])
    return _candidates(iou(boxes, boxes).round(3), rng.uniform(0.1, 1, size).round(4))


soft_suppression = Exercise(
    "soft_suppression",
    [
        Case(_candidates([[1, 0.25], [0.25, 1]], [0.4, 0.8]), [0.3, 0.8]),
        # The second box falls behind the third, and so is lowered by it too.
        Case(
            _candidates([[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]], [0.9, 0.8, 0.6]),
            [0.9, 0.3, 0.6],
        ),
    ],
    lesson="11",
    boundaries=[_candidates(np.eye(2), [0.2, 0.7]), _candidates(np.ones((2, 2)), [0.2, 0.7])],
    draw=_draw_candidates,
    mistakes={
        "multiply by 1 - IoU, and not by the IoU": ("1 - overlaps", "overlaps"),
        "take the highest score first": ("argmax", "argmin"),
        "take the boxes in order of score, and not of position": (
            "np.argmax(scores[waiting])",
            "0",
        ),
        "choose each box by the scores as they are by then, and not as they were at the start": (
            "list(range(len(scores)))\n    while waiting:\n"
            "        best = waiting.pop(np.argmax(scores[waiting]))",
            "list(np.argsort(-scores))\n    while waiting:\n        best = waiting.pop(0)",
        ),
    },
)


def _answers(scores: object, is_right: object, face_count: int) -> Inputs:
    return {
        "scores": np.array(scores, float),
        "is_right": np.array(is_right, bool),
        "face_count": face_count,
    }


def _draw_answers(rng: np.random.Generator, size: int) -> Inputs:
    is_right = rng.random(size + 2) < 0.6
    scores = (rng.permutation(size + 2) + 1) / 10
    return _answers(scores, is_right, max(int(is_right.sum() + rng.integers(3)), 1))


average_precision = Exercise(
    "average_precision",
    [
        Case(_answers([0.6, 0.9], [True, False], 2), (1 / 2) / 2),
        Case(_answers([0.9, 0.8, 0.7, 0.6, 0.5], [1, 1, 0, 1, 0], 4), (1 + 1 + 3 / 4) / 4),
    ],
    lesson="11",
    boundaries=[_answers([0.9, 0.3], [False, False], 1), _answers([0.2, 0.5], [True, True], 2)],
    draw=_draw_answers,
    mistakes={
        "divide by the number of faces, which includes those that were never found": (
            "/ face_count",
            "/ ranked.sum()",
        ),
        "put the answers in order of score first": ("[np.argsort(-scores)]", ""),
        "the highest score comes first": ("-scores", "scores"),
        "add up the precision only at the right answers": ("precision[ranked]", "precision"),
    },
)
