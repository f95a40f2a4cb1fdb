"""From the openness of the eyes in each frame to blinks."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from scipy.special import logit

from eyelab.options import check_range
from eyelab.video.dips import DEPTH, DipFinder
from eyelab.video.face import MAX_OPENNESS, TrackedFace, face_openness

LOW, HIGH = 0.35, 0.65  # the openness below which eyes close, and above which they open again
LONGEST_BLINK = 0.5  # seconds
LONGEST_GAP = 0.25  # seconds without a visible eye, after which their state is unknown
GAP_FRAMES = 1.5  # the same in frames, for a clip that has only a few in a second


def is_closed(openness: float, was_closed: bool, low: float = LOW, high: float = HIGH) -> bool:
    """Hysteresis: eyes close below `low` and open above `high`. In between, nothing changes."""
    return openness <= high if was_closed else openness < low


class Blink(NamedTuple):
    """The eyes of one face closed, wholly or in part, and opened again."""

    track: int
    start: float  # seconds: the first frame in which they were closed
    end: float | None  # the first in which they were open again; from `finish`, None

    @property
    def duration(self) -> float | None:
        """In seconds."""
        return None if self.end is None else self.end - self.start

    @property
    def kind(self) -> str:
        """A "blink", or a "closure" if it took more than half a second or has no end."""
        is_short = self.duration is not None and round(self.duration, 3) <= LONGEST_BLINK
        return "blink" if is_short else "closure"


@dataclass
class _Eyes:
    """What is known of one face's eyes."""

    closed: bool
    seen_at: float
    dips: DipFinder
    closed_at: float | None = None  # the start of this closure, if that was seen
    last_closed: float = -math.inf


class BlinkDetector:
    """Finds blinks in the faces that an `EyeTracker` returns, a frame at a time.

    A blink is either a closure, by the thresholds `low` and `high`, or a quick dip of `depth`
    log-odds below that person's own level. `depth=math.inf` leaves only the thresholds.
    The visible eyes count together, so a wink is no blink, but a blink behind one hand is.
    Nothing is inferred across a time in which the eyes were not seen.
    """

    def __init__(self, low: float = LOW, high: float = HIGH, depth: float = DEPTH) -> None:
        check_range("low", low, 0, 1)
        check_range("high", high, low, 1)
        check_range("depth", depth, 0)
        self.low, self.high, self.depth = low, high, depth
        self.longest_gap = LONGEST_GAP  # that may lie before the latest frame
        self._eyes: dict[int, _Eyes] = {}
        self._unfinished: list[Blink] = []
        self._times: deque[float] = deque(maxlen=2)  # of the last frames

    def update(
        self, faces: Iterable[TrackedFace], seconds: float, is_after_break: bool = False
    ) -> list[Blink]:
        """Take in the next frame's faces, also if there are none. Returns the blinks that end now.

        With `is_after_break`, as after damage in a file, all that was known of the eyes is dropped.
        """
        interval = self._times[-1] - self._times[0] if self._times else 0
        self._times.append(seconds)
        self.longest_gap = -math.inf if is_after_break else max(LONGEST_GAP, GAP_FRAMES * interval)
        self._forget_unseen(seconds)
        starts = {face.track: self._follow(face, seconds) for face in faces if face.visible.any()}
        return [Blink(track, at, seconds) for track, at in starts.items() if at is not None]

    def finish(self) -> list[Blink]:
        """After the last frame, the closures whose end was not seen. Their `end` is None.

        Either the eyes are still closed, or they were lost after more than half a second closed.
        """
        still = [(n, eyes.closed_at) for n, eyes in self._eyes.items()]
        blinks = self._unfinished + [Blink(n, at, None) for n, at in still if at is not None]
        self._eyes, self._unfinished = {}, []
        return blinks

    def closed(self, track: int) -> bool | None:
        """Whether the eyes of the face with this number are closed now. None if it is not known."""
        return self._eyes[track].closed if track in self._eyes else None

    def _follow(self, face: TrackedFace, seconds: float) -> float | None:
        """Note the state of `face`. If a blink ends now, returns when it started."""
        openness = face_openness(face)
        if face.track not in self._eyes:
            self._eyes[face.track] = _Eyes(openness < self.low, seconds, DipFinder(self.depth))
        eyes, dip = self._eyes[face.track], None
        if face.visible.all():
            log_odds = logit(face.openness.clip(1 - MAX_OPENNESS, MAX_OPENNESS))
            dip = eyes.dips.update(seconds, *log_odds.tolist())
        was_closed, closed_at = eyes.closed, eyes.closed_at
        eyes.closed = is_closed(openness, was_closed, self.low, self.high)
        eyes.seen_at = seconds
        if eyes.closed:
            eyes.last_closed = seconds
            if not was_closed:
                eyes.closed_at = seconds
        elif was_closed:
            eyes.closed_at = None
            return closed_at
        # A dip in which the eyes closed counts once, as that closure.
        return dip if dip is not None and dip > eyes.last_closed else None

    def _forget_unseen(self, seconds: float) -> None:
        for track, eyes in list(self._eyes.items()):
            if not 0 <= seconds - eyes.seen_at <= self.longest_gap:
                del self._eyes[track]
                # Eyes that had only just closed may have been blinking.
                if eyes.closed_at is not None and eyes.seen_at - eyes.closed_at > LONGEST_BLINK:
                    self._unfinished.append(Blink(track, eyes.closed_at, None))
