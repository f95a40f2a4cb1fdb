"""Following one face from frame to frame, in three steps. Most frames need only the first.

1. *Refine.* The refiner moves each eye from where it was expected.
2. *Verify.* The face finder's networks look there, and around it, and the eyes are located anew.
3. *Align.* If part of the face is hidden, as by a hand, its picture in the last frames is matched.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eyelab.arrays import Floats, Image
from eyelab.cascade.additions.eye_state import read_state
from eyelab.cascade.additions.pose import read_pose
from eyelab.cascade.additions.refiner import refine_eyes
from eyelab.cascade.additions.suppression import Candidates
from eyelab.cascade.additions.verifier import ANCHORS
from eyelab.cascade.face import Face
from eyelab.cascade.locator import EyeLocator
from eyelab.images import image_size
from eyelab.video.smoothing import smoothing_factor
from eyelab.video.templates import align, cut_template, half_correlation
from eyelab.video.track import CERTAIN, Sighting, Step, Track

VERIFY_EVERY = 0.25  # seconds
SMALL_MOVE = 0.1  # eye distances from the expected position, within which refining will do
AGREEMENT = 0.05  # eye distances within which verified eyes confirm the refined ones
AROUND = np.array([[(x, y)] for x in (0, -1, 1) for y in (0, -1, 1)])  # nine shifts of both eyes
VERIFY_STEP, ALIGN_STEP = 0.45, 0.18  # the length of those shifts, in eye distances
MIN_CORRELATION = 0.6  # of half a face with its recent template
MAX_UNPROVED = 0.3  # seconds for which a face may be aligned with no proof that it is one
MAX_GROWTH = 0.5  # the fraction by which an aligned face may grow or shrink in a second
PULL_CUTOFF = 0.1  # hertz: how quickly the face finder pulls aligned eyes back as they drift


@dataclass
class Follower:
    """Follows tracks into one new `frame`, whose time is `seconds`."""

    locator: EyeLocator
    frame: Image
    seconds: float

    def follow(self, track: Track) -> Sighting | None:
        """The track's face, or None if it is not near where it was expected."""
        guess = track.motion.expected(self.seconds)
        refined = self.refine(track, guess)
        if refined and self.seconds - track.clear.seconds <= VERIFY_EVERY:
            return refined
        verified = self.verify(track, guess)
        if refined and verified and _gap(refined.face.eyes, verified.face.eyes, track) <= AGREEMENT:
            # The two steps differ a little, and going from one to the other would be jitter.
            return verified._replace(face=replace(verified.face, eyes=refined.face.eyes))
        if (verified and verified.is_clear) or not track.is_certain:
            return verified
        # The networks take a half-covered face for a turned one, and misplace its hidden eye.
        both = filter(None, [self.align(track, guess), verified])
        return max(both, key=lambda sighting: sighting.eyes_seen, default=None)

    def refine(self, track: Track, guess: Floats) -> Sighting | None:
        """Step 1. None if the face is not certain yet, has moved far, or has a hidden eye."""
        is_steady = track.is_certain and not track.is_lost and track.last.eyes_seen == 2
        if not (is_steady and self.locator.refine):
            return None
        eyes, last = refine_eyes(self.locator.refiner_, self.frame, guess), track.last.face
        if _gap(eyes, guess, track) > SMALL_MOVE:
            return None
        visible, openness = read_state(self.locator.eye_state_, self.frame, eyes, guess)
        face = Face(eyes, last.box, last.score, last.estimated, visible, openness)
        refined = Sighting(face, track.last.template, "refine")
        return refined if refined.eyes_seen == 2 else None

    def verify(self, track: Track, guess: Floats) -> Sighting | None:
        """Step 2. None if the face finder sees no face at `guess` or around it."""
        check = self.locator.face_finder_.check
        points, log_odds = check(self.frame, guess[None])
        if log_odds[0] <= 0:
            points, log_odds = check(self.frame, guess + VERIFY_STEP * track.motion.size * AROUND)
            # A second look from close by is more exact, and is seldom fooled in the same way.
            points, log_odds = check(self.frame, points[[log_odds.argmax()], ANCHORS])
        if log_odds[0] <= 0:
            return None
        return next(self.sightings(Candidates(points, log_odds), "verify"), None)

    def align(self, track: Track, guess: Floats) -> Sighting | None:
        """Step 3. None if the template matches poorly, or there is no recent proof of a face."""

        def likeness(eyes: Floats) -> float:
            return half_correlation(track.recent, cut_template(self.frame, eyes))

        interval, size = self.seconds - track.motion.seconds, track.motion.size
        start = max(guess + ALIGN_STEP * size * AROUND, key=likeness)
        eyes = align(self.frame, track.recent, start)
        # An edge that sweeps across the face would otherwise squeeze the eyes together.
        growth, limit = math.log(math.dist(*eyes.tolist()) / size), MAX_GROWTH * interval
        middle = eyes.mean(axis=0)
        eyes = middle + (eyes - middle) * math.exp(min(max(growth, -limit), limit) - growth)
        is_outside = ((eyes < 0) | (eyes > image_size(self.frame))).any(axis=1)
        if is_outside.all() or likeness(eyes) < MIN_CORRELATION:
            return None
        [corrected], [log_odds] = self.locator.face_finder_.check(self.frame, eyes[None])
        eyes += smoothing_factor(PULL_CUTOFF, interval) * (read_pose(corrected).guess - eyes)
        aligned = self._sighting(eyes, log_odds, "align")
        is_recent = self.seconds - track.proved_at <= MAX_UNPROVED
        return aligned if is_recent or track.is_proof(aligned, self.seconds) else None

    def stranger(self, track: Track, sighting: Sighting, is_after_gap: bool) -> Sighting | None:
        """Somebody else's face, if that is what `sighting` shows. Otherwise its look is noted."""
        frame, seconds, appearance = self.frame, self.seconds, track.appearance
        if sighting.step == "refine":
            if appearance.accept_if_alike(frame, sighting.face.eyes, seconds):
                return None
            sighting = self.verify(track, sighting.face.eyes) or sighting
        if not sighting.is_clear or sighting.face.score < CERTAIN:
            return None
        # Beside a hand, eyes that count as visible may be misplaced. So look where they were, too.
        positions = sighting.face.eyes, track.motion.expected(seconds)
        if all(appearance.differs(frame, eyes, seconds, is_after_gap) for eyes in positions):
            return sighting
        appearance.accept(frame, sighting.face.eyes, seconds)
        return None

    def sightings(self, found: Candidates, step: Step) -> Iterator[Sighting]:
        """The faces `found`, except those in profile: a track takes its size from its two eyes."""
        for points, log_odds in zip(*found, strict=True):
            if read_pose(points).in_view.all():
                yield self._sighting(points, log_odds, step)

    def _sighting(self, guess: Floats, log_odds: float, step: Step) -> Sighting:
        face = self.locator.describe(self.frame, guess, log_odds)
        return Sighting(face, cut_template(self.frame, face.eyes), step)


def _gap(eyes: Floats, others: Floats, track: Track) -> float:
    """How far the worse of two `eyes` is from its partner in `others`, in eye distances."""
    return max(map(math.dist, eyes.tolist(), others.tolist())) / track.motion.size
