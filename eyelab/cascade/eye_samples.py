"""The eye cascades' windows, and their training samples (Niu et al., section 2.1).

Only the left eye is learned. A right eye is mirrored, in training and in the search alike.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image
from eyelab.cascade.negatives import Scene
from eyelab.cascade.views import Portraits, jitter
from eyelab.geometry import as_eyes, place_eyes
from eyelab.nn.view import View

WINDOW = 20  # pixels
REACH = 5  # pixels searched each way from the face finder's guess
WINDOW_CENTRE = (WINDOW - 1) / 2

EYE = View.of_left_eye((WINDOW, WINDOW), distance=28)
REGION = View.of_left_eye((WINDOW + 2 * REACH,) * 2, EYE.distance)
PORTRAIT = View.of_face((104, 72), distance=48, eye_row=35.5)

MAX_SCALING, MAX_TURN = 1.15, 12.0  # the expansion of the positives; degrees
NEGATIVE_DISTANCE = 3.0  # pixels: a window farther than this from the eye is a negative
ROUGHNESS = 0.1  # eye distances: the largest standard deviation of a rough guess's error
CROPS_AT_A_TIME = 64  # also the number of regions that are stacked into one scene


def expand_positives(portraits: Portraits, count: int, rng: np.random.Generator) -> Image:
    """Cut `count` 20x20 windows on a left eye, each scaled and turned at random (section 2.1)."""
    positives = np.empty((count, WINDOW, WINDOW), np.uint8)
    pixel = portraits.view.distance / EYE.distance
    for start in range(0, count, CROPS_AT_A_TIME):
        size = min(CROPS_AT_A_TIME, count - start)
        distances = portraits.view.distance * MAX_SCALING ** rng.uniform(-1, 1, size)
        guesses = place_eyes((0, 0), distances, rng.uniform(-MAX_TURN, MAX_TURN, size))
        # The search steps by whole pixels, so its best window can be half a pixel off.
        left_eye = portraits.view.eyes[0] + rng.uniform(-0.5, 0.5, (size, 1, 2)) * pixel
        guesses += left_eye - guesses[:, :1]
        positives[start : start + size], _ = portraits.draw(EYE, guesses, rng)
    return positives


def negative_scenes(portraits: Portraits, count: int, rng: np.random.Generator) -> list[Scene]:
    """Cut at least `count` search regions, whose windows away from the eye serve as negatives.

    Each scene holds 64 regions, one above the other.
    """
    scenes = []
    steps = np.arange(2 * REACH + 1)
    for _ in range(math.ceil(count / CROPS_AT_A_TIME)):
        guesses = jitter(portraits.true_eyes(CROPS_AT_A_TIME), ROUGHNESS, rng)
        regions, eyes = portraits.draw(REGION, guesses, rng)
        across, down = (steps + WINDOW_CENTRE - eyes[:, 0, axis, None] for axis in (0, 1))
        allowed = np.zeros(regions.shape, bool)
        distances = np.hypot(across[:, None, :], down[:, :, None])
        allowed[:, : len(steps), : len(steps)] = distances > NEGATIVE_DISTANCE
        scenes.append(Scene(np.vstack(list(regions)), np.vstack(list(allowed))))
    return scenes


def rough_guesses(eyes: ArrayLike, seed: int | np.random.Generator = 0) -> Floats:
    """Guesses near the true `eyes` (n, 2, 2), as a crude face detector would give.

    About 60% of them have Err <= 0.10, so they leave the cascades work to do.
    """
    return jitter(as_eyes(eyes), ROUGHNESS, np.random.default_rng(seed))
