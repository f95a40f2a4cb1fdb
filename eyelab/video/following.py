"""Following one face from frame to frame, in three steps. Most frames need only the first.

1. *Refine.* The refiner moves each eye from where it was expected.
2. *Verify.* The face finder's networks look there, and around it, and the eyes are located anew.
3. *Align.* If part of the face is hidden, as by a hand, its picture in the last frames is matched.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.cascade.additions.eye_state import read_state
from eyelab.cascade.additions.face_finder import face_box
from eyelab.cascade.additions.pose import read_pose
from eyelab.cascade.additions.refiner import refine_eyes
from eyelab.cascade.additions.suppression import Candidates
from eyelab.cascade.additions.verifier import ANCHORS
from eyelab.cascade.locator import EyeLocator, Face
from eyelab.images import image_size
from eyelab.video.blinks import OpennessCalibration
from eyelab.video.cuts import Appearance
from eyelab.video.smoothing import OneEuroFilter, smoothing_factor
from eyelab.video.templates import align, correlation, cut_template, half_correlation

VERIFY_EVERY = 0.25  # seconds
SMALL_MOVE = 0.1  # eye distances from the expected position, within which refining will do
AGREEMENT = 0.05  # eye distances within which verified eyes confirm the refined ones
AROUND = np.array([[(x, y)] for x in (0, -1, 1) for y in (0, -1, 1)])  # nine shifts of both eyes
VERIFY_STEP, ALIGN_STEP = 0.45, 0.18  # the length of those shifts, in eye distances
CERTAIN = 0.85  # a face must score this once, before it is followed without the face finder
MIN_CORRELATION = 0.6  # of half a face with its picture in the last frames
MIN_RESEMBLANCE = 0.35  # the same with its lasting picture, for an eye in it to count as proof
MAX_UNPROVED = 0.3  # seconds for which a face may be aligned with no proof that it is one
MAX_DOUBTED = 10.0  # seconds for which an eye is proof, while the face finder sees no face
MAX_GROWTH = 0.5  # the fraction by which an aligned face may grow or shrink in a second
MAX_COASTING = 1.0  # seconds for which a hidden face is taken to move on as it did
# The cutoffs, in hertz, of running averages:
VELOCITY_CUTOFF = 3.0
RECENT_CUTOFF = 2.0  # the picture that is aligned
LASTING_CUTOFF = 0.3  # the picture that tells two people apart
PULL_CUTOFF = 0.1  # the face finder's opinion, which keeps aligned eyes from drifting


@dataclass(frozen=True, eq=False)
class TrackedFace(Face):
    """A `Face` in a video. Its `eyes` and `box` are smoothed, and its `openness` is calibrated.

    Attributes
    ----------
    track : int
        The same number for as long as one face is followed. The first face is 1.
    """

    track: int


class Sighting(NamedTuple):
    """A face in one frame, before smoothing."""

    face: Face
    template: Image
    step: str  # the one that found it: "refine", "verify", "align" or "search"


class Motion(NamedTuple):
    """Where a face was at one time, and how it moved."""

    seconds: float
    eyes: Floats
    size: float  # the eye distance, in pixels
    velocity: Floats  # of the eyes' midpoint, in pixels a second

    def expected(self, seconds: float) -> Floats:
        """Where the eyes will be at `seconds`, if the face keeps its velocity."""
        return self.eyes + self.velocity * min(seconds - self.seconds, MAX_COASTING)

    def then(self, eyes: Floats, seconds: float) -> "Motion":
        """The motion after the face has been seen with these `eyes`."""
        velocity, interval = self.velocity, seconds - self.seconds
        if interval > 0:
            left, right = eyes - self.eyes
            alpha = smoothing_factor(VELOCITY_CUTOFF, interval)
            velocity = alpha / (2 * interval) * (left + right) + (1 - alpha) * velocity
        return Motion(seconds, eyes, math.dist(*eyes.tolist()), velocity)


def sight(locator: EyeLocator, frame: Image, guess: Floats, log_odds: float, step: str) -> Sighting:
    """Locate the eyes around a `guess`, to which the face finder gave these `log_odds`."""
    face = locator.describe(frame, guess, log_odds)
    return Sighting(face, cut_template(frame, face.eyes), step)


def sight_each(
    locator: EyeLocator, frame: Image, found: Candidates, step: str
) -> Iterator[Sighting]:
    """The faces `found`, except those in profile: a track takes its size from its two eyes."""
    for points, log_odds in zip(*found, strict=True):
        if read_pose(points).in_view.all():
            yield sight(locator, frame, points, log_odds, step)


def eyes_seen(sighting: Sighting | None) -> int:
    """How many of its eyes are visible; -1 for no sighting at all."""
    return sum(sighting.face.visible.tolist()) if sighting else -1


class Track:
    """What is known of one face: where it was, how it moves, and how it looks."""

    def __init__(
        self, number: int, first: Sighting, frame: Image, seconds: float, smooth: OneEuroFilter
    ) -> None:
        self.number, self.last = number, first
        self.smooth, self.calibrate = smooth, OpennessCalibration()
        eyes = first.face.eyes
        # `clear` is from the last time that the face finder saw the whole face.
        self.motion = self.clear = Motion(seconds, eyes, math.dist(*eyes.tolist()), np.zeros(2))
        self.recent, self.lasting = first.template.astype(float), first.template.astype(float)
        self.appearance = Appearance(frame, eyes, seconds)
        self.proved_at = self.believed_at = seconds
        self.is_lost = self.is_certain = False

    def follow(self, locator: EyeLocator, frame: Image, seconds: float) -> Sighting | None:
        """The face in this frame, or None if it is not near where it was expected."""
        guess = self.motion.expected(seconds)
        refined = self._refine(locator, frame, guess)
        if refined and seconds - self.clear.seconds <= VERIFY_EVERY:
            return refined
        verified = self._verify(locator, frame, guess)
        if refined and verified and self._within(AGREEMENT, refined.face.eyes, verified.face.eyes):
            # The two steps differ a little, and going from one to the other would be jitter.
            return verified._replace(face=replace(verified.face, eyes=refined.face.eyes))
        if eyes_seen(verified) == 2 or not self.is_certain:
            return verified
        # The networks take a half-covered face for a turned one, and misplace its hidden eye.
        return max(self._align(locator, frame, guess, seconds), verified, key=eyes_seen)

    def stranger(
        self, locator: EyeLocator, frame: Image, sighting: Sighting, seconds: float, patience: float
    ) -> Sighting | None:
        """Somebody else's face, if that is what `sighting` shows. Otherwise its look is noted."""
        if sighting.step == "refine":
            if self.appearance.accept_if_alike(frame, sighting.face.eyes, seconds):
                return None
            sighting = self._verify(locator, frame, sighting.face.eyes) or sighting
        face, _, step = sighting
        if step not in ("verify", "search") or eyes_seen(sighting) < 2 or face.score < CERTAIN:
            return None
        is_after_gap = seconds - self.motion.seconds > patience
        # Beside a hand, eyes that count as visible may be misplaced. So look where they were, too.
        places = face.eyes, self.motion.expected(seconds)
        if all(self.appearance.differs(frame, eyes, seconds, is_after_gap) for eyes in places):
            return sighting
        self.appearance.accept(frame, face.eyes, seconds)
        return None

    def mismatch(self, sighting: Sighting, seconds: float) -> float:
        """How badly `sighting` fits this track, by its looks, size and position. 0 is perfect."""
        eyes, clear = sighting.face.eyes, self.clear
        likely = np.array([self.motion.expected(seconds), clear.expected(seconds), clear.eyes])
        away = np.abs(eyes - likely).max(axis=(1, 2)).min() / clear.size
        resized = abs(math.log(math.dist(*eyes.tolist()) / clear.size))
        unlike = 1 - correlation(self.lasting, sighting.template)
        return unlike + resized / 2 + math.log1p(away) / 4

    def accept(self, sighting: Sighting, seconds: float, size: Size) -> TrackedFace:
        """Learn from a `sighting` in a frame of `size`, and return it smoothed."""
        face, template, step = sighting
        interval, count = seconds - self.motion.seconds, eyes_seen(sighting)
        self.last, self.motion = sighting, self.motion.then(face.eyes, seconds)
        self.recent += smoothing_factor(RECENT_CUTOFF, interval) * (template - self.recent)
        self.is_certain |= step == "verify" and count > 0 and face.score > CERTAIN
        if face.score > 0.5:
            self.believed_at = seconds
        if self._is_proof(sighting, seconds):
            self.proved_at = seconds
        if count == 2 and step in ("verify", "search"):
            alpha = smoothing_factor(LASTING_CUTOFF, seconds - self.clear.seconds)
            self.lasting += alpha * (template - self.lasting)
            self.clear = self.motion

        eyes = self.smooth(face.eyes, seconds, unit=self.motion.size)
        visible, openness = face.visible.copy(), self.calibrate(face, interval)
        box = face_box(eyes, size)
        if eyes[0, 0] > eyes[1, 0]:  # the head has rolled past the horizontal
            eyes, visible, openness = eyes[::-1], visible[::-1], openness[::-1]
        return TrackedFace(eyes, box, face.score, face.estimated, visible, openness, self.number)

    def _within(self, limit: float, eyes: Floats, others: Floats) -> bool:
        """Whether both `eyes` are within `limit` eye distances of the `others`."""
        return max(map(math.dist, eyes.tolist(), others.tolist())) <= limit * self.motion.size

    def _refine(self, locator: EyeLocator, frame: Image, guess: Floats) -> Sighting | None:
        """Step 1. None if the face is due to be verified, has moved far, or has a hidden eye."""
        is_steady = self.is_certain and not self.is_lost and eyes_seen(self.last) == 2
        if not (is_steady and locator.refine):
            return None
        eyes, last = refine_eyes(locator.refiner_, frame, guess), self.last.face
        if not self._within(SMALL_MOVE, eyes, guess):
            return None
        visible, openness = read_state(locator.eye_state_, frame, eyes, guess)
        face = Face(eyes, last.box, last.score, last.estimated, visible, openness)
        refined = Sighting(face, self.last.template, "refine")
        return refined if eyes_seen(refined) == 2 else None

    def _verify(self, locator: EyeLocator, frame: Image, guess: Floats) -> Sighting | None:
        """Step 2. None if the face finder sees no face at `guess` or around it."""
        check = locator.face_finder_.check
        found = check(frame, guess[None])
        if found[1][0] <= 0:
            points, log_odds = check(frame, guess + VERIFY_STEP * self.motion.size * AROUND)
            # A second look from close by is more exact, and is seldom fooled in the same way.
            found = check(frame, points[[log_odds.argmax()], ANCHORS])
        return next(sight_each(locator, frame, found, "verify"), None) if found[1][0] > 0 else None

    def _align(
        self, locator: EyeLocator, frame: Image, guess: Floats, seconds: float
    ) -> Sighting | None:
        """Step 3. None if the picture matches poorly, or there is no recent proof of a face."""

        def likeness(eyes: Floats) -> float:
            return half_correlation(self.recent, cut_template(frame, eyes))

        interval, size = seconds - self.motion.seconds, self.motion.size
        eyes = align(frame, self.recent, max(guess + ALIGN_STEP * size * AROUND, key=likeness))
        # An edge that sweeps across the face would otherwise squeeze the eyes together.
        growth, limit = math.log(math.dist(*eyes.tolist()) / size), MAX_GROWTH * interval
        middle = eyes.mean(axis=0)
        eyes = middle + (eyes - middle) * math.exp(min(max(growth, -limit), limit) - growth)
        is_outside = ((eyes < 0) | (eyes > image_size(frame))).any(axis=1)
        if is_outside.all() or likeness(eyes) < MIN_CORRELATION:
            return None
        [corrected], [log_odds] = locator.face_finder_.check(frame, eyes[None])
        eyes += smoothing_factor(PULL_CUTOFF, interval) * (read_pose(corrected).guess - eyes)
        aligned = sight(locator, frame, eyes, log_odds, "align")
        is_recent = seconds - self.proved_at <= MAX_UNPROVED
        return aligned if is_recent or self._is_proof(aligned, seconds) else None

    def _is_proof(self, sighting: Sighting, seconds: float) -> bool:
        """Whether `sighting` is surely a face. Alignment alone would follow anything."""
        return sighting.face.score > 0.5 or (
            eyes_seen(sighting) > 0
            and seconds - self.believed_at <= MAX_DOUBTED
            and half_correlation(self.lasting, sighting.template) > MIN_RESEMBLANCE
        )
