"""The exercises of lesson 09."""

import numpy as np
from numpy import array
from numpy.random import Generator

from eyelab.checks.cases import Case, call, flags, floats
from eyelab.checks.exercise import Exercise

paired_gain = Exercise(
    "paired_gain",
    [
        call(floats([82, 93, 77]), floats([81, 91, 71]), gives=(3, np.sqrt(7 / 3))),
        call(floats([5, 4]), floats([6, 9]), gives=(-3, 2)),
    ],
    lesson="09",
    # The same gain with every seed, and gains that cancel.
    boundaries=[call(floats([7, 3, 5]), floats([5, 1, 3])), call(floats([4, 6]), floats([6, 4]))],
    draw=lambda rng, size: call(*rng.integers(700, 1000, (2, size + 2)) / 10),
    returns=("the mean gain", "its standard error"),
    mistakes={
        "the sign is reversed: a gain is with the idea minus without": (
            "with_idea - without ==> without - with_idea"
        ),
        "s divides by n - 1, and NumPy's default is n": "(ddof=1) ==> ()",
        "that is the spread of one seed, not of the mean": " / np.sqrt(len(gains)) ==> ",
        "the standard error divides by the square root of n": "np.sqrt ==> ",
        "the runs are paired, so subtract seed by seed first": (
            "gains.std(ddof=1) ==> np.sqrt(with_idea.var(ddof=1) + without.var(ddof=1))"
        ),
    },
)

unbeaten = Exercise(
    "unbeaten",
    [
        call(
            array([4, 1, 2, 3, 9]), array([2, 8, 5, 6, 7]), gives=[True, True, True, False, False]
        ),
        call(array([1, 2, 3, 3]), array([5, 5, 1, 1]), gives=[True, False, True, True]),
    ],
    lesson="09",
    boundaries=[call(*array(rows)) for rows in ([[2], [3]], [[2, 2], [3, 1]], [[1, 2], [3, 3]])],
    draw=lambda rng, size: call(*rng.integers(1, 8, (2, size + 2)) * [[0.25], [0.125]]),
    mistakes={
        "those are the beaten ones": "not ( ==> (",
        "a tool is being compared with itself": "no_worse & better ==> no_worse",
        "a tool between the fastest and the most accurate can be unbeaten too": (
            "not (no_worse & better).any() ==> time == times.min() or error == errors.min()"
        ),
        "fewer errors are better": "errors < ==> errors >",
        "being better in one way, and equal in the other, is enough to beat a tool": "| ==> &",
        "two equal tools do not beat each other": (
            "not (no_worse & better).any() ==> no_worse.sum() == 1"
        ),
    },
)


def _draw_photos(rng: Generator, size: int) -> Case:
    count = 2 * size + 3
    return call(rng.random(count) < 0.7, rng.choice(list("abcd"), count))


accuracy_by_person = Exercise(
    "accuracy_by_person",
    [
        call(flags("#.##.##"), array(list("babccbb")), gives=(0.5, 0)),
        call(flags("##.#"), array(list("xxxy")), gives=(5 / 6, 2 / 3)),
    ],
    lesson="09",
    boundaries=[
        call(flags(right), array(list(persons)))
        for right, persons in [("#.", "aa"), ("##", "ab"), ("..", "ab")]
    ],
    draw=_draw_photos,
    returns=("the mean over the people", "the worst person's fraction"),
    mistakes={
        "that mean is over photos, in which a person with many counts for more": (
            "fractions.mean() ==> right.mean()"
        ),
        "the worst person has the lowest fraction": ".min() ==> .max()",
        "each person needs a fraction of right photos, not their number": "].mean() ==> ].sum()",
    },
)
