"""The first dimension: a cascade trained by bootstrapping its negatives (Viola and Jones)."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Bools, Floats, Image
from eyelab.cascade.boosting import LEARNERS, Learner, adaboost
from eyelab.cascade.cascade import Cascade, Stage
from eyelab.cascade.haar import SHAPES, Shape
from eyelab.cascade.scan import BINS
from eyelab.cascade.search import TRIES, FeatureSearch
from eyelab.cascade.windows import cut_windows, image_windows, sample_windows
from eyelab.options import check_range, choose


class Scene(NamedTuple):
    """An image to take negatives from: any window whose top left pixel is `allowed`."""

    image: Image
    allowed: Bools | None = None


@dataclass(frozen=True)
class Goals:
    """The settings for training one cascade. Most are explained in `EyeLocator` too."""

    stages: int = 7
    detection_rate: float = 0.5  # of the whole cascade; every stage loses an equal fraction
    false_alarm_rate: float = 0.35  # a stage gets more features until it passes at most this
    max_features: int = 100  # a stage ends here, even if it has missed its false alarm rate
    negatives: int = 10_000  # that each stage is trained on
    learner: str | Learner = "lookup_table"
    shapes: Sequence[Shape] = tuple(SHAPES.values())
    tries: int = TRIES  # random features in each round of boosting
    carry_scores: bool = True  # our addition: a stage starts from the earlier stages' score, not 0

    def __post_init__(self) -> None:
        for name in ("stages", "max_features", "negatives", "tries"):
            check_range(name, getattr(self, name), 1, whole=True)
        for name in ("detection_rate", "false_alarm_rate"):
            check_range(name, getattr(self, name), 0.001, 1)
        choose("learner", self.learner, LEARNERS)


def train_cascade(
    positives: Image, scenes: Sequence[Scene], goals: Goals, rng: np.random.Generator
) -> Cascade:
    """Add stages, each trained against windows that all earlier ones wrongly accept.

    Parameters
    ----------
    positives : array of shape (n, size, size)
        The windows to accept, as uint8.
    scenes : sequence of Scene
        The images to take negatives from.
    goals : Goals
    rng : numpy.random.Generator

    Returns
    -------
    Cascade
        It has fewer than `goals.stages` if the negatives ran out. Its `ending` says so.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise = Scene(rng.integers(256, size=(60, 60), dtype=np.uint8))
    >>> edges = rng.integers(50, size=(100, 4, 4), dtype=np.uint8) + np.uint8([0, 0, 200, 200])
    >>> train_cascade(edges, [noise], Goals(stages=1, negatives=100), rng)
    Cascade(1 stages, 1 features)
    """
    cascade = Cascade(positives.shape[1])
    for number in range(1, goals.stages + 1):
        started = time.perf_counter()
        positives = positives[cascade.accepts(positives)]
        if len(positives) == 0:
            raise ValueError("every positive sample is blank")
        negatives = mine_negatives(cascade, scenes, goals.negatives, rng)
        # A stage trained on a handful of negatives would overfit.
        if len(negatives) < max(goals.negatives // 20, 1):
            ending = f"the negatives ran out: only {len(negatives)} were left for stage {number}"
            if number == 1:
                raise ValueError(ending)
            return Cascade(cascade.size, cascade.stages, ending)
        stage = train_stage(cascade, positives, negatives, goals, rng)
        timed = replace(stage, seconds=time.perf_counter() - started)
        cascade = Cascade(cascade.size, [*cascade.stages, timed])
    return Cascade(cascade.size, cascade.stages, f"all {goals.stages} stages were trained")


def mine_negatives(
    cascade: Cascade, scenes: Sequence[Scene], count: int, rng: np.random.Generator
) -> Image:
    """Collect `count` of a cascade's false alarms, as (count, size, size), for its next stage.

    There are fewer if the scenes hold no more. A cascade with no stages gives windows at random.
    """
    # A cap for each scene spreads them over at least a hundred, if there are that many.
    cap = max(count // 100, math.ceil(4 * count / max(len(scenes), 1)))
    found = [np.empty((0, cascade.size, cascade.size), np.uint8)]
    total = 0
    for index in rng.permutation(len(scenes)):
        image, allowed = scenes[index]
        windows = image_windows(image, cascade.size, allowed)
        numbers, _ = cascade.scan(windows)
        picked = rng.choice(numbers, min(len(numbers), cap, count - total), replace=False)
        found.append(cut_windows(image, windows.corners(picked), cascade.size))
        total += len(picked)
        if total == count:
            break
    return np.concatenate(found)


def train_stage(
    cascade: Cascade, positives: Image, negatives: Image, goals: Goals, rng: np.random.Generator
) -> Stage:
    """Boost until a threshold keeps enough `positives` and few enough `negatives`.

    With `goals.carry_scores`, the stage starts from the scores that `cascade` gives.
    """
    samples = np.concatenate([positives, negatives])
    labels = np.arange(len(samples)) < len(positives)
    carried = cascade.score(samples) if goals.carry_scores else np.zeros(len(samples))
    search = FeatureSearch(sample_windows(samples), goals.shapes, rng, goals.tries)
    learner = choose("learner", goals.learner, LEARNERS)
    boosting = adaboost(search, labels, BINS, learner, starting_weights(carried, labels))
    features, votes = [], []
    for round_ in islice(boosting, goals.max_features):
        features.append(round_.feature)
        votes.append(round_.votes)
        scores = carried + round_.scores
        threshold = threshold_keeping(scores[labels], goals.detection_rate ** (1 / goals.stages))
        passed = scores > threshold
        if passed[~labels].mean() <= goals.false_alarm_rate:
            break
    return Stage(
        features=np.array([feature.corners for feature in features]),
        binning=np.array([(feature.low, feature.gain) for feature in features], np.float32),
        votes=np.array(votes, np.float32),
        threshold=threshold,
        detection_rate=float(passed[labels].mean()),
        false_alarm_rate=float(passed[~labels].mean()),
        carry_scores=goals.carry_scores,
    )


def starting_weights(scores: Floats, labels: Bools) -> Floats:
    """w = exp(-y * score), scaled so that the two classes weigh the same."""
    weights = np.exp(np.where(labels, -scores, scores).clip(-30, 30))
    return weights / np.where(labels, weights[labels].sum(), weights[~labels].sum())


def threshold_keeping(scores: Floats, fraction: float) -> float:
    """The highest threshold that at least this `fraction` of the `scores` exceed."""
    lost = min(int((1 - fraction) * len(scores) + 1e-9), len(scores) - 1)
    # The margin covers the rounding between these sums and the scan's float32 ones.
    return float(np.partition(scores, lost)[lost]) - 1e-4
