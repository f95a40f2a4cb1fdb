"""The exercises of lesson 09. Each listed `Case` can be worked out on paper."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.trials import Case


def _runs(with_idea: ArrayLike, without: ArrayLike) -> Inputs:
    return {"with_idea": np.array(with_idea, float), "without": np.array(without, float)}


paired_gain = Exercise(
    "paired_gain",
    [
        Case(_runs([82, 93, 77], [81, 91, 71]), (3, np.sqrt(7 / 3))),
        Case(_runs([5, 4], [6, 9]), (-3, 2)),
    ],
    lesson="09",
    # The same gain with every seed, and gains that cancel.
    boundaries=[_runs([7, 3, 5], [5, 1, 3]), _runs([4, 6], [6, 4])],
    draw=lambda rng, size: _runs(*rng.integers(700, 1000, (2, size + 2)) / 10),
    returns=("the mean gain", "its standard error"),
    mistakes={
        "the sign is reversed: a gain is with the idea minus without": (
            "with_idea - without",
            "without - with_idea",
        ),
        "s divides by n - 1, and NumPy's default is n": ("(ddof=1)", "()"),
        "that is the spread of one seed, not of the mean": (" / np.sqrt(len(gains))", ""),
        "the standard error divides by the square root of n": ("np.sqrt", ""),
        "the runs are paired, so subtract seed by seed first": (
            "gains.std(ddof=1)",
            "np.sqrt(with_idea.var(ddof=1) + without.var(ddof=1))",
        ),
    },
)


def _tools(times: ArrayLike, errors: ArrayLike) -> Inputs:
    return {"times": np.array(times), "errors": np.array(errors)}


unbeaten = Exercise(
    "unbeaten",
    [
        Case(_tools([4, 1, 2, 3, 9], [2, 8, 5, 6, 7]), [True, True, True, False, False]),
        Case(_tools([1, 2, 3, 3], [5, 5, 1, 1]), [True, False, True, True]),
    ],
    lesson="09",
    boundaries=[_tools([2], [3]), _tools([2, 2], [3, 1]), _tools([1, 2], [3, 3])],
    draw=lambda rng, size: _tools(*rng.integers(1, 8, (2, size + 2)) * [[0.25], [0.125]]),
    mistakes={
        "those are the beaten ones": ("not (", "("),
        "a tool is being compared with itself": ("no_worse & better", "no_worse"),
        "a tool between the fastest and the most accurate can be unbeaten too": (
            "not (no_worse & better).any()",
            "time == times.min() or error == errors.min()",
        ),
        "fewer errors are better": ("errors <", "errors >"),
        "being better in one way, and equal in the other, is enough to beat a tool": ("|", "&"),
        "two equal tools do not beat each other": (
            "not (no_worse & better).any()",
            "no_worse.sum() == 1",
        ),
    },
)


def _photos(right: ArrayLike, persons: str) -> Inputs:
    return {"right": np.array(right, bool), "persons": np.array(list(persons))}


def _draw_photos(rng: Generator, size: int) -> Inputs:
    count = 2 * size + 3
    return _photos(rng.random(count) < 0.7, "".join(rng.choice(list("abcd"), count)))


accuracy_by_person = Exercise(
    "accuracy_by_person",
    [
        Case(_photos([1, 0, 1, 1, 0, 1, 1], "babccbb"), (0.5, 0)),
        Case(_photos([1, 1, 0, 1], "xxxy"), (5 / 6, 2 / 3)),
    ],
    lesson="09",
    boundaries=[_photos([1, 0], "aa"), _photos([1, 1], "ab"), _photos([0, 0], "ab")],
    draw=_draw_photos,
    returns=("the mean over the people", "the worst person's fraction"),
    mistakes={
        "that mean is over photos, in which a person with many counts for more": (
            "fractions.mean()",
            "right.mean()",
        ),
        "the worst person has the lowest fraction": (".min()", ".max()"),
        "each person needs a fraction of right photos, not their number": ("].mean()", "].sum()"),
    },
)
