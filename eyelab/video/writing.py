"""Writing video files a frame at a time, with PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np

from eyelab.arrays import Image
from eyelab.storage import create
from eyelab.video.files.containers import VideoError, import_av

FORMATS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
TICK = Fraction(1, 60_000)  # seconds
# Every 30th frame is a key frame, so that damage to the file costs about a second.
X264_OPTIONS = {"preset": "superfast", "crf": "21", "bf": "0", "g": "30"}


@contextmanager
def write_video(path: str | Path) -> Iterator[Callable[[Image, float], None]]:
    """Write an .mp4, .mov or .mkv clip without sound: `with write_video(path) as write`.

    `write(frame, seconds)` adds a grey or RGB uint8 frame. One with an odd width or height gets one
    more column or row. An old file is replaced only once the new clip is whole.
    """
    av, path = import_av(), Path(path)
    if path.suffix.lower() not in FORMATS:
        raise VideoError(f"a clip's name must end in {', '.join(FORMATS)}, and {path} does not")
    with create(path) as file, av.open(file, "w", FORMATS[path.suffix.lower()]) as container:
        has_x264 = "libx264" in av.codecs_available
        options = X264_OPTIONS if has_x264 else {"qmax": "4"}
        stream = container.add_stream("libx264" if has_x264 else "mpeg4", 30, options)
        codec, last_tick = stream.codec_context, -1
        codec.pix_fmt, codec.time_base = "yuv420p", TICK

        def write(frame: Image, seconds: float) -> None:
            nonlocal last_tick
            pixels, (height, width) = np.atleast_3d(frame), frame.shape[:2]
            if height % 2 or width % 2:  # the codecs need even sides
                pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
            rgb = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
            picture = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            if last_tick < 0:
                codec.width, codec.height = picture.width, picture.height
            last_tick = max(round(seconds / TICK), last_tick + 1)
            picture.pts, picture.time_base = last_tick, TICK
            container.mux(stream.encode(picture))

        yield write
        container.mux(stream.encode(None))
