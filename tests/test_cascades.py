from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from eyelab.cascade import eye_samples
from eyelab.cascade.baselines import train_bagged_cascades
from eyelab.cascade.cascade import Cascade
from eyelab.cascade.cascade_2d import first_accepting, train_cascades_2d
from eyelab.cascade.fusion import Vote, agreement, cascading, densest_window, weighting
from eyelab.cascade.haar import pixel_weights
from eyelab.cascade.negatives import Goals, Scene, mine_negatives, train_cascade
from eyelab.cascade.views import Portraits
from eyelab.cascade.windows import cut_windows, image_windows
from eyelab.metrics import eye_error
from eyelab.nn.view import View

GOALS = Goals(stages=4, detection_rate=0.5, false_alarm_rate=0.25, negatives=1000)
SILENT = Vote(None, 0)


@pytest.fixture(scope="module")
def samples(train_faces):
    rng = np.random.default_rng(0)
    portraits = Portraits.from_photos(
        eye_samples.PORTRAIT, train_faces.images, train_faces.eyes, 6, rng
    )
    positives = eye_samples.expand_positives(portraits, 6000, rng)
    return positives, eye_samples.negative_scenes(portraits, 1500, rng)


@pytest.fixture(scope="module")
def cascades(samples):
    return list(islice(train_cascades_2d(*samples, 1000, GOALS, np.random.default_rng(0)), 3))


def test_every_stage_meets_its_goals(cascades):
    for cascade in cascades:
        assert cascade.ending == "all 4 stages were trained"
        for stage in cascade.stages:
            assert stage.detection_rate >= 0.5**0.25
            assert stage.false_alarm_rate <= 0.25


def test_the_scan_is_the_sum_of_the_stages_votes(cascades, samples):
    cascade, image = cascades[1], samples[1][0].image[:300]
    windows = image_windows(image, 20)
    numbers = np.flatnonzero(windows.inverse_std)
    patches = cut_windows(image, windows.corners(numbers), 20)
    scores, alive = np.zeros(len(patches)), np.ones(len(patches), bool)
    for stage in cascade.stages:
        for feature, (low, gain), votes in zip(
            stage.features, stage.binning, stage.votes, strict=True
        ):
            response = (patches * pixel_weights(feature, 20)).sum((1, 2)) / patches.std((1, 2))
            scores += votes[((response - low) * gain).clip(0, 15).astype(int)]
        alive &= scores > stage.threshold
    found, found_scores = cascade.scan(windows)
    assert 0 < len(found) < len(numbers) / 4
    np.testing.assert_array_equal(found, numbers[alive])
    np.testing.assert_allclose(found_scores, scores[alive], atol=1e-4)


def test_without_carried_scores_each_stage_is_a_classifier_of_its_own(samples, rng):
    positives, scenes = samples
    trained = train_cascade(positives[:500], scenes, replace(GOALS, carry_scores=False), rng)
    assert 0.5 <= trained.accepts(positives[:500]).mean() < 0.6
    alone = np.array([Cascade(20, [stage]).score(positives) for stage in trained.stages])
    expected = np.where(np.isfinite(alone).all(axis=0), alone[-1], -np.inf)
    for cascade in (trained, Cascade.from_arrays(trained.to_arrays())):
        np.testing.assert_array_equal(cascade.score(positives), expected)


def test_a_file_that_does_not_say_so_carries_its_scores(cascades, samples):
    arrays = {key: value for key, value in cascades[0].to_arrays().items() if "carry" not in key}
    scores = Cascade.from_arrays(arrays).score(samples[0])
    np.testing.assert_array_equal(scores, cascades[0].score(samples[0]))


def test_rough_guesses_are_seeded_and_right_three_times_in_five(train_faces):
    eyes = np.tile(train_faces.eyes, (8, 1, 1))
    guesses = eye_samples.rough_guesses(eyes, seed=1)
    assert np.mean(eye_error(eyes, guesses) <= 0.1) == pytest.approx(0.6, abs=0.05)
    np.testing.assert_array_equal(eye_samples.rough_guesses(eyes.tolist(), seed=1), guesses)
    assert not np.allclose(eye_samples.rough_guesses(eyes, seed=2), guesses)


def test_mined_negatives_are_the_cascades_false_alarms(cascades, samples, rng):
    negatives = mine_negatives(cascades[0], samples[1], 80, rng)
    assert len(negatives) == 80
    assert cascades[0].accepts(negatives).all()


def test_training_says_when_the_negatives_run_out(samples, rng):
    positives, scenes = samples
    cascade = train_cascade(positives[:500], scenes[:1], Goals(stages=30, negatives=500), rng)
    assert 1 <= len(cascade.stages) < 30
    assert "negatives ran out" in cascade.ending
    with pytest.raises(ValueError, match="negatives ran out"):
        train_cascade(positives[:500], [Scene(np.zeros((40, 40), np.uint8))], GOALS, rng)


def test_each_cascade_takes_half_of_what_is_left_with_more_features(cascades, samples):
    first = first_accepting(cascades, samples[0])
    np.testing.assert_allclose(
        [(first == i).mean() for i in range(3)], [0.5, 0.25, 0.125], atol=0.08
    )
    assert cascades[0].feature_count < cascades[1].feature_count < cascades[2].feature_count


def test_bagged_cascades_take_the_same_easy_eyes(samples, rng):
    bag = list(islice(train_bagged_cascades(*samples, 1000, GOALS, rng), 2))
    assert (first_accepting(bag, samples[0]) == 1).mean() < 0.17


def test_a_right_eye_is_mirrored_into_a_left(rng):
    half = rng.integers(0, 256, (40, 40), np.uint8)
    face, eyes = np.hstack([half, half[:, ::-1]]), np.array([[24.5, 19.5], [54.5, 19.5]])
    (left, right), _ = View.of_left_eye((10, 10), 30).cut_both_sides(face, eyes)
    np.testing.assert_array_equal(left, half[15:25, 20:30])
    np.testing.assert_array_equal(right, left)


def test_the_vote_picks_the_middle_of_the_densest_cluster():
    centres = np.array([[0.0, 0], [1, 0], [10, 5], [11, 5], [12, 5]])
    assert densest_window(centres, 1.5) == (11, 5)
    assert densest_window(centres, 3.0) == (11, 5)  # a three-way tie
    assert densest_window(centres, 1.0) == (0, 0)  # eq. 2 is a strict inequality


def test_weighting_averages_the_cascades_that_fired():
    assert weighting([Vote((0, 2), 9), SILENT, Vote((4, 4), 1)]) == (2, 3)


def test_cascading_takes_the_first_and_runs_no_more():
    votes = iter([SILENT, Vote((1, 2), 1), Vote((9, 9), 50)])
    assert cascading(votes) == (1, 2)
    assert len(list(votes)) == 1


@pytest.mark.parametrize("fusion", [weighting, cascading, agreement])
def test_no_vote_gives_no_location(fusion):
    assert fusion([SILENT, SILENT]) is None


def test_agreement_stops_at_the_first_vote_near_the_guess():
    x, y = eye_samples.REGION.eyes[0]
    votes = iter([Vote((x, y - 6), 9), Vote((x + 1, y), 1), SILENT])
    assert agreement(votes) == (x + 1, y)
    assert list(votes) == [SILENT]
    assert agreement([Vote((x, y - 6), 9), Vote((x, y - 4), 1)]) == (x, y - 5)
