"""The exercises of lesson 05: from a map to boxes, and their scores."""

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.hints import EDGES, SWAPPED
from eyelab.checks.sdae.shared import BOX, FIXED_BOX, NEIGHBOURS, OVERLAP_MISTAKES, random_box
from eyelab.checks.trials import Case


def _mask(rng: np.random.Generator, size: int) -> Inputs:
    mask = np.zeros((size + 1, int(rng.integers(2, 6))), bool)
    mask.flat[rng.integers(mask.size, size=3)] = True
    return {"mask": mask}


mask_box = Exercise(
    "mask_box",
    [
        Case(
            {"mask": np.array([[0, 0, 0, 0, 0], [0, 0, 1, 1, 0], [0, 0, 0, 1, 1]], bool)},
            [2, 1, 5, 3],
        ),
        Case({"mask": np.array([[0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]], bool)}, [1, 0, 4, 3]),
    ],
    lesson="05",
    boundaries=[
        {"mask": np.array(rows, bool)}
        for rows in ([[1]], [[1, 1, 1], [1, 1, 1]], [[0, 1], [1, 0]], [[1, 0, 1]], [[0], [1], [0]])
    ],
    draw=_mask,
    returns=BOX,
    mistakes={
        SWAPPED: ("ys, xs =", "xs, ys ="),
        EDGES: (" + 1", ""),
        "the last two numbers are x1 and y1, not the width and the height": (
            "xs.max() + 1, ys.max() + 1",
            "np.ptp(xs) + 1, np.ptp(ys) + 1",
        ),
    },
)


def _two_boxes(rng: np.random.Generator, size: int) -> Inputs:
    return {"a": random_box(rng, size), "b": random_box(rng, size)}


box_iou = Exercise(
    "box_iou",
    [
        Case({"a": (0, 0, 4, 2), "b": (2, 1, 6, 4)}, 2 / 18),
        Case({"a": (0, 0, 4, 4), "b": (1, 1, 3, 3)}, 0.25),
        Case({"a": (0, 0, 2, 2), "b": (3, 3, 5, 5)}, 0.0),
    ],
    lesson="05",
    boundaries=[{"a": FIXED_BOX, "b": box} for box in [FIXED_BOX, *NEIGHBOURS]],
    draw=_two_boxes,
    returns="the IoU",
    mistakes={
        "the union counts the shared pixels only once": (" - shared", ""),
        EDGES: (
            "    # The shared rectangle",
            "    a, b = np.add([a, b], (0, 0, 1, 1))\n    # The shared rectangle",
        ),
        "either box may start further to the right": ("max(a[0], b[0])", "b[0]"),
        **OVERLAP_MISTAKES,
    },
)


def _counts(rng: np.random.Generator, size: int) -> Inputs:
    matched, false, missed = rng.integers(1, 3 * size, size=3).tolist()
    return {"matched": matched, "predicted": matched + false, "true": matched + missed}


_F1 = "2 * matched / (predicted + true)"
f1_from_counts = Exercise(
    "f1_from_counts",
    [
        Case({"matched": 3, "predicted": 4, "true": 6}, 0.6),
        Case({"matched": 5, "predicted": 5, "true": 5}, 1.0),
    ],
    lesson="05",
    boundaries=[
        {"matched": matched, "predicted": predicted, "true": 2}
        for matched, predicted in [(0, 0), (0, 3), (1, 1), (2, 5)]
    ],
    draw=_counts,
    returns="F1",
    mistakes={
        "eq. 6 is not the ordinary mean of P and R": (
            _F1,
            "(matched / max(predicted, 1) + matched / true) / 2",
        ),
        "that is the ordinary mean of P and R, and eq. 6 is not": (
            _F1,
            "(matched / predicted + matched / true) / 2",
        ),
        "with no right box, eq. 6 divides 0 by 0: simplify it first": (
            _F1,
            "2 / (predicted / matched + true / matched)",
        ),
        "a lost factor of 2": ("2 * ", ""),
    },
)
