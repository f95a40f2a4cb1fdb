"""Lesson 10: the labeller, given the messages that labeller.js sends."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyelab.data import Label, LabelError, read_csv, read_faces, write_csv
from eyelab.data.practice import practice_folder
from eyelab.widgets.labeller import Labeller


@pytest.fixture
def folder(tmp_path, unseen_faces):
    for name, index in (("a", 70), ("b", 20)):
        PIL.Image.fromarray(unseen_faces.images[index]).save(tmp_path / f"{name}.png")
    PIL.Image.new("L", (90, 120)).save(tmp_path / "c.png")
    return tmp_path


def do(labeller, action, value=None):
    labeller.handle(action, labeller.view["index"], value)
    return labeller.view


def saved(folder):
    return {label.image: label.eyes.tolist() for label in read_csv(folder / "labels.csv")}


def test_a_click_moves_the_nearer_guess_and_survives_a_restart(folder, unseen_faces):
    labeller = Labeller(folder)
    guess = labeller.view["eyes"]
    np.testing.assert_allclose(guess, unseen_faces.eyes[70], atol=3.5)
    assert not labeller.view["saved"] and not (folder / "labels.csv").exists()
    assert do(labeller, "click", [60.5, 50])["saved"]
    assert saved(folder) == {"a.png": [np.round(guess[0], 2).tolist(), [60.5, 50]]}
    again = Labeller(folder)
    assert again.view["index"] == 1 and do(again, "move", -1)["eyes"][1] == [60.5, 50]
    do(again, "click", [61, 50])
    assert not list(folder.glob("*.bak"))


def test_the_keyboard_alone_labels_an_image_without_a_guess(folder):
    labeller = Labeller(folder)
    do(labeller, "move", -1)
    do(labeller, "person", " Ada ")
    assert "no guess" in do(labeller, "accept")["status"] and not (folder / "labels.csv").exists()
    do(labeller, "select", 0)
    assert saved(folder) == {"c.png": [[29.5, 59.5]]}
    do(labeller, "select", 1)
    do(labeller, "nudge", [10, -20])
    assert saved(folder) == {"c.png": [[29.5, 59.5], [64, 50.5]]}
    do(labeller, "nudge", [1000, 0])
    faces = read_faces(folder)
    assert faces.eyes[0, 1, 0] == 89 and faces.persons.tolist() == ["Ada"]


def test_accept_clear_and_undo(folder):
    labeller = Labeller(folder, person_of=lambda path: path.stem)
    assert do(labeller, "accept")["index"] == 1
    accepted = saved(folder)
    do(labeller, "clear")
    do(labeller, "click", [70, 50])
    assert "same spot" in do(labeller, "click", [70, 50])["status"]
    do(labeller, "click", [30, 50])
    assert saved(folder)["b.png"] == [[30, 50], [70, 50]]
    assert read_faces(folder).persons.tolist() == ["a", "b"]
    for _ in range(3):
        do(labeller, "undo")
    assert saved(folder) == accepted


def test_zooming_changes_the_picture(folder):
    labeller = Labeller(folder)
    close = labeller.picture
    assert do(labeller, "zoom")["region"] == [0, 0, 92, 112] and labeller.picture != close


def test_a_late_message_goes_to_the_image_that_was_on_the_screen(folder):
    labeller = Labeller(folder)
    for _ in range(2):
        labeller.handle("accept", 0)
    assert list(saved(folder)) == ["a.png"]


def test_a_spreadsheets_rows_and_columns_are_kept(folder):
    original = (
        b"My study\r\nFile;Subject;lx;ly;rx;ry;Mood\r\n"
        b"A.PNG;Ada;30,5;50;60;50;glad\r\nA.PNG;Ben;1;2;9;2;\r\ngone.png;Cem;1;2;9;2;sad\r\n"
    )
    (folder / "labels.csv").write_bytes(original)
    labeller = Labeller(folder)
    assert do(labeller, "move", -1)["person"] == "Ada"
    do(labeller, "click", [61, 51])
    rows = read_csv(folder / "labels.csv")
    assert [(row.person, row.notes["Mood"], row.eyes.ravel().tolist()) for row in rows] == [
        ("Ada", "glad", [30.5, 50, 61, 51]),
        ("Ben", "", [1, 2, 9, 2]),
        ("Cem", "sad", [1, 2, 9, 2]),
    ]
    assert (folder / "labels.csv.1.bak").read_bytes() == original


def test_two_labellers_keep_each_others_clicks(folder):
    first, second = Labeller(folder), Labeller(folder)
    do(first, "accept")
    second.handle("click", 2, [5, 5])
    do(first, "accept")
    assert sorted(saved(folder)) == ["a.png", "b.png", "c.png"]


def test_labels_in_another_file_are_taken_over_and_left_alone(folder):
    boxes = [Label("a.png", boxes=[[20, 45, 41, 56], [50, 45, 71, 56]], person="Ada")]
    write_csv(folder / "old.csv", boxes)
    original = (folder / "old.csv").read_bytes()
    do(Labeller(folder), "accept")
    assert saved(folder)["a.png"] == [[30, 50], [60, 50]] and "b.png" in saved(folder)
    with pytest.raises(LabelError, match="holds boxes"):
        Labeller(folder, "old.csv")
    assert (folder / "old.csv").read_bytes() == original


def test_a_file_that_cannot_be_read_or_written_is_left_and_the_click_is_not_shown(
    folder, monkeypatch
):
    labeller = Labeller(folder)
    before = do(labeller, "click", [60, 50])["eyes"]

    def refuse(*_):
        raise PermissionError("it is open in a spreadsheet")

    monkeypatch.setattr(Path, "replace", refuse)
    view = do(labeller, "click", [65, 55])
    assert "Not saved: it is open" in view["status"]
    assert view["eyes"] == before == saved(folder)["a.png"]
    monkeypatch.undo()
    (folder / "labels.csv").write_bytes(b"half-typed")
    assert "Not saved" in do(labeller, "click", [65, 55])["status"]
    assert (folder / "labels.csv").read_bytes() == b"half-typed"


def test_a_damaged_image_is_named_and_can_be_passed(folder):
    (folder / "a.png").write_bytes(b"damaged")
    labeller = Labeller(folder)
    assert "a.png" in do(labeller, "click", [1, 1])["status"]
    assert len(do(labeller, "move", 1)["eyes"]) == 2 and not (folder / "labels.csv").exists()


def test_the_practice_folder_keeps_its_clicks(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    labeller = Labeller(practice_folder())
    assert labeller.view["title"].endswith("of 140 · 134 labelled")
    do(labeller, "clear")
    assert len(saved(practice_folder())) == 135
