"""The exercises of lesson 01: label maps and patches."""

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.hints import EDGES, SWAPPED
from eyelab.checks.sdae.shared import BOX, FIXED_BOX, NEIGHBOURS, OVERLAP_MISTAKES, random_box
from eyelab.checks.trials import Case


def _box_in_frame(rng: np.random.Generator, size: int) -> Inputs:
    box = random_box(rng, size)
    return {"box": box, "width": box[2] + int(rng.integers(2 * size))}


_MIRRORED = "width - x1, y0, width - x0, y1"
mirror_box = Exercise(
    "mirror_box",
    [
        Case({"box": (1, 2, 4, 7), "width": 10}, [6, 2, 9, 7]),
        Case({"box": (30, 5, 31, 9), "width": 41}, [10, 5, 11, 9]),
    ],
    lesson="01",
    boundaries=[
        {"box": (0, 0, 80, 44), "width": 80},
        {"box": (0, 3, 2, 5), "width": 9},
        {"box": (7, 3, 9, 5), "width": 9},
        {"box": (0, 0, 1, 1), "width": 1},
    ],
    draw=_box_in_frame,
    returns=BOX,
    mistakes={
        "x0 must stay the smaller edge: mirroring turns the right edge into the left one": (
            _MIRRORED,
            "width - x0, y0, width - x1, y1",
        ),
        "an off-by-one box: edges run from 0 to width, not to width - 1": (
            "width -",
            "width - 1 -",
        ),
        "that mirrors from top to bottom: x and y are swapped": (
            _MIRRORED,
            "x0, width - y1, x1, width - y0",
        ),
    },
)


def _frame_and_patch(rng: np.random.Generator, size: int) -> Inputs:
    width, height = (size + rng.integers(3 * size, size=2)).tolist()
    return {"width": width, "height": height, "size": size}


count_positions = Exercise(
    "count_positions",
    [
        Case({"width": 7, "height": 5, "size": 3}, 15),
        Case({"width": 80, "height": 44, "size": 36}, 405),
    ],
    lesson="01",
    boundaries=[
        {"width": 4, "height": 4, "size": 4},
        {"width": 9, "height": 4, "size": 4},
        {"width": 3, "height": 5, "size": 1},
    ],
    draw=_frame_and_patch,
    mistakes={
        "off by one: a patch may touch both edges of the frame": (" + 1", ""),
        "that counts patches which do not overlap, and ours may": (" - size + 1", " // size"),
    },
)


def _box_and_patch(rng: np.random.Generator, size: int) -> Inputs:
    """Patches up to the paper's size, so that r takes values from under 0.01 to 1."""
    x, y = rng.integers(size + 1, size=2).tolist()
    side = int(rng.choice([size + 1, 6 * size]))
    return {"box": random_box(rng, size), "x": x, "y": y, "size": side}


response_from_box = Exercise(
    "response_from_box",
    [
        Case({"box": (2, 1, 7, 4), "x": 4, "y": 0, "size": 5}, 9 / 25),
        Case({"box": (0, 0, 9, 9), "x": 2, "y": 3, "size": 4}, 1.0),
        Case({"box": (0, 0, 2, 2), "x": 4, "y": 5, "size": 4}, 0.0),
    ],
    lesson="01",
    boundaries=[
        {"box": box, "x": FIXED_BOX[0], "y": FIXED_BOX[1], "size": 4} for box in NEIGHBOURS
    ],
    draw=_box_and_patch,
    returns="r",
    mistakes={
        "that is a count of pixels: eq. 1 divides it by the patch's area": (" / size**2", ""),
        "a lost factor: eq. 1 divides by the patch's area, not by its side": ("size**2", "size"),
        "that is the fraction of the box, not of the patch": ("size**2", "((x1 - x0) * (y1 - y0))"),
        EDGES: (", 0)", " + 1, 0)"),
        SWAPPED: ("x0, y0, x1, y1 = box", "y0, x0, y1, x1 = box"),
        **OVERLAP_MISTAKES,
    },
)
