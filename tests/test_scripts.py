"""The commands of benchmarks/ and data_scripts/ that the docs show, run at a tiny size.

ORL's faces stand in for the public sets, so these tests show that a script works, and not that
it gives the published figures.
"""

import argparse
import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from importlib import import_module

import contestants
import detectors
import finder_samples
import fine_tuning
import interfaces
import locators
import numpy as np
import peers
import PIL.Image
import pytest
import race
import train_detector
import train_finder
import train_locator
import training_data
from experiments import NAMES, ROOT, niu_table_1, tang_figure_6, training
from find_cuhk_repeats import repeated_photos

from eyelab import EyeLocator, LabelMapDetector, cli
from eyelab.cascade.additions.face_finder import face_box
from eyelab.cascade.additions.proposer import LabelMapProposer
from eyelab.cascade.face_training import train_face_finder
from eyelab.cascade.negatives import Goals
from eyelab.data import load_faces
from eyelab.data.backgrounds import make_backgrounds
from eyelab.data.groups import make_group_photo
from eyelab.data.splits import part_of
from eyelab.estimator import MODELS
from eyelab.results import FOLDER, Results, load_results

TESTED_ELSEWHERE = ("download.py", "draw_cover.py", "grading_time.py", "refresh_lessons.py")
PAGES = [ROOT / "README.md", ROOT / "instructor" / "README.md", *(ROOT / "docs").glob("*.md")]
DOCUMENTED = {
    command.strip()
    for path in [*PAGES, *FOLDER.glob("*.json")]
    for command in re.findall(
        r'python (?:benchmarks|data_scripts)/[^`"#\n]+', path.read_text(encoding="utf-8")
    )
    if not any(script in command for script in TESTED_ELSEWHERE)
}
TINY = {
    LabelMapDetector: {"hidden": (24, 12), "pretrain_steps": 2, "steps": 10},
    EyeLocator: {
        "n_cascades": 2,
        "n_stages": 2,
        "n_positives": 300,
        "sample_size": 100,
        "max_features": 5,
        "refiner_steps": 5,
    },
}
EYES = np.array([[50.0, 50.0], [150.0, 50.0]])

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the timing scripts need Linux")


def run(command):
    """Call the `main` of a command such as "python benchmarks/papers.py --only subgroups"."""
    _, script, *arguments = shlex.split(command)
    assert (ROOT / script).is_file()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [script, *arguments])
        import_module((ROOT / script).stem).main()


def only_parse(main, *arguments):
    """Stop `main` as soon as its parser has accepted the command."""

    class Accepted(BaseException):
        pass

    def parse_and_stop(*given):
        parse(*given)
        raise Accepted

    parse = argparse.ArgumentParser.parse_args
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Accepted):
        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        main(*arguments)


def layout(results):
    """The settings and the measures of each run, without their values."""
    return {frozenset(run) for run in results.runs}


def in_every_part(name, persons):
    """Eight of `persons` for training, and two each for validation and testing."""
    return [
        person
        for part, count in (("train", 8), ("validation", 2), ("test", 2))
        for person in [p for p in persons if part_of(name, f"{name}-{p}") == part][:count]
    ]


def forget_cached_faces():
    for name, module in list(sys.modules.items()):
        if name.startswith("experiments."):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()


def wider_row(eyes):
    """A face's box and five points, each point with a flag; and a score."""
    x0, y0, x1, y1 = face_box(eyes, (999, 999))
    down = (eyes[1] - eyes[0])[::-1] * (-1, 1)
    points = [*eyes, eyes.mean(axis=0) + 0.6 * down, *(eyes + down)]
    return f"{x0} {y0} {x1 - x0} {y1 - y0} " + " ".join(f"{x} {y} 0" for x, y in points) + " 1"


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, train_faces):
    """A few ORL faces, in the layout of each public set."""
    folder = tmp_path_factory.mktemp("sets")
    faces = zip(train_faces.images, train_faces.eyes, strict=True)

    def add(name, stem):
        image, eyes = next(faces)
        (folder / name).mkdir(exist_ok=True)
        PIL.Image.fromarray(image).save(folder / name / f"{stem}.png")
        return [str(number) for number in eyes.ravel()]

    def write(name, lines):
        (folder / name).write_text("\n".join(lines), encoding="utf-8")

    for number in range(6):
        eyes = add("bioid", number)
        write(f"bioid/{number}.eye", ["#LX LY RX RY", " ".join(eyes[2:] + eyes[:2])])
    people = in_every_part("muct", [f"{number:03}" for number in range(100)])
    stems = [f"i{person}{traits}" for person in people for traits in ("qa-fn", "rb-mg")]
    rows = [",".join([stem, *add("muct", stem)]) for stem in stems]
    write("muct/muct76-opencv.csv", ["name,x31,y31,x36,y36", *rows])
    stems = [f"{photo}_0_0" for photo in in_every_part("cuhk", range(100))]
    rows = [" ".join([f"{stem}.png", "0 0 0 0", *add("cuhk", stem)]) for stem in stems]
    write("cuhk/trainImageList.txt", rows)
    listed = {
        "helen": in_every_part("helen", range(100)),
        "pointing": [1, 2, 8, 10, 11],
        "yale-b": [1, 2],
        "nir": [1, 2],
    }
    for name, people in listed.items():
        rows = [",".join([f"{p}.png", str(p), *add(name, p), "45,30,95"]) for p in people]
        header = "image,person,left_x,left_y,right_x,right_y,pan,tilt,light_azimuth"
        write(f"{name}/labels.csv", [header, *rows])
    (folder / "no-faces").mkdir()
    for number, picture in enumerate(make_backgrounds(2)):
        PIL.Image.fromarray(picture).save(folder / "no-faces" / f"{number}.png")
    rows = []
    for number, event in enumerate(("0--Parade", "19--Couple", "20--Family_Group")):
        photo, pairs = make_group_photo(
            train_faces, make_backgrounds(1)[0], (320, 240), [70, 44], [0, 10], random_state=number
        )
        (folder / "wider" / "images" / event).mkdir(parents=True)
        PIL.Image.fromarray(photo).save(folder / "wider" / "images" / event / "1.png")
        rows += [f"# {event}/1.png", *map(wider_row, pairs), "5 5 9 12" + " -1" * 16]
    write("wider/label.txt", rows)
    (folder / "eye-state").mkdir()
    crops = np.array(train_faces.images[:100])[:, 40:64, 18:42]
    for name, people in (("cew", "name"), ("mrl", "person")):
        columns = {"images": crops, "is_open": np.arange(100) % 2 == 0, people: np.arange(100)}
        np.savez(folder / "eye-state" / f"{name}.npz", **columns)
    return folder


@pytest.fixture(autouse=True)
def tiny(stand_ins, tmp_path, monkeypatch):
    """Every `fit` is short, every file is temporary, and what ships must stay untouched."""

    def shortened(fit):
        def short_fit(model, *arguments, **options):
            return fit(model.set_params(**TINY[type(model)]), *arguments, **options)

        return short_fit

    def shipped():
        return {
            path: path.stat().st_mtime_ns for path in [*MODELS.iterdir(), *FOLDER.glob("*.json")]
        }

    for kind in TINY:
        monkeypatch.setattr(kind, "fit", shortened(kind.fit))
    monkeypatch.setenv("EYELAB_DATA", str(stand_ins))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(training, "CHECKPOINTS", tmp_path / "checkpoints")
    monkeypatch.setattr(training_data, "MODELS", tmp_path / "models")
    for script in (peers, interfaces, race):
        monkeypatch.setattr(script, "FOLDER", tmp_path)
    monkeypatch.setattr(os, "sched_setaffinity", lambda *_: None, raising=False)
    before = shipped()
    forget_cached_faces()
    yield
    forget_cached_faces()
    assert shipped() == before


@pytest.mark.parametrize("command", sorted(DOCUMENTED))
def test_a_documented_command_is_accepted(command):
    only_parse(run, command)


def test_the_pages_show_every_script():
    shown = {(ROOT / command.split()[1]).stem for command in DOCUMENTED}
    timing, models = {"peers", "interfaces"}, {"train_detector", "train_locator", "train_finder"}
    assert (
        shown
        >= {"papers", "real_pictures", "fine_tuning", "classroom_comparisons"} | timing | models
    )


@pytest.mark.parametrize(
    "command",
    [
        "python data_scripts/train_detector.py compact",
        "python data_scripts/train_locator.py",
        "python data_scripts/train_finder.py",
        "python benchmarks/papers.py --output again",
        "python benchmarks/real_pictures.py",
        "python benchmarks/ablations.py",
        pytest.param("python benchmarks/peers.py", marks=on_linux),
        pytest.param("python benchmarks/peers.py --only locators", marks=on_linux),
    ],
)
def test_a_missing_face_set_is_explained(command, tmp_path, monkeypatch):
    monkeypatch.setenv("EYELAB_DATA", str(tmp_path))
    monkeypatch.setattr(race, "python_for", lambda _: pytest.fail("a peer was set up first"))
    with pytest.raises(SystemExit, match=r"(download\.py|docs/data\.md).*EYELAB_DATA"):
        run(command)


# Training the shipped models


@pytest.mark.parametrize(
    ("kind", "name", "settings"),
    [
        (LabelMapDetector, "compact", train_detector.SETTINGS["compact"]),
        (LabelMapDetector, "paper", train_detector.SETTINGS["paper"]),
        (EyeLocator, "locator", train_locator.SETTINGS),
    ],
)
def test_a_shipped_model_has_its_scripts_settings(kind, name, settings):
    assert kind.load(MODELS / f"{name}.npz").get_params() == kind(**settings).get_params()


@pytest.mark.parametrize("name", train_detector.SETTINGS)
def test_train_detector(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(train_detector.COPIES, name, 1)
    monkeypatch.setitem(train_detector.CHECKER, name, (1, 3))
    monkeypatch.setattr(train_detector, "CHECKPOINT_STEPS", 5)
    monkeypatch.setattr(train_detector, "RANKS", (4, 4, 4, 4))
    run(f"python data_scripts/train_detector.py {name} --output new/first.npz")
    assert "replace" not in capsys.readouterr().out
    [first] = (tmp_path / "new").iterdir()  # the checkpoint is gone
    trained, shipped = LabelMapDetector.load(first), LabelMapDetector.pretrained(name)
    assert (trained.frame_size_, trained.patch_size_) == (shipped.frame_size_, shipped.patch_size_)

    usual = tmp_path / "models" / f"{name}.npz"
    usual.parent.mkdir()
    usual.write_bytes(b"the shipped model")
    run(f"python data_scripts/train_detector.py {name}")
    assert f"will replace {usual}" in capsys.readouterr().out
    with np.load(first) as one, np.load(usual) as other:
        np.testing.assert_equal(dict(one), dict(other))  # one seed gives one model
        assert any(array.dtype == np.int8 for array in one.values())


def test_train_locator(tmp_path, monkeypatch, capsys):
    def small_finder(*data, **options):
        goals = Goals(stages=3, detection_rate=0.95, negatives=200, max_features=10)
        small = {"samples": 300, "steps": 20, "goals": goals}
        return train_face_finder(*data, **options | small)

    monkeypatch.setattr(train_locator, "train_face_finder", small_finder)
    monkeypatch.setattr(train_locator, "BACKGROUNDS", 4)
    monkeypatch.setattr(train_locator, "FINISHING_STEPS", 5)
    monkeypatch.setattr(train_locator, "STATE_STEPS", 5)
    run("python data_scripts/train_locator.py")
    assert "MUCT validation people" in capsys.readouterr().out
    trained = EyeLocator.load(tmp_path / "models" / "locator.npz")
    assert len(trained.cascades_) == 2
    assert isinstance(trained.face_finder_.proposer, LabelMapProposer)
    run("python data_scripts/train_locator.py haar")
    haar = EyeLocator.load(tmp_path / "models" / "haar.npz")
    assert len(haar.face_finder_.proposer.cascade.stages) == 3  # its own, and not the shipped one


def test_train_finder(tmp_path, monkeypatch, capsys):
    counts = {"PROPOSER_STEPS": 5, "SCOUT_STEPS": 2, "VERIFIER_STEPS": 3, "CHECKPOINT_STEPS": 2}
    for name, value in (counts | {"ALARMS": 200, "CORES": 1}).items():
        monkeypatch.setattr(train_finder, name, value)
    monkeypatch.setattr(finder_samples, "MADE_UP_BACKGROUNDS", 2)
    monkeypatch.setattr(finder_samples, "PORTRAIT_COPIES", 1)
    for name in ("first", "second"):
        run(f"python data_scripts/train_finder.py --output new/{name}.npz")
    assert "validation photos" in capsys.readouterr().out
    first, second = sorted((tmp_path / "new").iterdir())  # the checkpoints are gone
    with np.load(first) as one, np.load(second) as other, np.load(MODELS / "locator.npz") as ours:
        np.testing.assert_equal(dict(one), dict(other))  # one seed gives one model
        assert {key: one[key].shape for key in one} == {key: ours[key].shape for key in ours}
        changed = {key for key in one if not np.array_equal(one[key], ours[key])}
    assert {key.split("/")[0] for key in changed} == {"face_finder"}
    assert not [key for key in changed if key.endswith("weights")]  # the script's PASSES


@pytest.mark.parametrize(
    "script", ["train_detector.py compact", "train_locator.py", "train_finder.py"]
)
def test_a_folder_as_output_is_refused_before_training(script):
    with pytest.raises(SystemExit, match="is a folder"):
        run(f"python data_scripts/{script} --output .")


def test_a_mirrored_and_dimmed_copy_is_a_repeat(unseen_faces):
    faces = unseen_faces.subset([0, 0, 10, 20])
    images, eyes = list(faces.images), faces.eyes.copy()
    images[1] = images[1][:, ::-1] // 2
    eyes[1] = (images[1].shape[1] - 1, 0) + eyes[1, ::-1] * (-1, 1)
    names = np.array(["5_0_0", "7_0_0", "8_0_0", "9_0_0"])
    assert repeated_photos(replace(faces, images=images, eyes=eyes, names=names)) == ["5 7"]


# The experiments


def test_papers_measures_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(tang_figure_6, "STRIPS", 4)
    monkeypatch.setattr(niu_table_1, "EYES", 100)
    monkeypatch.setattr(niu_table_1, "REGIONS", 20)
    for name in NAMES:
        experiment = import_module(f"experiments.{name}")
        first_seed = [job for job in experiment.JOBS if job.get("seed", 0) == 0]
        monkeypatch.setattr(experiment, "JOBS", first_seed)
    run("python benchmarks/papers.py --output build/again --pictures docs")
    again = {name: Results.load(tmp_path / "build" / "again" / f"{name}.json") for name in NAMES}
    for name, results in again.items():
        assert layout(results) == layout(load_results(name)), name
    assert again["tang_figure_5"].where(name="shipped paper model").runs[0]["f1"] > 0.8
    guesses = again["niu_methods"].where(name="the guess alone", guess="face finder")
    assert guesses.column("within_0.25").tolist() == [100, 100]
    assert (tmp_path / "docs" / "niu_methods.png").is_file()


def test_the_classroom_comparisons_are_not_run_again(capsys):
    shutil.copy(FOLDER / "classroom_comparisons.json", "copy.json")
    run("python benchmarks/classroom_comparisons.py --output copy.json")
    assert "holds all 54 runs" in capsys.readouterr().out


@pytest.fixture
def few_orl_faces(monkeypatch):
    for script in (fine_tuning, detectors):
        monkeypatch.setattr(script, "load_faces", lambda *a: load_faces(*a).subset(slice(3)))


@pytest.mark.filterwarnings("ignore:.*no effect in fine-tuning")  # TINY sets them for every fit
def test_fine_tuning(few_orl_faces, monkeypatch, capsys):
    monkeypatch.setattr("eyelab.adaptation.training.TRAINING_FRAMES", 12)
    run("python benchmarks/fine_tuning.py")
    header, _, *rows = capsys.readouterr().out.splitlines()
    assert header in (ROOT / "docs" / "another-camera.md").read_text(encoding="utf-8")
    assert [row.split(" | ")[0] for row in rows] == ["| nothing", "| 1 photos", "| 3 photos"]
    assert rows[0].startswith("| nothing | 1.000 |")


def test_real_pictures(capsys):
    run("python benchmarks/real_pictures.py")
    lines = capsys.readouterr().out.splitlines()
    rows = {cells[1]: cells[2:] for line in lines if len(cells := re.split(r" *\| *", line)) > 2}
    assert rows["48 of 70 pixels in 12 MP"][0] == "48"
    assert float(rows["48 of 70 pixels in 12 MP"][1]) > 90
    assert float(rows["F1: free frames"][1]) > 0.8
    assert {"Yale B, light at 95", "CEW: open or closed"} <= set(rows)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the stand-ins have no profile to score
def test_ablations(capsys):
    run("python benchmarks/ablations.py")
    lines = capsys.readouterr().out.splitlines()
    rows = {cells[1]: cells[2:] for line in lines if len(cells := re.split(r" *\| *", line)) > 2}
    assert rows["`remove_haze`"][3] == "0.0" != rows["`MARGIN`"][3]  # faded faces need it
    results = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    assert [name for name in rows if name[0] != "-" and f"| {name} |" not in results] == []


# The peers and the timings


class LocalWorker(race.Worker):
    """Our contestants in this process. The peers are not installed, and find nothing."""

    def __init__(self, environment, function, avx2=False, **settings):
        build = getattr(contestants, function)
        self.contestant = build(**settings) if environment == "eyelab" else lambda _: []

    def answer(self, images):
        return [(np.asarray(self.contestant(image), float).tolist(), 0.001) for image in images]

    def __exit__(self, *_):
        pass


@on_linux
def test_peers(few_orl_faces, tmp_path, monkeypatch):
    for table in (detectors, locators):
        monkeypatch.setattr(table, "Worker", LocalWorker)
    monkeypatch.setattr(locators, "debian_files", lambda _: tmp_path)
    monkeypatch.setattr(locators, "faceless_images", lambda: [np.zeros((40, 40), np.uint8)])
    run("python benchmarks/peers.py --only eye_stage")
    assert list(tmp_path.iterdir()) == []
    run("python benchmarks/peers.py --store")
    for name in ("peers_detectors", "peers_locators", "peers_eye_stage"):
        again, stored = Results.load(tmp_path / f"{name}.json"), load_results(name)
        assert layout(again) == layout(stored)
        assert again.column("name").tolist() == stored.column("name").tolist()
    bioid = Results.load(tmp_path / "peers_locators.json").where(set="bioid")
    assert bioid.where(name="eyelab, default", missed=0).runs[0]["within_0.25"] == 100
    assert bioid.where(name="MediaPipe BlazeFace", missed=6).runs[0]["within_0.25"] == 0


@on_linux
def test_a_worker_answers_as_the_model_does(detector, unseen_strips):
    frames = unseen_strips.images[:5]
    with race.Worker("eyelab", "detector", name="compact") as worker:
        timed = race.race({"ours": worker}, frames, turn=2)["ours"]
    assert timed.answers == [boxes.tolist() for boxes in detector.predict(frames)]
    assert len(timed.seconds) == 5


@pytest.mark.parametrize(("nearest", "share"), [(False, 25), (True, 50)])
def test_a_miss_or_the_wrong_face_is_an_error(nearest, share):
    right, larger = EYES.tolist(), (2 * EYES + 300).tolist()
    answers = [[right[::-1]], [right, larger], [larger], []]
    row = locators.accuracy(np.array([EYES] * 4), answers, nearest)
    assert (row["within_0.025"], row["within_0.25"], row["missed"]) == (share, share, 2)


@on_linux
def test_interfaces(tmp_path, monkeypatch):
    def run_command(arguments, folder, **variables):
        if arguments[-1] == "--help":
            return launch(arguments, folder, **variables)
        if arguments[:2] == ["-m", "eyelab"]:
            only_parse(cli.main, arguments[2:])
        return {"seconds": 0, "peak_mb": 0}

    launch = interfaces.run_command
    monkeypatch.setattr(interfaces, "run_command", run_command)
    monkeypatch.setattr(interfaces, "FACE_COUNTS", (2, 3))
    monkeypatch.setitem(interfaces.PHOTO_SIZES, "12 MP", (330, 440))
    monkeypatch.setattr(interfaces, "LABEL_ROWS", (2, 4))
    monkeypatch.setattr(interfaces, "CLIPS", dict.fromkeys(interfaces.CLIPS, (2, (64, 48))))
    monkeypatch.setattr(interfaces, "MIN_SECONDS", 1e-9)
    for table in ("functions", "commands"):
        run(f"python benchmarks/interfaces.py --only {table} --store")
        again, stored = (
            Results.load(tmp_path / f"timing_{table}.json"),
            load_results(f"timing_{table}"),
        )
        assert layout(again) == layout(stored)
        assert again.column("name").tolist() == stored.column("name").tolist()


@on_linux
def test_interfaces_moves_a_lessons_controls(tmp_path, monkeypatch):
    shutil.copy(ROOT / "notebooks" / "01_label_maps.ipynb", tmp_path)
    monkeypatch.setattr(interfaces, "LESSONS", tmp_path)
    [row] = interfaces.time_lessons(tmp_path)
    [stored] = load_results("timing_lessons").where(name="01_label_maps").runs
    assert {"kind", *row} == set(stored)  # with the redraws' times
