"""The twelve steps of workshop 8b, in which a student writes the 2D cascade."""

from functools import partial
from typing import Any

import numpy as np
from numpy import array
from numpy.random import Generator
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Ints
from eyelab.checks.cascade_script import script
from eyelab.checks.cases import SWAPPED, Case, call, floats, grey_levels
from eyelab.checks.differences import Each, Requirement, kind_of
from eyelab.checks.rehearsal import Step
from eyelab.checks.showing import show
from eyelab.checks.stand_ins import PIXEL, CascadeTrainer, Stage, StageTrainer, Stump, Votes
from eyelab.checks.trials import Shown

STUMPS = Each("stump", ("feature", "threshold", "alpha"))
STAGE = STUMPS, "the stage's threshold"
CASCADE = Each("stage", STAGE)
SMALL = 3  # cases up to this size have one-pixel windows, which can be followed on paper


def _windows_text(integrals: Floats) -> str:
    if integrals.shape[1:] == (2, 2):
        return f"the integral images of the one-pixel windows {show(integrals[:, 1, 1])}"
    return show(integrals)


SHOWN: Shown = {
    **dict.fromkeys(["integrals", "positives", "negatives"], _windows_text),
    "features": Each("feature", first=0),
    "batches": Each("round"),
    "stumps": STUMPS,
    "cascade": CASCADE,
}
step = partial(Step, lesson="08b", shown=SHOWN, script=script)


def _integrals(windows: ArrayLike) -> Floats:
    return np.pad(floats(windows), ((0, 0), (1, 0), (1, 0))).cumsum(1).cumsum(2)


def _pixels(values: ArrayLike) -> Floats:
    """The integral images of one-pixel windows."""
    return _integrals(np.reshape(values, (-1, 1, 1)))


def _stump(threshold: float, alpha: float = 1.0) -> Stump:
    return PIXEL, threshold, alpha


def _stage(threshold: float) -> Stage:
    """Passes the pixels that are above `threshold`."""
    return [_stump(threshold)], 0.0


def _random_integrals(rng: Generator, count: Any, size: int, mean: float = 0.0) -> Floats:
    if size > SMALL:
        return _integrals(rng.normal(mean, 1, (count, 3, 4)))
    # The third decimal keeps a pixel off every threshold, which has two.
    return _pixels(rng.normal(mean, 1, count).round(2) + 0.003)


def _random_features(rng: Generator, count: int, boxes: Any = 2) -> Ints:
    """Features that fit in the larger windows of `_random_integrals`."""
    corners = rng.integers((4, 3), size=(count, boxes, 2))
    weights = rng.choice([-1, 1, 2, 3], (count, boxes, 1))
    return np.concatenate([corners, rng.integers(corners + 1, (5, 4)), weights], axis=2)


def _random_stumps(rng: Generator, count: int, size: int) -> list[Stump]:
    features = [PIXEL] * count if size <= SMALL else _random_features(rng, count)
    thresholds, alphas = rng.normal((0, 0.5), (1, 0.5), (count, 2)).round(2).T.tolist()
    return list(zip(features, thresholds, alphas, strict=True))


def _random_labels(rng: Generator, count: int) -> tuple[Ints, Floats]:
    """Classes of unequal sizes, and unequal weights."""
    labels = rng.permutation([1, -1, *rng.choice([1, -1], count - 2)])
    return labels, rng.dirichlet(np.full(count, 3))


# Features


def _draw_windows(rng: Generator, size: int) -> Case:
    """Windows of all contrasts, from flat to black and white."""
    shape = size, *rng.choice(range(2, size + 4), 2, replace=False)
    contrasts = rng.choice([1, 2, 4, 30, 256], (size, 1, 1))
    return call(grey_levels(255 - rng.integers(contrasts, size=shape)))


integral_images = step(
    "integral_images",
    [
        call(grey_levels([[[2, 6], [2, 6]]]), gives=array([[[0, 0, 0], [0, 1, 4], [0, 2, 8]]])),
        call(
            grey_levels([[[200, 200]], [[0, 8]]]),
            gives=array([[[0, 0, 0], [0, 200, 400]], [[0, 0, 0], [0, 0, 2]]]),
        ),
    ],
    boundaries=[call(grey_levels([[[4, 5, 4], [5, 4, 5]]])), call(np.zeros((1, 3, 2), np.uint8))],
    draw=_draw_windows,
    returns="the stack of integral images",
    working={
        "each window's sigma": "sigma.ravel()",
        "each window's divisor": "np.maximum(sigma, 1).ravel()",
    },
    mistakes={
        "each window has a sigma of its own": "axis=(1, 2),  ==> ",
        "divide by sigma, not by the variance": "windows.std ==> windows.var",
        "a flat window has a sigma of 0; divide by at least 1": "np.maximum(sigma, 1) ==> sigma",
        "the sums must be divided by sigma": " / np.maximum(sigma, 1) ==> ",
        "axis 0 counts the windows; add up along axes 1 and 2": "axis=2 ==> axis=0",
    },
)

SIX = _integrals([[[1, 2, 4], [8, 16, 32]]])
haar_responses = step(
    "haar_responses",
    [
        call(SIX, array([[[1, 1, 3, 2, 1]]]), gives=[[48]]),
        call(SIX, array([[[0, 0, 2, 2, -1], [1, 0, 2, 2, 2]]]), gives=[[9]]),
    ],
    boundaries=[
        call(SIX, array([[[0, 0, 3, 2, 1]], [[2, 1, 3, 2, -3]]])),
        call(SIX[:0], PIXEL[None]),
        call(np.vstack([SIX, 3 * SIX]), array([PIXEL, PIXEL + 1])),
    ],
    draw=lambda rng, size: call(
        _random_integrals(rng, size + 2, SMALL + 1),
        _random_features(rng, 7 - size, rng.integers(1, 4)),
    ),
    returns="the table of responses",
    working={"the sum of each box": "sums.ravel()"},
    mistakes={
        f"{SWAPPED}: an integral image is indexed [y, x]": "x0, y0, x1, y1, ==> y0, x0, y1, x1,",
        "the part above and left of the box is taken away twice, so add it back once": (
            " + S[:, y0, x0] ==> "
        ),
        "each box's sum is multiplied by its weight": "weight * sums ==> sums",
    },
)

# Boosting


def _edge(responses: Floats, threshold: Any, labels: Ints, weights: Floats) -> Floats:
    """How far from 0.5 the error is, for each column of `responses`."""
    return abs(weights @ ((responses > threshold) != (labels == 1)[:, None]) - 0.5)


def _has_no_tie(responses: Floats, labels: Ints, weights: Floats) -> bool:
    """Whether a column's responses all differ, and one stump is clearly the best."""
    ordered = np.sort(responses, axis=0)
    edges = [_edge(responses, row, labels, weights) for row in ordered[:-1]]
    second, best = np.sort(edges, axis=None)[-2:]
    return best - second > 0.001 and np.diff(ordered, axis=0).min() > 1e-4


def _draw_responses(rng: Generator, size: int) -> Case:
    while True:
        responses = rng.choice(400, (4 * size + 1, (size + 3) // 2), replace=False) / 8 - 25
        labels, weights = _random_labels(rng, len(responses))
        if _has_no_tie(responses, labels, weights):
            return call(responses, labels, weights)


def _as_good_as_the_best(responses: Floats, labels: Ints, weights: Floats) -> Requirement:
    """The notebook's samples have equal weights, so its stumps do tie."""

    def edge(answer: Any) -> float:
        column, threshold = answer
        return _edge(responses[:, [int(column)]], threshold, labels, weights).item()

    best = edge(best_stump.solution(responses, labels, weights))
    return Requirement(
        f"a column and a threshold whose error is {best:.3f} from 0.5",
        lambda answer: "" if edge(answer) > best - 0.005 else f"one at {edge(answer):.3f}",
    )


def _a_list_of(count: int, noun: str) -> Requirement:
    """Once two stumps tie, right answers differ in all that follows."""
    return Requirement(f"{count} {noun}", lambda got: "" if len(got) == count else kind_of(got))


def _stump_case(responses: Any, labels: list[int], weights: list[float], gives: Any = ...) -> Case:
    return call(floats(responses), array(labels), floats(weights), gives=gives)


best_stump = step(
    "best_stump",
    [
        _stump_case([[3], [1], [4], [2]], [1, -1, 1, -1], [0.25] * 4, gives=(0, 2.5)),
        # The second column is wrong on every sample, which is as good as right.
        _stump_case([[1, 8], [2, 2], [3, 6]], [-1, 1, -1], [0.2, 0.45, 0.35], gives=(1, 4.0)),
        _stump_case([[1], [2], [3], [4]], [-1, 1, -1, 1], [0.2, 0.1, 0.4, 0.3], gives=(0, 3.5)),
    ],
    boundaries=[
        _stump_case([[3], [1], [2]], [1, -1, 1], [0.3, 0.5, 0.2]),
        _stump_case([[5], [-1]], [1, -1], [0.7, 0.3]),
        _stump_case([[1], [2], [3]], [1, -1, 1], [0.5, 0.1, 0.4]),
    ],
    draw=_draw_responses,
    returns=("the column", "the threshold"),
    requirement=_as_good_as_the_best,
    working={
        "the first error, which is the weight of the labels -1": "weights[labels == -1].sum()",
        "the sorted y times w, a row for each feature": "(labels * weights)[order].T",
        "the thresholds' errors, a row for each feature": "errors.T",
        "each feature's greatest distance from 0.5": "np.abs(errors - 0.5).max(axis=0)",
        "the responses on both sides of the best threshold": "(below, above)",
    },
    mistakes={
        "either the running sum starts too low, or an error above 0.5 is never taken": (
            "np.abs(errors - 0.5).argmax() ==> errors.argmin()"
        ),
        "the running sum starts at the weight of the non-eyes, which need not be 0.5": (
            "weights[labels == -1].sum() ==> 0.5"
        ),
        "the threshold lies halfway between two responses": "(below + above) / 2 ==> below",
        "the labels and weights must be put in the order of the responses": (
            "[order].cumsum ==> [np.sort(order, axis=0)].cumsum"
        ),
    },
)


def _boosting_case(labels: list[int], rounds: int, gives: Any = ...) -> Case:
    """Three samples, and one feature to choose in each round."""
    batches = np.tile(PIXEL, (rounds, 1, 1, 1))
    return call(_pixels([1, 2, 3]), array(labels), floats([0.5, 0.3, 0.2]), batches, gives=gives)


def _draw_boosting(rng: Generator, size: int) -> Case:
    """Samples and batches with no tie in any round. Features that overlap would give ties."""
    count = size + 3 if size <= SMALL else 4 * size
    each_pixel = array([[(x, y, x + 1, y + 1, 1)] for x in range(4) for y in range(3)])
    while True:
        integrals = _random_integrals(rng, count, size)
        batches = [
            [PIXEL] if size <= SMALL else rng.permutation(each_pixel)[:3] for _ in range(size + 1)
        ]
        labels, weights = _random_labels(rng, count)
        stumps = adaboost.solution(integrals, labels, weights, array(batches))
        heavier = weights
        for features, stump in zip(array(batches), stumps, strict=True):
            responses = haar_responses.solution(integrals, features)
            if not _has_no_tie(responses, labels, heavier / heavier.sum()):
                break
            heavier = heavier * np.exp(-labels * boosted_scores.solution([stump], integrals))
        else:
            return call(integrals, labels, weights, array(batches))


FIRST_STUMP = _stump(1.5, np.log(4) / 2)
adaboost = step(
    "adaboost",
    [
        _boosting_case([-1, 1, -1], 1, gives=[FIRST_STUMP]),
        # The weights become 5/16, 3/16 and 8/16, and the next stump is wrong on 11/16.
        _boosting_case([-1, 1, -1], 2, gives=[FIRST_STUMP, _stump(2.5, np.log(5 / 11) / 2)]),
    ],
    boundaries=[_boosting_case([-1, 1, 1], 2), _boosting_case([1, 1, -1], 2)],
    draw=_draw_boosting,
    returns=STUMPS,
    requirement=lambda *inputs: _a_list_of(len(inputs[-1]), "stumps"),
    working={
        "the answers h": "answers",
        "e": "error",
        "alpha": "alpha",
        "the new weights": "weights",
    },
    mistakes={
        "alpha has a factor of 1/2": "0.5 * np.log ==> np.log",
        "a lost minus sign: it is the mistakes that gain weight": "exp(-alpha ==> exp(alpha",
        "after each round, the weights must add up to 1 again": " / weights.sum() ==> ",
        "clip the error, or a perfect stump gets an infinite alpha": "0.001, 0.999 ==> 0, 1",
        "a stump holds the feature itself, not its column": "(features[column], ==> (column,",
    },
)

TWO_STUMPS = [_stump(1.5, 2.0), _stump(2.5, -0.5)]
boosted_scores = step(
    "boosted_scores",
    [call(TWO_STUMPS, _pixels([1, 2, 3]), gives=[-1.5, 2.5, 1.5])],
    boundaries=[
        call([_stump(2.0)], _pixels([2, 3])),
        call(TWO_STUMPS, _pixels([])),
        call(TWO_STUMPS, _pixels([2])),
    ],
    draw=lambda rng, size: call(
        _random_stumps(rng, size, size), _random_integrals(rng, size + 2, size)
    ),
    returns="the array of scores",
    working={"the answers h, a row for each window": "answers"},
    mistakes={
        "a stump answers +1 or -1, never 0": "1, -1 ==> 1, 0",
        "each answer is multiplied by its alpha": "answers @ alphas ==> answers.sum(axis=1)",
        "return the score itself, not its sign": "answers @ alphas ==> np.sign(answers @ alphas)",
        "a response that equals the threshold is not above it": "> thresholds ==> >= thresholds",
    },
)

# The two dimensions

THREE = [_stump(1.5), _stump(2.5, 0.5), _stump(3.5, 0.25)]
make_stage = step(
    "make_stage",
    [
        call(
            THREE,
            _pixels([3, 4]),
            _pixels([1, 2]),
            miss_rate=0,
            false_alarm_rate=0.25,
            gives=(THREE[:2], 1.499),
        ),
        call(
            THREE,
            _pixels([3, 4]),
            _pixels([1, 2]),
            miss_rate=0,
            false_alarm_rate=0.5,
            gives=(THREE[:1], 0.999),
        ),
        call(
            THREE,
            _pixels([4, 1]),
            _pixels([3, 5]),
            miss_rate=0.5,
            false_alarm_rate=0.25,
            gives=(THREE, 1.749),
        ),
    ],
    boundaries=[
        call(THREE, _pixels([1, 4, 3]), _pixels([2]), miss_rate=0.25, false_alarm_rate=0),
        call(THREE, _pixels([2]), _pixels([1]), miss_rate=0, false_alarm_rate=1),
        call(THREE, _pixels([2, 3, 4, 4]), _pixels([1, 2]), miss_rate=0, false_alarm_rate=0.25),
    ],
    draw=lambda rng, size: call(
        _random_stumps(rng, size + 1, size),
        _random_integrals(rng, rng.integers(3, 7 * size), size, mean=0.5),
        _random_integrals(rng, rng.integers(2, 7 * size), size, mean=-0.5),
        # A float holds these without rounding, so all right ways to compare agree.
        int(rng.integers(1, 16)) / 32,
        int(rng.integers(4, 28)) / 32,
    ),
    returns=STAGE,
    working={
        "the eyes' sorted scores": "scores",
        "the position of the lowest to keep": "int(miss_rate * len(scores))",
        "the fraction of the negatives that pass": "false_alarms.mean()",
    },
    mistakes={
        "the threshold lies 0.001 below that eye's score": " - 0.001 ==> ",
        "reaching the false alarm rate exactly is good enough": "<= false ==> < false",
        "round the position of that score down": "int( ==> round(",
        "the false alarms are a fraction of the negatives": ".mean() ==> .sum() / len(positives)",
        "sort the eyes' scores first": "np.sort( ==> np.array(",
        "return only the stumps that were needed": "return stumps[:count] ==> return stumps",
    },
)

BAND = [_stage(1.5), ([_stump(2.5, -1.0)], 0.0)]  # above 1.5, and then not above 2.5
# Indexing with 0s and 1s would pick the wrong windows, and raise no error.
MASK = Requirement(
    "an array of dtype bool",
    lambda answer: "" if getattr(answer, "dtype", None) == np.bool_ else kind_of(answer),
)
accepts = step(
    "accepts",
    [call(BAND, _pixels([1, 2, 3]), gives=answer) for answer in ([False, True, False], MASK)],
    boundaries=[
        call([], _pixels([1, 2])),
        call(BAND, _pixels([0, 1])),
        call([([_stump(1.5)], 1.0)], _pixels([1, 2])),
        *(call(BAND, _pixels(values)) for values in ([], [2], [3])),
    ],
    draw=lambda rng, size: call(
        [(_random_stumps(rng, 2, size), rng.integers(-9, 2) / 7) for _ in range(1 + size // 2)],
        _random_integrals(rng, 2 * size + 2, size),
    ),
    returns="the result",
    working={
        "the scores that this stage would give all windows": "boosted_scores(stumps, integrals)",
        "the windows that are still alive": "alive",
    },
    mistakes={
        "a window that one stage rejects never comes back": "alive.any() ==> True\n[alive] ==> [:]",
        "each stage has a threshold of its own": "> threshold ==> > 0",
        "a score that equals the threshold is not above it": "> threshold ==> >= threshold",
    },
)

# Each call gets a copy of these, with an empty record.
TRAIN_STAGE, TRAIN_CASCADE = StageTrainer(), CascadeTrainer()


def _draw_vertical(rng: Generator, size: int) -> Case:
    """Non-eyes on both sides of the eyes, so that a later stage passes what an earlier rejected."""
    while True:
        eyes, others = rng.normal(0, 2, 3 * size + 1), rng.normal(0, 6, 10 * size)
        limits = rng.integers(1, (size + 3, 6)).tolist()
        case = call(_pixels(eyes.round(2)), _pixels(others.round(2)), TRAIN_STAGE, *limits)
        # The text leaves open what happens once no eye is left.
        if all(map(np.size, bootstrap_negatives.solved(case).usage.values())):
            return case


bootstrap_negatives = step(
    "bootstrap_negatives",
    [
        # The means are 8 and 2. The pixels above 5 then have the means 10 and 7.
        call(
            _pixels([4, 8, 12]),
            _pixels([1, 3, 6, 8]),
            TRAIN_STAGE,
            sample_size=2,
            max_stages=5,
            gives=[_stage(5.0), _stage(8.5)],
        ),
        call(
            _pixels([8]),
            _pixels([2, 6]),
            TRAIN_STAGE,
            sample_size=1,
            max_stages=1,
            gives=[_stage(5.0)],
        ),
    ],
    boundaries=[
        call(_pixels([8]), _pixels(each), TRAIN_STAGE, sample_size=2, max_stages=3)
        for each in ([2, 3, 6], [2])
    ],
    draw=_draw_vertical,
    returns=CASCADE,
    requirement=lambda *inputs: _a_list_of(inputs[-1], "stages"),
    working={
        "the positives that are left": "positives[:, 1, 1]",
        "the negatives that are left": "negatives[:, 1, 1]",
    },
    mistakes={
        "keep the negatives that the stage wrongly accepts, not those that it rejects": (
            "negatives[accepts ==> negatives[~accepts"
        ),
        "the eyes that a stage rejects are lost to this cascade, so drop them": (
            "positives[accepts([stage], positives)] ==> positives"
        ),
        "a stage trains on only the first sample_size negatives": "[:sample_size] ==> ",
        "exactly sample_size negatives are enough for a stage": ">= sample ==> > sample",
    },
)

bootstrap_positives = step(
    "bootstrap_positives",
    [
        # The means are 12 and 0. The eyes that are not above 6 then have the mean 4.
        call(
            _pixels([10, 14, 5, 3]),
            _pixels([0]),
            TRAIN_CASCADE,
            2,
            5,
            gives=[[_stage(6.0)], [_stage(2.0)]],
        ),
        call(_pixels([8, 3]), _pixels([0, 2]), TRAIN_CASCADE, 1, 1, gives=[[_stage(4.5)]]),
    ],
    boundaries=[
        call(_pixels(eyes), _pixels([0]), TRAIN_CASCADE, 2, 3) for eyes in ([8, 10, 2], [8])
    ],
    draw=lambda rng, size: call(
        _pixels((rng.choice([-1, 1], 8 * size) * 2 ** rng.uniform(0, 6, 8 * size)).round(2)),
        _pixels(rng.uniform(-2, 2, rng.integers(1, 3 * size)).round(2)),
        TRAIN_CASCADE,
        *rng.integers(1, (4 * size, 8)).tolist(),
    ),
    returns=Each("cascade", CASCADE),
    requirement=lambda *inputs: _a_list_of(inputs[-1], "cascades"),
    working={"the positives that are left": "positives[:, 1, 1]"},
    mistakes={
        "keep the eyes that the cascade misses, not those that it accepts": "~accepts ==> accepts",
        "a cascade trains on only the first sample_size eyes": "[:sample_size] ==> ",
        "every cascade gets all the negatives": ", negatives) ==> , negatives[:sample_size])",
        "exactly sample_size eyes are enough for a cascade": ">= sample ==> > sample",
    },
)

# Localisation


def _draw_centres(rng: Generator, size: int) -> Case:
    centres = rng.permutation(np.unique(rng.integers(7, size=(3 * size, 2)), axis=0))
    shift = rng.choice([0.25, 0.5, 0.75], 2)
    return call(centres + shift, rng.choice([1.2, 1.5, 2.1, 2.6, 2.9, 3.3]))


vote = step(
    "vote",
    [
        call(floats([[4, 5], [5, 5], [6, 5], [15, 1]]), 1.5, gives=[5, 5]),
        call(floats([[9, 0], [1, 2], [2, 3]]), 1.5, gives=[1.5, 2.5]),
        call(np.empty((0, 2)), 1.5, gives=None),
    ],
    boundaries=[call(floats(each), 2) for each in ([[3, 7]], [[0, 0]], [[0, 0], [1, 0], [3, 0]])],
    draw=_draw_centres,
    returns="the vote",
    working={
        "each centre's number of neighbours": "neighbours",
        "the centres that tie": "centres[neighbours == neighbours.max()]",
    },
    mistakes={
        "where several windows tie, return the mean of their centres": (
            "centres[neighbours == neighbours.max()].mean(axis=0) ==> centres[neighbours.argmax()]"
        ),
        "a window at exactly the radius is not a neighbour": "< radius ==> <= radius",
        "a squared distance needs a squared radius": "distances < radius ==> distances**2 < radius",
    },
)


def _draw_votes(rng: Generator, size: int) -> Case:
    points = rng.choice(rng.integers(80, size=(size + 1, 2)) / 4, size + 3)  # some are equal
    return call(Votes(point if rng.random() < 0.6 else None for point in points))


FEW_VOTES = [call(Votes([])), call(Votes([(0, 0), None]))]
fusion = partial(step, boundaries=FEW_VOTES, draw=_draw_votes, returns="the location")

weighting = fusion(
    "weighting",
    [
        call(Votes([None, (10, 8), (12, 8), (11, 11)]), gives=[11, 9]),
        call(Votes([None, None]), gives=None),
    ],
    working={"the votes that fired, each taken once": "fired", "their number": "len(fired)"},
    mistakes={
        "x and y each have a mean of their own": ", axis=0 ==> ",
        "if no cascade fired, return None": " if fired else None ==>  if fired else np.nan",
        "divide by the number of cascades that fired": "np.mean ==> np.sum",
    },
)

cascading = fusion(
    "cascading",
    [call(Votes([None, (10, 8), (12, 8)]), gives=[10, 8]), call(Votes([None, None]), gives=None)],
    mistakes={
        "taking all the votes runs all the cascades; stop at the first that fires": (
            "in votes ==> in list(votes)"
        ),
        "an array is neither true nor false; ask whether it `is not None`": " is not None ==> ",
    },
)

STEPS = (
    integral_images,
    haar_responses,
    best_stump,
    adaboost,
    boosted_scores,
    make_stage,
    accepts,
    bootstrap_negatives,
    bootstrap_positives,
    vote,
    weighting,
    cascading,
)
