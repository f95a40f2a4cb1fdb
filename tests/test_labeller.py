"""Lesson 10: the labeller, given the messages that labeller.js sends."""

import json
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyelab import EyeLocator, LabelMapDetector
from eyelab.checks import own_data
from eyelab.data import Label, LabelError, read_csv, read_faces, write_csv
from eyelab.data.practice import practice_folder
from eyelab.evaluation import LocatorReport, hold_out
from eyelab.widgets.labeller import Labeller


@pytest.fixture
def folder(tmp_path, unseen_faces):
    for name, index in (("a", 70), ("b", 20)):
        PIL.Image.fromarray(unseen_faces.images[index]).save(tmp_path / f"{name}.png")
    PIL.Image.new("L", (90, 120)).save(tmp_path / "c.png")
    return tmp_path


def do(labeller, action, value=None):
    labeller.handle(action, value, labeller.view["reply"])
    return shown(labeller)


def do_ahead(labeller, *messages):
    """Send `messages` before the reply to the first has arrived."""
    seen = labeller.view["reply"]
    for action, value in messages:
        labeller.handle(action, value, seen)
    return shown(labeller)


def shown(labeller):
    """The view, with the current face's own entries, and all that it tells as one text."""
    view = labeller.view
    return (
        view | view["faces"][view["current"]] | {"told": " ".join([view["status"], *view["news"]])}
    )


def forget(folder):
    for file in folder.glob("*labels.csv*"):
        file.unlink()


def people(folder):
    return [(label.image, label.person) for label in read_csv(folder / "labels.csv")]


def saved(folder):
    return {label.image: label.eyes.tolist() for label in read_csv(folder / "labels.csv")}


def test_a_click_moves_the_nearer_guess_and_survives_a_restart(folder, unseen_faces):
    labeller = Labeller(folder)
    guess = shown(labeller)["eyes"]
    np.testing.assert_allclose(guess, unseen_faces.eyes[70], atol=3.5)
    assert not shown(labeller)["saved"] and not (folder / "labels.csv").exists()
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
    assert "no guess" in do(labeller, "accept")["told"] and not (folder / "labels.csv").exists()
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
    assert "same spot" in do(labeller, "click", [70, 50])["told"]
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


@pytest.mark.parametrize(
    "late",
    [
        ("accept", None),
        ("click", [30, 50]),
        ("nudge", [1, 0]),
        ("clear", None),
        ("remove", None),
    ],
)
def test_nothing_is_saved_of_a_face_that_was_not_shown(folder, late):
    labeller = Labeller(folder)
    view = do_ahead(labeller, ("accept", None), late, ("zoom", None))
    assert list(saved(folder)) == ["a.png"] and len(view["eyes"]) == 2
    assert "was not used" in view["told"]
    assert "was not used" not in do(labeller, "zoom")["told"]


def test_an_accept_sent_ahead_does_not_follow_a_correction_that_failed(folder, monkeypatch):
    labeller = Labeller(folder)
    seen = labeller.view["reply"]
    with monkeypatch.context() as patch:
        patch.setattr("eyelab.widgets.label_file.write_csv", lambda *_: 1 / 0)
        labeller.handle("click", [60, 50], seen)
    labeller.handle("accept", None, seen)
    assert not (folder / "labels.csv").exists() and "Not saved" in shown(labeller)["told"]


def test_a_name_carries_on_and_survives_next_and_back(folder):
    labeller = Labeller(folder)
    do(labeller, "person", "Ada")
    view = do(labeller, "move", 1)
    assert view["person"] == "Ada" and "Carried on from a.png" in view["about_name"]
    do(labeller, "person", "Ben")
    assert do(labeller, "move", -1)["person"] == "Ada" and not (folder / "labels.csv").exists()
    assert do(labeller, "accept")["person"] == "Ben"
    assert do(labeller, "accept")["person"] == "Ben"
    assert people(folder) == [("a.png", "Ada"), ("b.png", "Ben")]


def test_a_saved_face_shows_only_the_name_that_the_file_has(folder):
    eyes = [[30, 50], [60, 50]]
    write_csv(folder / "labels.csv", [Label("a.png", eyes, person="Ada"), Label("b.png", eyes)])
    labeller = Labeller(folder, person_of=lambda _: "Cem")
    view = do(labeller, "jump", "b.png")
    assert view["person"] == "" and "needs one too" in view["about_name"]
    do(labeller, "jump", "a.png")
    assert "“Ada” is now “Eve”" in do(labeller, "person", "Eve")["told"]


@pytest.mark.parametrize(
    "text, name",
    [
        ("2", "7.png"),
        ("007", "007.png"),
        ("7", "7.png"),
        (" 'B.PNG' ", "b.png"),
        ("day 2\\ba.png", "day 2/ba.png"),
        ("day 2", "day 2/ba.png"),
        ("{folder}/c.png", "c.png"),
        ("day 2/ba.png names no person while other images do", "day 2/ba.png"),
    ],
)
def test_any_photo_is_reached_by_its_number_or_name(folder, text, name):
    (folder / "day 2").mkdir()
    for copy in ("007.png", "7.png", "day 2/ba.png"):
        shutil.copyfile(folder / "c.png", folder / copy)
    labeller = Labeller(folder)
    do(labeller, "jump", "a.png")
    view = do(labeller, "jump", text.format(folder=folder))
    assert view["title"].startswith(f"{name} ·") and not view["news"]


def test_a_search_that_fits_no_photo_or_several_says_so(folder):
    labeller = Labeller(folder)
    for text in ("4", "0", "nobody"):
        view = do(labeller, "jump", text)
        assert view["index"] == 0 and "No photo" in view["told"]
    views = [do(labeller, "jump", ".pn") for _ in range(3)]
    assert [view["index"] for view in views] == [1, 2, 0] and "3 photos fit" in views[0]["told"]


@pytest.fixture
def pairs(tmp_path, unseen_faces):
    """Two photos of the same two people, side by side; and their true eyes."""
    for name, step in (("a", 0), ("b", 1)):
        photo = np.hstack([unseen_faces.images[70 + step], unseen_faces.images[20 + step]])
        PIL.Image.fromarray(photo).save(tmp_path / f"{name}.png")
    return tmp_path, np.array([unseen_faces.eyes[70], unseen_faces.eyes[20] + (92, 0)])


def test_each_face_is_accepted_in_turn_under_its_own_name(pairs):
    folder, truth = pairs
    labeller = Labeller(folder)
    do(labeller, "person", "Ada")
    view = do(labeller, "accept")
    assert (view["index"], view["current"], view["person"]) == (0, 1, "")
    assert people(folder) == [("a.png", "Ada")]
    do(labeller, "person", "Ben")
    for _ in range(3):
        view = do(labeller, "accept")
    faces = read_faces(folder)
    assert faces.persons.tolist() == ["Ada", "Ben"] * 2 and "Every image" in view["told"]
    np.testing.assert_allclose(faces.eyes[:2], truth, atol=3.5)


def test_a_face_that_is_left_behind_is_named_and_come_back_to(pairs):
    folder, _ = pairs
    labeller = Labeller(folder)
    do(labeller, "accept")
    assert "a.png still has 1 face" in do(labeller, "move", 1)["told"]
    restarted = shown(Labeller(folder))
    assert (restarted["index"], restarted["current"], restarted["saved"]) == (0, 1, False)
    view = do(labeller, "clear")
    assert "All 2 faces were removed" in view["told"] and "Every image" not in view["told"]
    assert do(labeller, "accept")["index"] == 0


def test_a_face_that_the_model_missed_is_added_and_removed(pairs):
    folder, truth = pairs
    labeller = Labeller(folder, locator=EyeLocator.pretrained(max_faces=1))
    missed = truth[int(shown(labeller)["eyes"][0][0] < 92)]
    do(labeller, "nudge", [0, 1])
    assert do(labeller, "add")["region"] == [0, 0, 184, 112]
    do_ahead(labeller, *[("click", eye) for eye in missed.tolist()])
    np.testing.assert_allclose(read_faces(folder).eyes[1], missed, atol=0.01)
    do(labeller, "remove")
    assert len(read_faces(folder)) == 1
    do(labeller, "undo")
    assert len(read_faces(folder)) == 2


@pytest.mark.parametrize("max_faces", [None, 1])
def test_no_run_of_clicks_joins_two_people_or_shows_what_is_not_saved(pairs, rng, max_faces):
    """With `max_faces=1`, the model knows only one of the two."""
    folder, truth = pairs
    locator = EyeLocator.pretrained(max_faces=max_faces)
    others = ["add", "clear", "undo", "zoom"]
    for _ in range(12):
        forget(folder)
        labeller = Labeller(folder, locator=locator)
        for _ in range(15):
            eye = truth[rng.integers(2), rng.integers(2)] + rng.normal(size=2)
            message = ("click", eye.tolist()) if rng.random() < 0.7 else (rng.choice(others),)
            view = do(labeller, *message)
            rows = read_csv(folder / "labels.csv") if (folder / "labels.csv").exists() else []
            on_screen = [face["eyes"] for face in view["faces"] if face["saved"]]
            assert [row.eyes.tolist() for row in rows] == on_screen
            assert all(len(set(row.eyes[:, 0] < 92)) < 2 for row in rows)


# Read from labeller.js, so that a new key is typed too.
BUTTONS = re.findall(r'^  (\[".*\]),$', Labeller._esm, re.MULTILINE)
KEYS = {key: (action, *value, None)[:2] for _, key, action, *value in map(json.loads, BUTTONS)}
KEYS |= {"\n": KEYS.pop("Enter"), "1": ("select", 0), "2": ("select", 1)}


def type_text(labeller, text, is_slow_kernel=False):
    """Send `text` as keys. labeller.js holds some back as a name, so this is the worst case."""
    seen = labeller.view["reply"]
    for box, entry, key in re.findall(r"([pg])(.*)\n?|(.|\n)", text, re.IGNORECASE):
        message = (
            ({"p": "person", "g": "jump"}[box.lower()], entry) if box else KEYS.get(key.lower())
        )
        if message and (entry or not box):
            labeller.handle(
                *message, seen if is_slow_kernel else labeller.view["reply"], typed=True
            )
    return shown(labeller)


def test_no_text_costs_a_saved_label_or_a_guess(pairs, locator, rng):
    folder, truth = pairs
    for name in "cde":
        shutil.copyfile(folder / "a.png", folder / f"{name}.png")
    letters = [*KEYS, *"pgXRUel -é"]
    assert {"x", "r", "u"} <= set(letters)
    texts = ["Max\n", "Alex\n\n", "Xu\n", "Ruxandra\n", "Stephen\n", "n12\n", "nn21\n"]
    texts += ["".join(rng.choice(letters, 25)) for _ in range(20)]
    for number, text in enumerate(texts):
        forget(folder)
        earlier = [Label("b.png", truth[0][:1], person="Cem"), Label("c.png", np.empty((0, 2)))]
        write_csv(folder / "labels.csv", [*earlier, Label("d.png", truth[0], person="Dee")])
        labeller = Labeller(folder, locator=locator)
        do(labeller, "jump", "a.png")
        for name in ("Ada", "Ben"):  # so that there is something to undo
            do(labeller, "person", name)
            do(labeller, "nudge", [0, 1])
            do(labeller, "face", 1)
        before = read_csv(folder / "labels.csv")
        type_text(labeller, text, is_slow_kernel=number % 3 == 2)
        after = read_csv(folder / "labels.csv")
        for old in before:
            assert any(
                (new.image, new.eyes.tolist()) == (old.image, old.eyes.tolist())
                and old.person in ("", new.person)
                for new in after
            ), (text, old)
        faces = do(Labeller(folder, locator=locator), "jump", "e.png")["faces"]
        assert sum(len(face["eyes"]) == 2 for face in faces) >= 2, text


@pytest.mark.parametrize(
    ("text", "names"), [("x", ["Ada"]), ("r", []), ("u", []), ("pEve\n", ["Eve"])]
)
def test_a_key_that_loses_work_does_it_only_when_confirmed_next(folder, text, names):
    labeller = Labeller(folder, person_of=lambda _: "Ada")
    do(labeller, "click", [60, 50])
    before = (folder / "labels.csv").read_bytes()
    assert "Press Delete" in type_text(labeller, text)["question"]
    view = type_text(labeller, "\n")
    assert (view["question"], view["index"]) == ("", 0) and "press P first" in view["told"]
    do(labeller, "confirm")
    assert (folder / "labels.csv").read_bytes() == before
    type_text(labeller, text)
    do(labeller, "confirm")
    assert (folder / "labels.csv").read_bytes() != before
    assert [person for _, person in people(folder)] == names


def test_keys_that_lose_nothing_ask_nothing(folder):
    labeller = Labeller(folder)
    assert type_text(labeller, "b12pAda\n")["question"] == ""
    assert len(saved(folder)["c.png"]) == 2 and people(folder) == [("c.png", "Ada")]


@pytest.mark.parametrize(("action", "value"), [("text", "Eve"), ("clear", None)])
def test_stray_typing_adds_nothing_until_it_is_confirmed(folder, action, value):
    labeller = Labeller(folder)
    view = do(labeller, "jump", "c.png")
    labeller.handle(action, value, view["reply"], typed=True)
    assert labeller.view["question"] and not list(folder.glob("*labels.csv*"))
    view = do(labeller, "confirm")
    assert (view["person"], view["saved"]) == (("Eve", False) if value else ("", True))


def test_a_name_on_a_face_that_is_not_accepted_survives_a_restart(folder):
    labeller = Labeller(folder)
    type_text(labeller, "pZoë\nbpBen\n")  # on a guess, and on a photo without one
    view = shown(again := Labeller(folder))
    assert (view["person"], view["saved"]) == ("Zoë", False)
    assert do(again, "move", -1)["person"] == "Ben" and not (folder / "labels.csv").exists()


def test_a_restart_knows_which_faces_are_left_and_which_were_removed(pairs):
    folder, _ = pairs
    type_text(Labeller(folder), "\nn\n\n")  # one face of a.png, and both of b.png
    view = shown(again := Labeller(folder))
    assert (view["index"], view["current"], view["saved"]) == (0, 1, False)
    assert "Every image" not in do(Labeller(folder), "move", 1)["told"]
    do(again, "remove")
    view = shown(Labeller(folder))
    assert len(view["faces"]) == 1 and view["status"].endswith("Every image is labelled.")
    (folder / "labels.csv").unlink()  # to start again
    assert len(shown(Labeller(folder))["faces"]) == 2


def test_a_photo_that_was_labelled_elsewhere_is_not_called_complete_unseen(folder):
    names = ("b.png", "a.png", "c.png")
    eyes = [[30, 50], [60, 50]]
    write_csv(folder / "labels.csv", [Label(name, eyes) for name in names])
    (folder / ".labels.csv.drafts").write_bytes(b"damaged")
    labeller = Labeller(folder)
    assert "not sought in 1 photo labelled elsewhere" in labeller.view["status"]
    assert do(labeller, "move", 1)["status"].endswith("Every image is labelled.")


def test_the_next_photo_is_ready_before_it_is_asked_for(folder, locator, monkeypatch):
    threads, ready, locate = [], threading.Semaphore(0), locator.locate

    def record(image):
        threads.append(threading.current_thread())
        ready.release()
        return locate(image)

    monkeypatch.setattr(locator, "locate", record)
    labeller = Labeller(folder, locator=locator)
    assert ready.acquire(timeout=60) and ready.acquire(timeout=60)
    assert len(do(labeller, "accept")["eyes"]) == 2
    assert threads.count(threading.current_thread()) == 1


def test_a_change_from_outside_is_shown_and_not_undone(folder):
    labeller = Labeller(folder)
    do(labeller, "click", [60, 50])
    do(labeller, "accept")
    write_csv(folder / "labels.csv", [Label("a.png", [[31, 51], [61, 51]], person="Ada")])
    view = do(labeller, "undo")
    assert view["person"] == "Ada" and "changed outside" in view["told"]
    do(labeller, "undo")
    assert saved(folder) == {"a.png": [[31, 51], [61, 51]]}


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
    assert "gone.png" in labeller.view["remark"]
    assert (folder / "labels.csv.1.bak").read_bytes() == original


def test_two_labellers_keep_each_others_clicks(folder):
    first, second = Labeller(folder), Labeller(folder)
    do(first, "accept")
    do(second, "jump", "c")
    do(second, "click", [5, 5])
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
    assert "Not saved in a.png: it is open" in view["told"]
    assert view["eyes"] == before == saved(folder)["a.png"]
    monkeypatch.undo()
    (folder / "labels.csv").write_bytes(b"half-typed")
    assert "Not saved" in do(labeller, "click", [65, 55])["told"]
    assert (folder / "labels.csv").read_bytes() == b"half-typed"


def test_a_damaged_image_is_named_and_can_be_passed(folder):
    (folder / "a.png").write_bytes(b"damaged")
    labeller = Labeller(folder)
    assert "a.png" in do(labeller, "click", [1, 1])["told"]
    assert len(do(labeller, "move", 1)["eyes"]) == 2 and not (folder / "labels.csv").exists()


def test_the_practice_folder_keeps_its_clicks(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    labeller = Labeller(practice_folder())
    assert labeller.view["title"].endswith("of 140 · 134 labelled")
    do(labeller, "clear")
    assert len(saved(practice_folder())) == 135


def split(folder):
    with own_data.labels_in(folder) as labels:
        return hold_out(read_faces(labels))


def test_the_lesson_says_what_to_label(folder):
    with pytest.raises(own_data.LabelsNeeded, match="has a label yet"):
        split(folder)
    labeller = Labeller(folder)
    do(labeller, "accept")
    do(labeller, "person", "Ben")
    do(labeller, "accept")
    with pytest.raises(own_data.LabelsNeeded, match="press G") as stop:
        split(folder)
    assert do(labeller, "jump", stop.value._render_traceback_()[0])["index"] == 0
    do(labeller, "person", "Ada")
    assert list(map(len, split(folder))) == [1, 1]


def test_a_model_is_worse_by_its_score_and_then_by_its_median(unseen_faces):
    exact, near, far = (
        LocatorReport(unseen_faces, unseen_faces.eyes + shift, None) for shift in (0, 0.5, 9)
    )
    assert own_data.is_worse(far, near) and own_data.is_worse(near, exact)
    assert not own_data.is_worse(exact, exact) and not own_data.is_worse(exact, near)


@pytest.mark.parametrize("kind", [EyeLocator, LabelMapDetector])
def test_stop_before_training_has_begun_is_one_sentence(kind, unseen_faces, unseen_strips):
    class Stopping(list):
        def __getitem__(self, _=None):
            raise KeyboardInterrupt

        __iter__ = __getitem__

    labels = unseen_faces.eyes if kind is EyeLocator else unseen_strips.boxes
    model = kind.pretrained(progress=False)
    before = dict(vars(model))
    with pytest.raises(KeyboardInterrupt) as stop:
        model.fit(Stopping(range(len(labels))), labels)
    [sentence] = stop.value._render_traceback_()
    assert "as it was" in sentence
    assert all(value is before[name] for name, value in vars(model).items())
