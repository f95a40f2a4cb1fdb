"""What the paper compares its 2D cascade with (Niu et al., section 3.3.2)."""

from collections.abc import Iterator, Sequence

import numpy as np

from eyelab.arrays import Image
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.cascade_2d import draw_sample
from eyelab.cascade.negatives import Goals, Scene, train_cascade

# An ordinary cascade has no later one to catch its misses, so it must keep nearly every eye.
ORDINARY_DETECTION_RATE = 0.97

# Settings for `EyeLocator`. Random sampling is bagging with a single cascade.
RANDOM_SAMPLING = {"method": "bagging", "n_cascades": 1, "detection_rate": ORDINARY_DETECTION_RATE}
BAGGING = RANDOM_SAMPLING | {"n_cascades": 3}


def train_bagged_cascades(
    positives: Image,
    scenes: Sequence[Scene],
    sample_size: int,
    goals: Goals,
    rng: np.random.Generator,
) -> Iterator[Cascade]:
    """Cascades that each learn a fresh random sample, whatever the others have missed.

    Parameters
    ----------
    positives, scenes, sample_size, goals, rng
        As in `train_cascades_2d`.

    Yields
    ------
    Cascade
        One at a time, until the caller has enough.
    """
    while True:
        yield train_cascade(draw_sample(positives, sample_size, rng), scenes, goals, rng)
