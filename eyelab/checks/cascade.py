"""The exercises of lessons 00 and 06 to 08."""

from functools import partial

import numpy as np
from numpy import array
from numpy.random import Generator
from numpy.typing import ArrayLike

from eyelab.arrays import Ints
from eyelab.checks.cases import EDGES, SWAPPED, Case, OnePass, call, floats
from eyelab.checks.exercise import Exercise

in_lesson_00 = partial(Exercise, lesson="00")
IMAGE = np.arange(20).reshape(4, 5)


def _draw_crop(rng: Generator, size: int) -> Case:
    image = rng.integers(10, size=(size + 1, size + 2))
    (y0, y1), (x0, x1) = (sorted(rng.permutation(side + 1)[:2].tolist()) for side in image.shape)
    return call(image, (x0, y0, x1, y1))


crop = in_lesson_00(
    "crop",
    [
        call(IMAGE, (1, 0, 4, 2), gives=[[1, 2, 3], [6, 7, 8]]),
        call(IMAGE, (2, 3, 3, 4), gives=[[17]]),
    ],
    boundaries=[call(IMAGE, (0, 0, 5, 4)), call(IMAGE, (4, 0, 5, 4))],
    draw=_draw_crop,
    mistakes={
        f"{SWAPPED}: an array is indexed [y, x]": "y0:y1, x0:x1 ==> x0:x1, y0:y1",
        EDGES: "y0:y1, x0:x1 ==> y0 : y1 + 1, x0 : x1 + 1",
        "a box is (x0, y0, x1, y1): two corners, not a corner and a size": (
            "y0:y1, x0:x1 ==> y0 : y0 + y1, x0 : x0 + x1"
        ),
    },
)

eye_distances = in_lesson_00(
    "eye_distances",
    [
        call(floats([[[10, 8], [16, 0]]]), gives=[10]),
        call(array([[[1, 2], [4, 6]], [[0, 5], [12, 0]]]), gives=[5, 13]),
    ],
    boundaries=[call(array([[[3, 3], right]])) for right in ([5, 3], [3, 7])],
    draw=lambda rng, size: call(rng.integers([[0, 0], [10, 0]], [[9], [19]], (size, 2, 2)) / 4),
    mistakes={
        "the square root is missing": "np.sqrt ==> ",
        "a head may be tilted, so y counts too": "(differences**2) ==> (differences[:, :1] ** 2)",
        "the wrong axis: the axes are face, eye, and x or y": "eyes[:,  ==> eyes[..., ",
    },
)

in_lesson_06 = partial(Exercise, lesson="06")


def _integral(image: ArrayLike) -> Ints:
    return np.pad(image, (1, 0)).cumsum(axis=0).cumsum(axis=1)


def _draw_edge(rng: Generator, size: int) -> Case:
    rows, columns = size + 2, size + 3
    width, height = rng.integers(1, (columns // 2 + 1, rows + 1)).tolist()
    x, y = rng.integers((columns - 2 * width + 1, rows - height + 1)).tolist()
    return call(_integral(rng.integers(10, size=(rows, columns))), x, y, width, height)


INTEGRAL = _integral([[1, 2, 3], [4, 5, 6], [7, 8, 12]])
edge_response = in_lesson_06(
    "edge_response",
    [
        call(INTEGRAL, 1, 0, 1, 3, gives=6),
        call(INTEGRAL, 1, 1, 1, 1, gives=1),
        call(INTEGRAL, 0, 1, 1, 2, gives=2),
        call(_integral([[1, 2, 4, 8]]), 0, 0, 2, 1, gives=9),
    ],
    boundaries=[call(_integral([[9, 2], [7, 3]]), 0, 0, 1, 2), call(INTEGRAL, 1, 2, 1, 1)],
    draw=_draw_edge,
    mistakes={
        f"{SWAPPED}: S(x, y) is integral[y, x]": "integral[ ==> integral.T[",
        "the sign is reversed: it is the right cell minus the left": (
            "return (end - middle) -  ==> return (middle - end) + "
        ),
        "the two corners that both cells have in common count twice": "(middle -  ==> (-",
        "the rows above the feature must be taken away": " - integral[y, border] ==> ",
    },
)

count_features = in_lesson_06(
    "count_features",
    [call(2, 1, 4, gives=40), call(3, 3, 3, gives=1), call(1, 3, 20, gives=13_230)],
    boundaries=[call(1, 1, 1), call(3, 1, 2), call(1, 4, 2)],
    draw=lambda rng, size: call(*rng.integers((1, 1, 3), (4, 4, 4 + 3 * size)).tolist()),
    mistakes={
        "off by one: a feature may touch both edges of the window": "length + 1 ==> length",
        "off by one: the largest cell that fits is left out": "cells + 1 ==> cells",
        "cells need not be square": (
            "ways(columns) * ways(rows) ==> sum((size - columns * n + 1)"
            " * (size - rows * n + 1) for n in range(1, size // max(columns, rows) + 1))"
        ),
    },
)


def _draw_samples(rng: Generator, size: int) -> Case:
    count = size + 3
    weights = (rng.multinomial(100 - count, rng.dirichlet(np.ones(count))) + 1) / 100
    return call(rng.integers(-3, 5, count) / 4, rng.choice([-1, 1], count), weights)


stump_error = in_lesson_06(
    "stump_error",
    [
        call(
            floats([3, 1, 4, 2]), array([-1, -1, 1, 1]), floats([0.15, 0.4, 0.1, 0.35]), gives=0.15
        ),
        call(floats([3, 1, 4, 2]), array([-1, 1, -1, 1]), floats([0.25] * 4), gives=0.0),
        call(floats([1, 2, 2, 3]), array([-1, -1, 1, 1]), floats([0.3, 0.2, 0.1, 0.4]), gives=0.1),
    ],
    boundaries=[
        call(floats([1, 2, 3]), array([1, -1, 1]), floats([0.4, 0.1, 0.5])),  # best: always yes
        call(floats([1, 2, 3]), array([-1, -1, -1]), floats([0.2, 0.3, 0.5])),
        call(floats([2, 2, 2]), array([1, -1, 1]), floats([0.2, 0.7, 0.1])),
    ],
    draw=_draw_samples,
    mistakes={
        "add up the weights of the wrong samples, and not their number": (
            "weights[answers != y].sum() ==> np.mean(answers != y)"
        ),
        "a stump may also say yes *below* its threshold": (
            "return min(errors) ==> return min(*errors[::2], weights[y < 0].sum())"
        ),
        "a stump may also say yes *below* its threshold, or to every sample": ", 1 - error ==> ",
        "no threshold can part two equal values": (
            "errors = [] ==> errors, values = [], values.argsort(kind='stable').argsort()"
        ),
        "the threshold may also lie beyond all the values": (
            "in values: ==> in np.unique(values)[:-1]:"
        ),
    },
)

in_lesson_07 = partial(Exercise, lesson="07")

SCORES = floats([[2, -1, 3, 1], [0, 5, 4, 3], [9, 9, 1, 6]])
survivors = in_lesson_07(
    "survivors",
    [
        call(SCORES, floats([0.5, 2.5, 3.5]), gives=[3, 2, 1]),
        call(floats([[1, 2], [5, 5]]), floats([1, 0]), gives=[1, 1]),
    ],
    boundaries=[
        call(floats([[-1, -3]]), floats([-2])),
        call(floats([[0, 1], [5, 5], [7, 7]]), floats([2, 0, 0])),
    ],
    draw=lambda rng, size: call(
        rng.integers(-3, 7, (size // 2 + 2, size + 2)) / 4, rng.integers(-3, 2, size // 2 + 2) / 4
    ),
    mistakes={
        "a window that one stage rejects never comes back": "alive & ( ==> (",
        "a score must exceed the threshold, not just equal it": "> ==> >=",
        "return the number of windows, and not their fraction": ".sum() ==> .mean()",
    },
)

mean_cost = in_lesson_07(
    "mean_cost",
    [
        call(array([2, 10, 40]), floats([0.5, 0.2, 0.1]), gives=11.0),
        call(array([7]), floats([0.3]), gives=7.0),
    ],
    boundaries=[call(array([1, 4]), floats([1, 0])), call(array([3, 5, 9]), floats([0, 0.5, 0.5]))],
    draw=lambda rng, size: call(rng.integers(1, 50, size + 1), rng.integers(1, 10, size + 1) / 10),
    mistakes={
        "a window pays for a stage on reaching it, not on passing it": (
            "reaching * count ==> reaching * pass_rate * count"
        ),
        "to reach a stage, a window must pass all the earlier ones": "*= ==> =",
        "most windows never reach the later stages": "reaching * count ==> count",
    },
)

cascades_needed = in_lesson_07(
    "cascades_needed",
    [call(0.5, 0.99, gives=7), call(0.8, 0.95, gives=2), call(0.9, 0.5, gives=1)],
    # `wanted` is reached exactly. These are fractions that a float holds without rounding.
    boundaries=[call(0.5, 0.5), call(0.5, 0.75), call(0.75, 0.75)],
    # With a third decimal of 5, no `wanted` is reached exactly but for rounding.
    draw=lambda rng, _: call(
        int(rng.integers(10, 90)) / 100, int(rng.choice(range(305, 1000, 10))) / 1000
    ),
    mistakes={
        "reaching `wanted` exactly is enough: round up, which is not always adding 1": "< ==> <=",
        "round up, or the cascades fall just short": (
            "return count ==> return count - (1 - missed > wanted)"
        ),
        "each cascade takes its fraction of what is left, not of all the eyes": (
            "*= 1 - detection_rate ==> -= detection_rate"
        ),
        "the next cascade gets the eyes that this one misses, not those that it takes": (
            "*= 1 - detection_rate ==> *= detection_rate"
        ),
    },
)

in_lesson_08 = partial(Exercise, lesson="08")


def _draw_cluster(rng: Generator, size: int) -> Case:
    """Windows of which just one is the densest."""
    while True:
        centres, radius = rng.integers(6, size=(size + 3, 2)), float(rng.choice([1.5, 2.5, 3.5]))
        counts = (np.linalg.norm(centres[:, None] - centres, axis=2) < radius).sum(axis=1)
        if np.sum(counts == counts.max()) == 1:
            return call(centres + rng.choice([0.25, 0.5], 2), radius)


cluster_mean = in_lesson_08(
    "cluster_mean",
    [
        call(floats([[0, 0], [1, 0], [2, 0], [1, 1], [9, 4]]), 1.2, gives=[1.0, 0.25]),
        call(floats([[0, 0], [2, 0], [4, 1], [7, 9]]), 3, gives=[2.0, 1 / 3]),
    ],
    # A lone window, and one that is exactly `radius` from the densest.
    boundaries=[call(floats([[3, 5]]), 2), call(floats([[0, 0], [1, 0], [2, 1], [1, -2]]), 2)],
    draw=_draw_cluster,
    mistakes={
        "that is the densest window itself, not the mean of its neighbours": (
            "centres[phi[densest]].mean(axis=0) ==> centres[densest]"
        ),
        "the densest window is one of its own neighbours": (
            "return ==> phi[densest, densest] = False; return"
        ),
        "windows outside the radius do not count": "[phi[densest]] ==> ",
        "a squared distance must be compared with a squared radius": " <  ==> **2 < ",
        "a window exactly `radius` away is no neighbour: eq. 2 has <": "< ==> <=",
        SWAPPED: "mean(axis=0) ==> mean(axis=0)[::-1]",
    },
)


def _draw_votes(rng: Generator, size: int) -> Case:
    counts = rng.choice([0, 0, 1, 2, 3, 5, 8], size + 2).tolist()
    points = rng.choice(rng.integers(20, size=(size + 1, 2)) + 0.5, size + 2)  # some are equal
    votes = zip(points.tolist(), counts, strict=True)
    return call([(tuple(point) if count else None, count) for point, count in votes])


weight_by_windows = in_lesson_08(
    "weight_by_windows",
    [
        call([((0.0, 4.0), 3), ((8.0, 0.0), 1)], gives=[2.0, 3.0]),
        call([(None, 0), ((5.0, 6.0), 2), ((10.0, 1.0), 8)], gives=[9.0, 2.0]),
        call(OnePass([((1.0, 1.0), 1), ((4.0, 7.0), 2)]), gives=[3.0, 5.0]),
        call([(None, 0), (None, 0)], gives=None),
    ],
    boundaries=[call([((2.0, 3.0), 1)]), call([((0.0, 0.0), 4), (None, 0)])],
    draw=_draw_votes,
    mistakes={
        "that is eq. 3, in which every cascade that fired weighs the same": (
            "is not None: ==> is not None and (windows := 1):"
        ),
        "divide by the sum of the weights, not by the number of votes": "t += windows ==> t += 1",
        SWAPPED: "np.array(location) ==> np.array(location)[::-1]",
        "an earlier loop used up some of the votes": (
            "np.zeros(2), 0 ==> np.zeros(2), 0; any(windows for _, windows in votes)"
        ),
        "if no cascade fired there is no answer, not even (0, 0)": "return None ==> return 0, 0",
        "if no cascade fired, that divides by 0": "total_weight == 0 ==> False",
    },
)

limit_for = in_lesson_08(
    "limit_for",
    [
        call(floats([0.3, 0.02, 0.08, 0.05]), 0.5, gives=0.05),
        call(floats([0.04, np.inf, 0.01, 0.2]), 0.6, gives=0.2),
        call(floats([0.07, 0.03]), 1.0, gives=0.07),
    ],
    boundaries=[
        call(floats([0.2, np.inf, 0.1]), 0.75),
        call(floats([0.1, 0.3, 0.1, 0.1]), 0.5),
        call(floats([0.2, 0.1]), 0.01),
    ],
    # Sixteenths are exact in a float, so every right way of rounding agrees.
    draw=lambda rng, size: call(
        rng.integers(1, 2 * size + 4, size + 3) / 100, int(rng.integers(1, 17)) / 16
    ),
    mistakes={
        "off by one: eq. 7 counts an error that equals the limit": (
            "faces_needed - 1 ==> int(fraction * len(errors))"
        ),
        "round the number of faces up": "np.ceil ==> np.floor",
        "the curve is a staircase, so do not interpolate": (
            "np.sort(errors)[faces_needed - 1] ==> np.quantile(errors, fraction)"
        ),
        "the errors are not in order": "np.sort(errors) ==> errors",
        "a missed face counts as one of the faces": "len(errors) ==> np.isfinite(errors).sum()",
    },
)
