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

    They come one at a time, until the caller has enough or the positives run out.
    """
    while len(positives) >= MIN_POSITIVES:
        cascade = train_cascade(draw_sample(positives, sample_size, rng), scenes, goals, rng)
        yield cascade
        positives = positives[~cascade.accepts(positives)]


def draw_sample(positives: Image, count: int, rng: np.random.Generator) -> Image:
    """`count` of the positives at random, or all of them if there are no more."""
    return positives[rng.permutation(len(positives))[:count]]


def first_accepting(cascades: Sequence[Cascade], samples: Image) -> Ints:
    """For each sample, the index of the first cascade to accept it, or -1 if none does."""
    first = np.full(len(samples), -1)
    for index, cascade in enumerate(cascades):
        waiting = np.flatnonzero(first < 0)
        first[waiting[cascade.accepts(samples[waiting])]] = index
    return first
