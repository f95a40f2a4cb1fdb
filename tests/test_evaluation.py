"""Holding out, reports, and the preparation of one's own training data."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import center_of_mass

from eyelab import LabelMapDetector
from eyelab.adaptation import fingerprints, save_with_record
from eyelab.adaptation.record import choose_unlearned, unseen
from eyelab.adaptation.training import vary_frame
from eyelab.data import Faces, Frames, load_faces, make_strips
from eyelab.data.sets import ImageFiles
from eyelab.evaluation import (
    DetectorReport,
    LocatorReport,
    are_close_ups,
    describe,
    evaluate,
    hold_out,
    table,
)
from eyelab.evaluation.measuring import STRIPS_PER_FACE
from eyelab.geometry import box_centres, eye_boxes


def faces_of(persons):
    count = len(persons)
    images = [np.full((2, 2), index % 256, np.uint8) for index in range(count)]
    eyes = np.tile([[0.0, 0.0], [100.0, 0.0]], (count, 1, 1))
    return Faces(images, np.arange(count).astype(str), np.array(list(persons)), eyes)


@given(st.text("abcdef", min_size=2, max_size=30), st.floats(0.01, 0.99), st.integers(0, 9))
def test_holding_out_loses_nothing_and_shares_nobody(persons, share, seed):
    training, held = hold_out(faces_of(persons), share, seed)
    assert len(training) and len(held)
    assert sorted(map(int, [*training.names, *held.names])) == list(range(len(persons)))
    assert set(training.persons).isdisjoint(held.persons) or len(set(persons)) == 1


@pytest.mark.parametrize(("persons", "share"), [("a", 0.2), ("ab", 20), ("ab", float("nan"))])
def test_an_impossible_split_is_refused(persons, share):
    with pytest.raises(ValueError, match=r"hold(ing)? out"):
        hold_out(faces_of(persons), share)


def test_images_without_a_person_are_counted_apart():
    assert describe(faces_of("aab3")) == "4 images of 2 people (1 with no person named)"


def test_a_learned_image_rules_out_its_person_unless_nobody_would_be_left():
    faces = faces_of("aabb")
    prints = fingerprints(faces)
    assert unseen(faces, prints[:1]).names.tolist() == ["2", "3"]
    assert unseen(faces, prints[::2]).names.tolist() == ["1", "3"]


@pytest.mark.parametrize("seed", range(6))
def test_a_group_photo_stays_on_one_side(seed):
    faces = replace(faces_of("abcdea"), names=np.array(list("112234")))
    training, held = hold_out(faces, 0.4, seed)
    assert "".join(held.persons) in ("aba", "cd", "e")
    assert set(training.names).isdisjoint(held.names)


@pytest.mark.parametrize("seed", range(6))
def test_a_class_photo_does_not_upset_the_split(seed):
    faces = replace(faces_of("abcdefghij"), names=np.array(list("1111111112")))
    assert len(hold_out(faces, 0.2, seed)[1]) == 2


@pytest.mark.parametrize("seed", range(6))
def test_nothing_learned_or_copied_is_held_out(seed):
    def held(persons, prints, learned):
        faces = faces_of(persons)
        return "".join(faces.persons[choose_unlearned(faces, list(prints), learned, 0.5, seed)])

    assert held("aabbcd", "123456", {"1", "3"}) in ("c", "d", "cd")  # new people come first
    assert held("aabb", "1234", {"1", "3"}) in ("a", "b")  # and then new images
    assert held("aabb", "1234", set("1234")) == ""
    assert held("abcd", "xxyz", set()) in ("abc", "abd", "cd")  # a and b are one picture
    assert held("0123", "xxyz", set()) in ("012", "013", "23")  # with no persons
    first = held("abcdef", "abcdef", set())
    assert held("abcdef", "abcdef", set("abcdef") - set(first)) == first


def test_a_group_photo_is_searched_once_and_is_no_close_up(locator, unseen_faces, tmp_path):
    pair, searched = unseen_faces.subset([0, 20]), []
    PIL.Image.fromarray(np.hstack(list(pair.images))).save(tmp_path / "group.png")
    eyes = pair.eyes + np.reshape([0, 0, 92, 0], (2, 1, 2))
    group = replace(pair, images=ImageFiles([tmp_path / "group.png"] * 2), eyes=eyes)
    locate = locator.locate
    locator.locate = lambda image: searched.append(image) or locate(image)
    assert evaluate(locator, group).score == 1 and len(searched) == 1
    boxes = np.vstack([eye_boxes(each) for each in eyes])
    assert not are_close_ups(Frames(group.images, group.names, group.persons, [boxes] * 2))


def test_the_record_of_learned_images_follows_the_weights(detector, unseen_strips, tmp_path):
    few, path = (unseen_strips.images[:4], unseen_strips.boxes[:4]), tmp_path / "mine.npz"
    save_with_record(detector, path, ["first"])
    LabelMapDetector.load(path).quantise().save(path)
    tuned = LabelMapDetector.pretrained(path, steps=1, progress=False).fit(*few)
    save_with_record(tuned, path, ["second"])
    with np.load(path) as stored:
        assert stored["trained_on"].tolist() == ["first", "second"]
    assert tuned.set_params(init=None, pretrain_steps=0).fit(*few).trained_on_ == set()


def test_a_locators_report_worked_on_paper():
    faces = faces_of("abcd")
    found = faces.eyes + np.reshape([2, 20, np.nan, 7], (4, 1, 1)) * [1, 0]
    report = LocatorReport(faces, found, np.array([False, True, False, False]))
    assert list(report.figures().values()) == [4, 1, 1, 0.25, 0.25, 0.5, 0.75]
    assert report.worst_first().tolist() == [2, 1, 3, 0]


def test_a_detectors_report_worked_on_paper():
    box, none = np.array([[0.0, 0, 10, 10]]), np.empty((0, 4))
    faces = faces_of("abcd")
    frames = Frames(faces.images, faces.names, faces.persons, [box, none, none, box])
    report = DetectorReport(frames, [box * [1, 1, 0.8, 1], none, box, box])
    assert report.overlaps.tolist() == [0.8, 1, 0, 1] and report.worst_first()[0] == 2
    assert report.score == pytest.approx(0.8)


def test_the_labelled_face_is_judged_and_not_the_largest(locator, unseen_faces):
    face = unseen_faces.subset([70])
    large = np.kron(unseen_faces.images[20], np.ones((2, 2), np.uint8))
    photo = np.hstack([np.pad(face.images[0], ((0, 112), (0, 0)), "edge"), large])
    assert locator.score([photo], face.eyes) == 0
    assert evaluate(locator, replace(face, images=[photo])).score == 1


def test_a_detector_is_judged_on_the_usual_strips(detector, unseen_faces):
    strips, report = make_strips(unseen_faces, STRIPS_PER_FACE), evaluate(detector, unseen_faces)
    assert all(map(np.array_equal, report.frames.images, strips.images))
    assert report.score == detector.score(strips.images, strips.boxes)
    assert are_close_ups(strips)


@given(st.integers(0, 1000))
def test_a_varied_frames_box_stays_on_its_eye(seed):
    frame = np.zeros((44, 80), np.uint8)
    frame[18:26, 26:40] = 255
    varied, boxes = vary_frame(frame, np.array([[26.0, 18, 40, 26]]), np.random.default_rng(seed))
    np.testing.assert_allclose(box_centres(boxes)[0], center_of_mass(varied)[::-1], atol=0.1)


def test_naming_only_some_persons_is_refused():
    with pytest.raises(ValueError, match="names no person while other images do"):
        hold_out(faces_of("aab3"))


@pytest.mark.parametrize("walls", [1, 40])
@pytest.mark.parametrize("seed", range(4))
def test_an_image_without_eyes_needs_no_person(walls, seed):
    faces = faces_of([*"aabbccddee", *map(str, range(10, 10 + walls))])
    boxes = [np.ones((2, 4))] * 10 + [np.empty((0, 4))] * walls
    training, held = hold_out(Frames(faces.images, faces.names, faces.persons, boxes), 0.2, seed)
    assert "".join(held.persons[held.has_eyes]) in ("aa", "bb", "cc", "dd", "ee")
    assert (~held.has_eyes).sum() == walls // 5 and len(training) + len(held) == 10 + walls
    assert "no person named" not in describe(training)


@pytest.mark.parametrize("seed", range(4))
def test_roboflows_copies_are_one_photo(seed):
    forms = ["train/{}_jpg.rf.0f3a.jpg", "valid/{}_JPG.rf.Zx9.png", "{}.jpg"]
    forms += ["{}_png.rf.77_jpg.rf.88.jpg", "{}_jpg-rf-" + "a1" * 16 + "_jpg.rf.99.jpg"]
    names = np.array([form.format(f"IMG_{photo}") for photo in range(100, 105) for form in forms])
    faces = replace(faces_of(names), names=names)
    photo = np.arange(25) // 5
    held = np.isin(names, hold_out(faces, 0.4, seed)[1].names)
    assert held.sum() == 10 and len(set(photo[held])) == 2
    prints = fingerprints(faces)
    assert np.array_equal(choose_unlearned(faces, prints, (), 0.4, seed), held)
    assert unseen(faces, prints[:1]).names.tolist() == names[5:].tolist()
    assert describe(faces).endswith("Roboflow's copies of 5 photos)")


def test_the_table_has_a_column_for_each_report():
    faces = load_faces("test", "orl")
    lines = table(perfect=LocatorReport(faces, faces.eyes, np.zeros(100, bool))).splitlines()
    assert lines[:2] == ["               perfect", "faces              100"]
    assert lines[2:4] == ["missed               0", "estimated            0"]
    assert lines[4:] == [f"Err <= {x}     1.000" for x in ("0.025", "0.050", "0.100", "0.250")]
