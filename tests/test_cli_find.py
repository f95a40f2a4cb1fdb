"""`eyelab locate` and `eyelab detect`, and the command as a whole."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile

from eyelab import read_image
from eyelab.cli import main
from eyelab.cli.lessons import copy_lessons
from eyelab.cli.messages import explain
from eyelab.data import read_faces

ORIENTATION = 0x0112
EYES = ("left_x", "left_y", "right_x", "right_y")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch, unseen_faces):
    """A working folder with two faces and a blank in photos/."""
    monkeypatch.chdir(tmp_path)
    Path("photos/sub").mkdir(parents=True)
    PIL.Image.fromarray(unseen_faces.images[70]).save("photos/a.png")
    PIL.Image.fromarray(unseen_faces.images[20]).save("photos/sub/a.png")
    PIL.Image.new("L", (64, 48)).save("photos/blank.png")


@pytest.fixture
def run(capsys):
    def run(*words):
        return main(list(words)), *capsys.readouterr()

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def eyes_of(row):
    return np.reshape([float(row[name]) for name in EYES], (2, 2))


def test_crops_are_saved_for_each_face_and_never_searched_or_replaced_unasked(run, unseen_faces):
    pair = np.hstack([unseen_faces.images[70], unseen_faces.images[20]])
    PIL.Image.fromarray(np.dstack([pair, pair, pair // 2])).save("photos/[two].png")
    words = ("locate", "photos", "--crops", "photos/faces")

    def crops():
        return sorted(path.as_posix()[13:] for path in Path("photos/faces").rglob("*.png"))

    status, table, _ = run(*words)
    names = ["[two].png.face1.png", "[two].png.face2.png", "a.png.face1.png", "sub/a.png.face1.png"]
    assert status == 0 and crops() == names
    red, _, blue = np.array(PIL.Image.open(f"photos/faces/{names[0]}")).mean(axis=(0, 1))
    assert blue == pytest.approx(red / 2, abs=1)

    for name in (names[0], *names[2:]):
        Path("photos/faces", name).unlink()
    status, _, err = run(*words)
    assert status == 1 and "face2.png exists" in err and crops() == names[1:2]
    assert run(*words, "--overwrite")[1] == table
    assert run(*words, "--overwrite", "--set=max_faces=1")[0] == 0
    assert crops() == [names[0], *names[2:]]
    assert len(rows_of(run("locate", "photos/faces")[1])) == 3  # it holds nothing else


def test_a_row_for_each_face_and_for_an_image_with_none(run, unseen_faces):
    pair = np.hstack([unseen_faces.images[70], unseen_faces.images[20]])
    PIL.Image.fromarray(pair).save("photos/pair.png")
    status, out, err = run("locate", "photos", "photos/a.png")
    rows = rows_of(out)
    names = ["a.png", "blank.png", "pair.png", "pair.png", "sub/a.png"]
    assert [row["image"] for row in rows] == [f"photos/{name}" for name in names]
    np.testing.assert_allclose(eyes_of(rows[0]), unseen_faces.eyes[70], atol=3.5)
    assert set(rows[1].values()) == {"photos/blank.png", ""}
    assert status == 0 and "Images done: 4; faces: 4; failed: 0" in err


def test_json_holds_what_the_library_finds(run, locator):
    first, blank, _ = json.loads(run("locate", "photos", "--json")[1])
    [face] = locator.locate(read_image("photos/a.png"))
    np.testing.assert_allclose(first["faces"][0]["eyes"], face.eyes, atol=0.006)
    assert first["faces"][0]["box"] == face.box.tolist()
    assert blank == {"image": "photos/blank.png", "faces": []}


def test_an_estimate_is_marked_as_one(run, monkeypatch):
    assert rows_of(run("locate", "photos/a.png")[1])[0]["estimated"] == "0"
    monkeypatch.setattr("eyelab.cascade.localisation.cast_votes", lambda *_: iter(()))
    assert rows_of(run("locate", "photos/a.png")[1])[0]["estimated"] == "1"
    [record] = json.loads(run("locate", "photos/a.png", "--json", "--annotate", "marked")[1])
    assert record["faces"][0]["estimated"] is True
    red, green, _ = np.array(PIL.Image.open("marked/a.png.eyes.jpg"), int).transpose(2, 0, 1)
    assert (green - red > 80).any()


def test_detect_with_a_model_and_a_setting_of_ones_own(run, detector, unseen_strips):
    frame = next(image for image in unseen_strips.images if len(detector.detect(image)) == 2)
    PIL.Image.fromarray(frame).save("strip.png")
    rows = rows_of(run("detect", "strip.png")[1])
    boxes = [[int(row[edge]) for edge in ("x0", "y0", "x1", "y1")] for row in rows]
    assert boxes == detector.detect(frame).tolist()
    detector.set_params(threshold=1).save("blind.npz")
    assert rows_of(run("detect", "strip.png", "--model", "blind.npz")[1])[0]["x0"] == ""
    _, out, _ = run("detect", "strip.png", "--model=blind.npz", "--set=threshold=.5")
    assert len(rows_of(out)) == 2


@pytest.mark.parametrize("word", ["false", "False", "no", "0"])
def test_a_switch_is_off_however_it_is_typed(run, locator, word):
    [row] = rows_of(run("locate", "photos/a.png", "--set", f"refine={word}")[1])
    [expected] = locator.set_params(refine=False).predict([read_image("photos/a.png")])
    np.testing.assert_allclose(eyes_of(row), expected, atol=0.006)


def test_bad_files_are_named_and_the_rest_are_done(run):
    Path("photos/cut.png").write_bytes(Path("photos/a.png").read_bytes()[:2000])
    Path("photos/text.jpg").write_bytes(b"no picture")
    PIL.Image.new("1", (9000, 9000)).save("photos/huge.png")
    PIL.Image.new("F", (9, 9), np.nan).save("photos/nan.tif")
    Path("empty").mkdir()
    status, out, err = run("locate", "empty", "gone.png", "photos")
    assert status == 1 and len(rows_of(out)) == 3
    causes = {"cut.png": "truncated", "text.jpg": "not an image", "huge.png": "80 megapixels"}
    causes |= {"nan.tif": "NaN", "empty": "no images", "gone.png": "there is no file"}
    for name, cause in causes.items():
        assert any(name in line and cause in line for line in err.splitlines())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--model", "photos/a.png"], "not an eyelab model"),
        (["--model", "gone.npz"], "neither a file nor a shipped model"),
        (["--set", "n_stages=3"], "not n_stages"),
        (["--set", "fusion=vote"], "fusion must be one of"),
        (["--set", "fusoin=weighting"], "Did you mean fusion?"),
        (["--set", "min-face=big"], "not 'big'"),
        (["--set", "refine=flase"], "must be true or false"),
        (["--output", "photos/a.png", "--overwrite"], "--annotate saves pictures"),
        (["--output", "photos"], "is a folder"),
        (["--annotate", "photos/a.png"], "not a writable folder"),
    ],
)
def test_a_mistake_is_explained(run, words, cause):
    status, _, err = run("locate", "photos", *words)
    assert status == 1 and cause in err


def test_nothing_is_overwritten_unasked(run):
    Path("eyes.csv").write_bytes(b"mine")
    status, _, err = run("locate", "photos", "-o", "eyes.csv")
    assert status == 1 and "--overwrite" in err and Path("eyes.csv").read_bytes() == b"mine"
    assert run("locate", "fotos", "-o", "eyes.csv", "--overwrite")[0] == 1
    assert Path("eyes.csv").read_bytes() == b"mine"
    assert run("locate", "photos/sub", "-o", "eyes.csv", "--overwrite")[0] == 0
    assert read_faces("eyes.csv").names.tolist() == ["photos/sub/a.png"]


def test_an_output_is_in_the_home_folder_and_the_format_that_its_name_says(run, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(Path("photos").absolute()))
    assert run("locate", "~/sub", "--output=~/eyes.json")[0] == 0
    assert len(json.loads(Path("photos/eyes.json").read_bytes())) == 1


def test_a_file_that_windows_will_not_replace_is_named():
    refusal = PermissionError(13, "Access is denied", ".1f.partial", None, "marks.csv")
    assert explain(refusal).startswith("cannot replace marks.csv: if another program has it open")


def test_annotated_copies_keep_apart_and_are_not_taken_for_input(run):
    assert run("locate", "photos", "--annotate", "photos/marked")[0] == 0
    copy = Path("photos/marked/sub/a.png.eyes.jpg")
    red, _, blue = np.array(PIL.Image.open(copy), int).transpose(2, 0, 1)
    x, y = eyes_of(rows_of(run("locate", "photos/sub")[1])[0])[0].round().astype(int)
    assert red[y, x] - blue[y, x] > 100
    copy.write_bytes(b"mine")
    assert run("locate", "photos", "--annotate", "photos/marked")[0] == 1
    assert copy.read_bytes() == b"mine"
    assert run("locate", "photos", "--annotate", "photos/marked", "--overwrite")[0] == 0
    assert len(list(Path("photos/marked").rglob("*.jpg"))) == 3


@pytest.mark.parametrize("name", ["turned.jpg", "deep.tif"])
def test_an_annotated_copy_keeps_its_colour(run, name):
    tinted = (read_image("photos/a.png")[..., None] * (1, 0.8, 0.5)).astype(np.uint8)
    exif = PIL.Image.Exif()
    exif[ORIENTATION] = 6
    PIL.Image.fromarray(np.rot90(tinted)).save("turned.jpg", exif=exif, quality=95)
    tifffile.imwrite("deep.tif", tinted.astype(np.uint16) << 4)
    assert run("locate", name, "--annotate", "marked")[0] == 0
    copy = np.array(PIL.Image.open(f"marked/{name}.eyes.jpg"), int)
    assert np.median(np.abs(copy - tinted)) <= 2


def test_marks_grow_with_the_face(run):
    face = PIL.Image.open("photos/a.png")
    marked = []
    for zoom in (3, 12):
        face.resize((92 * zoom, 112 * zoom)).save(f"{zoom}.png")
        run("locate", f"{zoom}.png", "--annotate", "marked")
        red, _, blue = np.array(PIL.Image.open(f"marked/{zoom}.png.eyes.jpg"), int).T
        marked.append(np.mean(red - blue > 100))
    assert marked[1] == pytest.approx(marked[0], rel=0.3)


def test_the_last_columns_say_which_eye_was_seen(run):
    [clear] = rows_of(run("locate", "photos/a.png")[1])
    assert list(clear)[-4:] == ["left_visible", "right_visible", "left_openness", "right_openness"]
    assert (clear["left_visible"], clear["right_visible"]) == ("1", "1")
    image, (x, y) = read_image("photos/a.png"), eyes_of(clear)[1].astype(int)
    image[y - 8 : y + 8, x - 11 : x + 11] = 90
    PIL.Image.fromarray(image).save("covered.png")
    [covered] = rows_of(run("locate", "covered.png")[1])
    assert (covered["left_visible"], covered["right_visible"]) == ("1", "0")


def test_a_name_stays_text_and_a_pattern_is_expanded(run):
    Path("photos/a.png").rename("=1+1,;.png")
    assert rows_of(run("locate", "*.png")[1])[0]["image"] == "'=1+1,;.png"


def test_every_odd_form_gives_the_eyes_of_a_clean_copy(run):
    clean = PIL.Image.open("photos/a.png").resize((276, 336), PIL.Image.Resampling.BICUBIC)
    Path("odd").mkdir()
    os.chdir("odd")
    clean.save("0 clean.png")
    deep = np.array(clean, np.uint16)
    for bits in (10, 12, 16):
        for ending in ("png", "tif"):
            PIL.Image.fromarray(deep << (bits - 8)).save(f"exact {bits}.{ending}")
    for mode, ending in (("LA", "png"), ("P", "png"), ("RGBA", "png"), ("CMYK", "tif")):
        clean.convert(mode).save(f"exact {mode}.{ending}")
    PIL.Image.fromarray((deep / 255).astype(np.float32)).save("exact float.tif")
    clean.save("exact Глаза 眼睛 é.PNG")
    pillow_heif.register_heif_opener()
    for tag, degrees in ((3, 180), (6, 90), (8, 270)):
        exif = PIL.Image.Exif()
        exif[ORIENTATION] = tag
        turned = clean.convert("RGB").rotate(degrees, expand=True)
        turned.save(f"exact turned {tag}.png", exif=exif)
        turned.save(f"lossy {tag}.JPG", exif=exif, quality=95)
    turned.save("lossy phone.HEIC", exif=exif.tobytes(), quality=90)
    clean.convert("CMYK").save("lossy CMYK.jpeg", quality=95)
    clean.resize((276 * 24, 336 * 24), PIL.Image.Resampling.NEAREST).save("z 53.jpg")
    PIL.Image.new("L", (1, 1)).save("zz tiny.png")

    status, out, _ = run("locate", ".")
    reference, *others, large, tiny = rows_of(out)
    assert status == 0 and len(others) == 20 and tiny["left_x"] == ""
    for row in others:  # 3 pixels are 0.03 of the eye distance
        slack = 0 if row["image"].startswith("exact") else 3
        np.testing.assert_allclose(eyes_of(row), eyes_of(reference), atol=slack, err_msg=str(row))
    np.testing.assert_allclose((eyes_of(large) + 0.5) / 24 - 0.5, eyes_of(reference), atol=3)


def test_any_script_is_printed_in_an_ascii_locale():
    Path("photos/a.png").rename("photos/眼.png")
    command = [sys.executable, "-m", "eyelab", "locate", "photos", "--quiet"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, capture_output=True, env=ascii_only, check=True)
    assert "photos/眼.png" in done.stdout.decode("utf-8") and done.stderr == b""


@pytest.mark.parametrize("command", ["locate", "train", "evaluate", "lessons", "course grade"])
def test_help_imports_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", "-m", "eyelab", *command.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert f"usage: eyelab {command}" in done.stdout and "numpy" not in done.stderr


@pytest.mark.parametrize("words", ["", "locate", "locate . --jobs 0", "train locator . --seed -1"])
def test_a_mistake_in_usage_has_status_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())


def test_lessons_are_copied_to_a_folder_with_spaces(run):
    status, out, _ = run("lessons", "my course/lessons")
    assert status == 0 and "copied     10_your_own_data.ipynb" in out
    assert json.loads(Path("my course/lessons/01_label_maps.ipynb").read_bytes())["cells"]


def test_an_upgrade_replaces_only_the_lessons_that_were_not_edited():
    source, mine = Path("source"), Path("mine")
    names = ["edited.ipynb", "lost.ipynb", "sub/plain.ipynb"]
    (source / "sub").mkdir(parents=True)
    for version in ("old", "new"):
        for name in names:
            (source / name).write_bytes(f"{version} {name}".encode())
        outcomes = copy_lessons(source, mine)
        if version == "old":
            (mine / "edited.ipynb").write_bytes(b"my work")
            (mine / "lost.ipynb").unlink()
    assert list(outcomes.values()) == ["kept yours", "copied", "updated"]
    assert list(copy_lessons(source, mine).values()) == ["kept yours", "up to date", "up to date"]
    assert (mine / "edited.ipynb").read_bytes() == b"my work"
    assert (mine / "sub/plain.ipynb").read_bytes() == b"new sub/plain.ipynb"
