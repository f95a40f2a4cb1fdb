from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import haar_like_feature, haar_like_feature_coord
from skimage.transform import integral_image as skimage_integral
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier

from eyelab.cascade import boosting
from eyelab.cascade.haar import (
    SHAPES,
    box_sum,
    haar_feature,
    integral_image,
    pixel_weights,
    stack_features,
)
from eyelab.cascade.scan import responses
from eyelab.cascade.search import FeatureSearch
from eyelab.cascade.windows import cut_windows, image_windows, sample_windows

# scikit-image's names for shapes, with its signs.
SKIMAGE_SHAPES = {
    "type-2-x": [[-1, 1]],
    "type-2-y": [[-1], [1]],
    "type-3-x": [[-1, 1, -1]],
    "type-3-y": [[-1], [1], [-1]],
    "type-4": [[-1, 1], [1, -1]],
}


@given(st.integers(1, 30), st.integers(1, 30))
def test_the_integral_image_matches_scikit_image(height, width):
    image = np.random.default_rng(height).integers(0, 256, (height, width), np.uint8)
    np.testing.assert_array_equal(integral_image(image), np.pad(skimage_integral(image), (1, 0)))


def test_box_sums_stay_exact_where_the_integral_wraps():
    integral = integral_image(np.full((3000, 3000), 255, np.uint8))
    assert integral[-1, -1] < 0
    assert box_sum(integral, (2990, 2980, 3000, 3000)) == 255 * 200


@pytest.mark.parametrize("kind", SKIMAGE_SHAPES)
def test_normalised_responses_match_scikit_image(kind, rng):
    window = rng.integers(0, 256, (7, 7), np.uint8)
    coordinates, _ = haar_like_feature_coord(7, 7, kind)
    first_cells = [cells[0] for cells in coordinates]
    features = stack_features(
        [
            haar_feature(SKIMAGE_SHAPES[kind], x0, y0, x1 + 1 - x0, y1 + 1 - y0)
            for (y0, x0), (y1, x1) in first_cells
        ]
    )
    expected = haar_like_feature(skimage_integral(window.astype(int)), 0, 0, 7, 7, kind)
    ours = responses(sample_windows(window[None]), features)[:, 0]
    np.testing.assert_allclose(ours, expected / window.std(), rtol=1e-5)


@given(st.integers(8, 40), st.integers(8, 40))
def test_image_windows_and_samples_respond_alike(height, width):
    rng = np.random.default_rng(width)
    image = rng.integers(0, 256, (height, width), np.uint8)
    shapes = [*SHAPES.values(), [[1, -1, 1], [-1, 0, -1], [1, -1, 1]]]
    features = stack_features([haar_feature(shape, 1, 2, 2, 1) for shape in shapes])
    windows = image_windows(image, 8)
    numbers = np.flatnonzero(windows.inverse_std)
    assert len(numbers) == (height - 7) * (width - 7)
    samples = cut_windows(image, windows.corners(numbers), 8)
    pictures = np.array([pixel_weights(feature, 8) for feature in features])
    expected = np.einsum("fyx,nyx->fn", pictures, samples) / samples.std(axis=(1, 2))
    np.testing.assert_allclose(responses(windows, features)[:, numbers], expected, rtol=1e-4)
    np.testing.assert_allclose(responses(sample_windows(samples), features), expected, rtol=1e-4)


def test_a_features_picture_is_its_shape():
    picture = pixel_weights(haar_feature([[1, -2, 1]], 0, 1, 1, 2), 3)
    assert picture.tolist() == [[0, 0, 0], [1, -2, 1], [1, -2, 1]]


def test_bad_features_are_refused(rng):
    windows = sample_windows(np.zeros((2, 4, 4), np.uint8))
    with pytest.raises(ValueError, match="outside"):
        responses(windows, haar_feature([[1, -1]], 1, 0, 2, 2)[None])
    with pytest.raises(ValueError, match="sum to 0"):
        FeatureSearch(windows, [[[1, -1, 1]]], rng)


def test_two_rounds_worked_on_paper():
    # Round 1 splits after x = 1 and errs on x = 4 alone, so e = 1/6; that sample then weighs 1/2.
    # Round 2's best stump errs on two samples of weight 1/10.
    levels = np.arange(6)[None]
    labels = np.array([0, 0, 1, 1, 0, 1])
    first, second = islice(
        boosting.adaboost(boosting.best_of(levels), labels, 6, boosting.stump), 2
    )
    np.testing.assert_allclose(first.votes, 0.5 * np.log(5) * np.array([-1, -1, 1, 1, 1, 1]))
    np.testing.assert_allclose(first.weights, [0.1, 0.1, 0.1, 0.1, 0.5, 0.1])
    np.testing.assert_allclose(second.votes, 0.5 * np.log(4) * np.array([-1, -1, -1, -1, -1, 1]))
    np.testing.assert_allclose(second.scores, first.votes + second.votes)


class LeastErrorStump(ClassifierMixin, BaseEstimator):
    """Tries every split. scikit-learn's own trees minimise impurity, not the weighted error."""

    def fit(self, X, y, sample_weight):
        self.classes_ = np.unique(y)
        rules = [(f, t, s) for f in range(X.shape[1]) for t in range(8) for s in (0, 1)]
        self.rule_ = min(rules, key=lambda rule: sample_weight @ (self.apply(X, *rule) != y))
        return self

    def apply(self, X, feature, threshold, flipped):
        return (X[:, feature] > threshold) ^ flipped

    def predict(self, X):
        return self.apply(X, *self.rule_)


def test_stumps_match_scikit_learn(rng):
    X = rng.integers(0, 8, (200, 5))
    y = (X[:, 0] + X[:, 1] - X[:, 2] + rng.normal(0, 2, 200) > 3.5).astype(int)
    weights = rng.uniform(0.5, 1.5, 200)  # unequal, so that no two stumps tie
    oracle = AdaBoostClassifier(LeastErrorStump(), n_estimators=12).fit(X, y, weights)
    rounds = list(
        islice(boosting.adaboost(boosting.best_of(X.T), y, 8, boosting.stump, weights), 12)
    )
    np.testing.assert_allclose([2 * abs(r.votes[0]) for r in rounds], oracle.estimator_weights_)
    np.testing.assert_array_equal(rounds[-1].scores > 0, oracle.predict(X))


def test_a_lookup_table_learns_a_band_that_no_stump_can():
    levels = np.array([[0, 1, 1, 2]])
    labels = levels[0] == 1
    table = next(boosting.adaboost(boosting.best_of(levels), labels, 3))
    odds = np.array([0.001 / 0.251, 0.501 / 0.001, 0.001 / 0.251])
    np.testing.assert_allclose(table.votes, 0.5 * np.log(odds))
    stump = next(boosting.adaboost(boosting.best_of(levels), labels, 3, boosting.stump))
    assert ((stump.scores > 0) != labels).any()


def test_the_search_finds_a_planted_feature(rng):
    planted = pixel_weights(haar_feature(SHAPES["edge across"], 2, 4, 3, 4), 12)
    labels = np.arange(1000) < 500
    samples = (rng.normal(128, 20, (1000, 12, 12)) + 4 * planted * labels[:, None, None]).astype(
        "u1"
    )
    search = FeatureSearch(sample_windows(samples), [SHAPES["edge across"]], rng)
    accuracy = ((next(boosting.adaboost(search, labels, 16)).scores > 0) == labels).mean()
    # The planted feature's response is 96 higher in a positive, under noise of 20 * sqrt(24).
    best_possible = (((samples * planted).sum(axis=(1, 2)) > 48) == labels).mean()
    assert accuracy > best_possible - 0.05 > 0.6
