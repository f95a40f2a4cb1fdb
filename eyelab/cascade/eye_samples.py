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
    """Cut windows centred on a left eye, each scaled and turned at random (section 2.1).

    Parameters
    ----------
    portraits : Portraits
        The faces to cut them from.
    count : int
        The number of windows.
    rng : numpy.random.Generator

    Returns
    -------
    array of shape (count, 20, 20)
        Grey levels, as uint8.

    Examples
    --------
    >>> from eyelab.data import load_faces
    >>> faces, rng = load_faces("train", "orl").subset(slice(2)), np.random.default_rng(0)
    >>> portraits = Portraits.from_photos(PORTRAIT, faces.images, faces.eyes, 1, rng)
    >>> expand_positives(portraits, 5, rng).shape
    (5, 20, 20)
    """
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
    """Cut search regions, whose windows away from the eye serve as negatives.

    Parameters
    ----------
    portraits : Portraits
        The faces to cut them from.
    count : int
        The number of regions, which is rounded up to a multiple of 64.
    rng : numpy.random.Generator

    Returns
    -------
    list of Scene
        For `mine_negatives` and `train_cascade`. Each holds 64 regions, one above the other.

    Examples
    --------
    >>> from eyelab.data import load_faces
    >>> faces, rng = load_faces("train", "orl").subset(slice(2)), np.random.default_rng(0)
    >>> portraits = Portraits.from_photos(PORTRAIT, faces.images, faces.eyes, 1, rng)
    >>> [scene.image.shape for scene in negative_scenes(portraits, 100, rng)]
    [(1920, 30), (1920, 30)]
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
    """Guesses near the true eyes, as a crude face detector would give.

    About 60% of them have Err <= 0.10, so they leave the cascades work to do.

    Parameters
    ----------
    eyes : array of shape (n, 2, 2)
        The true (x, y) of each face's two eyes, in pixels.
    seed : int or numpy.random.Generator
        The same seed gives the same guesses.

    Returns
    -------
    array of shape (n, 2, 2)
        The eyes, moved at random. Some faces get a good guess and others a poor one.

    Examples
    --------
    >>> from eyelab.metrics import eye_error
    >>> eyes = np.tile([[30, 50], [70, 50]], (1000, 1, 1))
    >>> print(np.mean(eye_error(eyes, rough_guesses(eyes)) <= 0.10).round(1))
    0.6
    """
    return jitter(as_eyes(eyes), ROUGHNESS, np.random.default_rng(seed))
