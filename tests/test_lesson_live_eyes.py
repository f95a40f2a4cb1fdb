"""Lesson 13: its controls, and other right answers to its exercises."""

import itertools
import re

import numpy as np
from lesson_helpers import assert_controls_work

from eyelab.checks import live_eyes as check
from eyelab.plots.live_eyes import BlinkPlot, SmoothingPlot
from eyelab.video import OneEuroFilter
from eyelab.video.blinks import is_closed
from eyelab.widgets.live_eyes import explore_blinks, explore_smoothing


def smooth(values, rate, min_cutoff, beta):
    one_euro = OneEuroFilter(min_cutoff, beta)
    return [one_euro(value, number / rate) for number, value in enumerate(values)]


def test_the_smoothing_controls(rng):
    seconds = np.arange(120) / 30
    truth = 50 * np.sin(seconds.clip(2))
    plot = SmoothingPlot(
        seconds,
        truth,
        truth + rng.normal(0, 0.2, 120),
        lambda values, *settings: np.array(smooth(values, 30, *settings)),
        lambda x: (x[:60].std(), np.abs(x - truth).mean()),
    )
    assert_controls_work(explore_smoothing(plot))


def test_the_blink_controls():
    def decide(openness, low, high):
        def step(closed, value):
            return is_closed(value, closed, low, high)

        return list(itertools.accumulate(openness, step, initial=False))[1:]

    plot = BlinkPlot(np.repeat([1, 0, 1, 0.4, 1], [20, 3, 20, 9, 20]), 1, decide)
    explorer = explore_blinks(plot)
    assert_controls_work(explorer)
    for gap, frames, count in ((0, 1, 2), (0.3, 1, 1), (0.3, 7, 0)):
        plot.update(gap, frames)
        assert plot.axes["openness"].get_title().endswith(f"count {count}")


def test_other_right_answers_pass():
    def blink_lengths(closed):
        text = "".join("c" if each else "o" for each in closed)
        return np.array([len(run) for run in re.findall("c+", text.strip("c"))])

    def match_faces(distances, limit):
        matches = [-1] * len(distances)
        for track, face in sorted(np.ndindex(distances.shape), key=distances.__getitem__):
            if distances[track, face] <= limit and matches[track] < 0 and face not in matches:
                matches[track] = face
        return matches

    answers = {"one_euro": smooth, "blink_lengths": blink_lengths, "match_faces": match_faces}
    for name, answer in answers.items():
        verdict = getattr(check, name).judge(answer)
        assert verdict.status == "passed", verdict.message
