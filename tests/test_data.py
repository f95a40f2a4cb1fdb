"""The built-in faces, the splits, the strip protocol and augmentation."""

from itertools import combinations

import numpy as np
import pooch
import pytest
from scipy.ndimage import center_of_mass

from eyelab.data import Faces, data_folder, load_faces, make_strips
from eyelab.data.augment import augment, draw_spectacles, light_from_side
from eyelab.data.orl import read_orl
from eyelab.data.sets import ImageFiles
from eyelab.data.splits import PARTS
from eyelab.data.strips import draw_placement

LEVEL_EYES = np.array([[60.0, 90.0], [140.0, 90.0]])


def dotted_face(eyes=LEVEL_EYES):
    """A black photo with a bright spot on each eye."""
    rows, columns = np.mgrid[:200, :200]
    spots = sum(np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 12) for x, y in eyes)
    return Faces([(spots * 255).astype(np.uint8)], np.array(["a"]), np.array(["p"]), eyes[None])


def test_orl_is_whole_and_its_labels_lie_on_dark_eyes():
    faces = read_orl()
    assert repr(faces) == "Faces(398 images of 40 people)"
    images = np.array(faces.images, dtype=float)
    assert images.shape == (398, 112, 92)
    # One stray byte would shift the rows below it, and carry the right edge round to the left.
    assert np.abs(np.diff(images, axis=1)).mean(axis=(1, 2)).max() < 15
    x, y = faces.eyes.round().astype(int).T
    each = np.arange(398)
    assert (images[each, y, x] < images[each, y + 12, x]).mean() > 0.95
    assert (x[0] < x[1]).all()


@pytest.mark.parametrize("name", ["orl", "muct", "cuhk"])
def test_no_person_or_image_is_in_two_parts(request, name):
    if name != "orl":
        request.getfixturevalue("public_data")
    parts = [load_faces(part, name) for part in PARTS]
    assert len(parts[0]) > len(parts[1]) + len(parts[2]) and all(parts)
    for first, second in combinations(parts, 2):
        assert set(first.persons).isdisjoint(second.persons)
        assert set(first.names).isdisjoint(second.names)


def test_bioid_is_for_testing_only(public_data):
    faces = load_faces("test", "bioid")
    assert len(faces) == 1521 and faces.images[0].shape == (286, 384)
    assert (faces.eyes[:, 0, 0] < faces.eyes[:, 1, 0]).all()
    with pytest.raises(ValueError, match="reporting only"):
        load_faces("train", "bioid")


def test_defaults(monkeypatch):
    monkeypatch.setenv("EYELAB_DATA", "")
    assert set(load_faces("test").persons) == {f"s{number}" for number in range(31, 41)}
    assert data_folder() == pooch.os_cache("eyelab")
    with pytest.raises(ValueError, match="part must be"):
        load_faces("dev")
    with pytest.raises(ValueError, match="the face sets are"):
        load_faces("test", "lfw")


def test_subsets_and_sums_keep_rows_together_and_read_no_file(tmp_path):
    names = np.array(list("abc"))
    eyes = np.arange(12.0).reshape(3, 2, 2)
    faces = Faces(ImageFiles(tmp_path / name for name in names), names, names, eyes)
    mixed = faces.subset([2, 0]) + faces.subset(names == "b") + faces.subset(slice(1))
    assert [path.name for path in mixed.images.paths] == mixed.names.tolist() == list("caba")
    assert mixed.eyes[:, 0, 0].tolist() == [8, 0, 4, 0]
    assert len(faces.subset(names == "z")) == 0


def test_placements_follow_the_protocol():
    rng = np.random.default_rng(0)
    placed = np.array([draw_placement(LEVEL_EYES, rng) for _ in range(1500)])
    across, down = (placed[:, 1] - placed[:, 0]).T
    distance, turn = np.hypot(across, down), np.degrees(np.arctan2(down, across))
    x, y = placed.mean(axis=1).T + 0.5
    eyeless = y < 0
    assert (distance.min() / 480, distance.max() / 480) == pytest.approx((0.38, 0.52), abs=0.002)
    assert (turn.min(), turn.max()) == pytest.approx((-10, 10), abs=0.1)
    assert 110 < np.abs(x - 240).max() <= 120
    assert 65 < np.abs(y[~eyeless] - 134).max() <= 67
    assert eyeless.mean() == pytest.approx(0.1, abs=0.025)
    assert y[eyeless] == pytest.approx(-0.4 * distance[eyeless])


def test_boxes_sit_on_the_eyes():
    strips = make_strips(dotted_face(np.array([[60.0, 84.0], [140.0, 96.0]])), 60)
    assert set(strips.persons) == {"p"} and {len(boxes) for boxes in strips.boxes} == {0, 2}
    whole = 0
    for image, boxes in zip(strips.images, strips.boxes, strict=True):
        assert image.shape == (268, 480) and (image.max() > 200) == bool(len(boxes))
        if len(boxes) and (boxes > 0).all() and (boxes[:, 2:] < (480, 268)).all():
            whole += 1
            left = np.arange(480) < boxes[:, ::2].mean()
            spots = np.array([center_of_mass(image * side)[::-1] for side in (left, ~left)])
            half = np.array([0.55, 0.35]) * np.linalg.norm(spots[1] - spots[0]) / 2
            assert boxes == pytest.approx(np.hstack([spots - half, spots + half]) + 0.5, abs=0.2)
        elif len(boxes):
            areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
            assert areas.min() >= 0.6 * areas.max()
    assert 10 < whole < 55


def test_one_seed_gives_the_same_strips_at_any_size():
    large, again = (make_strips(dotted_face(), 5, random_state=3) for _ in range(2))
    small = make_strips(dotted_face(), 5, size=(120, 67), random_state=3)
    assert np.array_equal(large.images, again.images)
    assert not np.array_equal(large.images, make_strips(dotted_face(), 5).images)
    assert np.vstack(small.boxes) * 4 == pytest.approx(np.vstack(large.boxes))
    shrunk = np.reshape(large.images, (5, 67, 4, 120, 4)).mean(axis=(2, 4))
    assert np.corrcoef(shrunk.ravel(), np.ravel(small.images))[0, 1] > 0.99


def test_augmenting_is_seeded_and_changes_only_the_copy():
    image = dotted_face().images[0]
    results = [augment(image, LEVEL_EYES, np.random.default_rng(seed)) for seed in (0, 0, 1, 2, 3)]
    assert np.array_equal(image, dotted_face().images[0])
    assert np.array_equal(results[0], results[1]) and not np.array_equal(results[1], results[2])
    typical = np.median(results, axis=0)[:, :100]
    assert center_of_mass(typical > typical.max() * 0.7) == pytest.approx((90, 60), abs=1)


def test_side_light_on_paper():
    lit = light_from_side(np.ones((200, 200), np.float32), LEVEL_EYES, 0.5)
    gain = np.exp(0.5 * np.tanh(1))  # at each eye, half an eye distance from the middle
    assert lit[0, [60, 100, 140]] == pytest.approx([1 / gain, 1, gain])


@pytest.mark.parametrize("seed", range(5))
def test_spectacles_stay_near_the_eyes(seed):
    pixels = np.full((200, 200), 0.4, np.float32)
    draw_spectacles(pixels, LEVEL_EYES, np.random.default_rng(seed))
    changed = pixels != np.float32(0.4)
    assert changed[90, [60, 140]].all() and not changed[:35].any() and not changed[150:].any()
    assert pixels.min() >= 0 and pixels.max() <= 1
