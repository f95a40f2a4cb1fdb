"""Reading video files a frame at a time, with PyAV."""

import os
import warnings
from collections.abc import Generator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

from eyelab.arrays import Image
from eyelab.video.containers import RAW_JPEGS, Source, VideoError, open_source
from eyelab.video.damage import checked_packets
from eyelab.video.decoding import Loss, sound_frames
from eyelab.video.pixels import Converter

USUAL_RATE = 25  # frames a second, for a file that gives none
# A jump in the time stamps, in seconds, that is a new clock, as where two recordings were joined:
STEP_BACK, LEAP = 0.5, 3600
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


class Video:
    """An iterator over a clip's `(seconds, frame)`. `read_video` makes one.

    Attributes
    ----------
    duration : float or None
        In seconds, if the file says.
    damage : list of Damage
        The spans that have been left out so far, each with its `start` and `end` in seconds.
    is_after_break : bool
        Whether the latest frame follows such a span, or a change of size in the file.
    """

    def __init__(self, path: Path, colour: bool) -> None:
        with open_source(path) as source:  # so that a bad file is refused now
            self.duration = source.container.duration / 1e6 if source.container.duration else None
            if source.kind in RAW_JPEGS:
                message = f"{path} holds no times, so {USUAL_RATE} frames a second are assumed."
                warnings.warn(message, stacklevel=3)
        self.damage: list[Damage] = []
        self.is_after_break = False
        self._frames = self._read(path, colour)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[float, Image]:
        return next(self._frames)

    def close(self) -> None:
        """Close the file before the clip's end. At its end it closes by itself."""
        self._frames.close()

    def _read(self, path: Path, colour: bool) -> Generator[tuple[float, Image]]:
        last, seconds, lost, size = None, 0.0, 0, None
        with open_source(path) as source:
            clock = _Clock(source)
            for frame in sound_frames(source, checked_packets(source)):
                if isinstance(frame, Loss):
                    lost += frame.frames
                    continue
                if last is None:
                    convert, size = Converter(source, frame, colour), (frame.width, frame.height)
                before, (seconds, is_new_clock) = seconds, clock.time_of(frame, lost)
                if lost or is_new_clock:
                    self.damage.append(Damage(last, before, seconds))
                self.is_after_break = (
                    lost > 0 or is_new_clock or size != (frame.width, frame.height)
                )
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


class _Clock:
    """Turns a file's time stamps into seconds that start at 0 and always rise."""

    def __init__(self, source: Source) -> None:
        self.stream, self.kind = source.stream, source.kind
        self.tick = Fraction(self.stream.time_base.numerator, self.stream.time_base.denominator)
        self.step = 1 / float(self.stream.guessed_rate or USUAL_RATE)
        self.seconds = -self.step
        self.origin: Fraction | None = None  # the stamp that stands for 0
        self.stamp = Fraction(0)  # the last frame's

    def time_of(self, frame: Any, lost: int) -> tuple[float, bool]:
        """The time of a `frame` that follows `lost` ones, and whether the clock has started anew.

        Where the stamp is missing or of no use, the frames are counted.
        """
        counted = self.seconds + (lost + 1) * self.step
        ticks = frame.dts if self.kind == "avi" else frame.pts  # AVI has only times of decoding
        if ticks is None:
            self.seconds = counted
            return counted, False
        stamp = ticks * self.tick
        if self.origin is None:
            start = self.stream.start_time if lost and self.kind != "avi" else None
            self.origin = stamp - Fraction(counted) if start is None else start * self.tick
            self.stamp = stamp
        jump = stamp - self.stamp
        # FFmpeg takes a long step back in MPEG-TS for its clock's overflow, and adds 26 hours.
        is_new = self.kind == "mpegts" and jump > LEAP
        is_new |= jump < 0 if lost else frame.key_frame and jump < -STEP_BACK
        if is_new:
            self.origin = stamp - Fraction(counted)
        stated = float(stamp - self.origin)
        self.seconds, self.stamp = stated if stated > self.seconds else counted, stamp
        return self.seconds, is_new
