"""The exercises of lesson 13."""

import math

import numpy as np
from numpy.random import Generator

from eyelab.checks.cases import Case, call, flags, floats
from eyelab.checks.exercise import Exercise

RATE = 2 * math.pi  # frames a second at which alpha is simply cutoff / (cutoff + 1)


def _draw_signal(rng: Generator, size: int) -> Case:
    min_cutoff, beta = rng.uniform((0.3, 0.01), (3, 0.3)).round(2).tolist()
    return call(rng.integers(1, 80, size + 1) / 4, int(rng.integers(10, 60)), min_cutoff, beta)


one_euro = Exercise(
    "one_euro",
    [
        call(floats([0, 8, 8]), RATE, 1.0, 0.0, gives=[0, 4, 6]),
        # The velocity is half of -8 RATE, so the cutoff is 1 + 2, and alpha is 3/4.
        call(floats([10, 2]), RATE, 1.0, 0.5 / RATE, gives=[10, 4]),
    ],
    lesson="13",
    boundaries=[call(floats([5]), 30, 1.0, 0.1), call(floats([3, 3, 3]), 30, 1.0, 0.1)],
    draw=_draw_signal,
    mistakes={
        "the cutoff rises with the speed in either direction": "abs(velocity) ==> velocity",
        "the velocity is in units a second, not a frame": "change * rate ==> change",
        "smooth the velocity too, with a cutoff of 1 Hz": "alpha(1.0) *  ==> ",
        "start from the first value, not from 0": "[values[0]] ==> [0.0]",
    },
)

blink_lengths = Exercise(
    "blink_lengths",
    [
        call(flags(".##."), gives=[2]),
        call(flags(".#..###.."), gives=[1, 3]),
        call(flags("##.##."), gives=[2]),
        call(flags(".#..##"), gives=[1]),
    ],
    lesson="13",
    boundaries=[call(flags(closed)) for closed in ("", ".", "#", "...", "###", ".#.", "#.#")],
    draw=lambda rng, size: call(rng.random(3 * size) < 0.45),
    mistakes={
        "eyes that are closed in the first frame were not seen to close": "[], None ==> [], 0",
        "count only the closed frames": "frame - start ==> frame - start + 1",
    },
)


def _draw_pairs(rng: Generator, size: int) -> Case:
    tracks, faces = rng.integers(1, size + 1, 2)
    distances = rng.permutation(60)[: tracks * faces].reshape(tracks, faces)  # no ties
    return call(distances / 4, int(rng.integers(10, 60)) / 4)


match_faces = Exercise(
    "match_faces",
    [
        call(floats([[9, 2], [3, 8]]), 5, gives=[1, 0]),
        # Both tracks are nearest to face 0, and the second is the nearer.
        call(floats([[2, 4], [1, 7]]), 5, gives=[1, 0]),
        call(floats([[2, 6], [1, 7]]), 5, gives=[-1, 0]),
    ],
    lesson="13",
    boundaries=[call(floats(each), 5) for each in ([[5]], [[6]], [[0, 1]], np.empty((2, 0)))],
    draw=_draw_pairs,
    mistakes={
        "a distance that equals the limit is still a match": "<= ==> <",
        "a face can be given to only one track": " = distances[:, face] ==> ",
        "a track can take only one face": "distances[track, :] =  ==> ",
    },
)
