"""Following faces and smoothing, on clips made from the built-in faces."""

import math
import pickle

import numpy as np
import pytest
import skimage.data
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from skimage.feature import match_template

from eyelab import EyeLocator, EyeTracker, LabelMapDetector
from eyelab.cascade.locator import Face
from eyelab.geometry import place_eyes
from eyelab.metrics import eye_error
from eyelab.resample import resize
from eyelab.video import BlinkDetector, OneEuroFilter, face_openness
from eyelab.video.cuts import HEAD, likeness
from eyelab.video.practice import RATE, add_noise, paste_head, practice_clip
from eyelab.video.templates import align, correlation, cut_template

ROOM = resize(skimage.data.coffee()[..., 1].copy(), (400, 225))


@pytest.fixture(scope="module")
def clip():
    return practice_clip()


@pytest.fixture
def shoot(unseen_faces):
    def shoot(*people):
        """A frame with each (photo's index, eyes). The last is in front."""
        frame = ROOM.copy()
        for index, eyes in people:
            frame = paste_head(frame, unseen_faces.images[index], unseen_faces.eyes[index], eyes)
        return frame

    return shoot


def at(x, distance=36, degrees=0):
    return place_eyes((x, 100), distance, degrees)


def track(frames, tracker=None, rate=RATE):
    tracker = tracker or EyeTracker()
    return [tracker.update(frame, number / rate) for number, frame in enumerate(frames)]


def numbers(answers):
    return [[face.track for face in faces] for faces in answers]


@pytest.mark.parametrize("settings", [{}, {"fusion": "weighting", "refine": False}])
def test_one_face_is_followed_through_motion_tilt_and_blinks(clip, settings):
    answers = track(clip.frames, EyeTracker(EyeLocator.pretrained(**settings)))
    assert numbers(answers) == [[1]] * len(clip)
    assert eye_error(clip.eyes, [face.eyes for [face] in answers]).max() < 0.15
    assert [face_openness(face) < 0.5 for [face] in answers] == clip.closed.tolist()


def test_the_first_answer_is_that_of_locate(clip, locator):
    [face], [located] = EyeTracker(locator).update(clip.frames[0]), locator.locate(clip.frames[0])
    assert isinstance(face, Face)
    for name, value in vars(located).items():
        assert getattr(face, name) == pytest.approx(value)


def test_smoothing_halves_the_jitter_and_lags_less_than_a_frame(shoot, locator, rng):
    still = [add_noise(shoot((0, at(200))), 5, rng) for _ in range(40)]
    tracked = np.std([face.eyes for [face] in track(still)[10:]], axis=0).mean()
    assert tracked < locator.predict(still).std(axis=0).mean() / 2
    moving = [shoot((0, at(100 + 2 * number))) for number in range(20)]
    assert abs((locator.predict(moving[-1:]) - track(moving)[-1][0].eyes)[..., 0].mean()) < 2


@pytest.mark.parametrize("start", [1, 4, 10, 11])
def test_a_face_that_enters_is_found_within_a_third_of_a_second(shoot, start):
    alone, both = shoot((0, at(100))), shoot((0, at(100)), (20, at(300, 22)))
    assert numbers(track([alone] * start + [both] * 10))[-1] == [1, 2]


def test_a_very_small_face_is_found_by_the_next_full_search(shoot):
    big = [
        np.pad(shoot((0, at(100)), *more), ((0, 400), (0, 240)))
        for more in ([], [(20, at(300, 20))])
    ]
    found = numbers(track([big[0]] + [big[1]] * 21, rate=6))
    assert found[5] == [1] and found[-1] == [1, 2]


@pytest.mark.parametrize(("frames_away", "number"), [(20, 1), (60, 2)])
def test_a_face_keeps_its_number_through_a_short_loss_only(shoot, frames_away, number):
    frames = [shoot((0, at(120)))] * 5 + [ROOM] * frames_away + [shoot((0, at(220)))]
    assert numbers(track(frames)) == [[1]] * 5 + [[]] * frames_away + [[number]]


def test_nothing_is_left_behind_by_a_face_that_walks_out_or_is_wiped_away(shoot):
    walking = [shoot((0, at(x))) for x in range(300, 600, 10)]
    assert not any(track(walking)[14:])
    face = shoot((0, at(200)))
    wiped = [np.hstack([ROOM[:, :x], face[:, x:]]) for x in range(120, 400, 5)]
    answers = track(wiped)
    assert all(answers[:15]) and not any(answers[35:])


@pytest.mark.parametrize("photo", [0, 20, 70])
def test_a_face_is_followed_while_half_of_it_is_covered(shoot, photo):
    frames, truth = [], [at(150 + 2 * number, degrees=number / 2) for number in range(50)]
    for number, eyes in enumerate(truth):
        frames.append(shoot((photo, eyes)))
        if number >= 8:
            frames[-1][60:170, round(eyes[:, 0].mean()) + 3 :][:, :45] = 170
    answers = track(frames)
    assert numbers(answers) == [[1]] * 50
    assert eye_error(truth, [face.eyes for [face] in answers]).max() < 0.3
    assert np.mean([face.visible.tolist() == [True, False] for [face] in answers[8:]]) > 0.9


@pytest.mark.parametrize("behind", [20, 70, 0], ids=["another", "a third", "a twin"])
def test_people_who_cross_keep_their_numbers(shoot, behind):
    frames = [shoot((behind, at(400 - x, 32)), (0, at(x))) for x in range(80, 320, 5)]
    answers = track(frames)
    first, last = ({face.track: face.eyes[0, 0] < 200 for face in answers[n]} for n in (0, -1))
    assert first == {1: True, 2: False} and last == {1: False, 2: True}


@pytest.mark.parametrize("x", [200, 120], ids=["in the same place", "elsewhere"])
def test_a_cut_to_another_person_starts_a_new_track(shoot, unseen_faces, rng, x):
    pairs = rng.integers(len(unseen_faces), size=(24, 2)).tolist()
    pairs = [(a, b) for a, b in pairs if unseen_faces.persons[a] != unseen_faces.persons[b]]
    tracker, renumbered = EyeTracker(), []
    for a, b in pairs:
        frames = [shoot((a, at(200, 48)))] * 3 + [shoot((b, at(x, 48)))] * 2
        found = numbers(track([add_noise(frame, 4, rng) for frame in frames], tracker))
        assert found[-1]
        renumbered.append(not set(found[2]) & {*found[3], *found[4]})
    assert np.mean(renumbered) >= 0.9


def test_another_person_after_a_gap_in_time_starts_a_new_track(shoot):
    tracker, one, another = EyeTracker(), shoot((0, at(200))), shoot((20, at(200)))
    calls = [(one, 0), (one, 0.03), (one, 3), (one, 3.03), (another, 6)]
    assert numbers(tracker.update(*call) for call in calls) == [[1], [1], [1], [1], [2]]


@pytest.mark.parametrize("photo", [0, 20, 70])
def test_neither_a_lamp_nor_a_passing_hand_splits_a_track(shoot, photo, rng):
    face = shoot((photo, at(200, 48)))
    lit = [0.25 * face] * 4 + [np.linspace(0.3, 1.5, 400) * face] * 4
    passing = [np.where(abs(np.arange(400) - x) < 45, 150, face) for x in range(40, 400, 30)]
    for frames in (lit, passing):
        found = numbers(track([add_noise(frame, 3, rng) for frame in frames]))
        assert found[0] == found[-1] == [1]


@pytest.mark.parametrize("photo", [0, 20, 70])
def test_the_noise_of_a_dim_room_does_not_split_a_track(shoot, photo, rng):
    dim = 0.4 * shoot((photo, at(200, 24)))
    found = numbers(track([add_noise(dim, 12, rng) for _ in range(30)], rate=15))
    assert found[-1] == [1]


def test_likeness_is_the_better_half_of_scikit_image_s_patch_matches(shoot):
    a, b = (HEAD.cut(shoot((n, at(200)))[None], at(200)[None])[0][0] for n in (0, 20))
    first, second = (np.log(head + 8.0) - gaussian_filter(np.log(head + 8.0), 6) for head in (a, b))
    matches = [
        match_template(second[y:, x:][:20, :20], first[y + 4 :, x + 4 :][:12, :12]).max()
        for y in range(0, 37, 7)
        for x in range(0, 29, 7)
    ]
    assert likeness(a, b) == pytest.approx(np.sort(matches)[15:].mean(), abs=1e-3)


def test_max_faces_keeps_one_face_until_a_much_larger_one_comes(shoot):
    tracker = EyeTracker(EyeLocator.pretrained(max_faces=1))
    frames = [
        shoot((0, at(100, 28)), *more) for more in ([], [(20, at(280, 31))], [(20, at(280, 46))])
    ]
    assert numbers(track(frames, tracker, rate=1)) == [[1], [1], [2]]


def test_the_image_s_left_eye_comes_first_when_a_head_turns_over(shoot):
    answers = track([shoot((0, at(200, degrees=degrees))) for degrees in range(0, 130, 4)])
    assert numbers(answers) == [[1]] * len(answers)
    assert np.abs(answers[-1][0].eyes - at(200, degrees=128)[::-1]).max() < 4


def test_odd_times_and_frames(clip):
    tracker, frame = EyeTracker(), clip.frames[0]
    calls = [
        (frame, 5),
        (frame, 5),
        (np.dstack([frame] * 3) / 255, 500),
        (frame, 0),
        (frame[9:], 1),
    ]
    assert numbers(tracker.update(*call) for call in calls) == [[1], [1], [1], [2], [3]]
    assert tracker.update(np.zeros((1, 1)), 2) == []
    with pytest.raises(ValueError, match="frame's time"):
        tracker.update(frame, math.nan)


def test_changing_an_answer_does_not_change_the_tracker(clip):
    tracker, expected = EyeTracker(), track(clip.frames[:5])
    for (seconds, frame), [same] in zip(clip, expected, strict=False):
        [face] = tracker.update(frame, seconds)
        assert np.array_equal(face.eyes, same.eyes) and np.array_equal(face.box, same.box)
        face.eyes[:] = face.box[:] = face.visible[:] = face.openness[:] = 0


def test_bad_settings_are_refused_at_once():
    for settings in ({"patience": -1}, {"search_every": "often"}, {"min_cutoff": 0}, {"beta": -1}):
        with pytest.raises(ValueError, match=next(iter(settings))):
            EyeTracker(**settings)
    with pytest.raises(TypeError, match="needs an EyeLocator"):
        EyeTracker(LabelMapDetector())
    with pytest.raises(ValueError, match="train|fit"):  # noqa: RUF043
        EyeTracker(EyeLocator())
    with pytest.raises(ValueError, match="high"):
        BlinkDetector(low=0.6, high=0.4)


def test_nothing_piles_up_as_faces_come_and_go(clip):
    tracker, detector, sizes = EyeTracker(patience=0), BlinkDetector(), []
    for seconds in range(120):
        frame = clip.frames[0] if seconds % 3 else np.zeros_like(clip.frames[0])
        detector.update(tracker.update(frame, seconds), seconds)
        state = {name: value for name, value in vars(tracker).items() if name != "locator"}
        sizes.append(len(pickle.dumps((state, detector))))
    assert tracker.tracks[0].number == 40 and sizes[-1] < sizes[5] + 20


def test_alignment_undoes_a_shift_a_turn_and_a_scaling_despite_a_cover(shoot):
    template, moved = cut_template(shoot((0, at(200))), at(200)), at(203, 38, 6)
    frame = shoot((0, moved))
    assert np.abs(align(frame, template, at(200)) - moved).max() < 0.5
    frame[120:, 210:] = 60
    assert np.abs(align(frame, template, at(200)) - moved).max() < 1.5


def test_correlation_is_pearson_s(rng):
    a, b = rng.integers(0, 256, (2, 24, 24), np.uint8)
    b = a // 2 + b // 2
    assert correlation(a, b) == pytest.approx(np.corrcoef(a.ravel(), b.ravel())[0, 1], abs=1e-3)
    assert correlation(a, np.full_like(a, 9)) == 0


def test_the_filter_with_no_beta_is_scipy_s_first_order_low_pass(rng):
    values, smooth = np.append(0, rng.normal(size=50)), OneEuroFilter(2.0, 0)
    alpha = 1 / (1 + 30 / (2 * np.pi * 2.0))
    expected = lfilter([alpha], [1, alpha - 1], values)
    assert [smooth(value, n / 30) for n, value in enumerate(values)] == pytest.approx(expected)


def test_the_filter_s_cutoff_rises_with_speed():
    # In 1 / 2 pi seconds the velocity becomes half of 16 pi, or 2 units a second: the cutoff is 3.
    smooth = OneEuroFilter(min_cutoff=1, beta=1)
    smooth([0, 0], 0)
    assert smooth([8, -8], 1 / (2 * np.pi), unit=4 * np.pi) == pytest.approx([6, -6])
    off = OneEuroFilter(math.inf)
    assert [off(value, n) for n, value in enumerate([1, 5, 2])] == [1, 5, 2]


def test_a_setting_that_goes_bad_between_frames_is_refused():
    tracker = EyeTracker()
    tracker.locator.radius = -1
    with pytest.raises(ValueError, match="radius"):
        tracker.update(np.zeros((60, 80), np.uint8), 0)
