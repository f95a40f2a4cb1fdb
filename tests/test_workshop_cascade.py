"""Workshop 8b: its solutions against other libraries, and its checks against other right answers.

nbval runs the notebook itself, which trains the solutions and confirms their score.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from lesson_helpers import read_notebook
from numpy.testing import assert_allclose, assert_array_equal
from skimage.feature import haar_like_feature, haar_like_feature_coord
from skimage.transform import integral_image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_curve
from sklearn.neighbors import radius_neighbors_graph

from eyelab.checks import Workshop
from eyelab.checks.cascade_workshop import STEPS
from eyelab.checks.solutions import load_solutions, solution_source
from eyelab.nn.view import View
from eyelab.plots import cascade_workshop as show

NOTEBOOK = Path(__file__).parents[1] / "notebooks" / "08b_cascade_workshop.ipynb"
NAMES = [step.name for step in STEPS]
ours = SimpleNamespace(**load_solutions("08b"))


class other:
    """A second set of right answers: float32, loops, lists for tuples, and the last of a tie."""

    def integral_images(windows):
        pixels = np.pad(windows.astype(np.float32), ((0, 0), (1, 0), (1, 0)))
        sigma = windows.reshape(len(windows), -1).std(axis=1).clip(min=1).astype(np.float32)
        return (pixels / sigma[:, None, None]).cumsum(2).cumsum(1)

    def haar_responses(integrals, features):
        S, responses = integrals, np.zeros((len(features), len(integrals)), np.float32)
        for row, feature in zip(responses, features, strict=True):
            for x0, y0, x1, y1, weight in feature.tolist():
                row += weight * ((S[:, y1, x1] - S[:, y1, x0]) - (S[:, y0, x1] - S[:, y0, x0]))
        return responses.T

    def best_stump(responses, labels, weights):
        best = []
        for column, values in enumerate(responses.T):
            levels, level_of = np.unique(values, return_inverse=True)
            below = np.bincount(level_of, weights * labels).cumsum()[:-1]
            edges = np.abs(weights @ labels - 2 * below).round(9)
            k = len(edges) - 1 - edges[::-1].argmax()
            best.append((edges[k], column, levels[k : k + 2].mean()))
        return list(max(best)[1:])

    def adaboost(integrals, labels, weights, batches):
        stumps, margins = [], np.zeros(len(labels))
        for features in batches:
            w = weights * np.exp(-margins)
            responses = other.haar_responses(integrals, features)
            column, threshold = other.best_stump(responses, labels, w / w.sum())
            agrees = labels * (2 * (responses[:, column] > threshold) - 1)
            alpha = np.arctanh(np.clip(np.average(agrees, weights=w), -0.998, 0.998))
            margins += alpha * agrees
            stumps.append([features[column], threshold, alpha])
        return stumps

    def boosted_scores(stumps, integrals):
        return sum(
            np.where(other.haar_responses(integrals, f[None])[:, 0] <= threshold, -alpha, alpha)
            for f, threshold, alpha in reversed(stumps)
        )

    def make_stage(stumps, positives, negatives, miss_rate, false_alarm_rate):
        used, eyes, others, lost = [], 0, 0, int(len(positives) * miss_rate)
        for stump in stumps:
            used.append(stump)
            eyes = eyes + other.boosted_scores([stump], positives)
            others = others + other.boosted_scores([stump], negatives)
            threshold = np.partition(eyes, lost)[lost] - 1e-3
            if np.count_nonzero(others > threshold) <= false_alarm_rate * len(negatives):
                return [used, threshold]
        return [used, threshold]

    def accepts(cascade, integrals):
        numbers = np.arange(len(integrals))
        for stumps, threshold in cascade:
            numbers = numbers[other.boosted_scores(stumps, integrals[numbers]) > threshold]
        return np.isin(np.arange(len(integrals)), numbers)

    def bootstrap_negatives(positives, negatives, train_stage, sample_size, max_stages):
        if max_stages == 0 or len(negatives) < sample_size:
            return []
        first = [train_stage(positives, negatives[:sample_size])]
        left = (each[other.accepts(first, each)] for each in (positives, negatives))
        return first + other.bootstrap_negatives(*left, train_stage, sample_size, max_stages - 1)

    def bootstrap_positives(positives, negatives, train_cascade, sample_size, max_cascades):
        cascades, found = [], np.zeros(len(positives), bool)
        for _ in range(max_cascades):
            if (~found).sum() >= sample_size:
                cascades.append(train_cascade(positives[~found][:sample_size], negatives))
                found |= other.accepts(cascades[-1], positives)
        return cascades

    def vote(centres, radius):
        counts = [sum(np.hypot(*(centres - centre).T) < radius) for centre in centres]
        best = [c for c, count in zip(centres, counts, strict=True) if count == max(counts)]
        return tuple(sum(best) / len(best)) if best else None

    def weighting(votes):
        total, fired = 0, 0
        for location in votes:
            if location is not None:
                total, fired = total + location, fired + 1
        return list(total / fired) if fired else None

    def cascading(votes):
        return next((tuple(each) for each in votes if each is not None), None)


@pytest.fixture(scope="module")
def windows(train_faces):
    """12x12 windows on the training people's eyes, and more that are well off them."""
    rng, view = np.random.default_rng(0), View.of_left_eye((12, 12), 16)
    images, eyes = np.array(train_faces.images), train_faces.eyes

    def cut(nearest, farthest):
        shifts = rng.uniform(nearest, farthest, (len(eyes), 1, 2))
        return view.cut(images, eyes + shifts * rng.choice([-1, 1], shifts.shape))[0]

    return cut(0, 1), np.concatenate([cut(3, 10) for _ in range(8)])


def skimage_features(kind, size):
    """scikit-image's corners, and the same as our boxes. It adds every second box."""
    corners, kinds = haar_like_feature_coord(size, size, kind)
    boxes = [
        [(x0, y0, x1 + 1, y1 + 1, (-1, 1)[i % 2]) for i, ((y0, x0), (y1, x1)) in enumerate(each)]
        for each in corners
    ]
    return corners, kinds, np.array(boxes)


def test_integral_images_agree_with_scikit_image(windows):
    for window, found in zip(windows[0], ours.integral_images(windows[0]), strict=True):
        assert_allclose(found[1:, 1:], integral_image(window) / window.std())


@pytest.mark.parametrize("kind", ["type-2-x", "type-2-y", "type-3-x", "type-3-y", "type-4"])
def test_responses_agree_with_scikit_image(windows, kind):
    window = windows[0][0, 3:9, 3:9]
    corners, kinds, features = skimage_features(kind, 6)
    expected = haar_like_feature(integral_image(window.astype(float)), 0, 0, 6, 6, kinds, corners)
    found = ours.haar_responses(ours.integral_images(window[None]), features)[0]
    assert_allclose(found * window.std(), expected, atol=1e-8)


class RocStump(ClassifierMixin, BaseEstimator):
    """The stump of least weighted error, read off scikit-learn's ROC curves."""

    def fit(self, X, y, sample_weight):
        self.classes_, found = np.unique(y), []
        eyes, others = sample_weight[y == 1].sum(), sample_weight[y == -1].sum()
        for column in range(X.shape[1]):
            for sign in (1, -1):
                alarms, hits, cuts = roc_curve(y, sign * X[:, column], sample_weight=sample_weight)
                errors = (others * alarms + eyes * (1 - hits))[1:-1]
                found.append((errors.min(), column, sign, cuts[1 + errors.argmin()]))
        _, self.column_, self.sign_, self.cut_ = min(found)
        return self

    def predict(self, X):
        return np.where(self.sign_ * X[:, self.column_] >= self.cut_, 1, -1)


@pytest.fixture(scope="module")
def boosted(windows):
    rng = np.random.default_rng(0)
    integrals = ours.integral_images(np.concatenate([windows[0][:100], windows[1][:100]]))
    labels, weights = np.repeat([1, -1], 100), rng.dirichlet(np.full(200, 5))
    features = rng.choice(skimage_features("type-2-y", 12)[2], 12)
    stumps = ours.adaboost(integrals, labels, weights, [features] * 8)
    return SimpleNamespace(**locals())


def test_boosting_agrees_with_scikit_learn(boosted):
    X = ours.haar_responses(boosted.integrals, boosted.features)
    model = AdaBoostClassifier(RocStump(), n_estimators=8).fit(X, boosted.labels, boosted.weights)
    features, _, alphas = zip(*boosted.stumps, strict=True)
    assert_array_equal(features, boosted.features[[each.column_ for each in model.estimators_]])
    assert_allclose(2 * np.abs(alphas), model.estimator_weights_)  # its alpha has no 1/2
    scores = ours.boosted_scores(boosted.stumps, boosted.integrals)
    assert_allclose(2 * scores / np.abs(alphas).sum(), model.decision_function(X))


def test_a_stage_is_the_first_point_of_the_roc_curve_with_enough_eyes(boosted):
    stage = ours.make_stage(boosted.stumps, *np.split(boosted.integrals, 2), 0.125, 0)
    scores = ours.boosted_scores(stage[0], boosted.integrals)
    alarms, hits, _ = roc_curve(boosted.labels, scores, drop_intermediate=False)
    point = np.argmax(hits >= 0.875)
    passed = ours.accepts([stage], boosted.integrals).reshape(2, -1).mean(axis=1)
    assert_allclose(passed, (hits[point], alarms[point]))


def test_the_vote_counts_neighbours_as_scikit_learn_does(rng):
    for _ in range(20):
        centres = rng.uniform(0, 9, (12, 2))
        counts = radius_neighbors_graph(centres, 2.6).toarray().sum(axis=1)
        assert_allclose(ours.vote(centres, 2.6), centres[counts == counts.max()].mean(axis=0))


@pytest.mark.parametrize("step", STEPS, ids=NAMES)
def test_another_right_answer_passes(step):
    verdict = step.judge(getattr(other, step.name))
    assert verdict.status == "passed", verdict.message


@pytest.mark.parametrize("parity", [0, 1])
def test_every_second_step_may_be_another_right_answer_and_it_still_trains(windows, parity):
    workshop, rng = Workshop(STEPS), np.random.default_rng(0)
    mixed = SimpleNamespace(
        **{
            name: workshop.step(getattr(other if number % 2 == parity else ours, name))
            for number, name in enumerate(NAMES)
        }
    )
    features = np.concatenate([skimage_features(k, 12)[2] for k in ("type-2-x", "type-2-y")])

    def train_stage(eyes, others):
        counts = np.array([len(eyes), len(others)])
        labels, weights = np.repeat([1, -1], counts), np.repeat(0.5 / counts, counts)
        batches = rng.choice(features, (10, 30))
        stumps = mixed.adaboost(np.concatenate([eyes, others]), labels, weights, batches)
        return mixed.make_stage(stumps, eyes, others, 0.15, 0.2)

    def train_cascade(eyes, others):
        return mixed.bootstrap_negatives(eyes, others, train_stage, 60, 3)

    positives, negatives = (rng.permutation(mixed.integral_images(each)) for each in windows)
    cascades = mixed.bootstrap_positives(positives, negatives, train_cascade, 40, 3)
    hits, alarms = (
        np.any([mixed.accepts(cascade, each) for cascade in cascades], axis=0).mean()
        for each in (positives, negatives)
    )
    assert len(workshop.own) == len(STEPS) and len(cascades) > 1
    assert hits > 0.75 and alarms < 0.15


def test_a_mask_of_numbers_is_refused_since_it_would_index_the_wrong_windows():
    verdict = STEPS[NAMES.index("accepts")].judge(lambda *inputs: ours.accepts(*inputs) * 1)
    assert verdict.status == "wrong" and "dtype bool" in verdict.message


@pytest.mark.parametrize("typed", [False, True])
def test_the_solutions_typed_into_the_blanks_make_every_step_the_students(typed, capsys):
    sources = ["".join(cell["source"]) for cell in read_notebook(NOTEBOOK)["cells"]]
    blanks = [source for source in sources if "\n    return ..." in source]
    namespace = {"np": np, "workshop": Workshop(STEPS)}
    for name, blank in zip(NAMES, blanks, strict=True):
        signature, _, body = solution_source("08b", name).partition("\n")
        assert blank.startswith(signature)
        exec(blank.replace("    return ...", body) if typed else blank, namespace)
    namespace["workshop"].score()
    assert f"{12 * typed} of the 12 steps are yours" in capsys.readouterr().out


def test_the_map_lists_the_steps_in_the_order_of_the_headings():
    assert [name for _, steps, _ in show.PARTS.values() for name in steps] == NAMES
    numbers = re.findall(r"### Step (\d+)\.", NOTEBOOK.read_text(encoding="utf-8"))
    assert list(map(int, numbers)) == list(range(1, len(NAMES) + 1))


def test_a_photo_is_drawn_with_no_face_a_lost_eye_or_a_box_over_its_edge(unseen_faces):
    box, eyes = np.array([[-9.0, -5, 99, 103]]), unseen_faces.eyes[:1]
    answers = [(box[:0], eyes[:0], eyes[:0]), (box, eyes, eyes * [[1], [np.nan]])]
    plot = show.OwnPhotoPlot(lambda _: answers.pop())
    one = plot.update(unseen_faces.images[0]).png()
    assert plot.summary() == "1 face" and "1 of 2 eyes" in plot.axes["face"].get_title()
    assert plot.update(unseen_faces.images[0]).png() != one
    assert plot.summary() == "no faces" and not plot.axes["face"].images
