"""What `eyelab locate` and `eyelab detect` write reads back as labels."""

import csv
import json
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyelab import EyeLocator
from eyelab.cli import main
from eyelab.data import read_csv, read_faces, read_frames, write_csv

pytestmark = pytest.mark.filterwarnings("ignore::eyelab.data.LabelWarning")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch, unseen_faces, unseen_strips):
    """A face, a namesake of it, two faces, a turned photo and a blank; and some frames."""
    monkeypatch.chdir(tmp_path)
    for folder in ("photos/sub", "frames", "other"):
        Path(folder).mkdir(parents=True)
    one, two = unseen_faces.images[70], unseen_faces.images[20]
    images = {"photos/a.png": one, "photos/sub/a.png": two, "other/a.png": one[:50]}
    images |= {"photos/=páir.png": np.hstack([one, two]), "photos/blank.png": one * 0}
    images |= {f"frames/{n}.png": unseen_strips.images[n] for n in range(4)}
    for name, image in images.items():
        PIL.Image.fromarray(image).save(name)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(one)).save("photos/phone.jpg", exif=exif)


@pytest.mark.parametrize("output", ["eyes", "photos/eyes", "results/eyes"])
@pytest.mark.parametrize("form", ["csv", "json", "coco", "coco-keypoints"])
def test_located_eyes_read_back_unchanged(capsys, form, output):
    assert main(["locate", "photos", "--json"]) == 0
    found = [
        (r["image"], f["eyes"]) for r in json.loads(capsys.readouterr().out) for f in r["faces"]
    ]
    output += ".csv" if form == "csv" else ".json"
    assert main(["locate", "photos", "--format", form, "-o", output]) == 0
    faces = read_faces(output)
    assert [path.as_posix() for path in faces.images.paths] == [name for name, _ in found]
    np.testing.assert_allclose(faces.eyes, [eyes for _, eyes in found], atol=1e-5)
    assert len(faces) == 5
    # A face that was missed must not teach the detector that there are no eyes.
    with warnings.catch_warnings(record=True, action="always") as said:
        assert list(map(len, read_frames(output).boxes)) == [4, 2, 2, 2]
    text = " ".join(str(each.message) for each in said)
    assert "no face was found: 1 (" in text and "blank.png" in text and "not used" not in text


def test_a_table_has_a_byte_order_mark_only_if_excel_needs_it():
    assert main(["locate", "photos/sub", "-o", "plain.csv"]) == 0
    assert main(["evaluate", "locator", "plain.csv", "-o", "report"]) == 0
    write_csv("labels.csv", read_csv("plain.csv"))
    for name in ("plain.csv", "report/images.csv", "labels.csv"):
        with Path(name).open(encoding="utf-8") as file:
            assert next(csv.DictReader(file))["image"] == "photos/sub/a.png"
    assert main(["locate", "photos/sub", "photos/=páir.png", "-o", "accents.csv"]) == 0
    write_csv("labels.csv", read_csv("accents.csv"))
    for name in ("accents.csv", "labels.csv"):
        assert Path(name).read_text(encoding="utf-8").startswith('\ufeff"image",')


@pytest.mark.parametrize("form", ["csv", "json", "coco", "coco-keypoints"])
def test_an_eye_outside_the_image_is_judged_too(capsys, monkeypatch, form):
    locate = EyeLocator.locate
    near = [(-4, 50), (28, 50)]
    PIL.Image.open("photos/a.png").crop((33, 0, 92, 112)).save("cut.png")
    monkeypatch.setattr(EyeLocator, "locate", lambda self, image: locate(self, image, near))
    output = "eyes.csv" if form == "csv" else "eyes.json"
    assert main(["locate", "cut.png", "--format", form, "-o", output]) == 0
    assert read_faces(output).eyes[0, 0, 0] < -1.5
    assert main(["evaluate", "locator", output]) == 0
    assert json.loads(Path("evaluation-1/figures.json").read_bytes())["Err <= 0.025"] == 1


@pytest.mark.parametrize("form", ["json", "coco"])
def test_detected_boxes_read_back_unchanged(detector, form):
    assert main(["detect", "frames", "--format", form, "-o", "eyes.json"]) == 0
    frames = read_frames("eyes.json")
    assert len(frames) == 4 and len(np.vstack(frames.boxes)) > 4
    for image, boxes in zip(frames.images, frames.boxes, strict=True):
        assert boxes.tolist() == detector.detect(image).tolist()


@pytest.mark.parametrize("form", ["coco", "coco-keypoints"])
def test_coco_has_what_the_importers_of_cvat_and_label_studio_need(capsys, form):
    assert main(["locate", "photos", "--format", form]) == 0
    coco = json.loads(capsys.readouterr().out.encode("ascii"))
    sizes = {image["file_name"]: (image["width"], image["height"]) for image in coco["images"]}
    assert list(sizes) == ["=páir.png", "a.png", "blank.png", "phone.jpg", "sub/a.png"]
    assert sizes["phone.jpg"] == (92, 112)  # upright
    for section in ("images", "categories", "annotations"):
        assert [entry["id"] for entry in coco[section]] == list(range(1, len(coco[section]) + 1))
    for annotation in coco["annotations"]:
        assert annotation["iscrowd"] == 0 and annotation["segmentation"] == []
        assert annotation["area"] == pytest.approx(np.prod(annotation["bbox"][2:]), abs=0.01)
        assert len(annotation.get("keypoints", [])) == (6 if form == "coco-keypoints" else 0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-o", "back.xml"], "only .csv and .json"),
        (["-o", "back"], "only .csv and .json"),
        (["-o", "back.csv", "--json"], "needs a .json file"),
        (["-o", "back.csv", "--format", "coco"], "needs a .json file"),
        (["-o", "back.json", "--format", "csv"], "needs a .csv file"),
        (["-o", "back.csv", "--model", "locator", "--model", "x.npz"], "more than once"),
    ],
)
def test_no_file_gets_a_name_that_promises_something_else(capsys, words, cause):
    assert main(["locate", "photos", *words]) == 1
    assert cause in capsys.readouterr().err and not list(Path().glob("back*"))
