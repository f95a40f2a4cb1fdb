"""The exercises of lesson 03: the sparsity penalty."""

import numpy as np

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.sdae.shared import random_activations
from eyelab.checks.trials import Case


def _codes(rng: np.random.Generator, size: int) -> Inputs:
    return {"activations": random_activations(rng, size, int(rng.integers(2, 6)))}


active_counts = Exercise(
    "active_counts",
    [
        Case({"activations": np.array([[0.9, 0.1, 0.6], [0.2, 0.0, 0.7]])}, [2, 1]),
        Case({"activations": np.array([[0.5, 0.4], [0.51, 1.0]])}, [0, 2]),
    ],
    lesson="03",
    boundaries=[{"activations": np.full((2, 3), value)} for value in (0.0, 0.5, 1.0)],
    draw=_codes,
    mistakes={
        "that counts for each unit; a patch is a row": ("axis=1", "axis=0"),
        "that is one count for all the patches; each row needs its own": ("axis=1", ""),
        "that adds up activations, where it should count them": (" > 0.5", ""),
        "that adds up the activations above 0.5, where it should count them": (
            "(activations > 0.5)",
            "(activations * (activations > 0.5))",
        ),
        "that is the fraction of the units that are on, not their number": (".sum(", ".mean("),
        "exactly 0.5 is not above 0.5": (">", ">="),
        "a unit is on only above 0.5, not above 0": ("> 0.5", "> 0"),
    },
)


def _codes_and_target(rng: np.random.Generator, size: int) -> Inputs:
    # No mean of these activations equals such a target, so no gradient is nearly 0.
    return {**_codes(rng, size), "target": float(rng.choice([0.02, 0.07, 0.13]))}


squared_sparsity = Exercise(
    "squared_sparsity",
    [
        Case(
            {"activations": np.array([[0.2, 0.0, 1.0], [0.4, 0.2, 0.0]]), "target": 0.1},
            (0.2, [[0.2, 0, 0.4], [0.2, 0, 0.4]]),
        ),
        Case(
            {"activations": np.array([[0.0], [0.0], [0.0], [0.4]]), "target": 0.5},
            (0.16, [[-0.2]] * 4),
        ),
    ],
    lesson="03",
    boundaries=[
        {"activations": np.full((2, 2), value), "target": 0.25} for value in (0.0, 0.25, 1.0)
    ],
    draw=_codes_and_target,
    returns=("S", "the gradient"),
    mistakes={
        "S is the sum over the units, not their mean": ("np.sum(", "np.mean("),
        "both results are divided by the number of units, but S is a sum, not a mean": (
            "return penalty, np.tile(row,",
            "return penalty / len(row), np.tile(row / len(row),",
        ),
        "a lost factor: one activation is only a part of its unit's mean": (
            "excess / len(activations)",
            "excess",
        ),
        "the gradient needs a row for each patch": ("np.tile(row, (len(activations), 1))", "row"),
    },
)
