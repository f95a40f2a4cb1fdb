"""The exercises of lessons 00 and 06 to 08. Each listed `Case` can be worked out on paper."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from eyelab.checks.attempts import Inputs
from eyelab.checks.exercise import Exercise
from eyelab.checks.hints import EDGES, SWAPPED
from eyelab.checks.stored import OnePass
from eyelab.checks.trials import Case

# 00: start here

_IMAGE = np.arange(20).reshape(4, 5)


def _draw_crop(rng: Generator, size: int) -> Inputs:
    image = rng.integers(10, size=(size + 1, size + 2))
    (y0, y1), (x0, x1) = (sorted(rng.permutation(side + 1)[:2].tolist()) for side in image.shape)
    return {"image": image, "box": (x0, y0, x1, y1)}


crop = Exercise(
    "crop",
    [
        Case({"image": _IMAGE, "box": (1, 0, 4, 2)}, [[1, 2, 3], [6, 7, 8]]),
        Case({"image": _IMAGE, "box": (2, 3, 3, 4)}, [[17]]),
    ],
    lesson="00",
    boundaries=[{"image": _IMAGE, "box": box} for box in [(0, 0, 5, 4), (4, 0, 5, 4)]],
    draw=_draw_crop,
    mistakes={
        f"{SWAPPED}: an array is indexed [y, x]": ("y0:y1, x0:x1", "x0:x1, y0:y1"),
        EDGES: ("y0:y1, x0:x1", "y0 : y1 + 1, x0 : x1 + 1"),
        "a box is (x0, y0, x1, y1): two corners, not a corner and a size": (
            "y0:y1, x0:x1",
            "y0 : y0 + y1, x0 : x0 + x1",
        ),
    },
)

eye_distances = Exercise(
    "eye_distances",
    [
        Case({"eyes": np.array([[[10.0, 8.0], [16.0, 0.0]]])}, [10]),
        Case({"eyes": np.array([[[1, 2], [4, 6]], [[0, 5], [12, 0]]])}, [5, 13]),
    ],
    lesson="00",
    boundaries=[{"eyes": np.array([[[3, 3], right]])} for right in ([5, 3], [3, 7])],
    draw=lambda rng, size: {"eyes": rng.integers([[0, 0], [10, 0]], [[9], [19]], (size, 2, 2)) / 4},
    mistakes={
        "the square root is missing": ("np.sqrt", ""),
        "a head may be tilted, so y counts too": ("(differences**2)", "(differences[:, :1] ** 2)"),
        "the wrong axis: the axes are face, eye, and x or y": ("eyes[:, ", "eyes[..., "),
    },
)

# 06: Haar features and AdaBoost


def _edge(image: ArrayLike, x: int, y: int, width: int, height: int) -> Inputs:
    integral = np.pad(image, (1, 0)).cumsum(axis=0).cumsum(axis=1)
    return {"integral": integral, "x": x, "y": y, "cell_width": width, "cell_height": height}


def _draw_edge(rng: Generator, size: int) -> Inputs:
    rows, columns = size + 2, size + 3
    width, height = rng.integers(1, (columns // 2 + 1, rows + 1)).tolist()
    x, y = rng.integers((columns - 2 * width + 1, rows - height + 1)).tolist()
    return _edge(rng.integers(10, size=(rows, columns)), x, y, width, height)


_PIXELS = [[1, 2, 3], [4, 5, 6], [7, 8, 12]]

edge_response = Exercise(
    "edge_response",
    [
        Case(_edge(_PIXELS, 1, 0, 1, 3), 6),
        Case(_edge(_PIXELS, 1, 1, 1, 1), 1),
        Case(_edge(_PIXELS, 0, 1, 1, 2), 2),
        Case(_edge([[1, 2, 4, 8]], 0, 0, 2, 1), 9),
    ],
    lesson="06",
    boundaries=[_edge([[9, 2], [7, 3]], 0, 0, 1, 2), _edge(_PIXELS, 1, 2, 1, 1)],
    draw=_draw_edge,
    mistakes={
        f"{SWAPPED}: S(x, y) is integral[y, x]": ("integral[", "integral.T["),
        "the sign is reversed: it is the right cell minus the left": (
            "return (end - middle) - ",
            "return (middle - end) + ",
        ),
        "the two corners that both cells have in common count twice": ("(middle - ", "(-"),
        "the rows above the feature must be taken away": (" - integral[y, border]", ""),
    },
)


def _shape(columns: int, rows: int, size: int) -> Inputs:
    return {"columns": columns, "rows": rows, "size": size}


count_features = Exercise(
    "count_features",
    [Case(_shape(2, 1, 4), 40), Case(_shape(3, 3, 3), 1), Case(_shape(1, 3, 20), 13_230)],
    lesson="06",
    boundaries=[_shape(1, 1, 1), _shape(3, 1, 2), _shape(1, 4, 2)],
    draw=lambda rng, size: _shape(*rng.integers((1, 1, 3), (4, 4, 4 + 3 * size)).tolist()),
    mistakes={
        "off by one: a feature may touch both edges of the window": ("length + 1", "length"),
        "off by one: the largest cell that fits is left out": ("cells + 1", "cells"),
        "cells need not be square": (
            "ways(columns) * ways(rows)",
            "sum((size - columns * n + 1) * (size - rows * n + 1)"
            " for n in range(1, size // max(columns, rows) + 1))",
        ),
    },
)


def _samples(values: list[float], y: list[int], weights: list[float]) -> Inputs:
    return {"values": np.array(values, float), "y": np.array(y), "weights": np.array(weights)}


def _draw_samples(rng: Generator, size: int) -> Inputs:
    count = size + 3
    weights = (rng.multinomial(100 - count, rng.dirichlet(np.ones(count))) + 1) / 100
    values, y = rng.integers(-3, 5, count) / 4, rng.choice([-1, 1], count)
    return _samples(values.tolist(), y.tolist(), weights.tolist())


stump_error = Exercise(
    "stump_error",
    [
        Case(_samples([3, 1, 4, 2], [-1, -1, 1, 1], [0.15, 0.4, 0.1, 0.35]), 0.15),
        Case(_samples([3, 1, 4, 2], [-1, 1, -1, 1], [0.25] * 4), 0.0),
        Case(_samples([1, 2, 2, 3], [-1, -1, 1, 1], [0.3, 0.2, 0.1, 0.4]), 0.1),
    ],
    lesson="06",
    boundaries=[
        _samples([1, 2, 3], [1, -1, 1], [0.4, 0.1, 0.5]),  # best to call every sample an eye
        _samples([1, 2, 3], [-1, -1, -1], [0.2, 0.3, 0.5]),
        _samples([2, 2, 2], [1, -1, 1], [0.2, 0.7, 0.1]),
    ],
    draw=_draw_samples,
    mistakes={
        "add up the weights of the wrong samples, and not their number": (
            "weights[answers != y].sum()",
            "np.mean(answers != y)",
        ),
        "a stump may also say yes *below* its threshold": (
            "return min(errors)",
            "return min(*errors[::2], weights[y < 0].sum())",
        ),
        "a stump may also say yes *below* its threshold, or to every sample": (", 1 - error", ""),
        "no threshold can part two equal values": (
            "errors = []",
            "errors, values = [], values.argsort(kind='stable').argsort()",
        ),
        "the threshold may also lie beyond all the values": (
            "in values:",
            "in np.unique(values)[:-1]:",
        ),
    },
)

# 07: the 2D cascade


def _scores(scores: ArrayLike, thresholds: ArrayLike) -> Inputs:
    return {"scores": np.array(scores, float), "thresholds": np.array(thresholds, float)}


survivors = Exercise(
    "survivors",
    [
        Case(_scores([[2, -1, 3, 1], [0, 5, 4, 3], [9, 9, 1, 6]], [0.5, 2.5, 3.5]), [3, 2, 1]),
        Case(_scores([[1, 2], [5, 5]], [1, 0]), [1, 1]),
    ],
    lesson="07",
    boundaries=[_scores([[-1, -3]], [-2]), _scores([[0, 1], [5, 5], [7, 7]], [2, 0, 0])],
    draw=lambda rng, size: _scores(
        rng.integers(-3, 7, (size // 2 + 2, size + 2)) / 4, rng.integers(-3, 2, size // 2 + 2) / 4
    ),
    mistakes={
        "a window that one stage rejects never comes back": ("alive & ", ""),
        "a score must exceed the threshold, not just equal it": (">", ">="),
        "return the number of windows, and not their fraction": (".sum()", ".mean()"),
    },
)


def _stages(features: list[int], pass_rates: list[float]) -> Inputs:
    return {"features": np.array(features), "pass_rates": np.array(pass_rates)}


mean_cost = Exercise(
    "mean_cost",
    [Case(_stages([2, 10, 40], [0.5, 0.2, 0.1]), 11.0), Case(_stages([7], [0.3]), 7.0)],
    lesson="07",
    boundaries=[_stages([1, 4], [1.0, 0.0]), _stages([3, 5, 9], [0.0, 0.5, 0.5])],
    draw=lambda rng, size: _stages(
        rng.integers(1, 50, size + 1).tolist(), (rng.integers(1, 10, size + 1) / 10).tolist()
    ),
    mistakes={
        "a window pays for a stage on reaching it, not on passing it": (
            "reaching * count",
            "reaching * pass_rate * count",
        ),
        "to reach a stage, a window must pass all the earlier ones": ("*=", "="),
        "most windows never reach the later stages": ("reaching * count", "count"),
    },
)


def _rates(detection_rate: float, wanted: float) -> Inputs:
    return {"detection_rate": detection_rate, "wanted": wanted}


cascades_needed = Exercise(
    "cascades_needed",
    [Case(_rates(0.5, 0.99), 7), Case(_rates(0.8, 0.95), 2), Case(_rates(0.9, 0.5), 1)],
    lesson="07",
    # `wanted` is reached exactly. These are fractions that a float holds without rounding.
    boundaries=[_rates(0.5, 0.5), _rates(0.5, 0.75), _rates(0.75, 0.75)],
    # With a third decimal of 5, no `wanted` is reached exactly but for rounding.
    draw=lambda rng, _: _rates(
        int(rng.integers(10, 90)) / 100, int(rng.choice(range(305, 1000, 10))) / 1000
    ),
    mistakes={
        "reaching `wanted` exactly is enough: round up, which is not always adding 1": ("<", "<="),
        "round up, or the cascades fall just short": (
            "return count",
            "return count - (1 - missed > wanted)",
        ),
        "each cascade takes its fraction of what is left, not of all the eyes": (
            "*= 1 - detection_rate",
            "-= detection_rate",
        ),
        "the next cascade gets the eyes that this one misses, not those that it takes": (
            "*= 1 - detection_rate",
            "*= detection_rate",
        ),
    },
)

# 08: localisation


def _cluster(centres: ArrayLike, radius: float) -> Inputs:
    return {"centres": np.array(centres, float), "radius": radius}


def _draw_cluster(rng: Generator, size: int) -> Inputs:
    """Windows of which just one is the densest."""
    while True:
        centres, radius = rng.integers(6, size=(size + 3, 2)), float(rng.choice([1.5, 2.5, 3.5]))
        counts = (np.linalg.norm(centres[:, None] - centres, axis=2) < radius).sum(axis=1)
        if np.sum(counts == counts.max()) == 1:
            return _cluster(centres + rng.choice([0.25, 0.5], 2), radius)


cluster_mean = Exercise(
    "cluster_mean",
    [
        Case(_cluster([[0, 0], [1, 0], [2, 0], [1, 1], [9, 4]], 1.2), [1.0, 0.25]),
        Case(_cluster([[0, 0], [2, 0], [4, 1], [7, 9]], 3), [2.0, 1 / 3]),
    ],
    lesson="08",
    # A lone window, and one that is exactly `radius` from the densest.
    boundaries=[_cluster([[3, 5]], 2), _cluster([[0, 0], [1, 0], [2, 1], [1, -2]], 2)],
    draw=_draw_cluster,
    mistakes={
        "that is the densest window itself, not the mean of its neighbours": (
            "centres[phi[densest]].mean(axis=0)",
            "centres[densest]",
        ),
        "the densest window is one of its own neighbours": (
            "    return",
            "    phi[densest, densest] = False\n    return",
        ),
        "windows outside the radius do not count": ("[phi[densest]]", ""),
        "a squared distance must be compared with a squared radius": (" < ", "**2 < "),
        "a window exactly `radius` away is no neighbour: eq. 2 has <": ("<", "<="),
        SWAPPED: ("mean(axis=0)", "mean(axis=0)[::-1]"),
    },
)


def _draw_votes(rng: Generator, size: int) -> Inputs:
    counts = rng.choice([0, 0, 1, 2, 3, 5, 8], size + 2).tolist()
    locations = map(
        tuple, rng.choice(rng.integers(20, size=(size + 1, 2)) + 0.5, size + 2).tolist()
    )  # some are equal
    return {"votes": [(at if n else None, n) for at, n in zip(locations, counts, strict=True)]}


weight_by_windows = Exercise(
    "weight_by_windows",
    [
        Case({"votes": [((0.0, 4.0), 3), ((8.0, 0.0), 1)]}, [2.0, 3.0]),
        Case({"votes": [(None, 0), ((5.0, 6.0), 2), ((10.0, 1.0), 8)]}, [9.0, 2.0]),
        Case({"votes": OnePass([((1.0, 1.0), 1), ((4.0, 7.0), 2)])}, [3.0, 5.0]),
        Case({"votes": [(None, 0), (None, 0)]}, None),
    ],
    lesson="08",
    boundaries=[{"votes": [((2.0, 3.0), 1)]}, {"votes": [((0.0, 0.0), 4), (None, 0)]}],
    draw=_draw_votes,
    mistakes={
        "that is eq. 3, in which every cascade that fired weighs the same": (
            "is not None:",
            "is not None and (windows := 1):",
        ),
        "divide by the sum of the weights, not by the number of votes": ("t += windows", "t += 1"),
        SWAPPED: ("np.array(location)", "np.array(location)[::-1]"),
        "an earlier loop used up some of the votes": (
            "    for location",
            "    any(windows for _, windows in votes)\n    for location",
        ),
        "if no cascade fired there is no answer, not even (0, 0)": ("return None", "return 0, 0"),
        "if no cascade fired, that divides by 0": ("total_weight == 0", "False"),
    },
)


def _errors(errors: list[float], fraction: float) -> Inputs:
    return {"errors": np.array(errors), "fraction": fraction}


limit_for = Exercise(
    "limit_for",
    [
        Case(_errors([0.3, 0.02, 0.08, 0.05], 0.5), 0.05),
        Case(_errors([0.04, np.inf, 0.01, 0.2], 0.6), 0.2),
        Case(_errors([0.07, 0.03], 1.0), 0.07),
    ],
    lesson="08",
    boundaries=[
        _errors([0.2, np.inf, 0.1], 0.75),
        _errors([0.1, 0.3, 0.1, 0.1], 0.5),
        _errors([0.2, 0.1], 0.01),
    ],
    # Sixteenths are exact in a float, so every right way of rounding agrees.
    draw=lambda rng, size: _errors(
        (rng.integers(1, 2 * size + 4, size + 3) / 100).tolist(), int(rng.integers(1, 17)) / 16
    ),
    mistakes={
        "off by one: eq. 7 counts an error that equals the limit": (
            "faces_needed - 1",
            "int(fraction * len(errors))",
        ),
        "round the number of faces up": ("np.ceil", "np.floor"),
        "the curve is a staircase, so do not interpolate": (
            "np.sort(errors)[faces_needed - 1]",
            "np.quantile(errors, fraction)",
        ),
        "the errors are not in order": ("np.sort(errors)", "errors"),
        "a missed face counts as one of the faces": ("len(errors)", "np.isfinite(errors).sum()"),
    },
)
