import ast
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold

from eyelab import LabelMapDetector
from eyelab.data import load_faces, make_strips
from eyelab.estimator import MODELS
from eyelab.resample import resize

TINY = {"hidden": (24, 12), "pretrain_steps": 5, "steps": 20, "progress": False}


@pytest.fixture(scope="module")
def strips(train_faces):
    return make_strips(train_faces, 12, size=(80, 44))


@pytest.fixture(scope="module")
def few(strips):
    return strips.subset(slice(0, None, 50))


def weights(detector):
    return np.concatenate([np.ravel(array) for array in detector.network_.parameters])


def test_training_finds_the_eyes_of_unseen_people(strips, unseen_strips):
    detector = LabelMapDetector(pretrain_steps=100, steps=1500, progress=False)
    detector.fit(strips.images, strips.boxes)
    assert detector.score(unseen_strips.images, unseen_strips.boxes) > 0.85
    assert [(phase, len(losses)) for phase, losses in detector.history_.items()] == [
        ("DAE 1", 100),
        ("DAE 2", 100),
        ("fine-tuning", 1500),
    ]
    assert all(np.mean(losses[-10:]) < losses[0] for losses in detector.history_.values())


def test_one_seed_gives_one_result(few):
    first, again, other = (
        weights(LabelMapDetector(random_state=seed, **TINY).fit(few.images, few.boxes))
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("phase", ["DAE 1", "DAE 2", "fine-tuning"])
def test_an_interrupted_model_is_kept_and_says_if_it_has_seen_no_labels(phase, few, tmp_path):
    seen = []

    def interrupt(detector, current, step):
        if (current, step) == (phase, 3):
            seen.append(detector.predict_map(few.images[0]))
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="interrupted") as caught:
        detector = LabelMapDetector(**TINY).fit(few.images, few.boxes, interrupt)
    told = [warning for warning in caught if "cannot find eyes yet" in str(warning.message)]
    assert [warning.filename for warning in told] == [__file__] * (phase != "fine-tuning")
    assert detector.interrupted_
    detector.save(tmp_path / "model.npz")
    loaded = LabelMapDetector.load(tmp_path / "model.npz")
    np.testing.assert_allclose(loaded.predict_map(few.images[0]), seen[0], atol=1e-5)


def test_the_paper_preset_builds_the_papers_network(few):
    detector = LabelMapDetector.preset("paper", pretrain_steps=1, steps=1, progress=False)
    detector.fit(few.images, few.boxes)
    assert repr(detector.network_) == (
        "Network(1296-2048-1024-2048-1296; sigmoid, sigmoid, sigmoid, sigmoid)"
    )
    assert detector.predict_map(few.images[0]).shape == (44, 80)


def test_own_noise_and_penalty_plug_in(few, tmp_path):
    def dim(x, level, rng):
        return x * level

    def l1(activations, target):
        return float(activations.mean(axis=0).sum()), np.full_like(
            activations, 1 / len(activations)
        )

    usual, *changed = (
        LabelMapDetector(**TINY, **own).fit(few.images, few.boxes)
        for own in ({}, {"noise": dim}, {"sparsity_penalty": l1})
    )
    assert not any(np.array_equal(weights(usual), weights(other)) for other in changed)
    changed[0].save(tmp_path / "own.npz")
    with pytest.raises(ValueError, match="own function dim"):
        LabelMapDetector.load(tmp_path / "own.npz").fit(few.images, few.boxes)


def test_a_clone_of_a_shipped_model_fine_tunes(detector, few, unseen_strips):
    copy = clone(detector).set_params(steps=10, progress=False)
    with pytest.raises(NotFittedError):
        copy.detect(few.images[0])
    copy.fit(few.images, few.boxes)
    assert not np.array_equal(weights(copy), weights(detector))
    assert copy.score(unseen_strips.images, unseen_strips.boxes) > 0.95


def test_grid_search_by_person(detector, few):
    search = GridSearchCV(
        detector.set_params(steps=1, progress=False), {"threshold": [1.0, 0.6]}, cv=GroupKFold(2)
    )
    search.fit(few.images, few.boxes, groups=few.persons)
    assert search.best_params_ == {"threshold": 0.6}


def test_a_failed_fit_leaves_the_model_as_it_was(detector, few):
    before = weights(detector)
    with pytest.raises(ValueError, match="frame 1: a box lies outside"):
        detector.fit(few.images[:2], [[], [[300, 0, 320, 9]]])
    with pytest.raises(ValueError, match="2 images and 1 labels"):
        detector.fit(few.images[:2], [[]])
    np.testing.assert_array_equal(weights(detector), before)


@pytest.mark.parametrize(
    "setting",
    [
        {"noise": "pink"},
        {"hidden": (8,)},
        {"steps": 1.5},
        {"pretrain_steps": -1},
        {"patch_size": 99},
        {"frame_size": (5000, 22)},  # such a model could be saved, but not loaded
        {"activation": "x"},
        {"stride": 99},
        {"loss": "x"},
        {"optimiser": "x"},
        {"sparsity_penalty": "x"},
        {"sparsity_target": 0},
        {"fine_tune_target": 1, "fine_tune_sparsity": 0.1},
    ],
)
def test_a_bad_setting_is_named(setting, few):
    with pytest.raises(ValueError, match=f"^(each of )?{next(iter(setting))} must"):
        LabelMapDetector(**TINY | setting).fit(few.images, few.boxes)


def test_the_docstring_explains_every_parameter_with_its_default():
    listed = dict(re.findall(r"^ *(\w+) : .*, default=(.*)$", LabelMapDetector.__doc__, re.M))
    defaults = {name: ast.literal_eval(text) for name, text in listed.items()}
    assert defaults == LabelMapDetector().get_params()


def test_common_mistakes_are_named(detector, few):
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        detector.predict(np.dstack([few.images[0]] * 3))
    with pytest.raises(ValueError, match="not in fractions"):
        detector.fit(few.images, [boxes / (480, 268, 480, 268) for boxes in few.boxes])
    with pytest.warns(UserWarning, match="hidden has no effect"):
        detector.set_params(hidden=(9, 9), steps=1, progress=False).fit(few.images, few.boxes)


def test_boxes_are_in_the_coordinates_of_the_frame_passed(detector, unseen_strips):
    frame = next(
        f for f, b in zip(unseen_strips.images, unseen_strips.boxes, strict=True) if len(b)
    )
    boxes = detector.detect(frame)
    assert boxes[0, 0] < boxes[1, 0]
    np.testing.assert_allclose(detector.detect(resize(frame, (960, 536))), boxes * 2, atol=2)


def test_stride_applies_without_a_refit(detector, unseen_strips):
    frame = unseen_strips.images[0]
    coarse = detector.predict_map(frame)
    assert not np.array_equal(detector.set_params(stride=1).predict_map(frame), coarse)
    with pytest.raises(ValueError, match="stride"):
        detector.set_params(stride=99).detect(frame)


@pytest.mark.parametrize("name", LabelMapDetector.shipped)
@pytest.mark.parametrize("shape", [(1, 1), (268, 480)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_has_no_eyes(name, shape, level):
    frame = np.full(shape, level, np.uint8)
    assert LabelMapDetector.pretrained(name).detect(frame).shape == (0, 4)


def test_the_shipped_models_are_as_described():
    assert (MODELS / "compact.npz").stat().st_size < 1e6
    network = LabelMapDetector.pretrained("paper").network_
    assert network.sizes[::2] == [1296, 2048, 1024, 2048, 1296]
    assert network.sizes[1::2] == [192, 128, 128, 64]
    assert {layer.weights.dtype for layer in network.layers} == {np.dtype(np.int8)}


@pytest.mark.parametrize(("name", "least"), [("compact", 0.98), ("paper", 0.975)])
def test_f1_on_bioid(name, least, public_data):
    strips = make_strips(load_faces("test", "bioid"))
    assert LabelMapDetector.pretrained(name).score(strips.images, strips.boxes) >= least
