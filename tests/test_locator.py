import numpy as np
import pytest
from skimage import data
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_val_score

from eyelab import EyeLocator
from eyelab.cascade import training
from eyelab.cascade.baselines import BAGGING, RANDOM_SAMPLING
from eyelab.cascade.face_training import train_face_finder
from eyelab.cascade.fusion import weighting
from eyelab.cascade.negatives import Goals
from eyelab.data import load_faces
from eyelab.data.backgrounds import make_backgrounds
from eyelab.geometry import place_eyes, scale_points, similarity, transform_points
from eyelab.metrics import eye_error, fraction_within
from eyelab.resample import resize, warp

SMALL = {
    "n_cascades": 3,
    "n_stages": 5,
    "n_positives": 4000,
    "sample_size": 800,
    "refiner_steps": 200,
    "progress": False,
}


@pytest.fixture(scope="module")
def trained(train_faces):
    return EyeLocator(**SMALL).fit(train_faces.images, train_faces.eyes)


def paste(page, faces, index, scale, corner):
    """Put a face on `page`, and return where its eyes are."""
    size = (round(92 * scale), round(112 * scale))
    x, y = corner
    page[y : y + size[1], x : x + size[0]] = resize(faces.images[index], size)
    return scale_points(faces.eyes[index], np.divide(size, (92, 112))) + corner


def test_the_papers_method_trains_on_orl(trained, unseen_faces):
    trained.set_params(fusion="weighting", refine=False)
    assert trained.score(unseen_faces.images, unseen_faces.eyes) >= 0.9


def test_the_refiner_brings_the_eyes_closer(locator, unseen_faces):
    def median_error(refine):
        eyes = locator.set_params(refine=refine).predict(unseen_faces.images)
        return np.median(eye_error(unseen_faces.eyes, eyes))

    assert median_error(True) < 0.9 * median_error(False)


def test_one_seed_gives_one_file(trained, train_faces, tmp_path):
    again = clone(trained).fit(train_faces.images, train_faces.eyes[:, ::-1])  # swapped, too
    for name, model in (("first", trained), ("again", again)):
        model.save(tmp_path / name)
    with np.load(tmp_path / "first") as first, np.load(tmp_path / "again") as second:
        assert all(
            np.array_equal(first[key], second[key], first[key].dtype.kind == "f") for key in first
        )


@pytest.mark.parametrize(("settings", "count"), [(RANDOM_SAMPLING, 1), (BAGGING, 3)])
def test_the_baselines_train(settings, count, train_faces, unseen_faces):
    settings = SMALL | settings | {"refiner_steps": 0, "max_features": 20}
    model = EyeLocator(fusion="weighting", **settings).fit(train_faces.images, train_faces.eyes)
    assert len(model.cascades_) == count
    assert model.score(unseen_faces.images, unseen_faces.eyes) >= 0.85


def test_the_paper_preset_turns_our_additions_off(train_faces, unseen_faces):
    model = EyeLocator.preset("paper", **SMALL | {"refiner_steps": 0})
    model.fit(train_faces.images, train_faces.eyes)
    votes = np.concatenate([stage.votes for stage in model.cascades_[0].stages])
    assert (np.ptp(np.abs(votes), axis=1) == 0).all()  # stumps: one strength, and two signs
    assert not any(stage.carry_scores for each in model.cascades_ for stage in each.stages)
    image = unseen_faces.images[0]
    [guess], _ = model.face_finder_.find(image)
    np.testing.assert_array_equal(model.locate(image)[0].eyes, model.locate_eyes(image, guess)[0])


def test_a_clone_of_the_shipped_model_fine_tunes(locator, train_faces):
    copy = clone(locator).set_params(**SMALL | {"n_cascades": 1, "refiner_steps": 5})
    with pytest.raises(NotFittedError):
        copy.locate(train_faces.images[0])
    faces = train_faces.subset(slice(0, None, 4))
    scores = cross_val_score(copy, faces.images, faces.eyes, groups=faces.persons, cv=GroupKFold(2))
    assert scores.min() > 0.9
    negatives = [255 - image for image in faces.images]  # eyes that no shipped cascade takes
    copy.fit(negatives, faces.eyes)
    assert len(copy.cascades_) == len(locator.cascades_) + 1


def test_an_interrupted_fit_keeps_its_finished_cascades(train_faces, monkeypatch):
    def interrupted(*arguments):
        yield next(training.train_cascades_2d(*arguments))
        raise KeyboardInterrupt

    monkeypatch.setitem(training.METHODS, "2d", interrupted)
    with pytest.warns(UserWarning, match="interrupted"):
        model = EyeLocator(**SMALL).fit(train_faces.images, train_faces.eyes)
    assert len(model.cascades_) == 1
    assert model.score(train_faces.images[:30], train_faces.eyes[:30]) > 0.7


def test_own_fusion_and_shape_plug_in(train_faces):
    def shifted(votes):
        x, y = weighting(votes)
        return x, y + 2.8

    cross = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
    settings = SMALL | {"n_cascades": 1, "detection_rate": 0.9, "shapes": [cross], "refine": False}
    model = EyeLocator(fusion="weighting", **settings).fit(train_faces.images, train_faces.eyes)
    assert model.cascades_[0].stages[0].features.shape[1] == 12
    usual = model.predict(train_faces.images[:1])
    moved = model.set_params(fusion=shifted).predict(train_faces.images[:1])
    assert eye_error(usual, moved)[0] == pytest.approx(0.1, abs=0.01)


def test_an_eye_that_no_cascade_finds_is_marked(locator, unseen_faces):
    assert not locator.locate(unseen_faces.images[0])[0].estimated
    assert locator.set_params(fusion=lambda votes: None).locate(unseen_faces.images[0])[0].estimated


def test_every_face_is_returned_largest_first(locator, unseen_faces):
    page = np.full((300, 640), 60, np.uint8)
    places = [(20, 2.2, (400, 20)), (0, 1.5, (10, 100)), (50, 1.0, (220, 40))]
    truth = [paste(page, unseen_faces, *place) for place in places]
    faces = locator.locate(page)
    assert (eye_error(truth, [face.eyes for face in faces]) < 0.1).all()
    for face in faces:
        assert (face.box[:2] < face.eyes).all()
        assert (face.eyes < face.box[2:]).all()
        assert 0.5 <= face.score <= 1


@pytest.mark.parametrize("degrees", [-45, -20, 20, 45])
def test_rolled_faces(degrees, locator, unseen_faces):
    placed = place_eyes((80, 70), 40, degrees)
    pairs = zip(unseen_faces.images, unseen_faces.eyes, strict=True)
    images = [warp(image, similarity(placed, eyes), (160, 160)) for image, eyes in pairs]
    assert locator.score(images, [placed] * len(images)) >= 0.95


@pytest.mark.parametrize(
    ("size", "midpoint"),
    [
        ((72, 76), (36, 22)),
        ((200, 160), (30, 70)),
        ((200, 160), (100, 12)),
        ((200, 160), (170, 110)),
    ],
    ids=["tight crop", "left border", "top border", "corner"],
)
def test_faces_cut_by_the_border(size, midpoint, locator, unseen_faces):
    placed = place_eyes(midpoint, 40)
    pairs = zip(unseen_faces.images, unseen_faces.eyes, strict=True)
    images = [warp(image, similarity(placed, eyes), size) for image, eyes in pairs]
    assert locator.score(images, [placed] * len(images)) >= 0.85


def test_a_large_photo_gives_the_same_eyes(locator, unseen_faces):
    small = unseen_faces.images[0]
    matrix = np.array([[1 / 30, 0, 0], [0, 1 / 30, 0]])
    eyes = transform_points(matrix, locator.predict([warp(small, matrix, (2760, 3360))])[0])
    assert eye_error(locator.predict([small])[0], eyes) < 0.03


@pytest.mark.parametrize("name", ["text", "page", "brick", "grass", "gravel", "coffee", "rocket"])
def test_pictures_without_a_face(name, locator):
    assert locator.locate(getattr(data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (9, 9), (3, 5000), (480, 640)])
def test_blank_and_tiny_images(shape, locator):
    assert np.isnan(locator.predict([np.full(shape, 90, np.uint8)])).all()


@pytest.mark.parametrize(
    "setting", [{"fusion": "voting"}, {"min_face": 0.2}, {"radius": -1}, {"max_faces": 0}]
)
def test_a_bad_setting_is_named(setting, locator, train_faces):
    with pytest.raises(ValueError, match=next(iter(setting))):
        EyeLocator(**SMALL | setting).fit(train_faces.images, train_faces.eyes)
    with pytest.raises(ValueError, match=next(iter(setting))):
        locator.set_params(**setting).locate(np.zeros((50, 50), np.uint8))


@pytest.mark.parametrize("black", [0, 120])
def test_a_faint_photo(black, locator, unseen_faces, rng):
    faint = [(black + 0.05 * image).astype(np.uint8) for image in unseen_faces.images]
    assert locator.score(faint, unseen_faces.eyes) >= 0.95
    assert locator.locate(rng.integers(black, black + 8, (300, 400), np.uint8)) == []


class ShuffledColumn:
    """As in pandas, `[i]` goes by the row's old number, and an array of it holds objects."""

    def __init__(self, values):
        self.values = list(values)

    def __len__(self):
        return len(self.values)

    def __iter__(self):
        return iter(self.values)

    def __getitem__(self, row):
        return self.values[-1 - row]

    def __array__(self, dtype=None, copy=None):
        return np.fromiter(self.values, object)


def test_a_shuffled_column_trains_as_its_list_does(unseen_faces):
    images, eyes = unseen_faces.images[::5], unseen_faces.eyes[::5]
    settings = SMALL | {"n_cascades": 0, "refiner_steps": 5, "learning_rate": 0.01}
    plain = EyeLocator.pretrained(**settings).fit(images, eyes)
    column = EyeLocator.pretrained(**settings).fit(ShuffledColumn(images), ShuffledColumn(eyes))
    np.testing.assert_array_equal(column.predict(images), plain.predict(images))


def test_common_slips_are_named(locator, unseen_faces):
    image, eyes = unseen_faces.images[0], unseen_faces.eyes[0]
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        locator.predict(np.dstack([image] * 3))
    with pytest.raises(ValueError, match="not in fractions"):
        locator.fit([image], [eyes / (92, 112)])
    with pytest.raises(FileNotFoundError, match=r"pretrained\(path\)"):
        locator.set_params(init="gone.npz").fit([image], [eyes])


def test_a_label_outside_its_image_is_refused(train_faces):
    with pytest.raises(ValueError, match="face 0: an eye lies outside"):
        EyeLocator(**SMALL).fit(train_faces.images[:1], train_faces.eyes[:1] + 100)


def test_a_face_finder_trains_from_faces_and_backgrounds(train_faces, unseen_faces):
    finder = train_face_finder(
        train_faces.images,
        train_faces.eyes,
        make_backgrounds(30),
        samples=3000,
        steps=600,
        goals=Goals(stages=5, detection_rate=0.9, false_alarm_rate=0.6, negatives=1000),
        progress=False,
    )
    pairs = zip(unseen_faces.images, unseen_faces.eyes, strict=True)
    errors = [eye_error(eyes, finder.find(image)[0]).min(initial=9) for image, eyes in pairs]
    assert fraction_within(errors, 0.25) > 0.85


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"fusion": "weighting", "refine": False}, 0.98),
        ({"fusion": "cascading", "refine": False}, 0.957),
        ({}, 0.993),
    ],
)
def test_accuracy_on_bioid(settings, least, public_data):
    faces = load_faces("test", "bioid")
    assert EyeLocator.pretrained(**settings).score(faces.images, faces.eyes) >= least
