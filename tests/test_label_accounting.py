"""Nothing in a label file is dropped, merged or guessed without being said."""

import json
import re
import warnings

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_labels import BOXES, EYES, add_images, box_lists, coco, save, voc

from eyelab.data import Label, LabelError, read_faces, read_frames, read_labels, write_csv

LEFT, RIGHT = [10, 20, 30, 30], [50, 20, 70, 30]


@pytest.fixture
def folder(tmp_path):
    add_images(tmp_path, "a.png", "b.png", "c.png")
    return tmp_path


def read(source, reader=read_labels, **options):
    """The data set, and all that was said about it."""
    with warnings.catch_warnings(record=True, action="always") as said:
        data = reader(source, **options)
    return data, "\n".join(str(each.message) for each in said)


def table(heading, *names):
    rows = [f"a.png,{name},{10 * n},20,{10 * n + 9},30\n" for n, name in enumerate(names)]
    return f"file,{heading},xmin,ymin,xmax,ymax\n" + "".join(rows)


@pytest.mark.parametrize(
    "name",
    [
        "Eye",
        "eyes",
        "left_eye",
        "closedEyes",
        "half_open_eye",
        "eye_occluded",
        "EYE-L",
        "lefteye",
        "Reye",
        "ｅｙｅ",
        "eyeopen",
        "eye2",
        "eye(open)",
        "eyes_closed",
        "Human eye",
    ],
)
def test_names_of_eyes(folder, name):
    frames, said = read(save(folder, table("class", "eye", name)))
    assert len(frames.boxes[0]) == 2 and not said


@pytest.mark.parametrize(
    "name",
    [
        "eyebrow",
        "eye_brow",
        "LeftEyeBrow",
        "eyelid",
        "eye-lid",
        "eyelash",
        "eyeglasses",
        "eye_glasses",
        "no_eye",
        "noeye",
        "eye_corner",
        "left_eye_inner",
        "eye_pair",
        "both_eyes",
        "nose",
        "pupil",
        "dog",
    ],
)
def test_names_of_other_things(folder, name):
    frames, said = read(save(folder, table("class", "eye", name)))
    assert len(frames.boxes[0]) == 1 and f"not eyes: {name} (1). With --classes" in said


@pytest.mark.parametrize(
    "name",
    [
        "partially-closed-eye",
        "drowsy_eye",
        "eye_with_glasses",
        "bloodshot_eye",
        "eye_not_occluded",
        "eye_dilated",
        "non-occluded-eye",
        "not_an_eye",
        "non-eye",
        "eyeless",
        "under_eye",
        "eye_patch",
        "face_with_closed_eyes",
        "closed_eye_face",
        "brown_eye",
        "eye_not_visible",
        "eye_drop",
        "open",
    ],
)
def test_any_other_name_that_may_be_an_eye_is_asked_about(folder, name):
    path = save(folder, table("class", "eye", name))
    with pytest.raises(LabelError, match=f"'{name}' may or may not be an eye. With --classes"):
        read(path)
    assert len(read(path, classes=["eye"])[0].boxes[0]) == 1
    assert len(read(path, classes=["eye", name])[0].boxes[0]) == 2


@pytest.mark.parametrize("heading", ["class", "Label", "category", "class_name", "label name"])
def test_a_class_column_under_any_usual_heading(folder, heading):
    frames, said = read(save(folder, table(heading, "face", "nose", "half_open_eye", "nose")))
    assert box_lists(frames) == [[[20, 20, 29, 30]]]
    assert "half_open_eye (1); ignored as not eyes: face (1), nose (2)" in said


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Teil", ["Auge", "Nase"]),
        ("what", ["eye", "nose"]),
        ("type", ["eye", "face"]),
        ("name", ["eye", "face"]),
        ("class_id", ["0", "1"]),
        ("type", ["0", "1"]),
        ("obj", ["101", "102"]),
        ("cid", ["10", "250"]),
    ],
)
def test_a_column_that_cannot_be_placed_is_asked_about(folder, heading, names):
    path = save(folder, table(heading, *names))
    with pytest.raises(LabelError, match=f"--columns note={heading}") as asked:
        read(path)
    assert "--classes" in str(asked.value)
    frames, said = read(path, classes=[names[0], "typo"])
    assert box_lists(frames) == [[[0, 20, 9, 30]]]
    assert f"{names[1]} (1)" in said and "no label has the class typo" in said
    frames, said = read(path, columns={"note": heading})
    assert len(frames.boxes[0]) == 2 and not said


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("side", ["left", "right"]),
        ("state", ["open", "closed"]),
        ("note", ["", "redo"]),
        ("comment", ["eye or nose?", "blurred"]),
        ("split", ["train", "train"]),
        ("iou", ["0.9", "1e-3"]),
        ("id", ["1", "2"]),
        ("", ["0", "1"]),
        ("track_id", ["0", "1"]),
        ("closed", ["False", "True"]),
    ],
)
def test_a_harmless_column_is_named_and_not_asked_about(folder, heading, cells):
    text = table(heading, *cells)
    if not heading:  # the index that pandas writes first
        text = ",file,x0,y0,x1,y1\n0,a.png,0,20,9,30\n1,a.png,10,20,19,30"
    frames, said = read(save(folder, text))
    assert len(frames.boxes[0]) == 2 and f"not used: '{heading or '(column 1)'}' (" in said


@pytest.mark.parametrize(
    "text",
    [
        table("what", "", "", "nose"),
        table("label,what", "closed_eyes,eye", "closed_eyes,nose"),
        "file,what,lx,ly,rx,ry\na.png,eye,20,30,60,30\nb.png,mouth,25,60,55,60",
    ],
)
def test_no_column_calls_an_eye_a_nose_or_a_mouth(folder, text):
    with pytest.raises(LabelError, match="which rows are eyes: 'what'"):
        read(save(folder, text))


def test_eye_centres_have_classes_too(folder):
    path = save(folder, "file,class,lx,ly,rx,ry\na.png,sad,20,30,60,30\nb.png,glad,25,60,55,60")
    with pytest.raises(LabelError, match=r"glad \(1\), sad \(1\).*--columns note=class"):
        read(path)
    assert len(read(path, columns={"note": "class"})[0]) == 2
    faces, said = read(path, classes=["sad"])
    assert faces.names.tolist() == ["a.png"] and "glad (1)" in said


@pytest.mark.parametrize(
    ("annotation", "remark"),
    [
        ({"bbox": [10, 20, 70, 9]}, "may span both eyes"),
        (
            {"bbox": [10, 20, 20, 9], "attributes": {"rotation": 30.0}},
            "not used: 'rotation' (30.0)",
        ),
    ],
)
def test_a_box_that_is_not_what_it_seems_is_mentioned(folder, annotation, remark):
    text = coco({"category_id": 1, **annotation}, categories=[{"id": 1, "name": "eyes"}])
    assert remark in read(save(folder, text, "a.json"))[1]


def test_keypoints_without_names_are_not_read_as_their_box(folder):
    pair = {"category_id": 1, "bbox": [20, 30, 40, 2], "keypoints": [20, 30, 2, 60, 32, 2]}
    text = coco(pair, categories=[{"id": 1, "name": "eyes"}])
    assert read(save(folder, text, "a.json"))[0].eyes.tolist() == [[[20, 30], [60, 32]]]


def test_a_box_without_a_class_is_an_eye_only_among_eyes(folder):
    assert "no class are read as eyes" in read(save(folder, table("class", "eye", "")))[1]
    with pytest.raises(LabelError, match="row 3: its 'class' is empty"):
        read(save(folder, table("class", "eye", "", "nose")))


def test_our_own_file_opens_whole_whatever_its_notes(folder):
    rows = [
        Label("a.png", boxes=[box], notes={"quality": quality})
        for box, quality in ((LEFT, "good"), (RIGHT, "poor"))
    ]
    write_csv(folder / "labels.csv", rows)
    frames, said = read(folder)
    assert box_lists(frames) == [[LEFT, RIGHT]] and "not used: 'quality' (good, poor)" in said


CLASSES = {"eye": True, "Eye Occluded": True, "eyebrow": False, "face": False, "no_eye": False}


@given(
    st.lists(st.sampled_from(list(CLASSES)), max_size=7), st.sampled_from(["csv", "xml", "json"])
)
def test_every_box_is_either_read_or_counted(tmp_path_factory, names, kind):
    folder, names = tmp_path_factory.mktemp("boxes"), ["eye", *names]
    add_images(folder, "a.png", "b.png")
    ids = list(CLASSES)
    texts = {
        "csv": table("label", *names),
        "xml": voc(
            "a.png", *((name, 10 * n + 1, 21, 10 * n + 9, 30) for n, name in enumerate(names))
        ),
        "json": coco(
            *(
                {"bbox": [10 * n, 20, 9, 10], "category_id": ids.index(x)}
                for n, x in enumerate(names)
            ),
            categories=[{"id": n, "name": name} for n, name in enumerate(ids)],
        ),
    }
    frames, said = read(save(folder, texts[kind], f"a.{kind}"))
    assert frames.boxes[0][:, 0].tolist() == [10 * n for n, x in enumerate(names) if CLASSES[x]]
    counted = re.findall(r"(\w+) \((\d+)\)", said.partition("ignored")[2])
    assert dict(counted) == {x: str(names.count(x)) for x in names if not CLASSES[x]}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("image_id,x1,y1,x2,y2", "a,10,20,30,30"),
        ("img,left,top,right,bottom", "a.png,10,20,30,30"),
        ("image,x1,y1,w,h", "a.png,10,20,20,10"),
        ("image,xmin_px,ymin_px,width_px,height_px", "a.png,10,20,20,10"),
        ("file_path,cx,cy,w,h", "a.png,20,25,20,10"),
        ("image,width,height,x,y,w,h", "a.png,100,80,10,20,20,10"),
        (
            "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height",
            "eye,10,20,20,10,a.png,100,80",
        ),
    ],
)
def test_other_headings_for_boxes(folder, header, row):
    frames, said = read(save(folder, f"{header}\n{row}"))
    assert box_lists(frames) == [[LEFT]] and not said


@pytest.mark.parametrize(
    ("header", "row", "unused"),
    [
        ("image_id,name,x1,y1,x2,y2", "a,eye,10,20,30,30", "name"),
        ("image,x0,y0,x1,y1,size", "a.png,10,20,30,30,large", "size"),
        ("image,x0,y0,x1,y1,width,height", "a.png,10,20,30,30,20,10", "width"),  # the box's own
    ],
)
def test_a_usual_heading_over_something_else_is_named(folder, header, row, unused):
    frames, said = read(save(folder, f"{header}\n{row}"))
    assert box_lists(frames) == [[LEFT]] and f"not used: '{unused}'" in said


@pytest.mark.parametrize(
    "form", ["{}_eye_center_{}", "{}_pupil_{}", "eye_{}_{}", "{1}_{0}", "{}eye_{}", "{}_{}"]
)
def test_other_headings_for_eyes(folder, form):
    header = ",".join(form.format(side, axis) for side in ("left", "right") for axis in "xy")
    text = f"image_id,{header},x,y,width,height\na.png,60,31,20,30,5,5,70,70"  # and a face's box
    assert read(save(folder, text))[0].eyes.tolist() == [[[20, 30], [60, 31]]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "file,width,height,xmin,ymin,xmax,ymax\na.png,50,40,5,10,15,15",
            "row 2: .*50x40.*resized",
        ),
        ("file,lx,ly,rx,ry,img_w,img_h\na.png,5,9,25,9,80,100", "row 2: .*80x100.*resized"),
        ("file,eye1_x,eye1_y,eye2_x,eye2_y,image_size\na.png,5,9,25,9,50x40", "50x40.*resized"),
        ("file,x0,y0,x1,y1,width_px,height_px\na.png,5,10,15,15,50,40", "50x40.*resized"),
        ("image,x1,y1,x2,y2\na.png,20,30,60,32", "If they are two eye centres"),
        ("image,x1,y1,x2,y2,x3,y3\na.png,20,30,40,50,9,9", "no header row"),
        (f"a.png,Ann,20,30,60,30\n{EYES}b.png,Bo,20,30,60,30", "row 1: .*above the header"),
        ('file,lx,ly,rx,ry,note\na.png,2,3,6,3,"dim\nb.png,2,3,6,3,', "row 2: .*not closed"),
        (EYES + "a.png,,20,30,9999,9999", "row 2: .*outside"),
        (EYES + "a.png,,20,30,-1,-1", r"no pair of eyes \(a.png in row 2\)"),
    ],
)
def test_what_would_be_misread_is_refused(folder, text, cause):
    with pytest.raises(LabelError, match=cause):
        read(save(folder, text))


@pytest.mark.parametrize("unseen", ["-1,-1", "0,0", "0.0,-0.0", "-999,-999", "-1,30", "0,-1"])
def test_a_stand_in_for_an_unseen_eye_is_no_eye(folder, unseen):
    rows = f"a.png,,20,30,60,30\nb.png,,{unseen},60,30\nc.png,,{unseen},{unseen}"
    faces, said = read(save(folder, EYES + rows))
    assert faces.names.tolist() == ["a.png"] and "read as unseen: 2 (labels.csv, row 3" in said
    frames, said = read(folder, read_frames)
    assert list(map(len, frames.boxes)) == [2, 0] and "b.png in row 3" in said


@pytest.mark.parametrize("header", ["x0,y0,x1,y1", "x,y,w,h"])
def test_a_stand_in_for_a_box_is_no_box(folder, header):
    frames, said = read(save(folder, f"image,{header}\na.png,-1,-1,-1,-1\nb.png,0,0,0,0"))
    assert box_lists(frames) == [[], []] and "an unseen eye: 2" in said


@pytest.mark.parametrize(
    ("row", "remark"),
    [
        ("# checked to here", "comments that start with #: 1 (row 3)"),
        ("# checked to here,,,,,", "comments that start with #: 1 (row 3)"),
        ("a.png,Ann,60,30,20,30", "each counted once: 1"),
        ("a.png,Bo,20,30,60,30", "gives to another person"),
        ("a.png,Bo,80,70,,", "not one of a pair: 1 (a.png)"),
        ("b.jpg,Ann,,,,", "b.jpg as b.png"),
        ("b.png,ANN,,,,", "ANN as Ann"),
    ],
)
def test_a_row_that_adds_no_face_is_accounted_for(folder, row, remark):
    faces, said = read(save(folder, f"{EYES}a.png,Ann,20,30,60,30\n{row}"))
    assert faces.persons.tolist() == ["Ann"] and remark in said


def test_people_in_one_frame_stay_together(folder):
    rows = ["a.png,Ann,5,9,25,9", "a.png,Bo,55,9,75,9", "b.png,Bo,5,9,25,9", "c.png,Cy,5,9,25,9"]
    frames, said = read(save(folder, EYES + "\n".join(rows)), read_frames)
    assert frames.persons.tolist() == ["Ann + Bo", "Ann + Bo", "Cy"] and "Ann + Bo" in said
    assert read(folder, read_faces)[0].persons.tolist() == ["Ann", "Bo", "Bo", "Cy"]


def test_boxes_are_paired_by_person_or_by_the_face_around_them(folder):
    eyes = ["5,10,16,21", "25,10,36,21", "55,10,66,21", "75,10,86,21"]
    expected = [[[10, 15], [30, 15]], [[60, 15], [80, 15]]]
    rows = [f"a.png,{box},{who}" for box, who in zip(eyes, "AABB", strict=True)]
    by_person = save(folder, BOXES.strip() + ",person\n" + "\n".join(rows))
    assert read(by_person, read_faces)[0].eyes.tolist() == expected
    header = BOXES.strip() + ",class\na.png,0,0,44,44,face\na.png,48,0,92,44,face\n"
    by_face = save(folder, header + "\n".join(f"a.png,{box},eye" for box in eyes))
    assert read(by_face, read_faces)[0].eyes.tolist() == expected
    with pytest.raises(LabelError, match="no pair of eyes"):  # one eye of each face
        read(save(folder, header + "\n".join(f"a.png,{box},eye" for box in eyes[1:3])), read_faces)


def coco_of(*names):
    """COCO with one box in each of the named images."""
    images = [{"id": n, "file_name": name} for n, name in enumerate(names)]
    boxes = [{"image_id": each["id"], "category_id": 1, "bbox": [5, 5, 9, 9]} for each in images]
    categories = [{"id": 1, "name": "eye"}]
    return json.dumps({"images": images, "categories": categories, "annotations": boxes})


def test_cvats_exports_may_have_one_name_in_several_folders(tmp_path):
    names = ["a.png", "day2/a.png"]
    for start in ("coco/images/train", "coco/images/test", "voc/JPEGImages"):
        add_images(tmp_path / start, *names)
    save(tmp_path, coco_of(*names), "coco/annotations/instances_test.json")
    assert read(tmp_path / "coco")[0].names.tolist() == [f"images/test/{name}" for name in names]
    for name in ("a", "day2/a"):
        save(tmp_path, voc("a.png", ("eye", 5, 5, 9, 9)), f"voc/Annotations/{name}.xml")
    assert read(tmp_path / "voc")[0].names.tolist() == [f"JPEGImages/{name}" for name in names]


@pytest.mark.parametrize(
    ("written", "stored", "remark"),
    [
        ("/data/local-files/?d=photos/a%20b.png", "photos/a b.png", ""),
        ("/data/local-files/?d=Zo%C3%AB.png", "Zoë.png", ""),
        ("a%20b.png", "a%20b.png", ""),
        ("images/0a1b2c3d-a.png", "images/0a1b2c3d-a.png", ""),
        ("/data/upload/1/0a1b2c3d-a.png", "a.png", "0a1b2c3d-a.png as a.png"),
    ],
)
def test_label_studios_names_lead_to_the_images(tmp_path, written, stored, remark):
    add_images(tmp_path, stored)
    frames, said = read(save(tmp_path, coco_of(written), "result.json"))
    assert frames.names.tolist() == [stored] and (remark in said if remark else not said)


def test_spaces_do_not_make_two_people_of_one(folder):
    rows = "a.png,Ann Lee,20,30,60,30\nb.png,Ann\u00a0 Lee,20,30,60,30"
    faces, said = read(save(folder, EYES + rows))
    assert set(faces.persons) == {"Ann Lee"} and "another spelling" in said


def family(*lines):
    """Categories from lines such as "eyes>open", and a box for each of them but the parents."""
    pairs = [line.split(">") for line in lines]
    categories = [{"id": n, "name": x, "supercategory": up} for n, (up, x) in enumerate(pairs)]
    used = [n for n, (_, x) in enumerate(pairs) if x not in [up for up, _ in pairs[n + 1 :]]]
    return coco(
        *({"bbox": [10 * n, 5, 9, 9], "category_id": n} for n in used), categories=categories
    )


@pytest.mark.parametrize(
    ("lines", "classes", "eyes"),
    [
        (["none>eyes", "eyes>open", "eyes>closed"], ["eyes"], [1, 2]),
        (["none>Eye-Set", "Eye-Set>half open", "Eye-Set>yawn"], ["half open"], [1]),
        (["none>eyes", "eyes>lids", "eyes>eyebrow", "eyebrow>left", "eyes>left"], ["eyes"], [4]),
        (["face>eyes", "eyes>group", "group>open", "face>mouth", "mouth>open"], ["group"], [2]),
    ],
)
def test_the_children_of_an_eye_category_are_asked_about(folder, lines, classes, eyes):
    path = save(folder, family(*lines), "x.json")
    with pytest.raises(LabelError, match="may or may not be an eye"):
        read(path)
    assert (read(path, classes=classes)[0].boxes[0][:, 0] / 10).tolist() == eyes


def test_a_face_below_an_eye_category_is_no_eye(folder):
    path = save(folder, family("none>eye", "eye>face", "eye>eye"), "x.json")
    for classes in (None, ["eye"]):
        assert read(path, classes=classes)[0].boxes[0][:, 0].tolist() == [20]


def test_an_unused_eye_category_does_not_make_every_frame_eyeless(folder):
    path = save(folder, family("none>eyes", "eyes>offen", "eyes>zu", "eyes>nose"), "x.json")
    with pytest.raises(LabelError, match=r"from: nose \(1\), offen \(1\), zu \(1\)"):
        read(path)
    assert read(path, classes=["eyes"])[0].boxes[0][:, 0].tolist() == [10, 20]


def skeleton(category, names):
    points = {0: [20, 30, 2], len(names) - 1: [60, 32, 2]}
    numbers = [x for n in range(len(names)) for x in points.get(n, [40, 50, 2])]
    categories = [{"id": 1, "name": category, "keypoints": names}]
    return coco({"bbox": [20, 30, 40, 2], "keypoints": numbers}, categories=categories)


@pytest.mark.parametrize(
    ("category", "names"),
    [
        ("eyes", ["left_eye", "right_eye"]),
        ("eye", ["leftEye", "rightEye"]),
        ("face", ["left_pupil", "nose", "right_pupil"]),
        ("default", ["L iris centre", "R iris centre"]),
        ("Eyes", ["1", "2"]),
        ("eyes", ["left", "right"]),
        ("person", ["left_eye", "left_eye_inner", "right_eye_outer", "left_eyebrow", "right_eye"]),
    ],
)
def test_eye_keypoints_by_any_name(folder, category, names):
    path = save(folder, skeleton(category, names), "x.json")
    for classes in (None, [category]):
        assert read(path, classes=classes)[0].eyes.tolist() == [[[20, 30], [60, 32]]]


@pytest.mark.parametrize("category", ["eyes", "face"])
def test_unknown_keypoints_are_asked_about(folder, category):
    path = save(folder, skeleton(category, ["OD", "Nase", "OS"]), "x.json")
    with pytest.raises(LabelError, match=r"name the two keypoints.*OD, Nase, OS"):
        read(path)
    assert read(path, classes=["od", "os"])[0].eyes.tolist() == [[[20, 30], [60, 32]]]


@pytest.mark.parametrize("mark", ["iscrowd", "ignore"])
def test_a_crowd_of_eyes_is_not_an_image_without_eyes(folder, mark):
    crowd = {"bbox": [0, 0, 90, 20], mark: 1, "image_id": 8}
    frames, said = read(save(folder, coco({"bbox": [10, 20, 20, 10]}, crowd), "x.json"))
    assert frames.names.tolist() == ["a.png"]
    assert f"'{mark}' marks: 1 (annotation 2)" in said and "eyes are left out: 1 (b.png)" in said
    assert len(read(folder, columns={"note": mark})[0].boxes[1]) == 1


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photos_stored_size_is_read_where_the_boxes_fit(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    add_images(tmp_path, "b.png")
    add_images(tmp_path, "a.png", size=(100, 80) if orientation > 4 else (80, 100), exif=exif)
    path = save(tmp_path, coco({"bbox": [10, 85, 20, 10]}), "result.json")  # it says 100x80
    if orientation <= 4:
        with pytest.raises(LabelError, match="resized or turned"):
            read(path)
        return
    frames, said = read(path)
    assert box_lists(frames)[0] == [[10, 85, 30, 95]] and "read upright: 1 (a.png)" in said
    with pytest.raises(LabelError, match="reaches outside"):
        read(save(tmp_path, coco({"bbox": [75, 10, 20, 10]}), "result.json"))


@pytest.mark.parametrize(
    ("credit", "first"),
    [
        ("<owner><flickrid>NULL</flickrid><name>Label Studio</name></owner>", 0),
        (
            "<source><database>{0}</database><annotation>{0}</annotation>"
            "<image>{0}</image></source>",
            0,
        ),
        ("<source><database>Unknown</database></source>", 1),  # LabelImg
        ("<source><database>roboflow.com</database></source>", 1),
        ("<folder>cvat</folder>", 1),
    ],
)
def test_voc_counts_from_where_its_writer_does(folder, credit, first):
    text = voc("a.png", ("eye", *LEFT)).replace("<size>", credit.format("Unknown") + "<size>")
    assert box_lists(read(save(folder, text, "a.xml"))[0]) == [[[10 - first, 20 - first, 30, 30]]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "annotations.xml",
            "<annotations>\n<version>1.1</version></annotations>",
            "CVAT.*COCO 1.0",
        ),
        ("training.xml", "<dataset><name>x</name><images></images></dataset>", "dlib.*COCO"),
        ("a.json", '{"version": "5.2", "shapes": [], "imagePath": "a.png"}', "LabelMe.*COCO"),
        (
            "p.json",
            '[{"id": 1, "annotations": [{"result": []}], "data": {}}]',
            "Label Studio.*COCO",
        ),
        ("min.json", '[{"image": "a.png", "label": [{"rectanglelabels": []}]}]', "Label Studio"),
        ("ls.csv", "annotation_id,annotator,image,label\n1,1,a.png,[]", "Label Studio"),
        ("via.csv", "filename,region_shape_attributes\na.png,{}", "VIA.*COCO"),
        ("labels/a.txt", "0 0.5 0.25 0.1 0.05\n", "YOLO.*COCO"),
        ("a.pts", "version: 1\nn_points: 2\n{\n1 2\n3 4\n}", r"\.pts file.*CSV"),
    ],
)
def test_a_foreign_format_is_named_with_a_way_out(folder, name, text, message):
    save(folder, "eye\n", "classes.txt")
    for source in (save(folder, text, name), folder):
        with pytest.raises(LabelError, match=message):
            read(source)


@pytest.mark.parametrize("has_state", [True, False])  # 0.2.0 did not say which eyes are visible
def test_a_guessed_eye_may_lie_outside_the_image(folder, has_state):
    eyes, visible = [[-30.5, 30], [9.5, 30]], {"visible": [False, True]} if has_state else {}
    records = [{"image": "a.png", "faces": [{"eyes": eyes, **visible}]}]
    header, row = "image,left_x,left_y,right_x,right_y,estimated", "a.png,-30.5,30,9.5,30,0"
    text = f"{header},left_visible\n{row},0" if has_state else f"{header}\n{row}"
    for source in (save(folder, json.dumps(records), "x.json"), folder, save(folder, text)):
        faces, said = read(source)
        assert faces.eyes.tolist() == [eyes] and re.search("hidden eye|outside the image", said)
    assert box_lists(read(folder, read_frames)[0]) == [[[0, 23.5, 21, 37.5]]]


def test_an_image_is_opened_once_however_many_rows_it_has(folder, monkeypatch):
    opened, real = [], PIL.Image.open
    monkeypatch.setattr(PIL.Image, "open", lambda file, **kw: opened.append(1) or real(file, **kw))
    rows = (f"{'abc'[n % 3]}.png,{n / 100},20,90,30\n" for n in range(3000))
    frames, _ = read(save(folder, BOXES + "".join(rows)))
    assert len(np.vstack(frames.boxes)) == 3000 and len(opened) == 3
