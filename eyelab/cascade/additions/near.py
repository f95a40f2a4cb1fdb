"""Starting from rough eyes that the user gives, with no search for faces."""

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Image, Size
from eyelab.cascade.additions.face_finder import FaceFinder
from eyelab.cascade.additions.suppression import Candidates
from eyelab.geometry import as_eyes, eye_distance
from eyelab.images import image_size

FAR = 100  # times the image's longer side: a guess that far away is a mistake
TURNED_WIDER = 1.8  # a turned head's eye distance from the front, over what is seen of it


def verify_near(finder: FaceFinder, image: Image, near: ArrayLike) -> Candidates:
    """Score the rough eyes `near` as frontal faces, and then those that fail as turned ones."""
    guesses = _as_guesses(near, image_size(image))
    points, log_odds = finder.check(image, guesses)
    if len(unseen := np.flatnonzero(log_odds <= 0)):
        middles = guesses[unseen].mean(axis=1, keepdims=True)
        turned, odds = finder.check(image, middles + TURNED_WIDER * (guesses[unseen] - middles))
        points[unseen[odds > 0]], log_odds[unseen[odds > 0]] = turned[odds > 0], odds[odds > 0]
    return Candidates(points, log_odds)


def _as_guesses(near: ArrayLike, size: Size) -> Floats:
    """`near` as (n, 2, 2), with each face's left eye first."""
    guesses = np.asarray(near, float)
    if guesses.size == 0:
        return np.empty((0, 2, 2))
    if guesses.shape[-2:] != (2, 2) or guesses.ndim > 3:
        raise ValueError(f"near must hold eyes, of shape (2, 2) or (n, 2, 2), not {guesses.shape}")
    guesses = as_eyes(guesses.reshape(-1, 2, 2))
    if (eye_distance(guesses) < 1).any():
        raise ValueError("near must be in pixels, not in fractions of the image")
    if (abs(guesses) > FAR * max(size)).any():
        raise ValueError(f"near has an eye far outside the image, which is {size[0]}x{size[1]}")
    return guesses
