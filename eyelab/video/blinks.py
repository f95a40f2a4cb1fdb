"""From the openness of the eyes in each frame to blinks."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from eyelab.arrays import Floats
from eyelab.cascade.locator import Face
from eyelab.options import check_range
from eyelab.video.smoothing import smoothing_factor

if TYPE_CHECKING:
    from eyelab.video.following import TrackedFace

LOW, HIGH = 0.35, 0.65  # the openness below which eyes close, and above which they open again
LONGEST_BLINK = 0.5  # seconds
LONGEST_GAP = 0.25  # seconds without a visible eye, after which their state is unknown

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
    """The eyes of one face were open, closed, and open again."""

    track: int
    start: float  # seconds: the first frame in which they were closed
    end: float | None  # the first in which they were open again, if that was seen

    @property
    def duration(self) -> float | None:
        """In seconds."""
        return None if self.end is None else self.end - self.start

    @property
    def kind(self) -> str:
        """A "blink", or a "closure" if it took more than half a second."""
        is_short = self.duration is not None and round(self.duration, 3) <= LONGEST_BLINK
        return "blink" if is_short else "closure"


class _State(NamedTuple):
    closed: bool
    since: float | None  # when they changed to this state; None if that was not seen
    seen_at: float


class BlinkDetector:
    """Finds blinks in the faces that an `EyeTracker` returns, a frame at a time.

    The eyes that are visible count together, so a wink is no blink, but a blink behind one hand is.

    Parameters
    ----------
    low, high : float
        The eyes close when their openness falls below `low`, and open when it rises above `high`.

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

    def __init__(self, low: float = LOW, high: float = HIGH) -> None:
        check_range("low", low, 0, 1)
        check_range("high", high, low, 1)
        self.low, self.high = low, high
        self._states: dict[int, _State] = {}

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
        lost = [n for n, old in self._states.items() if seconds - old.seen_at > LONGEST_GAP]
        states, blinks = {}, self._forget(lost)
        for face in faces:
            if math.isnan(openness := face_openness(face)):
                continue
            if (before := self._states.get(face.track)) is None:
                states[face.track] = _State(openness < self.low, None, seconds)
                continue
            closed = is_closed(openness, before.closed, self.low, self.high)
            if before.closed and not closed and before.since is not None:
                blinks.append(Blink(face.track, before.since, seconds))
            since = before.since if closed == before.closed else seconds
            states[face.track] = _State(closed, since, seconds)
        self._states |= states
        return blinks

    def finish(self) -> list[Blink]:
        """After the last frame: the closures that have not ended."""
        return self._forget(list(self._states))

    def _forget(self, tracks: list[int]) -> list[Blink]:
        states = {track: self._states.pop(track) for track in tracks}
        return [Blink(n, s.since, None) for n, s in states.items() if s.closed and s.since]

    def closed(self, track: int) -> bool | None:
        """Whether the eyes of the face with this number are closed now. None if it is not known."""
        return self._states[track].closed if track in self._states else None
