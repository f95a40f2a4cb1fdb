"""Finding the packets, or compressed frames, that are corrupted or missing.

FFmpeg is made for watching, so it steps over lost data in silence.
"""

import math
import mmap
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from eyelab.video.files.containers import Source, import_av

SLACK = 0.2  # seconds by which a whole file may fall short of the length in its header
NO_COUNT = 2**30  # the frames that an AVI states if it was written to a pipe
GIF_END, JPEG_END = b"\0;", b"\xff\xd9"

ZEROS = bytes(256)  # as a bad sector or an unfinished download leaves them
NOT_ZERO = re.compile(b"[^\0]")
# These write so many zeros only as padding: at a packet's end, or before the start code 0, 0, 1.
DENSE_CODECS = {"h264", "hevc", "vp8", "vp9", "av1", "mpeg4", "mjpeg", "ffv1"}

# The IDs of Matroska's elements: the two that hold the frames, and all that may come beside those.
SEGMENT, CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")
SECTIONS = "1a45dfa3 114d9b74 1549a966 1654ae6b 1c53bb6b 1941a469 1043a770 1254c367"
IN_CLUSTERS = "a0 a3 a7 ab af bf e7 ec 5854"
ELEMENTS = {SEGMENT, CLUSTER, *map(bytes.fromhex, f"{SECTIONS} {IN_CLUSTERS}".split())}


def checked_packets(source: Source) -> Iterator[Any]:
    """The video's packets, with `is_corrupt` set on each that is damaged or that a loss follows."""
    codec = source.stream.codec_context.codec.canonical_name
    finders = {"matroska": _matroska_breaks, "mov": _fragment_breaks, "mpegts": _zeroed_places}
    breaks = finders[source.kind](source.path) if source.kind in finders else iter(())
    next_break, last, was_flagged = next(breaks, math.inf), None, False
    for packet in _packets(source):
        data = bytes(packet) if codec in DENSE_CODECS and packet.size else b""
        starts_blank = data.startswith(ZEROS[:8])
        position = (packet.pos or 0) if packet.size else math.inf
        if source.kind == "mpegts" and last is not None and 0 < position < (last.pos or 0):
            continue  # the end of the first of two joined files, which FFmpeg may give last
        follows_loss = starts_blank or position > next_break
        while position > next_break:
            next_break = next(breaks, math.inf)
        # In MPEG-TS, FFmpeg flags the frame before the one that has lost a part.
        is_flagged, was_flagged = was_flagged, packet.is_corrupt and source.kind == "mpegts"
        packet.is_corrupt |= is_flagged or starts_blank or _has_hole(data, codec)
        if last is not None:
            last.is_corrupt |= follows_loss
            yield last
        last = packet
    if last is not None:
        last.is_corrupt |= next_break < math.inf
        yield last


def _packets(source: Source) -> Iterator[Any]:
    """The video's packets. If the file stops early, the last is an empty one that is corrupt."""
    av = import_av()
    ends: dict[int, float] = defaultdict(float)  # of each stream, in seconds
    with suppress(av.FFmpegError):
        for packet in source.container.demux():
            index, ticks = packet.stream.index, packet.dts if packet.pts is None else packet.pts
            if ticks is not None:
                end = float((ticks + (packet.duration or 0)) * packet.time_base)
                ends[index] = max(ends[index], end)
            if index == source.stream.index and packet.size:
                yield packet
        if not _ends_early(source, ends):
            return
    missing = av.Packet()
    missing.is_corrupt = True
    yield missing


def _has_hole(data: bytes, codec: str) -> bool:
    """Whether `data` has a run of zeros that is not padding."""
    start = data.find(ZEROS)
    after = NOT_ZERO.search(data, start) if start >= 0 else None
    if after is not None and codec == "mjpeg":  # its tags and its flat areas may be zeros too
        return not _fills_its_picture(data)
    return after is not None and after[0] != b"\1"


def _fills_its_picture(jpeg: bytes) -> bool:
    """Whether the data lasts just to the picture's end. With a hole, it seldom does."""
    av = import_av()

    def decode(data: bytes) -> bytes | None:
        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.options = {"err_detect": "explode"}
        with suppress(av.FFmpegError, IndexError):
            return decoder.decode(av.Packet(data))[0].to_ndarray(format="rgb24").tobytes()
        return None

    end = jpeg.rfind(JPEG_END)
    with_other_end = jpeg[: end - 16] + b"any other bytes." + jpeg[end:]
    return decode(jpeg) not in (None, decode(with_other_end))


def _ends_early(source: Source, ends: dict[int, float]) -> bool:
    """Whether streams with these `ends` are shorter than the file says. Not every kind says."""
    path, container, stream = source
    match source.kind:
        case "mov":
            return ends[stream.index] < float((stream.duration or 0) * stream.time_base) - SLACK
        case "avi" if stream.frames != NO_COUNT:
            return ends[stream.index] < float(stream.frames * stream.time_base) - SLACK
        case "matroska":  # its length is that of the longest stream, which may be the sound
            return max(ends.values(), default=0) < (container.duration or 0) / 1e6 - SLACK
        case "gif":
            return _find(path, GIF_END, -256) < 0
    return False


def _find(path: Path, wanted: bytes, start: int) -> int:
    """Like `bytes.find`, in a file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(wanted, start)


def _zeroed_places(path: Path) -> Iterator[int]:
    """The offsets of runs of zeros. A whole MPEG-TS file has a marker every 188 bytes."""
    with path.open("rb") as file:
        while block := file.read(4096):
            if (start := block.find(ZEROS)) >= 0:
                yield file.tell() - len(block) + start


def _fragment_breaks(path: Path) -> Iterator[int]:
    """The offsets of broken indexes in an MP4 that has one, a "moof" box, every few frames.

    A box is its size, its name, and its content.
    """
    with path.open("rb") as file:
        position, is_fragmented = 0, False
        while len(header := file.read(16)) == 16:
            size, name, long_size = struct.unpack(">I4sQ", header)
            size = long_size if size == 1 else size
            is_fragmented |= name == b"moof"
            is_blank = name == b"moof" and ZEROS in file.read(min(size, 1 << 20))
            if is_blank or (is_fragmented and not name.isalnum()):
                yield position
            if not 8 <= size < path.stat().st_size - position:
                return
            position = file.seek(position + size)


def _matroska_breaks(path: Path) -> Iterator[int]:
    """The offsets at which the chain of elements in an MKV or a WebM is broken.

    An element is an ID, a size, and that many bytes. After a break FFmpeg goes on at the next
    cluster, and so do we.
    """
    with path.open("rb") as file:
        position, end = 0, path.stat().st_size
        while 0 <= position < end:
            file.seek(position)
            name, size = _read_number(file), _read_number(file)
            length = int.from_bytes(size) % 2 ** (7 * len(size))  # without its leading marker
            if name == SEGMENT and length:  # some recorders leave unused space after it
                end = min(end, file.tell() + length)
            following = file.tell() + (0 if name in (SEGMENT, CLUSTER) else length)
            if name not in ELEMENTS or not size:
                yield position
                following = _find(path, CLUSTER, position + 1)
            position = following


def _read_number(file: IO[bytes]) -> bytes:
    """The bytes of an ID or a size. The first has one leading zero bit for each that follows."""
    first = file.read(1).strip(b"\0")
    return first and first + file.read(8 - first[0].bit_length())
