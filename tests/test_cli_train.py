"""`eyelab train` and `eyelab evaluate`."""

import csv
import inspect
import json
import pkgutil
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest

from eyelab import EyeLocator, LabelMapDetector, read_image
from eyelab.adaptation import fingerprints, save_with_record
from eyelab.cli import main
from eyelab.data import Label, make_strips, read_csv, read_faces, write_csv
from eyelab.video.writing import write_video

MANUAL = (Path(__file__).parents[1] / "docs/commands.md").read_text(encoding="utf-8")
QUICK = {
    "locator": ["--set=n_positives=600", "--set=n_cascades=1", "--set=refiner_steps=20"],
    "detector": ["--set=steps=20"],
}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, unseen_faces):
    """Two images each of ten people: photos with eye centres, and frames with boxes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("eyelab.adaptation.training.TRAINING_FRAMES", 100)
    faces = unseen_faces.subset(slice(None, None, 5))
    for folder, data, kind in (("photos", faces, "eyes"), ("frames", make_strips(faces), "boxes")):
        Path(folder).mkdir()
        labels = []
        for index, image in enumerate(data.images):
            shapes = {kind: getattr(data, kind)[index]}
            labels.append(Label(f"$眼_{index}$.pgm", person=str(data.persons[index]), **shapes))
            PIL.Image.fromarray(image).save(f"{folder}/{labels[-1].image}")
        write_csv(f"{folder}/labels.csv", labels)


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("method", "folder", "cuts_strips"),
    [("locator", "photos", False), ("detector", "photos", True), ("detector", "frames", False)],
)
def test_a_model_is_judged_only_by_the_people_held_out(capsys, method, folder, cuts_strips):
    assert main(["train", method, folder, *QUICK[method]]) == 0
    trained = capsys.readouterr()
    assert "Training on 16 images of 8 people; holding out 4 images of 2 people" in trained.err
    assert re.search(r"trained minus shipped: .*95% interval .* over 2 people", trained.err)
    assert ("strips are cut" in trained.err) == cuts_strips

    assert main(["evaluate", method, folder, "--model", f"my-{method}.npz"]) == 0
    judged = capsys.readouterr()
    assert "Left out 16" in judged.err and "Glyph" not in judged.err
    last_columns = [
        [line.split()[-1] for line in c.out.splitlines()[1:]] for c in (trained, judged)
    ]
    assert last_columns[0] == last_columns[1]
    assert len({row["person"] for row in read_rows("evaluation-1/images.csv")}) == 2
    for name in ("curve", "worst"):
        assert PIL.Image.open(f"evaluation-1/{name}.png").convert("L").getextrema() == (0, 255)


def test_the_worst_case_is_a_wrong_label_and_no_report_is_overwritten(capsys):
    PIL.Image.new("L", (92, 112)).save("photos/$眼_7$.pgm")
    assert main(["evaluate", "locator", "photos", "-o", "evaluation-1"]) == 0
    rows = read_rows("evaluation-1/images.csv")
    missed = [row["image"] for row in rows if row["err"] == ""]
    assert "$眼_7$.pgm" in missed and rows[0]["err"] == ""
    figures = json.loads(Path("evaluation-1/figures.json").read_bytes())
    right = [row for row in rows if row["err"] and float(row["err"]) <= 0.1]
    assert figures["missed"] == len(missed) and figures["Err <= 0.100"] == len(right) / 20 > 0.7
    assert main(["evaluate", "locator", "photos", "-o", "evaluation-1"]) == 1
    assert main(["evaluate", "locator", "photos"]) == 0 and Path("evaluation-2").is_dir()


def test_what_was_learned_is_remembered_through_a_second_training(capsys):
    train = ["train", "detector", *QUICK["detector"]]
    afresh = ["--hold-out", "0", "--from-scratch", "--set=pretrain_steps=5"]
    assert main([*train, "frames", *afresh]) == 0
    assert "DAE 1" in LabelMapDetector.load("my-detector.npz").history_
    assert main([*train, "photos", "--init", "my-detector.npz", "-o", "second.npz"]) == 0
    Path("frames").rename("renamed")
    evaluate = ["evaluate", "detector", "renamed", "--model", "second.npz"]
    assert main(evaluate) == 1 and "flatter" in capsys.readouterr().err
    assert main([*evaluate, "--include-seen"]) == 0


def test_learned_images_that_were_saved_again_are_warned_of(capsys):
    labels = read_csv("photos/labels.csv")
    learned = fingerprints(read_faces("photos").subset(slice(6)))
    save_with_record(EyeLocator.pretrained(), "new.npz", learned)
    save_with_record(EyeLocator.pretrained(), "old.npz", [each[:16] for each in learned])
    for name in ("new.npz", "old.npz"):  # 0.3.0 recorded only the exact hash
        assert main(["evaluate", "locator", "photos", "--model", name]) == 0
        err = capsys.readouterr().err
        assert "Left out 6" in err and "look like" not in err
    Path("copies").mkdir()
    for number, label in enumerate(labels):
        PIL.Image.open(f"photos/{label.image}").save(f"copies/{number}.jpg", quality=60)
    write_csv("copies/labels.csv", [Label(f"{n}.jpg", one.eyes) for n, one in enumerate(labels)])
    assert main(["evaluate", "locator", "copies", "--model", "new.npz"]) == 0
    assert "6 of these images look like ones that the model has" in capsys.readouterr().err


def test_the_flag_in_a_question_answers_it(capsys):
    rows = [[one.image, one.person, *one.eyes.ravel()] for one in read_csv("photos/labels.csv")]
    lines = [",".join(map(str, [*row, n % 2, int(n < 5)])) for n, row in enumerate(rows)]
    header = "image,user id,lx,ly,rx,ry,Hat?,too dark"
    Path("photos/labels.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
    words = ["evaluate", "locator", "photos"]
    assert main(words) == 1
    answer = re.search(r"nothing that matters +(.*)", capsys.readouterr().err)[1]
    assert main(words + shlex.split(answer)) == 0
    assert "'person=user id'" in capsys.readouterr().err
    assert main([*words, "--columns", "note=hat", "skip=too dark", "person=user_id"]) == 0
    assert "15 images of 8 people" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: Path("my-locator.npz").write_bytes(b"mine"), "--overwrite"),
        (lambda: Path("photos/labels.csv").unlink(), "holds no labels"),
        (lambda: Path("photos/$眼_3$.pgm").unlink(), "labels.csv, row 5"),
        (lambda: Path("photos/$眼_3$.pgm").write_bytes(b"P5 92 112 255 cut"), "$眼_3$.pgm"),
    ],
)
def test_a_fault_is_found_before_the_training(capsys, spoil, cause):
    spoil()
    assert main(["train", "locator", "photos"]) == 1
    err = capsys.readouterr().err
    assert cause in err and "Fine-tuning" not in err


@pytest.mark.parametrize(
    ("method", "setting", "cause"),
    [
        ("detector", "frame_size=80", "frame_size must be two numbers with a comma"),
        ("detector", "random_state=one", "random_state must be a whole number"),
        ("detector", "mirror=flase", "mirror must be true or false"),
        ("locator", "augment=hash", "augment must be True, False or 'harsh'"),
        ("locator", "fusion=wieghting", "fusion must be one of"),
    ],
)
def test_a_mistyped_value_is_found_before_the_training(capsys, method, setting, cause):
    assert main(["train", method, "photos", "--hold-out", "0", "--set", setting]) == 1
    err = capsys.readouterr().err
    assert cause in err and "Fine-tuning" not in err


def test_several_models_are_compared_on_images_that_none_has_learned(capsys):
    for seed, name in enumerate(["_$one$.npz", "two.npz"]):
        words = ["train", "detector", "frames", "--hold-out=0.7", f"--seed={seed}", "-o", name]
        assert main(words + QUICK["detector"]) == 0
    capsys.readouterr()
    names = ["compact", "_$one$.npz", "two.npz"]
    assert main(["evaluate", "detector", "frames", *(f"--model={name}" for name in names)]) == 0
    out, err = capsys.readouterr()
    assert out.split()[:3] == names and err.count("minus compact") == 2
    rows = read_rows("evaluation-1/images.csv")
    learned = set().union(*(LabelMapDetector.load(name).trained_on_ for name in names[1:]))
    assert len(rows) == 20 - len(learned) < 14 and "least_iou (two.npz)" in rows[0]
    figures = json.loads(Path("evaluation-1/figures.json").read_bytes())
    gain = figures["two.npz"]["F1"] - figures["compact"]["F1"]
    assert figures["two.npz"]["comparison"]["difference"] == pytest.approx(gain)
    assert Path("evaluation-1/worst-3.png").exists()


@pytest.mark.parametrize("share", ["0", "0.2"])
def test_missed_faces_are_named_as_the_cause(capsys, share):
    for label in read_csv("photos/labels.csv"):  # cover all but the eyes
        image = read_image(f"photos/{label.image}").copy()
        level = int(label.eyes[:, 1].mean())
        image[: level - 4] = image[level + 4 :] = 0
        PIL.Image.fromarray(image).save(f"photos/{label.image}")
    assert main(["train", "locator", "photos", "--hold-out", share, *QUICK["locator"]]) == 0
    err = capsys.readouterr().err
    assert err.index("The face finder missed") < err.index("Fine-tuning")
    assert "does not change the face finder" in err and "detector" not in err


def test_close_ups_are_sent_to_the_detector_and_unused_images_are_counted(capsys):
    PIL.Image.new("L", (9, 9)).save("frames/new.png")
    labels = read_csv("frames/labels.csv")
    for name in {label.image for label in labels}:
        PIL.Image.new("L", (480, 268)).save(f"frames/{name}")
    assert main(["evaluate", "locator", "frames"]) == 0
    err = capsys.readouterr().err
    assert "close-ups need the detector" in err and re.search(r"no usable label: \d", err)


def test_a_model_never_replaces_the_labels(capsys):
    assert main(["train", "locator", "photos", "-o", "photos/labels.csv", "--overwrite"]) == 1
    assert "is not a model" in capsys.readouterr().err and len(read_rows("photos/labels.csv")) == 20


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send one process a Ctrl-C")
@pytest.mark.parametrize(
    ("kind", "method", "endless"),
    [(EyeLocator, "locator", "refiner_steps"), (LabelMapDetector, "detector", "steps")],
)
def test_ctrl_c_saves_a_usable_model(kind, method, endless, unseen_faces, unseen_strips):
    words = ["train", method, "photos", *QUICK[method], f"--set={endless}=9999999"]
    with subprocess.Popen(
        [sys.executable, "-m", "eyelab", *words],
        stderr=subprocess.PIPE,
        # A test runner in the background ignores SIGINT, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            progress = b""
            while not re.search(rb"[1-9]\d*/9999999", progress):
                progress += (more := process.stderr.read1())
                assert more, progress
            process.send_signal(signal.SIGINT)
            assert b"Saved" in process.communicate(timeout=120)[1] and process.returncode == 130
        finally:
            process.kill()
    model = kind.load(f"my-{method}.npz")
    if kind is EyeLocator:
        assert model.score(unseen_faces.images, unseen_faces.eyes) > 0.8
    else:
        assert model.score(unseen_strips.images, unseen_strips.boxes) > 0.8


def test_the_manuals_commands_run():
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
    commands = [shlex.split(line) for block in blocks for line in block.splitlines()]
    assert len(commands) > 5
    for name in ("clip.mp4", "lecture.mov"):
        with write_video(name) as write:
            for number in range(3):
                write(read_image("photos/$眼_0$.pgm"), number / 30)
    for program, *words in commands:
        assert program == "eyelab"
        options = {"train": QUICK.get(words[1]), "track": ["--overwrite"]}.get(words[0], [])
        assert main(words + options) == 0, words


def test_the_manuals_calls_fit_their_functions():
    calls = re.findall(r"`(?:eyelab\.)?(\w+\.[\w.]+)\((.*?)\)`", MANUAL)
    assert len(calls) > 5
    for name, arguments in calls:
        signature = inspect.signature(pkgutil.resolve_name(f"eyelab.{name}"))
        signature.bind(*arguments.split(","))
