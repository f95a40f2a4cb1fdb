"""Ways to corrupt a DAE's input. Any `noise(x, level, rng)` of your own can stand in.

Each returns a corrupted copy of `x`, which has a clean patch or code in each row.
"""

from collections.abc import Callable

import numpy as np

from eyelab.arrays import Floats

Noise = Callable[[Floats, float, np.random.Generator], Floats]


def gaussian(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Add to every value a number from a normal distribution with standard deviation `level`."""
    return x + level * rng.standard_normal(x.shape, dtype=np.float32)


def salt_and_pepper(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Set each value, with probability `level`, to the lowest or the highest of its row."""
    draw = rng.random(x.shape, dtype=np.float32)
    pepper, salt = x.min(axis=-1, keepdims=True), x.max(axis=-1, keepdims=True)
    return np.where(draw < level / 2, pepper, np.where(draw < level, salt, x))


def masking(x: Floats, level: float, rng: np.random.Generator) -> Floats:
    """Set each value to 0 with probability `level`."""
    return x * (rng.random(x.shape, dtype=np.float32) >= level)


NOISES: dict[str, Noise] = {
    "gaussian": gaussian,
    "salt_and_pepper": salt_and_pepper,
    "masking": masking,
}
