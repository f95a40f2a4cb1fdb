"""What the tracker says of one face: its number, and how open its eyes are."""

import math
from dataclasses import dataclass

from eyelab.arrays import Floats
from eyelab.cascade.face import Face
from eyelab.video.smoothing import smoothing_factor

SHIFT = 0.25  # of a person's usual log-odds of open eyes
USUAL_CUTOFF = 0.5  # hertz, of the running average that learns it
MAX_OPENNESS = 1 - 1e-5


@dataclass(frozen=True, eq=False)
class TrackedFace(Face):
    """A `Face` in a video. Its `eyes` and `box` are smoothed, and its `openness` is calibrated."""

    track: int  # the same number for as long as one face is followed. The first face is 1


def face_openness(face: Face) -> float:
    """The mean `openness` of the eyes that are visible, or NaN if neither is."""
    seen = face.openness[face.visible].tolist()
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
