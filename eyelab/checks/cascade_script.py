"""The calls that the notebook of workshop 8b makes of its steps, each a few times.

A line whose value is dropped uses a result as the notebook does, and fails where that would.
"""

from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eyelab.arrays import Floats, Image, Ints
from eyelab.checks.rehearsal import Scene
from eyelab.checks.stand_ins import Stage, Votes
from eyelab.data import load_faces

SIZE = 16
EYE_COUNT, NON_EYE_COUNT = 40_000, 100_000
EYE_SAMPLE, NON_EYE_SAMPLE, CANDIDATES = 1000, 400, 120
ROUNDS = 3


def script(steps: SimpleNamespace, judged: str) -> Iterator[Scene]:
    eye_windows, non_eye_windows, batches = _material()

    yield Scene("prepares its windows", repeats=20)
    eyes, non_eyes = (
        steps.integral_images(windows).astype(np.float32)
        for windows in (eye_windows, non_eye_windows)
    )
    positives = np.resize(eyes, (EYE_COUNT, *eyes.shape[1:]))
    negatives = np.resize(non_eyes, (NON_EYE_COUNT, *eyes.shape[1:]))

    def labelled(positives: Floats, negatives: Floats) -> tuple[Floats, Ints, Floats]:
        counts = np.array([len(positives), len(negatives)])
        samples = np.concatenate([positives, negatives])
        return samples, np.repeat([1, -1], counts), np.repeat(0.5 / counts, counts)

    def train_stage(positives: Floats, negatives: Floats) -> Stage:
        stumps = steps.adaboost(*labelled(positives, negatives), batches)
        return steps.make_stage(stumps, positives, negatives, 0.12, 0.3)

    def train_cascade(positives: Floats, negatives: Floats) -> list[Stage]:
        return steps.bootstrap_negatives(positives, negatives, train_stage, NON_EYE_SAMPLE, 2)

    yield Scene("looks for its first stump")
    samples, labels, weights = labelled(eyes[:EYE_SAMPLE], non_eyes[:NON_EYE_SAMPLE])
    responses = steps.haar_responses(samples, batches[0])
    column, threshold = steps.best_stump(responses[:, :CANDIDATES], labels, weights)
    weights[(responses.T[column] > threshold) != (labels == 1)].sum()

    if judged in ("adaboost", "boosted_scores", "make_stage"):
        yield Scene("boosts for 30 rounds", repeats=50)
        stumps = steps.adaboost(samples, labels, weights, np.tile(batches, (30 // ROUNDS, 1, 1, 1)))
        steps.make_stage(stumps, samples[labels == 1], samples[labels == -1], 0.12, 0.0)

    yield Scene("trains its cascades", repeats=100)
    cascades = steps.bootstrap_positives(positives, negatives, train_cascade, EYE_SAMPLE, 1)
    cascade = cascades[0]
    stumps, _ = cascade[0]
    steps.boosted_scores(stumps[:2], samples)[labels == 1].mean()
    steps.accepts(cascade[:0], eyes).mean()

    yield Scene("locates eyes", repeats=4000)
    rows, columns = np.indices((9, 9)).reshape(2, -1)
    centres = np.stack([columns, rows], 1) + (SIZE - 1) / 2
    integrals = steps.integral_images(np.concatenate([eye_windows[:20], non_eye_windows[:61]]))
    votes = []
    for strictness in (9, 0, -9):  # no window is accepted, then some, then all
        raised = [(stumps, threshold + strictness) for stumps, threshold in cascade]
        votes.append(steps.vote(centres[steps.accepts(raised, integrals)], 2.6))
    for fuse in (steps.weighting, steps.cascading):
        np.array([fuse(Votes(votes))], float) @ np.eye(2)


@cache
def _material() -> tuple[Image, Image, Ints]:
    """Windows on left eyes and beside them, and a batch of two-box features for each round."""
    rng, faces = np.random.default_rng(0), load_faces("train", "orl")
    padded = np.pad(faces.images, ((0, 0), (2 * SIZE,) * 2, (2 * SIZE,) * 2), "edge")
    windows = sliding_window_view(padded, (2 * SIZE, 2 * SIZE), (1, 2))[..., ::2, ::2]

    def cut(count: int, nearest: float, farthest: float) -> Image:
        face, angle = rng.integers(len(faces), size=count), rng.uniform(0, 2 * np.pi, count)
        offset = rng.uniform(nearest, farthest, count) * np.array([np.cos(angle), np.sin(angle)])
        x, y = np.rint(faces.eyes[face, 0].T + offset).astype(int) + SIZE
        return windows[face, y, x]

    x, y, w, h = rng.integers([[0], [0], [1], [1]], [[6], [6], [6], [10]], (4, ROUNDS * CANDIDATES))
    whole, half = (x, y, x + 2 * w, y + h, w * 0 - 1), (x + w, y, x + 2 * w, y + h, w * 0 + 2)
    features: Any = np.transpose([whole, half], (2, 0, 1))
    return cut(2000, 0, 2.4), cut(5000, 4.4, 14), features.reshape(ROUNDS, CANDIDATES, 2, 5)
