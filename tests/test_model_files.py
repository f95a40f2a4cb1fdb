import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from eyelab import EyeLocator, LabelMapDetector, storage
from eyelab.estimator import MODELS
from eyelab.metrics import eye_error
from eyelab.storage import FORMAT_VERSION, ModelFileError

FORMATS = Path(__file__).with_name("formats")


def altered(name, tmp_path, change):
    with np.load(MODELS / f"{name}.npz") as stored:
        arrays = dict(stored)
    change(arrays)
    np.savez(tmp_path / "altered.npz", **arrays)
    return tmp_path / "altered.npz"


def test_a_detector_comes_back_whole_and_unrounded(unseen_strips, tmp_path):
    model = LabelMapDetector(hidden=(8, 4), pretrain_steps=2, steps=np.int64(3), progress=False)
    model.fit(unseen_strips.images[:9], unseen_strips.boxes[:9]).save(tmp_path / "no suffix")
    loaded = LabelMapDetector.load(tmp_path / "no suffix")
    assert loaded.get_params() == model.get_params()
    assert loaded.history_["DAE 2"] == pytest.approx(model.history_["DAE 2"])
    frame = unseen_strips.images[0]
    np.testing.assert_array_equal(loaded.predict_map(frame), model.predict_map(frame))


def test_a_locator_comes_back_whole(locator, unseen_faces, tmp_path):
    locator.set_params(fusion="cascading", min_face=30).save(tmp_path / "model.npz")
    loaded = EyeLocator.load(tmp_path / "model.npz")
    assert loaded.get_params() == locator.get_params()
    images = unseen_faces.images[:10]
    np.testing.assert_array_equal(loaded.predict(images), locator.predict(images))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_opens_and_gives_its_old_answers(
    version, unseen_faces, unseen_strips
):
    answers = json.loads((FORMATS / f"answers-{version}.json").read_text(encoding="utf-8"))
    detector = LabelMapDetector.load(FORMATS / f"detector-{version}.npz")
    boxes = detector.predict(unseen_strips.images[:4])
    assert np.abs(np.subtract(boxes, answers["boxes"])).max() <= 1  # a CPU may round otherwise
    locator = EyeLocator.load(FORMATS / f"locator-{version}.npz")
    eyes = locator.predict(unseen_faces.images[:4])
    # The older ones get today's face finder, so their guesses differ, and the eyes by a pixel.
    assert eye_error(answers["eyes"], eyes).max() < (0.01 if version == 3 else 0.03)


def finder_arrays(locator):
    return dict(locator.face_finder_.to_arrays())


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_copy_of_our_old_face_finder_becomes_todays(version, locator):
    old = EyeLocator.load(FORMATS / f"locator-{version}.npz")
    np.testing.assert_equal(finder_arrays(old), finder_arrays(locator))


@pytest.mark.parametrize(
    ("version", "first", "least"), [(1, "screen", 0.85), (2, "judges/0/network", 0.95)]
)
def test_a_users_own_face_finder_is_kept_and_works(version, first, least, unseen_faces, tmp_path):
    with np.load(FORMATS / f"locator-{version}.npz") as stored:
        old = dict(stored)
    old[f"face_finder/{first}/0/levels"][0, 0] += 1
    np.savez(tmp_path / "own.npz", **old)
    EyeLocator.load(tmp_path / "own.npz").save(tmp_path / "again.npz")
    again = EyeLocator.load(tmp_path / "again.npz")
    kept = {array.tobytes() for array in finder_arrays(again).values()}
    lost = {key for key in old if key.startswith("face_finder") and old[key].tobytes() not in kept}
    assert all(key.startswith("face_finder/thorough") for key in lost)
    assert again.score(unseen_faces.images, unseen_faces.eyes) > least


def test_the_haar_model_stays_so_when_saved_and_shares_the_other_parts(locator, tmp_path):
    haar = EyeLocator.pretrained("haar")
    haar.save(tmp_path / "haar.npz")
    np.testing.assert_equal(
        finder_arrays(EyeLocator.load(tmp_path / "haar.npz")), finder_arrays(haar)
    )
    haar.face_finder_ = locator.face_finder_
    np.testing.assert_equal(haar._to_arrays(), locator._to_arrays())


def test_a_version_1_locator_keeps_its_weights_and_gains_the_new_fields(unseen_faces, tmp_path):
    EyeLocator.load(FORMATS / "locator-1.npz").save(tmp_path / "again.npz")
    with np.load(FORMATS / "locator-1.npz") as old, np.load(tmp_path / "again.npz") as new:
        kept = {new[key].tobytes() for key in new}
        lost = {key.split("/")[1] for key in old if "/" in key and old[key].tobytes() not in kept}
    assert lost <= {"quick", "thorough", "screen", "judge"}  # the face finder, which is replaced
    [face] = EyeLocator.load(tmp_path / "again.npz").locate(unseen_faces.images[0])
    assert face.visible.all() and (face.openness > 0.5).all()


def test_a_version_1_detector_keeps_the_fixed_frame_that_it_learned():
    detector = LabelMapDetector.load(FORMATS / "detector-1.npz")
    assert detector.predict_map(np.zeros((90, 90), np.uint8)).shape == detector.frame_size_[::-1]


def test_a_detector_that_searched_keeps_the_threshold_that_it_really_used(tmp_path):
    with np.load(MODELS / "compact.npz") as stored:
        header = json.loads(str(stored["eyelab"]))
    assert (header["version"], header["parameters"]["threshold"]) == (2, 0.6)
    LabelMapDetector.pretrained().save(tmp_path / "again.npz")
    assert LabelMapDetector.load(tmp_path / "again.npz").threshold == 0.36


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_cut_file(share, tmp_path):
    content = (MODELS / "compact.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(content[: int(share * len(content))])
    with pytest.raises(ModelFileError, match="cut short"):
        LabelMapDetector.load(tmp_path / "cut.npz")


def test_a_flipped_byte(tmp_path):
    content = bytearray((MODELS / "compact.npz").read_bytes())
    content[50_000] ^= 0xFF
    (tmp_path / "flipped.npz").write_bytes(content)
    with pytest.raises(ModelFileError, match="damaged"):
        LabelMapDetector.load(tmp_path / "flipped.npz")


def test_foreign_files(tmp_path):
    np.savez(tmp_path / "other.npz", weights=np.ones(3))
    np.savez(tmp_path / "pickled.npz", eyelab=np.array([{}]))
    for name in ("other.npz", "pickled.npz"):
        with pytest.raises(ModelFileError, match="not an eyelab model"):
            LabelMapDetector.load(tmp_path / name)
    with pytest.raises(ModelFileError, match="class LabelMapDetector, not EyeLocator"):
        EyeLocator.load(MODELS / "compact.npz")
    with pytest.raises(FileNotFoundError, match="compact, paper"):
        LabelMapDetector.pretrained("compat")


def test_a_newer_file(detector, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "FORMAT_VERSION", FORMAT_VERSION + 1)
        detector.save(tmp_path / "newer.npz")
    with pytest.raises(ModelFileError, match="newer eyelab"):
        LabelMapDetector.load(tmp_path / "newer.npz")


def test_a_file_past_the_limit(monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 1000)
    with pytest.raises(ModelFileError, match="limit"):
        LabelMapDetector.pretrained()


@pytest.mark.parametrize(
    ("name", "key", "change"),
    [
        ("compact", "network/1/levels", lambda levels: levels[1:]),
        ("compact", "network/2/bias", lambda bias: bias[1:]),
        ("compact", "network/0/scales", lambda scales: scales * np.nan),
        ("compact", "patch_size", lambda size: size - 1),
        ("compact", "frame_size", lambda size: size // 4),
        ("compact", "network/3/bias", None),
        ("locator", "cascades/0/stages/1/features", lambda features: features + 30),
        ("locator", "cascades/1/stages/0/votes", lambda votes: votes[:, :8]),
        ("locator", "cascades/1/size", lambda size: size + 1),
        ("haar", "face_finder/proposer/cascade/stages/0/features", lambda features: -features),
        ("locator", "face_finder/proposer/network/0/layout", lambda layout: layout * (1, 2, 1)),
        ("locator", "face_finder/proposer/network/1/layout", lambda layout: layout * 0),
        ("locator", "face_finder/verifiers/0/size", lambda size: size + 8),
        ("locator", "face_finder/verifiers/0/network/0/levels", lambda levels: levels[1:]),
        ("locator", "face_finder/verifiers/0/size", lambda size: size * 1000),
        ("locator", "face_finder/verifiers/1/weights", lambda weights: weights[1:]),
        ("locator", "eye_state/cell", lambda cell: cell + 1),
        ("compact", "checker/0/levels", lambda levels: levels[1:]),
        ("locator", "refiner/network/0/levels", None),
    ],
)
def test_arrays_that_do_not_fit_together(name, key, change, tmp_path):
    def damage(arrays):
        array = arrays.pop(key)
        if change:
            arrays[key] = change(array)

    kind = EyeLocator if name in EyeLocator.shipped else LabelMapDetector
    with pytest.raises(ModelFileError, match=r"do not fit together|lacks"):
        kind.load(altered(name, tmp_path, damage))


KILLED_WHILE_SAVING = """
import os, sys, numpy
from eyelab.storage import write_model

def die(file, **arrays):
    file.write(b"half a model")
    file.flush()
    os._exit(9)

numpy.savez_compressed = die
write_model(sys.argv[1], "LabelMapDetector", {}, {})
"""


def test_a_kill_during_save_leaves_the_old_file(detector, tmp_path):
    path = tmp_path / "model.npz"
    detector.save(path)
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, path]).returncode == 9
    assert path.read_bytes() == before
