"""The exercises of lesson 09. Each expected value can be worked out on paper."""

import numpy as np

from eyelab.checks.exercise import Case, Exercise

paired_gain = Exercise(
    "paired_gain",
    [
        Case(
            {"with_idea": np.array([82.0, 93.0, 77.0]), "without": np.array([81.0, 91.0, 71.0])},
            (3, np.sqrt(7 / 3)),
            {
                "a lost minus sign: a gain is with the idea minus without": (-3, np.sqrt(7 / 3)),
                "s divides by n - 1, and NumPy's default is n": (3, np.sqrt(14) / 3),
                "a lost factor: that is the spread of one seed, not of the mean": (3, np.sqrt(7)),
                "the runs are paired, so subtract seed by seed first": (3, np.sqrt(167 / 3)),
            },
        ),
        Case({"with_idea": np.array([5.0, 4.0]), "without": np.array([6.0, 9.0])}, (-3, 2)),
    ],
)

unbeaten = Exercise(
    "unbeaten",
    [
        Case(
            {"times": np.array([4, 1, 2, 3, 9]), "errors": np.array([2, 8, 5, 6, 7])},
            [True, True, True, False, False],
            {
                "those are the beaten ones": [False, False, False, True, True],
                "a tool is being compared with itself": [False] * 5,
                "a tool between the two extremes can be unbeaten too": [True] * 2 + [False] * 3,
                "fewer errors are better": [False, True, False, False, False],
            },
        ),
        Case(
            {"times": np.array([1, 2, 3, 3]), "errors": np.array([5, 5, 1, 1])},
            [True, False, True, True],
            {
                "as accurate and faster is enough to beat a tool": [True] * 4,
                "two equal tools do not beat each other": [True, False, False, False],
            },
        ),
    ],
)

share_by_person = Exercise(
    "share_by_person",
    [
        Case(
            {
                "right": np.array([True, False, True, True, False, True, True]),
                "persons": np.array(["b", "a", "b", "c", "c", "b", "b"]),
            },
            (0.5, 0),
            {
                "that mean is over photos, in which a person with many counts for more": (5 / 7, 0),
                "the worst person has the lowest share": (0.5, 1),
            },
        ),
        Case(
            {"right": np.array([True, True, False, True]), "persons": np.array(list("xxxy"))},
            (5 / 6, 2 / 3),
        ),
    ],
)
