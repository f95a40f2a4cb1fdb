"""Lesson 11's controls and exercises."""

import io

import numpy as np
import PIL.Image
import pytest
from lesson_helpers import assert_controls_work
from scipy import ndimage
from sklearn.metrics import average_precision_score, precision_recall_curve

from eyelab.checks import finding_faces as check
from eyelab.plots import finding_faces as plots
from eyelab.plots.captions import encode
from eyelab.widgets import finding_faces as widgets

PHOTOS = list(np.random.default_rng(0).integers(0, 256, (2, 40, 60), np.uint8))
BOXES = np.array([[2.0, 2, 12, 12], [4, 2, 14, 12], [30, 20, 45, 35]])
SCORES, IS_RIGHT = np.array([0.8, 0.7, 0.5]), np.array([True, False, True])
TRUTHS = [BOXES[[0, 2]]] * 2


def threshold_plot():
    answers = [(BOXES, SCORES, IS_RIGHT), (BOXES, SCORES + 0.05, IS_RIGHT)]
    return plots.ThresholdPlot(PHOTOS, TRUTHS, answers)


def scale_step():
    pyramids = {1.5: [PHOTOS[0], PHOTOS[1][:27, :40]], 2.0: [PHOTOS[0], PHOTOS[1][:20, :30]]}
    plot = plots.ScaleStepPlot(pyramids, 16, [30, 40], {1.5: [0.8, 0.7], 2.0: [0.8, 0.5]})
    assert plot.update(2.0).axes["levels"].get_title() == "Step 2.0: 2 levels, 1,200 windows"
    return widgets.explore_scale_step(plot)


def overlap():
    scenes = [(PHOTOS[0], TRUTHS[0], BOXES, SCORES)]
    plot = plots.OverlapPlot(scenes, lambda _, __, limit: [0, 1, 2] if limit > 0.7 else [0, 2])
    return widgets.explore_overlap(plot)


def threshold():
    return widgets.explore_threshold(threshold_plot())


def steps():
    kept = [{"first": BOXES.repeat(99, axis=0), "last": BOXES}, {"first": BOXES, "last": BOXES[:0]}]
    return widgets.explore_steps(plots.StepsPlot(PHOTOS, TRUTHS, kept))


@pytest.mark.parametrize("explorer", [scale_step, overlap, threshold, steps])
def test_each_control_changes_the_picture(explorer):
    assert_controls_work(explorer())


def test_the_curve_is_scikit_learns_where_every_face_has_an_answer():
    plot = threshold_plot()
    precision, recall, _ = precision_recall_curve(np.tile(IS_RIGHT, 2), plot.scores)
    np.testing.assert_allclose([plot.precision, plot.recall], [precision[-2::-1], recall[-2::-1]])
    assert plot.update(0.72).axes["curve"].get_title().endswith("precision 0.67, recall 0.50")


def test_a_saved_figure_keeps_its_greys_grey():
    plot = plots.PhotoRow({"photo": PHOTOS[0]}, TRUTHS, [BOXES])
    saved = np.array(PIL.Image.open(io.BytesIO(encode(plot.pixels(2), "webp"))), int)
    near_colour = ndimage.maximum_filter(np.ptp(plot.pixels(2), axis=2), 33) > 0
    assert np.ptp(saved[~near_colour], axis=1).max() <= 6
    assert np.abs(saved - plot.pixels(2)).mean() < 2


def count_by_recursion(width, height, window, step):
    if width < window or height < window:
        return 0
    here = np.lib.stride_tricks.sliding_window_view(np.empty((height, width)), (window, window))
    smaller = count_by_recursion(int(width // step), int(height // step), window, step)
    return here[..., 0, 0].size + smaller


def soften_with_lists(overlaps, scores):
    waiting, done = dict(enumerate(scores.astype(np.float32))), {}
    while waiting:
        best = max(waiting, key=waiting.get)
        done[best] = waiting.pop(best)
        waiting = {box: score * (1 - overlaps[box, best]) for box, score in waiting.items()}
    return [done[box] for box in sorted(done)]


def precision_from_scikit_learn(scores, is_right, face_count):
    found = is_right.sum()
    return average_precision_score(is_right, scores) * found / face_count if found else 0


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        (check.count_windows, count_by_recursion),
        (check.soft_suppression, soften_with_lists),
        (check.average_precision, precision_from_scikit_learn),
    ],
)
def test_a_differently_written_answer_passes(exercise, answer):
    verdict = exercise.judge(answer)
    assert verdict.status == "passed", verdict.message


def test_rounding_a_level_up_cannot_loop_for_ever():
    for case in check.count_windows.all_cases:
        assert np.ceil(case.inputs["window"] / case.inputs["step"]) < case.inputs["window"]
