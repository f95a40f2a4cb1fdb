"""The twelve steps of workshop 8b. Each step's first cases can be worked out on paper."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from eyelab.arrays import Floats, Ints
from eyelab.checks.attempts import Inputs
from eyelab.checks.cascade_script import script
from eyelab.checks.differences import Each, Requirement, kind_of
from eyelab.checks.hints import SWAPPED
from eyelab.checks.rehearsal import Step
from eyelab.checks.showing import show
from eyelab.checks.stand_ins import PIXEL, CascadeTrainer, Stage, StageTrainer, Stump, Votes
from eyelab.checks.trials import Case, Shown

STUMPS = Each("stump", ("feature", "threshold", "alpha"))
STAGE = STUMPS, "the stage's threshold"
CASCADE = Each("stage", STAGE)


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
SMALL = 3
_step = partial(Step, lesson="08b", shown=SHOWN, script=script)


def _integrals(windows: ArrayLike) -> Floats:
    return np.pad(np.asarray(windows, float), ((0, 0), (1, 0), (1, 0))).cumsum(1).cumsum(2)


def _pixels(name: str, values: ArrayLike) -> dict[str, Floats]:
    """An input of one-pixel windows."""
    return {name: _integrals(np.reshape(values, (-1, 1, 1)))}


def _stump(threshold: float, alpha: float = 1.0) -> Stump:
    return PIXEL, threshold, alpha


def _stage(threshold: float) -> Stage:
    """Passes the pixels that are above `threshold`."""
    return [_stump(threshold)], 0.0


def _draw_integrals(rng: Generator, count: int, mean: float = 0.0, size: int = 6) -> Floats:
    """Cases of a small `size` have one-pixel windows, which can be followed on paper."""
    if size > SMALL:
        return _integrals(rng.normal(mean, 1, (count, 3, 4)))
    # The third decimal keeps a pixel off every threshold, which has two.
    return _integrals(rng.normal(mean, 1, (count, 1, 1)).round(2) + 0.003)


def _draw_features(rng: Generator, count: int, boxes: int = 2) -> Ints:
    """Features that fit in the windows of `_draw_integrals`."""
    corners = rng.integers((4, 3), size=(count, boxes, 2))
    weights = rng.choice([-1, 1, 2, 3], (count, boxes, 1))
    return np.concatenate([corners, rng.integers(corners + 1, (5, 4)), weights], axis=2)


def _draw_batches(rng: Generator, rounds: int, size: int) -> Ints:
    """Batches of features of one pixel each. Overlapping ones would give stumps that tie."""
    if size <= SMALL:
        return np.tile(PIXEL, (rounds, 1, 1, 1))
    pixels = np.array([[(x, y, x + 1, y + 1, 1)] for x in range(4) for y in range(3)])
    return np.array([rng.permutation(pixels)[:3] for _ in range(rounds)])


def _draw_stumps(rng: Generator, count: int, size: int) -> list[Stump]:
    features = [PIXEL] * count if size <= SMALL else _draw_features(rng, count)
    thresholds, alphas = rng.normal((0, 0.5), (1, 0.5), (count, 2)).round(2).T.tolist()
    return list(zip(features, thresholds, alphas, strict=True))


def _draw_labels(rng: Generator, count: int) -> dict[str, Any]:
    """Classes of unequal sizes, with unequal weights."""
    labels = rng.permutation([1, -1, *rng.choice([1, -1], count - 2)])
    return {"labels": labels, "weights": rng.dirichlet(np.full(count, 3))}


# Features


def _draw_windows(rng: Generator, size: int) -> Inputs:
    """Windows of all contrasts, from flat to black and white."""
    shape = size, *rng.choice(range(2, size + 4), 2, replace=False)
    contrasts = rng.choice([1, 2, 4, 30, 256], (size, 1, 1))
    return {"windows": (255 - rng.integers(contrasts, size=shape)).astype(np.uint8)}


integral_images = _step(
    "integral_images",
    [
        Case(
            {"windows": np.array([[[2, 6], [2, 6]]], np.uint8)},  # sigma is 2
            np.array([[[0, 0, 0], [0, 1, 4], [0, 2, 8]]]),
        ),
        Case(
            {"windows": np.array([[[200, 200]], [[0, 8]]], np.uint8)},
            np.array([[[0, 0, 0], [0, 200, 400]], [[0, 0, 0], [0, 0, 2]]]),
        ),
    ],
    boundaries=[
        {"windows": np.array([[[4, 5, 4], [5, 4, 5]]], np.uint8)},
        {"windows": np.zeros((1, 3, 2), np.uint8)},
    ],
    draw=_draw_windows,
    returns="the stack of integral images",
    working={
        "each window's sigma": "sigma.ravel()",
        "each window's divisor": "np.maximum(sigma, 1).ravel()",
    },
    mistakes={
        "each window has a sigma of its own": ("axis=(1, 2), ", ""),
        "divide by sigma, not by the variance": ("windows.std", "windows.var"),
        "a flat window has a sigma of 0; divide by at least 1": ("np.maximum(sigma, 1)", "sigma"),
        "the sums must be divided by sigma": (" / np.maximum(sigma, 1)", ""),
        "axis 0 counts the windows; add up along axes 1 and 2": ("axis=2", "axis=0"),
    },
)

_SIX = _integrals([[[1, 2, 4], [8, 16, 32]]])

haar_responses = _step(
    "haar_responses",
    [
        Case({"integrals": _SIX, "features": np.array([[[1, 1, 3, 2, 1]]])}, [[48]]),
        Case(
            {"integrals": _SIX, "features": np.array([[[0, 0, 2, 2, -1], [1, 0, 2, 2, 2]]])}, [[9]]
        ),
    ],
    boundaries=[
        {"integrals": _SIX, "features": np.array([[[0, 0, 3, 2, 1]], [[2, 1, 3, 2, -3]]])},
        {"integrals": _SIX[:0], "features": PIXEL[None]},
        {"integrals": np.vstack([_SIX, 3 * _SIX]), "features": np.array([PIXEL, PIXEL + 1])},
    ],
    draw=lambda rng, size: {
        "integrals": _draw_integrals(rng, size + 2),
        "features": _draw_features(rng, 7 - size, int(rng.integers(1, 4))),
    },
    returns="the table of responses",
    working={"the sum of each box": "sums.ravel()"},
    mistakes={
        f"{SWAPPED}: an integral image is indexed [y, x]": ("x0, y0, x1, y1,", "y0, x0, y1, x1,"),
        "the part above and left of the box is taken away twice, so add it back once": (
            " + S[:, y0, x0]",
            "",
        ),
        "each box's sum is multiplied by its weight": ("weight * sums", "sums"),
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


def _draw_responses(rng: Generator, size: int) -> Inputs:
    shape = 4 * size + 1, (size + 3) // 2
    while True:
        responses = rng.choice(400, shape, replace=False) / 8 - 25
        inputs = {"responses": responses, **_draw_labels(rng, len(responses))}
        if _has_no_tie(**inputs):
            return inputs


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
    return Requirement(
        f"{count} {noun}", lambda answer: "" if len(answer) == count else kind_of(answer)
    )


best_stump = _step(
    "best_stump",
    [
        Case(
            {"responses": np.array([[3.0], [1], [4], [2]]), "labels": np.array([1, -1, 1, -1])}
            | {"weights": np.full(4, 0.25)},
            (0, 2.5),
        ),
        Case(  # The second column is wrong on every sample, which is as good as right.
            {"responses": np.array([[1.0, 8], [2, 2], [3, 6]]), "labels": np.array([-1, 1, -1])}
            | {"weights": np.array([0.2, 0.45, 0.35])},
            (1, 4.0),
        ),
        Case(
            {"responses": np.array([[1.0], [2], [3], [4]]), "labels": np.array([-1, 1, -1, 1])}
            | {"weights": np.array([0.2, 0.1, 0.4, 0.3])},
            (0, 3.5),
        ),
    ],
    boundaries=[
        {"responses": np.array([[3.0], [1], [2]]), "labels": np.array([1, -1, 1])}
        | {"weights": np.array([0.3, 0.5, 0.2])},
        {"responses": np.array([[5.0], [-1]]), "labels": np.array([1, -1])}
        | {"weights": np.array([0.7, 0.3])},
        {"responses": np.array([[1.0], [2], [3]]), "labels": np.array([1, -1, 1])}
        | {"weights": np.array([0.5, 0.1, 0.4])},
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
            "np.abs(errors - 0.5).argmax()",
            "errors.argmin()",
        ),
        "the running sum starts at the weight of the non-eyes, which need not be 0.5": (
            "weights[labels == -1].sum()",
            "0.5",
        ),
        "the threshold lies halfway between two responses": ("(below + above) / 2", "below"),
        "the labels and weights must be put in the order of the responses": (
            "[order].cumsum",
            "[np.sort(order, axis=0)].cumsum",
        ),
    },
)


def _one_feature(labels: list[int], weights: list[float], rounds: int) -> Inputs:
    """Inputs for `adaboost`, on the pixels 1, 2, 3, ..."""
    samples = {"labels": np.array(labels), "weights": np.array(weights)}
    batches = {"batches": np.tile(PIXEL, (rounds, 1, 1, 1))}
    return _pixels("integrals", np.arange(len(labels)) + 1) | samples | batches


def _draw_boosting(rng: Generator, size: int) -> Inputs:
    """Samples and batches with no tie in any round."""
    count = size + 3 if size <= SMALL else 4 * size
    while True:
        integrals = _draw_integrals(rng, count, size=size)
        batches = _draw_batches(rng, size + 1, size)
        labels, weights = _draw_labels(rng, count).values()
        stumps, scores = adaboost.solution(integrals, labels, weights, batches), np.zeros(count)
        for features, stump in zip(batches, stumps, strict=True):
            heavier = weights * np.exp(-labels * scores)
            responses = haar_responses.solution(integrals, features)
            if not _has_no_tie(responses, labels, heavier / heavier.sum()):
                break
            scores += boosted_scores.solution([stump], integrals)
        else:
            return {
                "integrals": integrals,
                "labels": labels,
                "weights": weights,
                "batches": batches,
            }


adaboost = _step(
    "adaboost",
    [
        Case(_one_feature([-1, 1, -1], [0.5, 0.3, 0.2], 1), [_stump(1.5, np.log(4) / 2)]),
        Case(  # The weights become 5/16, 3/16 and 8/16, and the next stump is wrong on 11/16.
            _one_feature([-1, 1, -1], [0.5, 0.3, 0.2], 2),
            [_stump(1.5, np.log(4) / 2), _stump(2.5, np.log(5 / 11) / 2)],
        ),
    ],
    boundaries=[
        _one_feature([-1, 1, 1], [0.5, 0.3, 0.2], 2),
        _one_feature([1, 1, -1], [0.5, 0.3, 0.2], 2),
    ],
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
        "alpha has a factor of 1/2": ("0.5 * np.log", "np.log"),
        "a lost minus sign: it is the mistakes that gain weight": ("exp(-alpha", "exp(alpha"),
        "after each round, the weights must add up to 1 again": (" / weights.sum()", ""),
        "clip the error, or a perfect stump gets an infinite alpha": ("0.001, 0.999", "0, 1"),
        "a stump holds the feature itself, not its column": ("(features[column],", "(column,"),
    },
)

_TWO_STUMPS = [_stump(1.5, 2.0), _stump(2.5, -0.5)]

boosted_scores = _step(
    "boosted_scores",
    [Case({"stumps": _TWO_STUMPS} | _pixels("integrals", [1, 2, 3]), [-1.5, 2.5, 1.5])],
    boundaries=[
        {"stumps": [_stump(2.0)]} | _pixels("integrals", [2, 3]),
        *({"stumps": _TWO_STUMPS} | _pixels("integrals", pixels) for pixels in ([], [2])),
    ],
    draw=lambda rng, size: {
        "stumps": _draw_stumps(rng, size, size),
        "integrals": _draw_integrals(rng, size + 2, 0, size),
    },
    returns="the array of scores",
    working={"the answers h, a row for each window": "answers"},
    mistakes={
        "a stump answers +1 or -1, never 0": ("1, -1", "1, 0"),
        "each answer is multiplied by its alpha": ("answers @ alphas", "answers.sum(axis=1)"),
        "return the score itself, not its sign": ("answers @ alphas", "np.sign(answers @ alphas)"),
        "a response that equals the threshold is not above it": ("> thresholds", ">= thresholds"),
    },
)

# The two dimensions

_THREE_STUMPS = [_stump(1.5), _stump(2.5, 0.5), _stump(3.5, 0.25)]


def _stage_inputs(eyes: list[int], others: list[int], misses: float, alarms: float) -> Inputs:
    samples = _pixels("positives", eyes) | _pixels("negatives", others)
    return {"stumps": _THREE_STUMPS} | samples | {"miss_rate": misses, "false_alarm_rate": alarms}


make_stage = _step(
    "make_stage",
    [
        Case(_stage_inputs([3, 4], [1, 2], 0, 0.25), (_THREE_STUMPS[:2], 1.499)),
        Case(_stage_inputs([3, 4], [1, 2], 0, 0.5), (_THREE_STUMPS[:1], 0.999)),
        Case(_stage_inputs([4, 1], [3, 5], 0.5, 0.25), (_THREE_STUMPS, 1.749)),
    ],
    boundaries=[
        _stage_inputs([1, 4, 3], [2], 0.25, 0),
        _stage_inputs([2], [1], 0, 1),
        _stage_inputs([2, 3, 4, 4], [1, 2], 0, 0.25),
    ],
    draw=lambda rng, size: {
        "stumps": _draw_stumps(rng, size + 1, size),
        "positives": _draw_integrals(rng, int(rng.integers(3, 7 * size)), 0.5, size),
        "negatives": _draw_integrals(rng, int(rng.integers(2, 7 * size)), -0.5, size),
        # A float holds these without rounding, so all right ways to compare agree.
        "miss_rate": int(rng.integers(1, 16)) / 32,
        "false_alarm_rate": int(rng.integers(4, 28)) / 32,
    },
    returns=STAGE,
    working={
        "the eyes' sorted scores": "scores",
        "the position of the lowest to keep": "int(miss_rate * len(scores))",
        "the fraction of the negatives that pass": "false_alarms.mean()",
    },
    mistakes={
        "the threshold lies 0.001 below that eye's score": (" - 0.001", ""),
        "reaching the false alarm rate exactly is good enough": ("<= false", "< false"),
        "round the position of that score down": ("int(", "round("),
        "the false alarms are a fraction of the negatives": (".mean()", ".sum() / len(positives)"),
        "sort the eyes' scores first": ("np.sort(", "np.array("),
        "return only the stumps that were needed": ("return stumps[:count]", "return stumps"),
    },
)

_BAND = [_stage(1.5), ([_stump(2.5, -1.0)], 0.0)]  # above 1.5, and then not above 2.5
_MASK = Requirement(
    "an array of dtype bool",
    lambda answer: "" if getattr(answer, "dtype", None) == np.bool_ else kind_of(answer),
)

accepts = _step(
    "accepts",
    [
        Case({"cascade": _BAND} | _pixels("integrals", [1, 2, 3]), [False, True, False]),
        # Indexing with 0s and 1s would pick the wrong windows, and raise no error.
        Case({"cascade": _BAND} | _pixels("integrals", [1, 2, 3]), _MASK),
    ],
    boundaries=[
        {"cascade": []} | _pixels("integrals", [1, 2]),
        {"cascade": _BAND} | _pixels("integrals", [0, 1]),
        {"cascade": [([_stump(1.5)], 1.0)]} | _pixels("integrals", [1, 2]),
        *({"cascade": _BAND} | _pixels("integrals", pixels) for pixels in ([], [2], [3])),
    ],
    draw=lambda rng, size: {
        "cascade": [
            (_draw_stumps(rng, 2, size), rng.integers(-9, 2) / 7) for _ in range(1 + size // 2)
        ],
        "integrals": _draw_integrals(rng, 2 * size + 2, 0, size),
    },
    returns="the result",
    working={
        "the scores that this stage would give all windows": "boosted_scores(stumps, integrals)",
        "the windows that are still alive": "alive",
    },
    mistakes={
        "a window that one stage rejects never comes back": (
            "alive.any():\n            alive[alive] = boosted_scores(stumps, integrals[alive])",
            "True:\n            alive = boosted_scores(stumps, integrals)",
        ),
        "each stage has a threshold of its own": ("> threshold", "> 0"),
        "a score that equals the threshold is not above it": ("> threshold", ">= threshold"),
    },
)


def _vertical(eyes: ArrayLike, others: ArrayLike, sample_size: int, limit: int) -> Inputs:
    settings = {"train_stage": StageTrainer(), "sample_size": sample_size, "max_stages": limit}
    return _pixels("positives", eyes) | _pixels("negatives", others) | settings


def _horizontal(eyes: ArrayLike, others: ArrayLike, sample_size: int, limit: int) -> Inputs:
    settings = {
        "train_cascade": CascadeTrainer(),
        "sample_size": sample_size,
        "max_cascades": limit,
    }
    return _pixels("positives", eyes) | _pixels("negatives", others) | settings


def _draw_vertical(rng: Generator, size: int) -> Inputs:
    """Non-eyes on both sides of the eyes, so that a later stage passes what an earlier rejected."""
    while True:
        eyes, others = rng.normal(0, 2, 3 * size + 1), rng.normal(0, 6, 10 * size)
        limits = rng.integers(1, (size + 3, 6)).tolist()
        inputs = _vertical(eyes.round(2), others.round(2), *limits)
        # The text leaves open what happens once no eye is left.
        if all(map(np.size, bootstrap_negatives.solved(inputs).usage.values())):
            return inputs


bootstrap_negatives = _step(
    "bootstrap_negatives",
    [
        # The means are 8 and 2. The pixels above 5 then have the means 10 and 7.
        Case(_vertical([4, 8, 12], [1, 3, 6, 8], 2, 5), [_stage(5.0), _stage(8.5)]),
        Case(_vertical([8], [2, 6], 1, 1), [_stage(5.0)]),
    ],
    boundaries=[_vertical([8], [2, 3, 6], 2, 3), _vertical([8], [2], 2, 3)],
    draw=_draw_vertical,
    returns=CASCADE,
    requirement=lambda *inputs: _a_list_of(inputs[-1], "stages"),
    working={
        "the positives that are left": "positives[:, 1, 1]",
        "the negatives that are left": "negatives[:, 1, 1]",
    },
    mistakes={
        "keep the negatives that the stage wrongly accepts, not those that it rejects": (
            "negatives[accepts",
            "negatives[~accepts",
        ),
        "the eyes that a stage rejects are lost to this cascade, so drop them": (
            "positives[accepts([stage], positives)]",
            "positives",
        ),
        "a stage trains on only the first sample_size negatives": ("[:sample_size]", ""),
        "exactly sample_size negatives are enough for a stage": (">= sample", "> sample"),
    },
)

bootstrap_positives = _step(
    "bootstrap_positives",
    [
        # The means are 12 and 0. The eyes that are not above 6 then have the mean 4.
        Case(_horizontal([10, 14, 5, 3], [0], 2, 5), [[_stage(6.0)], [_stage(2.0)]]),
        Case(_horizontal([8, 3], [0, 2], 1, 1), [[_stage(4.5)]]),
    ],
    boundaries=[_horizontal([8, 10, 2], [0], 2, 3), _horizontal([8], [0], 2, 3)],
    draw=lambda rng, size: _horizontal(
        (rng.choice([-1, 1], 8 * size) * 2 ** rng.uniform(0, 6, 8 * size)).round(2),
        rng.uniform(-2, 2, rng.integers(1, 3 * size)).round(2),
        int(rng.integers(1, 4 * size)),
        int(rng.integers(1, 8)),
    ),
    returns=Each("cascade", CASCADE),
    requirement=lambda *inputs: _a_list_of(inputs[-1], "cascades"),
    working={"the positives that are left": "positives[:, 1, 1]"},
    mistakes={
        "keep the eyes that the cascade misses, not those that it accepts": ("~accepts", "accepts"),
        "a cascade trains on only the first sample_size eyes": ("[:sample_size]", ""),
        "every cascade gets all the negatives": (", negatives)", ", negatives[:sample_size])"),
        "exactly sample_size eyes are enough for a cascade": (">= sample", "> sample"),
    },
)

# Localisation

vote = _step(
    "vote",
    [
        Case({"centres": np.array([[4.0, 5], [5, 5], [6, 5], [15, 1]]), "radius": 1.5}, [5, 5]),
        Case({"centres": np.array([[9.0, 0], [1, 2], [2, 3]]), "radius": 1.5}, [1.5, 2.5]),
        Case({"centres": np.empty((0, 2)), "radius": 1.5}, None),
    ],
    boundaries=[
        {"centres": np.array([[3.0, 7]]), "radius": 2},
        {"centres": np.array([[0.0, 0]]), "radius": 2},
        {"centres": np.array([[0.0, 0], [1, 0], [3, 0]]), "radius": 2},
    ],
    draw=lambda rng, size: {
        "centres": rng.permutation(np.unique(rng.integers(7, size=(3 * size, 2)), axis=0))
        + rng.choice([0.25, 0.5, 0.75], 2),
        "radius": rng.choice([1.2, 1.5, 2.1, 2.6, 2.9, 3.3]),
    },
    returns="the vote",
    working={
        "each centre's number of neighbours": "neighbours",
        "the centres that tie": "centres[neighbours == neighbours.max()]",
    },
    mistakes={
        "where several windows tie, return the mean of their centres": (
            "centres[neighbours == neighbours.max()].mean(axis=0)",
            "centres[neighbours.argmax()]",
        ),
        "a window at exactly the radius is not a neighbour": ("< radius", "<= radius"),
        "a squared distance needs a squared radius": (
            "distances < radius",
            "distances**2 < radius",
        ),
    },
)


def _draw_votes(rng: Generator, size: int) -> Inputs:
    points = rng.choice(rng.integers(80, size=(size + 1, 2)) / 4, size + 3)  # some are equal
    return {"votes": Votes(point if rng.random() < 0.6 else None for point in points)}


_FEW_VOTES = [{"votes": Votes([])}, {"votes": Votes([(0, 0), None])}]

weighting = _step(
    "weighting",
    [
        Case({"votes": Votes([None, (10, 8), (12, 8), (11, 11)])}, [11, 9]),
        Case({"votes": Votes([None, None])}, None),
    ],
    boundaries=_FEW_VOTES,
    draw=_draw_votes,
    returns="the location",
    working={"the votes that fired, each taken once": "fired", "their number": "len(fired)"},
    mistakes={
        "x and y each have a mean of their own": (", axis=0", ""),
        "if no cascade fired, return None": (" if fired else None", " if fired else np.nan"),
        "divide by the number of cascades that fired": ("np.mean", "np.sum"),
    },
)

cascading = _step(
    "cascading",
    [
        Case({"votes": Votes([None, (10, 8), (12, 8)])}, [10, 8]),
        Case({"votes": Votes([None, None])}, None),
    ],
    boundaries=_FEW_VOTES,
    draw=_draw_votes,
    returns="the location",
    mistakes={
        "taking all the votes runs all the cascades; stop at the first that fires": (
            "in votes",
            "in list(votes)",
        ),
        "an array is neither true nor false; ask whether it `is not None`": (" is not None", ""),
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
