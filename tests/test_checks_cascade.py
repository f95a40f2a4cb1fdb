"""For each exercise of lessons 00 and 06 to 08: two right solutions, and mistakes with hints."""

import itertools
import math

import numpy as np
import pytest
from lesson_helpers import assert_judged_rightly, exercises_of

from eyelab.cascade.fusion import densest_window
from eyelab.cascade.haar import SHAPES, box_sum, haar_feature
from eyelab.checks import cascade as check
from eyelab.geometry import eye_distance
from eyelab.metrics import fraction_within


def edge(integral, x, y, width, height):
    left = box_sum(integral, (x, y, x + width, y + height))
    return box_sum(integral, (x + width, y, x + 2 * width, y + height)) - left


def edge_from_corners(integral, *placement):
    corners = haar_feature(SHAPES["edge across"], *placement)
    return sum(weight * integral[y, x] for x, y, weight in corners)


def edge_from_six(integral, x, y, width, height, middle=2, top=1):
    corners = integral[[y, y + height], x : x + 2 * width + 1 : width]
    return np.array([-top, 1]) @ corners @ [1, -middle, 1]


def positions(cells, size, touching=1):
    return sum(size - cells * cell + touching for cell in range(1, size // cells + 1))


def enumerated(columns, rows, size):
    spans = list(itertools.combinations(range(size + 1), 2))
    return sum((b - a) % columns == (d - c) % rows == 0 for a, b in spans for c, d in spans)


def best_stump(values, y, weights, signs=(1, -1)):
    answers = [sign * np.where(values > cut, 1, -1) for cut in values for sign in signs]
    return min(weights[answer != y].sum() for answer in answers)


def sorted_stump(values, y, weights, mind_ties=True):
    order = np.argsort(values, kind="stable")
    errors = weights[y < 0].sum() + np.cumsum((weights * y)[order])
    if mind_ties:
        errors = errors[np.diff(values[order], append=np.inf) > 0]
    return np.minimum(errors, 1 - errors).min()


def cost_from_the_back(features, rates):
    return features[0] + rates[0] * cost_from_the_back(features[1:], rates[1:]) if len(rates) else 0


def left_after(passes):
    return passes.cumprod(axis=0).sum(axis=1)


def cluster(centres, radius, power=1):
    near = np.linalg.norm(centres[:, None] - centres, axis=2) ** power < radius
    return centres[near[near.sum(axis=1).argmax()]]


def around_densest(centres, radius):
    densest = densest_window(centres, float(radius))
    return tuple(np.mean([c for c in centres if math.dist(c, densest) < radius], axis=0))


def repeated(votes, times=lambda windows: windows):
    points = [at for at, windows in votes if at for _ in range(times(windows))]
    return np.mean(points, axis=0) if points else None


def averaged(votes):
    fired = [vote for vote in votes if vote[1]]
    if not fired:
        return None
    locations, weights = zip(*fired, strict=True)
    return np.average(locations, axis=0, weights=weights)


def in_two_passes(votes):
    return repeated(votes) if any(windows for _, windows in votes) else None


def never_none(votes):
    location = averaged(votes)
    return (0, 0) if location is None else location


RIGHT = {
    "crop": [
        lambda image, b: image[b[1] : b[3], b[0] : b[2]],
        lambda image, b: [list(row[b[0] : b[2]]) for row in image[b[1] : b[3]]],
    ],
    "eye_distances": [eye_distance, lambda eyes: [math.dist(*pair) for pair in eyes]],
    "edge_response": [edge, edge_from_corners, edge_from_six],
    "count_features": [enumerated, lambda c, r, size: positions(c, size) * positions(r, size)],
    "stump_error": [best_stump, sorted_stump],
    "survivors": [
        lambda s, t: left_after(s > t[:, None]),
        lambda s, t: [(t[:n] < s[:n].T).all(axis=1).sum() for n in range(1, len(t) + 1)],
    ],
    "mean_cost": [cost_from_the_back, lambda n, rates: n @ np.cumprod([1, *rates[:-1]])],
    "cascades_needed": [
        lambda d, wanted: math.ceil(math.log(1 - wanted, 1 - d)),
        lambda d, wanted: np.ceil(np.log1p(-wanted) / np.log1p(-d)),
        lambda d, wanted: np.ceil(np.log10(1 - wanted) / np.log10(1 - d)),
        lambda d, wanted: next(n for n in itertools.count() if 1 - (1 - d) ** n >= wanted),
    ],
    "cluster_mean": [around_densest, lambda c, r: cluster(c, r).mean(axis=0)],
    "weight_by_windows": [repeated, averaged],
    "limit_for": [
        lambda e, fraction: min(x for x in e if fraction_within(e, x) >= fraction),
        lambda e, fraction: np.quantile(e, fraction, method="inverted_cdf"),
    ],
}

WRONG = [
    ("crop", lambda image, b: image[b[0] : b[2], b[1] : b[3]], "swapped"),
    ("crop", lambda image, b: image[b[1] : b[3] + 1, b[0] : b[2] + 1], "off-by-one"),
    ("eye_distances", lambda e: eye_distance(e) ** 2, "square root"),
    ("eye_distances", lambda e: e[:, 1, 0] - e[:, 0, 0], "tilted"),
    ("eye_distances", lambda e: np.linalg.norm(e[..., 0] - e[..., 1], axis=1), "wrong axis"),
    ("edge_response", lambda *inputs: -edge(*inputs), "right cell minus the left"),
    ("edge_response", lambda integral, *where: edge(integral.T, *where), "is integral[y, x]"),
    ("edge_response", lambda *inputs: edge_from_six(*inputs, middle=1), "count twice"),
    ("edge_response", lambda *inputs: edge_from_six(*inputs, top=0), "rows above"),
    ("count_features", lambda c, r, s: positions(c, s, 0) * positions(r, s, 0), "off by one"),
    ("stump_error", lambda v, y, w: best_stump(v, y, w * 0 + 1 / len(w)), "not their number"),
    ("stump_error", lambda v, y, w: best_stump(v, y, w, signs=[1]), "below"),
    ("stump_error", lambda v, y, w: sorted_stump(v, y, w, mind_ties=False), "equal values"),
    ("survivors", lambda s, t: (s > t[:, None]).sum(axis=1), "never comes back"),
    ("survivors", lambda s, t: left_after(s >= t[:, None]), "exceed"),
    ("mean_cost", lambda n, rates: n @ np.cumprod(rates), "on reaching it"),
    ("mean_cost", lambda n, rates: n @ [1, *rates[:-1]], "all the earlier"),
    ("cascades_needed", lambda d, wanted: int(math.log(1 - wanted, 1 - d)), "just short"),
    ("cascades_needed", lambda d, wanted: int(math.log(1 - wanted, 1 - d)) + 1, "exactly"),
    ("cascades_needed", lambda d, wanted: math.ceil(math.log(1 - wanted, d)), "misses"),
    ("cluster_mean", lambda c, r: densest_window(c, float(r)), "window itself"),
    ("cluster_mean", lambda c, r: c.mean(axis=0), "never uses its parameter `r`"),
    ("cluster_mean", lambda c, r: cluster(c, r, power=2).mean(axis=0), "squared"),
    ("weight_by_windows", lambda votes: repeated(votes, lambda _: 1), "eq. 3"),
    (
        "weight_by_windows",
        lambda votes: averaged((at and at[::-1], n) for at, n in votes),
        "swapped",
    ),
    ("weight_by_windows", in_two_passes, "an earlier loop"),
    ("weight_by_windows", never_none, "no answer"),
    ("limit_for", np.quantile, "interpolate"),
    ("limit_for", lambda e, fraction: np.sort(e)[int(fraction * len(e))], "off by one"),
    ("limit_for", lambda e, fraction: np.sort(e)[int(fraction * len(e)) - 1], "round the number"),
]


@pytest.mark.parametrize("name", exercises_of(check))
def test_an_exercise_tells_unsolved_right_and_wrong_apart(name):
    assert_judged_rightly(getattr(check, name), RIGHT, WRONG)


def test_an_answer_that_only_looks_like_a_known_mistake_in_one_case_gets_no_hint():
    def most_windows(votes):  # like `in_two_passes`, it answers (4, 7) to the iterator
        return max(votes, key=lambda vote: vote[1])[0]

    verdict = check.weight_by_windows.judge(most_windows)
    assert verdict.status == "wrong" and "Hint" not in verdict.message
