"""The exercises of lesson 13."""

import math

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.trials import Case

RATE = 2 * math.pi  # frames a second at which alpha is simply cutoff / (cutoff + 1)


def _signal(values: object, rate: float, min_cutoff: float, beta: float) -> Inputs:
    return {"values": np.array(values, float), "rate": rate, "min_cutoff": min_cutoff, "beta": beta}


def _draw_signal(rng: np.random.Generator, size: int) -> Inputs:
    min_cutoff, beta = rng.uniform((0.3, 0.01), (3, 0.3)).round(2).tolist()
    return _signal(rng.integers(1, 80, size + 1) / 4, int(rng.integers(10, 60)), min_cutoff, beta)


one_euro = Exercise(
    "one_euro",
    [
        Case(_signal([0, 8, 8], RATE, 1.0, 0.0), [0, 4, 6]),
        # The velocity is half of -8 RATE, so the cutoff is 1 + 2, and alpha is 3/4.
        Case(_signal([10, 2], RATE, 1.0, 0.5 / RATE), [10, 4]),
    ],
    lesson="13",
    boundaries=[_signal([5], 30, 1.0, 0.1), _signal([3, 3, 3], 30, 1.0, 0.1)],
    draw=_draw_signal,
    mistakes={
        "the cutoff rises with the speed in either direction": ("abs(velocity)", "velocity"),
        "the velocity is in units a second, not a frame": ("change * rate", "change"),
        "smooth the velocity too, with a cutoff of 1 Hz": ("alpha(1.0) * ", ""),
        "start from the first value, not from 0": ("[values[0]]", "[0.0]"),
    },
)


def _states(text: str) -> Inputs:
    return {"closed": np.array([letter == "c" for letter in text], bool)}


blink_lengths = Exercise(
    "blink_lengths",
    [
        Case(_states("occo"), [2]),
        Case(_states("ocoocccoo"), [1, 3]),
        Case(_states("ccocco"), [2]),
        Case(_states("ocoocc"), [1]),
    ],
    lesson="13",
    boundaries=[_states(text) for text in ("", "o", "c", "ooo", "ccc", "oco", "coc")],
    draw=lambda rng, size: {"closed": rng.random(3 * size) < 0.45},
    mistakes={
        "eyes that are closed in the first frame were not seen to close": ("[], None", "[], 0"),
        "count only the closed frames": ("frame - start", "frame - start + 1"),
    },
)


def _pairs(distances: object, limit: float) -> Inputs:
    return {"distances": np.array(distances, float), "limit": limit}


def _draw_pairs(rng: np.random.Generator, size: int) -> Inputs:
    tracks, faces = rng.integers(1, size + 1, 2)
    distances = rng.permutation(60)[: tracks * faces].reshape(tracks, faces)  # no ties
    return _pairs(distances / 4, int(rng.integers(10, 60)) / 4)


match_faces = Exercise(
    "match_faces",
    [
        Case(_pairs([[9, 2], [3, 8]], 5), [1, 0]),
        # Both tracks are nearest to face 0, and the second is the nearer.
        Case(_pairs([[2, 4], [1, 7]], 5), [1, 0]),
        Case(_pairs([[2, 6], [1, 7]], 5), [-1, 0]),
    ],
    lesson="13",
    boundaries=[_pairs([[5]], 5), _pairs([[6]], 5), _pairs([[0, 1]], 5), _pairs([[], []], 5)],
    draw=_draw_pairs,
    mistakes={
        "a distance that equals the limit is still a match": ("<=", "<"),
        "a face can be given to only one track": (" = distances[:, face]", ""),
        "a track can take only one face": ("distances[track, :] = ", ""),
    },
)
