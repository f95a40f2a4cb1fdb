"""The made-up poses, light and cover that the shipped models learn from, and the extra sets."""

import numpy as np
import pytest

from eyelab.data import load_faces
from eyelab.data.extras import load_eye_crops, load_faceless
from eyelab.data.groups import make_group_photo
from eyelab.data.head import come_close, light_head, turn_head
from eyelab.data.occlusion import close_eyes, cover_eyes, wear_mask
from eyelab.data.splits import PARTS

EYES = np.array([[40.0, 50.0], [80.0, 50.0]])


def dots():
    """A grey face whose pupils are black."""
    rows, columns = np.indices((130, 121))
    from_eye = np.hypot(np.abs(columns - 60) - 20, rows - 50)
    return np.where(from_eye < 3, 0, 100).astype(np.float32)


def at_eyes(pixels):
    return pixels[50, [40, 80]]


@pytest.mark.parametrize("change", [turn_head, light_head, come_close, wear_mask])
def test_the_eyes_stay_where_their_labels_are(change, rng):
    for _ in range(20):
        changed = change(dots(), EYES, rng)
        assert (at_eyes(changed) < 1).all()
        assert not np.allclose(changed, dots())


def test_turning_moves_the_nose_and_not_the_eyes(rng):
    face = dots()
    face[70:75, 59:62] = 255
    moves = [np.argwhere(turn_head(face, EYES, rng) > 180)[:, 1].mean() - 60 for _ in range(30)]
    assert min(moves) < -6 and max(moves) > 6


def test_a_lamp_at_the_side_leaves_the_other_side_dark(rng):
    cheeks = [light_head(dots(), EYES, rng)[75, [35, 85]] for _ in range(40)]
    ratios = [left / right for left, right in cheeks]
    assert min(ratios) < 0.2 and max(ratios) > 5


def test_an_eye_is_covered_exactly_when_it_is_said_to_be():
    for seed in range(40):
        (first, visible), (second, _) = (
            cover_eyes(np.where(dots() == 0, pupil, dots()), EYES, np.random.default_rng(seed))
            for pupil in (np.float32(0), np.float32(50))
        )
        assert (at_eyes(first) != at_eyes(second)).tolist() == visible.tolist()
        assert not visible.all()


def test_closed_lids_hide_the_pupils(rng):
    assert all(close_eyes(dots(), EYES, rng).min() > 10 for _ in range(20))


def test_a_group_photo_has_its_faces_where_it_says(unseen_faces):
    face = unseen_faces.subset([0])
    marked = np.zeros((112, 92), np.uint8)
    for x, y in face.eyes[0].round().astype(int):
        marked[y - 2 : y + 3, x - 2 : x + 3] = 255
    face.images[0] = marked
    photo, eyes = make_group_photo(face, np.zeros((9, 9)), (500, 400), [120, 80], [30, -30])
    columns, rows = eyes.reshape(-1, 2).round().astype(int).T
    assert (photo[rows, columns] == 255).all() and np.mean(photo > 0) < 0.005
    with pytest.raises(ValueError, match="do not fit"):
        make_group_photo(face, marked, (500, 400), [200] * 4)


def test_the_extra_sets_are_split_by_person(public_data):
    sets = [(load_faces, "helen"), (load_faces, "pointing")]
    for load, name in [*sets, (load_eye_crops, "cew"), (load_eye_crops, "mrl")]:
        people = [set(load(part, name).persons) for part in PARTS]
        assert all(people) and len(set.union(*people)) == sum(map(len, people))
    assert set(load_faces("test", "pointing").persons) == {f"pointing-{n}" for n in range(10, 16)}
    assert (
        len(set(load_eye_crops("train", "cew").persons)) < len(load_eye_crops("train", "cew")) / 1.9
    )
    assert not set(load_faceless("train").paths) & set(load_faceless("validation").paths)


@pytest.mark.parametrize("name", ["yale-b", "nir"])
def test_a_test_only_set_cannot_be_trained_on(name):
    with pytest.raises(ValueError, match="reporting only"):
        load_faces("train", name)
