"""The exercises of lesson 10. Each expected value can be worked out on paper."""

import numpy as np

from eyelab.checks.exercise import Case, Exercise

turn_labels = Exercise(
    "turn_labels",
    [
        Case(
            {"points": np.array([[0, 0], [5, 1]]), "width": 10, "height": 4},
            [[3, 0], [2, 5]],
            {
                "off by one: the last pixel's centre is one less than the size": [[4, 0], [3, 5]],
                "that turns it anticlockwise": [[0, 9], [1, 4]],
                "width and height are swapped": [[9, 0], [8, 5]],
                "swapping x and y mirrors the image, and does not turn it": [[0, 0], [1, 5]],
            },
        ),
        Case({"points": np.array([[1.5, 6.0]]), "width": 3, "height": 8}, [[1.0, 1.5]]),
    ],
)

leaked_share = Exercise(
    "leaked_share",
    [
        Case(
            {"training": np.array([1, 1, 2, 5, 6]), "held": np.array([2, 2, 2, 3])},
            0.75,
            {
                "count images, not people": 0.5,
                "the two sets are swapped": 0.2,
                "a lost factor: it should be a share, not a count": 3,
                "that is the share that did not leak, or each person counted once": 0.25,
            },
        ),
        Case({"training": np.array([4, 4]), "held": np.array([7, 8, 9])}, 0.0),
    ],
)

standard_error = Exercise(
    "standard_error",
    [
        Case(
            {"right": np.array([1, 1, 1, 0, 0, 0]), "persons": np.array([7, 7, 7, 7, 9, 9])},
            0.375,
            {
                "the deviation divides by one less than the count: pass ddof=1": 0.375 / np.sqrt(2),
                "a lost factor: divide by the root of the number of people": 0.75 / np.sqrt(2),
                "count people, not images": 0.75 / np.sqrt(12),
                "take each person's share first": np.sqrt(0.05),
            },
        ),
        Case({"right": np.array([1, 0, 1, 0]), "persons": np.array([3, 1, 2, 1])}, 1 / 3),
    ],
)
