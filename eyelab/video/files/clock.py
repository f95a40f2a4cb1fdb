"""From a file's time stamps to seconds that start at 0 and always rise."""

from fractions import Fraction
from typing import Any

from eyelab.video.files.containers import Source

USUAL_RATE = 25  # frames a second, for a file that gives none
# A jump in the time stamps, in seconds, that is a new clock, as where two recordings were joined:
STEP_BACK, LEAP = 0.5, 3600


class Clock:
    """Gives each frame of one stream its time."""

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
