"""Reading video files a frame at a time, with PyAV."""

import os
import warnings
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from eyelab.arrays import Image
from eyelab.video.files.clock import USUAL_RATE, Clock
from eyelab.video.files.containers import RAW_JPEGS, VideoError, open_source
from eyelab.video.files.damage import checked_packets
from eyelab.video.files.decoding import Loss, sound_frames
from eyelab.video.files.pixels import Converter

SPANS_NAMED = 5  # in the error of a damaged file


class Damage(NamedTuple):
    """A span of a clip whose frames were left out."""

    after: int | None  # the number of the last good frame, if there is one
    start: float  # seconds: that frame's time
    end: float | None  # the next good frame's, if there is one

    def __str__(self) -> str:
        start = f"after frame {self.after}, at {self.start:.2f} s,"
        end = "to its end" if self.end is None else f"until {self.end:.2f} s"
        return f"{'from its start' if self.after is None else start} {end}"


class Video(Iterator[tuple[float, Image]]):
    """An iterator over a clip's `(seconds, frame)`. `read_video` makes one."""

    def __init__(self, path: Path, colour: bool) -> None:
        with open_source(path) as source:  # so that a bad file is refused now
            self.duration = (source.container.duration or 0) / 1e6 or None  # seconds, if known
            if source.kind in RAW_JPEGS:
                message = f"{path} holds no times, so {USUAL_RATE} frames a second are assumed."
                warnings.warn(message, stacklevel=3)
        self.damage: list[Damage] = []  # the spans that have been left out so far
        self.is_after_break = False  # whether the latest frame follows one, or has a new size
        self._frames = self._read(path, colour)

    def __next__(self) -> tuple[float, Image]:
        return next(self._frames)

    def close(self) -> None:
        """Close the file before the clip's end. At its end it closes by itself."""
        self._frames.close()

    def _read(self, path: Path, colour: bool) -> Generator[tuple[float, Image]]:
        last, seconds, lost = None, 0.0, 0  # the last good frame and its time; frames lost since
        with open_source(path) as source:
            clock = Clock(source)
            for frame in sound_frames(source, checked_packets(source)):
                if isinstance(frame, Loss):
                    lost += frame.frames
                    continue
                if last is None:
                    convert, size = Converter(source, frame, colour), (frame.width, frame.height)
                before, (seconds, is_new_clock) = seconds, clock.time_of(frame, lost)
                if is_damaged := lost > 0 or is_new_clock:
                    self.damage.append(Damage(last, before, seconds))
                self.is_after_break = is_damaged or size != (frame.width, frame.height)
                last, lost, size = 0 if last is None else last + 1, 0, (frame.width, frame.height)
                yield seconds, convert(frame)
        if last is None:
            raise VideoError(f"{path} holds no frame that can be decoded: it is damaged, or empty")
        if lost:
            self.damage.append(Damage(last, seconds, None))
        if self.damage:
            spans, more = self.damage[:SPANS_NAMED], len(self.damage) - SPANS_NAMED
            rest = f"; and in {more} more places" if more > 0 else ""
            raise VideoError(f"{path} is truncated or damaged {'; '.join(map(str, spans))}{rest}")


def read_video(path: str | os.PathLike[str], colour: bool = False) -> Video:
    """Read a clip's frames, upright and one at a time.

    Parameters
    ----------
    path : path
        A file on this computer, never an address: MP4, MOV, MKV, WebM, AVI, GIF and others.
    colour : bool
        Give RGB frames, and not grey ones.

    Returns
    -------
    Video
        An iterator over `(seconds, frame)`. `seconds` is the file's own time stamp, counted from
        the first frame. `frame` is a uint8 array of shape (height, width) or (height, width, 3).
        Every frame has the first one's size. Frames that are damaged are left out.

    Raises
    ------
    VideoError
        At once if the file is not a video. If it is cut off or damaged, after all its good frames.

    Examples
    --------
    >>> import tempfile, PIL.Image
    >>> black, white = (PIL.Image.new("L", (4, 3), grey) for grey in (0, 255))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     black.save(f"{folder}/a.gif", save_all=True, append_images=[white], duration=70)
    ...     for seconds, frame in read_video(f"{folder}/a.gif"):
    ...         print(seconds, frame.shape, frame.max())
    0.0 (3, 4) 0
    0.07 (3, 4) 255
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"read_video needs the path of a file, not {type(path).__name__}")
    if "://" in str(path) and not os.path.lexists(path):
        raise VideoError(f"{path}: addresses are not read. Download the clip, and name the file")
    return Video(Path(path), colour)
