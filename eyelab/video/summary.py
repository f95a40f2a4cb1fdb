"""Adding up each person's blinks and time closed, over the time in which their eyes were seen."""

import math
from array import array
from dataclasses import dataclass, field

from eyelab.video.blinks import Blink, BlinkDetector
from eyelab.video.face import TrackedFace, face_openness


@dataclass
class Person:
    """What was seen of the eyes on one track. Times are in seconds."""

    track: int
    spans: list[tuple[float, float]] = field(default_factory=list)  # in which an eye was seen
    closed: float = 0.0
    blinks: list[Blink] = field(default_factory=list)  # and longer closures
    times: "array[float]" = field(default_factory=lambda: array("d"))
    openness: "array[float]" = field(default_factory=lambda: array("f"))

    @property
    def seen(self) -> float:
        """For how long an eye was seen."""
        return sum(end - start for start, end in self.spans)

    def count(self, kind: str) -> int:
        """How many of the `blinks` are of this kind: "blink" or "closure"."""
        return sum(blink.kind == kind for blink in self.blinks)

    def __str__(self) -> str:
        if not (seen := self.seen):
            return f"Track {self.track}: the eyes were not seen in two frames in a row"
        rate, share = 60 * self.count("blink") / seen, self.closed / seen
        return (
            f"Track {self.track}: {rate:.1f} blinks a minute ({self.count('blink')} in the "
            f"{seen:.1f} s seen); closed for {self.closed:.2f} s ({share:.1%})"
        )


class BlinkSummary:
    """Runs a `BlinkDetector` over a clip, and keeps a `Person` for each track.

    The time from one frame to the next counts if an eye is visible in both, and no frames are
    missing between them. With `keep_openness`, each person also gets their openness in each frame.
    """

    def __init__(self, keep_openness: bool = False) -> None:
        self.detector, self.keep_openness = BlinkDetector(), keep_openness
        self.people: dict[int, Person] = {}
        self.seconds = -math.inf
        self._was_closed: dict[int, bool] = {}  # of each track that was seen in the last frame

    def update(self, faces: list[TrackedFace], seconds: float, is_after_break: bool) -> list[Blink]:
        """Take in the next frame's faces, and return the blinks that end with it."""
        blinks = self.detector.update(faces, seconds, is_after_break)
        interval, self.seconds = seconds - self.seconds, seconds
        before = self._was_closed if interval <= self.detector.longest_gap else {}
        self._was_closed = {}
        for face in faces:
            person = self.people.setdefault(face.track, Person(face.track))
            if math.isnan(openness := face_openness(face)):
                continue
            if face.track in before:
                person.spans[-1] = person.spans[-1][0], seconds
                person.closed += interval * before[face.track]
            else:
                person.spans.append((seconds, seconds))
            self._was_closed[face.track] = bool(self.detector.closed(face.track))
            if self.keep_openness:
                person.times.append(seconds)
                person.openness.append(openness)
        return self._keep(blinks)

    def finish(self) -> list[Blink]:
        """After the last frame: the closures whose end was not seen."""
        return self._keep(self.detector.finish())

    def _keep(self, blinks: list[Blink]) -> list[Blink]:
        for blink in blinks:
            self.people[blink.track].blinks.append(blink)
        return blinks
