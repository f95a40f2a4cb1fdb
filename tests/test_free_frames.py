"""The detectors on frames of any shape, with eyes of any size or with none."""

import numpy as np
import pytest
import scenes
from skimage import data

from eyelab import LabelMapDetector
from eyelab.data import make_free_frames, make_strips
from eyelab.data.extras import load_faceless
from eyelab.geometry import box_centres, eye_distance
from eyelab.sdae.examples import Examples
from eyelab.sdae.scale_search import training_zoom, zoomed_size

SCENERY = ("text", "page", "brick", "grass", "gravel", "coffee", "rocket", "coins", "moon", "clock")


@pytest.fixture(scope="module", params=LabelMapDetector.shipped)
def shipped(request):
    return LabelMapDetector.pretrained(request.param)


def test_free_frames_follow_their_protocol(unseen_faces):
    frames = make_free_frames(unseen_faces, 4)
    assert {image.shape for image in frames.images} == {(h, 480) for h in (480, 360, 270, 160)}
    whole = [b for b in frames.boxes if len(b) == 2 and b.min() > 0 and b.max() < 480]
    distances = eye_distance(box_centres(whole)) / 480
    assert 0.25 <= distances.min() < 0.27 and 0.5 < distances.max() <= 0.6
    assert 0.05 < np.mean([len(boxes) == 0 for boxes in frames.boxes]) < 0.15


@pytest.mark.parametrize("heights", [(480, 360, 270, 160), (120,), (640,)], ids=str)
def test_frames_of_any_shape(heights, shipped, unseen_faces):
    frames = make_free_frames(unseen_faces, heights=heights)
    assert shipped.score(frames.images, frames.boxes) > 0.93


def test_dark_frames(shipped, unseen_faces):
    frames = make_free_frames(scenes.changed(unseen_faces, scenes.dimmed))
    assert shipped.score(frames.images, frames.boxes) > 0.9


def test_a_single_eye(shipped, unseen_faces):
    frames = scenes.single_eyes(unseen_faces)
    assert shipped.score(frames.images, frames.boxes) > 0.8


def test_pictures_without_eyes_get_no_box(shipped):
    assert sum(len(shipped.detect(getattr(data, name)())) > 0 for name in SCENERY) <= 1


def test_photos_of_scenery_get_no_box(shipped, public_data):
    assert np.mean([len(boxes) == 0 for boxes in shipped.predict(load_faceless())]) >= 0.95


@pytest.mark.parametrize("shape", [(1, 5000), (5000, 1), (3, 2)])
def test_an_absurd_shape_stays_small(shape, shipped):
    assert shipped.detect(np.zeros(shape, np.uint8)).shape == (0, 4)
    assert np.prod(zoomed_size(shape, 80)) <= 80 * 240


def test_the_map_keeps_the_frames_shape_and_shows_the_eyes_found(detector, unseen_faces):
    frames = make_free_frames(unseen_faces.subset(slice(20)), heights=[640])
    for frame in frames.images:
        label_map = detector.predict_map(frame)
        assert label_map.shape == (40, 30)
        if len(boxes := detector.detect(frame)):
            columns, rows = (box_centres(boxes) / 16).astype(int).T
            assert label_map[rows, columns].max() > 3 * label_map.mean()
    assert detector.set_params(fixed_frame=True).predict_map(frames.images[0]).shape == (16, 30)


def test_training_picks_the_zoom_that_makes_eyes_their_usual_size():
    frame, box = np.zeros((300, 400), np.uint8), np.array([0, 0, 20.0, 20])
    zooms = [
        training_zoom(frame, np.array([box, np.add(box, (d, 0, d, 0))]), 30)
        for d in (180, 100, 240)
    ]
    assert zooms == [1, 1.77, 0.75]


def test_patches_come_from_all_of_each_frame_and_never_from_between_two(rng):
    frames = [np.full(shape, level, np.uint8) for level, shape in enumerate([(9, 4), (2, 12)], 1)]
    frames[0][-1, -1] = 7
    labelled = [(frame, np.empty((0, 4))) for frame in frames]
    patches, _ = Examples(labelled, True, 3, 0, False).draw(999, rng)
    assert {tuple(np.unique(patch).tolist()) for patch in patches} == {(1,), (1, 7), (2,)}


def test_fine_tuning_on_another_shape_keeps_the_search(detector, train_faces, unseen_faces):
    frames = make_free_frames(train_faces, heights=[480])
    detector.set_params(steps=200, progress=False).fit(frames.images, frames.boxes)
    test = make_free_frames(unseen_faces)
    assert detector.score(test.images, test.boxes) > 0.93
    assert sum(len(detector.detect(getattr(data, name)())) > 0 for name in SCENERY) <= 2


def test_a_new_detector_can_learn_a_checker_and_search(train_faces, unseen_faces):
    strips = make_strips(train_faces, 12, size=(120, 67))
    settings = {"pretrain_steps": 0, "steps": 1500, "checker_steps": 1000, "progress": False}
    detector = LabelMapDetector(**settings).fit(strips.images, strips.boxes)
    test = make_free_frames(unseen_faces)
    searched = detector.score(test.images, test.boxes)
    assert searched > detector.set_params(fixed_frame=True).score(test.images, test.boxes) + 0.1
