"""Opening a video file with PyAV, and choosing its stream."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from eyelab.images import IMAGE_SUFFIXES

# FFmpeg also reads playlists, which would have it open other files and addresses.
CONTAINERS = "mov,matroska,avi,gif,mpegts,mpeg,flv,asf,ogg,mxf,dv,h264,hevc,ivf,yuv4mpegpipe"
RAW_JPEGS = ("mjpeg", "mpjpeg", "jpeg_pipe")  # one JPEG after another, without times
SOUND = "wav,mp3,aac,flac"  # opened only so that the error can say what they are
OPTIONS = {
    "format_whitelist": ",".join([CONTAINERS, *RAW_JPEGS, SOUND]),
    "protocol_whitelist": "none",
    "fflags": "+sortdts",  # read an AVI by its index, so that lost frames do not shift its times
    "merge_pmt_versions": "1",  # in joined MPEG-TS files, the video may change its number
}
STILL_SUFFIXES = IMAGE_SUFFIXES - {".gif"}
FIRST_PACKETS = 100  # in which a stream must have a second frame, if there are several streams

NO_PYAV = "video files need PyAV, which is not installed. Run: python -m pip install av"


class VideoError(ValueError):
    """A file that is not a whole video, or any video if PyAV is not installed."""


class Source(NamedTuple):
    """An open file, with PyAV's container and the video stream that is read."""

    path: Path
    container: Any
    stream: Any

    @property
    def kind(self) -> str:
        """FFmpeg's name for the container, such as "mov" or "matroska"."""
        return self.container.format.name.split(",")[0]


def import_av() -> ModuleType:
    """PyAV, which is optional."""
    try:
        import av
    except ImportError as error:
        raise VideoError(NO_PYAV) from error
    return av


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open the file at its default video stream. A still, such as a cover, is passed over."""
    av = import_av()
    with _open_container(path) as container:
        flags = av.stream.Disposition
        streams = [s for s in container.streams.video if not s.disposition & flags.attached_pic]
        if not streams:
            what = "sound, but no video" if container.streams.audio else "no video"
            raise VideoError(f"{path} holds {what}")
        moving = _moving_streams(path) if len(streams) > 1 else set()
        stream = max(streams, key=lambda s: (s.index in moving, flags.default in s.disposition))
        if stream.codec_context is None:
            raise VideoError(f"{path}: PyAV cannot decode this kind of video. Save it as H.264")
        yield Source(path, container, stream)


@contextmanager
def _open_container(path: Path) -> Iterator[Any]:
    av = import_av()
    with ExitStack() as stack:
        # FFmpeg is given the open file, since it would take a name such as "tcp:x" for an address.
        file = stack.enter_context(path.absolute().open("rb"))
        if path.suffix.lower() in STILL_SUFFIXES:
            raise VideoError(f"{path} is a photo, not a video: `eyelab locate` is for photos")
        if not file.seekable() or not file.peek(1):
            raise VideoError(f"{path}: the file is empty, or is a pipe")
        # PyAV 15, the last for macOS 13, must be told to accept tags that are not UTF-8.
        tags = {"metadata_errors": "replace"} if av.__version__.startswith("15.") else {}
        try:
            with warnings.catch_warnings(action="ignore"):  # about options for other containers
                container = av.open(file, container_options=OPTIONS, **tags)
        except (av.FFmpegError, OSError, UnicodeError) as error:
            raise VideoError(f"{path}: not a video file, or a truncated or damaged one") from error
        yield stack.enter_context(container)


def _moving_streams(path: Path) -> set[int]:
    """The indexes of the video streams that have more than one frame."""
    counts: Counter[int] = Counter()
    with _open_container(path) as container, suppress(import_av().FFmpegError):
        for packet in islice(container.demux(container.streams.video), FIRST_PACKETS):
            counts[packet.stream.index] += packet.size > 0
    return {index for index, count in counts.items() if count > 1}
