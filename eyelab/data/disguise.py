"""Random changes around the eyes that the training photos seldom show.

Portraits are posed and well lit. A webcam sits before a window, overexposes, and sees beards.
"""

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.data.head import face_coordinates, oval


def disguise(image: Image, eyes: Floats, rng: np.random.Generator) -> Image:
    """An upright face, perhaps with a beard, another backdrop or too much exposure."""
    u, v = face_coordinates(image, eyes)
    u -= rng.normal(0, 0.06)  # a turned head's middle is off the eyes'
    pixels: Floats = image.astype(np.float32)
    if rng.random() < 0.2:
        pixels *= 1 - rng.uniform(0.4, 0.9) * _beard(u, v, rng)
    if rng.random() < 0.3:
        head = oval(u, v - 0.35, rng.uniform(0.9, 1.2), rng.uniform(1.3, 1.8), softness=0.12)
        sides = rng.choice((0.0, 255.0, 255.0, rng.uniform(0, 255)), 2)
        backdrop = np.where(u < 0, *sides)
        pixels = head * pixels * rng.uniform(0.4, 1) + (1 - head) * backdrop
    elif rng.random() < 0.2:
        pixels *= rng.uniform(200, 290) / (np.median(pixels[:, np.abs(u) < 0.7]) + 20)
    return pixels.clip(0, 255).astype(np.uint8)


def _beard(u: Floats, v: Floats, rng: np.random.Generator) -> Floats:
    """A moustache, and mostly a goatee or a full beard, as a mask from 0 to 1."""
    lip = rng.uniform(0.78, 1.05)
    droop = rng.uniform(0, 1) * u**2
    hair = oval(u, v - lip - droop, rng.uniform(0.35, 0.55), rng.uniform(0.09, 0.17), softness=0.4)
    if rng.random() < 0.7:
        chin = oval(u, v - lip - 0.7, rng.uniform(0.3, 1.0), rng.uniform(0.3, 0.5), softness=0.4)
        hair = np.maximum(hair, chin)
    return hair
