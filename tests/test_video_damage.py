"""Damaged, joined and unusual clips. The oracle is PyAV's own reading of the whole clip."""

import shutil
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import PIL.Image
import pytest
import skimage.data

from eyelab import read_image, read_video
from eyelab.video import VideoError

av = pytest.importorskip("av")
from video_helpers import encode, zero  # noqa: E402

PHOTO = skimage.data.camera()
COUNT, GROUP = 60, 10  # frames, and frames from one key frame to the next
FRAMES = [
    (PHOTO[100 + n :, 150 + 2 * n :][:64, :96] * 0.9).astype(np.uint8)
    + np.random.default_rng(n).integers(0, 20, (64, 96), np.uint8)
    for n in range(COUNT)
]
X264 = {"qp": "12", "preset": "veryfast", "x264-params": "scenecut=0"}
VPX = {"b": "400k", "deadline": "realtime"}
KINDS = {
    "h264.mp4": ("libx264", X264),
    "h264.ts": ("libx264", X264),
    "h264.avi": ("libx264", X264),
    "open.mkv": ("libx264", X264 | {"x264-params": "scenecut=0:open-gop=1"}),
    "hevc.mp4": ("libx265", {"preset": "ultrafast", "x265-params": "qp=10:log-level=0"}),
    "vp8.webm": ("libvpx", VPX),
    "vp9.webm": ("libvpx-vp9", VPX | {"cpu-used": "8"}),
    "mpeg2.ts": ("mpeg2video", {"b": "800k", "bf": "2"}),
    "mpeg4.avi": ("mpeg4", {"b": "800k"}),
    "ffv1.mkv": ("ffv1", {}),
}


def make(path, kind="h264.ts", frames=FRAMES, seconds=None, **options):
    codec, coding = KINDS[kind]
    return encode(path, frames, seconds, codec, coding=coding | {"g": str(GROUP)}, **options)


def plainly(path):
    with av.open(str(path)) as container:
        pictures = container.decode(video=0)
        return [one.reformat(format="gray", dst_color_range=2).to_ndarray() for one in pictures]


def read_all(path):
    """The times, the frames, the video, and the error's message if there is one."""
    video, items, message = read_video(path), [], None
    try:
        items.extend(video)
    except VideoError as error:
        message = str(error)
    return [seconds for seconds, _ in items], [frame for _, frame in items], video, message


def check_against(clean, path, most_lost=2 * GROUP + 5):
    """Each frame is the clean one of its time, and each missing frame is in a reported span."""
    seconds, frames, video, message = read_all(path)
    numbers = np.rint(25 * np.array(seconds)).astype(int).tolist()
    assert seconds == pytest.approx(np.array(numbers) / 25) and numbers == sorted(set(numbers))
    assert all(np.array_equal(f, clean[n]) for n, f in zip(numbers, frames, strict=True))
    spans = [
        range(0 if one.after is None else numbers[one.after] + 1, round(25 * (one.end or 2.4)))
        for one in video.damage
    ]
    missing = sorted(set(range(len(clean))) - set(numbers))
    assert missing == [number for span in spans for number in span]
    assert 0 < len(missing) <= most_lost
    assert all(str(one) in message for one in video.damage)


@pytest.mark.parametrize("kind", KINDS)
def test_zeroed_bytes_cost_only_the_frames_that_depend_on_them(tmp_path, kind, rng):
    whole = make(tmp_path / kind, kind)
    clean, size = plainly(whole), whole.stat().st_size
    assert np.array_equal(read_all(whole)[1], clean) and read_all(whole)[3] is None
    for length in (600, 4096) * 4:
        copy = shutil.copy(whole, tmp_path / f"copy{whole.suffix}")
        check_against(clean, zero(copy, int(rng.uniform(0.15, 0.85) * size), length))


@pytest.mark.parametrize("kind", ["h264.ts", "mpeg2.ts"])
def test_one_lost_packet_of_a_broadcast(tmp_path, kind, rng):
    path = make(tmp_path / kind, kind)
    clean, packets = plainly(path), np.frombuffer(path.read_bytes(), np.uint8).reshape(-1, 188)
    [of_video] = np.nonzero((packets[:, 1] & 31 == 1) & (packets[:, 2] == 0))
    for index in rng.choice(of_video[100:-100], 10):
        path.write_bytes(np.delete(packets, index, axis=0).tobytes())
        check_against(clean, path)


def test_damage_at_the_start_does_not_shift_the_times(tmp_path):
    path = make(tmp_path / "a.mp4")
    clean = plainly(path)
    check_against(clean, zero(path, path.read_bytes().index(b"mdat") + 1500, 512))
    assert read_all(path)[3].endswith("damaged from its start until 0.40 s")


@pytest.mark.parametrize(
    ("name", "options"), [("a.mkv", {"live": "1"}), ("a.mp4", {"movflags": "frag_keyframe"})]
)
def test_a_stream_that_states_no_length_does_not_end_early_in_silence(tmp_path, name, options):
    path = make(tmp_path / name, **options)
    clean, data = plainly(path), path.read_bytes()
    assert read_all(path)[3] is None
    check_against(
        clean, zero(path, data.rindex(b"moof" if "mp4" in name else b"\x1fC\xb6u") - 4, 99)
    )


@pytest.mark.parametrize("start", [0, 99, 50_000])
def test_joined_recordings_are_read_one_after_the_other(tmp_path, start):
    first = make(tmp_path / "a.ts", seconds=100 + np.arange(COUNT) / 25)
    times = start + np.arange(COUNT) / 25
    second = make(tmp_path / "b.ts", "h264.ts", FRAMES[::-1], times)
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    check_against(plainly(first) + plainly(second), tmp_path / "both.ts", most_lost=5)


def test_a_joined_recording_may_give_its_video_another_number(tmp_path):
    first, second = make(tmp_path / "a.ts"), make(tmp_path / "b.ts", mpegts_start_pid="500")
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    _, frames, video, _ = read_all(tmp_path / "both.ts")
    assert np.array_equal(frames[-COUNT:], plainly(second)) and len(video.damage) == 1
    assert len(frames) >= 2 * COUNT - 5


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_late_start_a_changing_rate_and_a_long_pause_are_no_damage(tmp_path, name, rng):
    steps = rng.choice([0.02, 0.04, 0.1, 2.5], COUNT, p=[0.3, 0.3, 0.3, 0.1])
    times = 7 + np.cumsum(steps)
    seconds, _, video, message = read_all(make(tmp_path / name, seconds=times, sound=1))
    assert seconds == pytest.approx(times - times[0]) and (video.damage, message) == ([], None)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "coding"),
    [
        ("raw.avi", "rawvideo", "gray", {}),
        ("alpha.webm", "libvpx", "yuva420p", VPX | {"auto-alt-ref": "0"}),
        ("padded.ts", "mpeg2video", "yuv420p", dict.fromkeys(["b", "minrate", "maxrate"], "2M")),
        ("lossless.mkv", "ffv1", "gray", {"level": "3"}),
    ],
)
def test_black_frames_padding_and_extra_data_are_no_damage(tmp_path, name, codec, pixels, coding):
    frames = [np.zeros_like(FRAMES[0])] * 5 + FRAMES[:5]
    path = encode(tmp_path / name, frames, None, codec, pixels, coding=coding | {"bufsize": "1M"})
    assert len(list(read_video(path))) == 10


def test_jpegs_with_padded_tags_or_a_flat_border_are_no_damage(tmp_path):
    tags, flat = PIL.Image.Exif(), np.pad(FRAMES[0], 400)
    tags[0xEA1C] = bytes(2060)  # the padding that Windows adds
    with (tmp_path / "a.mjpeg").open("wb") as file:
        PIL.Image.fromarray(flat).save(file, "jpeg", exif=tags)
        PIL.Image.fromarray(flat).save(file, "jpeg", optimize=True)  # a flat block is two 0 bits
    with pytest.warns(UserWarning, match="holds no times"):
        assert len(list(read_video(tmp_path / "a.mjpeg"))) == 2


def test_a_hole_in_a_jpeg_is_damage_although_it_decodes(tmp_path):
    smooth = np.array(PIL.Image.fromarray(PHOTO[:128, 128:256]).resize((800, 800)))
    coding = {"threads": "1", "huffman": "optimal"}  # so that zeros are a valid code
    whole = encode(tmp_path / "a.mkv", [smooth] * 3, None, "mjpeg", "yuvj420p", coding=coding)
    places = np.linspace(0.1, 0.9, 20) * whole.stat().st_size
    copies = (zero(shutil.copy(whole, tmp_path / "b.mkv"), int(at), 512) for at in places)
    # By chance, a hole may stand for as many blocks as the bytes that it has replaced.
    assert np.mean([read_all(path)[3] is not None for path in copies]) >= 0.9


def test_an_avi_that_was_written_to_a_pipe_is_no_damage(tmp_path):
    written = []
    with av.open(SimpleNamespace(write=written.append), "w", "avi") as container:
        stream = container.add_stream("mpeg4", 25, width=96, height=64)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(FRAMES[0], format="gray")))
    (tmp_path / "a.avi").write_bytes(b"".join(written))
    assert len(list(read_video(tmp_path / "a.avi"))) == 1


def test_a_recording_that_begins_between_key_frames_is_no_damage(tmp_path):
    path = make(tmp_path / "a.ts")
    clean, data = plainly(path), path.read_bytes()
    path.write_bytes(data[len(data) // 4 // 188 * 188 :])
    assert np.array_equal([frame for _, frame in read_video(path)], clean[2 * GROUP :])


def test_frames_of_another_size_are_fitted_to_the_first(tmp_path):
    first = PHOTO[100:164, 200:296]
    parts = [first, first.repeat(2, 0).repeat(2, 1), first[:, 16:80].repeat(2, 0).repeat(2, 1)]
    files = [make(tmp_path / "part.h264", frames=[part] * 3).read_bytes() for part in parts]
    (tmp_path / "a.h264").write_bytes(b"".join(files))
    video = read_video(tmp_path / "a.h264")
    frames, breaks = zip(*((frame, video.is_after_break) for _, frame in video), strict=True)
    assert np.flatnonzero(breaks).tolist() == [3, 6]
    assert np.abs(np.array(frames, int) - first)[:, :, 16:80].mean(axis=(1, 2)).max() < 4
    assert not frames[-1][:, :16].any() and not frames[-1][:, 80:].any()


@pytest.mark.parametrize(
    ("lengths", "default", "chosen"),
    [((1, 6), None, 1), ((1, 6), 0, 1), ((4, 6), 1, 1), ((4, 6), None, 0)],
)
def test_the_default_stream_is_read_unless_it_is_a_still(tmp_path, lengths, default, chosen):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        streams = [container.add_stream("ffv1", 25, width=96, height=64) for _ in lengths]
        if default is not None:
            streams[default].disposition = av.stream.Disposition.default.value
        for stream, length in zip(streams, lengths, strict=True):
            for number in range(length):
                picture = av.VideoFrame.from_ndarray(FRAMES[number], format="gray")
                picture.pts, picture.time_base = number, Fraction(1, 25)
                container.mux(stream.encode(picture))
    assert len(list(read_video(tmp_path / "a.mkv"))) == lengths[chosen]


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize("colour", [False, True])
def test_deep_frames_are_scaled_as_the_same_still_is(tmp_path, bits, colour):
    deep = (PHOTO[::4, ::4] / 255 * (2**bits - 1)).astype(np.uint16)
    PIL.Image.fromarray(deep).save(tmp_path / "a.png")
    path = encode(tmp_path / "a.mkv", [deep] * 2, codec="ffv1", pixels="gray16le")
    for _, frame in read_video(path, colour):
        difference = np.atleast_3d(frame).astype(int) - read_image(tmp_path / "a.png")[..., None]
        assert np.abs(difference).max() <= colour


def test_one_range_serves_a_whole_clip_whose_brightness_changes(tmp_path):
    # Frame by frame, the rule would choose 8, 10 and 12 bits in turn.
    gains = [0, 0.9, 1.1, *[3.9, 4.3] * 10, *[15] * 20, 3.9, 4.3]
    deep = [(gain * PHOTO[::8, ::8]).astype(np.uint16) for gain in gains]
    path = encode(tmp_path / "a.mkv", deep, codec="ffv1", pixels="gray16le")
    assert np.array_equal([frame for _, frame in read_video(path)], np.array(deep) >> 4)


def test_raw_mjpeg_is_read_at_a_rate_that_is_said(tmp_path):
    with (tmp_path / "a.mjpeg").open("wb") as file:
        for frame in FRAMES[:5]:
            PIL.Image.fromarray(frame).save(file, "jpeg", quality=95)
    with pytest.warns(UserWarning, match="25 frames a second are assumed"):
        seconds, frames, _, message = read_all(tmp_path / "a.mjpeg")
    assert seconds == pytest.approx(np.arange(5) / 25) and message is None
    assert np.abs(np.array(frames, int) - FRAMES[:5]).mean() < 3


@pytest.mark.parametrize("colour", [False, True])
def test_a_colour_space_that_ffmpeg_cannot_convert_keeps_its_brightness(tmp_path, colour):
    path = encode(tmp_path / "a.mp4", FRAMES[:3], coding={"qp": "5", "colorspace": "ycgco"})
    with av.open(str(path)) as container:
        assert next(container.decode()).colorspace == 8
    frames = np.array([np.atleast_3d(frame)[..., -1] for _, frame in read_video(path, colour)], int)
    assert np.abs(frames - FRAMES[:3]).mean() < 3
