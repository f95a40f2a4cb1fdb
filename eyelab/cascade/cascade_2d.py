"""The second dimension: cascades trained by bootstrapping the positives (Niu et al., 2.1)."""

from collections.abc import Iterator, Sequence

import numpy as np

from eyelab.arrays import Image, Ints
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.negatives import Goals, Scene, train_cascade

MIN_POSITIVES = 100  # fewer than this are mostly bad labels, and not worth a cascade


def train_cascades_2d(
    positives: Image,
    scenes: Sequence[Scene],
    sample_size: int,
    goals: Goals,
    rng: np.random.Generator,
) -> Iterator[Cascade]:
    """C_1, C_2, ...: each learns a sample of the positives that all before it have missed.

    Parameters
    ----------
    positives : array of shape (n, size, size)
        All the windows to accept, as uint8.
    scenes : sequence of Scene
        The images to take negatives from.
    sample_size : int
        The number of positives that each cascade is trained on. The paper's is 10,000.
    goals : Goals
        The settings of each cascade. The paper's detection rate is 0.5.
    rng : numpy.random.Generator

    Yields
    ------
    Cascade
        One at a time, until the caller has enough or the positives run out.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise = Scene(rng.integers(256, size=(60, 60), dtype=np.uint8))
    >>> edges = rng.integers(50, size=(200, 4, 4), dtype=np.uint8) + np.uint8([0, 0, 200, 200])
    >>> first = next(train_cascades_2d(edges, [noise], 100, Goals(stages=1, negatives=100), rng))
    >>> bool(first.accepts(edges).mean() > 0.4)
    True
    """
    while len(positives) >= MIN_POSITIVES:
        cascade = train_cascade(draw_sample(positives, sample_size, rng), scenes, goals, rng)
        yield cascade
        positives = positives[~cascade.accepts(positives)]


def draw_sample(positives: Image, count: int, rng: np.random.Generator) -> Image:
    """`count` of the positives at random, or all of them if there are no more."""
    return positives[rng.permutation(len(positives))[:count]]


def first_accepting(cascades: Sequence[Cascade], samples: Image) -> Ints:
    """For each of `samples` (n, size, size), the index of the first cascade to accept it, or -1."""
    first = np.full(len(samples), -1)
    for index, cascade in enumerate(cascades):
        waiting = np.flatnonzero(first < 0)
        first[waiting[cascade.accepts(samples[waiting])]] = index
    return first
