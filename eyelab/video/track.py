"""What is remembered of one face from frame to frame: where it was, how it moves, how it looks."""

import math
from typing import Literal, NamedTuple

import numpy as np

from eyelab.arrays import Floats, Image, Size
from eyelab.cascade.additions.face_finder import face_box
from eyelab.cascade.face import Face
from eyelab.video.cuts import Appearance
from eyelab.video.face import OpennessCalibration, TrackedFace
from eyelab.video.smoothing import OneEuroFilter, smoothing_factor
from eyelab.video.templates import half_correlation

CERTAIN = 0.85  # a face must score this once, before it is followed without the face finder
MIN_RESEMBLANCE = 0.35  # of half a face with its lasting template, for an eye in it to be proof
MAX_DOUBTED = 10.0  # seconds for which an eye is proof, while the face finder sees no face
MAX_COASTING = 1.0  # seconds for which a hidden face is taken to move on as it did
VELOCITY_CUTOFF, RECENT_CUTOFF, LASTING_CUTOFF = 3.0, 2.0, 0.3  # hertz, of running averages

Step = Literal["refine", "verify", "align", "search"]


class Sighting(NamedTuple):
    """A face in one frame, before smoothing."""

    face: Face
    template: Image
    step: Step  # the one that found it

    @property
    def eyes_seen(self) -> int:
        return sum(self.face.visible.tolist())

    @property
    def size(self) -> float:
        """The eye distance, in pixels."""
        return math.dist(*self.face.eyes.tolist())

    @property
    def is_clear(self) -> bool:
        """Whether the face finder saw this face, and both eyes are visible."""
        return self.step in ("verify", "search") and self.eyes_seen == 2


class Motion(NamedTuple):
    """Where a face was at one time, and how it moved."""

    seconds: float
    eyes: Floats
    size: float
    velocity: Floats  # of the eyes' midpoint, in pixels a second

    def expected(self, seconds: float) -> Floats:
        """Where the eyes will be at `seconds`, if the face keeps its velocity."""
        return self.eyes + self.velocity * min(seconds - self.seconds, MAX_COASTING)

    def after(self, sighting: Sighting, seconds: float) -> "Motion":
        """The motion after one more `sighting`."""
        velocity, interval = self.velocity, seconds - self.seconds
        if interval > 0:
            left, right = sighting.face.eyes - self.eyes
            alpha = smoothing_factor(VELOCITY_CUTOFF, interval)
            velocity = alpha / (2 * interval) * (left + right) + (1 - alpha) * velocity
        return Motion(seconds, sighting.face.eyes, sighting.size, velocity)


class Track:
    """One face, from its `first` sighting on."""

    def __init__(
        self, number: int, first: Sighting, frame: Image, seconds: float, smooth: OneEuroFilter
    ) -> None:
        self.number, self.last = number, first
        self.smooth, self.calibrate = smooth, OpennessCalibration()
        self.motion = Motion(seconds, first.face.eyes, first.size, np.zeros(2))
        self.clear = self.motion  # as it was at the last clear sighting
        self.recent = first.template.astype(float)  # the template that is aligned
        self.lasting = first.template.astype(float)  # the one that tells two people apart
        self.appearance = Appearance(frame, first.face.eyes, seconds)
        self.believed_at = seconds  # when the face finder last took it for a face
        self.proved_at = seconds  # when a sighting last passed `is_proof`
        self.is_lost = self.is_certain = False

    def update(self, sighting: Sighting, seconds: float, size: Size) -> TrackedFace:
        """Learn from a `sighting` in a frame of `size`, and return it smoothed."""
        face, template, step = sighting
        interval = seconds - self.motion.seconds
        self.last, self.motion = sighting, self.motion.after(sighting, seconds)
        self.recent += smoothing_factor(RECENT_CUTOFF, interval) * (template - self.recent)
        self.is_certain |= step == "verify" and sighting.eyes_seen > 0 and face.score > CERTAIN
        if face.score > 0.5:
            self.believed_at = seconds
        if self.is_proof(sighting, seconds):
            self.proved_at = seconds
        if sighting.is_clear:
            alpha = smoothing_factor(LASTING_CUTOFF, seconds - self.clear.seconds)
            self.lasting += alpha * (template - self.lasting)
            self.clear = self.motion

        eyes = self.smooth(face.eyes, seconds, unit=self.motion.size)
        visible, openness = face.visible.copy(), self.calibrate(face, interval)
        box = face_box(eyes, size)
        if eyes[0, 0] > eyes[1, 0]:  # the head has rolled past the horizontal
            eyes, visible, openness = eyes[::-1], visible[::-1], openness[::-1]
        return TrackedFace(eyes, box, face.score, face.estimated, visible, openness, self.number)

    def is_proof(self, sighting: Sighting, seconds: float) -> bool:
        """Whether `sighting` is surely a face. Alignment alone would follow anything."""
        return sighting.face.score > 0.5 or (
            sighting.eyes_seen > 0
            and seconds - self.believed_at <= MAX_DOUBTED
            and half_correlation(self.lasting, sighting.template) > MIN_RESEMBLANCE
        )
