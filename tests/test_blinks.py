"""Blinks, from stories that are told one letter a frame."""

import numpy as np
import pytest

from eyelab.video import BlinkDetector, TrackedFace
from eyelab.video.blinks import OpennessCalibration

EYES = np.array([[32.0, 100], [68, 100]])
STATES = {  # the openness and the visibility of both eyes
    "o": ([0.99, 0.99], [True, True]),
    "c": ([0.01, 0.01], [True, True]),
    "~": ([0.4, 0.4], [True, True]),
    "+": ([0.6, 0.6], [True, True]),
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
        ("oc?.co", [(1, 5, "blink")]),
        ("oc....co", [(1, None, "closure")]),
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


def test_openness_is_judged_against_the_person_s_usual():
    calibrate = OpennessCalibration()
    assert calibrate(face_of("+"), 0) == pytest.approx([0.6, 0.6])
    for letter in "o" * 100 + "c" * 100:  # closed eyes do not lower what is usual
        calibrate(face_of(letter), 0.1)
    odds = 1.5 / 99**0.25
    assert calibrate(face_of("+"), 0) == pytest.approx([odds / (1 + odds)] * 2)
