"""The detector with boxes of other sizes than ours."""

import numpy as np
import PIL.Image
import pytest

from eyelab import LabelMapDetector
from eyelab.adaptation import adapt
from eyelab.cli import main
from eyelab.data import Label, make_strips, read_faces, write_csv
from eyelab.evaluation import evaluate
from eyelab.geometry import box_centres, boxes_around, clip_boxes, eye_distance
from eyelab.sdae.box_scale import OURS, measure_box_scale, stretch_boxes

BRIEF = {"steps": 200, "checker_steps": 150, "progress": False}


def relabelled(faces, copies, box):
    """The strips whose eyes are both whole, with boxes of `box` eye distances."""
    frames, labels = [], []
    strips = make_strips(faces, copies)
    for frame, boxes in zip(strips.images, strips.boxes, strict=True):
        if len(boxes) == 2 and (boxes > 0).all() and (boxes[:, 2:] < (480, 268)).all():
            eyes = box_centres(boxes)
            frames.append(frame)
            labels.append(
                clip_boxes(boxes_around(eyes, np.multiply(box, eye_distance(eyes))), (480, 268))
            )
    return frames, labels


@pytest.mark.parametrize("box", [(0.22, 0.14), (0.3, 0.3), (0.715, 0.715)])
def test_fine_tuning_learns_the_users_boxes(box, train_faces, unseen_faces, tmp_path):
    model = LabelMapDetector.pretrained(**BRIEF).fit(*relabelled(train_faces, 1, box))
    model.save(tmp_path / "mine.npz")
    model = LabelMapDetector.load(tmp_path / "mine.npz")
    assert model.box_scale_ * (0.55, 0.35) == pytest.approx(box, rel=0.01)
    assert model.score(*relabelled(unseen_faces, 3, box)) > 0.9


def test_frames_with_one_eye_are_measured_against_the_starting_model(train_faces, unseen_faces):
    def left_halves(frames, labels):
        cuts = [int(box_centres(boxes)[:, 0].mean()) for boxes in labels]
        halves = [frame[:, :cut] for frame, cut in zip(frames, cuts, strict=True)]
        return halves, [boxes[:1] for boxes in labels]

    train, test = (left_halves(*relabelled(f, 1, (0.3, 0.3))) for f in (train_faces, unseen_faces))
    model = LabelMapDetector.pretrained(**BRIEF).fit(*train)
    assert model.box_scale_ * (0.55, 0.35) == pytest.approx((0.3, 0.3), rel=0.1)
    assert model.score(*test) > 0.9


def test_eye_centres_leave_a_models_boxes_as_they_are(train_faces, unseen_faces, monkeypatch):
    monkeypatch.setattr("eyelab.adaptation.training.TRAINING_FRAMES", 100)
    model = LabelMapDetector.pretrained(steps=1, checker_steps=0, progress=False)
    model.box_scale_ = np.array([0.55, 0.65])
    adapt(model, train_faces.subset(slice(20)))
    assert model.box_scale_ == pytest.approx([0.55, 0.65], rel=0.01)
    assert evaluate(model, unseen_faces.subset(slice(None, None, 3))).score > 0.9


def test_our_own_boxes_and_the_papers_method_are_learned_as_they_are(train_faces):
    strips = make_strips(train_faces.subset(slice(20)))
    assert measure_box_scale(zip(strips.images, strips.boxes, strict=True), None) is OURS
    paper = LabelMapDetector(fixed_frame=True, hidden=(4, 4), pretrain_steps=0, **BRIEF)
    paper.fit(*relabelled(train_faces.subset(slice(20)), 1, (0.3, 0.3)))
    assert paper.box_scale_.tolist() == [1, 1]


def test_a_box_that_the_frame_cuts_off_keeps_its_eyes_centre():
    # The whole box would be 110 by 70 around (30, 100).
    half = stretch_boxes(np.array([[0.0, 65, 85, 135]]), OURS, OURS / 2, (480, 268))
    assert half.tolist() == [pytest.approx([2.5, 82.5, 57.5, 117.5])]
    # In a frame 50 high, it is cut at the top and at the bottom.
    half = stretch_boxes(np.array([[100.0, 0, 210, 50]]), OURS, OURS / 2, (480, 50))
    assert half.tolist() == [pytest.approx([127.5, 7.5, 182.5, 42.5])]
    assert stretch_boxes(np.empty((0, 4)), OURS, OURS / 2, (9, 9)).shape == (0, 4)


def test_no_box_comes_from_a_map_below_the_threshold(detector, unseen_strips, monkeypatch):
    draw = detector.draw_map
    monkeypatch.setattr(detector, "draw_map", lambda small: 0.85 * draw(small))
    frame = unseen_strips.images[0]
    assert [len(detector.set_params(threshold=t).detect(frame)) for t in (0.7, 0.9)] == [2, 0]


def test_boxes_on_whole_photos_set_the_size_too(train_faces, tmp_path, monkeypatch):
    monkeypatch.setattr("eyelab.adaptation.training.TRAINING_FRAMES", 100)
    labels = []
    for number, eyes in enumerate(train_faces.eyes[:20]):
        PIL.Image.fromarray(train_faces.images[number]).save(tmp_path / f"{number}.png")
        boxes = boxes_around(eyes, np.full(2, 0.3 * eye_distance(eyes)))
        labels.append(Label(f"{number}.png", boxes=boxes))
    write_csv(tmp_path / "labels.csv", labels)
    brief = ["--hold-out=0", "--set=steps=1", "--set=checker_steps=0", "-q"]
    assert main(["train", "detector", str(tmp_path), "-o", str(tmp_path / "m.npz"), *brief]) == 0
    scale = LabelMapDetector.load(tmp_path / "m.npz").box_scale_
    assert scale * (0.55, 0.35) == pytest.approx((0.3, 0.3), rel=0.02)

    faces = read_faces(tmp_path).subset(slice(10))  # as lesson 10 reads them
    model = LabelMapDetector.pretrained(steps=1, checker_steps=0, progress=False)
    assert evaluate(model, faces).score < 0.5
    adapt(model, faces)
    assert evaluate(model, faces).score > 0.9
    assert (faces + train_faces.subset([0])).box_sizes is None
