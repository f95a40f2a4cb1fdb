import csv
import json
import pickle
import unicodedata
import zipfile

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyelab.data import (
    Faces,
    Frames,
    Label,
    LabelError,
    read_csv,
    read_faces,
    read_frames,
    read_labels,
    write_csv,
)
from eyelab.data.labels import annotations

pytestmark = pytest.mark.filterwarnings("ignore::eyelab.data.LabelWarning")

EYES = "image,person,left_x,left_y,right_x,right_y\n"
BOXES = "image,x0,y0,x1,y1\n"
CLEAN = EYES + "a.png,José,20.5,30,60.5,30\nb.png,Bo,25,31,70,33\n"
CLEAN_EYES = [[[20.5, 30], [60.5, 30]], [[25, 31], [70, 33]]]


def add_images(folder, *names, size=(100, 80), **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("L", size).save(folder / name, **options)


@pytest.fixture
def folder(tmp_path):
    add_images(tmp_path, "a.png", "b.png", "c.png")
    return tmp_path


def save(folder, text, name="labels.csv", encoding="utf-8"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def box_lists(frames):
    return [boxes.tolist() for boxes in frames.boxes]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".5", ",5"), "cp1252"),
        ("Eyes, by me\n\n" + CLEAN.replace("\n", ",,\n,,,\n"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace(EYES, "File Name,Subject,Left X (px),Left Y,RIGHT-X,rightY\n"), "utf-8"),
        (CLEAN.replace("a.png", "C:\\Users\\me\\A.JPG").replace("b.png", "b"), "utf-8"),
        (CLEAN.replace("25,31,70,33", "70,33,25,31"), "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
    ],
)
def test_a_csv_as_people_save_it(folder, text, encoding):
    save(folder, text, "Labels.CSV", encoding)
    faces = read_labels(folder)
    assert isinstance(faces, Faces)
    assert faces.eyes.tolist() == CLEAN_EYES
    assert faces.names.tolist() == ["a.png", "b.png"]
    assert faces.persons.tolist() == ["José", "Bo"]
    assert faces.images[1].shape == (80, 100)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c.png,x,20,30,160,30", r"eye at \[160.0, 30.0\] is outside c.png, which is 100x80"),
        ("d.png,x,20,30,60,30", "no image 'd.png'"),
        ("a.jpg,x,20,30,60,30", "as does 'a.png'"),
        ("c.png,x,20,30,sixty,30", "'sixty' is not a number"),
        ("c.png,x,20,30,inf,30", "not a number"),
        ("c.png,x,20,30,60,", "missing"),
        ("c.png,x,20,30", "4 cells"),
        ("c.png,x,20,5,30,60,30", "7 cells"),
        ('c.png,x,"1,234",30,60,30', "ambiguous"),
        ("c.png,x,0.2,0.3,0.6,0.3", "fractions"),
        (",x,20,30,60,30", "names no image"),
    ],
)
def test_a_bad_row_is_reported_with_file_and_row(folder, row, cause):
    with pytest.raises(LabelError, match=rf"labels.csv, row 5: .*{cause}"):
        read_labels(save(folder, f"{CLEAN}\n{row}\n"))


def test_utf_8_is_not_taken_for_windows_1252(folder):
    rows = "".join(f"a{number}.png,Ñuño,87,30,60.5,30\n" for number in range(5))
    assert {label.person for label in read_csv(save(folder, EYES + rows))} == {"Ñuño"}


def test_a_name_too_long_for_a_file_is_a_missing_image(folder):
    with pytest.raises(LabelError, match="row 2: there is no image"):
        read_labels(save(folder, f"{EYES}{'目' * 100}.png,x,20,30,60,30"))


def test_columns_without_a_heading_of_their_own_survive_a_rewrite(folder):
    path = save(folder, "image,note,,,note,lx,ly,rx,ry\na.png,blurred,,redo,glasses,20,30,60,30")
    write_csv(path, read_csv(path))
    expected = {"note": "blurred", "(column 4)": "redo", "note (column 5)": "glasses"}
    assert read_csv(path)[0].notes == expected


def test_a_thousands_point_among_whole_numbers_is_not_guessed(folder):
    with pytest.raises(LabelError, match=r"row 2: '1.033' is ambiguous"):
        read_labels(save(folder, EYES + "a.png,x,25,31,1.033,33"))


def test_every_problem_is_kept_and_the_first_are_shown(folder):
    with pytest.raises(LabelError, match=r"and 10 more$") as caught:
        read_labels(save(folder, EYES + "a.png,x,1,1,500,1\n" * 15 + "z.png,x,1,1,5,1\n" * 15))
    assert len(pickle.loads(pickle.dumps(caught.value)).problems) == 30


def test_labels_are_checked_on_the_upright_image(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    add_images(tmp_path, "a.jpg", size=(200, 80), exif=exif)
    assert len(read_labels(save(tmp_path, EYES + "a.jpg,,20,150,60,150"))) == 1
    with pytest.raises(LabelError, match="which is 80x200"):
        read_labels(save(tmp_path, EYES + "a.jpg,,120,50,160,50"))


def test_images_are_never_guessed_among_namesakes(tmp_path):
    add_images(tmp_path, "ann/1.png", "bo/1.png", unicodedata.normalize("NFD", "bo/é.png"))
    faces = read_labels(save(tmp_path, EYES + "BO\\1.png,,1,1,9,1\nÉ.png,,1,1,9,1"))
    assert faces.names[0] == "bo/1.png" and len(faces) == 2
    for name, cause in [("1.png", "may be"), ("cy/1.png", "no image")]:
        with pytest.raises(LabelError, match=cause):
            read_labels(save(tmp_path, EYES + f"{name},,1,1,9,1"))


def test_the_longest_match_wins_and_a_lost_image_gets_no_stand_in(tmp_path):
    add_images(tmp_path, "0.png", "1.png", "ann/1.png")
    faces = read_labels(save(tmp_path, EYES + "old/1.png,,1,1,9,1\nC:\\old\\Ann\\1.jpg,,1,1,9,1"))
    assert faces.names.tolist() == ["1.png", "ann/1.png"]
    with pytest.raises(LabelError, match="no image 'ann/0"):
        read_labels(save(tmp_path, EYES + "ann/0.png,,1,1,9,1"))


def test_persons_ignore_case_and_default_to_the_image(folder):
    save(folder, EYES + "a.png,Ann,1,1,9,1\nb.png,ANN,1,1,9,1\nc.png,,1,1,9,1")
    assert read_labels(folder).persons.tolist() == ["Ann", "Ann", "c.png"]


def test_eyes_become_boxes(folder):
    save(folder, EYES + "a.png,,19.5,29.5,59.5,29.5\nb.png,,,,,\nc.png,,,,50,50")
    with pytest.warns(UserWarning, match=r"1 of 3 images with a single eye centre.*c\.png"):
        frames = read_frames(folder)
    # d = 40, so each box is 22 by 14.
    assert box_lists(frames) == [[[9, 23, 31, 37], [49, 23, 71, 37]], []]


def test_boxes_become_eyes(folder):
    save(folder, BOXES + "a.png,50,20,71,31\nb.png,1,1,9,9\na.png,10,20,31,31\nc.png,,,,")
    frames = read_labels(folder)
    assert isinstance(frames, Frames)
    assert box_lists(frames) == [[[10, 20, 31, 31], [50, 20, 71, 31]], [[1, 1, 9, 9]], []]
    with pytest.warns(UserWarning, match="2 of 3 images with no pair of eyes"):
        assert read_faces(folder).eyes.tolist() == [[[20, 25], [60, 25]]]


def test_other_box_columns(folder):
    save(folder, "file,class,x,y,w,h\na.png,eye,10,20,5,6\na.png,face,0,0,90,70")
    assert box_lists(read_labels(folder)) == [[[10, 20, 15, 26]]]
    with pytest.raises(LabelError, match=r"row 2: .*width and height given for a corner"):
        read_labels(save(folder, BOXES + "a.png,10,20,5,6"))


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "007", "1e5", "3-4", "MARCH1", "True"])
def test_a_name_stays_text_in_a_spreadsheet(tmp_path, name):
    write_csv(tmp_path / "x.csv", [Label(name, np.eye(2), person=name, notes={"note": name})])
    _, row = csv.reader((tmp_path / "x.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row == [f"'{name}", f"'{name}", "1.0", "0.0", "0.0", "1.0", f"'{name}"]


NAMES = st.text("'\"=-,;\t\n 0e1é目#a.", min_size=1, max_size=8).filter(lambda n: n == n.rstrip())


@settings(max_examples=150)
@given(NAMES, NAMES, st.lists(st.integers(0, 9_999_999), min_size=4, max_size=4), st.integers(0, 2))
def test_what_is_written_is_read_back(tmp_path_factory, image, person, numbers, count):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    eyes = np.reshape(numbers, (2, 2))[:count] / 1000
    write_csv(path, [Label(image, eyes, person=person, notes={"seen": person})])
    (label,) = read_csv(path)
    assert (label.image, label.person, label.notes) == (image, person, {"seen": person})
    assert np.array_equal(label.eyes, eyes)


def test_a_refused_write_leaves_the_old_file(folder):
    path = folder / "labels.csv"
    good = [Label("a.png", boxes=[[1, 2, 3, 4], [5, 6, 7, 8]]), Label("b.png", boxes=[])]
    write_csv(path, good)
    for bad in (Label("c", np.eye(2)), Label("c", boxes=[[np.nan] * 4]), Label("c", boxes=[[1]])):
        with pytest.raises(LabelError):
            write_csv(path, [*good, bad])
    assert box_lists(read_labels(path)) == [[[1, 2, 3, 4], [5, 6, 7, 8]], []]


def voc(filename, *objects, width=100):
    corners = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    body = "".join(f"<object><name>{o[0]}</name>{corners.format(*o[1:])}</object>" for o in objects)
    size = f"<size><width>{width}</width><height>80</height></size>"
    return f"<annotation><filename>{filename}</filename>{size}{body}</annotation>"


def test_voc(tmp_path):
    add_images(tmp_path, "JPEGImages/a.jpg", "JPEGImages/b.jpg", "SegmentationClass/a.png")
    eyes = [("Left_Eye", 51.5, 21, 70.25, 30), ("eye", 1, 1, 1, 1), ("eye", 0, 71, 100, 80)]
    save(tmp_path, voc("a.jpg", *eyes, ("eyebrow", 5, 5, 9, 9)), "Annotations/a.xml")
    save(tmp_path, voc("a.jpg"), "Annotations/b.xml")  # a stale <filename>
    for source in (tmp_path, tmp_path / "Annotations"):
        frames = read_labels(source)
        assert frames.names.tolist() == ["JPEGImages/a.jpg", "JPEGImages/b.jpg"]
        assert box_lists(frames) == [[[0, 0, 1, 1], [0, 70, 100, 80], [50.5, 20, 70.25, 30]], []]
    assert box_lists(read_labels(tmp_path, classes=["EYEBROW"])) == [[[4, 4, 9, 9]], []]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (voc("a.png", ("eye", 1, 1, 5, 5), ("eye", 1, 1, 105, 5)), "a.xml, object 2: .*outside"),
        (voc("a.png", ("eye", 1, 1, "", 5)), "a.xml, object 1: .*xmax"),
        (voc("a.png", ("eye", 1, 1, 5, 5), width=200), "200x80.*resized"),
        (voc("a.png", ("dog", 1, 1, 5, 5)), "which classes are eyes, from: dog"),
        (voc("a.png")[:-5], "a.xml is not readable XML"),
    ],
)
def test_bad_voc(folder, text, cause):
    save(folder, text, "a.xml")
    with pytest.raises(LabelError, match=cause):
        read_labels(folder)


def coco(*entries, categories=None):
    categories = categories or [{"id": 1, "name": "eye"}, {"id": 2, "name": "face"}]
    images = [
        {"id": 7, "file_name": "a.png", "width": 100, "height": 80, "person": 0},
        {"id": 8, "file_name": "b.png"},
    ]
    entries = [{"image_id": 7, "category_id": 1} | entry for entry in entries]
    return json.dumps({"images": images, "categories": categories, "annotations": entries})


def test_coco_boxes(folder):
    others = [{"bbox": [0, 0, 90, 70], "category_id": 2}, {"bbox": [0, 0, 9, 9], "iscrowd": 1}]
    path = save(folder, coco({"bbox": [10, 20.5, 30, 8]}, *others), "annotations/train.json")
    for frames in (read_labels(folder), read_labels(path), read_labels(path, images=folder)):
        assert box_lists(frames) == [[[10, 20.5, 40, 28.5]], []]
        assert frames.persons.tolist() == ["0", "b.png"]


def test_coco_keypoints(folder):
    person = {"id": 1, "name": "person", "keypoints": ["nose", "left_eye", "right_eye"]}
    seen = {"keypoints": [0, 0, 0, 60, 30, 2, 20, 31, 1]}
    save(folder, coco(seen, {"keypoints": [0] * 9, "image_id": 8}, categories=[person]), "k.json")
    with pytest.warns(UserWarning, match="b.png"):
        assert read_labels(folder).eyes.tolist() == [[[20, 31], [60, 30]]]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"bbox": [60, 20, 80, 30]}, "outside"),
        ({"bbox": [1, 1, float("nan"), 5]}, "outside"),
        ({"bbox": [1, 1, 5]}, "width, height"),
        ({"bbox": [1, None, 5, 5]}, r"four numbers.*not \[1, null, 5, 5\]"),
        ({"bbox": None}, "no 'bbox'"),
        ({}, "no 'bbox'"),
        ({"image_id": 9}, "no image has the id 9"),
    ],
)
def test_bad_coco(folder, entry, cause):
    with pytest.raises(LabelError, match=f"x.json, annotation 2: .*{cause}"):
        read_labels(save(folder, coco({"bbox": [1, 1, 5, 5]}, entry), "x.json"))


def test_recognising_a_folder(folder):
    save(folder, "Notes", "README.txt")
    with pytest.raises(LabelError, match="holds no labels"):
        read_labels(folder)
    save(folder, "image,age\na.png,30", "ages.csv")
    with pytest.raises(LabelError, match=r"ages.csv has no header row: it needs"):
        read_labels(folder)
    save(folder, CLEAN)
    save(folder, "{}", "settings.json")
    assert read_labels(folder).eyes.tolist() == CLEAN_EYES
    save(folder, coco(), "more.json")
    with pytest.raises(LabelError, match=r"name one: .*labels.csv \(CSV\), .*more.json \(COCO\)"):
        read_labels(folder)


def test_a_workbook_or_a_huge_file_is_refused(folder, monkeypatch):
    with zipfile.ZipFile(folder / "labels.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", str(list(range(1000))))
    with pytest.raises(LabelError, match="save it as"):
        read_labels(folder / "labels.xlsx")
    monkeypatch.setattr(annotations, "MAX_LABEL_BYTES", 50)
    with pytest.raises(LabelError, match="past the limit"):
        read_labels(save(folder, CLEAN))


def test_every_bad_object_of_a_voc_file_is_listed(folder):
    save(folder, voc("a.png", ("eye", 1, 1, "", 5), ("eye", 1, 1, 5, 5), ("", 1, 1, 5, 5)), "a.xml")
    with pytest.raises(LabelError, match=r"object 1: .*xmax.*\n.*object 3: it has no <name>"):
        read_labels(folder)
