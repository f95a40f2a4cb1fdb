"""`eyelab track`."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from eyelab import read_video
from eyelab.cli import main
from eyelab.video.practice import RATE, practice_clip

av = pytest.importorskip("av")
from video_helpers import cut, encode, zero  # noqa: E402

FRAMES = 45  # with one blink; the last three are empty


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    clip = practice_clip(noise=3)
    frames = [*clip.frames[: FRAMES - 3], *np.zeros_like(clip.frames[:3])]
    path = tmp_path_factory.mktemp("clip") / "clip.mkv"
    return encode(path, frames, np.arange(FRAMES) / RATE, codec="ffv1"), clip.eyes[0]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, recording):
    monkeypatch.chdir(tmp_path)
    shutil.copy(recording[0], "clip.mkv")
    return lambda *words: (main(list(words)), *capsys.readouterr())


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def read_rows(name):
    return rows_of(Path(name).read_text(encoding="utf-8-sig"))


def test_a_row_for_each_frame_and_the_blink_with_its_time(run, recording):
    status, out, err = run("track", "clip.mkv")
    rows = rows_of(out)
    assert status == 0 and [int(row["frame"]) for row in rows] == list(range(FRAMES))
    assert [row["track"] for row in rows] == ["1"] * (FRAMES - 3) + [""] * 3
    assert [row["seconds"] for row in rows if row["closed"] == "1"] == ["1.0", "1.033", "1.067"]
    eyes = [float(rows[9][name]) for name in ("left_x", "left_y", "right_x", "right_y")]
    assert eyes == pytest.approx(recording[1].ravel(), abs=3)
    assert "Track 1: blink at 1.00 s, for 100 ms." in err and "s of the clip" in err
    assert "Frames done: 45; tracks: 1; blinks: 1; longer closures: 0." in err
    assert err.endswith(  # the face is there from frame 0 to frame 41, at 1.367 s
        "Track 1: 43.9 blinks a minute (1 in the 1.4 s seen); closed for 0.10 s (7.3%).\n"
    )


def test_json_a_file_of_blinks_and_a_marked_copy(run):
    options = ("-o", "a/eyes.json", "--blinks", "blinks.csv", "--annotate", "marked.mp4", "-q")
    assert run("track", "clip.mkv", *options) == (0, "", "")
    records = json.loads(Path("a/eyes.json").read_text(encoding="utf-8"))
    [face] = records[31]["faces"]
    assert (face["track"], face["closed"], records[-1]["faces"]) == (1, True, [])
    assert [list(row.values()) for row in read_rows("blinks.csv")] == [
        ["1", "1.0", "1.1", "0.1", "blink"]
    ]
    seconds, frames = zip(*read_video("marked.mp4", colour=True), strict=True)
    assert seconds == pytest.approx([record["seconds"] for record in records], abs=1e-3)
    x0, y0, x1, _ = face["box"]
    red, _, blue = frames[31][y0, x0:x1].mean(axis=0)
    assert red > blue + 60  # the box is orange


def test_a_cut_clip_keeps_its_rows_and_its_marked_copy(run):
    cut(Path("clip.mkv"), 0.5)
    status, _, err = run("track", "clip.mkv", "-o", "eyes.csv", "--annotate", "marked.mkv")
    count = len(read_rows("eyes.csv"))
    assert status == 1 and 15 < count < 30
    assert f"clip.mkv is truncated or damaged after frame {count - 1}" in err
    assert len(list(read_video("marked.mkv"))) == count


@pytest.fixture(scope="module")
def film():
    """Write a clip at 25 frames a second: "o" is a frame with open eyes, "-" one with closed."""
    frames = dict(zip("o-", practice_clip(noise=0).frames[[0, 31]], strict=True))

    def film(script, name="film.mkv"):
        numbers = [number for number, sign in enumerate(script) if sign != " "]
        pictures = [frames[script[number]] for number in numbers]
        encode(Path(name), pictures, np.array(numbers) / 25, "mjpeg", "yuvj420p")
        return name

    return film


def blink_rows():
    return [",".join(row.values()) for row in read_rows("blinks.csv")]


def test_a_damaged_span_is_skipped_and_ends_no_blink(run, film):
    path = Path(film("o" * 10 + "-" * 5 + "o" * 10 + "-" * 3 + "o" * 5))
    with av.open(str(path)) as container:
        position = [packet.pos for packet in container.demux()][12]
    zero(path, position + 500, 512)
    status, out, err = run("track", str(path), "--blinks", "blinks.csv", "-q")
    assert status == 1 and "damaged after frame 11, at 0.44 s, until 0.52 s" in err
    assert "only at the next key frame" in err
    assert [round(25 * float(row["seconds"])) for row in rows_of(out)] == [
        *range(12),
        *range(13, 33),
    ]
    assert blink_rows() == ["1,1.0,1.12,0.12,blink"]


def test_a_gap_in_time_is_neither_a_closure_nor_time_seen(run, film):
    name = film("o" * 24 + "--" + " " * 60 + "o" * 10 + "---" + "o" * 13)
    status, _, err = run("track", name, "--blinks", "blinks.csv")
    assert status == 0 and blink_rows() == ["1,3.84,3.96,0.12,blink"]
    assert "Track 1: 30.0 blinks a minute (1 in the 2.0 s seen); closed for 0.16 s (8.0%)." in err


def test_eyes_that_stay_closed_give_a_row_with_no_end(run, film):
    name = film("o" * 10 + "-" * 21)
    assert run("track", name, "--blinks", "blinks.csv")[0] == 0
    assert blink_rows() == ["1,0.4,,,closure"]
    err = run("track", name, "--plot", "plot.png")[2]
    assert "closure at 0.40 s, whose end was not seen" in err and "closed for 0.80 s" in err


def test_a_change_of_size_leaves_one_person_at_one_scale(run, recording):
    frame = practice_clip(noise=0).frames[0]
    parts = (frame, frame.repeat(2, 0).repeat(2, 1))
    Path("a.h264").write_bytes(
        b"".join(encode(Path("b.h264"), [f] * 5).read_bytes() for f in parts)
    )
    status, out, _ = run("track", "a.h264")
    rows = rows_of(out)
    assert status == 0 and [row["track"] for row in rows] == ["1"] * 10
    assert [float(row["left_x"]) for row in rows] == pytest.approx([recording[1][0, 0]] * 10, abs=3)


@pytest.mark.parametrize(
    ("name", "start"), [("a/plot.PNG", b"\x89PNG"), ("plot.svg", b"<?xml"), ("plot.pdf", b"%PDF")]
)
def test_the_plot_has_the_format_of_its_name(run, name, start):
    assert run("track", "clip.mkv", "--plot", name, "-q")[::2] == (0, "")
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("old.csv -o new.csv", "not a video file"),
        ("old.csv -o old.csv --overwrite", "is the clip itself"),
        ("missing.mp4 -o old.csv --overwrite", "No such file"),
        ("clip.mkv -o old.csv", "--overwrite"),
        ("clip.mkv --blinks old.csv", "--overwrite"),
        ("clip.mkv --annotate ./clip.mkv --overwrite", "is the clip itself"),
        ("clip.mkv --annotate new/../clip.mkv", "is the clip itself"),
        ("clip.mkv -o new/../old.csv", "--overwrite"),
        ("clip.mkv -o new.csv --blinks new.csv", "a file of their own"),
        ("clip.mkv -o new.mp4", "--annotate saves"),
        ("clip.mkv --annotate marked", "ends in .mp4"),
        ("clip.mkv --plot plot.jpg", "ends in .png or .svg or .pdf"),
        ("clip.mkv --plot old.svg", "--overwrite"),
        ("clip.mkv --plot new/../old.svg", "--overwrite"),
        ("old.svg --plot new/../old.svg --overwrite", "is the clip itself"),
        ("clip.mkv --plot old.csv/plot.png", "not a writable folder"),
        ("clip.mkv --set max_face=1", "Did you mean max_faces"),
        ("clip.mkv --model a --model b", "more than once"),
    ],
)
def test_mistakes_are_named_and_change_no_file(run, words, message):
    for name in ("old.csv", "old.svg"):
        Path(name).write_text("mine\n" * 99, encoding="utf-8")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run("track", *words.split())
    assert (status, out) == (1, "") and message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_ctrl_c_leaves_no_half_written_file(run, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("eyelab.cli.track._say_blink", stop)
    assert run("track", "clip.mkv", "-o", "eyes.csv", "--annotate", "marked.mp4")[0] == 130
    assert list(Path().iterdir()) == [Path("clip.mkv")]


def test_without_pyav_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    status, _, err = run("track", "clip.mkv")
    assert status == 1 and "pip install av" in err


@pytest.mark.parametrize("command", ["locate", "detect"])
def test_the_commands_for_photos_point_to_it(run, command):
    status, _, err = run(command, "clip.mkv")
    assert status == 1 and "clip.mkv is a video, not an image: `eyelab track`" in err
    black, white = (PIL.Image.new("L", (40, 30), grey) for grey in (0, 255))
    black.save("still.gif")
    black.save("moving.gif", save_all=True, append_images=[white])
    for place, is_pointed in (("still.gif", False), ("moving.gif", True)):
        assert ("eyelab track" in run(command, place)[2]) == is_pointed
    Path("moving.gif").unlink()
    assert "eyelab track" in run(command, ".")[2]
