"""The hard cases of Tang et al.'s figure 6, made to order on strips of real faces.

Each takes a strip with values from 0 to 1, its two eyes and a random generator.
"""

import numpy as np
from scipy.ndimage import map_coordinates

from eyelab.arrays import Floats
from eyelab.geometry import EYE_BOX, eye_distance

# In eye distances: half the height of an open eye, and how far the skin that closes it reaches.
OPENING, LID_REACH = 0.085, 0.2


def unchanged(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    return pixels


def dark_brows(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    """An eye-sized shadow on each brow."""
    u, v = _from_nearer_eye(pixels, eyes)
    return pixels * (1 - 0.75 * np.exp(-((u / 0.28) ** 4) - ((v + 0.3) / 0.07) ** 2))


def covered(pixels: Floats, eyes: Floats, rng: np.random.Generator) -> Floats:
    """A flat grey card hides the inner or the outer 40% of each eye's box."""
    u, v = _from_nearer_eye(pixels, eyes)
    along = u * rng.choice((-1, 1)) / EYE_BOX[0]
    card = (along > 0.1) & (along < 0.7) & (np.abs(v) < 0.7 * EYE_BOX[1])
    return np.where(card, rng.random(), pixels)


def lowered_lids(pixels: Floats, eyes: Floats, rng: np.random.Generator, left: float) -> Floats:
    """Squeeze each eye to the share `left` of its height, and stretch the lids over the rest."""
    u, v = _from_nearer_eye(pixels, eyes)
    after = [-LID_REACH, -left * OPENING, left * OPENING, LID_REACH]
    pull = np.interp(v, after, np.array([0, -1, 1, 0]) * (1 - left) * OPENING)
    rows, columns = np.indices(pixels.shape)
    source = rows + pull * np.exp(-((u / 0.3) ** 4)) * eye_distance(eyes)
    return map_coordinates(pixels, [source, columns], order=1, mode="nearest")


def _from_nearer_eye(pixels: Floats, eyes: Floats) -> tuple[Floats, Floats]:
    """Each pixel's offset from the nearer eye, in eye distances: outwards, and down the face."""
    left, right = eyes @ (1, 1j)
    rows, columns = np.indices(pixels.shape)
    offset = (columns + 1j * rows - (left + right) / 2) / (right - left)
    return np.abs(offset.real) - 0.5, offset.imag
