"""Decoding only those frames that can be trusted.

Most frames are stored as changes to others, so one fault corrupts all up to the next key frame.
A player shows them nevertheless. Here they are left out.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from eyelab.video.files.containers import Source, import_av

MAX_B_FRAMES = 16  # in a row
LEAD = 1.0  # seconds by which a frame that is stored after a key frame may be shown before it


class Loss(NamedTuple):
    """Stands in for frames that are left out."""

    frames: int  # that are known to have been there


def sound_frames(source: Source, packets: Iterator[Any]) -> Iterator[Any]:
    """Decode `checked_packets` into PyAV's frames, with a `Loss` wherever some are left out."""
    codec, is_started = source.stream.codec_context, False
    if codec.name == "h264":  # it marks the frames that it has patched, but only on one thread
        codec.thread_count = 1
    else:
        codec.options = {"err_detect": "crccheck+explode"}  # stop at a fault, and do not hide it
    for packet in packets:
        if packet.is_keyframe:
            is_started = True
            yield from _until_fault(codec, packet, packets)
        elif is_started or packet.is_corrupt:  # a whole recording may begin between key frames
            yield Loss(1)


def _until_fault(codec: Any, key: Any, packets: Iterator[Any]) -> Iterator[Any]:
    """The frames from the packet `key` on: to the file's end, or to a fault and then a `Loss`."""
    b_frame = import_av().video.frame.PictureType.B
    held: list[Any] = []  # a frame waits until all that were decoded before it have proved sound
    owed = 0  # packets that have not given a frame yet
    for packet in chain([key], packets, [None]):  # None asks for what the decoder has kept back
        owed += packet is not None
        if packet is not None and packet.is_corrupt:
            yield from held
            owed -= len(held)
            break
        frames = [] if _is_shown_before(packet, key) else _decode(codec, packet)
        if frames is None:  # what only the decoder notices may have begun in the packet before
            break
        for frame in frames:
            if frame.pict_type != b_frame or len(held) > MAX_B_FRAMES:
                yield from held
                held, owed = [], owed - len(held)
            held.append(frame)
    else:
        yield from held
        return
    _decode(codec, None)
    codec.flush_buffers()
    yield Loss(owed)


def _decode(codec: Any, packet: Any) -> list[Any] | None:
    """The frames that are ready after this `packet`, or None if the decoder finds a fault."""
    try:
        frames = codec.decode(packet)
    except import_av().FFmpegError:
        return None
    return None if any(frame.is_corrupt for frame in frames) else frames


def _is_shown_before(packet: Any, key: Any) -> bool:
    """Whether `packet` may need frames from before `key`, although it is stored after it."""
    if packet is None or packet.pts is None or key.pts is None:
        return False
    return 0 < (key.pts - packet.pts) * packet.time_base < LEAD
