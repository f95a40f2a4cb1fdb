"""The 1€ filter (Casiez, Roussel and Vogel, 2012): little jitter at rest, little lag in motion."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from eyelab.arrays import Floats
from eyelab.options import check_range

MIN_CUTOFF, BETA = 0.5, 30.0  # for positions in eye distances
SPEED_CUTOFF = 1.0  # hertz, as in the paper


def smoothing_factor(cutoff: float, interval: float) -> float:
    """The weight of a sample after `interval` seconds, in a low-pass filter of `cutoff` hertz."""
    # alpha = 1 / (1 + tau / T_e), where tau = 1 / (2 pi f_c)
    return interval / (interval + 1 / (2 * math.pi * cutoff))


@dataclass(eq=False)
class OneEuroFilter:
    """A running average that forgets more quickly the faster its input moves.

    `min_cutoff` is the cutoff at rest, in hertz: lower it for less jitter. `beta` is the hertz that
    each unit of speed adds: raise it for less lag. The paper filters each coordinate alone. Here
    they share one speed, their root mean square, so that two eyes lag alike.

    >>> smooth = OneEuroFilter(min_cutoff=1 / (2 * math.pi), beta=0)
    >>> [float(smooth(value, seconds)) for seconds, value in enumerate([0, 8, 8])]
    [0.0, 4.0, 6.0]
    """

    min_cutoff: float = MIN_CUTOFF
    beta: float = BETA
    value: Floats | None = field(default=None, init=False)
    velocity: Floats | float = field(default=0.0, init=False)
    seconds: float = field(default=-math.inf, init=False)

    def __post_init__(self) -> None:
        check_range("min_cutoff, in hertz,", self.min_cutoff, 1e-6)
        check_range("beta", self.beta, 0, 1e9)

    def __call__(self, sample: ArrayLike, seconds: float, unit: float = 1.0) -> Floats:
        """The filtered value after a `sample` at `seconds`. Speed is in `unit`s a second."""
        interval = seconds - self.seconds
        if self.value is None or interval <= 0:
            self.value = np.array(sample, float)
        else:
            change = np.asarray(sample, float) - self.value
            alpha = smoothing_factor(SPEED_CUTOFF, interval)
            self.velocity = alpha / interval * change + (1 - alpha) * self.velocity
            speed = math.sqrt(np.vdot(self.velocity, self.velocity) / change.size) / unit
            # f_c = f_cmin + beta |speed|
            cutoff = self.min_cutoff + self.beta * speed
            self.value = self.value + smoothing_factor(cutoff, interval) * change
        self.seconds = seconds
        return self.value.copy()
