"""The commands among locked folders, files of several frames, full disks and signals."""

import csv
import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import PIL.Image
import pytest

from eyelab.cli import main
from eyelab.images import UnreadableFolderWarning, find_images

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals or links")


@pytest.fixture(autouse=True)
def face(tmp_path, monkeypatch, unseen_faces):
    """A face, which is saved in photos/ and in two of its subfolders."""
    monkeypatch.chdir(tmp_path)
    picture = PIL.Image.fromarray(unseen_faces.images[70])
    for folder in ("photos", "photos/locked", "photos/open"):
        Path(folder).mkdir()
        picture.save(f"{folder}/a.png")
    return picture


@pytest.fixture
def locked(monkeypatch):
    """Folders named "locked" cannot be listed. Permissions would not stop an administrator."""
    scandir = os.scandir

    def refuse(folder):
        if isinstance(folder, Path) and folder.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied", str(folder))
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refuse)


def images_in(table):
    return [row["image"] for row in csv.DictReader(table.splitlines())]


@pytest.mark.parametrize("places", [["photos"], ["photos/*"], ["photos/locked", "photos"]])
def test_a_locked_folder_is_named_and_the_rest_are_done(locked, capsys, places):
    status, (out, err) = main(["locate", *places, "--quiet"]), capsys.readouterr()
    assert images_in(out) == ["photos/a.png", "photos/open/a.png"]
    assert status == 1 and str(Path("photos/locked")) in err and "Permission denied" in err


def test_the_library_warns_of_a_locked_folder(locked):
    with pytest.warns(UnreadableFolderWarning, match="locked cannot be opened"):
        assert find_images("photos") == [Path("photos/a.png"), Path("photos/open/a.png")]


def test_a_locked_folder_among_labels_is_named_once_and_sets_the_status(locked, capsys):
    rows = "image,left_x,left_y,right_x,right_y\nopen/a.png,28,52,62,52\n"
    Path("photos/eyes.csv").write_text(rows, "utf-8")
    status, (out, err) = main(["evaluate", "locator", "photos"]), capsys.readouterr()
    assert status == 1 and out and err.count("locked cannot be opened") == 1


@posix
def test_a_link_to_a_missing_drive_is_named(capsys):
    Path("photos/drive").symlink_to("unplugged")
    status, (out, err) = main(["locate", "photos"]), capsys.readouterr()
    assert status == 1 and len(images_in(out)) == 3 and "photos/drive cannot be opened" in err


def test_files_that_are_not_searched_are_counted(capsys):
    for name in ("a.CR2", "open/b.cr2", "clip.mp4", ".hidden"):
        Path("photos", name).touch()
    assert main(["locate", "photos"]) == 0
    assert "not searched: 2 .cr2, 1 .mp4." in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--annotate", "marked"]])
def test_each_file_of_several_frames_is_named(face, capsys, options):
    names = ["clip.gif", "clip.tif"]
    for name in names:
        face.save(name, save_all=True, append_images=[face.rotate(n) for n in range(1, 10)])
    status, (out, err) = main(["locate", *names, "--quiet", *options]), capsys.readouterr()
    assert status == 0 and images_in(out) == names
    said = [f"{name} has 10 frames, and only one is read." for name in names]
    assert sorted(err.splitlines()) == said


def test_annotating_opens_each_file_once_and_changes_no_result(face, capsys, monkeypatch):
    colour = PIL.Image.merge("RGB", [face, face.point(lambda value: value // 2), face.rotate(2)])
    colour.save("photos/colour.jpg")
    main(["locate", "photos"])
    plain, opened, open_picture = capsys.readouterr().out, [], PIL.Image.open
    monkeypatch.setattr(PIL.Image, "open", lambda file: opened.append(file) or open_picture(file))
    main(["locate", "photos", "--annotate", "marked"])
    assert capsys.readouterr().out == plain and len(opened) == 4


def test_a_full_disk_is_not_blamed_on_the_photo(capsys, monkeypatch):
    def fill(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill)
    assert main(["locate", "photos/a.png", "--annotate", "marked"]) == 1
    assert f"{Path('marked/a.png.eyes.jpg')}: No space left" in capsys.readouterr().err


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_stopped_command_leaves_no_partial_file(name):
    number = getattr(signal, name)
    Path("eyes.csv").write_bytes(b"mine")
    # The disk hangs, so the table and the copies of two worker threads are all unfinished.
    program = "import os, time; os.fsync = lambda _: time.sleep(600); import eyelab.cli as c; "
    words = "locate photos --jobs 2 --output eyes.csv --overwrite --annotate marked"
    with subprocess.Popen(
        [sys.executable, "-c", f"{program}exit(c.main())", *words.split()],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as command:
        try:
            while len(list(Path().rglob("*.partial"))) < 3:
                assert command.poll() is None
                time.sleep(0.05)
            command.send_signal(number)
            assert command.wait(60) == 128 + number
        finally:
            command.kill()
    assert not list(Path().rglob("*.partial")) and Path("eyes.csv").read_bytes() == b"mine"


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_that_arrives_in_a_callback_from_c_is_not_lost(name):
    # numba's compiler makes such calls. Here the disk does, and then takes its time.
    program = f"""
import ctypes, os, signal, time
from eyelab.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.{name}))
os.fsync = lambda _: (callback(), [time.sleep(0.01) for _ in range(1000)])
exit(main(["lessons", "mine"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.returncode == 128 + getattr(signal, name) and b"Traceback" not in done.stderr
    assert not list(Path("mine").iterdir())


def test_a_way_through_a_folder_that_is_yet_to_be_made_overwrites_nothing(capsys):
    Path("labels.csv").write_text("mine", encoding="utf-8")
    assert main(["locate", "photos", "-o", "new/../labels.csv"]) == 1
    assert "labels.csv exists" in capsys.readouterr().err
    assert Path("labels.csv").read_text(encoding="utf-8") == "mine" and not Path("new").exists()
