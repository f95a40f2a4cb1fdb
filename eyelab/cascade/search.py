"""Finding a good Haar feature for a round of boosting, without trying all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats, Ints
from eyelab.cascade.boosting import LossOf
from eyelab.cascade.haar import Shape, haar_feature, stack_features
from eyelab.cascade.scan import BINS, responses
from eyelab.cascade.windows import Windows
from eyelab.compiled import kernel

SPREAD = 2.5  # the bins cover this many standard deviations either side of the mean response
TRIES = 120  # random features in a round
MUTATIONS = (20, 20)  # copies of the best so far, in each generation after that


class BinnedFeature(NamedTuple):
    """A feature with its bins: a response r falls in bin `int((r - low) * gain)`."""

    corners: Ints
    low: float
    gain: float


@kernel
def bin_responses(values: Floats) -> tuple[Ints, Floats]:
    """Sort each row of `values` into BINS levels. Returns them, and each row's (low, gain)."""
    levels = np.empty(values.shape, np.uint8)
    binning = np.empty((len(values), 2), np.float32)
    count = values.shape[1]
    for row in range(len(values)):
        line = values[row].copy()  # contiguous, so the loops vectorise
        total = squares = np.float32(0)
        for i in range(count):
            total += line[i]
            squares += line[i] * line[i]
        reach = SPREAD * np.sqrt(max(squares / count - (total / count) ** 2, 1e-6))
        low, gain = np.float32(total / count - reach), np.float32(BINS / (2 * reach))
        binning[row, 0], binning[row, 1] = low, gain
        for i in range(count):
            level = min(max((line[i] - low) * gain, np.float32(0)), np.float32(BINS - 1))
            levels[row, i] = np.int32(level)
    return levels, binning


class FeatureSearch:
    """Tries random features, then small changes to the best: a `Search` for `adaboost`.

    A 20x20 window holds about 80,000 features. Neighbours respond alike, so trying 160 a round
    finds a nearly best one 500 times sooner. `windows` come from `sample_windows`.
    """

    def __init__(
        self,
        windows: Windows,
        shapes: Sequence[Shape],
        rng: np.random.Generator,
        tries: int = TRIES,
    ) -> None:
        self.windows, self.rng, self.tries = windows, rng, tries
        self.templates = stack_features([haar_feature(shape, 0, 0, 1, 1) for shape in shapes])
        self.cells = np.array([np.shape(shape)[::-1] for shape in shapes])
        if self.cells.max() > windows.size:
            raise ValueError(f"a shape has more cells than the window's {windows.size} pixels")
        if any(np.sum(shape) != 0 for shape in shapes):
            raise ValueError("a shape's weights must sum to 0, or brightness alone would move it")

    def __call__(self, loss_of: LossOf) -> tuple[BinnedFeature, Ints]:
        shapes: Ints = self.rng.integers(len(self.cells), size=self.tries)
        # Squaring favours small cells, since they have many more positions.
        largest = self.windows.size // self.cells[shapes]
        sizes = 1 + (self.rng.random((self.tries, 2)) ** 2 * largest).astype(int)
        origins = self.rng.integers(self.windows.size - sizes * self.cells[shapes] + 1)
        for count in (*MUTATIONS, 0):
            features = self.templates[shapes]
            features[..., :2] = origins[:, None] + features[..., :2] * sizes[:, None]
            levels, binning = bin_responses(responses(self.windows, features))
            best = int(loss_of(levels).argmin())
            shapes, origins, sizes = self._mutate(shapes[best], origins[best], sizes[best], count)
        return BinnedFeature(features[best], *binning[best]), levels[best]

    def _mutate(self, shape: int, origin: Ints, size: Ints, count: int) -> tuple[Ints, Ints, Ints]:
        """The feature itself, and `count` copies moved or resized by a pixel."""
        moves, growths = self.rng.choice([-1, 0, 0, 1], (2, count + 1, 2))
        moves[0] = growths[0] = 0
        sizes = (size + growths).clip(1, self.windows.size // self.cells[shape])
        origins = (origin + moves).clip(0, self.windows.size - sizes * self.cells[shape])
        return np.full(count + 1, shape), origins, sizes
