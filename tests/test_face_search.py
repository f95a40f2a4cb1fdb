"""The search for faces, and what is said of each eye, on pictures with known answers."""

import numpy as np
import pytest
import scenes
from hypothesis import assume, given
from hypothesis import strategies as st
from skimage import data

from eyelab import EyeLocator, EyeTracker
from eyelab.cascade.additions import eye_state, face_finder, refiner
from eyelab.cascade.additions.pose import read_pose
from eyelab.cascade.additions.proposer import HaarProposer, LabelMapProposer
from eyelab.cascade.additions.pyramid import plan_search
from eyelab.cascade.additions.suppression import Candidates, merge, suppress
from eyelab.cascade.cascade import Cascade, Stage
from eyelab.cascade.haar import haar_feature
from eyelab.cascade.scan import BINS, scan
from eyelab.cascade.windows import image_windows
from eyelab.data import load_faces
from eyelab.data.extras import load_faceless
from eyelab.data.groups import make_group_photo
from eyelab.data.head import light_head
from eyelab.evaluation import evaluate
from eyelab.geometry import place_eyes
from eyelab.images import as_grey
from eyelab.metrics import eye_error
from eyelab.nn.view import View
from eyelab.resample import resize

MIXED = {
    "size": (900, 700),
    "widths": [250, 90, 70, 50, 40, 30, 26],
    "rolls": [0, 35, -35, 0, 0, 0, 0],
}


@pytest.fixture(scope="module")
def group(unseen_faces):
    return make_group_photo(unseen_faces, data.coffee(), **MIXED)


def errors(truth, faces):
    return eye_error(truth[:, None], np.array([face.eyes for face in faces])).min(axis=1)


@pytest.mark.parametrize("name", EyeLocator.shipped)
def test_everyone_in_a_mixed_group_is_found_with_no_setting(name, group):
    photo, truth = group
    faces = EyeLocator.pretrained(name).locate(photo)
    assert len(faces) == len(truth)
    assert (eye_error(truth, [face.eyes for face in faces]) < 0.25).all()  # and largest first


def test_a_faces_fate_does_not_depend_on_its_neighbours(locator, group):
    photo, _ = group
    together = locator.locate(photo)
    for face in together[1:]:
        (x0, y0, x1, y1), alone = face.box, np.full_like(photo, 128)
        margin = x1 - x0
        kept = slice(max(y0 - margin, 0), y1 + margin), slice(max(x0 - margin, 0), x1 + margin)
        alone[kept] = photo[kept]
        assert errors(face.eyes[None], locator.locate(alone)) < 0.04  # int8 rounds by the picture


@pytest.mark.parametrize("count", [1, 3, 99])
def test_max_faces_keeps_the_largest(count, locator, group):
    photo, truth = group
    faces = locator.set_params(max_faces=count).locate(photo)
    assert (eye_error(truth[:count], [face.eyes for face in faces]) < 0.25).all()


def test_predict_stops_before_the_small_scales(locator, group, monkeypatch):
    scanned, usual = [], LabelMapProposer.paint
    monkeypatch.setattr(
        LabelMapProposer, "paint", lambda p, image: scanned.append(image.size) or usual(p, image)
    )
    assert eye_error(group[1][0], locator.predict([group[0]])[0]) < 0.1
    assert sum(scanned) < 0.05 * group[0].size


def test_the_short_cut_past_known_faces_finds_the_same_faces(locator, group, monkeypatch):
    quick = locator.face_finder_.find(group[0])[0]
    monkeypatch.setattr(face_finder, "CERTAIN", np.inf)  # no face is then known
    thorough = locator.face_finder_.find(group[0])[0]
    assert len(quick) == len(thorough) and eye_error(thorough, quick).max() < 0.2


def test_stopping_early_gives_the_very_same_eyes(locator, unseen_faces):
    largest = [locator.locate(image)[0].eyes for image in unseen_faces.images]
    np.testing.assert_array_equal(locator.predict(unseen_faces.images), largest)


def test_min_face_leaves_out_far_smaller_faces(locator, group):
    assert len(locator.set_params(min_face=160).locate(group[0])) == 1
    assert len(locator.set_params(min_face=85).locate(group[0])) == 3  # 250, 90 and 70 wide
    assert locator.set_params(min_face=9000).locate(group[0]) == []
    with pytest.raises(ValueError, match="min_face"):
        locator.set_params(min_face=np.inf).locate(group[0])


def test_the_one_face_asked_for_is_the_first_of_all_even_in_a_near_tie(locator, unseen_faces):
    for seed in range(6):
        photo, _ = make_group_photo(
            unseen_faces, data.coffee(), (500, 300), [70] * 4, [0] * 4, random_state=seed
        )
        np.testing.assert_array_equal(locator.predict([photo])[0], locator.locate(photo)[0].eyes)


@given(st.integers(30, 2000), st.integers(30, 2000), st.floats(11, 99), st.booleans())
def test_the_pyramids_hold_every_scale_from_the_smallest_face_up(width, height, distance, is_haar):
    levels = (HaarProposer if is_haar else LabelMapProposer).levels
    plan = plan_search.__wrapped__((width, height), levels, distance)
    widths = sorted((tile[2] for pyramid, _ in plan for tile in pyramid.tiles), reverse=True)
    assume(min(width, height) > 2 * distance)  # such a face fits
    assert distance / levels.step < plan[-1][1] * 1.001 and plan[-1][1] <= distance * 1.001
    np.testing.assert_allclose(widths[1:], np.divide(widths[:-1], levels.step), atol=1)
    assert min(width, height) * widths[-1] / width < 9 * levels.step


def test_a_clear_face_is_found_with_every_min_face_below_its_width(locator, unseen_faces):
    for seed in range(4):
        photo, truth = make_group_photo(
            unseen_faces, data.coffee(), (400, 300), [90], [0], random_state=seed
        )
        for min_face in range(20, 86, 5):
            assert errors(truth, locator.set_params(min_face=min_face).locate(photo)) < 0.15


def test_min_score_trades_false_faces_for_missed_ones(locator):
    photo, counts = np.hstack([data.camera(), data.gravel(), data.grass()]), []
    for min_score in (0.001, 0.1, 0.5, 0.999):
        scores = [face.score for face in locator.set_params(min_score=min_score).locate(photo)]
        assert min(scores, default=1) > min_score
        counts.append(len(scores))
    assert counts == sorted(counts, reverse=True) and counts[0] > counts[-1]
    for wrong in (0, 1, 50, "high"):
        with pytest.raises((ValueError, TypeError), match="min_score"):
            locator.set_params(min_score=wrong).locate(photo)


@pytest.mark.parametrize("name", EyeLocator.shipped)
def test_a_trace_ends_with_the_faces_found_and_no_step_loses_one(name, group):
    (photo, truth), finder = group, EyeLocator.pretrained(name).face_finder_
    trace = finder.trace(photo)
    np.testing.assert_equal(trace.steps["suppression"], finder.find(photo))
    counts = [trace.windows, *(len(scores) for _, scores in trace.steps.values())]
    assert counts == sorted(counts, reverse=True) and counts[1] > counts[-1]
    for number, (eyes, _) in enumerate(trace.steps.values()):
        limit = 0.6 if number < 2 else 0.3  # the first stage knows the roll only roughly
        assert (eye_error(truth[:, None], eyes).min(axis=1) < limit).all(), number


def test_a_trace_holds_what_the_cascade_scanned_and_passed(group, monkeypatch):
    passed, usual, finder = [], Cascade.scan, EyeLocator.pretrained("haar").face_finder_
    monkeypatch.setattr(Cascade, "scan", lambda c, w: passed.append(usual(c, w)[1]) or usual(c, w))
    trace = finder.trace(group[0])
    scanned = np.concatenate(passed[: len(trace.pyramids)])
    np.testing.assert_array_equal(trace.steps["Haar cascade"][1], scanned)


@pytest.mark.parametrize(
    ("nose_x", "eyes_x", "expected"),
    [(18, (9, 12), [True, False]), (2, (9, 12), [False, True]), (18, (3, 17), [True, True])],
)
def test_a_profiles_nose_hides_the_eye_that_it_points_to(nose_x, eyes_x, expected):
    points = np.array([(0, 0), (20, 0), (nose_x, 10), *((x, 0) for x in eyes_x)], float)
    guess, _, in_view = read_pose(points)
    assert in_view.tolist() == expected
    assert read_pose(points @ [[0, 1], [-1, 0]]).in_view.tolist() == expected  # lying on its side
    assert guess[1, 0] - guess[0, 0] > 8.99 and (guess == points[3:])[in_view].all()


def test_a_turned_heads_eyes_are_cut_at_the_size_of_its_face():
    view, image = View.of_left_eye((9, 9), distance=20), data.camera()
    eyes, across = np.array([(200.0, 150), (208, 151)]), np.array([30.0, 5])
    left, right = view.cut_both_sides(image, eyes, across)[0]
    np.testing.assert_array_equal(
        left, view.cut_both_sides(image, [eyes[0], eyes[0] + across])[0][0]
    )
    np.testing.assert_array_equal(
        right, view.cut_both_sides(image, [eyes[1] - across, eyes[1]])[0][1]
    )


def test_a_profile_has_a_whole_box_and_an_eye_that_is_not_visible(locator):
    for flip in (1, -1):  # he looks to the right, and in the mirror to the left
        [face] = locator.locate(data.camera()[:, ::flip])
        assert not face.visible[::flip][1] and face.box[2] - face.box[0] > 45


def test_a_face_that_fills_its_picture_and_is_lit_from_one_side(locator, unseen_faces):
    view, rng = View.of_face((84, 96), 48, 22), np.random.default_rng(0)
    faces = zip(unseen_faces.images, unseen_faces.eyes, strict=True)
    crops = [view.cut(image[None], eyes[None])[0][0].astype(np.float32) for image, eyes in faces]
    lit = [light_head(crop, view.eyes, rng).clip(0, 255).astype(np.uint8) for crop in crops]
    assert np.isfinite(locator.predict(lit)[:, 0, 0]).mean() >= 0.93


def test_two_searches_that_end_on_one_eye_give_two_points(locator, unseen_faces, monkeypatch):
    points = np.array([(20.0, 50), (60, 50), (55, 70), (34, 50), (56, 50)])
    monkeypatch.setattr(refiner, "refine_eyes", lambda *_: np.array([(36.0, 51), (35, 51)]))
    monkeypatch.setattr(eye_state, "read_state", lambda *_: (np.ones(2, bool), np.ones(2)))
    face = locator.describe(unseen_faces.images[0], points, 5.0)
    assert face.eyes.tolist() == [[36, 51], [58, 51]] and face.visible.tolist() == [True, False]


def test_near_takes_the_eyes_of_a_profile(locator):
    photo = data.camera()[40:280, 120:360]
    [found] = locator.locate(photo)
    [again] = locator.locate(photo, near=found.eyes)
    assert again.score > 0.5 and np.abs(again.eyes - found.eyes).max() < 4


def test_a_profile_does_not_take_the_trackers_only_place(unseen_faces):
    frame, tracker = data.camera()[40:280, 120:400].copy(), EyeTracker()
    frame[170:226, 220:266] = unseen_faces.images[0][::2, ::2]
    largest, other = tracker.locator.locate(frame)
    tracker.locator.set_params(max_faces=1)
    [followed] = tracker.update(frame, 0)
    assert not largest.visible.all() and eye_error(other.eyes, followed.eyes) < 0.1


@pytest.mark.parametrize("shape", [(3, 3), (80, 60, 3)])
def test_a_trace_of_a_blank_image_has_every_step(shape, locator):
    trace = locator.face_finder_.trace(np.zeros(shape, np.uint8))
    assert [eyes.shape for eyes, _ in trace.steps.values()] == [(0, 2, 2)] * 5
    with pytest.raises(ValueError, match="min_face"):
        locator.face_finder_.trace(np.zeros(shape, np.uint8), min_face=-1)


def test_suppression_worked_on_paper():
    eyes = place_eyes([(50, 50), (52, 50), (50, 56), (200, 50), (300, 50)], [20, 20, 6, 20, 20])
    log_odds = np.array([4.0, 4.0, 3.0, 1.0, -1.0])
    kept, scores = merge(Candidates(eyes, log_odds))
    # The first two are one guess, the third lies inside their face, and the last is no face.
    np.testing.assert_allclose(kept, place_eyes([(51, 50), (50, 56), (200, 50)], [20, 6, 20]))
    np.testing.assert_allclose(scores, [4 + 4 * np.log(2), 3, 1])
    log_odds[1] = 5
    kept, scores = suppress(Candidates(eyes, log_odds))
    np.testing.assert_array_equal(kept, eyes[[0, 3]])
    assert scores.tolist() == [5, 1]


def test_16_bit_sums_are_used_only_where_they_are_exact(rng):
    cascade = EyeLocator.pretrained("haar").face_finder_.proposer.cascade.head(3)
    image = np.kron(rng.integers(0, 2, (40, 40)), np.full((7, 7), 255)).astype(np.uint8)
    windows = image_windows(image, cascade.size)
    assert cascade.fits_16_bits
    np.testing.assert_equal(cascade.scan(windows), scan(windows, *cascade._arrays))
    wide = haar_feature([[1, -1]], 0, 0, 10, 20)[None]  # 200 white pixels sum to 51,000
    assert not Cascade(20, [Stage(wide, np.ones((1, 2)), np.ones((1, BINS)), 0)]).fits_16_bits


def test_near_starts_from_rough_eyes_and_keeps_their_order(locator, group, rng):
    photo, truth = group
    truth = truth[[2, 0, 1]]
    rough = truth + rng.normal(0, 0.06, truth.shape) * np.ptp(truth, axis=(1, 2))[
        :, None, None
    ].clip(max=30)
    faces = locator.locate(photo, near=rough[:, ::-1])
    assert (eye_error(truth, [face.eyes for face in faces]) < 0.1).all()
    assert all(face.score > 0.5 for face in faces)
    assert len(locator.locate(photo, near=rough[0].tolist())) == 1
    assert locator.locate(photo, near=[]) == []


def test_near_works_where_there_is_no_whole_face(locator, unseen_faces):
    tops = unseen_faces.eyes[:, :, 1].mean(axis=1).astype(int) - 9
    bands = [image[top : top + 18] for image, top in zip(unseen_faces.images, tops, strict=True)]
    truth = unseen_faces.eyes - tops[:, None, None] * (0, 1)
    found = [locator.locate(b, near=eyes + 2)[0].eyes for b, eyes in zip(bands, truth, strict=True)]
    assert np.mean(eye_error(truth, found) <= 0.1) > 0.85


def test_near_seldom_takes_scenery_for_a_face(locator, rng):
    scores = []
    for picture in (data.coffee(), data.rocket(), data.coins(), data.gravel(), data.moon()):
        middles = rng.uniform(0.2, 0.8, (80, 2)) * picture.shape[1::-1]
        guesses = place_eyes(middles, rng.uniform(20, 100, 80))
        scores += [face.score for face in locator.locate(picture, near=guesses)]
    assert np.mean(np.array(scores) > 0.5) < 0.01


def test_a_larger_face_that_is_half_outside_is_not_the_largest(locator, unseen_faces):
    photo = np.full((200, 260), 90, np.uint8)
    photo[40:152, 130:222] = unseen_faces.images[1]
    photo[30:162, :68] = resize(unseen_faces.images[2], (108, 132))[:, 40:]
    whole, cut = locator.locate(photo)
    assert cut.box[0] == 0 and cut.box[3] - cut.box[1] > whole.box[3] - whole.box[1]
    np.testing.assert_array_equal(locator.predict([photo])[0], whole.eyes)


def test_the_tracker_stays_on_a_whole_face_beside_a_larger_one_in_the_corner(locator):
    portrait, frame = as_grey(data.astronaut()), np.full((300, 420), 90, np.uint8)
    frame[:, 170:] = portrait[:300, 100:350]
    frame[:151, :118] = resize(portrait[92:200, 210:295], (118, 151))
    assert [face.box[0] > 170 for face in EyeTracker(locator).update(frame, 0)] == [True, False]
    tracker = EyeTracker(locator.set_params(max_faces=1))
    assert all(tracker.update(frame, number / 5)[0].box[0] > 170 for number in range(8))


def test_the_tracker_finds_a_second_face_in_a_pale_clip():
    face = as_grey(data.astronaut())[:256, 100:356]
    alone, both = (220 + np.hstack([face, other]) // 8 for other in (face * 0 + 128, face))
    tracker = EyeTracker()
    assert len(tracker.update(alone, 0)) == 1
    assert [len(tracker.update(both, number / 10)) for number in range(1, 41)][-1] == 2


def test_near_claims_no_eye_where_there_is_none(locator, unseen_faces):
    [blank] = locator.locate(np.full((100, 100), 90, np.uint8), near=[(30, 40), (70, 40)])
    [outside] = locator.locate(unseen_faces.images[0], near=[(500, 40), (540, 40)])
    assert blank.score < 0.5 and not blank.visible.any() and not outside.visible.any()


@pytest.mark.parametrize(
    ("near", "cause"),
    [
        ([10, 20, 30, 40], "near must hold eyes"),
        ([(0.3, 0.4), (0.6, 0.4)], "fractions"),
        ([(30, 40), (np.nan, 40)], "NaN"),
        ([(30, 40), (30, 40)], "different points"),
    ],
)
def test_bad_rough_eyes_are_refused(near, cause, locator, unseen_faces):
    with pytest.raises(ValueError, match=cause):
        locator.locate(unseen_faces.images[0], near=near)


def test_a_masked_face(locator, unseen_faces):
    masked = scenes.changed(unseen_faces, scenes.masked)
    assert locator.score(masked.images, masked.eyes) >= 0.9


@pytest.mark.parametrize(
    ("change", "expected", "least"),
    [
        (lambda image, eyes, _: (image, eyes), [True, True], 0.97),
        (scenes.behind_card, [True, False], 0.85),
        (scenes.behind_skin, [True, False], 0.7),
    ],
    ids=["clear", "card", "skin"],
)
def test_a_covered_eye_is_flagged_and_a_clear_one_is_not(
    change, expected, least, locator, unseen_faces
):
    found = map(locator.locate, scenes.changed(unseen_faces, change).images)
    assert np.mean([bool(f) and f[0].visible.tolist() == expected for f in found]) >= least


def test_an_eye_outside_the_image_is_not_visible(locator, unseen_faces):
    image, eyes = unseen_faces.images[0], unseen_faces.eyes[0]
    [face] = locator.locate(image[:, : int(eyes[1, 0]) - 5], near=eyes)
    assert face.visible.tolist() == [True, False]


def test_pose_and_scenery_on_validation_photos(locator, public_data):
    assert evaluate(locator, load_faces("validation", "pointing")).score > 0.9
    assert sum(bool(locator.locate(photo)) for photo in load_faceless("validation")) <= 1


def test_a_trace_prints_counts_and_no_arrays(locator, unseen_faces):
    text = repr(locator.face_finder_.trace(unseen_faces.images[0]))
    assert text.endswith("'suppression': 1}>")
    assert "array" not in text
