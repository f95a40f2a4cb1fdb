"""Blinks, from stories that are told one letter a frame."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from eyelab.video import BlinkDetector, EyeTracker, TrackedFace
from eyelab.video.face import OpennessCalibration
from eyelab.video.practice import practice_clip

EYES = np.array([[32.0, 100], [68, 100]])
STATES = {  # the openness and the visibility of both eyes
    "o": ([0.99, 0.99], [True, True]),
    "c": ([0.01, 0.01], [True, True]),
    "~": ([0.4, 0.4], [True, True]),
    "+": ([0.6, 0.6], [True, True]),
    "d": ([0.75, 0.75], [True, True]),  # a dip
    "D": ([0.75, 0.75], [True, False]),
    "w": ([0.01, 0.99], [True, True]),  # a wink
    "h": ([0.99, 0.01], [True, False]),  # open, beside a hand
    "H": ([0.01, 0.99], [True, False]),
    "?": ([0.01, 0.01], [False, False]),
}


def face_of(letter, number=1):
    openness, visible = map(np.array, STATES[letter])
    return TrackedFace(EYES, np.zeros(4, int), 1.0, False, visible, openness, number)


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ("oco", [(1, 2, "blink")]),
        ("o~+~c+~+o", [(4, 8, "blink")]),
        ("occccco", [(1, 6, "blink")]),
        ("occcccco", [(1, 7, "closure")]),
        ("ccoocc", [(4, None, "closure")]),
        ("owwo~o??ohho", []),
        ("hHHh", [(1, 3, "blink")]),
        ("oc?co", [(1, 4, "blink")]),
        ("oc....co", []),
        ("occccccc....co", [(1, None, "closure")]),
        ("ooodo", [(3, 4, "blink")]),
        ("oooddcdo", [(5, 6, "blink")]),
        ("ooodooodo", [(3, 4, "blink"), (7, 8, "blink")]),
        ("ooodddddddooo", []),
        ("ooowo", []),
        ("hhhDh", []),
        ("ooo....do", []),
        ("ddddd~ddd", []),
    ],
)
def test_blinks(story, expected):
    detector, blinks = BlinkDetector(), []
    for number, letter in enumerate(story):
        faces = [face_of("o", 2)] + ([] if letter == "." else [face_of(letter)])
        blinks += detector.update(faces, number / 10)
    blinks += detector.finish()
    assert [(round(10 * b.start), b.end and round(10 * b.end), b.kind) for b in blinks] == expected
    assert all(blink.track == 1 for blink in blinks)


def blinks_at(times, story, **settings):
    detector = BlinkDetector(**settings)
    frames = zip(times, story, strict=True)
    return [
        b for t, each in frames for b in detector.update([face_of(each)], t)
    ] + detector.finish()


def test_nothing_is_inferred_across_missing_frames():
    assert blinks_at([0.96, 1, 1.04, 3.3, 3.34], "oocco") == []
    assert blinks_at([0.96, 1, 1.04, 3.3, 3.34], "oocoo") == []
    assert blinks_at([5, 5.04, 5.08, 0, 0.04], "oocoo") == []


def test_a_slow_clip_is_not_all_gaps():
    assert blinks_at(range(7), "oooccco") == [(1, 3, 6)]


def test_dips_can_be_turned_off():
    times = np.arange(5) / 30
    assert blinks_at(times, "ooodo") and not blinks_at(times, "ooodo", depth=np.inf)


@pytest.mark.parametrize("rate", [12, 16, 30, 60])
def test_dips_count_at_any_level_and_noise_does_not(rate, rng):
    times = np.arange(0, 20, 1 / rate)
    for level in (5, 7, 10):
        moments = np.arange(1, 20, 2) + rng.uniform(-0.3, 0.3, 10)
        lids = np.exp(-(((times[:, None] - moments) / 0.08) ** 2)).sum(axis=1, keepdims=True)
        openness = expit(level + (0.5 - level) * lids + rng.normal(0, 0.3, (len(times), 2)))
        detector, face = BlinkDetector(), face_of("o")
        frames = zip(times, openness, strict=True)
        found = [
            b for t, each in frames for b in detector.update([replace(face, openness=each)], t)
        ]
        assert [blink.start for blink in found] == pytest.approx(moments, abs=0.1)


@pytest.mark.parametrize(
    ("log_odds", "starts"),
    [
        ([8, 8, 8, 8, 2, 0.5, 2, *[4] * 9], [4]),  # a blink on the way to the keyboard
        ([8, 8, 8, 8, 5, 3, 2.5, *[3.5] * 9], []),  # the same look, with no blink
        ([7, 7, 7, 7, 1, 1, 3, 6, 6.5, 1, 1, 6, 7], [4, 9]),  # a double blink
        ([11, 11, 11, 11, 0, 3.5, 3.5, 4, 7, 11], [4]),  # lids that open slowly count once
    ],
)
def test_dips_that_do_not_return_to_their_level(log_odds, starts):
    detector, blinks = BlinkDetector(), []
    for number, value in enumerate(log_odds):
        blinks += detector.update([replace(face_of("o"), openness=expit([value] * 2))], number / 16)
    assert [16 * blink.start for blink in blinks] == starts


def test_a_blink_that_a_long_exposure_smears_is_found_by_its_dip_alone():
    frames = practice_clip().frames[:45] / 255
    frames[32] = frames[29]  # so the lids are shut for two thirds of one exposure
    tracker = EyeTracker()
    exposures = enumerate(frames.reshape(15, 3, 240, 320).mean(axis=1))
    seen = [(tracker.update(frame, number / 10), number / 10) for number, frame in exposures]
    for detector, expected in ((BlinkDetector(), [(1, 1, 1.1)]), (BlinkDetector(depth=np.inf), [])):
        assert [blink for each in seen for blink in detector.update(*each)] == expected


def test_openness_is_judged_against_the_person_s_usual():
    calibrate = OpennessCalibration()
    assert calibrate(face_of("+"), 0) == pytest.approx([0.6, 0.6])
    for letter in "o" * 100 + "c" * 100:  # closed eyes do not lower what is usual
        calibrate(face_of(letter), 0.1)
    odds = 1.5 / 99**0.25
    assert calibrate(face_of("+"), 0) == pytest.approx([odds / (1 + odds)] * 2)


def test_the_practice_clip_s_three_blinks_are_found():
    clip, tracker, detector = practice_clip(), EyeTracker(), BlinkDetector()
    found = [b for t, frame in clip for b in detector.update(tracker.update(frame, t), t)]
    assert (len(clip), clip.closed.sum()) == (180, 18)
    times = [(round(blink.start, 1), round(blink.duration, 1)) for blink in found]
    assert times == [(1.0, 0.1), (3.2, 0.2), (5.0, 0.3)]


@pytest.mark.parametrize(("closed_frames", "expected"), [(2, []), (8, [(1, 0.1, None)])])
def test_a_break_ends_no_blink_and_keeps_a_long_closure(closed_frames, expected):
    detector, story = BlinkDetector(), "o" + "c" * closed_frames
    for number, letter in enumerate(story):
        detector.update([face_of(letter)], number / 10)
    assert detector.update([face_of("o")], len(story) / 10, is_after_break=True) == []
    assert detector.finish() == expected
