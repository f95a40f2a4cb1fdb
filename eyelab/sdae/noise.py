"""Ways to corrupt a DAE's input. Any `noise(x, level, rng)` of your own can stand in."""

from collections.abc import Callable

import numpy as np

from eyelab.arrays import Floats

Noise = Callable[[Floats, float, np.random.Generator], Floats]


def gaussian(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Add noise of standard deviation `level`."""
    return x + level * rng.standard_normal(x.shape, dtype=np.float32)


def salt_and_pepper(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Set a share `level` of each row's values to the row's lowest or highest, half each."""
    draw = rng.random(x.shape, dtype=np.float32)
    pepper, salt = x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)
    return np.where(draw < level / 2, pepper, np.where(draw < level, salt, x))


def masking(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Set a share `level` of the values to 0."""
    return x * (rng.random(x.shape, dtype=np.float32) >= level)


NOISES: dict[str, Noise] = {
    "gaussian": gaussian,
    "salt_and_pepper": salt_and_pepper,
    "masking": masking,
}
