"""From the openness of the eyes in each frame to blinks."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from scipy.special import logit

from eyelab.arrays import Floats
from eyelab.cascade.locator import Face
from eyelab.options import check_range
from eyelab.video.dips import DEPTH, DipFinder
from eyelab.video.smoothing import smoothing_factor

if TYPE_CHECKING:
    from eyelab.video.following import TrackedFace

LOW, HIGH = 0.35, 0.65  # the openness below which eyes close, and above which they open again
LONGEST_BLINK = 0.5  # seconds
LONGEST_GAP = 0.25  # seconds without a visible eye, after which their state is unknown
GAP_FRAMES = 1.5  # the same in frames, for a clip that has only a few in a second

SHIFT = 0.25  # of a person's usual log-odds of open eyes
USUAL_CUTOFF = 0.5  # hertz, of the running average that learns it
MAX_OPENNESS = 1 - 1e-5


def face_openness(face: Face) -> float:
    """How open a face's eyes are, as one number.

    Parameters
    ----------
    face : Face

    Returns
    -------
    float
        The mean `openness` of the eyes that are visible, or NaN if neither is.

    Examples
    --------
    >>> import eyelab, skimage.data
    >>> face_openness(eyelab.EyeLocator.pretrained().locate(skimage.data.astronaut())[0]) > 0.5
    True
    """
    both = zip(face.openness.tolist(), face.visible.tolist(), strict=True)
    seen = [openness for openness, is_visible in both if is_visible]
    return sum(seen) / len(seen) if seen else math.nan


class OpennessCalibration:
    """Compares one person's eyes with how open they usually look.

    Wide or made-up eyes score high even when they are shut, and narrow ones low even when they are
    open. So a fraction of the person's usual log-odds is subtracted. Openness is not averaged over
    frames, since that would erase short blinks.
    """

    def __init__(self) -> None:
        self.usual = 0.0

    def __call__(self, face: Face, interval: float) -> Floats:
        """The calibrated openness of both eyes, `interval` seconds after the frame before."""
        shift, openness = SHIFT * self.usual, min(face_openness(face), MAX_OPENNESS)
        if openness > 0.5 and (log_odds := math.log(openness / (1 - openness))) > shift:
            self.usual += smoothing_factor(USUAL_CUTOFF, interval) * (log_odds - self.usual)
        # sigmoid(logit(p) - shift) = p / (p + (1 - p) e^shift)
        return face.openness / (face.openness + (1 - face.openness) * math.exp(shift))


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

    A blink is either a closure, by two fixed thresholds, or a quick dip below that person's own
    level. The eyes that are visible count together, so a wink is no blink, but a blink behind one
    hand is. Nothing is inferred across a time in which the eyes were not seen.

    Parameters
    ----------
    low, high : float
        The eyes close when their openness falls below `low`, and open when it rises above `high`.
    depth : float
        The least fall of a dip, in log-odds. `math.inf` leaves only the two thresholds.

    Examples
    --------
    >>> from eyelab import EyeTracker
    >>> from eyelab.video.practice import practice_clip
    >>> tracker, detector = EyeTracker(), BlinkDetector()
    >>> for seconds, frame in practice_clip():
    ...     for blink in detector.update(tracker.update(frame, seconds), seconds):
    ...         print(f"{blink.start:.1f} s, for {blink.duration:.1f} s")
    1.0 s, for 0.1 s
    3.2 s, for 0.2 s
    5.0 s, for 0.3 s
    """

    def __init__(self, low: float = LOW, high: float = HIGH, depth: float = DEPTH) -> None:
        check_range("low", low, 0, 1)
        check_range("high", high, low, 1)
        check_range("depth", depth, 0)
        self.low, self.high, self.depth = low, high, depth
        self._eyes: dict[int, _Eyes] = {}
        self._unfinished: list[Blink] = []
        self._times: deque[float] = deque(maxlen=2)  # of the last frames

    def update(self, faces: Iterable["TrackedFace"], seconds: float) -> list[Blink]:
        """Take in the next frame's faces.

        Parameters
        ----------
        faces : list of TrackedFace
            What `EyeTracker.update` returned, also if it is empty.
        seconds : float
            The frame's time.

        Returns
        -------
        list of Blink
            Those that end with this frame.
        """
        self._forget_unseen(seconds)
        blinks = []
        for face in faces:
            if face.visible.any() and (start := self._follow(face, seconds)) is not None:
                blinks.append(Blink(face.track, start, seconds))
        return blinks

    def finish(self) -> list[Blink]:
        """Call this after the last frame, for the closures whose end was not seen.

        Returns
        -------
        list of Blink
            Each has an `end` of None. Either the eyes are still closed, or they were lost from
            sight after more than half a second closed.
        """
        still = [(n, eyes.closed_at) for n, eyes in self._eyes.items()]
        blinks = self._unfinished + [Blink(n, at, None) for n, at in still if at is not None]
        self._eyes, self._unfinished = {}, []
        return blinks

    def closed(self, track: int) -> bool | None:
        """Whether the eyes of the face with this number are closed now. None if it is not known."""
        return self._eyes[track].closed if track in self._eyes else None

    def _follow(self, face: "TrackedFace", seconds: float) -> float | None:
        """Note the state of `face`. If a blink ends now, returns when it started."""
        openness = face_openness(face)
        if face.track not in self._eyes:
            self._eyes[face.track] = _Eyes(openness < self.low, seconds, DipFinder(self.depth))
        eyes = self._eyes[face.track]
        start, was_closed = None, eyes.closed
        if face.visible.all():
            log_odds = logit(face.openness.clip(1 - MAX_OPENNESS, MAX_OPENNESS))
            start = eyes.dips.update(seconds, *log_odds.tolist())
        eyes.closed, eyes.seen_at = is_closed(openness, was_closed, self.low, self.high), seconds
        if eyes.closed:
            eyes.closed_at, eyes.last_closed = eyes.closed_at if was_closed else seconds, seconds
        elif was_closed:
            start, eyes.closed_at = eyes.closed_at, None
            return start
        # A dip in which the eyes closed counts once, as that closure.
        return start if start is not None and start > eyes.last_closed else None

    def _forget_unseen(self, seconds: float) -> None:
        interval = self._times[-1] - self._times[0] if self._times else 0
        self._times.append(seconds)
        longest_gap = max(LONGEST_GAP, GAP_FRAMES * interval)
        for track, eyes in list(self._eyes.items()):
            if not 0 <= seconds - eyes.seen_at <= longest_gap:
                del self._eyes[track]
                if eyes.closed_at is not None and eyes.seen_at - eyes.closed_at > LONGEST_BLINK:
                    self._unfinished.append(Blink(track, eyes.closed_at, None))
