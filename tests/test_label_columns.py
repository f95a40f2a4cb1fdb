"""Every column and attribute is used, named or asked about, and `columns=` gives it a role."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_label_accounting import read, skeleton
from test_labels import add_images, box_lists, coco, save, voc

from eyelab.data import Label, LabelError, data_folder, read_csv, read_frames, write_csv

POINTS = "left_x,left_y,right_x,right_y"
PAIR = [[20, 30], [60, 30]]


@pytest.fixture
def folder(tmp_path):
    add_images(tmp_path, "a.png", "b.png", "c.png")
    return tmp_path


def faces_with(heading, *cells):
    """A table of one face in each image, with one more column."""
    rows = [f"{name}.png,{cell},20,30,60,30" for name, cell in zip("abc", cells, strict=False)]
    return "\n".join([f"image,{heading},{POINTS}", *rows])


def test_the_corners_of_a_mouth_are_no_face(folder):
    text = f"image,class,{POINTS}\na.png,eyes,20,30,60,30\na.png,mouth_corners,25,60,55,60"
    faces, said = read(save(folder, text))
    assert faces.eyes.tolist() == [PAIR] and "not eyes: mouth_corners (1)" in said


@pytest.mark.parametrize(
    "text",
    [
        "image,cat_id,x0,y0,x1,y1\na.png,1,10,20,30,30\na.png,2,40,50,60,70",
        "image,cat_id,x0,y0,x1,y1\na.png,1,10,20,30,30\nb.png,2,40,50,60,70",
        "image,region,x0,y0,x1,y1\na.png,left_eyebrow,10,20,30,30",
        faces_with("exclude", 0, 1),
        faces_with("unscharf", "", "x"),
        faces_with("good", "TRUE", "FALSE"),
        faces_with("status", "ok", "rejected"),
        f"image,Teil,{POINTS}\na.png,Augen,20,30,60,30\na.png,Mund,25,60,55,60",
    ],
)
def test_a_column_that_may_decide_which_rows_are_eyes_stops_the_reading(folder, text):
    path, heading = save(folder, text), text.split(",")[1]
    with pytest.raises(LabelError, match=f"(?s)'{heading}'.*note={heading}.*class={heading}"):
        read(path)
    frames, said = read(path, read_frames, columns={"note": heading})
    assert sum(map(len, frames.boxes)) == text.count("\n") * (2 if POINTS in text else 1)
    assert not said


@pytest.mark.parametrize(
    ("heading", "kept", "marked"),
    [
        ("Ausschließen", "FALSCH", "WAHR"),
        ("à exclure", "non", "oui"),
        ("брак", "", "да"),
        ("QC", "pass", "fail"),
        ("checked", "✓", ""),
        ("usable", "1.0", "0.0"),
    ],
)
def test_two_values_in_any_language_are_asked_about_with_a_flag_that_answers(
    folder, heading, kept, marked
):
    path = save(folder, faces_with(heading, kept, marked, kept))
    with pytest.raises(LabelError, match=f"skip={heading}=VALUE"):
        read(path)
    faces, _ = read(path, columns={"skip": f"{heading}={marked}"})
    assert faces.names.tolist() == ["a.png", "c.png"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("pan", [-15, 0, 15]),
        ("sex", "mfm"),
        ("session", [1, 2, 2]),
        ("checked", [1, 1, 1]),
        ("day", ["3 May", "3 May", "4 May"]),
    ],
)
def test_a_column_that_describes_the_images_is_only_named(folder, heading, cells):
    faces, said = read(save(folder, faces_with(heading, *cells)))
    assert len(faces) == 3 and said.count(f"not used: '{heading}'") == 1


@pytest.mark.parametrize(("name", "unused"), [("pointing", "'pan'"), ("yale-b", "'light_az")])
def test_the_public_sets_are_not_asked_about(public_data, name, unused):
    assert f"not used: {unused}" in read(data_folder() / name)[1]


def test_the_person_is_named_and_then_used(folder):
    path = save(folder, faces_with("user_id", "p1", "p1"))
    assert "--columns person=user_id" in read(path)[1]
    faces, said = read(path, columns={"person": "User ID"})
    assert faces.persons.tolist() == ["p1", "p1"] and not said
    assert [label.person for label in read_csv(path, columns={"person": "user_id"})] == ["p1"] * 2


def test_the_users_word_comes_before_a_usual_heading(folder):
    path = save(folder, faces_with("subject,who", "portrait,Ann"))
    faces, said = read(path, columns={"person": "who"})
    assert faces.persons.tolist() == ["Ann"] and "not used: 'subject'" in said
    assert not read(path, columns={"person": None})[0].is_named.any()
    path = save(folder, "image_id,name,x1,y1,x2,y2\n7,a.png,20,30,60,30")
    roles = dict(zip(POINTS.split(","), ["x1", "y1", "x2", "y2"], strict=True))
    assert read(path, columns={"image": "name", **roles})[0].eyes.tolist() == [PAIR]


def test_a_size_under_other_headings_is_named_and_then_checked(folder):
    path = save(folder, faces_with("Breite,Höhe", "50,40"))
    assert "'Breite' (50), 'Höhe' (40)" in read(path)[1]
    with pytest.raises(LabelError, match=r"50x40.*resized"):
        read(path, columns={"image_width": "Breite", "image_height": "Höhe"})
    with pytest.raises(LabelError, match="both need a column"):
        read(path, columns={"image_width": "Breite"})


def test_a_table_in_another_language_is_read_once_its_columns_are_named(folder):
    save(folder, "Messung 3\n\nBild;links;oben;Breite;Höhe\na.png;10,5;20;20;10")
    save(folder, "Notes", "README.txt")
    with pytest.raises(LabelError, match=r"row 3 has 'Bild', 'links'.*--columns image="):
        read(folder)
    roles = {"image": "Bild", "x": "links", "y": "oben", "w": "Breite", "h": "Höhe"}
    assert box_lists(read(folder, columns=roles)[0]) == [[[10.5, 20, 30.5, 30]]]


@pytest.mark.parametrize(
    ("form", "unit"),
    [("{} %", "%"), ("{}%", "%"), ("{} (mm)", "mm"), ("{}_norm", "norm"), ("{} [in]", "in")],
)
@pytest.mark.parametrize("box", ["", ",x0,y0,x1,y1"])
def test_a_unit_is_never_dropped(folder, form, unit, box):
    roles = {name: form.format(name) for name in POINTS.split(",")}
    row = "a.png,20,30,60,30" + (",5,5,70,70" if box else "")
    path = save(folder, f"image,{','.join(roles.values())}{box}\n{row}")
    for columns in (None, roles):
        with pytest.raises(LabelError, match=f"has the unit {unit},"):
            read(path, columns=columns)


def test_pixels_are_read_beside_another_unit(folder):
    faces, said = read(save(folder, faces_with("left_x %,left_y %", "20,37.5")))
    assert faces.eyes.tolist() == [PAIR] and "not used: 'left_x %'" in said


@pytest.mark.parametrize(
    ("cells", "skip"),
    [(["0", "1", ""], "mark"), (["1", "0", "1"], "mark=0"), (["ok", "Bad", "ok"], "mark=bad")],
)
def test_a_skipped_row_leaves_no_frame_without_eyes(folder, cells, skip):
    path = save(folder, faces_with("mark", *cells))
    frames, said = read(path, read_frames, columns={"skip": skip})
    assert frames.names.tolist() == ["a.png", "c.png"] and "'mark' marks: 1 (row 3)" in said


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"persn": "mark"}, "The roles are person"),
        ({"person": "marc"}, "no column is headed 'marc'. It has .*'mark'"),
        ({"person": ["mark", "image"]}, "only one column"),
        ({"person": "mark", "note": "mark"}, "two roles"),
        ({"skip": "mark"}, "skip=mark=VALUE with one of bad, ok"),
        ({"skip": "mark=bat"}, "skip=mark=VALUE with one of bad, ok"),
    ],
)
def test_a_mistaken_answer_is_refused(folder, columns, cause):
    with pytest.raises(LabelError, match=cause):
        read(save(folder, faces_with("mark", "ok", "bad")), columns=columns)


def test_saving_a_table_again_does_not_hide_its_excluded_rows(folder):
    write_csv(folder / "labels.csv", read_csv(save(folder, faces_with("exclude", 0, 1))))
    with pytest.raises(LabelError, match="skip=exclude"):
        read(folder)
    notes = [Label("a.png", PAIR, notes={"hat": "yes"}), Label("b.png", PAIR)]
    write_csv(folder / "labels.csv", notes)
    assert "not used: 'hat'" in read(folder)[1]


def with_attributes(folder, kind, heading, cells):
    """A label file with a box for each of `cells`, which are its attribute `heading`."""
    if kind == "xml":
        text = voc("a.png", *(("eye", 10 * n + 1, 21, 10 * n + 9, 30) for n in range(len(cells))))
        for cell in cells:
            pair = f"<attribute><name>{heading}</name><value>{cell}</value></attribute>"
            text = text.replace("</bndbox></o", f"</bndbox><attributes>{pair}</attributes></o", 1)
        return save(folder, text, "a.xml")
    fields = [{heading: x} if kind == "field" else {"attributes": {heading: x}} for x in cells]
    boxes = ({"bbox": [10 * n, 20, 9, 10], **each} for n, each in enumerate(fields))
    return save(folder, coco(*boxes).replace(', "person": 0', ""), "a.json")


@pytest.mark.parametrize("kind", ["xml", "field", "attribute"])
def test_attributes_are_treated_as_columns(folder, kind):
    frames, said = read(with_attributes(folder, kind, "Person", ["Ann", "Ann"]))
    assert frames.persons[0] == "Ann" and "the person is read from 'Person'" in said
    path = with_attributes(folder, kind, "who", ["Ann", "Ann"])
    assert "not used: 'who' (Ann)" in read(path)[1]
    assert read(path, columns={"person": "who"})[0].persons[0] == "Ann"
    for heading, cells, answer in [
        ("fake", [False, True], "skip"),
        ("is", ["eye", "lid"], "class"),
    ]:
        path = with_attributes(folder, kind, heading, cells)
        with pytest.raises(LabelError, match=f"--columns {answer}={heading}"):
            read(path)
        assert box_lists(read(path, columns={answer: heading})[0])[0] == [[0, 20, 9, 30]]
    assert not read(with_attributes(folder, kind, "occluded", [False, False]))[1]
    assert "'occluded'" in read(with_attributes(folder, kind, "occluded", [False, True]))[1]
    with pytest.raises(LabelError, match="only a CSV's column can be left_x"):
        read(path, columns={"left_x": "occluded"})


def test_a_class_in_an_attribute_does_not_turn_keypoints_into_boxes(folder):
    content = json.loads(skeleton("face", ["left_eye", "right_eye"]))
    content["annotations"][0]["kind"] = "real"
    path = save(folder, json.dumps(content), "a.json")
    faces, _ = read(path, columns={"class": "kind"}, classes=["real"])
    assert faces.eyes.tolist() == [[[20, 30], [60, 32]]]


CELLS = st.lists(st.sampled_from(["", "0", "1", "7", "0.5", "nose", "abc"]), min_size=3, max_size=3)


@given(st.dictionaries(st.sampled_from(["foo", "Größe", "a b", "keep", "id"]), CELLS, min_size=1))
def test_every_extra_column_is_named_once_and_one_answer_is_enough(tmp_path_factory, extra):
    folder = tmp_path_factory.mktemp("columns")
    add_images(folder, "a.png", "b.png", "c.png")
    rows = map(",".join, zip(*extra.values(), strict=True))
    path, asked = save(folder, faces_with(",".join(extra), *rows)), []
    try:
        read(path)
    except LabelError as error:
        asked = [heading for heading in extra if f"'{heading}' (" in str(error)]
        assert asked
    faces, said = read(path, columns={"note": asked})
    assert faces.eyes.tolist() == [PAIR] * 3
    assert [said.count(f"'{name}' (") for name in extra] == [name not in asked for name in extra]
